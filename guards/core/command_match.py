"""Matches a command against the map's command patterns.

A pattern is a program, its subcommands or operands, and flags. The flags may stand anywhere in the command, in any of
their spellings: `git -C . push origin x -f` matches `git push --force`. Wrappers such as `sudo` are not handled here:
the shell analyser lists the command inside one as a command of its own.
"""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from guards.core import command_forms as forms
from guards.core.wildcards import wildcard_match
from guards.parsing.options import Options


class _ParsedCommand(NamedTuple):
    """A command or a pattern, with each flag under its canonical name."""

    program: str
    operands: list[str]
    flags: dict[str, list[str]]  # the values of each; "" where it has none

    @property
    def scope(self) -> str:
        """Return the program and its subcommand, the key of the tables in `command_forms`."""
        return " ".join([self.program, *self.operands[:1]])


def matches(pattern: str, argv: Sequence[str]) -> bool:
    """Whether the command has all that the pattern names, whatever else it has. This is how `commands` matches."""
    wanted = _with_compose(_split(pattern))
    words = _with_compose(list(argv))
    if not wanted or not words or not _is_same_program(wanted[0], words[0]):
        return False
    program = _program_name(words[0])
    entry = _parse(program, wanted[1:])
    command = _parse(program, words[1:])
    if _is_help_or_dry_run(entry, command) or not _has_flags(entry, command):
        return False
    return _has_operands(entry, command) or _has_operands(_canonical(entry), _canonical(command))


def includes(pattern: str, other: str) -> bool:
    """Whether `other`, a pattern or a command line, has all that `pattern` names."""
    return pattern == other or matches(pattern, _split(other))


def matches_whole(pattern: str, argv: Sequence[str]) -> bool:
    """Whether the pattern covers the whole command. This is how `via`, `formatters` and reminders match.

    Such a pattern may grant a permission, so the command may have further arguments only where the pattern has a `*`.
    """
    if not argv or not argv[0]:
        return False
    pattern = " ".join(pattern.split())
    programs = {argv[0], argv[0].removeprefix("./")}
    if argv[0].startswith("/"):  # a project's own `bin/ruff` is not ruff
        programs.add(posixpath.basename(argv[0]))
    for program in filter(None, programs):
        line = " ".join([program, *argv[1:]])
        if pattern == line or wildcard_match(pattern, line) or wildcard_match(pattern, line + " "):
            return True
        if pattern.startswith(program + " ") and _has_same_arguments(pattern, program, list(argv[1:])):
            return True
    return False


def _has_same_arguments(pattern: str, program: str, arguments: list[str]) -> bool:
    """Compare the arguments as parsed, so that `ruff check --fix *` covers `ruff -q check src --fix`."""
    entry = _canonical(_parse(program, _split(pattern.removesuffix(" *"))[1:]))
    command = _canonical(_parse(program, arguments))
    if not _has_flags(entry, command):
        return False
    operands = command.operands
    if pattern.endswith(" *"):
        operands = operands[: len(entry.operands)]
    elif entry.flags.keys() != command.flags.keys():
        return False
    return len(operands) == len(entry.operands) and all(map(_matches_operand, entry.operands, operands))


def _split(pattern: str) -> list[str]:
    try:
        return shlex.split(pattern)
    except ValueError:  # an open quote
        return pattern.split()


def _with_compose(argv: list[str]) -> list[str]:
    if argv and _program_name(argv[0]) == "docker-compose":
        return ["docker", "compose", *argv[1:]]
    return argv


def _program_name(word: str) -> str:
    """Return `git` for `/usr/bin/git`, `prisma` for `prisma@5`, and `pip` for `pip3`."""
    name = word.rpartition("/")[2].partition("@")[0]
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def _is_same_program(pattern: str, word: str) -> bool:
    relative = pattern.removeprefix("./")
    if "/" in relative and not pattern.startswith("/"):
        return wildcard_match("*/" + relative, "/" + word)
    return wildcard_match(_program_name(pattern), _program_name(word))


def _is_help_or_dry_run(entry: _ParsedCommand, command: _ParsedCommand) -> bool:
    """Whether the command asks for help or for a dry run, and the pattern does not."""
    added = command.flags.keys() - entry.flags.keys()
    if "--help" in added:
        return True
    if command.program in forms.HAS_SUBCOMMANDS - {"docker"} and added & {"-h", "--h"}:  # docker's is a host name
        return True
    if "--dry-run" not in added or not entry.operands or not forms.DRY_RUNS.fullmatch(command.scope):
        return False
    return {"none", "false"}.isdisjoint(command.flags["--dry-run"])


def _has_operands(entry: _ParsedCommand, command: _ParsedCommand) -> bool:
    wanted = [pattern for pattern in entry.operands if pattern != "*"]
    if entry.program not in forms.HAS_SUBCOMMANDS:
        return all(any(_matches_operand(pattern, word) for word in command.operands) for pattern in wanted)
    # Subcommands come first, so `gh pr list --search merge` is not `gh pr merge`.
    depth = 2 if forms.COMMAND_GROUPS.fullmatch(entry.scope) else 1
    if not all(map(wildcard_match, entry.operands[:depth], command.operands)):
        return False
    rest = iter(command.operands)  # each pattern continues where the one before it matched
    return all(any(_matches_operand(pattern, word) for word in rest) for pattern in wanted)


def _matches_operand(pattern: str, word: str) -> bool:
    return pattern == word or wildcard_match(_normalise(pattern), _normalise(word))


def _normalise(operand: str) -> str:
    return posixpath.normpath(operand) if "/" in operand else operand


def _has_flags(entry: _ParsedCommand, command: _ParsedCommand) -> bool:
    for flag, patterns in entry.flags.items():
        if flag == "--" and len(entry.operands) > 1:  # the operands after it say more than it does
            continue
        given = [value for name, values in command.flags.items() if wildcard_match(flag, name) for value in values]
        if not all(any(wildcard_match(pattern or "*", value) for value in given) for pattern in patterns):
            return False
    return True


def _parse(program: str, arguments: list[str]) -> _ParsedCommand:
    if program == "kill":
        arguments = _with_signal_flag(arguments)
    elif program == "cargo":
        arguments = [word for word in arguments if not word.startswith("+")]  # a toolchain
    single_dash = program in forms.SINGLE_DASH
    value_options = forms.VALUE_OPTIONS.get(program, "")
    head = Options(arguments, value_options, stop_at_operand=True, single_dash=single_dash)
    parsed = _ParsedCommand(program, [], {})
    _add_flags(parsed, head)
    parsed.operands.extend(head.operands[:1])
    if head.separator is None:
        inherited = "" if program == "git" else value_options  # git's own options end at the subcommand
        tail = Options(head.operands[1:], forms.VALUE_OPTIONS.get(parsed.scope, inherited), single_dash=single_dash)
        _add_flags(parsed, tail)
        parsed.operands.extend(tail.operands)
    else:
        parsed.operands.extend(head.operands[1:])
    if parsed.scope == "git push":
        _read_refspecs(parsed)
    return parsed


def _add_flags(parsed: _ParsedCommand, options: Options) -> None:
    if options.separator is not None:
        parsed.flags["--"] = [""]
    for flag, value in options.given:
        for name in _canonical_flags(parsed, flag):
            parsed.flags.setdefault(name, []).append(value.removeprefix("="))  # Go programs accept `-n=value`


def _canonical_flags(parsed: _ParsedCommand, flag: str) -> tuple[str, ...]:
    if parsed.program in forms.SINGLE_DASH:
        return ("--" + flag.lstrip("-"),)
    if shorthand := forms.SHORTHANDS.get(parsed.scope, {}).get(flag):
        return shorthand
    for spellings in map(str.split, forms.FLAG_ALIASES.get(parsed.scope) or forms.FLAG_ALIASES.get(parsed.program, ())):
        if flag in spellings:
            return (spellings[0],)
    return (flag,)


def _with_signal_flag(arguments: list[str]) -> list[str]:
    """Rewrite kill's `-9`, `-KILL` and `-s SIGKILL` as `--KILL`."""
    if arguments[:1] in (["-s"], ["-n"]) and arguments[1:]:
        arguments = ["-" + arguments[1], *arguments[2:]]
    if not arguments or not re.fullmatch(r"-\w+", arguments[0]):
        return arguments
    signal = arguments[0][1:].upper().removeprefix("SIG")
    return ["--" + {"9": "KILL", "15": "TERM"}.get(signal, signal), *arguments[1:]]


def _read_refspecs(parsed: _ParsedCommand) -> None:
    """Turn `+main` into `--force main`, `:main` into `--delete main`, and `HEAD:refs/heads/main` into `main`."""
    for at, refspec in enumerate(parsed.operands[1:], 1):
        if refspec.startswith("+"):
            parsed.flags.setdefault("--force", [""])
        if refspec.startswith(":") and refspec != ":":
            parsed.flags.setdefault("--delete", [""])
        if at > 1:  # the first is the remote, which may be a URL
            parsed.operands[at] = refspec.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/")


def _canonical(parsed: _ParsedCommand) -> _ParsedCommand:
    """Resolve aliases among the operands: `npm i` is `npm install`, and `terraform apply -destroy` is `destroy`."""
    operands = _resolve_alias(parsed)
    if parsed.program in ("pnpm", "yarn", "bun") and operands[:1] == ["run"] and operands[1:2] not in ([], ["*"]):
        operands = operands[1:]
    elif parsed.program == "kubectl" and operands[1:]:  # `ns/a` is `namespaces a`, which is `namespace a`
        kind, *name = operands[1].split("/", 1)
        operands = [operands[0], forms.KUBECTL_RESOURCES.get(kind, kind).removesuffix("s"), *name, *operands[2:]]
    elif parsed.program == "chmod":
        operands = [re.sub(r"^0(?=\d{3}$)", "", word) for word in operands]
    elif "--destroy" in parsed.flags and operands[:1] == ["apply"]:
        operands = ["destroy", *operands[1:]]
    return parsed._replace(operands=operands)


def _resolve_alias(parsed: _ParsedCommand) -> list[str]:
    for length in (2, 1):
        if name := forms.SUBCOMMAND_ALIASES.get(parsed.program, {}).get(" ".join(parsed.operands[:length])):
            return [name, *parsed.operands[length:]]
    return parsed.operands
