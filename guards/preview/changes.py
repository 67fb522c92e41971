"""Lists the files that differ between two trees, and describes each in the terms of its format."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache

from guards.core.errors import describe_error
from guards.core.text import pluralize
from guards.preview import formats, references
from guards.preview.files import File
from guards.preview.formats import lfs
from guards.preview.formats.base import FileContent, byte_counts
from guards.preview.references import unity_meta_files
from guards.preview.store import BlobStore, ProjectTree, RelatedRepositories, RepositoryVersion, batches
from guards.preview.text_diffs import TextDiffs
from guards.preview.views import PageBudget
from guards.session.visibility import IsHidden, nothing_hidden
from guards.system.git import Git, GitError, join_fields, split_nul

_MAX_PATHSPECS = 200
_MAX_UNKNOWN_BYTES = 4 * formats.MEGABYTE  # of a file with an unknown suffix, which is read in case it is JSON or XML
_CHANGES = {"A": "added", "D": "deleted", "R": "renamed"}
_SYMLINK = "120000"
_SUFFIX = re.compile(r"\.\w+\Z|\Z")


class Changes:
    """The files that differ between two tree-ish ids. An `old` of "" is the empty tree; `paths` are git's pathspecs.

    `files` is ready at once, and a caller may drop some of them or set their `writers`. `describe` adds the details.
    Everything goes through `git.run`, so the objects may be in a private store, which a described file no longer needs.
    `find_related` is called only if a file refers to others.
    """

    def __init__(
        self,
        git: Git,
        old: str,
        new: str,
        paths: Sequence[str] = (),
        is_hidden: IsHidden = nothing_hidden,
        find_related: Callable[[], RelatedRepositories] = RelatedRepositories,
    ) -> None:
        self._git = git
        self._store = BlobStore(git, is_hidden)
        self._trees = (old or git.empty_tree(), new)
        self._paths = paths
        find_related = cache(find_related)
        self._old, self._new = (ProjectTree(RepositoryVersion(self._store, tree), find_related) for tree in self._trees)
        self._budget = PageBudget()
        self._absent: list[str] = []
        try:
            self.files = list(_parse_raw(self._diff("--raw", "-M", paths)))
        except GitError:  # to find renames git reads content, which a partial clone may lack
            self.files = list(_parse_raw(self._diff("--raw", "--no-renames", paths)))

    def _diff(self, form: str, renames: str, paths: Sequence[str]) -> Iterator[str]:
        # With an index, git compares each file with the work tree first, which takes twice as long.
        env = {}
        if os.path.isdir(f"{self._git.root}/.git"):
            env["GIT_INDEX_FILE"] = f"{self._git.root}/.git/guards-no-index"
        command = ("-c", f"core.bigFileThreshold={formats.MAX_FILE_BYTES}", "diff-tree", "-r", "-z", form, renames)
        options = ("--no-abbrev", "--no-textconv", "--ignore-submodules=none")
        return iter(self._git.names(*command, *options, *self._trees, "--", *paths, env=env))

    def describe(self, limit: int | None = None, with_views: bool = False) -> None:
        """Give the first `limit` files their details. `with_views` adds what the page shows: pictures, text diffs."""
        files = self.files[:limit]
        self._describe_contents(self._visible(files), with_views)
        for file in files:
            file.facts[:0] = _entry_facts(file)
            file.details[:0] = file.facts
        unity_meta_files.add_warnings(self.files, self._old, self._new)

    def check_references(self) -> None:
        """Warn of the references that the change breaks, in all files. Call it after `describe`."""
        try:
            references.add_warnings(self.files, self._old, self._new)
        except (GitError, RecursionError) as error:  # a damaged object or file must not stop a push
            self.files[0].warn(f"references were not checked: {describe_error(error)}")

    def _visible(self, files: list[File]) -> list[File]:
        """Return the files with new content that the caller may see."""
        visible = []
        for file in files:
            if any(map(self._store.is_hidden, file.paths)):
                file.facts.append(_not_shown("`readers` hides it from you"))
            elif file.has_new_content:
                visible.append(file)
        return visible

    def _with_sizes(self, files: list[File]) -> list[File]:
        """Set each file's sizes, and return those whose content is in this clone."""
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

    def _describe_contents(self, files: list[File], with_views: bool) -> None:
        with ThreadPoolExecutor(1) as pool:  # git works while Python parses
            filters = pool.submit(self._filters, files)
            files = self._with_sizes(files)
            counting = pool.submit(self._count_lines, [file for file in files if not formats.file_type_of(file.path)])
            for batch in batches([file for file in files if _should_read(file)], _total_size):
                self._describe_batch(batch, filters.result(), with_views)
        counting.result()
        undescribed = [file for file in files if not file.details and not file.is_in_lfs]
        self._count_lines([file for file in undescribed if formats.file_type_of(file.path)])
        for file in undescribed:
            file.facts.insert(0, _counts(file))

    def _filters(self, files: list[File]) -> dict[str, str]:
        """Return the git filter of each file that has one, other than LFS."""
        if not files:
            return {}
        paths = join_fields(file.path for file in files)
        buffered = {"GIT_FLUSH": "0"}  # or git writes each path's answer by itself
        fields = split_nul(self._git.run("check-attr", "-z", "--stdin", "filter", stdin=paths, env=buffered).out)
        filters = zip(fields[::3], fields[2::3], strict=True)
        return {path: name for path, name in filters if name not in ("unspecified", "unset", "set", "lfs")}

    def _describe_batch(self, files: list[File], filters: dict[str, str], with_views: bool) -> None:
        diffs = TextDiffs(self._git, self._budget)
        with closing(self._store.stream([name for file in files for name in file.ids])) as contents:
            for file in files:
                old = FileContent(file.old_path or file.path, next(contents), self._old) if file.old else None
                new = FileContent(file.path, next(contents), self._new) if file.new else None
                self._describe_file(file, old, new, diffs if with_views else None, filters.get(file.path))
        diffs.add_to_files()

    def _describe_file(
        self,
        file: File,
        old: FileContent | None,
        new: FileContent | None,
        diffs: TextDiffs | None,
        filter_name: str | None,
    ) -> None:
        could_be_in_lfs = (old and old.data.startswith(b"version ")) or (new and new.data.startswith(b"version "))
        if could_be_in_lfs and not self._resolve_lfs(file, [side for side in (old, new) if side]):
            return
        if _SYMLINK not in file.modes:
            result = formats.describe(old, new, diffs is not None and not self._budget.is_spent)
            _apply_result(file, result, filter_name)
        if diffs:
            diffs.request(file, old, new)

    def _resolve_lfs(self, file: File, sides: list[FileContent]) -> bool:
        """Replace LFS pointers with the files that they stand for. Return False if one cannot be read."""
        pointers = [lfs.parse_pointer(side.data) for side in sides]
        if not any(pointers):
            return True
        sizes = [pointer.size if pointer else len(side.data) for side, pointer in zip(sides, pointers, strict=True)]
        file.sizes = (sizes[0] if file.old else None, sizes[-1] if file.new else None)
        file.facts.append(f"Git LFS object, {byte_counts(*file.sizes)}")
        file.is_in_lfs = True
        if not _should_read(file):
            return False
        for side in sides:
            data = self._store.through_lfs(side.data)
            if data is None:
                file.views = ["Git LFS has not fetched its content to this machine."]
                return False
            side.data = data
        return True

    def _count_lines(self, files: list[File]) -> None:
        if not files:
            return
        names = [path for file in files for path in file.paths]
        suffixes = {_SUFFIX.findall(path)[0] for path in names}
        if len(files) <= _MAX_PATHSPECS:
            paths = [f":(literal){path}" for path in names]
        else:  # the command line has a limit, so git counts some other files too
            paths = ["*" + suffix for suffix in suffixes] if len(suffixes) <= _MAX_PATHSPECS else []
            paths += [f":(exclude,literal){path}" for path in self._absent]
        renames = "-M" if any(file.old_path for file in files) else "--no-renames"
        counts = dict(_parse_numstat(self._diff("--numstat", renames, paths)))
        for file in files:
            file.lines = counts.get(file.path)


def _apply_result(file: File, result: formats.FormatResult, filter_name: str | None) -> None:
    file.description = result.page_description
    file.views = result.views
    if result.description:
        file.details = result.description.lines()
    if result.note:
        file.facts.append(result.note)
    if filter_name:
        # The filter is not run: a page or a CI log must not show what the repository keeps encrypted.
        stored = f"git stores it through the filter {filter_name}"
        file.facts.append(f"{stored}, and this is the stored form" if result.description else _not_shown(stored))
    elif result.problem:
        file.facts.append(_not_shown(result.problem))


def _parse_numstat(fields: Iterator[str]) -> Iterator[tuple[str, tuple[int, int]]]:
    for head in fields:
        added, removed, path = head.split("\t", 2)
        if not path:  # a rename: both of its names follow
            next(fields)
            path = next(fields)
        if added != "-":
            yield path, (int(added), int(removed))


def _parse_raw(fields: Iterator[str]) -> Iterator[File]:
    for head in fields:
        old_mode, new_mode, old, new, status = head[1:].split()
        change = _CHANGES.get(status[0], "replaced")
        old_path = next(fields) if change == "renamed" else ""
        if change == "added":
            old = ""
        elif change == "deleted":
            new = ""
        yield File(next(fields), change, old, new, (old_mode, new_mode), old_path)


def _total_size(file: File) -> int:
    return (file.sizes[0] or 0) + (file.sizes[1] or 0)


def _should_read(file: File) -> bool:
    """Return whether a file is within its type's size limit. If it is not, say so in its facts."""
    size = max(file.sizes[0] or 0, file.sizes[1] or 0)
    file_type = formats.file_type_of(file.path)
    if file_type is None:
        return size <= _MAX_UNKNOWN_BYTES
    if size > file_type.max_bytes:
        limit = file_type.max_bytes // formats.MEGABYTE
        file.facts.append(_not_shown(f"it is too large, over the limit of {limit} MB"))
    return size <= file_type.max_bytes


def _not_shown(reason: str) -> str:
    return f"not shown in detail: {reason}"


def _entry_facts(file: File) -> list[str]:
    """Describe what changed about a file's name, mode or submodule commit."""
    facts = []
    if file.old_path:
        facts.append(f"renamed from {file.old_path}")
    if file.old and file.new and file.modes[0] != file.modes[1]:
        facts.append(f"mode {file.modes[0]} -> {file.modes[1]}")
    if file.is_submodule and file.old != file.new:
        facts.append(f"submodule {file.old[:10] or 'none'} -> {file.new[:10] or 'none'}")
    return facts


def _counts(file: File) -> str:
    added, removed = file.lines or (0, 0)
    counts = []
    if added:
        counts.append(f"{pluralize(added, 'line')} added")
    if removed:
        counts.append(f"{pluralize(removed, 'line')} removed")
    return ", ".join(counts) or byte_counts(*file.sizes)
