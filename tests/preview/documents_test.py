"""Workbooks, catalogues, notebooks, Markdown, audio and images."""

import io
import json
import re
import wave
import zipfile

import openpyxl
import pytest
from PIL import Image

from tests.preview.content import SAME, details, problem, reading, saved
from tests.support.repo import shared


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


HEAD = ["id", "hp", "boss hp"]
MOBS = workbook(Mobs=[HEAD, ["orc", 30, "=B2*2"]])


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ([["orc", 45, "=B2*2"]], "Mobs > orc.hp: 30 -> 45"),
        ([["orc", 30, "=B2*3"]], "Mobs > orc.boss hp: =B2*2 -> =B2*3"),
        ([["orc", 30, 60]], "Mobs > orc.boss hp: =B2*2 -> 60"),
        ([["orc", "30", "=B2*2"]], 'Mobs > orc.hp: 30 -> 30 (the text "30")'),
        ([["elf", 0, "=B2*2"], ["orc", 30, "=B3*2"]], "Mobs > row elf: added (elf, 0, =B2*2)"),
    ],
)
def test_a_workbook_goes_by_sheet_row_and_column(rows, wanted):
    assert details("a.xlsx", MOBS, workbook(Mobs=[HEAD, *rows])) == [wanted]


def repacked(book, edit):
    """`edit` is given each part's name and content."""
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as old, zipfile.ZipFile(data, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(name, old.read(name)))
    return data.getvalue()


def test_a_strict_open_xml_workbook_is_read():
    def strict(_, content):
        return re.sub(
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006", rb"purl.oclc.org/ooxml/\1", content
        )

    new = workbook(Mobs=[HEAD, ["orc", 45, "=B2*2"]])
    assert details("a.xlsx", repacked(MOBS, strict), repacked(new, strict)) == ["Mobs > orc.hp: 30 -> 45"]


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (b"openpyxl</", b"somebody</", "no value or formula changed"),
        (b'activeCell="A1"', b'activeCell="B2"', "no value or formula changed"),
        (b"</sheetData>", b'</sheetData><mergeCells><mergeCell ref="D1:E1"/></mergeCells>', "detail: merged cells"),
        (b'<row r="2"', b'<row r="2" hidden="1"', "detail: cell formats, cell positions or saved results"),
        (b"Calibri", b"Courier", "detail: styles, theme"),
    ],
)
def test_a_workbook_names_the_parts_that_it_does_not_compare(old, new, wanted):
    (line,) = details("a.xlsx", MOBS, repacked(MOBS, lambda _, content: content.replace(old, new)))
    assert line.endswith(wanted)


def test_formulas_that_excel_rewrites_for_an_inserted_column_or_row_are_the_same():
    old = workbook(
        Mobs=[[*HEAD, "share"], ["orc", 30, "=B2*2", "=C2/SUM($B$2:$B$3)"], ["elf", 9, "=B3*2", '="B"&B:B']],
        Sums=[["id", "v"], ["all", "=SUM(Mobs!B2:C3)+B3"], ["one", "=Mobs!B3"]],
    )
    new = workbook(
        Mobs=[
            ["id", "mp", "hp", "boss hp", "share"],
            ["orc", 1, 30, "=C2*2", "=D2/SUM($C$2:$C$4)"],
            ["imp", 1, 5, "=C3*2"],
            ["elf", 1, 9, "=C4*3", '="B"&C:C'],
        ],
        Sums=[["id", "v"], ["all", "=SUM(Mobs!C2:D4)+B3"], ["one", "=Mobs!C3"]],
    )
    assert details("a.xlsx", old, new) == [
        "Mobs > column mp: added",
        "Mobs > elf.boss hp: =B3*2 -> =C4*3",
        "Mobs > row imp: added (imp, 1, 5, =C3*2)",
        "Sums > one.v: =Mobs!B3 -> =Mobs!C3",
    ]


@pytest.mark.parametrize(
    "new",
    [
        [["id", "level", "hp", "boss hp"], ["orc", 1, 30, "=B2*2"]],
        [HEAD, ["rat", 1, 2], ["orc", 30, "=B2*2"]],
    ],
)
def test_a_formula_that_was_not_rewritten_for_an_insertion_is_named(new):
    assert "Mobs > orc.boss hp: is still =B2*2, which now reads other cells" in details(
        "a.xlsx", MOBS, workbook(Mobs=new)
    )


def test_sorting_does_not_change_a_sum_of_all_rows():
    rows = [["orc", 30], ["elf", 9], ["imp", 5]]
    old, new = (
        workbook(Mobs=[["id", "hp"], *each], Sums=[["id", "v"], ["all", "=SUM(Mobs!B2:B4)"]])
        for each in (rows, sorted(rows))
    )
    assert details("a.xlsx", old, new) == ["Mobs: only the order of the rows changed"]


@pytest.mark.parametrize("used", [1, 9])
def test_a_tiled_objects_id_is_bookkeeping_only_if_no_property_refers_to_it(used):
    text = """<map tilewidth="8"><objectgroup name="Doors"><object id="{}" name="exit"/><object id="3" name="lever">
<properties><property name="opens" type="object" value="{}"/></properties></object></objectgroup></map>"""
    (line,) = details("a.tmx", text.format(1, used), text.format(7, used))
    assert line.endswith("had the id 1, and a property refers to one of the two" if used == 1 else "(object ids)")


def test_sheets_come_and_are_renamed():
    new = workbook(Enemies=[HEAD, ["orc", 30, "=B2*2"]], Empty=[])
    assert details("a.xlsx", MOBS, new) == [
        "sheet Mobs: renamed to Enemies",
        "sheet Empty: added, with 0 rows, 0 columns",
    ]


def test_an_archive_that_explodes_is_not_opened():
    data = io.BytesIO(MOBS)
    with zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(65 << 20))
    assert problem("a.xlsx", MOBS, data.getvalue()) == "it unpacks to over 64 MB, which is too large"


CATALOGUE = """\
msgid ""
msgstr "PO-Revision-Date: 2024\\n"

#: menu.gd:3
msgctxt "menu"
msgid "Open"
msgstr "Abrir"

msgid "coin"
msgid_plural "coins"
msgstr[0] "moneda"
msgstr[1] "monedas"
"""


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("Abrir", "Abre", '"Open" (menu): Abrir -> Abre'),
        ("monedas", "oro", '"coin" msgstr[1]: monedas -> oro'),
        ("msgctxt", "#, fuzzy\nmsgctxt", '"Open" (menu) flags: added, fuzzy'),
        ('"Open"', '"Load"', '"Load" (menu) msgid: Open -> Load'),
        ('msgid "coin"', '#money\nmsgid "coin"', '"coin" comment: added, money'),
        ('msgid ""', '#, fuzzy\nmsgid ""', "header flags: added, fuzzy"),
        ('"Abrir"', '""\n"Ab"\n"rir"', SAME),
        ("gd:3", "gd:4", "only the editor's bookkeeping changed (source lines)"),
        ("2024", "2025", "only the editor's bookkeeping changed (PO-Revision-Date)"),
    ],
)
def test_a_catalogue_goes_by_message(old, new, wanted):
    assert details("a.po", CATALOGUE, CATALOGUE.replace(old, new)) == [wanted]


def test_a_catalogue_that_holds_a_path_does_not_open_that_file(tmp_path):
    (tmp_path / "other.po").write_text(CATALOGUE)
    assert "cannot be read" in problem("a.po", None, str(tmp_path / "other.po"))


def notebook(*cells, run=1):
    found = []
    for source, output in cells:
        outputs = [{"output_type": "stream", "text": [output]}]
        found.append({"cell_type": "code", "source": [source], "execution_count": run, "outputs": outputs})
    return json.dumps({"cells": found, "metadata": {}})


def test_a_notebook_goes_by_cell():
    old = notebook(("a = 1", ""), ("print(a)", "1"))
    new = notebook(("import os", ""), ("a = 2", ""), ("print(a)", "2"), run=2)
    assert details("a.ipynb", old, new) == [
        "cell 1 (code): added, import os",
        "cell 2 (code): a = [-1-]{+2+}",
        'cell 3 (code) output: "1" -> "2"',
        "the editor's bookkeeping changed too (execution_count)",
    ]


def test_markdown_has_its_changed_words_marked():
    old = "# Orcs\n\nThey deal 5 damage.\n\n```\n# no heading\n\n# none\n```\n\n- slow\n"
    new = old.replace("5 damage", "12 fire damage") + "- loud\n"
    assert details("a.md", old, new) == ["Orcs: They deal [-5-]{+12 fire+} damage.", "Orcs: {+- loud+}"]


def silence(seconds):
    data = io.BytesIO()
    with wave.open(data, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(int(8000 * seconds)))
    return data.getvalue()


def test_audio_has_its_duration_and_players():
    found = reading("a.wav", silence(0.5), silence(2), with_views=True)
    assert found.description.lines() == ["0.50 s -> 2.00 s, mono, 8000 Hz, 4044 -> 16044 bytes"]
    assert [view.data for view in found.views] == [silence(0.5), silence(2)]


def test_an_images_difference_counts_the_pixels_that_can_be_seen():
    old = Image.new("RGBA", (4, 4))
    new = Image.new("RGBA", (4, 4), (9, 9, 9, 0))
    new.putpixel((1, 2), (0, 0, 0, 255))
    (view,) = reading("a.png", saved(old), saved(new), with_views=True).views
    assert view.pictures[2].caption == "Difference, 1 of 16 pixels"


@pytest.mark.parametrize(
    ("folder", "wanted"),
    [
        ("godot-tscn", "Label: moved to CanvasLayer/Label"),
        ("ldtk-entities", "World_Level_0: layer Tiles removed, with 256 tiles"),
        ("ldtk-tiles", "Level_0 > Tiles: 4 tiles changed"),
        ("markdown", "Glow for 2D: Renderer: [-Forward+-]{+Mobile+}"),
        ("notebook", "cell 16 (markdown)"),
        ("po-godot", "resource remapping"),
        ("unity-asset", "3 fields added or dropped with default values"),
        ("unity-meta", "1 field added or dropped with default values (customData)"),
        ("unity-prefab", "default values (m_ForceMeshLod"),
        ("unity-scene", "only the editor's bookkeeping changed"),
        ("xlsx", "Sheet1 > 4.s1: /apple"),
    ],
)
def test_real_changes(folder, wanted):
    after, before = sorted(shared(f"data/real/content-changes/{folder}").iterdir())
    found = details(after.name, before.read_bytes(), after.read_bytes())
    assert wanted in "\n".join(found)
    assert len(found) < 30
