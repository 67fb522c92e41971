"""Programs that start another program."""

from __future__ import annotations

from guards.shell import evasions
from guards.shell.effects import UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

# The options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n -p --class --classdata", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "time": ("-f -o --format --output", 0),
    "stdbuf": ("-i -o -e --input --output --error", 0),
    "flock": ("-w -E -c --timeout --wait --command", 1),
    "chrt": ("", 1),
    "taskset": ("", 1),
    "strace": ("-o -e -p -s -P -u -E --output", 0),
    "ltrace": ("-o -e -p -s", 0),
    "caffeinate": ("-t -w", 0),
    **dict.fromkeys(("nohup", "setsid", "busybox", "unbuffer", "command", "exec"), ("", 0)),
}
# The words after which a project's tool runs a command in its environment.
_RUNNERS = {
    **dict.fromkeys(("npx", "bunx", "uvx"), ("",)),
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx"), ("run",)),
    **dict.fromkeys(("bundle", "npm", "pnpm", "yarn"), ("exec", "dlx")),
}
_RUNNER_VALUED = (
    "-p --package --with --python --from --extra --group --spec --env-file --project --directory -C --filter"
)
_DETACHING = ("tmux", "screen", "at", "daemonize", "pm2")


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name in _WRAPPERS:
        return _wrapped(shell, name, arguments, stdin)
    if name in _RUNNERS:
        return _in_project(shell, name, arguments, stdin)
    if name == "env":
        return _env(shell, arguments, stdin)
    if name.endswith("sh"):
        return _shell(shell, arguments, stdin)
    shell.hide()
    shell.effects.background |= name in _DETACHING
    if name in ("su", "script"):
        options = Options(arguments, "-c --command -s")
        for target in options.operands[:1] if name == "script" else ():
            shell.write(target, name)
        return shell.script(options.value("-c --command"), stdin, [])
    if name == "watch":
        return shell.script(" ".join(Options(arguments, "-n --interval", stops=True).operands), stdin, [])
    if name not in _DETACHING:
        _guard_tool(shell, name, arguments)
    return None


def _guard_tool(shell: Machine, name: str, arguments: list[str]) -> None:
    verb = "".join(arguments[:1]) if not {"--help", "-h"} & set(arguments) else ""
    if verb == "uninstall":
        shell.evade(f"`{name} uninstall` takes the hooks out")
    if name == "guards":
        evasions.before_hooks(shell)
        if verb == "hook" and arguments[1:2] != ["pre-commit"]:
            shell.evade("`guards hook` is for hosts and git, and writes the guard's state")


def _wrapped(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream:
    valued, skipped = _WRAPPERS[name]
    options = Options(arguments, valued, stops=True)
    argv = options.operands[skipped:]
    if name == "command" and options.has("-v -V"):
        return UNKNOWN
    for target in options.values("-o --output") if name in ("time", "strace", "ltrace") else ():
        shell.write(target, f"{name} -o")
    if (
        name == "flock"
        and options.operands
        and not options.operands[0].isdigit()
        and not shell.exists(options.operands[0])
    ):
        shell.write(options.operands[0], "flock")
    shell.effects.background |= name == "setsid" and not options.has("-w --wait")
    if name == "flock" and argv[:1] in (["-c"], ["--command"]):
        return shell.script("".join(argv[1:2]), stdin, [])
    saved = shell.save()
    if name in ("sudo", "doas") and not options.has("-E --preserve-env"):
        shell.options.add(evasions.CLEARED)
    output = _with_variables(shell, argv, stdin, options.value("-D --chdir") * (name == "sudo"))
    shell.restore(saved)
    return output


def _with_variables(shell: Machine, argv: list[str], stdin: Stream, folder: str) -> Stream:
    count = next((at for at, word in enumerate(argv) if "=" not in word), len(argv))
    for word in argv[:count]:
        shell.assign(*word.split("=", 1))
    return shell.program(argv[count:], stdin, shell.path(folder) if folder else "") if argv[count:] else UNKNOWN


def _env(shell: Machine, arguments: list[str], stdin: Stream) -> Stream:
    options, saved = (
        Options(
            ["-i" if word == "-" and not at else word for at, word in enumerate(arguments)],
            "-u -C -S --unset --chdir --split-string",
            stops=True,
        ),
        shell.save(),
    )
    argv = [*options.value("-S --split-string").split(), *options.operands]
    for name in options.values("-u --unset") if argv[:1] != ["claude"] else ():  # a nested client wants none
        evasions.on_unset(shell, name)
    if options.has("-i --ignore-environment"):
        shell.options.add(evasions.CLEARED)
    output = _with_variables(shell, argv, stdin, options.value("-C --chdir"))
    shell.restore(saved)
    return output


def _shell(shell: Machine, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(arguments, "-o -O --rcfile --init-file", stops=True)
    first = "".join(options.operands[:1])
    if options.has("-n --version"):
        return None
    if options.has("-c"):
        before, shell.options = shell.options, shell.options | set(options.values("-O"))
        output = shell.script(first, stdin, options.operands[1:])
        shell.options = before
        return output
    if options.has("-s") or first in ("", "-", "/dev/stdin"):
        return shell.script(read(stdin), UNKNOWN, ["sh", *options.operands[not options.has("-s") :]])
    if (path := shell.path(first)) and path in shell.disk.planned:  # this very command wrote it
        return shell.script(shell.text(first), stdin, options.operands)
    shell.hide()
    return None


def _in_project(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    shell.hide()
    if name in ("npm", "pnpm", "yarn") and arguments[:1] == ["init"] and not Options(arguments[1:]).operands:
        shell.write("package.json", f"{name} init")
    if "" not in _RUNNERS[name] and "".join(arguments[:1]) not in _RUNNERS[name]:
        return None
    options = Options(arguments["" not in _RUNNERS[name] :], _RUNNER_VALUED, stops=True)
    if not options.operands or options.has("--directory -C --filter -r --recursive -w --workspace"):
        return None
    program = options.operands[0].rpartition("@")[0] or options.operands[0]
    outer, shell.borrower = shell.borrower, shell.by
    output = shell.program(["python" if program == "-" else program, *options.operands[1:]], stdin)
    shell.borrower = outer
    return output
