"""What is left of a file without its formatting."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

# Formatters re-wrap comments, and change the markers of the comments and of lists in them.
_COMMENT_LAYOUT = re.compile(r"""[\s#/*'"-]+""")


class ImportedName(NamedTuple):
    """One thing that a file imports. Adjacent imports have the same position, so their order is free."""

    position: tuple[int, ...]
    source: tuple[str, ...]
    bound_names: frozenset[str] = frozenset()  # empty if the import may be needed although no code names it


@dataclass
class Fingerprint:
    """A file's tokens, comments and imports. A token that can name an import is a `str`, and any other a tuple."""

    tokens: list[str | tuple[object, ...]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    imports: set[ImportedName] = field(default_factory=set)
    has_syntax_errors: bool = False

    def add_comment(self, text: str) -> None:
        if words := _COMMENT_LAYOUT.sub("", text):
            self.comments.append(words)

    def embed(self, inner: Fingerprint) -> None:
        """Append code in another language, such as a script in a page."""
        self.imports |= {each._replace(position=(len(self.tokens), *each.position)) for each in inner.imports}
        self.tokens += inner.tokens
        self.comments += inner.comments
        self.has_syntax_errors |= inner.has_syntax_errors

    def can_be_formatted_to(self, new: Fingerprint) -> bool:
        """Return whether `new` has the same code and comments, and the same imports apart from unused ones."""
        if self.tokens != new.tokens or not new.imports <= self.imports:
            return False
        return self._has_comments_of(new) and self._are_unused(self.imports - new.imports)

    def _has_comments_of(self, new: Fingerprint) -> bool:
        """Whether both have the same comments.

        A formatter joins and splits comments, and an import sorter moves them.
        """
        return "".join(self.comments) == "".join(new.comments) or sorted(self.comments) == sorted(new.comments)

    def _are_unused(self, imports: set[ImportedName]) -> bool:
        if not imports:
            return True
        used = {word for token in self.tokens if isinstance(token, str) for word in re.findall(r"[\w$]+", token)}
        return all(each.bound_names and used.isdisjoint(each.bound_names) for each in imports)
