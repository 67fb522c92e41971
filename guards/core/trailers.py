"""Reads and writes the commit trailers that tell a push and CI who wrote what."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from guards.core import roles, sieves, squashes
from guards.core.squashes import Paragraph

AGENT_ROLE = "Agent-Role"
CHANGED_BY = "Changed-By"
APPROVED_CHANGE = "Approved-Change"

MAX_UNGROUPED_LINES = 10
MIN_GROUP_SIZE = 4

_PREFIXES = tuple(f"{key.lower()}:" for key in (AGENT_ROLE, CHANGED_BY, APPROVED_CHANGE))
_GROUP = r"(.+) \((\d{1,9}) (other )?files(?:, sieve ([\w-]+))?\)"


class FileGroup(NamedTuple):
    """A `Changed-By` line for the files that a commit changes in one folder."""

    writer: str
    folder: str  # with a slash at both ends
    size: int
    is_remainder: bool = False  # it leaves out the files that another line names
    sieve: str = ""

    def contains(self, path: str) -> bool:
        if not _is_below(self.folder, path):
            return False
        return not self.sieve or sieves.selects(self.sieve, self.folder, path)


@dataclass(frozen=True)
class Provenance:
    """What a commit's trailers say. For a squash it sums up the `parts`, and has the role of the last agent."""

    role: str = roles.HUMAN
    changed_by: dict[str, list[str]] = field(default_factory=dict)
    groups: tuple[FileGroup, ...] = ()
    approvals: frozenset[str] = frozenset()
    parts: tuple[Provenance, ...] = ()
    is_inferred: bool = False  # no hook saw the commit: its role comes from its author, or from `--role`

    @property
    def names_writers(self) -> bool:
        return self.role != roles.HUMAN or bool(self.changed_by or self.groups)

    @property
    def all_writers(self) -> set[str]:
        found = {self.role}
        found.update(part.role for part in self.parts)
        found.update(group.writer for group in self.groups)
        return found.union(*self.changed_by.values())

    @property
    def has_persons_part(self) -> bool:
        """Whether it is a squash that holds a person's commit, other than an approval."""
        return any(part.role == roles.HUMAN and not part.approvals for part in self.parts)

    def named_writers(self, path: str) -> list[str]:
        """Return the writers that `Changed-By` lines give the path."""
        grouped = [group.writer for group in self._groups_of(path)]
        return list(dict.fromkeys([*self.changed_by.get(path, ()), *grouped]))

    def _groups_of(self, path: str) -> list[FileGroup]:
        containing = [group for group in self.groups if group.contains(path)]
        exact = [group for group in containing if not group.is_remainder]
        return exact if exact or path in self.changed_by else containing

    def writers(self, path: str) -> list[str]:
        """Return who wrote the path or, for a squash, all who may have. `authorship.writers` narrows that down."""
        if self.parts and path not in self.changed_by:
            return list(dict.fromkeys(writer for part in self.parts for writer in part.writers(path)))
        return self.named_writers(path) or [self.role]

    def without_outgrown_groups(self, paths: Collection[str]) -> Provenance:
        """Drop all groups if one contains more of `paths` than it says: a file was then added without the gate."""
        if self.parts or not self.groups:
            return self
        sizes = Counter(group for path in paths for group in self._groups_of(path))
        if all(size <= group.size for group, size in sizes.items()):
            return self
        return replace(self, groups=())


def format_lines(role: str, writers: Mapping[str, list[str]]) -> list[str]:
    """Return the trailers of a commit by `role`. `writers` has every path of the commit, so that groups are exact."""
    named = {path for path in writers if writers[path] != [role]}
    groups: list[FileGroup] = []
    if sum(len(writers[path]) for path in named) > MAX_UNGROUPED_LINES:
        groups, named = _group_by_folder(role, writers)
    lines = [] if role == roles.HUMAN else [f"{AGENT_ROLE}: {_quote_if_needed(role)}"]
    lines += [_changed_by(writer, _quote_if_needed(path)) for path in sorted(named) for writer in writers[path]]
    return lines + [_changed_by(group.writer, _format_group(group)) for group in groups]


def _group_by_folder(role: str, writers: Mapping[str, list[str]]) -> tuple[list[FileGroup], set[str]]:
    """Return the groups, and the paths that still need a line of their own.

    Where writers share a folder, the one with the most files gets the remainder, and the others' paths are listed.
    """
    by_writers: dict[tuple[str, ...], set[str]] = {}
    for path in sorted(writers):
        by_writers.setdefault(tuple(writers[path]), set()).add(path)
    committers_paths = by_writers.pop((role,), set())
    groups: list[FileGroup] = []
    named: set[str] = set()
    for names, paths in sorted(by_writers.items(), key=lambda item: -len(item[1])):
        folder = posixpath.commonpath([posixpath.dirname("/" + path) for path in paths]).rstrip("/") + "/"
        others = {path for path in writers if _is_below(folder, path)} - paths
        is_taken = any(group.is_remainder and _overlap(group.folder, folder) for group in groups)
        if len(paths) < MIN_GROUP_SIZE or (others and is_taken) or len(others & committers_paths) >= len(paths):
            named |= paths
        else:
            groups += [FileGroup(name, folder, len(paths), is_remainder=bool(others)) for name in names]
            named |= others & committers_paths
    return groups, named


def _overlap(first_folder: str, second_folder: str) -> bool:
    return first_folder.startswith(second_folder) or second_folder.startswith(first_folder)


def _is_below(folder: str, path: str) -> bool:
    return f"/{path}".startswith(folder)


def _changed_by(writer: str, what: str) -> str:
    name = _quote(writer) if " " in writer else _quote_if_needed(writer)
    return f"{CHANGED_BY}: {name} {what}"


def _format_group(group: FileGroup) -> str:
    """Format a folder's trailer value. No path in git starts with a slash, so a group is never taken for a file."""
    noun = "other files" if group.is_remainder else "files"
    return f"{_quote_if_needed(group.folder)} ({group.size} {noun})"


def is_trailer(line: str) -> bool:
    return line.lower().startswith(_PREFIXES)


def is_approval(line: str) -> bool:
    return line.lower().startswith(APPROVED_CHANGE.lower() + ":")


def parse(message: str, is_by_a_forge: bool = False) -> Provenance:
    """Read our trailers from any paragraph of a message, since other tools append paragraphs of their own."""
    message = message.replace("\r\n", "\n")
    if not _mentions_trailers(message):
        return Provenance()
    text, _, last = message.rstrip().rpartition("\n\n")
    if text and not _mentions_trailers(text) and "\n* " not in text and _has_trailers(last.split("\n")):
        return _parse_single(last)
    title, *body = squashes.paragraphs(message)
    if any(map(_has_trailers, body)):
        return _combine(_parse_body(body, is_by_a_forge or squashes.looks_like_forge_squash([title, *body])))
    if quoted := squashes.split_git_squash(message):
        return _combine([part for each in map(_parse_single, quoted) for part in each.parts or [each]])
    return replace(_parse_block(title), approvals=frozenset())  # the message was empty, but for the trailers


def _mentions_trailers(text: str) -> bool:
    lowered = text.lower()
    return any(prefix in lowered for prefix in _PREFIXES)


def _has_trailers(paragraph: Paragraph) -> bool:
    return any(map(is_trailer, paragraph))


@lru_cache(maxsize=256)  # most commits of a long range end in the same few lines
def _parse_single(text: str) -> Provenance:
    return _combine(_parse_blocks(squashes.paragraphs(text)))


def _parse_body(body: list[Paragraph], is_forge_squash: bool) -> list[Provenance]:
    """Return one item for each commit that the message's body was joined from."""
    before, *sections = squashes.split_at_bullets(body)
    continues_after_trailers = any(_has_trailers(each) for section in sections[:-1] for each in section)
    if not sections or not (is_forge_squash or continues_after_trailers):
        return _parse_blocks(body)
    if any(map(_has_trailers, before)):
        sections.insert(0, before)
    return [part for section in sections for part in _parse_blocks(section)]


def _parse_blocks(paragraphs: list[Paragraph]) -> list[Provenance]:
    """Read each block of trailers. There are several after a rebase that squashed without our hooks."""
    blocks = [_parse_block(each) for each in paragraphs if _has_trailers(each)]
    if any(block.role != roles.HUMAN for block in blocks):  # only a person approves
        return [replace(block, approvals=frozenset()) for block in blocks if block.names_writers]
    return blocks or [Provenance()]


def _combine(parts: list[Provenance]) -> Provenance:
    if len(parts) == 1:
        return parts[0]
    role = roles.HUMAN
    changed_by: dict[str, list[str]] = {}
    for part in parts:
        if part.role != roles.HUMAN:
            role = part.role
        for path, writers in part.changed_by.items():
            changed_by[path] = list(dict.fromkeys([*changed_by.get(path, ()), *writers]))
    groups = tuple(group for part in parts for group in part.groups)
    approvals = frozenset(mark for part in parts for mark in part.approvals)
    return Provenance(role, changed_by, groups, approvals, tuple(parts))


def _parse_block(lines: Iterable[str]) -> Provenance:
    role = roles.HUMAN
    changed_by: dict[str, list[str]] = {}
    groups = []
    approvals: set[str] = set()
    for line in filter(is_trailer, lines):
        key, _, value = line.partition(":")
        writer, what = _split_writer(value.strip())
        if key.lower() == AGENT_ROLE.lower():
            role = _unquote(value.strip()) or role
        elif key.lower() == APPROVED_CHANGE.lower():
            approvals.update(value.split())
        elif group := _parse_group(writer, what):
            groups.append(group)
        elif what:
            changed_by.setdefault(_unquote(what), []).append(writer)
    return Provenance(role, changed_by, tuple(groups), frozenset(approvals))


def _split_writer(value: str) -> tuple[str, str]:
    end = value.find('" ') + 1 if value.startswith('"') else value.find(" ")
    if end <= 0:
        return value, ""
    return _unquote(value[:end]), value[end:].strip()


def _parse_group(writer: str, text: str) -> FileGroup | None:
    found = text.startswith(("/", '"/')) and re.fullmatch(_GROUP, text)
    if not found:
        return None
    folder, size, other, sieve = found.groups("")
    return FileGroup(writer, _unquote(folder), int(size), bool(other), sieve)


def _quote_if_needed(text: str) -> str:
    """Quote text that would not survive as part of one line."""
    if text.isprintable() and text == text.strip() and not text.startswith('"'):
        return text
    return _quote(text)


def _quote(text: str) -> str:
    """Quote as git quotes paths."""
    return '"' + "".join(map(_escape_byte, text.encode(errors="surrogateescape"))) + '"'


def _escape_byte(byte: int) -> str:
    if ord(" ") < byte <= ord("~") and byte not in b'"\\':
        return chr(byte)
    return f"\\{byte:03o}"


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    try:
        data = text[1:-1].encode(errors="surrogateescape").decode("unicode_escape").encode("latin-1")
    except UnicodeError:
        return text
    return data.decode(errors="surrogateescape")
