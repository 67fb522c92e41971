"""A turn's files, described as preview describes them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from guards.core.errors import GuardsError
from guards.preview import formats
from guards.preview.changes import Changes
from guards.preview.files import File
from guards.system import files
from guards.system.git import join_fields
from guards.system.trees import Blob
from guards.tracking.journal import limits, objects
from guards.tracking.journal.objects import BareGit
from guards.tracking.journal.store import Journal
from guards.tracking.journal.turns import Edit, Turn
from guards.tracking.journal.versions import Version

_NO_ENTRY = "0 " + "0" * 40
_SHA1_DIGITS = 40
_NOT_KEPT = f"not kept: it is over {limits.LARGEST_FILE // limits.MEGABYTE} MB, unreadable, or past the journal's room"


@contextmanager
def describer(journal: Journal) -> Iterator[Describer]:
    with tempfile.TemporaryDirectory(prefix="guards-changes-") as folder:
        objects.make_bare(folder)
        yield Describer(journal, BareGit(folder, journal.tree.invocation.environ))


class Describer:
    """Makes its trees in a scratch repository, which borrows the journal's objects and the user's."""

    def __init__(self, journal: Journal, git: BareGit) -> None:
        self._git = git
        lenders = [journal.objects.folder]
        if len(journal.tree.head()) == _SHA1_DIGITS:
            lenders.append(journal.tree.common_dir + "/objects")
        files.write(git.root + "/objects/info/alternates", os.fsencode("\n".join(lenders) + "\n"))

    def files(self, turn: Turn, role: str = "", most: int | None = None, with_views: bool = False) -> list[File]:
        """The first `most` get their details."""
        edits = turn.edits(role)
        try:
            found = self._described(turn, edits, most, with_views)
        except GuardsError as error:
            return [_plain(path, edit, f"not shown in detail: {error}") for path, edit in edits.items()]
        for file in found:
            writers = [each for path in (file.old_path, file.path) if path in edits for each in edits[path].writers]
            file.writers = list(dict.fromkeys(writers))
        shown = {path for file in found for path in (file.path, file.old_path)}
        found += [_plain(path, edit, _why_unseen(edit)) for path, edit in edits.items() if path not in shown]
        return sorted(found, key=lambda file: file.path)

    def _described(self, turn: Turn, edits: dict[str, Edit], most: int | None, with_views: bool) -> list[File]:
        whole = {path: edit for path, edit in edits.items() if edit.before.is_kept and edit.after.is_kept}
        if not whole:
            return []
        files.remove(self._git.root + "/index")
        if turn.head and any(map(formats.kind_of, whole)):  # a map needs its tileset, and a scene its prefabs
            self._git.run("read-tree", turn.head)
        old = self._tree({path: edit.before for path, edit in whole.items()})
        new = self._tree({path: edit.after for path, edit in whole.items()})
        changes = Changes(self._git, old, new)
        changes.files = [file for file in changes.files if file.path in whole]
        changes.describe(most, with_views)
        return changes.files

    def _tree(self, versions: dict[str, Version]) -> str:
        removals_first = sorted(versions, key=lambda path: versions[path].exists)
        rows = [f"{_entry(versions[path])}\t{path}" for path in removals_first]
        self._git.output("update-index", "-z", "--index-info", stdin=join_fields(rows))
        return self._git.text("write-tree", "--missing-ok")


def _entry(version: Version) -> str:
    return str(Blob(version.mode, version.id).with_git_mode()) if version.exists else _NO_ENTRY


def _why_unseen(edit: Edit) -> str:
    if edit.before.is_kept and edit.after.is_kept:
        return f"mode {edit.before.mode:o} -> {edit.after.mode:o}"
    return _NOT_KEPT


def _plain(path: str, edit: Edit, fact: str) -> File:
    change = "replaced"
    if not edit.before.exists:
        change = "added"
    elif not edit.after.exists:
        change = "deleted"
    return File(path, change, "", "", ("", ""), writers=edit.writers, facts=[fact], details=[fact])
