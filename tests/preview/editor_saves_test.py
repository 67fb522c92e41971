"""What editors do to a file when they save it: new default fields, other line ends, a removed layer."""

import json

import pytest

from tests.preview.content import SAME, details, tiled
from tests.preview.maps_test import ldtk
from tests.preview.unity_files import game_object, meta, scene

TABLE = "id,name,hp\n1,orc,30\n2,elf,20\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", TABLE),
        ("a.tmx", tiled([1, 0, 2, 2])[1].replace(">", ">\n").replace("0,", "0,\n")),
        ("a.json", json.dumps(json.loads(tiled([1, 0, 2, 2], form="json")[1]), indent=1)),
    ],
)
def test_other_line_ends_are_formatting(name, text):
    assert details(name, text, text.replace("\n", "\r\n")) == [SAME]


def test_one_cell_of_a_table_that_lost_its_last_line_end():
    assert details("a.csv", TABLE, TABLE.rstrip() + "7") == ["2.hp: 20 -> 207"]


def test_an_ldtk_layer_is_removed_with_its_tiles():
    project = json.loads(ldtk())
    del project["levels"][0]["layerInstances"][0]
    assert any("removed, with" in line and "layer" in line for line in details("a.ldtk", ldtk(), json.dumps(project)))


def test_a_unity_upgrade_adds_a_field_to_settings_that_have_no_game_object():
    old = scene("--- !u!55 &1\nPhysicsManager:\n  m_Bounce: 2\n")
    assert details("a.asset", old, old + "  m_Steps: 8\n") == ["PhysicsManager.m_Steps: added, 8"]


def test_a_unity_upgrade_adds_a_field_to_a_component():
    old = scene(game_object(10, "Orc"))
    assert details("a.prefab", old, old + "  m_Lod: -1\n") == ["1 field added or dropped with default values (m_Lod)"]


def test_a_unity_upgrade_adds_an_empty_import_setting():
    old = meta("a" * 32, "sheet:\n    name: a")
    (line,) = details("a.png.meta", old, old + "    customData: \n")
    assert line == "1 field added or dropped with default values (customData)"
