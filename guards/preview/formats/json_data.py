"""JSON, also with comments and trailing commas."""

from __future__ import annotations

import json
import re
from decimal import Decimal
from typing import Any

from guards.core.text import decode
from guards.preview.formats import keyed
from guards.preview.formats.base import Description

_STRING = r'("(?:\\.|[^"\\])*")'


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=str, strict=False)


def read(data: bytes) -> tuple[Any, bool]:
    """The value, and whether it may hold true or false."""
    text = decode(data)
    return parsed(text), "true" in text or "false" in text


def summary(content: tuple[Any, bool]) -> str:
    return keyed.summary(content[0])


def compare(old: tuple[Any, bool], new: tuple[Any, bool]) -> Description:
    return keyed.compare(old[0], new[0], old[1] or new[1])


def parsed(text: str) -> Any:
    text = text.rstrip("\x1a\0")
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        text = re.sub(rf"{_STRING}|//[^\n]*|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/", r"\1", text)
        return _DECODER.decode(re.sub(rf"{_STRING}|,(?=\s*[\]}}])", r"\1", text))
