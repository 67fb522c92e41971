"""Judges a hook in this process, when no server has answered."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from guards.hooks.dispatch import DEADLINE_SECONDS, respond
from guards.server import client
from guards.server.address import Address, start_server
from guards.server.protocol import encode_line
from guards.system.git import forget_repository_variables
from guards.system.invocation import Invocation


def answer_and_exit(arguments: list[str], stdin: bytes, waited: float) -> None:
    """Exit with the answer, and leave a server behind for the next call."""
    os.environ.pop(client.WAITED, None)
    invocation = replace(Invocation.of_this_process(), arguments=tuple(arguments))
    if waited >= 1 and arguments[1] not in client.COMMIT_HOOKS:
        invocation = replace(invocation, deadline=time.monotonic() + max(1, DEADLINE_SECONDS - waited))
    if arguments[1] == "pre-push":
        forget_repository_variables(os.environ)
    address = Address.of_this_process()
    if client.uses_server(arguments[1]) and address.is_locked():
        from guards.server import control  # with psutil

        control.kill_if_suspended(address)  # first, as it may hold a repository's lock
    reply = respond(invocation, stdin)
    if client.uses_server(arguments[1]) and not invocation.is_probe:
        start_server(address, invocation.home)
    client.exit_now(reply.code, encode_line(reply.stdout), encode_line(reply.stderr))
