"""What Guards remembers of one session."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.system import files, state
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree

_MAX_AGE_SECONDS = 30 * 24 * 3600


class Memory(NamedTuple):
    agents: dict[str, str]  # by id: for whom each helper works, and which definition each teammate has
    pending: dict[str, list[str]]  # by call: the type of an agent that has not started yet, and its caller
    types: dict[str, str]  # by id: each subagent's type, as its first event gave it
    starters: dict[str, list[str]]  # by id: who may have started a subagent through a call that did not name it
    workflows: dict[str, str]  # by call: who has started a job that goes on starting agents in the background
    forking: dict[str, bool]  # the keys of the calls that may start a subagent after their own commands
    invited: dict[str, list[str]]  # by call: the nickname of a teammate that has not started yet, and who it will be
    teammates: dict[str, str]  # who each is, by nickname
    shown: dict[str, dict[str, str]]  # by conversation: the digest of each text that it has seen
    held: dict[str, list[str]]  # by conversation: text that waits for an after-event
    visited: dict[str, bool]  # the roots of other work trees
    discarding: dict[str, bool]  # the turns in which it was told that work is thrown away
    told_of_sharing: dict[str, bool]  # by conversation, other session and path
    named_to_git: dict[str, bool]  # the absolute paths that it has staged by name since its last commit


class MemoryFile:
    """Stores a `Memory` in the session's repository or, for a session that has none, among the temporary files."""

    def __init__(self, invocation: Invocation, session: str, home: WorkTree | None, place: str) -> None:
        self._is_temporary = home is None
        if home:
            self._folder = f"{home.shared_state}/sessions"
        else:
            self._folder = f"{invocation.temporary_folder}/guards-sessions-{os.getuid()}"
            session += place
        self._path = f"{self._folder}/{files.digest(os.fsencode(session))}.json"
        self._memory: Memory | None = None

    def read(self) -> Memory:
        if self._memory is None:
            self._memory = Memory(**state.read_tables(self._path, *Memory._fields))
        return self._memory

    @contextmanager
    def changing(self) -> Iterator[Memory]:
        """Lock, yield and save the memory. If saving fails, a reminder comes twice, but no call is held up."""
        with suppress(OSError), ExitStack() as stack:
            with suppress(OSError, state.BusyError):
                self._make_folder()
                tables = state.update_tables(self._path, *Memory._fields, lock=self._folder + "/lock")
                self._memory = Memory(**stack.enter_context(tables))
            yield self.read()

    def _make_folder(self) -> None:
        if self._is_temporary:
            os.makedirs(self._folder, 0o700, exist_ok=True)
            if os.lstat(self._folder).st_uid != os.getuid():
                raise GuardsError(f"{self._folder} belongs to another user. Set TMPDIR to a folder of your own.")

    def forget_old_sessions(self) -> None:
        with suppress(OSError), os.scandir(self._folder) as listing:
            for entry in listing:
                if entry.name != "lock" and time.time() - entry.stat().st_mtime > _MAX_AGE_SECONDS:
                    files.remove(entry.path)
