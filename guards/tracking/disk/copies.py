"""Contents that git does not have, kept for as long as the ledger or a baseline names them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from guards.core.actions import Texts
from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.system import files, state, trees
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.disk import contents


def _folder(tree: WorkTree) -> str:
    return tree.state + "/copies"


def keep(tree: WorkTree, path: str, content: Blob) -> None:
    """Copies the file at `path`. If that fails, as on a full disk, `restore` will say that the content is gone."""
    target = f"{_folder(tree)}/{content.id}"
    if os.path.exists(target):
        return
    source = tree.absolute(path)
    with suppress(OSError), files.atomic_writer(target, state.mode_for(target, is_private=True)) as copy:
        if content.is_link:
            copy.write(os.fsencode(os.readlink(source)))
        else:
            with open(source, "rb") as file:
                shutil.copyfileobj(file, copy)
        if contents.on_disk(tree, path, len(content.id)) != content:
            raise OSError("the file has changed meanwhile")


def write_into(tree: WorkTree, content: Blob, target: BinaryIO, checked_out_as: str = "") -> None:
    """From a copy, or else from git, which applies the filters of the path `checked_out_as`."""
    place = f"{_folder(tree)}/{content.id}"
    held = contents.of_file(place, len(content.id))
    if held and held.id == content.id:  # a crash can leave a copy empty
        with open(place, "rb") as copy:
            shutil.copyfileobj(copy, target)
    elif not tree.git.copy_blob(content.id, target, checked_out_as):
        raise GuardsError(f"the earlier content ({content.id[:10]}) is no longer in {tree.state} or in git")


class Reader:
    """Reads many contents with few git processes. It leaves out those that are gone, or too large for a rule."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._known: dict[str, bytes | None] = {}

    def fetch(self, wanted: Iterable[Blob | None]) -> None:
        names = {each.id for each in wanted if each and not each.is_submodule and each.id not in self._known}
        copied = {name for name in names if os.path.exists(f"{_folder(self._tree)}/{name}")}
        self._known |= dict.fromkeys(names)
        self._known |= {name: contents.small_file(f"{_folder(self._tree)}/{name}") for name in copied}
        self._known |= trees.small_blobs(self._tree.git, names - copied, contents.LARGEST_TEXT)

    def read(self, content: Blob | None) -> bytes | None:
        """No content reads as empty."""
        if content is None or content.is_submodule:
            return b""
        self.fetch([content])
        return self._known[content.id]

    def texts(self, before: Blob | None, after: Blob | None) -> Texts | None:
        self.fetch([before, after])
        old = self.read(before)
        new = self.read(after)
        return None if old is None or new is None else Texts(decode(old), decode(new))


def stored(tree: WorkTree) -> set[str]:
    try:
        return set(os.listdir(_folder(tree)))
    except OSError:
        return set()


def forget(tree: WorkTree, names: Iterable[str]) -> None:
    for name in names:
        files.remove(f"{_folder(tree)}/{name}")
