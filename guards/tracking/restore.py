"""Reverts breaches, and keeps a plain copy of each file that it overwrites."""

from __future__ import annotations

import os
import shutil
import time
from dataclasses import dataclass, field
from functools import partial

from guards.core import roles
from guards.core.policy import Policy
from guards.system import state, trees
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking import breaches, decision_log
from guards.tracking.breaches import Breach
from guards.tracking.calls import Call
from guards.tracking.disk.contents import FileReader
from guards.tracking.edits import git_entry, new_id
from guards.tracking.recorder import HOOK, Observer
from guards.tracking.revert import RevertPlan, as_on_disk, plan_unstaging, revert
from guards.tracking.tracker import Tracker

_CHANGED_AGAIN = "it has changed again since; --force restores it anyway"
_NOT_CERTAIN = "Guards cannot tell who changed it, so only a person restores it. Leave it, and tell the person"


@dataclass
class Restoration:
    """What `restore` did."""

    folder: str  # where it keeps what it displaces
    restored: list[str] = field(default_factory=list)
    displaced: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason
    committed: list[str] = field(default_factory=list)  # restored on disk, but the breach is in HEAD


def restore(
    tracker: Tracker,
    policy: Policy,
    found: dict[str, Breach],
    by: Call,
    force: bool = False,
    observer: Observer = HOOK,
) -> Restoration:
    """Revert the breaches in `found`. Call it right after a scan. `by` gives the acting role and its turn."""
    result = Restoration(_displaced_folder(tracker))
    plan = _plan(tracker, policy, found, by.role, force)
    at_head = trees.entries(tracker.tree.git, tracker.tree.head(), list(filter(is_trackable, plan.wanted)))
    call = Call(f"restore/{new_id()}", by.session, by.role, turn=by.turn, turn_start=by.turn_start)
    revert(tracker, policy, plan, call, partial(_displace, tracker.tree, result), observer)
    result.restored = list(plan.edits)
    result.skipped = plan.skip_messages
    for path in result.restored:
        if path in plan.wanted and is_trackable(path) and _is_committed(tracker, found[path], at_head.get(path)):
            result.committed.append(path)
        decision_log.add(tracker.tree, "restored", by.role, path, what=result.displaced.get(path, ""))
    return result


def _is_committed(tracker: Tracker, breach: Breach, at_head: trees.Blob | None) -> bool:
    """Whether HEAD holds the breach. One that only threw uncommitted work away also leaves the file as in HEAD."""
    earlier = breach.earlier_edits(tracker.log)
    base = earlier[0].before if earlier else breach.before
    return git_entry(breach.after) == at_head != git_entry(base)


def _plan(tracker: Tracker, policy: Policy, found: dict[str, Breach], role: str, force: bool) -> RevertPlan:
    plan = RevertPlan()
    reader = FileReader(tracker.store)
    for path, breach in found.items():
        last = tracker.log.last_edit(path)
        if role != roles.HUMAN and not breaches.is_certain(policy, breach.latest):
            plan.skip(path, _NOT_CERTAIN)
        elif (breach.has_changed_since or not breach.latest.is_violation) and not (force or breach.is_staged_only):
            plan.skip(path, _CHANGED_AGAIN, can_force=True)
        else:
            plan.edits[path] = list(breach.chain[breach.start :])
            plan.current[path] = last.after if last else reader.hash(path, reader.stat(path)).version
            if not breach.is_staged_only:
                plan.wanted[path] = breach.before
    plan.wanted = as_on_disk(tracker, plan.wanted)
    # Where the file held work before the breach, another version in the index may be a step of that work.
    plan_unstaging(tracker, plan, lambda path, entry, at_head: git_entry(found[path].before) == at_head)
    return plan


def _displaced_folder(tracker: Tracker) -> str:
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    if tracker.saves:
        return f"{tracker.tree.shared_state}/displaced/{name}"
    return f"{tracker.tree.invocation.temporary_folder}/guards-displaced-{name}"


def _displace(tree: WorkTree, result: Restoration, path: str) -> None:
    """Back up what is at `path`. A folder is moved; a file is copied, as a background job may hold it open."""
    full_path = tree.absolute(path)
    kept = f"{result.folder}/{path.replace('../', '__/')}"
    if not result.folder.startswith(tree.shared_state):
        os.makedirs(result.folder, 0o700, exist_ok=True)
    state.make_folder(os.path.dirname(kept))
    if os.path.islink(full_path) or os.path.isfile(full_path):
        shutil.copy2(full_path, kept, follow_symlinks=False)
    else:
        shutil.move(full_path, kept)
    result.displaced[path] = kept
