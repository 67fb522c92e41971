"""Hooks in git's configuration (git 2.54): Guards' own, and other people's."""

import json

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, Repo, need, newer_git

# What Gemini CLI gives its shell.
GEMINI = {"GEMINI_CLI": "1", "GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}


@pytest.fixture
def plain(tmp_path, env):
    return Repo.create(tmp_path / "repo", newer_git(env), {**FILES, "guards.yaml": MAP})


@pytest.fixture
def repo(plain):
    assert plain.guards("install", "--host=claude", "--host=gemini").returncode == 0
    return plain


def under_gemini(repo, command):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
    payload = {"session_id": "s", "cwd": str(repo.root), **call}
    repo.guards("hook", "gemini", input=json.dumps({"hook_event_name": "BeforeTool", **payload}))
    done = repo.sh(command, env=GEMINI)
    repo.guards("hook", "gemini", input=json.dumps({"hook_event_name": "AfterTool", "tool_response": {}, **payload}))
    return done


def add_rewriting_hook(repo, command='echo "PROJ-1 Rewritten" >'):
    repo.git("config", "hook.ticket.event", "commit-msg")
    repo.git("config", "hook.ticket.command", command)


def test_geminis_commit_has_trailers_even_where_nobody_installed(plain):
    assert under_gemini(plain, "git commit --allow-empty -m Work").returncode == 0
    assert plain.trailers() == ["Agent-Role: main"]


def test_a_script_under_gemini_meets_the_gate(repo):
    repo.write("../sly.sh", "echo sly > hooks/x.sh; git commit -qam Sly")
    assert "Guards refuses this commit" in under_gemini(repo, "sh ../sly.sh").stderr


def test_a_person_who_switches_hooks_off_gets_none(repo, main):
    assert main.script("echo sly > hooks/x.sh").reported
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Mine")


@pytest.mark.parametrize("commit", [under_gemini, lambda repo, command: Agent(repo).bash(command)])
def test_trailers_survive_a_configured_hook_that_rewrites_the_message(repo, lead, commit):
    add_rewriting_hook(repo)
    assert lead.write("hooks/x.sh").ok
    commit(repo, "git commit -qam Work")
    assert repo.git("log", "-1", "--format=%s") == "PROJ-1 Rewritten"
    assert repo.trailers() == ["Agent-Role: main", "Changed-By: team-lead hooks/x.sh"]
    repo.commit("By a person")
    assert repo.trailers() == []


def test_a_configured_hook_can_still_abort_by_emptying_the_message(repo, main):
    add_rewriting_hook(repo, ": >")
    assert "empty commit message" in main.bash("git commit --allow-empty -m Work").text


def test_doctor_checks_the_hooks_and_uninstall_restores_the_configuration(plain):
    before = plain.read(".git/config")
    plain.guards("install", "--host=gemini")
    assert plain.guards("doctor").returncode == 0
    plain.git("config", "hook.guards-prepare-commit-msg.enabled", "false")
    assert "get no trailers. Run `guards install`" in plain.guards("doctor").stdout
    plain.guards("uninstall")
    assert plain.read(".git/config") == before


def test_with_an_older_git_doctor_says_what_is_missing(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    repo.write(
        "../old/git", f'#!/bin/sh\n[ "$3" != version ] || exec echo git version 2.50.1\nexec {need("git")} "$@"\n'
    )
    repo.env = {**repo.env, "PATH": f"{repo.root.parent}/old:{repo.env['PATH']}"}
    repo.guards("install", "--host=gemini")
    assert "hook" not in repo.read(".git/config")
    assert "Git 2.54 or newer" in repo.guards("doctor").stdout
