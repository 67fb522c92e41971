"""Compares nested data key by key, and lists of records by their id."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from guards.core.text import pluralize
from guards.preview.formats.description import Description, Priority, value_change
from guards.preview.formats.matching import align
from guards.preview.formats.values import ABSENT, NamedRef, RawValue, Tagged, is_plain_default, quote_if_padded

ID_KEYS = ("id", "ID", "Id", "_id", "uid", "uuid", "guid", "key", "name", "slug", "code")
Fields = dict[Any, Any]


def summary(content: Any) -> str:
    if isinstance(content, dict):
        return pluralize(len(content), "key")
    if isinstance(content, list):
        return pluralize(len(content), "item")
    return "one value"


def rank_by_default(key: str, value: Any) -> Priority:
    """Rank a key that only one side has, in a format whose editor saves every key that it knows."""
    return Priority.UPGRADE if is_plain_default(value) else Priority.MINOR


@dataclass
class DataComparer:
    """Adds the differences between two nested values to `description`."""

    description: Description
    noise: Collection[str] = ()  # keys that belong to the editor, at any depth
    id_keys: tuple[str, ...] = ID_KEYS
    has_booleans: bool = True  # to Python, true equals 1; data without booleans needs no second comparison
    minor_keys: Collection[str] = ()  # keys whose changes are shown after the others
    rank_one_sided: Callable[[str, Any], Priority] | None = None  # for a key that only one side has, with its value

    def compare(self, old: Any, new: Any, owner: str = "", path: str = "", priority: Priority = Priority.MAJOR) -> None:
        """Compare two values. A difference is placed at `owner + path`, so `owner` ends with its own separator."""
        if isinstance(old, dict) and isinstance(new, dict):
            self._compare_mappings(old, new, owner, path, priority)
        elif isinstance(old, list) and isinstance(new, list):
            self._compare_lists(old, new, owner, path, priority)
        elif _have_same_tag(old, new):
            self.compare(old.value, new.value, owner, path, priority)
        elif old != new or isinstance(old, bool) != isinstance(new, bool):
            where = owner + path or "the value"
            self.description.add(value_change(where, old, new, _field_name(path), owner if path else "", priority))

    def _changed_keys(self, old: Fields, new: Fields) -> list[Any]:
        return [
            key
            for key in old | new
            if old.get(key, ABSENT) != new.get(key, ABSENT) or (self.has_booleans and repr(old[key]) != repr(new[key]))
        ]

    def _compare_mappings(self, old: Fields, new: Fields, owner: str, path: str, priority: Priority) -> None:
        for key in self._changed_keys(old, new):
            if key in self.noise:
                self.description.noise.add(str(key))
                continue
            own_priority = Priority.MINOR if key in self.minor_keys else priority
            if self.rank_one_sided and (key in old) != (key in new):
                own_priority = max(own_priority, self.rank_one_sided(str(key), old.get(key, new.get(key))))
            self.compare(old.get(key, ABSENT), new.get(key, ABSENT), owner, _child_path(path, key), own_priority)

    def _compare_lists(self, old: list[Any], new: list[Any], owner: str, path: str, priority: Priority) -> None:
        for key in self.id_keys:
            before = _by_id(old, key)
            after = None if before is None else _by_id(new, key)
            if before is not None and after is not None and (before or after):
                self._compare_records(before, after, owner, path, priority)
                if list(before) == list(after) and _gaps(old) != _gaps(new):
                    where = f"the empty places of {owner + path or 'the list'}"
                    self.description.add_value(where, _gaps(old), _gaps(new))
                return
        self.compare_by_index(old, new, owner, path, priority)

    def compare_by_index(
        self, old: list[Any], new: list[Any], owner: str = "", path: str = "", priority: Priority = Priority.MAJOR
    ) -> None:
        for was, now in align(list(map(repr, old)), list(map(repr, new))):
            if now is not None:
                self.compare(ABSENT if was is None else old[was], new[now], owner, f"{path}[{now}]", priority)
            elif was is not None:
                self.compare(old[was], ABSENT, owner, f"{path}[{was}]", priority)

    def _compare_records(self, old: Fields, new: Fields, owner: str, path: str, priority: Priority) -> None:
        for name in self._changed_keys(old, new):
            self.compare(old.get(name, ABSENT), new.get(name, ABSENT), owner, _child_path(path, name), priority)
        before = [name for name in old if name in new]
        after = [name for name in new if name in old]
        if before != after:
            where = f"the order of {owner + path or 'the records'}"
            self.description.add(value_change(where, before, after, priority=Priority.MINOR))


def _have_same_tag(old: Any, new: Any) -> bool:
    return isinstance(old, Tagged) and isinstance(new, Tagged) and old.tag == new.tag


def _child_path(path: str, key: Any) -> str:
    name = quote_if_padded(str(key))
    if path:
        return f"{path}.{name}"
    return name


def _field_name(path: str) -> str:
    """Return the last part of a path, without the number that Godot puts in front, as in 3:1/0/terrain."""
    name = path.rpartition(".")[2]
    return name.lstrip("0123456789:/") if "/" in name else name


def _by_id(items: list[Any], key: str) -> Fields | None:
    """Return the items by their id, or None unless each is a record with an id of its own."""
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
    """Return `key`, or a numbered variant of it if `fields` has it already."""
    if key in fields:
        return RawValue(f"{key} (again, as key {len(fields) + 1})")
    return key
