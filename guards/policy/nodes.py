"""A YAML tree in which every scalar is text, and every value knows its line."""

from __future__ import annotations

from dataclasses import dataclass, field

NOTHING = ("", "~", "null", "Null", "NULL")


@dataclass
class Scalar:
    line: int
    text: str
    style: str = ""  # one of ' " | > or, without quotes, nothing
    wrapped: bool = False  # it goes on over more than one line

    @property
    def is_nothing(self) -> bool:
        return not self.style and self.text in NOTHING


@dataclass
class Sequence:
    line: int
    items: list[Node] = field(default_factory=list)


@dataclass
class Mapping:
    line: int
    pairs: list[tuple[Scalar, Node]] = field(default_factory=list)

    def get(self, key: str) -> Node | None:
        return next((value for name, value in self.pairs if name.text == key), None)


Node = Scalar | Sequence | Mapping
