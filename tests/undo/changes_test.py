import json
import os

import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP
from tests.undo.support import turn, turns, undo, work_as_a_person, writers


def test_each_file_has_its_writer_by_tool_shell_and_script(repo, main):
    with turn(main):
        main.write("src/a.py")
        Agent(repo, "coder").bash("echo b > src/b.py")
        Agent(repo, "tester").script("echo c > src/c.py; rm src/app.py")
        Agent(repo, "coder").script("echo d >> src/c.py")
    assert writers(repo) == [
        {"src/a.py": ["main"], "src/app.py": ["tester"], "src/b.py": ["coder"], "src/c.py": ["tester", "coder"]}
    ]
    assert writers(repo, "--role", "coder") == [{"src/b.py": ["coder"], "src/c.py": ["coder"]}]


def test_details_are_in_the_contents_own_terms(guarded, tmp_path):
    repo = guarded(files={"mobs.json": '{"goblin": {"hp": 30}}'})
    with turn(Agent(repo)) as main:
        main.script("sed -i s/30/45/ mobs.json")
    assert turns(repo)[0]["files"][0]["details"] == ["goblin.hp: 30 -> 45"]
    assert "goblin.hp: 30 -> 45" in repo.guards("changes", "--html", tmp_path / "page.html").stdout
    assert "goblin.hp" in (tmp_path / "page.html").read_text()


def test_a_persons_saves_outside_calls_belong_to_no_turn(repo, main):
    repo.write("before.txt", "mine")
    with turn(main):
        main.script("echo 1 > one.txt")
        repo.write("during.txt", "mine")
        main.script("echo 2 > two.txt")
    repo.write("between.txt", "mine")
    with turn(main):
        main.write("three.txt")
    assert writers(repo) == [{"three.txt": ["main"]}, {"one.txt": ["main"], "two.txt": ["main"]}]
    uncommitted = {each["path"]: each["writers"] for each in repo.json("status")["uncommitted"]}
    assert uncommitted == {
        **dict.fromkeys(["before.txt", "during.txt", "between.txt"], ["human"]),
        **dict.fromkeys(["one.txt", "two.txt", "three.txt"], ["main"]),
    }


def test_a_turn_begins_at_its_first_call_where_no_prompt_is_sent(repo, main):
    for name in ("one", "two"):
        repo.write("mine.txt", name)
        main.script(f"echo {name} > {name}.txt")
        main.event("Stop")
    assert writers(repo) == [{"two.txt": ["main"]}, {"one.txt": ["main"]}]


def test_neither_a_subagents_stop_nor_the_hosts_notice_ends_a_turn(repo, main):
    coder = Agent(repo, "coder")
    with turn(main):
        coder.write("a.txt")
        coder.event("SubagentStop")
        main.write("b.txt")
    coder.script("echo c > c.txt")
    main.event("UserPromptSubmit", prompt="<task-notification>done</task-notification>")
    main.write("d.txt")
    assert [sorted(each) for each in writers(repo)] == [["a.txt", "b.txt", "c.txt", "d.txt"]]


def test_sessions_that_share_a_tree_have_their_own_turns(repo, main):
    other = Agent(repo, session="s2")
    with turn(main), turn(other):
        main.script("echo 1 > one.txt")
        other.script("echo 2 > two.txt")
    assert [list(each) for each in writers(repo)] == [["two.txt"], ["one.txt"]]


def test_a_script_write_under_two_roles_calls_is_unknown(repo, main):
    coder = Agent(repo, "coder")
    with turn(main):
        _, fields = coder.open("Bash", command="./build")
        main.script("echo 1 > one.txt")
        coder.close(fields)
    assert writers(repo) == [{"one.txt": ["unknown"]}]


def test_a_background_job_takes_no_save_between_turns(repo, main):
    with turn(main):
        main.call("Bash", command="./serve", run_in_background=True)
    repo.write("mine.txt", "mine")
    with turn(main):
        pass
    assert turns(repo) == []


def test_a_denied_call_takes_no_later_save(repo, main):
    with turn(main):
        _, fields = main.open("Bash", command="./build")
        main.end_batch(fields)
        repo.write("mine.txt", "mine")
    assert turns(repo) == []


def test_since_leaves_out_older_turns(repo, main):
    with turn(main):
        main.write("a.txt")
    assert len(turns(repo, "--since", "1h")) == 1
    assert turns(repo, "--since", "0s") == []


def test_git_shows_no_trace_and_no_prompt_is_stored(repo, main):
    work_as_a_person(repo)
    views = "git for-each-ref; git stash list; git log --all; git count-objects -v; git fsck; cksum .git/index"
    before = repo.sh(views).stdout
    with turn(main):
        main.write("src/app.py", "agent\n")
    assert repo.sh(views).stdout == before
    assert repo.sh("grep -r 'secret prompt' .git").returncode == 1
    assert os.stat(repo.root / ".git/guards").st_mode & 0o077 == 0


def test_an_ignored_file_is_kept_only_if_owned_or_named(guarded):
    owned = MAP + "  - paths: [/.env, /keys/]\n    roles: [main]\n"
    repo = guarded(owned, {".gitignore": ".env\nkeys/\nbuild/\n"})
    for path in (".env", "keys/a.pem", "build/out"):
        repo.write(path, "old")
    with turn(Agent(repo)) as main:
        main.script("rm .env keys/a.pem; echo new | tee keys/b.pem build/other")
        main.write("build/out")
    assert sorted(writers(repo)[0]) == [".env", "build/out", "keys/a.pem", "keys/b.pem"]


def test_a_file_that_is_no_longer_ignored_is_not_the_turns(guarded):
    repo = guarded(files={".gitignore": "private/\n"})
    repo.write("private/diary", "mine")
    with turn(Agent(repo)) as main:
        main.script("rm .gitignore")
    undo(repo)
    assert repo.read("private/diary") == "mine"


def test_a_turn_in_a_linked_worktree_is_listed_and_undone_from_the_main_one(repo, main):
    repo.git("worktree", "add", "-q", "../side")
    side = repo.root.parent / "side"
    with turn(main):
        Agent(repo, "coder", cwd="../side").script("echo 2 > src/app.py")
    (found,) = turns(repo)
    assert found["worktree"] == str(side)
    undo(repo, found["id"])
    assert (side / "src/app.py").read_text() == "print(1)\n"


def test_status_shows_a_breach_in_a_linked_worktree_with_advice_that_works(repo):
    repo.git("worktree", "add", "-qb", "side", "../a side")
    assert Agent(repo, "coder", cwd="../a side").script("echo 2 > hooks/x.sh").reported
    done = repo.guards("status")
    assert done.returncode == 1
    advice = done.stdout.split("`")[1].replace("PATH", "hooks/x.sh")
    assert repo.sh(advice).returncode == 0
    assert repo.breaches() == {}


@pytest.mark.parametrize("name", ["grants.json", "turns/1234567.jsonl"])
def test_status_names_a_damaged_file(repo, name):
    path = repo.write(f".git/guards/{name}", "{")
    assert json.loads(repo.guards("status", "--json").stdout)["damaged"] == [str(path)]


def test_preview_names_the_writer_and_not_only_the_committer(repo, main, lead):
    repo.with_remote()
    lead.write("hooks/x.sh")
    main.write("src/app.py")
    assert main.commit().ok
    outgoing = repo.json("preview")["repos"][0]["outgoing"]["files"]
    assert {file["path"]: file["writers"] for file in outgoing} == {"hooks/x.sh": ["team-lead"], "src/app.py": ["main"]}
