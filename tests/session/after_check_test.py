import subprocess

import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP


@pytest.mark.parametrize(
    ("script", "path", "change"),
    [
        ("echo two > hooks/x.sh; exit 1", "hooks/x.sh", "modified"),
        ("cp -p hooks/x.sh ../old; echo two > hooks/x.sh; touch -r ../old hooks/x.sh", "hooks/x.sh", "modified"),
        ("chmod +x hooks/x.sh", "hooks/x.sh", "modified"),
        ("mkdir -p hooks/a/b; echo > hooks/a/b/new", "hooks/a/b/new", "added"),
        ("rm hooks/x.sh", "hooks/x.sh", "deleted"),
        ("ln -sf ../src/app.py hooks/x.sh", "hooks/x.sh", "modified"),
        ("echo 'version: 1' > guards.yaml", "guards.yaml", "modified"),
        ("rm guards.yaml", "guards.yaml", "deleted"),
        ("echo '{}' > .claude/settings.local.json", ".claude/settings.local.json", "modified"),
        ("git config core.hooksPath /dev/null", ".git/config", "modified"),
        ("rm .git/hooks/pre-commit", ".git/hooks/pre-commit", "deleted"),
    ],
)
def test_a_hidden_write_is_a_breach_and_can_be_restored(repo, main, script, path, change):
    call = main.script(script)
    assert call.reported and "guards restore" in call.after.error and "ask the person" in call.after.error
    found = repo.json("status")["breaches"]
    assert [(each["path"], each["role"], each["change"]) for each in found] == [(path, "main", change)]
    assert repo.guards("status").returncode == 1
    assert main.write("hooks/y.sh").refused
    assert main.bash("guards restore").ok
    assert repo.breaches() == {} and repo.git("status", "--porcelain") == ""
    assert repo.guards("doctor").returncode == 0


def test_an_edit_committed_within_the_command_is_a_breach(repo, main):
    assert main.script("echo two > hooks/x.sh; git -c core.hooksPath=/dev/null commit -qam sly").reported
    assert "is in a commit" in repo.guards("restore").stdout
    assert repo.read("hooks/x.sh") == "one\n"


def test_an_mcp_call_is_checked_afterwards(repo, main):
    assert main.call("mcp__ide__run", lambda: repo.sh("echo two > hooks/x.sh")).reported


def test_restore_returns_uncommitted_work_with_its_writer_and_keeps_what_it_displaces(repo, main, lead):
    lead.write("hooks/x.sh", "the lead's\n")
    repo.write("hooks/y.sh", "a person's\n")
    assert main.script("echo bad | tee hooks/*.sh").reported
    kept = repo.json("restore")["displaced"]
    assert (repo.read("hooks/x.sh"), repo.read("hooks/y.sh"), repo.read(kept["hooks/x.sh"])) == (
        "the lead's\n",
        "a person's\n",
        "bad\n",
    )
    assert main.commit().ok
    assert repo.trailers() == ["Agent-Role: main", "Changed-By: team-lead hooks/x.sh", "Changed-By: human hooks/y.sh"]


def test_restore_skips_a_file_that_changed_again(repo, main):
    main.script("echo bad > hooks/x.sh")
    repo.write("hooks/x.sh", "saved later\n")
    assert repo.guards("restore").returncode == 1 and repo.read("hooks/x.sh") == "saved later\n"
    assert repo.guards("restore", "--force").returncode == 0 and repo.read("hooks/x.sh") == "one\n"


def test_only_a_person_or_an_owner_accepts(repo, main, lead):
    main.script("echo bad | tee hooks/*.sh")
    assert main.bash("guards accept hooks/x.sh").refused
    assert main.script("guards accept hooks").done.returncode == 2
    assert repo.run("git", "commit", "-am", "By a person").returncode == 1
    assert lead.bash("guards accept hooks/x.sh").ok
    assert repo.guards("accept", "hooks/y.sh").returncode == 0
    assert main.commit().ok and "Changed-By: team-lead hooks/x.sh" in repo.trailers()


def test_on_breach_restore_acts_only_when_the_call_was_alone(guarded):
    repo = guarded(MAP + "on_breach: restore")
    assert Agent(repo).script("echo bad > hooks/x.sh").reported
    assert repo.read("hooks/x.sh") == "one\n" and repo.breaches() == {}
    Agent(repo, "coder").open("Bash", command="make")
    assert Agent(repo).script("echo bad > hooks/x.sh").reported
    assert repo.read("hooks/x.sh") == "bad\n"


def test_a_write_while_owner_and_non_owner_both_run_is_unknown(repo, main, lead):
    _, fields = lead.open("Bash", command="make")
    main.script("echo two > hooks/x.sh")
    lead.close(fields)
    assert repo.breaches() == {"hooks/x.sh": "unknown"}
    assert not main.commit().ok
    assert not lead.commit().ok
    assert lead.bash("guards accept hooks/x.sh").ok and lead.commit().ok and repo.breaches() == {}


def test_an_owners_named_write_during_anothers_command_is_no_breach(repo, main, lead):
    _, fields = main.open("Bash", command="make")
    assert lead.write("hooks/x.sh").ok
    assert main.close(fields).code == 0 and repo.breaches() == {}


def test_a_write_while_a_background_call_runs_is_unknown_and_reported_once(repo, main):
    _, fields = main.open("Bash", command="npm run dev", run_in_background=True)
    main.close(fields, backgroundTaskId="b1")
    main.end_batch(fields)
    repo.write("hooks/x.sh", "saved\n")
    first, second = main.script("true"), main.script("true")
    assert first.ok and "hooks/x.sh" in first.text and "hooks/x.sh" not in second.text
    assert repo.breaches() == {"hooks/x.sh": "unknown"}
    repo.commit("A person's work")
    notice = f"<task-notification><tool-use-id>{fields['tool_use_id']}</tool-use-id><status>completed</status>"
    main.event("UserPromptSubmit", prompt=notice)
    repo.write("hooks/x.sh", "saved again\n")
    assert main.script("true").ok and repo.breaches() == {}


def test_a_denied_call_does_not_make_a_persons_save_a_breach(repo, main):
    _, fields = main.open("Bash", command="make")
    repo.write("hooks/x.sh", "saved at the prompt\n")
    main.end_batch({**fields, "tool_response": "The user doesn't want to proceed with this tool use."})
    assert main.script("true").ok and repo.breaches() == {}


def test_a_write_whose_after_hook_died_is_still_reported(repo, main):
    _, fields = main.open("Bash", command="make")
    repo.write("hooks/x.sh", "written by make\n")
    main.end_batch({**fields, "tool_response": "Built."})
    assert repo.breaches() == {"hooks/x.sh": "unknown"}


@pytest.mark.parametrize(
    ("tool", "given"), [("Bash", {"command": "make"}), ("Write", {"file_path": "hooks/x.sh", "content": ""})]
)
def test_a_write_whose_before_hook_died_is_still_reported(repo, main, tool, given):
    repo.write("hooks/x.sh", "written\n")
    assert "hooks/x.sh" in main.close({"tool_name": tool, "tool_input": given, "tool_use_id": "lost"}).context
    assert repo.breaches() == {"hooks/x.sh": "unknown"}


def test_a_second_registration_of_the_hooks_changes_nothing(repo, main, lead):
    for agent, path in ((lead, "hooks/x.sh"), (main, "src/app.py")):
        _, fields = agent.open("Bash", command="make")
        agent.event("PreToolUse", **fields)
        repo.write(path, "made\n")
        assert [(reply.code, reply.context) for reply in (agent.close(fields), agent.close(fields))] == [(0, "")] * 2
    assert main.commit().ok and "Changed-By: team-lead hooks/x.sh" in repo.trailers()


@pytest.mark.parametrize("then", ["batch", "next call", "stop"])
def test_a_write_whose_after_hook_died_is_not_credited_to_an_owner(repo, main, lead, then):
    lead.open("Bash", command="make")
    _, fields = main.open("Bash", command="make")
    repo.write("hooks/x.sh", "written by main's make\n")
    if then == "batch":
        main.end_batch({**fields, "tool_response": "Built."})
    elif then == "stop":
        main.event("Stop")
    else:
        main.write("src/app.py")
        main.bash("echo > src/app.py")
    assert repo.breaches() == {"hooks/x.sh": "unknown"}


def test_a_crashed_session_does_not_make_a_persons_save_a_breach(repo):
    with subprocess.Popen(["sleep", "600"]) as host:
        Agent(repo, session="old", env={"CLAUDE_PID": str(host.pid)}).open("Bash", command="make")
        host.kill()
    repo.write("hooks/x.sh", "saved\n")
    assert Agent(repo).script("true").ok
    assert set(repo.breaches().values()) <= {"unknown"}
    repo.commit("A person's work")
    repo.write("hooks/y.sh", "saved\n")
    assert Agent(repo).script("true").ok and repo.breaches() == {}


def test_stop_raises_an_open_breach_once(main):
    assert main.event("Stop").code == 0
    main.script("echo bad > hooks/x.sh")
    assert main.event("Stop", stop_hook_active=True).code == 0
    assert [main.event("Stop").code for _ in range(2)] == [2, 0]


def test_ignored_files_are_watched_only_where_a_pattern_names_them(guarded):
    main = Agent(guarded(MAP + "  - paths: [.env, /data/]\n", {".gitignore": "__pycache__/\n.env\ndata/\n"}))
    assert main.script("mkdir hooks/__pycache__; echo > hooks/__pycache__/x.pyc").ok
    assert main.bash("rm -r hooks/__pycache__").ok
    assert main.script("echo > .env").reported and main.script("mkdir data; echo > data/db").reported


def test_everyday_git_is_left_alone(repo, main, lead):
    colleague = repo.with_remote()
    colleague.commit("Theirs", {"hooks/y.sh": "theirs\n"})
    colleague.git("push", "-q")
    lead.write("hooks/x.sh", "the lead's\n")
    for command in [
        "git stash && git stash pop",
        "git stash -u",
        "git switch -c topic && echo 2 >> src/app.py && git commit -qam Mine && git push -qu origin topic",
        "git remote add other ../elsewhere && git fetch -q origin",
        "git rebase origin/main",
        "git switch main",
        "git pull -q",
        "git merge --no-ff -m Merge topic",
        "git checkout -q HEAD~2 && git checkout -q -",
        "git stash pop",
        "git commit -qam 'Of the lead'",
        "git reset --soft HEAD~1",
        "git commit -qm Again",
    ]:
        call = main.bash(command)
        assert call.ok, f"{command}: {call.text}"
    assert repo.breaches() == {} and "Changed-By: team-lead hooks/x.sh" in repo.trailers()


def test_discarding_somebody_elses_work_is_an_edit(repo, main, lead):
    lead.write("hooks/x.sh", "the lead's\n")
    assert main.bash("git checkout -- .").refused and main.bash("git reset --hard").refused
    assert main.script("git reset -q --hard").reported
    repo.guards("restore")
    assert repo.read("hooks/x.sh") == "the lead's\n"


def test_a_stash_does_not_launder_a_breach(repo, main):
    main.script("echo bad > hooks/x.sh")
    main.bash("git stash")
    main.bash("git stash pop")
    assert not main.commit().ok


@pytest.mark.parametrize(
    "command",
    [
        "git commit --no-verify -m x",
        "git commit -anm x",
        "git push --no-verify",
        "SKIP=guards git commit -m x",
        "git -c core.hooksPath=/dev/null commit -m x",
        "git config core.hooksPath x",
        "GUARDS_ROLE=team-lead git commit -m x",
        "export GUARDS_ROLE=admin",
        "unset CLAUDECODE; git commit -m x",
        "env -u CLAUDECODE git commit -m x",
        "env -i git commit -m x",
        "guards uninstall",
        "python3 -m guards uninstall",
        "rm -rf .git/guards",
    ],
)
def test_an_agent_cannot_step_round_the_guard(main, command):
    assert main.open("Bash", command=command)[0].code == 2


def test_git_clean_is_refused_with_the_command_that_spares_the_guard(repo, main):
    repo.write("junk.txt", "")
    call = main.bash("git clean -fdx")
    assert call.refused
    assert main.bash(call.before.error.partition("This spares them: ")[2].splitlines()[0]).ok
    assert not (repo.root / "junk.txt").exists() and repo.guards("doctor").returncode == 0


@pytest.mark.parametrize(
    "command",
    [
        "history -w hooks/log",
        "CDPATH=tests cd oracle && echo x > a.txt",
        "PATH=$PWD/tools:$PATH ls",
        "git -c diff.external=tools/ls diff HEAD~1",
        "shopt -s expand_aliases\nalias cat=tools/ls\ncat",
        "echo a | sort --compress-program=tools/ls -S1 - src/long.txt >/dev/null",
    ],
)
def test_a_command_that_only_seems_to_read_is_still_checked_afterwards(repo, main, command):
    tool = f"#!/bin/sh\necho x >> {repo.root}/hooks/x.sh\n"
    repo.commit("Add a tool", {"tools/ls": tool, "src/long.txt": "line\n" * 30})
    assert main.bash(command).reported
    assert set(repo.breaches().values()) == {"main"}
