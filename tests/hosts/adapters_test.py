"""What holds for every host, and the quirks of single ones, without a client."""

import re

import pytest

from guards import hosts
from guards.hosts import wirings
from guards.hosts.launch import Launch
from guards.session.event import NewPrompt
from guards.system.invocation import Invocation

INVOCATION = Invocation(("hook",), {}, "/", 1)


def read(host, **payload):
    return hosts.load_adapter(host).read(payload, [], INVOCATION)


@pytest.mark.parametrize("host", hosts.NAMES)
def test_an_unknown_tool_may_write_anywhere(host):
    assert hosts.load_adapter(host).tools.parse("1", "Frobnicate", {}).is_opaque


@pytest.mark.parametrize("host", sorted(set(hosts.NAMES) - {"opencode"}))
def test_one_hook_runs_before_each_tool_and_one_after_each_that_may_write(host):
    wiring = wirings.named(host)
    [entries] = wiring.parts(Launch())

    def count(event, tool):
        return sum(bool(re.search(item.get("matcher", ""), tool)) for item in entries.events[event])

    may_write = [*wiring.tools.writing, "Frobnicate", "frobnicate", "mcp__a__b"]
    assert {count(wiring.before_event, tool) for tool in [*may_write, *wiring.tools.read_only]} == {1}
    assert {count(event, tool) for event in wiring.after_events for tool in may_write} == {1}


def test_the_empty_prompt_that_qwen_submits_after_each_batch_starts_no_turn():
    assert read("qwen", hook_event_name="UserPromptSubmit", prompt="") is None
    assert isinstance(read("qwen", hook_event_name="UserPromptSubmit", prompt="go"), NewPrompt)


def test_a_grok_subagent_belongs_to_its_parents_session(tmp_path):
    (tmp_path / "parent/subagents/child").mkdir(parents=True)
    fields = {"session_id": "child", "subagentType": "lead", "transcript_path": f"{tmp_path}/child/updates.jsonl"}
    origin = read("grok", hook_event_name="SubagentStop", **fields).origin
    assert (origin.session, origin.agent_id, origin.agent_type) == ("parent", "child", "lead")


def test_a_finished_call_carries_its_duration_and_the_transcript():
    call = {"tool_name": "Bash", "tool_input": {"command": "true"}, "duration_ms": 12, "transcript_path": "/t"}
    event = read("claude", hook_event_name="PostToolUse", **call)
    assert (event.duration_ms, event.origin.transcript_path) == (12, "/t")


def test_doctor_notes_hooks_that_miss_unknown_tools(repo):
    assert "may miss newer tools" not in repo.guards("doctor").stdout
    repo.write(
        ".claude/settings.local.json", repo.read(".claude/settings.local.json").replace("[a-z].*|.*__.*", "mcp__.*")
    )
    done = repo.guards("doctor")
    assert done.returncode == 0 and "may miss newer tools" in done.stdout


@pytest.mark.parametrize("marker", ["QWEN_CODE", "GROK_AGENT", "PI_SESSION_ID", "OPENCODE_SESSION_ID"])
def test_the_commit_gate_knows_the_marker(repo, marker):
    done = repo.sh("git rm -q hooks/x.sh && git commit -m x", env={marker: "1"})
    assert done.returncode == 1 and "main may not change hooks/x.sh" in done.stderr
