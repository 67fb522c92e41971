"""The syntax tree of a shell command."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import StrEnum, auto

from guards.core.errors import GuardsError

MAX_COMMAND_BYTES = 1 << 20
MAX_DEPTH = 100

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^=]*\])?\+?=", re.ASCII)


class ShellSyntaxError(Exception):
    """The text is invalid, or uses syntax that the parser does not support."""


class CommandTooLargeError(GuardsError):
    """The command is too large or too deeply nested to analyse."""


class PartKind(StrEnum):
    """What a part of a word is, and which of its fields count."""

    TEXT = auto()  # `text`
    VARIABLE = auto()  # `text` is the name; `${name:-word}` has an `operator` and one of `words`
    OUTPUT = auto()  # $(...) and `...`: `body`
    PROCESS = auto()  # <(...), >(...) and zsh's =(...): `body`
    ARITHMETIC = auto()  # one of `words`, for the substitutions in it
    GROUP = auto()  # brackets in a glob: alternatives, or zsh's qualifiers. `text`, and one of `words`
    ARRAY = auto()  # `words`
    NESTED = auto()  # zsh's `${(f)"$(...)"}` and `${${name:t}%x}`: `words` are the inner word and the operator's


@dataclass(eq=False, repr=False)
class WordPart:
    """A piece of a word."""

    kind: PartKind
    text: str = ""
    is_quoted: bool = False
    body: ShellNode | None = None
    words: tuple[Word, ...] = ()
    operator: str = ""
    flags: str = ""  # zsh: the `f` of `${(f)name}`, the `=` of `${=name}`

    @property
    def is_unquoted_text(self) -> bool:
        return self.kind is PartKind.TEXT and not self.is_quoted


def quoted_text(text: str) -> WordPart:
    return WordPart(PartKind.TEXT, text, True)


def unquoted(text: str) -> WordPart:
    """Make an unquoted text part, in which wildcards and braces are expanded."""
    return WordPart(PartKind.TEXT, text, False)


@dataclass(eq=False, repr=False)
class Word:
    """One word, before it is expanded."""

    parts: list[WordPart]
    source: str = ""

    @property
    def is_plain(self) -> bool:
        return all(part.kind is PartKind.TEXT for part in self.parts)


@dataclass(eq=False, repr=False)
class Redirect:
    """`2>file` has a number, an operator and a target."""

    number: str
    operator: str
    target: Word
    body: Word = field(default_factory=lambda: Word([]))  # of a heredoc


class CommandKind(StrEnum):
    """What a node is, and which of its fields count."""

    SIMPLE = auto()  # words and assignments
    LIST = auto()  # children, with the label "&" or ";" after each
    CHAIN = auto()  # children, with the label "&&" or "||" before each but the first
    PIPE = auto()
    NOT = auto()
    SUBSHELL = auto()
    GROUP = auto()
    IF = auto()  # children: test, body, test, body ... and perhaps a last body for `else`
    WHILE = auto()  # children: test, body
    UNTIL = auto()
    FOR = auto()  # the body; words are the items; labels are the variables, and "@" if there is no list
    CASE = auto()  # children are arms; the word is the subject
    ARM = auto()  # the body; words are the patterns; the label is what ends it, such as ";;"
    FUNCTION = auto()  # the body; the label is its name, or "" for one that zsh runs at once with the words
    TEST = auto()  # the words of [[ ]], which has a label, or of (( ))
    UNKNOWN = auto()


@dataclass(eq=False, repr=False)
class ShellNode:
    """One command, simple or compound."""

    kind: CommandKind
    children: list[ShellNode] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    assignments: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)

    @property
    def program(self) -> str:
        """Return the first word of a simple command, unexpanded."""
        if self.kind is CommandKind.SIMPLE and self.words:
            return self.words[0].source
        return ""


def sequence(*children: ShellNode) -> ShellNode:
    return ShellNode(CommandKind.LIST, list(children), labels=[";"] * len(children))


def assigned_name(source: str) -> str:
    """Return the `a` of `a=1`, `a+=1` or `a[0]=1`, or "" if the word is no assignment."""
    found = _ASSIGNMENT.match(source, 0, 300)
    return found[1] if found else ""


def check_size(text: str) -> None:
    if len(text) > MAX_COMMAND_BYTES or len(text.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise CommandTooLargeError("the command is larger than 1 MB. Write the text with a file tool instead.")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH + 1:  # the command itself is at depth 1
        raise CommandTooLargeError(f"the command is nested more than {MAX_DEPTH} deep. Split it up.")
