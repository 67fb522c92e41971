"""In every format, an edit is called harmless only if it is to a part on that format's list of harmless parts."""

import io
import json
import re
import zipfile

import pytest

from guards.preview import formats
from tests.preview.content import png, reading
from tests.preview.documents_test import CATALOGUE, MOBS, notebook, repacked, silence
from tests.preview.godot_test import SCENE
from tests.preview.maps_test import TILESET, ground, ldtk, tmx
from tests.preview.unity_files import behaviour, game_object, instance, meta, scene

OBJECTS = '<objectgroup id="2" name="a"><object id="1" x="4" name="b"><point/></object></objectgroup>'
PROPERTIES = '<properties><property name="to" value="x"/></properties>'
# For each format: a file, and a pattern for the parts of it that may be called harmless.
SAMPLES = {
    "a.unity": (
        scene(
            game_object(10, "A", components=[12], children=[21]),
            behaviour(12, 10, "a" * 32, "hp: 3"),
            game_object(20, "B", parent=11),
            instance(5, "b" * 32, {(10, "m_IsActive"): 1}),
        ),
        # A reference's type says only which of Unity's loaders reads it. Nothing refers to the instance's fileID.
        r"type: 3|.*serializedVersion: 6\n|&5|  m_PrefabInstance: \{fileID: 0\}\n|    m_RemovedComponents: \[\]\n",
    ),
    "a.png.meta": (meta("a" * 32), r"fileFormatVersion: 2\n"),
    "a.tscn": (SCENE.replace(' path="', ' uid="uid://orc" path="'), r"load_steps=3|format=3"),
    "a.png.import": ('[remap]\nuid="uid://a"\n[deps]\ndest_files=["x"]\n[params]\nmode=2\n', r"dest_files.*\n"),
    "a.ldtk": (ldtk(), r'"(jsonVersion|iid|__grid|__cWid)": ("[^"]*"|\[[^]]*\]|\d+)'),
    "a.tmx": (tmx(ground(1, 2) + OBJECTS + PROPERTIES), r'object id="1"'),
    "a.tsx": (TILESET.format('<tile id="1" type="wall"/>'), None),
    "a.json": (json.dumps({"a": [1, {"id": "x", "on": True}], "b": None}, indent=1), None),
    "a.yaml": ("a:\n  - 1\n  - id: x\n    on: yes\nb: &b 'c'\nd: *b\n# note\n", r"# note\n"),
    "a.xml": (
        '<?xml version="1.0"?><?style a?>\n<a xmlns:n="u">\n<b id="x">one <i/>two</b>\n<n:c/>\n<!-- note -->\n</a>\n',
        "<!--.*\n",
    ),
    "a.csv": ("Title\nid,hp\nx,1\ny,2\n", None),
    "a.po": ("#, fuzzy\n" + CATALOGUE, r"PO-Revision-Date: 2024..|#: menu.*\n"),
    "a.ipynb": (notebook(("a = 1", "1")), r'"execution_count": 1'),
    "a.md": ("# Orcs\n\nThey deal 5.\n- slow\n", None),
    "a.svg": ('<svg width="1" height="2">\n<path d="M1"/>\n</svg>', None),
}
BINARY_SAMPLES = {"a.png": png(2, 2), "a.wav": silence(0.001)}


def is_denied(name, old, new):
    """Counts, with or without a reason, deny nothing."""
    description = reading(name, old, new).description
    return description is not None and not description.changes


def edits(text):
    """Yield the start, end and result of changing each letter or digit, and of deleting each line."""
    for found in re.finditer(r"[^\W_]", text):
        other = "7" if found[0].isdigit() else "Q"
        if other != found[0]:
            yield *found.span(), text[: found.start()] + other + text[found.end() :]
    for found in re.finditer(r".*\S.*\n", text):
        yield *found.span(), text[: found.start()] + text[found.end() :]


def denials(text, harmless, is_denied):
    allowed = [found.span() for found in re.finditer(harmless, text)] if harmless else []
    return [
        f"{text[max(0, start - 25) : start]}[{text[start:end]}]{text[end : end + 10]}"
        for start, end, new in edits(text)
        if not any(first <= start and end <= last for first, last in allowed) and is_denied(new)
    ]


def test_every_format_has_a_sample():
    tested = {formats.file_type_of(name).module for name in [*SAMPLES, *BINARY_SAMPLES, "a.xlsx"]}
    assert tested == {each.module for each in formats._FILE_TYPES}


@pytest.mark.parametrize("name", SAMPLES)
def test_no_edit_of_a_text_is_denied(name):
    old, harmless = SAMPLES[name]
    assert reading(name, None, old).description
    assert denials(old, harmless, lambda new: is_denied(name, old, new)) == []


@pytest.mark.parametrize("name", BINARY_SAMPLES)
def test_no_changed_byte_is_denied(name):
    old = BINARY_SAMPLES[name]
    assert not [at for at in range(len(old)) if is_denied(name, old, old[:at] + bytes([old[at] ^ 1]) + old[at + 1 :])]


def test_no_edit_of_a_sheet_is_denied():
    part = "xl/worksheets/sheet1.xml"
    old = zipfile.ZipFile(io.BytesIO(MOBS)).read(part).decode()

    def is_sheet_denied(new):
        return is_denied("a.xlsx", MOBS, repacked(MOBS, lambda name, content: new if name == part else content))

    assert denials(old, r"<dimension.*</sheetViews>", is_sheet_denied) == []
