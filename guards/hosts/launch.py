"""The commands by which a host starts Guards."""

from __future__ import annotations

import sys
from dataclasses import dataclass

from guards.core.text import shell_quote
from guards.system.package_data import CLIENT, LAUNCHER, has_client

NOT_INSTALLED = (
    "This repository uses Guards (agent-guards), which is not installed here, so nothing is guarded. "
    "Run: pipx install {} && guards install"
)
NO_SOURCE = "PATH_OR_GIT_URL_OF_GUARDS"
BROKEN = "Guards cannot run. To repair it, a person runs: guards install"
_REFUSED = f"[ $? = 2 ] && [ -r {shell_quote(LAUNCHER)} ]"  # Python also exits 2 when its script is missing


@dataclass(frozen=True)
class Launch:
    """This installation's client, Python and script, or, if `shared`, whichever `guards` is on PATH.

    `if_absent` is what a command prints on stdout when there is no Guards to answer.
    """

    shared: bool = False
    source: str = NO_SOURCE  # where a teammate gets Guards

    @property
    def notice(self) -> str:
        """What to tell the person when there is no Guards to answer."""
        return NOT_INSTALLED.format(self.source) if self.shared else BROKEN

    @property
    def is_present(self) -> str:
        """A shell test for all that `argv` needs."""
        if self.shared:
            return "command -v guards >/dev/null"
        programs = [f"[ -x {shell_quote(path)} ]" for path in (*_client(), sys.executable)]
        return " && ".join([*programs, f"[ -r {shell_quote(LAUNCHER)} ]"])

    def argv(self, *arguments: str) -> list[str]:
        if self.shared:
            return ["guards", "hook", *arguments]
        return [*_client(), sys.executable, "-SEP", LAUNCHER, "hook", *arguments]

    def strict(self, *arguments: str, if_absent: str = "") -> str:
        """For tools that write: any failure exits 2. Only a teammate who has no Guards at all is let through."""
        run = _joined(self.argv(*arguments))
        complain = f"echo {shell_quote(BROKEN)} >&2"
        if self.shared:
            return _group(self._leave_if_absent(if_absent), f"{run} || exit 2")
        if if_absent:
            complain = _group(complain, _print(if_absent))
        return _group(f"{run} || " + _group(f"{_REFUSED} || {complain}", "exit 2"))

    def lenient(self, *arguments: str, if_absent: str = "") -> str:
        """For reads and all other events: exits 2 only when a working Guards does, else 0."""
        run = _joined(self.argv(*arguments))
        if self.shared:
            return _group(self._leave_if_absent(if_absent), run, "[ $? != 2 ] || exit 2")
        return _group(f"{run} || " + _group(f"{_REFUSED} && exit 2", _leave(if_absent)))

    def _leave_if_absent(self, if_absent: str) -> str:
        return f"{self.is_present} || {_group(_leave(if_absent))}"


def _client() -> list[str]:
    """The compiled client stands before the command that it runs when no server answers.

    It is not started by `exec`: if that fails, bash and zsh end with a code that lets the tool run.
    """
    return [CLIENT] if has_client() else []


def _joined(words: list[str]) -> str:
    return " ".join(map(shell_quote, words))


def _group(*commands: str) -> str:
    """Cursor appends the payload as a here-document, which without braces reaches only the last command."""
    return f"{{ {'; '.join(commands)}; }}"


def _print(text: str) -> str:
    return f"printf '%s\\n' {shell_quote(text)}"


def _leave(text: str) -> str:
    return f"{_print(text)}; exit 0" if text else "exit 0"


def is_ours(command: str) -> bool:
    """Whether `command` starts Guards as an install registers it, on this machine or another."""
    if command.removeprefix("{ ").startswith("command -v guards >/dev/null || "):
        return True
    return " -SEP " in command and any(f"/guards/run.py{quote} hook " in command for quote in ("", "'"))


def is_shared(command: str) -> bool:
    return is_ours(command) and " -SEP " not in command
