import base64
import struct

import pytest

from tests.preview.content import SAME, MemoryTree, details, problem

SCENE = """\
[gd_scene load_steps=3 format=3 uid="uid://abc"]

[ext_resource type="Texture2D" path="res://orc.png" id="1_a"]

[sub_resource type="CircleShape2D" id="Circle_a"]
radius = 8.0

[node name="Level" type="Node2D"]

[node name="Orc" type="Area2D" parent="." groups=["enemies"]]
position = Vector2(1, 2)
texture = ExtResource("1_a")
says = "Halt!
[node name=\\"no node\\"]"
loot = {
"gold": 5,
"items": Array[String](["axe"])
}

[node name="Shape" type="CollisionShape2D" parent="Orc"]
shape = SubResource("Circle_a")

[connection signal="hit" from="Orc" to="." method="_on_hit"]
"""


def edited(*replacements):
    new = SCENE
    for old, text in replacements:
        new = new.replace(old, text)
    return details("a.tscn", SCENE, new)


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("Vector2(1, 2)", "Vector2(1, 3)", "Orc.position: Vector2(1, 2) -> Vector2(1, 3)"),
        ("Vector2(1, 2)", "Vector2( 1, 2 )", SAME),
        ("8.0", "9.0", "Orc/Shape.shape.radius: 8.0 -> 9.0"),
        ('"gold": 5', '"gold": 6', "Orc.loot.gold: 5 -> 6"),
        ('["axe"]', '["axe", "bow"]', "Orc.loot.items[1]: added, bow"),
        (' groups=["enemies"]', "", "Orc.groups: removed, was [enemies]"),
        ("_a", "_b", "only the editor's bookkeeping changed (id)"),
        ("uid://abc", "uid://xyz", "scene.uid: uid://abc -> uid://xyz"),
        (
            '[connection signal="hit" from="Orc" to="." method="_on_hit"]',
            "",
            "signal Orc.hit to Level._on_hit: removed",
        ),
        ('parent="Orc"', 'parent="."', "Orc/Shape: moved to Shape"),
    ],
)
def test_one_edit_is_one_line(old, new, wanted):
    assert edited((old, new)) == [wanted]


def test_another_resource_under_the_same_id_shows_at_its_user():
    assert edited(("orc.png", "elf.png"))[0] == "Orc.texture: res://orc.png -> res://elf.png"


PROJECT = MemoryTree(
    {
        "project.godot": "",
        "orc.png.import": '[remap]\nuid="uid://orc"\n',
        "elf.png.import": '[remap]\nuid="uid://elf"\n',
        "cave.tscn": '[gd_scene format=3 uid="uid://cave"]\n',
    }
)


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("orc", "elf", "Orc.texture: res://orc.png -> res://elf.png"),
        ("stale", "orc", "only the editor's bookkeeping changed (uid)"),
        ("orc", "unknown", "resource res://orc.png.uid: uid://orc -> uid://unknown"),
    ],
)
def test_a_resource_is_the_file_that_its_uid_names(old, new, wanted):
    sides = [SCENE.replace(' path="', f' uid="uid://{uid}" path="') for uid in (old, new)]
    assert details("a.tscn", *sides, PROJECT)[0] == wanted


def test_a_new_door_says_where_it_leads():
    door = '[node name="Door" type="Area2D" parent="."]\nposition = Vector2(1, 2)\nscript = null\nto = "uid://cave"\n'
    assert details("a.tscn", SCENE, SCENE + door, PROJECT) == [
        "Door: added (Area2D); to: res://cave.tscn, script: null, position: Vector2(1, 2)"
    ]


def test_renumbered_resources_do_not_hide_a_change():
    assert edited(("_a", "_b"), ("8.0", "9.0"))[0] == "Orc/Shape.shape.radius: 8.0 -> 9.0"


def test_a_node_goes_with_its_children():
    new = SCENE[: SCENE.index('[node name="Orc"')]
    assert details("a.tscn", SCENE, new)[0] == "Orc: removed (Area2D), with 1 node below it"


def test_a_renamed_node_keeps_its_children():
    assert edited(('"Orc"', '"Troll"'))[0] == "Orc: renamed to Troll"
    assert not [line for line in edited(('"Orc"', '"Troll"')) if "Shape" in line]


def test_a_resource_and_the_project_settings():
    resource = '[gd_resource type="Resource" format=2]\n\n[resource]\nhp = {}\n'
    settings = '[input]\n\njump={{\n"events": [Object(InputEventKey,"keycode":{},"script":null)\n]\n}}\n'
    assert details("a.tres", resource.format(3), resource.format(4)) == ["hp: 3 -> 4"]
    assert details("a.tres", None, resource.format(3).replace("hp", "script = null\nhp"))[0].endswith("bytes; hp: 3")
    assert details("project.godot", settings.format(1), settings.format(2)) == ["input.jump.events[0].keycode: 1 -> 2"]


def layer(*columns):
    cells = b"".join(struct.pack("<hhHHHH", x, 0, 0, column, 0, 0) for x, column in enumerate(columns))
    data = base64.b64encode(b"\0\0" + cells).decode()
    return f'[node name="Ground" type="TileMapLayer"]\ntile_map_data = PackedByteArray("{data}")\n'


def test_tile_maps_count_their_tiles():
    older = '[node name="Map" type="TileMap"]\nlayer_0/tile_data = PackedInt32Array({})\n'
    assert details("a.tscn", layer(0, 1), layer(0, 2, 2)) == ["Ground.tile_map_data: 2 tiles changed"]
    assert details("a.tscn", older.format("0, 0, 1, -1, 0, 1"), older.format("-1, 0, 1, 0, 0, 2")) == [
        "Map.layer_0/tile_data: 1 tile changed"
    ]


@pytest.mark.parametrize("end", ["x = [1, 2", 'x = "open', "x = Vector2(1,", "[node name", "<<<<<<< HEAD\n", "x = {"])
def test_a_broken_scene_names_the_line(end):
    assert "line 2" in problem("a.tscn", SCENE, SCENE + end)
