"""What is left of a change."""

import pytest

from guards.core import likeness
from guards.core.actions import Texts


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
