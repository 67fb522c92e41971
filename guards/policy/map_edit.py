"""Edits the text of a map in place, keeping its comments and layout."""

from __future__ import annotations

import json
import re
from typing import Any

import yaml

from guards.core.errors import GuardsError

_NEEDS_NO_QUOTES = re.compile(r"[\w./][\w./= -]*(?<! )")


def add_via(text: str, line: int, command: str) -> str:
    """Return the map with `command` added to the `via` of the owners entry that starts on `line`.

    Raises GuardsError if that cannot be done without changing anything else, as when entries share an anchor.
    """
    by_hand = GuardsError(f"cannot add to `via` of the owners entry on line {line}. Add `{command}` there by hand.")
    try:
        entries = _items(_value(yaml.compose(text, yaml.BaseLoader), "owners"))
        found = [index for index, entry in enumerate(entries) if entry.start_mark.line + 1 == line]
        if len(found) != 1:
            raise by_hand
        entry = entries[found[0]]
        commands = [item.value for item in _items(_value(entry, "via"))]
        if command in commands:
            return text
        if _value(entry, "<<") and not _value(entry, "via"):  # a new key would hide the one that `<<` brings in
            raise by_hand
        edited = _with_command(text, entry, command)
        expected = _owners(text)
        expected[found[0]]["via"] = [*commands, command]
        if _owners(edited) != expected:
            raise by_hand
    except yaml.YAMLError as error:
        raise by_hand from error
    return edited


def _value(node: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    """Return the items of a list. As everywhere in a map, a single value counts as a list of one."""
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return [] if node is None or node.value in ("", "~", "null") else [node]


def _owners(text: str) -> list[dict[str, Any]]:
    """Return the owners entries as plain data. The trip through JSON separates values that share an anchor."""
    owners = json.loads(json.dumps(yaml.load(text, yaml.BaseLoader)["owners"]))
    return owners if isinstance(owners, list) else [owners]


def _with_command(text: str, entry: yaml.Node, command: str) -> str:
    word = command if _NEEDS_NO_QUOTES.fullmatch(command) else json.dumps(command, ensure_ascii=False)
    via = _value(entry, "via")
    items = _items(via)
    if via is None and getattr(entry, "flow_style", False):
        return _insert(text, _end(entry.value[-1][1]), f", via: [{word}]")
    if via is None:
        return _add_line(text, _end(entry), " " * entry.value[0][0].start_mark.column + f"via: [{word}]")
    if isinstance(via, yaml.SequenceNode) and not via.flow_style:
        return _add_line(text, _end(via), " " * via.start_mark.column + f"- {word}")
    if isinstance(via, yaml.SequenceNode) and items:
        return _insert(text, _end(items[-1]), f", {word}")
    words = [*(json.dumps(item.value, ensure_ascii=False) for item in items), word]
    before = text[: via.start_mark.index].rstrip(" ")
    return f"{before} [{', '.join(words)}]{text[via.end_mark.index :]}"


def _end(node: yaml.Node) -> int:
    """Return where a node's last value ends. PyYAML's own end of a block includes the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(last[1] if isinstance(node, yaml.MappingNode) else last)
    return int(node.end_mark.index)


def _insert(text: str, index: int, added: str) -> str:
    return text[:index] + added + text[index:]


def _add_line(text: str, index: int, line: str) -> str:
    """Insert a line below the one whose content ends at `index`."""
    start = len(text[:index].rstrip())
    rest_of_line = re.split(r"\r|\n", text[start:], maxsplit=1)[0]
    return _insert(text, start + len(rest_of_line), ("\r\n" if "\r\n" in text else "\n") + line)
