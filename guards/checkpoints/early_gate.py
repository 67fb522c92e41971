"""Judges an agent's commit or push before the call, wherever git's hooks will not get to judge it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace

from guards.checkpoints import commit, hook_watch, jujutsu
from guards.checkpoints.call_messages import RepoVerdict
from guards.core.actions import UncheckedOperation
from guards.core.command_forms import VALUE_OPTIONS
from guards.core.decision import decide
from guards.core.entries import Severity
from guards.core.verdict import Checkpoint, Guard, Stage, Verdict, Violation
from guards.install.hook_status import HookStatus
from guards.parsing.options import Options
from guards.session.plan import CallPlan, RepoPlan
from guards.shell.effects import Effects, GitCommit, GitPush
from guards.tracking import grants, path_facts
from guards.tracking import tracker as trackers
from guards.tracking.record import Extent, record

# Git accepts any unambiguous start of a long option.
_DELETES_WITHOUT_HOOK = ("--m", "--pru")  # --mirror and --prune: pre-push is not told of the refs that they delete
_MAY_DROP_COMMITS = (*_DELETES_WITHOUT_HOOK, "--for", "--de", "-f", "-d")
_COMMITS_WITHOUT_GATE = ("history", "am")
_COMMITS_THE_INDEX = ("--continue", "--resolved", "fixup")
_REF_COMMANDS = ("branch", "tag", "update-ref", "remote")
_RUN_IT_ALONE = "Next: run the push as a call of its own, with its arguments written out."


def judge(plan: CallPlan) -> list[RepoVerdict]:
    """Repair git's hooks if need be, and judge the commits and pushes of the call that they will not see."""
    effects = plan.effects
    if effects is None or effects.read_only:
        return []
    for part in plan.parts.values():
        hook_watch.repair_around_call(plan.session, part.repo)
    return _EarlyGate(plan, effects).judge()


class _EarlyGate:
    def __init__(self, plan: CallPlan, effects: Effects) -> None:
        self._plan = plan
        self._effects = effects
        self._policies = plan.session.policies
        self._capabilities = plan.session.origin.capabilities
        self._hook_statuses: dict[str, HookStatus] = {}

    def judge(self) -> list[RepoVerdict]:
        judged = []
        for planned_commit in self._effects.commits:
            if part := self._part_at(planned_commit.cwd):
                judged.append(RepoVerdict(part, self._judge_git_commit(part, planned_commit)))
        for planned_push in self._effects.git_pushes:
            if part := self._part_at(planned_push.cwd):
                judged.append(RepoVerdict(part, self._judge_git_push(part, planned_push)))
        jj_commands = jujutsu.commands_in(self._effects)
        for index, command in enumerate(jj_commands):
            if (command.commits or command.pushes) and (part := self._part_at(command.repository)):
                judged.append(RepoVerdict(part, self._judge_jj(part, command, jj_commands[:index])))
        return judged

    def _judge_git_commit(self, part: RepoPlan, planned: GitCommit) -> Verdict:
        if refusal := self._refuse_if_hook_is_broken(part, "prepare-commit-msg"):
            return refusal
        hook_will_run = planned.verb not in _COMMITS_WITHOUT_GATE and self._will_run(part, "prepare-commit-msg")
        if hook_will_run or not self._commits_the_index(planned):
            return Verdict()
        return _judge_commit(part, planned.contents())

    def _judge_git_push(self, part: RepoPlan, planned: GitPush) -> Verdict:
        if refusal := self._refuse_if_hook_is_broken(part, "pre-push"):
            return refusal
        hook_will_run = self._will_run(part, "pre-push")
        options = self._push_options(part, planned)
        if hook_will_run and not _has_option(options, _DELETES_WITHOUT_HOOK):
            return Verdict()
        may_drop = _has_option(options, _MAY_DROP_COMMITS) or any(
            ref.startswith(("+", ":")) for ref in options.operands
        )
        problem = "git's pre-push hook will not see all that this push removes from the remote"
        if planned.arguments is None or (may_drop and self._moves_refs()):
            return _unchecked(part, f"{problem}, and that depends on the rest of the command", _RUN_IT_ALONE)
        from guards.checkpoints import early_push  # with GitPython, which no other call needs

        cwd = planned.cwd or part.repo.root
        verdict = early_push.judge_git(self._policies, cwd, planned.arguments, part.role, only_deletions=hook_will_run)
        if verdict is None and may_drop:
            next_step = "Next: see why with `git push --dry-run`, or ask the person to push."
            return _unchecked(part, f"{problem}, and a dry run of it has failed", next_step)
        return verdict or Verdict()

    def _judge_jj(self, part: RepoPlan, command: jujutsu.JjCommand, earlier: list[jujutsu.JjCommand]) -> Verdict:
        """Judge a `jj` commit or push.

        Jujutsu runs no git hook. Its working copy is a commit, so a push can send that too.
        """
        violations = _judge_commit(part, command.contents(part.repo.tree)).violations
        violations = tuple(each for each in violations if each.guard is not Guard.BRANCH)  # it moves no bookmark
        if violations or not command.pushes:
            return Verdict(violations)
        if command.has_unknown_arguments or any(each.may_drop_commits for each in earlier):
            return _unchecked(part, "what this push does depends on the rest of the command", _RUN_IT_ALONE)
        from guards.checkpoints import early_push  # with GitPython, which no other call needs

        verdict = early_push.judge_jj(self._policies, part, command, earlier, self._capabilities.can_ask)
        if verdict is None:
            return _unchecked(part, "Guards could not run `jj git push --dry-run`", "Next: ask the person to push.")
        return verdict

    def _push_options(self, part: RepoPlan, planned: GitPush) -> Options:
        """Parse the push's arguments, with what the remotes' settings add to them."""
        runs = [run for run in self._effects.git_runs if run.verb == "push"]
        words = list(planned.arguments or (word for run in runs for word in run.arguments))
        settings = part.repo.tree.git.maybe("config", "--type=bool", "--get-regexp", r"^remote\..*\.mirror$")
        if "true" in (settings or "").split():
            words.insert(0, "--mirror")
        return Options(words, VALUE_OPTIONS["git push"])

    def _moves_refs(self) -> bool:
        effects = self._effects
        edits_a_ref = any(run.verb in _REF_COMMANDS and len(run.arguments) > 1 for run in effects.git_runs)
        return bool(effects.moves_history or effects.commits or edits_a_ref)

    def _commits_the_index(self, planned: GitCommit) -> bool:
        words = {word for run in self._effects.git_runs if run.verb == planned.verb for word in run.arguments}
        return planned.verb == "commit" or not words.isdisjoint(_COMMITS_THE_INDEX)

    def _part_at(self, cwd: str | None) -> RepoPlan | None:
        repo = self._policies.repo_at_unless_broken(cwd or "")
        return self._plan.part_for(repo) if repo else None

    def _hook_status(self, part: RepoPlan) -> HookStatus:
        if part.repo.root not in self._hook_statuses:
            self._hook_statuses[part.repo.root] = hook_watch.repair(part.repo)
        return self._hook_statuses[part.repo.root]

    def _will_run(self, part: RepoPlan, hook: str) -> bool:
        if not self._capabilities.runs_git_hooks:
            return False
        status = self._hook_status(part)
        if hook in status.missing:
            return False
        return not any(hook_watch.replaces_shims(each, status, part.repo.root) for each in self._effects.commands)

    def _refuse_if_hook_is_broken(self, part: RepoPlan, hook: str) -> Verdict | None:
        if not self._capabilities.runs_git_hooks:
            return None
        status = self._hook_status(part)
        if hook not in status.missing or not status.repair_error:
            return None
        return _unchecked(part, status.problem, f"Next: run `{status.fix_command}`, or ask the person to.")


def _has_option(options: Options, prefixes: tuple[str, ...]) -> bool:
    return any(name.startswith(prefixes) for name, _ in options.given)


def _unchecked(part: RepoPlan, why: str, next_step: str) -> Verdict:
    checkpoint = Checkpoint(Stage.BEFORE_CALL, is_paused=grants.is_paused(part.repo.tree))
    return decide(part.repo.policy, checkpoint, [UncheckedOperation(part.role, why, next_step)])


def _judge_commit(part: RepoPlan, contents: Mapping[str, bool]) -> Verdict:
    """Judge the index as the command will leave it. `contents` says, by absolute path, what it adds or leaves out."""
    is_added = {os.path.relpath(path, part.repo.root): each for path, each in contents.items()}
    violations = [*_judge_index(part, [path for path in is_added if is_added[path]]), *_judge_planned_tests(part)]
    refusals = [each for each in violations if each.severity is Severity.REFUSE]
    return Verdict(tuple(each for each in refusals if is_added.get(each.tree_path, True)))


def _judge_index(part: RepoPlan, adds: list[str]) -> tuple[Violation, ...]:
    with trackers.locked(part.repo.tree) as tracker:
        record(tracker, part.repo.policy, Extent.GUARDED)
        return commit.judge(part.repo, tracker, (part.role,), adds=adds).verdict.violations


def _judge_planned_tests(part: RepoPlan) -> list[Violation]:
    """Judge the tests that this same command weakens, since no later gate will."""
    policy = part.repo.policy
    known = path_facts.look_up(part.repo.tree, policy, [])
    changes = [replace(known.change(path, [part.role]), texts=write.texts) for path, write in part.writes.items()]
    return [each for each in decide(policy, Checkpoint(Stage.COMMIT), changes).violations if each.guard is Guard.TESTS]
