"""Works out what git has done since the last scan, so that a pull or a switch is not taken for an edit."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from guards.core.conflicts import is_same_merge
from guards.core.policy import Policy
from guards.system import files, refs, trees
from guards.system.git import GitResult, join_fields, split_nul
from guards.system.merges import AutoMerge
from guards.system.refs import OperationKind, RefState
from guards.system.trees import Blob, Delta
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking import commits
from guards.tracking.disk import contents
from guards.tracking.disk.changes import FileChange
from guards.tracking.edits import Edit
from guards.tracking.store import Content, ContentStore


class GitHistory:
    """What git did between two states of its refs. Each property asks git once, for all paths together."""

    def __init__(self, store: ContentStore, policy: Policy, last: RefState, now: RefState) -> None:
        self._policy = policy
        self._store = store
        self._tree = store.tree
        self._git = store.tree.git
        self.last = last
        self.now = now
        self.head = now.head
        self.old_head = last.head
        if last.head not in ("", now.head) and not self._git.commit_id(last.head):
            self.old_head = now.head
        self.has_new_stashes = last.stashes != now.stashes
        self.has_moved = self.old_head != self.head or self.has_new_stashes
        self.has_ended_a_merge = last.is_merging and not now.is_merging
        self._paths: list[str] = []

    def expect(self, paths: Iterable[str]) -> None:
        """Name the paths that will be asked about."""
        self._paths = list(filter(is_trackable, paths))

    @cached_property
    def moved(self) -> dict[str, Delta]:
        if self.old_head == self.head:
            return {}
        return trees.diff_trees(self._git, self.old_head, self.head)

    def at_old_head(self, change: FileChange) -> Blob | None:
        delta = self.moved.get(change.path)
        return delta.before if delta else change.at_head

    @cached_property
    def _moves(self) -> list[refs.ReflogEntry]:
        return [] if self.last.stamp == self.now.stamp else refs.reflog_since(self._git, self.last)

    @cached_property
    def authored(self) -> dict[str, Delta]:
        """What the commits that somebody made since the last scan have done to each path, taken together."""
        made = [(move.new, move.old) for move in refs.new_commits(self._git, self._moves)]
        found: dict[str, Delta] = {}
        for changes in trees.diff_commits(self._git, made):
            found |= {path: Delta(found.get(path, delta).before, delta.after) for path, delta in changes.items()}
        return found

    @cached_property
    def _resets(self) -> list[refs.ReflogEntry]:
        return [move for move in self._moves if move.why.startswith("reset:") and move.old not in ("", move.new)]

    @cached_property
    def has_reset(self) -> bool:
        """Whether a reset has left commits behind. One that only goes forward is like a pull."""
        return any(self._git.run("merge-base", "--is-ancestor", move.old, move.new).code for move in self._resets)

    @cached_property
    def dropped(self) -> set[str]:
        """The paths of the commits that a reset has left on no branch."""
        if not self._resets:
            return set()
        left = [move.old for move in self._resets]
        lines = (self._git.maybe("rev-list", "--parents", "--no-merges", *left, "--not", "--all") or "").splitlines()
        pairs = [line.partition(" ")[::2] for line in lines]
        return {path for changes in trees.diff_commits(self._git, pairs) for path in changes}

    @cached_property
    def _visited_contents(self) -> set[tuple[str, str]]:
        """The (path, blob) pairs in the commits that HEAD has visited. Diffs are faster than a `COMMIT:PATH` each."""
        visited = list(trees.object_ids(self._git, (f"{move.new}^{{commit}}" for move in self._moves)).values())
        if not visited:
            return set()
        found = {(path, entry.id) for path, entry in trees.entries(self._git, visited[-1], self._paths).items()}
        for changes in trees.diff_commits(self._git, [(later, earlier) for earlier, later in pairwise(visited)]):
            found |= {(path, delta.before.id) for path, delta in changes.items() if delta.before}
        return found

    def has_committed(self, path: str, entry: Blob | None) -> bool:
        """Whether a commit that HEAD has been at since the last scan holds this content, or this deletion."""
        if entry is None:
            return path in self.authored and self.authored[path].after is None
        return (path, entry.id) in self._visited_contents

    @cached_property
    def _merge(self) -> AutoMerge | None:
        operation = refs.pending_operation(self._tree) if self.now.is_merging and self.head else None
        if operation is None:
            return None
        return AutoMerge(self._git, self.head, operation.incoming, is_pick=operation.kind is not OperationKind.MERGE)

    def is_written_by_git(self, change: FileChange) -> bool:
        """Whether the file is exactly what an unfinished merge, cherry-pick or rebase wrote."""
        return self._merge is not None and is_made_by(self._tree, self._merge, change)

    def is_in_conflict(self, path: str) -> bool:
        return self._merge is not None and path in self._merge.conflicts

    def merges_into(self, result: Content, ours: Content, base: Content, theirs: Content) -> bool:
        """Whether a three-way merge of the other three gives `result`, conflict markers included."""
        if not (result and ours and base and theirs):
            return False
        self._store.load([result, ours, base, theirs])
        wanted, *sides = (self._store.read(each) for each in (result, ours, base, theirs))
        texts = [side.replace(b"\r\n", b"\n") for side in sides if side is not None]
        return wanted is not None and len(texts) == 3 and is_same_merge(merge_texts(self._tree, *texts).out, wanted)

    @cached_property
    def left_out(self) -> set[str]:
        """The paths that a sparse checkout leaves out."""
        if not self._git.is_set("core.sparseCheckout"):
            return set()
        return {row.removeprefix("S ") for row in self._git.names("ls-files", "-t", "-z") if row.startswith("S ")}

    @cached_property
    def uncommitted(self) -> set[str]:
        return set(trees.uncommitted(self._git))

    @cached_property
    def ignored(self) -> set[str]:
        asked = join_fields(f"./{path}" for path in self._paths)
        out = self._git.run("check-ignore", "-z", "--stdin", stdin=asked).out
        return {path.removeprefix("./") for path in split_nul(out)}

    @cached_property
    def staged(self) -> dict[str, Blob]:
        return trees.staged(self._git, self._paths)

    @cached_property
    def left_behind(self) -> dict[str, list[Edit]]:
        """The edits of the commits that HEAD has moved away from, oldest first."""
        left = commits.only_in(self._git, self.old_head, self.head)
        return commits.edits_by_path(self._git, left[::-1], self._policy)


def is_made_by(tree: WorkTree, merge: AutoMerge, change: FileChange) -> bool:
    if merge.made(change.path, change.entry):
        return True
    if change.path not in merge.conflicts:
        return False
    on_disk = contents.small_file(tree.absolute(change.path))
    return on_disk is not None and is_same_merge(on_disk, merge.text(change.path))


def merge_texts(tree: WorkTree, ours: bytes, base: bytes, theirs: bytes) -> GitResult:
    """Merge as git does. The code is 0 only if there is no conflict."""
    if ours == base:
        return GitResult(0, theirs, b"")
    with tempfile.TemporaryDirectory(dir=tree.invocation.temporary_folder) as folder:
        paths = [f"{folder}/{name}" for name in ("ours", "base", "theirs")]
        for path, text in zip(paths, (ours, base, theirs), strict=True):
            files.write(path, text)
        return tree.git.run("merge-file", "-p", *paths)
