"""Tiled maps: tiles changed in each layer, and objects added, moved and removed."""

from __future__ import annotations

import posixpath
from array import array
from collections.abc import Iterator

from guards.core.text import pluralize
from guards.preview.formats import keyed, scenes, tileset
from guards.preview.formats.description import ONLY_FORMATTING, Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.matching import come, gone, is_reordered, paired, staying
from guards.preview.formats.tiled_reader import OF_THE_EDITOR, Layer, Map, read
from guards.preview.formats.tiled_scene import Numbering, Painter
from guards.preview.formats.values import Named
from guards.preview.views import View

__all__ = ["compare", "read", "summary", "views"]

Rows = dict[int, list[tuple[int, "array[int]"]]]  # by y: where a run of tiles starts, and the run


def summary(content: Map) -> str:
    layers = pluralize(len(content.layers), "layer")
    if content.fields.get("infinite"):
        return f"a map with {layers}"
    return f"a {content.fields.get('width')}x{content.fields.get('height')} map with {layers}"


def compare(old: Map, new: Map) -> Description:
    return _Comparison(old, new).described()


def views(old: Map | None, new: Map | None) -> Iterator[View]:
    before = Painter(old) if old else None
    after = Painter(new) if new else None
    marks = _Comparison(before.map, after.map).marks(before, after) if before and after else ()
    yield scenes.drawn("", before.scene() if before else None, after.scene() if after else None, marks)


class _Comparison:
    def __init__(self, old: Map, new: Map) -> None:
        self._old = old
        self._new = new
        self._told = Description(otherwise=ONLY_FORMATTING, noise_is="the editor's counters")
        self._comparer = keyed.Comparer(self._told, OF_THE_EDITOR)
        self._tilesets = paired(
            old.tilesets,
            new.tilesets,
            lambda each: each.get("source") or each.get("name"),
            _tileset_name,
            lambda each: each.get("firstgid"),
        )
        # A tile's number in the file depends on the tilesets before its own. These numbers do not.
        self._before = Numbering([before for before, _ in self._tilesets])
        self._after = Numbering([after for _, after in self._tilesets])
        self._layers = paired(
            old.layers,
            new.layers,
            lambda layer: (layer.fields.get("id"), layer.name),
            lambda layer: (layer.fields.get("id"), layer.fields.get("name")),
            lambda layer: layer.name,
            lambda layer: layer.fields.get("id"),
            lambda layer: layer.fields.get("name"),
        )
        self._successors = dict(self._layers)

    def described(self) -> Description:
        self._compare_fields(self._old.fields, self._new.fields, "map.")
        self._compare_tilesets()
        for before, after in staying(self._layers):
            self._compare_layer(before, after)
        for layer in gone(self._layers):
            self._tell_of_whole_layer(layer, "removed")
        for layer in come(self._layers):
            self._tell_of_whole_layer(layer, "added")
        if is_reordered(self._layers, self._new.layers):
            self._told.say("", "the order of the layers changed")
        return self._told

    def _compare_tilesets(self) -> None:
        for old, new in staying(self._tilesets):
            tileset.compare_fields(self._comparer, old, new, f"tileset {_tileset_name(new)}")
        for fields in gone(self._tilesets):
            self._told.say(f"tileset {_tileset_name(fields)}", "removed")
        for fields in come(self._tilesets):
            self._told.say(f"tileset {_tileset_name(fields)}", "added")

    def _compare_fields(self, old: Fields, new: Fields, owner: str) -> None:
        tileset.compare_with_properties(self._comparer, old, new, owner)

    def _tell_of_whole_layer(self, layer: Layer, verb: str) -> None:
        what = verb
        if tiles := sum(len(chunk.tiles) - chunk.tiles.count(0) for chunk in layer.chunks):
            what += f", with {pluralize(tiles, 'tile')}"
        if layer.objects:
            what += f", with {pluralize(len(layer.objects), 'object')}"
        parts = [f"{_object_name(each)} at {_place(each)}" for each in layer.objects]
        self._told.say("", f"layer {layer.name} {what}", parts=parts)

    def _compare_layer(self, old: Layer, new: Layer) -> None:
        label = f"layer {new.name}"
        if (old.group is None) != (new.group is None) or (old.group and self._successors[old.group] is not new.group):
            self._told.say(f"layer {old.name}", _move(old, new))
        self._compare_fields(old.fields, new.fields, f"{label}.")
        if count := sum(1 for _ in self._changed_tiles(old, new)):
            self._told.say(label, f"{pluralize(count, 'tile')} changed")
        self._compare_objects(label, old, new)

    def _compare_objects(self, label: str, old: Layer, new: Layer) -> None:
        pairs = _paired_objects(old.objects, new.objects)
        for before, after in pairs:
            if before is not None and after is not None:
                self._compare_object(label, before, after)
            elif after is not None:
                self._told.say(label, f"{_object_name(after)} added at {_place(after)}", f"{label}: an object added")
            elif before is not None:
                what = f"{_object_name(before)} removed from {_place(before)}"
                self._told.say(label, what, f"{label}: an object removed")
        if is_reordered(pairs, new.objects):
            self._told.say(label, "the order of the objects changed")

    def _compare_object(self, label: str, old: Fields, new: Fields) -> None:
        name = _object_name(new)
        if any(old.get(axis, 0) != new.get(axis, 0) for axis in "xy"):
            self._told.say(label, f"{name} moved {_place(old)} -> {_place(new)}", f"{label}: an object moved")
        if old.get("id") != new.get("id"):
            self._told.noise.add("object ids")
        before = keyed.without(_with_tile(old, self._before), "x", "y", "id")
        after = keyed.without(_with_tile(new, self._after), "x", "y", "id")
        self._compare_fields(before, after, f"{label}: {name} ")

    def _changed_tiles(self, old: Layer | None, new: Layer | None) -> Iterator[tuple[int, int, str]]:
        is_renumbered = self._before.starts != self._after.starts
        before = _rows(old)
        after = _rows(new)
        for y in sorted(before | after):
            was = before.get(y, [])
            now = after.get(y, [])
            if is_renumbered or was != now:
                for x, kind in scenes.changed_cells(_cells(was, self._before), _cells(now, self._after)):
                    yield x, y, kind

    def marks(self, before: Painter, after: Painter) -> Iterator[scenes.Mark]:
        for old, new in self._layers:
            for x, y, kind in self._changed_tiles(old, new):
                yield scenes.Mark(kind, after.cell_corners(x, y))
            pairs = _paired_objects(old.objects if old else [], new.objects if new else [])
            for was, now in staying(pairs):
                if _with_tile(was, self._before) != _with_tile(now, self._after):
                    yield from scenes.object_marks(before.object_box(was), after.object_box(now))
            for fields in gone(pairs):
                yield from scenes.object_marks(before.object_box(fields), None)
            for fields in come(pairs):
                yield from scenes.object_marks(None, after.object_box(fields))


def _rows(layer: Layer | None) -> Rows:
    if layer is None:
        return {}
    rows: Rows = {}
    for chunk in layer.chunks:
        for y, start in enumerate(range(0, len(chunk.tiles), chunk.width), chunk.y):
            rows.setdefault(y, []).append((chunk.x, chunk.tiles[start : start + chunk.width]))
    return rows


def _cells(runs: list[tuple[int, array[int]]], numbering: Numbering) -> dict[int, object]:
    return {x: numbering.tile(gid) for start, run in runs for x, gid in enumerate(run, start) if gid}


def _with_tile(fields: Fields, numbering: Numbering) -> Fields:
    if not isinstance(fields.get("gid"), int):
        return fields
    return {**fields, "gid": Named(str(numbering.tile(fields["gid"])), str(fields["gid"]))}


def _paired_objects(old: list[Fields], new: list[Fields]) -> list[tuple[Fields | None, Fields | None]]:
    return paired(
        old,
        new,
        lambda each: (each.get("id"), each.get("name"), _place(each)),
        lambda each: (each.get("name"), each.get("type"), _place(each)),
        lambda each: (each.get("id"), each.get("name")),
        lambda each: each.get("id"),
    )


def _move(old: Layer, new: Layer) -> str:
    what = f"moved into the group {new.group.name}" if new.group else "moved out of its group"
    if old.is_visible and not new.is_visible:
        return what + ", and is now hidden"
    if new.is_visible and not old.is_visible:
        return what + ", and is now visible"
    return what


def _tileset_name(fields: Fields) -> str:
    return str(fields.get("name") or posixpath.splitext(posixpath.basename(str(fields.get("source"))))[0])


def _object_name(fields: Fields) -> str:
    words = ["object"]
    if name := fields.get("name") or fields.get("type") or fields.get("class"):
        words.append(str(name))
    if "id" in fields:
        words.append(f"(id {fields['id']})")
    return " ".join(words)


def _place(fields: Fields) -> str:
    return f"({fields.get('x', 0)}, {fields.get('y', 0)})"
