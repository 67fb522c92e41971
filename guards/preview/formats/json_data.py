"""JSON, also with comments and trailing commas."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from guards.preview.formats import keyed
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ONLY_COMMENTS, ONLY_FORMATTING, Description
from guards.preview.formats.values import RawValue

# A string or comment that is left open matches to the end. Otherwise each of its quotes would start another search.
_STRING = r'("(?:\\.|[^"\\]++)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)\*/)|(/\*(?s:.*))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def _with_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
    """Programs differ in which of two equal keys they take, so both are kept."""
    found: dict[Any, Any] = dict(pairs)
    if len(found) < len(pairs):
        found = {}
        for key, value in pairs:
            found[keyed.unique_key(key, found)] = value
    return found


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=RawValue, strict=False)
_DUPLICATE_KEY_DECODER = json.JSONDecoder(
    parse_float=Decimal, parse_constant=RawValue, strict=False, object_pairs_hook=_with_repeated_keys
)


@dataclass(slots=True)
class JsonDocument:
    text: str
    value: Any


def parse(text: str, decoder: json.JSONDecoder = _DECODER) -> Any:
    text = text.rstrip("\x1a\0")
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        return decoder.decode(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1\3", text)))


def no_change_remark(old: str, new: str) -> str:
    """What is certain of two texts in which a format found no change, or "" if their data does differ."""
    description = Description()
    keyed.DataComparer(description, id_keys=()).compare(
        parse(old, _DUPLICATE_KEY_DECODER), parse(new, _DUPLICATE_KEY_DECODER)
    )
    if description.changes:
        return ""
    if _comments(old) != _comments(new):
        return ONLY_COMMENTS
    return ONLY_FORMATTING


def _comments(text: str) -> list[str]:
    return [comment for _, comment, _ in _COMMENT.findall(text) if comment]


def _has_booleans(text: str) -> bool:
    return "true" in text or "false" in text


def read(source: FileContent) -> JsonDocument:
    return JsonDocument(source.text, parse(source.text))


def summary(document: JsonDocument) -> str:
    return keyed.summary(document.value)


def compare(old: JsonDocument, new: JsonDocument) -> Description:
    description = Description()
    comparer = keyed.DataComparer(description, has_booleans=_has_booleans(old.text) or _has_booleans(new.text))
    comparer.compare(old.value, new.value)
    if not description.changes:
        comparer.compare(parse(old.text, _DUPLICATE_KEY_DECODER), parse(new.text, _DUPLICATE_KEY_DECODER))
    if not description.changes:
        description.no_change_remark = no_change_remark(old.text, new.text)
    return description
