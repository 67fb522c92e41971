"""The checkpoints hand the decision the facts that it needs."""

import json
import sys
import time

import pytest

from guards.hooks import dispatch
from guards.system.invocation import Invocation
from tests.support.agent import Agent
from tests.support.repo import MAP

UNWATCHED = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "unwatched"}


def test_a_path_that_asks_is_refused_at_a_commit_that_nobody_was_asked_about(guarded):
    repo = guarded(MAP + "  - {paths: /src/, others: ask}\n")
    done = repo.sh("echo 2 >> src/app.py && git commit -qam Work", env=UNWATCHED)
    assert done.returncode == 1
    assert "main may not change src/app.py" in done.stderr


def test_an_unwatched_agent_cannot_commit_itself_into_admins(repo):
    done = repo.sh("sed -i 's/.admin./[main]/' guards.yaml && git commit -qam Promote", env=UNWATCHED)
    assert done.returncode == 1
    assert "main may not change guards.yaml" in done.stderr


def test_a_migration_that_has_shipped_is_not_new_in_a_range(guarded):
    repo = guarded(MAP + "  - {paths: /migrations/, new_files: free}\n", {"migrations/1.sql": "old\n"})
    repo.write("migrations/1.sql", "changed\n")
    repo.write("migrations/2.sql", "new\n")
    repo.git("add", "-A")
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Migrate\n\nAgent-Role: main")
    assert [each["path"] for each in repo.json("check", "--range", "HEAD~..HEAD")["violations"]] == ["migrations/1.sql"]


def test_a_pause_does_not_cover_earlier_writers(repo):
    assert Agent(repo, "team-lead").write("hooks/x.sh").ok
    repo.write("guards.yaml", MAP.replace("team-lead", "architect"))
    repo.git("commit", "-qm", "Change the owner", "guards.yaml")
    assert repo.guards("pause").returncode == 0
    assert "team-lead may not change hooks/x.sh" in Agent(repo).commit().text


def test_a_hook_that_reaches_its_deadline_blocks_the_write(repo, env):
    repo.write("bin/git", "#!/bin/sh\nexec sleep 20\n")
    repo.write("guards.yaml", MAP + "# changed, so that git is asked\n")
    payload = {"tool_name": "Write", "cwd": str(repo.root), "tool_input": {"file_path": "src/app.py", "content": ""}}
    environ = {**env, "PATH": f"{repo.root}/bin:{env['PATH']}"}
    invocation = Invocation(("hook", "claude"), environ, str(repo.root), 0, deadline=time.monotonic() + 0.3)
    reply = dispatch.respond(invocation, json.dumps(payload).encode())
    assert reply.code == 2
    assert "deadline" in reply.stderr


def test_a_hook_sets_itself_a_deadline_before_the_hosts(repo, env, monkeypatch):
    seen = []
    monkeypatch.setattr(dispatch.events, "answer", lambda event, invocation: seen.append(invocation.seconds_left(1000)))
    dispatch.respond(Invocation(("hook", "claude"), env, str(repo.root), 0), b'{"hook_event_name": "Stop"}')
    assert 0 < seen[0] < 60


@pytest.mark.parametrize(
    ("host", "payload", "is_blocked"),
    [
        ("claude", b'{"hook_event_name": "PreToolUse", "tool_name": "Write"}', True),
        ("gemini", b'{"hook_event_name": "BeforeTool"}', True),
        ("claude", b"not JSON", True),
        ("claude", b'{"hook_event_name": "Stop"}', False),
        ("cursor", b'{"hook_event_name": "beforeSubmitPrompt"}', False),
    ],
)
def test_a_broken_adapter_blocks_a_call_and_nothing_else(repo, env, monkeypatch, host, payload, is_blocked):
    monkeypatch.setitem(sys.modules, f"guards.hosts.{host}.adapter", None)
    reply = dispatch.respond(Invocation(("hook", host), env, str(repo.root), 0), payload)
    assert (reply.code == 2) == is_blocked
    assert "Guards cannot judge this call" in reply.stderr


def test_a_name_that_ends_in_an_ellipsis_is_no_folder(repo):
    assert "wait\u2026" in repo.guards("explain", "wait\u2026").stdout


def test_a_look_up_changes_nothing(repo):
    repo.write("guards.yaml", MAP + "  - paths: [/src/]\n")
    repo.write("hooks/x.sh", "by a person\n")
    before = {path: path.read_bytes() for path in repo.root.glob(".git/guards/**/*") if path.is_file()}
    assert repo.json("explain", "src/app.py")["paths"][0]["owners"] == []
    assert repo.guards("check", "src/app.py", "--role", "main").returncode == 2
    assert {path: path.read_bytes() for path in repo.root.glob(".git/guards/**/*") if path.is_file()} == before


def test_history_without_trailers_is_only_warned_of_a_via_path(guarded):
    repo = guarded(MAP + "  - {paths: /lock, via: 'npm *'}\n")
    repo.commit("Upgrade", {"lock": "1\n", "hooks/x.sh": "2\n"})
    violations = repo.json("check", "--range", "HEAD~..HEAD", "--role", "main")["violations"]
    assert {each["path"]: each["action"] for each in violations} == {"lock": "warn", "hooks/x.sh": "refuse"}
