"""One event of an agent's session: where the session is at home, and who acts."""

from __future__ import annotations

from functools import cached_property

from guards.core import roles
from guards.core.policy import Policy
from guards.session import targets
from guards.session.event import Event, Kind
from guards.session.memory import MemoryFile
from guards.system import worktree
from guards.tracking.people import live_sessions
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache


class Session:
    def __init__(self, event: Event, maps: PolicyCache) -> None:
        self.event = event
        self.maps = maps
        self.invocation = maps.invocation
        self.cwd = self.native(event.cwd)

    @property
    def here(self) -> GuardedRepo | None:
        """The repository of the working directory."""
        return self.maps.quietly_governing(self.cwd)

    @property
    def home(self) -> GuardedRepo | None:
        """The one in which the session started."""
        if self.event.project in ("", self.event.cwd):
            return self.here
        return self.maps.quietly_governing(self.invocation.absolute(self.event.project)) or self.here

    @cached_property
    def memory(self) -> MemoryFile:
        tree = self.home.tree if self.home else None
        return MemoryFile(self.invocation, self.event.session, tree, self.event.project or self.cwd)

    def native(self, path: str) -> str:
        return targets.native(path, self.event.cwd, self.invocation, self.event.project)

    @cached_property
    def agent(self) -> str:
        """The name of the agent that answers for this event."""
        event = self.event
        started_as = self.invocation.environ.get(roles.ROLE_VARIABLE, "").strip()
        if started_as in roles.READ_ONLY:
            return started_as
        if not event.agent_type:
            return started_as or roles.MAIN
        if event.is_teammate:
            return self._teammate() or started_as or roles.MAIN
        if event.agent_type not in roles.HELPERS:
            return event.agent_type
        return self.memory.read().agents.get(event.agent_id) or self._caller()

    def _teammate(self) -> str:
        """Its own events tell only its nickname. The call that started it has named its definition."""
        memory = self.memory.read()
        nickname = self.event.agent_type
        if self.event.agent_id in memory.agents:
            return memory.agents[self.event.agent_id]
        # It can be quicker than that call's after-event. The second `backend` of a team becomes `backend-2`.
        stem, _, number = nickname.rpartition("-")
        asked_for = {nickname, stem} if number.isdecimal() else {nickname}
        invited = {agent for name, agent in memory.invited.values() if name in asked_for}
        if invited:
            return self._least_of(invited)
        return memory.teammates.get(nickname, "")

    def _caller(self) -> str:
        """No payload names a helper's caller, but the call that started it is still open."""
        return self._least_of(set(self._waiting_callers().values()))

    def _least_of(self, agents: set[str]) -> str:
        """One that could be any of several must not get more than it really has."""
        if len(agents) > 1:
            policy = self.home.policy if self.home else Policy()
            agents = {agent for agent in agents if policy.is_confined(policy.role_of(agent))}
        return min(agents, default=roles.MAIN)

    def _waiting_callers(self) -> dict[str, str]:
        if not self.event.agent_id:
            return {}
        pending = self.memory.read().pending
        return {call: caller for call, (kind, caller) in pending.items() if kind == self.event.agent_type}

    def remember_helper(self) -> None:
        """Notes what only this event tells about who acts."""
        self._note_that_hooks_run()
        self._note_helpers_caller()

    def _note_that_hooks_run(self) -> None:
        event = self.event
        if not event.host_pid or self.home is None:
            return
        if event.kind is Kind.END:
            live_sessions.forget(self.home.tree, event.session, event.host_pid)
        elif event.kind in (Kind.START, Kind.PROMPT, Kind.STOP):
            live_sessions.note(self.home.tree, event.session, event.host_pid)

    def _note_helpers_caller(self) -> None:
        event = self.event
        if event.agent_type not in roles.HELPERS or not event.agent_id or event.is_teammate:
            return
        if event.agent_id in self.memory.read().agents or not self.memory.read().pending:
            return
        with self.memory.changing() as memory:
            waiting = self._waiting_callers()
            memory.agents.setdefault(event.agent_id, self._caller())
            if len(set(waiting.values())) == 1:
                del memory.pending[next(iter(waiting))]

    def role_in(self, guarded: GuardedRepo) -> str:
        """An agent keeps the role that it has at home, unless this map gives it one."""
        role = guarded.policy.role_of(self.agent)
        if role == self.agent and self.home:
            return self.home.policy.role_of(self.agent)
        return role

    def visit(self, guarded: GuardedRepo) -> None:
        is_home = self.home is not None and guarded.root == self.home.root
        if not is_home and guarded.root not in self.memory.read().visited:
            with self.memory.changing() as memory:
                memory.visited[guarded.root] = True

    def repositories(self) -> list[GuardedRepo]:
        """Everywhere that this session may have an open call."""
        roots = [root for root in self.memory.read().visited if worktree.git_dir_at(root)]
        found = [self.here, self.home, *map(self.maps.quietly_governing, roots)]
        return list({each.root: each for each in found if each}.values())
