"""LDtk projects, by level, layer and entity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from guards.core.text import join_limited, pluralize
from guards.preview.formats import drawings, json_data, keyed, ldtk_drawing
from guards.preview.formats.description import ContentChange, Description, Priority
from guards.preview.formats.keyed import Fields
from guards.preview.formats.ldtk_reader import LdtkProject, cells_of, entities_of, layers_of, read
from guards.preview.formats.matching import added_items, is_reordered, matched, pair_by, removed_items
from guards.preview.formats.values import format_value
from guards.preview.views import View

__all__ = ["compare", "read", "summary", "views"]

Pairs = list[tuple[Fields | None, Fields | None]]
# Ids and caches. When it saves, LDtk works out every key that starts with two underscores again.
_NOISE = frozenset(
    """__header__ jsonVersion appBuildId nextUid iid uid defUid layerDefUid levelId seed toc dummyWorldIid intGrid
    cachedPixelData savedSelections externalFileChecksum __grid __worldX __worldY __smartColor __neighbours
    __cWid __cHei __tilesetDefUid""".split()
)
# Copies of the project's definitions. Games read them, and in a level's own file they are all that shows.
_COPIED = """__tile __tags __pivot __bgColor __bgPos __pxTotalOffsetX __pxTotalOffsetY __tilesetRelPath __gridSize
    __opacity __tileSrcRect __type""".split()
_ID_KEYS = ("identifier", "id", "value", "uid")
_CELLS = {"gridTiles": "tile", "intGridCsv": "IntGrid cell", "autoLayerTiles": "auto-layer tile"}
_DEFINITIONS = {"layers": "layer", "entities": "entity", "levelFields": "level field"}
_MAX_DRAWN_LEVELS = 12
_MAX_SETTINGS = 4


def summary(project: LdtkProject) -> str:
    return f"{pluralize(len(project.levels), 'level')}, {_entities(project.levels)}"


def _entities(levels: list[Fields]) -> str:
    return _pluralize_entities(sum(len(entities_of(layer)) for level in levels for layer in layers_of(level)))


def _pluralize_entities(count: int) -> str:
    return "1 entity" if count == 1 else f"{count} entities"


def compare(old: LdtkProject, new: LdtkProject) -> Description:
    description = Description()
    rank = keyed.rank_by_default if _version(old) != _version(new) else None
    comparer = keyed.DataComparer(description, _NOISE, _ID_KEYS, minor_keys=_COPIED, rank_one_sided=rank)
    pairs = _pair_by_id(old.levels, new.levels, "identifier", "iid", "uid")
    for before, after in pairs:
        if before and after:
            _compare_level(comparer, before, after)
        elif level := before or after:
            verb = "added" if after else "removed"
            description.add_text("", f"level {level.get('identifier')} {verb}, with {_entities([level])}")
    if is_reordered(pairs, new.levels):
        description.add_text("", "the order of the levels changed")
    _compare_definitions(comparer, old.fields.get("defs", {}), new.fields.get("defs", {}))
    comparer.compare(_settings(old), _settings(new), "project.")
    if not description.changes:
        description.no_change_remark = json_data.no_change_remark(old.source.text, new.source.text)
    return description


def _version(project: LdtkProject) -> object:
    fields = project.fields or project.levels[0]
    return fields.get("jsonVersion") or fields.get("__header__", {}).get("appVersion")


def _settings(project: LdtkProject) -> Fields:
    worlds = [keyed.without(world, "levels") for world in project.fields.get("worlds") or []]
    return {**keyed.without(project.fields, "levels", "defs"), "worlds": worlds}


def _pair_by_id(old: list[Fields], new: list[Fields], name: str, *ids: str) -> Pairs:
    """Pair records by id and name, then by either."""
    return pair_by(
        old,
        new,
        lambda each: (each.get(name), each.get(ids[0])),
        lambda each: each.get(ids[0]),
        lambda each: each.get(name),
        lambda each: each.get(ids[-1]),
    )


def _compare_definitions(comparer: keyed.DataComparer, old: Fields, new: Fields) -> None:
    for kind in old | new:
        noun = _DEFINITIONS.get(kind, kind.removesuffix("s"))
        pairs = _pair_by_id(old.get(kind, []), new.get(kind, []), "identifier", "uid")
        for before, after in pairs:
            label = f"{noun} definition {(after or before or {}).get('identifier')}"
            if before and after:
                _compare_definition(comparer, label, before, after)
            else:
                comparer.description.add_text(label, "added" if after else "removed")
        if is_reordered(pairs, new.get(kind, [])):
            comparer.description.add_text("", f"the order of the {noun} definitions changed")


def _compare_definition(comparer: keyed.DataComparer, label: str, old: Fields, new: Fields) -> None:
    """Compare a definition. Many changed settings share a line, or they would bury the levels' changes."""
    own = Description(noise=comparer.description.noise)
    replace(comparer, description=own).compare(old, new, label + ".")
    comparer.description.changes += [change for change in own.changes if change.priority is Priority.UPGRADE]
    own.changes = [change for change in own.changes if change.priority is not Priority.UPGRADE]
    if len(own.changes) <= _MAX_SETTINGS:
        comparer.description.changes += own.changes
        return
    parts = [change.line.removeprefix(label + ".") for change in own.changes]
    names = list(dict.fromkeys(change.where.removeprefix(label + ".") for change in own.changes))
    comparer.description.add_text(label, f"{len(parts)} settings changed ({join_limited(names, 5)})", parts=parts)


def _compare_level(comparer: keyed.DataComparer, old: Fields, new: Fields) -> None:
    if old == new:
        return
    label = str(new.get("identifier"))
    _compare_with_fields(comparer, keyed.without(old, "layerInstances"), keyed.without(new, "layerInstances"), label)
    for before, after in _pair_layers(old, new):
        if before and after:
            _compare_layer(comparer, f"{label} > {after.get('__identifier')}", before, after)
        elif layer := before or after:
            parts = [f"{each.get('__identifier')} at {_position(each)}" for each in entities_of(layer)]
            what = f"layer {layer.get('__identifier')} {'added' if after else 'removed'}"
            comparer.description.add_text(label, what + _contents(layer), what, parts)


def _pair_layers(old: Fields | None, new: Fields | None) -> Pairs:
    return _pair_by_id(layers_of(old), layers_of(new), "__identifier", "layerDefUid")


def _contents(layer: Fields) -> str:
    found = [pluralize(len(cells), noun) for key, noun in _CELLS.items() if (cells := cells_of(layer, key))]
    if entities_of(layer):
        found.append(_pluralize_entities(len(entities_of(layer))))
    return ", with " + " and ".join(found) if found else ""


def _compare_layer(comparer: keyed.DataComparer, label: str, old: Fields, new: Fields) -> None:
    description = comparer.description
    for key, noun in _CELLS.items():
        if count := sum(1 for _ in drawings.changed_cells(cells_of(old, key), cells_of(new, key))):
            description.add_text(label, f"{pluralize(count, noun)} changed")
    if "intGridCsv" not in new and old.get("intGrid") != new.get("intGrid"):  # their only form before LDtk 0.8
        description.add_text(label, "its IntGrid cells changed")
    pairs = _pair_entities(old, new)
    for before, after in matched(pairs):
        name = after.get("__identifier")
        if before["px"] != after["px"]:
            description.add_text(
                label, f"{name} moved {_position(before)} -> {_position(after)}", f"{label}: {name} moved"
            )
        owner = f"{label} > {name} at {_position(after)}"
        _compare_with_fields(comparer, keyed.without(before, "px"), keyed.without(after, "px"), owner)
    for entity in removed_items(pairs):
        what = f"{entity.get('__identifier')} removed"
        description.add_text(label, f"{what} from {_position(entity)}", f"{label}: {what}", _listed_fields(entity))
    for entity in added_items(pairs):
        what = f"{entity.get('__identifier')} added"
        values = {name: value for name, value in _field_values(entity, "__value").items() if value not in (None, [])}
        description.add(ContentChange(label, f"{what} at {_position(entity)}", f"{label}: {what}", main_values=values))
    if is_reordered(pairs, entities_of(new)):
        description.add_minor(label, "the order of the entities changed")
    contents = ("entityInstances", *_CELLS)
    comparer.compare(keyed.without(old, *contents), keyed.without(new, *contents), label + ".")


def _pair_entities(old: Fields | None, new: Fields | None) -> Pairs:
    """Pair entities by iid. Before LDtk 1.0 they had none, and go by type and position."""
    return pair_by(
        entities_of(old),
        entities_of(new),
        lambda each: each.get("iid"),
        lambda each: (each.get("__identifier"), _position(each)),
        lambda each: None if "iid" in each else each.get("__identifier"),
    )


def _compare_with_fields(comparer: keyed.DataComparer, old: Fields, new: Fields, label: str) -> None:
    """Compare a level or entity and its custom fields.

    A field is saved twice, for the game and for the editor, and an edit by hand may change only one copy.
    """
    comparer.compare(keyed.without(old, "fieldInstances"), keyed.without(new, "fieldInstances"), label + ".")
    own = replace(comparer, noise=(), rank_one_sided=None)
    before = _field_values(old, "__value")
    after = _field_values(new, "__value")
    own.compare(before, after, label + ".")
    editors = _field_values(old, "realEditorValues")
    for name, value in _field_values(new, "realEditorValues").items():
        if name in before and before[name] == after[name]:
            own.compare(editors[name], value, label + ".", f"{name}.realEditorValues", Priority.MINOR)


def _field_values(owner: Fields, key: str) -> Fields:
    return {each.get("__identifier"): each.get(key) for each in owner.get("fieldInstances", [])}


def _listed_fields(entity: Fields) -> list[str]:
    return [f"{name}: {format_value(value)}" for name, value in _field_values(entity, "__value").items()]


def _position(entity: Fields) -> str:
    x, y = entity["px"]
    return f"({x}, {y})"


def views(old: LdtkProject | None, new: LdtkProject | None) -> Iterator[View]:
    pairs = _pair_by_id(old.levels if old else [], new.levels if new else [], "identifier", "iid", "uid")
    changed = [(before, after) for before, after in pairs if _is_worth_drawing(before, after)]
    for before, after in changed[:_MAX_DRAWN_LEVELS]:
        level = after or before or {}
        highlights = _highlights(before, after)
        yield drawings.render(str(level.get("identifier")), _drawing(old, before), _drawing(new, after), highlights)
    if len(changed) > _MAX_DRAWN_LEVELS:
        yield f"Only the first {_MAX_DRAWN_LEVELS} of {len(changed)} levels are drawn."


def _drawing(project: LdtkProject | None, level: Fields | None) -> drawings.Drawing | None:
    if project and level:
        return ldtk_drawing.drawing(project, level)
    return None


def _is_worth_drawing(old: Fields | None, new: Fields | None) -> bool:
    if old and new:
        return old != new and any(_highlights(old, new))
    return bool(layers_of(old or new))


def _highlights(old_level: Fields | None, new_level: Fields | None) -> Iterator[drawings.Highlight]:
    if not old_level or not new_level:
        return
    for old, new in _pair_layers(old_level, new_level):
        layer = new or old or {}
        for key in _CELLS:
            for cell, kind in drawings.changed_cells(cells_of(old, key), cells_of(new, key)):
                yield drawings.Highlight(kind, ldtk_drawing.cell_box(layer, cell).corners)
        for before, after in _pair_entities(old, new):
            yield from _entity_highlights(layer, before, after)


def _entity_highlights(layer: Fields, old: Fields | None, new: Fields | None) -> Iterator[drawings.Highlight]:
    before = ldtk_drawing.entity_box(layer, old) if old else None
    after = ldtk_drawing.entity_box(layer, new) if new else None
    if before != after or _listed_fields(old or {}) != _listed_fields(new or {}):
        yield from drawings.object_highlights(before, after)
