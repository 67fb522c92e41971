"""`guards undo`: selects the edits to revert, checks that the caller may revert them, and does it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from guards.commands import history
from guards.core import advice, roles
from guards.core.actions import AgentAction, Change, Discard
from guards.core.decision import decide
from guards.core.errors import GuardsError, RefusedError, UsageError
from guards.core.verdict import Checkpoint, Stage
from guards.system import files, refs, trees
from guards.tracking import actor, breaches, grants, path_facts, stashes
from guards.tracking import tracker as trackers
from guards.tracking.calls import Call, DroppedStash
from guards.tracking.edits import Cause, FileVersion, git_entry, is_in_effect, is_same, new_id
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.revert import RevertPlan, SkipReason, revert
from guards.tracking.tracker import TURN_ID_LENGTH, Tracker
from guards.tracking.turns import Turn, TurnFile
from guards.tracking.undo_plan import UndoPlanner

_ABORT = {
    refs.OperationKind.MERGE: "merge",
    refs.OperationKind.PICK: "cherry-pick",
    refs.OperationKind.REBASE: "rebase",
}


class UndoRequest(NamedTuple):
    name: str  # of the turn; "" for the last one that fits the rest
    paths: tuple[str, ...] = ()
    role: str = ""
    force: bool = False
    is_dry_run: bool = False


@dataclass
class Selection:
    """The part of a turn that is to be undone."""

    turn: Turn
    files: dict[str, TurnFile]
    unstaged: dict[str, FileVersion | None]  # the versions to put back into the index
    stashes: dict[str, DroppedStash]
    has_merge: bool = False  # the turn began a merge that is still under way

    @property
    def ids(self) -> list[str]:
        """The ids of its parts, so that a later undo can skip them."""
        edits = [edit.id for file in self.files.values() for edit in file.edits]
        others = [*self.unstaged, *self.stashes, *([""] if self.has_merge else [])]
        return edits + [f"{self.turn.id}:{name}" for name in others]


@dataclass
class UndoResult:
    turn: Turn
    root: str
    plan: RevertPlan
    stashes: dict[str, DroppedStash] = field(default_factory=dict)
    operation: str = ""  # what git is in the middle of, such as "merge"
    own_turn: str = ""  # "" if no file was changed


def select(home: GuardedRepo, turns: list[Turn], request: UndoRequest) -> Selection | None:
    """Choose the named turn, or the last one with a part that no undo has dealt with. An agent gets only its own."""
    sessions = _callers_sessions(home)
    if request.name:
        turn = next((turn for turn in turns if turn.id == request.name), None)
        if turn is None:
            raise UsageError(f"there is no turn {request.name}. `guards changes` lists them.")
        if sessions is not None and turn.session not in sessions:
            raise RefusedError(f"turn {turn.id} belongs to another session. Ask the person to undo it.")
        return _selection(home, turn, request, handled=set())
    handled = _handled(turns, request.force)
    here = [turn for turn in turns if turn.tree == home.tree.name and not turn.undoes]
    selections = (
        _selection(home, turn, request, handled) for turn in here if sessions is None or turn.session in sessions
    )
    return next((each for each in selections if each.ids), None)


def _callers_sessions(home: GuardedRepo) -> set[str] | None:
    """Return the sessions that an agent may be running in, or None for a caller that has no session."""
    invocation = home.tree.invocation
    if not actor.is_agent(invocation):
        return None
    running = {call.session for call in actor.running_calls(Tracker(home.tree))}
    return running or {invocation.environ[name] for name in roles.SESSION_VARIABLES if name in invocation.environ}


def _handled(turns: list[Turn], force: bool) -> set[str]:
    """Return the ids that earlier undos have handled, unless those were undone.

    `--force` tries again what the last one skipped.
    """
    found: set[str] = set()
    undone: set[str] = set()
    undos = sorted((turn for turn in turns if turn.undoes), key=lambda turn: turn.start, reverse=True)
    for undo in undos:
        if undo.id not in undone:
            found.update(undo.handled, () if force and undo is undos[0] else undo.skipped)
            undone.add(undo.undoes)
    return found


def _selection(home: GuardedRepo, turn: Turn, request: UndoRequest, handled: set[str]) -> Selection:
    left = replace(turn, edits=[edit for edit in turn.edits if edit.id not in handled]).files(request.role)
    made = {(edit.path, git_entry(edit.after)) for edit in turn.edits if edit.extends_chain}
    unstaged = _before_staging(home, turn, request.role) | {
        path: each for path, each in turn.unstaged_by(request.role).items() if (path, git_entry(each)) not in made
    }
    unstaged = {path: each for path, each in unstaged.items() if f"{turn.id}:{path}" not in handled}
    dropped = {name: each for name, each in turn.stashes_by(request.role).items() if f"{turn.id}:{name}" not in handled}
    stashed = [path for each in dropped.values() for path in each.files]
    paths = _chosen_paths(home, turn, request, [*left, *unstaged, *stashed])
    has_merge = turn.began_merge and not request.paths and f"{turn.id}:" not in handled
    return Selection(
        turn,
        {path: file for path, file in left.items() if path in paths},
        {path: version for path, version in unstaged.items() if path in paths},
        {name: stash for name, stash in dropped.items() if not paths.isdisjoint(stash.files)},
        has_merge and refs.pending_operation(home.tree) is not None,
    )


def _before_staging(home: GuardedRepo, turn: Turn, role: str) -> dict[str, FileVersion | None]:
    """Return HEAD's version of each file that the turn staged without changing it, if it is still staged so."""
    paths = list(turn.staged.keys() - turn.files().keys())
    if not paths or role not in ("", turn.dropped_by) or turn.tree != home.tree.name:
        return {}
    at_head = trees.entries(home.tree.git, home.tree.head(), paths)
    return {
        path: FileVersion.from_git(at_head.get(path))
        for path, entry in trees.staged(home.tree.git, paths).items()
        if entry.id == turn.staged[path] and entry != at_head.get(path)
    }


def _chosen_paths(home: GuardedRepo, turn: Turn, request: UndoRequest, paths: list[str]) -> set[str]:
    """Return the paths that `--path` selects. Each is tried from the current directory, then from the root."""
    if not request.paths:
        return set(paths)
    root = turn.root(home.tree)
    found = set()
    for given in request.paths:
        from_here = _below(paths, root, os.path.join(home.tree.invocation.cwd, given))
        found |= from_here or _below(paths, root, os.path.join(root, given))
    return found


def _below(paths: Iterable[str], root: str, place: str) -> set[str]:
    above, name = os.path.split(os.path.normpath(place))
    top = os.path.relpath(os.path.join(os.path.realpath(above), name), root)
    return {path for path in paths if top in (".", path, *files.parents(path))}


def revert_selection(policies: PolicyCache, home: GuardedRepo, chosen: Selection, request: UndoRequest) -> UndoResult:
    """Plan the undo and check that the caller may do it. Then do it, unless this is a dry run."""
    turn = chosen.turn
    root = turn.root(home.tree)
    repo = policies.repo_at(root)
    if repo is None or repo.root != root:
        raise GuardsError(f"the work tree of turn {turn.id} is gone. Add one at {root} again to undo the turn there.")
    acting = actor.current(home.tree, home.policy)
    with trackers.locked(repo.tree) as tracker:
        plan = UndoPlanner(tracker, repo.policy, turn, request.force).plan(chosen.files, chosen.unstaged)
        if not (request.name or request.force) and _is_elsewhere(tracker, chosen, plan):
            raise GuardsError(
                f"the work of the last turn, {turn.id}, is not in the work tree. It may be on another branch or in a "
                "stash. Bring it back first, or pass over that turn with --force."
            )
        alive = stashes.list_stashes(repo.tree.git) if chosen.stashes else {}
        dropped = {name: each for name, each in chosen.stashes.items() if name not in alive}
        result = UndoResult(turn, root, plan, dropped)
        if not request.paths and (operation := refs.pending_operation(repo.tree)):
            result.operation = _ABORT[operation.kind]
        if acting != (roles.HUMAN,):
            _judge(repo, tracker, plan, acting, _callers_sessions(home) or set())
        if not request.is_dry_run:
            _apply(repo, tracker, chosen, result, acting)
    return result


def _is_elsewhere(tracker: Tracker, chosen: Selection, plan: RevertPlan) -> bool:
    """Whether all of the turn's changes are gone, although nobody has edited them away."""
    if not chosen.files or plan.wanted or plan.skipped or plan.index or chosen.stashes or chosen.has_merge:
        return False
    last_edits = filter(None, map(tracker.log.last_edit, chosen.files))
    return not any(edit.cause in (Cause.WRITE, Cause.REVERT) and edit.turn != chosen.turn.id for edit in last_edits)


def _apply(repo: GuardedRepo, tracker: Tracker, chosen: Selection, result: UndoResult, acting: tuple[str, ...]) -> None:
    """Revert the files and restore the stashes. This is recorded as a turn, so that it can be undone too."""
    tracker.require_saving()
    if tracker.store.failure:
        raise GuardsError(f"nothing was undone, as what it displaces cannot be kept: {tracker.store.failure}")
    plan = result.plan
    for version in filter(None, chosen.unstaged.values()):
        tracker.store.copy_to_git(version)
    session = "" if acting == (roles.HUMAN,) else chosen.turn.session
    call = Call(f"undo/{new_id()}", session, acting[0] if len(acting) == 1 else roles.UNKNOWN)
    call.turn = new_id()[:TURN_ID_LENGTH]
    call.turn_start = tracker.clock()
    tracker.open_turn_file(call, undoes=chosen.turn.id)
    revert(tracker, repo.policy, plan, call, observer=history.observer_for(repo, changes_files=True))
    for name, stash in reversed(list(result.stashes.items())):  # each goes on top
        try:
            stashes.put_back(tracker.store, name, stash)
        except GuardsError as error:
            plan.skipped[f"the stash {stash.message!r}"] = SkipReason(str(error))
            del result.stashes[name]
    forceable = [path for path, reason in plan.skipped.items() if reason.can_force and path in chosen.files]
    skipped: list[str] = []
    for path in forceable:
        reverted = plan.edits.get(path, [])
        skipped += [edit.id for edit in chosen.files[path].edits if edit not in reverted]
    tracker.note_in_turn(call, handled=sorted(set(chosen.ids) - set(skipped)), skipped=skipped)
    result.own_turn = call.turn if plan.wanted else ""


def _judge(repo: GuardedRepo, tracker: Tracker, plan: RevertPlan, acting: tuple[str, ...], sessions: set[str]) -> None:
    """Raise RefusedError unless an agent may do all of it."""
    actions: list[AgentAction] = [*_changes(repo, tracker, plan, acting)]
    if lost := _others_work(tracker, plan, sessions):
        actions += [Discard(role, lost, "guards undo") for role in acting]
    checkpoint = Checkpoint(Stage.BEFORE_CALL, can_ask=False, is_paused=grants.is_paused(repo.tree))
    if refusals := decide(repo.policy, checkpoint, actions).refusals:
        rest = "Nothing was undone. Name other files with --path, or ask the person to run it."
        raise RefusedError(f"{advice.format_report(refusals)}\n{rest}")


def _changes(repo: GuardedRepo, tracker: Tracker, plan: RevertPlan, acting: tuple[str, ...]) -> list[Change]:
    paths = [path for path in plan.wanted if not _only_closes_a_breach(repo, tracker, plan, path)]
    known = path_facts.look_up(repo.tree, repo.policy, paths)
    changes = {path: known.change(path, acting) for path in paths}
    for path in filter(repo.policy.needs_texts, paths):
        changes[path] = replace(changes[path], texts=tracker.store.texts(plan.current[path], plan.wanted[path]))
    return list(changes.values())


def _only_closes_a_breach(repo: GuardedRepo, tracker: Tracker, plan: RevertPlan, path: str) -> bool:
    """Whether the undo of this path only reverts a certain breach, which anybody may do."""
    breach = breaches.of_path(tracker, path)
    if breach is None or breach.has_changed_since or not breaches.is_certain(repo.policy, breach.latest):
        return False
    return is_same(plan.wanted[path], breach.before)


def _others_work(tracker: Tracker, plan: RevertPlan, sessions: set[str]) -> tuple[str, ...]:
    """Return the files in which it would displace an uncommitted edit that these sessions have not made."""
    found = []
    for path, edits in plan.edits.items():
        later = [edit for edit in tracker.log.chain(path) if edit.time >= min(each.time for each in edits)]
        is_overwritten = path in plan.wanted and any(is_same(plan.wanted[path], edit.before) for edit in edits)
        if is_overwritten and any(edit.author.session not in sessions for edit in filter(is_in_effect, later)):
            found.append(path)
    return tuple(found)
