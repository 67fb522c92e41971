"""Tiled maps: tiles changed in each layer, and objects added, moved and removed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from guards.core.text import counted
from guards.preview.formats import keyed
from guards.preview.formats.base import ONLY_FORMATTING, Description, Grid
from guards.preview.formats.tiled_reader import Fields, Layer, Map, read

__all__ = ["compare", "read", "summary"]

_MOST_MARKS = 20_000
_EMPTY = Layer("", {}, {}, {})


def summary(content: Map) -> str:
    size = f"{content.fields.get('width')}x{content.fields.get('height')}"
    return (
        f"a {'map' if content.fields.get('infinite') else size + ' map'} with {counted(len(content.layers), 'layer')}"
    )


def compare(old: Map, new: Map) -> Description:
    told = Description([keyed.worded(*each) for each in keyed.differences("map", old.fields, new.fields)])
    for key in old.layers | new.layers:
        _compare_layer(told, old.layers.get(key, _EMPTY), new.layers.get(key, _EMPTY))
    if [key for key in old.layers if key in new.layers] != [key for key in new.layers if key in old.layers]:
        told.details.append("the order of the layers changed")
    if not told.details:
        names = [key for key in old.editor | new.editor if old.editor.get(key) != new.editor.get(key)]
        told.details = [f"only the editor's counters changed ({', '.join(names)})" if names else ONLY_FORMATTING]
    return told


def _compare_layer(told: Description, old: Layer, new: Layer) -> None:
    label = f"layer {new.name or old.name}"
    if old is _EMPTY or new is _EMPTY:
        told.details.append(f"{label}: {'added' if old is _EMPTY else 'removed'}")
    else:
        told.details += [keyed.worded(*each) for each in keyed.differences(label, old.fields, new.fields)]
    marks, count = [], 0
    for count, mark in enumerate(_changed_tiles(old, new) if old.chunks != new.chunks else (), 1):
        marks += [mark] if count <= _MOST_MARKS else []
    if count:
        told.details.append(f"{label}: {counted(count, 'tile')} changed")
        told.views.append(Grid(told.details[-1], _box(old, new), marks))
    for key in old.objects | new.objects:
        told.details += [
            f"{label}: {text}" for text in _object_changes(key, old.objects.get(key), new.objects.get(key))
        ]


def _rows(layer: Layer) -> dict[int, list[tuple[int, memoryview]]]:
    rows: dict[int, list[tuple[int, memoryview]]] = {}
    for (x, y, width), tiles in layer.chunks.items():
        for row, start in enumerate(range(0, len(tiles), width), y):
            rows.setdefault(row, []).append((x, memoryview(tiles)[start : start + width]))
    return rows


def _changed_tiles(old: Layer, new: Layer) -> Iterator[tuple[int, int, str]]:
    before, after = _rows(old), _rows(new)
    for y in sorted(before | after):
        sides = before.get(y, []), after.get(y, [])
        if any(one != other for one, other in zip_longest(*sides)):
            was, now = ({x: tile for start, run in side for x, tile in enumerate(run, start) if tile} for side in sides)
            for x in sorted(was | now):
                if was.get(x) != now.get(x):
                    yield x, y, "added" if x not in was else "removed" if x not in now else "changed"


def _box(old: Layer, new: Layer) -> tuple[int, int, int, int]:
    areas = [
        (x, y, x + width, y + len(tiles) // width)
        for each in (old, new)
        for (x, y, width), tiles in each.chunks.items()
    ]
    left, top, right, bottom = zip(*areas, strict=True)
    return min(left), min(top), max(right) - min(left), max(bottom) - min(top)


def _object_changes(key: str, old: Fields | None, new: Fields | None) -> list[str]:
    fields = new or old or {}
    name = " ".join(
        filter(
            None, ["object", str(fields.get("name") or fields.get("type") or fields.get("class") or ""), f"(id {key})"]
        )
    )
    if old is None or new is None:
        return [f"{name} {'added at' if old is None else 'removed from'} {_place(fields)}"]
    found = (
        []
        if (old.get("x"), old.get("y")) == (new.get("x"), new.get("y"))
        else [f"{name} moved {_place(old)} -> {_place(new)}"]
    )
    rest = ({key: value for key, value in each.items() if key not in ("x", "y")} for each in (old, new))
    return found + [f"{name} {keyed.worded(*each)}" for each in keyed.differences("", next(rest), next(rest))]


def _place(fields: Fields) -> str:
    return f"({fields.get('x', 0)}, {fields.get('y', 0)})"
