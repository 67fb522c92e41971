"""Programs that run the rest of their arguments as a command."""

from __future__ import annotations

from guards.shell import evasions
from guards.shell.effects import UNKNOWN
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
    "time": ("-f -o --format --output", 0),
    "stdbuf": ("-i -o -e --input --output --error", 0),
    "flock": ("-w -E -c --timeout --wait --command", 1),
    "chrt": ("", 1),
    "taskset": ("", 1),
    "strace": ("-o -e -p -s -P -u -E --output", 0),
    "ltrace": ("-o -e -p -s", 0),
    "caffeinate": ("-t -w", 0),
    "fakeroot": ("-l -i -s", 0),
    "unshare": ("-S -G -R -w", 0),
    "setpriv": ("--reuid --regid --groups", 0),
    "choom": ("-n", 0),
    "xvfb-run": ("-n -s -e -f -w", 0),
    "faketime": ("", 1),
    "numactl": ("-C -N -m", 0),
    **dict.fromkeys("nohup setsid busybox toybox unbuffer command exec setarch prlimit valgrind".split(), ("", 0)),
    **dict.fromkeys("chronic dbus-run-session cross-env shx".split(), ("", 0)),
}
_PLAIN = "nohup setsid busybox unbuffer command exec nice ionice timeout time stdbuf flock sudo doas chronic".split()


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream:
    if name == "env":
        return _env(shell, arguments, stdin)
    shell.effects.is_doubtful |= name not in _PLAIN
    valued, skipped = _WRAPPERS[name]
    options = Options(arguments, valued, stops=True)
    argv = options.operands[skipped:]
    if name == "command" and options.has("-v -V"):
        return UNKNOWN
    for target in options.values("-o --output --log-file") if name in ("time", "strace", "ltrace", "valgrind") else ():
        shell.write(target, f"{name}'s report")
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
