"""What each program does. One that is not named here may write anything, which the after-check then finds."""

from __future__ import annotations

import os

from guards.shell.effects import UNKNOWN, Command
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

# They write nothing, whatever their arguments.
_HARMLESS = frozenset(
    "true false : test [ sleep date whoami id uname hostname whereis type hash printenv ps pgrep df du free uptime "
    "nproc stat file lsof ss netstat tty groups arch getconf locale cal expr bc let jobs kill umask ulimit clear "
    "unalias history dirs help man yes sync getent lscpu rmdir".split()
)
# They write nothing, and show the files that they are given.
_READERS = frozenset(
    "less more bat nl wc diff cmp comm od hexdump strings fold fmt column join expand unexpand pr jq "
    "md5sum sha1sum sha256sum sha512sum shasum cksum b2sum md5 zcat bzcat xzcat zgrep zipinfo colordiff look".split()
)
# ... unless they are given one of these.
_EXCEPTIONS = {
    "history": "-w -a",
    "hash": "-p",
    "file": "-C --compile",
    "less": "-o -O --log-file --LOG-FILE",
    "man": "-P -H --pager --html",
    "bat": "--pager",
}
# Each module has `run(shell, name, arguments, stdin)`, and is imported when one of its programs turns up.
_MODULES = {
    "printers": "echo printf which pwd basename dirname realpath readlink mktemp seq ls",
    "filters": "cat head tail tr cut tac rev paste",
    "grep": "grep egrep fgrep rg ag",
    "files": "cp mv ln install rm unlink mkdir rename trash trash-put rimraf",
    "syncing": "rsync scp ditto",
    "sed": "sed",
    "awk": "awk gawk mawk nawk",
    "editors": "ed ex vi vim nvim dd sqlite3",
    "archives": "tar unzip zip 7z cpio ar",
    "compressors": "gzip gunzip bzip2 bunzip2 xz unxz lzma unlzma zstd unzstd lz4 unlz4 brotli compress uncompress",
    "patches": "patch apply_patch applypatch",
    "sweepers": "find xargs parallel fd",
    "wrappers": "env sudo doas nohup nice ionice timeout time stdbuf setsid flock chrt taskset busybox toybox unbuffer "
    "caffeinate strace ltrace command exec fakeroot unshare setpriv setarch prlimit choom valgrind xvfb-run chronic "
    "dbus-run-session faketime numactl cross-env shx",
    "shells": "sh bash rbash zsh dash ksh ash mksh su runuser sg script watch tmux screen at daemonize pm2",
    "runners": "npx bunx uvx uv poetry pipenv pdm hatch pipx conda bundle npm pnpm yarn "
    "guards pre-commit prek lefthook",
    "synonyms": "cmake gio jar ptar gtar bsdtar 7za 7zz pigz unpigz pbzip2 red rvim view rename.ul prename file-rename "
    "gsed gfind gtimeout gcp gmv grm gln ginstall gtouch gxargs gpatch fdfind",
    "interpreters": "python pypy perl ruby node nodejs deno bun tsx php lua luajit Rscript julia pwsh tclsh irb jshell",
    "git": "git",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
_NO_WORK = ("node -v", "npm -v", "pnpm -v", "yarn -v", "go version", "nvm use", "fnm use")
_WRITERS = ("files", "archives", "compressors", "patches")
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/opt/homebrew/bin")


def run(shell: Machine, argv: list[str], stdin: Stream) -> Stream:
    first = len(shell.effects.commands)
    output = _run(shell, argv, stdin)
    if shell.effects.commands[first].opaque and first < 200:  # `make -C ../server` works there too
        paths = [shell.path(word.rpartition("=")[2]) for word in argv[:20] if "/" in word and len(word) < 300]
        shell.effects.directories += [path for path in paths if path and os.path.lexists(path)]
    return output


def _run(shell: Machine, argv: list[str], stdin: Stream) -> Stream:
    folder, _, name = argv[0].rpartition("/")
    name = name if name in _MODULE_OF or name.rstrip("0123456789.") not in _MODULE_OF else name.rstrip("0123456789.")
    command = Command([name if name == "guards" else argv[0], *argv[1:]], shell.cwd, opaque=False)
    shell.effects.commands.append(command)
    shell.by = shell.borrower or command
    if shell.cwd and shell.cwd not in shell.effects.directories[-5:]:
        shell.effects.directories.append(shell.cwd)
    if folder not in _SYSTEM_FOLDERS:
        shell.hide()
        if (script := _written_earlier(shell, argv[0])) is not None:
            return shell.program([*script, *argv], stdin)
        if not folder.endswith(("/bin", "/.bin")) or UNKNOWN in name:  # the project's own `./install` is not GNU's
            return UNKNOWN
    if not folder and (argv[1:] in (["--version"], ["--help"]) or (" ".join(argv[:2]) in _NO_WORK and not argv[3:])):
        shell.effects.is_doubtful = True  # so `node --version && npm install` is still npm's work alone
        return UNKNOWN
    if name in _EXCEPTIONS and Options(argv[1:]).has(_EXCEPTIONS[name]):
        shell.hide()
    shell.effects.is_doubtful |= _MODULE_OF.get(name) in _WRITERS and name != "mkdir"
    if name in _READERS:
        for word in argv[1:]:
            shell.note_read(word)
    elif name not in _HARMLESS:
        module = __import__(f"guards.shell.programs.{_MODULE_OF.get(name, 'table')}", fromlist=["run"])
        output: Stream | None = module.run(shell, name, argv[1:], stdin)
        return UNKNOWN if output is None else output
    return UNKNOWN


def _written_earlier(shell: Machine, program: str) -> list[str] | None:
    """The interpreter of a script that this very command has written."""
    text = shell.text(program) if shell.path(program) in shell.disk.planned else UNKNOWN
    if text.startswith(UNKNOWN):
        return None
    return text[2:].partition("\n")[0].split()[:2] or None if text.startswith("#!") else ["sh"]
