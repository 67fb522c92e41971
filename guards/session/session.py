"""One event of an agent's session: where the session is at home, and who acts."""

from __future__ import annotations

from functools import cached_property

from guards.core import roles
from guards.core.policy import Policy
from guards.session import targets
from guards.session.event import (
    Event,
    NewPrompt,
    Origin,
    SessionEnd,
    SessionStart,
    TurnEnd,
)
from guards.session.memory import MemoryFile
from guards.system import worktree
from guards.tracking.people import live_sessions
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache


class Session:
    def __init__(self, origin: Origin, policies: PolicyCache) -> None:
        self.origin = origin
        self.policies = policies
        self.invocation = policies.invocation
        self.cwd = self.absolute_path(origin.cwd)

    @property
    def current_repo(self) -> GuardedRepo | None:
        """The repository of the working directory."""
        return self.policies.quietly_governing(self.cwd)

    @property
    def home_repo(self) -> GuardedRepo | None:
        """The one in which the session started."""
        if self.origin.project in ("", self.origin.cwd):
            return self.current_repo
        return self.policies.quietly_governing(self.invocation.absolute(self.origin.project)) or self.current_repo

    @cached_property
    def memory(self) -> MemoryFile:
        tree = self.home_repo.tree if self.home_repo else None
        return MemoryFile(self.invocation, self.origin.session, tree, self.origin.project or self.cwd)

    def absolute_path(self, path: str) -> str:
        return targets.absolute_path(path, self.origin.cwd, self.invocation, self.origin.project)

    @cached_property
    def agent(self) -> str:
        """The name of the agent that answers for this event."""
        origin = self.origin
        started_as = self.invocation.environ.get(roles.ROLE_VARIABLE, "").strip()
        if started_as in roles.READ_ONLY:
            return started_as
        if not origin.agent_type:
            return started_as or roles.MAIN
        if origin.is_teammate:
            return self._teammate() or started_as or roles.MAIN
        if origin.agent_type not in roles.HELPERS:
            return origin.agent_type
        return self.memory.read().agents.get(origin.agent_id) or self._caller()

    def _teammate(self) -> str:
        """Its own events tell only its nickname. The call that started it has named its definition."""
        memory = self.memory.read()
        nickname = self.origin.agent_type
        if self.origin.agent_id in memory.agents:
            return memory.agents[self.origin.agent_id]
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
            policy = self.home_repo.policy if self.home_repo else Policy()
            agents = {agent for agent in agents if policy.is_confined(policy.role_of(agent))}
        return min(agents, default=roles.MAIN)

    def _waiting_callers(self) -> dict[str, str]:
        if not self.origin.agent_id:
            return {}
        pending = self.memory.read().pending
        return {call: caller for call, (kind, caller) in pending.items() if kind == self.origin.agent_type}

    def record_actor(self, event: Event) -> None:
        """Remember what only this event tells about who acts."""
        self._record_live_session(event)
        self._note_helpers_caller()

    def _record_live_session(self, event: Event) -> None:
        origin = self.origin
        if not origin.host_pid or self.home_repo is None:
            return
        if isinstance(event, SessionEnd):
            live_sessions.forget(self.home_repo.tree, origin.session, origin.host_pid)
        elif isinstance(event, SessionStart | NewPrompt | TurnEnd):
            live_sessions.note(self.home_repo.tree, origin.session, origin.host_pid)

    def _note_helpers_caller(self) -> None:
        origin = self.origin
        if origin.agent_type not in roles.HELPERS or not origin.agent_id or origin.is_teammate:
            return
        if origin.agent_id in self.memory.read().agents or not self.memory.read().pending:
            return
        with self.memory.changing() as memory:
            waiting = self._waiting_callers()
            memory.agents.setdefault(origin.agent_id, self._caller())
            if len(set(waiting.values())) == 1:
                del memory.pending[next(iter(waiting))]

    def role_in(self, guarded: GuardedRepo) -> str:
        """An agent keeps the role that it has at home, unless this map gives it one."""
        role = guarded.policy.role_of(self.agent)
        if role == self.agent and self.home_repo:
            return self.home_repo.policy.role_of(self.agent)
        return role

    def visit(self, guarded: GuardedRepo) -> None:
        is_home = self.home_repo is not None and guarded.root == self.home_repo.root
        if not is_home and guarded.root not in self.memory.read().visited:
            with self.memory.changing() as memory:
                memory.visited[guarded.root] = True

    def repositories(self) -> list[GuardedRepo]:
        """Everywhere that this session may have an open call."""
        roots = [root for root in self.memory.read().visited if worktree.git_dir_at(root)]
        found = [self.current_repo, self.home_repo, *map(self.policies.quietly_governing, roots)]
        return list({each.root: each for each in found if each}.values())
