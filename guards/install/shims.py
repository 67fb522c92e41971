"""The text of the scripts that git and hook runners start."""

from __future__ import annotations

import os
import re
from pathlib import Path

from guards.core.own_files import GIT_HOOKS
from guards.core.roles import MARKERS, ROLE_VARIABLE
from guards.core.text import shell_quote
from guards.hosts.launch import Launch
from guards.system import hook_scripts, package_data

_SHEBANG = "#!/bin/sh"
_READ_BY_LFS = 1024  # bytes
_LFS_ALSO_INSTALLS = ("post-checkout", "post-commit", "post-merge")
_OUTDATED_LFS_HOOK = '#!/bin/sh\ngit lfs pre-push "$@"'
_NEVER_RUNS = " 2>/dev/null </dev/null/never"  # a command whose input cannot be opened is not started


def shim(name: str, earlier: str, forwards: bool) -> bytes:
    """`earlier` is the text of the hook that it displaces, or "". One that `forwards` also runs core.hooksPath's."""
    values = {"HEAD": _head(name, earlier), "SIGNS": _signs(earlier), "FORWARDS": str(forwards).lower()}
    if name not in GIT_HOOKS:
        values |= {"IS_INSTALLED": "true", "COMMAND": "true"}
    return hook_scripts.with_checksum(_filled("git-shim.sh", {**_start_of_guards(Launch(), name), **values}))


def runner_script(launch: Launch, name: str) -> bytes:
    return _filled("runner-script.sh", _start_of_guards(launch, name))


def split(data: bytes) -> tuple[bytes, bytes]:
    """A shim up to its checksum, and what follows that."""
    found = re.search(rb"(?m)^# Checksum: \w+\n", data)
    end = found.end() if found else len(data)
    return data[:end], data[end:]


def _filled(template: str, values: dict[str, str]) -> bytes:
    text = Path(package_data.folder("hooks"), template).read_text(encoding="utf-8")
    return os.fsencode(re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], text))


def _start_of_guards(launch: Launch, name: str) -> dict[str, str]:
    markers = "".join(f"${marker}" for marker in (*MARKERS, ROLE_VARIABLE))
    return {
        "NAME": shell_quote(name),
        "IS_INSTALLED": launch.is_present,
        "COMMAND": " ".join(map(shell_quote, launch.argv(name))),
        "NOTICE": shell_quote(launch.notice),
        "IF_ABSENT": "true" if launch.shared else f'[ -z "{markers}" ] # a person goes on, an agent stops',
    }


def _head(name: str, earlier: str) -> str:
    """Git LFS gives up at a hook that is not its own, mostly in silence, and pushes then lack their large files.

    It judges a hook by its start alone. So a shim begins as the LFS hook that it displaces. Where it displaces
    nothing, it begins as one that LFS replaces: an outdated one, or an empty one.
    """
    if hook_scripts.is_lfs(earlier):
        return earlier.strip().ljust(_READ_BY_LFS) + _NEVER_RUNS
    if not earlier and name == "pre-push":
        return _OUTDATED_LFS_HOOK.ljust(_READ_BY_LFS) + _NEVER_RUNS
    if not earlier and name in _LFS_ALSO_INSTALLS:
        return " " * _READ_BY_LFS  # git gives a script without `#!` to the shell
    return _SHEBANG


def _signs(earlier: str) -> str:
    """A runner knows its hook by these. It then writes over the shim, and does not try to move it aside again."""
    if hook_scripts.is_lefthooks(earlier):
        return "# It stands in front of LEFTHOOK's script."
    if hook_scripts.runs_legacy(earlier):
        return "\n".join(re.findall(r"(?m)^# ID: \w+$", earlier))
    return ""
