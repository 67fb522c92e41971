"""Find, verify, synthesise. A claim goes to a fresh sceptic as soon as its finder returns."""

from __future__ import annotations

import json
import os
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NamedTuple

from guards.core import roles
from guards.core.entries import DocumentKind
from guards.core.errors import GuardsError, UsageError
from guards.core.text import decode, pluralize
from guards.system import files, subprocesses, trees
from guards.system.worktree import WorkTree
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification import headless
from guards.verification.audit import briefs, claims
from guards.verification.audit.claims import Claim
from guards.verification.audit.register import Register
from guards.verification.audit.settings import Settings

_NO_MONEY = 1e-6


@dataclass(frozen=True)
class _Task:
    label: str
    prompt: str
    claim: Claim | None = None  # None for a finder


class _Started(NamedTuple):
    task: _Task
    share: float  # what it may spend


def chosen_files(guarded: GuardedRepo, paths: list[str], changed: bool) -> list[str]:
    tree = guarded.tree
    listed = trees.uncommitted(tree.git) if changed else trees.list_files(tree.git)
    found = [path for path in listed if os.path.isfile(tree.absolute(path))]
    if not paths:
        return found
    wanted = set()
    for path in paths:
        below = _below(tree, path, found)
        if not below and not changed:
            raise GuardsError(f"{path} holds no file to audit: it is empty, ignored, or a repository of its own.")
        wanted |= below
    return sorted(wanted)


def _below(tree: WorkTree, typed: str, paths: list[str]) -> set[str]:
    top = os.path.realpath(os.path.join(tree.invocation.cwd, typed))
    if not os.path.exists(top) or not f"{top}/".startswith(tree.root + "/"):
        raise UsageError(f"{typed} is not in this repository.")
    return {path for path in paths if f"{tree.absolute(path)}/".startswith(top + "/")}


class Audit:
    def __init__(self, guarded: GuardedRepo, settings: Settings, tell: Callable[[str], None]) -> None:
        self._guarded = guarded
        self._settings = settings
        self._tell = tell
        self.register = Register()
        self.kept_at = guarded.tree.state + "/audit.json"
        self._waiting: deque[_Task] = deque()
        self._running: dict[Future[headless.Reply], _Started] = {}

    def run(self, paths: list[str]) -> Register:
        failures = self.register.failures
        failures += [text for text in self._guarded.policy.unreadable if f"this {DocumentKind.RULE} cannot" in text]
        rules = self._rules(paths)
        for name, dimensions in self._settings.groups.items():
            self._waiting.append(_Task(f"finder {name}", briefs.finder(name, dimensions, paths, rules)))
        try:
            self._work()
        except KeyboardInterrupt:
            failures.append("the run was interrupted")
        else:
            if self._waiting:
                failures.append(f"the budget was spent before {pluralize(len(self._waiting), 'agent')} could start")
        self._keep(is_over=True)
        return self.register

    def _rules(self, paths: list[str]) -> dict[str, str]:
        policy = self._guarded.policy
        names = policy.bound_names(paths, DocumentKind.RULE)
        texts = {}
        for document in policy.documents:
            if document.kind is DocumentKind.RULE and document.name in names:
                text = decode(files.read(f"{self._guarded.home}/{document.file}") or b"")
                texts[document.name] = text[document.body_start :].strip()
        return texts

    def _work(self) -> None:
        with subprocesses.workers(self._settings.parallel) as pool:
            while True:
                while self._waiting and (share := self._share()) > 0:
                    self._start(pool, self._waiting.popleft(), share)
                if not self._running:
                    return
                for done in wait(self._running, return_when=FIRST_COMPLETED).done:
                    self._receive(self._running.pop(done).task, done.result())

    def _start(self, pool: ThreadPoolExecutor, task: _Task, share: float) -> None:
        schema = briefs.SCEPTIC_SCHEMA if task.claim else briefs.FINDER_SCHEMA
        environ = self._guarded.tree.invocation.environ
        timeout = self._settings.timeout
        question = headless.Question(roles.AUDITOR, task.prompt, schema, timeout, budget=share, environ=environ)
        reply = pool.submit(headless.ask, question, self._guarded.root, self._settings.agent_command)
        self._running[reply] = _Started(task, share)

    def _share(self) -> float:
        """What the next agent may spend, so that all running together stay within the budget."""
        places = self._settings.parallel - len(self._running)
        promised = sum(each.share for each in self._running.values())
        left = self._settings.budget - self.register.cost_usd - promised
        return left / places if places and left > _NO_MONEY else 0

    def _receive(self, task: _Task, reply: headless.Reply) -> None:
        self.register.cost_usd += reply.cost
        if reply.answer is None:
            said = self._failed(task, reply.failure)
        elif task.claim:
            said = self._weigh(task, task.claim, reply.answer)
        else:
            said = self._hand_over(task, reply.answer["findings"])
        self._keep(is_over=False)
        left = len(self._waiting) + len(self._running)
        self._tell(f"{task.label}: {said} (${self.register.cost_usd:.2f} so far, {left} to go)")

    def _failed(self, task: _Task, cause: str) -> str:
        self.register.failures.append(f"{task.label}: {cause}")
        return cause

    def _hand_over(self, task: _Task, given: object) -> str:
        if not isinstance(given, list):
            return self._failed(task, "its answer is not a list of findings")
        found = list(filter(None, map(claims.claim_from, given)))
        if len(found) < len(given):
            self._failed(task, "its answer is not a list of findings")
        for claim in reversed(found):
            self._waiting.appendleft(_Task(f"sceptic {claim.path}:{claim.line}", briefs.sceptic(claim), claim))
        return pluralize(len(found), "claim")

    def _weigh(self, task: _Task, claim: Claim, answer: Mapping[str, object]) -> str:
        ruling = claims.ruling_from(answer)
        if ruling is None:
            return self._failed(task, "its answer is neither yes nor no")
        if finding := claims.surviving(self._guarded.root, claim, ruling):
            self.register.add(finding)
            return "confirmed"
        self.register.rejected += 1
        return "rejected"

    def _keep(self, is_over: bool) -> None:
        """After every answer, so that even `kill -9` loses nothing that was confirmed."""
        kept = self.register.as_json()
        files.write(self.kept_at, json.dumps({**kept, "complete": is_over and kept["complete"]}, indent=2).encode())
