import random

from guards.tracking.disk.snapshot import MAX_RECENT_FILES, FileRecord, Snapshot
from guards.tracking.edits import FileVersion


def test_files_read_back_after_small_and_large_changes(tmp_path):
    path = str(tmp_path / "snapshot")
    dice = random.Random(0)
    expected = {}
    for count in (3, 3 * MAX_RECENT_FILES, 20, 20, 3 * MAX_RECENT_FILES, 1):
        snapshot = Snapshot.load(path)
        for number in dice.sample(range(4 * MAX_RECENT_FILES), count):
            name = f"line\nbreak {number}"
            record = FileRecord(FileVersion(0o100644, "a", "b"), dice.randrange(10**9))
            expected[name] = None if expected.get(name) and number % 2 else record
            snapshot.put(name, expected[name])
        snapshot.save()
        assert Snapshot.load(path).files == {name: record for name, record in expected.items() if record}
