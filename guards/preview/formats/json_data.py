"""JSON, also with comments and trailing commas."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from typing import Any

from guards.core.text import decode
from guards.preview.formats.keyed import compare, summary

__all__ = ["compare", "read", "summary"]

_STRING = r'("(?:\\.|[^"\\])*")'


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a change to the first of two equal keys would not show")
    return found


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str, object_pairs_hook=_unique, strict=False)


def read(data: bytes) -> Any:
    text = decode(data).rstrip("\x1a\0")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        text = re.sub(rf"{_STRING}|//[^\n]*|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/", r"\1", text)
        return _DECODER.decode(re.sub(rf"{_STRING}|,(?=\s*[\]}}])", r"\1", text))
