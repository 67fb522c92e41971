"""Finds entries of `commands`, `branches` and `via` that cannot match what their author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from guards.core.entries import Restriction
from guards.core.policy import Policy
from guards.policy.problems import WARNING, Problem, shown

_QUOTED = re.compile(r"""(["']).*?\1""")
# Each sign, with its cause and remedy.
_COMMANDS = {
    r"^Bash\(|^\S+:\*$|^(?:git|gh|npm|docker|kubectl|terraform|rm) \S+:\*$": (
        "it is a permission rule",
        "Write the command alone, as in `git push`.",
    ),
    r"^\^|\\[sb]|\w\.[*+][\w-]": ("it is a regular expression", "Write the command's words, with `*` as a wildcard."),
    r"[|;<>]|&&": ("an entry is one program, with no pipe, chain or redirection", "Name one of its programs."),
    r"\{\S*,\S*\}": ("braces are plain text here", "List each command."),
    r"^\w+=": ("variables are not compared", "Start with the program."),
}
# A program's bare name, or a package manager's subcommand that takes packages. Tasks and scripts often take none.
_USUALLY_HAS_ARGUMENTS = re.compile(r"[\w-]+(?: (?:install|i|add|remove|uninstall|update|upgrade|get|require))?")
_BRANCHES = {r"^(?:refs/heads|origin)/": ("a branch goes by its short name", "Write it as in `main`.")}


def never_matching(policy: Policy) -> Iterator[Problem]:
    for entry in policy.commands:
        yield from _problems(entry, _COMMANDS)
    for entry in policy.branches:
        yield from _problems(entry, _BRANCHES)


def via_without_wildcard(policy: Policy) -> Iterator[Problem]:
    """Warn of `via: [npm install]`, which does not cover `npm install lodash` as the same entry of `commands` would."""
    for owner in policy.owners:
        for pattern in owner.via:
            if owner.location.file == policy.maps[0] and _USUALLY_HAS_ARGUMENTS.fullmatch(pattern):
                cause = f"under `via`, {shown(pattern)} matches that command only when it has no further arguments"
                yield Problem(
                    WARNING, owner.location.file, owner.location.line, cause, f"Write `{pattern} *` to allow any."
                )


def _problems(entry: Restriction, signs: dict[str, tuple[str, str]]) -> Iterator[Problem]:
    for name in entry.names:
        faults = [fault for sign, fault in signs.items() if re.search(sign, _QUOTED.sub("x", name))]
        for cause, remedy in faults[:1]:
            yield Problem(
                WARNING, entry.location.file, entry.location.line, f"{shown(name)} cannot match: {cause}", remedy
            )
