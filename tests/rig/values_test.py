import math

import pytest

from guards.core.errors import GuardsError
from guards.verification.rig import answers, values


@pytest.mark.parametrize(
    ("one", "other", "tolerance", "agree"),
    [
        ({"a": [1, True]}, {"a": [1.0, True]}, 0, True),
        ({"a": [1]}, {"a": [True]}, 1, False),
        ({"a": None}, {}, 0, False),
        ({"a.b": 1}, {"a": {"b": 1}}, 0, False),
        ([], {}, 0, False),
        ("1", 1, 1, False),
        (1.1, 1.0, 0.1, True),
        (1000.0, 1005.0, 0.01, False),
        (1e12, 1e12 + 0.001, 1e-9, True),
        (1e12, 1e12 + 0.001, 0, False),
        (10**12, 10**12 + 1, 1e-9, False),
        (10**400, 1.5, 1e-9, False),
        (math.nan, math.nan, 0, True),
        (math.nan, 1.0, 1e9, False),
        (math.inf, -math.inf, 1, False),
    ],
)
def test_same(one, other, tolerance, agree):
    assert values.same(one, other, tolerance) is agree


def test_long_texts_are_shown_where_they_differ():
    (found,) = values.differences({"text": "a" * 900 + "ours"}, {"text": "a" * 900 + "theirs"})
    assert found == values.FieldDifference("text", f'"...{"a" * 30}ours"', f'"...{"a" * 30}theirs"')


def read(folder, name, text):
    (folder / name).write_text(text)
    return [(case.state, case.expected) for case in answers.read(str(folder), name)]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1e-3", 0.001),
        ("-2.5E+3", -2500.0),
        ("-.5", -0.5),
        ("2.e-3", 0.002),
        ("'1e-3'", "1e-3"),
        ("1234e567", "1234e567"),
        ("007", "007"),
        ("no", "no"),
        ("1.2.3", "1.2.3"),
        ("2005-01-01", "2005-01-01"),
        (".inf", math.inf),
        ("9" * 70, 10**70 - 1),
    ],
)
def test_unquoted_yaml(tmp_path, written, value):
    assert read(tmp_path, "a.yaml", f"- {{state: s, value: {written}}}") == [("s", value)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '// From the book.\n[{"state": "//,]", "value": 1}, /* two */ {"state": 2, "value": 2,},]\x1a'),
        ("a.jsonl", '{"state": "//,]", "value": 1}\n\n{"state": 2, "value": 2}\n'),
        ("a.yaml", "state: '//,]'\nvalue: 1\n---\nstate: 2\nvalue: 2\n---\n"),
        ("a.yaml", "%YAML 1.2\n---\n- {state: '//,]', value: 1}\n--- # more\n- {state: 2, value: 2}\n...\n"),
        ("a.yaml", "- &one {state: '//,]', value: 1}\n- {<<: *one, state: 2, value: 2}\n"),
    ],
)
def test_forms_of_the_answers_file(tmp_path, name, text):
    assert read(tmp_path, name, text) == [("//,]", 1), (2, 2)]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.yaml", "- {state: 1, value: 1}\n---\n- state: 2\n  state: 3\n", "line 4: duplicate key"),
        ("a.json", "/* one\ntwo */\n[1 2]", "line 3"),
        ("a.json", "[" * 100_000, "cannot be read"),
        ("a.yaml", "state: 1\nvalue: 1", "not a list"),
        ("a.yaml", "- {state: 1, value: 1, error: true}", "one of"),
        ("a.yaml", "- {state: 1, error: false}", "`error` is true, or text"),
    ],
    ids=lambda each: each[:20],
)
def test_a_faulty_answers_file_is_named_with_its_fault(tmp_path, name, text, said):
    with pytest.raises(GuardsError, match=said):
        read(tmp_path, name, text)


def test_a_large_yaml_file_is_read_whole(tmp_path):
    assert len(read(tmp_path, "a.yaml", "- {state: 1, value: 1}\n" * 10_000)) == 10_000
