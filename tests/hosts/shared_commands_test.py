"""Committed hook commands, as a teammate's host starts them: with sh or PowerShell, with Guards or without."""

import json
import shutil
import sys

import pytest

from guards.hosts import wirings
from guards.hosts.launch import Launch
from tests.support.claude_client import drive, seen, write
from tests.support.repo import FILES, MAP, PROJECT, Repo, need

SHELLS = {"sh": ["-c"], "bash": ["-c"], "zsh": ["-c"], "pwsh": ["-NoProfile", "-NonInteractive", "-Command"]}
SHARED = Launch(shared=True, source="git+https://example.invalid/guards.git")
NOTICE = json.dumps({"systemMessage": SHARED.notice})


def run(folder, env, shell, command, guards=None):
    """`guards` is the body of a stand-in for that program, which is otherwise not on PATH."""
    if guards:
        (folder / "guards").write_text(f"#!/bin/sh\n{guards}\n")
        (folder / "guards").chmod(0o755)
    return Repo(folder, env | {"PATH": str(folder)}).run(need(shell), *SHELLS[shell], command, input="na\xefve")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_payload_and_the_answer_pass_through(tmp_path, env, shell):
    done = run(tmp_path, env, shell, SHARED.lenient("claude"), f'{shutil.which("cat")}; echo "$@" >&2; exit 2')
    assert (done.returncode, done.stdout.strip(), done.stderr.strip()) == (2, "na\xefve", "hook claude")


@pytest.mark.parametrize("shell", ["sh", "pwsh"])
@pytest.mark.parametrize(("start", "code", "wanted"), [("strict", 0, 0), ("strict", 1, 2), ("lenient", 1, 0)])
def test_only_a_write_is_blocked_when_guards_fails(tmp_path, env, shell, start, code, wanted):
    done = run(tmp_path, env, shell, getattr(SHARED, start)("claude"), f"exit {code}")
    assert (done.returncode, done.stdout, done.stderr) == (wanted, "", "")


@pytest.mark.parametrize("shell", SHELLS)
def test_without_guards_there_is_a_notice_and_no_block(tmp_path, env, shell):
    done = run(tmp_path, env, shell, SHARED.strict("claude", if_absent=NOTICE))
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, NOTICE, "")


def test_the_plugin_has_the_entries_of_a_shared_install():
    [entries] = wirings.named("claude").parts(Launch(shared=True))
    assert json.loads((PROJECT / "hooks/hooks.json").read_text()) == {"hooks": entries.events}


@pytest.mark.parametrize(
    ("host", "event", "printed"),
    [
        ("claude", "SessionStart", '{"systemMessage": "Guards: native Windows is not supported'),
        ("claude", "PreToolUse", ""),
        ("cursor", "beforeSubmitPrompt", '{"continue": true}'),
    ],
)
def test_native_windows_gets_one_notice_and_no_block(tmp_path, env, host, event, printed):
    as_on_windows = "import sys; sys.platform = 'win32'; sys.modules.update(posix=None, fcntl=None, termios=None)"
    program = [sys.executable, "-c", f"{as_on_windows}; from guards.__main__ import main; main()"]
    done = Repo(tmp_path, env).run(*program, "hook", host, input=json.dumps({"hook_event_name": event}))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(printed) and bool(done.stdout) == bool(printed)


def test_the_real_claude_code_obeys_the_committed_commands_under_powershell(make_repo):
    need("pwsh")
    repo = make_repo({**FILES, "guards.yaml": MAP})
    assert repo.guards("install", "--shared", "--host", "claude").returncode == 0
    settings = repo.read(".claude/settings.json").replace(
        '"type": "command"', '"shell": "powershell", "type": "command"'
    )
    repo.write(".claude/settings.json", settings)
    turns = seen(drive(repo, [write("hooks/x.sh"), write("src/app.py")]))
    assert "Your role is main" in turns[0] and "main may not change hooks/x.sh" in turns[1]
    assert (repo.read("hooks/x.sh"), repo.read("src/app.py")) == ("one\n", "new\n")
