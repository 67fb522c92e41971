"""Samples processes and writes the activity log, but only while some agent's command is open."""

from __future__ import annotations

import json
import os
import select
import time
from contextlib import suppress

from guards.core.errors import GuardsError
from guards.server.sampler import ProcessSampler
from guards.system import state
from guards.system.activity import SAMPLE_INTERVAL, ActivityLog, Span, WatchRequest
from guards.system.files import SECOND

_PIPE_BYTES = 1 << 16


class ActivityWatcher:
    """Samples while calls are open. The supervisor runs it between its other duties; workers reach it by a pipe."""

    def __init__(self) -> None:
        self._requests, self._requests_end = os.pipe()
        os.set_blocking(self._requests_end, False)  # a full pipe must not hold up a hook
        self._sampler = ProcessSampler()
        self._calls: set[WatchRequest] = set()
        self._new_calls: set[WatchRequest] = set()  # they may not be in their state file yet
        self._unwritten: dict[str, Span] = {}  # by state file: the latest span, which may still grow
        self._last_sample = 0  # when it began; 0 after a pause

    def request(self, request: WatchRequest) -> None:
        with suppress(OSError):
            os.write(self._requests_end, json.dumps(request).encode() + b"\n")

    def run(self, seconds: float) -> None:
        self._forget_ended_calls()
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            is_due_in = max(0, self._last_sample + SAMPLE_INTERVAL - time.time_ns())
            timeout = min(is_due_in, SAMPLE_INTERVAL) / SECOND if self._calls else left
            requests = self._read_requests() if select.select([self._requests], [], [], timeout)[0] else []
            self._new_calls |= {each for each in requests if each.key}
            self._calls |= self._new_calls
            waited_for = {each.state_file for each in requests if not each.key}
            if self._calls and (waited_for or not requests or not is_due_in):
                with suppress(OSError):
                    self._sample()
            for state_file in waited_for:
                self._write(state_file)
        for state_file in list(self._unwritten):
            self._write(state_file)

    def _read_requests(self) -> list[WatchRequest]:
        with suppress(ValueError):  # a line longer than PIPE_BUF may be cut short
            return [WatchRequest(*json.loads(line)) for line in os.read(self._requests, _PIPE_BYTES).splitlines()]
        return []

    def _forget_ended_calls(self) -> None:
        keys = {file: _open_calls(file) for file in {call.state_file for call in self._calls}}
        self._calls = {call for call in self._calls if call.key in keys[call.state_file]} | self._new_calls
        self._new_calls = set()
        if not self._calls:
            self._last_sample = 0

    def _sample(self) -> None:
        since = self._last_sample
        self._last_sample = time.time_ns()
        sample = self._sampler.sample(self._calls)
        if not since:
            return  # it covers the whole pause
        now = time.time_ns()
        for state_file, latest in {call.state_file: call for call in self._calls}.items():
            keys = {call.key for call in self._calls if call.state_file == state_file}
            levels: dict[str, int] = {key: level for key, level in sample.levels.items() if key in keys}
            edited = sample.edited_files.get(latest.home)
            in_tree = sorted(place for place in edited or () if place.startswith(latest.root + "/"))
            self._extend(state_file, Span(since, now, edited is not None, in_tree, levels))

    def _extend(self, state_file: str, span: Span) -> None:
        last = self._unwritten.get(state_file)
        if last and last._replace(start=span.start, end=span.end) == span:
            span = span._replace(start=last.start)
        else:
            self._write(state_file)
        self._unwritten[state_file] = span

    def _write(self, state_file: str) -> None:
        span = self._unwritten.pop(state_file, None)
        if span and os.path.exists(state_file):  # the repository may have been deleted
            with suppress(OSError):
                ActivityLog(os.path.dirname(state_file)).add(span)


def _open_calls(state_file: str) -> set[str]:
    with suppress(OSError, GuardsError, *state.CORRUPTION_ERRORS):
        return {call["key"] for call in state.LastLineFile(state_file).load(has_lock=False).get("calls", ())}
    return set()
