"""Edits to a repository's files. They are all worked out before any is made, and can be taken back exactly."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.hosts import jsonc
from guards.install.condition import record_path
from guards.system import files, state
from guards.system.worktree import WorkTree

_ENCODINGS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_EXCLUDE_MARK = "# guards install: the next line names a file that holds this machine's paths\n"

Edit = Callable[[str], str]  # it sees plain text with \n


class _Form(NamedTuple):
    """How a text file is saved."""

    mark: bytes
    encoding: str
    line_end: str

    @classmethod
    def of(cls, data: bytes) -> _Form:
        mark, encoding = next((each for each in _ENCODINGS if data.startswith(each[0])), (b"", "utf-8"))
        text = data.removeprefix(mark).decode(encoding, "surrogateescape")
        is_crlf = 0 < text.count("\r\n") == text.count("\n")
        return cls(mark, encoding, "\r\n" if is_crlf else "\n")

    def text(self, data: bytes) -> str:
        return data.removeprefix(self.mark).decode(self.encoding, "surrogateescape").replace(self.line_end, "\n")

    def data(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.line_end).encode(self.encoding, "surrogateescape")


class _Planned(NamedTuple):
    data: bytes | None  # None: the file is removed
    executable: bool


class Changes:
    """With `spares_committed`, `take_back` leaves what HEAD holds too: that is the team's."""

    def __init__(self, tree: WorkTree, spares_committed: bool = False) -> None:
        self.tree = tree
        self.root = Path(tree.root)
        self._spares_committed = spares_committed
        self._record_path = record_path(tree)
        # For each file, its bytes before (None: there was none) and a digest of how we left it.
        self._originals: dict[str, Any] = state.read_tables(self._record_path, "originals")["originals"]
        self._planned: dict[Path, _Planned] = {}
        self.notes: list[str] = []
        self.spared: list[str] = []

    def data(self, path: Path) -> bytes | None:
        if path in self._planned:
            return self._planned[path].data
        return files.read(str(path))

    def edit(self, path: Path, change: Edit, removes_if_emptied: bool = False) -> None:
        """The file keeps its encoding and its line ends."""
        data = self.data(path) or b""
        form = _Form.of(data)
        old = form.text(data)
        try:
            new = change(old)
        except json.JSONDecodeError as error:
            raise jsonc.unreadable(self.shown(path), error) from error
        except GuardsError as error:
            raise GuardsError(f"{self.shown(path)} cannot be edited: {error}. Nothing was changed.") from error
        if new != old:
            self.put(path, None if removes_if_emptied and not new else form.data(new))

    def put(self, path: Path, data: bytes | None, executable: bool = False) -> None:
        if not any(path.resolve().is_relative_to(each) for each in (self.root, self.tree.common_dir)):
            raise GuardsError(f"{self.shown(path)} is a link that leads out of the repository. Nothing was changed.")
        self._planned[path] = _Planned(data, executable)

    def take_back(self, path: Path, change: Edit) -> None:
        """The file as it was, if nobody has touched it since; else without our entries, and removed if that is all."""
        now = self.data(path)
        if now is not None and self._spares_committed and self._is_committed(path, change):
            self.spared.append(self.shown(path))
            return
        before, left = self._originals.pop(self.shown(path), (None, ""))
        if now is not None and left == files.digest(now):
            self.put(path, None if before is None else before.encode("latin-1"))
        if self.data(path) is not None:
            self.edit(path, change, removes_if_emptied=True)

    def _is_committed(self, path: Path, change: Edit) -> bool:
        """Whether the file has entries of ours in HEAD."""
        result = self.tree.git.run("cat-file", "blob", f"HEAD:{self.shown(path)}")
        text = decode(result.out).replace("\r\n", "\n")
        try:
            return result.code == 0 and change(text) != text
        except (json.JSONDecodeError, GuardsError):
            return False

    def keep_out_of_git(self, name: str) -> None:
        if self.tree.git.maybe("ls-files", "--error-unmatch", "--", name):
            self.notes.append(f"{name} is tracked and now holds this machine's paths. To commit it, use --shared.")
        else:
            self.edit(self._exclude, lambda text: _with_lines(text, f"{_EXCLUDE_MARK}/{name}\n"))

    def let_into_git(self, name: str) -> None:
        self.edit(self._exclude, lambda text: text.replace(f"{_EXCLUDE_MARK}/{name}\n", ""))

    @property
    def _exclude(self) -> Path:
        return Path(self.tree.common_dir, "info/exclude")

    def shown(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

    def apply(self, remembers: bool) -> list[str]:
        """Returns the names of the files that changed."""
        changed = []
        for path, planned in self._planned.items():
            before = files.read(str(path))
            if before == planned.data and (os.access(path, os.X_OK) or not planned.executable):
                continue
            if remembers and not planned.executable:
                self._remember(path, before, planned.data or b"")
            _write(path, planned)
            changed.append(self.shown(path))
        with state.update_tables(self._record_path, "originals", "git") as record:
            record["originals"] = self._originals
        return changed

    def _remember(self, path: Path, before: bytes | None, after: bytes) -> None:
        original, left = self._originals.get(self.shown(path), (None, ""))
        if before is None:
            original = None
        elif left != files.digest(before):
            original = before.decode("latin-1")
        self._originals[self.shown(path)] = (original, files.digest(after))


def _with_lines(text: str, lines: str) -> str:
    if lines in text:
        return text
    if text and not text.endswith("\n"):
        text += "\n"
    return text + lines


def _write(path: Path, planned: _Planned) -> None:
    if planned.data is None:
        path.unlink(missing_ok=True)
        for folder in path.parents[:2]:
            if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
                folder.rmdir()
        return
    mode = None
    if planned.executable:
        mode = 0o755
    elif path.exists():
        mode = path.stat().st_mode & 0o777
    files.write(str(path.resolve()), planned.data, mode)
