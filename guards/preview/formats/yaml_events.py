"""Builds plain data from libyaml's events, without recursion and with a limit on what aliases expand to."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import yaml

from guards.preview.formats import keyed
from guards.preview.formats.base import FormatError
from guards.preview.formats.values import Tagged

_PARSER: Any = getattr(getattr(yaml, "cyaml", None), "CParser", yaml.BaseLoader)  # PyYAML can be built without libyaml
_STARTS = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
_ENDS = (yaml.MappingEndEvent, yaml.SequenceEndEvent)
_MAX_DEPTH = 150
_MAX_ALIASED_VALUES = 1_000_000


class YamlBuilder:
    """Parses YAML. `plain` converts each unquoted scalar, and `mapping` may replace each finished mapping."""

    def __init__(self, plain: Callable[[str], Any], mapping: Callable[[keyed.Fields], Any] | None = None) -> None:
        self._plain = plain
        self._mapping = mapping
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._repeated = 0

    def documents(self, text: str) -> list[Any]:
        items: list[Any] = []
        parents: list[tuple[list[Any], Any]] = []
        for event in iter(_PARSER(text).get_event, None):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                value = event.value if event.style else self._plain(event.value)
            elif kind in _STARTS:
                parents.append((items, event))
                items = []
                if len(parents) > _MAX_DEPTH:
                    raise FormatError("it is nested too deeply")
                continue
            elif kind in _ENDS:
                value = self._finished(items) if kind is yaml.MappingEndEvent else items
                items, event = parents.pop()
            else:
                if kind is yaml.AliasEvent:
                    items.append(self._resolve_alias(event.anchor))
                continue
            items.append(self._with_properties(event, value) if event.tag or event.anchor else value)
        return items

    def _resolve_alias(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise FormatError(f"the alias *{anchor} refers to itself or to nothing")
        value, size = self._anchors[anchor]
        self._repeated += size
        if self._repeated > _MAX_ALIASED_VALUES:
            raise FormatError(f"its aliases expand to over {_MAX_ALIASED_VALUES:,} values")
        return value

    def _with_properties(self, event: Any, value: Any) -> Any:
        if event.tag:
            written = event.value if isinstance(event, yaml.ScalarEvent) else value
            value = Tagged(event.tag.replace("tag:yaml.org,2002:", "!!"), written)
        if event.anchor:
            self._anchors[event.anchor] = (value, _size(value))
        return value

    def _finished(self, items: list[Any]) -> Any:
        keys = items[::2]
        try:
            found = dict(zip(keys, items[1::2], strict=True))
        except TypeError:
            raise FormatError("it has a list or a mapping as a key") from None
        if len(found) < len(keys):
            found = {}
            for key, value in zip(keys, items[1::2], strict=True):
                found[keyed.unique_key(key, found)] = value
        if self._mapping:
            return self._mapping(found)
        return found


def _size(value: Any) -> int:
    if isinstance(value, dict):
        return 1 + sum(map(_size, value.values()))
    if isinstance(value, list):
        return 1 + sum(map(_size, value))
    if isinstance(value, Tagged):
        return _size(value.value)
    return 1 + len(value) // 20 if isinstance(value, str) else 1
