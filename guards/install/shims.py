"""The text of the scripts that git and hook runners start."""

from __future__ import annotations

import os
import re
from pathlib import Path

from guards.core.roles import MARKERS, ROLE_VARIABLE
from guards.core.text import shell_quote
from guards.hosts.launch import Launch
from guards.system import hook_scripts, package_data

AGENT_MARKERS = "".join(f"${marker}" for marker in (*MARKERS, ROLE_VARIABLE))  # in a shell, empty for a person
LFS_READS_BYTES = 1024

_SHEBANG = "#!/bin/sh"
_LFS_ALSO_INSTALLS = ("post-checkout", "post-commit", "post-merge")
_OUTDATED_LFS_HOOK = '#!/bin/sh\ngit lfs pre-push "$@"'
_NEVER_RUNS = " 2>/dev/null </dev/null/never"  # a command whose input cannot be opened is not started


def git_shim(name: str, displaced: str, forwards: bool, runs_guards: bool) -> bytes:
    """Return the shim for a hook. `displaced` is the text of the hook that was there, or "".

    A shim that `forwards` also runs the hook in the project's core.hooksPath.
    """
    values = {
        "HEAD": _header(name, displaced),
        "SIGNS": _runner_signature(displaced),
        "FORWARDS": str(forwards).lower(),
    }
    if not runs_guards:
        values |= {"IS_INSTALLED": "true", "COMMAND": "true"}
    return hook_scripts.with_checksum(_render("git-shim.sh", {**_launch_values(Launch(), name), **values}))


def runner_script(launch: Launch, name: str) -> bytes:
    return _render("runner-script.sh", _launch_values(launch, name))


def hook_command(launch: Launch, name: str) -> str:
    return " ".join(map(shell_quote, launch.argv(name)))


def split(data: bytes) -> tuple[bytes, bytes]:
    """Split a shim after its checksum line."""
    found = re.search(rb"(?m)^# Checksum: \w+\n", data)
    end = found.end() if found else len(data)
    return data[:end], data[end:]


def _render(template: str, values: dict[str, str]) -> bytes:
    text = Path(package_data.folder("hooks"), template).read_text(encoding="utf-8")
    return os.fsencode(re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], text))


def _launch_values(launch: Launch, name: str) -> dict[str, str]:
    return {
        "NAME": shell_quote(name),
        "IS_INSTALLED": launch.is_present,
        "COMMAND": hook_command(launch, name),
        "NOTICE": shell_quote(launch.notice),
        "IF_ABSENT": "true" if launch.shared else f'[ -z "{AGENT_MARKERS}" ] # a person goes on, an agent stops',
    }


def _header(name: str, displaced: str) -> str:
    """Return the first lines of a shim, chosen so that Git LFS keeps working.

    LFS gives up at a hook that is not its own, mostly in silence, and pushes then lack their large files.
    It judges a hook by its start alone. So a shim begins as the LFS hook that it displaces. Where it displaces
    nothing, it begins as one that LFS replaces: an outdated one, or an empty one.
    """
    if hook_scripts.is_lfs(displaced):
        return displaced.strip().ljust(LFS_READS_BYTES) + _NEVER_RUNS
    if not displaced and name == "pre-push":
        return _OUTDATED_LFS_HOOK.ljust(LFS_READS_BYTES) + _NEVER_RUNS
    if not displaced and name in _LFS_ALSO_INSTALLS:
        return " " * LFS_READS_BYTES  # git gives a script without `#!` to the shell
    return _SHEBANG


def _runner_signature(displaced: str) -> str:
    """Return the lines by which a runner knows its hook. It then overwrites the shim, and does not move it aside."""
    if hook_scripts.is_lefthooks(displaced):
        return "# It stands in front of LEFTHOOK's script."
    if hook_scripts.runs_legacy(displaced):
        return "\n".join(re.findall(r"(?m)^# ID: \w+$", displaced))
    return ""
