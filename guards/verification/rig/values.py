"""Compares JSON values, and names the fields in which they differ."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

Json: TypeAlias = "None | bool | int | float | str | list[Json] | dict[str, Json]"

_ABSENT = "nothing"
MAX_VALUE_LENGTH = 120
MAX_STATE_LENGTH = 400
CONTEXT_LENGTH = 30  # letters shown before the first one in which two long texts differ
MAX_RELATIVE_ERROR = 1e-9  # from 1e7 on, neighbouring floats are further apart than a usual tolerance


@dataclass(frozen=True)
class FieldDifference:
    """One field in which two values differ. Both sides are shortened JSON, for display."""

    field: str  # such as `lines[3].total`; empty for the whole value
    subject: str
    oracle: str


def same(one: Json, other: Json, tolerance: float = 0) -> bool:
    return next(differences(one, other, tolerance), None) is None


def differences(subject: Json, oracle: Json, tolerance: float = 0, field: str = "") -> Iterator[FieldDifference]:
    if isinstance(subject, list) and isinstance(oracle, list):
        yield from _of_members(_items(field, subject), _items(field, oracle), tolerance)
    elif isinstance(subject, dict) and isinstance(oracle, dict):
        yield from _of_members(_fields(field, subject), _fields(field, oracle), tolerance)
    elif isinstance(subject, str) and isinstance(oracle, str):
        if subject != oracle:
            yield _of_texts(field, subject, oracle)
    elif not _same_scalar(subject, oracle, tolerance):
        yield FieldDifference(field, brief(subject), brief(oracle))


def _items(field: str, value: list[Json]) -> dict[str, Json]:
    return {f"{field}[{index}]": item for index, item in enumerate(value)}


def _fields(field: str, value: dict[str, Json]) -> dict[str, Json]:
    return {_joined(field, key): item for key, item in value.items()}


def _joined(field: str, key: str) -> str:
    if not key.isidentifier():
        return f"{field}[{json.dumps(key, ensure_ascii=False)}]"
    return f"{field}.{key}" if field else key


def _of_members(subject: dict[str, Json], oracle: dict[str, Json], tolerance: float) -> Iterator[FieldDifference]:
    for field in oracle | subject:
        if field not in subject:
            yield FieldDifference(field, _ABSENT, brief(oracle[field]))
        elif field not in oracle:
            yield FieldDifference(field, brief(subject[field]), _ABSENT)
        else:
            yield from differences(subject[field], oracle[field], tolerance, field)


def _of_texts(field: str, subject: str, oracle: str) -> FieldDifference:
    start = len(os.path.commonprefix([subject, oracle])) - CONTEXT_LENGTH
    if start <= 0 or max(len(subject), len(oracle)) < MAX_VALUE_LENGTH:
        return FieldDifference(field, brief(subject), brief(oracle))
    return FieldDifference(field, brief("..." + subject[start:]), brief("..." + oracle[start:]))


def _same_scalar(one: Json, other: Json, tolerance: float) -> bool:
    if isinstance(one, bool) or isinstance(other, bool):  # to Python, true equals 1
        return one is other
    if isinstance(one, int | float) and isinstance(other, int | float):
        return _same_number(one, other, tolerance)
    return one == other


def _same_number(one: float, other: float, tolerance: float) -> bool:
    if not (_is_finite(one) and _is_finite(other)):
        return repr(one) == repr(other)  # NaN does not equal itself
    if one == other or not tolerance:
        return one == other
    allowed = Fraction(str(tolerance))
    if isinstance(one, float) or isinstance(other, float):
        allowed = max(allowed, abs(Fraction(other)) * Fraction(min(tolerance, MAX_RELATIVE_ERROR)))
    # By their digits, so that 1.1 and 1.0 are 0.1 apart, and a huge whole number does not overflow.
    return abs(Fraction(str(one)) - Fraction(str(other))) <= allowed


def _is_finite(number: float) -> bool:
    return isinstance(number, int) or math.isfinite(number)


def brief(value: Json) -> str:
    return truncate(json.dumps(value, ensure_ascii=False), MAX_VALUE_LENGTH)


def brief_state(state: Json) -> str:
    """Format a state as `guards rig ask` accepts it."""
    if isinstance(state, str) and state.strip():
        return truncate(state, MAX_STATE_LENGTH)
    return truncate(json.dumps(state, ensure_ascii=False), MAX_STATE_LENGTH)


def truncate(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text)} characters)"
