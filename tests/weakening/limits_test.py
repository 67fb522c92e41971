"""Edits that the check gets wrong. One that is mended moves to the tests beside this file."""

import pytest

from tests.weakening.helpers import weakened


def python(body, head=""):
    return head + "async def test_a(cart):\n    " + body.replace("\n", "\n    ") + "\n"


def script(body):
    return f"it('a', async () => {{\n  {body}\n}});\n"


TOTAL = "assert cart.total() == 30"
COUNT = "assert cart.count() == 3"
MISSES = {
    "an xfail that is no longer strict": (
        "test_a.py",
        python(TOTAL, "@pytest.mark.xfail(strict=True)\n"),
        python(TOTAL, "@pytest.mark.xfail\n"),
    ),
    "two checks exchanged for another": ("test_a.py", python(f"{TOTAL}\n{COUNT}"), python("assert shop.name == 'a'")),
    "a check exchanged for a call": ("test_a.py", python(TOTAL), python("render(cart)")),
    "a file's only test exchanged for one that shares some words": (
        "test_a.py",
        "def test_parse():\n    assert parse(parse_input) == parse_output\n",
        "def test_render():\n    assert render(render_input) == render_output\n",
    ),
    "a case of a switch": (
        "a.test.js",
        script("expect(f()).toBe(1);"),
        script("switch (mode) { case 1: expect(f()).toBe(1); }"),
    ),
    "Node's coercing equality": ("a.test.js", script("assert.strictEqual(f(), 1);"), script("assert.equal(f(), 1);")),
    "a check lost while the test is written anew": (
        "test_a.py",
        python(f"cart.add(1)\n{TOTAL}\n{COUNT}"),
        python("cart.put(2)\nassert cart.total() == 60"),
    ),
    "a check lost while the others are put into a loop": (
        "test_a.py",
        python(f"{TOTAL}\n{COUNT}"),
        python("for each in carts:\n    assert each.total() == 30"),
    ),
    "a test deleted while two like it are added": (
        "test_a.py",
        "def test_tea():\n    assert shop.price('tea') == 1\n",
        "def test_jam():\n    assert shop.price('jam') == 2\ndef test_egg():\n    assert shop.price('egg') == 3\n",
    ),
    "a pipe that hides the status": ("Makefile", "test:\n\tpytest\n", "test:\n\tpytest | tee log\n"),
}
FALSE_ALARMS = {
    "a check of a mock that goes with the mock": (
        "a.test.js",
        script("const warn = spyOn(console, 'warn');\nexpect(f()).toBe(1);\nexpect(warn).toHaveBeenCalledTimes(1);"),
        script("expect(f()).toBe(1);"),
    ),
    "a duplicate of a test in a file that has not changed": ("test_a.py", python(TOTAL), ""),
}


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="a known miss")
@pytest.mark.parametrize("path, before, after", MISSES.values(), ids=MISSES)
def test_a_weakening_is_flagged(path, before, after):
    assert weakened({path: (before, after)}) != []


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="a known false alarm")
@pytest.mark.parametrize("path, before, after", FALSE_ALARMS.values(), ids=FALSE_ALARMS)
def test_a_harmless_edit_passes(path, before, after):
    assert weakened({path: (before, after)}) == []
