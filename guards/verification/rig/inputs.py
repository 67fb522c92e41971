"""Runs a rig's `inputs` command, which generates states from a seed."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from guards.core.errors import GuardsError
from guards.system import subprocesses
from guards.verification import pipelines
from guards.verification.rig.settings import Rig
from guards.verification.rig.values import Json

SEED_VARIABLE = "GUARDS_SEED"


@dataclass(frozen=True)
class GeneratedInput:
    state: Json
    seed: int


def generated(rig: Rig, seeds: Iterable[int], root: str, env: Mapping[str, str]) -> list[GeneratedInput]:
    """Return the distinct states for all seeds, shortest first, so that the first mismatch is the easiest to read."""
    found: dict[str, GeneratedInput] = {}
    for seed in seeds:
        for state in _states(rig, root, {**env, SEED_VARIABLE: str(seed)}):
            found.setdefault(json.dumps(state), GeneratedInput(state, seed))
    return [found[text] for text in sorted(found, key=len)]


def _states(rig: Rig, root: str, env: Mapping[str, str]) -> list[Json]:
    done = subprocesses.run(pipelines.with_pipefail(rig.inputs), root, rig.timeout, env=env)
    if done.timed_out:
        raise GuardsError(f"`inputs` did not end within {rig.timeout:g} seconds")
    if done.cut:
        raise GuardsError("`inputs` printed more than 64 MB")
    if done.code:
        raise GuardsError(f"`inputs` exited with {done.code}: {done.last_line()}")
    states = [_state(line, number) for number, line in enumerate(done.out.split("\n"), 1) if line.strip()]
    if not states:
        raise GuardsError("`inputs` printed no state")
    return states


def _state(line: str, number: int) -> Json:
    try:
        state: Json = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise GuardsError(f"line {number} of `inputs` is not JSON (text needs quotes): {line[:200]}") from error
    return state
