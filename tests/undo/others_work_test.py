"""Undo takes back the agent's work, and nothing else."""

import os

import pytest

from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking.tracker import locked
from tests.support.agent import Agent
from tests.support.claude_client import bash, drive
from tests.support.repo import FILES, MAP, Repo, need
from tests.undo.support import keep_transcript, numbered, press_escape, tree, turn, turns, uncommitted, undo, writers

LINES = numbered()


@pytest.fixture
def repo(guarded):
    made = guarded(files={".gitignore": "data/\nbuild/\n", "src/long.py": LINES})
    made.write("data/save.db", "a saved game\n")
    made.write("build/out.txt", "hours of rendering\n")
    return made


@pytest.mark.parametrize(
    "command",
    [
        "echo '*.log' > .gitignore",
        "rm .gitignore",
        "mv data store",
        "mv data/save.db src/game.db",
        "mv src/app.py data/",
        "rm .gitignore; mv data store",
    ],
)
@pytest.mark.parametrize("way", ["bash", "script"])
def test_files_that_were_only_unseen_come_to_no_harm(repo, main, command, way):
    before = tree(repo)
    with turn(main):
        getattr(main, way)(command)
    undo(repo)
    assert tree(repo) == before


@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("mv build renders", "renders/out.txt"),
        ("cp -r data store; rm -r data", "store/save.db"),
        ("mv data store; echo more >> store/save.db", "store/save.db"),
        ("rm .gitignore; echo more >> build/out.txt", "build/out.txt"),
    ],
)
def test_the_only_copy_of_a_file_stays_and_is_named(repo, main, script, left):
    with turn(main):
        main.script(script)
    assert f"Skipped {left}" in undo(repo, code=1)
    assert (repo.root / left).exists()


@pytest.mark.parametrize(
    ("commands", "left"),
    [
        (["mv ~/x.csv .", "echo more >> x.csv"], "x.csv"),
        (["mv ~/x.csv .", "echo more >> x.csv", "mv x.csv y.csv"], "y.csv"),
        (["mv ~/x.csv . && sed -i s/only/sole/ x.csv"], "x.csv"),
        (["tar czf old.tgz data && rm -r data"], "old.tgz"),
        (["tar czf old.tgz data", "rm -r data"], "old.tgz"),
    ],
)
def test_the_only_copy_stays_although_it_was_edited_or_packed(repo, main, commands, left):
    repo.write(repo.env["HOME"] + "/x.csv", "the only copy\n")
    os.utime(repo.env["HOME"] + "/x.csv", (0, 0))
    with turn(main):
        for command in commands:
            assert main.bash(command).ok
    assert f"Skipped {left}" in undo(repo, code=1)
    assert (repo.root / left).exists()


def test_what_the_turn_made_is_removed_although_it_was_moved_or_packed(repo, main):
    before = tree(repo)
    with turn(main):
        for command in (
            "echo 1 > a",
            "sleep 0.05",
            "mv a b",
            "echo 2 >> b",
            "sleep 0.05",
            "mv b c; tar czf src.tgz src",
        ):
            assert main.bash(command).ok
    undo(repo)
    assert tree(repo) == before


def test_undoing_only_the_new_place_of_a_moved_file_keeps_it(repo, main):
    repo.write("draft.txt", "mine\n")
    with turn(main):
        main.bash("mv draft.txt final.txt")
    assert "only copy" in undo(repo, "--path", "final.txt", code=1)
    assert repo.read("final.txt") == "mine\n"


@pytest.fixture
def colleague(repo):
    clone = repo.with_remote()
    clone.commit("Theirs", {"theirs.txt": "theirs\n", "src/long.py": LINES.replace("line 30", "theirs")})
    clone.git("push", "-q")
    return clone


@pytest.mark.parametrize(
    "script",
    [
        "git pull -q; sed -i s/line.5$/agent/ src/long.py",
        "sed -i s/line.5$/agent/ src/long.py; git commit -qam Mine; git pull -q --rebase",
        "git fetch -q; git reset -q --hard origin/main; sed -i s/line.5$/agent/ src/long.py",
        "sed -i s/line.5$/agent/ src/long.py\ngit pull -q --autostash",
        "git fetch -q; git switch -qc theirs origin/main\nsed -i s/line.5$/agent/ src/long.py",
        "git fetch -q && git merge -q --squash origin/main\nsed -i s/line.5$/agent/ src/long.py",
    ],
)
def test_what_git_brought_is_not_the_turns(repo, main, colleague, script):
    with turn(main):
        for call in script.split("\n"):
            assert main.script(call).ok
    assert writers(repo) == [{"src/long.py": ["main"]}]
    undo(repo)
    assert (repo.read("theirs.txt"), repo.read("src/long.py")) == ("theirs\n", colleague.read("src/long.py"))


def test_a_pull_holds_no_stop(guarded):
    spec = "---\nrunner: command\nrun: 'false'\n---\n"
    repo = guarded(MAP + "bindings: [{paths: /src/, specs: [a], require: [stop]}]\n", {"specs/a.md": spec})
    colleague = repo.with_remote()
    colleague.commit("Theirs", {"src/app.py": "theirs\n"})
    colleague.git("push", "-q")
    main = Agent(repo)
    assert main.bash("git pull -q").ok
    assert main.event("Stop").code == 0
    main.write("src/app.py")
    assert main.event("Stop").code == 2


def test_a_persons_file_that_pre_commit_sets_aside_stays_theirs(make_repo):
    need("pre-commit")
    hooks = "repos: [{repo: local, hooks: [{id: a, name: a, entry: 'true', language: system}]}]\n"
    repo = make_repo({**FILES, "guards.yaml": MAP, ".pre-commit-config.yaml": hooks})
    assert repo.sh("pre-commit install && guards install --host claude").returncode == 0
    with turn(Agent(repo)) as main:
        main.write("new.txt")
        repo.write("src/app.py", "mine\n")
        assert "Stashing unstaged" in main.bash("git add new.txt && git commit -m Work").text
    assert writers(repo) == [{"new.txt": ["main"]}]
    assert uncommitted(repo) == {"src/app.py": ["human"]}


def test_undo_of_a_conflicted_merge_says_how_to_end_it(repo, main, colleague):
    with turn(main):
        main.write("good.txt")
    repo.commit("Ours", {"src/long.py": LINES.replace("line 30", "ours")})
    with turn(main):
        assert "CONFLICT" in main.bash("git pull --no-rebase").text
    assert "`git merge --abort`" in undo(repo, code=1)
    assert (repo.root / "good.txt").exists()


@pytest.mark.parametrize("script", ["echo 2 > {}; git add {}", "echo 2 > {}; git add {}; echo 3 > {}", "git rm -q {}"])
@pytest.mark.parametrize("path", ["hooks/x.sh", "src/app.py"])
def test_what_the_turn_staged_leaves_the_index(repo, main, script, path):
    with turn(main):
        main.script(script.replace("{}", path))
    undo(repo)
    assert repo.git("status", "--porcelain") == ""
    assert repo.breaches() == {}


def test_a_breach_that_is_left_only_in_the_index_is_still_one(repo, main):
    main.script("echo bad > hooks/x.sh; git add hooks")
    main.script("echo one > hooks/x.sh")
    assert repo.breaches() == {"hooks/x.sh": "main"}
    assert not main.bash("git commit -m Work").ok
    assert main.bash("guards restore").ok
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("on_disk", ["later\n", "print(1)\n"])
@pytest.mark.parametrize("way", ["bash", "script"])
def test_a_version_that_was_only_staged_comes_back(repo, main, on_disk, way):
    repo.sh("echo staged > src/app.py; git add src")
    repo.write("src/app.py", on_disk)
    with turn(main):
        getattr(main, way)("git reset -q --hard")
    repo.git("gc", "-q", "--prune=now")
    undo(repo)
    assert (repo.git("show", ":src/app.py"), repo.read("src/app.py")) == ("staged", on_disk)


@pytest.mark.parametrize("then", ["UserPromptSubmit", "Stop", None])
@pytest.mark.parametrize("role", [None, "coder"])
def test_after_escape_a_persons_edits_are_not_the_turns(repo, main, then, role):
    agent = keep_transcript(Agent(repo, role))
    main.event("UserPromptSubmit")
    agent.open("Bash", command="./build")
    repo.write("built.txt", "by the call\n")
    press_escape(agent)
    repo.write("mine.txt", "mine\n")
    repo.write("hooks/x.sh", "mine too\n")
    if then:
        main.event(then)
    assert uncommitted(repo) == {"built.txt": [role or "main"], "mine.txt": ["human"], "hooks/x.sh": ["human"]}
    undo(repo)
    assert repo.git("status", "--porcelain").splitlines() == ["M hooks/x.sh", "?? mine.txt"]


@pytest.mark.parametrize("then", ["UserPromptSubmit", None])
@pytest.mark.parametrize("tool", ["Bash", "Write"])
def test_a_call_whose_end_is_not_known_proves_nothing(repo, main, then, tool):
    main.event("UserPromptSubmit")
    main.write("a.txt")
    main.open(tool, command="./build", file_path=str(repo.root / "src/app.py"), content="")
    repo.write("src/app.py", "mine\n")
    if then:
        main.event(then)
    assert uncommitted(repo)["src/app.py"] == ["unknown"]
    assert "--force" in undo(repo, code=1)
    assert repo.git("status", "--porcelain") == "M src/app.py"
    undo(repo, "--force")
    assert repo.git("status", "--porcelain") == ""


def test_the_real_client_with_an_escape_a_hand_edit_and_an_undo(repo):
    script = {
        "main": [bash("sh -c \"$(echo 'echo agent > built.txt; sleep 600')\"")],
        "person": [
            {"type": "go"},
            {"file": "{repo}/built.txt", "press": "\x1b"},
            {"screen": "Interrupted", "run": "sleep 1; echo mine > mine.txt"},
            {"type": "! guards undo"},
            {"screen": "Removed built.txt"},
        ],
    }
    report = drive(repo, script)
    assert report["exit"] == 0, report["result"]
    assert uncommitted(repo) == {"mine.txt": ["human"]}


@pytest.mark.parametrize("change", ["echo more >> data/save.db", "head -c 21000000 /dev/zero >> big.bin"])
def test_a_turn_that_changed_only_what_is_not_kept_is_still_the_last(repo, main, change):
    repo.write("big.bin", bytes(21 << 20))
    with turn(main):
        main.write("good.txt")
    with turn(main):
        main.script(change)
    assert "not kept" in undo(repo, code=1)
    assert (repo.root / "good.txt").exists()
    assert "Removed good.txt" in undo(repo)


def test_an_agent_undoes_only_its_own_sessions_turns(repo, main):
    with turn(main):
        main.write("ours.txt")
    with turn(Agent(repo, session="s2")) as other:
        other.write("theirs.txt")
    assert main.bash(f"guards undo {turns(repo)[0]['id']}").done.returncode == 2
    assert main.bash("guards undo").ok
    assert "Nothing to undo" in main.bash("guards undo").text
    assert list(uncommitted(repo)) == ["theirs.txt"]


KILLER = """
import os, sys
from guards.__main__ import main
left = [int(sys.argv[1])]
def count(event, arguments):
    if event in ("os.rename", "os.remove") and "/.git/" not in str(arguments[0]):
        left[0] -= 1
        left[0] or os._exit(9)
sys.addaudithook(count)
sys.argv[1:] = ["undo"]
main()
"""


@pytest.mark.parametrize("killed_at", [2, 5])
@pytest.mark.parametrize("by_the_agent", [False, True])
def test_a_killed_undo_is_finished_by_the_next(repo, main, killed_at, by_the_agent):
    with turn(main):
        main.write("good.txt")
    before = tree(repo)
    with turn(main):
        main.script("echo bad | tee a.txt src/app.py src/long.py")
    killer = repo.write("../killer.py", KILLER)
    run = (lambda command: main.bash(command).done) if by_the_agent else repo.sh
    assert run(f"python {killer} {killed_at}").returncode == 9
    assert run("guards undo").returncode == 0
    assert {path: facts for path, facts in tree(repo).items() if ".guards-" not in path} == before


def test_under_sha256_an_agent_undoes_its_own_breach(make_repo):
    repo = make_repo()
    repo.sh("rm -rf .git; git init -q --object-format=sha256")
    repo.commit("First", {**FILES, "guards.yaml": MAP})
    repo.guards("install", "--host", "claude")
    main = Agent(repo)
    assert main.script("echo bad > hooks/x.sh").reported
    assert main.bash("guards undo").ok
    assert (repo.read("hooks/x.sh"), repo.breaches()) == ("one\n", {})


def test_a_save_between_two_scripts_of_one_turn_survives(repo, main):
    with turn(main):
        main.script("true")
        repo.write("src/long.py", LINES.replace("line 5\n", "mine\n"))
        main.script("sed -i s/line.30/agent/ src/long.py")
    undo(repo)
    assert repo.read("src/long.py") == LINES.replace("line 5\n", "mine\n")


@pytest.mark.parametrize("script", ["git stash drop -q", "git stash pop -q && echo more >> src/app.py"])
def test_a_persons_stash_that_a_script_used_up_comes_back(repo, main, script):
    repo.write("src/app.py", "a day of work\n")
    repo.git("stash", "push", "-qm", "for later")
    with turn(main):
        assert main.script(script).ok
    undo(repo)
    assert "for later" in repo.git("stash", "list")
    assert repo.git("show", "stash@{0}:src/app.py") == "a day of work"


def test_a_stash_that_was_only_popped_is_not_dropped(repo, main):
    repo.write("src/app.py", "a day of work\n")
    repo.git("stash", "-q")
    with turn(main):
        assert main.script("git stash pop -q").ok
    assert turns(repo) == []


@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_a_persons_conflict_resolution_outlives_an_abort(repo, main, operation):
    repo.git("switch", "-qc", "other")
    repo.commit("Theirs", {"src/app.py": "theirs\n"})
    repo.git("switch", "-q", "main")
    repo.commit("Ours", {"src/app.py": "ours\n"})
    assert repo.run("git", operation, "other").returncode
    repo.write("src/app.py", "resolved by hand\n")
    with turn(main):
        assert main.bash(f"git {operation} --abort").ok
    undo(repo)
    assert repo.read("src/app.py") == "resolved by hand\n"


@pytest.mark.parametrize("command", ["git add -f data/save.db", "git add -A"])
@pytest.mark.parametrize("way", ["bash", "script"])
def test_a_turn_that_only_staged_is_still_the_last(repo, main, command, way):
    with turn(main):
        main.write("good.txt")
    with turn(main):
        getattr(main, way)(command)
    undo(repo)
    assert repo.git("status", "--porcelain").strip() == "?? good.txt"
    assert "Removed good.txt" in undo(repo)


@pytest.mark.parametrize("command", ["rm src/app.py", "mv src lib", "git checkout -q -- ."])
def test_a_removal_whose_before_hook_never_ran_is_undone(repo, main, command):
    repo.write("src/app.py", "mine\n")
    with turn(main):
        main.unseen(command)
        main.close({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "1", "duration_ms": 60_000})
    undo(repo)
    assert (repo.read("src/app.py"), (repo.root / "lib/app.py").exists()) == ("mine\n", False)


@pytest.mark.parametrize("saved", ["src/app.py", "src/deep/new.py"])
def test_a_moved_folder_is_the_agents_although_a_file_in_it_was_saved_as_the_last_scan_began(repo, main, saved):
    repo.write(saved, "mine\n")
    expected = tree(repo)
    with turn(main):
        with locked(worktree.at(str(repo.root), Invocation((), repo.env, str(repo.root), os.getpid()))) as tracker:
            tracker.last_scan.time = (repo.root / saved).stat().st_ctime_ns  # as a coarse clock may have it
        main.script("mv src lib")
    undo(repo)
    assert tree(repo) == expected


def test_a_scripts_edit_is_undone_although_the_person_then_saves_that_file(guarded):
    repo = guarded(files={"notes.txt": numbered(20)})
    main = Agent(repo)
    with turn(main):
        main.script("sed -i 's/^line 2$/agent/' notes.txt")
        repo.write("notes.txt", repo.read("notes.txt").replace("line 15", "person"))
    undo(repo)
    assert repo.read("notes.txt") == numbered(20).replace("line 15", "person")


@pytest.mark.parametrize("add_tree", ["", "git worktree add -q ../w && "])
def test_work_that_one_command_moves_to_another_worktree_stays_the_persons(repo, main, add_tree):
    other = Repo(repo.root.with_name("w"), repo.env)
    if not add_tree:
        repo.git("worktree", "add", "-q", other.root)
    mine = ("src/app.py", "notes.txt", "hooks/x.sh")
    for path in mine:
        repo.write(path, "mine\n")
    with turn(main):
        call = main.bash(f"git stash -u && {add_tree}cd ../w && git stash pop")
    assert call.ok, call.text
    assert uncommitted(other) == dict.fromkeys(mine, ["human"])
    undo(other)
    assert [other.read(path) for path in mine] == ["mine\n"] * 3


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="it looks like a checkout of any older version")
def test_work_that_comes_back_from_a_deleted_branch_stays(repo, main):
    repo.write("notes.txt", "mine\n")
    with turn(main):
        main.bash("git switch -qc wip && git add -A && git commit -qm wip && git switch -q main")
    with turn(main):
        main.bash("git checkout wip -- . && git branch -D wip")
    repo.guards("undo")
    assert (repo.root / "notes.txt").exists()


@pytest.mark.parametrize(
    ("work", "away", "back"),
    [
        ("git switch -qc side; echo 1 > bad; git add bad; git commit -qm Bad", "git switch main", "git switch side"),
        ("echo 1 > bad", "git stash -u -- bad", "git stash pop"),
    ],
)
def test_a_turn_whose_work_is_elsewhere_is_still_the_last(repo, main, work, away, back):
    with turn(main):
        main.write("good.txt")
    with turn(main):
        main.bash(work)
    repo.sh(away)
    assert "on another branch or in a stash" in repo.guards("undo").stderr
    repo.sh(back)
    assert "Removed bad" in undo(repo)
    assert (repo.root / "good.txt").exists()


def test_a_virtual_environment_and_a_cache_that_ignores_itself_are_no_part_of_a_turn(repo, main):
    repo.commit("Ignore it", {".gitignore": ".venv\n"})
    with turn(main):
        main.bash("python3 -m venv --without-pip .venv")
        main.script("mkdir -p .tool/v; cd .tool; echo '*' > .gitignore; touch CACHEDIR.TAG v/data")
        main.write("a.txt")
    assert [file["path"] for file in turns(repo)[0]["files"]] == ["a.txt"]
