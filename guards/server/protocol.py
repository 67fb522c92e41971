"""The server's side of what goes over the socket. docs/internals.md describes it."""

from __future__ import annotations

import os
import struct
from typing import NamedTuple

from guards.system.invocation import Invocation


class HookRequest(NamedTuple):
    invocation: Invocation
    umask: int
    stdin: bytes


def read_request(data: bytes, pid: int) -> HookRequest:
    """Parse what a client has sent. Raises ValueError if it is not a request."""
    first, second, umask, cwd, rest = data.split(b"\0", 4)
    argument_count = int(first)
    field_count = argument_count + int(second)
    stdin = rest.split(b"\0", field_count)[-1]
    *fields, _ = os.fsdecode(rest[: len(rest) - len(stdin)]).split("\0")
    if len(fields) != field_count:
        raise ValueError("the request is cut short")
    environ: dict[str, str] = {}
    for variable in fields[argument_count:]:
        name, is_assigned, value = variable.partition("=")
        if name and is_assigned:
            environ.setdefault(name, value)
    invocation = Invocation(tuple(fields[:argument_count]), environ, os.fsdecode(cwd), pid)
    return HookRequest(invocation, int(umask), stdin)


def encode_acceptance(worker: int) -> bytes:
    return struct.pack("!I", worker)


def encode_answer(code: int, stdout: bytes, stderr: bytes) -> bytes:
    return struct.pack("!III", code, len(stdout), len(stderr)) + stdout + stderr


def encode_line(text: str) -> bytes:
    if not text:
        return b""
    return text.encode(errors="backslashreplace") + b"\n"
