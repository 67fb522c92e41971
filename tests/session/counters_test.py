"""Processes' counters as evidence. The shells start as Claude Code's do, and the server samples them."""

import os
import shlex
import signal
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest

from guards.server.sampler import ProcessSampler
from guards.system.activity import ActivityLevel, ActivityLog, Span
from tests.server.parts import eventually
from tests.session.who_wrote_it_test import FOLDERS, save_in
from tests.support.agent import Agent
from tests.support.repo import need
from tests.undo.support import uncommitted

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are followed only on Linux")

# Each runs until its input ends. The scripts do not spell the file that they write.
SCRIPTS = {
    "idle.sh": "echo ready; read line",
    "busy.sh": "echo ready; until read -t 0; do :; done",
    "writing.sh": 'echo ready; until read -t 0; do echo x > "$TMPDIR/out"; done',
    "docker.sh": 'echo ready; "$TMPDIR/docker"',
    "write.sh": 'cd "$1"; echo changed > a.txt; echo ready; read line',
}
FILES = {**SCRIPTS, "web/a.txt": "one\n", "api/a.txt": "one\n"}


def agent_in(repo, role=None, session="s1", **options):
    """A session's mark holds for the whole machine, so tests that run side by side need sessions of their own."""
    return Agent(repo, role, session=f"{session}-{zlib.crc32(bytes(repo.root))}", **options)


@pytest.fixture
def repo(guarded):
    repo = guarded(FOLDERS, FILES)
    if "GUARDS_RESIDENT" in repo.env:
        pytest.skip("only the server samples processes")
    agent_in(repo, env={"CLAUDE_ENV_FILE": f"{repo.env['TMPDIR']}/init"}).event("SessionStart", source="startup")
    agent_in(repo).bash("true")
    assert eventually(lambda: repo.json("server", "status")["running"])
    return repo


def is_sampled(repo):
    log = ActivityLog(str(repo.root / ".git/guards"))
    moment = time.time_ns()
    return eventually(lambda: log.load(moment) or log.reaches(moment + 10**8))


@contextmanager
def running(agent, command):
    repo = agent.repo
    _, fields = agent.open("Bash", command=command)
    argv = ["bash", "-c", f'. "$TMPDIR/init"; eval {shlex.quote(command)}; true']
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=repo.root, env=repo.env | agent.markers, **pipes) as shell:
        assert shell.stdout.readline() == b"ready\n"
        assert is_sampled(repo)
        yield
        assert is_sampled(repo)
    agent.close(fields)


def scripts_of_kinds(*names):
    """A busy process is cleared by its count of bytes, which moves only on a disk."""
    is_on_disk = os.major(os.stat(os.environ.get("TMPDIR", "/tmp")).st_dev)
    return pytest.mark.parametrize("script", [name for name in names if is_on_disk or name != "busy.sh"])


@pytest.mark.parametrize("editor", ["vim", "nano"])
def test_a_save_of_the_editors_file_is_the_persons_whatever_a_command_does(repo, editor):
    with running(agent_in(repo, "web"), "bash writing.sh"):
        save_in(editor, repo, "api/a.txt")
    assert (uncommitted(repo), repo.breaches()) == ({"api/a.txt": ["human"]}, {})


@scripts_of_kinds("idle.sh", "busy.sh")
def test_a_save_of_a_file_that_was_opened_later_is_the_persons_if_the_command_wrote_nothing(repo, script):
    with running(agent_in(repo, "web"), f"bash {script}"):
        save_in("vim", repo, "api/a.txt", opens_later=True)
    assert (uncommitted(repo), repo.breaches()) == ({"api/a.txt": ["human"]}, {})


def test_a_save_by_an_unknown_program_is_not_blamed_on_an_idle_command(repo):
    with running(agent_in(repo, "web"), "bash idle.sh"):
        repo.write("api/a.txt", "mine\n")
    assert repo.breaches() == {"api/a.txt": "unknown"}


def test_another_sessions_processes_do_not_count_for_a_call(repo):
    init = f"{repo.env['TMPDIR']}/other"
    agent_in(repo, session="s2", env={"CLAUDE_ENV_FILE": init}).event("SessionStart", source="startup")
    with running(agent_in(repo, "web"), "bash idle.sh"):
        repo.sh(f"(. {init}; sleep 0.2; echo elsewhere > api/a.txt; sleep 0.2); true")
    assert repo.breaches() == {"api/a.txt": "unknown"}


def test_a_lone_commands_own_write_is_its_breach(repo):
    with running(agent_in(repo, "web"), "bash write.sh api"):
        pass
    assert repo.breaches() == {"api/a.txt": "web"}


@scripts_of_kinds("idle.sh", "busy.sh")
def test_an_owner_who_wrote_nothing_is_not_credited_with_a_write_into_its_folder(repo, script):
    tests = running(agent_in(repo, "api"), f"cd api && bash ../{script}")
    with tests, running(agent_in(repo, "web"), "cd web && bash ../write.sh ../api"):
        pass
    assert repo.breaches() == {"api/a.txt": "unknown"}


@scripts_of_kinds("idle.sh", "busy.sh")
def test_an_owners_write_is_its_own_beside_a_command_at_the_root(repo, script):
    with running(agent_in(repo, "web"), f"bash {script}"), running(agent_in(repo, "api"), "bash write.sh api"):
        pass
    assert (uncommitted(repo), repo.breaches()) == ({"api/a.txt": ["api"]}, {})


def test_a_command_that_waits_for_a_daemon_is_never_cleared(repo):
    Path(repo.env["TMPDIR"], "docker").symlink_to(need("cat"))
    with running(agent_in(repo, "api"), "bash docker.sh"):
        repo.write("api/a.txt", "by the daemon\n")
    assert uncommitted(repo) == {"api/a.txt": ["api"]}


@pytest.mark.parametrize(("session", "writers"), [("s1", ["unknown"]), ("s2", ["human"])])
def test_a_process_without_variables_is_known_by_its_sessions_mark(repo, session, writers):
    init = f"{repo.env['TMPDIR']}/init-{session}"
    agent_in(repo, session=session, env={"CLAUDE_ENV_FILE": init}).event("SessionStart", source="startup")
    main = agent_in(repo)
    _, fields = main.open("Bash", command="./start")
    pid = int(repo.sh(f". {init}; env -i setsid sleep 60 >/dev/null 2>&1 & echo $!").stdout)
    try:
        assert eventually(lambda: Path(f"/proc/{pid}/cmdline").read_text().startswith("sleep"))
        main.close(fields)
        repo.write("api/a.txt", "later\n")
        main.bash("ls")
    finally:
        os.kill(pid, signal.SIGKILL)
    assert uncommitted(repo) == {"api/a.txt": writers}


@pytest.mark.parametrize(
    ("times", "level"),
    [
        ([(0, 20), (19, 40)], ActivityLevel.IDLE),
        ([(0, 15), (25, 40)], ActivityLevel.WRITING),
        ([(0, 20)], ActivityLevel.WRITING),
    ],
)
def test_a_gap_in_the_samples_clears_nobody(tmp_path, times, level):
    log = ActivityLog(str(tmp_path))
    for start, end in times:
        log.add(Span(start, end, False, [], {"call": ActivityLevel.IDLE}))
    log.load(since=0)
    assert log.highest_level("call", 10, 30) == level


def test_an_editor_is_noticed_when_it_starts_several_samples_after_its_fork(tmp_path):
    (tmp_path / "vim").symlink_to(need("cat"))
    sampler = ProcessSampler()
    script = ["/bin/sh", "-c", "read line; exec ./vim"]
    with subprocess.Popen(script, cwd=tmp_path, env={"HOME": str(tmp_path)}, stdin=subprocess.PIPE, bufsize=0) as shell:
        assert not any(str(tmp_path) in sampler.sample([]).edited_files for _ in range(5))
        shell.stdin.write(b"\n")
        assert eventually(lambda: Path(f"/proc/{shell.pid}/comm").read_text() == "vim\n")
        assert str(tmp_path) in sampler.sample([]).edited_files
