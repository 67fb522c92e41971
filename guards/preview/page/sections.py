"""The parts of a page: sections, and in them a card for each file."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from guards.core.text import join_limited
from guards.preview.files import File
from guards.preview.formats.file_tree import asset_of
from guards.preview.model import CommitSet, RepositoryPreview
from guards.preview.terminal import labelled_lists

_MAX_LISTED = 200


@dataclass
class Card:
    """A file, together with the .meta, .import or .uid files that changed with it."""

    number: int
    file: File
    sidecars: list[File] = field(default_factory=list)

    @property
    def warnings(self) -> list[str]:
        return [warning for file in (self.file, *self.sidecars) for warning in file.warnings]

    @property
    def lines(self) -> list[str]:
        """Everything said of the card's files, with the most important first."""
        files = [self.file, *(each for each in self.sidecars if each.change == "replaced")]
        described = [line for file in files if file.description for line in file.description.lines()]
        others = [line for file in files for line in (file.facts if file.description else file.details)]
        if self.file.description:
            return list(dict.fromkeys(self.warnings + described + others))
        return list(dict.fromkeys(self.warnings + others + described))


@dataclass(frozen=True)
class Section:
    """A heading, a few lines of plain text, and files that `Changes.describe(with_views=True)` has described."""

    heading: str
    notes: Sequence[str] = ()
    files: Sequence[File] = ()
    alerts: Sequence[str] = ()  # lines that must not be missed
    tag: str = ""  # one word beside the heading
    within: str = ""  # the heading of the section that this one is a part of

    def folders(self) -> dict[str, list[Card]]:
        """Return the cards by folder."""
        cards = {file.path: Card(number, file) for number, file in enumerate(self.files)}
        for file in self.files:
            if asset_of(file.path) != file.path and asset_of(file.path) in cards:
                cards[asset_of(file.path)].sidecars.append(cards.pop(file.path).file)
        folders: dict[str, list[Card]] = {}
        for path, card in cards.items():
            folders.setdefault(posixpath.dirname(path), []).append(card)
        return dict(sorted(folders.items()))


def repository_sections(repository: RepositoryPreview) -> Iterator[Section]:
    notes = [line for note in repository.notes for line in note.split("\n")]
    alerts = list(repository.verdicts)
    for label, items, colour in labelled_lists(repository):
        lines = alerts if colour else notes
        lines.append(f"{label}: {join_limited(items, _MAX_LISTED)}")
    yield Section(repository.title, notes, (), alerts, repository.state.value)
    for heading, side in (("Goes out", repository.outgoing), ("Comes in", repository.incoming)):
        if side.commits:
            yield Section(
                f"{heading}: {side.size_text}", list(_commit_lines(side)), side.files, within=repository.title
            )


def _commit_lines(side: CommitSet) -> Iterator[str]:
    for author, commits in side.by_author().items():
        for commit in commits[:_MAX_LISTED]:
            yield f"{author}: {commit.subject} ({commit.id[:8]})"
        if len(commits) > _MAX_LISTED:
            yield f"{author}: and {len(commits) - _MAX_LISTED} more"
