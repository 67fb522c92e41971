"""A colocated Jujutsu repository, where no git hook runs."""

import os

import pytest

from tests.gate.history import must, ok
from tests.support.agent import Agent
from tests.support.repo import MAP, TOOLS, need


@pytest.fixture
def repo(guarded):
    repo = guarded(MAP + "branches:\n  - {names: main}\n  - {names: staging, others: ask}\n")
    folder = os.path.dirname(need(str(TOOLS / "jj/bin/jj")))
    git = os.path.dirname(need(str(TOOLS / "git/bin/git")))  # jj needs git 2.41 to push
    identity = {"JJ_USER": "Person", "JJ_EMAIL": "person@example.invalid"}
    repo.env = {**repo.env, **identity, "PATH": f"{folder}:{git}:{repo.env['PATH']}"}
    repo.colleague = repo.with_remote()
    must(repo, "jj git init --colocate; jj bookmark track main --remote origin")
    return repo


def test_an_open_breach_stops_what_would_commit_or_push_it(repo, main):
    assert main.script("echo sly > hooks/x.sh").reported
    for command in ("jj commit -m x", "jj -R . new", "cd src && jj squash", "jj ci -m x 'all()'", "jj git push -c @"):
        call = main.bash(command)
        assert call.refused, command
        assert "hooks/x.sh" in call.text
    ok(main.bash("jj status; jj log; jj commit --help"))
    ok(main.bash("echo 2 > src/app.py"))
    ok(main.bash("jj commit -m Work src"))
    ok(main.bash("guards restore"))
    ok(main.bash("jj git push -c @-"))


def test_ordinary_work_passes(repo, main, lead):
    ok(lead.write("hooks/x.sh"))
    ok(main.write("src/new.py"))
    ok(main.bash("jj commit -m Work && jj bookmark set topic -r @- && jj git push -b topic"))
    ok(main.bash("jj describe -r topic -m Better"))
    ok(main.bash("jj git push"))
    assert "Better" in repo.git("log", "-1", "origin/topic")
    assert "Jujutsu runs no git hooks" in repo.guards("doctor").stdout


def test_a_push_to_a_closed_branch(repo, main):
    ok(main.write("src/new.py"))
    assert main.bash("jj commit -m Work && jj bookmark set main -r @- && jj git push").refused
    ok(main.bash("jj commit -m Work && jj bookmark set main -r @-"))
    assert "may not push to the branch main" in main.bash("jj git push").before.error
    assert main.bash("jj git push --named staging=@-", approves=False).before.decision == "ask"


def test_a_push_drops_no_colleagues_commit(repo, main):
    repo.colleague.commit("Theirs", {"theirs.txt": "x\n"})
    repo.colleague.git("push", "-q", "origin", "HEAD:theirs")
    ok(main.bash("jj git fetch && jj bookmark track theirs --remote origin"))
    assert main.bash("jj bookmark set theirs -B -r main && jj git push -b theirs").refused
    ok(main.bash("jj bookmark set theirs -B -r main"))
    assert "Colleague: Theirs" in main.bash("jj git push -b theirs").before.error
    ok(main.bash("jj bookmark delete theirs"))
    assert "Colleague: Theirs" in Agent(repo).bash("jj git push --deleted").before.error


def test_a_scripts_commit_is_a_breach_that_cannot_be_pushed(repo, main):
    assert main.script("echo sly > hooks/x.sh; jj commit -m Sly").reported
    assert "hooks/x.sh" in main.bash("jj git push -c @-").before.error


def test_moving_onto_a_colleagues_new_commit_is_no_breach(repo, main):
    repo.colleague.commit("Theirs", {"hooks/x.sh": "2\n"})
    repo.colleague.git("push", "-q")
    ok(main.bash("jj git fetch && jj new main"))
    assert repo.read("hooks/x.sh") == "2\n"
