from pathlib import Path

import pytest

from tests.specs.support import command, outcomes
from tests.support.agent import Agent

STAND = """\
stands:
  staging:
    env: {WHERE: there, PORT: 80}
    ready: test ! -e $HOME/down
    revision: cat $HOME/revision
  silent:
    env: {WHERE: there, PORT: 80}
"""
CHECK = "test $WHERE$PORT = there80"


@pytest.fixture
def deployed(with_spec):
    def make(run=CHECK, **files):
        repo = with_spec(command(run), STAND, **files)
        tell(repo, repo.git("rev-parse", "--short", "HEAD"))
        return repo

    return make


def tell(repo, revision):
    Path(repo.env["HOME"], "revision").write_text(revision + "\n")


def on_staging(repo):
    return repo.json("spec", "run", "--stand", "staging")["specs"][0]


def test_a_result_records_its_stand_and_revision(deployed):
    repo = deployed()
    revision = repo.git("rev-parse", "HEAD")
    repo.commit("Not bound", {"README": "new"})
    assert on_staging(repo)["outcome"] == "pass"
    (row,) = repo.json("spec", "list")["specs"]
    assert (row["stand"], row["revision"], row["stale"]) == ("staging", revision, False)


@pytest.mark.parametrize(
    "change", ["echo 2 > src/a.py", "echo 2 > src/a.py; git commit -qam Broken", "touch src/new.py", "rm src/a.py"]
)
def test_a_stand_with_other_bound_files_verifies_nothing(deployed, change):
    repo = deployed()
    repo.sh(change)
    result = on_staging(repo)
    assert result["outcome"] == "unverified"
    assert "differ from those here: src/" in result["reason"]


@pytest.mark.parametrize("revision", ["HEAD", "", "1234567890abcdef"])
def test_a_revision_that_names_no_commit_here_verifies_nothing(deployed, revision):
    repo = deployed()
    tell(repo, revision)
    assert on_staging(repo)["outcome"] == "unverified"


@pytest.mark.parametrize(
    "run", ["touch $HOME/down; false", "git commit -qm New --allow-empty; git rev-parse HEAD > $HOME/revision"]
)
def test_a_stand_that_dies_or_is_redeployed_meanwhile_verifies_nothing(deployed, run):
    assert on_staging(deployed(run))["outcome"] == "unverified"


def test_a_stand_with_no_revision_says_nothing_of_the_files_here(deployed):
    repo = deployed()
    assert outcomes(repo, "run", "--stand", "silent") == (0, ["pass"])
    assert repo.json("spec", "list")["specs"][0]["stale"]


def test_specs_run_one_at_a_time(deployed):
    run = "mkdir $HOME/busy && sleep 0.5 && rmdir $HOME/busy"
    repo = deployed(run, **{"specs/t.md": command(run)})
    assert outcomes(repo, "run", "--stand", "staging") == (0, ["pass", "pass"])


def test_specs_run_at_once_if_they_are_told_to(deployed):
    meet = "touch $HOME/{}; until test -f $HOME/{}; do sleep 0.1; done"
    repo = deployed(meet.format("a", "b"), **{"specs/t.md": command(meet.format("b", "a"))})
    assert outcomes(repo, "run", "--stand", "staging", "--jobs", "2", "--timeout", "60") == (0, ["pass", "pass"])


def test_a_bound_program_is_compared_even_if_the_spec_starts_it(deployed):
    repo = deployed("python3 src/a.py")
    repo.write("src/a.py", "GOOD = 2\n")
    assert on_staging(repo)["outcome"] == "unverified"


def test_a_pass_here_is_no_verdict_on_a_stand(deployed):
    repo = deployed("test -z $GUARDS_STAND")
    repo.guards("spec", "run")
    assert outcomes(repo, "run", "--stale", "--stand", "staging") == (1, ["fail"])


def test_an_unknown_stand_is_a_usage_error(deployed):
    done = deployed().guards("spec", "run", "--stand", "stagin")
    assert done.returncode == 64
    assert "Did you mean `staging`?" in done.stderr


def test_a_spec_that_needs_a_stand_is_unverified_anywhere_else(deployed):
    repo = deployed(**{"specs/s.md": command("true", "stands: [staging]")})
    assert on_staging(repo)["outcome"] == "pass"
    assert outcomes(repo, "run") == (3, ["unverified"])
    assert outcomes(repo, "run", "--stand", "silent") == (3, ["unverified"])
    assert repo.json("spec", "list")["specs"][0]["outcome"] == "pass"


def test_lint_names_a_stand_that_is_unknown_or_can_never_run_the_work(deployed):
    shown = deployed(**{"specs/s.md": command("true", "stands: stagin", "require: commit")}).guards("lint").stdout
    assert "Did you mean `staging`?" in shown
    assert "can only run what is already committed" in shown


@pytest.mark.parametrize(
    ("needs", "advice"),
    [
        ("", "Next: run `guards spec run s`"),
        (
            "stands: [staging]",
            "Next: commit, have that deployed to staging, and run `guards spec run --stand staging s`",
        ),
    ],
)
def test_a_held_stop_advises_what_can_succeed(guarded, needs, advice):
    repo = guarded(f"version: 1\n{STAND}", {"specs/s.md": command("true", "require: stop", needs)})
    tell(repo, repo.git("rev-parse", "HEAD"))
    assert on_staging(repo)["outcome"] == "pass"
    agent = Agent(repo)
    agent.write("src/app.py")
    assert advice in agent.event("Stop").error
    if needs:
        assert agent.commit().ok
        tell(repo, repo.git("rev-parse", "HEAD"))
    repo.sh(advice.split("`")[1])
    assert agent.event("Stop").code == 0
