"""How a work tree's watched files stood at the last scan, and which of them may have changed since.

It is a cache in marshal's format: without it, Guards starts again from HEAD.
"""

from __future__ import annotations

import marshal
import os
import time

from guards.ledger import scope as scopes
from guards.ledger.contents import absolute
from guards.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FORMAT = 1
_GIT_HOOKS = ".git/hooks"
_EXCLUDE = ".git/info/exclude"

# ctime (0: look again), inode, state, the entry that `git add` would make, and what in it wires Guards.
Record = tuple[int, int, str, str, str]
ABSENT: Record = (0, 0, "", "", "")


def settled(ctime: int, now: int) -> int:
    """A second change within the clock's tick leaves ctime as it is, so a recent one proves nothing."""
    tick = 2_000_000_000 if ctime % 1_000_000_000 == 0 else 12_000_000
    return ctime if now - ctime > tick else 0


class Baseline:
    def __init__(self, scope: scopes.Scope) -> None:
        self.scope, self._tree = scope, scope.tree
        self._path = f"{scope.tree.state}/baseline{'-rest' * scope.rest}"
        self.now = time.time_ns()
        try:
            stored = marshal.loads(files.read(self._path) or b"")
            self.is_new = stored["format"] != _FORMAT
        except (EOFError, ValueError, TypeError, KeyError):
            self.is_new = True
        blank: Any = {"format": _FORMAT, "files": {}, "directories": {}, "ignores": {}, "ignored": set(), "nested": []}
        self.data: dict[str, Any] = blank if self.is_new else stored
        self.files: dict[str, Record] = self.data["files"]
        scope.nested = self.data["nested"]
        self.is_changed = self.is_new
        self.widened = self.data.get("scope") != scope.name

    def note(self, **facts: object) -> None:
        self.is_changed |= any(self.data.get(name) != value for name, value in facts.items())
        self.data.update(facts)

    def put(self, path: str, record: Record) -> None:
        self.is_changed = True
        if record[2]:
            self.files[path] = record
        else:
            self.files.pop(path, None)

    def look_again(self, path: str) -> None:
        """Have the next scan find this change too."""
        self.is_changed = True
        self.data["directories"][path.rpartition("/")[0]] = 0

    def save(self) -> None:
        if self.is_changed:
            files.write(self._path, marshal.dumps({**self.data, "time": self.now, "scope": self.scope.name}))
            self.is_changed = False

    def touched(self, paths: list[str] | None = None) -> list[str]:
        """The known files that are not as they were. Any write moves ctime."""
        found, root, lstat = [], self._tree.root + "/", os.lstat
        for path, record in self.files.items() if paths is None else [(each, self.files[each]) for each in paths]:
            try:
                status = lstat(absolute(self._tree, path) if path[0] == "." else root + path)
                if status.st_ctime_ns != record[0] or status.st_ino != record[1]:
                    found.append(path)
            except OSError:
                found.append(path)
        return found

    def arrivals(self) -> tuple[list[str], list[str]]:
        """The watched files without a record: those that have appeared, and those that have only come into view."""
        ignores = self.data["ignores"]
        if self.widened or any(files.stamp(absolute(self._tree, path)) != stamp for path, stamp in ignores.items()):
            return self._list_everything()
        directories, ignored = self.data["directories"], self.data["ignored"]
        listing = scopes.walk(
            self.scope,
            self._changed_directories(),
            lambda path, is_directory: path in ignored or path in (directories if is_directory else self.files),
        )
        self._remember(listing)
        return listing.files + [path for path in self._fixed() if path not in self.files], []

    def _changed_directories(self) -> list[str]:
        changed, root, lstat, directories = [], self._tree.root + "/", os.lstat, self.data["directories"]
        for directory, ctime in directories.items():
            try:
                status = lstat(absolute(self._tree, directory) if directory == _GIT_HOOKS else root + directory)
                if status.st_ctime_ns != ctime:
                    changed.append((directory, status.st_mode >> 12 == 4))
            except OSError:
                changed.append((directory, False))
        if gone := tuple(directory + "/" for directory, exists in changed if not exists and directory != _GIT_HOOKS):
            self._forget_below(gone)
        return [directory for directory, _ in changed if directory in directories]

    def _forget_below(self, folders: tuple[str, ...]) -> None:
        """Through a link to a folder's new place, its files would look untouched."""
        self.is_changed = True
        for directory in [each for each in self.data["directories"] if (each + "/").startswith(folders)]:
            del self.data["directories"][directory]
        self.files.update({path: (0, *each[1:]) for path, each in self.files.items() if path.startswith(folders)})

    def _fixed(self) -> list[str]:
        """Watched files that no walk reaches."""
        outside = [path for path in self.scope.policy.data["maps"] if path.startswith("../")]
        paths = [] if self.scope.rest else [".git/config", *(outside if not self.scope.policy.prefix else ())]
        return [path for path in paths if path in self.files or os.path.lexists(absolute(self._tree, path))]

    def _list_everything(self) -> tuple[list[str], list[str]]:
        hooks = {} if self.scope.rest else {_GIT_HOOKS: 0}
        ignores = {_EXCLUDE: files.stamp(absolute(self._tree, _EXCLUDE))}
        before = self.data["directories"]
        self.note(directories=hooks, ignores=ignores, ignored=set(), nested=[])
        listing = scopes.walk(self.scope, ["", *hooks])
        self._remember(listing)
        unknown = [path for path in listing.files + self._fixed() if path not in self.files]
        if self.widened:
            return [], unknown
        fresh = {path for path in unknown if self._is_fresh(path, before)}
        return sorted(fresh), [path for path in unknown if path not in fresh]

    def _is_fresh(self, path: str, directories_before: dict[str, int]) -> bool:
        """A file that is moved along with its directory keeps its own ctime."""
        places = [path, *(each for each in files.parents(path) if each not in directories_before)]
        stamps = (files.stamp(absolute(self._tree, place)) for place in places)
        return any(stamp and stamp[0] > self.data["time"] - 12_000_000 for stamp in stamps)

    def _remember(self, listing: scopes.Listing) -> None:
        if listing.directories or listing.nested:
            self.is_changed = True
            self.data["directories"] |= {path: settled(ctime, self.now) for path, ctime in listing.directories.items()}
            self.data["ignored"] |= set(listing.ignored)
            self.data["nested"] = sorted({*self.data["nested"], *listing.nested})
            self.data["ignores"] |= {path: files.stamp(absolute(self._tree, path)) for path in listing.ignore_files}
