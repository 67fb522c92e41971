"""Messages that a squash has joined, and an agent's own squash."""

import pytest

from tests.gate.history import MAIN, must, objections, ok, unhooked
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP

TEAM = MAP + "  - paths: [/src/]\n    roles: [coder]\ntests: {paths: /tests/unit/, may_weaken: [author]}\n"
TEST = {"tests/unit/a_test.py": "def test_a():\n    assert f() == 1\n"}
LEAD = ("Hook\n\nWhy:\n\n* one\n* two\n\nAgent-Role: team-lead", {"hooks/x.sh": "2\n"})
CODER = ("Code\n\nAgent-Role: coder\nCo-Authored-By: Claude <noreply@anthropic.com>", {"src/app.py": "2\n"})
DELEGATED = ("Delegate" + MAIN + "\nChanged-By: team-lead hooks/y.sh", {"hooks/y.sh": "2\n", "notes": "1\n"})
AUTHOR = ("Loosen\n\nAgent-Role: author", {"tests/unit/a_test.py": "def test_a():\n    assert f()\n"})
PERSON = ("Answer", {"tests/oracle/a.txt": "43\n"})
UNLAWFUL = ("Cheat" + MAIN, {"tests/oracle/a.txt": "43\n"})


def on_github(repo):
    body = repo.git("log", "--reverse", "--format=* %B", "main..topic")
    return f"Topic (#12)\n\n{body}\n\n---------\n\nCo-authored-by: A <a@example.invalid>".replace("\n", "\r\n")


def on_gitlab(repo):
    body = repo.git("log", "--reverse", "--format=* %B", "main..topic")
    return f"Topic\n\n{body}\n\nSee merge request team/game!12"


def by_git(repo):
    return repo.read(".git/SQUASH_MSG")


def squashed(repo, made, message):
    must(repo, "git tag base; git switch -qc topic")
    for each in made:
        unhooked(repo, *each)
    must(repo, "git switch -q main; git merge -q --squash topic")
    unhooked(repo, message(repo), {})


@pytest.mark.parametrize("message", [on_github, on_gitlab, by_git])
@pytest.mark.parametrize(
    ("made", "faulted"),
    [
        ([LEAD, AUTHOR, DELEGATED, CODER], []),
        ([PERSON, CODER], []),
        ([CODER, PERSON], []),
        ([LEAD, UNLAWFUL, CODER], ["tests/oracle/a.txt"]),
        ([LEAD, ("Say so" + MAIN + "\nChanged-By: coder hooks/y.sh", {"hooks/y.sh": "2\n"})], ["hooks/y.sh"]),
        ([CODER, ("Loosen" + MAIN, AUTHOR[1])], ["tests/unit/a_test.py"]),
    ],
)
def test_a_squash_is_judged_like_its_commits(make_repo, message, made, faulted):
    repo = make_repo({**FILES, **TEST, "guards.yaml": TEAM})
    squashed(repo, made, message)
    assert [path for path, _ in objections(repo)] == faulted


def test_a_list_in_an_agents_message_is_no_squash(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    repo.commit("Work\n\n* one\n\n* two" + MAIN, {"hooks/x.sh": "2\n"})
    assert objections(repo, "HEAD~1..HEAD") == [("hooks/x.sh", "main")]


@pytest.mark.parametrize("message", [on_github, by_git])
def test_a_persons_commit_in_a_squash_excuses_only_itself(make_repo, message):
    repo = make_repo({**FILES, "guards.yaml": TEAM})
    squashed(repo, [("Hook", {"hooks/x.sh": "2\n"}), UNLAWFUL], message)
    assert objections(repo) == [("tests/oracle/a.txt", "main")]
    repo.git("branch", "-D", "topic")
    assert objections(repo) == [("hooks/x.sh", "main"), ("tests/oracle/a.txt", "main")]
    assert "fetch the squashed branch" in repo.guards("check", "--range", "base..HEAD").stderr
    repo.guards("approve", "HEAD")
    assert objections(repo) == []


@pytest.mark.parametrize(
    "pick", ["git cherry-pick -x main", "git cherry-pick -n main; git commit -q", "git merge --squash main; git commit"]
)
def test_a_persons_backport(guarded, pick):
    repo = guarded(TEAM)
    squashed(repo, [LEAD, DELEGATED, CODER], on_github)
    repo.with_remote()
    must(repo, f"git switch -qc release base; git commit -qm Branch --allow-empty; {pick}; git push -q origin release")
    assert objections(repo) == []


@pytest.mark.parametrize("staging", ["git merge --squash topic", "git cherry-pick -n main..topic"])
def test_a_person_commits_several_roles_work_with_an_edit_of_their_own(guarded, staging):
    repo = guarded(TEAM)
    must(repo, "git tag base; git switch -qc topic")
    unhooked(repo, *LEAD)
    unhooked(repo, *CODER)
    must(repo, f"git switch -q main; {staging}; echo 1 > tests/oracle/a.txt; git commit -qa")
    assert objections(repo) == []


@pytest.mark.parametrize("staging", ["git merge --squash topic", "git cherry-pick -n main..topic"])
@pytest.mark.parametrize("committer", ["git commit -q", "CLAUDECODE=1 git commit -q"])
def test_an_agents_squash_keeps_each_writer(guarded, staging, committer):
    repo = guarded(TEAM)
    must(repo, "git tag base; git switch -qc topic")
    unhooked(repo, *LEAD)
    unhooked(repo, *CODER)
    must(repo, "git switch -q main")
    ok(Agent(repo).bash(staging))
    must(repo, committer)
    assert repo.trailers()[-2:] == ["Changed-By: team-lead hooks/x.sh", "Changed-By: coder src/app.py"]
    assert objections(repo) == []


@pytest.mark.parametrize("staging", ["git cherry-pick -n topic", "git cherry-pick -n $(git rev-list base..topic)"])
def test_a_backport_to_a_file_of_another_name_keeps_its_writer(guarded, staging):
    repo = guarded(TEAM)
    must(repo, "git tag base; git switch -qc topic")
    unhooked(repo, *LEAD)
    must(repo, "git switch -q main; git mv hooks/x.sh hooks/old.sh; git commit -qm Rename")
    ok(Agent(repo).bash(f"{staging} && git commit -qm Backport"))
    assert "Changed-By: team-lead hooks/old.sh" in repo.trailers()


@pytest.mark.parametrize("staging", ["git switch -q main && git merge --squash topic", "git reset -q --soft main"])
@pytest.mark.parametrize(("loosened_by", "passes"), [("author", True), ("tester", False)])
def test_in_a_squash_each_writer_answers_for_their_own_part_of_a_test(guarded, staging, loosened_by, passes):
    repo = guarded(TEAM, TEST)
    [(path, loosened)] = AUTHOR[1].items()
    must(repo, "git switch -qc topic")
    unhooked(repo, f"Loosen\n\nAgent-Role: {loosened_by}", {path: loosened})
    unhooked(repo, CODER[0], {path: loosened + "def test_b():\n    assert g() == 2\n"})
    ok(Agent(repo).bash(staging))
    assert Agent(repo).commit().ok == passes


@pytest.fixture
def topic(guarded):
    """A pushed branch with a commit by each of two subagents."""
    repo = guarded(TEAM)
    colleague = repo.with_remote()
    must(repo, "git switch -qc topic")
    unhooked(repo, *LEAD)
    unhooked(repo, *CODER)
    must(repo, "git push -qu origin topic")
    return repo, colleague


SQUASH = "git reset -q --soft main && git commit -qm Squashed"
FORCE = "git push --force-with-lease"


def test_an_agent_squashes_its_subagents_commits_onto_a_moved_main(topic):
    repo, colleague = topic
    colleague.commit("Moves", {"notes": "1\n"})
    colleague.git("push", "-q")
    ok(Agent(repo).bash(SQUASH))
    ok(Agent(repo).bash("git fetch -q && git rebase origin/main"))
    ok(Agent(repo, "coder").write("src/app.py", "3\n"))
    ok(Agent(repo).bash(f"git commit -qam More && {FORCE}"))
    assert objections(repo, "origin/main..origin/topic") == []


@pytest.mark.parametrize(("text", "passes"), [("2\n3\n", True), ("3\n", False)])
def test_a_squash_may_add_to_a_subagents_lines_but_not_replace_them(topic, text, passes):
    repo, _ = topic
    ok(Agent(repo, "coder").write("src/app.py", text))
    assert Agent(repo).bash(f"git add -A && {SQUASH} && {FORCE}").ok == passes


def test_an_agent_drops_no_subagents_content(topic):
    repo, _ = topic
    text = Agent(repo).bash(f"git reset -q --hard HEAD~1 && {SQUASH} && {FORCE}").text
    assert "may not drop" in text
    assert "Person: Code" in text
    assert "Person: Hook" not in text


@pytest.mark.parametrize(("message", "author"), [("Notes", "person"), ("Notes\n\nAgent-Role: coder", "colleague")])
def test_an_agent_squashes_nobody_elses_commit(topic, message, author):
    repo, _ = topic
    unhooked(repo, message, {"notes": "1\n"}, f"--author=A <{author}@example.invalid>")
    repo.git("push", "-q")
    assert "may not drop" in Agent(repo).bash(f"{SQUASH} && {FORCE}").text


def test_an_agent_squashes_nothing_on_the_default_branch(topic):
    repo, _ = topic
    repo.git("push", "-q", "origin", "topic:main", ":topic")
    assert "may not drop" in Agent(repo).bash(f"{SQUASH} && {FORCE} origin HEAD:main").text
