"""Decodes, escapes and formats users' text."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Sequence

REPLACEMENT_CHARACTER = "\ufffd"  # what `decode` makes of a stray byte
_CONTROL_CHARACTERS = "[\x00-\x1f\x7f-\x9f\ud800-\udfff\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"


def decode(data: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, and normalise line ends. An invalid byte becomes U+FFFD."""
    text = data.decode(json.detect_encoding(data), errors)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def escape_controls(text: str, keep: str = "") -> str:
    """Escape the characters that a terminal would interpret, except those in `keep`."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL_CHARACTERS, lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def shell_quote(word: str) -> str:
    """Quote one shell word. `shlex` would also quote every letter beyond ASCII."""
    return word if re.fullmatch(r"[\w@%+=:,./-]+", word) else shlex.quote(word)


def as_arguments(paths: Iterable[str]) -> str:
    """Quote paths for a command that the reader may paste."""
    return " ".join(shell_quote("./" + path if path.startswith("-") else path) for path in paths)


def pluralize(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}es" if noun.endswith(("ch", "sh", "s")) else f"{number} {noun}s"


def join_limited(items: Sequence[str], limit: int = 8) -> str:
    """Join the first `limit` items with commas, and count the rest."""
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
