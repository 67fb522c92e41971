"""What passes the commit gate in a merge, a pick or a rebase also passes in CI."""

import pytest

from tests.gate.history import LINES, must, objections, ok, unhooked
from tests.support.agent import Agent
from tests.support.repo import MAP


@pytest.fixture
def repo(guarded):
    made = guarded(files={"hooks/x.sh": LINES})
    made.git("tag", "base")
    return made


def on_a_side_branch(repo, script):
    assert repo.sh(f"git switch -qc side && {script} && git commit -qam Side && git switch -q main").returncode == 0


def passes_in_ci(repo):
    return repo.guards("check", "--range", "base..HEAD").returncode == 0


def test_an_owners_edit_while_a_rebase_has_stopped(repo, main, lead):
    on_a_side_branch(repo, "echo side > src/app.py")
    assert main.write("src/app.py").ok and main.commit().ok and not main.bash("git rebase side").ok
    assert main.write("src/app.py", "both\n").ok and lead.write("hooks/x.sh").ok
    assert main.bash("git add -A && git rebase --continue").ok and passes_in_ci(repo)


def test_a_rebase_over_a_rename(repo, main, lead):
    on_a_side_branch(repo, "git mv hooks/x.sh hooks/moved.sh")
    assert lead.write("hooks/x.sh", LINES + "more\n").ok and main.commit().ok
    assert main.bash("git rebase side").ok and passes_in_ci(repo)


def test_splitting_a_persons_commit(repo, main):
    repo.commit("Two things", {"hooks/y.sh": "theirs\n", "src/app.py": "theirs\n"})
    assert main.bash("GIT_SEQUENCE_EDITOR='sed -i 1s/^pick/edit/' git rebase -qi base && git reset HEAD~").ok
    assert main.bash("git commit -qm One src && git commit -qam Two && git rebase --continue").ok
    assert passes_in_ci(repo) and "Changed-By: human hooks/y.sh" in repo.trailers()


def test_a_resolution_that_git_remembers(repo, main):
    repo.git("config", "rerere.enabled", "true")
    on_a_side_branch(repo, "echo side > hooks/y.sh")
    repo.commit("Ours", {"hooks/y.sh": "ours\n"})
    repo.sh("git merge side; echo both > hooks/y.sh; git commit -qam Merge; git reset -q --hard HEAD~")
    assert not main.bash("git merge side").reported and repo.read("hooks/y.sh") == "both\n"
    assert main.bash("git commit -qam Merge").ok and passes_in_ci(repo)


def test_a_person_who_reuses_an_agents_message_gets_no_trailer(repo, main):
    assert main.write("src/app.py").ok and main.commit().ok
    assert repo.sh("echo mine > hooks/x.sh; git commit -qa -C HEAD").returncode == 0
    assert repo.trailers() == [] and passes_in_ci(repo)


@pytest.mark.parametrize("options", ["", "-m ''"])
def test_an_empty_message_still_aborts(main, options):
    assert "empty commit message" in main.bash(f"echo 2 > src/app.py; git commit -a {options}").text


@pytest.mark.parametrize("options", ["", "-v"])
def test_a_subject_typed_in_the_editor_stays_apart_from_the_trailers(repo, main, options):
    assert main.bash(f"echo 2 > src/app.py; GIT_EDITOR='sed -i 1s/^/Subject/' git commit -a {options}").ok
    assert repo.git("log", "-1", "--format=%s") == "Subject" and repo.trailers() == ["Agent-Role: main"]


@pytest.fixture
def mailed(guarded):
    """A repository with two patches beside it. The first claims a role, and the second renames a file that asks."""
    repo = guarded(MAP + "  - paths: [/docs/]\n    others: ask\n", {"docs/a.md": LINES})
    repo.git("tag", "base")
    unhooked(repo, "One\n\nAgent-Role: team-lead\nSigned-off-by: A <a@example.invalid>", {"src/app.py": "2\n"})
    repo.git("mv", "docs/a.md", "docs/b.md")
    unhooked(repo, "Two", {})
    must(repo, "git format-patch -q --stdout base > ../mail; git reset -q --hard base")
    return repo


def test_an_agents_git_am_names_its_writers(mailed):
    ok(Agent(mailed).bash("git am ../mail"))
    assert mailed.trailers("HEAD~1") == ["Signed-off-by: A <a@example.invalid>", "Agent-Role: main"]
    assert mailed.trailers() == ["Agent-Role: main", *(f"Changed-By: approved docs/{name}.md" for name in "ab")]
    assert objections(mailed) == []


def test_a_persons_git_am_and_an_agents_rebase_change_no_trailer(mailed):
    must(mailed, "git am -q ../mail; git switch -qc other base; git commit -qm Other --allow-empty; git switch -q main")
    ok(Agent(mailed).bash("git rebase --apply other"))
    assert (mailed.trailers("HEAD~1")[0], mailed.trailers()) == ("Agent-Role: team-lead", [])


def test_git_am_continue_commits_no_breach(repo, main):
    assert main.script("echo sly > hooks/x.sh; git add hooks").reported
    assert main.bash("git am --continue").refused
