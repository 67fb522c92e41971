"""Turns a GitHub CODEOWNERS file into `owners`. There the last match wins, and `docs/*` is one level."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from guards.core import pattern_syntax, roles
from guards.core.patterns import Patterns
from guards.core.wildcards import escaped
from guards.install.yaml_writer import Commented

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")

_SECTION = re.compile(r"\^?\[[^\]]+\](?:\[\d+\])?(?=\s|$)")
_OWNER = re.compile(r"@[\w.-]+(?:/[\w.-]+)*|[^@\s]+@[^@\s]+\.\w+")
_WORD = re.compile(r"(?:\\.|\S)+")


@dataclass(frozen=True)
class _OwnerLine:
    paths: list[str]
    owners: list[str]
    line: int

    @property
    def is_one_level(self) -> bool:
        return len(self.paths) > 1

    def is_overridden_by(self, later: _OwnerLine) -> bool:
        return self.paths == later.paths[: len(self.paths)]


@dataclass
class _CodeownersParser:
    rules: list[_OwnerLine] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    section_owners: list[str] = field(default_factory=list)

    def add(self, number: int, line: str) -> None:
        if section := _SECTION.match(line):
            self.section_owners = _roles(_WORD.findall(line, section.end()))
            self.notes.append(
                f"Line {number}: GitLab's section {section[0]} is not carried over. Its lines are, and the "
                "last match wins across sections."
            )
            return
        pattern, *words = _WORD.findall(line)
        if cause := _skip_reason(pattern, words):
            self.notes.append(f"Line {number} is skipped, as GitHub skips it: {cause}.")
        else:
            self.rules.append(_OwnerLine(_paths(pattern), _roles(words) or self.section_owners, number))


def convert(text: str, tracked: list[str]) -> tuple[list[Commented], list[str]]:
    """Return the entries of `owners`, and notes on what could not be converted."""
    parser = _CodeownersParser()
    for number, written in enumerate(text.split("\n"), 1):
        if line := re.sub(r"(?:^|\s)#.*", "", written).strip():
            parser.add(number, line)
    if any(rule.is_one_level and not rule.owners for rule in parser.rules):
        parser.notes.append(
            "A line like `docs/*` with no owner is carried over for the files that exist now, not for new ones."
        )
    entries = _reverse_order(parser.rules, tracked)
    return [
        Commented(f"Line {each.line}.", {"paths": each.paths, "roles": each.owners}) for each in entries
    ], parser.notes


def _reverse_order(rules: list[_OwnerLine], tracked: list[str]) -> list[_OwnerLine]:
    """Put the lines in the map's order, where the first match wins.

    An entry without roles would lock its paths, so a line without owners becomes an exception in the entries below it.
    """
    entries = list[_OwnerLine]()
    freed = list[str]()
    for rule in reversed(rules):
        if not rule.owners:
            freed += ["!" + pattern for pattern in _exact_patterns(rule, tracked)]
        elif not any(map(rule.is_overridden_by, entries)):
            entries.append(_OwnerLine([*rule.paths, *freed], rule.owners, rule.line))
    return entries


def _exact_patterns(rule: _OwnerLine, tracked: list[str]) -> list[str]:
    if not rule.is_one_level:
        return rule.paths
    return ["/" + escaped(path) for path in filter(Patterns(rule.paths).matches, tracked)]


def _skip_reason(pattern: str, words: list[str]) -> str:
    if not all(map(_OWNER.fullmatch, words)):
        return "an owner is neither @name nor an address"
    is_unsupported = pattern.startswith(("!", "\\#")) or re.search(r"(?<!\\)\[.*\]", pattern)
    if is_unsupported or pattern_syntax.pattern_error(pattern):
        return f"`{pattern}` is not a valid pattern there"
    return ""


def _paths(pattern: str) -> list[str]:
    literal = pattern.replace("{", "\\{").replace("}", "\\}")
    if literal.endswith("/*") and not literal.endswith("**/*"):
        return [literal, f"!{literal}/"]
    return [literal]


def _roles(words: list[str]) -> list[str]:
    return list(dict.fromkeys(_role(word) for word in words if _OWNER.fullmatch(word)))


def _role(owner: str) -> str:
    return owner if owner[1:] in roles.RESERVED else owner.removeprefix("@")
