"""Who wrote what each stash holds. Stashes belong to the whole clone, and can come and go between two scans."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from guards.core import roles
from guards.system import state, trees
from guards.system.git import Git
from guards.system.trees import Blob, Delta
from guards.tracking.attribution.history import History
from guards.tracking.disk.differences import Difference
from guards.tracking.ledger import Ledger

_MOST_KEPT = 40


class Stash(NamedTuple):
    work: dict[str, Delta]  # against its base, untracked files included
    staged: dict[str, Delta]


class StashContents:
    """Reads any number of stashes with two git processes."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._read: dict[str, Stash] = {}
        self._held: dict[tuple[str, ...], set[tuple[str, str]]] = {}  # paths with their contents, by the stashes' names

    def of(self, names: Iterable[str]) -> dict[str, Stash]:
        wanted = list(names)
        if unread := [name for name in wanted if name not in self._read]:
            self._load(unread)
        return {name: self._read[name] for name in wanted}

    def any_holds(self, names: Iterable[str], path: str, entry: Blob | None) -> bool:
        key = tuple(names)
        if key not in self._held:
            stashes = self.of(key).values()
            self._held[key] = {(held, _id_of(delta.after)) for each in stashes for held, delta in each.work.items()}
        return (path, _id_of(entry)) in self._held[key]

    def _load(self, names: list[str]) -> None:
        """A stash's parents are its base, its index and, if it has any, its untracked files."""
        self._read |= {name: Stash({}, {}) for name in names}
        pairs = []
        targets = []
        for line in self._git.text("rev-list", "--no-walk", "--parents", "--ignore-missing", *names).splitlines():
            name, base, index, *untracked = line.split()
            stash = self._read[name]
            pairs += [(name, base), (index, base), *((root, "") for root in untracked)]
            targets += [stash.work, stash.staged, *(stash.work for _ in untracked)]
        for target, changes in zip(targets, trees.diff_commits(self._git, pairs), strict=True):
            target.update(changes)


def _id_of(blob: Blob | None) -> str:
    return blob.id if blob else ""


class StashRecord(NamedTuple):
    by: list[str]  # who made the stash
    writers: dict[str, list[str]]

    def writers_of(self, path: str) -> list[str]:
        return list(self.writers.get(path) or self.by)


def records(ledger: Ledger) -> dict[str, StashRecord]:
    stored = state.read_tables(_path(ledger), "stashes")["stashes"]
    return {name: StashRecord(each["by"], each["writers"]) for name, each in stored.items()}


def _path(ledger: Ledger) -> str:
    return ledger.tree.shared_state + "/stashes.json"


class Stashes:
    def __init__(self, ledger: Ledger, history: History) -> None:
        self._ledger = ledger
        self._history = history
        self._contents = StashContents(ledger.tree.git)
        self._new: list[str] = []

    @cached_property
    def _records(self) -> dict[str, StashRecord]:
        return records(self._ledger)

    def record_new(self) -> None:
        """Call it before the scan's changes are entered, while the ledger still knows the writers."""
        ledger = self._ledger
        if self._history.now.stashes == self._history.last.stashes:
            return
        self._new = [name for name in self._history.now.stashes if name not in self._records]
        if not self._new or not ledger.saves:
            return
        makers = sorted({call.role for call in ledger.free_calls().values()}) or [roles.HUMAN]
        writers = {**ledger.writers, **{path: [breach.role] for path, breach in ledger.breaches.items()}}
        record = StashRecord(makers, writers)
        with state.update_tables(_path(ledger), "stashes") as tables:
            known = {name: record._asdict() for name in self._new} | tables["stashes"]
            tables["stashes"] = dict(list(known.items())[:_MOST_KEPT])
        self._records.update(dict.fromkeys(self._new, record))

    def any_holds(self, path: str, entry: Blob | None) -> bool:
        return self._contents.any_holds(self._history.now.stashes, path, entry)

    def took_a_part(self, difference: Difference) -> bool:
        """Whether a new stash holds just what the file has lost: `--keep-index`, `--staged`, `--patch`."""
        for stash in self._contents.of(self._new).values():
            if difference.path not in stash.work:
                continue
            base, stashed = stash.work[difference.path]
            staged = stash.staged.get(difference.path, Delta(base, base)).after
            if stashed == difference.old_entry and staged == difference.entry:
                return True
            if self._history.merges_into(difference.old, difference.new, base, stashed):
                return True
        return False

    def writers_of(self, difference: Difference) -> list[str]:
        """If a stash has been applied to the file: who wrote what it held. One that was dropped earlier was not."""
        alive = {*self._history.last.stashes, *self._history.now.stashes}
        for name, stash in self._contents.of(name for name in self._records if name in alive).items():
            if difference.path in stash.work and self._is_applied(difference, stash.work[difference.path]):
                return self._records[name].writers_of(difference.path)
        return []

    def _is_applied(self, difference: Difference, stashed: Delta) -> bool:
        if stashed.after == difference.entry and difference.old_entry in (stashed.before, difference.at_head):
            return True
        return self._history.merges_into(difference.new, difference.old, stashed.before, stashed.after)
