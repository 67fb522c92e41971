"""Saves a file as VS Code does, for each line of input: in place, and later as a copy in its local history."""

import json
import os
import random
import shutil
import sys
import time
from pathlib import Path


def history_folder(uri):
    """VS Code names it by the URI's hash, in signed hexadecimal."""
    value = 149417
    for character in uri:
        value = (value * 31 + ord(character) + 2**31) % 2**32 - 2**31
    return Path.home() / ".config/Code/User/History" / f"{value:x}"


def save(path, text):
    with path.open("r+") as file:
        file.truncate(0)
        file.write(text)
        file.flush()
        os.fdatasync(file.fileno())


def add_to_history(path):
    folder = history_folder(path.as_uri())
    folder.mkdir(parents=True, exist_ok=True)
    entry = {"id": os.urandom(2).hex() + path.suffix, "timestamp": int(time.time() * 1000)}
    shutil.copyfile(path, folder / entry["id"])
    (folder / "entries.json").write_text(json.dumps({"version": 1, "resource": path.as_uri(), "entries": [entry]}))


def main():
    path = Path(sys.argv[1])
    text = path.read_text()
    print(text, flush=True)
    for line in sys.stdin:
        text = line + text
        save(path, text)
        time.sleep(random.Random(path.name).uniform(0.2, 2))  # VS Code 1.114 took 0.2 to 5.5 s
        add_to_history(path)


if __name__ == "__main__":
    main()
