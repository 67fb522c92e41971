"""Unity's sprites and tilemaps, drawn from a sheet of two tiles at 8 pixels to the unit."""

import io

import pytest
from PIL import Image

from tests.preview.content import MemoryTree, reading
from tests.preview.maps_test import BLUE, RED, sheet
from tests.preview.unity_files import behaviour, game_object, instance, meta, scene

SHEET = "a" * 32
PREFAB = "b" * 32
EDGED, PLAIN = 1, 2  # red with a blue left edge, and blue
SPRITE = (
    "\n    - name: s{0}\n      rect: {{x: {1}, y: 0, width: 8, height: 8}}\n      alignment: 0\n      internalID: {0}"
)
SETTINGS = (
    "spriteMode: 2\n  spritePixelsToUnits: 8\n  spriteSheet:\n    sprites:" + SPRITE.format(1, 0) + SPRITE.format(2, 8)
)


def component(number, owner, kind, fields):
    return f"--- !u!212 &{number}\n{kind}:\n  m_GameObject: {{fileID: {owner}}}\n  {fields}\n"


def sprite(number, which, fields="m_FlipX: 0", **place):
    fields += f"\n  m_Sprite: {{fileID: {which}, guid: {SHEET}, type: 3}}"
    owner = game_object(number, f"S{number}", components=[number + 2], **place)
    return owner + component(number + 2, number, "SpriteRenderer", fields)


def tilemap(*tiles):
    cell = "\n  - first: {{x: {}, y: 0, z: 0}}\n    second:\n      m_TileSpriteIndex: {}"
    cells = "".join(cell.format(x, which - 1) for x, which in enumerate(tiles)) or " {}"
    table = "".join(f"\n  - m_Data: {{fileID: {which}, guid: {SHEET}}}" for which in (EDGED, PLAIN))
    return (
        game_object(10, "Ground", components=[12, 13])
        + component(12, 10, "Tilemap", f"m_Tiles:{cells}\n  m_TileSpriteArray:{table}")
        + component(13, 10, "TilemapRenderer", "m_Enabled: 1")
    )


def views(old, new, prefab=""):
    files = {"a.png": sheet(), "a.png.meta": meta(SHEET, SETTINGS), "a.prefab": scene(prefab)}
    return reading("a.unity", scene(old), scene(new), MemoryTree(files, {PREFAB: "a.prefab"}), with_views=True).views


def pixels(picture, *points):
    image = Image.open(io.BytesIO(picture.data))
    return [image.getpixel(point) for point in points]


def test_a_tilemap_is_drawn_with_its_changed_cells_outlined():
    before, after = views(tilemap(EDGED, EDGED), tilemap(EDGED, PLAIN, EDGED))[0].pictures
    assert pixels(before, (4, 4), (12, 4)) == [RED, RED]
    assert pixels(after, (4, 4), (12, 4), (20, 4)) == [RED, BLUE, RED]
    assert {each.kind: each.path for each in after.outlines}["changed"] == "M16 0 16 8M8 0 16 0M8 0 8 8M8 8 16 8"
    assert [each.kind for each in after.outlines] == ["added", "changed"]


HEXAGON, ISOMETRIC, Z_AS_Y = 1, 2, 3
YXZ = 2


def on_a_grid(layout, size, tiles, swizzle=0):
    """A tilemap with these tiles by (x, y, z), and the anchor that the editor gives it."""
    cell = "\n  - first: {{x: {}, y: {}, z: {}}}\n    second:\n      m_TileSpriteIndex: {}"
    cells = "".join(cell.format(*place, which - 1) for place, which in tiles.items())
    anchor = "m_TileAnchor: " + ("{x: 0, y: 0}" if layout == HEXAGON else "{x: 0.5, y: 0.5}")
    grid = f"m_CellSize: {{x: {size[0]}, y: {size[1]}, z: 1}}\n  m_CellLayout: {layout}\n  m_CellSwizzle: {swizzle}"
    return tilemap().replace("m_Tiles: {}", f"{anchor}\n  m_Tiles:{cells}") + component(14, 10, "Grid", grid)


def outline_corners(picture):
    (outline,) = picture.outlines
    numbers = list(map(float, outline.path.replace("M", " ").split()))
    return set(zip(numbers[::2], numbers[1::2], strict=True))


@pytest.mark.parametrize(
    ("layout", "swizzle", "place", "offset"),
    [
        (HEXAGON, 0, (1, 0, 0), (32, 0)),
        (HEXAGON, 0, (0, 1, 0), (16, 12)),
        (HEXAGON, 0, (0, -1, 0), (16, -12)),
        (HEXAGON, 0, (0, 2, 0), (0, 24)),
        (HEXAGON, YXZ, (1, 0, 0), (0, 32)),
        (HEXAGON, YXZ, (0, 1, 0), (12, 16)),
        (HEXAGON, 1, (0, 1, 0), (16, 12)),
        (ISOMETRIC, 0, (1, 0, 0), (16, 8)),
        (ISOMETRIC, 0, (0, 1, 0), (-16, 8)),
        (ISOMETRIC, 0, (1, 1, 3), (0, 16)),
        (Z_AS_Y, 0, (1, 0, 2), (16, 24)),
        (0, YXZ, (1, 0, 0), (0, 32)),
    ],
)
def test_a_tile_lies_where_unitys_cell_layout_puts_it(layout, swizzle, place, offset):
    """Cells are 32 by 16 pixels. `offset` leads from the tile at the origin to the other, to the right and up."""
    old = {(0, 0, 0): EDGED}
    after = views(*(on_a_grid(layout, (4, 2), tiles, swizzle) for tiles in (old, old | {place: PLAIN})))[0].pictures[1]
    right, up = offset
    assert (after.width, after.height) == (8 + abs(right), 8 + abs(up))
    x, y = 4 + max(0, -right), 4 + max(0, up)
    assert pixels(after, (x, y), (x + right, y - up)) == [RED, BLUE]


@pytest.mark.parametrize(
    ("layout", "swizzle", "corners"),
    [
        (HEXAGON, 0, {(4, 0), (8, 2), (8, 6), (4, 8), (0, 6), (0, 2)}),
        (HEXAGON, YXZ, {(0, 4), (2, 8), (6, 8), (8, 4), (6, 0), (2, 0)}),
        (ISOMETRIC, 0, {(4, 0), (8, 4), (4, 8), (0, 4)}),
    ],
)
def test_a_changed_tile_is_outlined_in_its_cells_shape(layout, swizzle, corners):
    old, new = (on_a_grid(layout, (1, 1), {(2, 3, 0): which}, swizzle) for which in (EDGED, PLAIN))
    assert outline_corners(views(old, new)[0].pictures[1]) == corners


@pytest.mark.parametrize(("front", "behind"), [((0, 0, 0), (1, 0, 0)), ((0, 0, 1), (0, 0, 0)), ((0, 0, 2), (1, 0, 0))])
def test_an_isometric_tile_covers_those_behind_and_below_it(front, behind):
    new = on_a_grid(Z_AS_Y, (0.25, 0.25), {front: EDGED, behind: PLAIN})
    assert pixels(views(tilemap(), new)[0].pictures[0], (4, 4)) == [RED]


@pytest.mark.parametrize(
    ("old", "new", "edge"),
    [
        ("m_FlipX: 0", "m_FlipX: 1", (7, 4)),
        ("Scale: {x: 1", "Scale: {x: -1", (7, 4)),
        ("z: 0, w: 1", "z: 0.70710678, w: 0.70710678", (4, 7)),
    ],
)
def test_a_sprite_is_flipped_and_turned(old, new, edge):
    before, after = views(sprite(10, EDGED), sprite(10, EDGED).replace(old, new))[0].pictures
    assert pixels(before, (0, 4), edge) == [BLUE, RED]
    assert pixels(after, (0, 4), edge) == [RED, BLUE]


def test_order_in_layer_decides_what_is_on_top():
    old, new = (sprite(10, EDGED, f"m_SortingOrder: {order}") + sprite(20, PLAIN) for order in (-1, 1))
    assert [pixels(each, (4, 4)) for each in views(old, new)[0].pictures] == [[BLUE], [RED]]


def test_an_instance_is_drawn_with_its_overrides_and_its_children():
    prefab = sprite(10, EDGED, children=[21]) + sprite(20, PLAIN, parent=11, x=1)
    old, new = (instance(64, PREFAB, {(11, "m_LocalPosition.x"): x}) for x in (0, 1))
    before, after = views(old, new, prefab)[0].pictures
    assert pixels(before, (4, 4), (12, 4)) == [RED, BLUE]
    assert pixels(after, (12, 4), (20, 4)) == [RED, BLUE]


def test_tiles_that_are_painted_on_an_instance_are_drawn():
    cell = "m_Tiles.Array.data[0]"  # the second cell has no overrides, so all its values are 0
    painted = {(12, f"{cell}.first.x"): 1, (12, f"{cell}.second.m_TileSpriteIndex"): 1, (12, "m_Tiles.Array.size"): 2}
    old, new = (instance(64, PREFAB, {(10, "m_Name"): "A"} | each) for each in ({}, painted))
    (after,) = views(old, new, tilemap())[0].pictures
    assert pixels(after, (4, 4), (12, 4)) == [RED, BLUE]


def test_a_changed_value_outlines_its_object_but_an_upgrade_draws_nothing():
    old = sprite(10, EDGED) + behaviour(13, 10, "c" * 32, "hp: 1")
    assert views(old, old.replace("hp: 1", "hp: 2"))[0].pictures[1].outlines[0].kind == "changed"
    assert views(old, old.replace("m_FlipX", "m_New: 0\n  m_FlipX")) == []


def test_a_prefab_that_contains_itself_ends():
    loop = sprite(10, EDGED) + instance(64, PREFAB, {(10, "m_Name"): "A"})
    assert views(sprite(10, PLAIN), loop, loop)[0].pictures
