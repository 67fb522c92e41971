import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP

AGENT = {"CLAUDECODE": "1"}


@pytest.mark.parametrize(
    "script",
    [
        "echo 2 > hooks/x.sh; git add -A; git commit -m x",
        "echo 2 > hooks/x.sh; git commit -am x",
        "echo 2 > hooks/x.sh; git commit -m x hooks/x.sh",
        "echo 2 > hooks/x.sh; git commit -a --amend -m x",
        "echo 2 > hooks/x.sh; git commit -a --no-verify -m x",
        "git rm -q hooks/x.sh; git commit -m x",
        "git mv hooks/x.sh src/; git commit -m x",
        "git mv src/app.py hooks/; git commit -m x",
        "chmod +x hooks/x.sh; git commit -am x",
        "echo 'version: 1' > guards.yaml; git commit -am x",
        "git rm -q guards.yaml; git commit -m x",
    ],
)
def test_an_agent_that_no_hook_watched_is_refused_and_a_person_is_not(repo, script):
    head = repo.git("rev-parse", "HEAD")
    assert "Guards refuses this commit" in repo.sh(script, env=AGENT).stderr
    assert repo.git("rev-parse", "HEAD") == head
    repo.git("commit", "-qam", "By a person")
    assert repo.trailers() == []


def test_a_first_commit(make_repo):
    repo = make_repo()
    repo.write("guards.yaml", MAP)
    repo.guards("install")
    repo.write("hooks/x.sh", "")
    assert "main may not change hooks/x.sh" in repo.sh("git add -A; git commit -m x", env=AGENT).stderr


def test_a_bot_has_the_role_in_its_environment(repo):
    repo.write("hooks/x.sh", "2")
    assert repo.run("git", "commit", "-am", "x", env={"GUARDS_ROLE": "bot"}).returncode == 1
    repo.git("commit", "-am", "x", env={"GUARDS_ROLE": "team-lead"})
    assert repo.trailers() == ["Agent-Role: team-lead"]


def test_only_staged_paths_are_judged_and_bound_documents_are_listed(guarded):
    repo = guarded(files={"specs/s.md": "---\npaths: /src/\n---\n", "rules/r.md": "---\nglobs: *.py\n---\n"})
    main = Agent(repo)
    main.script("echo 2 | tee hooks/x.sh src/app.py")
    call = main.bash("git commit -m x src/app.py")
    assert (
        call.ok and "Specs bound to this commit: s" in call.text and "Rule packs bound to this commit: r" in call.text
    )


def test_check_gives_the_same_verdict_and_changes_nothing(repo):
    repo.sh("echo 2 > hooks/x.sh; git add -A")
    found = repo.json("check", "--role", "main")["violations"]
    assert [(each["guard"], each["action"], each["path"], each["role"], each["owners"]) for each in found] == [
        ("ownership", "refuse", "hooks/x.sh", "main", ["team-lead"])
    ]
    assert [
        repo.guards("check", *words).returncode
        for words in ([], ["--role", "team-lead"], ["hooks/new", "--role", "main"])
    ] == [0, 0, 2]
    assert repo.run("git", "commit", "-m", "x", env=AGENT).returncode == 1


def test_partial_staging_and_line_end_conversion_keep_the_writer(guarded):
    repo = guarded(files={".gitattributes": "* text=auto\n"})
    Agent(repo, "team-lead").write("hooks/x.sh", "a\r\n")
    repo.git("add", "-A")
    Agent(repo, "team-lead").write("hooks/x.sh", "a\r\nb\r\n")
    for command in ("git commit -m first", "git commit -am second"):
        assert Agent(repo).bash(command).ok
        assert repo.trailers() == ["Agent-Role: main", "Changed-By: team-lead hooks/x.sh"]


def in_range(repo, span):
    return [(each["path"], each["role"]) for each in repo.json("check", "--range", span)["violations"]]


@pytest.mark.parametrize(
    "command",
    [
        "git commit -a --amend -m Reworded",
        "git commit -a --amend --no-edit",
        "git commit -a --fixup HEAD && GIT_SEQUENCE_EDITOR=true git rebase -i --autosquash base",
        "git commit -a --squash HEAD -m more && GIT_SEQUENCE_EDITOR=true git rebase -i --autosquash base",
        "git reset --soft HEAD~1 && git commit -am Squashed",
    ],
)
def test_rewriting_a_commit_keeps_each_paths_writer(repo, main, lead, command):
    repo.git("tag", "base")
    repo.commit("A person's", {"tests/oracle/a.txt": "43\n"})
    lead.write("hooks/x.sh")
    call = main.bash(command)
    assert call.ok, call.text
    assert repo.git("rev-list", "--count", "base..") == "1"
    assert {"Changed-By: team-lead hooks/x.sh"} <= set(repo.trailers())
    assert in_range(repo, "base..HEAD") == []


def test_picks_rebases_and_merges_of_others_work_pass_and_add_no_trailer(repo, main):
    repo.sh("git tag base; git switch -qc theirs; echo 2 > hooks/x.sh; git commit -qam Theirs; git switch -q main")
    main.write("src/app.py")
    main.commit()
    assert main.bash("git switch -c picked && git cherry-pick theirs").ok and repo.trailers() == []
    assert main.bash("git switch -c rebased theirs && git rebase main").ok and repo.trailers() == []
    assert main.bash("git switch main && git merge -m Merge theirs").ok
    assert [in_range(repo, f"base..{name}") for name in ("picked", "rebased", "main")] == [[], [], []]


def test_a_conflict_may_be_decided_for_a_side_but_not_rewritten(repo, main):
    repo.sh("git tag base; git switch -qc theirs; echo 2 > hooks/x.sh; git commit -qam Theirs; git switch -q main")
    repo.commit("Ours", {"hooks/x.sh": "3\n"})
    for command in ("git merge theirs", "git merge --abort", "git merge theirs"):
        assert not main.bash(command).reported
    assert main.write("hooks/x.sh", "my own\n").refused
    assert main.bash("git checkout --theirs hooks/x.sh && git commit -am Merge").ok
    assert in_range(repo, "base..HEAD") == []


def test_a_revert_is_an_edit(repo, main):
    repo.commit("A person's", {"hooks/x.sh": "2\n"})
    assert main.bash("git revert --no-edit HEAD").refused
    assert "Guards refuses" in main.unseen("git revert --no-edit HEAD").stderr


def test_typed_trailers_are_replaced(repo, main):
    main.write("src/app.py")
    assert main.bash("git commit -am x -m 'Agent-Role: team-lead\nChanged-By: human hooks/x.sh'").ok
    assert repo.trailers() == ["Agent-Role: main"]


def test_a_branch_cannot_loosen_its_own_rules(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    repo.commit("Loosen", {"guards.yaml": "version: 1\n"})
    sly = repo.commit("Sly\n\nAgent-Role: main", {"hooks/a,b%.sh": ""})
    assert in_range(repo, "HEAD~2..HEAD") == [("hooks/a,b%.sh", "main")]
    done = repo.guards("check", "--range", "HEAD~2..HEAD", "--format", "github")
    assert done.returncode == 2 and done.stdout.startswith(f"::error file=hooks/a%2Cb%25.sh,title=Guards::{sly[:10]}")
    assert repo.guards("check", "--range", "nowhere..HEAD").returncode == 3


def test_a_merge_answers_for_its_own_changes(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    repo.sh("git tag base; git switch -qc theirs; echo 2 > hooks/x.sh; git commit -qam Theirs; git switch -q main")
    repo.git("merge", "--no-ff", "--no-commit", "theirs")
    repo.commit("Merge\n\nAgent-Role: main", {"hooks/y.sh": "slipped in\n"})
    assert in_range(repo, "base..HEAD") == [("hooks/y.sh", "main")]


def test_forbid_refuses_added_lines_and_leaves_old_ones(guarded):
    repo = guarded(
        MAP + "forbid: [{paths: /src/, added: '^\\s*import subprocess', why: Pure.}]",
        {"src/old.py": "import subprocess\n"},
    )
    main = Agent(repo)
    assert "Pure." in main.edit("src/app.py", "print", "import subprocess\nprint").before.error
    assert main.bash("echo 'import subprocess' >> src/app.py").refused
    assert main.write("src/old.py", "import os\nimport subprocess\n").ok
    assert main.bash("git mv src/old.py src/moved.py").ok and main.commit().ok
    assert "refuse this at commit" in main.script("echo 'import subprocess' >> src/app.py").text
    assert not main.commit().ok


def test_a_weakened_test_brings_a_reminder_and_is_refused_at_commit(guarded):
    test = {"tests/a_test.py": "def test_a():\n    assert f() == 1\n"}
    repo = guarded(MAP + "tests: {paths: /tests/, may_weaken: [author]}", test)
    call = Agent(repo).edit("tests/a_test.py", "==", ">=")
    assert call.ok and "looser" in call.before.context
    assert not Agent(repo).commit().ok
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "x\n\nAgent-Role: main")
    assert in_range(repo, "HEAD~1..HEAD") == [("tests/a_test.py", "main")]
    assert Agent(repo, "author").write("tests/a_test.py", "").ok and Agent(repo).commit().ok


@pytest.mark.parametrize(("role", "is_stopped"), [("", False), (" ", False), ("human", False), ("bot", True)])
def test_a_broken_map_stops_a_bot_and_no_person(make_repo, role, is_stopped):
    repo = make_repo({"guards.yaml": "version: 1\nownres: []"})
    repo.guards("install")
    assert (
        bool(repo.run("git", "commit", "--allow-empty", "-m", "x", env={"GUARDS_ROLE": role}).returncode) == is_stopped
    )
