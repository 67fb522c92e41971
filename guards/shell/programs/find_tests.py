"""Evaluates find's tests of a file's size, age and mode."""

from __future__ import annotations

import os
import time

NAMES = ("-size", "-mtime", "-mmin", "-ctime", "-cmin", "-newer", "-perm", "-links", "-samefile")
_UNITS = {"c": 1, "w": 2, "b": 512, "k": 1 << 10, "M": 1 << 20, "G": 1 << 30}


def evaluate(name: str, argument: str, path: str, cwd: str) -> bool | None:
    """Return the test's result, or None if it cannot be evaluated."""
    try:
        status = os.lstat(path)
        if name == "-newer":
            return status.st_mtime_ns > os.lstat(os.path.join(cwd, argument)).st_mtime_ns
        if name == "-samefile":
            return os.path.samestat(status, os.lstat(os.path.join(cwd, argument)))
        if name == "-links":
            return _compares(argument, status.st_nlink)
        if name == "-perm":
            return _has_mode(argument, status.st_mode & 0o7777)
        if name == "-size":
            return _compares(argument.rstrip("cwbkMG"), -(-status.st_size // _UNITS.get(argument[-1:], 512)))
        age = time.time() - (status.st_mtime if name[1] == "m" else status.st_ctime)
        return _compares(argument, int(age // (86_400 if name.endswith("time") else 60)))
    except (OSError, ValueError, KeyError):
        return None


def _compares(argument: str, actual: int) -> bool:
    wanted = abs(int(argument))
    if argument.startswith("+"):
        return actual > wanted
    if argument.startswith("-"):
        return actual < wanted
    return actual == wanted


def _has_mode(argument: str, mode: int) -> bool:
    who, sign, what = argument.lstrip("-/").replace("=", "+").partition("+")
    masks = {"u": 0o700, "g": 0o070, "o": 0o007, "a": 0o777, "r": 0o444, "w": 0o222, "x": 0o111}
    bits = sum(masks[each] for each in who or "a") & sum(masks[each] for each in what) if sign else int(who, 8)
    if argument.startswith("-"):
        return mode & bits == bits
    if argument.startswith("/"):
        return bool(mode & bits)
    return mode == bits
