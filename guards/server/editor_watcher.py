"""A process of the server that samples people's editors, but only while some agent's command is open."""

from __future__ import annotations

import os
import select
import time
from contextlib import suppress

from guards.core.errors import GuardsError
from guards.system import state
from guards.tracking.attribution.editor_activity import SAMPLE_INTERVAL, EditorSampler
from guards.tracking.calls import SECOND
from guards.tracking.tracker import STATE_FILE

_CHECK_SECONDS = 0.5  # between two looks at whether calls are still open
_PIPE_BYTES = 1 << 16


def request(pipe: int, state_folder: str, home: str) -> None:
    """Ask for samples until the work tree has no open call. A full pipe must not hold up a hook."""
    with suppress(OSError):
        os.write(pipe, os.fsencode(f"{state_folder}\0{home}\0"))


def run(requests: int, lifeline: int) -> None:
    sampler = EditorSampler()
    homes: dict[str, str] = {}  # by state folder
    next_checks: dict[str, float] = {}
    while True:
        ready = select.select([requests, lifeline], [], [], SAMPLE_INTERVAL / SECOND if homes else None)[0]
        if lifeline in ready:
            return
        with suppress(OSError):
            sampler.sample(homes)  # so the first sample after a pause is logged nowhere
        fields = os.fsdecode(os.read(requests, _PIPE_BYTES)).split("\0") if ready else []
        for folder, home in zip(fields[::2], fields[1::2], strict=False):
            homes[folder] = home
            next_checks[folder] = time.monotonic() + _CHECK_SECONDS
        for folder in [folder for folder in homes if next_checks[folder] < time.monotonic()]:
            next_checks[folder] = time.monotonic() + _CHECK_SECONDS
            if not _has_open_calls(folder):
                del homes[folder], next_checks[folder]


def _has_open_calls(state_folder: str) -> bool:
    with suppress(OSError, GuardsError):
        return bool(state.load(f"{state_folder}/{STATE_FILE}").get("calls"))
    return False
