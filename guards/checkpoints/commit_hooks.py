"""The pre-commit and prepare-commit-msg hooks. Both run the commit gate, as git skips the first for some commits."""

from __future__ import annotations

from typing import NamedTuple

from guards.checkpoints import commit, commit_message
from guards.checkpoints.commit import Judgement
from guards.checkpoints.commit_context import read_context
from guards.core import advice, roles
from guards.core.entries import DocumentKind, Severity
from guards.core.errors import UsageError
from guards.core.text import escape_controls, join_limited, shell_quote
from guards.core.verdict import Stage
from guards.system import ancestry, state, terminal
from guards.tracking import actor, breaches, decision_log
from guards.tracking import tracker as trackers
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.record import Extent, record
from guards.tracking.recorder import COMMIT_GATE
from guards.tracking.tracker import Tracker
from guards.verification.specs import results

PERSON_LOCK_TIMEOUT_SECONDS = 3.0


class GitHookResult(NamedTuple):
    is_refused: bool = False
    lines: tuple[str, ...] = ()


def pre_commit(policies: PolicyCache, arguments: list[str]) -> GitHookResult:
    repo = _find_repo(policies)
    if repo is None:
        return GitHookResult()
    judgement, notices = _run_gate(repo, is_last=False)
    if _person_accepts_breaches(repo, judgement):
        judgement, _ = _run_gate(repo, is_last=False)
    bound = _bound_documents(repo, list(judgement.writers))
    if judgement.verdict.refusals:
        return GitHookResult(True, (*_refusal(repo, judgement), *notices, *bound))
    warnings = [f"Guards warns: {line}" for line in advice.reason_lines(judgement.verdict.with_severity(Severity.WARN))]
    return GitHookResult(False, (*warnings, repo.notice, *notices, *bound))


def prepare_commit_msg(policies: PolicyCache, arguments: list[str]) -> GitHookResult:
    if not arguments:
        raise UsageError("it needs the file that holds the commit message")
    repo = _find_repo(policies)
    if repo is None:
        return GitHookResult()
    context = read_context(repo.tree, source="".join(arguments[1:2]))
    message_file = policies.invocation.absolute(arguments[0])
    if context.is_automatic:
        commit_message.write_trailers(repo, context, message_file, roles.HUMAN, {})
        return GitHookResult()
    judgement, notices = _run_gate(repo, is_last=True)
    if judgement.verdict.refusals:
        return GitHookResult(True, (*_refusal(repo, judgement), *notices))
    commit_message.write_trailers(repo, context, message_file, judgement.committers[0], judgement.writers)
    return GitHookResult(False, tuple(notices))


def _find_repo(policies: PolicyCache) -> GuardedRepo | None:
    is_by_person = actor.is_person(policies.invocation)
    repo = commit.find_repo(policies, is_by_person)
    return commit.find_repo(policies, is_by_person) if policies.attribute_map_changes() else repo


def _run_gate(repo: GuardedRepo, is_last: bool) -> tuple[Judgement, list[str]]:
    """Judge the commit, and return the notices too. `is_last` marks the last hook, after which no formatter runs."""
    wait = PERSON_LOCK_TIMEOUT_SECONDS if actor.is_person(repo.tree.invocation) else state.LOCK_TIMEOUT_SECONDS
    with trackers.locked(repo.tree, wait) as tracker:
        committers = actor.current(repo.tree, repo.policy, commits=True)
        running = actor.running_calls(tracker)
        if len(running) == 1 and running[0].commits:
            running[0].is_asked = False  # it runs, so the person has approved it
        # After the commit, nothing shows which files a squash in the same command has brought.
        has_squashed = any(call.picks or (call.moves_history and repo.tree.has("SQUASH_MSG")) for call in running)
        extent = Extent.WHOLE_TREE if has_squashed else Extent.GUARDED
        scan_result = record(tracker, repo.policy, extent, observer=COMMIT_GATE)
        judgement = commit.judge(repo, tracker, committers, scan_result.pending)
        for call in running:
            call.gated = [] if judgement.verdict.refusals or is_last else judgement.recorded
        notices = _update_breaches(tracker, repo, judgement)
    return judgement, [*tracker.notices, *notices]


def _update_breaches(tracker: Tracker, repo: GuardedRepo, judgement: Judgement) -> list[str]:
    """Note which breaches stopped the commit. If it passes, credit the committer with changes of unknown writers."""
    verdict = judgement.verdict
    for violation in verdict.refusals:
        if violation.tree_path in tracker.flagged:
            tracker.flagged[violation.tree_path].stopped_a_commit = True
    taken_over = [] if verdict.refusals else sorted(verdict.taken_over)
    for path in taken_over:
        breaches.accept(tracker, path, judgement.breaches[path], roles.HUMAN)
    names = join_limited(list(map(repo.policy.display_path, taken_over)))
    return [f"Guards could not tell who changed {names}. This commit makes that yours."] if taken_over else []


def _person_accepts_breaches(repo: GuardedRepo, judgement: Judgement) -> bool:
    """Ask a person at their terminal whether the breaches in their commit are their own work."""
    refusals = judgement.verdict.refusals
    if not refusals or judgement.committers != (roles.HUMAN,):
        return False
    device = ancestry.terminal(repo.tree.invocation.pid)
    question = escape_controls(
        "\n".join(["Guards:", *advice.reason_lines(refusals), "Is that your own work, to keep?"]), keep="\n"
    )
    if device is None or not terminal.confirm(device, question):
        return False
    with trackers.locked(repo.tree) as tracker:
        for path, breach in judgement.breaches.items():
            breaches.accept(tracker, path, breach, roles.HUMAN)
    return True


def _refusal(repo: GuardedRepo, judgement: Judgement) -> list[str]:
    refusals = judgement.verdict.refusals
    decision_log.add_violations(repo.tree, refusals, Stage.COMMIT)
    changed = [repo.policy.display_path(path) for path, each in judgement.breaches.items() if each.has_changed_since]
    lines = ["Guards refuses this commit.", advice.format_report(refusals, changed)]
    if repo.tree.is_linked:  # the person's terminal is most likely in the main checkout
        lines.append(escape_controls(f"Run those commands in {shell_quote(repo.map_root)}."))
    return [*lines, "To commit the rest: git restore --staged PATH", repo.notice]


def _bound_documents(repo: GuardedRepo, paths: list[str]) -> list[str]:
    lines = []
    if names := repo.policy.bound_names(paths, DocumentKind.SPEC):
        stale = results.stale(repo, names)
        lines.append("Specs bound to this commit: " + ", ".join(results.marked(names, stale)))
        if stale:
            lines.append("Run the stale ones with `guards spec run --changed`.")
    if names := repo.policy.bound_names(paths, DocumentKind.RULE):
        lines.append("Rule packs bound to this commit: " + ", ".join(names))
    return lines
