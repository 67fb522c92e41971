"""What passes the commit gate in a merge, a pick or a rebase also passes in CI."""

import pytest

LINES = "".join(f"line {number}\n" for number in range(20))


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
