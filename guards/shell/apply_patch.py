"""Parses the `*** Begin Patch` format of `apply_patch`, as leniently as Codex does."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum


class PatchAction(StrEnum):
    ADD = "add"  # overwrites a file that exists
    DELETE = "delete"
    UPDATE = "update"


ADD = PatchAction.ADD
DELETE = PatchAction.DELETE
UPDATE = PatchAction.UPDATE

BEGIN = "*** Begin Patch"
_END = "*** End Patch"
_MOVE = "*** Move to:"
_HEADERS = (("*** Add File:", ADD), ("*** Delete File:", DELETE), ("*** Update File:", UPDATE))


@dataclass
class PatchOperation:
    """What the patch does to one file. Paths are as written: absolute, or relative to where the patch is applied."""

    kind: PatchAction
    path: str
    move_to: str = ""  # UPDATE: `path` is removed, and the result overwrites this
    body: list[str] = field(default_factory=list)

    @property
    def content(self) -> str:
        """Return the text of an added file."""
        return "".join(line[1:] + "\n" for line in self.body if line.startswith("+"))

    @property
    def hunks(self) -> list[tuple[str, str, str]]:
        """Return an update's (anchor, old text, new text) triples. Empty old text means an append."""
        groups: list[tuple[str, list[str]]] = [("", [])]
        for line in self.body:
            if line.startswith("@@"):
                groups.append((line[2:].strip(), []))
            elif not line.startswith("***"):
                groups[-1][1].append(line or " ")
        return [(anchor, _hunk_side(lines, " -"), _hunk_side(lines, " +")) for anchor, lines in groups if lines]


def _hunk_side(lines: list[str], marks: str) -> str:
    return "".join(line[1:] + "\n" for line in lines if line[0] in marks)


def parse(text: str, *, trims_names: bool = False) -> list[PatchOperation]:
    """Return the operations of the patch in `text`, ignoring any text around it.

    Codex keeps a second space after a header's colon as part of the name; other hosts trim it.
    """
    operations: list[PatchOperation] = []
    for line in _patch_lines(text):
        current = operations[-1] if operations else None
        updating = _is_update(current)
        # Inside an update an indented header is a context line. Anywhere else it counts.
        marker = line.rstrip() if updating else line.strip()
        if marker == _END:
            break
        if operation := _header(marker, trims_names):
            operations.append(operation)
        elif current and updating and marker.startswith(_MOVE):
            current.move_to = _name(marker[len(_MOVE) :], trims_names)
        elif current:
            current.body.append(line)
    return operations


def _patch_lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").split("\n")  # not splitlines: a form feed ends no line
    return next((lines[index + 1 :] for index, line in enumerate(lines) if line.strip() == BEGIN), [])


def _header(marker: str, trims_names: bool) -> PatchOperation | None:
    for prefix, kind in _HEADERS:
        if marker.startswith(prefix) and marker != prefix:
            return PatchOperation(kind, _name(marker[len(prefix) :], trims_names))
    return None


def _name(rest: str, trims: bool) -> str:
    return rest.strip() if trims else rest.removeprefix(" ")


def _is_update(operation: PatchOperation | None) -> bool:
    return operation is not None and operation.kind == UPDATE
