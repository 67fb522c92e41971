"""LDtk projects, by level, layer and entity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from guards.core.text import join_limited, pluralize
from guards.preview.formats import json_data, keyed, ldtk_scene, scenes
from guards.preview.formats.description import Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.ldtk_reader import Project, cells_of, entities_of, layers_of, read
from guards.preview.formats.matching import come, gone, is_reordered, paired, staying
from guards.preview.formats.values import shown
from guards.preview.views import View

__all__ = ["compare", "read", "summary", "views"]

Pairs = list[tuple[Fields | None, Fields | None]]
# LDtk works out again every key that starts with two underscores, when it saves.
_NOISE = frozenset(
    """__header__ jsonVersion appBuildId nextUid iid uid defUid layerDefUid levelId seed toc dummyWorldIid intGrid
    cachedPixelData savedSelections externalFileChecksum __grid __worldX __worldY __tile __smartColor __neighbours
    __tags __pivot __type __cWid __cHei __bgColor __bgPos __pxTotalOffsetX __pxTotalOffsetY __tilesetDefUid
    __tilesetRelPath __gridSize __opacity __tileSrcRect""".split()
)
_CELLS = {"gridTiles": "tile", "intGridCsv": "IntGrid cell", "autoLayerTiles": "auto-layer tile"}
_DEFINITIONS = {"layers": "layer", "entities": "entity", "levelFields": "level field"}
_MOST_DRAWN = 12
_MOST_SETTINGS = 4


def summary(project: Project) -> str:
    return f"{pluralize(len(project.levels), 'level')}, {_entities(project.levels)}"


def _entities(levels: list[Fields]) -> str:
    return _counted_entities(sum(len(entities_of(layer)) for level in levels for layer in layers_of(level)))


def _counted_entities(count: int) -> str:
    return "1 entity" if count == 1 else f"{count} entities"


def compare(old: Project, new: Project) -> Description:
    told = Description()
    is_upgrade = _version(old) != _version(new)
    comparer = keyed.Comparer(told, _NOISE, ("identifier", "id", "value", "uid"), is_upgrade=is_upgrade)
    pairs = _paired(old.levels, new.levels, "identifier", "iid", "uid")
    for before, after in pairs:
        if before and after:
            _compare_level(comparer, before, after)
        elif level := before or after:
            verb = "added" if after else "removed"
            told.say("", f"level {level.get('identifier')} {verb}, with {_entities([level])}")
    if is_reordered(pairs, new.levels):
        told.say("", "the order of the levels changed")
    _compare_definitions(comparer, old.fields.get("defs", {}), new.fields.get("defs", {}))
    comparer.compare(_settings(old), _settings(new), "project.")
    if not told.changes:
        told.otherwise = json_data.sameness(old.source.text, new.source.text)
    return told


def _version(project: Project) -> object:
    fields = project.fields or project.levels[0]
    return fields.get("jsonVersion") or fields.get("__header__", {}).get("appVersion")


def _settings(project: Project) -> Fields:
    worlds = [keyed.without(world, "levels") for world in project.fields.get("worlds") or []]
    return {**keyed.without(project.fields, "levels", "defs"), "worlds": worlds}


def _paired(old: list[Fields], new: list[Fields], name: str, *ids: str) -> Pairs:
    """By id and name, then by either."""
    return paired(
        old,
        new,
        lambda each: (each.get(name), each.get(ids[0])),
        lambda each: each.get(ids[0]),
        lambda each: each.get(name),
        lambda each: each.get(ids[-1]),
    )


def _compare_definitions(comparer: keyed.Comparer, old: Fields, new: Fields) -> None:
    for kind in old | new:
        noun = _DEFINITIONS.get(kind, kind.removesuffix("s"))
        pairs = _paired(old.get(kind, []), new.get(kind, []), "identifier", "uid")
        for before, after in pairs:
            label = f"{noun} definition {(after or before or {}).get('identifier')}"
            if before and after:
                _compare_definition(comparer, label, before, after)
            else:
                comparer.told.say(label, "added" if after else "removed")
        if is_reordered(pairs, new.get(kind, [])):
            comparer.told.say("", f"the order of the {noun} definitions changed")


def _compare_definition(comparer: keyed.Comparer, label: str, old: Fields, new: Fields) -> None:
    """A reworked definition has dozens of settings, which would bury what changed in the levels."""
    own = Description(noise=comparer.told.noise)
    replace(comparer, told=own).compare(old, new, label + ".")
    if len(own.changes) <= _MOST_SETTINGS:
        comparer.told.changes += own.changes
        return
    parts = [change.line.removeprefix(label + ".") for change in own.changes]
    names = list(dict.fromkeys(change.where.removeprefix(label + ".") for change in own.changes))
    comparer.told.say(label, f"{len(parts)} settings changed ({join_limited(names, 5)})", parts=parts)


def _compare_level(comparer: keyed.Comparer, old: Fields, new: Fields) -> None:
    if old == new:
        return
    label = str(new.get("identifier"))
    _compare_with_fields(comparer, keyed.without(old, "layerInstances"), keyed.without(new, "layerInstances"), label)
    for before, after in _paired_layers(old, new):
        if before and after:
            _compare_layer(comparer, f"{label} > {after.get('__identifier')}", before, after)
        elif layer := before or after:
            parts = [f"{each.get('__identifier')} at {_place(each)}" for each in entities_of(layer)]
            what = f"layer {layer.get('__identifier')} {'added' if after else 'removed'}"
            comparer.told.say(label, what + _contents(layer), what, parts)


def _paired_layers(old: Fields | None, new: Fields | None) -> Pairs:
    return _paired(layers_of(old), layers_of(new), "__identifier", "layerDefUid")


def _contents(layer: Fields) -> str:
    found = [pluralize(len(cells), noun) for key, noun in _CELLS.items() if (cells := cells_of(layer, key))]
    if entities_of(layer):
        found.append(_counted_entities(len(entities_of(layer))))
    return ", with " + " and ".join(found) if found else ""


def _compare_layer(comparer: keyed.Comparer, label: str, old: Fields, new: Fields) -> None:
    told = comparer.told
    for key, noun in _CELLS.items():
        if count := sum(1 for _ in scenes.changed_cells(cells_of(old, key), cells_of(new, key))):
            told.say(label, f"{pluralize(count, noun)} changed")
    pairs = _paired_entities(old, new)
    for before, after in staying(pairs):
        name = after.get("__identifier")
        if before["px"] != after["px"]:
            told.say(label, f"{name} moved {_place(before)} -> {_place(after)}", f"{label}: {name} moved")
        owner = f"{label} > {name} at {_place(after)}"
        _compare_with_fields(comparer, keyed.without(before, "px"), keyed.without(after, "px"), owner)
    for entities, verb, preposition in ((gone(pairs), "removed", "from"), (come(pairs), "added", "at")):
        for entity in entities:
            what = f"{entity.get('__identifier')} {verb}"
            told.say(label, f"{what} {preposition} {_place(entity)}", f"{label}: {what}", _listed_fields(entity))
    contents = ("entityInstances", *_CELLS)
    comparer.compare(keyed.without(old, *contents), keyed.without(new, *contents), label + ".")


def _paired_entities(old: Fields | None, new: Fields | None) -> Pairs:
    """Entities have had an iid since LDtk 1.0."""
    return paired(
        entities_of(old),
        entities_of(new),
        lambda each: each.get("iid"),
        lambda each: (each.get("__identifier"), _place(each)),
        lambda each: None if "iid" in each else each.get("__identifier"),
    )


def _compare_with_fields(comparer: keyed.Comparer, old: Fields, new: Fields, label: str) -> None:
    """A field is saved twice: as the game reads it, and as the editor does. An edit by hand may change only one."""
    comparer.compare(keyed.without(old, "fieldInstances"), keyed.without(new, "fieldInstances"), label + ".")
    own = replace(comparer, noise=(), is_upgrade=False)
    before = _field_values(old, "__value")
    after = _field_values(new, "__value")
    own.compare(before, after, label + ".")
    editors = _field_values(old, "realEditorValues")
    for name, value in _field_values(new, "realEditorValues").items():
        if name in before and before[name] == after[name] and not comparer.is_upgrade:
            own.compare(editors[name], value, label + ".", f"{name}.realEditorValues")


def _field_values(owner: Fields, key: str) -> Fields:
    return {each.get("__identifier"): each.get(key) for each in owner.get("fieldInstances", [])}


def _listed_fields(entity: Fields) -> list[str]:
    return [f"{name}: {shown(value)}" for name, value in _field_values(entity, "__value").items()]


def _place(entity: Fields) -> str:
    x, y = entity["px"]
    return f"({x}, {y})"


def views(old: Project | None, new: Project | None) -> Iterator[View]:
    pairs = _paired(old.levels if old else [], new.levels if new else [], "identifier", "iid", "uid")
    changed = [(before, after) for before, after in pairs if _is_worth_drawing(before, after)]
    for before, after in changed[:_MOST_DRAWN]:
        level = after or before or {}
        marks = _marks(before, after)
        yield scenes.drawn(str(level.get("identifier")), _scene(old, before), _scene(new, after), marks)
    if len(changed) > _MOST_DRAWN:
        yield f"Only the first {_MOST_DRAWN} of {len(changed)} levels are drawn."


def _scene(project: Project | None, level: Fields | None) -> scenes.Scene | None:
    if project and level:
        return ldtk_scene.scene(project, level)
    return None


def _is_worth_drawing(old: Fields | None, new: Fields | None) -> bool:
    if old and new:
        return old != new and any(_marks(old, new))
    return bool(layers_of(old or new))


def _marks(old_level: Fields | None, new_level: Fields | None) -> Iterator[scenes.Mark]:
    if not old_level or not new_level:
        return
    for old, new in _paired_layers(old_level, new_level):
        layer = new or old or {}
        for key in _CELLS:
            for cell, kind in scenes.changed_cells(cells_of(old, key), cells_of(new, key)):
                yield scenes.Mark(kind, ldtk_scene.cell_box(layer, cell).corners)
        for before, after in _paired_entities(old, new):
            yield from _entity_marks(layer, before, after)


def _entity_marks(layer: Fields, old: Fields | None, new: Fields | None) -> Iterator[scenes.Mark]:
    before = ldtk_scene.entity_box(layer, old) if old else None
    after = ldtk_scene.entity_box(layer, new) if new else None
    if before != after or _listed_fields(old or {}) != _listed_fields(new or {}):
        yield from scenes.object_marks(before, after)
