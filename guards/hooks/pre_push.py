"""git's pre-push hook: a short preview of each ref, and the verdict."""

from __future__ import annotations

import os
from collections.abc import Mapping

from guards.checkpoints.commit_hooks import Outcome
from guards.checkpoints.push import Examined, Push, Update
from guards.core import advice
from guards.core.entries import Severity
from guards.core.rules import history
from guards.core.text import escape_controls, join_limited, pluralize
from guards.core.verdict import Stage
from guards.preview.changes import Changes
from guards.system import worktree
from guards.system.git import Git
from guards.system.gitpython import GitPython
from guards.tracking import commits, log
from guards.tracking.policy_lookup import PolicyCache

_MAX_FILES = 8


def pre_push(maps: PolicyCache, arguments: list[str], stdin: bytes) -> Outcome:
    invocation = maps.invocation
    tree = worktree.find(invocation.cwd, invocation)
    if tree is None:
        return Outcome()
    remote, url = [*arguments, "origin", "origin"][:2]
    updates = _from_git(stdin)
    if not updates:
        updates = _from_a_runner(invocation.environ)
        remote = invocation.environ.get("PRE_COMMIT_REMOTE_NAME", "")
        url = invocation.environ.get("PRE_COMMIT_REMOTE_URL", "")
    push = Push(maps, tree, remote, url, updates)
    lines = []
    reports = []
    for examined in map(push.examine, updates):
        lines += _summary(GitPython.of(tree), f"{remote}/{examined.update.name}", examined)
        lines += _remarks(examined)
        if refusals := examined.verdict.refusals:
            log.add_violations(tree, refusals, Stage.PUSH)
            reports.append(advice.format_report(refusals))
    if reports:
        lines += ["Guards refuses this push.", *reports]
    return Outcome(bool(reports), tuple(lines))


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
    """pre-commit and prek keep git's input to themselves, and pass on one ref."""
    ref = environ.get("PRE_COMMIT_REMOTE_BRANCH")
    new = environ.get("PRE_COMMIT_TO_REF") or environ.get("PRE_COMMIT_LOCAL_BRANCH")
    return [Update(ref, environ.get("PRE_COMMIT_FROM_REF", ""), new)] if ref and new else []


def _summary(git: Git, name: str, examined: Examined) -> list[str]:
    if not examined.tip:
        return [escape_controls(f"Guards: this push deletes {name}.")]
    fork = git.maybe("merge-base", examined.base, examined.tip) if examined.base else ""
    changes = Changes(git, fork or "", examined.tip)
    changes.describe(_MAX_FILES)
    files = changes.files
    outgoing = commits.only_in(git, examined.tip, examined.base)
    lines = [f"Guards: {pluralize(len(outgoing), 'commit')} and {pluralize(len(files), 'file')} go to {name}."]
    lines += [f"  {each.change:<9}{each.path}  {join_limited(each.details, 3)}".rstrip() for each in files[:_MAX_FILES]]
    if len(files) > _MAX_FILES:
        lines.append(f"  and {len(files) - _MAX_FILES} more; `guards preview` shows them.")
    return list(map(escape_controls, lines))


def _remarks(examined: Examined) -> list[str]:
    lines = [f"Guards warns: {line}" for line in advice.reason_lines(examined.verdict.having(Severity.WARN))]
    if examined.dropped and not examined.verdict.refusals:
        dropped = pluralize(len(examined.dropped), "commit")
        lines.append(f"Guards: this drops {dropped} from {examined.update.name}:\n{history.named(examined.dropped)}")
    return lines
