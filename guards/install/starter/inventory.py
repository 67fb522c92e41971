"""Lists a repository's files, and turns lists of paths into short patterns."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from guards.core.patterns import Patterns
from guards.core.text import decode
from guards.core.wildcards import escaped
from guards.system import files, trees
from guards.system.git import Git

SAMPLE_FOLDERS = ("testdata", "fixture", "fixtures", "__fixtures__")
TEMPLATES = "*.{tmpl,tpl,j2,jinja,mustache,hbs}"
TEST_FOLDER = re.compile(r"(?i)(?:^|[/_.-])test(?:s|ing|data)?_*/")
# Other people's code, and samples that tests read. A lockfile or a linter's settings there are not the project's own.
_THIRD_PARTY = re.compile(rf"(?:^|/)(?:node_modules|vendor|third_party|\.venv|{'|'.join(SAMPLE_FOLDERS)})/")
MAX_READ_BYTES = 1 << 18
# A guarded pattern that holds at any depth makes each scan look at every folder, which is cheap only up to here.
MAX_FOLDERS_FOR_UNANCHORED = 500
MAX_SIBLINGS = 2
MAX_MANIFESTS = 300
_MANIFESTS = """
    package.json pyproject.toml setup.cfg tox.ini requirements*.txt composer.json Gemfile pom.xml build.gradle*
    Makefile justfile .pre-commit-config.y*ml lefthook.y*ml
""".split()


class ToolSigns(NamedTuple):
    """A tool is in use if one of its files exists, or if a manifest mentions its word."""

    files: str = ""  # patterns, separated by spaces
    word: str = ""


class Inventory:
    """The files that git tracks or would add. `paths` and `folders` leave out third-party code and test samples."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.all_paths = [path for path in trees.list_files(git) if path.isprintable() and not path.endswith("/")]
        self.paths = sorted(path for path in self.all_paths if not _THIRD_PARTY.search(path))
        self.ignored = list(filter(str.isprintable, trees.ignored(git)))  # a folder stands for all that is in it
        every_folder = {folder for path in self.all_paths for folder in files.parents(path)}
        self.folders = sorted(folder for folder in every_folder if not _THIRD_PARTY.search(folder + "/"))
        self.is_small = len(every_folder) <= MAX_FOLDERS_FOR_UNANCHORED

    def matching(self, *patterns: str) -> list[str]:
        return list(filter(Patterns(patterns).matches, self.paths))

    def uses(self, signs: ToolSigns) -> bool:
        if signs.word and re.search(rf"\b{re.escape(signs.word)}\b", self._manifest_text):
            return True
        return bool(self.matching(*signs.files.split()))

    @cached_property
    def _manifest_text(self) -> str:
        shallowest_first = sorted(self.matching(*_MANIFESTS), key=lambda path: path.count("/"))
        return "\n".join(self.text(path) for path in shallowest_first[:MAX_MANIFESTS])

    def folders_named(self, *names: str) -> list[str]:
        endings = tuple("/" + name for name in names)
        return [folder for folder in self.folders if f"/{folder}".endswith(endings)]

    def text(self, path: str, size: int = MAX_READ_BYTES) -> str:
        """Return the start of a file, or "" if it cannot be read."""
        full = f"{self.git.root}/{path}"
        if not os.path.isfile(full):
            return ""
        try:
            with open(full, "rb") as file:
                return decode(file.read(size))
        except OSError:
            return ""


def anchored(paths: Iterable[str]) -> list[str]:
    """Return patterns that start at the root. One name in many sibling folders becomes `/packages/*/.env`."""
    every = sorted(set(paths))
    alike = defaultdict(list)
    for path in every:
        for pattern in _with_one_wildcard(path):
            alike[pattern].append(path)
    patterns = []
    for path in every:
        shared = [pattern for pattern in _with_one_wildcard(path) if len(alike[pattern]) > MAX_SIBLINGS]
        patterns.append(shared[0] if shared else "/" + escaped(path))
    return list(dict.fromkeys(patterns))


def _with_one_wildcard(path: str) -> list[str]:
    """Return the path with each of its parent folders, below the top one, replaced by `*` in turn."""
    names = escaped(path).split("/")
    depth = path.rstrip("/").count("/")
    return ["/" + "/".join([*names[:at], "*", *names[at + 1 :]]) for at in range(1, depth)]


def as_folders(folders: Iterable[str]) -> list[str]:
    return anchored(folder + "/" for folder in folders)


def names_of(paths: Iterable[str]) -> list[str]:
    return sorted(set(map(posixpath.basename, paths)))
