"""`commands`, `branches` and `outside`, through the hooks."""

import re
import shlex

import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP

COMMANDS = MAP + "commands:\n  - {match: [git push --force, terraform apply], roles: release, why: Use a lease.}\n"
BRANCHES = MAP + "branches:\n  - {names: main, others: ask}\n  - {names: 'release/*', roles: release}\n"


def test_a_command_is_matched_as_it_is_parsed(guarded):
    repo = guarded(COMMANDS, {"package.json": '{"scripts": {"ship": "terraform apply"}}'})
    refused = [
        "git -C . push origin x -f",
        "true && sudo terraform -chdir=a apply",
        "sh -c 'git push -fu'",
        "npm run ship",
    ]
    passed = ["git push --force-with-lease", "echo 'git push --force'", "terraform plan"]
    assert [line for line in refused + passed if Agent(repo).open("Bash", command=line)[0].code] == refused
    assert "Use a lease." in Agent(repo).bash("git push -f").text
    assert not Agent(repo, "release").bash("terraform apply").refused
    [violation] = repo.json("check", "--command", "git push -f")["violations"]
    assert (violation["guard"], violation["line"]) == ("command", 9)


def test_a_branch_that_asks_does_so_before_the_call(guarded):
    repo = guarded(BRANCHES)
    repo.with_remote()
    main = Agent(repo)
    assert main.write("src/app.py").ok
    assert "may not commit to the branch main" in main.script("git commit -qam Hidden").text
    for command in ("git commit -qam Work", "git push -q"):
        call = main.bash(command)
        assert call.before.decision == "ask"
        assert call.ok


def test_branches_hold_at_commit_and_push(guarded):
    repo = guarded(BRANCHES)
    repo.with_remote()
    main = Agent(repo)
    call = main.bash("git switch -qc topic && git commit -q --allow-empty -m Work && git push -q origin topic")
    assert call.ok
    assert call.before.decision is None
    assert main.bash("git push origin HEAD:release/1").refused
    assert "may not push to the branch release/1" in main.script("git push origin HEAD:release/1").text
    assert not main.bash("git switch -qc release/2 && git commit -q --allow-empty -m Work").ok
    assert Agent(repo, "release").bash("git commit -q --allow-empty -m Work && git push -q origin HEAD").ok
    repo.commit("A person passes")


@pytest.mark.parametrize(("leeway", "code", "decision"), [("refuse", 2, "deny"), ("ask", 0, "ask"), ("warn", 0, None)])
def test_outside(guarded, make_repo, leeway, code, decision):
    repo = guarded(MAP + f"outside: {leeway}\n")
    other = make_repo({"a": ""}, "other")
    home = repo.env["HOME"]
    main = Agent(repo)
    for reply, _ in (
        main.open("Write", file_path=f"{home}/.zshrc", content=""),
        main.open("Bash", command="rm /etc/x"),
    ):
        assert (reply.code, reply.decision) == (code, decision)
        assert "outside every repository" in str(reply)
    free = [
        "$TMPDIR/a",
        "/tmp/a",
        "/dev/null",
        "~/.claude/projects/p/memory/a.md",
        "~/.claude/plans/a",
        other.root / "a",
    ]
    reply, _ = main.open("Bash", command="; ".join(f"echo 1 > {path}" for path in free))
    assert (reply.code, reply.fields) == (0, {})


def test_an_entry_may_name_the_home_folder_or_a_script(make_repo):
    entries = ["rm -rf ~", "chmod -R 777 $HOME/.ssh", "./deploy.sh"]
    repo = make_repo({"guards.yaml": f"version: 1\ncommands: [{{match: {entries}}}]\n", "deploy.sh": "true\n"})
    refused = ['rm -rf "$HOME/"', "chmod -R 777 ~/.ssh", "bash deploy.sh -n"]
    passed = ["rm -rf ~/build", "bash -n deploy.sh"]
    assert [line for line in refused + passed if repo.guards("check", "--command", line).returncode] == refused


def test_branch_names_take_braces_as_paths_do(make_repo):
    repo = make_repo({"guards.yaml": "version: 1\nbranches: [{names: '{dev,prod}'}]\n"})
    assert repo.guards("check", "--command", "git push origin HEAD:prod").returncode == 2


def follow_advice(repo, text):
    [advice] = set(re.findall(r"`guards (allow --[^`]*)`", text))
    assert "allow PATH" not in text
    assert repo.guards(*shlex.split(advice)).returncode == 0


def test_allowing_a_command_opens_only_that(guarded):
    entries = "commands:\n  - {match: [git push --force, terraform apply]}\n  - {match: git push, others: ask}\n"
    repo = guarded(MAP + entries)
    main = Agent(repo, mode="bypassPermissions")
    lines = ["git push", "git push -f origin topic", "git push -f origin main", "terraform apply", "rm hooks/x.sh"]

    def refused():
        return [line for line in lines if main.open("Bash", command=line)[0].code]

    follow_advice(repo, main.open("Bash", command="git push")[0].error)
    assert refused() == lines[1:]
    assert repo.guards("allow", "--command", "git push --force origin topic").returncode == 0
    assert refused() == lines[2:]
    status = repo.json("status")
    assert [each["command"] for each in status["allowed_commands"]] == ["git push", "git push --force origin topic"]
    assert (status["allowed"], status["paused_until"]) == ([], None)
    assert "the command `git push`" in repo.guards("log").stdout
    repo.guards("resume")
    assert refused() == lines


def test_allowing_a_branch_holds_before_the_call_and_in_the_hooks(guarded):
    repo = guarded(BRANCHES)
    repo.with_remote()
    repo.git("switch", "-qc", "release/1")
    main = Agent(repo)
    work = "git commit -q --allow-empty -m Work && git push -q origin HEAD"
    follow_advice(repo, main.bash(work).text)
    assert main.bash(work).ok
    assert main.bash("git push origin HEAD:release/2").refused


def test_an_agent_cannot_allow_itself_and_a_mistake_is_an_error(guarded):
    repo = guarded(COMMANDS)
    assert Agent(repo).script("guards allow --command 'terraform apply'").done.returncode == 2
    for words in (["--command", "terraform aply"], ["--command", ""], ["--branch", "main"], []):
        done = repo.guards("allow", *words)
        assert done.returncode and ("matches no entry" if words else "say what") in done.stderr
    assert repo.json("status")["allowed_commands"] == []


def test_grants_of_an_earlier_release_stay_open(guarded):
    repo = guarded(COMMANDS)
    repo.write(".git/guards/grants.json", '{"version": 1, "until": {"/hooks/": 99999999999}}')
    assert repo.guards("allow", "--command", "terraform apply").returncode == 0
    assert repo.json("status")["allowed"] == [{"path": "hooks/", "until": 99999999999}]
