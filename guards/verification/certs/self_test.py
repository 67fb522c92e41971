"""Feeds the real judge one sound certificate, one broken in each way, and a truncated one.

The keys are written out again here. Taken from the judge, a key that it forgot would be forgotten by its test too.
"""

from __future__ import annotations

from typing import NamedTuple

from guards.verification.certs import judge

_SOUND = {
    "domain_size": 3,
    "control_expected": 3,
    "planted_count": 3,
    "refusal_checks": 3,
    "assertions": 3,
    "census_result": 0,
    "planted_unplanted": 0,
    "control_found": 3,
    "planted_found": 3,
}
# Each has exactly one fault, so that no other check can stand in for the one that it tests.
_WRONG_VALUES = {
    "domain_size is 0": {"domain_size": 0},
    "control_expected is 0": {"control_expected": 0, "control_found": 0},
    "planted_count is 0": {"planted_count": 0, "planted_found": 0},
    "refusal_checks is 0": {"refusal_checks": 0},
    "assertions is 0": {"assertions": 0},
    "census_result is 1": {"census_result": 1},
    "census_result is -1": {"census_result": -1},
    "planted_unplanted is 1": {"planted_unplanted": 1},
    "planted_unplanted is -1": {"planted_unplanted": -1},
    "control_found is too low": {"control_found": 2},
    "control_found is too high": {"control_found": 4},
    "planted_found is too low": {"planted_found": 2},
    "planted_found is too high": {"planted_found": 4},
}


class SelfTestCase(NamedTuple):
    name: str
    is_right: bool
    is_accepted: bool


def run() -> list[SelfTestCase]:
    is_accepted = _is_green(_text(_SOUND))
    cases = [SelfTestCase("sound", is_accepted, is_accepted)]
    for name, text in _broken().items():
        is_accepted = _is_green(text)
        cases.append(SelfTestCase(name, not is_accepted, is_accepted))
    return cases


def _is_green(text: str) -> bool:
    found = judge.find(text, "self-test")
    return bool(found) and not any(each.faults for each in found)


def _text(values: dict[str, int]) -> str:
    return "ABSENCE-CERT v1\n" + "".join(f"{key}={value}\n" for key, value in values.items())


def _broken() -> dict[str, str]:
    sound = _text(_SOUND)
    cases = {name: _text(_SOUND | wrong) for name, wrong in _WRONG_VALUES.items()}
    for key, value in _SOUND.items():
        cases[f"{key} is missing"] = sound.replace(f"{key}={value}\n", "")
        cases[f"{key} is repeated"] = f"{sound}{key}={value}\n"
    cases["a value is no integer"] = sound.replace("assertions=3", "assertions=3.5")
    return {**cases, "truncated": sound[:70], "no certificate": "all good\n"}
