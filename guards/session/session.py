"""One agent session: where it is at home, who acts in it, and what it has been told."""

from __future__ import annotations

import os
import time

from guards.core import roles
from guards.core.errors import BrokenMapError, GuardsError
from guards.ledger import in_force
from guards.ledger.book import read_json
from guards.session import targets
from guards.system import fastjson, files, worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.ledger.in_force import Guarded
    from guards.session.event import Event

# agents: for whom each helper works.  pending: helpers that were asked for and have not started.
# shown: the digests that each context has seen.  held: text that waits for an after-event.  visited: other roots.
_TABLES = ("agents", "pending", "shown", "held", "visited")
_KEPT_FOR = 30 * 24 * 3600


def quietly_governing(path: str) -> Guarded | None:
    """A broken map stops only writes, and those ask again."""
    try:
        return in_force.governing(path) if path else None
    except BrokenMapError:
        return None


class Session:
    """`with session as memory` locks, reads and saves what it remembers."""

    def __init__(self, event: Event) -> None:
        self.event = event
        self.cwd = targets.native(event.cwd, event.cwd, event.project)
        self.here = quietly_governing(self.cwd)
        self.home = (quietly_governing(event.project) if event.project != event.cwd else None) or self.here
        self._memory: dict[str, Any] | None = None

    def _path(self) -> str:
        name = files.digest(os.fsencode(self.event.session + ("" if self.home else self.event.project or self.cwd)))
        if self.home:
            return f"{self.home.tree.shared_state}/sessions/{name}.json"
        return f"{os.environ.get('TMPDIR') or '/tmp'}/guards-sessions-{os.getuid()}/{name}.json"

    @property
    def memory(self) -> dict[str, Any]:
        if self._memory is None:
            self._memory = read_json(self._path(), _TABLES)
        return self._memory

    def __enter__(self) -> dict[str, Any]:
        folder = os.path.dirname(self._path())
        if not self.home:
            os.makedirs(folder, 0o700, exist_ok=True)
            if os.lstat(folder).st_uid != os.getuid():
                raise GuardsError(f"{folder} belongs to another user. Set TMPDIR to a folder of your own.")
        self._lock = files.Lock(folder + "/lock")
        self._lock.__enter__()
        self._memory = None
        self._saved = fastjson.dumps(self.memory)
        return self.memory

    def __exit__(self, error: object, *more: object) -> None:
        try:
            text = fastjson.dumps(self.memory)
            if error is None and text != self._saved and not os.environ.get("GUARDS_PROBE"):
                files.write(self._path(), text.encode())
        finally:
            self._lock.__exit__()

    def forget_old_sessions(self) -> None:
        folder = os.path.dirname(self._path())
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            stamp = files.stamp(f"{folder}/{name}")
            if name != "lock" and stamp and time.time() - stamp[1] / 1e9 > _KEPT_FOR:
                files.remove(f"{folder}/{name}")

    @property
    def agent(self) -> str:
        """The name of the agent that answers for this event."""
        event, started_as = self.event, os.environ.get(roles.ROLE_VARIABLE, "").strip()
        if started_as in roles.READ_ONLY:
            return started_as
        if not event.agent_type:
            return started_as or roles.MAIN
        if event.agent_type not in roles.HELPERS:
            return event.agent_type
        return self.memory["agents"].get(event.agent_id) or self._caller()

    def _caller(self) -> str:
        """No payload names a helper's caller, but the call that started it is still open."""
        if not self.memory["pending"] or not self.event.agent_id:
            return roles.MAIN
        with self as memory:
            waiting = {name: each for name, each in memory["pending"].items() if each[0] == self.event.agent_type}
            callers = {caller for _, caller in waiting.values()}
            if len(callers) == 1:
                del memory["pending"][next(iter(waiting))]
            elif callers:  # it must not get more than its caller has
                policy = self.home.policy if self.home else None
                callers = {each for each in callers if policy and policy.is_confined(policy.role_of(each))}
            return str(memory["agents"].setdefault(self.event.agent_id, min(callers, default=roles.MAIN)))

    def role_in(self, guarded: Guarded) -> str:
        """An agent keeps the role that it has at home, unless this map gives it one."""
        agent = self.agent
        role = guarded.policy.role_of(agent)
        return self.home.policy.role_of(agent) if role == agent and self.home else role

    def visit(self, guarded: Guarded) -> None:
        if (not self.home or guarded.root != self.home.root) and guarded.root not in self.memory["visited"]:
            with self as memory:
                memory["visited"][guarded.root] = True

    def repositories(self) -> list[Guarded]:
        """Everywhere that this session may have an open call."""
        visited = [quietly_governing(root) for root in self.memory["visited"] if worktree.at(root)]
        return list({each.root: each for each in (self.here, self.home, *visited) if each}.values())
