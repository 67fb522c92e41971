"""The registered commands and `guards server`, with the real judge."""

import shlex
import sys
from pathlib import Path

import psutil
import pytest

from guards.hosts import launch
from guards.hosts.launch import Launch, is_ours, is_shared
from guards.server import control
from guards.system.package_data import LAUNCHER
from tests.server.parts import eventually, need_client
from tests.support.agent import Agent
from tests.support.repo import MAP, Repo, need

RELEASED = shlex.join([sys.executable, "-SEP", LAUNCHER, "hook", "claude"])
RELEASED_SHARED = "command -v guards >/dev/null || { exit 0; }; guards hook claude || exit 2"


def write_to(repo, path):
    given = {"file_path": str(repo.root / path), "content": "new\n"}
    return Agent(repo).payload("PreToolUse", tool_name="Write", tool_input=given, tool_use_id="1")


def every_command(monkeypatch):
    found = []
    for has_client in (launch.has_client, lambda: False):
        monkeypatch.setattr(launch, "has_client", has_client)
        for each in (Launch(), Launch(shared=True)):
            found += [start("claude", if_absent=text) for start in (each.strict, each.lenient) for text in ("", "{}")]
    return list(dict.fromkeys(found))


def test_status_and_stop(repo, main):
    assert not repo.json("server", "status")["running"]
    assert main.write("src/app.py").ok
    assert repo.json("server", "status")["running"]
    assert repo.guards("server", "stop").stdout == "Stopped the server.\n"
    assert repo.guards("server", "stop").stdout == "The server is not running.\n"
    assert main.write("hooks/x.sh").refused


def test_a_suspended_server_is_not_reported_as_running(repo, main):
    main.write("src/app.py")
    server = psutil.Process(repo.json("server", "status")["pid"])
    server.suspend()
    assert not repo.json("server", "status")["running"]
    assert repo.guards("server", "stop").stdout == "Stopped the server.\n"
    assert not control.is_running(server)


def test_a_shared_command_reaches_the_server_without_starting_python(repo):
    need_client()
    need("guards-client")

    def starts_python():
        command = Launch(shared=True).strict("claude")
        env = {"PYTHONPROFILEIMPORTTIME": "1"}
        done = repo.run("sh", "-c", command, input=write_to(repo, "hooks/x.sh"), env=env)
        assert done.returncode == 2 and "may not change" in done.stderr
        return "import time" in done.stderr

    assert starts_python()
    assert eventually(lambda: not starts_python())
    repo.guards("server", "stop")
    assert not list(Path(repo.env["XDG_RUNTIME_DIR"]).glob("*/*"))


def test_the_doctor_starts_no_server(repo):
    assert repo.guards("doctor").returncode == 0
    assert not repo.json("server", "status")["running"]


def test_a_changed_map_counts_on_the_very_next_call(repo, main):
    assert main.write("src/app.py").ok
    assert repo.json("server", "status")["running"]
    assert main.write("src/app.py").ok
    repo.commit("Own the sources", {"guards.yaml": MAP + "  - paths: [/src/]\n"})
    assert main.write("src/app.py").refused


@pytest.mark.parametrize("command", [RELEASED, RELEASED_SHARED], ids=["local", "shared"])
def test_a_released_command_refuses_with_and_without_a_server(repo, command):
    alone = repo.run("sh", "-c", command, input=write_to(repo, "hooks/x.sh"))
    assert repo.json("server", "status")["running"]
    served = repo.run("sh", "-c", command, input=write_to(repo, "hooks/x.sh"))
    assert alone.returncode == 2
    assert served.returncode == 2
    assert "hooks/x.sh" in served.stderr


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_payload_may_be_appended_as_a_here_document(repo, monkeypatch, shell):
    for command in every_command(monkeypatch):
        for path, code in (("hooks/x.sh", 2), ("src/app.py", 0)):
            done = repo.run(shell, "-c", f"{command} <<'END'\n{write_to(repo, path)}\nEND")
            assert done.returncode == code, command


def test_every_command_is_recognised(monkeypatch):
    for command in [*every_command(monkeypatch), RELEASED, RELEASED_SHARED]:
        assert is_ours(command)
        assert is_shared(command) == (LAUNCHER not in command)
    assert not is_ours("{ command -v other >/dev/null || exit 0; other hook claude; }")


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_client_that_cannot_start_blocks_writes_and_not_reads(make_repo, monkeypatch, shell):
    need_client()
    repo = make_repo()
    damaged = repo.write("client", b"\x7fELF\0\0\0\0\n(")
    damaged.chmod(0o755)
    monkeypatch.setattr(launch, "CLIENT", str(damaged))
    assert repo.run(shell, "-c", Launch().strict("claude")).returncode == 2
    assert repo.run(shell, "-c", Launch().lenient("claude")).returncode == 0


def test_a_crash_blocks_writes_and_not_reads(echo, monkeypatch):
    echo.start()
    monkeypatch.setattr(launch, "LAUNCHER", echo.program[-1])
    monkeypatch.setattr(launch, "has_client", lambda: launch.CLIENT in echo.program)
    place = Repo(echo.folder, echo.env | {"ORDER": "crash"})
    assert place.sh(Launch().strict("claude")).returncode == 2
    assert place.sh(Launch().lenient("claude")).returncode == 0
