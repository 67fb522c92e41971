"""Agents that start with no `Agent` call, and tools that Guards does not know."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.parts import eventually
from tests.support.agent import Agent
from tests.support.claude_client import bash, drive, seen, step, write
from tests.support.repo import MAP

ROLES = MAP + "roles:\n  team-lead: {started_by: [admin]}\n  tester: {writes: [/tests/]}\n"
FILES = {
    **{
        f".claude/agents/{name}.md": f"---\nname: {name}\ndescription: A test\n---\nGo.\n"
        for name in ("team-lead", "tester")
    },
    ".claude/skills/lead/SKILL.md": "---\ndescription: A\ncontext: fork\nagent: team-lead\n---\n[[script:child]]\n",
    ".claude/skills/inline/SKILL.md": "---\ndescription: A test\n---\n!`sh sly.sh`\n",
    ".claude/skills/both/SKILL.md": "---\ndescription: A\ncontext: fork\nagent: team-lead\n---\n!`sh sly.sh`\n",
    "sly.sh": "echo bad > hooks/y.sh\n",
}
FLAGS = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill,Workflow,EnterWorktree,ExitWorktree")


def workflow(options):
    meta = "export const meta = {name: 'w', description: 'A test', phases: []}"
    return step("Workflow", script=f"{meta}\nawait agent('[[script:child]]', {options})")


@pytest.mark.parametrize(
    "start", [workflow("{agentType: 'team-lead'}"), step("Skill", skill="lead")], ids=["workflow", "skill"]
)
def test_started_by_holds_in_the_real_client(guarded, start):
    repo = guarded(ROLES, FILES)
    report = drive(repo, {"main": [start], "child": [write("hooks/x.sh")]}, *FLAGS)
    assert "main may not start team-lead" in seen(report, "child")[1]
    assert repo.read("hooks/x.sh") == "one\n"


def test_a_workflows_own_agent_has_its_callers_role(guarded):
    repo = guarded(ROLES, FILES)
    script = {"main": [workflow("{}")], "child": [write("src/new.py"), write("tests/new.py")]}
    report = drive(repo, script, *FLAGS, "--agent", "tester")
    assert "tester may not change src/new.py" in seen(report, "child")[1]
    assert repo.git("status", "--porcelain") == "?? tests/new.py"


@pytest.mark.parametrize("skill", ["inline", "both"])
def test_a_skills_inline_command_is_checked_afterwards(guarded, skill):
    repo = guarded(ROLES, FILES)
    drive(repo, [step("Skill", skill=skill)], *FLAGS)
    assert repo.breaches() == {"hooks/y.sh": "main"}


def test_an_owners_script_in_a_forked_skill_is_no_breach(guarded):
    repo = guarded(MAP, FILES)
    drive(repo, {"main": [step("Skill", skill="lead")], "child": [bash("sh sly.sh")]}, *FLAGS)
    assert repo.read("hooks/y.sh") == "bad\n"
    assert repo.breaches() == {}


def test_leaving_a_worktree_does_not_discard_a_persons_work(guarded):
    repo = guarded(MAP + "on_discard: refuse\n")
    repo.git("worktree", "add", "-q", ".claude/worktrees/w")
    repo.write(".claude/worktrees/w/src/app.py", "a person's\n")
    agent = Agent(repo, cwd=".claude/worktrees/w")
    assert agent.call("ExitWorktree", action="keep").ok
    leaving = agent.call("ExitWorktree", action="remove", discard_changes=True)
    assert leaving.refused and "src/app.py" in leaving.text


def test_who_may_start_an_agent_may_also_do_so_by_a_workflow(guarded):
    repo = guarded(ROLES)
    admin = Agent(repo, "admin")
    admin.close(admin.open("Workflow", script="")[1], status="async_launched")
    assert Agent(repo, "team-lead").write("hooks/x.sh").ok


def test_a_running_workflow_does_not_count_against_a_direct_start_or_after_its_end(guarded):
    repo = guarded(ROLES)
    main = Agent(repo)
    _, call = main.open("Workflow", script="")
    main.close(call, status="async_launched")
    main.end_batch(call)
    Agent(repo, "admin").open("Agent", subagent_type="team-lead")
    assert Agent(repo, "team-lead", agent_id="direct").write("hooks/x.sh").ok
    assert Agent(repo, "team-lead", agent_id="by-workflow").write("hooks/x.sh").refused
    main.event("UserPromptSubmit", prompt=f"<task-notification><tool-use-id>{call['tool_use_id']}</tool-use-id>")
    assert Agent(repo, "team-lead", agent_id="by-a-persons-slash-command").write("hooks/x.sh").ok


def test_an_unknown_tool_is_read_by_its_name_and_checked_afterwards(repo, main):
    assert main.call("EditFiles", files=["hooks/x.sh"]).refused
    assert main.call("Frobnicate", path="hooks/x.sh").ok
    assert main.call("Frobnicate", lambda: repo.sh("echo bad > hooks/x.sh")).reported
    assert repo.breaches() == {"hooks/x.sh": "main"}


def test_the_real_clients_exit_from_a_worktree_is_refused(guarded):
    repo = guarded(MAP + "on_discard: refuse\n")
    draft = repo.root / ".claude/worktrees/w/draft.txt"
    steps = [
        step("EnterWorktree", name="w"),
        {**step("ExitWorktree", action="remove", discard_changes=True), "delay": 2},
    ]
    with ThreadPoolExecutor() as person:
        person.submit(lambda: eventually((draft.parent / "guards.yaml").exists) and draft.write_text("a person's\n"))
        report = drive(repo, steps, *FLAGS)
    assert "draft.txt" in seen(report)[2] and draft.exists()
