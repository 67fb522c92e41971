"""Tiled maps: tiles changed in each layer, and objects added, moved and removed."""

from __future__ import annotations

import posixpath
import re
from array import array
from collections.abc import Hashable, Iterator
from functools import cached_property

from guards.core.text import pluralize
from guards.preview.formats import drawings, keyed, tiled_tileset, xml_data
from guards.preview.formats.description import ContentChange, Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.matching import added_items, is_reordered, matched, pair_by, pair_by_content, removed_items
from guards.preview.formats.tiled_drawing import MapLayout, TileNumbering
from guards.preview.formats.tiled_reader import EDITOR_KEYS, TiledLayer, TiledMap, read
from guards.preview.formats.values import NamedRef
from guards.preview.views import View

__all__ = ["compare", "read", "summary", "views"]

Rows = dict[int, list[tuple[int, "array[int]"]]]  # by y: where a run of tiles starts, and the run


_MAX_SAMPLED_TILES = 200_000
_OBJECT_PROPERTY = re.compile(r"type\W+object\W+value\W+(\d+)")  # as Tiled writes it, in XML and in JSON


def summary(content: TiledMap) -> str:
    layers = pluralize(len(content.layers), "layer")
    if content.fields.get("infinite"):
        return f"a map with {layers}"
    return f"a {content.fields.get('width')}x{content.fields.get('height')} map with {layers}"


def compare(old: TiledMap, new: TiledMap) -> Description:
    return _MapComparison(old, new).run()


def views(old: TiledMap | None, new: TiledMap | None) -> Iterator[View]:
    before = MapLayout(old) if old else None
    after = MapLayout(new) if new else None
    highlights = _MapComparison(before.map, after.map).highlights(before, after) if before and after else ()
    yield drawings.render("", before.scene() if before else None, after.scene() if after else None, highlights)


class _MapComparison:
    def __init__(self, old: TiledMap, new: TiledMap) -> None:
        self._old = old
        self._new = new
        self._description = Description(noise_label="the editor's counters")
        self._comparer = keyed.DataComparer(self._description, EDITOR_KEYS, minor_keys=("id", "startx", "starty"))
        self._tilesets = pair_by(
            old.tilesets,
            new.tilesets,
            lambda each: each.get("source") or each.get("name"),
            _tileset_name,
            lambda each: each.get("firstgid"),
        )
        # A tile's number in the file depends on the tilesets before its own. These numbers do not.
        self._before = TileNumbering([before for before, _ in self._tilesets])
        self._after = TileNumbering([after for _, after in self._tilesets])
        self._layers = self._pair_layers()
        self._successors = dict(self._layers)

    def _pair_layers(self) -> list[tuple[TiledLayer | None, TiledLayer | None]]:
        """Pair layers by content first, because names get swapped and ids get renumbered."""
        is_renumbered = self._before.starts != self._after.starts
        unchanged = pair_by(self._old.layers, self._new.layers, lambda each: None if is_renumbered else _snapshot(each))
        partners = dict(matched(unchanged))
        removed, added = removed_items(unchanged), added_items(unchanged)
        is_one_edited_layer = len(removed) == len(added) == 1 and removed[0].name == added[0].name
        if not is_one_edited_layer:
            partners |= pair_by_content(removed, added, self._contents, lambda layer: layer.name)
        return pair_by(
            self._old.layers,
            self._new.layers,
            lambda layer: partners.get(layer, layer),
            lambda layer: (layer.fields.get("id"), layer.name),
            lambda layer: (layer.fields.get("id"), layer.fields.get("name")),
            lambda layer: layer.name,
            lambda layer: layer.fields.get("id"),
            lambda layer: layer.fields.get("name"),
        )

    def _contents(self, layer: TiledLayer) -> set[Hashable]:
        """Return a layer's objects and tiles. Of a large layer, only some rows are taken."""
        numbering = self._before if layer in self._old.layers else self._after
        step = 1 + _tile_count(self._new) // _MAX_SAMPLED_TILES
        rows = [(y, runs) for y, runs in _rows(layer).items() if y % step == 0]
        tiles: set[Hashable] = {(x, y, tile) for y, runs in rows for x, tile in _cells(runs, numbering).items()}
        return tiles | {(each.get("name"), _position(each)) for each in layer.objects}

    def run(self) -> Description:
        self._compare_fields(self._old.fields, self._new.fields, "map.")
        xml_data.compare_outside_elements(self._description, self._old.source.text, self._new.source.text)
        self._compare_tilesets()
        for before, after in matched(self._layers):
            self._compare_layer(before, after)
        for layer in removed_items(self._layers):
            self._report_whole_layer(layer, "removed")
        for layer in added_items(self._layers):
            self._report_whole_layer(layer, "added")
        if is_reordered(self._layers, self._new.layers):
            self._description.add_text("", "the order of the layers changed")
        return self._description

    def _compare_tilesets(self) -> None:
        for old, new in matched(self._tilesets):
            tiled_tileset.compare_fields(self._comparer, old, new, f"tileset {_tileset_name(new)}")
        for fields in removed_items(self._tilesets):
            self._description.add_text(f"tileset {_tileset_name(fields)}", "removed")
        for fields in added_items(self._tilesets):
            self._description.add_text(f"tileset {_tileset_name(fields)}", "added")

    def _compare_fields(self, old: Fields, new: Fields, owner: str) -> None:
        tiled_tileset.compare_with_properties(self._comparer, old, new, owner)

    def _report_whole_layer(self, layer: TiledLayer, verb: str) -> None:
        what = verb
        if tiles := sum(len(chunk.tiles) - chunk.tiles.count(0) for chunk in layer.chunks):
            what += f", with {pluralize(tiles, 'tile')}"
        if layer.objects:
            what += f", with {pluralize(len(layer.objects), 'object')}"
        parts = [f"{_object_name(each)} at {_position(each)}" for each in layer.objects]
        self._description.add_text("", f"layer {layer.name} {what}", parts=parts)

    def _compare_layer(self, old: TiledLayer, new: TiledLayer) -> None:
        label = f"layer {new.name}"
        if (old.group is None) != (new.group is None) or (old.group and self._successors[old.group] is not new.group):
            self._description.add_text(f"layer {old.name}", _group_change(old, new))
        self._compare_fields(old.fields, new.fields, f"{label}.")
        if count := sum(1 for _ in self._changed_tiles(old, new)):
            self._description.add_text(label, f"{pluralize(count, 'tile')} changed")
        self._compare_objects(label, old, new)

    def _compare_objects(self, label: str, old: TiledLayer, new: TiledLayer) -> None:
        pairs = _pair_objects(old.objects, new.objects)
        for before, after in pairs:
            if before is not None and after is not None:
                self._compare_object(label, before, after)
            elif after is not None:
                what = f"{_object_name(after)} added at {_position(after)}"
                group = f"{label}: an object added"
                self._description.add(ContentChange(label, what, group, main_values=_main_values(after)))
            elif before is not None:
                what = f"{_object_name(before)} removed from {_position(before)}"
                self._description.add_text(label, what, f"{label}: an object removed")
        if is_reordered(pairs, new.objects):
            self._description.add_text(label, "the order of the objects changed")

    def _compare_object(self, label: str, old: Fields, new: Fields) -> None:
        name = _object_name(new)
        if any(old.get(axis, 0) != new.get(axis, 0) for axis in "xy"):
            self._description.add_text(
                label, f"{name} moved {_position(old)} -> {_position(new)}", f"{label}: an object moved"
            )
        if old.get("id") != new.get("id") and self._used_ids & {str(old.get("id")), str(new.get("id"))}:
            self._description.add_text(
                label, f"{name} had the id {old.get('id')}, and a property refers to one of the two"
            )
        elif old.get("id") != new.get("id"):
            self._description.noise.add("object ids")
        before = keyed.without(_with_tile(old, self._before), "x", "y", "id")
        after = keyed.without(_with_tile(new, self._after), "x", "y", "id")
        self._compare_fields(before, after, f"{label}: {name} ")

    @cached_property
    def _used_ids(self) -> set[str]:
        """The ids of objects that properties refer to, both before and after."""
        old, new = (set(_OBJECT_PROPERTY.findall(each.source.text)) for each in (self._old, self._new))
        return old & new

    def _changed_tiles(self, old: TiledLayer | None, new: TiledLayer | None) -> Iterator[tuple[int, int, str]]:
        is_renumbered = self._before.starts != self._after.starts
        before = _rows(old)
        after = _rows(new)
        for y in sorted(before | after):
            was = before.get(y, [])
            now = after.get(y, [])
            if is_renumbered or was != now:
                for x, kind in drawings.changed_cells(_cells(was, self._before), _cells(now, self._after)):
                    yield x, y, kind

    def highlights(self, before: MapLayout, after: MapLayout) -> Iterator[drawings.Highlight]:
        for old, new in self._layers:
            for x, y, kind in self._changed_tiles(old, new):
                yield drawings.Highlight(kind, after.cell_corners(x, y))
            pairs = _pair_objects(old.objects if old else [], new.objects if new else [])
            for was, now in matched(pairs):
                if _with_tile(was, self._before) != _with_tile(now, self._after):
                    yield from drawings.object_highlights(before.object_box(was), after.object_box(now))
            for fields in removed_items(pairs):
                yield from drawings.object_highlights(before.object_box(fields), None)
            for fields in added_items(pairs):
                yield from drawings.object_highlights(None, after.object_box(fields))


def _snapshot(layer: TiledLayer) -> Hashable:
    return layer.name, tuple(chunk.tiles.tobytes() for chunk in layer.chunks), tuple(map(_position, layer.objects))


def _tile_count(content: TiledMap) -> int:
    return sum(len(chunk.tiles) for layer in content.layers for chunk in layer.chunks)


def _main_values(fields: Fields) -> Fields:
    """Return an object's custom properties and its template."""
    values = {}
    for name, each in tiled_tileset.properties_of(fields).items():
        values[name] = each.get("value", each.get("text", each)) if isinstance(each, dict) else each
    if "template" in fields:
        values["template"] = fields["template"]
    return values


def _rows(layer: TiledLayer | None) -> Rows:
    if layer is None:
        return {}
    rows: Rows = {}
    for chunk in layer.chunks:
        for y, start in enumerate(range(0, len(chunk.tiles), chunk.width), chunk.y):
            rows.setdefault(y, []).append((chunk.x, chunk.tiles[start : start + chunk.width]))
    return rows


def _cells(runs: list[tuple[int, array[int]]], numbering: TileNumbering) -> dict[int, object]:
    return {x: numbering.tile(gid) for start, run in runs for x, gid in enumerate(run, start) if gid}


def _with_tile(fields: Fields, numbering: TileNumbering) -> Fields:
    if not isinstance(fields.get("gid"), int):
        return fields
    return {**fields, "gid": NamedRef(str(numbering.tile(fields["gid"])), str(fields["gid"]))}


def _pair_objects(old: list[Fields], new: list[Fields]) -> list[tuple[Fields | None, Fields | None]]:
    return pair_by(
        old,
        new,
        lambda each: (each.get("id"), each.get("name"), _position(each)),
        lambda each: (each.get("name"), each.get("type"), _position(each)),
        lambda each: (each.get("id"), each.get("name")),
        lambda each: each.get("id"),
    )


def _group_change(old: TiledLayer, new: TiledLayer) -> str:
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


def _position(fields: Fields) -> str:
    return f"({fields.get('x', 0)}, {fields.get('y', 0)})"
