"""One small syntax tree for all languages. It has no comments, layout, brackets or style of quotes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto


class NodeKind(Enum):
    """The kind of a node. Each comment gives the node's `text`, if any, and then its children."""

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
class SyntaxNode:
    kind: NodeKind
    text: str = ""
    children: tuple[SyntaxNode, ...] = ()
    decorators: tuple[SyntaxNode, ...] = ()  # also attributes, annotations and modifiers

    @property
    def first(self) -> SyntaxNode:
        return self.children[0] if self.children else EMPTY_NODE

    @property
    def last(self) -> SyntaxNode:
        return self.children[-1] if self.children else EMPTY_NODE

    def is_constant(self, *values: str) -> bool:
        return self.kind is NodeKind.CONSTANT and self.text in values

    def has_decorator(self, name: str) -> bool:
        return any(last_name(decorator) == name for decorator in self.decorators)


@dataclass(frozen=True, slots=True)
class ChainLink:
    """One link of a chain such as `a.b(c).d`."""

    name: str
    receiver: SyntaxNode
    arguments: tuple[SyntaxNode, ...] = ()
    is_called: bool = False


EMPTY_NODE = SyntaxNode(NodeKind.OTHER)
Definitions = Mapping[str, SyntaxNode]  # the value that each name was given
NAMED = (NodeKind.NAME, NodeKind.MEMBER, NodeKind.KEYWORD)
LITERAL = (NodeKind.NUMBER, NodeKind.STRING)


def walk(*nodes: SyntaxNode) -> Iterator[SyntaxNode]:
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting += node.decorators
        waiting += node.children[::-1]


def names_in(*nodes: SyntaxNode) -> list[str]:
    return [node.text for node in walk(*nodes) if node.kind in NAMED]


def values_in(*nodes: SyntaxNode) -> list[str]:
    return [node.text for node in walk(*nodes) if node.kind in LITERAL]


def canonical_text(node: SyntaxNode) -> str:
    """Return text that is equal for equal code, ignoring `await`.

    The text of `a` is a prefix of that of `a.b`, `a[0]` and `a()`.
    """
    if node.kind is NodeKind.STRING:
        return f'"{node.text}"'
    if not node.children:
        return node.text
    first, *rest = map(canonical_text, node.children)
    if node.kind is NodeKind.AWAIT:
        return first
    return f"{first}.{node.text}({','.join(rest)})"


def chain(node: SyntaxNode) -> list[ChainLink]:
    """Split `a.b(c).d` into its links, from left to right. In `a(b)(c)` the second link has no name."""
    links = []
    while True:
        is_called = node.kind is NodeKind.CALL
        arguments: tuple[SyntaxNode, ...] = ()
        if is_called:
            arguments = node.children[1:]
            node = node.first
        if node.kind is NodeKind.MEMBER:
            links.append(ChainLink(node.text, node.first, arguments, is_called))
            node = node.first
        elif node.kind is NodeKind.CALL:
            links.append(ChainLink("", node, arguments, is_called))
        else:
            if node.kind is NodeKind.NAME:
                links.append(ChainLink(node.text, EMPTY_NODE, arguments, is_called))
            return links[::-1]


def last_name(node: SyntaxNode) -> str:
    """Return `c` for `a.b.c` and for `a.b.c(d)`."""
    if node.kind is NodeKind.CALL:
        node = node.first
    return node.text if node.kind in (NodeKind.NAME, NodeKind.MEMBER) else ""


def positional(arguments: Iterable[SyntaxNode]) -> list[SyntaxNode]:
    return [each for each in arguments if each.kind is not NodeKind.KEYWORD]


def keywords(arguments: Iterable[SyntaxNode]) -> dict[str, SyntaxNode]:
    return {each.text: each.first for each in arguments if each.kind is NodeKind.KEYWORD}


def resolve(node: SyntaxNode, definitions: Definitions) -> SyntaxNode:
    """Return the value of a variable or a constant if the file defines it, or else the node itself."""
    if node.kind is NodeKind.NAME:
        return definitions.get(node.text, node)
    if node.kind is NodeKind.MEMBER and node.first.text in ("self", "this", "cls", "static"):
        return definitions.get(node.text, node)
    return node


def number(node: SyntaxNode, definitions: Definitions) -> float | None:
    node = resolve(node, definitions)
    if node.kind is not NodeKind.NUMBER:
        return None
    try:
        return float(node.text.removesuffix("f64").removesuffix("f32").replace("_", "").rstrip("fFdDmMlL"))
    except ValueError:
        return None


def constant_truth(node: SyntaxNode) -> bool | None:
    """Return the value of a constant condition, or None if it can vary."""
    if node.kind is NodeKind.CONSTANT:
        return node.text == "true"
    if node.kind is NodeKind.NUMBER:
        return node.text != "0"
    if node.kind is NodeKind.NOT and (inner := constant_truth(node.first)) is not None:
        return not inner
    if node.kind is NodeKind.BINARY and node.text in ("and", "or"):
        deciding = node.text == "or"
        if deciding in map(constant_truth, node.children):
            return deciding
    return None
