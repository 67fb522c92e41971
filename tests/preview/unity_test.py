import pytest

from tests.preview.content import SAME, MemoryTree, details, problem, reading
from tests.preview.unity_files import behaviour, game_object, instance, meta, scene

SCRIPT = "a" * 32
PREFAB = "b" * 32
SWORD = "c" * 32
AXE = "d" * 32
PROJECT = MemoryTree(
    {"Assets/Orc.prefab": scene(game_object(10, "Orc", children=[21]), game_object(20, "Hand", parent=11))},
    {SCRIPT: "Assets/Health.cs", PREFAB: "Assets/Orc.prefab", SWORD: "Assets/Sword.png", AXE: "Assets/Axe.png"},
)


def changed(old, new):
    return details("Assets/Main.unity", scene(*old), scene(*new), PROJECT)


def enemy(fields, start=10):
    return [game_object(start, "Enemy", components=[start + 2]), behaviour(start + 2, start, SCRIPT, fields)]


def test_a_field_goes_by_object_path_and_component():
    level = game_object(10, "Level", children=[21])
    old = [level, game_object(20, "Enemy", tag="Enemy", parent=11)]
    new = [level, game_object(20, "Enemy", x=2.5, parent=11)]
    assert changed(old, new) == [
        "Level/Enemy > GameObject.m_TagString: Enemy -> Untagged",
        "Level/Enemy > Transform.m_LocalPosition.x: 0 -> 2.5",
    ]


def test_scripts_and_assets_go_by_their_paths():
    old, new = (enemy(f"icon: {{fileID: 21300000, guid: {guid}, type: 3}}") for guid in (SWORD, AXE))
    assert changed(old, new) == ["Enemy > Health.icon: Assets/Sword.png -> Assets/Axe.png"]


def test_two_sprites_of_one_sheet_are_told_apart():
    old, new = (enemy(f"icon: {{fileID: {number}, guid: {AXE}, type: 3}}") for number in (7, 8))
    (line,) = changed(old, new)
    assert "fileID 7" in line
    assert "fileID 8" in line


def test_a_reference_within_the_scene_goes_by_its_object():
    old = enemy("target: {fileID: 11}")
    assert changed(old, enemy("target: {fileID: 0}")) == ["Enemy > Health.target: Enemy > Transform -> None"]


def test_new_file_ids_are_noise():
    old = enemy("hp: 3\n  target: {fileID: 11}")
    new = enemy("hp: 4\n  target: {fileID: 71}", start=70)
    assert changed(old, new) == ["Enemy > Health.hp: 3 -> 4", "the editor's bookkeeping changed too (fileIDs)"]


def test_an_object_goes_with_all_that_is_below_it():
    old = [
        game_object(10, "Level", children=[21]),
        game_object(20, "Camp", parent=11, children=[31]),
        game_object(30, "Fire", parent=21),
    ]
    assert changed(old, [game_object(10, "Level")]) == ["Level/Camp: removed, with Transform, and 1 object below it"]


def test_a_component_is_added():
    assert changed([game_object(10, "Enemy")], enemy("hp: 3")) == ["Enemy > Health: added; hp: 3"]


def test_a_new_prefab_shows_its_scripts_values():
    assert details("a.prefab", None, scene(*enemy("hp: 3")), PROJECT)[0].endswith(" bytes; hp: 3")


def test_a_new_object_shows_its_scripts_values_and_its_position():
    door = [game_object(20, "Door", x=4, components=[22]), behaviour(22, 20, SCRIPT, "to: Cave\n  key: {fileID: 0}")]
    assert changed(enemy("hp: 3"), enemy("hp: 3") + door) == [
        "Door: added, with Transform, Health; to: Cave, m_LocalPosition: {x: 4, y: 0, z: 0}"
    ]


@pytest.mark.parametrize(
    ("guid", "more", "name"),
    [
        ("fe87c0e1cc204ed48ad3b37840f39efc", "", "Image"),
        ("e" * 32, "m_EditorClassIdentifier: Vendor.Runtime::Vendor.Path.Seeker\n  ", "Seeker"),
        ("e" * 32, "m_EditorClassIdentifier: \n  ", "MonoBehaviour"),
    ],
)
def test_a_script_from_a_package_has_its_name(guid, more, name):
    old, new = ([game_object(10, "A", components=[12]), behaviour(12, 10, guid, f"{more}v: {v}")] for v in (1, 2))
    assert changed(old, new) == [f"A > {name}.v: 1 -> 2"]


@pytest.mark.parametrize(
    "table",
    [
        "fileIDToRecycleName:\n    7: idle\n    8: run",
        "internalIDToNameTable:\n  - first:\n      213: 7\n    second: idle\n  - first:\n      213: 8\n    second: run",
        "spriteSheet:\n    sprites:" + "\n    - v: 2\n      name: {}\n      internalID: {}" * 2,
    ],
)
def test_a_sprite_in_a_sheet_has_its_name(table):
    tree = MemoryTree({"Orc.png.meta": meta(AXE, table.format("idle", 7, "run", 8))})
    old, new = (scene(*enemy(f"icon: {{fileID: {number}, guid: {AXE}, type: 3}}")) for number in (7, 8))
    assert details("a.unity", old, new, tree)[0].endswith("icon: Orc.png (idle) -> Orc.png (run)")


def test_a_component_that_an_instance_removes_has_its_name():
    old = instance(5, PREFAB, {(10, "m_Name"): "Boss"})
    new = old.replace("Components: []", f"Components:\n    - {{fileID: 21, guid: {PREFAB}, type: 3}}")
    assert changed([old], [new]) == ["Boss > Hand > Transform: removed from this instance"]
    assert changed([new], [old]) == ["Boss > Hand > Transform: no longer removed"]


def test_an_override_finds_its_part_in_a_nested_prefab():
    tree = MemoryTree(
        PROJECT.files | {"Camp.prefab": scene(instance(64, PREFAB, {(10, "m_Name"): "Camp"}))},
        {"e" * 32: "Camp.prefab"},
    )
    old, new = (scene(instance(5, "e" * 32, {(64 ^ 20, "m_Layer"): layer})) for layer in (1, 2))
    assert details("a.unity", old, new, tree) == ["Camp > override Hand > GameObject.m_Layer: 1 -> 2"]


def body(fields, x=0):
    return [
        game_object(10, "Crate", x=x, components=[12]),
        f"--- !u!50 &12\nRigidbody2D:\n  m_GameObject: {{fileID: 10}}\n  {fields}\n",
    ]


UPGRADED = (
    "m_LinearDamping: 2\n  m_Include:\n    m_Bits: 0\n  m_Send:\n    m_Bits: 4294967295\n  m_Odd: 37\n  m_Mass: 5"
)


def test_the_real_change_comes_before_layout_and_an_upgrades_defaults():
    assert changed(body("m_Old: 0\n  m_LinearDrag: 2\n  m_Mass: 1"), body(UPGRADED, x=1)) == [
        "Crate > Rigidbody2D.m_Mass: 1 -> 5",
        "Crate > Transform.m_LocalPosition.x: 0 -> 1",
        "Crate > Rigidbody2D.m_Odd: added, 37",
        "3 fields added or dropped with default values (m_Old, m_Include, m_Send)",
        "the editor's bookkeeping changed too (the name of m_LinearDrag)",
    ]


def test_a_scripts_new_field_is_no_upgrade():
    assert changed(enemy("hp: 3"), enemy("lives: 1\n  hp: 4")) == [
        "Enemy > Health.hp: 3 -> 4",
        "Enemy > Health.lives: added, 1",
    ]


def test_the_page_has_the_inspectors_labels():
    old = scene(*body("m_GravityScale: 1"))
    new = scene(*body("m_GravityScale: 2", x=3)).replace("z: 0, w: 1", "z: 0.7071068, w: 0.7071068")
    found = reading("a.unity", old, new.replace("IsActive: 1", "IsActive: 0"), PROJECT, with_views=True)
    assert found.page_description.lines() == [
        "Crate > Active: on -> off",
        "Crate > Rigidbody 2D > Gravity Scale: 1 -> 2",
        "Crate > Transform > Rotation: (0°, 0°, 0°) -> (0°, 0°, 90°)",
        "Crate > Transform > Position X: 0 -> 3",
    ]


def test_a_component_that_is_only_struck_from_the_list_is_told():
    new = [game_object(10, "Enemy"), enemy("hp: 3")[1]]
    assert changed(enemy("hp: 3"), new) == ["Enemy > GameObject: no longer lists Enemy > Health among its components"]


def test_prefab_overrides_go_by_the_part_of_the_prefab():
    old = instance(5, PREFAB, {(10, "m_Name"): "Boss", (21, "m_LocalPosition.x"): 1})
    new = instance(5, PREFAB, {(10, "m_IsActive"): 0, (10, "m_Name"): "Boss", (21, "m_LocalPosition.x"): 2})
    assert changed([old], [new]) == [
        "Boss > override GameObject.m_IsActive: added, 0",
        "Boss > override Hand > Transform.m_LocalPosition.x: 1 -> 2",
    ]


def test_an_added_instance_names_its_prefab():
    level = game_object(10, "Level")
    orc = instance(5, PREFAB, {(10, "m_Name"): "Boss"})
    assert changed([level], [level, orc]) == ["Boss: added, an instance of Assets/Orc.prefab"]


def test_a_tilemap_counts_tiles_whatever_the_order_of_its_tables():
    def tilemap(cells, table):
        rows = "".join(f"  - first: {{x: {x}}}\n    second:\n      m_TileIndex: {at}\n" for x, at in enumerate(cells))
        tiles = "".join(f"  - m_Data: {{fileID: 1, guid: {guid}}}\n" for guid in table)
        return [f"--- !u!1839735485 &5\nTilemap:\n  m_Tiles:\n{rows}  m_TileAssetArray:\n{tiles}"]

    assert changed(tilemap([0, 0, 1], [AXE, SWORD]), tilemap([1, 0, 0], [SWORD, AXE])) == ["Tilemap: 1 tile changed"]


def test_versions_are_one_line_and_another_order_is_formatting():
    one = game_object(10, "One")
    two = game_object(20, "Two")
    upgraded = one.replace("serializedVersion: 6", "serializedVersion: 7")
    assert changed([one], [upgraded]) == ["only the editor's bookkeeping changed (serializedVersion)"]
    assert changed([one, two], [two, one]) == [SAME]


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (b"\0\0\0\x16binary", "Unity saved it as binary"),
        (scene(game_object(10, "A"), game_object(10, "B")), "two of its objects have the fileID 10"),
        (scene(game_object(10, "A\n<<<<<<< HEAD\n  m_Layer: 1")), "its object &10 cannot be read as YAML"),
    ],
)
def test_what_cannot_be_read_says_why(new, reason):
    assert problem("a.prefab", scene(game_object(10, "A")), new).startswith(reason)


def test_import_settings_with_the_empty_key_that_unity_writes():
    old, new = (meta(AXE, f"platformData:\n  - first:\n      : Any\n    enabled: {flag}") for flag in (0, 1))
    assert details("a.dll.meta", old, new) == ["TextureImporter.platformData[0].enabled: 0 -> 1"]


@pytest.fixture
def game(make_repo):
    files = {"Assets/Sword.txt": "sword\n", "Assets/Sword.txt.meta": meta(SWORD), "Assets/Axe.txt": "axe\n"}
    return make_repo({**files, "Assets/Axe.txt.meta": meta(AXE)})


def first_details(repo):
    return {each["path"]: each["details"][0] for each in repo.json("diff")["files"]}


def test_a_changed_guid_is_pointed_out(game):
    game.write("Assets/Sword.txt.meta", meta(PREFAB))
    game.sh("mv Assets/Axe.txt Assets/Hatchet.txt && rm Assets/Axe.txt.meta")
    game.write("Assets/Hatchet.txt.meta", meta(SCRIPT))
    found = first_details(game)
    assert found["Assets/Sword.txt.meta"].startswith(f"the GUID changed ({SWORD} -> {PREFAB})")
    assert found["Assets/Hatchet.txt"].startswith(f"the GUID changed ({AXE} -> {SCRIPT})")


def test_an_asset_without_its_meta_is_pointed_out(game):
    for path in ("Assets/New.txt", "Assets/.hidden", "Assets/Samples~/a.txt", "docs/a.txt", "web/Assets/a.txt"):
        game.write(path, path)
    game.sh("rm Assets/Axe.txt.meta Assets/Sword.txt")
    assert {path: line for path, line in first_details(game).items() if ".meta" in line} == {
        "Assets/New.txt": "it goes out without its .meta file, so each machine will give it another GUID",
        "Assets/Axe.txt.meta": "Assets/Axe.txt is left without its .meta file, so references to it will break",
        "Assets/Sword.txt": "its .meta file stays behind",
    }


def test_guids_are_looked_up_in_the_repository(game):
    old, new = (scene(*enemy(f"icon: {{fileID: 1, guid: {guid}, type: 3}}")) for guid in (SWORD, AXE))
    game.commit("Scene", {"Main.unity": old})
    game.write("Main.unity", new)
    assert first_details(game)["Main.unity"] == "Enemy > MonoBehaviour.icon: Assets/Sword.txt -> Assets/Axe.txt"
