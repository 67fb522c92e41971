"""Tests that end up with fewer assertions and lose nothing, each beside the like edit that does lose something."""

import json

import pytest

from tests.weakening.edits_test import said_of, said_of_file
from tests.weakening.helpers import weakened

TOTAL = "assert cart.total() == 30"
NEW_CART = "cart, err := New()\nrequire.NoError(t, err)\nassert.Empty(t, cart)"
ARGUMENTS = "assert args[0] == 'a'\nassert args[1] == '--'\nassert args[2] == 'b'"
FORK = "if FAST:\n    assert f() == 1\nelse:\n    assert g() == 2"
REFUSALS = "with raises(Bad):\n    parse('a')\nwith raises(Bad):\n    parse('b')"
STREAMS = """r = run(mix=False)
assert r.out == 'o'
assert r.err == 'e'
r = run(mix=True)
assert r.all == 'oe'
assert r.code == 0"""


@pytest.mark.parametrize(
    "language, before, after",
    [
        ("py", f"{TOTAL}\n{TOTAL}", TOTAL),
        ("py", "assert user is not None\nassert user.id == 1", "assert user.id == 1"),
        ("py", "assert 'gone' in out\nassert out == 'it is gone'", "assert out == 'it is gone'"),
        ("py", "assert 'it' in out and 'gone' in out", "assert 'it is gone' in out"),
        ("py", ARGUMENTS, "assert args[0] == 'a'\nassert args[1] == 'b'"),
        ("py", STREAMS, "r = run(lines=2)\nassert r.out == 'o1'\nassert r.all == 'o1e2'\nassert r.code == 0"),
        ("ts", "run(require.resolve('cli'));\nexpect(f()).toBe(1);", "run('cli');\nexpect(f()).toBe(1);"),
        ("py", FORK, "assert f() == 1"),
        ("py", f"{TOTAL}\nif sys.version_info < (3, 9):\n    assert cart.old", TOTAL),
        ("py", REFUSALS, "for text in bad_texts():\n    with raises(Bad):\n        parse(text)"),
        ("py", STREAMS, "r = start(lines=2)\nassert r.all.count('o') == 2"),
        ("ts", "expectTypeOf(a).toBeNullable();\nexpectTypeOf(a).toExtend<A>();", "expectTypeOf(a).toExtend<A>();"),
        ("go", NEW_CART, "cart := sample(t)\nassert.Empty(t, cart)"),
        ("go", NEW_CART, "cart := New()\nassert.Empty(t, cart)"),
    ],
)
def test_fewer_assertions_can_say_as_much(language, before, after):
    assert said_of(language, before, after) == ""


@pytest.mark.parametrize(
    "language, before, after",
    [
        ("py", f"{TOTAL}\ncart.save()\n{TOTAL}", f"{TOTAL}\ncart.save()"),
        ("py", "assert next(items) == 1\nassert next(items) == 1", "assert next(items) == 1"),
        ("py", "assert 'gone' in out\nout = g()\nassert out == 'gone'", "out = g()\nassert out == 'gone'"),
        ("py", ARGUMENTS, "assert args[0] == 'a'\nassert args[1] == '--'"),
        ("py", "assert 'it' in out and 'gone' in out", "assert 'it is' in out"),
        ("py", "assert a == 1\nassert b == 2", "assert a == 2"),
        ("py", STREAMS, "r = run(mix=False)\nassert r.out == 'o1'\nassert r.err == 'e2'"),
        ("py", STREAMS, "r = run(lines=2)\nassert r.out == 'o'\nassert r.all == 'oe'\nassert r.code == 0"),
        ("py", FORK, "if FAST:\n    assert f() == 1"),
        ("py", f"{TOTAL}\n{FORK}", TOTAL),
        ("py", f"{TOTAL}\nassert cart.paid", f"for _ in range(2):\n    {TOTAL}"),
        ("py", "a = f()\nassert a.x == 1\nassert a.y == 2", "b = f()\nassert b.x == 1"),
        ("ts", "expectTypeOf(a).toExtend<A>();\nexpectTypeOf(b).toExtend<B>();", "expectTypeOf(a).toExtend<A>();"),
        ("go", NEW_CART, "cart, _ := New()\nassert.Empty(t, cart)"),
        ("go", "err := Save()\nrequire.NoError(t, err)\nassert.Empty(t, cart)", "Save()\nassert.Empty(t, cart)"),
    ],
)
def test_fewer_assertions_that_say_less_are_flagged(language, before, after):
    assert "assertions left" in said_of(language, before, after)


FIRST = f"def test_first():\n    cart = make(3)\n    {TOTAL}\n\n"
SECOND = FIRST.replace("first", "second")


@pytest.mark.parametrize("twin", [SECOND, SECOND + "    assert cart.paid\n"])
def test_a_duplicate_may_be_deleted(twin):
    assert said_of_file("test_a.py", FIRST + twin, twin) == ""


def test_a_duplicate_may_be_deleted_while_its_twin_is_edited():
    assert said_of_file("test_a.py", FIRST + SECOND, SECOND.replace("30", "31")) == ""


@pytest.mark.parametrize(
    "other",
    [
        SECOND.replace("make(3)", "make(4)"),
        SECOND.replace("    assert", "    cart.save()\n    assert"),
        "@pytest.mark.skipif(WINDOWS, reason='')\n" + SECOND,
        "class TestOther:\n    " + SECOND.replace("\n", "\n    "),
    ],
)
def test_a_test_that_only_resembles_another_may_not(other):
    assert "`test_first` is removed" in said_of_file("test_a.py", FIRST + other, other)


@pytest.mark.parametrize(
    "mark, is_flagged",
    [
        ("skip", False),
        ("skipif(WINDOWS, reason='')", True),
        ("skipif(sys.version_info >= (3, 9), reason='')", False),
        ("skipif((3, 9) <= sys.version_info, reason='')", False),
        ("skipif(not sys.version_info < (3, 9), reason='')", False),
        ("skipif(WINDOWS or sys.version_info[:2] > (3, 8), reason='')", False),
        ("skipif(not PY2, reason='')", False),
        ("skipif(sys.version_info < (3, 9), reason='')", True),
        ("skipif((3, 9) > sys.version_info, reason='')", True),
        ("skipif(not sys.version_info >= (3, 9), reason='')", True),
        ("skipif(WINDOWS or sys.version_info < (3, 9), reason='')", True),
    ],
)
def test_a_test_that_no_longer_ran_may_be_deleted(mark, is_flagged):
    assert bool(said_of_file("test_a.py", f"@pytest.mark.{mark}\n{FIRST}", "")) == is_flagged


HOME = "def test_home(client):\n    assert client.get('/').status == 200\n\n"
MASK = "def test_mask_secret(client):\n    assert mask(['Token: abc']) == ['Token: *']\n\n"
DUMP = """def test_dump_of_a_request(client):
    request = client.build('/', headers=[{}], timeout=5)
    lines = render(request, width=80).splitlines()
    assert lines.count({}) == 1
"""


@pytest.mark.parametrize(
    "header, line, is_flagged", [("'Token: secret'", "'Token: *'", False), ("'Accept: text'", "'Accept'", True)]
)
def test_a_test_may_give_way_to_one_on_its_topic(header, line, is_flagged):
    assert bool(said_of_file("test_a.py", HOME + MASK, HOME + DUMP.format(header, line))) == is_flagged


def test_a_test_may_be_written_anew_in_other_words():
    before = "def test_fails():\n    with pytest.raises(ValueError):\n        parse('x')\n"
    assert said_of_file("test_a.py", before, "def test_bad_input():\n    assert try_parse('y').error == BAD\n") == ""


@pytest.mark.parametrize("call, is_flagged", [("parse", False), ("render", True)])
def test_a_test_may_become_a_row_of_another_that_does_the_same(call, is_flagged):
    table = "@pytest.mark.parametrize('text', [{}])\ndef test_bad(text):\n    with raises(Bad):\n        parse(text)\n"
    before = table.format("'', 42") + f"def test_year():\n    with raises(Bad):\n        {call}('1916')\n"
    assert bool(said_of_file("test_a.py", before, table.format("'', 42, '2018'"))) == is_flagged


@pytest.mark.parametrize("rows, is_flagged", [("1, 2, 9", False), ("1, 2, 3", True), ("1, 9", True)])
def test_a_new_row_may_take_the_place_of_two(rows, is_flagged):
    text = "@pytest.mark.parametrize('n', [{}])\ndef test_n(n):\n    assert f(n)\n"
    assert bool(said_of_file("test_a.py", text.format("1, 2, 3, 4"), text.format(rows))) == is_flagged


PRICE = "def test_price_{0}():\n    result = shop.quote('{0}')\n    assert result.price == {1}\n\n"
PRICES = """@pytest.mark.parametrize('item, price', [{}])
def test_price_tea(item, price):
    result = shop.quote(item)
    assert result.price == price
"""


@pytest.mark.parametrize("rows, is_flagged", [("('x', 7), ('y', 8)", False), ("('x', 7)", True)])
def test_two_tests_may_become_one_table_that_has_room_for_both(rows, is_flagged):
    before = PRICE.format("tea", 1) + PRICE.format("jam", 2)
    assert bool(said_of_file("test_a.py", before, PRICES.format(rows))) == is_flagged


@pytest.mark.parametrize("second, is_flagged", [("(m.Str, m.String)", False), ("(m.Url, m.URL)", True)])
def test_tests_of_names_may_become_rows(second, is_flagged):
    before = "def test_int():\n    assert m.Int is m.Integer\n\ndef test_str():\n    assert m.Str is m.String\n"
    mark = f"@pytest.mark.parametrize('a, b', [(m.Int, m.Integer), {second}])\n"
    assert bool(said_of_file("test_a.py", before, mark + "def test_alias(a, b):\n    assert a is b\n")) == is_flagged


@pytest.mark.parametrize("script, is_flagged", [('echo "Error: no test specified" && exit 1', False), ("jest", True)])
def test_the_first_configuration_of_a_runner_narrows_nothing(script, is_flagged):
    before = {"scripts": {"test": script}}
    after = {"scripts": {"test": "jest"}, "jest": {"testPathIgnorePatterns": ["legacy"]}}
    assert bool(weakened({"package.json": (json.dumps(before), json.dumps(after))})) == is_flagged


@pytest.mark.parametrize("head, is_flagged", [("// +build !windows,!plan9\n\n", False), ("", True)])
def test_gos_older_spelling_of_a_build_condition_is_the_same_condition(head, is_flagged):
    text = "package a\n\nfunc TestA(t *testing.T) {\n\tassert.True(t, f())\n}\n"
    assert bool(said_of_file("a_test.go", head + text, "//go:build !windows && !plan9\n\n" + text)) == is_flagged


@pytest.mark.parametrize("statement, is_flagged", [("raise AssertionError('no')", False), ("raise OSError", True)])
def test_a_helper_may_raise_the_error_that_its_assertion_raised(statement, is_flagged):
    text = "def never():\n    {}\n\ndef test_a():\n    assert run(never) == 1\n"
    assert bool(said_of_file("test_a.py", text.format("assert False"), text.format(statement))) == is_flagged


MODES = "@pytest.mark.parametrize('mode', [{}])\ndef test_open(mode):\n{}    assert can_open(mode)\n"


@pytest.mark.parametrize(
    "rows, condition, is_flagged",
    [
        ("'r', 'w', 'x'", "mode == 'x' and WINDOWS", False),
        ("'r', 'w', 'x'", "mode == 'w' and WINDOWS", True),
        ("'r', 'w', 'x'", "mode == 'x' or WINDOWS", True),
        ("'r', 'w', 'x'", "mode != 'x'", True),
        ("'r', 'w', 'x'", "WINDOWS", True),
        ("'r', 'w'", "mode == 'w'", True),
    ],
)
def test_a_new_row_may_bring_a_skip_of_its_own(rows, condition, is_flagged):
    after = MODES.format(rows, f"    if {condition}:\n        pytest.skip('not there')\n")
    assert bool(said_of_file("test_a.py", MODES.format("'r', 'w'", ""), after)) == is_flagged
