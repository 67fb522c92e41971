import os
import random
import shutil
import time

import pytest

from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking import pruning, tracker
from guards.tracking.disk import contents
from tests.undo.support import turn, turns, undo, writers

STATE = ".git/guards"


def prune(repo):
    tree = worktree.at(str(repo.root), Invocation((), repo.env, str(repo.root), os.getpid()))
    with tracker.locked(tree) as locked:
        pruning.prune(locked)


def is_stored(repo, name):
    return repo.run("git", "cat-file", "-e", name, env={"GIT_OBJECT_DIRECTORY": f"{STATE}/objects"}).returncode == 0


def make_old(repo):
    long_ago = time.time() - 32 * 24 * 3600
    for stored in (repo.root / STATE / "turns").iterdir():
        os.utime(stored, (long_ago, long_ago))


def test_a_large_file_is_named_and_not_kept(repo, main):
    repo.write("large.bin", bytes(contents.MAX_FILE_BYTES + 1))
    with turn(main):
        call = main.bash("git clean -f")
    assert "Not kept, being over 20 MB" in call.text
    assert "A copy is kept" not in call.text
    assert turns(repo)[0]["files"][0]["details"][0].startswith("not kept")
    assert "Skipped large.bin" in undo(repo, code=1)


def test_old_turns_are_pruned_with_their_contents(repo, main):
    with turn(main):
        main.write("src/app.py", "old\n")
    old = repo.git("hash-object", "src/app.py")
    repo.commit("Keep")
    assert is_stored(repo, old)
    make_old(repo)
    with turn(main):
        main.write("hooks.txt")
    assert writers(repo) == [{"hooks.txt": ["main"]}]
    assert not is_stored(repo, old)


def test_pruning_keeps_what_is_still_uncommitted_or_stashed(repo, main, lead):
    with turn(main):
        lead.write("hooks/y.sh", "stashed\n")
        lead.bash("git stash -q")
        lead.write("hooks/x.sh", "the lead's\n")
        main.script("echo bad > hooks/x.sh")
        main.event("Stop")
    make_old(repo)
    prune(repo)
    assert turns(repo) == []
    assert repo.breaches() == {"hooks/x.sh": "main"}
    assert repo.guards("restore").returncode == 0 and repo.read("hooks/x.sh") == "the lead's\n"
    assert main.bash("git stash pop -q").ok and main.commit().ok
    assert repo.trailers()[1:] == ["Changed-By: team-lead hooks/x.sh", "Changed-By: team-lead hooks/y.sh"]


def random_text(seed, size=50_000):
    return random.Random(seed).randbytes(size).hex()


def test_a_full_store_loses_its_oldest_turns_and_the_rest_still_undo(repo, main, monkeypatch):
    for seed in range(5):
        with turn(main):
            main.write("a.txt", random_text(seed))
    monkeypatch.setattr(pruning, "MAX_TURNS_BYTES", 200_000)
    prune(repo)
    left = turns(repo)
    assert len(left) == 2
    for each in left:
        undo(repo, each["id"])
    assert repo.read("a.txt") == random_text(2)


def test_copies_that_no_turn_needs_evict_no_turn(repo, main, monkeypatch):
    with turn(main):
        main.write("a.txt")
    for seed in range(4):
        repo.write("asset.bin", random_text(seed))
        main.event("UserPromptSubmit")
    with turn(main):
        main.write("b.txt")
    monkeypatch.setattr(pruning, "MAX_TURNS_BYTES", 20_000)
    prune(repo)
    assert len(turns(repo)) == 2
    assert [is_stored(repo, repo.git("hash-object", "--stdin", input=random_text(n))) for n in (0, 3)] == [False, True]


def test_large_assets_do_not_crowd_out_a_source_file(repo, main):
    for number in range(11):
        with open(repo.write(f"assets/{number}.bin", str(number)), "ab") as file:
            file.truncate(contents.MAX_FILE_BYTES)
    repo.write("src/zebra.py", "mine\n")
    with turn(main):
        main.script("rm src/zebra.py")
    undo(repo)
    assert repo.read("src/zebra.py") == "mine\n"


def test_packing_spares_what_a_running_call_has_kept(repo, main, monkeypatch):
    monkeypatch.setattr(pruning, "MAX_LOOSE_OBJECTS", 0)
    repo.write("mine.txt", "mine\n")
    main.write("mine.txt", "agent\n")
    prune(repo)
    undo(repo)
    assert repo.read("mine.txt") == "mine\n"


def truncate_the_snapshot(repo):
    repo.write(f"{STATE}/snapshot-other", "{")


def remove_the_index_by_path(repo):
    shutil.rmtree(repo.root / STATE / "by-path")


def spoil_the_copy_of_gits_index(repo):
    (index,) = (repo.root / STATE).glob("index-*")
    index.write_text("spoiled")


def test_a_log_that_cannot_be_written_is_said_once_and_blocks_no_call(repo, main):
    with turn(main):
        main.write("a.txt")
    shutil.rmtree(repo.root / STATE / "turns")
    repo.write(f"{STATE}/turns", "")
    calls = [main.script("echo 2 > src/app.py"), main.write("b.txt"), main.bash("git stash -q"), main.bash("rm a.txt")]
    assert [call.ok for call in calls] == [True] * 4
    assert sum(call.text.count("cannot keep its edit log") for call in calls) == 1


@pytest.mark.parametrize("harm", [truncate_the_snapshot, remove_the_index_by_path, spoil_the_copy_of_gits_index])
def test_a_damaged_cache_costs_no_later_turn_and_no_writer(repo, main, harm):
    main.event("UserPromptSubmit", prompt="Go")
    main.write("a.txt")
    main.script("echo 2 > src/app.py")
    harm(repo)
    main.event("Stop")
    with turn(main):
        main.script("echo 3 > src/app.py")
    undo(repo)
    assert repo.read("src/app.py") == "2\n"
    assert repo.json("status")["uncommitted"][0]["writers"] == ["main"]


def test_a_full_disk_is_said_once_and_promises_no_copy(repo, main):
    main.read("guards.yaml")
    repo.write("mine.txt", "mine\n")
    given = {"tool_name": "Bash", "tool_input": {"command": "git clean -f"}}
    hook = f"trap '' XFSZ; ulimit -f 0; {main.command_for('PreToolUse', 'Bash')}"
    replies = [
        repo.sh(hook, input=main.payload("PreToolUse", tool_use_id=name, **given), env={"GUARDS_RESIDENT": "0"})
        for name in "ab"
    ]
    assert [reply.returncode for reply in replies] == [0, 0]
    assert ["cannot keep its edit log" in reply.stdout for reply in replies] == [True, False], (
        replies[0].stdout + replies[0].stderr
    )
    assert "A copy is kept" not in replies[0].stdout


def test_a_damaged_copy_is_skipped_and_the_rest_comes_back(repo, main):
    repo.write("a.txt", "first\n")
    repo.write("b.txt", "second\n")
    name = repo.git("hash-object", "a.txt")
    with turn(main):
        main.script("rm a.txt b.txt")
    repo.write(f"{STATE}/objects/{name[:2]}/{name[2:]}", "spoiled")
    assert sorted(writers(repo)[0]) == ["a.txt", "b.txt"]
    assert "Skipped a.txt" in undo(repo, code=1)
    assert repo.read("b.txt") == "second\n"


def test_an_ordinary_call_starts_no_git(repo, main, tmp_path):
    main.event("UserPromptSubmit", prompt="Go")
    main.script("true")
    trace = tmp_path / "trace"
    main.env = {"GIT_TRACE": str(trace)}
    main.write("src/app.py")
    main.script("true")
    assert not trace.exists()
    main.event("Stop")
    assert "status" in trace.read_text()
