"""The `guards` command. A hook is put to the resident server before anything costly is imported."""

import gc
import sys
import time

_UNCHECKED = 3


def main() -> None:
    arguments = sys.argv[1:]
    if sys.platform == "win32":
        sys.exit(_decline_on_windows(arguments))
    from guards.server import client  # it imports `posix`, which Windows lacks

    if len(arguments) >= 2 and arguments[0] == "hook" and not {"-h", "--help"} & set(arguments):
        stdin, waited = client.answer_hook(arguments)
        _find_libraries()
        from guards.server.fallback import answer_and_exit

        answer_and_exit(arguments, stdin, waited)
    elif arguments[:1] == [client.SERVE]:
        started = time.time()
        _find_libraries()
        from guards.server.supervisor import serve

        serve(started, *arguments[1:])
    else:
        _find_libraries()
        gc.set_threshold(100_000)  # by default, imports and parsed files set off a collection every 700 objects
        from guards.cli.main import run_cli

        code = run_cli(arguments)
        gc.freeze()  # skips the collections at Python's exit
        sys.exit(code)


def _decline_on_windows(arguments: list[str]) -> int:
    """Say that Guards is off, and return the exit code. A hook blocks nothing, and speaks once in a session."""
    from guards.hosts import NAMES, absence

    if len(arguments) < 2 or arguments[0] != "hook":
        print(absence.ON_WINDOWS, file=sys.stderr)
        return _UNCHECKED
    if arguments[1] in NAMES:
        print(absence.answer_on_windows(arguments[1], arguments[2:], sys.stdin.buffer.read()), end="")
    elif arguments[1] == "pre-commit":
        print(absence.ON_WINDOWS, file=sys.stderr)
    return 0


def _find_libraries() -> None:
    """Add site-packages to the path. A registered command starts Python with -S, which leaves it out."""
    if sys.flags.no_site:
        import site

        site.main()


if __name__ == "__main__":
    main()
