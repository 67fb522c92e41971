"""Visible ways round the guard that go through the environment."""

from __future__ import annotations

from guards.core import roles
from guards.shell.effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine

CLEARED = "env -i"  # among a shell's options


def on_assignment(shell: Machine, name: str, value: str) -> None:
    if name == roles.ROLE_VARIABLE or name in ("GUARDS_PROBE", "GUARDS_EVIDENCE", "GUARDS_SESSION"):
        shell.evade(f"setting {name} changes who Guards takes it for", raises_role=True)
    elif name in roles.MARKERS and (not value or name in roles.SESSION_VARIABLES):
        on_unset(shell, name)
    elif name in ("SKIP", "PREK_SKIP", "LEFTHOOK_EXCLUDE") and "guards" in value:
        shell.evade(f"{name}={value.replace(UNKNOWN, '')} skips the commit gate")


def on_unset(shell: Machine, name: str) -> None:
    if name in roles.MARKERS or name in roles.SESSION_VARIABLES:
        shell.evade(f"without its {name}, git and Guards would take it for a person", raises_role=True)


def before_hooks(shell: Machine) -> None:
    """For a command that runs git's hooks, or Guards. Elsewhere these settings are harmless."""
    if CLEARED in shell.options:
        shell.evade("with an emptied environment, git and Guards would take it for a person", raises_role=True)
    for name, value in shell.variables.items():
        if name in ("HUSKY", "LEFTHOOK") and value in ("0", "false"):
            shell.evade(f"{name}={value} switches git's hooks off")
        elif name.startswith("GIT_CONFIG_") and "core.hookspath" in str(value).lower():
            shell.evade(f"{name} points core.hooksPath away from the commit gate")
