"""One small syntax tree for all languages. It has no comments, layout, brackets or style of quotes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    """Beside each kind: what its `text` is, and its children."""

    NAME = auto()  # the name
    NUMBER = auto()  # the digits
    STRING = auto()  # the content; what is interpolated
    CONSTANT = auto()  # true, false or null
    MEMBER = auto()  # the member's name; the object
    CALL = auto()  # the callee, then the arguments
    KEYWORD = auto()  # the key of an argument or an entry; the value
    LIST = auto()  # the items of any collection
    BINARY = auto()  # the operator; both sides
    NOT = auto()  # the operand
    AWAIT = auto()  # the operand
    ASSIGN = auto()  # the target, the value
    ASSERT = auto()  # the condition
    BLOCK = auto()  # the statements
    IF = auto()  # the condition, the block for yes, the block for no
    LOOP = auto()  # what it runs over, the block
    WITH = auto()  # the list of managers, the block
    TRY = auto()  # the block, then each CATCH and what runs at the end
    CATCH = auto()  # the list of what it names, the block
    LEAVE = auto()  # return, continue or break; the value
    THROW = auto()  # the value
    FUNCTION = auto()  # the name, if it has one; the list of parameters, the block
    CLASS = auto()  # the name of a class or a module; the list of bases, the block
    ERROR = auto()  # what the grammar could not read
    OTHER = auto()


@dataclass(slots=True, eq=False)
class Node:
    kind: Kind
    text: str = ""
    children: tuple[Node, ...] = ()
    marks: tuple[Node, ...] = ()  # decorators, attributes and modifiers

    @property
    def first(self) -> Node:
        return self.children[0] if self.children else NOTHING

    @property
    def last(self) -> Node:
        return self.children[-1] if self.children else NOTHING

    def is_constant(self, *values: str) -> bool:
        return self.kind is Kind.CONSTANT and self.text in values

    def has_mark(self, name: str) -> bool:
        return any(last_name(mark) == name for mark in self.marks)


@dataclass(frozen=True, slots=True)
class Link:
    """One step of `a.b(c).d`."""

    name: str
    receiver: Node
    arguments: tuple[Node, ...] = ()
    is_called: bool = False


NOTHING = Node(Kind.OTHER)
Definitions = Mapping[str, Node]  # the value that each name was given
NAMED = (Kind.NAME, Kind.MEMBER, Kind.KEYWORD)
LITERAL = (Kind.NUMBER, Kind.STRING)


def walk(*nodes: Node) -> Iterator[Node]:
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting += node.marks
        waiting += node.children[::-1]


def names_in(*nodes: Node) -> list[str]:
    return [node.text for node in walk(*nodes) if node.kind in NAMED]


def values_in(*nodes: Node) -> list[str]:
    return [node.text for node in walk(*nodes) if node.kind in LITERAL]


def spelling(node: Node) -> str:
    """The same for the same code, with or without `await`. That of `a` begins that of `a.b`, `a[0]` and `a()`."""
    if node.kind is Kind.STRING:
        return f'"{node.text}"'
    if not node.children:
        return node.text
    first, *rest = map(spelling, node.children)
    if node.kind is Kind.AWAIT:
        return first
    return f"{first}.{node.text}({','.join(rest)})"


def chain(node: Node) -> list[Link]:
    """The names in `a.b(c).d`, from left to right. Those of `a(b)(c)` are `a` and an empty one."""
    links = []
    while True:
        is_called = node.kind is Kind.CALL
        arguments: tuple[Node, ...] = ()
        if is_called:
            arguments = node.children[1:]
            node = node.first
        if node.kind is Kind.MEMBER:
            links.append(Link(node.text, node.first, arguments, is_called))
            node = node.first
        elif node.kind is Kind.CALL:
            links.append(Link("", node, arguments, is_called))
        else:
            if node.kind is Kind.NAME:
                links.append(Link(node.text, NOTHING, arguments, is_called))
            return links[::-1]


def last_name(node: Node) -> str:
    """`c` in `a.b.c` and in `a.b.c(d)`."""
    if node.kind is Kind.CALL:
        node = node.first
    return node.text if node.kind in (Kind.NAME, Kind.MEMBER) else ""


def positional(arguments: Iterable[Node]) -> list[Node]:
    return [each for each in arguments if each.kind is not Kind.KEYWORD]


def keywords(arguments: Iterable[Node]) -> dict[str, Node]:
    return {each.text: each.first for each in arguments if each.kind is Kind.KEYWORD}


def resolved(node: Node, definitions: Definitions) -> Node:
    """The value of a variable or a constant, where the file gives it."""
    if node.kind is Kind.NAME:
        return definitions.get(node.text, node)
    if node.kind is Kind.MEMBER and node.first.text in ("self", "this", "cls", "static"):
        return definitions.get(node.text, node)
    return node


def number(node: Node, definitions: Definitions) -> float | None:
    node = resolved(node, definitions)
    if node.kind is not Kind.NUMBER:
        return None
    try:
        return float(node.text.removesuffix("f64").removesuffix("f32").replace("_", "").rstrip("fFdDmMlL"))
    except ValueError:
        return None


def truth_of(node: Node) -> bool | None:
    """The value of a condition that is the same on every run."""
    if node.kind is Kind.CONSTANT:
        return node.text == "true"
    if node.kind is Kind.NUMBER:
        return node.text != "0"
    if node.kind is Kind.NOT and (inner := truth_of(node.first)) is not None:
        return not inner
    if node.kind is Kind.BINARY and node.text in ("and", "or"):
        deciding = node.text == "or"
        if deciding in map(truth_of, node.children):
            return deciding
    return None
