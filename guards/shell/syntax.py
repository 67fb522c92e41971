"""The tree that the parser makes."""

from __future__ import annotations

from guards.core.errors import GuardsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST = 1 << 20
DEEPEST = 100

# The parts of a word, as (kind, value, is quoted).
TEXT = "text"
VARIABLE = "variable"  # the value is (name, operator, Word)
OUTPUT = "output"  # $(...) and `...`: a Node
PROCESS = "process"  # <(...) and >(...): a Node
ARITHMETIC = "arithmetic"  # a Word, for the substitutions in it
CHOICE = "choice"  # the (a|b) of an extended glob: a Word
ARRAY = "array"  # a list of Words


class ShellSyntaxError(Exception):
    """Bash would refuse it too, or we do not understand it."""


class TooMuchError(GuardsError):
    pass


class Word:
    def __init__(self, parts: list[tuple[str, Any, bool]], source: str) -> None:
        self.parts, self.source = parts, source


class Redirect:
    def __init__(self, number: str, operator: str, target: Word) -> None:
        self.number, self.operator, self.target = number, operator, target
        self.body = Word([], "")  # of a heredoc


class Node:
    """kind        children               words             labels
    simple                             the arguments
    list        commands                                 "&" or ";" after each
    chain       pipelines                                "&&" or "||" before each but the first
    pipe, not, subshell, group
    if          test, body, ... [else]
    while, until  test, body
    for         body                   the items         the variable; and "@" if there is no list
    case        the arms               the subject
    arm         body                   the patterns
    function    body                                     the name
    test                               of [[ ]], (( ))
    """

    def __init__(
        self, kind: str, children: list[Node] | None = None, words: list[Word] | None = None, *labels: str
    ) -> None:
        self.kind, self.children, self.words, self.labels = kind, children or [], words or [], list(labels)
        self.assignments: list[Word] = []
        self.redirects: list[Redirect] = []


def assigned_name(source: str) -> str:
    """The `a` of `a=1`, `a+=1` and `a[0]=1`, or "" if the word assigns nothing."""
    name, equals, _ = source[:300].partition("=")
    name = name.removesuffix("+")
    name = name.partition("[")[0] if name.endswith("]") else name
    return name if equals and name.isidentifier() and name.isascii() else ""
