"""Tiled and LDtk: what is said of a change, and what is drawn."""

import io
import json

import pytest
from PIL import Image

from tests.preview.content import MemoryTree, details, reading, saved

RED = (255, 0, 0, 255)
BLUE = (0, 0, 255, 255)


def sheet():
    """Two tiles of 8 pixels: a red one whose left edge is blue, and a blue one."""
    image = Image.new("RGBA", (16, 8), BLUE)
    image.paste(RED, (1, 0, 8, 8))
    return saved(image)


TILESET = (
    '<tileset name="land" tilewidth="8" tileheight="8" tilecount="2" columns="2">'
    '<image source="land.png" width="16" height="8"/>{}</tileset>'
)
ART = MemoryTree({"art/land.png": sheet(), "art/land.tsx": TILESET.format("")})


def tmx(layers, tilesets=(("../art/land.tsx", 1),)):
    sets = "".join(f'<tileset firstgid="{first}" source="{source}"/>' for source, first in tilesets)
    return f'<map width="2" height="1" tilewidth="8" tileheight="8">{sets}{layers}</map>'


def ground(*tiles):
    return f'<layer id="1" name="ground" width="2"><data encoding="csv">{",".join(map(str, tiles))}</data></layer>'


def drawn(name, old, new):
    (view,) = reading(name, old, new, ART, with_views=True).views
    return view


def pixel(picture, x):
    return Image.open(io.BytesIO(picture.data)).getpixel((x, 4))


def test_renumbered_tilesets_change_no_tile():
    old = tmx(ground(1, 2) + '<objectgroup id="2"><object id="1" gid="2"/></objectgroup>')
    new = tmx(
        ground(51, 51) + '<objectgroup id="2"><object id="1" gid="52"/></objectgroup>',
        [("sea.tsx", 1), ("../art/land.tsx", 51)],
    )
    assert details("a.tmx", old, new) == [
        "tileset sea: added",
        "layer ground: 1 tile changed",
        "the editor's counters changed too (firstgid)",
    ]


def test_the_same_numbers_in_swapped_tilesets_are_other_tiles():
    old = tmx(ground(1, 2), [("land.tsx", 1), ("sea.tsx", 51)])
    new = tmx(ground(1, 2), [("sea.tsx", 1), ("land.tsx", 51)])
    assert details("a.tmx", old, new)[0] == "layer ground: 2 tiles changed"


def test_a_layer_that_moves_into_a_hidden_group():
    group = '<group id="2" name="drafts" visible="0">{}</group>'
    old = tmx(group.format("") + ground(1, 2))
    new = tmx(group.format(ground(1, 2)))
    assert details("a.tmx", old, new) == ["layer ground: moved into the group drafts, and is now hidden"]


def test_layers_are_paired_by_content_when_names_and_ids_are_swapped():
    def layers(*contents):
        row = '<layer id="{}" name="{}" width="2"><data encoding="csv">{}</data></layer>'
        return tmx("".join(row.format(at, name, tiles) for at, (name, tiles) in enumerate(contents)))

    old = layers(("Fringe", "1,1,1,1,1,0"), ("Over", "2,2,2,2,0,0"))
    new = layers(("Ground", "0,0,0,0,0,0"), ("Over", "1,1,1,1,1,1"), ("Top", "2,2,2,2,0,0"))
    assert [line for line in details("a.tmx", old, new) if ".id" not in line] == [
        "layer Over.name: Fringe -> Over",
        "layer Over: 1 tile changed",
        "layer Top.name: Over -> Top",
        "layer Ground added",
    ]


def test_a_new_door_says_where_it_leads():
    door = '<object name="door"><properties><property name="to" type="file" value="cave.tmx"/></properties></object>'
    old, new = (tmx(f'<objectgroup id="2" name="Doors">{each}</objectgroup>') for each in ("", door))
    assert details("a.tmx", old, new) == ["layer Doors: object door added at (0, 0); to: cave.tmx"]


def test_a_layer_goes_with_its_objects():
    objects = "".join(f'<object id="{number}"/>' for number in range(27))
    old = tmx(f'<objectgroup id="2" name="Events">{objects}</objectgroup>')
    assert details("a.tmx", old, tmx("")) == ["layer Events removed, with 27 objects"]


def test_a_tileset_goes_by_tile():
    solid = '<tile id="1"><properties><property name="solid" value="{}"/></properties></tile>'
    old, new = (TILESET.format(solid.format(value)) for value in ("yes", "no"))
    assert details("a.tsx", old, new) == ["tile 1 properties.solid.value: yes -> no"]
    assert details("a.tsx", TILESET.format(""), new) == ["tile 1 properties.solid: added, {value: no}"]


def test_a_property_is_no_noise_whatever_its_name():
    old, new = (tmx(f'<properties><property name="version" value="{each}"/></properties>') for each in (1, 2))
    assert details("a.tmx", old, new) == ["map.properties.version.value: 1 -> 2"]


def test_typescript_is_no_broken_tileset():
    found = reading("a.tsx", "<div/>", "export const A = () => <p/>")
    assert found.description is None
    assert found.problem == ""


def test_a_tiled_map_is_drawn_with_its_tiles():
    before, after = drawn("maps/a.tmx", tmx(ground(1, 1)), tmx(ground(1 | 1 << 31, 2))).pictures
    assert [pixel(before, x) for x in (0, 7, 12)] == [BLUE, RED, RED]
    assert [pixel(after, x) for x in (0, 7, 12)] == [RED, BLUE, BLUE]
    assert "M8 0 8 8" not in after.outlines[0].path  # one line around both tiles


def test_a_missing_image_is_named():
    assert "land.tsx" in drawn("deep/maps/a.tmx", tmx(ground(1, 1)), tmx(ground(1, 2))).note


def ldtk(tile=0, x=0, hp=3, editors=None, cells=(0, 0), version="1.5.3", **settings):
    field = {"__identifier": "hp", "__value": hp, "realEditorValues": [editors or hp]}
    orc = {"__identifier": "Orc", "iid": "o", "px": [x, 8], "__grid": [x // 8, 1], "fieldInstances": [field]}
    tiles = [{"px": [0, 0], "src": [tile * 8, 0], "t": tile}]
    common = {"__gridSize": 8, "__cWid": 2}
    layers = [
        {"__identifier": "Things", "entityInstances": [orc], **common},
        {"__identifier": "Ground", "gridTiles": tiles, "__tilesetRelPath": "art/land.png", **common},
        {"__identifier": "Walls", "intGridCsv": cells, **common},
    ]
    level = {"identifier": "Cave", "pxWid": 16, "pxHei": 16, "layerInstances": layers}
    return json.dumps({"jsonVersion": version, "levels": [level], "defs": {}, **settings})


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        ({"tile": 1}, "Cave > Ground: 1 tile changed"),
        ({"cells": [1, 1]}, "Cave > Walls: 2 IntGrid cells changed"),
        ({"x": 8}, "Cave > Things: Orc moved (0, 8) -> (8, 8)"),
        ({"hp": 4}, "Cave > Things > Orc at (0, 8).hp: 3 -> 4"),
        ({"editors": 4}, "Cave > Things > Orc at (0, 8).hp.realEditorValues[0]: 3 -> 4"),
        ({"version": "1.6.0", "newSetting": 1}, "1 field added or dropped with default values (newSetting)"),
        ({"version": "1.6.0", "newSetting": 70}, "project.newSetting: added, 70"),
    ],
)
def test_ldtk_goes_by_level_layer_and_entity(edit, wanted):
    assert details("a.ldtk", ldtk(), ldtk(**edit))[0] == wanted


def test_an_ldtk_level_is_drawn_with_its_tiles():
    before, after = drawn("a.ldtk", ldtk(), ldtk(tile=1)).pictures
    assert pixel(before, 4) == RED
    assert pixel(after, 4) == BLUE


def test_a_godot_tile_map_is_drawn_with_its_tiles():
    text = """\
[ext_resource type="Texture2D" path="res://art/land.png" id="1"]
[sub_resource type="TileSetAtlasSource" id="atlas"]
texture = ExtResource("1")
texture_region_size = Vector2i(8, 8)
[sub_resource type="TileSet" id="set"]
tile_size = Vector2i(8, 8)
sources/0 = SubResource("atlas")
[node name="Map" type="TileMap"]
tile_set = SubResource("set")
layer_0/tile_data = PackedInt32Array(0, {}, 0)
"""
    before, after = drawn("levels/a.tscn", text.format(0), text.format(1 << 16)).pictures
    assert pixel(before, 4) == RED
    assert pixel(after, 4) == BLUE
