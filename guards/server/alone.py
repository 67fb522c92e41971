"""A hook that no server has answered is judged in a process of its own."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from guards.hooks.dispatch import LONGEST, respond
from guards.server import client
from guards.server.address import Address, start_server
from guards.server.protocol import printed
from guards.system.git import forget_repository_variables
from guards.system.invocation import Invocation


def judge(arguments: list[str], stdin: bytes, waited: float) -> None:
    """Exit with the answer, and leave a server behind for the next call."""
    os.environ.pop(client.WAITED, None)
    invocation = replace(Invocation.of_this_process(), arguments=tuple(arguments))
    if waited >= 1 and arguments[1] not in client.COMMIT_HOOKS:
        invocation = replace(invocation, deadline=time.monotonic() + max(1, LONGEST - waited))
    if arguments[1] == "pre-push":
        forget_repository_variables(os.environ)
    reply = respond(invocation, stdin)
    if client.uses_server(arguments[1]) and not invocation.is_probe:
        start_server(Address.of_this_process(), invocation.home)
    client.leave(reply.code, printed(reply.stdout), printed(reply.stderr))
