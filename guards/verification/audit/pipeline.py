"""Runs an audit: finders first, then a fresh sceptic for each claim as soon as its finder returns."""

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
from guards.verification.audit import claims, prompts
from guards.verification.audit.claims import AuditClaim
from guards.verification.audit.report import AuditReport
from guards.verification.audit.settings import AuditSettings

MIN_BUDGET_USD = 1e-6


@dataclass(frozen=True)
class _AuditTask:
    label: str
    prompt: str
    claim: AuditClaim | None = None  # None for a finder


class _RunningTask(NamedTuple):
    task: _AuditTask
    share: float  # what it may spend


def select_files(repo: GuardedRepo, paths: list[str], changed: bool) -> list[str]:
    tree = repo.tree
    listed = trees.uncommitted(tree.git) if changed else trees.list_files(tree.git)
    found = [path for path in listed if os.path.isfile(tree.absolute(path))]
    if not paths:
        return found
    wanted = set()
    for path in paths:
        below = _files_below(tree, path, found)
        if not below and not changed:
            raise GuardsError(f"{path} holds no file to audit: it is empty, ignored, or a repository of its own.")
        wanted |= below
    return sorted(wanted)


def _files_below(tree: WorkTree, typed: str, paths: list[str]) -> set[str]:
    top = os.path.realpath(os.path.join(tree.invocation.cwd, typed))
    if not os.path.exists(top) or not f"{top}/".startswith(tree.root + "/"):
        raise UsageError(f"{typed} is not in this repository.")
    return {path for path in paths if f"{tree.absolute(path)}/".startswith(top + "/")}


class Audit:
    def __init__(self, repo: GuardedRepo, settings: AuditSettings, log: Callable[[str], None]) -> None:
        self._repo = repo
        self._settings = settings
        self._log = log
        self.report = AuditReport()
        self.report_path = repo.tree.state + "/audit.json"
        self._waiting: deque[_AuditTask] = deque()
        self._running: dict[Future[headless.AgentReply], _RunningTask] = {}

    def run(self, paths: list[str]) -> AuditReport:
        failures = self.report.failures
        failures += [text for text in self._repo.policy.document_errors if f"this {DocumentKind.RULE} cannot" in text]
        rules = self._rules(paths)
        for name, dimensions in self._settings.groups.items():
            self._waiting.append(_AuditTask(f"finder {name}", prompts.finder(name, dimensions, paths, rules)))
        try:
            self._run_tasks()
        except KeyboardInterrupt:
            failures.append("the run was interrupted")
        else:
            if self._waiting:
                failures.append(f"the budget was spent before {pluralize(len(self._waiting), 'agent')} could start")
        self._save(is_over=True)
        return self.report

    def _rules(self, paths: list[str]) -> dict[str, str]:
        policy = self._repo.policy
        names = policy.bound_names(paths, DocumentKind.RULE)
        texts = {}
        for document in policy.documents:
            if document.kind is DocumentKind.RULE and document.name in names:
                text = decode(files.read(f"{self._repo.map_root}/{document.file}") or b"")
                texts[document.name] = text[document.body_start :].strip()
        return texts

    def _run_tasks(self) -> None:
        with subprocesses.workers(self._settings.parallel) as pool:
            while True:
                while self._waiting and (share := self._next_budget()) > 0:
                    self._start(pool, self._waiting.popleft(), share)
                if not self._running:
                    return
                for done in wait(self._running, return_when=FIRST_COMPLETED).done:
                    self._receive(self._running.pop(done).task, done.result())

    def _start(self, pool: ThreadPoolExecutor, task: _AuditTask, share: float) -> None:
        schema = prompts.SCEPTIC_SCHEMA if task.claim else prompts.FINDER_SCHEMA
        environ = self._repo.tree.invocation.environ
        timeout = self._settings.timeout
        request = headless.AgentRequest(roles.AUDITOR, task.prompt, schema, timeout, budget=share, environ=environ)
        reply = pool.submit(headless.ask, request, self._repo.root, self._settings.agent_command)
        self._running[reply] = _RunningTask(task, share)

    def _next_budget(self) -> float:
        """Return what the next agent may spend, so that all running agents together stay within the budget."""
        places = self._settings.parallel - len(self._running)
        promised = sum(each.share for each in self._running.values())
        left = self._settings.budget - self.report.cost_usd - promised
        return left / places if places and left > MIN_BUDGET_USD else 0

    def _receive(self, task: _AuditTask, reply: headless.AgentReply) -> None:
        self.report.cost_usd += reply.cost
        if reply.answer is None:
            summary = self._failed(task, reply.failure)
        elif task.claim:
            summary = self._receive_ruling(task, task.claim, reply.answer)
        else:
            summary = self._receive_claims(task, reply.answer["findings"])
        self._save(is_over=False)
        left = len(self._waiting) + len(self._running)
        self._log(f"{task.label}: {summary} (${self.report.cost_usd:.2f} so far, {left} to go)")

    def _failed(self, task: _AuditTask, cause: str) -> str:
        self.report.failures.append(f"{task.label}: {cause}")
        return cause

    def _receive_claims(self, task: _AuditTask, given: object) -> str:
        if not isinstance(given, list):
            return self._failed(task, "its answer is not a list of findings")
        found = list(filter(None, map(claims.parse_claim, given)))
        if len(found) < len(given):
            self._failed(task, "its answer is not a list of findings")
        for claim in reversed(found):
            self._waiting.appendleft(_AuditTask(f"sceptic {claim.path}:{claim.line}", prompts.sceptic(claim), claim))
        return pluralize(len(found), "claim")

    def _receive_ruling(self, task: _AuditTask, claim: AuditClaim, answer: Mapping[str, object]) -> str:
        ruling = claims.parse_ruling(answer)
        if ruling is None:
            return self._failed(task, "its answer is neither yes nor no")
        if finding := claims.confirmed_finding(self._repo.root, claim, ruling):
            self.report.add(finding)
            return "confirmed"
        self.report.rejected += 1
        return "rejected"

    def _save(self, is_over: bool) -> None:
        """Write the report. This runs after every answer, so that even `kill -9` loses no confirmed finding."""
        saved = self.report.as_json()
        files.write(
            self.report_path, json.dumps({**saved, "complete": is_over and saved["complete"]}, indent=2).encode()
        )
