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
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from guards.hooks.dispatch import respond
from guards.server import client, protocol, sandbox
from guards.server.source_watch import SourceWatch
from guards.system.activity import WatchRequest

# Python seldom gives memory back, so a worker that has grown by this is replaced.
_MAX_GROWTH_BYTES = 48 * 2**20
_SOCKET_TIMEOUT = struct.pack("ll", 2, 0)  # a struct timeval


class Worker:
    """Answers hooks until the supervisor ends or it has grown too large.

    `lifeline` is a pipe that closes when the process `supervisor` ends, in whatever way.
    """

    def __init__(
        self,
        supervisor: int,
        listener: socket.socket,
        lifeline: int,
        sources: SourceWatch,
        note_request: Callable[[], None],
        watch_activity: Callable[[WatchRequest], None],
    ) -> None:
        self._supervisor = supervisor
        self._listener = listener
        self._lifeline = lifeline
        self._sources = sources
        self._note_request = note_request
        self._watch_activity = watch_activity
        self._pid = os.getpid()
        self._niceness = os.getpriority(os.PRIO_PROCESS, 0)
        self._connection: socket.socket | None = None

    def run(self) -> None:
        signal.signal(signal.SIGIO, self._exit_if_hung_up)
        wait = self._waiter()
        max_memory = _peak_memory() + _MAX_GROWTH_BYTES
        while _peak_memory() < max_memory:
            if self._lifeline in dict(wait()):
                return
            # Another worker was quicker, the client has gone, or the request is invalid. The client then falls back.
            with suppress(OSError, ValueError), self._listener.accept()[0] as connection:
                self._serve(connection)

    def _waiter(self) -> Callable[[], list[tuple[int, int]]]:
        if sys.platform == "linux":
            # Wakes only the first idle worker, so that one worker's caches stay warm.
            events = select.epoll()
            events.register(self._listener, select.EPOLLIN | select.EPOLLEXCLUSIVE)
        else:
            events = select.poll()
            events.register(self._listener, select.POLLIN)
        events.register(self._lifeline, select.POLLIN)
        return events.poll

    def _serve(self, connection: socket.socket) -> None:
        pid, user = client.peer_of(connection)
        if user != os.geteuid() or not sandbox.is_shared_with(pid) or self._sources.has_changed():
            return
        if os.getpriority(os.PRIO_PROCESS, pid) < self._niceness:
            # Only root can lower its niceness again, so the server ends, and this caller starts the next.
            os.kill(self._supervisor, signal.SIGTERM)
            return
        if sys.platform != "linux":
            connection.setblocking(True)  # elsewhere it inherits the listener's mode
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _SOCKET_TIMEOUT)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, _SOCKET_TIMEOUT)
        request = protocol.read_request(client.receive_all(connection), pid)
        self._watch_for_hang_up(connection)
        try:
            connection.sendall(protocol.encode_acceptance(self._pid))  # fails if the client has stopped waiting
            self._note_request()
            os.umask(request.umask)
            reply = respond(replace(request.invocation, watch_activity=self._watch_activity), request.stdin)
        finally:
            self._connection = None
        stdout, stderr = protocol.encode_line(reply.stdout), protocol.encode_line(reply.stderr)
        connection.sendall(protocol.encode_answer(reply.code, stdout, stderr))

    def _watch_for_hang_up(self, connection: socket.socket) -> None:
        """Ask for SIGIO when the client goes. Not on macOS, which reports a hang-up once the request is sent."""
        if sys.platform == "linux":
            self._connection = connection
            fcntl.fcntl(connection, fcntl.F_SETOWN, self._pid)
            fcntl.fcntl(connection, fcntl.F_SETFL, os.O_ASYNC)

    def _exit_if_hung_up(self, *_: object) -> None:
        """Exit if the host has killed the hook, whose records would otherwise arrive after those of the next call."""
        if self._connection:
            hang_up = select.poll()
            hang_up.register(self._connection, select.POLLHUP)
            if hang_up.poll(0):
                os._exit(0)


def _peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
