"""Setting work aside is no edit, and bringing it back brings back its writers."""

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def repo(guarded):
    return guarded(files={"hooks/x.sh": LINES})


def commits_for(repo, main, writer):
    return main.bash("git commit -qam Work").ok and f"Changed-By: {writer} hooks/x.sh" in repo.trailers()


def test_a_persons_stash_that_no_scan_has_seen(repo, main):
    repo.sh("echo more >> hooks/x.sh; git stash -q")
    assert main.bash("git stash pop").ok and commits_for(repo, main, "human")


def test_a_stash_made_in_the_call_that_wrote_it(repo, main, lead):
    assert lead.bash("echo more >> hooks/x.sh && git stash").ok
    assert main.bash("git stash pop").ok and commits_for(repo, main, "team-lead")


def test_a_stash_does_not_wash_a_hidden_write(repo, main):
    assert main.script("echo more >> hooks/x.sh; git stash").ok
    assert main.bash("git stash pop").reported and repo.breaches() == {"hooks/x.sh": "main"}


def test_a_stash_popped_in_another_worktree(repo, main, lead):
    assert lead.write("hooks/x.sh").ok and main.bash("git stash && git worktree add -q ../other").ok
    assert Agent(repo, cwd="../other").bash("git stash pop && git commit -qam Work").ok
    assert "Changed-By: team-lead hooks/x.sh" in repo.trailers("other")


@pytest.mark.parametrize(
    "command", ["git stash --keep-index", "git stash --staged", "printf 'y\\nn\\n' | git stash -p"]
)
def test_a_part_is_stashed(repo, main, lead, command):
    lead.write("hooks/x.sh", LINES + "last\n")
    main.bash("git add -A" if "-p" not in command else "true")
    lead.write("hooks/x.sh", f"first\n{LINES}last\n")
    call = main.bash(command)
    assert not call.refused and not call.reported and repo.breaches() == {}


@pytest.mark.parametrize("earlier", [None, "version: 1\n"])
def test_an_uncommitted_map_stays_in_force_while_an_agent_has_it_stashed(make_repo, earlier):
    repo = make_repo({**FILES, **({"guards.yaml": earlier} if earlier else {})})
    repo.write("guards.yaml", MAP)
    repo.guards("install")
    main = Agent(repo)
    assert main.bash("git stash -u").ok and "last good copy" in main.write("hooks/x.sh").before.error
    assert main.bash("git stash pop").ok and "last good copy" not in main.write("hooks/x.sh").text
    repo.git("stash", "-u")
    assert main.write("hooks/x.sh").ok


@pytest.mark.parametrize("setup", ["git config core.autocrlf true", "chmod 664 hooks/x.sh", "chmod 600 hooks/x.sh"])
def test_what_git_changes_when_it_writes_a_file_anew_is_no_edit(repo, main, setup):
    repo.sh(f"{setup}; echo more >> hooks/x.sh")
    assert main.bash("git stash && git stash pop").ok and commits_for(repo, main, "human")
    assert main.script("chmod 640 hooks/x.sh").reported
