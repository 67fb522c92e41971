"""Reads the plain part of a Makefile: variables, and rules with their prerequisites and recipes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

_ASSIGNMENT = r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)"
_REFERENCE = re.compile(r"\$(?:\(([\w.-]+)\)|\{([\w.-]+)\}|([^({])|[({])")
_NOT_A_COMMAND = (
    r"$|#|(?:ifn?eq|ifn?def|else|endif|-?include|export|override)\b|\$\(|\S+\s*[:?+!]*=|[^=\s]+\s*:(?:\s|$)"
)
_DEFINE = re.compile(r"\s*(?:(?:export|override)\s+)*define\s")
_COMMENT = re.compile(r"(?<!\\)#.*")
_CONDITIONS = ("ifeq", "ifneq", "ifdef", "ifndef")
MAX_VALUE_LENGTH = 20_000


@dataclass(eq=False, repr=False)
class MakeRule:
    """One target's prerequisites and recipe."""

    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)
    is_conditional: bool = False  # part of it is inside an `ifeq` or a similar block


class Makefile:
    """The rules and variables of a Makefile. The recipes of a justfile are read too.

    `overrides` are the command line's variables, which the file cannot change. `unknown` replaces what only make could
    evaluate: functions, and undefined or conditional variables. Without it, such text stays as it is written.
    """

    def __init__(self, text: str = "", overrides: dict[str, str] | None = None, unknown: str = "") -> None:
        self.rules: dict[str, MakeRule] = {}
        self.variables = {"MAKE": "make", "RM": "rm -f"}
        self.includes: list[str] = []
        self._overrides = overrides or {}
        self._unknown = unknown
        self._current: list[MakeRule] = []
        self._conditions = 0
        self._steps = 20_000
        self.read(text)

    def read(self, text: str) -> None:
        is_in_define = False
        for line in re.sub(r"\\\n\t?", " ", text.removeprefix("\ufeff").replace("\r\n", "\n")).split("\n"):
            if is_in_define or _DEFINE.match(line):
                is_in_define = line.split()[:1] != ["endef"]
            elif self._current and _is_recipe_line(line):
                self._add_to_recipe(line.strip())
            else:
                self._read_line(_COMMENT.sub("", line).replace("\\#", "#").strip())

    def default_goal(self) -> str:
        named = self.expand(self.variables.get(".DEFAULT_GOAL", ""))
        return named or next((name for name in self.rules if not name.startswith(".") and "%" not in name), "")

    def recipe(self, target: str) -> list[str]:
        """Return a target's expanded recipe lines, with their `@`, `-` and `+` prefixes."""
        rule = self.rules[target]
        automatic = {"@": target, "<": "".join(rule.prerequisites[:1]), "^": " ".join(rule.prerequisites)}
        return [self.expand(line, automatic) for line in rule.recipe]

    def _add_to_recipe(self, line: str) -> None:
        for rule in self._current:
            rule.recipe.append(line)
            rule.is_conditional |= self._conditions > 0

    def _read_line(self, line: str) -> None:
        first = re.split(r"[\s(]", line, maxsplit=1)[0]
        if first in _CONDITIONS:
            self._conditions += 1
        elif first == "endif":
            self._conditions -= 1
        elif first in ("include", "-include", "sinclude"):
            self.includes += self.expand(line.removeprefix(first)).split()
        elif assignment := re.fullmatch(_ASSIGNMENT, line):
            if not self._conditions:  # it ends a rule, so a tab may then indent anything
                self._current = []
            self._assign(*assignment.groups())
        elif ":" in line and first != "else":
            self._read_rule(line)

    def _assign(self, name: str, operator: str, value: str) -> None:
        if operator == "?=" and name in self.variables:
            return
        if self._unknown and (self._conditions or operator == "!="):
            value = self._unknown
        elif operator == "+=":
            value = f"{self.variables.get(name, '')} {value}".strip()
        elif operator.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        self.variables[name] = value

    def _read_rule(self, line: str) -> None:
        head, semicolon, recipe = line.partition(";")
        targets, _, prerequisites = head.partition(":")
        if assignment := re.fullmatch(_ASSIGNMENT, prerequisites.strip()):  # a variable for one target
            if self._unknown:
                self.variables[assignment[1]] = self._unknown
            return
        targets = re.split(r"\s(?:[*+]\w+(?:\s|$)|\S+=)", targets)[0]  # what follows are a just recipe's parameters
        self._current = [self.rules.setdefault(name, MakeRule()) for name in self.expand(targets).split()[:100]]
        names = self.expand(prerequisites.lstrip(":").replace("|", " ")).split()
        for rule in self._current:
            rule.prerequisites += names
            rule.is_conditional |= self._conditions > 0
        if semicolon:
            self._add_to_recipe(recipe.strip())

    def expand(self, text: str, automatic: dict[str, str] | None = None, depth: int = 0) -> str:
        """Replace the variables in `text`. `automatic` holds those of one rule, such as `$@`."""
        pieces = []
        at = 0
        while found := _REFERENCE.search(text, at):
            pieces.append(text[at : found.start()])
            name = found[1] or found[2] or found[3]
            at = found.end() if name else _end_of_call(text, found.end())
            value = self._value(name, automatic or {}, depth) if name else None
            pieces.append((self._unknown or text[found.start() : at]) if value is None else value)
        expanded = "".join(pieces) + text[at:]
        return expanded if len(expanded) < MAX_VALUE_LENGTH else self._unknown or text

    def _value(self, name: str, automatic: dict[str, str], depth: int) -> str | None:
        self._steps -= 1
        if name == "$":
            return name
        if name in automatic:
            return automatic[name]
        value = self._overrides.get(name, self.variables.get(name))
        if value is None or depth > 10 or self._steps < 0:
            return None
        return self.expand(value, automatic, depth + 1)


def _is_recipe_line(line: str) -> bool:
    """Whether a line belongs to a recipe.

    make indents recipes with a tab, and only assignments and directives with spaces. just uses spaces.
    """
    if not line.startswith(" "):
        return line.startswith("\t")
    return not re.match(_NOT_A_COMMAND, line.strip())


def _end_of_call(text: str, at: int) -> int:
    depth = 1
    while at < len(text) and depth:
        if text[at] in "({":
            depth += 1
        elif text[at] in ")}":
            depth -= 1
        at += 1
    return at
