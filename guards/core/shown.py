"""Describes which files' content a tool or a command would show to the model."""

from __future__ import annotations

from typing import NamedTuple

from guards.core.patterns import Patterns

_TIMEOUT_SECONDS = 0.5


class Search(NamedTuple):
    """A search whose output holds the matching lines."""

    regexes: tuple[str, ...]  # in Python's syntax
    ignores_case: bool = False
    is_inverted: bool = False
    globs: tuple[str, ...] = ()  # which files, as in ripgrep: a leading `!` excludes, and the last match decides
    skips_ignored: bool = False  # files that git ignores
    skips_dotfiles: bool = False
    omitted: tuple[str, ...] = ()  # the regexes of a later `grep -v`, which drops a file's lines by their `path:`

    def opens(self, path: str, is_ignored: bool) -> bool:
        """Whether the search opens `path`, which is relative to the folder that is searched."""
        if any(not glob.startswith("!") for glob in self.globs):  # ripgrep then opens ignored files and dotfiles too
            return Patterns(self.globs).matches(path)
        if (self.skips_ignored and is_ignored) or (self.skips_dotfiles and "/." in "/" + path):
            return False
        return not self.globs or Patterns(("*", *self.globs)).matches(path)

    def prints_from(self, path: str, text: str) -> bool:
        """Whether some line of a file is printed."""
        return self._selects_a_line(text) and not Search(self.omitted)._selects_a_line(f"./{path}:")

    def _selects_a_line(self, text: str) -> bool:
        """Whether the search matches any line. A regex that Python cannot run counts as matching nothing."""
        import regex  # unlike `re` it takes a time limit and knows `[[:alpha:]]`

        flags = regex.MULTILINE | (regex.IGNORECASE if self.ignores_case else 0)
        try:
            compiled = [regex.compile(each, flags) for each in self.regexes]
            parts = text.splitlines() if self.is_inverted else [text]
            hits = (any(each.search(part, timeout=_TIMEOUT_SECONDS) for each in compiled) for part in parts)
            return any(hit != self.is_inverted for hit in hits)
        except (regex.error, RecursionError, TimeoutError):
            return False


class Shown(NamedTuple):
    """A file whose content a call prints, or a folder that it searches."""

    path: str
    search: Search | None = None  # None: any of its content
    is_incidental: bool = False  # a glob, `find` or git supplied the path, so it counts only if `search` matches
    only_keys: bool = False  # each line is cut off at its `=`
