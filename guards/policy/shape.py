"""Describes what a map may hold. One description gives both the validation and the JSON Schema.

`Shape.read` reports every error and returns plain data. An invalid value gives None and is left out.
"""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable
from typing import Any

from guards.core.pattern_syntax import pattern_error
from guards.core.text import REPLACEMENT_CHARACTER
from guards.policy.nodes import Mapping, Node, Scalar, Sequence
from guards.policy.problems import ProblemCollector, did_you_mean, shown

Schema = dict[str, Any]
Check = Callable[[Any], str | None]

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class WrongValueError(Exception):
    """An invalid value. Its arguments are the cause and the remedy."""


class Shape:
    """The type of one value. `check` gets a value of the right type, and returns what is wrong with it, or None."""

    wanted = "a value"

    def __init__(self, doc: str = "", check: Check | None = None) -> None:
        self.doc = doc
        self.check = check

    def read(self, node: Node, name: str, report: ProblemCollector) -> Any:
        errors = len(report.problems)
        try:
            value = self._convert(node, name, report)
        except WrongValueError as wrong:
            report.error(node.line, *wrong.args)
            return None
        if self.check and len(report.problems) == errors and (wrong_with_it := self.check(value)):
            cause, _, remedy = wrong_with_it.partition(". ")
            report.error(node.line, f"`{name}`: {cause}", remedy)
            return None
        return value

    def schema(self) -> Schema:
        return {"description": self.doc, **self._schema()} if self.doc else self._schema()

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        raise NotImplementedError

    def _schema(self) -> Schema:
        raise NotImplementedError

    def _mismatch(self, node: Node, name: str, remedy: str = "") -> WrongValueError:
        remedy = remedy or f"Write {self.wanted} there."
        if not isinstance(node, Scalar):
            found = "a list" if isinstance(node, Sequence) else "keys with values"
            return WrongValueError(f"`{name}` takes {self.wanted}, not {found}", remedy)
        if not node.text.strip():
            return WrongValueError(f"`{name}` has no value", f"{remedy} Text that starts with # needs quotes.")
        return WrongValueError(f"`{name}` takes {self.wanted}, not {shown(node.text)}", remedy)

    def _bare(self, node: Node, name: str) -> str:
        """Return the text of a number or a flag, which must have no quotes."""
        if not isinstance(node, Scalar):
            raise self._mismatch(node, name)
        if node.style:
            raise self._mismatch(node, name, f"Write {self.wanted} there, without quotes.")
        return node.text


class Prose(Shape):
    """Text for people, in which an undecodable byte harms nothing."""

    wanted = "text"

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        if isinstance(node, Mapping):
            raise self._mismatch(node, name, "Put quotes around text that holds `: ` or starts with `{`.")
        if isinstance(node, Sequence) or not node.text.strip():
            raise self._mismatch(node, name)
        return node.text.rstrip("\n")

    def _schema(self) -> Schema:
        # Editors read `no` and `1.10` as a flag and a number; the loader keeps them as text.
        return {"type": ["string", "number", "boolean"], "pattern": r"\S"}


class TextShape(Prose):
    """Text that is matched or run."""

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        text = super()._convert(node, name, report)
        if REPLACEMENT_CHARACTER in text:
            raise WrongValueError(f"`{name}`: {shown(text)} holds a byte that is not UTF-8", "Save the file as UTF-8.")
        return text


class Pattern(TextShape):
    wanted = "a path pattern"

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        text = super()._convert(node, name, report)
        if any(char < " " for char in text):
            raise WrongValueError(
                f"the pattern {shown(ascii(text)[1:-1])} holds a line break or another control character",
                "Give each pattern its own list item, and write / between folders: in double quotes \\ is an escape.",
            )
        if isinstance(node, Scalar) and not node.style and ", " in re.sub(r"\{.*\}", "", text):
            raise WrongValueError(
                f"{shown(text)} is read as one pattern", "Write a list as [a, b], or quote a name that holds a comma."
            )
        if cause := pattern_error(text):
            raise WrongValueError(f"the pattern {shown(text)} cannot be used: {cause}", "Correct it or remove it.")
        return text


class Regex(TextShape):
    wanted = "a regular expression"

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        text = super()._convert(node, name, report)
        if "\b" in text:
            raise WrongValueError(f"`{name}`: in double quotes \\b is a backspace", "Use single quotes.")
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(text)
        except (re.error, OverflowError, RecursionError) as error:
            raise WrongValueError(
                f"`{name}` is not a regular expression: {error}", "Put \\ before a character that is meant literally."
            ) from error
        return text


class Choice(Shape):
    def __init__(self, *values: str, doc: str = "") -> None:
        super().__init__(doc)
        self.values = values
        self.wanted = "one of " + ", ".join(values)

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        if isinstance(node, Scalar) and node.text in self.values:
            return node.text
        raise self._mismatch(node, name, did_you_mean(node.text, self.values) if isinstance(node, Scalar) else "")

    def _schema(self) -> Schema:
        return {"enum": list(self.values)}


class Flag(Shape):
    wanted = "true or false"

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        flag = _FLAGS.get(self._bare(node, name).lower())
        if flag is None:
            raise self._mismatch(node, name)
        return flag

    def _schema(self) -> Schema:
        return {"type": "boolean"}


class Number(Shape):
    _noun = "a number"
    _type = "number"

    def __init__(self, doc: str = "", check: Check | None = None, minimum: float | None = None) -> None:
        super().__init__(doc, check)
        self.minimum = minimum
        self.wanted = self._noun if minimum is None else f"{self._noun}, {minimum} or more"

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        try:
            number = self._parse(self._bare(node, name))
            usable = math.isfinite(number) and (self.minimum is None or number >= self.minimum)
        except (ValueError, OverflowError):
            usable = False
        if not usable:
            raise self._mismatch(node, name)
        return number

    def _parse(self, text: str) -> float:
        return int(text) if text.lstrip("+-").isdigit() else float(text)

    def _schema(self) -> Schema:
        return {"type": self._type} if self.minimum is None else {"type": self._type, "minimum": self.minimum}


class Count(Number):
    _noun = "a whole number"
    _type = "integer"

    def __init__(self, doc: str = "", check: Check | None = None, minimum: int = 0) -> None:
        super().__init__(doc, check, minimum)

    def _parse(self, text: str) -> float:
        return int(text)


class VersionShape(Count):
    """A version number. Other tools' files put theirs in quotes, so that is accepted too."""

    def _bare(self, node: Node, name: str) -> str:
        return node.text if isinstance(node, Scalar) else super()._bare(node, name)

    def _schema(self) -> Schema:
        return {**super()._schema(), "type": ["integer", "string"], "pattern": "^1$"}


class ListShape(Shape):
    """A list. A single value counts as a list of one, and no value as an empty list unless `filled` is set."""

    def __init__(self, item: Shape, doc: str = "", check: Check | None = None, filled: bool = False) -> None:
        super().__init__(doc, check)
        self.item = item
        self.filled = filled

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        items = _as_items(node)
        if self.filled and not items:
            raise WrongValueError(
                f"`{name}` is empty", f"Write {self.item.wanted} there. Text that starts with # needs quotes."
            )
        values = [self._item(item, name, report) for item in items]
        return [value for value in values if value is not None]

    def _item(self, node: Node, name: str, report: ProblemCollector) -> Any:
        if isinstance(node, Scalar) and node.wrapped and not node.style and " - " in node.text:
            cause = f"a list item is indented too far, so {shown(node.text)} is read as one item"
            report.error(node.line, cause, "Put every `-` of a list in the same column.")
            return None
        return self.item.read(node, name, report)

    def _schema(self) -> Schema:
        item = self.item.schema()
        if self.filled:
            return {"anyOf": [{"type": "array", "items": item, "minItems": 1}, item]}
        return {"anyOf": [{"type": "array", "items": item}, item, {"type": "null"}]}


class _Keyed(Shape):
    wanted = "keys with values"

    def _pairs(self, node: Node, name: str, example: str) -> list[tuple[Scalar, Node]]:
        if isinstance(node, Mapping):
            return node.pairs
        if _is_nothing(node):
            return []
        raise self._mismatch(node, name, f"Write it as `{example}: ...`, with a space after the colon.")


class TableShape(_Keyed):
    """A mapping whose keys the user chooses, each with a value of the same shape."""

    def __init__(self, value: Shape, doc: str = "", check: Check | None = None, key: TextShape | None = None) -> None:
        super().__init__(doc, check)
        self.value = value
        self.key = key or TextShape()

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        table = {}
        for key, item in self._pairs(node, name, "NAME"):
            label = self.key.read(key, name, report)
            value = self.value.read(item, key.text, report)
            if label is not None and value is not None:
                table[label] = value
        return table

    def _schema(self) -> Schema:
        keys = self.key.schema()
        return {"type": ["object", "null"], "propertyNames": keys, "additionalProperties": self.value.schema()}


class RecordShape(_Keyed):
    """A mapping with known keys. The result also has its location, as `_file` and `_line`."""

    def __init__(
        self,
        keys: dict[str, Shape],
        required: tuple[str, ...] = (),
        doc: str = "",
        check: Check | None = None,
        any_of: tuple[str, ...] = (),
    ) -> None:
        super().__init__(doc, check)
        self.keys = keys
        self.required = required
        self.any_of = any_of

    def _convert(self, node: Node, name: str, report: ProblemCollector) -> Any:
        record: dict[str, Any] = {"_file": report.file, "_line": node.line}
        meant = set()
        for key, item in self._pairs(node, name, next(iter(self.keys))):
            meant.add(key.text)
            if key.text not in self.keys:
                remedy = did_you_mean(key.text, self.keys) or f"The keys here are {', '.join(self.keys)}."
                report.error(key.line, f"unknown key {shown(key.text)} in `{name}`", remedy)
                meant.update(known for known in self.keys if f"`{known}`" in remedy)
            elif (value := self.keys[key.text].read(item, key.text, report)) is not None:
                record[key.text] = value
        self._report_missing(meant, node.line, name, report)
        return record if all(key in record for key in self.required) else None

    def _report_missing(self, given: set[str], line: int, name: str, report: ProblemCollector) -> None:
        for key in self.required:
            if key not in given:
                report.error(line, f"`{key}` is missing from `{name}`", f"Add it. {self.keys[key].doc}".rstrip())
        if self.any_of and given.isdisjoint(self.any_of):
            choices = " or ".join(f"`{key}`" for key in self.any_of)
            report.error(line, f"this entry of `{name}` has no effect", f"Add {choices}.")

    def _schema(self) -> Schema:
        schema: Schema = {
            "type": "object" if self.required or self.any_of else ["object", "null"],
            "properties": {key: shape.schema() for key, shape in self.keys.items()},
            "additionalProperties": False,
        }
        if self.required:
            schema["required"] = list(self.required)
        if self.any_of:
            schema["anyOf"] = [{"required": [key]} for key in self.any_of]
        return schema


def _as_items(node: Node) -> list[Node]:
    if isinstance(node, Sequence):
        return node.items
    return [] if _is_nothing(node) else [node]


def _is_nothing(node: Node) -> bool:
    return isinstance(node, Scalar) and node.is_nothing
