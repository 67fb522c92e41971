"""The context of one event: which repositories the session works in, and which agent acts."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from guards.core import roles
from guards.core.policy import Policy
from guards.core.rules.delegation import known_name
from guards.session import targets
from guards.session.event import (
    ANY_AGENT,
    AfterCall,
    BeforeCall,
    Event,
    NewPrompt,
    Origin,
    SessionEnd,
    SessionStart,
    StartReason,
    Subagent,
    ToolCall,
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
        return self.policies.repo_at_unless_broken(self.cwd)

    @property
    def home_repo(self) -> GuardedRepo | None:
        """The repository in which the session started."""
        if self.origin.project in ("", self.origin.cwd):
            return self.current_repo
        return self.policies.repo_at_unless_broken(self.invocation.absolute(self.origin.project)) or self.current_repo

    @cached_property
    def memory(self) -> MemoryFile:
        tree = self.home_repo.tree if self.home_repo else None
        return MemoryFile(self.invocation, self.origin.session, tree, self.origin.project or self.cwd)

    def absolute_path(self, path: str) -> str:
        return targets.absolute_path(path, self.origin.cwd, self.invocation, self.origin.project)

    @cached_property
    def agent(self) -> str:
        """The name of the agent that this event is attributed to."""
        origin = self.origin
        if self._declared_role in roles.READ_ONLY:
            return self._declared_role
        if origin.is_teammate:
            return self._teammate() or self._main_agent
        if self.agent_type and self.agent_type not in roles.HELPERS:
            return self.agent_type
        caller = self.memory.read().agents.get(origin.agent_id) if origin.agent_id else None
        return caller or self._main_agent

    @property
    def agent_type(self) -> str:
        """The type of the agent. Qwen gives a subagent's only when it starts."""
        remembered = self.memory.read().types.get(self.origin.agent_id) if self.origin.agent_id else None
        return remembered or self.origin.agent_type

    @property
    def _main_agent(self) -> str:
        return self._declared_role or roles.MAIN

    @property
    def _declared_role(self) -> str:
        return self.invocation.environ.get(roles.ROLE_VARIABLE, "").strip()

    @property
    def indirect_starters(self) -> list[str]:
        """The agents that may have started this subagent through a call that did not name it."""
        return self.memory.read().starters.get(self.origin.agent_id, []) if self.origin.agent_id else []

    def _teammate(self) -> str:
        """Return a teammate's agent definition. Its own events tell only its nickname, so ask the starting call."""
        memory = self.memory.read()
        nickname = self.origin.agent_type
        if self.origin.agent_id in memory.agents:
            return memory.agents[self.origin.agent_id]
        # It can be quicker than that call's after-event. The second `backend` of a team becomes `backend-2`.
        stem, _, number = nickname.rpartition("-")
        asked_for = {nickname, stem} if number.isdecimal() else {nickname}
        invited = {agent for name, agent in memory.invited.values() if name in asked_for}
        if invited:
            return self._least_privileged(invited)
        return memory.teammates.get(nickname, "")

    def _least_privileged(self, candidates: Iterable[str]) -> str:
        """Pick one of several agents that this may be, so that it gets no more rights than it really has."""
        agents = set(candidates)
        if len(agents) > 1:
            policy = self.home_repo.policy if self.home_repo else Policy()
            agents = {agent for agent in agents if policy.is_confined(policy.role_of(agent))}
        return min(agents, default=self._main_agent)

    def record_actor(self, event: Event) -> None:
        """Remember what only this event tells about who acts."""
        self._record_live_session(event)
        self._record_new_subagent()
        self._record_workflows(event)

    def _record_live_session(self, event: Event) -> None:
        origin = self.origin
        if not origin.host_pid or self.home_repo is None:
            return
        if isinstance(event, SessionEnd):
            live_sessions.forget(self.home_repo.tree, origin.session, origin.host_pid)
        elif isinstance(event, SessionStart | NewPrompt | TurnEnd):
            live_sessions.record(self.home_repo.tree, origin.session, origin.host_pid)

    def _record_new_subagent(self) -> None:
        """Record who started a subagent, at its first event. No payload says, but the call is still pending."""
        origin = self.origin
        if not (origin.agent_id and origin.agent_type) or origin.is_teammate or self.home_repo is None:
            return
        if origin.agent_id in self.memory.read().types:
            return
        with self.memory.changing() as memory:
            memory.types[origin.agent_id] = origin.agent_type
            if origin.agent_id in memory.agents:  # the call's after-event came first, and named it
                return
            agent_type = known_name(self.home_repo.policy, origin.agent_type)
            requests = {call: caller for call, (wanted, caller) in memory.pending.items() if wanted == agent_type}
            callers = set(requests.values())
            if len(callers) == 1:
                del memory.pending[next(iter(requests))]
            elif not callers:
                callers = {caller for wanted, caller in memory.pending.values() if wanted == ANY_AGENT}
                callers.update(memory.workflows.values())
                memory.starters[origin.agent_id] = sorted(callers)
            memory.agents[origin.agent_id] = self._least_privileged(callers)

    def _record_workflows(self, event: Event) -> None:
        """Track the calls that may fork, and those that have returned but go on starting agents in the background."""
        match event:
            case BeforeCall(call=ToolCall(may_fork=True)):
                with self.memory.changing() as memory:
                    memory.forking[self.origin.call_key(event.call.id)] = True
            case AfterCall(call=ToolCall(subagent=Subagent() as subagent), is_still_running=True):
                if subagent.type == ANY_AGENT and not subagent.id:
                    with self.memory.changing() as memory:
                        memory.workflows[event.call.id] = self.agent
            case NewPrompt() if self.memory.read().workflows:
                with self.memory.changing() as memory:
                    for call_id in event.ended_call_ids:
                        memory.workflows.pop(call_id, None)
            case SessionStart(reason=StartReason.RESUMED) if self.memory.read().workflows:
                with self.memory.changing() as memory:
                    memory.workflows.clear()

    def role_in(self, repo: GuardedRepo) -> str:
        """Return the agent's role in a repository: the one that its map gives, or else that in the home repository."""
        role = repo.policy.role_of(self.agent)
        if role == self.agent and self.home_repo:
            return self.home_repo.policy.role_of(self.agent)
        return role

    def visit(self, repo: GuardedRepo) -> None:
        """Remember that the session has worked in a repository."""
        is_home = self.home_repo is not None and repo.root == self.home_repo.root
        if not is_home and repo.root not in self.memory.read().visited:
            with self.memory.changing() as memory:
                memory.visited[repo.root] = True

    def repositories(self) -> list[GuardedRepo]:
        """Return every repository in which this session may have an open call."""
        roots = [root for root in self.memory.read().visited if worktree.git_dir_at(root)]
        found = [self.current_repo, self.home_repo, *map(self.policies.repo_at_unless_broken, roots)]
        return list({each.root: each for each in found if each}.values())
