"""Work that `git merge --squash` or `git cherry-pick -n` has brought from other commits. It keeps their writers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from guards.core.conflicts import is_same_merge
from guards.core.policy import Policy
from guards.system import files
from guards.system.git import Git, GitError
from guards.system.merges import AutoMerge
from guards.tracking import commits
from guards.tracking.commits import Commit
from guards.tracking.disk import contents
from guards.tracking.disk.differences import Difference
from guards.tracking.ledger import Ledger
from guards.tracking.records import WriterStep

_MOST_PICKS = 100


class _Source:
    """`incoming` is the last commit that git has brought, and `made` are all of them, newest first."""

    def __init__(self, git: Git, policy: Policy, merge: AutoMerge, incoming: str, made: list[Commit]) -> None:
        self._git = git
        self._incoming = incoming
        self._steps = commits.steps_by_path(git, made, policy)
        self.merge = merge

    def steps_of(self, path: str) -> list[WriterStep]:
        return self._steps.get(path) or self._steps.get(self._their_names.get(path, path), [])

    @cached_property
    def _their_names(self) -> dict[str, str]:
        """Git follows a file that has another name on our side."""
        options = ("-r", "-M", "--diff-filter=R", "--name-status", "-z")
        fields = self._git.names("diff-tree", *options, self._incoming, self.merge.tree)
        return dict(zip(fields[2::3], fields[1::3], strict=True))


class Brought:
    """Git leaves no pseudo-ref for either, so the commits come from the open calls' commands and from SQUASH_MSG."""

    def __init__(self, ledger: Ledger, policy: Policy, head: str) -> None:
        self._policy = policy
        self._ledger = ledger
        self._git = ledger.tree.git
        self._head = head

    def steps_of(self, difference: Difference) -> list[WriterStep]:
        """Newest first. There are none unless the file is just what git itself makes of those commits."""
        for source in self._sources:
            if self._is_made_by(source.merge, difference) and (steps := source.steps_of(difference.path)):
                return steps
        return []

    def _is_made_by(self, merge: AutoMerge, difference: Difference) -> bool:
        if difference.equals_head:
            return False
        if merge.made(difference.path, difference.entry):
            return True
        if difference.path not in merge.conflicts:
            return False
        on_disk = contents.small_file(self._ledger.tree.absolute(difference.path))
        return on_disk is not None and is_same_merge(on_disk, merge.text(difference.path))

    @cached_property
    def _sources(self) -> list[_Source]:
        if not self._head or not self._ledger.free_calls():
            return []
        try:
            return [*self._squashes(), *self._picks()]
        except GitError:  # the command named no commit, and so it brought nothing
            return []

    def _squashes(self) -> Iterator[_Source]:
        message = files.read(self._ledger.tree.git_dir + "/SQUASH_MSG") or b""
        if newest := re.search(rb"(?m)^commit ([0-9a-f]{40,})$", message):
            tip = newest[1].decode()
            yield self._source([tip], commits.only_in(self._git, tip, self._head), is_pick=False)

    def _picks(self) -> Iterator[_Source]:
        picked: list[Commit] = []
        for call in self._ledger.calls.values():
            for revision in call.picks:
                picked += reversed(commits.log(self._git, "--no-walk", "--end-of-options", revision))
        if 0 < len(picked) <= _MOST_PICKS:
            yield self._source([commit.id for commit in picked], picked[::-1], is_pick=True)

    def _source(self, incoming: list[str], made: list[Commit], is_pick: bool) -> _Source:
        merge = AutoMerge(self._git, self._head, incoming, is_pick)
        return _Source(self._git, self._policy, merge, incoming[-1], made)
