"""Two sessions in one checkout."""

import re

import pytest

from tests.support.agent import Agent
from tests.support.claude_client import bash, drive
from tests.support.repo import MAP
from tests.undo.support import follow_advice, numbered

TOLD = "another session that is running"


@pytest.fixture
def first(repo):
    agent = Agent(repo, session="first")
    assert agent.write("half.py", numbered()).ok
    return agent


@pytest.fixture
def second(repo, first):
    agent = Agent(repo, session="second")
    assert agent.write("mine.py").ok
    return agent


def committed(repo):
    return repo.git("show", "--name-only", "--format=").split()


def test_an_agent_is_told_once_of_a_shared_file(second):
    assert TOLD in second.edit("half.py", "line 1\n", "one\n").text
    assert TOLD not in second.edit("half.py", "line 2\n", "two\n").text
    assert TOLD not in second.edit("mine.py", "new", "newer").text


def test_a_file_that_a_script_wrote_is_shared_too(first, second):
    first.script("echo half > src/app.py")
    assert TOLD in second.bash("echo more >> src/app.py").text


def test_replaced_work_is_kept(repo, second):
    call = second.write("half.py", "something else\n")
    assert call.ok
    follow_advice(repo, call.text)
    assert repo.read("half.py") == numbered()


@pytest.mark.parametrize(
    ("command", "is_refused"),
    [
        ("echo other > half.py", True),
        ("cp src/app.py half.py", True),
        ("mv src/app.py half.py", True),
        ("date | tee half.py", True),
        ("date | tee -a half.py", False),
        ("echo more >> half.py", False),
        ("sed -i s/line/row/ half.py", False),
    ],
)
def test_replacing_falls_under_on_discard(guarded, command, is_refused):
    repo = guarded(MAP + "on_discard: refuse\n")
    Agent(repo, session="first").write("half.py", numbered())
    assert Agent(repo, session="second").bash(command).refused is is_refused


def test_writing_the_file_back_with_a_change_discards_nothing(guarded):
    repo = guarded(MAP + "on_discard: refuse\n")
    Agent(repo, session="first").write("half.py", numbered())
    second = Agent(repo, session="second")
    assert second.write("half.py", "other\n").refused
    assert second.write("half.py", numbered().replace("line 3\n", "three\n")).ok


@pytest.mark.parametrize(
    "command",
    [
        "git add -A && git commit -qm 'My work'",
        "git add . ; git commit -qam 'My work'",
        "git add '*.py' && git commit -m x",
        "git add *.py && git commit -m x",
        "git add $(git ls-files -o --exclude-standard) && git commit -m x",
        "git ls-files -o --exclude-standard | xargs git add && git commit -m x",
    ],
)
def test_a_sweeping_commit_is_asked_about(repo, second, command):
    call = second.bash(command, approves=False)
    assert call.before.decision == "ask"
    assert "half.py" in call.before.fields["permissionDecisionReason"]


def test_so_is_one_in_a_script(repo, second):
    repo.write("save.sh", '#!/bin/sh\ngit add "$@"\ngit commit -qm Work\n')
    assert second.bash("./save.sh -A", approves=False).before.decision == "ask"
    assert second.bash("./save.sh mine.py", approves=False).ok
    assert committed(repo) == ["mine.py"]


def test_where_nobody_can_be_asked_the_refusal_gives_the_command(repo, first, second):
    first.bash("git add half.py")
    unattended = Agent(repo, session="second", mode="dontAsk")
    call = unattended.bash("git add -A && git commit -qm 'My work'")
    assert call.refused
    assert unattended.bash(re.search(r"`(git add .*)`", call.text)[1]).ok
    assert committed(repo) == ["mine.py"]
    assert repo.git("log", "-1", "--format=%s").strip() == "My work"


@pytest.mark.parametrize(
    ("options", "subjects"),
    [
        ("--amend --no-edit", ["First commit"]),
        ("-asm Title -m Body", ["Title", "First commit"]),
        ("--fixup HEAD", ["fixup! First commit", "First commit"]),
    ],
)
def test_that_command_keeps_the_commits_options(repo, second, options, subjects):
    unattended = Agent(repo, session="second", mode="dontAsk")
    refusal = unattended.bash(f"git add -A && git commit {options}").text
    assert unattended.bash(re.search(r"`(git add .*)`", refusal)[1]).ok
    assert repo.git("log", "--format=%s").splitlines() == subjects
    assert repo.git("status", "--porcelain") == "?? half.py"


def test_that_command_commits_what_git_has_moved_or_removed(repo, second):
    second.bash("git mv src/app.py src/main.py")
    unattended = Agent(repo, session="second", mode="dontAsk")
    refusal = unattended.bash("git add -A && git commit -qm 'My work'").text
    assert unattended.bash(re.search(r"`(git add .*)`", refusal)[1]).ok
    assert repo.git("status", "--porcelain") == "?? half.py"


def test_staging_in_an_earlier_call_is_no_way_round(second):
    second.bash("git add -A")
    assert second.bash("git commit -qm x", approves=False).before.decision == "ask"


@pytest.mark.parametrize(
    "commands",
    [
        ["git add half.py mine.py && git commit -qm x"],
        ["git add half.py", "git commit -qm x"],
        ["git add -A && cd src && git commit -qm x -- ../half.py"],
        ["git add mine.py && git commit -qm x"],
        ["git add -A && git reset -q half.py && git commit -qm x"],
    ],
)
def test_a_commit_that_names_the_file_or_leaves_it_passes(second, commands):
    for command in commands:
        call = second.bash(command)
        assert call.ok and call.before.decision is None


@pytest.mark.parametrize("whose", ["a subagent", "an ended session", "a killed session", "a person"])
def test_other_uncommitted_work_holds_nothing_up(repo, whose):
    if whose == "a person":
        Agent(repo, session="first").write("src/app.py", repo.read("src/app.py"))
        repo.write("half.py", "half\n")
    elif whose == "a subagent":
        Agent(repo, "coder").write("half.py")
    elif whose == "an ended session":
        Agent(repo, session="first").write("half.py")
        Agent(repo, session="first").event("SessionEnd")
    else:
        Agent(repo, session="first", env={"CLAUDE_PID": repo.sh("echo $$").stdout.strip()}).write("half.py")
    main = Agent(repo)
    assert "Guards" not in main.write("half.py", "other\n").text
    call = main.commit()
    assert call.ok and call.before.decision is None


def test_status_groups_the_files_by_session(repo, second):
    assert re.search(r"session first:\n +half.py.*\n.*session second:\n +mine.py", repo.guards("status").stdout)


def test_the_real_client_is_told_and_leaves_the_other_sessions_file_out(repo, first):
    script = [bash("echo more >> half.py; echo mine > mine.py"), bash("git add -A && git commit -qm Mine")]
    report = drive(repo, [*script, bash("git add -- mine.py && git commit -m Mine -- mine.py")])
    assert TOLD in str(report["turns"][1]["saw"])
    assert "git commit -q -m Mine -- mine.py" in str(report["turns"][2]["saw"])
    assert committed(repo) == ["mine.py"]
