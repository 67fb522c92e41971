"""Warnings of the references that a change breaks, and of no others."""

import json

import pytest

from guards.preview.changes import Changes
from guards.system.git import Git, GitError
from tests.preview.unity_files import behaviour, game_object, instance, meta, scene

SCRIPT, SWORD, AXE, UNKNOWN, PREFAB = (letter * 32 for letter in "abcde")


def commit(repo, files):
    """A content of None deletes the file."""
    for path in [path for path, content in files.items() if content is None]:
        (repo.root / path).unlink()
    repo.commit("Change", {path: content for path, content in files.items() if content is not None})


def warnings(repo, files, git_class=Git):
    commit(repo, files)
    changes = Changes(git_class(str(repo.root), repo.env), "HEAD~", "HEAD")
    changes.check_references()
    return {file.path: file.warnings for file in changes.files if file.warnings}


def enemy(guid, hp=1):
    fields = f"hp: {hp}\n  icon: {{fileID: 21300000, guid: {guid}, type: 3}}"
    return scene(game_object(10, "Enemy", components=[12]), behaviour(12, 10, SCRIPT, fields))


def manifest(*packages):
    return {
        "Packages/manifest.json": json.dumps({"dependencies": dict.fromkeys(["com.unity.modules.ui", *packages], "1")})
    }


UNITY = {
    "Assets/Health.cs": "class Health {}",
    "Assets/Health.cs.meta": meta(SCRIPT),
    "Assets/Art/Sword.png": "sword",
    "Assets/Art/Sword.png.meta": meta(SWORD),
    "Assets/Axe.png": "axe",
    "Assets/Axe.png.meta": meta(AXE),
    "Assets/Main.unity": enemy(SWORD),
    **manifest("com.vendor.tools"),
}
NO_SWORD = {"Assets/Art/Sword.png": None, "Assets/Art/Sword.png.meta": None}
NO_AXE = {"Assets/Axe.png": None, "Assets/Axe.png.meta": None}
USER = "is still used by Assets/Main.unity (Enemy > Health.icon)"


def sword_in(folder):
    return {f"{folder}/Sword.png": "sword", f"{folder}/Sword.png.meta": meta(SWORD)}


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (NO_SWORD, {"Assets/Art/Sword.png": [f"it {USER}"]}),
        ({"Assets/Art/Sword.png": None}, {"Assets/Art/Sword.png": [f"it {USER}"]}),
        (
            {"Assets/Art/Sword.png.meta": meta(UNKNOWN)},
            {"Assets/Art/Sword.png.meta": [f"the old id of Assets/Art/Sword.png {USER}"]},
        ),
        (NO_SWORD | sword_in("Archive"), {"Archive/Sword.png": [f"Assets/Art/Sword.png {USER}"]}),
        (NO_SWORD | sword_in("Assets/Art~"), {"Assets/Art~/Sword.png": [f"Assets/Art/Sword.png {USER}"]}),
        (NO_SWORD | sword_in("Packages/art"), {}),
        (NO_SWORD | sword_in("local/art") | {"local/package.json": "{}"}, {}),
        (NO_AXE, {}),
        (NO_SWORD | {"Assets/Main.unity": enemy(AXE)}, {}),
        (NO_SWORD | {"Assets/Blade.png": "sword", "Assets/Blade.png.meta": meta(SWORD)}, {}),
        (NO_SWORD | manifest("com.vendor.art"), {}),
        ({"Assets/Main.unity": enemy(UNKNOWN)}, {}),
        (
            {"Assets/Main.unity": enemy(UNKNOWN)} | manifest(),
            {
                "Assets/Main.unity": [
                    f"Enemy > Health.icon refers to an asset with the GUID {UNKNOWN}, which is missing"
                ]
            },
        ),
    ],
    ids="""deleted meta-stays new-guid moved-out moved-to-hidden moved-to-packages moved-to-local-package
    unused replaced moved now-a-package may-be-a-package no-packages""".split(),
)
def test_unity(make_repo, change, wanted):
    assert warnings(make_repo(UNITY), change) == wanted


def test_the_builds_list_finds_a_scene_with_a_new_guid_by_its_path(make_repo):
    settings = scene(
        f"--- !u!1045 &1\nEditorBuildSettings:\n  m_Scenes:\n  - path: Assets/Main.unity\n    guid: {PREFAB}\n"
    )
    repo = make_repo(
        UNITY | {"Assets/Main.unity.meta": meta(PREFAB), "ProjectSettings/EditorBuildSettings.asset": settings}
    )
    assert warnings(repo, {"Assets/Main.unity.meta": meta(UNKNOWN)}) == {}


def test_what_was_broken_before_is_not_reported_again(make_repo):
    repo = make_repo(UNITY | manifest() | {"Assets/Main.unity": enemy(UNKNOWN)})
    assert warnings(repo, NO_AXE | {"Assets/Main.unity": enemy(UNKNOWN, hp=2)}) == {}


def test_a_new_reference_to_an_asset_that_was_deleted_or_never_added(make_repo):
    repo = make_repo(UNITY)
    commit(repo, NO_AXE)
    repo.write("Assets/Bow.png.meta", meta(UNKNOWN))
    repo.write("Assets/Main.unity", enemy(AXE))
    repo.write("Assets/Cave.unity", enemy(UNKNOWN))
    repo.git("add", "*.unity")
    assert [file["warnings"][-1] for file in repo.json("diff", "--staged")["files"]] == [
        "Enemy > Health.icon refers to Assets/Bow.png, which is missing",
        "Enemy > Health.icon refers to Assets/Axe.png, which is missing",
    ]


def test_the_package_cache_names_scripts_and_settles_what_is_missing(make_repo):
    repo = make_repo(UNITY | {".gitignore": "Library/\n"})
    repo.write("Library/PackageCache/com.vendor.tools@1/Seeker.cs.meta", meta(PREFAB))
    assert warnings(repo, {"Assets/Main.unity": enemy(UNKNOWN).replace(SCRIPT, PREFAB)}) == {
        "Assets/Main.unity": [f"Enemy > Seeker.icon refers to an asset with the GUID {UNKNOWN}, which is missing"]
    }


def test_a_deleted_prefab_names_its_instance_among_many_deletions(make_repo):
    prefabs = {f"Assets/{n}.prefab": scene(game_object(10, f"P{n}")) for n in range(20)}
    prefabs |= {f"Assets/{n}.prefab.meta": meta(f"f{n:031}") for n in range(20)}
    repo = make_repo(prefabs | {"Assets/Main.unity": scene(instance(5, f"f{7:031}", {(10, "m_Name"): "Boss"}))})
    assert warnings(repo, dict.fromkeys(prefabs)) == {
        "Assets/7.prefab": ["it is still used by Assets/Main.unity (Boss)"]
    }


def test_each_way_to_write_a_guid_is_found_among_more_deletions_than_one_search_takes(make_repo):
    guids = [f"f{n:031}" for n in range(600)]
    metas = {f"Assets/{n}.png.meta": meta(guid) for n, guid in enumerate(guids)}
    assets = metas | {path.removesuffix(".meta"): path for path in metas}
    users = {
        "Assets/Main.unity": enemy(guids[0]),
        "Assets/Code.asmdef": json.dumps({"references": [f"GUID:{guids[300]}"]}),
        "Assets/Fog.shadergraph": json.dumps({"m_SerializedTexture": json.dumps({"guid": guids[598]})}),
        "Assets/Menu.uss": f'.a {{ background-image: url("/599.png?fileID=1&guid={guids[599]}"); }}',
    }
    found = warnings(make_repo(assets | users), dict.fromkeys(assets))
    assert sorted(found) == [f"Assets/{n}.png" for n in (0, 300, 598, 599)]


def level(resource='uid="uid://orc" path="res://orc.png"', to="uid://cave", text="Hi"):
    return f"""\
[gd_scene format=3]
[ext_resource type="Texture2D" {resource} id="1"]
[node name="Level" type="Node2D"]
[node name="Door" type="Sprite2D" parent="."]
texture = ExtResource("1")
to = "{to}"
text = "{text}"
"""


IMPORT = '[remap]\nuid="uid://orc"\n[deps]\nsource_file="res://orc.png"\n'
CAVE = '[gd_scene format=3 uid="uid://cave"]\n'
GODOT = {
    "game/project.godot": "",
    ".gitignore": "*.translation\n",
    "game/orc.png": "orc",
    "game/orc.png.import": IMPORT,
    "game/cave.tscn": CAVE,
    "game/shot.tscn": "[gd_scene]\n",
    "game/level.tscn": level(),
    "game/gun.gd": '# preload("res://cave.tscn")\nconst SHOT = preload("shot.tscn")\n',
}
NO_ORC = {"game/orc.png": None, "game/orc.png.import": None}


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (NO_ORC, ["it is still used by game/level.tscn (Door.texture)"]),
        (NO_ORC | {"game/art/orc.png": "orc", "game/art/orc.png.import": IMPORT}, []),
        (NO_ORC | {"game/art/orc.png": "orc"}, ["game/orc.png is still used by game/level.tscn (Door.texture)"]),
        ({"game/cave.tscn": None}, ["it is still used by game/level.tscn (Door.to)"]),
        ({"game/cave.tscn": None, "game/maps/cave.tscn": CAVE}, []),
        ({"game/orc.png.import": IMPORT.replace("uid://orc", "uid://new")}, []),
        ({"game/shot.tscn": None}, ["it is still used by game/gun.gd (line 2)"]),
        ({"game/level.tscn": level('path="res://elf.png"')}, ["Door.texture refers to game/elf.png, which is missing"]),
        ({"game/level.tscn": level(to="uid://none")}, ["Door.to refers to uid://none, which is missing"]),
        ({"game/level.tscn": level('path="res://en.translation"', "res://save.dat", "res://a.tscn")}, []),
        ({"game/a.gd": 'load("res://%s.tscn" % n)\nload("res://v1.2" + n)\nconfig.load("res://a.cfg")\n'}, []),
    ],
    ids="deleted found-by-uid moved uid-only uid-moved found-by-path script new-path new-uid harmless computed".split(),
)
def test_godot(make_repo, change, wanted):
    assert [line for lines in warnings(make_repo(GODOT), change).values() for line in lines] == wanted


def town(to="cave.tmx", tileset="../land.tsx"):
    return f"""<map tilewidth="8"><tileset firstgid="1" source="{tileset}"/><objectgroup name="Doors">
<object name="exit" template="door.tx"><properties><property name="to" type="file" value="{to}"/></properties></object>
</objectgroup></map>"""


JSON_MAP = {"tilewidth": 8, "layers": [{"name": "Sky", "image": "sky.png"}]}
TILED = {
    "maps/town.tmx": town(),
    "maps/cave.tmx": '<map tilewidth="8"/>',
    "maps/door.tx": "<template/>",
    "maps/field.json": json.dumps(JSON_MAP),
    "maps/sky.png": "sky",
    "land.tsx": '<tileset tilewidth="8"><image source="land.png"/></tileset>',
    "land.png": "land",
    "package.json": '{"image": "land.png"}',
}


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        ({"maps/cave.tmx": None}, ["it is still used by maps/town.tmx (layer Doors > object exit > property to)"]),
        ({"maps/door.tx": None}, ["it is still used by maps/town.tmx (layer Doors > object exit)"]),
        ({"maps/sky.png": None}, ["it is still used by maps/field.json (layer Sky)"]),
        ({"land.png": None}, ["it is still used by land.tsx (image)"]),
        ({"maps/town.tmx": town(tileset="sea.tsx")}, ["tileset refers to maps/sea.tsx, which is missing"]),
        ({"maps/town.tmx": town(to="../../elsewhere.tmx")}, []),
        (
            {"maps/field.json": None, "old/field.json": json.dumps(JSON_MAP)},
            ["layer Sky refers to old/sky.png, which is missing"],
        ),
    ],
    ids="door template json image new outside moved-away".split(),
)
def test_tiled(make_repo, change, wanted):
    assert [line for lines in warnings(make_repo(TILED), change).values() for line in lines] == wanted


def test_a_map_that_is_moved_up_may_refer_to_a_file_outside_the_repository(make_repo):
    text = '<map tilewidth="8"><tileset firstgid="1" source="../land.tsx"/></map>'
    found = warnings(make_repo(TILED | {"maps/a.tmx": text}), {"maps/a.tmx": None, "a.tmx": text})
    assert found == {"a.tmx": ["tileset refers to ../land.tsx, which is missing"]}


@pytest.mark.parametrize(
    ("user", "text"),
    [
        ("a.tsx", '<tileset tilewidth="8"><image source="é&amp;b.png"/></tileset>'),
        ("a.tsj", json.dumps({"tilewidth": 8, "image": "é&b.png"})),
    ],
)
def test_a_name_that_its_user_escapes_is_found(make_repo, user, text):
    found = warnings(make_repo({user: text, "é&b.png": "image"}), {"é&b.png": None})
    assert found == {"é&b.png": [f"it is still used by {user} (image)"]}


def test_a_preview_sees_who_uses_a_file_of_the_content_repository_beside_it(guarded, make_repo):
    game = guarded("version: 1\ncontent: ../art\n", {"maps/town.tmx": town(tileset="../../art/a.tsx")})
    art = make_repo({"a.tsx": '<tileset tilewidth="8"/>'}, "art")
    game.with_remote()
    art.with_remote()
    commit(art, {"a.tsx": None})
    assert "it is still used by ../repo/maps/town.tmx" in game.guards("preview", "--no-fetch").stdout


def test_only_the_changed_files_are_read_if_nothing_is_deleted_moved_or_newly_referenced(make_repo):
    commands = []

    class Recording(Git):
        def run(self, *args, **options):
            commands.extend(args)
            return super().run(*args, **options)

    change = {
        "Assets/Main.unity": enemy(SWORD, hp=2),
        "game/level.tscn": level(text="Ho"),
        "maps/town.tmx": town() + "\n",
    }
    assert warnings(make_repo(UNITY | GODOT | TILED), change, Recording) == {}
    assert "cat-file" in commands
    assert not {"grep", "ls-tree", "ls-files"} & set(commands)


def test_across_content_repositories_in_diff_preview_and_the_pre_push_hook(guarded, make_repo):
    game = guarded(
        "version: 1\ncontent: art\n", {".gitignore": "art/\n", "maps/town.tmx": town(tileset="../art/a.tsx")}
    )
    art = make_repo({"a.tsx": '<tileset tilewidth="8"><image source="../maps/a.png"/></tileset>'}, "repo/art")
    game.commit("Image", {"maps/a.png": "image"})
    game.with_remote()
    commit(game, {"maps/a.png": None} | {f"a{n}.txt": "" for n in range(45)})
    wanted = "it is still used by art/a.tsx (image)"
    assert wanted in game.guards("preview", "--no-fetch").stdout
    pushed = game.run("git", "push")
    assert pushed.returncode == 0
    assert f"Guards warns: maps/a.png (deleted): {wanted}" in pushed.stderr
    (art.root / "a.tsx").unlink()
    assert art.json("diff")["files"][0]["warnings"] == ["it is still used by ../maps/town.tmx (tileset)"]


def test_a_file_that_readers_hides_is_not_read(make_repo):
    repo = make_repo(TILED)
    commit(repo, {"maps/cave.tmx": None, "maps/secret.tmx": town(to="spoiler.tmx")})
    changes = Changes(Git(str(repo.root), repo.env), "HEAD~", "HEAD", is_hidden=lambda path: path.endswith(".tmx"))
    changes.check_references()
    assert [file.warnings for file in changes.files] == [[], []]


def test_a_damaged_object_is_reported_and_stops_nothing(make_repo):
    class Damaged(Git):
        def blobs(self, names, max_size=None):
            raise GitError("an object is damaged")

    (found,) = warnings(make_repo(TILED), {"maps/cave.tmx": None}, Damaged).values()
    assert found == ["references were not checked: an object is damaged"]
