"""Takes a turn back. The undo is logged like a call, so it is a turn too, and keeps what it displaces."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from guards.core.errors import GuardsError
from guards.system import files
from guards.tracking.journal import limits, log, stashes, versions
from guards.tracking.journal.log import Mark, Record
from guards.tracking.journal.store import Journal
from guards.tracking.journal.turns import Edit, Turn
from guards.tracking.journal.versions import DroppedStash, Reader, Version

_CHANGED_AGAIN = "it has changed again since; --force takes it back anyway"
_CHANGED_BETWEEN = "somebody else changed it in between, so only what came after that is taken back"
_OVER_THE_LIMITS = f"a file over {limits.LARGEST_FILE // limits.MEGABYTE} MB, or past another limit, is not kept"


@dataclass
class Undo:
    """What is to be done and, after `carry_out`, what was."""

    turn: Turn
    now: dict[str, Version] = field(default_factory=dict)
    wanted: dict[str, Version] = field(default_factory=dict)
    stashes: dict[str, DroppedStash] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # with the reason

    def skip(self, path: str, reason: str) -> None:
        self.skipped[path] = reason
        self.wanted.pop(path, None)


def prepare(journal: Journal, turn: Turn, role: str, is_chosen: Callable[[str], bool], force: bool) -> Undo:
    undo = Undo(turn)
    reader = Reader(journal.root, journal.objects.add, is_limited=False)
    for path, edit in turn.edits(role).items():
        if is_chosen(path):
            undo.now[path] = reader.read(path)
            _add(undo, path, edit, force)
    if reader.failure:
        raise GuardsError(f"nothing was undone, as what it displaces cannot be kept: {reader.failure}")
    if dropped := turn.stashes_by(role):
        alive = stashes.listed(journal.tree.git)
        chosen = {name: stash for name, stash in dropped.items() if any(map(is_chosen, stash.files))}
        undo.stashes = {name: stash for name, stash in chosen.items() if name not in alive}
    return undo


def _add(undo: Undo, path: str, edit: Edit, force: bool) -> None:
    now = undo.now[path]
    if now.equals(edit.before):
        return
    standing = edit.up_to(now)
    part = edit
    if standing and not force:
        part = standing.last_unbroken()
    if not (standing or force):
        undo.skip(path, _CHANGED_AGAIN)
    elif not part.before.is_kept:
        undo.skip(path, f"its earlier content is not in the journal: {_OVER_THE_LIMITS}")
    elif not now.is_kept:
        undo.skip(path, f"what is there now would be lost: {_OVER_THE_LIMITS}")
    else:
        undo.wanted[path] = part.before
        if not part.before.equals(edit.before):
            undo.skipped[path] = _CHANGED_BETWEEN


def carry_out(journal: Journal, undo: Undo, role: str) -> str:
    """Returns the session under which it is logged. Hold the journal's lock, and look before and after."""
    session = f"undo-{os.urandom(8).hex()}"
    paths = list(undo.wanted)
    seen = {path: undo.now[path] for path in paths}
    log.append(journal, Record(Mark.BEGIN, session, session, role=role, paths=paths, seen=seen, undoes=undo.turn.id))
    try:
        _remove_files(journal, undo)  # first: one may stand where a folder has to come back
        _write_files(journal, undo)
        _store_stashes(journal, undo)
    finally:
        log.append(journal, Record(Mark.END, session, session))
    return session


def _remove_files(journal: Journal, undo: Undo) -> None:
    for path in [path for path, version in undo.wanted.items() if not version.exists]:
        try:
            os.unlink(f"{journal.root}/{path}")
        except OSError as error:
            undo.skip(path, error.strerror or str(error))
        with suppress(OSError):
            for folder in files.parents(path):
                os.rmdir(f"{journal.root}/{folder}")


def _write_files(journal: Journal, undo: Undo) -> None:
    for batch in versions.batches({path: each.size for path, each in undo.wanted.items() if each.exists}):
        contents = journal.objects.read(undo.wanted[path].id for path in batch)
        for path in batch:
            try:
                _write(journal.root, path, undo.wanted[path], contents)
            except (OSError, GuardsError) as error:
                undo.skip(path, str(error))


def _write(root: str, path: str, version: Version, contents: dict[str, bytes]) -> None:
    """In one step, so that a kill leaves the file as it was or as it should be."""
    if version.id not in contents:
        raise GuardsError("the journal's copy of it is damaged")
    target = f"{root}/{path}"
    _make_way(root, path)
    if not version.is_link:
        with files.atomic_writer(target, stat.S_IMODE(version.mode)) as file:
            file.write(contents[version.id])
        return
    temporary = files.temporary_beside(target)
    os.symlink(os.fsdecode(contents[version.id]), temporary)
    os.replace(temporary, target)


def _make_way(root: str, path: str) -> None:
    for folder in files.parents(path):
        place = f"{root}/{folder}"
        if os.path.islink(place) or os.path.isfile(place):  # a link would lead the write elsewhere
            raise GuardsError(f"{folder} is no longer a folder")
    target = f"{root}/{path}"
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if os.path.isdir(target) and not os.path.islink(target):
        if any(names for _, _, names in os.walk(target)):
            raise GuardsError("a folder with other files stands in its place")
        for folder, _, _ in os.walk(target, topdown=False):
            os.rmdir(folder)


def _store_stashes(journal: Journal, undo: Undo) -> None:
    for name, stash in reversed(list(undo.stashes.items())):  # each goes on top
        try:
            stashes.put_back(journal.tree.git, journal.objects, name, stash)
        except GuardsError as error:
            undo.skipped[f"the stash {stash.message!r}"] = str(error)
            del undo.stashes[name]
