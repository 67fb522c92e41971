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


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str, strict=False)


def read(data: bytes) -> Any:
    text = decode(data).rstrip("\x1a\0")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        text = re.sub(rf"{_STRING}|//[^\n]*|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/", r"\1", text)
        return _DECODER.decode(re.sub(rf"{_STRING}|,(?=\s*[\]}}])", r"\1", text))
