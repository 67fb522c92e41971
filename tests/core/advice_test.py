"""A reason is given once, and so is each file that shares it."""

import pytest

from guards.core.advice import FileMessage, group_messages


@pytest.mark.parametrize(
    "others, tail",
    [
        ([("b", "c1")], "b"),
        ([("b", "c2")], "b in c2"),
        ([("a", "c2"), ("a", "c3")], "a in c2 and 1 other commit"),
        ([("b", "c1"), ("a", "c2"), ("b", "c3"), ("b", "c4")], "b in c1 and 2 other commits, a in c2"),
    ],
)
def test_a_file_that_many_commits_change_is_named_once(others, tail):
    remarks = [FileMessage(path, f"{path} is owned.", commit) for path, commit in [("a", "c1"), *others]]
    assert group_messages(remarks) == [f"c1: a is owned.\n  The same goes for {tail}."]
