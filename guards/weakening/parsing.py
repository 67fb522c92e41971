"""Converts ast-grep's trees into `SyntaxNode`s. Only this module knows the grammars' node names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from ast_grep_py import SgNode, SgRoot

from guards.weakening.syntax_tree import EMPTY_NODE, NodeKind, SyntaxNode, last_name, walk

_COMMENTS = frozenset({"comment", "line_comment", "block_comment", "multiline_comment"})
_CONSTANTS = {
    "true": "true",
    "True": "true",
    "TRUE": "true",
    "false": "false",
    "False": "false",
    "FALSE": "false",
    "None": "null",
    "null": "null",
    "NULL": "null",
    "nil": "null",
    "undefined": "null",
}
_OPERATORS = {"&&": "and", "||": "or", "!in": "not in", "<>": "!="}
_MODIFIERS = frozenset(
    {"modifiers", "modifier", "visibility_modifier", "attribute_list", "attribute_group", "function_modifiers"}
)
_ARGUMENT_LISTS = frozenset(
    {"argument_list", "arguments", "value_arguments", "call_suffix", "type_arguments", "type_argument_list"}
    | {"annotation_argument_list", "attribute_argument_list"}
)


def parse(text: str, language: str) -> SyntaxNode:
    # ast-grep refuses the lone surrogates that stand for bytes which are not UTF-8.
    clean = text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()
    return _block(SgRoot(clean, language).root())


def _convert(source: SgNode | None) -> SyntaxNode:
    if source is None:
        return EMPTY_NODE
    return _BUILDERS.get(source.kind(), _other)(source)


def _parts(source: SgNode) -> list[SgNode]:
    return [child for child in source.named_children() if child.kind() not in _COMMENTS]


def _all(sources: Iterable[SgNode]) -> tuple[SyntaxNode, ...]:
    return tuple(map(_convert, sources))


def _child(source: SgNode, *kinds: str) -> SgNode | None:
    return next((child for child in source.named_children() if child.kind() in kinds), None)


def _plain(kind: NodeKind, source: SgNode) -> SyntaxNode:
    return SyntaxNode(kind, "", _all(_parts(source)))


def _other(source: SgNode) -> SyntaxNode:
    if parts := _parts(source):
        return SyntaxNode(NodeKind.OTHER, "", _all(parts))
    text = source.text()
    return _name(source) if text.isidentifier() else SyntaxNode(NodeKind.OTHER, text)


def _name(source: SgNode) -> SyntaxNode:
    text = source.text()
    if text in _CONSTANTS:
        return SyntaxNode(NodeKind.CONSTANT, _CONSTANTS[text])
    return SyntaxNode(NodeKind.NAME, text.strip("$`").rpartition("\\")[2])


def _number(source: SgNode) -> SyntaxNode:
    return SyntaxNode(NodeKind.NUMBER, source.text())


def _string(source: SgNode) -> SyntaxNode:
    content = source.text().lstrip("rbfuRBFU@$#").strip("\"'`#")
    inside = [part for part in source.named_children() if part.kind() in ("interpolation", "template_substitution")]
    if source.kind() == "template_string" and "|" in content:  # a table of Jest's, with a row on each line
        return SyntaxNode(NodeKind.STRING, content.strip(), _all(inside))
    return SyntaxNode(NodeKind.STRING, " ".join(content.replace("\\", "").replace("'", '"').split()), _all(inside))


def _wrapper(source: SgNode) -> SyntaxNode:
    parts = _parts(source)
    if len(parts) == 1:
        return _convert(parts[0])
    return SyntaxNode(NodeKind.LIST, "", _all(parts))


def _first_part(source: SgNode) -> SyntaxNode:
    return _convert(next(iter(_parts(source)), None))


def _last_part(source: SgNode) -> SyntaxNode:
    return _convert(next(reversed(_parts(source)), None))


def _block(source: SgNode | None) -> SyntaxNode:
    """Convert any statement to a block. Rust's attributes and PHP's `@test` decorate the statement after them."""
    if source is None:
        return SyntaxNode(NodeKind.BLOCK)
    if _BUILDERS.get(source.kind()) is not _block and source.parent() is not None:
        node = _convert(source)
        return node if node.kind is NodeKind.BLOCK else SyntaxNode(NodeKind.BLOCK, "", (node,))
    statements: list[SyntaxNode] = []
    decorators: list[SyntaxNode] = []
    for child in source.named_children():
        if child.kind() in _COMMENTS:
            decorators += _decorators_in_comment(child.text())
        elif child.kind() == "attribute_item":
            decorators.append(_first_part(child))
        elif (node := _convert(child)).kind is NodeKind.BLOCK:
            statements += node.children
        else:
            statements.append(SyntaxNode(node.kind, node.text, node.children, (*decorators, *node.decorators)))
            decorators = []
    return SyntaxNode(NodeKind.BLOCK, "", tuple(statements))


def _decorators_in_comment(text: str) -> list[SyntaxNode]:
    if text.startswith("/**") and "@test" in text.split():
        return [SyntaxNode(NodeKind.NAME, "Test")]
    if condition := _build_condition(text):
        return [
            SyntaxNode(NodeKind.CALL, "", (SyntaxNode(NodeKind.NAME, "go:build"), SyntaxNode(NodeKind.NAME, condition)))
        ]
    return []


def _build_condition(comment: str) -> str:
    """Return the condition of a Go build tag. Until 1.17, `//go:build a && b || c` was `// +build a,b c`."""
    if comment.startswith("//go:build "):
        return comment.removeprefix("//go:build ").strip()
    if comment.startswith("// +build "):
        return " || ".join(comment.split()[2:]).replace(",", " && ")
    return ""


def _member(source: SgNode) -> SyntaxNode:
    parts = _parts(source)
    if len(parts) < 2:
        return _other(source)
    return SyntaxNode(NodeKind.MEMBER, _convert(parts[-1]).text, (_convert(parts[0]),))


def _arguments(source: SgNode) -> list[SyntaxNode]:
    if source.kind() not in _ARGUMENT_LISTS:
        return [_convert(source)]
    return [argument for part in _parts(source) for argument in _arguments(part)]


def _call(source: SgNode) -> SyntaxNode:
    head, *rest = _parts(source)
    callee = _convert(head)
    if source.kind() != "attribute" and _begins_with(rest, "name", "identifier", "variable_name"):
        callee = SyntaxNode(
            NodeKind.MEMBER, _name(rest.pop(0)).text, (callee,)
        )  # Java and PHP have no node for `a.b` in `a.b()`
    if source.field("type_arguments"):  # in TypeScript they say nothing about a run
        rest = [part for part in rest if part.kind() != "type_arguments"]
    arguments = _call_arguments(head, rest)
    if callee.kind is NodeKind.AWAIT:  # TypeScript's grammar reads `await f<T>()` as `(await f)<T>()`
        return SyntaxNode(NodeKind.AWAIT, "", (SyntaxNode(NodeKind.CALL, "", (callee.first, *arguments)),))
    if callee.kind is NodeKind.CALL and _begins_with(rest, "call_suffix"):  # Kotlin: f(a) { b }
        return SyntaxNode(NodeKind.CALL, "", (*callee.children, *arguments))
    return SyntaxNode(NodeKind.CALL, "", (callee, *arguments))


def _begins_with(parts: list[SgNode], *kinds: str) -> bool:
    return bool(parts) and parts[0].kind() in kinds


def _call_arguments(head: SgNode, rest: list[SgNode]) -> list[SyntaxNode]:
    arguments = [argument for part in rest for argument in _arguments(part)]
    if generic := _child(head, "generic_name"):  # C#: Assert.Throws<Error>(...)
        return _arguments(_parts(generic)[-1]) + arguments
    return arguments


def _attribute(source: SgNode) -> SyntaxNode:
    """Convert an `attribute` node: `a.b` in Python, and an annotation in the other languages."""
    if source.field("object"):
        return _member(source)
    if _child(source, "token_tree"):
        return _macro(source)
    return _call(source)


def _macro(source: SgNode) -> SyntaxNode:
    """Convert a Rust macro to a call. The grammar leaves its arguments as tokens, so they are parsed again."""
    parts = _parts(source)
    again = SgRoot(f"const _: _ = f({parts[-1].text()[1:-1]});", "rust").root().find(kind="arguments")
    arguments = _all(_parts(again or parts[-1]))
    if any(node.kind is NodeKind.ERROR for node in walk(*arguments)):
        arguments = _all(_parts(parts[-1]))
    if parts[0].text() == "vec":
        return SyntaxNode(NodeKind.LIST, "", arguments)
    return SyntaxNode(NodeKind.CALL, "", (_convert(parts[0]), *map(_named_in_macro, arguments)))


def _named_in_macro(argument: SyntaxNode) -> SyntaxNode:
    if argument.kind is NodeKind.ASSIGN:
        return SyntaxNode(NodeKind.KEYWORD, argument.first.text, (argument.last,))
    return argument


def _infix(source: SgNode) -> SyntaxNode:
    parts = _all(_parts(source))
    if len(parts) != 3:
        return SyntaxNode(NodeKind.OTHER, "", parts)
    left, name, right = parts
    return SyntaxNode(NodeKind.CALL, "", (SyntaxNode(NodeKind.MEMBER, name.text, (left,)), right))


def _keyword(source: SgNode) -> SyntaxNode:
    """Convert an argument or an entry, which may have a key."""
    parts = _all(_parts(source))
    if len(parts) == 2:
        return SyntaxNode(NodeKind.KEYWORD, parts[0].text, parts[1:])
    return parts[0] if parts else EMPTY_NODE


def _binary(source: SgNode) -> SyntaxNode:
    operands = _all(_parts(source))
    operators = [child.text() for child in source.children() if not child.is_named()]
    if len(operands) > 2 and len(operators) == len(operands) - 1:  # Python: a < b < c
        pairs = [SyntaxNode(NodeKind.BINARY, each, operands[at : at + 2]) for at, each in enumerate(operators)]
        return SyntaxNode(NodeKind.BINARY, "and", tuple(pairs))
    operator = " ".join(operators)
    if source.kind() == "check_expression" and operator == "is":  # in Kotlin it asks for a type
        operator = "instanceof"
    return SyntaxNode(NodeKind.BINARY, _OPERATORS.get(operator, operator), operands)


def _unary(source: SgNode) -> SyntaxNode:
    operator = source.children()[0].text()
    operand = _last_part(source)
    if operator in ("!", "not"):
        return SyntaxNode(NodeKind.NOT, "", (operand,))
    if operator == "-" and operand.kind is NodeKind.NUMBER:
        return SyntaxNode(NodeKind.NUMBER, "-" + operand.text)
    return SyntaxNode(NodeKind.OTHER, operator[:4], (operand,))


def _assignment(source: SgNode) -> SyntaxNode:
    parts = [part for part in _parts(source) if part.kind() not in ("binding_pattern_kind", "mutable_specifier")]
    if len(parts) < 2 or parts[0].kind() == "modifiers":
        return _other(source)
    return SyntaxNode(NodeKind.ASSIGN, "", (_convert(parts[0]), _convert(parts[-1])))


def _delete(source: SgNode) -> SyntaxNode:
    """Convert Python's `del a` to an assignment of nothing."""
    return SyntaxNode(NodeKind.ASSIGN, "", (_first_part(source), EMPTY_NODE))


def _if(source: SgNode) -> SyntaxNode:
    branches = [part for part in source.named_children() if part.kind() == "control_structure_body"]  # Kotlin
    consequence = source.field("consequence") or source.field("body") or next(iter(branches), None)
    otherwise = SyntaxNode(NodeKind.BLOCK)
    for alternative in reversed(source.field_children("alternative") or branches[1:]):
        block = _block(alternative)
        if alternative.kind() in ("elif_clause", "else_if_clause"):  # these stand side by side, not one in another
            block = SyntaxNode(
                NodeKind.BLOCK, "", (SyntaxNode(NodeKind.IF, "", (*block.first.children[:2], otherwise)),)
            )
        otherwise = block
    condition = _convert(source.field("condition") or _parts(source)[0])
    node = SyntaxNode(NodeKind.IF, "", (condition, _block(consequence), otherwise))
    if initializer := source.field("initializer"):  # Go
        return SyntaxNode(NodeKind.BLOCK, "", (_convert(initializer), node))
    return node


def _ternary(source: SgNode) -> SyntaxNode:
    parts = _all(_parts(source))
    if len(parts) != 3:
        return SyntaxNode(NodeKind.OTHER, "", parts)
    condition, yes, no = parts
    if source.children()[1].kind() == "if":  # Python names the first value first
        yes, condition, no = parts
    return SyntaxNode(
        NodeKind.IF, "", (condition, SyntaxNode(NodeKind.BLOCK, "", (yes,)), SyntaxNode(NodeKind.BLOCK, "", (no,)))
    )


def _subscript(source: SgNode) -> SyntaxNode:
    """Convert an index. `a[:2]` in Python and Go becomes JavaScript's `a.slice(0, 2)`."""
    node = _other(source)
    if source.kind() != "slice_expression" and not _child(source, "slice"):
        return node
    bounds = node.children[1:]
    if end := re.search(r"\[0?:(-?\d+)\]$", source.text()[-12:]):
        bounds = (SyntaxNode(NodeKind.NUMBER, "0"), SyntaxNode(NodeKind.NUMBER, end[1]))
    elif bounds:
        bounds = (SyntaxNode(NodeKind.LIST, "", bounds),)
    return SyntaxNode(NodeKind.CALL, "", (SyntaxNode(NodeKind.MEMBER, "slice", (node.first,)), *bounds))


def _conditional_compilation(source: SgNode) -> SyntaxNode:
    condition, *body = _all(_parts(source))
    return SyntaxNode(
        NodeKind.IF, "", (condition, SyntaxNode(NodeKind.BLOCK, "", tuple(body)), SyntaxNode(NodeKind.BLOCK))
    )


def _loop(source: SgNode) -> SyntaxNode:
    parts = _parts(source)
    head = _child(source, "range_clause") or source
    over = head.field("right") or head.field("value") or parts[0]
    return SyntaxNode(NodeKind.LOOP, "", (_convert(over), _block(source.field("body") or parts[-1])))


def _block_with_header(kind: NodeKind, source: SgNode) -> SyntaxNode:
    """Convert `with` or `catch`: some items, then a block."""
    parts = _parts(source)
    body = None
    if parts and _BUILDERS.get(parts[-1].kind()) is _block:
        body = parts.pop()
    if parts and parts[0].kind() == "with_clause":
        parts = _parts(parts[0])
    return SyntaxNode(kind, "", (SyntaxNode(NodeKind.LIST, "", _all(parts)), _block(body)))


def _leave(source: SgNode) -> SyntaxNode:
    word = source.children()[0].text().rstrip("@")
    if word == "throw":  # Kotlin has one node for all jumps
        return _plain(NodeKind.THROW, source)
    return SyntaxNode(NodeKind.LEAVE, word, _all(_parts(source)))


def _decorators(source: SgNode) -> list[SyntaxNode]:
    found = []
    for child in source.children():
        kind = child.kind()
        if kind in _MODIFIERS:
            found += _decorators(child)
        elif kind in ("annotation", "marker_annotation", "attribute"):
            found.append(_convert(child))
        elif kind in ("private", "async", "abstract"):
            found.append(SyntaxNode(NodeKind.NAME, kind))
    return found


def _annotation(source: SgNode) -> SyntaxNode:
    return _call(_child(source, "constructor_invocation") or source)


def _decorated(source: SgNode) -> SyntaxNode:
    *decorators, node = _all(_parts(source))
    return SyntaxNode(node.kind, node.text, node.children, (*decorators, *node.decorators))


def _function(source: SgNode) -> SyntaxNode:
    name = _convert(source.field("name") or _child(source, "simple_identifier")).text
    parameters = source.field("parameters") or source.field("parameter") or _child(source, "function_value_parameters")
    body = source.field("body") or _child(source, "function_body", "statements", "arrow_expression_clause")
    block = _block(body)
    if body is not None and not name and _BUILDERS.get(body.kind()) is not _block:  # an expression, which is returned
        block = SyntaxNode(NodeKind.BLOCK, "", (SyntaxNode(NodeKind.LEAVE, "return", block.children),))
    return SyntaxNode(
        NodeKind.FUNCTION,
        name,
        (SyntaxNode(NodeKind.LIST, "", (_convert(parameters),)), block),
        tuple(_decorators(source)),
    )


def _class(source: SgNode) -> SyntaxNode:
    name = _convert(source.field("name") or _child(source, "type_identifier"))
    bases = _convert(source.field("superclasses"))
    body = _block(source.field("body") or _child(source, "class_body"))
    return SyntaxNode(
        NodeKind.CLASS,
        last_name(name),
        (SyntaxNode(NodeKind.LIST, "", bases.children), body),
        tuple(_decorators(source)),
    )


_KINDS_BY_BUILDER: dict[Callable[[SgNode], SyntaxNode], str] = {
    _name: """identifier simple_identifier property_identifier field_identifier type_identifier name variable_name
        qualified_name relative_scope boolean_literal""",
    _number: """integer float number int_literal float_literal integer_literal real_literal decimal_integer_literal
        decimal_floating_point_literal""",
    _string: """string template_string encapsed_string heredoc nowdoc string_literal raw_string_literal regex
        interpreted_string_literal verbatim_string_literal character_literal char_literal rune_literal""",
    _wrapper: """parenthesized_expression expression_statement expression_list literal_element with_item decorator
        lexical_declaration variable_declaration var_declaration const_declaration annotated_lambda type_projection
        user_type else_clause control_structure_body arrow_expression_clause function_body""",
    _first_part: "as_pattern as_expression satisfies_expression non_null_expression generic_name",
    _last_part: "navigation_suffix composite_literal",
    _block: """block statement_block compound_statement statements statement_list declaration_list class_body
        constructor_body""",
    _member: """member_expression selector_expression field_expression field_access member_access_expression
        nullsafe_member_access_expression navigation_expression scoped_identifier class_constant_access_expression""",
    _call: """call call_expression function_call_expression member_call_expression nullsafe_member_call_expression
        scoped_call_expression method_invocation invocation_expression""",
    _attribute: "attribute",
    _annotation: "annotation marker_annotation",
    _macro: "macro_invocation",
    _infix: "infix_expression",
    _keyword: """keyword_argument pair argument value_argument attribute_argument element_value_pair keyed_element
        array_element_initializer""",
    _binary: """binary_expression binary_operator boolean_operator comparison_operator comparison_expression
        equality_expression conjunction_expression disjunction_expression check_expression instanceof_expression""",
    _unary: """not_operator unary_operator unary_expression unary_op_expression prefix_expression
        prefix_unary_expression""",
    _assignment: """assignment assignment_expression assignment_statement variable_declarator short_var_declaration
        var_spec const_spec const_element const_item let_declaration property_declaration""",
    _delete: "delete_statement",
    _if: "if_statement if_expression elif_clause else_if_clause",
    _ternary: "conditional_expression ternary_expression",
    _subscript: "subscript slice_expression",
    _conditional_compilation: "preproc_if",
    _loop: "for_statement for_in_statement enhanced_for_statement foreach_statement for_expression while_statement",
    _leave: """return_statement return_expression continue_statement continue_expression break_statement
        jump_expression""",
    _decorated: "decorated_definition",
    _function: """function_definition function_declaration function_expression generator_function_declaration
        method_declaration method_definition function_item arrow_function anonymous_function lambda lambda_expression
        lambda_literal func_literal closure_expression local_function_statement""",
    _class: "class_definition class_declaration object_declaration mod_item",
    partial(_block_with_header, NodeKind.WITH): "with_statement",
    partial(_block_with_header, NodeKind.CATCH): "except_clause catch_clause catch_block",
    partial(_plain, NodeKind.LIST): """list tuple set dictionary array object literal_value array_creation_expression
        array_expression tuple_expression element_value_array_initializer collection_literal""",
    partial(_plain, NodeKind.AWAIT): "await await_expression",
    partial(_plain, NodeKind.ASSERT): "assert_statement",
    partial(_plain, NodeKind.TRY): "try_statement try_expression",
    partial(_plain, NodeKind.THROW): "raise_statement throw_statement throw_expression",
    partial(_plain, NodeKind.ERROR): "ERROR",
}
_BUILDERS = {kind: builder for builder, kinds in _KINDS_BY_BUILDER.items() for kind in kinds.split()}
