"""Which of the things that a command throws away are somebody else's uncommitted work."""

from __future__ import annotations

import os
from contextlib import suppress

from guards.core import roles
from guards.core.actions import Discard
from guards.core.errors import GuardsError
from guards.core.text import as_arguments, join_limited
from guards.session.plan import CallPlan, RepoPlan
from guards.session.session import Session
from guards.shell.effects import Loss
from guards.system import worktree
from guards.tracking import standing
from guards.tracking.attribution import stashes as stash_records
from guards.tracking.journal import authorship, limits, log, losses, snapshot, stashes, status, turns, worktrees
from guards.tracking.journal.log import Record
from guards.tracking.journal.store import Journal
from guards.tracking.journal.timeline import Author
from guards.tracking.journal.versions import DroppedStash
from guards.tracking.ledger import Ledger

_MOST_ADVISED = 8
_WHOLE_TREE = "."


def add_acts(plan: CallPlan) -> None:
    for loss in _losses(plan):
        with suppress(OSError, GuardsError):  # the journal's look fails too then, and says so
            for root, tops in _by_work_tree(plan, loss).items():
                if guarded := plan.session.policies.quietly_governing(root):
                    _add_lost_files(plan, plan.part_for(guarded), tops, loss.why)
            if loss.stashes and (guarded := plan.session.policies.quietly_governing(loss.cwd)):
                _add_lost_stashes(plan, plan.part_for(guarded), loss)


def _losses(plan: CallPlan) -> list[Loss]:
    """One for each cause, as a loop makes one for each file."""
    merged: dict[tuple[str, str], Loss] = {}
    for loss in plan.effects.losses if plan.effects else []:
        known = merged.get((loss.cwd, loss.why), Loss(loss.cwd, loss.why))
        merged[loss.cwd, loss.why] = known._replace(
            paths=known.paths + loss.paths, stashes=known.stashes + loss.stashes
        )
    return list(merged.values())


def _by_work_tree(plan: CallPlan, loss: Loss) -> dict[str, list[str]]:
    """A clone that goes as a whole takes its journal with it, but a linked worktree does not."""
    found: dict[str, list[str]] = {}
    folders = []
    for path in loss.paths:
        above, name = os.path.split(path.rstrip("/"))
        above = os.path.realpath(above)
        place = os.path.join(above, name)
        if root := worktree.root_of(above):
            found.setdefault(root, []).append(place.removeprefix(root + "/"))
        if os.path.isdir(place) and not os.path.islink(place):
            folders.append(place + "/")
    home = plan.session.current_repo or plan.session.home_repo
    if home and folders:
        linked = [tree.root for tree in worktrees.others(home.tree) if tree.is_linked]
        found |= {root: [_WHOLE_TREE] for root in linked if (root + "/").startswith(tuple(folders))}
    return found


def _add_lost_files(plan: CallPlan, part: RepoPlan, tops: list[str], why: str) -> None:
    tree = part.repo.tree
    found = status.of(tree.git, tops)
    below = {*tops, *(top + "/" for top in tops)}
    is_whole = _WHOLE_TREE in tops
    spares_the_index = not (why.startswith("git") or is_whole)
    guarded_too = [path for path in found.ignored if path in part.writes and part.repo.policy.is_watched(path)]
    at_stake = [
        path
        for path in [*found.uncommitted, *guarded_too]
        if (is_whole or status.lies_in(path, below))
        and os.path.lexists(tree.absolute(path))
        and not (spares_the_index and path in found.staged)
    ]
    if at_stake:
        part.may_write_anywhere = True
        authors = authorship.at_present(Journal(tree), at_stake)
        if lost := [path for path in at_stake if not _is_own(plan, authors.of(path))]:
            part.acts.append(Discard(part.role, tuple(lost), why))


def _is_own(plan: CallPlan, authors: list[Author]) -> bool:
    return all(author.session == plan.session.origin.session for author in authors)


def _add_lost_stashes(plan: CallPlan, part: RepoPlan, loss: Loss) -> None:
    part.may_write_anywhere = True
    tree = part.repo.tree
    policy = part.repo.policy
    authors = authorship.at_present(Journal(tree), [])
    records = stash_records.records(Ledger(tree))
    lost = []
    owned = []
    for name, held in stashes.unapplied(tree, loss.stashes).items():
        for path, version in held.items():
            is_own = _is_own(plan, authors.of_stashed(path, version))
            writers = set(records[name].writers_of(path)) if name in records else {roles.UNKNOWN}
            if version.exists and not is_own:
                lost.append(path)
            if policy.owner_of(path) and not is_own and not writers <= {part.role, roles.APPROVED}:
                owned.append(path)
    known = standing.of(tree, policy, owned)
    part.acts += [known.change(path, [part.role]) for path in dict.fromkeys(owned)]
    if lost:
        part.acts.append(Discard(part.role, tuple(dict.fromkeys(lost)), loss.why))


def kept_stashes(journal: Journal, plan: CallPlan, part: RepoPlan) -> dict[str, DroppedStash]:
    """Copies those that the call drops in this repository, its own too."""
    here = [loss for loss in _losses(plan) if loss.stashes and worktree.root_of(loss.cwd) == part.repo.root]
    names = [name for loss in here for name in loss.stashes]
    return stashes.read(part.repo.tree.git, names, journal.objects.add) if names else {}


def notice(journal: Journal, session: Session, part: RepoPlan, beginning: Record) -> str:
    """Call it after a look, when the call's beginning has been logged."""
    discards = [act for act in part.acts if isinstance(act, Discard)]
    if not discards:
        return ""
    last = snapshot.load(journal.own_folder)
    turn = last.timeline(journal, log.read(journal)).conversations[beginning.session].turn
    copies = {path: each for stash in beginning.stashes.values() for path, each in stash.files.items()} | last.files
    lost = list(dict.fromkeys(path for act in discards for path in act.paths))
    kept = [path for path in lost if path in copies and copies[path].is_kept]
    _note_as_told(session, turn)
    causes = " and ".join(dict.fromkeys(f"`{act.why}`" for act in discards))
    lines = [
        f"Guards: with {causes}, the agent throws away uncommitted work that is not its own: {join_limited(lost)}."
    ]
    if kept:
        lines.append(f"A copy is kept, and `{_undo_command(turn, kept)}` brings it back.")
    if missing := sorted(set(lost) - set(kept)):
        largest = limits.LARGEST_FILE // limits.MEGABYTE
        lines.append(f"Not kept, being over {largest} MB or past the journal's room: {join_limited(missing)}.")
    return " ".join(lines)


def late_notice(journal: Journal, session: Session) -> str:
    """Call it after the look at a turn's end. What a script throws away shows only then."""
    last = snapshot.load(journal.own_folder)
    conversation = last.conversations.get(session.origin.session)
    if conversation is None or conversation.turn in session.memory.read().discarding:
        return ""
    turn = turns.load(journal, conversation.turn)
    if turn is None:
        return ""
    lost = losses.of_others_work(journal.tree.git, turn, last)
    if not lost:
        return ""
    _note_as_told(session, turn.id)
    return (
        f"Guards: in this turn, uncommitted work that is not the agent's own was thrown away: {join_limited(lost)}. "
        f"A copy is kept, and `{_undo_command(turn.id, lost)}` brings it back."
    )


def _note_as_told(session: Session, turn: str) -> None:
    with session.memory.changing() as memory:
        memory.discarding[turn] = True


def _undo_command(turn: str, paths: list[str]) -> str:
    """For a few files it leaves the rest of the turn alone."""
    if len(paths) > _MOST_ADVISED:
        return f"guards undo {turn}"
    return " ".join([f"guards undo {turn}", *(f"--path {as_arguments([path])}" for path in paths)])
