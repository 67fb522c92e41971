"""A binding that requires a rig."""

import json
import re

import pytest

from tests.rig.support import rig_files
from tests.support.agent import Agent

DOUBLE = '{"value": state * 2}'


@pytest.fixture
def required(guarded):
    def make(stages, oracle=DOUBLE, name="r", bound="/subject.py", **more):
        files = rig_files(DOUBLE, oracle, [{"state": 1, "value": 2}], paths=["/subject.py"])
        binding = {"paths": [bound], "rigs": [name], "require": stages}
        return guarded(json.dumps({**json.loads(files.pop("guards.yaml")), "bindings": [binding], **more}), files)

    return make


def test_a_commit_a_stop_and_a_push_need_a_green_rig(required):
    repo = required(["stop", "commit", "push"])
    repo.with_remote()
    agent = Agent(repo)
    agent.edit("subject.py", "* 2", "* 3")
    assert "Next: run `guards rig gate r`" in agent.event("Stop").error
    repo.guards("rig", "gate")
    assert "and it fails (1 gives 3" in agent.commit().text
    agent.edit("subject.py", "* 3", "+ state")
    assert "it is stale" in agent.commit().text
    repo.guards("rig", "gate")
    assert agent.commit().ok
    agent.edit("subject.py", "+ state", "* 2 + 0")
    repo.guards("rig", "gate")
    assert "differs from what this push holds in subject.py" in agent.bash("git push -q").text


def test_an_agent_is_not_told_to_fix_what_no_code_can_pass(required):
    agent = Agent(required(["commit"], oracle='{"value": 5}'))
    agent.edit("subject.py", "* 2", "+ state")
    agent.repo.guards("rig", "gate")
    assert "Next: tell the person" in agent.commit().text


def test_a_mistyped_rig_blocks_and_is_linted(required):
    agent = Agent(required(["commit"], name="other"))
    agent.edit("subject.py", "* 2", "+ state")
    assert "it is missing" in agent.commit().text
    assert "no rig is named `other`" in agent.repo.guards("lint").stdout


def test_a_pass_goes_stale_with_a_bound_file_that_the_rigs_paths_leave_out(required):
    agent = Agent(required(["commit"], bound="/src/"))
    agent.repo.guards("rig", "gate")
    agent.write("src/app.py")
    assert "it is stale" in agent.commit().text


def test_hidden_answers_are_not_shown_to_an_agent(required):
    agent = Agent(required(["commit"], owners=[{"paths": "/answers.json", "readers": []}]))
    agent.repo.commit("Secret", {"answers.json": '[{"state": 7777, "value": 15554}]'})
    agent.edit("subject.py", "* 2", "* 3")
    shown = [agent.bash(f"guards rig {words}").text for words in ("gate", "gate --json", "report")]
    for text in [*shown, agent.commit().text]:
        assert "fail" in text and not re.search(r"\b(?:7777|15554)\b", text)
    assert "15554" in agent.repo.guards("rig", "report").stdout
