"""Reads the patterns of a rule file in a host's folder the way that host does."""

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
        """Return the rule's patterns from the root. An always-on rule there has none: its host loads it."""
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
        """Whether the host uses the rule without paths: always, or by its description."""
        return self.is_always_on(fields) or self.host is RuleHost.CLAUDE_SKILL or bool(fields.get("description"))

    def _below(self, pattern: str) -> str:
        if not self.project:
            return pattern
        body = body_of(pattern)
        if "/" not in body.rstrip("/"):
            body = f"**/{body}"
        return f"{_sign(pattern)}/{escaped(self.project)}/{body.lstrip('/')}"

    def _as_globs(self, written: list[str]) -> list[str]:
        """Translate Cursor's and GitHub's globs, where `*.ts` is for the top folder and `src/*` for one level."""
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
        """Anchor a pattern. No host says where a nested rule's patterns start, so both readings count."""
        body = body_of(pattern)
        if "/" not in body and body != "**":
            pattern = f"{_sign(pattern)}/{body}"
        if self.project and body.lstrip("/").startswith(self.project + "/"):
            return [self._below(pattern), pattern]
        return [self._below(pattern)]


def locate(path: str) -> RuleLocation | None:
    """Return the host and package of a rule file, or None. `path` is relative to the map's folder."""
    for folder, host in FOLDERS.items():
        above, found, _ = f"/{path}".partition(f"/{folder}/")
        if found:
            project = "" if path.startswith("../") else above.removeprefix("/")
            return RuleLocation(host, project, f"{above}/{folder}/".removeprefix("/"))
    return None


def _sign(pattern: str) -> str:
    return "!" if pattern.startswith("!") else ""


def _as_claude_reads(pattern: str) -> str:
    """Translate Claude Code's pattern. It drops a final `/**`, so `src/**` matches at any depth."""
    body = pattern.removeprefix("!")
    name = body.removesuffix("/**")
    if name != body and name.strip("*.") and "/" not in name:
        return f"{_sign(pattern)}**/{body}"
    return pattern
