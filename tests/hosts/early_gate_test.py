"""Gemini switches git's hooks off, so the commit gate runs before the call."""

import json

import pytest

from tests.install.config_hooks_test import GEMINI

TEST = "def test_a():\n    assert f() == 1\n"


@pytest.fixture
def repo(make_repo):
    settings = "version: 1\ntests: {paths: /tests/, may_weaken: [author]}"
    return make_repo({"guards.yaml": settings, "tests/test_a.py": TEST, "notes": "1\n"})


def answer(repo, command, event="BeforeTool"):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo.root), **call}
    return repo.guards("hook", "gemini", input=json.dumps(payload)).stdout


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("git rm tests/test_a.py && git commit -m x", True),
        ("echo > tests/test_a.py && git commit -am x", True),
        ("git mv tests/test_a.py tests/test_b.py && git commit -m x", False),
    ],
)
def test_a_command_that_edits_and_commits(repo, command, is_denied):
    assert ('"deny"' in answer(repo, command)) == is_denied


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("git commit -m x", True),
        ("git reset && git stage -A && git commit -m x", True),
        ("git commit -m x notes", False),
        ("git restore --staged tests/test_a.py && git commit -m x", False),
    ],
)
def test_only_what_the_commit_will_hold_is_judged(repo, command, is_denied):
    weaken = "sed -i s/==/\\>=/ tests/test_a.py; echo 2 > notes; git add -A"
    answer(repo, weaken)
    repo.sh(weaken)
    answer(repo, weaken, "AfterTool")
    assert ('"deny"' in answer(repo, command)) == is_denied


def test_an_edit_whose_text_is_known_only_afterwards_is_raised_then(repo):
    command = "sed -i s/==/\\>=/ tests/test_a.py && git commit -qam x"
    assert answer(repo, command) == ""
    assert repo.sh(command, env=GEMINI).returncode == 0
    assert "committed past the commit gate" in answer(repo, command, "AfterTool")


def test_a_persons_alias_is_followed(repo):
    repo.git("config", "alias.ci", "commit -a")
    assert '"deny"' in answer(repo, "echo > tests/test_a.py && git ci -m x")
