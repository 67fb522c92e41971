"""The ledger of one work tree: open calls, writers and breaches."""

from __future__ import annotations

import os
import time

from guards.core.errors import GuardsError
from guards.system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.system.worktree import WorkTree

    Call = dict[str, Any]  # see guards.ledger.calls.new
    Breach = dict[str, Any]  # see guards.ledger.attribution

VERSION = 1
_TABLES = ("calls", "writers", "breaches", "shelf", "steps")


def read_json(path: str, tables: tuple[str, ...]) -> dict[str, Any]:
    """A stored file of ours. One that is damaged is moved aside, so that the hook goes on and nothing is lost."""
    data = files.read(path)
    try:
        stored: Any = {"version": VERSION} if data is None else fastjson.loads(data.decode())
        if stored["version"] > VERSION:
            raise GuardsError(f"{path} was written by a newer Guards. Upgrade Guards.")
        return {"version": VERSION, **{name: {**stored.get(name, {})} for name in tables}}
    except (ValueError, TypeError, KeyError):
        try:
            os.replace(path, f"{path}.damaged-{int(time.time())}")
        except OSError:
            pass
        return {"version": VERSION, **{name: {} for name in tables}}


def put_json(path: str, table: str, key: str, value: object) -> None:
    """Set one entry of a stored file that has one table."""
    with files.Lock(path + ".lock"):
        stored = read_json(path, (table,))
        stored[table][key] = value
        files.write(path, fastjson.dumps(stored).encode())


class Ledger:
    """Read it as it is, or change it inside `with`, which locks, reads again and saves."""

    def __init__(self, tree: WorkTree, saves: bool = True) -> None:
        self.tree = tree
        self.saves = saves and not os.environ.get("GUARDS_PROBE")
        self._path = tree.state + "/ledger.json"
        self._lock = files.Lock(tree.state + "/lock")
        self._load()

    def _load(self) -> None:
        self._data = read_json(self._path, _TABLES)
        self._saved = ""
        self.calls: dict[str, Call] = self._data["calls"]
        # A watched path that differs from HEAD is here or among the breaches. No writers: git itself changed it.
        self.writers: dict[str, list[str]] = self._data["writers"]
        self.breaches: dict[str, Breach] = self._data["breaches"]
        self.shelf: dict[str, list[dict[str, Any]]] = self._data["shelf"]  # what each stashed path had here
        # Where `forbid` or `tests` reads a path: each writer's turn, as its roles and the states before and after.
        self.steps: dict[str, list[tuple[list[str], str, str]]] = self._data["steps"]

    def __enter__(self) -> Ledger:
        if self.saves:
            self._lock.__enter__()
        self._load()
        self._saved = fastjson.dumps(self._data)
        return self

    def __exit__(self, error: object, *more: object) -> None:
        try:
            if error is None:
                self.save()
        finally:
            if self.saves:
                self._lock.__exit__()

    def save(self) -> None:
        if self.saves and (text := fastjson.dumps(self._data)) != self._saved:
            files.write(self._path, text.encode())
            self._saved = text
