"""`check --range`: other maps, authors, annotations and many files."""

import pytest

from tests.gate.history import LINES, MAIN, must, objections, ok, unhooked
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP

SQUASHED = f"Squashed commit of the following:\n\ncommit {'a' * 40}\nAuthor: {{}}\nDate: today\n\n    Work\n\n    {{}}"
BOTS = MAP + 'roles:\n  bot:\n    authors: ["claude[bot]", "*@anthropic.com"]\n'
HOOK = {"hooks/x.sh": "2\n"}


@pytest.fixture
def based(make_repo):
    def make(text=MAP, files=None):
        repo = make_repo({**FILES, **({"guards.yaml": text} if text else {}), **(files or {})})
        repo.git("tag", "base")
        return repo

    return make


def test_another_map_with_totals_by_line(based):
    repo = based(None)
    repo.commit("One", {**HOOK, "hooks/y.sh": "2\n"})
    repo.commit("Two", {"hooks/x.sh": "3\n", "tests/oracle/a.txt": "43\n"})
    repo.commit("An owner's\n\nAgent-Role: team-lead", {"hooks/x.sh": "4\n"})
    repo.write("../try.yaml", MAP)
    words = ("check", "--range", "base..HEAD", "--map", "../../try.yaml", "--role", "main")
    done = repo.guards(*words, cwd="src")
    assert done.returncode == 2
    assert "../../try.yaml:4 refuses 2 commits, 2 files: hooks/x.sh, hooks/y.sh\n" in done.stdout
    assert "would have refused 2 of 3 commits" in done.stdout
    assert repo.json(*words, cwd="src")["totals"] == [
        {"file": "../../try.yaml", "line": 4, "action": "refuse", "commits": 2, "files": 2},
        {"file": "../../try.yaml", "line": 7, "action": "refuse", "commits": 1, "files": 1},
    ]
    assert objections(repo, "base..HEAD", "--map", "../try.yaml") == []


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        ("--range base..HEAD --map missing.yaml", 3, "cannot read the map missing.yaml"),
        ("--range base..HEAD --map src", 3, "cannot read the map src"),
        ("--range base..HEAD --map bad.yaml", 3, "bad.yaml:2"),
        ("--map bad.yaml", 64, "needs --range"),
    ],
)
def test_a_map_that_cannot_be_tried(based, words, code, said):
    repo = based(files={"bad.yaml": "version: 1\nownres: []\n"})
    done = repo.guards("check", *words.split())
    assert done.returncode == code
    assert said in done.stderr


def test_no_map_at_the_start_allows_nothing(based):
    repo = based(None)
    repo.commit("Adopt" + MAIN, {"guards.yaml": MAP})
    done = repo.guards("check", "--range", "base..HEAD")
    assert done.returncode == 0
    assert done.stdout.startswith("Nothing was checked")
    assert repo.json("check", "--range", "base..HEAD")["checked"] is False


@pytest.mark.parametrize(
    ("author", "message", "roles"),
    [
        ("claude[bot] <1@example.invalid>", "Work", ["bot"]),
        ("Claude <NoReply@Anthropic.com>", "Work", ["bot"]),
        ("A <a@example.invalid>", "Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>", ["bot"]),
        ("A <a@example.invalid>", "Work\n\nco-authored-by: claude[bot] <1@example.invalid>\n\nMore.", ["bot"]),
        ("A <a@example.invalid>", SQUASHED.format("A <a@b>", "Co-Authored-By: C <noreply@anthropic.com>"), ["bot"]),
        ("A <a@example.invalid>", SQUASHED.format("Claude <noreply@anthropic.com>", "More."), ["bot"]),
        ("A <a@example.invalid>", "Work\n\nAuthor: Claude <noreply@anthropic.com>", []),
        ("claudeb <a@example.invalid>", "Work", []),
        ("A <a@anthropic.com.example.invalid>", "Ask noreply@anthropic.com", []),
        ("claude[bot] <1@example.invalid>", "Work\n\nAgent-Role: team-lead", []),
    ],
)
def test_authors(based, author, message, roles):
    repo = based(BOTS)
    mailmap = {".mailmap": "Somebody <s@example.invalid> <1@example.invalid>\n"}
    unhooked(repo, message, HOOK | mailmap, f"--author={author}")
    assert [role for _, role in objections(repo)] == roles


def test_authors_hold_at_push_and_in_preview_and_give_no_approval(guarded):
    repo = guarded(BOTS)
    repo.with_remote()
    unhooked(repo, "Work", HOOK, "--author=claude[bot] <1@example.invalid>")
    assert "bot may not change hooks/x.sh" in repo.run("git", "push").stderr
    assert repo.guards("preview").returncode == 2
    must(repo, "GIT_AUTHOR_NAME='claude[bot]' guards approve HEAD")
    assert repo.run("git", "push").returncode == 1
    must(repo, "guards approve HEAD~1; git push -q")


@pytest.mark.parametrize("trailers", ["Agent-Role: tester", "Agent-Role: main\nChanged-By: tester src/app.py"])
def test_a_confined_role_answers_for_free_paths_too(based, trailers):
    repo = based(MAP + "roles: {tester: {writes: [/tests/]}}")
    repo.commit(f"Work\n\n{trailers}", {"src/app.py": "2\n"})
    assert objections(repo) == [("src/app.py", "tester")]


def test_an_annotation_has_the_line(based):
    repo = based(MAP + "forbid: [{paths: /src/, added: eval}]")
    repo.commit("Work" + MAIN, {"src/app.py": "1\n2\neval(x)\n"})
    done = repo.guards("check", "--range", "base..HEAD", "--format", "github")
    assert done.stdout.startswith("::error file=src/app.py,line=3,title=Guards::")
    assert "guards approve" in done.stdout


def test_a_pattern_that_backtracks_ends_the_check(based):
    repo = based(MAP + "forbid: [{paths: /src/, added: '^(a|aa)+$'}]")
    repo.commit("Work" + MAIN, {"src/app.py": "a" * 200 + "!\n"})
    done = repo.guards("check", "--range", "base..HEAD", timeout=60)
    assert done.returncode == 3
    assert "guards.yaml:8 takes too long" in done.stderr


@pytest.fixture
def many(guarded):
    """Main commits sixty files of one folder, which a person and their owner have changed in turn."""
    repo = guarded(files={f"hooks/{number}.sh": f"{number}\n{LINES}" for number in range(60)})
    repo.git("tag", "base")
    must(repo, "for n in $(seq 0 2 59); do echo person >> hooks/$n.sh; done")
    ok(Agent(repo, "team-lead").script("for n in $(seq 1 2 59); do echo lead >> hooks/$n.sh; done"))
    ok(Agent(repo).commit())
    return repo


def test_short_trailers_name_each_files_writer(many):
    assert len(many.trailers()) == 32  # the role, one group, and the paths of the other writer
    assert objections(many) == []
    many.write("../other.yaml", MAP.replace("team-lead", "coder"))
    found = objections(many, "base..HEAD", "--map", "../other.yaml")
    assert set(found) == {(f"hooks/{number}.sh", "team-lead") for number in range(1, 60, 2)}


@pytest.mark.parametrize("upstream", ["git checkout main hooks/1?.sh", "mkdir hooks/in; git mv hooks/2?.sh hooks/in"])
def test_short_trailers_survive_a_rebase_that_takes_files_away_or_renames_them(many, upstream):
    must(many, f"git switch -qc side base; {upstream}")
    must(many, "git commit -qm Side; git switch -q main")
    ok(Agent(many).bash("git rebase side"))
    assert objections(many, "side..HEAD") == []


def test_a_group_covers_no_file_that_joins_it_later(based):
    repo = based()
    message = "Format" + MAIN + "\nChanged-By: approved /hooks/ (11 files)"
    unhooked(repo, message, {f"hooks/{number}.sh": "1\n" for number in range(11)})
    assert objections(repo) == []
    unhooked(repo, message, HOOK, "--amend")
    assert ("hooks/x.sh", "main") in objections(repo)


@pytest.mark.parametrize(
    ("merge", "faulted"),
    [
        ("git merge side || git checkout --ours hooks/x.sh", []),
        ("git merge --no-commit -X theirs side", []),
        ("git merge side || echo mine > hooks/x.sh", ["hooks/x.sh"]),
        ("git merge side || git rm hooks/x.sh", ["hooks/x.sh"]),
        ("git merge --no-commit -s ours side", ["hooks/y.sh"]),
    ],
)
def test_several_merges_in_one_range(based, merge, faulted):
    repo = based(files={"hooks/x.sh": LINES})
    must(repo, "git switch -qc side; sed -i 's/line 1$/side/;s/line 19/end/' hooks/x.sh; echo 2 > hooks/y.sh")
    must(repo, "git commit -qam Side; git switch -qc clean base; touch new; git add new; git commit -qm Clean")
    must(repo, "git switch -q main; sed -i 's/line 1$/ours/;s/line 9/nine/' hooks/x.sh; git commit -qam Ours")
    must(repo, merge)
    repo.commit("Merge" + MAIN)
    repo.git("merge", "-m", "Merge" + MAIN, "clean")
    assert [path for path, _ in objections(repo)] == faulted


@pytest.mark.parametrize("span", ["..HEAD", "...HEAD", "..", "HEAD..", "HEAD"])
def test_a_range_with_an_unset_variable_is_an_error(make_repo, span):
    assert make_repo({"guards.yaml": MAP}).guards("check", "--range", span).returncode == 64


def test_zeros_stand_for_a_new_or_a_deleted_branch(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    assert "default branch" in repo.guards("check", "--range", "0" * 40 + "..HEAD").stderr
    repo.with_remote()
    repo.commit("Work" + MAIN, {"hooks/x.sh": "2\n"})
    assert objections(repo, "0" * 40 + "..HEAD") == [("hooks/x.sh", "main")]
    assert "holds no commit" in repo.guards("check", "--range", "HEAD.." + "0" * 40).stderr
