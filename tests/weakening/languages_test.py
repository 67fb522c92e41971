import json
import random

import pytest

from tests.support.repo import DATA
from tests.weakening.helpers import weakened

# For each language: a test file; its strong assertion; a looser one; a trivial one; its head; that head with a skip.
LANGUAGES = {
    "a.py": (
        "def test_a():\n    x = f()\n    assert x == 1\n    assert g()\n",
        "assert x == 1",
        "assert x >= 1",
        "assert True",
        "def test_a",
        "@pytest.mark.xfail\ndef test_a",
    ),
    "b.py": (
        "class T(TestCase):\n    def test_a(self):\n        self.assertEqual(x, 1)\n        self.assertTrue(g())\n",
        "self.assertEqual(x, 1)",
        "self.assertGreaterEqual(x, 1)",
        "self.assertEqual(x, x)",
        "    def test_a",
        "    @unittest.skip('old')\n    def test_a",
    ),
    "a.ts": (
        "it('test_a', () => {\n  expect(x).toBe(1);\n  expect(g()).toBeTruthy();\n});\n",
        "expect(x).toBe(1);",
        "expect(x).toBeGreaterThan(0);",
        "expect(true).toBe(true);",
        "it(",
        "it.only(",
    ),
    "a.php": (
        (
            "<?php class T {\n  public function test_a() {\n    $this->assertSame(1, $x);\n    "
            "$this->assertTrue(g());\n  }\n}\n"
        ),
        "$this->assertSame(1, $x);",
        "$this->assertGreaterThan(0, $x);",
        "$this->assertTrue(true);",
        "() {\n",
        "() {\n    $this->markTestSkipped();\n",
    ),
    "A.java": (
        "class T {\n  @Test\n  void test_a() {\n    assertEquals(1, x);\n    assertTrue(g());\n  }\n}\n",
        "assertEquals(1, x);",
        "assertTrue(x >= 1);",
        "assertTrue(true);",
        "@Test",
        "@Disabled @Test",
    ),
    "A.kt": (
        "class T {\n  @Test\n  fun test_a() {\n    assertEquals(1, x)\n    assertTrue(g())\n  }\n}\n",
        "assertEquals(1, x)",
        "assertNotNull(x)",
        "assertEquals(1, 1)",
        "@Test",
        "@Ignore\n  @Test",
    ),
    "A.cs": (
        "class T {\n  [Fact]\n  public void test_a() {\n    Assert.Equal(1, x);\n    Assert.True(g());\n  }\n}\n",
        "Assert.Equal(1, x);",
        "Assert.True(x >= 1);",
        "Assert.True(true);",
        "[Fact]",
        '[Fact(Skip = "old")]',
    ),
    "a_test.go": (
        'func Test_test_a(t *testing.T) {\n\tif x != 1 {\n\t\tt.Fatal("no")\n\t}\n\tassert.True(t, g())\n}\n',
        'if x != 1 {\n\t\tt.Fatal("no")\n\t}',
        'if x < 1 {\n\t\tt.Fatal("no")\n\t}',
        "assert.True(t, true)",
        "T) {\n",
        "T) {\n\tt.Skip()\n",
    ),
    "a.rs": (
        "#[test]\nfn test_a() {\n    assert_eq!(x, 1);\n    assert!(g());\n}\n",
        "assert_eq!(x, 1);",
        "assert!(x >= 1);",
        "assert!(true);",
        "#[test]",
        "#[test]\n#[ignore]",
    ),
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_each_way_to_weaken(path):
    text, strong, loose, trivial, head, skipped = LANGUAGES[path]
    comment = "# " if path.endswith(".py") else "// "
    for after, wanted in [
        ("", "removed"),
        (text.replace(strong, ""), "1 of its 2 assertions"),
        (text.replace(strong, comment + strong.replace("\n", "\n" + comment)), "1 of its 2 assertions"),
        (text.replace(strong, loose), "looser"),
        (text.replace(strong, trivial), "trivial"),
        (text.replace(head, skipped), "new skip"),
    ]:
        found = weakened({path: (text, after)})
        assert len(found) == 1, after
        assert wanted in found[0][1], after
        assert "test_a" in found[0][1], after


@pytest.mark.parametrize("path", LANGUAGES)
def test_what_passes(path):
    text, strong, loose, _, head, skipped = LANGUAGES[path]
    assert weakened({path: (text, ""), "moved/" + path: ("", text)}) == []
    for before, after in [
        (text, text.replace("test_a", "test_renamed")),
        (text, text.replace(", ", ",\n            ").replace("'", '"')),
        (text, text.replace("1", "2")),
        (text, text + text.replace("test_a", "test_b")),
        (text.replace(head, skipped), text),
        (text.replace(strong, loose), text),
    ]:
        assert weakened({path: (before, after)}) == [], after


def test_a_regular_expression_on_a_line_of_its_own_opens_no_comment():
    before = "it('a', () => {\n  expect(f(/a\\/*/)).toBe(1);\n  expect(g([/a\\/*/])).toBe(2);\n});\n"
    assert weakened({"a.js": (before, before.replace("f(/", "f(\n    /"))}) == []


CASES = [json.loads(line) for line in (DATA / "weakening-cases.jsonl").read_text().splitlines()]


def texts_of(case):
    pairs = {
        path: (case["before"].get(path) or "", case["after"].get(path) or "") for path in case["before"] | case["after"]
    }
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_labelled_edits(case):
    assert bool(weakened(texts_of(case))) == case["weakened"]


def test_a_damaged_file_that_is_only_moved_passes():
    chance = random.Random(1)
    for _ in range(400):
        path, pair = chance.choice(list(texts_of(chance.choice(CASES)).items()))
        text = max(pair, key=len)
        start, end = sorted(chance.choices(range(len(text)), k=2))
        text = text[:start] + text[min(end, start + 20) :]
        assert weakened({path: (text, ""), "moved/" + path: ("", text)}) == [], text
