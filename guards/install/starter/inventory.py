"""What a repository holds, and short patterns for parts of it."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from guards.core.patterns import Patterns
from guards.core.text import decode
from guards.core.wildcards import escaped
from guards.system import files, trees
from guards.system.git import Git

SAMPLE_FOLDERS = ("testdata", "fixture", "fixtures", "__fixtures__")
TEST_FOLDER = re.compile(r"(?i)(?:^|[/_.-])test(?:s|ing|data)?_*/")
# Other people's code, and samples that tests read. A lockfile or a linter's settings there are not the project's own.
_FOREIGN = re.compile(rf"(?:^|/)(?:node_modules|vendor|third_party|\.venv|{'|'.join(SAMPLE_FOLDERS)})/")
_LONGEST_READ = 1 << 18
# A guarded pattern that holds at any depth makes each scan look at every folder, which is cheap only up to here.
_FEW_FOLDERS = 500
_MOST_SIBLINGS = 2


class Inventory:
    def __init__(self, git: Git) -> None:
        self.git = git
        self.all_paths = [path for path in trees.list_files(git) if path.isprintable() and not path.endswith("/")]
        self.paths = sorted(path for path in self.all_paths if not _FOREIGN.search(path))
        every_folder = {folder for path in self.all_paths for folder in files.parents(path)}
        self.folders = sorted(folder for folder in every_folder if not _FOREIGN.search(folder + "/"))
        self.is_small = len(every_folder) <= _FEW_FOLDERS

    def matching(self, *patterns: str) -> list[str]:
        return list(filter(Patterns(patterns).matches, self.paths))

    def folders_named(self, *names: str) -> list[str]:
        endings = tuple("/" + name for name in names)
        return [folder for folder in self.folders if f"/{folder}".endswith(endings)]

    def text(self, path: str, size: int = _LONGEST_READ) -> str:
        """The start of a file, or "" if it cannot be read."""
        full = f"{self.git.root}/{path}"
        if not os.path.isfile(full):
            return ""
        try:
            with open(full, "rb") as file:
                return decode(file.read(size))
        except OSError:
            return ""


def anchored(paths: Iterable[str]) -> list[str]:
    """Patterns from the root. The same file in many folders side by side becomes one, as in `/packages/*/.env`."""
    every = sorted(set(paths))
    alike = defaultdict(list)
    for path in every:
        for pattern in _with_one_folder_open(path):
            alike[pattern].append(path)
    patterns = []
    for path in every:
        shared = [pattern for pattern in _with_one_folder_open(path) if len(alike[pattern]) > _MOST_SIBLINGS]
        patterns.append(shared[0] if shared else "/" + escaped(path))
    return list(dict.fromkeys(patterns))


def _with_one_folder_open(path: str) -> list[str]:
    """A folder ends in a slash, and its own name stays."""
    names = escaped(path).split("/")
    depth = path.rstrip("/").count("/")
    return ["/" + "/".join([*names[:at], "*", *names[at + 1 :]]) for at in range(1, depth)]


def as_folders(folders: Iterable[str]) -> list[str]:
    return anchored(folder + "/" for folder in folders)


def names_of(paths: Iterable[str]) -> list[str]:
    return sorted(set(map(posixpath.basename, paths)))
