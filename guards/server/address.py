"""The files of this installation's server, and starting it."""

from __future__ import annotations

import fcntl
import math
import os
import resource
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from guards.server import client

_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")  # some builds of Python cannot start without them
_INHERITED_LIMITS = {  # each with the least that a server needs
    resource.RLIMIT_FSIZE: ("file size", math.inf),
    resource.RLIMIT_CPU: ("processor time", math.inf),
    resource.RLIMIT_AS: ("memory", math.inf),
    resource.RLIMIT_DATA: ("memory", math.inf),
    resource.RLIMIT_NOFILE: ("open files", 256),
}


class Address(NamedTuple):
    folder: str
    name: str

    @classmethod
    def of_this_process(cls) -> Address:
        return cls(client.folder(), client.server_name())

    @property
    def socket(self) -> str:
        return f"{self.folder}/{self.name}.sock"

    @property
    def lock(self) -> str:
        """Locked for as long as the server lives, and holds its process id."""
        return f"{self.folder}/{self.name}.lock"

    def is_locked(self) -> bool:
        if not os.path.exists(self.lock) or not client.is_private(self.folder):
            return False
        try:
            with open(self.lock, "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False


def why_not_startable(address: Address) -> str:
    """Return why this process must not start a server, or "" if it may."""
    if os.path.lexists(address.folder) and not client.is_private(address.folder):
        return f"{address.folder} is not a folder of yours with mode 700."
    for limit, (name, needed) in _INHERITED_LIMITS.items():
        soft = resource.getrlimit(limit)[0]
        if soft != resource.RLIM_INFINITY and soft < needed:
            return f"A server would pass this process's limit on {name} on to every repository."
    try:
        socket.socket(socket.AF_UNIX).close()
    except OSError as error:
        return f"This process cannot open a socket ({error.strerror})."
    return ""


def start_server(address: Address, home: str) -> None:
    """Start one in the background, unless one runs or cannot. It ends if the folder `home` is removed."""
    with suppress(OSError):
        with suppress(FileExistsError):
            os.mkdir(address.folder, 0o700)
        if why_not_startable(address):
            return
        with open(address.lock, "ab", buffering=0) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # of many first calls, one gets past this line
            lock.truncate(0)
            lock.write(b"%d\n" % _spawn(address, lock.fileno(), home))


def _spawn(address: Address, lock: int, home: str) -> int:
    python = [sys.executable, "-X", "utf8", "-SEP"]
    kept = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
    server = subprocess.Popen(
        [*python, client.LAUNCHER, client.SERVE, address.folder, address.name, str(lock), home],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        cwd="/",
        env={"PATH": os.defpath, **kept},
        umask=0o022,
        start_new_session=True,
    )
    return server.pid
