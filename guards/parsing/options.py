"""Parses a program's arguments the way getopt does, without needing to know all its options."""

from __future__ import annotations

from collections.abc import Iterator

# GNU tools and git take any unambiguous prefix of a long option.
_ABBREVIATED = ("--in-place", "--target-directory", "--no-verify", "--recursive", "--expression", "--extract")


class Options:
    """The options and operands of one command. Wherever several options are named, they are one space-separated string.

    `value_options` take a value; with a final `?`, only an attached one, as in `-i.bak`. With `stop_at_operand`, all
    words from the first operand on are operands. With `single_dash`, `-name` is one option and not four.
    """

    def __init__(
        self, words: list[str], value_options: str = "", stop_at_operand: bool = False, single_dash: bool = False
    ) -> None:
        self.given: list[tuple[str, str]] = []  # (option, value), in order
        self.operands: list[str] = []
        self.skipped: list[str] = []  # by `skip_operand`
        self.separator: int | None = None  # how many operands came before `--`
        self._value_options = value_options.split()
        self._stop_at_operand = stop_at_operand
        self._single_dash = single_dash
        self._parse(iter(words))

    def skip_operand(self) -> None:
        """Move past the first operand, such as a subcommand, and parse the options that follow it."""
        self.skipped += self.operands[:1]
        rest = self.operands[1:]
        self.operands = []
        self._parse(iter(rest))

    def operand(self, index: int) -> str:
        return word_at(self.operands, index)

    def has(self, names: str) -> bool:
        return bool(self.given and self.values(names))

    def has_only(self, names: str) -> bool:
        known = names.split()
        return all(name in known for name, _ in self.given)

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def value(self, names: str, default: str = "") -> str:
        """Return the last value given to one of these options."""
        return next(reversed(self.values(names)), default)

    def _parse(self, words: Iterator[str]) -> None:
        for word in words:
            if word == "--":
                self.separator = len(self.operands)
                break
            if word == "-" or not word.startswith("-"):
                self.operands.append(word)
                if self._stop_at_operand:
                    break
            elif self._single_dash or word.startswith("--") or (len(word) > 2 and word in self._value_options):
                self._parse_long(word, words)
            else:
                self._parse_cluster(word, words)
        self.operands += words

    def _parse_long(self, word: str, rest: Iterator[str]) -> None:
        name, equals, value = word.partition("=")
        if len(name) > 5 and name not in self._value_options and name != "--no-ver":
            name = next((each for each in _ABBREVIATED if each.startswith(name)), name)
        self.given.append((name, next(rest, "") if name in self._value_options and not equals else value))

    def _parse_cluster(self, word: str, rest: Iterator[str]) -> None:
        for at, letter in enumerate(word[1:100], 2):
            name = "-" + letter
            if name in self._value_options:
                self.given.append((name, word[at:] or next(rest, "")))
                return
            if name + "?" in self._value_options:
                self.given.append((name, word[at:]))
                return
            self.given.append((name, ""))


def word_at(words: list[str], index: int) -> str:
    """Return the word at `index`, or "" if there is none."""
    return words[index] if -len(words) <= index < len(words) else ""


def split_at(words: list[str], *marks: str) -> tuple[list[str], list[str]]:
    """Return the words before the first of `marks`, and those after it."""
    for at, word in enumerate(words):
        if word in marks:
            return words[:at], words[at + 1 :]
    return words, []
