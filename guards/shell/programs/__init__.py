"""What each program does. One that is not named here may write anything, which the after-check then finds."""

from __future__ import annotations

from guards.shell.effects import UNKNOWN, Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

# They write nothing, whatever their arguments.
_HARMLESS = frozenset(
    "true false : test [ sleep date whoami id uname hostname whereis type hash printenv ps pgrep df du free uptime "
    "nproc stat file lsof ss netstat tty groups arch getconf locale cal expr bc let jobs kill umask ulimit clear "
    "alias unalias history dirs help man yes sync getent lscpu rmdir".split()
)
# They write nothing, and show the files that they are given.
_READERS = frozenset(
    "less more bat nl wc diff cmp comm od hexdump strings tac rev fold fmt column paste join expand unexpand pr jq "
    "md5sum sha1sum sha256sum sha512sum shasum cksum b2sum md5 zcat bzcat xzcat zgrep zipinfo colordiff look".split()
)
# Each module has `run(shell, name, arguments, stdin)`, and is imported when one of its programs turns up.
_MODULES = {
    "printers": "echo printf which pwd cat basename dirname realpath readlink mktemp seq ls head tail tr cut",
    "grep": "grep egrep fgrep rg ag",
    "files": "cp mv ln install rm unlink mkdir rename trash trash-put rimraf",
    "syncing": "rsync scp ditto",
    "editors": "sed gsed awk gawk mawk nawk ed ex vi vim nvim dd sqlite3",
    "archives": "tar gtar bsdtar unzip zip 7z 7za cpio gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4",
    "patches": "patch apply_patch applypatch",
    "sweepers": "find gfind xargs parallel fd fdfind",
    "wrappers": "env sudo doas nohup nice ionice timeout gtimeout time stdbuf setsid flock watch chrt taskset busybox "
    "unbuffer caffeinate strace ltrace script su command exec sh bash zsh dash ksh ash npx bunx uvx uv poetry pipenv "
    "pdm hatch pipx bundle npm pnpm yarn tmux screen at daemonize pm2 guards pre-commit prek lefthook",
    "interpreters": "python pypy perl ruby node nodejs deno bun tsx php lua luajit Rscript julia pwsh tclsh",
    "git": "git",
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names.split()}
_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/opt/homebrew/bin")


def run(shell: Machine, argv: list[str], stdin: Stream) -> Stream:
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
