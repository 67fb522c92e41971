"""Reads a program's arguments the way getopt does."""

from __future__ import annotations

# GNU tools and git take any unambiguous start of a long option.
_ABBREVIATED = ("--in-place", "--target-directory", "--no-verify", "--recursive", "--expression", "--extract")


class Options:
    """`valued` lists the options that take a value. With a final `?`, the value must be attached, as in `-i.bak`."""

    def __init__(self, words: list[str], valued: str = "", stops: bool = False, single_dash: bool = False) -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.separator: int | None = None  # how many operands came before `--`
        self._valued, self._words, self._at = valued.split(), words, 0
        while self._at < len(words):
            word, self._at = words[self._at], self._at + 1
            if word == "--" or (stops and not _is_option(word)):
                self.separator = len(self.operands) if word == "--" else None
                self.operands += words[self._at - (word != "--") :]
                break
            if not _is_option(word):
                self.operands.append(word)
            elif word.startswith("--") or single_dash or (len(word) > 2 and word in self._valued):
                self._long(word)
            else:
                self._cluster(word)

    def _next(self) -> str:
        self._at += 1
        return "".join(self._words[self._at - 1 : self._at])

    def _long(self, word: str) -> None:
        name, equals, value = word.partition("=")
        if len(name) > 5 and name not in self._valued and name != "--no-ver":
            name = next((each for each in _ABBREVIATED if each.startswith(name)), name)
        self.given.append((name, self._next() if name in self._valued and not equals else value))

    def _cluster(self, word: str) -> None:
        for at, letter in enumerate(word[1:100], 2):
            name = "-" + letter
            if name in self._valued or name + "?" in self._valued:
                self.given.append((name, word[at:] or (self._next() if name in self._valued else "")))
                return
            self.given.append((name, ""))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.given if name in wanted]

    def value(self, names: str, default: str = "") -> str:
        return next(reversed(self.values(names)), default)

    def has(self, names: str) -> bool:
        return bool(self.values(names))


def _is_option(word: str) -> bool:
    return word.startswith("-") and len(word) > 1
