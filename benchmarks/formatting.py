"""Runs real formatters on a copy of a folder, and lists the changes that Guards does not accept as formatting.

python -m benchmarks.formatting FOLDER [--files 100]
"""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from guards.core.likeness import is_formatting_only
from tests.support.formatters import FORMATTERS


def measure(name, sources):
    formatter = FORMATTERS[name]
    with tempfile.TemporaryDirectory() as folder:
        copies = {source: Path(folder, str(number), source.name) for number, source in enumerate(sources)}
        for source, copy in copies.items():
            copy.parent.mkdir()
            copy.write_bytes(formatter.disturb(source.read_bytes()))
        before = {source: copy.read_bytes() for source, copy in copies.items()}
        subprocess.run([*formatter.command, *copies.values()], cwd=folder, capture_output=True)
        after = {source: copy.read_bytes() for source, copy in copies.items() if copy.read_bytes() != before[source]}
    start = time.process_time()
    wrong = [source for source in after if not is_formatting_only(source.name, before[source], after[source])]
    milliseconds = (time.process_time() - start) * 1000 / max(1, len(after))
    print(f"{name}: {len(after) - len(wrong)} of {len(after)} changed files accepted, {milliseconds:.0f} ms each")
    for source in wrong:
        print(f"    not: {source}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=100, help="the most files for each formatter")
    options = parser.parse_args()
    files = sorted(path for path in options.folder.rglob("*") if path.is_file() and path.stat().st_size < 100_000)
    random.Random(1).shuffle(files)
    for name, formatter in FORMATTERS.items():
        if sources := [path for path in files if path.suffix in formatter.suffixes.split()][: options.files]:
            measure(name, sources)


if __name__ == "__main__":
    main()
