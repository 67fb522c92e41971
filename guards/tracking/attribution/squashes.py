"""Work that `git merge --squash` or `git cherry-pick -n` has brought from other commits. It keeps their writers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from guards.core.policy import Policy
from guards.system import files
from guards.system.git import Git, GitError
from guards.system.merges import AutoMerge
from guards.tracking import commits
from guards.tracking.attribution.history import is_made_by
from guards.tracking.commits import Commit
from guards.tracking.disk.changes import FileChange
from guards.tracking.edits import Edit
from guards.tracking.tracker import Tracker

MAX_PICKS = 500


class _SquashedCommits:
    """The commits of one squash or pick. `made` lists them, oldest first, and `incoming` is the last."""

    def __init__(self, git: Git, policy: Policy, merge: AutoMerge, incoming: str, made: list[Commit]) -> None:
        self._git = git
        self._incoming = incoming
        self._edits = commits.edits_by_path(git, made, policy)
        self.merge = merge

    def edits_of(self, path: str) -> list[Edit]:
        return self._edits.get(path) or self._edits.get(self._names_before_rename.get(path, path), [])

    @cached_property
    def _names_before_rename(self) -> dict[str, str]:
        """The incoming commit's path for each file that has another name on our side."""
        options = ("-r", "-M", "--diff-filter=R", "--name-status", "-z")
        fields = self._git.names("diff-tree", *options, self._incoming, self.merge.tree)
        return dict(zip(fields[2::3], fields[1::3], strict=True))


class Squashes:
    """Finds the squashed or picked commits behind a change.

    Git leaves no ref for either, so they are read from SQUASH_MSG and from the open calls' commands.
    """

    def __init__(self, tracker: Tracker, policy: Policy, head: str) -> None:
        self._policy = policy
        self._tracker = tracker
        self._git = tracker.tree.git
        self._head = head

    def edits_of(self, change: FileChange) -> list[Edit]:
        """Return the commits' edits, oldest first, if the file is just what git itself makes of them."""
        for source in [] if change.equals_head else self._sources:
            if is_made_by(self._tracker.tree, source.merge, change) and (edits := source.edits_of(change.path)):
                return edits
        return []

    @cached_property
    def _sources(self) -> list[_SquashedCommits]:
        if not self._head:
            return []
        try:
            return [*self._squashes(), *self._picks()]
        except GitError:  # the command named no commit, and so it brought nothing
            return []

    def _squashes(self) -> Iterator[_SquashedCommits]:
        message = files.read(self._tracker.tree.git_dir + "/SQUASH_MSG") or b""
        if newest := re.search(rb"(?m)^commit ([0-9a-f]{40,})$", message):
            tip = newest[1].decode()
            yield self._source([tip], commits.only_in(self._git, tip, self._head)[::-1], is_pick=False)

    def _picks(self) -> Iterator[_SquashedCommits]:
        picked: list[Commit] = []
        for call in self._tracker.calls.values():
            for revision in call.picks:
                picked += reversed(commits.log(self._git, "--no-walk", "--end-of-options", revision))
        if 0 < len(picked) <= MAX_PICKS:
            yield self._source([commit.id for commit in picked], picked, is_pick=True)

    def _source(self, incoming: list[str], made: list[Commit], is_pick: bool) -> _SquashedCommits:
        merge = AutoMerge(self._git, self._head, incoming, is_pick)
        return _SquashedCommits(self._git, self._policy, merge, incoming[-1], made)
