"""Compares nested data key by key, and lists of records by their id."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from guards.core.text import pluralize
from guards.preview.formats.description import Description
from guards.preview.formats.matching import align
from guards.preview.formats.values import ABSENT, NamedRef, RawValue, Tagged, quote_if_padded

ID_KEYS = ("id", "ID", "Id", "_id", "uid", "uuid", "guid", "key", "name", "slug", "code")
Fields = dict[Any, Any]


def summary(content: Any) -> str:
    if isinstance(content, dict):
        return pluralize(len(content), "key")
    if isinstance(content, list):
        return pluralize(len(content), "item")
    return "one value"


@dataclass
class DataComparer:
    """Adds the differences that it finds to `told`."""

    description: Description
    noise: Collection[str] = ()  # keys that belong to the editor, at any depth
    id_keys: tuple[str, ...] = ID_KEYS
    has_booleans: bool = True  # to Python, true equals 1. Data without flags is spared a second look
    is_upgrade: bool = False  # another version of the editor wrote it, so keys that come and go are noise

    def compare(self, old: Any, new: Any, owner: str = "", path: str = "") -> None:
        """A change is placed at `owner` followed by its path, so `owner` ends with its own separator."""
        if isinstance(old, dict) and isinstance(new, dict):
            self._mappings(old, new, owner, path)
        elif isinstance(old, list) and isinstance(new, list):
            self._lists(old, new, owner, path)
        elif _have_one_tag(old, new):
            self.compare(old.value, new.value, owner, path)
        elif self._differs(old, new):
            self.description.add_value(owner + path or "the value", old, new, _field_name(path), owner if path else "")

    def _differs(self, old: Any, new: Any) -> bool:
        return bool(old != new) or isinstance(old, bool) != isinstance(new, bool)

    def _mappings(self, old: Fields, new: Fields, owner: str, path: str, are_records: bool = False) -> None:
        for key in old | new:
            before = old.get(key, ABSENT)
            after = new.get(key, ABSENT)
            if before == after and not (self.has_booleans and repr(before) != repr(after)):
                continue
            if not are_records and self._is_noise(key, before, after):
                self.description.noise.add(str(key))
            else:
                self.compare(before, after, owner, _child_path(path, key))

    def _is_noise(self, key: Any, before: Any, after: Any) -> bool:
        return key in self.noise or (self.is_upgrade and (before is ABSENT or after is ABSENT))

    def _lists(self, old: list[Any], new: list[Any], owner: str, path: str) -> None:
        for key in self.id_keys:
            before = _by_id(old, key)
            after = None if before is None else _by_id(new, key)
            if before is not None and after is not None and (before or after):
                self._records(before, after, owner, path)
                if list(before) == list(after) and _gaps(old) != _gaps(new):
                    self.description.add_value(
                        f"the empty places of {owner + path or 'the list'}", _gaps(old), _gaps(new)
                    )
                return
        self.compare_by_index(old, new, owner, path)

    def compare_by_index(self, old: list[Any], new: list[Any], owner: str = "", path: str = "") -> None:
        for was, now in align(list(map(repr, old)), list(map(repr, new))):
            if now is not None:
                self.compare(ABSENT if was is None else old[was], new[now], owner, f"{path}[{now}]")
            elif was is not None:
                self.compare(old[was], ABSENT, owner, f"{path}[{was}]")

    def _records(self, old: Fields, new: Fields, owner: str, path: str) -> None:
        self._mappings(old, new, owner, path, are_records=True)
        before = [name for name in old if name in new]
        after = [name for name in new if name in old]
        if before != after:
            self.description.add_value(f"the order of {owner + path or 'the records'}", before, after)


def _have_one_tag(old: Any, new: Any) -> bool:
    return isinstance(old, Tagged) and isinstance(new, Tagged) and old.tag == new.tag


def _child_path(path: str, key: Any) -> str:
    name = quote_if_padded(str(key))
    if path:
        return f"{path}.{name}"
    return name


def _field_name(path: str) -> str:
    """Without its owners. Godot puts a tile's or an item's number in front, as in 3:1/0/terrain."""
    name = path.rpartition(".")[2]
    return name.lstrip("0123456789:/") if "/" in name else name


def _by_id(items: list[Any], key: str) -> Fields | None:
    """None unless each item is a record with an id of its own."""
    found = {}
    for item in items:
        if item is None:  # RPG Maker leaves gaps
            continue
        if not isinstance(item, dict) or not isinstance(item.get(key), str | int | RawValue | NamedRef):
            return None
        name = str(item[key])
        if name in found:
            return None
        found[name] = item
    return found


def _gaps(items: list[Any]) -> list[int]:
    return [at for at, item in enumerate(items) if item is None]


def without(fields: Fields, *keys: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in keys}


def unique_key(key: Any, fields: Fields) -> Any:
    """`key`, or for one that stands there already, a key of its own."""
    if key in fields:
        return RawValue(f"{key} (again, as key {len(fields) + 1})")
    return key
