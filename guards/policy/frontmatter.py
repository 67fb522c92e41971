"""Parses front matter leniently. More than half of all Cursor rules are not valid YAML, so each key is read alone."""

from __future__ import annotations

import re
from typing import Any

from guards.policy import yaml_reader
from guards.policy.nodes import Mapping, Node, Scalar, Sequence
from guards.policy.problems import ProblemCollector

PATH_KEYS = ("paths", "globs", "applyTo")

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"^[\"']?([A-Za-z_][\w-]*)[\"']?[ \t]*:", re.MULTILINE)
_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|\{(?:[^{}]|\{[^{}]*\})*\}|[^,])+""")


class FrontMatterError(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def split(text: str) -> tuple[dict[str, Any], str]:
    """Return a document's front matter, with every scalar as text, and its body."""
    block = _BLOCK.match(text)
    if not block:
        if re.match(r"\s*---[ \t]*\n[\w-]+:", text):
            raise FrontMatterError("its front matter never ends. Close it with a line of `---`.")
        return {}, text
    head = block[1].expandtabs(2) if re.search(r"(?m)^\t", block[1]) else block[1]
    whole = _parse_yaml(head)
    fields = whole if isinstance(whole, dict) else _key_by_key(head)
    for key in PATH_KEYS:
        if key in fields:
            fields[key] = _patterns(key, fields[key])
    return fields, text[block.end() :]


def _parse_yaml(text: str) -> Any:
    report = ProblemCollector("")
    node = yaml_reader.read(text, report)
    return None if node is None or report.problems else _to_plain_data(node)


def _to_plain_data(node: Node) -> Any:
    if isinstance(node, Sequence):
        return [_to_plain_data(item) for item in node.items]
    if isinstance(node, Mapping):
        return {key.text: _to_plain_data(value) for key, value in node.pairs}
    assert isinstance(node, Scalar)
    return "" if node.is_nothing else node.text.rstrip("\n")


def _key_by_key(head: str) -> dict[str, Any]:
    starts = list(_KEY.finditer(head))
    fields = {}
    ends = [*(each.start() for each in starts[1:]), len(head)]
    for key, end in zip(starts, ends, strict=False):
        alone = _parse_yaml(head[key.start() : end])
        value = alone.get(key[1]) if isinstance(alone, dict) else None
        if value is None:
            value = _parse_leniently(head[key.end() : end], key[1] in PATH_KEYS)
        fields[key[1]] = value
    return fields


def _parse_leniently(raw: str, is_paths: bool) -> Any:
    lines = [line.strip() for line in raw.split("\n") if line.strip() and not line.strip().startswith("#")]
    if not is_paths:
        return _unquoted(" ".join(lines))
    lines = [re.sub(r"\s+#.*", "", line) for line in lines]
    text = ",".join(line.removeprefix("- ") for line in lines)
    if text.startswith("["):
        if text.count("[") > text.count("]"):
            raise FrontMatterError("the list of paths in its front matter never ends. Close it with `]`.")
        text = text[1:-1] if text.endswith("]") else text
    return text


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text


def _patterns(key: str, value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise FrontMatterError(f"`{key}` is not a list of patterns. Put quotes around each pattern.")
    items = [_unquoted(item) for each in values for line in each.split("\n") for item in _ITEM.findall(line)]
    return [item for item in items if item]
