"""`branches` holds for the commands that put commits on a branch without making one."""

import pytest

from tests.gate.history import MAIN, must, ok, unhooked
from tests.support.agent import Agent
from tests.support.repo import MAP


@pytest.fixture
def repo(guarded):
    """On `main`, with an agent's commit on the pushed branch `topic`, and a colleague's on `origin/main`."""
    repo = guarded(MAP + "branches: [{names: main}]\n")
    colleague = repo.with_remote()
    colleague.commit("Theirs", {"theirs.txt": "x\n"})
    colleague.git("push", "-q")
    must(repo, "git switch -qc topic")
    unhooked(repo, "Work" + MAIN, {"src/app.py": "2\n"})
    must(repo, "git push -q origin topic; git switch -q main; git fetch -q")
    return repo


def is_refused(repo, command):
    agent = Agent(repo)
    before, fields = agent.open("Bash", command=command)
    agent.end_batch(fields)
    return before.code == 2 and "to the branch main" in before.error


def test_moves_that_bring_an_agents_commits_are_refused(repo):
    commands = [
        "git merge topic",
        "git merge --ff-only origin/topic",
        "git rebase topic",
        "git reset --hard topic",
        "git pull . topic",
        "git switch topic && git branch -f main",
        "git switch topic && git branch -M main",
        "git branch --move --force topic main",
        "git switch topic && git fetch . topic:main",
        "git checkout -B main topic",
        "git update-ref refs/heads/main topic",
        "git switch topic && git checkout main && git merge -",
        "git switch -c new && git commit --allow-empty -m x && git switch - && git merge new",
        "git checkout -- src && git merge topic",
    ]
    assert [command for command in commands if not is_refused(repo, command)] == []


def test_pulls_and_work_on_other_branches_pass(repo):
    commands = [
        "git pull --rebase origin main",
        "git fetch && git merge --ff-only origin/main",
        "git merge @{u}",
        "git rebase origin/main",
        "git reset --hard origin/main",
        "git reset HEAD src/app.py; git reset src; git reset --hard",
        "git checkout -B main origin/main",
        "git switch topic && git merge main && git rebase origin/main",
        "git switch -c new && git merge topic",
        "git switch --detach && git merge topic",
        "git merge --squash topic",
        "git merge --abort",
    ]
    assert [command for command in commands if is_refused(repo, command)] == []
    ok(Agent(repo).bash("git pull -q"))


def test_gh_pr_merge_is_a_push_to_the_pull_requests_base(repo):
    repo.write("../bin/gh", '#!/bin/sh\ncase "$*" in *7) echo topic ;; *8) echo main ;; *) exit 1 ;; esac\n')
    repo.env = {**repo.env, "PATH": f"{repo.root.parent}/bin:{repo.env['PATH']}"}
    expected = {
        "gh pr merge 8 --squash": True,
        "gh pr merge --auto -t 7": True,  # gh cannot say, so it is the default branch
        "gh pr create --fill && gh pr merge": True,
        "gh pr merge 7": False,
        "gh pr create --base topic --fill && gh pr merge": False,
        "gh pr merge 8 -R other/project": False,
        "gh pr merge 8 --disable-auto": False,
        "gh pr view 8": False,
    }
    assert {command: is_refused(repo, command) for command in expected} == expected


def test_doctor_is_content_on_a_closed_branch(repo):
    assert repo.guards("doctor").returncode == 0
