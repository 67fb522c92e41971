import pytest

from guards.core.errors import GuardsError
from guards.policy.map_edit import add_via

HEAD = "version: 1 # é\nowners:\n"
NEXT = "\n  # the next one\n  - paths: [b]\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  - paths: [a]  # why\n", "  - paths: [a]  # why\n    via: [make gen]\n"),
        ("  - paths:\n      - a\n", "  - paths:\n      - a\n    via: [make gen]\n"),
        ("  - paths: a\n    why: |\n      Text.\n", "  - paths: a\n    why: |\n      Text.\n    via: [make gen]\n"),
        ("  - { paths: [a] } # c\n", "  - { paths: [a], via: [make gen] } # c\n"),
        ("  - via: [x, 'y'] # c\n    paths: a\n", "  - via: [x, 'y', make gen] # c\n    paths: a\n"),
        ("  - via: []\n    paths: a\n", "  - via: [make gen]\n    paths: a\n"),
        ("  - via: # c\n    paths: a\n", "  - via: [make gen] # c\n    paths: a\n"),
        ("  - via: x a,b # c\n    paths: a\n", '  - via: ["x a,b", make gen] # c\n    paths: a\n'),
        ("  - via:\n    - x # c\n    paths: a\n", "  - via:\n    - x # c\n    - make gen\n    paths: a\n"),
        ("  - via: make gen\n    paths: a\n", "  - via: make gen\n    paths: a\n"),
    ],
)
def test_only_the_command_is_added(before, after, newline):
    text, expected = ((HEAD + entry + NEXT).replace("\n", newline) for entry in (before, after))
    assert add_via(text, 3, "make gen") == expected


def test_a_command_that_yaml_would_misread_is_quoted():
    edited = add_via("\ufeff" + HEAD + "  - paths: a", 3, "npm run gen:api *")
    assert edited == "\ufeff" + HEAD + '  - paths: a\n    via: ["npm run gen:api *"]'


@pytest.mark.parametrize(
    ("entries", "line"),
    [
        ("  - {paths: a, via: &shared [x]}\n  - {paths: b, via: *shared}\n", 3),
        ("  - {paths: a, via: &shared [x]}\n  - {paths: b, via: *shared}\n", 4),
        ("  - &first {paths: a, via: [x]}\n  - {<<: *first, paths: b}\n", 4),
        ("  - paths: a\n", 9),
        ("  - paths: [a\n", 3),
    ],
)
def test_an_edit_that_would_change_something_else_is_left_to_the_person(entries, line):
    with pytest.raises(GuardsError, match="by hand"):
        add_via(HEAD + entries, line, "make gen")
