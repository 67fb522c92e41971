import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from guards.server import control
from tests.server.parts import eventually, have_ended
from tests.support.repo import need


def test_the_first_call_is_judged_alone_and_leaves_a_server(echo):
    assert not echo.ask()["served"]
    assert eventually(lambda: echo.ask()["served"])


@pytest.mark.parametrize("resident", ["0", "1"])
def test_a_call_arrives_whole_either_way(echo, resident):
    echo.start()
    folder = echo.folder / "é t"
    folder.mkdir()
    payload = bytes(range(256)) * 4000
    env = {"GUARDS_RESIDENT": resident, "ODD": "a=b\n\udcff", "CODE": "2"}
    answer = echo.ask("copilot", "", "é", payload=payload, cwd=folder, umask=0o027, env=env)
    assert answer["served"] == (resident == "1")
    assert answer["arguments"] == ["hook", "copilot", "", "é"]
    assert bytes.fromhex(answer["stdin"]) == payload
    assert answer["environ"] == echo.env | env
    assert answer["cwd"] == str(folder)
    assert answer["umask"] == 0o027
    assert answer["code"] == 2
    assert answer["stderr"] == "naïve\n".encode()


def test_nothing_of_a_session_stays_in_the_server(echo):
    server = echo.start(env={"SECRET": "1"})[0]
    answer = echo.ask()
    assert answer["environ"] == echo.env
    assert answer["pid"] == answer["client"]
    assert not {"SECRET", "HOME"} & set(server.environ())
    assert server.cwd() == "/"


def test_no_server_starts_when_switched_off_or_for_a_probe(echo):
    echo.ask(env={"GUARDS_RESIDENT": "0"})
    echo.ask(env={"GUARDS_PROBE": "1"})
    assert echo.addresses() == []


def test_commit_hooks_do_not_wait_for_stdin_and_a_push_is_judged_alone(echo):
    echo.start()
    with echo.begin("pre-commit", stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=10) == 0
        assert json.load(process.stdout)["served"]
    push = echo.ask("pre-push", payload=b"refs")
    assert not push["served"]
    assert push["stdin"] == b"refs".hex()


def test_a_call_whose_worker_dies_is_judged_alone(echo):
    server = echo.start()[0]
    answer = echo.ask(env={"ORDER": "SIGKILL", "CODE": "2"}, payload=b"abc")
    assert not answer["served"]
    assert answer["code"] == 2
    assert answer["stdin"] == b"abc".hex()
    assert eventually(lambda: sum(map(control.is_running, server.children())) == 4)


def test_a_killed_server_takes_its_workers_along_and_is_replaced(echo):
    processes = echo.start()
    processes[0].kill()
    assert have_ended(processes)
    assert echo.start()[0] != processes[0]


@pytest.mark.parametrize("payload", [b"{}", b" " * 2_000_000], ids=["small", "large"])
def test_a_suspended_server_holds_up_nobody_and_is_replaced(echo, payload):
    processes = echo.start()
    for process in processes:
        process.suspend()
    assert eventually(lambda: control.is_suspended(processes))
    answer = echo.ask(payload=payload)
    assert not answer["served"]
    assert answer["seconds"] > 40
    assert have_ended(processes)
    assert eventually(lambda: echo.ask()["served"])


@pytest.mark.parametrize("limit", ["-v 4000000", "-d 4000000", "-n 64"])
def test_a_callers_limits_do_not_reach_a_server(echo, limit):
    assert echo.ask(before=["sh", "-c", f'ulimit {limit}; exec "$@"', "sh"])["code"] == 0
    assert not echo.addresses()


def test_a_niced_server_makes_way_for_a_caller_that_is_not(echo):
    niced = echo.start(before=["nice", "-n", "5"])
    assert not echo.ask()["served"]
    assert have_ended(niced)
    assert echo.start()[0].nice() == os.nice(0)


def test_a_worker_that_hangs_is_killed_and_the_call_is_judged_in_the_time_left(echo):
    workers = echo.start()[1:]
    answer = echo.ask(env={"ORDER": "SIGSTOP", "CODE": "2"})
    assert answer["code"] == 2
    assert 10 < answer["seconds"] < 31
    assert sum(map(control.is_running, workers)) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a closed socket from a half-closed one")
def test_a_call_ends_when_its_client_is_killed(echo):
    workers = echo.start()[1:]
    sign = echo.folder / "sign"
    with echo.begin(env={"ORDER": "wait", "SIGN": str(sign)}) as process:
        assert eventually(sign.exists)
        process.kill()
    assert eventually(lambda: sum(map(control.is_running, workers)) == 3)


def test_slow_calls_hold_up_nobody(echo):
    echo.start()
    waiting = {}
    for number in range(4):
        assert echo.ask()["served"]
        sign = echo.folder / f"sign-{number}"
        waiting[sign] = echo.begin(env={"ORDER": "wait", "SIGN": str(sign)})
        assert eventually(sign.exists)
    assert not echo.ask()["served"]
    for sign, process in waiting.items():
        sign.unlink()
        assert json.loads(process.communicate()[0])["served"]


def test_changed_code_counts_on_the_very_next_call(echo):
    processes = echo.start()
    processes[0].suspend()  # the workers must notice by themselves
    echo.change("hooks/dispatch.py", "first", "second")
    assert echo.ask()["edition"] == "second"
    processes[0].resume()
    assert have_ended(processes)


def test_changed_code_counts_where_the_system_gives_no_notice(echo):
    echo.change("server/source_watch.py", 'sys.platform != "linux"', "True")
    echo.start()
    echo.change("hooks/dispatch.py", "first", "second")
    assert echo.ask()["edition"] == "second"


def test_an_installation_swapped_for_another_counts_on_the_very_next_call(echo):
    echo.start()
    site = echo.package.parent
    subprocess.run(["cp", "-R", site.rename(site.with_name("old")), site], check=True)
    echo.change("hooks/dispatch.py", "first", "second")
    assert echo.ask()["edition"] == "second"


def test_many_first_calls_start_one_server(echo):
    for process in [echo.begin() for _ in range(8)]:
        process.communicate()
    (address,) = echo.addresses()
    processes = echo.start()
    everyone = psutil.process_iter(["cmdline"])
    assert {each for each in everyone if address.name in (each.info["cmdline"] or [])} == set(processes)


def test_a_socket_path_over_the_limit(echo):
    runtime = echo.folder / ("long" * 40)
    runtime.mkdir()
    echo.env["XDG_RUNTIME_DIR"] = str(runtime)
    echo.start()
    assert echo.ask()["cwd"] == str(echo.folder)


@pytest.mark.parametrize("fault", ["loose", "foreign", "link"])
def test_a_folder_that_is_not_private_is_not_used(echo, fault):
    echo.start()
    folder = Path(echo.addresses()[0].folder)
    if fault == "loose":
        folder.chmod(0o777)
    elif fault == "link":
        folder.symlink_to(folder.rename(folder.with_name("guards-elsewhere")))
    elif os.geteuid() == 0:
        os.chown(folder, 12345, -1)
    else:
        pytest.skip("only root can give a folder away")
    assert not echo.ask()["served"]


@pytest.mark.skipif(sys.platform != "linux", reason="namespaces are Linux's")
@pytest.mark.parametrize("sandbox", ["unshare --mount", "unshare --pid --fork", "setpriv --no-new-privs"])
def test_a_server_answers_only_inside_its_own_sandbox(echo, sandbox):
    program, *flags = sandbox.split()
    inside = [need(program), *flags]
    if subprocess.run([*inside, "true"], capture_output=True).returncode:
        pytest.skip(f"`{sandbox}` is not permitted here")
    outside = echo.start()
    answer = echo.ask(before=inside)
    assert not answer["served"]
    outside[0].terminate()
    assert have_ended(outside)
    assert not echo.ask()["served"]


def test_a_worker_that_has_grown_makes_way(echo):
    echo.start()
    grown = echo.ask(env={"ORDER": "grow"})["judge"]
    assert eventually(lambda: not psutil.pid_exists(grown))
    assert echo.ask()["served"]


def test_an_idle_server_ends(echo):
    echo.change("server/supervisor.py", "30 * 60", "1")
    assert have_ended(echo.start())


def test_a_server_started_from_a_scratch_home_ends_with_it(echo):
    home = echo.folder / "scratch"
    home.mkdir()
    processes = echo.start(env={"HOME": str(home)})
    home.rmdir()
    assert have_ended(processes)


def test_what_is_no_request_harms_no_worker(echo):
    workers = echo.start()[1:]
    for data in (b"", b"nonsense", b"9\x009\x000\x00/\x00hook\x00"):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(echo.addresses()[0].socket)
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(4) == b""
    assert all(map(control.is_running, workers))
