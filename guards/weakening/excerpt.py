"""Leaves out the functions that a change did not touch, because parsing is most of the comparison's cost.

This goes by indentation alone and can be misled, by code in a string for one. So what is found in an excerpt is only a
reason to read the whole files.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

# A function or a test, from its first decorator to the last line that is indented further or closes a bracket.
_FUNCTION = re.compile(
    r"""^(?P<indent>[ \t]*+)
    (?:(?:@|\#\[|\[[A-Z])[^\n]*+\n(?:(?P=indent)[ \t)\]][^\n]*+\n)*+(?P=indent)){0,40}+
    (?:(?:it|test)(?:\.(?!describe)\w+)*\(
      |(?:(?:public|private|protected|internal|static|async|pub|export|suspend|@Test)[ ])*+
       (?:def|func|function|fn|fun|void|Task)[ ](?:\([^()\n]*\)[ ])?(?P<name>\w+|`))
    [^\n]*+\n
    (?:(?:[ \t]*+\n|(?:\#[ ]|//)[^\n]*+\n)*+(?P=indent)[ \t{][^\n]*+\n|(?P=indent)[)\]}][^\n]*(?:[:{(]|=>)[ \t]*\n)*+
    (?:(?:[ \t]*+\n)*+(?P=indent)[)}][^\n]*+\n)?""",
    re.MULTILINE | re.VERBOSE,
)
_IMPORT = re.compile(r"(?:import|from|use|using) .*|[\w\"./-]+,?|\)|\} from .*")
_GROUP_HEAD = re.compile(r"\b(?:x?describe|class|mod|suite|context)\b.*")
_SKIPS = re.compile(r"(?i)skip|xfail|ignore|disable|enable|explicit|assum|inconclusive|incomplete")
_MAY_DISABLE = re.compile(
    rf"{_SKIPS.pattern}|only|pytestmark|__test__|go:build|\*/|\"{{3}}|'{{3}}|^(?:[@#\[]|if|return)"
)
_SETS_UP = re.compile(r"(?i)set_?up|autouse|before")
_CONSTANT = re.compile(r"\b(\w++)(?:: [^=]{1,80})? :?= (?:[\[\d]|\(|map\[)")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class _Piece:
    lead: str  # the text between the function before and this one
    text: str
    name: str


def excerpts(before: str, after: str) -> tuple[str, str]:
    old, old_end = _pieces(before)
    new, new_end = _pieces(after)
    old_texts = Counter(piece.text for piece in old)
    new_texts = Counter(piece.text for piece in new)
    changed = [piece for piece in old + new if old_texts[piece.text] != new_texts[piece.text]]
    if _may_reach_all_tests(_frame(old, old_end), _frame(new, new_end), changed):
        return before, after
    kept = {piece.text for piece in changed} | {piece.text for piece in old + new if _ends_in_a_string(piece.text)}
    kept |= _helpers(old + new, _changed_lines(before, after))
    kept |= _under_changed_frame(old + new, _leads(old, old_end) ^ _leads(new, new_end))
    kept |= {text for _, text in _places(old) ^ _places(new)}
    return _joined(old, old_end, kept), _joined(new, new_end, kept)


def untouched(before: str, after: str) -> str:
    """The functions that are the same on both sides."""
    old, _ = _pieces(before)
    new, _ = _pieces(after)
    return "".join({piece.text for piece in old} & {piece.text for piece in new})


def _changed_lines(before: str, after: str) -> str:
    old = Counter(before.splitlines())
    new = Counter(after.splitlines())
    return "\n".join((old - new) + (new - old))


def _leads(pieces: list[_Piece], end: str) -> set[tuple[str, ...]]:
    return {tuple(_significant(text)) for text in (*(piece.lead for piece in pieces), end)} - {()}


def _under_changed_frame(pieces: list[_Piece], leads: set[tuple[str, ...]]) -> set[str]:
    """The functions that follow changed code, or that use a number or a table which is defined there."""
    if not leads:
        return set()
    constants = {name for lead in leads for line in lead for name in _CONSTANT.findall(line)}
    return {
        piece.text
        for piece in pieces
        if tuple(_significant(piece.lead)) in leads or not constants.isdisjoint(_WORD.findall(piece.text))
    }


def _helpers(pieces: list[_Piece], text: str) -> set[str]:
    """The functions that `text` names, and those that they name in turn."""
    found: set[str] = set()
    while words := set(_WORD.findall(text)):
        fresh = {piece.text for piece in pieces if piece.name in words} - found
        found |= fresh
        text = "".join(fresh)
    return found


def _may_reach_all_tests(old_frame: Counter[str], new_frame: Counter[str], changed: list[_Piece]) -> bool:
    """Whether something has changed that tests depend on: a mark on a class or a group, or a fixture."""
    if any(map(_MAY_DISABLE.search, (old_frame - new_frame) + (new_frame - old_frame))):
        return True
    return any(_SETS_UP.search(piece.text) and _SKIPS.search(piece.text) for piece in changed)


def _pieces(text: str) -> tuple[list[_Piece], str]:
    text = text.replace("\r\n", "\n") + "\n"
    pieces = []
    at = 0
    for found in _FUNCTION.finditer(text):
        pieces.append(_Piece(text[at : found.start()], found[0], found["name"] or ""))
        at = found.end()
    return pieces, text[at:]


def _ends_in_a_string(text: str) -> bool:
    return any(text.count(quote) % 2 for quote in ('"""', "'''", "`"))


def _significant(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines()]
    return [line for line in lines if line and not line.startswith(("# ", "// ")) and not _IMPORT.fullmatch(line)]


def _frame(pieces: list[_Piece], end: str) -> Counter[str]:
    """The lines outside all functions."""
    return Counter(_significant("".join(piece.lead for piece in pieces) + end))


def _places(pieces: list[_Piece]) -> set[tuple[str, str]]:
    """Each function, with the head of the last class or group that began before it."""
    places = set()
    head = ""
    for piece in pieces:
        if heads := _GROUP_HEAD.findall(piece.lead):
            head = heads[-1]
        places.add((head, piece.text))
    return places


def _joined(pieces: list[_Piece], end: str, kept: set[str]) -> str:
    parts = []
    for piece in pieces:
        parts.append(piece.lead)
        if piece.text in kept:
            parts.append(piece.text)
    return "".join(parts) + end
