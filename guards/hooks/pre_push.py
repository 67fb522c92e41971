"""git's pre-push hook: a short preview of each ref, and the verdict."""

from __future__ import annotations

import os
from collections.abc import Mapping

from guards.checkpoints.commit_hooks import GitHookResult
from guards.checkpoints.push import JudgedUpdate, Push, Update
from guards.core import advice
from guards.core.entries import Severity
from guards.core.rules import history
from guards.core.text import escape_controls, join_limited, pluralize
from guards.core.verdict import Stage
from guards.preview import repositories
from guards.system import worktree
from guards.system.gitpython import GitPython
from guards.system.worktree import WorkTree
from guards.tracking import commits, decision_log
from guards.tracking.policy_lookup import PolicyCache

_MAX_FILES = 8
_MAX_WARNINGS = 20


def pre_push(policies: PolicyCache, arguments: list[str], stdin: bytes) -> GitHookResult:
    invocation = policies.invocation
    tree = worktree.find(invocation.cwd, invocation)
    if tree is None:
        return GitHookResult()
    remote, url = [*arguments, "origin", "origin"][:2]
    updates = _from_git(stdin)
    if not updates:
        updates = _from_a_runner(invocation.environ)
        remote = invocation.environ.get("PRE_COMMIT_REMOTE_NAME", "")
        url = invocation.environ.get("PRE_COMMIT_REMOTE_URL", "")
    push = Push(policies, tree, remote, url, updates)
    lines = []
    reports = []
    for judged in map(push.judge, updates):
        lines += _summary(tree, f"{remote}/{judged.update.name}", judged)
        lines += _remarks(judged)
        if refusals := judged.verdict.refusals:
            decision_log.add_violations(tree, refusals, Stage.PUSH)
            reports.append(advice.format_report(refusals))
    if reports:
        lines += ["Guards refuses this push.", *reports]
    return GitHookResult(bool(reports), tuple(lines))


def _from_git(stdin: bytes) -> list[Update]:
    updates = []
    for line in os.fsdecode(stdin).split("\n"):
        match line.rsplit(" ", 3):
            case [_, new, ref, old]:
                updates.append(Update(ref, _unless_zero(old), _unless_zero(new)))
    return updates


def _unless_zero(name: str) -> str:
    return name if name.strip("0") else ""


def _from_a_runner(environ: Mapping[str, str]) -> list[Update]:
    """Return the one ref that pre-commit and prek pass in the environment, as they consume git's input."""
    ref = environ.get("PRE_COMMIT_REMOTE_BRANCH")
    new = environ.get("PRE_COMMIT_TO_REF") or environ.get("PRE_COMMIT_LOCAL_BRANCH")
    return [Update(ref, environ.get("PRE_COMMIT_FROM_REF", ""), new)] if ref and new else []


def _summary(tree: WorkTree, name: str, judged: JudgedUpdate) -> list[str]:
    """Describe what goes to one ref: its first files, and what it will probably break."""
    if not judged.tip:
        return [escape_controls(f"Guards: this push deletes {name}.")]
    git = GitPython.of(tree)
    fork = git.maybe("merge-base", judged.base, judged.tip) if judged.base else ""
    changes = repositories.changes_in(tree, git, fork or "", judged.tip)
    changes.describe(_MAX_FILES)
    changes.check_references()
    files = changes.files
    outgoing = commits.only_in(git, judged.tip, judged.base)
    lines = [f"Guards: {pluralize(len(outgoing), 'commit')} and {pluralize(len(files), 'file')} go to {name}."]
    for file in files[:_MAX_FILES]:
        lines.append(f"  {file.change:<9}{file.path}  {join_limited(file.details[len(file.warnings) :], 3)}".rstrip())
    if len(files) > _MAX_FILES:
        lines.append(f"  and {len(files) - _MAX_FILES} more; `guards preview` shows them.")
    warnings = [f"Guards warns: {file.path} ({file.change}): {text}" for file in files for text in file.warnings]
    lines += warnings[:_MAX_WARNINGS]
    if len(warnings) > _MAX_WARNINGS:
        lines.append(f"  and {len(warnings) - _MAX_WARNINGS} more; `guards preview --json` lists them.")
    return list(map(escape_controls, lines))


def _remarks(judged: JudgedUpdate) -> list[str]:
    lines = [f"Guards warns: {line}" for line in advice.reason_lines(judged.verdict.with_severity(Severity.WARN))]
    if judged.dropped and not judged.verdict.refusals:
        dropped = pluralize(len(judged.dropped), "commit")
        lines.append(f"Guards: this drops {dropped} from {judged.update.name}:\n{history.named(judged.dropped)}")
    return lines
