"""The two ends of a breach: put the earlier content back, or take the change over."""

from __future__ import annotations

import os
import shutil
import stat
import time
from dataclasses import dataclass, field

from guards.core import roles
from guards.core.errors import GuardsError
from guards.core.patterns import Patterns, path_key
from guards.core.policy import Policy
from guards.system import files, state, trees
from guards.system.git import join_fields
from guards.system.trees import Blob
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking import log
from guards.tracking.disk import contents, copies
from guards.tracking.disk.differences import Comparison, Difference
from guards.tracking.disk.watchers import GuardedFiles, OtherFiles, Watcher
from guards.tracking.ledger import Ledger
from guards.tracking.records import Breach

_SHA1_DIGITS = 40


@dataclass
class Restoration:
    """What `restore` did."""

    folder: str  # where it keeps what it displaces
    restored: list[str] = field(default_factory=list)
    displaced: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason
    committed: list[str] = field(default_factory=list)  # restored on disk, but the breach is in HEAD


def restore(ledger: Ledger, policy: Policy, paths: list[str], role: str, force: bool = False) -> Restoration:
    """Call it after a scan. A file changes in one step, so a breach is at any moment either whole or gone."""
    tree = ledger.tree
    head = tree.head()
    result = Restoration(_displaced_folder(ledger))
    paths = _restorable(ledger, paths, head, force, result)
    watchers = [GuardedFiles(tree, policy), OtherFiles(tree, policy)]
    _unstage(ledger, watchers, head, paths, result)
    # Added files go first: one may stand where a folder has to come back.
    for path in sorted(set(paths) - set(result.skipped), key=lambda path: (bool(ledger.breaches[path].before), path)):
        try:
            _put_back(tree, path, ledger.breaches[path], result)
            result.restored.append(path)
        except (OSError, GuardsError) as error:
            result.skipped[path] = str(error)
    _close(ledger, watchers, head, result)
    for path in result.restored:
        log.add(tree, "restored", role, path, what=result.displaced.get(path, ""))
    return result


def _restorable(ledger: Ledger, paths: list[str], head: str, force: bool, result: Restoration) -> list[str]:
    found = []
    for path in paths:
        if force and path in ledger.settled:
            ledger.breaches.setdefault(path, ledger.settled.pop(path))
        if path in ledger.breaches and (force or not _has_moved_on(ledger, path, head)):
            found.append(path)
        elif path in ledger.breaches or path in ledger.settled:
            result.skipped[path] = "it has changed again since; --force restores it anyway"
    return found


def _has_moved_on(ledger: Ledger, path: str, head: str) -> bool:
    breach = ledger.breaches[path]
    return breach.moved or contents.on_disk(ledger.tree, path, len(head)) != breach.after


def _displaced_folder(ledger: Ledger) -> str:
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    if ledger.saves:
        return f"{ledger.tree.shared_state}/displaced/{name}"
    return f"{ledger.tree.invocation.temporary_folder}/guards-displaced-{name}"


def _unstage(ledger: Ledger, watchers: list[Watcher], head: str, paths: list[str], result: Restoration) -> None:
    """A breach left in the index would be the next commit. If the index cannot be changed, the breach stays open."""
    git = ledger.tree.git
    tracked = list(filter(is_trackable, paths))
    staged = trees.staged(git, tracked)
    at_head = trees.entries(git, head, tracked)
    on_disk = {path: seen.entry for watcher in watchers for path, seen in watcher.baseline.files.items()}
    differing = [path for path in tracked if staged.get(path) != at_head.get(path)]
    # Where the file held work before the breach, another version in the index may be a step of that work.
    bad = [path for path in differing if staged.get(path) == on_disk.get(path) or _was_clean(ledger, path, at_head)]
    if not bad:
        return
    nothing = "0 " + "0" * (len(head) or _SHA1_DIGITS)
    rows = [f"{at_head.get(path, nothing)}\t{path}" for path in bad]
    done = git.run("update-index", "-z", "--index-info", stdin=join_fields(rows))
    if done.code:
        cause = os.fsdecode(done.err).strip().partition("\n")[0]
        result.skipped |= dict.fromkeys(bad, f"it is staged, and git cannot change the index: {cause}")


def _was_clean(ledger: Ledger, path: str, at_head: dict[str, Blob]) -> bool:
    before = ledger.breaches[path].before
    return at_head.get(path) == (before.with_git_mode() if before else None)


def _put_back(tree: WorkTree, path: str, breach: Breach, result: Restoration) -> None:
    target = tree.absolute(path)
    obstacle = _obstacle_above(tree, path)
    if breach.before is None:
        if obstacle is None and os.path.lexists(target):
            _displace(tree, path, result)
            files.remove(target)
        _remove_empty_folders(tree, path)
        return
    if obstacle:
        _displace(tree, obstacle, result)
        files.remove(tree.absolute(obstacle))
    temporary = _prepared(tree, path, breach.before, breach.from_head)
    try:
        if os.path.lexists(target):
            _displace(tree, path, result)
        os.replace(temporary, target)
    finally:
        files.remove(temporary)


def _obstacle_above(tree: WorkTree, path: str) -> str | None:
    """Whatever stands where a folder must be would lead the write elsewhere."""
    if not is_trackable(path):
        return None
    for folder in reversed(files.parents(path)):
        place = tree.absolute(folder)
        if os.path.islink(place) or (os.path.exists(place) and not os.path.isdir(place)):
            return folder
    return None


def _prepared(tree: WorkTree, path: str, content: Blob, is_from_git: bool) -> str:
    """The earlier file, under a temporary name beside its place."""
    temporary = files.temporary_beside(tree.absolute(path))
    with files.atomic_writer(temporary, None if content.is_link else stat.S_IMODE(content.mode)) as file:
        copies.write_into(tree, content, file, checked_out_as=path if is_from_git and content.is_file else "")
    if content.is_link:
        link = os.fsdecode(files.read(temporary) or b"")
        files.remove(temporary)
        os.symlink(link, temporary)
    return temporary


def _displace(tree: WorkTree, path: str, result: Restoration) -> None:
    """Keeps what stands at `path`. A folder is moved; a file is copied, as a background job may hold it open."""
    place = tree.absolute(path)
    kept = f"{result.folder}/{path.replace('../', '__/')}"
    if not result.folder.startswith(tree.shared_state):
        os.makedirs(result.folder, 0o700, exist_ok=True)
    state.make_folder(os.path.dirname(kept))
    if os.path.islink(place) or os.path.isfile(place):
        shutil.copy2(place, kept, follow_symlinks=False)
    else:
        shutil.move(place, kept)
    result.displaced[path] = kept


def _remove_empty_folders(tree: WorkTree, path: str) -> None:
    if not is_trackable(path):
        return
    for folder in files.parents(path):
        try:
            os.rmdir(tree.absolute(folder))
        except OSError:
            return


def _close(ledger: Ledger, watchers: list[Watcher], head: str, result: Restoration) -> None:
    known = [watcher for watcher in watchers if not watcher.baseline.is_new]
    undone: dict[str, Difference] = {}
    for watcher in known:
        comparison = Comparison(ledger.tree, watcher.policy, watcher.baseline, head, ledger.saves)
        for difference in comparison.differences(list(filter(watcher.holds, result.restored))):
            watcher.record(difference)
            undone[difference.path] = difference
    for path in result.restored:
        _close_one(ledger, path, undone.get(path), result)
    ledger.save()
    if ledger.saves:
        for watcher in known:
            watcher.baseline.save()


def _close_one(ledger: Ledger, path: str, undoing: Difference | None, result: Restoration) -> None:
    equals_head = undoing is None or undoing.equals_head
    was_committed = undoing is not None and is_trackable(path) and undoing.old_entry == undoing.at_head
    if was_committed and not equals_head and ledger.breaches[path].writers is None:
        result.committed.append(path)
    ledger.close_breach(path, equals_head)


def approve(ledger: Ledger, policy: Policy, opened: Patterns) -> list[str]:
    """A person says yes to what agents have already written at some paths. Returns those that it changes."""
    by_agents = [path for path, writers in ledger.writers.items() if set(writers) - {roles.HUMAN, roles.APPROVED}]
    # A yes to a whole folder is none to a breach in it that the person may never have heard of.
    known = [
        path
        for path, each in ledger.breaches.items()
        if each.stopped_a_commit or opened.spells(path_key(path, policy.fold))
    ]
    paths = sorted(path for path in {*by_agents} - ledger.breaches.keys() | {*known} if opened.matches(path))
    paths = [path for path in paths if not policy.own.state.matches(path)]
    for path in paths:
        accept(ledger, path, roles.APPROVED)
    return paths


def accept(ledger: Ledger, path: str, role: str) -> None:
    """The accepter becomes the writer."""
    ledger.breaches.pop(path, None)
    if is_trackable(path):
        ledger.writers[path] = [role]
    if ledger.saves:
        log.add(ledger.tree, "accepted", role, path)
