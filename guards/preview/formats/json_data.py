"""JSON, also with comments and trailing commas."""

from __future__ import annotations

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from guards.preview.formats import keyed
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ONLY_COMMENTS, ONLY_FORMATTING, Description
from guards.preview.formats.values import RawValue
from guards.system import jsonc


def _with_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
    """Build an object that keeps both of two equal keys, because programs differ in which they use."""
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
    return jsonc.loads(text, decoder)


def no_change_remark(old: str, new: str) -> str:
    """Return whether only formatting or also comments differ, as a remark; "" if the data differs."""
    description = Description()
    keyed.DataComparer(description, id_keys=()).compare(
        parse(old, _DUPLICATE_KEY_DECODER), parse(new, _DUPLICATE_KEY_DECODER)
    )
    if description.changes:
        return ""
    if jsonc.comments(old) != jsonc.comments(new):
        return ONLY_COMMENTS
    return ONLY_FORMATTING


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
