"""What git has done since the last scan: moving through history is no edit."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from guards.core.conflicts import is_same_merge
from guards.core.policy import Policy
from guards.system import files, refs, trees
from guards.system.merges import AutoMerge
from guards.system.refs import OperationKind, RefState
from guards.system.trees import Blob, Delta
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking import commits
from guards.tracking.disk import contents, copies
from guards.tracking.disk.differences import Difference
from guards.tracking.records import WriterStep

# How the reflog names a commit that somebody made. Merges, picks and rebases have other names.
_AUTHORED = ("commit:", "commit (amend):", "commit (initial):", "revert:", "am:")


class History:
    """Each question starts git once, for all paths together."""

    def __init__(self, tree: WorkTree, policy: Policy, last: RefState, now: RefState) -> None:
        self._policy = policy
        self._tree = tree
        self._git = tree.git
        self.last = last
        self.now = now
        self.head = now.head
        self.old_head = last.head
        if last.head not in ("", now.head) and not tree.git.commit_id(last.head):
            self.old_head = now.head
        self.has_moved = self.old_head != self.head or last.stashes != now.stashes
        self.has_ended_a_merge = last.is_merging and not now.is_merging
        self.reader = copies.Reader(tree)
        self._paths: list[str] = []

    def expect(self, differences: Iterable[Difference]) -> None:
        """Names the paths that will be asked about."""
        self._paths = [difference.path for difference in differences if is_trackable(difference.path)]

    @cached_property
    def moved(self) -> dict[str, Delta]:
        if self.old_head == self.head:
            return {}
        return trees.diff_trees(self._git, self.old_head, self.head)

    def at_old_head(self, difference: Difference) -> Blob | None:
        delta = self.moved.get(difference.path)
        return delta.before if delta else difference.at_head

    @cached_property
    def _moves(self) -> list[refs.ReflogEntry]:
        return [] if self.last.stamp == self.now.stamp else refs.reflog_since(self._git, self.last)

    @cached_property
    def authored(self) -> set[str]:
        """The paths that commits made since the last scan have changed."""
        made = [(move.new, move.old) for move in self._moves if move.why.startswith(_AUTHORED)]
        return {path for changes in trees.diff_commits(self._git, made) for path in changes}

    @cached_property
    def _visited_contents(self) -> set[tuple[str, str]]:
        """The last commit's files, and what each step before it replaced. `COMMIT:PATH` would read a tree a path."""
        visited = list(trees.object_ids(self._git, (f"{move.new}^{{commit}}" for move in self._moves)).values())
        if not visited:
            return set()
        found = {(path, entry.id) for path, entry in trees.entries(self._git, visited[-1], self._paths).items()}
        for changes in trees.diff_commits(self._git, [(later, earlier) for earlier, later in pairwise(visited)]):
            found |= {(path, delta.before.id) for path, delta in changes.items() if delta.before}
        return found

    def has_committed(self, path: str, entry: Blob | None) -> bool:
        """Whether a commit that HEAD has been at since the last scan holds this content."""
        return entry is not None and (path, entry.id) in self._visited_contents

    @cached_property
    def _merge(self) -> AutoMerge | None:
        operation = refs.pending_operation(self._tree) if self.now.is_merging and self.head else None
        if operation is None:
            return None
        return AutoMerge(self._git, self.head, operation.incoming, is_pick=operation.kind is not OperationKind.MERGE)

    def is_written_by_git(self, difference: Difference) -> bool:
        """In a merge, pick or rebase that has stopped."""
        if self._merge is None:
            return False
        if self._merge.made(difference.path, difference.entry):
            return True
        if not self.is_in_conflict(difference.path):
            return False
        on_disk = contents.small_file(self._tree.absolute(difference.path))
        return on_disk is not None and is_same_merge(on_disk, self._merge.text(difference.path))

    def is_in_conflict(self, path: str) -> bool:
        return self._merge is not None and path in self._merge.conflicts

    def is_carried_over(self, difference: Difference, work: Blob | None, base: Blob | None) -> bool:
        """Whether the file is now `work`, which was done on `base`, merged onto HEAD as a stash pop does."""
        return base != difference.at_head and self.merges_into(difference.new, difference.at_head, base, work)

    def merges_into(self, result: Blob | None, ours: Blob | None, base: Blob | None, theirs: Blob | None) -> bool:
        """Whether git makes `result` of the other three, conflicts and all."""
        if not (result and ours and base and theirs):
            return False
        if ours.id == base.id and result.id == theirs.id:
            return True
        self.reader.fetch([result, ours, base, theirs])
        wanted = self.reader.read(result)
        sides = [text for side in (ours, base, theirs) if (text := self.reader.read(side)) is not None]
        return wanted is not None and len(sides) == 3 and is_same_merge(self._merged(*sides), wanted)

    def _merged(self, ours: bytes, base: bytes, theirs: bytes) -> bytes:
        if ours == base:
            return theirs
        with tempfile.TemporaryDirectory(dir=self._tree.invocation.temporary_folder) as folder:
            paths = [f"{folder}/{name}" for name in ("ours", "base", "theirs")]
            for path, text in zip(paths, (ours, base, theirs), strict=True):
                files.write(path, text.replace(b"\r\n", b"\n"))
            return self._git.run("merge-file", "-p", *paths).out

    @cached_property
    def left_out(self) -> set[str]:
        """By a sparse checkout."""
        if not self._git.is_set("core.sparseCheckout"):
            return set()
        return {row.removeprefix("S ") for row in self._git.names("ls-files", "-t", "-z") if row.startswith("S ")}

    @cached_property
    def uncommitted(self) -> set[str]:
        return set(trees.uncommitted(self._git))

    @cached_property
    def staged(self) -> dict[str, Blob]:
        return trees.staged(self._git, self._paths)

    @cached_property
    def _undone(self) -> dict[str, list[WriterStep]]:
        return commits.steps_by_path(self._git, commits.only_in(self._git, self.old_head, self.head), self._policy)

    def undone_writers(self, path: str) -> list[str]:
        """Who wrote `path` in the commits that HEAD has left behind."""
        return commits.writers_of(self._undone.get(path, []))

    def undone_steps(self, path: str) -> list[WriterStep]:
        """Oldest first."""
        return self._undone.get(path, [])[::-1]
