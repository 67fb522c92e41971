"""Opens a call in each repository that it may write, after a scan has dealt with what changed so far."""

from __future__ import annotations

import os
import re

from guards.checkpoints.call_wording import Judged
from guards.core.actions import BranchUse, Program
from guards.core.verdict import Verdict, merge_verdicts
from guards.session.plan import CallPlan, RepoPlan, program_of
from guards.session.shell_plan import COMMANDS_NEEDING_APPROVAL
from guards.shell.effects import UNKNOWN, Effects, GitRun
from guards.system import processes, state, trees
from guards.system.worktree import is_trackable
from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger
from guards.tracking.records import Call, CallState
from guards.tracking.scan import Findings, scan

_MOST_PROGRAMS = 50
_MOST_WORDS = 20
_LONGEST_OVERLAP = 5  # seconds; hosts start a batch of readers together
_LONGEST_WORD = 200
_NO_COMMIT = re.compile(r"--no-commit|-[xse]*n[xse]*")
_PICK_OPTIONS_WITH_VALUE = ("-m", "--mainline", "-X", "--strategy-option", "--strategy")


def open_calls(plan: CallPlan, judged: list[Judged], is_asked: bool) -> list[str]:
    """Returns notices. A call that cannot be recorded still runs: it may be the one that frees the disk."""
    notices = []
    waiting = _parts_to_open(plan)
    for part in waiting:
        plan.session.visit(part.repo)
        verdict = merge_verdicts([each.verdict for each in judged if each.part is part])
        try:
            findings = _open(plan, part, verdict, is_asked)
        except (OSError, state.BusyError) as error:
            notices.append(f"Guards cannot record this call, so a hidden write may go unseen. Tell the person: {error}")
            continue
        notices += findings.notices
        if part.may_write_anywhere:
            waiting += _newly_free_inside(plan, part, findings.nested)
    return notices


def _parts_to_open(plan: CallPlan) -> list[RepoPlan]:
    found = []
    if any(part.may_write_anywhere or _is_recorded(part) for part in plan.parts.values()):
        found = [part for part in plan.parts.values() if part.may_write_anywhere or part.writes]
    # Even a command that seems only to read is recorded: what changes while it runs is not surely a person's.
    here = plan.session.current_repo
    if plan.effects and here and plan.part_for(here) not in found:
        found.append(plan.part_for(here))
    return found


def _is_recorded(part: RepoPlan) -> bool:
    """While a confined role runs a command, any file that changes must have somebody else to name it."""
    policy = part.repo.policy
    confines = any(role.writes is not None for role in policy.roles.values())
    return any(confines or policy.is_watched(path) for path in part.writes)


def _newly_free_inside(plan: CallPlan, part: RepoPlan, folders: list[str]) -> list[RepoPlan]:
    """A call that may write anything here may also write in the nested repositories under this map."""
    found = []
    for tree in filter(None, map(part.repo.tree.inner, folders)):
        nested = None if tree.is_linked else plan.session.policies.of_tree(tree)
        if nested and nested.policy.prefix and not plan.part_for(nested).may_write_anywhere:
            plan.part_for(nested).may_write_anywhere = True
            found.append(plan.part_for(nested))
    return found


def _open(plan: CallPlan, part: RepoPlan, verdict: Verdict, is_asked: bool) -> Findings:
    origin = plan.session.origin
    call = _call_of(plan, part, verdict, is_asked)
    with ledgers.changing(part.repo.tree) as ledger:
        ledger.calls.pop(origin.call_key(plan.call.id), None)
        earlier = [
            each
            for each in ledger.calls.values()
            if origin.capabilities.is_serial and each.context == origin.conversation
        ]
        _lapse([each for each in earlier if each.free])
        only = None if call.free or call.reads_only else list(part.writes)
        findings = scan(ledger, part.repo.policy, only=only, with_other_files=call.confined)
        _lapse([each for each in earlier if not each.reads_only])
        ledger.calls = {key: each for key, each in ledger.calls.items() if not _is_forgotten(each, call)}
        if call.commits:
            call.index = _staged_dirty_files(ledger)
        ledger.calls[origin.call_key(plan.call.id)] = call
    return findings


def _is_forgotten(earlier: Call, new: Call) -> bool:
    """A reader whose after-event never came would cast doubt on all that the person saves."""
    return earlier.reads_only and earlier.context == new.context and new.time - earlier.time > _LONGEST_OVERLAP


def _lapse(calls: list[Call]) -> None:
    for call in calls:
        if call.state is CallState.FOREGROUND:
            call.end_unseen(CallState.LAPSED)


def _staged_dirty_files(ledger: Ledger) -> dict[str, trees.Blob]:
    return trees.staged(ledger.tree.git, list(filter(is_trackable, [*ledger.writers, *ledger.breaches])))


def _call_of(plan: CallPlan, part: RepoPlan, verdict: Verdict, is_asked: bool) -> Call:
    origin = plan.session.origin
    policy = part.repo.policy
    call = Call(
        session=origin.session,
        context=origin.conversation,
        role=part.role,
        what=plan.call.summary,
        pid=origin.host_pid,
        pid_space=processes.pid_namespace() if origin.host_pid else "",
        paths=[policy.key(path) for path in part.writes],
        approved=[policy.key(path) for path in verdict.approved],
        formatted=[policy.key(path) for path in verdict.formatted],
        branches=[f"{act.verb} {act.branch}" for act in part.acts if isinstance(act, BranchUse)],
        asked=is_asked,
        free=part.may_write_anywhere,
        confined=policy.is_confined(part.role) and (part.may_write_anywhere or bool(verdict.approved)),
    )
    if plan.effects:
        _add_effects(call, plan.effects)
        call.reads_only = not part.may_write_anywhere and not part.writes
    elif part.may_write_anywhere:
        call.opaque = [Program()]
    return call


def _add_effects(call: Call, effects: Effects) -> None:
    ours = [command.argv[1:] for command in effects.commands if command.argv[0] == "guards"]
    call.opaque = _opaque_programs(effects)
    call.runs = bool(ours or effects.commits or effects.pushes)
    call.grants = [words for words in ours if words and words[0] in COMMANDS_NEEDING_APPROVAL][:_MOST_PROGRAMS]
    call.commits = bool(effects.commits)
    call.moves = effects.moves_history
    call.picks = [revision for run in effects.git_runs for revision in _picked_without_commit(run)]
    call.detaches = effects.background
    call.ahead = [folder for folder in effects.directories if not os.path.isdir(folder)]


def _opaque_programs(effects: Effects) -> list[Program]:
    programs = dict.fromkeys(_shortened(program_of(command)) for command in effects.commands if command.opaque)
    found = list(programs)[:_MOST_PROGRAMS]
    if effects.hidden_writes or len(programs) > _MOST_PROGRAMS:
        found.append(Program())
    return found


def _picked_without_commit(run: GitRun) -> list[str]:
    if run.verb != "cherry-pick" or not any(_NO_COMMIT.fullmatch(word) for word in run.arguments):
        return []
    after = zip(("", *run.arguments), run.arguments, strict=False)
    words = [word for before, word in after if before not in _PICK_OPTIONS_WITH_VALUE]
    return [word for word in words if not word.startswith("-") and UNKNOWN not in word]


def _shortened(program: Program) -> Program:
    spellings = tuple(tuple(word[:_LONGEST_WORD] for word in argv[:_MOST_WORDS]) for argv in program.spellings)
    return program._replace(spellings=spellings)
