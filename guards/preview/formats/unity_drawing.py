"""Draws a Unity scene's or prefab's sprites and tilemaps, seen from the front."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from guards.preview.formats import drawings, images, unity_meta, unity_names, unity_reader
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.drawings import Drawing, Highlight, PlacedSprite, Sprite
from guards.preview.formats.keyed import Fields
from guards.preview.formats.unity_grid import Grid
from guards.preview.formats.unity_hierarchy import UNIT_SQUARE, Affine, Hierarchy, Part, number, vector
from guards.preview.formats.unity_reader import ObjectRef, UnityAsset
from guards.preview.views import Box, View

# A sprite's `alignment` picks its pivot from this list; any other number means its own `pivot`.
_PIVOTS = [(0.5, 0.5), (0, 1), (0.5, 1), (1, 1), (0, 0.5), (1, 0.5), (0, 0), (0.5, 0), (1, 0)]
_DEFAULT_PIXELS_PER_UNIT = 32
_TILED_DRAW_MODE = 2
_MAX_REPEATS = 2000
_BACKGROUND = "#474747"  # as in the Scene view


class _SpriteAsset(NamedTuple):
    """A sprite's pixels, its size in world units, and its pivot as fractions of that size from the bottom left."""

    sprite: Sprite
    width: float = 1
    height: float = 1
    pivot: tuple[float, float] = (0.5, 0.5)


@dataclass(frozen=True, slots=True)
class _Item:
    """A sprite in the world. `transform` maps the unit square onto it."""

    sprite: Sprite
    transform: Affine
    order: tuple[float, ...]
    outline: Sequence[tuple[float, float]] = UNIT_SQUARE  # a tile is outlined by its cell
    cell: Affine | None = None  # maps the outline into the world, if `transform` does not
    is_edited: bool = False  # its game object has a change that may not be visible, such as another mass


def draw(old: UnityAsset | None, new: UnityAsset | None, edited_ids: set[str]) -> Iterator[View]:
    """Yield a drawing if any sprite or tile differs, or is on one of the objects in `edited_ids`."""
    before = _items(old, set())
    after = _items(new, edited_ids)
    changed = [key for key in before | after if _identity(before.get(key)) != _identity(after.get(key))]
    if not changed:
        return
    scale = _pixels_per_unit([*before.values(), *after.values()])
    to_pixels = Affine(scale, 0, 0, -scale, 0, 0)  # Unity's y axis points up
    highlights = [each for key in changed for each in _highlights(before.get(key), after.get(key), to_pixels)]
    sides = [_drawing(asset, items, to_pixels) for asset, items in ((old, before), (new, after))]
    yield drawings.render("", sides[0], sides[1], highlights if old and new else [])


def _identity(item: _Item | None) -> object:
    """Return what makes an item count as changed. A tile does not change because its tilemap moves in depth."""
    return item and (item.sprite, item.transform, item.is_edited)


def _items(asset: UnityAsset | None, edited_ids: set[str]) -> dict[tuple[str, ...], _Item]:
    """Return everything visible, by its renderer's fileID and its cell."""
    if asset is None:
        return {}
    hierarchy = Hierarchy(asset)
    layout = _Layout(hierarchy, asset.source)
    edited = {part.game_object for file_id, part in hierarchy.parts.items() if file_id in edited_ids}
    items: dict[tuple[str, ...], _Item] = {}
    for file_id, part in hierarchy.parts.items():
        key = asset.renumbered.get(file_id, file_id)
        if part.kind == "Tilemap" and hierarchy.is_visible(part):
            items |= {(key, *cell): item for cell, item in layout.tiles(part)}
        elif part.kind == "SpriteRenderer" and hierarchy.is_visible(part) and (item := layout.sprite(part)):
            items[key,] = replace(item, is_edited=part.game_object in edited)
    return items


class _Layout:
    def __init__(self, hierarchy: Hierarchy, source: FileContent) -> None:
        self._hierarchy = hierarchy
        self._source = source
        self._sprite = cache(self._load_sprite)
        self._sheet = cache(self._load_sheet)
        self._sorting_layers = _sorting_layers(source)

    def sprite(self, renderer: Part) -> _Item | None:
        fields = renderer.fields
        if not isinstance(fields.get("m_Sprite"), ObjectRef):
            return None
        asset = self._sprite(fields["m_Sprite"])
        flips = Affine.scaling(1 - 2 * number(fields.get("m_FlipX")), 1 - 2 * number(fields.get("m_FlipY")))
        sprite = _tinted(asset.sprite, fields.get("m_Color"))
        if mode := number(fields.get("m_DrawMode")):  # sliced or tiled, to the renderer's own size
            width, height = vector(fields.get("m_Size"), 1)
            repeats = (width / asset.width, height / asset.height)
            if mode == _TILED_DRAW_MODE and 0 < repeats[0] * repeats[1] <= _MAX_REPEATS:
                sprite = replace(sprite, repeats=repeats)
            asset = asset._replace(width=width, height=height)
        transform = self._hierarchy.world_transform(renderer.game_object) @ flips @ _quad(asset)
        return _Item(sprite, transform, self._order(renderer))

    def tiles(self, tilemap: Part) -> Iterator[tuple[tuple[str, ...], _Item]]:
        renderer = self._hierarchy.component(tilemap.game_object, "TilemapRenderer")
        if renderer is None or not self._hierarchy.is_visible(renderer):
            return
        component = self._hierarchy.component_above(tilemap.game_object, "Grid")
        grid = Grid(component.fields if component else {})
        world = self._hierarchy.world_transform(tilemap.game_object)
        anchor = vector(tilemap.fields.get("m_TileAnchor"), 0.5)
        order = self._order(renderer)
        for place, tile in unity_reader.tiles_of(tilemap.fields).items():
            if not isinstance(tile.get("m_TileSpriteIndex"), ObjectRef):  # a tile that only has a collider
                continue
            asset = self._sprite(tile["m_TileSpriteIndex"])
            x, y, z = map(int, place)
            cell = grid.cell(x, y, z)
            position = Affine.translation(*cell.apply(*anchor))
            transform = world @ position @ _tile_matrix(tile.get("m_TileMatrixIndex")) @ _quad(asset)
            sprite = _tinted(_tinted(asset.sprite, tile.get("m_TileColorIndex")), tilemap.fields.get("m_Color"))
            # From the back to the front, and a stack of tiles from its foot up.
            distance = (world @ grid.cell(x, y, 0)).y
            yield place, _Item(sprite, transform, (*order, -distance, z), grid.outline, world @ cell)

    def _order(self, renderer: Part) -> tuple[float, ...]:
        """Return the key that Unity sorts by: sorting layer, order in the layer, then depth."""
        fields = renderer.fields
        layer_id = int(number(fields.get("m_SortingLayerID"))) % (1 << 32)  # signed here, unsigned in TagManager
        layer = self._sorting_layers.get(layer_id, number(fields.get("m_SortingLayer")))
        return layer, number(fields.get("m_SortingOrder")), -self._hierarchy.depth(renderer.game_object)

    def _load_sprite(self, reference: ObjectRef) -> _SpriteAsset:
        """Return a sprite's picture and size. One from a package becomes a plain square of one unit."""
        path = self._source.tree.unity_assets.get(reference.guid, "")
        settings, names, size = self._sheet(path)
        units = number(settings.get("spritePixelsToUnits")) or 100
        own = _find_sprite(settings, names, reference.file_id)
        if own:
            x, y, width, height = (number(own["rect"][key]) for key in ("x", "y", "width", "height"))
            pivot = _pivot(own.get("alignment"), own.get("pivot"))
        elif size:
            x, y, width, height = 0, 0, *size
            pivot = _pivot(settings.get("alignment"), settings.get("spritePivot"))
        else:
            return _SpriteAsset(Sprite(path or str(reference), colour=reference.key if path else "white"))
        top = size[1] - y - height if size else y  # Unity counts rows from the bottom
        return _SpriteAsset(Sprite(path, Box(x, top, width, height)), width / units or 1, height / units or 1, pivot)

    def _load_sheet(self, path: str) -> tuple[Fields, dict[str, str], tuple[int, int] | None]:
        """Return a texture's import settings, its sprites' names by fileID, and its size if it can be read."""
        meta = self._source.other_file(path + ".meta")
        image = self._source.other_file(path)
        if meta is None:
            return {}, {}, None
        size = None
        with suppress(FormatError):
            size = images.read(image).size if image else None
        return unity_meta.read(meta).get("TextureImporter", {}), unity_names.part_names(meta.text), size


def _find_sprite(settings: Fields, names: dict[str, str], file_id: str) -> Fields | None:
    if number(settings.get("spriteMode")) != 2:  # 2 is Multiple
        return None
    sprites = settings.get("spriteSheet", {}).get("sprites", [])
    by_id = (each for each in sprites if str(each.get("internalID")) == file_id)
    by_name = (each for each in sprites if str(each.get("name")) == names.get(file_id))
    return next(by_id, None) or next(by_name, None)


def _sorting_layers(source: FileContent) -> dict[int, float]:
    """Return the position of each of the project's sorting layers, by its id."""
    tags = source.other_file(f"{source.tree.unity_project(source.path) or ''}ProjectSettings/TagManager.asset")
    return {int(each): at for at, each in enumerate(re.findall(r"uniqueID: (\d+)", tags.text if tags else ""))}


def _pivot(alignment: Any, own: Any) -> tuple[float, float]:
    index = int(number(alignment))
    return _PIVOTS[index] if 0 <= index < len(_PIVOTS) else vector(own, 0.5)


def _quad(asset: _SpriteAsset) -> Affine:
    """Map the unit square, with its origin at the picture's top left, onto a sprite around its pivot."""
    left = -asset.pivot[0] * asset.width
    top = (1 - asset.pivot[1]) * asset.height
    return Affine(asset.width, 0, 0, -asset.height, left, top)


def _tile_matrix(matrix: Any) -> Affine:
    if not isinstance(matrix, dict):
        return Affine.scaling(1, 1)
    return Affine(*(number(matrix.get(key)) for key in ("e00", "e10", "e01", "e11", "e03", "e13")))


def _tinted(sprite: Sprite, colour: Any) -> Sprite:
    if not isinstance(colour, dict):
        return sprite
    red, green, blue, alpha = (min(1, max(0, number(colour.get(channel)))) for channel in "rgba")
    if red == green == blue == alpha == 1:
        return sprite
    tint = (sprite.tint[0] * red, sprite.tint[1] * green, sprite.tint[2] * blue)
    return replace(sprite, tint=tint, opacity=sprite.opacity * alpha)


def _pixels_per_unit(items: list[_Item]) -> float:
    """Return the scale at which most sprites are drawn at their own size."""
    scales: Counter[int] = Counter()
    for item in items:
        width = math.hypot(item.transform.a, item.transform.b)
        if item.sprite.part and width:
            scales[round(item.sprite.part.width * item.sprite.repeats[0] / width)] += 1
    return max(1, scales.most_common(1)[0][0]) if scales else _DEFAULT_PIXELS_PER_UNIT


def _highlights(old: _Item | None, new: _Item | None, to_pixels: Affine) -> Iterator[Highlight]:
    kind = "changed" if old and new else "added" if new else "removed"
    for item, side in ((old, drawings.BEFORE), (new, drawings.AFTER)):
        if item:
            yield Highlight(kind, (to_pixels @ (item.cell or item.transform)).polygon(item.outline), side)


def _drawing(asset: UnityAsset | None, items: dict[tuple[str, ...], _Item], to_pixels: Affine) -> Drawing | None:
    if asset is None or not items:
        return None
    sprites = [_place(item, to_pixels) for item in sorted(items.values(), key=lambda item: item.order)]
    box = Box.around([corner for placed in sprites for corner in placed.box.corners])
    return Drawing(box, sprites, asset.source.tree, _BACKGROUND)


def _place(item: _Item, to_pixels: Affine) -> PlacedSprite:
    """Express a transform as a flip and a rotation inside its bounding box. Skew is left out."""
    transform = to_pixels @ item.transform
    xs, ys = zip(*transform.corners, strict=True)
    width = math.hypot(transform.a, transform.b)
    height = math.hypot(transform.c, transform.d)
    sprite = replace(
        item.sprite,
        flips_y=transform.a * transform.d < transform.b * transform.c,
        degrees=round(-math.degrees(math.atan2(transform.b, transform.a)), 1),
        aspect=round(width / height, 3) if height else 1,
    )
    return PlacedSprite(Box(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)), sprite)
