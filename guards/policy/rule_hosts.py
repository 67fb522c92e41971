"""A rule file in a host's folder binds as that host binds it, from the folder that holds the host's own."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple

from guards.core.pattern_syntax import body_of
from guards.core.wildcards import escaped
from guards.policy.frontmatter import PATH_KEYS


class RuleHost(Enum):
    CLAUDE = auto()
    CLAUDE_SKILL = auto()
    CURSOR = auto()
    COPILOT = auto()


FOLDERS = {
    ".claude/rules": RuleHost.CLAUDE,
    ".claude/skills": RuleHost.CLAUDE_SKILL,
    ".cursor/rules": RuleHost.CURSOR,
    ".github/instructions": RuleHost.COPILOT,
}


class RuleLocation(NamedTuple):
    """Where a rule file lies. `project` is "" at the root, and `apps/web` for `apps/web/.cursor/rules`."""

    host: RuleHost
    project: str
    folder: str

    def patterns(self, fields: dict[str, Any]) -> list[str]:
        """From the root. A rule that is always on at the root binds no path: its host loads it at the start."""
        if self.project and self.is_always_on(fields):
            return [f"/{escaped(self.project)}/"]
        written = [pattern for key in PATH_KEYS for pattern in fields.get(key, ())]
        if self.host in (RuleHost.CLAUDE, RuleHost.CLAUDE_SKILL):
            return [self._below(_as_claude_reads(pattern)) for pattern in written]
        return self._as_globs(written)

    def is_always_on(self, fields: dict[str, Any]) -> bool:
        if self.host is RuleHost.CLAUDE:
            return not fields.get("paths")  # the only key that Claude Code reads
        return self.host is RuleHost.CURSOR and str(fields.get("alwaysApply")).lower() == "true"

    def needs_no_paths(self, fields: dict[str, Any]) -> bool:
        """Hosts also offer a skill or a rule to the model by its description."""
        return self.is_always_on(fields) or self.host is RuleHost.CLAUDE_SKILL or bool(fields.get("description"))

    def _below(self, pattern: str) -> str:
        if not self.project:
            return pattern
        body = body_of(pattern)
        if "/" not in body.rstrip("/"):
            body = f"**/{body}"
        return f"{_sign(pattern)}/{escaped(self.project)}/{body.lstrip('/')}"

    def _as_globs(self, written: list[str]) -> list[str]:
        """Cursor and GitHub document that `*.ts` is for the top folder only, and `src/*` for one level."""
        one_level = []
        others = []
        for pattern in written:
            for rooted in self._rooted(pattern):
                if rooted.endswith("/*") and "**" not in rooted and not _sign(rooted):
                    one_level.append(rooted)
                else:
                    others.append(rooted)
        # These come first, so that their exceptions take nothing away from another pattern.
        shallowest_first = sorted(one_level, key=lambda pattern: pattern.lstrip("/").count("/"))
        return [*(each for pattern in shallowest_first for each in (pattern, f"!{pattern}/")), *others]

    def _rooted(self, pattern: str) -> list[str]:
        """Neither host says where a nested rule's patterns start, and people write both."""
        body = body_of(pattern)
        if "/" not in body and body != "**":
            pattern = f"{_sign(pattern)}/{body}"
        if self.project and body.lstrip("/").startswith(self.project + "/"):
            return [self._below(pattern), pattern]
        return [self._below(pattern)]


def locate(path: str) -> RuleLocation | None:
    """`path` is from the map's folder. The rules of a repository beside this one count from this one's root."""
    for folder, host in FOLDERS.items():
        above, found, _ = f"/{path}".partition(f"/{folder}/")
        if found:
            project = "" if path.startswith("../") else above.removeprefix("/")
            return RuleLocation(host, project, f"{above}/{folder}/".removeprefix("/"))
    return None


def _sign(pattern: str) -> str:
    return "!" if pattern.startswith("!") else ""


def _as_claude_reads(pattern: str) -> str:
    """It drops a final `/**` and reads the rest as gitignore does, so `src/**` holds at any depth."""
    body = pattern.removeprefix("!")
    name = body.removesuffix("/**")
    if name != body and name.strip("*.") and "/" not in name:
        return f"{_sign(pattern)}**/{body}"
    return pattern
