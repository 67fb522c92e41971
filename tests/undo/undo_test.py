import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP, need
from tests.undo.support import follow_advice, tree, turn, turns, undo, work_as_a_person


@pytest.mark.parametrize(
    "script",
    [
        "git reset -q --hard && git clean -fdq",
        "chmod 644 run.sh notes/*; ln -sfn src latest",
        "rm -r src; echo file > src; rm run.sh; mkdir run.sh; echo x > run.sh/x",
        "mv notes moved; mv src/app.py .",
        "mv src ../outside; ln -s ../outside src",
        "git stash -uq",
    ],
)
def test_undo_gives_back_the_tree_and_can_be_undone(repo, main, script):
    work_as_a_person(repo)
    before = tree(repo)
    with turn(main):
        main.script(script)
    after = tree(repo)
    said = undo(repo)
    assert tree(repo) == before
    follow_advice(repo, said)
    assert tree(repo) == after


def test_a_file_that_changed_again_is_skipped_and_named(repo, main):
    with turn(main):
        main.write("a.txt")
        main.write("src/app.py")
    repo.write("src/app.py", "mine\n")
    assert "Skipped src/app.py" in undo(repo, code=1)
    assert repo.read("src/app.py") == "mine\n"
    assert not (repo.root / "a.txt").exists()
    said = undo(repo, turns(repo)[-1]["id"], "--force")
    assert repo.read("src/app.py") == "print(1)\n"
    follow_advice(repo, said)
    assert repo.read("src/app.py") == "mine\n"


def test_a_persons_save_between_two_edits_of_one_turn_stays(repo, main):
    with turn(main):
        main.write("src/app.py", "first\n")
        repo.write("src/app.py", "mine\n")
        main.write("src/app.py", "second\n")
    assert "in between" in undo(repo, code=1)
    assert repo.read("src/app.py") == "mine\n"


def test_one_roles_part_and_some_paths(repo, main):
    with turn(main):
        main.write("src/app.py", "main\n")
        Agent(repo, "coder").script("echo coder >> src/app.py; echo 1 > src/new.py")
        main.write("docs/a.md")
        main.write("docs/b.md")
    undo(repo, "--role", "coder")
    assert repo.read("src/app.py") == "main\n"
    assert repo.guards("undo", "--path", "a.md", cwd="docs").returncode == 0
    assert repo.git("status", "--porcelain", "-uall").splitlines() == ["M src/app.py", "?? docs/b.md"]
    undo(repo, turns(repo)[-1]["id"])
    assert repo.git("status", "--porcelain") == ""


def test_commits_are_left_alone_and_it_says_so(repo, main):
    with turn(main):
        main.script("echo 2 > src/app.py")
        assert main.commit().ok
    head = repo.git("rev-parse", "HEAD")
    assert "commits are left as they are" in undo(repo)
    assert repo.read("src/app.py") == "print(1)\n"
    assert repo.git("rev-parse", "HEAD") == head


def test_a_turn_outlives_rewritten_history(repo, main):
    with turn(main):
        main.script("echo 2 > src/app.py")
    repo.sh("git commit -qa --amend -m Anew && git reflog expire --expire=now --all && git gc -q --prune=now")
    assert turns(repo)[0]["files"][0]["details"] == ["1 line added, 1 line removed"]
    undo(repo)
    assert repo.read("src/app.py") == "print(1)\n"


@pytest.mark.parametrize(
    ("setup", "content"),
    [
        ("echo '* text=auto' > .gitattributes", b"a\r\nb\r\n"),
        ("git config core.autocrlf true", b"a\nb\n"),
        ("git config core.autocrlf true", b"a\r\nb\r\n"),
        ("echo '/a.txt working-tree-encoding=UTF-16LE' > .gitattributes", "ab\n".encode("utf-16-le")),
        ("echo 'a.txt filter=r' > .gitattributes; for x in clean smudge; do git config filter.r.$x rev; done", b"ab\n"),
        ("git lfs install --local --skip-repo && git lfs track a.txt", b"\0large\n"),
        pytest.param(
            "echo '* text' > .gitattributes",
            b"a\r\nb\n",
            marks=pytest.mark.xfail(strict=True, reason="git does not record mixed line ends"),
        ),
    ],
)
def test_a_committed_file_comes_back_as_it_was_on_disk(repo, main, setup, content):
    if "lfs" in setup:
        need("git-lfs")
    assert repo.sh(setup).returncode == 0
    repo.commit("Add", {"a.txt": content})
    with turn(main):
        main.script("echo new > a.txt")
    undo(repo)
    assert (repo.root / "a.txt").read_bytes() == content


def test_permissions_that_git_forgets_outlive_a_commit(repo, main):
    work_as_a_person(repo)
    before = tree(repo)
    with turn(main):
        main.commit()
    with turn(main):
        main.script("rm -r notes")
    undo(repo)
    assert tree(repo) == before


def test_a_repository_with_sha256_and_no_commit(make_repo, tmp_path):
    repo = make_repo()
    repo.sh("rm -rf .git; git init -q --object-format=sha256")
    repo.write("guards.yaml", MAP)
    repo.write("a.json", '{"a": 1}')
    assert repo.guards("install", "--host", "claude").returncode == 0
    for number in (2, 3):
        with turn(Agent(repo)) as main:
            main.script(f"""echo '{{"a": {number}}}' > a.json""")
        repo.commit("Next")
    assert [each["files"][0]["details"] for each in turns(repo)] == [["a: 2 -> 3"], ["a: 1 -> 2"]]


def test_an_agents_undo_is_judged_by_the_map(repo, main, lead):
    with turn(main):
        lead.write("hooks/x.sh", "two\n")
        main.write("a.txt")
    refused = main.bash("guards undo")
    assert refused.done.returncode == 2
    assert "team-lead" in refused.text
    assert (repo.root / "a.txt").exists()
    assert lead.bash("guards undo").ok
    assert repo.read("hooks/x.sh") == "one\n"
    assert repo.breaches() == {}
    assert turns(repo)[0]["files"][0]["writers"] == ["team-lead"]


def test_an_agents_undo_cannot_bring_back_a_forbidden_line(guarded):
    repo = guarded(MAP + "forbid:\n  - paths: [/src/]\n    added: print\n    why: No.\n")
    with turn(Agent(repo)) as main:
        main.write("src/app.py", "log(1)\n")
    assert main.bash("guards undo").done.returncode == 2


@pytest.mark.parametrize("by_the_agent", [True, False])
def test_undoing_a_breach_closes_it(repo, main, by_the_agent):
    with turn(main):
        main.script("echo 2 > hooks/x.sh")
    done = main.bash("guards undo").done if by_the_agent else repo.guards("undo")
    assert done.returncode == 0
    assert repo.breaches() == {}


def test_nothing_to_undo_and_an_unknown_turn(repo):
    assert "Nothing to undo" in undo(repo)
    undo(repo, "../nonsense", code=64)
