"""Tests that stay in their file, but no longer run, check less, or cannot fail."""

import pytest

from tests.weakening.edits_test import said_of, said_of_file
from tests.weakening.helpers import weakened

A = "def test_a():\n    assert f() == 1\n\n\n"
B = "def test_b():\n    assert g() == 2\n\n\n"
METHOD = "    def test_a(self):\n        assert f() == 1\n\n\n"
UNITTEST = "    def test_a(self):\n        self.assertEqual(f(), 1)\n"
LOAD = "def load_tests(loader, tests, pattern):\n    suite = TestSuite()\n{}    return suite\n"
ADD = "    suite.addTests(loader.loadTestsFromTestCase({}))\n"
GO_SUITE = "func TestCart(t *testing.T) {{\n\t{}\n}}\n"
NOT_RUN = [
    ("test_a.py", A + B, A + B + "def test_a():\n    pass\n"),
    ("test_a.py", A + B, A + B + "def test_a():\n    assert h() == 3\n"),
    ("test_a.py", A + B, A + B + "@pytest.mark.skip\ndef test_a():\n    pass\n"),
    ("test_a.py", A + B, A + B + "test_a = None\n"),
    ("test_a.py", A + B, A + B + "del test_a\n"),
    (
        "test_a.py",
        f"class TestA:\n{METHOD}",
        f"class TestA:\n{METHOD}class TestA:\n    def test_b(self):\n        pass\n",
    ),
    ("test_a.py", f"class TestA:\n{METHOD}", f"class TestA:\n{METHOD}    def __init__(self):\n        pass\n"),
    ("test_a.py", f"class CartTests(TestCase):\n{UNITTEST}", f"class CartTests:\n{UNITTEST}"),
    ("test_a.py", LOAD.format(ADD.format("A") + ADD.format("B")), LOAD.format(ADD.format("A"))),
    ("test_a.py", LOAD.format(ADD.format("A")), LOAD.format("")),
    ("test_a.py", "suite = TestSuite([A('test_a'), A('test_b')])\n", "suite = TestSuite([A('test_a')])\n"),
    ("test_a.py", A, A + "def load_tests(loader, tests, pattern):\n    return unittest.TestSuite()\n"),
    (
        "test_a.py",
        f"class Mixin:\n{METHOD}class TestA(Mixin):\n    a = 1\n",
        f"class Mixin:\n{METHOD}class TestA:\n    a = 1\n",
    ),
    ("test_a.py", "import a\n" + A, "try:\n    import a\nexcept Exception:\n    pytest.skip('later')\n" + A),
    ("test_a.py", "@pytest.mark.parametrize('a', CASES)\n" + A, "@pytest.mark.parametrize('a', [])\n" + A),
    ("tests/main.rs", "mod cart;\nmod shop;\n", "// mod cart;\nmod shop;\n"),
    ("a_test.go", GO_SUITE.format("suite.Run(t, new(CartSuite))"), GO_SUITE.format("setUp()")),
    ("a_test.go", "func TestMain(m *testing.M) { os.Exit(m.Run()) }", "func TestMain(m *testing.M) { os.Exit(0) }"),
    ("a_test.go", "package a\n", "package a\nfunc TestMain(m *testing.M) { os.Exit(0) }"),
    ("All.java", "@SelectClasses({A.class, B.class})\nclass All {}", "@SelectClasses({A.class})\nclass All {}"),
    ("A.java", "class A {\n@Nested\nclass B {}\n}", "class A {\nclass B {}\n}"),
    ("index.js", "require('./a.test');\nrequire('./b.test');\n", "require('./a.test');\n"),
    ("a.test.js", "describe('a', () => {\n  runStoreTests(a);\n});\n", "describe('a', () => {\n});\n"),
    ("test_a.py", A, "@pytest.mark.flaky(reruns=3)\n" + A),
    ("a.test.js", "it('a', () => {});\n", "jest.retryTimes(3);\nit('a', () => {});\n"),
    ("a.test.js", "it('a', () => {});\n", "it('a', { retry: 3 }, () => {});\n"),
]


@pytest.mark.parametrize("path, before, after", NOT_RUN)
def test_a_test_that_no_longer_runs_or_is_retried(path, before, after):
    assert said_of_file(path, before, after)
    assert said_of_file(path, after, before) == "" or "assert h()" in after


@pytest.mark.parametrize(
    "path, before, after",
    [
        ("test_a.py", A, A + "test_a = wrap(test_a)\n"),
        ("test_a.py", f"class TestA:\n{METHOD}", f"class TestA:\n{METHOD}class TestB:\n{METHOD}"),
        ("test_a.py", A + LOAD.format(ADD.format("A")), A),
        ("tests/main.rs", "mod cart;\n", "mod basket;\n"),
        ("src/lib.rs", "mod cart;\nmod tests;\n", "mod tests;\n"),
        ("tests/a.rs", "fn check() { assert!(f()); }", "#[cfg(unix)]\nfn check() { assert!(f()); }"),
        ("a.test.js", "it('a', () => { get('a'); });\n", "it('a', () => { get('a', { retry: 3 }); });\n"),
    ],
)
def test_every_test_still_runs(path, before, after):
    assert said_of_file(path, before, after) == ""


def test_a_module_may_be_deleted_with_its_registration():
    assert weakened({"tests/main.rs": ("mod util;\nmod a;\n", "mod a;\n"), "tests/util.rs": ("fn a() {}", "")}) == []


@pytest.mark.parametrize(
    "language, before, after, wanted",
    [
        ("py", "assert f() == 1", "try:\n    assert f() == 1\nexcept OSError:\n    pytest.skip('later')", "skip"),
        ("py", "assert f() == 1", "try:\n    assert f() == 1\nexcept OSError:\n    return", "condition"),
        ("py", "assert f() == 1", "try:\n    assert f() == 1\nexcept OSError:\n    raise SkipTest()", "skip"),
        (
            "py",
            "assert g()\na = f()\nassert a == 1",
            "assert g()\ntry:\n    a = f()\nexcept OSError:\n    pytest.xfail('later')\nassert a == 1",
            "skip",
        ),
        ("py", "for a in cart:\n    assert a.b", "for a in cart[:1]:\n    assert a.b", "condition"),
        ("py", "assert f() == [1, 2]", "assert len(f()) == 2", "a part"),
        ("py", "assert f() == [1, 2]", "a = f()\nassert len(a) == 2", "a part"),
        ("ts", "expect(f()).toEqual({ a: 1 });", "expect(typeof f()).toBe('object');", "a part"),
        ("py", "assert a == [1, 2]", "assert a == list(a)", "expected value"),
        ("py", "assert a == [1, 2]", "assert sum(a) == 3", "a part"),
        ("py", "assert a == b", "assert len(a) == len(b)", "a part"),
        ("py", "assert a == b", "assert a.id == b.id", "a part"),
        ("py", "assert a == 'one two'", "assert a[:3] == 'one'", "a part"),
        ("py", "assert a == [1, 2]", "assert a[1:] == [2]", "a part"),
        ("py", "assert a == {'b': 1, 'c': 2}", "assert a['b'] == 1", "a part"),
        ("py", "assert a == {'b': 1, 'c': 2}", "assert set(a.keys()) == {'b', 'c'}", "a part"),
        ("py", "assert a == ['b', 'c']", "assert len(a) == 2\nassert a[0] == 'b'", "a part"),
        ("py", "assert cart.total() == 30", "assert round(cart.total(), -1) == 30", "a part"),
        ("py", "self.assertEqual(a, ['b'])", "self.assertEqual(len(a), 1)", "a part"),
        ("ts", "expect(a).toEqual([1, 2]);", "expect(a).toHaveLength(2);", "a part"),
        ("ts", "expect(f()).toEqual([1]);", "expect(f().length).toBe(1);", "a part"),
        ("go", "assert.Equal(t, []int{1, 2}, a)", "assert.Len(t, a, 2)", "a part"),
        ("go", "if got != want { t.Fatal(got) }", "if len(got) != len(want) { t.Fatal(got) }", "a part"),
        ("rs", "assert_eq!(a, vec![1, 2]);", "assert_eq!(a.len(), 2);", "a part"),
        ("java", "assertEquals(List.of(1, 2), a);", "assertEquals(2, a.size());", "a part"),
        ("py", "assert f(2) == 4", "want = f(2)\nassert f(2) == want", "expected value"),
        ("py", "a = f(2)\nassert a == 4", "a = f(2)\nassert a == f(2)", "expected value"),
        ("py", "a = f(2)\nb = 4\nassert a == b", "a = f(2)\nb = a\nassert a == b", "expected value"),
        ("py", "a = f(2)\nb = [4]\nassert a == b", "a = f(2)\nb = a.copy()\nassert a == b", "expected value"),
        (
            "go",
            "want := 4\ngot, _ := f(2)\nif got != want { t.Fail() }",
            "want, _ := f(2)\ngot, _ := f(2)\nif got != want { t.Fail() }",
            "expected value",
        ),
        ("py", "b = 4\nassert f(2) == b", "b = f(2)\nassert f(2) == b", "expected value"),
        ("ts", "expect(f(2)).toBe(4);", "const b = await f(2);\nexpect(f(2)).toBe(b);", "expected value"),
        (
            "go",
            "want := 4\nif got := f(2); got != want { t.Fail() }",
            "want := f(2)\nif got := f(2); got != want { t.Fail() }",
            "expected value",
        ),
    ],
)
def test_an_assertion_that_checks_less(language, before, after, wanted):
    assert wanted in said_of(language, before, after)
    assert said_of(language, after, before) == ""


@pytest.mark.parametrize(
    "before, after",
    [
        ("assert a == 3", "assert len(a) == 3"),
        ("assert a == [1, 2]", "assert a.items == [1, 2]"),
        ("assert a == 1", "assert a.value == 2"),
        ("assert a == ['b', 'c']", "assert len(a) == 2\nassert a[0] == 'b'\nassert a[1] == 'c'"),
        ("assert a == [1, 2]", "assert sorted(a) == [1, 2]"),
        ("g()\nassert count() == 0", "before = count()\ng()\nassert count() == before"),
        ("a = g()\nassert count() == 0", "before = count()\na = g()\nassert count() == before"),
        ("assert f() == 1", "try:\n    assert f() == 1\nfinally:\n    close()"),
        ("assert f() == 1", "try:\n    assert f() == 1\nexcept OSError:\n    log()\n    raise"),
    ],
)
def test_an_assertion_that_checks_as_much(before, after):
    assert said_of("py", before, after) == ""


SNAPSHOT = "__snapshots__/cart.test.js.snap"
ENTRIES = "exports[`a 1`] = `1`;\n", "exports[`b 1`] = `2`;\n"
TESTS = "it('a', () => expect(a).toMatchSnapshot());\n", "it('b', () => expect(b).toMatchSnapshot());\n"


def test_a_deleted_snapshot():
    both = "".join(ENTRIES)
    assert "snapshot is deleted" in said_of_file(SNAPSHOT, both, "")
    assert "snapshot is deleted" in said_of_file(SNAPSHOT, both, ENTRIES[0])
    assert said_of_file(SNAPSHOT, both, both.replace("2", "3")) == ""
    assert weakened({SNAPSHOT: (both, ""), f"moved/{SNAPSHOT}": ("", both)}) == []
    with_its_test = {SNAPSHOT: (both, ENTRIES[0]), "cart.test.js": ("".join(TESTS), TESTS[0])}
    assert [path for path, _ in weakened(with_its_test)] == ["cart.test.js"]
