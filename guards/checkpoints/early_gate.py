"""Before an agent commits or pushes: git's hooks must reach Guards, or the gate is held here, before the call."""

from __future__ import annotations

import os
from dataclasses import replace

from guards.checkpoints import commit, early_installs, hook_watch
from guards.checkpoints.call_wording import Judged
from guards.core.actions import UncheckedOperation
from guards.core.decision import decide
from guards.core.entries import Severity
from guards.core.verdict import Checkpoint, Guard, Stage, Verdict, Violation
from guards.install.condition import Condition
from guards.session.plan import CallPlan, RepoPlan
from guards.session.session import Session
from guards.shell.effects import Commit, Effects, Push
from guards.tracking import grants, standing
from guards.tracking import ledger as ledgers
from guards.tracking.scan import scan

_DELETES_UNTOLD = ("--m", "--pru")  # --mirror and --prune, as git lets them be shortened
_MAY_DROP = (*_DELETES_UNTOLD, "--for", "--de", "+", ":")
_MOVES_REFS = ("branch", "tag", "update-ref", "remote")
_ON_ITS_OWN = "Next: run the push as a call of its own, with its arguments written out."


def judge(plan: CallPlan) -> list[Judged]:
    effects = plan.effects
    if effects is None or effects.read_only:
        return []
    for part in plan.parts.values():
        hook_watch.around_a_call(plan.session, part.repo)
    gate = _Gate(plan, effects)
    return [*filter(None, map(gate.commit, effects.commits)), *filter(None, map(gate.push, effects.sends))]


def at_start(session: Session) -> str:
    """What is wrong with git's hooks in this work tree, or was repaired, for the agent and the person."""
    guarded = session.current_repo
    if guarded is None or guarded.policy.prefix or not session.origin.capabilities.runs_git_hooks:
        return ""
    return hook_watch.report(hook_watch.mend(guarded))


class _Gate:
    def __init__(self, plan: CallPlan, effects: Effects) -> None:
        self._plan = plan
        self._effects = effects
        self._conditions: dict[str, Condition] = {}

    def commit(self, planned: Commit) -> Judged | None:
        part = self._part_at(planned.cwd)
        if part is None:
            return None
        if stopped := self._if_beyond_repair(part, "prepare-commit-msg"):
            return stopped
        is_heard = planned.verb != "history" and self._will_run(part, "prepare-commit-msg")
        if is_heard or not self._takes_the_index(planned):
            return None
        return Judged(part, _judge_commit(part, planned))

    def push(self, planned: Push) -> Judged | None:
        part = self._part_at(planned.cwd)
        if part is None:
            return None
        if stopped := self._if_beyond_repair(part, "pre-push"):
            return stopped
        is_heard = self._will_run(part, "pre-push")
        words = self._words_of(part, planned)
        if is_heard and not any(word.startswith(_DELETES_UNTOLD) for word in words):
            return None
        if planned.arguments is None or any(map(_may_drop, words)):
            return self._risky_push(part, planned, is_heard)
        return Judged(part, self._dry_run(part, planned, is_heard) or Verdict())

    def _risky_push(self, part: RepoPlan, planned: Push, is_heard: bool) -> Judged:
        what = "git's pre-push hook will not hear of all that this push takes off the remote"
        if planned.arguments is None or self._moves_refs():
            return self._unchecked(part, f"{what}, and that depends on the rest of the command", _ON_ITS_OWN)
        if (verdict := self._dry_run(part, planned, is_heard)) is None:
            next_step = "Next: see why with `git push --dry-run`, or ask the person to push."
            return self._unchecked(part, f"{what}, and a dry run of it has failed", next_step)
        return Judged(part, verdict)

    def _dry_run(self, part: RepoPlan, planned: Push, is_heard: bool) -> Verdict | None:
        from guards.checkpoints import early_push  # with GitPython, which no other call needs

        cwd = planned.cwd or part.repo.root
        return early_push.judge(self._plan.session.policies, cwd, planned.arguments or (), part.role, is_heard)

    def _words_of(self, part: RepoPlan, planned: Push) -> list[str]:
        """Its arguments, and what the remotes' settings add to them."""
        runs = [run for run in self._effects.git_runs if run.verb == "push"]
        words = list(planned.arguments or (word for run in runs for word in run.arguments))
        settings = part.repo.tree.git.maybe("config", "--type=bool", "--get-regexp", r"^remote\..*\.mirror$")
        if "true" in (settings or "").split():
            words.append("--mirror")
        return words

    def _moves_refs(self) -> bool:
        effects = self._effects
        has_arguments = [run for run in effects.git_runs if run.verb in _MOVES_REFS and len(run.arguments) > 1]
        return bool(effects.moves_history or effects.commits or has_arguments)

    def _takes_the_index(self, planned: Commit) -> bool:
        words = {word for run in self._effects.git_runs if run.verb == planned.verb for word in run.arguments}
        return planned.verb == "commit" or ("fixup" if planned.verb == "history" else "--continue") in words

    def _part_at(self, cwd: str | None) -> RepoPlan | None:
        guarded = self._plan.session.policies.quietly_governing(cwd or "")
        return self._plan.part_for(guarded) if guarded else None

    def _condition(self, part: RepoPlan) -> Condition:
        if part.repo.root not in self._conditions:
            self._conditions[part.repo.root] = hook_watch.mend(part.repo)
        return self._conditions[part.repo.root]

    def _will_run(self, part: RepoPlan, hook: str) -> bool:
        if not self._plan.session.origin.capabilities.runs_git_hooks:
            return False
        condition = self._condition(part)
        if hook in condition.unreached:
            return False
        return not any(early_installs.displaces(each, condition, part.repo.root) for each in self._effects.commands)

    def _if_beyond_repair(self, part: RepoPlan, hook: str) -> Judged | None:
        if not self._plan.session.origin.capabilities.runs_git_hooks:
            return None
        condition = self._condition(part)
        if hook not in condition.unreached or not condition.cause:
            return None
        return self._unchecked(part, condition.trouble, f"Next: run `{condition.remedy}`, or ask the person to.")

    def _unchecked(self, part: RepoPlan, what: str, next_step: str) -> Judged:
        checkpoint = Checkpoint(Stage.BEFORE_CALL, is_paused=grants.is_paused(part.repo.tree))
        return Judged(part, decide(part.repo.policy, checkpoint, [UncheckedOperation(part.role, what, next_step)]))


def _may_drop(word: str) -> bool:
    is_short = word.startswith("-") and not word.startswith("--")
    return word.startswith(_MAY_DROP) or (is_short and ("f" in word or "d" in word))


def _judge_commit(part: RepoPlan, planned: Commit) -> Verdict:
    guarded = part.repo
    is_taken = {os.path.relpath(path, guarded.root): each for path, each in planned.contents().items()}
    violations = [*_as_it_stands(part, [path for path in is_taken if is_taken[path]]), *_still_to_come(part)]
    left_out = {guarded.policy.prefix + path for path in is_taken if not is_taken[path]}
    return Verdict(tuple(each for each in violations if each.action is Severity.REFUSE and each.path not in left_out))


def _as_it_stands(part: RepoPlan, adds: list[str]) -> tuple[Violation, ...]:
    with ledgers.changing(part.repo.tree) as ledger:
        scan(ledger, part.repo.policy)
        return commit.judge(part.repo, ledger, (part.role,), adds=adds).verdict.violations


def _still_to_come(part: RepoPlan) -> list[Violation]:
    """A test that this very command weakens gets no later gate."""
    policy = part.repo.policy
    known = standing.of(part.repo.tree, policy, [])
    changes = [replace(known.change(path, [part.role]), texts=write.texts) for path, write in part.writes.items()]
    return [each for each in decide(policy, Checkpoint(Stage.COMMIT), changes).violations if each.guard is Guard.TESTS]
