"""Records a call as open in each repository that it may write, after a scan for earlier changes."""

from __future__ import annotations

import os
import re
from functools import partial

from guards.checkpoints import recording, shared_checkout
from guards.checkpoints.call_messages import RepoVerdict
from guards.core.actions import BranchUse, Discard, Program
from guards.core.verdict import Verdict, merge_verdicts
from guards.session.event import HookAnswer, ToolCall
from guards.session.plan import CallPlan, RepoPlan, program_of
from guards.session.session import Session
from guards.session.shell_plan import COMMANDS_NEEDING_APPROVAL
from guards.shell.effects import DELETE, UNKNOWN, Effects, GitRun
from guards.system import processes, trees
from guards.system.activity import WatchRequest
from guards.system.files import SECOND
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking import snapshot_throttle
from guards.tracking.attribution import call_ends
from guards.tracking.calls import Call
from guards.tracking.disk import artifacts
from guards.tracking.disk.contents import FileReader
from guards.tracking.disk.named_files import NamedFiles
from guards.tracking.record import Extent, record
from guards.tracking.tracker import Tracker, state_path

MAX_PROGRAMS = 50
MAX_WORDS = 20
MAX_WORD_LENGTH = 200
MAX_READER_OVERLAP = 5 * SECOND  # hosts start a batch of readers together
_NO_COMMIT = re.compile(r"--no-commit|-[xse]*n[xse]*")
_PICK_OPTIONS_WITH_VALUE = ("-m", "--mainline", "-X", "--strategy-option", "--strategy")
_SCRIPT_SUFFIXES = (".sh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".ps1")
_PRUNES_OBJECTS = ("gc", "prune", "repack")


def open_calls(plan: CallPlan, judged: list[RepoVerdict], is_asked: bool) -> HookAnswer:
    """Record the call as open in each repository that it may write. Return the notices for agent and person."""
    answers = []
    waiting = _parts_to_open(plan)
    for part in waiting:
        plan.session.visit(part.repo)
        verdict = merge_verdicts([each.verdict for each in judged if each.part is part])
        nested: list[str] = []
        work = partial(_open, plan, part, verdict, is_asked, nested)
        answers.append(recording.with_tracker(plan.session, part.repo, work))
        if part.may_write_anywhere:
            waiting += _newly_reached_inside(plan, part, nested)
    return recording.merge_answers(answers)


def _parts_to_open(plan: CallPlan) -> list[RepoPlan]:
    found = [part for part in plan.parts.values() if part.may_write_anywhere or part.writes]
    # Even a command that seems only to read is recorded: what changes while it runs is not surely a person's.
    here = plan.session.current_repo
    if plan.effects and here and plan.part_for(here) not in found:
        found.append(plan.part_for(here))
    return found


def _newly_reached_inside(plan: CallPlan, part: RepoPlan, folders: list[str]) -> list[RepoPlan]:
    """Add the nested repositories under this map to the plan, as a call that may write anywhere reaches them."""
    found = []
    for tree in filter(None, map(part.repo.tree.inner, folders)):
        nested = None if tree.is_linked else plan.session.policies.of_tree(tree)
        if nested and nested.policy.is_nested and not plan.part_for(nested).may_write_anywhere:
            plan.part_for(nested).may_write_anywhere = True
            found.append(plan.part_for(nested))
    return found


def _open(
    plan: CallPlan, part: RepoPlan, verdict: Verdict, is_asked: bool, nested: list[str], tracker: Tracker
) -> HookAnswer:
    """Scan for earlier changes, store the files that the call names, and record the call as open."""
    policy = part.repo.policy
    call = _planned_call(plan, part, verdict, is_asked, tracker)
    tracker.calls.pop(call.key, None)
    _end_earlier_calls(tracker, call, plan.session.origin.capabilities.is_serial)
    tracker.join_turn(call)
    unguarded = [path for path in call.paths if is_trackable(path) and not policy.is_guarded(path)]
    unguarded = [path for path in unguarded if not artifacts.is_marker(path)]
    extent = Extent.GUARDED if call.may_write_anywhere or call.reads_only else Extent.NAMED
    if call.needs_whole_scan or _moves_folders(plan) or snapshot_throttle.is_scan_due(tracker, call, unguarded):
        extent = Extent.WHOLE_TREE
    scan_result = record(tracker, policy, extent, call.paths)
    nested += scan_result.nested
    NamedFiles(tracker).watch([*unguarded, *part.paths_to_back_up])
    call.paths += part.paths_to_back_up
    if call.commits:
        call.index = trees.staged(tracker.tree.git, scan_result.modified)
    snapshot_throttle.note_call(tracker, call, has_scanned=extent is Extent.WHOLE_TREE)
    call.start = tracker.clock()
    tracker.calls[call.key] = call
    if call.may_write_anywhere or call.reads_only:
        _start_sampling(tracker.tree, call)
    sharing = shared_checkout.notice(plan, part, tracker)
    if not (plan.effects and plan.effects.losses) and not any(isinstance(action, Discard) for action in part.actions):
        return sharing
    from guards.checkpoints import discards  # most calls do not need it

    return recording.merge_answers([sharing, discards.back_up_and_notify(plan, part, tracker, call)])


def _start_sampling(tree: WorkTree, call: Call) -> None:
    if watch := tree.invocation.watch_activity:
        request = WatchRequest(state_path(tree), tree.root, tree.invocation.home, call.key)
        if call.last_pid:  # it is a shell command that starts programs
            mark = processes.mark_for(call.session)
            request = request._replace(command=call.summary, last_pid=call.last_pid, mark=mark)
        watch(request)


def _moves_folders(plan: CallPlan) -> bool:
    return plan.effects is not None and any(write.tree for write in plan.effects.writes)


def _end_earlier_calls(tracker: Tracker, new: Call, is_serial: bool) -> None:
    """End the conversation's earlier calls that got no after-event and cannot still be running."""
    for call in tracker.running_calls():
        if call.conversation != new.conversation:
            continue
        if not call.reads_only and is_serial:
            call_ends.mark_lost(tracker, call)
        elif call.reads_only and new.start - call.start > MAX_READER_OVERLAP:
            del tracker.calls[call.key]  # it would be a suspect for all that the person saves


def new_call(session: Session, tool_call: ToolCall, role: str, tracker: Tracker) -> Call:
    """Return a `Call` with the fields that both the before-event and the after-event provide."""
    origin = session.origin
    return Call(
        key=origin.call_key(tool_call.id),
        session=origin.session,
        role=role,
        agent_id=origin.agent_id,
        tree=tracker.tree.name,
        start=tracker.clock(),
        summary=tool_call.summary,
        host_pid=origin.host_pid,
        pid_namespace=processes.pid_namespace() if origin.host_pid or tool_call.command else "",
        transcript=origin.transcript_path,
    )


def _planned_call(plan: CallPlan, part: RepoPlan, verdict: Verdict, is_asked: bool, tracker: Tracker) -> Call:
    reader = FileReader(tracker.store)
    call = new_call(plan.session, plan.call, part.role, tracker)
    call.paths = _with_spellings(reader, list(part.writes))
    call.approved = _with_spellings(reader, list(verdict.approved))
    call.formatted = _with_spellings(reader, list(verdict.formatted))
    call.branches = [f"{action.verb} {action.branch}" for action in part.actions if isinstance(action, BranchUse)]
    call.is_asked = is_asked
    call.may_write_anywhere = part.may_write_anywhere
    call.is_confined = part.repo.policy.is_confined(part.role) and (part.may_write_anywhere or bool(verdict.approved))
    call.needs_whole_scan = call.is_confined or any(isinstance(action, Discard) for action in part.actions)
    if plan.effects:
        _add_effects(call, plan.effects)
        call.opaque += _formatters_in_scripts(plan, part.repo.policy.formatters, call.opaque)
        call.reads_only = not part.may_write_anywhere and not part.writes
        call.folders = _folders(plan.effects, part.repo.root)
        call.moves_files_in = _moves_files_in(plan.effects, part.repo.root)
    elif part.may_write_anywhere:
        call.opaque = [Program()]
        call.folders = [""]
    return call


def _with_spellings(reader: FileReader, paths: list[str]) -> list[str]:
    """Return the paths plus their spellings on disk, which can differ where the disk ignores case."""
    return list(dict.fromkeys([*paths, *map(reader.spelling_on_disk, paths)]))


def _add_effects(call: Call, effects: Effects) -> None:
    ours = [command.argv[1:] for command in effects.commands if command.argv[0] == "guards"]
    call.opaque = _opaque_programs(effects)
    call.scripts = _scripts(effects)
    call.invokes_git = bool(ours or effects.commits or effects.invokes_push)
    call.grants = [words for words in ours if words and words[0] in COMMANDS_NEEDING_APPROVAL][:MAX_PROGRAMS]
    call.commits = bool(effects.commits)
    call.moves_history = effects.moves_history
    call.picks = [revision for run in effects.git_runs for revision in _picked_without_commit(run)]
    call.detaches = effects.background
    call.last_pid = processes.last_pid() if call.opaque or call.detaches else 0
    call.created_dirs = [folder for folder in effects.directories if not os.path.exists(folder)]
    prunes = any(run.verb in _PRUNES_OBJECTS for run in effects.git_runs)
    unstages = any(loss.staged for loss in effects.losses)
    call.needs_whole_scan |= call.commits or call.moves_history or prunes or unstages


def _moves_files_in(effects: Effects, root: str) -> bool:
    sources = [write.path for write in effects.writes if write.why == "mv" and write.kind is DELETE]
    return any(not os.path.realpath(path).startswith(root + "/") for path in filter(os.path.exists, sources))


def _folders(effects: Effects, root: str) -> list[str]:
    """Return where the command works: the folders that it takes whole, and those of the programs that may write."""
    places = [write.path for write in effects.writes if write.tree]
    places += [path for loss in effects.losses for path in loss.paths if os.path.isdir(path)]
    has_no_known_folder = effects.needs_after_check and not effects.opaque
    if effects.hidden_writes or has_no_known_folder or effects.moves_history or effects.commits:
        places.append(root)
    for command in effects.commands:
        if command.opaque:
            places += _places_of(command.argv, command.cwd or root, root)
    return sorted({os.path.relpath(place, root) if place.startswith(root + "/") else "" for place in places})


def _places_of(argv: list[str], cwd: str, root: str) -> list[str]:
    """Return the folders in which a program works: its own, or those it is given, as in `pytest api`."""
    if cwd != root:
        return [cwd]
    words = [word.rpartition("=")[2] for word in argv[1:MAX_WORDS] if UNKNOWN not in word]
    return [place for word in words if word and os.path.isdir(place := os.path.normpath(f"{root}/{word}"))] or [root]


def _opaque_programs(effects: Effects) -> list[Program]:
    programs = dict.fromkeys(_shortened(program_of(command)) for command in effects.commands if command.opaque)
    found = list(programs)[:MAX_PROGRAMS]
    if effects.hidden_writes or len(programs) > MAX_PROGRAMS:
        found.append(Program())
    return found


def _formatters_in_scripts(plan: CallPlan, formatters: tuple[str, ...], known: list[Program]) -> list[Program]:
    """Return the formatters that script files run. Beside the script, they excuse only what is formatting."""
    if plan.effects_with_scripts is plan.effects:
        return []
    return [
        each for each in _opaque_programs(plan.effects_with_scripts) if each not in known and each.is_one_of(formatters)
    ]


def _scripts(effects: Effects) -> list[str]:
    """Return the paths of what look like scripts among the programs that may write, and their first arguments."""
    found = [
        os.path.normpath(os.path.join(command.cwd, word))
        for command in effects.commands
        if command.opaque and command.cwd
        for word in command.argv[:3]
        if UNKNOWN not in word and (word.endswith(_SCRIPT_SUFFIXES) or word.startswith("./"))
    ]
    return list(dict.fromkeys(found))[:MAX_PROGRAMS]


def _picked_without_commit(run: GitRun) -> list[str]:
    if run.verb != "cherry-pick" or not any(_NO_COMMIT.fullmatch(word) for word in run.arguments):
        return []
    after = zip(("", *run.arguments), run.arguments, strict=False)
    words = [word for before, word in after if before not in _PICK_OPTIONS_WITH_VALUE]
    return [word for word in words if not word.startswith("-") and UNKNOWN not in word]


def _shortened(program: Program) -> Program:
    spellings = tuple(tuple(word[:MAX_WORD_LENGTH] for word in argv[:MAX_WORDS]) for argv in program.spellings)
    return program._replace(spellings=spellings)
