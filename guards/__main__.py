"""The `guards` command. A hook is put to the resident server before anything costly is imported."""

import gc
import sys
import time

_UNCHECKED = 3


def main() -> None:
    if sys.platform == "win32":
        sys.stderr.write("guards: native Windows is not supported, so nothing is guarded. Use Guards inside WSL.\n")
        sys.exit(_UNCHECKED)
    from guards.server import client  # it imports `posix`, which Windows lacks

    arguments = sys.argv[1:]
    if len(arguments) >= 2 and arguments[0] == "hook" and not {"-h", "--help"} & set(arguments):
        stdin, waited = client.answer_hook(arguments)
        _find_libraries()
        from guards.server.alone import judge

        judge(arguments, stdin, waited)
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
        gc.freeze()  # spares the collections at Python's exit
        sys.exit(code)


def _find_libraries() -> None:
    """A registered command starts Python with -S, which leaves site-packages off the path."""
    if sys.flags.no_site:
        import site

        site.main()


if __name__ == "__main__":
    main()
