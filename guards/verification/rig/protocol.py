"""Talks to a subject or an oracle: one JSON object a line, each way. docs/specs.md describes the protocol."""

from __future__ import annotations

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import IO

from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.system import subprocesses
from guards.verification.rig import values
from guards.verification.rig.values import Json

MAX_ANSWER_BYTES = 16 << 20
POLL_SECONDS = 0.1


class RigSide(StrEnum):
    SUBJECT = "subject"
    ORACLE = "oracle"


class NoAnswerError(GuardsError):
    """An adapter is missing or too slow, which says nothing about its code."""

    def __init__(self, side: RigSide, cause: str) -> None:
        super().__init__(f"the {side} {cause}")
        self.side = side


class AdapterError(NoAnswerError):
    """An adapter ran, and crashed or broke the protocol."""


@dataclass(frozen=True)
class RigAnswer:
    counts: dict[str, int] = field(default_factory=dict)
    value: Json = None
    has_value: bool = False  # as from a plain function, whose value may be null
    error: str | None = None  # it rejects the state

    @property
    def total(self) -> Json:
        if self.error is not None:
            return {"error": self.error}
        return self.value if self.has_value else sum(self.counts.values())

    def agrees(self, other: RigAnswer, tolerance: float) -> bool:
        """Whether two answers match. Any two errors do, since implementations word them differently."""
        if self.error is not None or other.error is not None:
            return self.error is not None and other.error is not None
        if self.counts != other.counts or self.has_value != other.has_value:
            return False
        return values.same(self.value, other.value, tolerance)


class RigAdapter:
    """A running subject or oracle."""

    def __init__(self, side: RigSide, process: subprocesses.Process, errors: IO[bytes], timeout: float) -> None:
        assert process.stdin and process.stdout
        self._side = side
        self._process = process
        self._requests = process.stdin.fileno()
        self._replies = process.stdout.fileno()
        self._errors = errors
        self._timeout = timeout
        self._received = b""
        os.set_blocking(self._requests, False)  # it may never read a large state

    def answer(self, state: Json, depth: int) -> RigAnswer:
        """Ask for a state's counts or value. An error is a valid answer."""
        reply = self._ask({"ask": "counts", "state": state, "depth": depth})
        if (error := _error_in(reply)) is not None:
            return RigAnswer(error=error)
        counts = _integer_counts(reply.get("counts", {}))
        if counts is None or not reply.keys() & {"counts", "value"}:
            raise AdapterError(self._side, f"gave neither whole `counts` nor a `value`: {values.brief(reply)}")
        has_value = reply.get("value") is not None or "counts" not in reply
        return RigAnswer(counts, reply.get("value"), has_value)

    def counts(self, state: Json, depth: int) -> RigAnswer:
        """Like `answer`, for a state that is known to be valid: an error raises AdapterError."""
        answer = self.answer(state, depth)
        if answer.error is not None:
            raise AdapterError(self._side, f"answered {values.brief_state(state)} with an error: {answer.error}")
        return answer

    def after(self, state: Json, branch: str) -> Json:
        reply = self._ask({"ask": "after", "state": state, "branch": branch})
        if "state" not in reply or _error_in(reply) is not None:
            place = f"after {branch} at {values.brief_state(state)}"
            raise AdapterError(self._side, f"gave no `state` {place}: {values.brief(reply)}")
        return reply["state"]

    def _ask(self, request: dict[str, Json]) -> dict[str, Json]:
        line = self._exchange(json.dumps(request))
        with suppress(ValueError, RecursionError):
            reply = json.loads(line)
            if isinstance(reply, dict):
                return reply
        raise AdapterError(self._side, f"printed a line that is no JSON object: {decode(line)[:200]}")

    def _exchange(self, request: str) -> bytes:
        unsent = request.encode() + b"\n"
        deadline = time.monotonic() + self._timeout
        while unsent or b"\n" not in self._received.lstrip():
            subprocesses.stop_if_cancelled()
            if time.monotonic() > deadline:
                raise NoAnswerError(self._side, f"gave no answer within {self._timeout:g} seconds")
            readable, writable, _ = select.select([self._replies], [self._requests] if unsent else [], [], POLL_SECONDS)
            if writable:
                unsent = self._send(unsent)
            if readable:
                self._receive(request)
        line, _, self._received = self._received.lstrip().partition(b"\n")
        return line

    def _send(self, data: bytes) -> bytes:
        """Write as much as the pipe takes, and return the rest."""
        try:
            return data[os.write(self._requests, data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:  # its exit code tells more
            return b""

    def _receive(self, request: str) -> None:
        chunk = os.read(self._replies, 1 << 16)
        if not chunk:
            raise self._exit_error(request)
        self._received += chunk
        if len(self._received) > MAX_ANSWER_BYTES:
            raise AdapterError(self._side, f"printed more than {MAX_ANSWER_BYTES >> 20} MB for one answer")

    def _exit_error(self, request: str) -> NoAnswerError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._errors.seek(0)
        last = decode(self._errors.read()).strip().rpartition("\n")[2][:300]
        code = self._process.returncode
        if code == subprocesses.CANNOT_CHECK:
            return NoAnswerError(self._side, f"cannot work here: {last}")
        if code in subprocesses.NOT_FOUND:
            return NoAnswerError(self._side, f"is missing: {last}")
        return AdapterError(self._side, f"ended without an answer to {request[:300]} (exit {code}): {last}")


def _error_in(reply: dict[str, Json]) -> str | None:
    """Return the reply's error, if it has one. A typed language prints `"error": null` beside a good answer."""
    error = reply.get("error")
    if error is None or error is False:
        return None
    return error if isinstance(error, str) else json.dumps(error)


def _integer_counts(given: Json) -> dict[str, int] | None:
    if not isinstance(given, dict):
        return None
    counts = {branch: count for branch, count in given.items() if type(count) is int}
    return counts if len(counts) == len(given) else None


@contextmanager
def start(side: RigSide, command: str, root: str, timeout: float, env: Mapping[str, str]) -> Iterator[RigAdapter]:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as errors,
        subprocesses.started(command, root, env=env, stdin=pipe, stdout=pipe, stderr=errors) as process,
    ):
        yield RigAdapter(side, process, errors, timeout)
