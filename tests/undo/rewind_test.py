"""Undo as a rewind: merging, a dry run, going further back, and what it shows."""

import os
import stat

import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP
from tests.undo.support import follow_advice, numbered, tree, turn, turns, uncommitted, undo, writers

LINES = numbered()


def test_it_merges_around_a_later_edit_elsewhere_in_the_file(guarded):
    repo = guarded(files={"a.txt": LINES})
    with turn(Agent(repo)) as main:
        main.edit("a.txt", "line 5\n", "agent\n")
    repo.write("a.txt", repo.read("a.txt").replace("line 30", "mine"))
    undo(repo)
    assert repo.read("a.txt") == LINES.replace("line 30", "mine")
    assert uncommitted(repo) == {"a.txt": ["human"]}


def test_a_dry_run_says_what_would_change_and_changes_nothing(repo, main):
    with turn(main):
        main.script("echo 2 | tee a.txt src/app.py; git add -A")
    before = (tree(repo), repo.git("status", "--porcelain"), turns(repo))
    said = undo(repo, "--dry-run")
    assert "Would remove a.txt" in said and "Would restore src/app.py" in said
    assert (tree(repo), repo.git("status", "--porcelain"), turns(repo)) == before


def test_each_undo_goes_further_back_and_naming_one_is_the_redo(repo, main):
    for text in ("first\n", "second\n"):
        with turn(main):
            main.write("src/app.py", text)
    undo(repo)
    said = undo(repo)
    assert repo.read("src/app.py") == "print(1)\n"
    assert "Nothing to undo" in undo(repo)
    follow_advice(repo, said)
    assert (repo.read("src/app.py"), uncommitted(repo)) == ("first\n", {"src/app.py": ["main"]})
    undo(repo)
    assert repo.read("src/app.py") == "print(1)\n"


def test_a_turn_shows_its_session_and_branch(repo, main):
    repo.git("switch", "-qc", "topic")
    with turn(main):
        main.write("a.txt")
    assert (turns(repo)[0]["session"], turns(repo)[0]["branch"]) == ("s1", "topic")
    assert "branch topic, session s1" in repo.guards("changes").stdout


def test_many_turns_are_described_as_each_would_be_alone(guarded):
    repo = guarded(files={"mobs.json": '{"hp": 0}', "old.txt": LINES})
    for script in (
        "echo '{\"hp\": 1}' > mobs.json",
        "rm old.txt",
        f"printf '{LINES}' > new.txt",
        "mv new.txt last.txt",
    ):
        with turn(Agent(repo)) as main:
            main.script(script)
    assert [(file["path"], file["change"], file["details"]) for each in turns(repo) for file in each["files"]] == [
        ("last.txt", "renamed", ["renamed from new.txt"]),
        ("new.txt", "added", ["40 lines added"]),
        ("old.txt", "deleted", ["40 lines removed"]),
        ("mobs.json", "replaced", ["hp: 0 -> 1"]),
    ]


def test_status_changes_and_the_trailer_agree_on_an_approved_write(guarded):
    repo = guarded(MAP + "  - {paths: /docs/, others: warn}\n")
    with turn(Agent(repo)) as main:
        main.write("docs/a.md")
    assert uncommitted(repo) == writers(repo)[0] == {"docs/a.md": ["approved"]}
    assert main.commit().ok and "Changed-By: approved docs/a.md" in repo.trailers()


@pytest.mark.parametrize("owner", ["", "  - {paths: .env, roles: main}\n"])
def test_changes_shows_no_value_of_an_ignored_file(guarded, tmp_path, owner):
    repo = guarded(MAP + owner, {".gitignore": ".env\n"})
    repo.write(".env", "TOKEN=oldvalue\nPORT=1\n")
    with turn(Agent(repo)) as main:
        main.write(".env", "TOKEN=newvalue\nPORT=1\n")
        main.script("cp .env settings.txt")
    page = tmp_path / "page.html"
    shown = repo.guards("changes", "--html", page).stdout + str(turns(repo)) + page.read_text()
    assert "keys that changed: TOKEN" in shown
    assert "oldvalue" not in shown and "newvalue" not in shown


def test_everything_stored_is_private(repo, main):
    repo.git("worktree", "add", "-q", "../side")
    with turn(main):
        assert main.bash("TOKEN=secret sed -i s/a/b/ hooks/x.sh").refused
        main.script("echo bad > hooks/x.sh")
        Agent(repo, cwd="../side").write("../side/a.txt")
    for folder in (".git/guards", ".git/worktrees/side/guards"):
        paths = [repo.root / folder, *(repo.root / folder).rglob("*")]
        assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("folder", ["src", "private", "hooks"])
def test_a_private_folder_comes_back_private(repo, main, folder):
    repo.write("private/diary.txt", "mine\n")
    os.chmod(repo.root / folder, 0o700)
    with turn(main):
        main.script(f"rm -r {folder}")
    undo(repo)
    assert stat.S_IMODE(os.stat(repo.root / folder).st_mode) == 0o700
