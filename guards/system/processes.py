"""Whether another process lives."""

from __future__ import annotations

import os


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
    """Names the PID namespace. In a sandbox's, the ids of processes outside name nothing, or something else."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""
