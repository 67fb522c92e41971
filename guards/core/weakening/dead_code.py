"""The parts of a test in which an assertion cannot fail it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from guards.core.weakening.blocks import closing, indented_end
from guards.core.weakening.languages import Language

Span = tuple[int, int]
_FAILS_AGAIN = re.compile(r"\b(?:raise|throw|fail|reject|done)\b|\.Fail\b")


def blanked(mask: str, language: Language) -> str:
    spans = _in_indented(mask, language) if language.indented else _in_braced(mask, language)
    for start, end in [*spans, (_dead_from(mask, language), len(mask))]:
        mask = mask[:start] + " " * (end - start) + mask[end:]
    return mask


def _in_indented(mask: str, language: Language) -> Iterator[Span]:
    never = r"(?m)^[ \t]*(?:if(?= (?:False|0):)|with(?= (?:contextlib\.)?suppress\((?:AssertionError|Exception)))"
    yield from ((found.start(), indented_end(mask, found)) for found in re.finditer(never, mask))
    for found in re.finditer(r"(?m)^[ \t]*try(?=:)", mask):
        end = indented_end(mask, found)
        if handler := re.compile(r"[ \t]*except(?=([^:]*):)").match(mask, end + 1):
            body = mask[handler.end() : indented_end(mask, handler)]
            if re.search(language.catches, handler[1]) and not _FAILS_AGAIN.search(body):
                yield found.start(), end


def _in_braced(mask: str, language: Language) -> Iterator[Span]:
    for found in re.finditer(r"\bif\s*\(?\s*(?:false|0)\s*\)?\s*(?=\{)", mask):
        yield found.start(), closing(mask, found.end())
    for found in re.finditer(r"\btry\s*(?=\{)", mask):
        end = closing(mask, found.end())
        if handler := re.compile(r"\s*catch\b([^{]{0,200})(?=\{)").match(mask, end):
            body = mask[handler.end() : closing(mask, handler.end())]
            if re.search(language.catches, handler[1]) and not _FAILS_AGAIN.search(body):
                yield found.start(), end


def _dead_from(mask: str, language: Language) -> int:
    """Where an unconditional `return` ends the test."""
    if language.indented:
        first = re.search(r":[ \t]*\n\s*?([ \t]+)\S", mask)
        found = first and re.search(rf"(?m)^{first[1]}return\b[ \t]*(?:None)?[ \t]*$", mask)
        return found.start() if found else len(mask)
    for found in re.finditer(r"([{;}]|[^)\se][ \t]*\n)\s*return[ \t]*(?:;|\n)", mask):
        if mask.count("{", 0, found.end(1)) - mask.count("}", 0, found.end(1)) == 1:
            return found.end(1)
    return len(mask)
