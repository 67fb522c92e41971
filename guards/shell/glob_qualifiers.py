"""zsh's glob qualifiers: `*(.)` is plain files, `*(om[1])` the newest, and `*(:r)` drops the extension."""

from __future__ import annotations

import os
import re

from guards.shell import disk, parameters
from guards.shell.effects import UNKNOWN
from guards.shell.programs import find_tests

_QUALIFIER = r"[./@*NDn^-]|[oO][nNmL]|L[-+]?\d{1,9}|m[mhd]?[-+]?\d{1,6}|\[[-\d,]+\]|:[a-zA-Z:]+$"
_TYPES = {".": disk.FILE, "/": disk.DIRECTORY, "@": disk.LINK}


def parse(text: str) -> list[str] | None:
    """Split the text into qualifiers. Return None if one of them is not supported."""
    text = text.removeprefix("#q")
    qualifiers = re.findall(_QUALIFIER, text)
    return qualifiers if "".join(qualifiers) == text else None


def apply(qualifiers: list[str], names: list[str], files: disk.OverlayDisk, cwd: str) -> list[str]:
    """Filter, sort and modify the names as the qualifiers say."""
    outcomes = {name: _passes(qualifiers, os.path.normpath(os.path.join(cwd, name)), files) for name in names}
    if None in outcomes.values():
        return [UNKNOWN]
    names = [name for name in names if outcomes[name]]
    for qualifier in sorted(qualifiers, key=lambda each: not each.startswith(("o", "O"))):
        names = _transform(qualifier, names, cwd)
    return names


def _passes(qualifiers: list[str], path: str, files: disk.OverlayDisk) -> bool | None:
    is_wanted = True
    follow_links = False
    for qualifier in qualifiers:
        if qualifier == "^":
            is_wanted = not is_wanted
        elif qualifier == "-":
            follow_links = not follow_links
        elif qualifier[0] in "./@*Lm":
            outcome = _test(qualifier, path, files, follow_links)
            if outcome is not is_wanted:
                return None if outcome is None else False
    return True


def _test(qualifier: str, path: str, files: disk.OverlayDisk, follow_links: bool) -> bool | None:
    if qualifier in _TYPES:
        return files.kind(path, follow_links) is _TYPES[qualifier]
    if qualifier == "*":
        return files.kind(path, follow_links) is disk.FILE and os.access(path, os.X_OK)
    if path in files.pending or qualifier.startswith("mh"):
        return None
    if qualifier.startswith("L"):
        return find_tests.evaluate("-size", qualifier.removeprefix("L") + "c", path, "/")
    return find_tests.evaluate("-mmin" if qualifier.startswith("mm") else "-mtime", qualifier.lstrip("md"), path, "/")


def _transform(qualifier: str, names: list[str], cwd: str) -> list[str]:
    if qualifier.startswith("["):
        return parameters.apply_subscript(names, qualifier.strip("[]"))
    if qualifier.startswith(":"):
        return [parameters.apply_modifiers(name, qualifier.removeprefix(":"), cwd) for name in names]
    if qualifier in ("om", "Om", "oL", "OL"):
        return _sort(qualifier, names, cwd)
    return names[::-1] if qualifier == "On" else names


def _sort(qualifier: str, names: list[str], cwd: str) -> list[str]:
    try:
        stats = {name: os.lstat(os.path.join(cwd, name)) for name in names}
    except (OSError, ValueError):  # an earlier part of the command makes it
        return [UNKNOWN]
    if qualifier.endswith("m"):
        return sorted(names, key=lambda name: stats[name].st_mtime_ns, reverse=qualifier == "om")
    return sorted(names, key=lambda name: stats[name].st_size, reverse=qualifier == "OL")
