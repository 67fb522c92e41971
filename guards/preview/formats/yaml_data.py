"""YAML. `no` and `on` stay text, and aliases cannot explode."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from guards.core.text import decode
from guards.mapfile import yaml_reader
from guards.mapfile.nodes import Mapping, Node, Sequence
from guards.mapfile.problems import Report
from guards.preview.formats.keyed import compare, summary

__all__ = ["compare", "read", "summary"]

_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,50})(\.[0-9]+)?")


def read(data: bytes) -> Any:
    report = Report("")
    nodes = [yaml_reader.read(text, report) for text in re.split(r"(?m)^---[ \t]*$", decode(data))]
    if report.problems:
        raise ValueError(str(report.problems[0]))
    documents = [value for node in nodes if node and (value := _plain(node)) is not None]
    return documents[0] if len(documents) == 1 else documents


def _plain(node: Node) -> Any:
    if isinstance(node, Mapping):
        return {key.text: _plain(value) for key, value in node.pairs}
    if isinstance(node, Sequence):
        return [_plain(item) for item in node.items]
    if node.style or node.is_nothing:
        return node.text if node.style else None
    if number := _NUMBER.fullmatch(node.text):
        return Decimal(node.text) if number[1] else int(node.text)
    return {"true": True, "false": False}.get(node.text.lower(), node.text)
