"""Brace expansion of a shell word: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

from guards.core.wildcards import expand_braces
from guards.shell.effects import UNKNOWN
from guards.shell.syntax import WordPart, quoted_text, unquoted

MAX_WORDS = 500
MAX_WORD_LENGTH = 1000
MAX_SEQUENCE = 50

# Quoted and substituted parts take no part in the expansion. Each is replaced by its index between two NULs, which no
# command contains. Index 0 is the unknown rest of a long sequence.
_MASK = "\0{}\0"


def expand(parts: list[WordPart]) -> list[list[WordPart]]:
    """Return the parts of each word that results."""
    masked = [quoted_text(UNKNOWN), *parts]
    text = "".join(part.text if part.is_unquoted_text else _MASK.format(index) for index, part in enumerate(parts, 1))
    if len(text) > MAX_WORD_LENGTH:
        return [masked]
    words = expand_braces(text, MAX_WORDS, _sequence)
    if len(words) > MAX_WORDS:
        words.append(_MASK.format(0))
    return [_unmask(word, masked) for word in words]


def _unmask(word: str, masked: list[WordPart]) -> list[WordPart]:
    return [masked[int(piece)] if at % 2 else unquoted(piece) for at, piece in enumerate(word.split("\0")) if piece]


def _sequence(text: str) -> list[str]:
    """Expand `1..3` or `a..c`. Return [] for any other text."""
    first, _, last = text.partition("..")
    if first.isdecimal() and last.isdecimal():
        return _numbers(first, last)
    if len(first) == len(last) == 1 and (first + last).isalpha() and text.isascii():
        low, high = sorted((ord(first), ord(last)))
        return [chr(code) for code in range(low, high + 1)]
    return []


def _numbers(first: str, last: str) -> list[str]:
    low, high = sorted((int(first), int(last)))
    width = len(first) if first.startswith("0") else 0
    items = [str(number).zfill(width) for number in range(low, min(high, low + MAX_SEQUENCE) + 1)]
    if high > low + MAX_SEQUENCE:
        items.append(_MASK.format(0))
    return items
