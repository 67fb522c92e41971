"""Samples people's editors, but only while some agent's command is open."""

from __future__ import annotations

import os
import select
import time
from contextlib import suppress

from guards.core.errors import GuardsError
from guards.system import state
from guards.system.editor_activity import SAMPLE_INTERVAL, SECOND, EditorSampler

_PIPE_BYTES = 1 << 16


class EditorWatcher:
    """The supervisor runs it between its other duties. Workers reach it through a pipe."""

    def __init__(self) -> None:
        self._requests, self._requests_end = os.pipe()
        os.set_blocking(self._requests_end, False)  # a full pipe must not hold up a hook
        self._sampler = EditorSampler()
        self._homes: dict[str, str] = {}  # by state file
        self._requested: set[str] = set()  # those that were asked for lately; their calls may not be saved yet

    def request(self, state_file: str, home: str) -> None:
        """Ask for samples until the work tree has no open call."""
        with suppress(OSError):
            os.write(self._requests_end, os.fsencode(f"{state_file}\0{home}\0"))

    def run(self, seconds: float) -> None:
        wanted = {file for file in self._homes if file in self._requested or _has_open_calls(file)}
        self._homes = {file: self._homes[file] for file in wanted}
        self._requested.clear()
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            timeout = SAMPLE_INTERVAL / SECOND if self._homes else left
            ready = select.select([self._requests], [], [], timeout)[0]
            if (ready or self._homes) and not self._sampler.is_fresh:
                with suppress(OSError):
                    self._sampler.sample(self._homes)  # so the first sample after a pause is logged nowhere
            if ready:
                self._read_requests()

    def _read_requests(self) -> None:
        fields = os.fsdecode(os.read(self._requests, _PIPE_BYTES)).split("\0")
        homes = dict(zip(fields[::2], fields[1::2], strict=False))
        self._homes |= homes
        self._requested |= homes.keys()


def _has_open_calls(state_file: str) -> bool:
    with suppress(OSError, GuardsError):
        return bool(state.LastLineFile(state_file).load(has_lock=False).get("calls"))
    return False
