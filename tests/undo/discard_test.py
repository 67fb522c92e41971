import json
import re

import pytest

from tests.support.agent import Agent
from tests.support.claude_client import bash, drive, seen
from tests.support.repo import MAP, need
from tests.undo.support import follow_advice, tree, turn, undo, work_as_a_person

DISCARDS = ["git reset --hard && git clean -fd", "git checkout .", "git restore src", "rm -r notes", "rm run.sh"]


@pytest.fixture
def strict(guarded):
    return guarded(MAP + "on_discard: refuse\n")


@pytest.mark.parametrize("command", DISCARDS)
def test_a_discard_runs_is_told_once_and_its_advice_works(repo, main, command):
    with turn(main):
        main.script("echo 1 > .git/nothing")
        work_as_a_person(repo)
        before = tree(repo)
        call = main.bash(command)
        main.write("later.txt")
    assert call.ok
    assert call.text.count("guards undo") == 1
    follow_advice(repo, call.before.context)
    assert tree(repo) == before | {"later.txt": tree(repo)["later.txt"]}


def test_refuse_stops_it_beforehand(strict):
    work_as_a_person(strict)
    for command in DISCARDS:
        assert Agent(strict).bash(command).refused, command
    verdict = strict.json("check", "--command", "git reset --hard")
    assert [each["guard"] for each in verdict["violations"]] == ["discard"]


def test_ask_asks(guarded):
    repo = guarded(MAP + "on_discard: ask\n")
    work_as_a_person(repo)
    assert Agent(repo).bash("git checkout .", approves=False).before.decision == "ask"


def test_its_own_work_and_what_git_has_go_silently(strict):
    strict.write(".git/info/exclude", "build/\n.claude/\n")
    strict.write("build/out", "x")
    strict.write("staged.txt", "x")
    strict.git("add", "staged.txt")
    with turn(Agent(strict)) as main:
        main.write("mine/a.txt")
        Agent(strict, "coder").script("echo 2 >> src/app.py; echo 3 > mine/b.txt")
    with turn(main):
        main.script("echo 4 > mine/c.txt")
        for command in ("git checkout src", "rm -r mine", "rm -r src", "rm -rf build", "rm staged.txt"):
            call = main.bash(command)
            assert call.ok, call.text
            assert "Guards" not in call.text


@pytest.mark.parametrize("way", ["echo more >> src/app.py", "git stash -q", "mv src/app.py src/moved.py"])
def test_touching_a_persons_work_does_not_make_it_the_agents(strict, way):
    strict.write("src/app.py", "mine\n")
    with turn(Agent(strict)) as main:
        assert main.bash(way).ok
        main.bash("git stash pop")
        assert main.bash("rm -r src").refused


def test_its_own_copy_of_a_persons_work_is_its_own(strict):
    strict.write("src/app.py", "mine\n")
    with turn(Agent(strict)) as main:
        main.bash("cp src/app.py src/app.bak")
        main.write("src/app.py")
        assert main.bash("rm src/app.bak").ok


def test_another_sessions_work_is_not_its_own(strict):
    Agent(strict, session="s2").write("theirs.txt")
    assert Agent(strict).bash("git clean -f").refused


@pytest.mark.parametrize("is_pruned", [False, True])
def test_a_dropped_stash_comes_back(repo, main, is_pruned):
    repo.write("src/app.py", "mine\n")
    repo.write("new.txt", "mine too\n")
    before = tree(repo)
    repo.git("stash", "-u")
    with turn(main):
        call = main.bash("git stash drop")
    assert call.ok
    if is_pruned:
        repo.git("gc", "-q", "--prune=now")
    follow_advice(repo, call.before.context)
    repo.git("stash", "pop")
    assert tree(repo) == before


def test_its_own_stash_and_an_applied_one_go_silently(strict):
    with turn(Agent(strict)) as main:
        main.script("echo 2 > src/app.py")
        main.bash("git stash")
        assert main.bash("git stash drop").ok
    strict.write("hooks/x.sh", "mine\n")
    strict.sh("git stash && git stash apply")
    assert main.bash("git stash drop").ok


def test_only_an_owner_drops_a_stash_with_work_on_an_owned_file(repo, main, lead):
    repo.write("hooks/x.sh", "mine\n")
    assert main.bash("git stash").ok
    refused = main.bash("git stash drop")
    assert refused.refused
    assert "hooks/x.sh" in refused.text
    assert main.bash("git stash clear").refused
    assert lead.bash("git stash drop").ok


@pytest.mark.parametrize("command", ["git worktree remove --force ../side", "rm -rf ../side"])
def test_a_removed_worktrees_work_comes_back(repo, main, command):
    repo.git("worktree", "add", "-q", "../side")
    repo.write("../side/draft.txt", "mine\n")
    with turn(main):
        call = main.bash(command)
    assert call.ok
    follow_advice(repo, call.before.context)
    assert repo.read("../side/draft.txt") == "mine\n"


def test_the_person_is_told_too(repo, main):
    work_as_a_person(repo)
    payload = main.payload("PreToolUse", tool_name="Bash", tool_input={"command": "git clean -fd"}, tool_use_id="1")
    reply = repo.run("sh", "-c", main.command_for("PreToolUse", "Bash"), input=payload)
    assert "guards undo" in json.loads(reply.stdout)["systemMessage"]


def test_the_real_client_shows_the_reset_and_its_undo(repo):
    work_as_a_person(repo)
    before = tree(repo)
    report = drive(repo, [bash("git reset --hard && git clean -fd")])
    assert "A copy is kept" in seen(report)[-1]
    assert not (repo.root / "run.sh").exists()
    assert "Restored run.sh" in undo(repo)
    assert tree(repo) == before


def told_at_the_stop(agent):
    reply = agent.repo.run("sh", "-c", agent.command_for("Stop"), input=agent.payload("Stop"))
    fields = json.loads(reply.stdout or "{}")
    assert set(fields) <= {"systemMessage"}
    return fields.get("systemMessage", "")


@pytest.mark.parametrize("script", ["git reset -q --hard; git clean -qfd", "rm run.sh", "git stash -u; git stash drop"])
def test_what_a_script_throws_away_is_told_once_at_the_turns_end(repo, main, script):
    work_as_a_person(repo)
    before = tree(repo)
    main.event("UserPromptSubmit")
    main.script(script)
    follow = told_at_the_stop(main)
    assert told_at_the_stop(main) == ""
    follow_advice(repo, follow)
    assert tree(repo) == before


@pytest.mark.parametrize(
    "script",
    [
        "git stash -u",
        "git add -A; git commit -qm Work",
        "mv notes docs; echo more >> src/app.py",
        "git add run.sh; rm run.sh",
        "rm mine.txt; rm -r tests/unowned",
    ],
)
def test_a_script_that_loses_nobody_elses_work_is_not_told_of(repo, main, script):
    repo.commit("More", {"tests/unowned/a.txt": "1\n"})
    work_as_a_person(repo)
    with turn(main):
        main.write("mine.txt")
    main.event("UserPromptSubmit")
    assert main.script(script).ok
    assert told_at_the_stop(main) == ""


def test_a_discard_that_was_told_beforehand_is_not_told_again(repo, main):
    work_as_a_person(repo)
    main.event("UserPromptSubmit")
    main.bash("git clean -fd")
    assert told_at_the_stop(main) == ""


def ignored_by_an_uncommitted_rule(repo, library):
    repo.commit("Ignore logs", {".gitignore": "*.log\n"})
    repo.write(".gitignore", "*.log\ndata/\n")
    repo.write("data/save.db", "mine\n")


def work_in_a_submodule(repo, library):
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor/lib")
    repo.commit("Add it")
    repo.write("vendor/lib/a.txt", "mine\n")


def unpushed_commit(repo, library):
    repo.git("clone", "-q", library.root, "vendor/lib")
    assert repo.sh("echo mine > a.txt; git commit -qam Unpushed", cwd="vendor/lib").returncode == 0


def staged_only(repo, library):
    repo.sh("echo staged > src/app.py; git add src; git show HEAD:src/app.py > src/app.py")


HIDDEN_WORK = [
    (ignored_by_an_uncommitted_rule, "git reset --hard && git clean -fd"),
    (work_in_a_submodule, "git submodule deinit -f vendor/lib"),
    (work_in_a_submodule, "git reset --hard --recurse-submodules"),
    (work_in_a_submodule, "git -c submodule.recurse=true reset --hard"),
    (work_in_a_submodule, "rm -rf vendor"),
    (unpushed_commit, "rm -rf vendor"),
    (unpushed_commit, "git clean -ffd"),
    (staged_only, "git reset --hard"),
]


@pytest.mark.parametrize(("setup", "command"), HIDDEN_WORK)
def test_work_that_git_status_does_not_show_is_refused_or_kept(strict, make_repo, setup, command):
    setup(strict, make_repo({"a.txt": "1\n", "b.txt": "2\n"}, "library"))
    assert Agent(strict).bash(command).refused
    strict.guards("pause")
    views = "git diff --cached; git -C vendor/lib log --oneline; git -C vendor/lib status --short"
    before = (tree(strict), strict.sh(views).stdout)
    with turn(Agent(strict)) as main:
        call = main.bash(command)
    assert call.ok, call.text
    follow_advice(strict, call.before.context)
    assert (tree(strict), strict.sh(views).stdout) == before


def test_the_advice_for_work_in_a_submodule_runs_where_the_agent_is(repo, main, make_repo):
    work_in_a_submodule(repo, make_repo({"a.txt": "1\n"}, "library"))
    with turn(main):
        call = main.bash("git -C vendor/lib checkout .")
    assert repo.sh(re.search(r"`([^`]*guards undo[^`]*)`", call.text)[1]).returncode == 0
    assert repo.read("vendor/lib/a.txt") == "mine\n"


def test_a_clone_that_holds_nothing_of_its_own_goes_silently(strict, make_repo):
    strict.git("clone", "-q", make_repo({"a.txt": "1\n"}, "library").root, "theirs")
    main = Agent(strict)
    assert main.script("git init -q scratch; cd scratch; echo 1 > a; git add a; git commit -qm Try").ok
    assert main.bash("rm -rf theirs scratch").ok


def test_git_lfs_starts_once_for_many_files(repo, main, tmp_path):
    need("git-lfs")
    assert repo.sh("git lfs install --local --skip-repo && git lfs track '*.bin'").returncode == 0
    repo.commit("Assets", {f"assets/{number}.bin": b"\0%d" % number for number in range(8)})
    before = tree(repo)
    main.event("UserPromptSubmit")
    main.env = {"GIT_TRACE": str(tmp_path / "trace")}
    main.script("rm -r assets")
    main.event("Stop")
    assert (tmp_path / "trace").read_text().count("run_command: 'git-lfs") == 1
    undo(repo)
    assert tree(repo) == before
