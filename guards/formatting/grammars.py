"""Reads source code with ast-grep's grammars. The tree's shape is kept, so only redundant brackets may come and go."""

from __future__ import annotations

import re

from ast_grep_py import SgNode, SgRoot

from guards.formatting.fingerprint import Fingerprint, ImportedName
from guards.formatting.imports import split_import
from guards.parsing.languages import JAVASCRIPT_FAMILY

# The tree says all that these tokens do, except in the kinds of node that list them in _SIGNIFICANT_PUNCTUATION.
_PUNCTUATION = frozenset({"(", ")", ",", ";", "\n", "\0", ""})
_SIGNIFICANT_PUNCTUATION = {
    "ERROR": "(),;",
    "array": ",",  # JavaScript: [a, , b]
    "array_pattern": ",",
    "array_expression": ";",  # Rust: [0; 8]
    "token_tree": ",;",
    "subscript": ",",  # Python: a[1,]
    "for_clause": ";",
    "for_statement": ";",
}
# Nodes that mean nothing when they have one child.
_WRAPPERS = frozenset(
    """parenthesized_expression parenthesized_type formal_parameters required_parameter union_type intersection_type
    or_pattern parameter_list parameter_declaration""".split()
)
_LEADING_OPERATORS = {"union_type": "|", "intersection_type": "&", "or_pattern": "|"}
_STATEMENT_LISTS = frozenset({"program", "statement_block", "switch_case", "source_file", "block", "statement_list"})
_RUST_JUMPS = frozenset({"return_expression", "break_expression", "continue_expression"})
_NUMBERS = frozenset({"number", "int_literal", "float_literal", "integer_value", "float_value", "color_value"})
_STRINGS = re.compile(r"(?:\w+_)?string(?:_literal|_value)?|heredoc\w*")
_PRETTIER_LANGUAGES = JAVASCRIPT_FAMILY | {"css"}
_ANY_QUOTES = _PRETTIER_LANGUAGES | {"python", "lua"}
# Prettier also formats the code in templates with these tags, and the tables of Jest's `each`.
_FORMATTED_TEMPLATE_TAGS = re.compile(r"(?:css|keyframes|createGlobalStyle|styled|gql|graphql|html)\b|.*\.each$")


def read_code(text: str, language: str) -> Fingerprint:
    root = SgRoot(text, language).root()
    reader = _TreeReader(language)
    reader.read(root)
    return reader.result


class _TreeReader:
    def __init__(self, language: str) -> None:
        self.result = Fingerprint()
        self._language = language

    def read(self, node: SgNode) -> None:
        kind = node.kind()
        if kind == "ERROR":
            self.result.has_syntax_errors = True
        if "comment" in kind:
            self.result.add_comment(node.text())
        elif (imported := split_import(node, self._language)) is not None and not node.find(kind="ERROR"):
            position = (len(self.result.tokens),)
            self.result.imports |= {ImportedName(position, source, frozenset(names)) for source, names in imported}
            for comment in node.find_all(kind="comment") if self._language in JAVASCRIPT_FAMILY else ():
                self.result.add_comment(comment.text())  # without a semicolon, the one after it is part of it
        elif (token := self._as_token(node)) is not None:
            self.result.tokens.append(token)
        elif kind == "jsx_element":
            self._read_jsx(node)
        else:
            self._read_branch(node)

    def _as_token(self, node: SgNode) -> str | None:
        """Return the normal spelling of a literal or a leaf, or None for any other node."""
        kind = node.kind()
        if kind in _NUMBERS and node.is_named():
            return _normal_number(node.text()) if self._language in _PRETTIER_LANGUAGES else node.text().lower()
        if kind == "template_string":
            return None
        if kind == "string_fragment" and _is_in_formatted_template(node):
            return "".join(node.text().replace(";", "").replace("'", '"').split())
        if _STRINGS.fullmatch(kind) and node.is_named():
            return self._normal_string(node)
        if kind == "regex_flags":
            return "".join(sorted(node.text()))
        if node.is_leaf() and node.parent():
            return node.text()
        return None

    def _normal_string(self, node: SgNode) -> str:
        text = node.text()
        is_plain = self._language in ("php", "ruby") and not re.search(r"[\\$#]", text)
        if text[:1] not in ("'", '"') or not (self._language in _ANY_QUOTES or is_plain):
            return text
        content = re.sub(r"""\\(["'])|(\\.)""", r"\1\2", text[1:-1])
        return content if _is_object_key(node) else f'"{content}"'

    def _read_branch(self, node: SgNode) -> None:
        parts = _significant_parts(node)
        code = [part for part in parts if isinstance(part, str) or "comment" not in part.kind()]
        is_wrapper = _is_wrapper(node, code, self._language)
        if not is_wrapper:
            self.result.tokens.append((node.kind(),))
        for part in parts:
            if isinstance(part, str):
                self.result.tokens.append(part)
            else:
                self.read(part)
        if not is_wrapper:
            self.result.tokens.append(())

    def _read_jsx(self, element: SgNode) -> None:
        """Read an element's text as React does. Prettier moves spaces between the text and `{" "}`."""
        text = ""
        for part in _with_gaps(element):
            written = part if isinstance(part, str) else part.text()
            if isinstance(part, str) or part.kind() in ("jsx_text", "html_character_reference"):
                text += written
            elif written in ('{" "}', "{' '}"):
                text += "\0"
            else:
                visible = re.sub(r"^\s*\n\s*|\s*\n\s*$", "", text)
                self.result.tokens.append(("text", re.sub(r"[ \t\n\0]+", " ", visible)))
                self.read(part)
                text = ""


def _with_gaps(node: SgNode) -> list[SgNode | str]:
    """Return a node's children and the text between them, which some grammars leave without a node."""
    text = node.text()
    parts: list[SgNode | str] = []
    at = 0
    for child in node.children():
        written = child.text()
        start = text.index(written, at)
        parts += [text[at:start], child]
        at = start + len(written)
    return [*parts, text[at:]]


def _significant_parts(node: SgNode) -> list[SgNode | str]:
    kind = node.kind()
    ignored = _PUNCTUATION - set(_SIGNIFICANT_PUNCTUATION.get(kind, "")) | {_LEADING_OPERATORS.get(kind, "")}
    if _is_rust_body(node):
        ignored |= {"{", "}"}
    parts: list[SgNode | str] = []
    for part in _with_gaps(node):
        if isinstance(part, str):
            if part.strip() not in ignored:
                parts.append(part.strip())
        elif not part.is_named() and not part.text() and part.kind() in ")]}":  # the parser supplies a missing one
            parts.append(f"missing {part.kind()}")
        elif not (part.kind() in ignored or _is_redundant(part, node)):
            parts.append(part)
    return parts


def _is_redundant(child: SgNode, parent: SgNode) -> bool:
    """Return whether formatters add or remove this child."""
    match child.kind():
        case "," if parent.kind() != "subscript" or parent.text().count(",") > 1:
            following = next((each for each in child.next_all() if "comment" not in each.kind()), None)
            return following is not None and following.kind() in (")", "]", "}", ">")
        case "empty_statement":
            return parent.kind() in _STATEMENT_LISTS
        case "string_literal" if parent.kind() == "extern_modifier":  # Rust's default
            return child.text() == '"C"'
        case "arguments":  # `new Date` becomes `new Date()`
            return parent.kind() == "new_expression" and not child.named_children()
        case "identifier" if child.text() == "_" and child.prev() and not child.next():  # gofmt -s: for i, _ := range
            return parent.ancestors()[0].kind() == "range_clause"
        case "call_expression" if parent.kind() == "slice_expression":  # gofmt -s: a[1:len(a)]
            end = parent.field("end")
            is_the_end = end is not None and end.range() == child.range()
            return is_the_end and child.text() == f"len({parent.children()[0].text()})"
    return parent.kind() == "composite_literal" and _is_implied_go_type(child)


def _is_wrapper(node: SgNode, code: list[SgNode | str], language: str) -> bool:
    kind = node.kind()
    if kind == "binary_expression":
        return _continues_logical_chain(node)
    if len(code) != 1 or isinstance(code[0], str):
        return False
    if kind == "expression_statement" and language == "rust":  # a semicolon discards the value, but a jump has none
        return code[0].kind() in _RUST_JUMPS or not node.text().endswith(";")
    if kind == "composite_literal":  # without its type
        return True
    if kind == "parenthesized_expression" and "?." in node.text():  # `(a?.b).c` throws where `a?.b.c` does not
        following = node.next()
        return not (following and following.kind() == "." and code[0].field("optional_chain"))
    return kind in _WRAPPERS or _is_rust_body(node)


def _continues_logical_chain(node: SgNode) -> bool:
    """Return whether this is the inner `&&` of `a && (b && c)`, whose brackets prettier removes."""
    outer = node.parent()
    while outer and outer.kind() == "parenthesized_expression":
        outer = outer.parent()
    inner_operator, outer_operator = node.field("operator"), outer and outer.field("operator")
    if not inner_operator or not outer_operator:
        return False
    return inner_operator.text() == outer_operator.text() and inner_operator.text() in ("&&", "||", "??")


def _is_rust_body(node: SgNode) -> bool:
    """Return whether this is the block of a closure or a match arm, whose braces rustfmt adds and removes."""
    if node.kind() != "block":
        return False
    parent = node.parent()
    return parent is not None and (parent.kind() in ("closure_expression", "match_arm") or _is_rust_body(parent))


def _is_object_key(string: SgNode) -> bool:
    """Whether a string is an object's key. Prettier adds and removes the quotes of keys."""
    parent = string.parent()
    key = parent and (parent.field("key") or parent.field("name") or parent.field("property"))
    return key is not None and key.range() == string.range()


def _is_in_formatted_template(fragment: SgNode) -> bool:
    template = fragment.parent()
    tag = template and template.prev()
    return tag is not None and bool(_FORMATTED_TEMPLATE_TAGS.match(tag.text()))


def _is_implied_go_type(node: SgNode) -> bool:
    """Return whether this is the second `T` of `[]T{T{}}`, which `gofmt -s` removes."""
    ancestors = node.ancestors()[:5]
    if [each.kind() for each in ancestors[:2]] != ["composite_literal", "literal_element"] or node.prev():
        return False
    container = next((each.field("type") for each in ancestors[2:] if each.kind() == "composite_literal"), None)
    return container is not None and container.text().endswith(f"]{node.text()}")


def _normal_number(text: str) -> str:
    """Spell a number as prettier does: `.50` is `0.5`, `5.0` is `5`, and `1E+3` is `1e3`."""
    text = re.sub(r"(?<!\d)\.", "0.", text.lower().replace("e+", "e"))
    return re.sub(r"(\.\d*[1-9])0*|\.0*", r"\1", text)
