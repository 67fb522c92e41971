import json
from unittest.mock import ANY

import pytest

from guards.preview import formats
from tests.preview.content import SAME, details, png, problem, tiled
from tests.support.repo import shared


@pytest.mark.parametrize(
    ("name", "old", "new", "wanted"),
    [
        ("a.json", '{"goblin": {"hp": 30}}', '{"goblin": {"hp": 45}}', ["goblin.hp: 30 -> 45"]),
        (
            "a.json",
            '{"a": 1, "b": 1.0}',
            '{\n "b": 1, // note\n "a": 1,}',
            ["only comments and formatting changed (same data)"],
        ),
        ("a.json", '{"a": 1, "b": 1}', '{"a": true, "b": "1"}', ["a: 1 -> true", 'b: 1 -> "1"']),
        (
            "a.json",
            '[{"id": "x", "hp": 1}]',
            '[{"id": "new"}, {"id": "x", "hp": 2}]',
            ["x.hp: 1 -> 2", "new: added, {id: new}"],
        ),
        (
            "a.json",
            '[{"id": 1}, {"id": 2}]',
            '[{"id": 2}, {"id": 1}]',
            ['the order of the records: ["1", "2"] -> ["2", "1"]'],
        ),
        ("a.json", "[1, 2, 3]", "[0, 1, 2, 3]", ["[0]: added, 0"]),
        ("a.json", "{}", "{", None),
        ("a.yaml", "goblin: {hp: 30, on: no}", "goblin:\n  hp: 45 # up\n  on: no", ["goblin.hp: 30 -> 45"]),
        ("a.yml", "a: 'x'\n---\nb: 1", "a: x\n---\nb: 2", ["[1].b: 1 -> 2"]),
        ("a.yaml", "a: 1\nb: 2\n", "b: 2\na: 1\nc: 3\n", ["c: added, 3"]),
        ("a.yaml", "a: &x 1\nb: *x\n", "a: &x 2\nb: *x\n", ["a: 1 -> 2", "b: 1 -> 2"]),
        ("a.yaml", "a: {\nb: 1,\nc: 2}\n", "a: {\nb: 3,\nc: 2}\n", ["a.b: 1 -> 3"]),
        ("a.yaml", "a: 1\nb: 2\n", "b: 2\na: 1\n", [SAME]),
        ("a.yaml", "a: 1", "a: &a [*a]", None),
        (
            "a.csv",
            "id,hp\nx,1\ny,2\n",
            "id,hp\ny,3\nz,4\n",
            ["row x: removed (x, 1)", "y.hp: 2 -> 3", "row z: added (z, 4)"],
        ),
        ("a.csv", "a,b,v\n1,1,5\n1,2,5\n", "a,b,v\n1,1,5\n1,2,6\n", ["1/2.v: 5 -> 6"]),
        (
            "a.csv",
            "name;hp\né;1,5\n",
            "name\thp\r\né\t2,5\r\n".encode("utf-16"),
            ["é.hp: 1,5 -> 2,5"],
        ),
        ("a.csv", "id,hp\nx,1\n", '\ufeffsep=;\n"id";"hp";\n"x";"1";\n;;\n', [SAME]),
        ("a.csv", "id,hp\nx,1\ny,2\n", "id,hp\ny,2\nx,1\n", ["only the order of the rows changed"]),
        (
            "a.csv",
            "id,hp\nx,1\n",
            "Mobs; all\n\nid, HP\nx, 2\n",
            ["title: added, Mobs; all", "column hp: renamed to HP", "x.HP: 1 -> 2"],
        ),
        ("a.csv", "id,hp\nx,1\n", "id,mp,hp\nx,5,1\n", ["column mp: added"]),
        ("a.csv", "0,0,0\n0,0,0\n0,0,0\n", "0,0,0\n0,0,0\n0,7,0\n", ["#3 0.column 2: 0 -> 7"]),
        ("a.csv", "orc,30\nelf,40\n", "orc,45\nelf,40\n", ["orc.column 2: 30 -> 45"]),
        ("a.csv", "mob,1,2,3\norc,5,6,7\n", "mob,1,2,3\norc,5,9,7\n", ["orc.2: 6 -> 9"]),
        ("a.csv", "Mob,,Stats,\nid,kind,hp,mp\nx,a,1,2\n", "Mob,,Stats,\nid,kind,hp,mp\nx,a,1,3\n", ["x.mp: 2 -> 3"]),
        ("a.csv", "string,int\nid,hp\nx,1\n", "string,int\nid,hp\nx,2\n", ["x.hp: 1 -> 2"]),
        ("a.csv", "id,hp\nstring,int\nx,1\n", "id,hp\nstring,int\nx,2\n", ["x.hp: 1 -> 2"]),
        (
            "a.csv",
            "id,Hit,,Gold,\n,min,max,min,max\nx,1,2,3,4\n",
            "id,Hit,,Gold,\n,min,max,min,max\nx,1,2,3,5\n",
            ["x.Gold max: 4 -> 5"],
        ),
        ("a.csv", ",en,fr\nhi,Hi,Salut\nno,No,Non\n", ",en,fr\nhi,Hi,Salut\nno,No,Nan\n", ["no.fr: Non -> Nan"]),
        ("a.xml", "<a><hp>30</hp></a>", "<a><hp>45</hp></a>", ["hp: 30 -> 45"]),
        (
            "a.xml",
            '<all><mob id="orc" hp="1"><drop>axe</drop></mob></all>',
            '<all><mob id="elf" hp="3"/><mob id="orc" hp="2"><drop>axe</drop><drop>bow</drop></mob></all>',
            ["mob[orc].hp: 1 -> 2", "mob[orc]/drop[2]: added; text: bow", "mob[elf]: added; id: elf, hp: 3"],
        ),
        ("a.xml", '<a x="1" y="2"><b/></a>', "<?xml version='1.0'?>\n<a y='2' x='1'>\n <b></b>\n</a>", [SAME]),
        ("a.xml", "<a>one <b/>two</a>", "<a>one two<b/></a>", ["a: one <>two -> one two<>"]),
        ("a.xml", "<a><b/><c/></a>", "<a><c/><b/></a>", ["a: the order of its elements changed"]),
        ("a.level", '{"hp": 1}', '{"hp": 2}', ["hp: 1 -> 2"]),
        ("a.asset", '{"hp": 1}', '{"hp": 2}', ["hp: 1 -> 2"]),
        ("a.csproj", "<a><v>1</v></a>", "<a><v>2</v></a>".encode("utf-16"), ["v: 1 -> 2"]),
        ("a.html", "<p>1</p>", "<p>2</p>", None),
        ("a.json", '[null, {"id": 1}, {"id": 2}]', '[null, {"id": 2}]', ["1: removed, was {id: 1}"]),
        ("a.svg", '<svg width="1px" height="2"/>', '<svg viewBox="0 0 3 4"/>', ["1x2 -> 3x4, 29 -> 24 bytes"]),
    ],
)
def test_data_by_key(name, old, new, wanted):
    assert details(name, old, new) == wanted


def test_images():
    old, new = png(4, 2), png(8, 8)
    assert details("a.PNG", old, new) == [f"4x2 -> 8x8 pixels, {len(old)} -> {len(new)} bytes"]


@pytest.mark.parametrize("infinite", [False, True])
@pytest.mark.parametrize("form", ["csv", "xml", "tmx-", "tmx-zlib", "tmx-gzip", "tmx-zstd", "json", "json-zlib"])
def test_tiled_maps(form, infinite):
    name, old = tiled([1, 0, 2, 2], [(1, "chest", 0), (2, "door", 0)], form, infinite)
    assert details(name, old, tiled([0, 5, 2, 2 | 1 << 31], [(1, "chest", 8), (3, "key", 4)], form, infinite)[1]) == [
        "layer ground: 3 tiles changed",
        "layer things: object chest (id 1) moved (0, 0) -> (8, 0)",
        "layer things: object door (id 2) removed from (0, 0)",
        "layer things: object key (id 3) added at (4, 0)",
    ]
    counted_on = tiled([1, 0, 2, 2], [(1, "chest", 0), (2, "door", 0)], form, infinite, next_id=10)[1]
    assert details(name, old, counted_on) == ["only the editor's counters changed (nextobjectid)"]


@pytest.mark.parametrize("form", ["tmx-zlib", "tmx-zstd"])
def test_a_layer_that_explodes_is_refused(form):
    old, new = tiled([1, 1], form=form)[1], tiled([0] * 5_000_000, form=form)[1]
    assert problem("a.tmx", old, new) == "it is too large, with over 4,194,304 tiles"


def test_anything_else_gets_line_or_byte_counts(make_repo):
    large = json.dumps(["x" * formats.MAX_FILE_BYTES])
    repo = make_repo({"a.txt": "1\n2\n", "a.bin": b"\0", "broken.json": "{}\n", "large.json": "[]"})
    repo.with_remote()
    repo.commit("Change", {"a.txt": "1\n3\n4\n", "a.bin": b"\0\0", "broken.json": "{\n", "large.json": large})
    assert {each["path"]: each["details"] for each in repo.json("preview")["repos"][0]["outgoing"]["files"]} == {
        "a.txt": ["2 lines added, 1 line removed"],
        "a.bin": ["1 -> 2 bytes"],
        "broken.json": ["1 line added, 1 line removed", ANY],
        "large.json": [f"2 -> {len(large)} bytes", "not shown in detail: it is too large, over the limit of 8 MB"],
    }


@pytest.mark.parametrize("name", ["a.ini", "a.txt"])
def test_text_that_only_starts_like_json_or_xml_gets_no_complaint(name):
    assert problem(name, "[a]\nb = 1", "[a]\nb = 2") == problem(name, "<a> b", "<a> c") == ""


def test_real_content():
    for source in shared("data/real/game-content").iterdir():
        data = source.read_bytes()
        assert details(source.name, data, data.replace(b"\n", b"\r\n")) == [SAME], source.name
        if source.suffix == ".csv":
            rows = data.decode().splitlines()
            (found,) = details(source.name, data, "\n".join([*rows[:5], rows[5] + "7", *rows[6:]]))
            assert rows[0].split(",")[-1] in found and found.endswith("7")
        else:
            (found,) = details(
                source.name,
                data,
                data.replace(b'nextobjectid="', b'nextobjectid="1').replace(b'"nextobjectid":', b'"nextobjectid":1'),
            )
            assert "counters" in found


def test_many_plain_files_get_their_line_counts(make_repo):
    names = [*(f"{n}.txt" for n in range(201)), "Makefile"]
    repo = make_repo(dict.fromkeys(names, "1\n"))
    repo.commit("Change", dict.fromkeys(names, "1\n2\n"))
    assert [each["details"] for each in repo.json("diff", "HEAD~..HEAD")["files"]] == [["1 line added"]] * 202
