"""The commands by which a host starts Guards."""

from __future__ import annotations

import json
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
_ON_PATH = "command -v guards >/dev/null"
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
            return _ON_PATH
        programs = [f"[ -x {shell_quote(path)} ]" for path in (*_client(), sys.executable)]
        return " && ".join([*programs, f"[ -r {shell_quote(LAUNCHER)} ]"])

    def argv(self, *arguments: str) -> list[str]:
        if self.shared:
            return ["guards", "hook", *arguments]
        return [*_client(), sys.executable, "-SEP", LAUNCHER, "hook", *arguments]

    def strict(self, *arguments: str, if_absent: str = "") -> str:
        """Return the command for tools that write. Any failure exits 2, unless a teammate has no Guards at all."""
        if self.shared:
            return _for_both_shells(arguments, if_absent, is_strict=True)
        complain = f"echo {shell_quote(BROKEN)} >&2"
        if if_absent:
            complain = _group(complain, _print(if_absent))
        return _group(f"{_joined(self.argv(*arguments))} || " + _group(f"{_REFUSED} || {complain}", "exit 2"))

    def lenient(self, *arguments: str, if_absent: str = "") -> str:
        """Return the command for reads and all other events. It exits 2 only when a working Guards does, else 0."""
        if self.shared:
            return _for_both_shells(arguments, if_absent, is_strict=False)
        give_up = [_print(if_absent), "exit 0"] if if_absent else ["exit 0"]
        return _group(f"{_joined(self.argv(*arguments))} || " + _group(f"{_REFUSED} && exit 2", *give_up))


def _for_both_shells(arguments: tuple[str, ...], if_absent: str, is_strict: bool) -> str:
    r"""Return a command to commit. A teammate's host may start it with sh or with PowerShell.

    The two disagree about \': for sh it is a literal quote, and for PowerShell it opens or closes a string. So each
    takes the other's half for a string. Neither half may hold a single quote, or `$NAME`, which Grok wants to expand.
    """
    run = " ".join(["guards", "hook", *arguments])
    sh_absent = f"echo {json.dumps(if_absent)}; exit 0" if if_absent else "exit 0"
    sh = [
        f"{_ON_PATH} || {_group(sh_absent)}",
        f"if command -v guards-client >/dev/null; then guards-client {run}; else {run}; fi",
        "[ $? = 0 ] || exit 2" if is_strict else "[ $? != 2 ] || exit 2",
    ]
    powershell_absent = 'echo "{}"; exit 0'.format(if_absent.replace('"', '""')) if if_absent else "exit 0"
    blocks = "-not $?" if is_strict else "(Get-Variable LASTEXITCODE).Value -eq 2"
    powershell = [
        f"if (-not (Get-Command guards -ErrorAction Ignore)) {{ {powershell_absent} }}",
        run,
        f"if ({blocks}) {{ exit 2 }}",
        "exit 0",
    ]
    return f"echo \\'' | Out-Null; {'; '.join(powershell)}; {{ ' >/dev/null; " + _group(*sh, ": \\'")


def _client() -> list[str]:
    """Return the compiled client, if there is one. It comes before the command that it falls back to.

    It is not started by `exec`: if that fails, bash and zsh end with a code that lets the tool run.
    """
    return [CLIENT] if has_client() else []


def _joined(words: list[str]) -> str:
    return " ".join(map(shell_quote, words))


def _group(*commands: str) -> str:
    """Put commands in braces, so that all of them get the here-document that Cursor appends."""
    return f"{{ {'; '.join(commands)}; }}"


def _print(text: str) -> str:
    return f"printf '%s\\n' {shell_quote(text)}"


def is_ours(command: str) -> bool:
    """Whether `command` starts Guards as an install registers it, on this machine or another."""
    if command.startswith(("command ", "{ command ", "echo \\'")) and f"{_ON_PATH} || " in command:
        return True
    return " -SEP " in command and any(f"/guards/run.py{quote} hook " in command for quote in ("", "'"))


def is_shared(command: str) -> bool:
    return is_ours(command) and " -SEP " not in command
