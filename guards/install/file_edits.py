"""Edits to a repository's files. They are all planned before any is made, and can be reverted exactly."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.install.hook_status import record_path
from guards.system import files, jsonc, state
from guards.system.git import join_fields, split_nul
from guards.system.worktree import WorkTree

_ENCODINGS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_EXCLUDE_COMMENT = "# guards install: the next line names a file that holds this machine's paths\n"

Transform = Callable[[str], str]  # it sees plain text with \n


class _TextFormat(NamedTuple):
    bom: bytes
    encoding: str
    newline: str

    @classmethod
    def of(cls, data: bytes) -> _TextFormat:
        bom, encoding = next((each for each in _ENCODINGS if data.startswith(each[0])), (b"", "utf-8"))
        text = data.removeprefix(bom).decode(encoding, "surrogateescape")
        is_crlf = 0 < text.count("\r\n") == text.count("\n")
        return cls(bom, encoding, "\r\n" if is_crlf else "\n")

    def decode(self, data: bytes) -> str:
        return data.removeprefix(self.bom).decode(self.encoding, "surrogateescape").replace(self.newline, "\n")

    def encode(self, text: str) -> bytes:
        return self.bom + text.replace("\n", self.newline).encode(self.encoding, "surrogateescape")


class _PendingFile(NamedTuple):
    data: bytes | None  # None: the file is removed
    executable: bool


class FileEdits:
    """Planned edits to a repository's files.

    With `keep_committed`, `revert` leaves the entries that HEAD has too, since they are the team's.
    """

    def __init__(self, tree: WorkTree, keep_committed: bool = False) -> None:
        self.tree = tree
        self.root = Path(tree.root)
        self._keep_committed = keep_committed
        self._record_path = record_path(tree)
        self._exclude_file = Path(tree.common_dir, "info/exclude")
        # For each file, its bytes before (None: there was none) and a digest of how we left it.
        self._originals: dict[str, Any] = state.read_tables(self._record_path, "originals")["originals"]
        self._pending: dict[Path, _PendingFile] = {}
        self.notes: list[str] = []
        self.kept: list[str] = []

    def read(self, path: Path) -> bytes | None:
        if path in self._pending:
            return self._pending[path].data
        return files.read(str(path))

    def edit(self, path: Path, transform: Transform, remove_if_empty: bool = False) -> None:
        """Plan a change to a file's text. The file keeps its encoding and its line ends."""
        data = self.read(path) or b""
        text_format = _TextFormat.of(data)
        old = text_format.decode(data)
        try:
            new = transform(old)
        except json.JSONDecodeError as error:
            raise jsonc.unreadable(self.relative(path), error) from error
        except GuardsError as error:
            raise GuardsError(f"{self.relative(path)} cannot be edited: {error}. Nothing was changed.") from error
        if new != old:
            self.write(path, None if remove_if_empty and not new else text_format.encode(new))

    def write(self, path: Path, data: bytes | None, executable: bool = False) -> None:
        if not any(path.resolve().is_relative_to(each) for each in (self.root, self.tree.common_dir)):
            name = self.relative(path)
            raise GuardsError(f"{name} is a link that leads out of the repository. Nothing was changed.")
        self._pending[path] = _PendingFile(data, executable)

    def revert(self, path: Path, remove_entries: Transform) -> None:
        """Restore the file if nobody has touched it since. Otherwise remove our entries, and an emptied file."""
        current = self.read(path)
        if current is not None and self._keep_committed and self._has_committed_entries(path, remove_entries):
            self.kept.append(self.relative(path))
            return
        original, digest = self._originals.pop(self.relative(path), (None, ""))
        if current is not None and digest == files.digest(current):
            self.write(path, None if original is None else original.encode("latin-1"))
        if self.read(path) is not None:
            self.edit(path, remove_entries, remove_if_empty=True)

    def _has_committed_entries(self, path: Path, remove_entries: Transform) -> bool:
        result = self.tree.git.run("cat-file", "blob", f"HEAD:{self.relative(path)}")
        text = decode(result.out).replace("\r\n", "\n")
        try:
            return result.code == 0 and remove_entries(text) != text
        except (json.JSONDecodeError, GuardsError):
            return False

    def would_be_committed(self, name: str) -> bool:
        """Return whether `exclude` cannot hide the file: git tracks it, or a `!` in a .gitignore overrides it."""
        git = self.tree.git
        target = self.relative((self.root / name).resolve())
        if git.maybe("--literal-pathspecs", "ls-files", "--", name, target):
            return True
        answer = git.run("check-ignore", "-z", "--verbose", "--stdin", stdin=join_fields([target]))
        patterns = split_nul(answer.out)[2:3]  # the fields are source, line, pattern and path
        return any(pattern.startswith("!") for pattern in patterns)

    def exclude(self, name: str) -> None:
        """Make git ignore the file in this clone."""
        self.edit(self._exclude_file, lambda text: _append_once(text, self._exclude_entry(name)))

    def stop_excluding(self, name: str) -> None:
        self.edit(self._exclude_file, lambda text: text.replace(self._exclude_entry(name), ""))

    def _exclude_entry(self, name: str) -> str:
        """Return the lines for `info/exclude`. Git knows a file that is reached through a link by its real path."""
        target = self.relative((self.root / name).resolve())
        return f"{_EXCLUDE_COMMENT}/{target}{'/' if name.endswith('/') else ''}\n"

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def apply(self, record_originals: bool) -> list[str]:
        """Make the planned edits, and return the names of the files that changed."""
        changed = []
        for path, pending in self._pending.items():
            before = files.read(str(path))
            if before == pending.data and (os.access(path, os.X_OK) or not pending.executable):
                continue
            if record_originals and not pending.executable:
                self._record_original(path, before, pending.data or b"")
            _save(path, pending)
            changed.append(self.relative(path))
        with state.update_tables(self._record_path, "originals", "git") as record:
            record["originals"] = self._originals
        return changed

    def _record_original(self, path: Path, before: bytes | None, after: bytes) -> None:
        original, digest = self._originals.get(self.relative(path), (None, ""))
        if before is None:
            original = None
        elif digest != files.digest(before):
            original = before.decode("latin-1")
        self._originals[self.relative(path)] = (original, files.digest(after))


def _append_once(text: str, lines: str) -> str:
    if lines in text:
        return text
    if text and not text.endswith("\n"):
        text += "\n"
    return text + lines


def _save(path: Path, pending: _PendingFile) -> None:
    if pending.data is None:
        path.unlink(missing_ok=True)
        for folder in path.parents[:2]:
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        return
    mode = None
    if pending.executable:
        mode = 0o755
    elif path.exists():
        mode = path.stat().st_mode & 0o777
    files.write(str(path.resolve()), pending.data, mode)
