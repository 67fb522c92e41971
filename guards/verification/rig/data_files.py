"""Parses a rig's JSON and YAML files into plain values, without YAML's guesses such as `no` for false."""

from __future__ import annotations

import json
import math
import re

from guards.policy import yaml_reader
from guards.policy.nodes import NOTHING, Mapping, Node, Sequence
from guards.policy.problems import ProblemCollector
from guards.system import jsonc
from guards.verification.rig.values import Json

_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,4000})")
_FLOAT = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+|\.(?=[eE]))?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_WORDS: dict[str, Json] = {"true": True, "false": False, ".nan": math.nan, ".inf": math.inf, "-.inf": -math.inf}
_DOCUMENT_START = re.compile(r"(?m)^(?=---(?:\s|$))")


def documents(name: str, text: str) -> list[Json]:
    """Parse the non-empty documents of a file. Raises ValueError."""
    if name.lower().endswith((".json", ".jsonc")):
        return [] if jsonc.is_blank(text) else [jsonc.loads(text, json.JSONDecoder(strict=False))]
    if name.lower().endswith((".jsonl", ".ndjson")):
        return [[json.loads(line) for line in text.split("\n") if line.strip()]]
    return _of_yaml(text)


def _of_yaml(text: str) -> list[Json]:
    found = []
    lines_above = 0
    for part in _DOCUMENT_START.split(re.sub(r"(?m)^%YAML .*", "", text)):
        report = ProblemCollector("")
        node = yaml_reader.read(part, report)
        if node is None or report.problems:
            problem = report.problems[0]
            raise ValueError(f"line {lines_above + (problem.line or 1)}: {problem.text}")
        found.append(_plain(node))
        lines_above += part.count("\n")
    return [document for document in found if document is not None]


def _plain(node: Node) -> Json:
    if isinstance(node, Mapping):
        return {key.text: _plain(value) for key, value in node.pairs}
    if isinstance(node, Sequence):
        return [_plain(item) for item in node.items]
    return node.text if node.style else _unquoted(node.text)


def _unquoted(text: str) -> Json:
    if text in NOTHING:
        return None
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):  # 1234e567 is a digest
        return float(text)
    return _WORDS.get(text.lower(), text)
