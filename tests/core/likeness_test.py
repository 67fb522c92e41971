"""What looks like a formatter's work, and what is left of a change."""

import pytest

from guards.core import likeness
from guards.core.actions import Texts


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", "import type { A, B } from './a'\n", 'import type {\n  A,\n  B,\n} from "./a";\n'),
        ("a.ts", "type A = B | C\n", "type A =\n  | B\n  | C;\n"),
        ("a.ts", "count++\nnext()\n", "count++;\nnext();\n"),
        ("a.go", 'import (\n"os"\n"fmt"\n)\n', 'import (\n\t"fmt"\n\t"os"\n)\n'),
        ("a.rs", "use a::{c, b};\n", "use a::{\n    b,\n    c,\n};\n"),
        ("a.md", "Say\n* *one*\n* two\n", "Say\n\n- _one_\n- two\n"),
    ],
)
def test_formatting(path, before, after):
    assert likeness.keeps_its_words(path, Texts(before, after))


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", "import { A } from './a'\n", "import {\n  A,\n  B,\n} from './a'\n"),
        ("a.ts", "a = b | c\n", "a = b || c\n"),
        ("a.ts", "count++;\n", "count--;\n"),
        ("a.md", "Be kind, and\nuse the gate.\n", "Be kind, and\n"),
        pytest.param(
            "a.py",
            "if a:\n    b()\n    c()\n",
            "if a:\n    b()\nc()\n",
            marks=pytest.mark.xfail(strict=True, reason="only the words are compared, and no syntax"),
        ),
    ],
)
def test_no_formatting(path, before, after):
    assert not likeness.keeps_its_words(path, Texts(before, after))


@pytest.mark.parametrize(
    ("now", "is_undone"),
    [
        ('two\nsend("the secret", to="somebody")\n', False),
        ('two\nsend(\n    "the secret",\n    to="somebody",\n)\n', False),
        ("two\nsend()\n", True),
    ],
)
def test_a_new_layout_undoes_nothing(now, is_undone):
    assert likeness.is_undone(Texts("one\n", "one\nsend('the secret',to='somebody')\n"), now) == is_undone


@pytest.mark.parametrize(
    ("now", "is_kept"), [("A\nB\n", True), ("a\nB\n", False), ("a\nA\nb\n", False), ("b\n", False)]
)
def test_a_change_is_kept_only_as_a_whole(now, is_kept):
    assert likeness.is_kept(Texts("a\nb\n", "A\nb\n"), now) == is_kept
