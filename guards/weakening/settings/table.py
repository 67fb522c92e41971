"""The settings that make a check looser: tool, key and direction. To support another one, add a row."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple


class Looser(Enum):
    """The direction in which a setting lets more pass."""

    LOWER = auto()  # a number, a severity, or a switch that is turned off
    HIGHER = auto()
    MORE_RULES = auto()
    FEWER_RULES = auto()
    MORE_PATHS = auto()
    FEWER_PATHS = auto()


class Setting(NamedTuple):
    """`keys` are patterns for the end of a key's path, in lower case, with `-` for `_`. `^` anchors one at the top.

    A key stands for a command's option too: `ignore` also covers `--ignore`.
    """

    tools: str
    keys: str
    looser: Looser
    default: str = "false"  # for LOWER and HIGHER: the value when the key is absent
    disables_tool: bool = False  # reported even when the tool is set up, or made stricter, in the same change

    def matches(self, tool: str, path: tuple[str, ...]) -> bool:
        keys = "|".join(self.keys.split()).replace("*", r"[^\t]*").replace(".", r"\t")
        normal_path = "\t".join(path).lower().replace("_", "-")
        return tool in self.tools.split() and bool(re.search(rf"(?:^|\t)(?:{keys})$", normal_path))


# The default comes from a preset or a parent file. Both turning such a key off and removing its `true` loosen it.
INHERITED = "inherited"
FOLLOWS_STRICT = "follows strict"  # inherited, unless the tool's `strict` is on

_COVERAGE = "(lines|branches|functions|statements)"

SETTINGS = (
    Setting("ruff flake8", "(extend-)?ignore", Looser.MORE_RULES),
    Setting("ruff flake8", "(extend-)?per-file-ignores(.*)?", Looser.MORE_RULES),
    Setting("ruff flake8", "(extend-)?select", Looser.FEWER_RULES),
    Setting("ruff flake8 mypy pyright", "^(lint.)?(extend-)?exclude", Looser.MORE_PATHS),
    Setting("ruff flake8", "max-complexity", Looser.HIGHER, "inf"),
    Setting("ruff flake8 pylint", "exit-zero", Looser.HIGHER, disables_tool=True),
    Setting("pylint", "disable", Looser.MORE_RULES),
    Setting("pylint", "ignore(-paths|-patterns)?", Looser.MORE_PATHS),
    Setting("pylint", "fail-under", Looser.LOWER, "10"),
    Setting("mypy tsc", "strict", Looser.LOWER, INHERITED),
    Setting("mypy", "disallow-* check-untyped-defs warn-(return|unused|redundant)-*", Looser.LOWER, FOLLOWS_STRICT),
    Setting("mypy", "strict-optional", Looser.LOWER, "true"),
    Setting("mypy", "^ignore-missing-imports allow-(untyped|incomplete|any)-* no-strict-optional", Looser.HIGHER),
    Setting("mypy", "^ignore-errors", Looser.HIGHER, disables_tool=True),
    Setting("mypy", "ignore-errors", Looser.HIGHER),
    Setting("mypy", "disable-error-code", Looser.MORE_RULES),
    Setting("mypy", "enable-error-code", Looser.FEWER_RULES),
    Setting("pyright", "typecheckingmode", Looser.LOWER, "standard"),
    Setting("pyright", "report*", Looser.LOWER, INHERITED),
    Setting("pyright", "ignore", Looser.MORE_PATHS),
    Setting("tsc", "strict* noimplicit(any|this) useunknownincatchvariables", Looser.LOWER, FOLLOWS_STRICT),
    Setting("tsc", "no(unused|unchecked|implicit|fallthrough)* noemitonerror", Looser.LOWER, INHERITED),
    Setting("tsc", "checkjs exactoptionalpropertytypes", Looser.LOWER, INHERITED),
    Setting("tsc", "nocheck", Looser.HIGHER, disables_tool=True),
    Setting("tsc", "^exclude", Looser.MORE_PATHS),
    Setting("tsc pyright mypy", "^(include|files|packages)", Looser.FEWER_PATHS),
    Setting("eslint", "rules.* categories.*", Looser.LOWER, INHERITED),
    Setting("eslint", "ignores ignorepatterns ignore-pattern", Looser.MORE_PATHS),
    Setting("eslint", "max-warnings", Looser.HIGHER, "inf"),
    Setting("eslint", "^quiet", Looser.HIGHER),
    Setting("biome", "linter.enabled rules.recommended", Looser.LOWER, "true"),
    Setting("biome", "rules.*.*", Looser.LOWER, INHERITED),
    Setting("biome", "(files|linter).ignore", Looser.MORE_PATHS),
    Setting("cargo", "lints.*.*", Looser.LOWER, INHERITED),
    Setting("clippy", "deny", Looser.FEWER_RULES),
    Setting("clippy", "allow", Looser.MORE_RULES),
    Setting("cc", "werror", Looser.LOWER),
    Setting("golangci-lint", "disable (exclude-rules|exclusions.rules)(.*)?.linters", Looser.MORE_RULES),
    Setting("golangci-lint", "linters.enable", Looser.FEWER_RULES),
    Setting("golangci-lint", "(skip|exclude)-(dirs|files) exclusions.paths", Looser.MORE_PATHS),
    Setting("golangci-lint", "issues-exit-code", Looser.LOWER, "1", disables_tool=True),
    Setting("phpstan", "^level parameters.level", Looser.LOWER),
    Setting("phpstan", "excludepaths", Looser.MORE_PATHS),
    Setting("rubocop", "enabled", Looser.LOWER, INHERITED),
    Setting("rubocop", "exclude", Looser.MORE_PATHS),
    Setting("dotnet", "treatwarningsaserrors", Looser.LOWER, INHERITED),
    Setting("dotnet", "nowarn warningsnotaserrors", Looser.MORE_RULES),
    Setting("coverage pytest", "(cov-)?fail-under*", Looser.LOWER),
    Setting("coverage", "omit", Looser.MORE_PATHS),
    Setting("jest", f"(coveragethreshold.*|thresholds(.*)?|coverage).{_COVERAGE}", Looser.LOWER),
    Setting("nyc jest", f"^{_COVERAGE} check-coverage", Looser.LOWER),
    Setting("codecov", "target", Looser.LOWER),
    Setting("codecov", "threshold informational", Looser.HIGHER),
    Setting("pytest", "reruns retries force-flaky", Looser.HIGHER),
    Setting("jest nextest test", "retry(.count)? retries(.runmode|.count)?", Looser.HIGHER),
    Setting("jest test", "update update-?snapshots? ignore-?snapshots", Looser.HIGHER),
    Setting("pytest", "snapshot-update force-regen no-cov", Looser.HIGHER),
)
TOOLS = frozenset(tool for setting in SETTINGS for tool in setting.tools.split())

# Switches and severities share one scale, on which ESLint's numbers already lie.
LEVELS = {
    **dict.fromkeys(["false", "off", "allow", "none", "no"], 0.0),
    "basic": 0.5,
    **dict.fromkeys(["warn", "warning", "information", "standard", INHERITED, FOLLOWS_STRICT], 1.0),
    **dict.fromkeys(["true", "on", "yes", "error", "deny", "forbid", "strict"], 2.0),
    "max": 10.0,  # PHPStan's highest level
}
