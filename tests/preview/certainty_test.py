"""A change of data is never reported as none, and no edit is invented."""

import csv
import io
import json

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.preview.content import SAME, details, problem, reading


@pytest.mark.parametrize(
    ("name", "old", "new", "wanted"),
    [
        ("a.yaml", 'country: "NO"', "country: NO", ['country: "NO" -> NO']),
        ("a.yaml", "a: '1e3'\nb: '0x1F'", "a: 1e3\nb: 0x1F", ['a: "1e3" -> 1e3', 'b: "0x1F" -> 0x1F']),
        ("a.yaml", "python: 3.10\nhp: 1", "python: 3.1\nhp: 1.0", ["python: 3.10 -> 3.1", "hp: 1 -> 1.0"]),
        ("a.yaml", "a: !Ref x", "a: !Sub x", ["a: !Ref x -> !Sub x"]),
        ("a.yaml", "a: |\n  x\n", "a: |-\n  x\n", ['a: "x\n" -> x']),
        ("a.yaml", "hp: 1\nmp: 2", "name: b\n---\nhp: 5\nmp: 2", ["[0]: added, {name: b}", "[1].hp: 1 -> 5"]),
        ("a.yaml", "b: &b {x: 1}\nc: {<<: *b}", "b: {x: 1}\nc: {x: 1}", [SAME]),
        ("a.yaml", "a: 1 # low", "a: 1 # high", ["only comments and formatting changed (same data)"]),
        ("a.json", '{"a": 1, "a": 2}', '{"a": 5, "a": 2}', ["a: 1 -> 5"]),
        ("a.json", '{"a": "Chest"}', '{"a": "Chest "}', ['a: Chest -> "Chest "']),
        ("a.json", '{"a": "a b"}', '{"a": "a\u00a0b"}', ["a: a b -> a\\xa0b"]),
        ("a.json", '{"a": "\u00e9"}', '{"a": "e\u0301"}', ["a: \\xe9 -> e\\u0301"]),
        ("a.csv", "id,name\n1,Chest\n", "id,name\n1,Chest \n", ['1.name: Chest -> "Chest "']),
        ("a.csv", "id,name\n1,Chest\n", "id,name\n1, Chest\n", ['1.name: Chest -> " Chest"']),
        ("a.csv", "id,drop,drop\nx,a,b\n", "id,hp,drop,drop\nx,1,a,c\n", ["column hp: added", "x.drop (2): b -> c"]),
        ("a.csv", "id,drop,drop\nx,a,b\n", "id,drop\nx,b\n", ["column drop: removed"]),
    ],
)
def test_like_is_matched_with_like(name, old, new, wanted):
    assert details(name, old, new) == wanted


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251", "cp932", "gbk"])
def test_text_that_is_not_unicode_invents_no_edit_and_says_so(encoding):
    word = {"cp1252": "Épée", "cp1251": "Гоблин", "cp932": "ゴブリン", "gbk": "小妖精"}[encoding]
    old = f"id,name\n1,{word}\n"
    found = reading("a.csv", old.encode(encoding), f"{old}2,{word * 9}\n".encode(encoding))
    assert [change.where for change in found.description.changes] == ["row 2"]
    assert "not UTF-8" in found.note


def test_a_stray_byte_spoils_nothing_else():
    old = "id,name\n1,données\n2,cafe\n".encode()
    assert details("a.csv", old, old.replace(b"cafe", b"caf\xe9")) == ["2.name: cafe -> caf\\xe9"]


def test_one_stray_byte_is_not_another():
    old = "id,name\n1,données été\n2,".encode()
    assert details("a.csv", old + b"\xe8\n", old + b"\xe9\n") == ["2.name: \\xe8 -> \\xe9"]


def test_aliases_that_explode_are_refused():
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    assert "aliases expand" in problem("a.yaml", "a: 1", "a0: &a0 x\n" + levels)


@pytest.mark.parametrize(("name", "depth"), [("a.yaml", 900), ("a.json", 100_000)])
def test_deep_nesting_is_refused(name, depth):
    assert problem(name, "[]", "[" * depth + "]" * depth) == "it is nested too deeply"


@pytest.mark.parametrize("text", ["[" + "/* " * 100_000, '["' + '\\"' * 100_000], ids=["comment", "string"])
def test_what_is_left_open_is_refused(text):
    assert "cannot be read as JSON" in problem("a.json", "[]", text)


def test_many_like_changes_do_not_bury_another():
    old = {f"mob{n}": {"hp": 1} for n in range(300)}
    new = {name: {"hp": 2} for name in old}
    assert details("a.json", json.dumps(old | {"z": 1}), json.dumps(new | {"z": 2})) == [
        "hp: 1 -> 2, 300 times (mob0, mob1, mob2 and 297 more)",
        "z: 1 -> 2",
    ]


def test_two_insertions_far_apart_in_a_long_list():
    old = list(range(20_000))
    assert details("a.json", json.dumps(old), json.dumps([-1, *old, -2])) == ["[0]: added, -1", "[20001]: added, -2"]


WORDS = st.sampled_from(["", " ", "a", "a ", " a", "NO", "1", "1.0", "true", "null", "id", "a\nb", "#", "é"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "name", "1", ""]), inner),
    max_leaves=8,
)


def changed_somewhere(data, value):
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 3)) == 0:
        return data.draw(VALUES)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if data.draw(st.integers(0, 3)) == 0:
        del copy[key]
    else:
        copy[key] = changed_somewhere(data, value[key])
    return copy


def assert_told(name, old, new):
    """Counts with a reason are honest too."""
    found = reading(name, old, new)
    if found.description is None:
        assert found.problem
        return
    assert found.description.changes or found.description.noise
    for change in found.description.changes:
        before, _, after = change.what.partition(" -> ")
        assert before != after


@settings(max_examples=150)
@given(VALUES, st.data())
def test_a_change_of_nested_data_is_always_told(old, data):
    new = changed_somewhere(data, old)
    assume(json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True))
    assert details("a.json", json.dumps(old), json.dumps(new))
    assert_told("a.json", json.dumps(old), json.dumps(new))
    assert_told("a.yaml", yaml.safe_dump(old), yaml.safe_dump(new))


@given(VALUES)
def test_the_same_data_in_another_layout_is_only_formatting(value):
    assert details("a.json", json.dumps(value), json.dumps(value, indent=1, sort_keys=True)) == [SAME]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@settings(max_examples=150)
@given(st.lists(st.lists(WORDS, min_size=3, max_size=3), min_size=1, max_size=4), WORDS, st.data())
def test_a_changed_cell_is_always_told(old, word, data):
    new = [row.copy() for row in old]
    data.draw(st.sampled_from(new))[data.draw(st.integers(0, 2))] = word
    assume(new != old)
    assert_told("a.csv", as_csv(old), as_csv(new))


@pytest.mark.parametrize("more", ["---\n", "--- null\n"])
def test_another_document_is_no_formatting_even_if_it_is_empty(more):
    assert problem("a.yaml", "a: 1\n", "a: 1\n" + more)
