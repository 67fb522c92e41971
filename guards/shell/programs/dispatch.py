"""Dispatches a program to its handler. An unknown program may write anything, which the after-check then finds."""

from __future__ import annotations

import os
from collections.abc import Callable

from guards.parsing.options import Options
from guards.shell import dry_runs, script_files, spellings
from guards.shell.effects import UNKNOWN, Command
from guards.shell.programs import (
    aliases,
    archives,
    awk,
    compressors,
    editors,
    files,
    filters,
    find,
    git,
    git_evasions,
    grep,
    interpreters,
    patches,
    printers,
    rsync,
    sed,
    shells,
    wrappers,
    write_rules,
    xargs,
)
from guards.shell.state import Shell, Stream
from guards.shell.tasks import make, mise, packages

Handler = Callable[[Shell, str, list[str], Stream], Stream | None]

# They write nothing, whatever their arguments.
_HARMLESS = frozenset(
    "true false : test [ sleep date id uname hostname whereis type hash ps pgrep df du free uptime "
    "nproc stat file lsof ss netstat tty groups getconf locale cal expr bc let jobs kill umask ulimit clear "
    "unalias history dirs help man yes sync getent lscpu rmdir whence where sw_vers".split()
)
# They write nothing, and show the files that they are given.
_READERS = frozenset(
    "less more bat nl wc diff cmp comm od hexdump strings fold fmt column join expand unexpand pr jq "
    "md5sum sha1sum sha256sum sha512sum shasum cksum b2sum md5 zcat bzcat xzcat zgrep zipinfo colordiff look".split()
)
# ... unless they are given one of these.
_UNSAFE_OPTIONS = {
    "history": "-w -a -W -A",
    "hash": "-p",
    "jobs": "-x",
    "ss": "-D --diag",
    "file": "-C --compile",
    "less": "-o -O --log-file --LOG-FILE",
    "man": "-P -H --pager --html",
    "bat": "--pager",
    "colordiff": "--difftype --diffcmd",
}
# No argument makes these write, so it does not matter if one is not known.
_ALWAYS_SAFE = (
    (_HARMLESS | _READERS)
    .difference(_UNSAFE_OPTIONS)
    .union(
        "echo printf pwd ls cat head tail tr cut grep egrep fgrep basename dirname realpath readlink seq which "
        "whoami printenv".split()
    )
)
_PROGRAMS: dict[Handler, str] = {
    printers.run: "echo printf print which pwd basename dirname realpath readlink mktemp seq ls whoami printenv",
    filters.run: "cat head tail tr cut tac rev paste",
    grep.run: "grep egrep fgrep rg ag",
    files.run: "cp mv ln install rm unlink mkdir rename zmv trash trash-put rimraf",
    rsync.run: "rsync scp ditto",
    sed.run: "sed",
    awk.run: "awk gawk mawk nawk",
    editors.run: "ed ex vi vim nvim dd sqlite3",
    archives.run: "tar unzip zip 7z cpio ar",
    compressors.run: "gzip gunzip bzip2 bunzip2 xz unxz lzma unlzma zstd unzstd lz4 unlz4 brotli compress uncompress",
    patches.run: "patch apply_patch applypatch",
    find.run: "find",
    xargs.run: "xargs parallel fd",
    wrappers.run: " ".join(wrappers.NAMES),
    shells.run: "sh bash rbash zsh dash ksh ash mksh su runuser sg script watch tmux screen at daemonize pm2",
    git_evasions.run_hook_tool: "guards pre-commit prek lefthook",
    packages.run: "npm pnpm yarn bun",
    make.run: "make gmake",
    mise.run: "mise",
    aliases.run: " ".join(aliases.NAMES),
    interpreters.run: "python pypy perl ruby node nodejs deno tsx php lua luajit Rscript julia tclsh irb jshell",
    shells.run_powershell: "pwsh powershell pwsh.exe powershell.exe",
    git.run: "git",
}
_HANDLERS = {name: handler for handler, names in _PROGRAMS.items() for name in names.split()}
_WRITERS = (files.run, archives.run, compressors.run, patches.run)
_VERSION_COMMANDS = ("node -v", "npm -v", "pnpm -v", "yarn -v", "go version", "nvm use", "fnm use")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/opt/homebrew/bin")


def run(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    name = _name_of(argv[0])
    command = _record_command(shell, name, argv)
    is_early = len(shell.effects.commands) <= 200
    output = _run(shell, name, argv, stdin)
    if command.opaque and is_early:  # it may write in the folders that it is given: `make -C ../server`
        paths = [shell.path(word.rpartition("=")[2]) for word in argv[:20] if "/" in word and len(word) < 300]
        shell.effects.directories += filter(os.path.lexists, filter(None, paths))
    return UNKNOWN if output is None else output


def _name_of(program: str) -> str:
    """Return the name under which a program is known: `python` for `/usr/bin/python3.12`."""
    name = program.rpartition("/")[2]
    unnumbered = name.rstrip("0123456789.")
    return unnumbered if name not in _HANDLERS and unnumbered in _HANDLERS else name


def _record_command(shell: Shell, name: str, argv: list[str]) -> Command:
    command = Command(
        [name, *argv[1:]] if name == "guards" else list(argv),
        shell.cwd,
        opaque=False,
        spellings=spellings.spellings_of(argv, shell.cwd),
        writes_nothing=dry_runs.is_dry_run(name, argv[1:]),
    )
    shell.effects.commands.append(command)
    shell.current_command = command
    if shell.cwd and shell.cwd not in shell.effects.directories[-5:]:
        shell.effects.directories.append(shell.cwd)
    return command


def _run(shell: Shell, name: str, argv: list[str], stdin: Stream) -> Stream | None:
    folder = argv[0].rpartition("/")[0]
    if folder not in _SYSTEM_FOLDERS:
        shell.mark_opaque()
        if interpreter := script_files.interpreter_of(shell, argv[0]):
            return shell.run_program([*interpreter, *argv], stdin)
        if not folder.endswith(("/bin", "/.bin")) or UNKNOWN in name:  # the project's own `./install` is not GNU's
            return None
    if not folder and _is_version_query(argv):
        shell.effects.needs_after_check = True  # so `node --version && npm install` is still npm's work alone
        return None
    return _run_known(shell, name, argv[1:], stdin)


def _is_version_query(argv: list[str]) -> bool:
    return argv[1:] in (["--version"], ["--help"]) or (len(argv) <= 3 and " ".join(argv[:2]) in _VERSION_COMMANDS)


def _run_known(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    handler = _HANDLERS.get(name, write_rules.run)
    if name in _UNSAFE_OPTIONS and Options(arguments).has(_UNSAFE_OPTIONS[name]):
        shell.mark_opaque()
    if handler in _WRITERS and name != "mkdir":
        shell.effects.needs_after_check = True
    if name not in _ALWAYS_SAFE and UNKNOWN in "".join(arguments):  # it may be an option that writes
        shell.effects.needs_after_check = True
    if name in _READERS:
        for word in arguments:
            shell.record_read(word)
        return None
    return None if name in _HARMLESS else handler(shell, name, arguments, stdin)
