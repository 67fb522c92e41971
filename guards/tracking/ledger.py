"""The ledger of one work tree: open calls, writers and breaches."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from guards.core import roles
from guards.core.errors import GuardsError
from guards.system import processes, state
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking.records import Breach, Call, CallState, Json, Shelved, WriterStep

_LONGEST_CALL = 30 * 60  # seconds, where the host's process cannot be asked
_LONGEST_BACKGROUND_CALL = 24 * 60 * 60
_MOST_OPEN = 200


class Ledger:
    """One that is made directly is never saved. For a change, use `changing`."""

    def __init__(self, tree: WorkTree) -> None:
        self.tree = tree
        self.saves = False
        self.is_damaged = False
        try:
            self._fill(state.load(_path(tree)))
        except (state.DamagedError, *state.CORRUPTION_ERRORS):
            self.is_damaged = True
            self._fill({})
        self._saved = b""

    def _fill(self, stored: Json) -> None:
        self.calls = {key: Call.from_json(each) for key, each in stored.get("calls", {}).items()}
        # A watched path that differs from HEAD is here or among the breaches. No writers: git itself changed it.
        self.writers = {path: list(each) for path, each in stored.get("writers", {}).items()}
        self.breaches = {path: Breach.from_json(each) for path, each in stored.get("breaches", {}).items()}
        # Breaches that a person has saved over. They block nothing, but `restore --force` can still undo them.
        self.settled = {path: Breach.from_json(each) for path, each in stored.get("settled", {}).items()}
        # Paths that are just as a squash or a pick has left them, so that discarding them loses nothing.
        self.brought = set(stored.get("brought", ()))
        self.shelf = {path: list(map(Shelved.from_json, each)) for path, each in stored.get("shelf", {}).items()}
        # When a file tool last wrote each path. A host's own format-on-edit hook may follow.
        self.edit_times = {path: float(each) for path, each in stored.get("edit_times", {}).items()}
        self.steps = {path: list(map(WriterStep.from_json, each)) for path, each in stored.get("steps", {}).items()}

    def _dumps(self) -> bytes:
        return state.dumps(
            {
                "calls": {key: call.as_json() for key, call in self.calls.items()},
                "writers": self.writers,
                "breaches": {path: breach.as_json() for path, breach in self.breaches.items()},
                "settled": {path: breach.as_json() for path, breach in self.settled.items()},
                "brought": sorted(self.brought),
                "shelf": {path: [item.as_json() for item in items] for path, items in self.shelf.items()},
                "edit_times": self.edit_times,
                "steps": {path: [step.as_json() for step in steps] for path, steps in self.steps.items()},
            }
        )

    def begin_saving(self) -> None:
        self.saves = True
        self._saved = self._dumps()

    def insist_on_saving(self) -> None:
        if not self.saves:
            raise GuardsError(f"{self.tree.state} is read-only here, as in a sandbox. Ask the person to run this.")

    def save(self) -> None:
        if not self.saves:
            return
        text = self._dumps()
        if self.is_damaged:
            state.move_aside(_path(self.tree))
        if text != self._saved or self.is_damaged:
            state.write(_path(self.tree), text)
        self._saved = text
        self.is_damaged = False

    def is_clean(self, path: str) -> bool:
        return path not in self.writers and path not in self.breaches

    def is_own_work(self, path: str, role: str) -> bool:
        """Whether `role` may throw away the uncommitted changes to `path`, as they are nobody else's."""
        writers = set() if path in self.brought else set(self.writers.get(path, ()))
        if path in self.breaches:
            writers.add(self.breaches[path].role)
        return not self.is_clean(path) and writers <= {role, roles.APPROVED}

    def add_writers(self, path: str, writers: list[str]) -> None:
        self.brought.discard(path)
        self.writers[path] = list(dict.fromkeys([*self.writers.get(path, ()), *writers]))

    def close_breach(self, path: str, equals_head: bool) -> None:
        """The earlier content is back, and with it the earlier writers."""
        breach = self.breaches.pop(path)
        if breach.under:
            self.breaches[path] = breach.under
        if equals_head or not is_trackable(path):
            self.writers.pop(path, None)
        elif breach.writers is None:  # the breach was committed, so taking it back differs from HEAD
            self.writers[path] = [roles.APPROVED]
        else:
            self.writers[path] = breach.writers

    def content_ids(self) -> set[str]:
        """Of the contents that it may need again."""
        shelved = [item for items in self.shelf.values() for item in items]
        used = [item.state for item in shelved]
        for breach in [
            *self.breaches.values(),
            *self.settled.values(),
            *(item.breach for item in shelved if item.breach),
        ]:
            used += breach.contents()
        for path in self.writers.keys() & self.steps.keys():
            used += [content for step in self.steps[path] for content in (step.before, step.after)]
        return {content.id for content in used if content}

    def writing_calls(self) -> dict[str, Call]:
        return {key: call for key, call in self.calls.items() if not call.reads_only}

    def free_calls(self) -> dict[str, Call]:
        return {key: call for key, call in self.calls.items() if call.free}

    def calls_in_front(self, closing: str = "") -> dict[str, Call]:
        return {key: call for key, call in self.calls.items() if call.state is CallState.FOREGROUND or key == closing}

    def mark_dead_calls(self) -> None:
        for newer_calls, call in enumerate(reversed(self.calls.values())):
            if newer_calls >= _MOST_OPEN or _has_lost_its_host(call):
                call.state = CallState.DEAD

    def drop_dead_calls(self) -> None:
        """After a scan, which has seen whatever they wrote."""
        self.calls = {key: call for key, call in self.calls.items() if call.state is not CallState.DEAD}
        for call in self.calls.values():
            call.unscanned = False


def _has_lost_its_host(call: Call) -> bool:
    if call.pid and call.pid_space in ("", processes.pid_namespace()):
        return not processes.is_alive(call.pid)
    longest = _LONGEST_BACKGROUND_CALL if call.state is CallState.BACKGROUND or call.pid else _LONGEST_CALL
    return time.time() - call.time > longest


def _path(tree: WorkTree) -> str:
    return tree.state + "/ledger.json"


def exists(tree: WorkTree) -> bool:
    return os.path.exists(_path(tree))


@contextmanager
def changing(tree: WorkTree, wait: float = state.LOCK_TIMEOUT_SECONDS) -> Iterator[Ledger]:
    """Locks, reads and saves. Where the git directory is read-only, and in a probe, the changes stay in memory."""
    with ExitStack() as stack:
        saves = not tree.invocation.is_probe
        try:
            if saves:
                stack.enter_context(state.locked(tree.state + "/lock", tree.invocation.seconds_left(wait)))
        except OSError as error:
            if not state.is_read_only(error):
                raise
            saves = False
        ledger = Ledger(tree)
        if saves:
            ledger.begin_saving()
        yield ledger
        if not ledger.is_damaged:  # only a scan can make up for a damaged one, and that saves by itself
            ledger.save()
