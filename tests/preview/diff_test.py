import json

import pytest

from tests.preview.content import png
from tests.support.repo import need, snapshot


@pytest.fixture
def game(make_repo):
    """With one edit staged, one more in the work tree, and an untracked file."""
    repo = make_repo({"mobs/orc.json": '{"hp": 1}', "notes.txt": "one\n", ".gitignore": "*.log\n"})
    repo.write("mobs/orc.json", '{"hp": 2}')
    repo.git("add", "mobs")
    repo.write("mobs/orc.json", '{"hp": 3}')
    repo.write("new.txt", "1\n2\n")
    repo.write("ignored.log", "x")
    return repo


def diff(repo, *args, **options):
    done = repo.guards("diff", "--json", *args, **options)
    assert done.returncode == 0, done.stderr
    return {each["path"]: each["details"] for each in json.loads(done.stdout)["files"]}


def test_uncommitted_work_with_untracked_files(game):
    assert game.json("diff") == {
        "files": [
            {"path": "mobs/orc.json", "change": "replaced", "details": ["hp: 1 -> 3"]},
            {"path": "new.txt", "change": "added", "details": ["2 lines added"]},
        ]
    }


def test_the_screen(game):
    assert game.guards("diff").stdout.splitlines() == [
        "Uncommitted: 2 files",
        "  replaced mobs/orc.json",
        "            hp: 1 -> 3",
        "  added    new.txt",
        "            2 lines added",
    ]


def test_the_index(game):
    assert diff(game, "--staged") == {"mobs/orc.json": ["hp: 1 -> 2"]}


def test_ranges(game):
    game.sh("git commit -qm Two && git stash -qu && git switch -qc side HEAD~")
    game.commit("Side", {"notes.txt": "two\n"})
    assert diff(game, "side...main") == {"mobs/orc.json": ["hp: 1 -> 2"]}
    assert list(diff(game, "side..main")) == ["mobs/orc.json", "notes.txt"]
    assert diff(game, "side", "main") == diff(game, "side..main")
    assert diff(game, "HEAD~") == {"notes.txt": ["1 line added, 1 line removed"]}


@pytest.mark.parametrize("words", [["--", "orc.json"], ["--", "."], ["orc.json"], ["--", "../mobs/*.json"]])
def test_paths_start_from_the_working_directory(game, words):
    assert list(diff(game, *words, cwd="mobs")) == ["mobs/orc.json"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["nope..HEAD"], "no revision nope"), (["--staged", "HEAD..HEAD"], "no range"), (["--", "../x"], "outside")],
)
def test_wrong_usage(game, words, message):
    done = game.guards("diff", *words)
    assert done.returncode == 64
    assert message in done.stderr


def test_before_the_first_commit(make_repo):
    repo = make_repo()
    repo.write("a.txt", "1\n")
    assert diff(repo) == {"a.txt": ["1 line added"]}
    assert diff(repo, "--staged") == {}


def test_during_a_conflict(game):
    game.sh("git commit -qam Three && git switch -qc side HEAD~ && echo '[]' >mobs/orc.json && git commit -qam Side")
    game.run("git", "merge", "main")
    assert "cannot be read as JSON" in diff(game)["mobs/orc.json"][1]
    assert "conflicts in mobs/orc.json" in game.guards("diff", "--staged").stderr


def test_in_a_linked_worktree_beside_an_empty_nested_repository(game):
    game.sh("git worktree add -q ../linked && cd ../linked && git init -q nested && echo two >notes.txt")
    assert list(diff(game, cwd="../linked")) == ["notes.txt"]


def test_it_leaves_no_trace(game):
    game.sh("git config core.splitIndex true && git update-index --split-index")
    game.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ran\n")
    before = snapshot(game.root)
    assert diff(game, "--html", "../page.html")
    assert diff(game, "--staged")
    assert snapshot(game.root) == before


def test_files_that_lfs_holds_are_shown_as_their_content(make_repo):
    need("git-lfs")
    repo = make_repo({".gitattributes": "*.png filter=lfs -text\n*.json filter=lfs\n"})
    repo.git("lfs", "install", "--skip-repo")
    repo.commit("Art", {"a.png": png(2, 2), "same.png": png(3, 3), "a.json": '{"hp": 1}'})
    repo.sh("rm -f .git/hooks/p*-* && touch same.png")
    repo.write("a.png", png(4, 4))
    repo.write("a.json", '{"hp": 20}')
    before = snapshot(repo.root)
    found = diff(repo)
    assert list(found) == ["a.json", "a.png"]
    assert found["a.json"] == ["Git LFS object, 9 -> 10 bytes", "hp: 1 -> 20"]
    assert found["a.png"][1].startswith("2x2 -> 4x4 pixels")
    assert snapshot(repo.root) == before
    repo.sh("rm -r .git/lfs/objects")
    assert diff(repo)["a.json"] == ["Git LFS object, 9 -> 10 bytes"]


def test_an_encrypting_filter_is_named_and_not_run(make_repo):
    repo = make_repo({".gitattributes": "*.json filter=vault\n"})
    repo.sh("git config filter.vault.clean base64 && git config filter.vault.smudge 'base64 -d'")
    repo.commit("Secret", {"a.json": '{"password": "one"}'})
    repo.write("a.json", '{"password": "two"}')
    assert diff(repo)["a.json"][1:] == ["not shown in detail: git stores it through the filter vault"]


def test_content_that_the_clone_lacks(game):
    game.commit("More", {"notes.txt": "two\n"})
    lost = game.git("rev-parse", "HEAD~:notes.txt")
    (game.root / ".git/objects" / lost[:2] / lost[2:]).unlink()
    found = diff(game, "HEAD~..HEAD")
    assert found["notes.txt"] == ["not shown in detail: its content is not in this clone"]
    assert found["new.txt"] == ["2 lines added"]


def test_a_damaged_object_is_an_error_and_is_not_described(game):
    game.commit("Change", {"mobs/orc.json": json.dumps({f"key{n}": n for n in range(5000)})})
    name = game.git("rev-parse", "HEAD:mobs/orc.json")
    stored = game.root / ".git/objects" / name[:2] / name[2:]
    stored.chmod(0o644)
    stored.write_bytes(stored.read_bytes()[:-2000])
    done = game.guards("diff", "HEAD~..HEAD")
    assert (done.returncode, done.stdout) == (3, "")
    assert "git cat-file failed" in done.stderr
    assert name in done.stderr


@pytest.mark.parametrize("command", ["diff", "preview"])
def test_slow_libraries_are_imported_only_for_what_needs_them(game, command):
    game.with_remote()
    game.commit("Change")
    game.write("mobs/orc.json", '{"hp": 4}')
    done = game.run("guards", command, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "mobs/orc.json" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"git", "jinja2", "openpyxl", "PIL", "psutil", "rich"}
