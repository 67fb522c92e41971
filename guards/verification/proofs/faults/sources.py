"""Parses one source file into its blocks, and generates its faults."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from ast_grep_py import SgNode, SgRoot

from guards.verification.proofs.faults import functions, loops, operators, syntax, verifier_roles
from guards.verification.proofs.faults.dialects import DIALECTS, GO_IMPORT
from guards.verification.proofs.faults.functions import FunctionNode
from guards.verification.proofs.faults.model import CodeBlock, Fault, FaultKind, TextEdit, Variant, apply_edits
from guards.verification.proofs.faults.verifier_roles import VerifierRoles

_BLOCK_OWNERS = syntax.IFS | syntax.LOOPS | syntax.HANDLERS | {"else_clause", "case_clause"}
_NOT_CODE = syntax.kinds(
    "type type_annotation decorator annotation attribute_item import_statement import_from_statement import_declaration"
)
_IS_MAIN = re.compile(r"__name__|require\.main|import\.meta|TYPE_CHECKING")
_TOP_LEVEL_KINDS = (FaultKind.BRANCH, FaultKind.COMPARISON)


class SourceFile:
    def __init__(self, path: str, data: bytes, language: str) -> None:
        self.path = path
        self.language = language
        self.dialect = DIALECTS[language]
        self.text = data.decode(errors="surrogateescape")  # a stray byte goes back as it came
        self.root = SgRoot(re.sub("[\ud800-\udfff]", "_", self.text), language).root()
        self.functions = list(functions.find_all(self.root, language))
        self._functions = {_span(each.body): each for each in self.functions}
        self._blocks: dict[tuple[int, int], CodeBlock] = {}
        for node in syntax.descendants(self.root):
            self._add_block(node)

    @property
    def blocks(self) -> list[CodeBlock]:
        return list(self._blocks.values())

    def _add_block(self, node: SgNode) -> None:
        if _span(node) in self._blocks:
            return
        if function := self._functions.get(_span(node)):
            self._blocks[_span(node)] = CodeBlock(self.path, function.line, function.name, function.opening)
        elif node.kind() in syntax.BLOCKS and syntax.parent_kind(node) in _BLOCK_OWNERS:
            parent = self.block_around(node)
            opening = functions.block_opening(node, self.language)
            if opening and (parent or self.language != "rust"):  # a `const fn` can leave no mark
                name = parent.function_name if parent else ""
                self._blocks[_span(node)] = CodeBlock(self.path, syntax.line_of(node), name, opening, parent)

    def block_of(self, node: SgNode | None) -> CodeBlock | None:
        return self._blocks.get(_span(node)) if node else None

    def block_around(self, node: SgNode) -> CodeBlock | None:
        """Return the innermost block that contains a node. A default argument belongs to its function."""
        for each in (node, *node.ancestors()):
            body = each.field("body") if each.kind() in syntax.FUNCTIONS and each is not node else None
            if block := self.block_of(each) or self.block_of(body):
                return block
        return None

    def with_edits(self, edits: Iterable[TextEdit]) -> bytes:
        return apply_edits(self.text, edits).encode(errors="surrogateescape")

    def with_marks(self, paths: Mapping[CodeBlock, str]) -> bytes:
        """Return the file with a statement in each block that creates the block's path when it runs."""
        edits: list[TextEdit] = []
        for block in self.blocks:
            edits += block.starting_with(self.dialect.mark.replace("PATH", f'"{paths[block]}"'))
        if self.language == "go" and edits and (package := self.root.find(kind="package_clause")):
            edits.append(TextEdit(package.range().end.index, package.range().end.index, GO_IMPORT))
        return self.with_edits(edits)

    def faults(self, roles: VerifierRoles | None = None) -> list[Fault]:
        """Generate the faults. With `roles` the file is part of a verifier, whose harness gets only a few."""
        names = roles.workers - roles.loaders if roles else {each.name for each in self.functions}
        found = []
        for function in self.functions:
            found += [] if function.is_already_empty else self._emptied(function, roles)
        for node in self._code_nodes(is_verifier=bool(roles)):
            block = self.block_around(node)
            if roles and not (block and block.function_name in roles.workers):
                if loops.is_loop(node) and roles.is_inline_search(node):
                    found += self._blinded(node, names)
            else:
                found += self._blinded(node, names) if loops.is_loop(node) else []
                found += self._small_faults(node, block)
        return found

    def _code_nodes(self, is_verifier: bool) -> Iterator[SgNode]:
        """Yield the nodes that can take a fault: not types, messages, inline tests, or a library's main guard."""
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            condition = syntax.condition_of(node) if node.kind() in syntax.IFS else None
            function = self._functions.get(_span(node))
            if node.kind() in _NOT_CODE or functions.is_rust_test(node) or (function and function.is_already_empty):
                continue
            if condition and _IS_MAIN.search(condition.text()):
                waiting += node.children() if is_verifier else []
            elif not syntax.is_message(node):
                yield node
                waiting += reversed(node.children())
            elif node.kind() in syntax.THROWS:
                yield node

    def _emptied(self, function: FunctionNode, roles: VerifierRoles | None) -> list[Fault]:
        block = needed = self._blocks[_span(function.body)]
        statements = function.early_returns()
        if roles and function.name not in roles.workers:
            # A function that raises is a validator, and not an assertion, if a green run sees it raise.
            raises = [self.block_around(node) for node in function.nodes if node.kind() in syntax.THROWS]
            inner = [each for each in raises if each and each.parent and each.function is block]
            if not inner or function.name.lower() == "main" or any(n.kind() in syntax.HANDLERS for n in function.nodes):
                return []
            needed = inner[0]
        elif roles and verifier_roles.is_asserting_predicate(function):
            statements.pop(f"returns {self.dialect.true}", None)
        variants = tuple(
            Variant(self.path, description, block.starting_with(statement))
            for description, statement in statements.items()
        )
        return [Fault(FaultKind.EMPTIED, self.path, block.line, needed, variants, is_critical=True)] if variants else []

    def _blinded(self, loop: SgNode, names: Collection[str]) -> list[Fault]:
        body = self.block_of(syntax.body_of(loop)) if loop.kind() in syntax.LOOPS else None
        is_search = loops.is_search(loop, names)
        edits = {"is skipped": loops.skipping(loop, body, self.dialect)}
        if is_search:
            edits["reports nothing"] = loops.silencing(loop, names, self.dialect)
        variants = [
            Variant(self.path, f"the loop {syntax.quote(loop)} {how}", edits[how]) for how in edits if edits[how]
        ]
        block = body or self.block_around(loop)
        fault = Fault(FaultKind.LOOP, self.path, syntax.line_of(loop), block, tuple(variants), is_critical=is_search)
        return [fault] if variants else []

    def _small_faults(self, node: SgNode, block: CodeBlock | None) -> Iterator[Fault]:
        for mutation in operators.mutations(node, self.dialect):
            if mutation.kind in _TOP_LEVEL_KINDS or not _is_top_level_data(node):
                variant = Variant(self.path, mutation.description, mutation.edits)
                fault = Fault(mutation.kind, self.path, syntax.line_of(node), block, (variant,))
                yield replace(fault, block=self.block_of(mutation.needs) or block)


def _span(node: SgNode) -> tuple[int, int]:
    return node.range().start.index, node.range().end.index


def _is_top_level_data(node: SgNode) -> bool:
    """Whether a node is outside all functions, and not a numeric constant. Tables would swamp the other faults."""
    if any(each.kind() in syntax.FUNCTIONS for each in node.ancestors()):
        return False
    return not (node.text()[0].isdigit() and syntax.parent_kind(node) in ("assignment", "variable_declarator"))
