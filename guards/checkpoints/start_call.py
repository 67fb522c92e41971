"""Opens a call in each repository that it may write, after a scan has dealt with what changed so far."""

from __future__ import annotations

import os
import re

from guards.checkpoints.call_wording import Judged
from guards.core.actions import BranchUse, Program
from guards.core.verdict import Verdict, merge_verdicts
from guards.session.plan import Part, Plan, program_of
from guards.session.shell_plan import NEED_A_YES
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


def open_calls(plan: Plan, judged: list[Judged], is_asked: bool) -> list[str]:
    """Returns notices. A call that cannot be recorded still runs: it may be the one that frees the disk."""
    notices = []
    waiting = _parts_to_open(plan)
    for part in waiting:
        plan.session.visit(part.guarded)
        verdict = merge_verdicts([each.verdict for each in judged if each.part is part])
        try:
            findings = _open(plan, part, verdict, is_asked)
        except (OSError, state.BusyError) as error:
            notices.append(f"Guards cannot record this call, so a hidden write may go unseen. Tell the person: {error}")
            continue
        notices += findings.notices
        if part.is_free:
            waiting += _newly_free_inside(plan, part, findings.nested)
    return notices


def _parts_to_open(plan: Plan) -> list[Part]:
    found = []
    if any(part.is_free or _is_recorded(part) for part in plan.parts.values()):
        found = [part for part in plan.parts.values() if part.is_free or part.writes]
    # Even a command that seems only to read is recorded: what changes while it runs is not surely a person's.
    here = plan.session.here
    if plan.effects and here and plan.part(here) not in found:
        found.append(plan.part(here))
    return found


def _is_recorded(part: Part) -> bool:
    """While a confined role runs a command, any file that changes must have somebody else to name it."""
    policy = part.guarded.policy
    confines = any(role.writes is not None for role in policy.roles.values())
    return any(confines or policy.is_watched(path) for path in part.writes)


def _newly_free_inside(plan: Plan, part: Part, folders: list[str]) -> list[Part]:
    """A call that may write anything here may also write in the nested repositories under this map."""
    found = []
    for tree in filter(None, map(part.guarded.tree.inner, folders)):
        nested = None if tree.is_linked else plan.session.maps.of_tree(tree)
        if nested and nested.policy.prefix and not plan.part(nested).is_free:
            plan.part(nested).is_free = True
            found.append(plan.part(nested))
    return found


def _open(plan: Plan, part: Part, verdict: Verdict, is_asked: bool) -> Findings:
    event = plan.session.event
    call = _call_of(plan, part, verdict, is_asked)
    with ledgers.changing(part.guarded.tree) as ledger:
        ledger.calls.pop(event.call_key, None)
        earlier = [each for each in ledger.calls.values() if event.is_serial and each.context == event.context]
        _lapse([each for each in earlier if each.free])
        only = None if call.free or call.reads_only else list(part.writes)
        findings = scan(ledger, part.guarded.policy, only=only, with_other_files=call.confined)
        _lapse([each for each in earlier if not each.reads_only])
        ledger.calls = {key: each for key, each in ledger.calls.items() if not _is_forgotten(each, call)}
        if call.commits:
            call.index = _staged_dirty_files(ledger)
        ledger.calls[event.call_key] = call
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


def _call_of(plan: Plan, part: Part, verdict: Verdict, is_asked: bool) -> Call:
    event = plan.session.event
    policy = part.guarded.policy
    call = Call(
        session=event.session,
        context=event.context,
        role=part.role,
        what=event.what,
        pid=event.host_pid,
        pid_space=processes.pid_namespace() if event.host_pid else "",
        paths=[policy.key(path) for path in part.writes],
        approved=[policy.key(path) for path in verdict.approved],
        formatted=[policy.key(path) for path in verdict.formatted],
        branches=[f"{act.verb} {act.branch}" for act in part.acts if isinstance(act, BranchUse)],
        asked=is_asked,
        free=part.is_free,
        confined=policy.is_confined(part.role) and (part.is_free or bool(verdict.approved)),
    )
    if plan.effects:
        _add_effects(call, plan.effects)
        call.reads_only = not part.is_free and not part.writes
    elif part.is_free:
        call.opaque = [Program()]
    return call


def _add_effects(call: Call, effects: Effects) -> None:
    ours = [command.argv[1:] for command in effects.commands if command.argv[0] == "guards"]
    call.opaque = _opaque_programs(effects)
    call.runs = bool(ours or effects.commits or effects.pushes)
    call.grants = [words for words in ours if words and words[0] in NEED_A_YES][:_MOST_PROGRAMS]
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
