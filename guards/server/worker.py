"""A worker answers one request at a time, in its own process."""

from __future__ import annotations

import fcntl
import os
import resource
import select
import signal
import socket
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from guards.hooks.dispatch import respond
from guards.server import client, protocol, sandbox
from guards.server.source_watch import SourceWatch

_MAX_GROWTH_BYTES = (
    48 * 2**20
)  # Python seldom gives memory back, so a worker that has grown by this makes way for a new one
_SOCKET_TIMEOUT = struct.pack("ll", 2, 0)  # a struct timeval


@dataclass(frozen=True)
class Worker:
    supervisor: int  # its process id
    listener: socket.socket
    lifeline: int  # a pipe that closes when the server ends, in whatever way
    sources: SourceWatch
    note_request: Callable[[], None]

    def run(self) -> None:
        wait = self._waiter()
        max_memory = _peak_memory() + _MAX_GROWTH_BYTES
        while _peak_memory() < max_memory:
            if self.lifeline in dict(wait()):
                return
            # Another worker was quicker, the client has gone, or the request is invalid. The client then falls back.
            with suppress(OSError, ValueError), self.listener.accept()[0] as connection:
                self._serve(connection)

    def _waiter(self) -> Callable[[], list[tuple[int, int]]]:
        if sys.platform == "linux":
            # Wakes only the first idle worker, so that one worker's caches stay warm.
            events = select.epoll()
            events.register(self.listener, select.EPOLLIN | select.EPOLLEXCLUSIVE)
        else:
            events = select.poll()
            events.register(self.listener, select.POLLIN)
        events.register(self.lifeline, select.POLLIN)
        return events.poll

    def _serve(self, connection: socket.socket) -> None:
        pid, user = client.peer_of(connection)
        if user != os.geteuid() or not sandbox.is_shared_with(pid) or self.sources.have_changed():
            return
        if os.getpriority(os.PRIO_PROCESS, pid) < os.getpriority(os.PRIO_PROCESS, 0):
            # Only root can lower its niceness again, so the server ends, and this caller starts the next.
            os.kill(self.supervisor, signal.SIGTERM)
            return
        if sys.platform != "linux":
            connection.setblocking(True)  # elsewhere it inherits the listener's mode
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _SOCKET_TIMEOUT)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, _SOCKET_TIMEOUT)
        request = protocol.read_request(client.receive_all(connection), pid)
        with _ending_with_client(connection):
            connection.sendall(protocol.encode_acceptance(os.getpid()))  # fails if the client has stopped waiting
            self.note_request()
            os.umask(request.umask)
            reply = respond(request.invocation, request.stdin)
        connection.sendall(
            protocol.encode_answer(reply.code, protocol.encode_line(reply.stdout), protocol.encode_line(reply.stderr))
        )


@contextmanager
def _ending_with_client(connection: socket.socket) -> Iterator[None]:
    """Exit if the host kills the hook, whose records would otherwise arrive after those of the next call."""
    if sys.platform != "linux":  # macOS reports a hang-up as soon as the client has sent its request
        yield
        return

    def end_if_hung_up(*_: object) -> None:
        hang_up = select.poll()
        hang_up.register(connection, select.POLLHUP)
        if hang_up.poll(0):
            os._exit(0)

    signal.signal(signal.SIGIO, end_if_hung_up)
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(connection, fcntl.F_SETFL, os.O_ASYNC)
    try:
        yield
    finally:
        fcntl.fcntl(connection, fcntl.F_SETFL, 0)


def _peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
