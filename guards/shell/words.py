"""Reads words: quotes, variables and substitutions."""

from __future__ import annotations

from guards.shell import syntax
from guards.shell.syntax import ARITHMETIC, ARRAY, CHOICE, OUTPUT, PROCESS, TEXT, VARIABLE, Node, ShellSyntaxError, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Parts = list[tuple[str, Any, bool]]

ENDS_A_WORD = frozenset(" \t\n;&|<>()")
_SPECIAL = frozenset("\\'\"$`")
_STOPS = ENDS_A_WORD | _SPECIAL
_NAME = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_OPERATORS = (":-", ":=", ":+", ":?", "##", "%%", "//", "^^", ",,", *"-=+?#%/:^,@")
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


def unescaped(text: str) -> str:
    """As $'...', printf and `echo -e` read backslashes."""
    pieces, at = [], 0
    while 0 <= (found := text.find("\\", at)) < len(text) - 1:
        letter = text[found + 1]
        pieces.append(text[at:found])
        base, start, most = {"x": (16, 2, 2), "u": (16, 2, 4), "U": (16, 2, 6)}.get(letter, (8, 1, 3))
        digits = text[found + start : found + start + most]
        digits = digits[: len(digits) - len(digits.lstrip("0123456789abcdefABCDEF"[: 22 if base == 16 else 8]))]
        if digits:
            pieces.append(chr(min(int(digits, base), 0x10FFFF)).replace("\0", "\n"))
        else:
            pieces.append(_ESCAPES.get(letter, "\\" + letter))
        at = found + start + len(digits) if digits else found + 2
    return "".join(pieces) + text[at:]


class WordReader:
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text, self.at, self.depth = text, 0, depth

    def substitution(self) -> Node:
        """The commands up to and including the `)`."""
        raise NotImplementedError

    def script(self, text: str) -> Node:
        raise NotImplementedError

    def deeper(self) -> None:
        self.depth += 1
        if self.depth > syntax.DEEPEST + 1:
            raise syntax.TooMuchError(f"the command is nested more than {syntax.DEEPEST} deep. Split it up.")

    def word(self) -> Word:
        text, start = self.text, self.at
        parts: Parts = []
        while self.at < len(text):
            char = text[self.at]
            if char in _SPECIAL:
                self._special(parts, quoted=False)
            elif char not in ENDS_A_WORD:
                self._run(parts, _STOPS, quoted=False)
            elif char in "<>" and text.startswith("(", self.at + 1):
                self.at += 2
                parts.append((PROCESS, self.substitution(), True))
            elif char == "(" and self.at > start and text[self.at - 1] == "=":
                parts.append((ARRAY, self._array(), True))
            elif (
                char == "(" and self.at > start and text[self.at - 1] in "?*+@!" and not text.startswith("()", self.at)
            ):
                parts.append((CHOICE, self.balanced("(", ")", self.at + 1), True))
            else:
                break
        return Word(parts, text[start : self.at])

    def _run(self, parts: Parts, stops: frozenset[str], quoted: bool) -> None:
        text, at, end = self.text, self.at + 1, len(self.text)
        while at < end and text[at] not in stops:
            at += 1
        parts.append((TEXT, text[self.at : at], quoted))
        self.at = at

    def _special(self, parts: Parts, quoted: bool) -> None:
        text, char = self.text, self.text[self.at]
        if char == "\\":
            following = text[self.at + 1 : self.at + 2]
            self.at = min(self.at + 2, len(text))
            if following != "\n":
                parts.append(
                    (TEXT, following if following and (not quoted or following in '$`"\\') else char + following, True)
                )
        elif char == "$":
            self._dollar(parts, quoted)
        elif char == "`":
            parts.append((OUTPUT, self._backquoted(quoted), quoted))
        elif char == "'":
            end = self._find("'", self.at + 1)
            parts.append((TEXT, text[self.at + 1 : end], True))
            self.at = end + 1
        else:
            self.at += 1
            parts += self.inside_quotes('"') or [(TEXT, "", True)]

    def _find(self, char: str, start: int) -> int:
        if (found := self.text.find(char, start)) < 0:
            raise ShellSyntaxError(f"no closing {char}")
        return found

    def inside_quotes(self, closer: str) -> Parts:
        """Without a closer, the body of a heredoc."""
        text, stops = self.text, frozenset("\\$`" + closer)
        parts: Parts = []
        while self.at < len(text):
            if text[self.at] == closer:
                self.at += 1
                return parts
            if text[self.at] in stops and (closer or not text.startswith('\\"', self.at)):
                self._special(parts, quoted=True)
            else:
                self._run(parts, stops, quoted=True)
        if closer:
            raise ShellSyntaxError(f"no closing {closer}")
        return parts

    def _escaped_until(self, closer: str) -> str:
        text, start = self.text, self.at
        while self.at < len(text) and text[self.at] != closer:
            self.at += 2 if text[self.at] == "\\" else 1
        if self.at >= len(text):
            raise ShellSyntaxError(f"no closing {closer}")
        self.at += 1
        return text[start : self.at - 1]

    def _backquoted(self, quoted: bool) -> Node:
        self.at += 1
        pieces = [piece.replace("\\`", "`").replace("\\$", "$") for piece in self._escaped_until("`").split("\\\\")]
        return self.script("\\".join(piece.replace('\\"', '"') if quoted else piece for piece in pieces))

    def _dollar(self, parts: Parts, quoted: bool) -> None:
        text, at = self.text, self.at + 1
        char = text[at : at + 1]
        self.at = at + 1
        if char == "(" and self.is_arithmetic(at):
            parts.append((ARITHMETIC, self.balanced("(", ")", at + 1), quoted))
        elif char == "(":
            parts.append((OUTPUT, self.substitution(), quoted))
        elif char == "{":
            parts.append((VARIABLE, self._braced(quoted), quoted))
        elif char == "'" and not quoted:
            parts.append((TEXT, unescaped(self._escaped_until("'")), True))
        elif char in _NAME or (char and char in "@*#?$!-"):
            while not char.isdigit() and char in _NAME and text[self.at : self.at + 1] in _NAME:
                self.at += 1
            parts.append((VARIABLE, (text[at : self.at], "", None), quoted))
        else:
            self.at = at
            parts += [] if char == '"' and not quoted else [(TEXT, "$", True)]

    def is_arithmetic(self, at: int) -> bool:
        """Whether the `((` at `at` closes with `))`, and so is not a subshell in a subshell."""
        text, depth = self.text, 0
        for index in range(at + 1, len(text) if text.startswith("((", at) else 0):
            depth += (text[index] == "(") - (text[index] == ")")
            if depth == 0:
                return text.startswith(")", index + 1)
            if depth > syntax.DEEPEST:
                break
        return False

    def balanced(self, opener: str, closer: str, start: int, quoted: bool = False) -> Word:
        """From `start` up to and including the closer that has no opener."""
        self.deeper()
        text, self.at, depth = self.text, start, 0
        parts: Parts = []
        stops = _SPECIAL | {opener, closer}
        while self.at < len(text):
            char = text[self.at]
            depth += (char == opener) - (char == closer)
            if depth < 0:
                self.at, self.depth = self.at + 1, self.depth - 1
                return Word(parts, text[start : self.at - 1])
            if char in _SPECIAL and not (quoted and char == "'"):
                self._special(parts, quoted and char != "\\")
            else:
                self._run(parts, stops, False)
        raise ShellSyntaxError(f"no closing {closer}")

    def _braced(self, quoted: bool) -> tuple[str, str, Word]:
        text, start = self.text, self.at
        at = start + (text[start : start + 1] in tuple("#!@*?$-"))
        while text[at : at + 1] in _NAME:
            at += 1
        if (
            text.startswith("[", at)
            and (end := text.find("]", at, at + 80)) > 0
            and not {*"(`["} & {*text[at + 1 : end]}
        ):
            at = end + 1
        operator = next((each for each in _OPERATORS if text.startswith(each, at)), "")
        rest = self.balanced("", "}", at + len(operator), quoted)
        return text[start:at], operator or "?" * bool(rest.parts), rest

    def _array(self) -> list[Word]:
        self.deeper()
        self.at += 1
        items = []
        while self.skip_blanks(newlines=True) != ")":
            if not (item := self.word()).source:
                raise ShellSyntaxError("no closing )")
            items.append(item)
        self.at, self.depth = self.at + 1, self.depth - 1
        return items

    def skip_blanks(self, newlines: bool = False) -> str:
        """Skips blanks and a comment, and returns the next character."""
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char in " \t" or (char == "\n" and newlines):
                self.at += 1
            elif char == "\\" and text.startswith("\n", self.at + 1):
                self.at += 2
            elif char == "#":
                end = text.find("\n", self.at)
                self.at = len(text) if end < 0 else end
            else:
                return char
        return ""
