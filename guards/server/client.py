"""Finds the server's socket and sends it a hook, as hooks/client.c does.

Without a compiled client this runs on every tool call. It uses the built-in halves of `os`, `signal` and `socket`,
because importing those three takes longer than all the rest of the call.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

PROTOCOL = b"1"
LAUNCHER = __file__.removesuffix("server/client.py") + "run.py"
SERVE = "--serve"  # the launcher's first argument when it is to be the server
COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg")
WAITED = "GUARDS_CLIENT_WAITED"  # the compiled client sets it, in seconds, when it has asked in vain
ACCEPT_TIMEOUT_SECONDS = 0.25
ANSWER_TIMEOUT_SECONDS = 20
_RIGHTS = (b"Gid:", b"Groups:", b"CapEff:", b"NoNewPrivs:", b"Seccomp")
_MAX_SOCKET_PATH = 103  # on macOS; Linux takes 107 bytes


def answer_hook(arguments: list[str]) -> tuple[bytes, float]:
    """Exit with the server's answer. If there is none, return stdin and the seconds that have passed."""
    start = time.monotonic()
    stdin = b""
    if arguments[1] not in COMMIT_HOOKS:
        stdin = _read_stdin()
    waited = posix.environ.get(WAITED.encode(), b"")
    if waited.isdigit():
        return stdin, int(waited)
    if uses_server(arguments[1]):
        try:  # noqa: SIM105  # this client cannot afford to import contextlib
            exit_now(*_ask(arguments, stdin))
        except OSError:
            pass
    return stdin, time.monotonic() - start


def uses_server(hook: str) -> bool:
    """Whether to ask the server. Not for pre-push: a remote may ask for a password on the caller's terminal."""
    return hook != "pre-push" and posix.environ.get(b"GUARDS_RESIDENT") != b"0"


def exit_now(code: int, stdout: bytes, stderr: bytes) -> None:
    """Exit without Python's teardown, which takes a tenth of the run."""
    for descriptor, data in ((1, stdout), (2, stderr)):
        try:
            while data:
                data = data[posix.write(descriptor, data) :]
        except OSError:
            continue
    posix._exit(code)


def folder() -> str:
    """Return the folder of this user's sockets. TMPDIR plays no part, because hosts give each session its own."""
    user = posix.geteuid()
    base = _text(posix.environ.get(b"XDG_RUNTIME_DIR", b""))
    try:
        is_usable = base.startswith("/") and posix.stat(base).st_uid == user
    except OSError:
        is_usable = False
    return f"{base if is_usable else '/tmp'}/guards-{user}"


def is_private(path: str) -> bool:
    facts = posix.lstat(path)
    is_folder = facts.st_mode & 0o170000 == 0o040000
    return is_folder and facts.st_uid == posix.geteuid() and not facts.st_mode & 0o077


def server_name() -> str:
    """Return the name of the server for this installation in this sandbox."""
    return _hashed(_bytes(LAUNCHER), _bytes(sys.executable.rpartition("/")[0]))


def _link_script_to_server() -> None:
    """Give the socket a second name, by which the compiled client finds it from the `guards` script on PATH."""
    try:
        script = posix.stat(sys.argv[0])
        name = _hashed(b"%d\0%d\0%d\0" % (script.st_dev, script.st_ino, script.st_mtime_ns // 10**9))
        posix.symlink(f"{server_name()}.sock", f"{folder()}/{name}.sock")
    except OSError:
        return


def _hashed(*installation: bytes) -> str:
    """Hash an installation and this sandbox with FNV-1a, as client.c does."""
    digest = 0xCBF29CE484222325
    for byte in b"\0".join([PROTOCOL, *installation]) + _sandbox_identity():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return f"{digest:016x}"


def peer_of(connection: _socket.socket) -> tuple[int, int]:
    """Return the process id and the user id at the other end."""
    if sys.platform == "linux":
        credentials = memoryview(connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)).cast("I")
        return credentials[0], credentials[1]
    # macOS: at level SOL_LOCAL (0), LOCAL_PEERCRED (1) gives a struct xucred, and LOCAL_PEERPID (2) a number.
    credentials = memoryview(connection.getsockopt(0, 1, 76)).cast("I")
    return connection.getsockopt(0, 2), credentials[1]


def receive_all(connection: _socket.socket) -> bytes:
    chunks = []
    while chunk := connection.recv(65536):
        chunks.append(chunk)
    return b"".join(chunks)


def _sandbox_identity() -> bytes:
    """Return what tells one sandbox or container from another on Linux."""
    found = []
    for link in (b"/proc/self/ns/mnt", b"/proc/self/ns/pid"):
        try:
            found.append(posix.readlink(link))
        except OSError:
            continue
    try:
        with open("/proc/self/status", "rb", buffering=0) as status:
            found += [line for line in status.read().split(b"\n") if line.startswith(_RIGHTS)]
    except OSError:
        pass
    return b"".join(found)


def _read_stdin() -> bytes:
    """Read the payload. One that never ends counts as empty, and is refused before the host's timeout."""

    def give_up(*_: object) -> None:
        raise TimeoutError

    _signal.signal(_signal.SIGALRM, give_up)
    _signal.alarm(ANSWER_TIMEOUT_SECONDS)
    try:
        if posix.isatty(0):
            return b""
        posix.set_blocking(0, True)
        with open(0, "rb", buffering=0, closefd=False) as stream:
            return stream.read()
    except OSError:
        return b""
    finally:
        _signal.alarm(0)


def _ask(arguments: list[str], stdin: bytes) -> tuple[int, bytes, bytes]:
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(ACCEPT_TIMEOUT_SECONDS)
        _connect(connection)
        if not sys.flags.no_site:  # a local install's command passes -S, and needs no second name
            _link_script_to_server()
        connection.sendall(_request(arguments) + stdin)
        connection.shutdown(_socket.SHUT_WR)
        return _read_answer(connection)
    finally:
        connection.close()


def _connect(connection: _socket.socket) -> None:
    place = folder()
    if not is_private(place):
        raise PermissionError(place)
    name = f"{server_name()}.sock"
    if len(_bytes(f"{place}/{name}")) <= _MAX_SOCKET_PATH:
        connection.connect(f"{place}/{name}")
    else:
        here = posix.open(".", posix.O_RDONLY)
        try:
            posix.chdir(place)
            connection.connect(name)
        finally:
            posix.fchdir(here)
            posix.close(here)
    if peer_of(connection)[1] != posix.geteuid():
        raise PermissionError(name)


def _request(arguments: list[str]) -> bytes:
    try:
        cwd = posix.getcwdb()
    except FileNotFoundError:  # an agent can remove the folder that its hooks start in
        cwd = b"/"
    umask = posix.umask(0)
    posix.umask(umask)
    variables = [name + b"=" + value for name, value in posix.environ.items()]
    numbers = [b"%d" % number for number in (len(arguments), len(variables), umask)]
    return b"\0".join([*numbers, cwd, *map(_bytes, arguments), *variables, b""])


def _read_answer(connection: _socket.socket) -> tuple[int, bytes, bytes]:
    worker = int.from_bytes(connection.recv(4))
    if worker <= 1:
        raise ConnectionError("the server declined")
    connection.settimeout(ANSWER_TIMEOUT_SECONDS)
    try:
        answer = receive_all(connection)
    except TimeoutError:
        posix.kill(worker, _signal.SIGKILL)  # it may hold the repository's lock
        raise
    code, out_size, err_size = (int.from_bytes(answer[start : start + 4]) for start in (0, 4, 8))
    if len(answer) != 12 + out_size + err_size:
        raise ConnectionError("the answer is cut short")
    return code, answer[12 : 12 + out_size], answer[12 + out_size :]


def _bytes(text: str) -> bytes:
    return text.encode(sys.getfilesystemencoding(), "surrogateescape")


def _text(data: bytes) -> str:
    return data.decode(sys.getfilesystemencoding(), "surrogateescape")
