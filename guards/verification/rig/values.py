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
_LONGEST_VALUE = 120
_LONGEST_STATE = 400
_LEAD = 30  # letters shown before the first one in which two long texts differ
_ROUNDING = 1e-9  # of a number's size: from 1e7 on, neighbouring floats are further apart than a usual tolerance


@dataclass(frozen=True)
class Difference:
    """Both sides are abridged JSON, for people."""

    field: str  # such as `lines[3].total`; empty for the whole value
    subject: str
    oracle: str


def same(one: Json, other: Json, tolerance: float = 0) -> bool:
    return next(differences(one, other, tolerance), None) is None


def differences(subject: Json, oracle: Json, tolerance: float = 0, field: str = "") -> Iterator[Difference]:
    if isinstance(subject, list) and isinstance(oracle, list):
        yield from _of_members(_items(field, subject), _items(field, oracle), tolerance)
    elif isinstance(subject, dict) and isinstance(oracle, dict):
        yield from _of_members(_fields(field, subject), _fields(field, oracle), tolerance)
    elif isinstance(subject, str) and isinstance(oracle, str):
        if subject != oracle:
            yield _of_texts(field, subject, oracle)
    elif not _same_scalar(subject, oracle, tolerance):
        yield Difference(field, brief(subject), brief(oracle))


def _items(field: str, value: list[Json]) -> dict[str, Json]:
    return {f"{field}[{index}]": item for index, item in enumerate(value)}


def _fields(field: str, value: dict[str, Json]) -> dict[str, Json]:
    return {_joined(field, key): item for key, item in value.items()}


def _joined(field: str, key: str) -> str:
    if not key.isidentifier():
        return f"{field}[{json.dumps(key, ensure_ascii=False)}]"
    return f"{field}.{key}" if field else key


def _of_members(subject: dict[str, Json], oracle: dict[str, Json], tolerance: float) -> Iterator[Difference]:
    for field in oracle | subject:
        if field not in subject:
            yield Difference(field, _ABSENT, brief(oracle[field]))
        elif field not in oracle:
            yield Difference(field, brief(subject[field]), _ABSENT)
        else:
            yield from differences(subject[field], oracle[field], tolerance, field)


def _of_texts(field: str, subject: str, oracle: str) -> Difference:
    start = len(os.path.commonprefix([subject, oracle])) - _LEAD
    if start <= 0 or max(len(subject), len(oracle)) < _LONGEST_VALUE:
        return Difference(field, brief(subject), brief(oracle))
    return Difference(field, brief("..." + subject[start:]), brief("..." + oracle[start:]))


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
        allowed = max(allowed, abs(Fraction(other)) * Fraction(min(tolerance, _ROUNDING)))
    # By their digits, so that 1.1 and 1.0 are 0.1 apart, and a huge whole number does not overflow.
    return abs(Fraction(str(one)) - Fraction(str(other))) <= allowed


def _is_finite(number: float) -> bool:
    return isinstance(number, int) or math.isfinite(number)


def brief(value: Json) -> str:
    return abridged(json.dumps(value, ensure_ascii=False), _LONGEST_VALUE)


def brief_state(state: Json) -> str:
    """As `guards rig ask` takes it."""
    if isinstance(state, str) and state.strip():
        return abridged(state, _LONGEST_STATE)
    return abridged(json.dumps(state, ensure_ascii=False), _LONGEST_STATE)


def abridged(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}... ({len(text)} characters)"
