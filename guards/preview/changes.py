"""The files that differ between two trees, each described in its own terms."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from guards.core.text import pluralize
from guards.preview import formats, unity_checks
from guards.preview.files import File as File
from guards.preview.formats import lfs
from guards.preview.formats.base import FileContent, byte_counts
from guards.preview.store import Store, Tree
from guards.preview.text_diffs import MAX_DIFF_BYTES, TextDiffs
from guards.preview.views import PageBudget
from guards.session.visibility import IsHidden, nothing_hidden
from guards.system.git import Git, GitError

_AT_ONCE = 24 << 20
_MAX_PATHSPECS = 200
_CHANGES = {"A": "added", "D": "deleted", "R": "renamed"}
_LINK = "120000"


class Changes:
    """The files that differ between two tree-ish ids. An `old` of "" is the empty tree; `paths` are git's pathspecs.

    `files` is ready at once, and a caller may drop some of them or set their `writers`. `describe` adds the details.
    All goes through `git.run`, so the objects may lie in a private store. A described file needs that store no more.
    """

    def __init__(
        self, git: Git, old: str, new: str, paths: Sequence[str] = (), is_hidden: IsHidden = nothing_hidden
    ) -> None:
        self._is_hidden = is_hidden
        self._git = git
        self._store = Store(git)
        self._trees = (old or git.empty_tree(), new)
        self._paths = paths
        self._old = Tree(self._store, self._trees[0])
        self._new = Tree(self._store, new)
        self._budget = PageBudget()
        self._absent: list[str] = []
        try:
            self.files = list(_files(self._diff("--raw", "-M", paths)))
        except GitError:  # to find renames git reads content, which a partial clone may lack
            self.files = list(_files(self._diff("--raw", "--no-renames", paths)))

    def _diff(self, form: str, renames: str, paths: Sequence[str]) -> Iterator[str]:
        # With an index, git compares each file with the work tree first, which takes twice as long.
        env = {}
        if os.path.isdir(f"{self._git.root}/.git"):
            env["GIT_INDEX_FILE"] = f"{self._git.root}/.git/guards-no-index"
        command = ("-c", f"core.bigFileThreshold={formats.MAX_FILE_BYTES}", "diff-tree", "-r", "-z", form, renames)
        options = ("--no-abbrev", "--no-textconv", "--ignore-submodules=none")
        return iter(self._git.names(*command, *options, *self._trees, "--", *paths, env=env))

    def describe(self, limit: int | None = None, with_views: bool = False) -> None:
        """Gives the first `most` files their details. `with_views` adds what the page shows: pictures, text diffs."""
        files = self.files[:limit]
        for file in files:
            file.facts = []
            file.details = []
        self._describe_content(self._measured(self._visible(files)), with_views)
        unity_checks.add_warnings(self.files, self._old, self._new)
        for file in files:
            file.facts[:0] = _about_the_entry(file)
            file.details = [*file.warnings, *file.facts, *file.details]

    def _visible(self, files: list[File]) -> list[File]:
        """Return the files with new content that the caller may see."""
        visible = []
        for file in files:
            if any(self._is_hidden(path) for path in (file.path, file.old_path) if path):
                file.facts.append(_not_shown("`readers` hides it from you"))
            elif file.has_new_content:
                visible.append(file)
        return visible

    def _describe_content(self, files: list[File], with_views: bool) -> None:
        with ThreadPoolExecutor(1) as pool:  # git counts lines while Python parses
            counting = pool.submit(self._count_lines, [file for file in files if not formats.kind_of(file.path)])
            self._read(files, with_views)
        counting.result()
        plain = [file for file in files if not file.details and not file.is_in_lfs]
        self._count_lines([file for file in plain if formats.kind_of(file.path)])
        for file in plain:
            file.facts.insert(0, _counts(file))

    def _measured(self, files: list[File]) -> list[File]:
        """Those whose content is in this clone."""
        sizes = self._store.sizes(name for file in files for name in file.ids)
        present = []
        for file in files:
            file.sizes = (sizes.get(file.old), sizes.get(file.new))
            if all(name in sizes for name in file.ids):
                present.append(file)
            else:
                self._absent.append(file.path)
                file.facts.append(_not_shown("its content is not in this clone"))
        return present

    def _read(self, files: list[File], with_views: bool) -> None:
        for batch in _batches([file for file in files if _is_worth_reading(file, with_views)]):
            blobs = self._git.blobs(name for file in batch for name in file.ids)
            diffs = TextDiffs(self._git, self._budget)
            for file in batch:
                self._describe(file, blobs, diffs if with_views else None)
            diffs.add_to_files()

    def _describe(self, file: File, blobs: dict[str, bytes], diffs: TextDiffs | None) -> None:
        old = FileContent(file.old_path or file.path, blobs[file.old], self._old) if file.old else None
        new = FileContent(file.path, blobs[file.new], self._new) if file.new else None
        sides = list(filter(None, (old, new)))
        pointers = [lfs.parse_pointer(side.data) for side in sides]
        if any(pointers) and not self._follow(file, sides, pointers):
            return
        if _LINK not in file.modes:
            self._apply_format(file, old, new, with_views=diffs is not None)
        if diffs:
            diffs.want(file, old, new)

    def _apply_format(self, file: File, old: FileContent | None, new: FileContent | None, with_views: bool) -> None:
        reading = formats.describe(old, new, with_views and not self._budget.is_spent)
        if reading.description:
            file.details = reading.description.lines()
        if reading.problem:
            file.facts.append(_not_shown(reading.problem))
        if with_views:
            file.description = reading.description
            file.views = reading.views

    def _follow(self, file: File, sides: list[FileContent], pointers: list[lfs.LfsPointer | None]) -> bool:
        """Puts the files that LFS holds in the place of their pointers. False unless all could be read."""
        sizes = [pointer.size if pointer else len(side.data) for side, pointer in zip(sides, pointers, strict=True)]
        file.sizes = (sizes[0] if file.old else None, sizes[-1] if file.new else None)
        file.facts.append(f"Git LFS object, {byte_counts(*file.sizes)}")
        file.is_in_lfs = True
        if not _is_worth_reading(file, with_views=True):
            return False
        for side, pointer in zip(sides, pointers, strict=True):
            data = self._store.held(pointer) if pointer else side.data
            if data is None:
                file.views = ["Git LFS has not fetched its content to this machine."]
                return False
            side.data = data
        return True

    def _count_lines(self, files: list[File]) -> None:
        if not files:
            return
        if len(files) <= _MAX_PATHSPECS:
            paths = [f":(literal){path}" for file in files for path in (file.path, file.old_path) if path]
        else:
            paths = [*self._paths, *(f":(exclude,literal){path}" for path in self._absent)]
        renames = "-M" if any(file.old_path for file in files) else "--no-renames"
        counts = dict(_line_counts(self._diff("--numstat", renames, paths)))
        for file in files:
            file.lines = counts.get(file.path)


def _line_counts(fields: Iterator[str]) -> Iterator[tuple[str, tuple[int, int]]]:
    for head in fields:
        added, removed, path = head.split("\t", 2)
        if not path:  # a rename: both of its names follow
            next(fields)
            path = next(fields)
        if added != "-":
            yield path, (int(added), int(removed))


def _files(fields: Iterator[str]) -> Iterator[File]:
    for head in fields:
        old_mode, new_mode, old, new, status = head[1:].split()
        change = _CHANGES.get(status[0], "replaced")
        old_path = next(fields) if change == "renamed" else ""
        if change == "added":
            old = ""
        elif change == "deleted":
            new = ""
        yield File(next(fields), change, old, new, (old_mode, new_mode), old_path)


def _is_worth_reading(file: File, with_views: bool) -> bool:
    """For a file that is too large, this also adds the fact."""
    sizes = [size for size in file.sizes if size is not None]
    kind = formats.kind_of(file.path)
    if kind is None:
        could_be_a_pointer = min(sizes) in lfs.POINTER_SIZES and max(sizes) <= formats.MAX_FILE_BYTES
        return could_be_a_pointer or (with_views and max(sizes) <= MAX_DIFF_BYTES)
    if max(sizes) > kind.max_bytes:
        file.facts.append(_not_shown(f"it is too large, over the limit of {kind.max_bytes // formats.MEGABYTE} MB"))
        return False
    return True


def _not_shown(reason: str) -> str:
    return f"not shown in detail: {reason}"


def _batches(files: list[File]) -> Iterator[list[File]]:
    batch = []
    size = 0
    for file in files:
        batch.append(file)
        size += (file.sizes[0] or 0) + (file.sizes[1] or 0)
        if size > _AT_ONCE:
            yield batch
            batch = []
            size = 0
    yield batch


def _about_the_entry(file: File) -> list[str]:
    found = []
    if file.old_path:
        found.append(f"renamed from {file.old_path}")
    if file.old and file.new and file.modes[0] != file.modes[1]:
        found.append(f"mode {file.modes[0]} -> {file.modes[1]}")
    if file.is_submodule and file.old != file.new:
        found.append(f"submodule {file.old[:10] or 'none'} -> {file.new[:10] or 'none'}")
    return found


def _counts(file: File) -> str:
    added, removed = file.lines or (0, 0)
    found = []
    if added:
        found.append(f"{pluralize(added, 'line')} added")
    if removed:
        found.append(f"{pluralize(removed, 'line')} removed")
    return ", ".join(found) or byte_counts(*file.sizes)
