"""Other processes: whether they live, and which have started lately."""

from __future__ import annotations

import os
import sys
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

from guards.core import roles
from guards.system import files

MAX_PROBED_PIDS = 50  # for more, listing /proc is quicker
# A shell marks all that it starts by setting its soft limit on file locks, which Linux ignores, to one of these.
MARKS = range(7_000_000_000, 8_100_000_000)
_RLIMIT_LOCKS = 10


class Counters(NamedTuple):
    cpu_time: int
    bytes_written: int  # into the page cache, by ended children too; a terminal, a pipe and tmpfs do not count


class ProcessInfo(NamedTuple):
    pid: int
    parent: int
    environ: dict[str, str]
    mark: int | None
    is_our_server: bool

    @property
    def is_an_agents(self) -> bool:
        """An IDE's terminal inherits some of Claude Code's markers, but never the session's id."""
        markers = [name for name in roles.MARKERS if not name.startswith(("CLAUDE", "AI_"))]
        return self.mark is not None or any(map(self.environ.get, [*markers, *roles.SESSION_VARIABLES]))


def mark_for(session: str) -> int:
    return MARKS[zlib.crc32(session.encode(errors="replace")) % len(MARKS)]


def add_mark_to(shell_init_file: str, session: str) -> None:
    """Append the line that sets the mark. Only Linux has that limit, and a missing mark only means less evidence."""
    line = f"\nulimit -S -x {mark_for(session)} 2>/dev/null || :\n".encode()
    with suppress(OSError):
        if sys.platform == "linux" and line not in (files.read(shell_init_file) or b""):
            with open(shell_init_file, "ab") as file:
                file.write(line)


def is_alive(pid: int) -> bool:
    import psutil  # costs as much as starting Python twice, and most calls have no other call open beside them

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except (psutil.NoSuchProcess, OSError, ValueError, OverflowError):
        return _answers_a_signal(pid)  # Linux without /proc
    except psutil.AccessDenied:
        return True


def _answers_a_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        return True
    return True


def pid_namespace() -> str:
    """Return the name of this PID namespace. A process id means something else in another one."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


def last_pid() -> int:
    """Return the id of the process that started last, or 0 where the system does not tell."""
    with suppress(OSError, ValueError, IndexError):
        return int((files.read("/proc/loadavg") or b"").split()[-1])
    return 0


def started_after(pid: int) -> list[ProcessInfo]:
    """Return the readable live processes that are newer than the one with that id."""
    newest = last_pid()
    if not pid or not newest:
        return []
    if 0 <= newest - pid <= MAX_PROBED_PIDS:
        ids = list(range(pid + 1, newest + 1))
    else:
        ids = [each for each in all_ids() if is_newer(each, pid, newest)]
    return list(filter(None, map(describe, ids)))


def is_newer(pid: int, than: int, newest: int) -> bool:
    """Whether a process started after another. Ids wrap around."""
    return than < pid <= newest if than <= newest else not newest < pid <= than


def all_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]


def name_of(pid: int) -> str:
    with suppress(OSError):
        return os.fsdecode(files.read(f"/proc/{pid}/comm") or b"").strip()
    return ""


def command_line(pid: int) -> str:
    """Return the process's arguments, each ended by NUL. A zombie has none."""
    with suppress(OSError):
        return os.fsdecode(files.read(f"/proc/{pid}/cmdline") or b"")
    return ""


def counters(pid: int) -> Counters | None:
    with suppress(OSError, ValueError, IndexError):
        written = (files.read(f"/proc/{pid}/io") or b"").partition(b"\nwrite_bytes:")[2].split()[0]
        clock = ~pid << 3 | 2  # what clock_getcpuclockid(3) returns, which Python lacks
        return Counters(time.clock_gettime_ns(clock), int(written))
    return None


def mark_of(pid: int) -> int | None:
    import resource  # Windows has none

    with suppress(OSError, ValueError):
        if sys.platform == "linux" and (limit := resource.prlimit(pid, _RLIMIT_LOCKS)[0]) in MARKS:
            return limit
    return None


def describe(pid: int) -> ProcessInfo | None:
    with suppress(OSError):
        if words := command_line(pid):
            entries = os.fsdecode(files.read(f"/proc/{pid}/environ") or b"").split("\0")
            environ = {name: value for name, _, value in (entry.partition("=") for entry in entries)}
            return ProcessInfo(pid, parent_of(pid), environ, mark_of(pid), "/guards/run.py\0--serve\0" in words)
    return None


def ancestor_ids(pid: int) -> list[int]:
    """Return the ids of the parent, its parent, and so on."""
    found: list[int] = []
    while (pid := parent_of(pid)) and pid not in found:
        found.append(pid)
    return found


def parent_of(pid: int) -> int:
    """Return the parent's id, or 0 if it cannot be read."""
    with suppress(OSError, ValueError, IndexError):
        return int((files.read(f"/proc/{pid}/stat") or b"").rpartition(b")")[2].split()[1])
    return 0
