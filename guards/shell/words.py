"""Reads words: quotes, variables and substitutions."""

from __future__ import annotations

import re

from guards.shell import syntax
from guards.shell.syntax import PartKind, ShellNode, ShellSyntaxError, Word, WordPart, quoted_text

WORD_TERMINATORS = frozenset(" \t\n;&|<>()")
_SPECIAL = frozenset("\\'\"$`")
_STOPS = WORD_TERMINATORS | _SPECIAL
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,6}|[0-7]{1,3}|.)", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"(\([^()]{1,20}\)|[=~^]{1,2})?([#!@*?$-]?\w*(?:\[[^][(`]{0,78}\])?)", re.ASCII)
_OPERATOR = re.compile(r":[-=+?]|##|%%|//|\^\^|,,|[-=+?#%/:^,@]|")
_ZSH_SUFFIX = re.compile(r"(\[[-\w@*$,]{1,20}\])?((?::[htreaAlu])*)")
_GLOB_GROUP = re.compile(r"\([^\s();&<>]{1,200}\)")
_NUMBER_RANGE = re.compile(r"<\d{0,9}-\d{0,9}>")


def unescape(text: str) -> str:
    """Replace backslash escapes, as $'...', printf and `echo -e` do."""
    return _ESCAPE.sub(_escaped_character, text)


def _escaped_character(found: re.Match[str]) -> str:
    escape = found[1]
    if escape[0] in "01234567":
        code = int(escape, 8)
    elif len(escape) > 1:
        code = int(escape[1:], 16)
    else:
        return _ESCAPES.get(escape, found[0])
    return chr(min(code, 0x10FFFF)).replace("\0", "\n")


class WordReader:
    """Parses words. Syntax that only zsh has is accepted where bash would fail, and elsewhere only with `is_zsh`."""

    def __init__(self, text: str, depth: int = 0, is_zsh: bool = False) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.is_zsh = is_zsh

    def substitution(self) -> ShellNode:
        """Parse the commands of a substitution, up to and including its `)`."""
        raise NotImplementedError

    def parse_backquoted(self, text: str) -> ShellNode:
        raise NotImplementedError

    def descend(self) -> None:
        self.depth += 1
        syntax.check_depth(self.depth)

    def word(self) -> Word:
        text = self.text
        start = self.at
        parts: list[WordPart] = []
        while self.at < len(text):
            char = text[self.at]
            if char in _SPECIAL:
                self._special(parts, quoted=False)
            elif char not in WORD_TERMINATORS:
                self._read_plain_text(parts, _STOPS, quoted=False)
            elif char not in "<>(" or not self._bracketed(parts, start):
                break
        return Word(parts, text[start : self.at])

    def starts_bracketed_word(self) -> bool:
        """Whether the `<`, `>` or `(` here begins an argument."""
        if self.text.startswith(("<(", ">("), self.at):
            return True
        group = _GLOB_GROUP.match(self.text, self.at)
        return bool(group and "|" in group[0]) or self._number_range() is not None

    def _number_range(self) -> re.Match[str] | None:
        return _NUMBER_RANGE.match(self.text, self.at) if self.is_zsh else None

    def _bracketed(self, parts: list[WordPart], start: int) -> bool:
        """Parse a part that begins with `<`, `>` or `(`. Return False if the word ends there instead."""
        text = self.text
        if text.startswith(("<(", ">("), self.at):
            self.at += 2
            parts.append(WordPart(PartKind.PROCESS, is_quoted=True, body=self.substitution()))
        elif numbers := self._number_range():
            self.at = numbers.end()
            parts.append(WordPart(PartKind.GROUP, numbers[0], True))
        elif text[self.at] != "(":
            return False
        elif self.at == start + 1 and text[start] == "=":
            self.at += 1
            parts[-1] = WordPart(PartKind.PROCESS, is_quoted=True, body=self.substitution())
        elif self.at > start and text[self.at - 1] == "=":
            parts.append(WordPart(PartKind.ARRAY, is_quoted=True, words=self.bracketed_words()))
        elif self._is_glob_group(start):
            inside = self.balanced("(", ")", self.at + 1)
            parts.append(WordPart(PartKind.GROUP, inside.source, True, words=(inside,)))
        else:
            return False
        return True

    def _is_glob_group(self, start: int) -> bool:
        if self.text.startswith("()", self.at):
            return False
        if self.at > start and self.text[self.at - 1] in "?*+@!":
            return True
        if self.text[start : min(self.at, start + 9)] in ("if", "elif", "while", "until", "then", "else", "do", "{"):
            return False
        return _GLOB_GROUP.match(self.text, self.at) is not None

    def _read_plain_text(self, parts: list[WordPart], stops: frozenset[str], quoted: bool) -> None:
        text = self.text
        at = self.at + 1
        end = len(text)
        while at < end and text[at] not in stops:
            at += 1
        parts.append(WordPart(PartKind.TEXT, text[self.at : at], quoted))
        self.at = at

    def _special(self, parts: list[WordPart], quoted: bool) -> None:
        char = self.text[self.at]
        if char == "\\":
            self._backslash(parts, quoted)
        elif char == "$":
            self._dollar(parts, quoted)
        elif char == "`":
            parts.append(WordPart(PartKind.OUTPUT, is_quoted=quoted, body=self._backquoted(quoted)))
        elif char == "'":
            end = self.text.find("'", self.at + 1)
            if end < 0:
                raise ShellSyntaxError("no closing '")
            parts.append(quoted_text(self.text[self.at + 1 : end]))
            self.at = end + 1
        else:
            self.at += 1
            parts += self.inside_quotes('"') or [quoted_text("")]

    def _backslash(self, parts: list[WordPart], quoted: bool) -> None:
        following = self.text[self.at + 1 : self.at + 2]
        self.at += 1 + len(following)
        if following == "\n":
            return
        if not following or (quoted and following not in '$`"\\'):
            following = "\\" + following
        parts.append(quoted_text(following))

    def inside_quotes(self, closer: str) -> list[WordPart]:
        """Parse double-quoted text up to `closer`, or a heredoc's body if `closer` is empty."""
        text = self.text
        stops = frozenset("\\$`" + closer)
        parts: list[WordPart] = []
        while self.at < len(text):
            if text[self.at] == closer:
                self.at += 1
                return parts
            if text[self.at] in stops and (closer or not text.startswith('\\"', self.at)):
                self._special(parts, quoted=True)
            else:
                self._read_plain_text(parts, stops, quoted=True)
        if closer:
            raise ShellSyntaxError(f"no closing {closer}")
        return parts

    def _escaped_until(self, closer: str) -> str:
        text = self.text
        start = self.at
        while self.at < len(text) and text[self.at] != closer:
            self.at += 2 if text[self.at] == "\\" else 1
        if self.at >= len(text):
            raise ShellSyntaxError(f"no closing {closer}")
        self.at += 1
        return text[start : self.at - 1]

    def _backquoted(self, quoted: bool) -> ShellNode:
        self.at += 1
        escape = r'\\([\\`$"])' if quoted else r"\\([\\`$])"
        return self.parse_backquoted(re.sub(escape, r"\1", self._escaped_until("`")))

    def _dollar(self, parts: list[WordPart], quoted: bool) -> None:
        at = self.at + 1
        char = self.text[at : at + 1]
        self.at = at + 1
        if char == "(" and self.is_arithmetic(at):
            parts.append(WordPart(PartKind.ARITHMETIC, is_quoted=quoted, words=(self.balanced("(", ")", at + 1),)))
        elif char == "(":
            parts.append(WordPart(PartKind.OUTPUT, is_quoted=quoted, body=self.substitution()))
        elif char == "{":
            parts.append(self._braced(quoted))
        elif char == "'" and not quoted:
            parts.append(quoted_text(unescape(self._escaped_until("'"))))
        elif char == '"' and not quoted:  # a string to be translated
            self.at = at
        else:
            parts.append(self._variable(at, quoted))

    def _variable(self, at: int, quoted: bool) -> WordPart:
        flags = ""
        if self.is_zsh and self.text.startswith(("=", "~", "^"), at):
            flags = self.text[at]
        name = _NAME.match(self.text, at + len(flags))
        if name is None:
            self.at = at
            return quoted_text("$")
        self.at = name.end()
        part = WordPart(PartKind.VARIABLE, name[0], quoted, flags=flags)
        if self.is_zsh and (suffix := _ZSH_SUFFIX.match(self.text, self.at)):  # `$files[1]`, `$file:r`
            self.at = suffix.end()
            part.text += suffix[1] or ""
            part.operator = suffix[2][:1]
            part.words = (Word([syntax.unquoted(suffix[2][1:])]),)
        return part

    def is_arithmetic(self, at: int) -> bool:
        """Whether the `((` at `at` closes with `))`, and so is not a subshell in a subshell."""
        text = self.text
        if not text.startswith("((", at):
            return False
        depth = 0
        for index in range(at + 1, len(text)):
            depth += nesting(text[index], "(", ")")
            if depth == 0:
                return text.startswith(")", index + 1)
            if depth > syntax.MAX_DEPTH:
                break
        return False

    def balanced(self, opener: str, closer: str, start: int, quoted: bool = False) -> Word:
        """Parse from `start` up to and including the first unmatched `closer`."""
        self.descend()
        self.at = start
        text = self.text
        depth = 0
        parts: list[WordPart] = []
        stops = _SPECIAL | {opener, closer}
        while self.at < len(text):
            char = text[self.at]
            depth += nesting(char, opener, closer)
            if depth < 0:
                self.at += 1
                self.depth -= 1
                return Word(parts, text[start : self.at - 1])
            if char in _SPECIAL and not (quoted and char == "'"):
                self._special(parts, quoted and char != "\\")
            else:
                self._read_plain_text(parts, stops, False)
        raise ShellSyntaxError(f"no closing {closer}")

    def _braced(self, quoted: bool) -> WordPart:
        head = _BRACED_NAME.match(self.text, self.at)
        assert head is not None  # every piece of the pattern is optional
        part = WordPart(PartKind.VARIABLE, head[2], quoted, flags=(head[1] or "").strip("()"))
        self.at = head.end()
        if self.text.startswith(("${", "$(", '"'), head.start(2)):
            self.descend()
            self.at = head.start(2)
            inner = Word([])
            self._special(inner.parts, quoted=True)
            self.depth -= 1
            part.kind = PartKind.NESTED
            part.words = (inner,)
        operator = _OPERATOR.match(self.text, self.at)
        assert operator is not None
        rest = self.balanced("", "}", operator.end(), quoted)
        part.words += (rest,)
        part.operator = operator[0]
        if rest.parts and not part.operator:
            part.operator = "?"
        return part

    def bracketed_words(self) -> tuple[Word, ...]:
        self.descend()
        self.at += 1
        items = []
        while self.skip_blanks(newlines=True) != ")":
            item = self.word()
            if not item.source:
                raise ShellSyntaxError("no closing )")
            items.append(item)
        self.at += 1
        self.depth -= 1
        return tuple(items)

    def skip_blanks(self, newlines: bool = False) -> str:
        """Skip blanks and a comment, and return the next character."""
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char in " \t" or (char == "\n" and newlines):
                self.at += 1
            elif char == "\\" and text.startswith("\n", self.at + 1):
                self.at += 2
            elif char == "#":
                self.at = self.end_of_line()
            else:
                return char
        return ""

    def end_of_line(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end


def nesting(token: str, opener: str, closer: str) -> int:
    """Return how `token` changes the bracket depth: 1, -1 or 0."""
    if token == closer:
        return -1
    return 1 if token == opener else 0
