"""What a page is made of."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from guards.core.text import join_limited
from guards.preview.files import File
from guards.preview.model import CommitSet, RepositoryPreview
from guards.preview.terminal import labelled_lists

_MAX_LISTED = 200


@dataclass(frozen=True)
class Section:
    """A heading, a few lines about it, and files that `Changes.describe(with_views=True)` has described.

    All of it is plain text.
    """

    heading: str
    notes: Sequence[str] = ()
    files: Sequence[File] = ()
    alerts: Sequence[str] = ()  # lines that must not be missed
    tag: str = ""  # one word beside the heading
    within: str = ""  # the heading of the section that this one is a part of

    def folders(self) -> dict[str, list[tuple[int, File]]]:
        """The files by folder, each with its number."""
        found: dict[str, list[tuple[int, File]]] = {}
        for number, file in enumerate(self.files):
            found.setdefault(posixpath.dirname(file.path), []).append((number, file))
        return dict(sorted(found.items()))


def repository_sections(found: RepositoryPreview) -> Iterator[Section]:
    notes = [line for note in found.notes for line in note.split("\n")]
    alerts = list(found.verdicts)
    for label, items, colour in labelled_lists(found):
        lines = alerts if colour else notes
        lines.append(f"{label}: {join_limited(items, _MAX_LISTED)}")
    yield Section(found.title, notes, (), alerts, found.state.value)
    for heading, side in (("Goes out", found.outgoing), ("Comes in", found.incoming)):
        if side.commits:
            yield Section(f"{heading}: {side.size_text}", list(_commits(side)), side.files, within=found.title)


def _commits(side: CommitSet) -> Iterator[str]:
    for author, commits in side.by_author().items():
        for commit in commits[:_MAX_LISTED]:
            yield f"{author}: {commit.subject} ({commit.id[:8]})"
        if len(commits) > _MAX_LISTED:
            yield f"{author}: and {len(commits) - _MAX_LISTED} more"
