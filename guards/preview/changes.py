"""The files that differ between two commits, each described in its own terms."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from guards.core.text import counted
from guards.preview import formats
from guards.preview.formats.base import View, byte_counts
from guards.system import git, trees

LARGEST = 8 << 20
_AT_ONCE = 24 << 20
_KINDS = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(slots=True)
class File:
    path: str
    change: str
    old: str  # object ids; "" where there is none
    new: str
    modes: tuple[str, str]
    old_path: str = ""
    lines: tuple[int, int] | None = None  # added and removed; None if it is not text
    sizes: tuple[int | None, int | None] = (None, None)
    is_read: bool = False
    details: list[str] = field(default_factory=list)
    views: list[View] = field(default_factory=list)

    @property
    def is_submodule(self) -> bool:
        return "160000" in self.modes

    def as_json(self) -> dict[str, object]:
        origin = {"from": self.old_path} if self.old_path else {}
        return {"path": self.path, "change": self.change, "details": self.details, **origin}


def between(root: str, old: str, new: str) -> list[File]:
    """Without details: `describe` adds them."""
    options = ("-r", "-z", "--raw", "--numstat", "-M", "--no-abbrev", "--no-textconv", "--ignore-submodules=none")
    limit = ("-c", f"core.bigFileThreshold={LARGEST}")
    # With an index, git compares each file with the work tree first, which takes twice as long.
    no_index = {"GIT_INDEX_FILE": f"{root}/.git/guards-no-index"} if os.path.isdir(f"{root}/.git") else None
    fields = iter(git.names(root, *limit, "diff-tree", *options, old or trees.empty(root), new, env=no_index))
    found = {}
    for head in fields:
        if head.startswith(":"):
            old_mode, new_mode, before, after, status = head[1:].split()
            origin = next(fields) if status[0] == "R" else ""
            ids = (name if name.strip("0") else "" for name in (before, after))
            file = File(
                next(fields), _KINDS.get(status[0], "replaced"), next(ids), next(ids), (old_mode, new_mode), origin
            )
            found[file.path] = file
        else:
            added, removed, path = head.split("\t", 2)
            path = path or [next(fields), next(fields)][1]
            found[path].lines = None if added == "-" else (int(added), int(removed))
    return list(found.values())


def describe(root: str, files: list[File], with_views: bool = False) -> None:
    sizes = _sizes(root, [name for file in files if not file.is_submodule for name in (file.old, file.new) if name])
    for file in files:
        file.sizes = sizes.get(file.old), sizes.get(file.new)
        file.is_read = _is_worth_reading(file)
    for batch in _batches(files):
        blobs = git.blobs(root, [name for file in batch if file.is_read for name in (file.old, file.new) if name])
        for file in batch:
            told = formats.describe(file.path, blobs.get(file.old), blobs.get(file.new)) if file.is_read else None
            file.details = [*_about_the_entry(file), *(told.details if told else _counts(file))]
            file.views = told.views if told and with_views else []


def _sizes(root: str, names: list[str]) -> dict[str, int]:
    asked = "".join(name + "\n" for name in names).encode()
    rows = (
        git.output(root, "cat-file", "--buffer", "--batch-check=%(objectsize)", stdin=asked).splitlines()
        if names
        else []
    )
    return {name: int(row) for name, row in zip(names, rows, strict=True) if row.isdigit()}


def _is_worth_reading(file: File) -> bool:
    sizes = [size for size in file.sizes if size is not None]
    if not sizes or max(sizes) > LARGEST or file.old == file.new or "120000" in file.modes:
        return False
    return formats.may_know(file.path, min(sizes))


def _batches(files: list[File]) -> Iterator[list[File]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        size += sum(each or 0 for each in file.sizes) if file.is_read else 0
        if size > _AT_ONCE:
            yield batch
            batch, size = [], 0
    yield batch


def _about_the_entry(file: File) -> list[str]:
    found = [f"renamed from {file.old_path}"] if file.old_path else []
    if file.old and file.new and file.modes[0] != file.modes[1]:
        found.append(f"mode {file.modes[0]} -> {file.modes[1]}")
    return found


def _counts(file: File) -> list[str]:
    if file.old == file.new:
        return []
    if file.is_submodule:
        return [f"submodule {file.old[:10] or 'none'} -> {file.new[:10] or 'none'}"]
    if not file.lines or not any(file.lines):
        return [byte_counts(*file.sizes)]
    added, removed = file.lines
    return [
        ", ".join(
            [f"{counted(added, 'line')} added"] * bool(added) + [f"{counted(removed, 'line')} removed"] * bool(removed)
        )
    ]
