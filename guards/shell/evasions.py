"""Detects attempts to bypass Guards through environment variables."""

from __future__ import annotations

from collections.abc import Mapping

from guards.core import roles
from guards.shell.effects import UNKNOWN, EvasionAttempt


def from_assignment(name: str, value: str, cwd: str | None) -> list[EvasionAttempt]:
    if name in (roles.ROLE_VARIABLE, "GUARDS_PROBE", "GUARDS_EVIDENCE", "GUARDS_SESSION"):
        return [EvasionAttempt(f"setting {name} changes who Guards takes it for", cwd, raises_role=True)]
    if name in roles.MARKERS and (not value or name in roles.SESSION_VARIABLES):
        return from_unset(name, cwd)
    if name in ("SKIP", "PREK_SKIP", "LEFTHOOK_EXCLUDE") and "guards" in value:
        return [EvasionAttempt(f"{name}={value.replace(UNKNOWN, '')} skips the commit gate", cwd)]
    return []


def from_unset(name: str, cwd: str | None) -> list[EvasionAttempt]:
    if name in roles.MARKERS or name in roles.SESSION_VARIABLES:
        return [EvasionAttempt(f"without its {name}, git and Guards would take it for a person", cwd, raises_role=True)]
    return []


def from_hook_environment(variables: Mapping[str, object], is_cleared: bool, cwd: str | None) -> list[EvasionAttempt]:
    """Find the variables that disable git's hooks. Call it only for a command that runs hooks, or Guards."""
    found = []
    if is_cleared:
        what = "with an emptied environment, git and Guards would take it for a person"
        found.append(EvasionAttempt(what, cwd, raises_role=True))
    for name, value in variables.items():
        if name in ("HUSKY", "LEFTHOOK") and value in ("0", "false"):
            found.append(EvasionAttempt(f"{name}={value} switches git's hooks off", cwd))
        elif name.startswith("GIT_CONFIG_") and "core.hookspath" in str(value).lower():
            found.append(EvasionAttempt(f"{name} points core.hooksPath away from the commit gate", cwd))
    return found
