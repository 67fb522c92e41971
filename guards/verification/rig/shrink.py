"""Shrinks an input on which subject and oracle differ, by removing list items and characters."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress

from guards.verification.rig.localize import AdapterPair
from guards.verification.rig.protocol import NoAnswerError
from guards.verification.rig.values import Json

MAX_SECONDS = 20.0
MAX_RESTARTS = 30


def shrink(
    state: Json,
    still_fails: Callable[[AdapterPair, Json], bool],
    start_adapters: Callable[[], AbstractContextManager[AdapterPair]],
) -> Json:
    """Return the smallest state found that still fails. A candidate that crashes an adapter is skipped."""
    deadline = time.monotonic() + MAX_SECONDS
    candidates = _smaller(state)
    for _ in range(MAX_RESTARTS):
        with suppress(NoAnswerError), start_adapters() as pair:
            while (candidate := next(candidates, None)) is not None and time.monotonic() < deadline:
                if still_fails(pair, candidate):
                    state = candidate
                    candidates = _smaller(state)
            break
    return state


def _smaller(value: Json) -> Iterator[Json]:
    """Yield versions with one part removed, the largest cuts first. Keys and numbers stay, so most are valid input."""
    if isinstance(value, str):
        yield from (value[:start] + value[end:] for start, end in _cuts(len(value)))
    elif isinstance(value, list):
        yield from (value[:start] + value[end:] for start, end in _cuts(len(value)))
        for index, item in enumerate(value):
            yield from ([*value[:index], smaller, *value[index + 1 :]] for smaller in _smaller(item))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from ({**value, key: smaller} for smaller in _smaller(item))


def _cuts(length: int) -> Iterator[tuple[int, int]]:
    """Yield halves, then quarters, down to single items. The whole is never cut: empty input often differs anyway."""
    size = length // 2
    while size:
        yield from ((start, start + size) for start in range(0, length, size))
        size //= 2
