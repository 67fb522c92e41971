"""Finds the command that a wrapper such as `sudo`, `uv run` or `ssh` starts, and simulates it."""

from __future__ import annotations

import shlex

from guards.parsing.options import Options, split_at, word_at
from guards.shell.effects import UNKNOWN
from guards.shell.programs import delegation, write_rules
from guards.shell.programs.wrapper_table import (
    DIRECTORY_OPTIONS,
    ENVIRONMENT,
    PACKAGE_RUNNER,
    REMOTE,
    WRAPPERS,
    Wrapper,
)
from guards.shell.spellings import without_version
from guards.shell.state import EMPTY_ENVIRONMENT, Shell, Stream

NAMES = tuple(dict.fromkeys(words[0] for words in WRAPPERS))
_TRANSPARENT = "env nohup setsid busybox unbuffer command exec nice ionice timeout time stdbuf flock chronic noglob"


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name == "env" and word_at(arguments, 0) == "-":
        arguments = ["-i", *arguments[1:]]
    for (program, *subcommands), wrapper in WRAPPERS.items():
        if program != name or not (options := _parse(wrapper, subcommands, arguments, name in ("arch", "xcrun"))):
            continue
        argv = _command(wrapper, options)
        if wrapper.kind is REMOTE:
            _run_remote(shell, name, options, argv, stdin)
            return None
        if wrapper.kind is ENVIRONMENT:
            shell.mark_opaque()
            return _run_in_environment(shell, options, argv, stdin, shell.cwd)
        return _run_plain(shell, name, options, argv, stdin)
    return write_rules.run(shell, name, arguments, stdin)


def run_package(shell: Shell, arguments: list[str], stdin: Stream, cwd: str | None) -> Stream | None:
    """Run what follows `npm exec` or `pnpm dlx`."""
    options = _parse(PACKAGE_RUNNER, [], arguments)
    assert options is not None  # no subcommand is required
    return _run_in_environment(shell, options, _command(PACKAGE_RUNNER, options), stdin, cwd)


def directory_of(shell: Shell, options: Options, cwd: str | None) -> str | None:
    """Return where a package runner starts its command, or None if that depends on a workspace's layout."""
    if options.has("--filter -F -r --recursive --workspace --workspaces -w"):
        return None
    folder = options.value(DIRECTORY_OPTIONS)
    return shell.path(folder) if folder else cwd


def _parse(wrapper: Wrapper, subcommands: list[str], words: list[str], single_dash: bool = False) -> Options | None:
    """Return the wrapper's options, with the command's words as operands, or None if it has another subcommand."""
    words, marked = split_at(words, *wrapper.markers.split())
    value_options = f"{wrapper.value_options} {wrapper.code_options}"
    options = Options(words, value_options, stop_at_operand=True, single_dash=single_dash)
    for subcommand in subcommands:
        if options.operand(0) != subcommand:
            return None
        options.skip_operand()
    for _ in range(wrapper.operands):
        options.skip_operand()
    options.operands = marked or options.operands
    return options


def _command(wrapper: Wrapper, options: Options) -> list[str]:
    if options.has(wrapper.code_options):
        return ["sh", "-c", options.value(wrapper.code_options)]
    argv = list(options.operands)
    return ["sh", "-c", " ".join(argv)] if argv and wrapper.joins_words else argv


def _run_remote(shell: Shell, name: str, options: Options, argv: list[str], stdin: Stream) -> None:
    shell.mark_opaque()  # a container may have the repository mounted
    shell.effects.background |= options.has("--detach")
    if options.has("--entrypoint"):
        argv = [options.value("--entrypoint"), *argv]
    if name == "ssh" and not argv:  # the login shell reads its input
        argv = ["sh"]
    shell.run_remote(argv, stdin)


def _run_in_environment(
    shell: Shell, options: Options, argv: list[str], stdin: Stream, cwd: str | None
) -> Stream | None:
    if not argv:
        return None
    if options.has("-m --module"):
        argv = ["python", "-m", *argv]
    elif argv[0] == "-" or argv[0].endswith(".py"):
        argv = ["python", *argv]
    with shell.in_directory(directory_of(shell, options, cwd)):
        return delegation.run_in_environment(shell, [without_version(argv[0]), *argv[1:]], stdin)


def _run_plain(shell: Shell, name: str, options: Options, argv: list[str], stdin: Stream) -> Stream:
    if name == "command" and options.has("-v -V"):
        return UNKNOWN
    _record_own_effects(shell, name, options)
    saved = shell.save()
    if name == "env":
        argv = [*_split(options.value("-S --split-string")), *argv]
        _apply_env_options(shell, options, word_at(argv, 0))
    elif name in ("sudo", "doas") and not options.has("-E --preserve-env"):
        shell.options.add(EMPTY_ENVIRONMENT)
    if folder := options.value({"env": "-C --chdir", "sudo": "-D --chdir"}.get(name, "")):
        shell.cwd = shell.path(folder)
    while argv and "=" in argv[0]:
        shell.assign(*argv.pop(0).split("=", 1))
    output = shell.run_program(argv, stdin) if argv else UNKNOWN
    shell.restore(saved)
    return output


def _record_own_effects(shell: Shell, name: str, options: Options) -> None:
    if name not in _TRANSPARENT.split() and (options.operands or name != "arch"):
        shell.effects.needs_after_check = True
    if name in ("time", "strace", "ltrace", "valgrind"):
        for target in options.values("-o --output --log-file"):
            shell.write(target, f"{name}'s report")
    if name == "flock" and (lock := word_at(options.skipped, 0)) and not lock.isdigit() and not shell.exists(lock):
        shell.write(lock, "flock")
    if name == "setsid" and not options.has("-w --wait"):
        shell.effects.background = True


def _apply_env_options(shell: Shell, options: Options, program: str) -> None:
    shell.effects.needs_after_check |= options.has("-P")
    if program != "claude":  # a nested client refuses to start with the outer one's markers
        for name in options.values("-u --unset"):
            shell.record_unset(name)
    if options.has("-i --ignore-environment"):
        shell.options.add(EMPTY_ENVIRONMENT)


def _split(text: str) -> list[str]:
    try:
        return [UNKNOWN if "$" in word else word for word in shlex.split(text[:10_000])]
    except ValueError:
        return [UNKNOWN]
