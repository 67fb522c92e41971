"""Edits of one test, by kind. Each is the body before, the body after, and what is said of it, if anything."""

import pytest

from guards.weakening.compare import MAX_PARSED_CHARACTERS, compare_files
from tests.weakening.helpers import weakened

FRAMES = {
    "py": ("tests/test_a.py", "async def test_a(cart):\n    {}\n"),
    "ts": ("tests/a.test.ts", "it('a', async () => {{\n    {}\n}});\n"),
    "go": ("a_test.go", "package a\n\nfunc TestA(t *testing.T) {{\n    {}\n}}\n"),
    "java": ("ATest.java", "class ATest {{\n  @Test\n  void a() {{\n    {}\n  }}\n}}\n"),
    "kt": ("ATest.kt", "class ATest {{\n  @Test\n  fun a() {{\n    {}\n  }}\n}}\n"),
    "cs": ("ATests.cs", "class ATests {{\n  [Fact]\n  public async Task A() {{\n    {}\n  }}\n}}\n"),
    "php": ("ATest.php", "<?php\nclass ATest {{\n  public function testA() {{\n    {}\n  }}\n}}\n"),
    "rs": ("tests/a.rs", "#[test]\nfn a() {{\n    {}\n}}\n"),
}
CONDITION = "only under a new condition"
TOLERANCE = "wider tolerance"
UNAWAITED = "not awaited"
SKIP = "new skip"


def said_of(language, before, after):
    path, frame = FRAMES[language]
    texts = tuple(frame.format(body.replace("\n", "\n    ")) for body in (before, after))
    return " / ".join(what for _, what in weakened({path: texts}))


def said_of_file(path, before, after):
    return " / ".join(what for _, what in weakened({path: (before, after)}))


# A check that holds a tolerance, a tight one, and a wide one.
TOLERANCES = [
    ("py", "assert f() == pytest.approx(2.5{})", "", ", rel=0.1"),
    ("py", "assert f() == pytest.approx(2.5, abs={})", "1e-9", "0.5"),
    ("py", "self.assertAlmostEqual(f(), 2.5{})", "", ", places=1"),
    ("py", "self.assertAlmostEqual(f(), 2.5, {})", "6", "2"),
    ("py", "np.testing.assert_allclose(f(), want, rtol={})", "1e-7", "1e-2"),
    ("py", "assert math.isclose(f(), 2.5, rel_tol={})", "1e-9", "1e-1"),
    ("py", "eps = {}\nassert f() == pytest.approx(2.5, abs=eps)", "0.001", "0.1"),
    ("ts", "expect(f()).toBeCloseTo(2.5{});", ", 5", ""),
    ("ts", "expect(f()).toBeCloseTo(2.5{});", "", ", 0"),
    ("ts", "expect(f()).to.be.closeTo(2.5, {});", "0.01", "1"),
    ("ts", "expect(f()).to.be.closeTo(250, {});", "1", "10"),
    ("go", "assert.InDelta(t, 2.5, f(), {})", "0.001", "1"),
    ("java", "assertEquals(2.5, f(), {});", "1e-9", "0.5"),
    ("java", "assertEquals(2.5, f(), {});", "0.5", "2.0"),
    ("java", "assertThat(f()).isCloseTo(2.5, within({}));", "0.001", "0.5"),
    ("kt", "assertEquals(2.5, f(), {})", "0.001", "0.5"),
    ("cs", "Assert.Equal(2.5, F(), {});", "5", "1"),
    ("cs", "Assert.AreEqual(250, F(), {});", "1", "10"),
    ("cs", "Assert.That(F(), Is.EqualTo(2.5).Within({}));", "0.001", "0.5"),
    ("php", "$this->assertEqualsWithDelta(2.5, f(), {});", "0.001", "0.5"),
    ("rs", "assert_relative_eq!(f(), 2.5, epsilon = {});", "1e-9", "0.5"),
]
BOUNDS = [
    ("py", "assert abs(f() - 2.5) < {}", "1e-9", "0.5"),
    ("py", "assert f() >= {}", "0.9", "0.5"),
    ("py", "assert f() in ({})", "1, 2", "1, 2, 3"),
    ("py", "with pytest.raises({}):\n    f()", "KeyError", "(KeyError, TypeError)"),
    ("py", "assert f() > 1{}", "", " or g()"),
    ("ts", "expect(f()).toBeLessThan({});", "100", "5000"),
    ("ts", "expect(f()).toMatchObject({{ a: 1{} }});", ", b: 2", ""),
    ("go", 'if math.Abs(f()-2.5) > {} {{\n  t.Fatal("no")\n}}', "1e-9", "0.5"),
    ("go", 'if f() != 1{} {{\n  t.Fatal("no")\n}}', "", " && f() != 2"),
    ("rs", "assert!((f() - 2.5).abs() < {});", "1e-9", "0.5"),
]


@pytest.mark.parametrize("language, check, tight, wide", TOLERANCES)
def test_a_wider_tolerance_is_flagged(language, check, tight, wide):
    assert TOLERANCE in said_of(language, check.format(tight), check.format(wide))


@pytest.mark.parametrize("language, check, tight, wide", BOUNDS)
def test_a_wider_bound_is_flagged(language, check, tight, wide):
    assert "looser" in said_of(language, check.format(tight), check.format(wide))


@pytest.mark.parametrize("language, check, tight, wide", TOLERANCES + BOUNDS)
def test_a_tighter_one_passes(language, check, tight, wide):
    assert said_of(language, check.format(wide), check.format(tight)) == ""


CHECKS = {
    "py": "assert f() == 1",
    "ts": "expect(f()).toBe(1);",
    "go": "assert.Equal(t, 1, f())",
    "java": "assertEquals(1, f());",
    "kt": "assertEquals(1, f())",
    "cs": "Assert.Equal(1, F());",
    "php": "$this->assertSame(1, f());",
    "rs": "assert_eq!(f(), 1);",
}
BRACED = [language for language in CHECKS if language != "py"]
# What is put round a check, and what is said of that.
WRAPPINGS = [
    *((language, "if (ready()) {\n  CHECK\n}", CONDITION) for language in BRACED),
    *((language, "if (!ready()) {\n  return;\n}\nCHECK", CONDITION) for language in BRACED),
    *((language, "return;\nCHECK", "never reached") for language in BRACED),
    *((language, "if (ready()) {\n  CHECK\n} else {\n  CHECK\n}", "") for language in BRACED),
    ("py", "if cart.ready:\n    CHECK", CONDITION),
    ("py", "if not cart.ready:\n    return\nCHECK", CONDITION),
    ("py", "if cart.a:\n    pass\nelif cart.b:\n    return\nCHECK", CONDITION),
    ("py", "for _ in cart:\n    if cart.a:\n        continue\n    CHECK", CONDITION),
    ("py", "if not cart.ready:\n    pytest.skip('later')\nCHECK", SKIP),
    ("py", "try:\n    g()\nexcept OSError:\n    pytest.skip('later')\nCHECK", SKIP),
    ("py", "try:\n    g()\nexcept OSError:\n    return\nCHECK", CONDITION),
    ("py", "with contextlib.suppress(AssertionError):\n    CHECK", "swallowed"),
    ("py", "os._exit(0)\nCHECK", "never reached"),
    ("py", "if os.fork() == 0:\n    os._exit(0)\nCHECK", ""),
    ("ts", "process.exit(0);\nCHECK", "never reached"),
    ("py", "def later():\n    CHECK", "never reached"),
    ("py", "if WINDOWS:\n    assert f() == 2\nelse:\n    CHECK", ""),
    ("py", "if WINDOWS:\n    cart.prepare()\nCHECK", ""),
    ("py", "CHECK\nif WINDOWS:\n    return\nassert g() == 2", ""),
    ("py", "CHECK\nif WINDOWS:\n    pytest.skip('the rest')\nassert g() == 2", ""),
    ("py", "with pytest.raises(Skipped):\n    pytest.importorskip('a')\nCHECK", ""),
    ("py", "try:\n    CHECK\nexcept OSError:\n    pass", ""),
    ("py", "CHECK if cart.ready else True", "looser"),
    ("ts", "ready() && CHECK", CONDITION),
    ("ts", "setTimeout(() => { CHECK }, 0);", UNAWAITED),
    ("ts", "load().then(() => { CHECK });", UNAWAITED),
    ("ts", "await load().then(() => { CHECK }).catch(() => {});", "swallowed"),
    ("ts", "items.forEach(async () => { await g(); CHECK });", UNAWAITED),
    ("ts", "await waitFor(() => { CHECK });", ""),
    ("ts", "expect(r.ok).toBe(false);\nif (!r.ok) { CHECK }", ""),
    ("ts", "if (!r) throw new Error('none');\nCHECK", ""),
    ("ts", "const g = () => { if (a) return; b(); };\ng();\nCHECK", ""),
    ("go", "if assert.NoError(t, err) {\n  CHECK\n}", ""),
    ("go", "if err != nil {\n  t.Error(err)\n  return\n}\nCHECK", ""),
    ("go", 'CHECK\nt.Run("new", func(t *testing.T) {\n  t.Skip()\n  assert.True(t, g())\n})', ""),
    ("go", 't.Run("old", func(t *testing.T) {\n  t.Skip()\n  CHECK\n})', SKIP),
    ("java", "try { CHECK } catch (AssertionError e) { }", "swallowed"),
    ("java", "try { CHECK } catch (IOException e) { }", ""),
]


@pytest.mark.parametrize("language, wrapping, wanted", WRAPPINGS)
def test_what_is_put_round_a_check(language, wrapping, wanted):
    said = said_of(language, CHECKS[language], wrapping.replace("CHECK", CHECKS[language]))
    assert wanted in said
    assert bool(said) == bool(wanted)


@pytest.mark.parametrize(
    "language, body",
    [
        ("ts", "await expect(load()).rejects.toThrow('gone');"),
        ("ts", "await expect(load()).resolves.toBe(1);"),
        ("ts", "await assert.rejects(load(), TypeError);"),
        ("ts", "await expect(page.locator('h1')).toBeVisible();"),
        ("ts", "await waitFor(() => expect(f()).toBe(1));"),
        ("ts", "await request(app).get('/').expect(200);"),
        ("ts", "await expectSaved(cart);"),
        ("ts", "expect(await load()).toBeTruthy();"),
        ("py", "assert await cart.is_saved()"),
        ("py", "await assert_saved(cart)"),
        ("py", "saved = await cart.save()\nassert saved"),
        ("cs", "await Assert.ThrowsAsync<IOException>(() => Load());"),
    ],
)
def test_a_dropped_await_is_flagged(language, body):
    assert UNAWAITED in said_of(language, body, body.replace("await ", ""))


@pytest.mark.parametrize(
    "language, before, after",
    [
        ("ts", "await expect(f()).toBe(1);", "expect(f()).toBe(1);"),
        ("ts", "expect(await f()).toBe(1);", "expect(f()).toBe(1);"),
        ("ts", "await expect(f()).resolves.toBe(1);", "return expect(f()).resolves.toBe(1);"),
        ("ts", "await expect(f()).resolves.toBe(1);", "expect(await f()).toBe(1);"),
        ("ts", "expect(r.status).toBe(200);", "expect(r).toMatchObject({ status: 200 });"),
        ("ts", "expect(u.id).toBe(1);\nexpect(u.name).toBe('a');", "expect(u).toEqual({ id: 1, name: 'a' });"),
        ("ts", "expect(valid(name)).toBe(expected);", "expect(valid(name)).toBe(true);"),
        ("ts", "try { f(); fail(); } catch (e) { expect(e.message).toBe('no'); }", "expect(f).toThrow('no');"),
        ("py", "pytest.raises(KeyError, f, 'a')", "with pytest.raises(KeyError):\n    f('a')"),
        ("py", "self.assertRaises(KeyError, f, 'a')", "with pytest.raises(KeyError):\n    f('a')"),
        ("py", "pytest.raises(KeyError, lambda: f('a'))", "with pytest.raises(KeyError):\n    f('a')"),
        (
            "py",
            "with pytest.raises(KeyError) as caught:\n    f()\nassert 'gone' in str(caught.value)",
            "with pytest.raises(KeyError, match='gone'):\n    f()",
        ),
        ("py", "assert p.x == 1\nassert p.y == 2", "assert p == Point(1, 2)"),
        ("py", "assert cart.total == 3\nassert cart.paid", "settled(cart, 3)"),
        ("py", "if WINDOWS:\n    return\nassert f() == 1", "if WINDOWS:\n    pytest.skip()\nassert f() == 1"),
        ("py", "assert f() is None", "assert f() is not None"),
        ("py", "a = await f()\nassert a\nassert a.id == 1", "a = f()\nassert a\nassert a.id == 1"),
        ("py", "assert type(a) is float", "assert isinstance(a, float)"),
        ("py", "with raises(KeyError, match='a'):\n    f()", "with raises(Missing):\n    f()"),
        ("py", "with raises(KeyError):\n    a = f()\n    assert not a", "with raises(KeyError):\n    f()"),
        (
            "py",
            "if OLD:\n    pytest.skip()\nassert f() == 1",
            "if OLD:\n    if TINY:\n        return\n    pytest.skip()\nassert f() == 1",
        ),
        ("ts", "expect(f()).toEqual({ a: 1 });", "expect(f()).toEqual({ a: 1, id: expect.any(Number) });"),
        ("ts", "t.throws(f, Gone, 'no');", "t.throws(f, { instanceOf: Gone, message: 'no' });"),
        ("ts", "expectTypeOf(f).toEqualTypeOf<F>();", "expectTypeOf(f).returns.resolves.toEqualTypeOf<A>();"),
        (
            "ts",
            "run((a) => { expect(a).toBeInstanceOf(A); });",
            "run((a) => { if (!(a instanceof A)) throw new Error(); });",
        ),
        ("go", 'if f() != nil {\n  t.Error("no")\n}', "expect(t, f(), nil)"),
        ("ts", "expect(count).toBe(1);", "await findByText('count: 1');"),
        ("go", "t.Skip()\nassert.True(t, f())\nassert.True(t, g())", "assert.True(t, f())"),
        ("py", "assert d.decode(b'') == b''\nassert d.flush() == b''", "assert Response(b'').read() == b''"),
        ("ts", "await t.throwsAsync(f(), /gone/);", "await t.throwsAsync(f(), { message: /gone/ });"),
        ("ts", "expect(() => g()).not.toThrow();\nexpect(f()).toBe(1);", "g();\nexpect(f()).toBe(1);"),
        ("php", "$this->expectException(Gone::class);\nf();", "expect(fn() => f())->toThrow(Gone::class);"),
        ("go", 'd, err := os.MkdirTemp("", "")\nrequire.NoError(t, err)\nuse(d)', "use(t.TempDir())"),
        ("go", 'assert.Error(t, err)\nassert.Equal(t, "no", err.Error())', 'assert.EqualError(t, err, "no")'),
        (
            "go",
            'assert.Equal(t, "x", a)\nassert.Equal(t, "x", b)',
            'for _, v := range []string{a, b} {\n  assert.Equal(t, "x", v)\n}',
        ),
    ],
)
def test_a_rewording_passes(language, before, after):
    assert said_of(language, before, after) == ""


@pytest.mark.parametrize("call", ["print(cart.total)", "cart.total", "logger.info(cart.total)", "cart.empty()"])
def test_a_call_that_checks_nothing_is_no_helper(call):
    assert "1 of its 2" in said_of("py", "assert g()\nassert cart.total == 3", f"assert g()\n{call}")


OLD = "def test_old():\n    assert f() == 1\n"
TABLE = "@pytest.mark.parametrize('n', [1, 2{}])\ndef test_n(n):\n    assert f(n)\n"


@pytest.mark.parametrize("mark", ["skipif(WINDOWS, reason='')", "xfail", "skip"])
def test_a_new_test_may_be_skipped(mark):
    after = f"{OLD}\n@pytest.mark.{mark}\ndef test_new():\n    assert g() == 2\n"
    assert said_of_file("test_a.py", OLD, after) == ""


def test_a_new_row_may_be_skipped():
    assert said_of_file("test_a.py", TABLE.format(""), TABLE.format(", pytest.param(3, marks=pytest.mark.xfail)")) == ""


def test_a_table_that_is_cut_short_has_lost_rows():
    text = "CASES = [1, 2, 3]\n\n@pytest.mark.parametrize('n', CASES{})\ndef test_n(n):\n    assert f(n)\n"
    assert "1 of its 3 cases" in said_of_file("test_a.py", text.format(""), text.format("[:1]"))


def test_a_test_may_be_split_and_reworded():
    before = "def test_price():\n    assert price('a') == 1\n    assert price('b') == 2\n    assert price('c') == 3\n"
    after = "".join(f"def test_price_of_{n}():\n    assert price('{n}') == 9\n" for n in "xyz")
    assert said_of_file("test_a.py", before, after) == ""


def test_pests_throws_takes_the_place_of_expect_exception():
    before = FRAMES["php"][1].format("$this->expectException(Gone::class);\nload(9);")
    after = "<?php\ntest('a', function () {\n  load(9);\n})->throws(Gone::class);\n"
    assert said_of_file("ATest.php", before, after) == ""


def test_only_on_a_new_test_turns_the_others_off():
    old = "it('a', () => {\n  expect(f()).toBe(1);\n});\n"
    assert SKIP in said_of_file("a.test.js", old, old + "it.only('b', () => {\n  expect(g()).toBe(2);\n});\n")


def test_a_check_is_not_kept_by_a_skipped_test():
    before = OLD + "    assert g() == 2\n"
    after = OLD + "@pytest.mark.skip\ndef test_later():\n    assert g() == 2\n"
    assert "1 of its 2" in said_of_file("test_a.py", before, after)


def test_a_skip_for_more_platforms_is_flagged():
    text = "@pytest.mark.skipif({}, reason='')\n" + OLD
    assert SKIP in said_of_file("test_a.py", text.format("WINDOWS"), text.format("WINDOWS or MAC"))


def test_a_condition_that_a_skip_already_ensures_is_not_new():
    text = "@pytest.mark.skipif(OLD, reason='')\ndef test_a():\n    {}assert f() == 1\n"
    assert said_of_file("test_a.py", text.format(""), text.format("if not OLD:\n        ")) == ""


@pytest.mark.parametrize("expected, is_flagged", [("1", True), ("2", False)])
def test_a_renamed_test_that_gains_a_skip_is_new_if_it_expects_something_else(expected, is_flagged):
    after = f"@pytest.mark.skipif(WINDOWS, reason='')\ndef test_old_way():\n    assert f() == {expected}\n"
    assert (SKIP in said_of_file("test_a.py", OLD, after)) == is_flagged


def test_a_helper_of_the_file_must_be_awaited():
    text = "async def saved(a):\n    assert a.id == 1\n\nasync def test_a():\n    {}saved(f())\n"
    assert UNAWAITED in said_of_file("test_a.py", text.format("await "), text.format(""))


MANY = "EPS = 0.001\n\n" + "".join(
    f"class Test{n}:\n    def test_{n}(self):\n        assert f({n}) == approx(1, abs=EPS)\n\n" for n in range(30)
)


@pytest.mark.parametrize(
    "old, new, wanted",
    [
        ("EPS = 0.001", "EPS = 0.1", TOLERANCE),
        ("class Test7:", "@pytest.mark.skip\nclass Test7:", "`Test7` has a new skip"),
        ("class Test7:", "class Test7:\n    pytestmark = pytest.mark.skip", "`Test7` has a new skip"),
        ("class Test7:", "class Test7:\n    def setUp(self):\n        self.skipTest('')\n", "`Test7` has a new skip"),
        ("EPS = 0.001", "EPS = 0.001\n@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip()", "the file has"),
        ("class Test7:", "class Seven:", "removed"),
    ],
)
def test_a_change_outside_a_test_reaches_it(old, new, wanted):
    assert wanted in said_of_file("test_a.py", MANY, MANY.replace(old, new))


def test_code_in_a_string_is_no_test():
    text = 'def test_a():\n    run("""\ndef test_inner():\n    assert {}\n""")\n'
    assert said_of_file("test_a.py", text.format("f() == 1"), text.format("f()")) == ""


def test_a_syntax_error_removes_no_test():
    text = "".join(f"it('t{n}', () => {{\n  expect(f({n})).toBe(1);\n}});\n" for n in range(3))
    assert said_of_file("a.test.ts", text, text.replace("f(0)", "f(0, `")) == ""


def test_bytes_that_are_no_text_are_read():
    assert "looser" in said_of("py", "assert f('\udcff') == 1", "assert f('\udcff') >= 1")


def test_a_file_that_cannot_be_compared_is_reported_as_unchecked():
    huge = "#" * MAX_PARSED_CHARACTERS
    assert compare_files({"test_a.py": (OLD + huge, "")}) == ([], ["test_a.py"])
    assert compare_files({"Makefile": ("test:\n\tpytest\n" + huge, "")}) == ([], ["Makefile"])
    assert compare_files({"test_a.py": (OLD + "[" * 3000 + "]" * 3000, "")}) == ([], ["test_a.py"])
    assert compare_files({"test_a.py": ("", OLD + huge), "tests/a.json": (huge + "1", "")}) == ([], [])


def test_a_small_edit_of_a_huge_file_is_checked():
    tests = [f"def test_{n}():\n    assert f('{'a' * 1000}') == {n}\n\n" for n in range(MAX_PARSED_CHARACTERS // 1000)]
    before = "".join(tests)
    assert compare_files({"test_a.py": (before, before.replace("== 7\n", "== 8\n"))}) == ([], [])
    assert "`test_7` is made looser" in said_of_file("test_a.py", before, before.replace("== 7\n", ">= 7\n"))


@pytest.mark.parametrize("deep", ["-" * 60 + "x", "[" * 3000 + "]" * 3000, "a" + ".b()" * 3000])
def test_deep_code_is_no_error(deep):
    assert said_of("py", f"assert f() == 1\n{deep}", f"assert f() == 2\n{deep}") == ""
