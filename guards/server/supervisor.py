"""The server's first process: it loads the code, forks the workers, and decides when to end."""

from __future__ import annotations

import contextlib
import gc
import glob
import mmap
import os
import signal
import socket
import time

from guards.hooks.dispatch import preload
from guards.server import sandbox
from guards.server.activity_watcher import ActivityWatcher
from guards.server.address import Address
from guards.server.source_watch import SourceWatch
from guards.server.worker import Worker

WORKERS = 4
IDLE_SECONDS = 30 * 60
UNUSED_SECONDS = 5 * 60  # a sandbox that is made anew for each command never calls twice
_TICK_SECONDS = 0.5
_TICKS_BETWEEN_SCANS = 10


def serve(started: float, folder: str, name: str, lock: str, home: str) -> None:
    """Run the server. `started` is the time before the first import, and `lock` an already locked descriptor."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])  # whatever the host had blocked or ignored
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    os.set_inheritable(int(lock), False)
    preload()
    sources = SourceWatch()
    if sandbox.may_serve() and not sources.written_since(started):
        Supervisor(Address(folder, name), int(lock), home, sources).run()


class Supervisor:
    def __init__(self, address: Address, lock: int, home: str, sources: SourceWatch) -> None:
        self._pid = os.getpid()
        self._address = address
        self._lock = lock
        self._needed_folders = list(filter(os.path.isdir, [home]))
        self._workers: set[int] = set()
        self._was_asked = mmap.mmap(-1, 1)  # shared with the workers
        self._idle_at = time.monotonic() + UNUSED_SECONDS
        self._lifeline, self._lifeline_end = os.pipe()
        self._sources = sources
        self._activity = ActivityWatcher()
        self._listener = _listen(address)
        self._socket_id = os.stat(address.socket).st_ino

    def run(self) -> None:
        gc.freeze()  # a collection in a worker would copy every page that it shares
        gc.enable()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        ticks = 0
        try:
            while self._should_continue(scan=ticks % _TICKS_BETWEEN_SCANS == 0):
                self._replace_workers()
                self._activity.run(_TICK_SECONDS)
                ticks += 1
        except KeyboardInterrupt:
            pass
        finally:
            self._shut_down()

    def _should_continue(self, scan: bool) -> bool:
        if self._was_asked[0]:
            self._was_asked[0] = 0
            self._idle_at = time.monotonic() + IDLE_SECONDS
        if time.monotonic() > self._idle_at or not all(map(os.path.isdir, self._needed_folders)):
            return False
        if self._sources.has_changed() or (scan and self._sources.differs_on_disk()):
            return False
        return self._owns_socket()

    def _owns_socket(self) -> bool:
        try:
            return os.stat(self._address.socket).st_ino == self._socket_id
        except OSError:
            return False

    def _replace_workers(self) -> None:
        self._workers = {pid for pid in self._workers if os.waitpid(pid, os.WNOHANG)[0] == 0}
        while len(self._workers) < WORKERS:
            pid = os.fork()
            if pid == 0:
                self._become_worker()
            self._workers.add(pid)

    def _become_worker(self) -> None:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.close(self._lock)
            os.close(self._lifeline_end)
            watch = self._activity.request
            Worker(self._pid, self._listener, self._lifeline, self._sources, self._note_request, watch).run()
        finally:
            os._exit(0)

    def _note_request(self) -> None:
        self._was_asked[0] = 1

    def _shut_down(self) -> None:
        """Release the socket and the lock at once, for the next server. Each worker finishes its request."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if self._owns_socket():
            for path in (*_links_to_socket(self._address), self._address.socket, self._address.lock):
                with contextlib.suppress(OSError):
                    os.unlink(path)
        self._listener.close()
        os.close(self._lock)
        os.close(self._lifeline_end)
        for pid in self._workers:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)
        os._exit(0)


def _links_to_socket(address: Address) -> list[str]:
    sockets = glob.glob(f"{glob.escape(address.folder)}/*.sock")
    return [path for path in sockets if os.path.islink(path) and os.readlink(path) == f"{address.name}.sock"]


def _listen(address: Address) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(address.socket)  # left by a server that was killed
    with contextlib.chdir(address.folder):  # the whole path may be too long for a socket
        listener.bind(os.path.basename(address.socket))
    listener.listen(128)
    listener.setblocking(False)
    os.chmod(address.socket, 0o600)
    return listener
