"""Loads a rig's published answers and known differences, each a JSON or YAML list."""

from __future__ import annotations

from dataclasses import dataclass

from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.system import files
from guards.verification.rig import data_files
from guards.verification.rig.values import Json

_EXPECTATIONS = ("count", "value", "error")
_KEYS = ("name", "state", "depth", *_EXPECTATIONS, "deep", "source")


@dataclass(frozen=True)
class PublishedCase:
    state: Json
    depth: int
    expected: Json
    error: str | None  # an error is expected instead, whose text holds this
    is_deep: bool


def read(root: str, name: str) -> list[PublishedCase]:
    return [_case(fields, f"{name}, case {number}") for number, fields in enumerate(_entries(root, name), 1)]


def read_known(root: str, name: str) -> list[Json]:
    """Return the states in a file of known differences."""
    states = []
    for number, fields in enumerate(_entries(root, name), 1):
        if not isinstance(fields, dict) or fields.keys() != {"state", "reason"} or not fields["reason"]:
            raise GuardsError(f"{name}, entry {number}: it needs `state` and `reason`, and takes no other key")
        states.append(fields["state"])
    return states


def _entries(root: str, name: str) -> list[Json]:
    data = files.read(f"{root}/{name}")
    if data is None:
        raise GuardsError(f"the rig's file {name} is missing")
    try:
        documents = data_files.documents(name, decode(data))
    except (ValueError, RecursionError) as error:
        raise GuardsError(f"{name} cannot be read: {error}") from error
    entries: list[Json] = []
    for document in documents:
        if isinstance(document, list):
            entries += document
        elif len(documents) > 1:
            entries.append(document)
        else:
            raise GuardsError(f"{name} is not a list of cases")
    return entries


def _case(fields: Json, place: str) -> PublishedCase:
    if not isinstance(fields, dict) or "state" not in fields or len(fields.keys() & _EXPECTATIONS) != 1:
        raise GuardsError(f"{place}: it needs `state`, and one of `count`, `value` and `error`")
    for key in fields:
        if key not in _KEYS:
            raise GuardsError(f"{place}: unknown key `{key}`. The keys are {', '.join(_KEYS)}")
    depth = fields.get("depth", 1)
    if type(depth) is not int or depth < 1 or type(fields.get("count", 0)) is not int:
        raise GuardsError(f"{place}: `depth` (1 or more) and `count` are whole numbers, without separators")
    expected = fields.get("count", fields.get("value"))
    return PublishedCase(fields["state"], depth, expected, _expected_error(fields, place), fields.get("deep") is True)


def _expected_error(fields: dict[str, Json], place: str) -> str | None:
    if "error" not in fields:
        return None
    error = fields["error"]
    if error is True:
        return ""
    if not isinstance(error, str):
        raise GuardsError(f"{place}: `error` is true, or text that the subject's error must hold")
    return error
