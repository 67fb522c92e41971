"""Finds other people's uncommitted work that a command would destroy, and keeps copies of it."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import takewhile

from guards.core import roles
from guards.core.actions import Discard
from guards.core.errors import GuardsError
from guards.core.text import as_arguments, escape_controls, join_limited
from guards.session.event import HookAnswer
from guards.session.plan import CallPlan, RepoPlan
from guards.session.session import Session
from guards.shell.effects import Loss, LossScope
from guards.system import files, trees, worktree
from guards.system.worktree import WorkTree
from guards.tracking import path_facts, stashes
from guards.tracking.calls import Call
from guards.tracking.disk.contents import MAX_FILE_BYTES, FileReader
from guards.tracking.disk.git_status import GitStatus, is_under, read_status
from guards.tracking.edits import Cause, Edit, FileVersion, git_entry, is_in_effect, is_same_for_git
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent, record
from guards.tracking.store import MEGABYTE
from guards.tracking.tracker import Tracker
from guards.tracking.turns import Turn

MAX_ADVISED_PATHS = 8


def add_actions(plan: CallPlan) -> None:
    """Add a Discard to the plan for each loss of others' work. It stores nothing: `guards check` calls it too."""
    finder = _LossFinder(plan)
    for loss in _losses(plan):
        with suppress(OSError, GuardsError):  # the scan before the call fails too then, and says so
            finder.add(loss)


def _losses(plan: CallPlan) -> list[Loss]:
    """Return one loss for each cause, as a loop makes one for each file."""
    merged: dict[tuple[str, str], Loss] = {}
    for loss in plan.effects.losses if plan.effects else []:
        known = merged.get((loss.cwd, loss.why), Loss(loss.cwd, loss.why, scope=loss.scope))
        merged[loss.cwd, loss.why] = known._replace(
            paths=known.paths + loss.paths,
            staged=known.staged + loss.staged,
            stashes=known.stashes + loss.stashes,
            unignored=known.unignored + loss.unignored,
        )
    return list(merged.values())


def _is_own(session: str, chain: list[Edit]) -> bool:
    return bool(chain) and all(edit.author.session == session for edit in filter(is_in_effect, chain))


def _resolve_parent(path: str) -> str:
    above, name = os.path.split(path.rstrip("/"))
    return os.path.join(os.path.realpath(above), name)


class _LossFinder:
    def __init__(self, plan: CallPlan) -> None:
        self._plan = plan
        self._policies = plan.session.policies
        self._session = plan.session.origin.session
        self._trackers: dict[str, Tracker] = {}

    def add(self, loss: Loss) -> None:
        for repo, tops in self._by_repo(loss.paths + loss.unignored):
            self._add_files(repo, tops, loss)
        for repo, paths in self._by_repo(loss.staged):
            self._add_staged(repo, paths, loss.why)
        self._add_linked_worktrees(loss)
        if loss.stashes and (stash_repo := self._policies.repo_at_unless_broken(loss.cwd)):
            self._add_stashes(self._plan.part_for(stash_repo), loss)

    def _by_repo(self, paths: tuple[str, ...]) -> list[tuple[GuardedRepo, list[str]]]:
        found: dict[str, list[str]] = {}
        for full_path in map(_resolve_parent, paths):
            if root := worktree.root_of(os.path.dirname(full_path)):
                found.setdefault(root, []).append(full_path.removeprefix(root + "/"))
        return [(repo, tops) for root, tops in found.items() if (repo := self._policies.repo_at_unless_broken(root))]

    def _scanned(self, repo: GuardedRepo) -> Tracker:
        """Return a tracker that is up to date, and that is never saved."""
        if repo.root not in self._trackers:
            self._trackers[repo.root] = Tracker(repo.tree)
            record(self._trackers[repo.root], repo.policy, Extent.WHOLE_TREE)
        return self._trackers[repo.root]

    def _others_work(self, repo: GuardedRepo, paths: list[str]) -> list[str]:
        existing = [path for path in paths if os.path.lexists(repo.tree.absolute(path))]
        return [path for path in existing if not _is_own(self._session, self._scanned(repo).log.chain(path))]

    def _is_written_by_git(self, repo: GuardedRepo, path: str, status: GitStatus) -> bool:
        """Whether a merge, a pick or a squash wrote the file's present content, so that git can write it again."""
        log = self._scanned(repo).log
        if sides := status.conflicts.get(path):
            since = takewhile(lambda edit: not edit.after or edit.after.git_blob not in sides, log.chain(path)[::-1])
            authors = [edit.author for edit in since if is_in_effect(edit)]
            # A resolution by rerere or a merge driver is recorded as approved.
            return all(author.session == self._session or author.role == roles.APPROVED for author in authors)
        last = log.last_edit(path)
        if last is None or last.is_clean or path not in status.fully_staged:
            return False
        return last.cause is Cause.SQUASH or (last.cause is Cause.GIT and not last.carries)

    def _add_discard(self, repo: GuardedRepo, lost: list[str], why: str, paths_to_back_up: list[str]) -> None:
        if lost:
            part = self._plan.part_for(repo)
            part.may_write_anywhere = True
            part.actions.append(Discard(part.role, tuple(lost), why))
            part.paths_to_back_up += paths_to_back_up

    def _add_files(self, repo: GuardedRepo, tops: list[str], loss: Loss) -> None:
        status = read_status(repo.tree.git, tops)
        below = {*tops, *(top + "/" for top in tops)}
        writes = self._plan.part_for(repo).writes
        guarded_too = [path for path in status.ignored if path in writes and repo.policy.is_guarded(path)]
        in_the_index = status.fully_staged if loss.scope is LossScope.FILES else set()
        at_risk = [path for path in [*status.uncommitted, *guarded_too] if is_under(path, below)]
        lost = self._others_work(repo, [path for path in at_risk if path not in in_the_index])
        lost = [path for path in lost if not self._is_written_by_git(repo, path, status)]
        lost += self._others_work(repo, _files_at(repo.root, loss.unignored))
        self._add_discard(repo, lost, loss.why, [path for path in lost if not repo.policy.is_guarded(path)])
        for inner in _repositories_in(repo.tree, status, below):
            self._add_inner_repository(repo, inner, loss)

    def _add_staged(self, repo: GuardedRepo, paths: list[str], why: str) -> None:
        log = self._scanned(repo).log
        at_head = trees.entries(repo.tree.git, repo.tree.head(), paths)
        staged = trees.staged(repo.tree.git, paths)
        chains = {path: log.chain_to(path, FileVersion.from_git(staged[path]), at_head.get(path)) for path in staged}
        self._add_discard(repo, [path for path, chain in chains.items() if not _is_own(self._session, chain)], why, [])

    def _add_inner_repository(self, repo: GuardedRepo, inner: WorkTree, loss: Loss) -> None:
        """Add the work lost in a nested repository. The outer one keeps the copies, as the inner may be deleted."""
        governed = self._policies.of_tree(inner)
        if governed is None or inner.is_linked or self._was_made_by_the_session(repo, inner):
            return
        status = read_status(inner.git)
        is_removed = loss.scope is not LossScope.TRACKED_FILES
        lost = self._others_work(governed, status.uncommitted if is_removed else status.tracked)
        is_clone = inner.git_dir == inner.root + "/.git"
        if is_removed and is_clone and inner.git.maybe("rev-list", "-1", "--all", "--not", "--remotes"):
            lost.append(".git")  # it holds commits that were never pushed
        paths_to_back_up = lost
        if is_removed:
            paths_to_back_up = [*trees.list_files(inner.git), *_files_at(inner.root, (inner.root + "/.git",))]
        folder = os.path.relpath(inner.root, repo.root)
        self._add_discard(
            repo, [f"{folder}/{path}" for path in lost], loss.why, [f"{folder}/{path}" for path in paths_to_back_up]
        )

    def _was_made_by_the_session(self, repo: GuardedRepo, inner: WorkTree) -> bool:
        """Whether a call of this session created the repository. Git writes `description` only then."""
        made = files.stamp(inner.root + "/.git/description")
        calls = Tracker(repo.tree).calls_since(made.mtime) if made else []
        return any(call.session == self._session and made and call.overlaps(made.mtime, made.mtime) for call in calls)

    def _add_linked_worktrees(self, loss: Loss) -> None:
        """Add the work lost with removed work trees. One that remains keeps the copies."""
        home = self._plan.session.current_repo or self._plan.session.home_repo
        folders = tuple(
            full_path + "/" for full_path in map(_resolve_parent, loss.paths) if not os.path.islink(full_path)
        )
        every = [home.tree, *home.tree.siblings()] if home and any(map(os.path.isdir, folders)) else []
        staying = [tree for tree in every if not (tree.root + "/").startswith(folders)]
        keeper = self._policies.of_tree(staying[0]) if staying else None
        for tree in every:
            if keeper and tree.is_linked and tree not in staying and (removed := self._policies.of_tree(tree)):
                lost = self._others_work(removed, read_status(tree.git).uncommitted)
                paths = [os.path.relpath(tree.absolute(path), keeper.root) for path in lost]
                self._add_discard(keeper, paths, loss.why, paths)

    def _add_stashes(self, part: RepoPlan, loss: Loss) -> None:
        part.may_write_anywhere = True
        repo = part.repo
        tracker = self._scanned(repo)
        lost = []
        owned = []
        for path, delta in _unapplied(tracker, loss.stashes):
            chain = stashes.chain_of_stashed(tracker.log, path, delta)
            if _is_own(self._session, chain):
                continue
            if delta.after:
                lost.append(path)
            if repo.policy.owner_of(path) and not (chain and {e.writer for e in chain} <= {part.role, roles.APPROVED}):
                owned.append(path)
        known = path_facts.look_up(repo.tree, repo.policy, owned)
        part.actions += [known.change(path, [part.role]) for path in dict.fromkeys(owned)]
        self._add_discard(repo, list(dict.fromkeys(lost)), loss.why, [])


def _unapplied(tracker: Tracker, names: tuple[str, ...]) -> list[tuple[str, trees.Delta]]:
    """Return what the stashes hold that is neither on disk nor in HEAD."""
    git = tracker.tree.git
    held = [each for stash in stashes.StashReader(git).read(names).values() for each in stash.work.items()]
    at_head = trees.entries(git, tracker.tree.head(), [path for path, _ in held])
    reader = FileReader(tracker.store)
    found = []
    for path, delta in held:
        last = tracker.log.last_edit(path)
        on_disk = last.after if last and not last.is_clean else reader.hash(path, reader.stat(path)).version
        if delta.after != at_head.get(path) and not is_same_for_git(on_disk, FileVersion.from_git(delta.after)):
            found.append((path, delta))
    return found


def _files_at(root: str, places: tuple[str, ...]) -> list[str]:
    """Return the files at or below those of the absolute paths that lie in the root."""
    found = []
    for full_path in places:
        is_folder = os.path.isdir(full_path) and not os.path.islink(full_path)
        found += (
            [f"{folder}/{name}" for folder, _, names in os.walk(full_path) for name in names]
            if is_folder
            else [full_path]
        )
    return [full_path.removeprefix(root + "/") for full_path in found if full_path.startswith(root + "/")]


def _repositories_in(tree: WorkTree, status: GitStatus, below: set[str]) -> list[WorkTree]:
    if not any(os.path.isdir(tree.absolute(top)) for top in below):
        return []
    known = [each.rstrip("/") for each in [*status.nested, *status.ignored, *trees.submodules(tree.git)]]
    folders = {*(each for each in known if is_under(each, below)), *(top.rstrip("/") for top in below)}
    return list(filter(None, map(tree.inner, sorted(folders))))


def back_up_and_notify(plan: CallPlan, part: RepoPlan, tracker: Tracker, call: Call) -> HookAnswer:
    """Copy the stashes that the call drops, and say what is lost and how it comes back. Call it after the scan."""
    here = [loss for loss in _losses(plan) if loss.stashes and worktree.root_of(loss.cwd) == part.repo.root]
    call.stashes = stashes.copy_stashes(tracker.store, [name for loss in here for name in loss.stashes])
    discards = [action for action in part.actions if isinstance(action, Discard)]
    if not discards:
        return HookAnswer()
    lost = list(dict.fromkeys(path for action in discards for path in action.paths))
    unread = [path for path, each in tracker.named.items() if each.version and each.version.is_unread]
    missing = [
        path for path in lost if tracker.store.failure or any(is_under(each, {path, path + "/"}) for each in unread)
    ]
    kept = [path for path in lost if path not in missing]
    causes = " and ".join(dict.fromkeys(f"`{action.why}`" for action in discards))
    lines = [
        f"Guards: with {causes}, the agent throws away uncommitted work that is not its own: {join_limited(lost)}."
    ]
    if kept:
        chosen = kept if set(part.paths_to_back_up) <= set(lost) else []
        command = _change_of_folder(plan.session, part.repo) + _undo_command(call.turn, chosen)
        lines.append(f"A copy is kept, and `{command}` brings it back.")
    if missing:
        lines.append(
            f"Not kept, being over {MAX_FILE_BYTES // MEGABYTE} MB or past the store's room: {join_limited(missing)}."
        )
    _remember_notice(plan.session, call.turn)
    text = escape_controls(" ".join(lines))
    return HookAnswer(context=text, for_person=text)


def late_notice(session: Session, tracker: Tracker, turn: Turn) -> str:
    """Return a notice of others' work that a script destroyed, which shows only at the turn's end."""
    if turn.has_moved_head or turn.id in session.memory.read().discarding:  # a commit may hold it, in another form
        return ""
    lost = _permanently_lost(tracker, turn)
    if not lost:
        return ""
    _remember_notice(session, turn.id)
    return escape_controls(
        f"Guards: in this turn, uncommitted work that is not the agent's own was thrown away: {join_limited(lost)}. "
        f"A copy is kept, and `{_undo_command(turn.id, lost)}` brings it back."
    )


def _permanently_lost(tracker: Tracker, turn: Turn) -> list[str]:
    """Return the files whose uncommitted content was not the session's own, and is now neither on disk nor in git."""
    moved = {edit.after.blob for edit in turn.edits if edit.after}
    gone = {}
    for path, file in turn.files().items():
        is_taken_away = file.after is None or file.edits[-1].is_clean
        if is_taken_away and file.before and not file.before.is_unread and file.before.blob not in moved:
            chain = tracker.log.chain_before(file.edits[0])
            if chain and not _is_own(turn.session, chain):
                gone[path] = git_entry(file.before)
    if not gone:
        return []
    git = tracker.tree.git
    stashed = {path for each in stashes.StashReader(git).read(stashes.list_stashes(git)).values() for path in each.work}
    staged = trees.staged(git, list(gone))
    return [path for path, entry in gone.items() if path not in stashed and staged.get(path) != entry]


def _remember_notice(session: Session, turn: str) -> None:
    with session.memory.changing() as memory:
        memory.discarding[turn] = True


def _change_of_folder(session: Session, repo: GuardedRepo) -> str:
    """Return the `cd` that a command needs if the agent is in another repository, such as a submodule's parent."""
    cwd = os.path.realpath(session.cwd)
    return "" if worktree.root_of(cwd) == repo.root else f"cd {as_arguments([os.path.relpath(repo.root, cwd)])} && "


def _undo_command(turn: str, paths: list[str]) -> str:
    """Return the command that restores the paths, or the whole turn if they are many."""
    options = [f"--path {as_arguments([path])}" for path in paths] if len(paths) <= MAX_ADVISED_PATHS else []
    return " ".join([f"guards undo {turn}", *options])
