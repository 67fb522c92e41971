"""Who carries an agent's markers is an agent, unless there is evidence of a person."""

import json
import os
import pty
import shlex
import subprocess
import sys
import tempfile
import time

import pytest

from tests.support.agent import Agent
from tests.support.claude_client import bash, drive, seen, step
from tests.support.repo import need

NEAR = {"CLAUDECODE": "1"}
CLIENTS_TMUX = {"AI_AGENT": "claude-code_2-1-358_harness", "CLAUDE_CODE_ENTRYPOINT": "cli"}
CHILD = {**NEAR, "CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "s1", "CLAUDE_PID": str(os.getpid())}
WHY = (
    "from guards.system.invocation import Invocation as I; from guards.tracking import actor; "
    "print(actor.why_an_agent(I.of_this_process()))"
)


def at_a_terminal(repo, command, env):
    return repo.run(need("script"), "-qec", command, "/dev/null", env=env)


def without_a_terminal(repo, command, env):
    return repo.run("setsid", "--wait", "sh", "-c", command, env=env)


def why(repo, run, env):
    done = run(repo, shlex.join([sys.executable, "-c", WHY]), env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("run", "env", "reason"),
    [
        (at_a_terminal, NEAR, ""),
        (at_a_terminal, CLIENTS_TMUX, ""),
        (without_a_terminal, {**NEAR, "TERM_PROGRAM": "vscode"}, ""),
        (without_a_terminal, NEAR, "CLAUDECODE is set and this command has no terminal"),
        (without_a_terminal, {**NEAR, "TERM_PROGRAM": "vscode", "CLAUDE_CODE_ENTRYPOINT": "cli"}, "no terminal"),
        (at_a_terminal, {**CHILD, "TERM_PROGRAM": "vscode"}, "nothing shows that a person typed"),
        (at_a_terminal, {**NEAR, "CLAUDE_CODE_SESSION_ID": "s1"}, "nothing shows that a person typed"),
        (at_a_terminal, {**NEAR, "GEMINI_CLI": "1"}, "nothing shows that a person typed"),
        (at_a_terminal, {"AI_AGENT": "another"}, "AI_AGENT is set"),
        (at_a_terminal, {**NEAR, "GUARDS_ROLE": "bot"}, "GUARDS_ROLE is set"),
    ],
)
def test_why_a_caller_counts_as_an_agent(make_repo, run, env, reason):
    said = why(make_repo(), run, env)
    assert reason in said
    assert bool(said) == bool(reason)


def test_a_person_in_an_ides_terminal_commits_allows_and_uninstalls_beside_an_agent(repo, main):
    repo.write("hooks/x.sh", "the person's\n")
    main.open("Bash", command="make test")
    done = at_a_terminal(repo, "git commit -qam Mine && guards allow hooks && guards resume && guards uninstall", NEAR)
    assert done.returncode == 0, done.stdout
    assert not any("main" in trailer for trailer in repo.trailers())


def test_an_agent_that_sends_keys_to_a_persons_tmux(repo, main):
    main.open("Bash", command="tmux send-keys 'guards pause' Enter")
    assert "tmux send-keys" in why(repo, at_a_terminal, {**NEAR, "TMUX": f"{repo.env['TMPDIR']}/none,1,0"})


def test_an_old_clients_agent_that_makes_itself_a_terminal(repo, main):
    main.open("Bash", command="script -qc ./release.sh /dev/null")
    assert "call is running (script" in why(repo, at_a_terminal, NEAR)


def test_without_a_history_a_session_needs_live_hooks_and_no_open_call(repo):
    agent = Agent(repo, env=CHILD)
    assert why(repo, without_a_terminal, CHILD)
    agent.event("SessionStart", source="startup")
    assert why(repo, without_a_terminal, CHILD) == ""
    assert why(repo, without_a_terminal, {**CHILD, "CLAUDE_PROJECT_DIR": str(repo.root)})
    assert why(repo, without_a_terminal, {**CHILD, "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert why(repo, without_a_terminal, {**CHILD, "CODEX_THREAD_ID": "started by the typed line"})
    _, fields = agent.open("Bash", command="make")
    assert "call is running (make)" in why(repo, without_a_terminal, CHILD)
    agent.close(fields)
    agent.event("SessionEnd")
    assert why(repo, without_a_terminal, CHILD)


def test_with_a_history_only_the_line_that_was_typed_is_the_persons(repo):
    agent = Agent(repo, env=CHILD)
    agent.event("SessionStart", source="startup")
    entry = {"display": "!guards pause", "timestamp": int(time.time() * 1000), "sessionId": "s1"}
    repo.write(f"{repo.env['HOME']}/.claude/history.jsonl", f'{{"s1 is cut\n{json.dumps(entry)}\n')
    assert agent.unseen("eval 'guards pause --for 1d' < /dev/null && pwd -P").returncode == 2
    assert agent.unseen("eval 'guards pause' < /dev/null && pwd -P").returncode == 0


def wait_for(path):
    deadline = time.monotonic() + 60
    while not (path.exists() and path.read_text().endswith("\n")):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return path.read_text().strip()


def test_in_a_tmux_that_an_agent_started_it_matters_who_pressed_the_keys(repo):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        tmux = [need("tmux"), "-S", f"{folder}/s"]
        repo.run(*tmux, "new-session", "-d", "sh", env=CHILD)
        ours, theirs = pty.openpty()
        try:
            repo.run(*tmux, "send-keys", "guards pause; echo $? > sent", "Enter", env=CHILD)
            assert wait_for(repo.root / "sent") == "2"
            env = {**repo.env, "TERM": "xterm"}
            viewer = subprocess.Popen([*tmux, "attach"], env=env, stdin=theirs, stdout=theirs, stderr=theirs)
            os.read(ours, 65536)
            os.write(ours, b"guards pause; echo $? > typed\r")
            assert wait_for(repo.root / "typed") == "0"
        finally:
            repo.run(*tmux, "kill-server")
            os.close(ours)
            os.close(theirs)
        viewer.wait(30)


def test_shell_mode_in_the_real_client(guarded):
    later = "while [ ! -e go ]; do sleep 0.1; done; guards pause; echo $? > $1\n"
    repo = guarded(files={"later.sh": later, "leave.sh": "setsid sh later.sh left >/dev/null 2>&1 &\n"})
    repo.write("hooks/x.sh", "the person's\n")
    steps = [bash("sh leave.sh"), step("Bash", command="sh later.sh behind", run_in_background=True)]
    steps += [bash("guards allow tests"), {"text": "THE END"}]
    person = [
        {"type": "[[script:main]]"},
        {"screen": "Do you want to proceed", "type": "\x1b"},  # they decline what Guards asks
        {"type": """!git commit -qam "It's mine" && guards allow hooks | cat; touch go"""},
        {"file": "{repo}/left"},
        {"file": "{repo}/behind"},
    ]
    report = drive(repo, {"main": steps, "person": person})
    assert report["exit"] == 0, report["result"]
    assert repo.git("log", "-1", "--format=%s") == "It's mine"
    assert not any("main" in trailer for trailer in repo.trailers())
    assert len(repo.json("status")["allowed"]) == 1
    assert repo.read("left") == "2\n"
    assert repo.read("behind") == "2\n"


def test_an_agent_whose_hooks_went_off_is_no_person_in_the_real_client(guarded):
    repo = guarded(files={"off.sh": "echo '{\"disableAllHooks\": true}' > .claude/settings.local.json; sleep 3\n"})
    steps = [bash("guards pause; echo $? > code"), {"text": "THE END"}]
    person = [{"type": "!sh off.sh"}, {"screen": "THE END"}]
    report = drive(repo, {"main": steps, "person": person})
    assert "only a person can allow that" in seen(report)[1]
    assert repo.read("code") == "2\n"
