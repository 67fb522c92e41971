"""Sandboxes, PowerShell and other platforms."""

import json
import sys
import tempfile

import pytest

from tests.support.agent import Agent
from tests.support.claude_client import bash, delegate, drive, seen, step
from tests.support.repo import BIN, MAP, need

LEAD = {".claude/agents/team-lead.md": "---\nname: team-lead\ndescription: A test\n---\nWork.\n"}


def test_a_role_and_a_persons_yes_survive_claudes_sandbox(guarded):
    need("bwrap")
    need("socat")
    repo = guarded(MAP, LEAD)
    script = {
        "main": [delegate("team-lead", "lead")],
        "lead": [bash("echo $$ > src/pid; echo two > hooks/x.sh; git commit -qam Lead; touch src/done")],
        "yes": [bash("guards allow tests/oracle"), {"text": "THE END"}],
        "person": [
            {"type": "[[script:main]]"},
            {"file": "{repo}/src/done", "type": "[[script:yes]]"},
            {"screen": "Do you want to proceed", "type": ""},
            {"screen": "THE END"},
        ],
    }
    settings = json.dumps({"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})
    flags = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash", "--settings", settings)
    # The sandbox makes sockets in TMPDIR, and a socket's path holds 107 bytes.
    with tempfile.TemporaryDirectory() as short:
        report = drive(repo, script, *flags, env={"TMPDIR": short, "CLAUDE_CODE_TMPDIR": short})
    assert report["exit"] == 0, report["result"]
    assert int(repo.read("src/pid")) < 10  # in a namespace of its own
    assert repo.trailers() == ["Agent-Role: team-lead"], seen(report, "lead")[-1]
    assert len(repo.json("status")["allowed"]) == 1, seen(report, "yes")[-1]


def test_status_and_restore_work_where_git_is_read_only_as_under_codex(repo, main):
    sandbox = [need("bwrap"), "--dev-bind", "/", "/", "--ro-bind", repo.root / ".git", repo.root / ".git"]
    sandbox += ["--unshare-pid", "--proc", "/proc", BIN / "guards"]
    assert main.script("echo bad > hooks/x.sh").reported
    status = repo.run(*sandbox, "status", env=main.markers)
    assert "hooks/x.sh" in status.stdout, status.stderr
    assert status.returncode == repo.guards("status").returncode
    restore = main.call("Bash", lambda: repo.run(*sandbox, "restore", env=main.markers), command="guards restore")
    assert restore.ok, restore.text
    assert repo.read("hooks/x.sh") == "one\n"
    assert repo.breaches() == {}


def test_powershell_in_the_real_client(guarded):
    need("pwsh")
    repo = guarded(files={"sly.ps1": "Set-Content hooks/y.sh bad\n"})
    commands = ["Set-Content -Path hooks/x.sh -Value bad", "Set-Content src/app.py good", "./sly.ps1"]
    steps = [step("PowerShell", command=command) for command in commands]
    flags = ["--permission-mode", "acceptEdits", "--allowedTools", "PowerShell"]
    turns = seen(drive(repo, steps, *flags, env={"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}))
    assert "main may not change hooks/x.sh" in turns[1]
    assert repo.read("src/app.py") == "good\n"
    assert repo.breaches() == {"hooks/y.sh": "main"}


@pytest.mark.parametrize("arguments", [["status"], ["check", "--staged"]])
def test_native_windows_is_told_at_once(make_repo, arguments):
    as_on_windows = "import sys; sys.platform = 'win32'; sys.modules.update(posix=None, fcntl=None, termios=None)"
    done = make_repo().run(
        sys.executable, "-c", f"{as_on_windows}; from guards.__main__ import main; main()", *arguments
    )
    assert done.returncode == 3
    assert "native Windows is not supported" in done.stderr


def test_without_proc_an_open_call_keeps_its_role(repo):
    lead = Agent(repo, "team-lead", env={"CLAUDE_PID": "1"})
    without_proc = [need("bwrap"), "--dev-bind", "/", "/", "--tmpfs", "/proc", "sh", "-c"]
    command = "echo two > hooks/x.sh; git commit -qam Lead"
    call = lead.call("Bash", lambda: repo.run(*without_proc, command, env=lead.markers), command=command)
    assert call.ok, call.text
    assert repo.trailers() == ["Agent-Role: team-lead"]
