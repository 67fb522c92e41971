"""Adds to a JSON text and takes from it, leaving every other character where it is."""

from __future__ import annotations

import json
import re
from typing import Any

from guards.core.errors import GuardsError
from guards.hosts.launch import is_ours
from guards.hosts.wiring import Entries, Events, commands_of, hook_items
from guards.system import jsonc

_DEFAULT_INDENT = "  "


def put(text: str, keys: list[str], value: Any, append: bool = False) -> str:
    """Set a member that is not there yet or, with `append`, add an item to its list."""
    first_key = re.search(r'(?m)^([ \t]+)"', text)
    unit = first_key[1] if first_key else _DEFAULT_INDENT
    node = jsonc.parse(text)
    for depth, key in enumerate(keys):
        if not isinstance(node.value, dict):
            raise GuardsError(f"`{keys[depth - 1]}` is not an object")
        child = node.get(key)
        if child is None:
            member = _nested(keys[depth + 1 :], [value] if append else value)
            return _insert(text, node, f"{json.dumps(key)}: {_format(member, unit)}", unit)
        node = child
    if not append:
        return text
    if not isinstance(node.value, list):
        raise GuardsError(f"`{keys[-1]}` is not a list")
    return _insert(text, node, _format(value, unit), unit)


def _nested(keys: list[str], value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value}
    return value


def _format(value: Any, unit: str) -> str:
    """Format a value as `json.dumps` would with an indent, but keep a list of scalars on one line."""
    if isinstance(value, dict) and value:
        members = [f"{json.dumps(key)}: {_format(each, unit)}" for key, each in value.items()]
        return "{" + _as_block(members, unit) + "}"
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        return "[" + _as_block([_format(each, unit) for each in value], unit) + "]"
    return json.dumps(value, ensure_ascii=False)


def _as_block(members: list[str], unit: str) -> str:
    return ("\n" + ",\n".join(members)).replace("\n", "\n" + unit) + "\n"


def _insert(text: str, parent: jsonc.Node, member: str, unit: str) -> str:
    outer = _indent_at(text, parent.start)
    inner = outer + unit
    if parent.children and "\n" in text[parent.start : parent.end]:
        inner = _indent_at(text, parent.children[0].head)
    added = ("\n" + member).replace("\n", "\n" + inner)
    at = len(text[: parent.end - 1].rstrip())
    if "\n" not in text[at : parent.end]:
        added += "\n" + outer
    text = text[:at] + added + text[at:]
    if parent.children and (last := parent.children[-1]).comma is None:
        return text[: last.end] + "," + text[last.end :]
    return text


def _indent_at(text: str, at: int) -> str:
    line = _line_before(text, at)
    return line[: len(line) - len(line.lstrip())]


def _line_before(text: str, at: int) -> str:
    return text[text.rfind("\n", 0, at) + 1 : at]


def remove(text: str, path: list[jsonc.Node]) -> str:
    """Remove the last node of `path`, and the containers below the root that then hold nothing."""
    while len(path) > 2 and len(path[-2].children) == 1:
        path = path[:-1]
    *_, parent, node = path
    start = len(text[: node.head].rstrip())
    if node.comma is not None:
        return text[:start] + text[node.comma + 1 :]
    if "//" in _line_before(text, start) and "\n" not in text[node.end : parent.end]:
        start = node.head  # else the closing bracket would end up in the comment
    text = text[:start] + text[node.end :]
    if len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        return text[:comma] + text[comma + 1 :]
    return text


def _find_our_hook(text: str, keep: Events) -> list[jsonc.Node]:
    root = jsonc.parse(text)
    hooks = root.get("hooks")
    if hooks is None:
        return []
    for event in hooks.children:
        for item in event.children:
            if item.value not in keep.get(event.key or "", ()) and (below := _path_to_our_handler(item)):
                return [root, hooks, event, *below]
    return []


def _path_to_our_handler(item: jsonc.Node) -> list[jsonc.Node]:
    """Return the item if it is wholly ours, and otherwise the nodes down to our first handler in it."""
    ours = [is_ours(command) for command in commands_of(item.value)]
    if not any(ours):
        return []
    if all(ours):
        return [item]
    handlers = item.get("hooks")
    if handlers is None:
        return []
    return [item, handlers, next(each for each in handlers.children if any(map(is_ours, commands_of(each.value))))]


def remove_hooks(text: str, keep: Events | None = None) -> str:
    while path := _find_our_hook(text, keep or {}):
        text = remove(text, path)
    return text


def add_hooks(text: str, entries: Entries) -> str:
    text = remove_hooks(text if text.strip() else "{}\n", keep=entries.events)
    for key, value in entries.defaults.items():
        text = put(text, [key], value)
    for event, items in entries.events.items():
        for item in items:
            if item not in hook_items(jsonc.parse(text).value, event):
                text = put(text, ["hooks", event], item, append=True)
    return text
