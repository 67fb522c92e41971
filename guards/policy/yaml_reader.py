"""Reads YAML into nodes, and turns PyYAML's errors into advice."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from guards.policy.nodes import Mapping, Node, Scalar, Sequence
from guards.policy.problems import ProblemCollector, shown

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAX_NODES = 200_000
_MAX_DEPTH = 50
_MAX_REPAIRS = 50
_BARE_WORD = re.compile(r"(?:[^\s,\]{}\[]|\{[^{}\s]*\}|\[[^\[\]\s]*\])*")


class _TooLargeError(Exception):
    pass


class _BareWordError(Exception):
    """A word that YAML misreads without quotes."""

    def __init__(self, mark: Any) -> None:
        self.mark = mark


def read(text: str, report: ProblemCollector) -> Node | None:
    """Return the document, or None if it is unreadable. Unquoted patterns are reported, then quoted to read on."""
    lines = text.split("\n")
    for _ in range(_MAX_REPAIRS):
        attempt = ProblemCollector(report.file)
        try:
            node = _NodeBuilder(yaml.parse("\n".join(lines), _LOADER), attempt).document()
        except _TooLargeError as error:
            report.error(*error.args)
        except (_BareWordError, yaml.MarkedYAMLError) as error:
            marks = _marks(error)
            if any(mark and _quote_at(lines, mark, report) for mark in marks):
                continue
            _syntax_error(lines, error, getattr(marks[-1], "line", 0), report)
        except yaml.YAMLError as error:
            _not_text(text, error, report)
        else:
            report.problems += attempt.problems
            return node
        break
    return None


def _marks(error: _BareWordError | yaml.MarkedYAMLError) -> list[Any]:
    if isinstance(error, _BareWordError):
        return [error.mark]
    return [error.context_mark, error.problem_mark]


def _not_text(text: str, error: yaml.YAMLError, report: ProblemCollector) -> None:
    odd = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]", text)
    line = text.count("\n", 0, odd.start()) + 1 if odd else 1
    report.error(line, f"this is not text: {str(error).splitlines()[0]}", "Save the file as UTF-8.")


def _quote_at(lines: list[str], mark: Any, report: ProblemCollector) -> bool:
    """If the error is at an unquoted pattern such as `*.py`, report and quote it. Returns whether it was."""
    line = lines[mark.line] if mark.line < len(lines) else ""
    if line[mark.column : mark.column + 1] not in tuple("*!@%`"):
        return False
    word = next(_BARE_WORD.finditer(line, mark.column))[0]
    if '"' in word or "'" in word:
        return False
    report.error(mark.line + 1, f"YAML misreads {shown(word)} without quotes", f'Write "{word}".')
    lines[mark.line] = f"{line[: mark.column]}'{word}'{line[mark.column + len(word) :]}"
    return True


def _syntax_error(lines: list[str], error: Exception, index: int, report: ProblemCollector) -> None:
    opened = getattr(error, "context_mark", None)
    if opened and ("flow" in str(error) or "quoted scalar" in str(error) or "simple key" in str(error)):
        index = opened.line
    index = min(index, len(lines) - 1)
    line = lines[index]
    if "\t" in line[: len(line) - len(line.lstrip())]:
        remedy = "Indent with spaces, not tabs."
    elif line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        remedy = "Resolve the merge conflict."
    elif "mapping values" in str(error):
        remedy = "Put quotes around text that holds `: `, and check the indentation."
    else:
        remedy = "Close each bracket and quote, and put quotes around a pattern that holds [ ] or { }."
    report.error(index + 1, f"this is not valid YAML: {getattr(error, 'problem', 'a tag or an alias')}", remedy)


def _merged_pairs(value: Node) -> list[tuple[Scalar, Node]]:
    """Return the pairs that a `<<` key brings in."""
    sources = value.items if isinstance(value, Sequence) else [value]
    return [pair for source in sources if isinstance(source, Mapping) for pair in source.pairs]


class _NodeBuilder:
    """Builds nodes from parser events, because `yaml.compose` follows aliases without limit."""

    def __init__(self, events: Iterator[Any], report: ProblemCollector) -> None:
        self._events = events
        self._report = report
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._size = 0

    def document(self) -> Node:
        found: list[Node] = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                found.append(self._node(event, 0))
        found = [node for node in found if not (isinstance(node, Scalar) and node.is_nothing)]
        if len(found) > 1:
            self._report.error(found[1].line, "a second YAML document starts here", "Remove the `---` above it.")
        return found[0] if found else Scalar(1, "")

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        before = self._size
        self._size += 1
        if self._size > _MAX_NODES or depth > _MAX_DEPTH:
            raise _TooLargeError(line, "aliases or nesting make this too large to read", "Write the entries out.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _BareWordError(event.start_mark)
            node, size = self._anchors[event.anchor]
            self._size += size
            return node
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise _BareWordError(event.start_mark)
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(line, event.value, event.style or "", getattr(event.end_mark, "line", 0) >= line)
            self._size += len(event.value) // 100
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Sequence(line, self._children(depth))
        else:
            node = self._mapping(line, self._children(depth))
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - before
        return node

    def _children(self, depth: int) -> list[Node]:
        children = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(event, depth + 1))
        return children

    def _mapping(self, line: int, children: list[Node]) -> Mapping:
        pairs: dict[str, tuple[Scalar, Node]] = {}
        merged: list[tuple[Scalar, Node]] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                self._report.error(key.line, "a key must be plain text", "Put quotes around it.")
            elif key.text == "<<" and not key.style:
                merged += _merged_pairs(value)
            elif key.text in pairs:
                cause = f"duplicate key {shown(key.text)}, first on line {pairs[key.text][0].line}"
                self._report.error(key.line, cause, "Join the two into one.")
            else:
                pairs[key.text] = key, value
        for pair in merged:
            pairs.setdefault(pair[0].text, pair)
        return Mapping(line, list(pairs.values()))
