"""The evidence for a change's writer, with real processes and real editors."""

import os
import pty
import select
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from guards.tracking.attribution import local_history
from tests.server.parts import eventually
from tests.support.agent import Agent
from tests.support.repo import MAP, need
from tests.undo.support import turn, uncommitted, undo

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="processes are followed only on Linux")
FOLDERS = MAP + "  - {paths: /web/, roles: web}\n  - {paths: /api/, roles: api}\n"
KEYS = {"vim": ["Aperson\x1b", ":wq\r"], "nano": ["person", "\x0f", "\r", "\x18"]}


@contextmanager
def command(agent, text="npm test"):
    """An open call. Afterwards the list holds the reply of its after-hook."""
    before, fields = agent.open("Bash", command=text)
    assert before.code == 0, before.error
    replies = []
    yield replies
    replies.append(agent.close(fields))


def leave_receipt(repo, path):
    folder = f"{repo.env['HOME']}/.config/Code/User/History/{local_history.folder_name(str(repo.root / path))}"
    os.makedirs(folder, exist_ok=True)
    shutil.copyfile(repo.root / path, f"{folder}/{time.time_ns()}.sh")


def save_in(editor, repo, path, env=None, opens_later=False):
    """With `opens_later`, vim has neither the file among its arguments nor a swap file."""
    argv = [need(editor), "-n", f"+edit {path}"] if opens_later else [need(editor), path]
    ours, theirs = pty.openpty()
    variables = {**repo.env, "TERM": "xterm", **(env or {})}
    with subprocess.Popen(argv, cwd=repo.root, env=variables, stdin=theirs, stdout=theirs) as process:
        shown = b""
        while b"one" not in shown:
            shown += os.read(ours, 65536)
        for keys in KEYS[editor]:
            time.sleep(0.2)
            os.write(ours, keys.encode())
        while process.poll() is None:
            if select.select([ours], [], [], 0.05)[0]:
                os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert "person" in repo.read(path)


@pytest.fixture
def served(repo, main):
    if "GUARDS_RESIDENT" in repo.env:
        pytest.skip("only the server samples editors")
    main.bash("true")
    assert eventually(lambda: repo.json("server", "status")["running"])


def test_the_name_of_a_history_folder_is_vs_codes():
    assert local_history.folder_name("/a") == f"{hash_as_javascript_does('file:///a'):x}"


def hash_as_javascript_does(text):
    script = "let h=149417; for (const c of process.argv[1]) h=((h<<5)-h+c.charCodeAt(0))|0; console.log(h)"
    return int(subprocess.check_output([need("node"), "-e", script, text]))


def test_a_save_in_vs_code_during_a_command_is_the_persons(repo, main):
    with turn(main), command(main) as replies:
        repo.write("hooks/x.sh", "mine\n")
        repo.write("src/app.py", "mine too\n")
        leave_receipt(repo, "hooks/x.sh")
        leave_receipt(repo, "src/app.py")
    assert (replies[0].code, replies[0].context) == (0, "")
    assert uncommitted(repo) == {"hooks/x.sh": ["human"], "src/app.py": ["human"]}
    assert "Nothing to undo" in undo(repo)


@pytest.mark.parametrize("revert", ["restore", "undo"])
def test_a_late_receipt_is_found_before_anything_is_reverted(repo, main, revert):
    with turn(main), command(main):
        repo.write("hooks/x.sh", "mine\n")
    leave_receipt(repo, "hooks/x.sh")
    main.bash(f"guards {revert}")
    assert (repo.read("hooks/x.sh"), repo.breaches()) == ("mine\n", {})


def test_a_save_that_was_recorded_before_the_call_excuses_nothing(repo, main):
    repo.write("hooks/x.sh", "mine\n")
    with command(main) as replies:
        leave_receipt(repo, "hooks/x.sh")
        main.unseen("echo bad >> hooks/x.sh")
    assert replies[0].code == 2


@pytest.mark.parametrize("editor", ["code", pytest.param("vim", marks=linux_only)])
def test_a_save_that_the_command_then_appends_to_is_never_reverted(repo, main, served, editor):
    with turn(main), command(main) as replies:
        if editor == "vim":
            save_in("vim", repo, "hooks/x.sh")
        else:
            repo.write("hooks/x.sh", "person\n")
            leave_receipt(repo, "hooks/x.sh")
        time.sleep(0.3)
        main.unseen("echo bad >> hooks/x.sh")
    assert "cannot tell who" in replies[0].context
    assert not main.bash("guards restore").ok
    undo(repo, code=1)
    assert not main.commit().ok
    assert "person" in repo.read("hooks/x.sh")


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="a file shows only its last change")
def test_a_hidden_write_is_noticed_although_the_person_saves_over_it_during_the_call(repo, main):
    with command(main):
        main.unseen("echo bad >> hooks/x.sh")
        repo.write("hooks/x.sh", repo.read("hooks/x.sh") + "mine\n")
        leave_receipt(repo, "hooks/x.sh")
    assert uncommitted(repo)["hooks/x.sh"] != ["human"]


@linux_only
def test_a_change_as_an_editor_writes_is_no_breach_and_is_never_reverted(repo, main, served):
    with turn(main), command(main) as replies:
        save_in("vim", repo, "hooks/x.sh", opens_later=True)
    assert replies[0].code == 0 and "cannot tell who" in replies[0].context
    assert not main.bash("guards restore").ok
    assert "a person may have made" in undo(repo, code=1)
    assert "person" in repo.read("hooks/x.sh")
    assert not main.commit().ok
    repo.commit("Mine")
    assert repo.breaches() == {}


@linux_only
def test_a_save_beside_a_dev_server_is_the_persons(repo, main, served):
    _, fields = main.open("Bash", command="cd src && npm run dev", run_in_background=True)
    main.close(fields, backgroundTaskId="b1")
    save_in("vim", repo, "hooks/x.sh")
    assert "hooks/x.sh" not in main.bash("ls").text
    assert uncommitted(repo)["hooks/x.sh"] == ["human"]


@linux_only
def test_an_editor_that_an_agent_runs_is_no_sign_of_a_person(repo, main, served):
    with command(main) as replies:
        save_in("vim", repo, "hooks/x.sh", env=main.markers)
    assert replies[0].code == 2


@linux_only
def test_a_save_at_another_time_excuses_no_hidden_write(repo, main, served):
    repo.write("notes.txt", "one\n")
    with command(main) as replies:
        save_in("vim", repo, "notes.txt")
        time.sleep(0.5)
        main.unseen("echo bad > hooks/x.sh")
    assert replies[0].code == 2


@linux_only
@pytest.mark.parametrize("start", ["setsid sh {} &", "nohup sh {} &", "(sh {} &)"])
def test_a_process_that_outlives_its_call_is_no_person(repo, main, tmp_path, start):
    later = tmp_path / "later.sh"
    later.write_text(f"for i in $(seq 600); do [ -e {tmp_path}/go ] && break; sleep 0.1; done; echo late > hooks/x.sh")
    assert main.script("exec >/dev/null 2>&1; " + start.format(later)).ok
    (tmp_path / "go").touch()
    assert eventually(lambda: repo.read("hooks/x.sh") == "late\n")
    assert not main.commit().ok
    assert list(repo.breaches()) == ["hooks/x.sh"]


def test_a_script_that_writes_in_a_sibling_work_tree_is_no_person(repo, main):
    repo.git("worktree", "add", "-q", "../side")
    side = Agent(repo, cwd="../side")
    side.bash("true")
    main.script("echo bad > ../side/hooks/x.sh")
    assert not side.commit().ok


def test_parallel_agents_are_told_apart_by_their_folders(guarded):
    repo = guarded(FOLDERS, {"web/a.js": "1\n", "api/a.py": "1\n"})
    web = Agent(repo, "web")
    with command(Agent(repo, "api"), "cd api && ./test.sh") as first, command(web, "cd web && ./codemod.sh") as second:
        web.unseen("echo 2 > web/a.js")
    assert [(reply.code, reply.context) for reply in first + second] == [(0, "")] * 2
    assert Agent(repo).commit().ok
    assert [line for line in repo.trailers() if line.startswith("Changed-By")] == ["Changed-By: web web/a.js"]


def test_a_lone_write_outside_the_commands_folder_is_still_a_breach(guarded):
    repo = guarded(FOLDERS, {"web/a.js": "1\n", "api/a.py": "1\n"})
    api = Agent(repo, "api")
    with command(api, "cd api && ./test.sh") as replies:
        api.unseen("echo 2 > web/a.js")
    assert replies[0].code == 2


@pytest.mark.parametrize(
    "script",
    [
        "echo 2 > ../api/a.py",
        pytest.param(
            "cd ../api; echo 2 > a.py",
            marks=pytest.mark.xfail(strict=True, raises=AssertionError, reason="without counters, the folder decides"),
        ),
    ],
)
def test_a_hidden_write_into_a_folder_where_its_owner_is_at_work_is_reported(guarded, script):
    repo = guarded(FOLDERS, {"web/codemod.sh": script, "api/a.py": "1\n"})
    with command(Agent(repo, "api"), "cd api && ./test.sh"):
        Agent(repo, "web").bash("cd web && sh codemod.sh")
    assert repo.breaches() == {"api/a.py": "unknown"}


def test_of_two_non_owners_only_the_one_whose_script_has_the_path_is_blamed(guarded):
    repo = guarded(FOLDERS, {"api/a.py": "1\n"})
    with command(Agent(repo, "web")) as replies:
        repo.write("job.sh", "echo 2 > api/a.py")
        assert Agent(repo).bash("sh job.sh").reported
    assert (replies[0].code, repo.breaches()) == (0, {"api/a.py": "main"})


@pytest.mark.parametrize(
    ("via", "script", "is_breach"),
    [("node *", "new.js", True), ("node *", "committed.js", False), ("node new.js", "new.js", False)],
)
def test_a_new_script_does_not_write_with_the_right_of_its_interpreter(guarded, via, script, is_breach):
    text = "require('fs').writeFileSync('app.lock', '2')"
    repo = guarded(MAP + f"  - {{paths: /app.lock, via: [{via}]}}\n", {"app.lock": "1", "committed.js": text})
    repo.write("new.js", text)
    assert Agent(repo).bash(f"node {script}").reported == is_breach
    assert repo.read("app.lock") == "2"


def test_an_unknown_change_passes_a_commit_if_every_suspect_may_make_it(guarded):
    repo = guarded(MAP + "  - {paths: /both/, roles: [web, api]}\n", {"both/a": "1\n"})
    with command(Agent(repo, "api")), command(Agent(repo, "web")):
        repo.write("both/a", "2\n")
    assert Agent(repo).commit().ok
    assert "Changed-By: unknown both/a" in repo.trailers()


def test_a_dev_server_under_via_may_write_while_other_commands_run(guarded):
    repo = guarded(MAP + "  - {paths: /routes.gen.ts, via: [npm run dev]}\n", {"routes.gen.ts": "1\n"})
    main = Agent(repo)
    _, fields = main.open("Bash", command="npm run dev", run_in_background=True)
    main.close(fields, backgroundTaskId="b1")
    with command(Agent(repo, "coder")) as replies:
        main.unseen("echo 2 > routes.gen.ts")
    assert (replies[0].code, replies[0].context) == (0, "")
    assert main.commit().ok


def test_a_cache_that_ignores_itself_is_not_guarded(main):
    assert main.script("mkdir hooks/.ruff_cache; cd hooks/.ruff_cache; echo '*' > .gitignore; echo 1 > data").ok


def test_nor_is_the_ignored_output_of_tests(guarded):
    main = Agent(guarded(files={".gitignore": "test-results/\n"}))
    assert main.script("mkdir hooks/test-results; echo {} > hooks/test-results/.last-run.json").ok


@pytest.mark.parametrize("task", ["make gen", "npm run gen"])
def test_accept_always_lists_the_task_that_the_agent_ran(guarded, task):
    files = {"Makefile": "gen:\n\tsh generate\n", "package.json": '{"scripts": {"gen": "sh generate"}}'}
    repo = guarded(files=files | {"generate": "date +%N > hooks/x.sh\n"})
    assert Agent(repo).bash(task).reported
    assert repo.guards("accept", "--always", "hooks/x.sh").returncode == 0
    assert task in repo.read("guards.yaml")
    assert Agent(repo).bash(task).ok


@pytest.mark.parametrize(("more", "passes"), [("", True), ("d=hooks; echo 'y = 2' >> $d/a.py", False)])
def test_a_formatter_that_a_script_runs_may_only_format(guarded, more, passes):
    files = {"hooks/a.py": "x = {  1:2 }\n", "scripts/lint": f"#!/bin/sh -e\nruff format --no-cache hooks\n{more}\n"}
    repo = guarded(MAP + 'formatters: ["ruff format *"]\n', files)
    assert Agent(repo).bash("scripts/lint").ok is passes
    assert repo.read("hooks/a.py").startswith("x = {1: 2}")


def test_accept_always_ends_a_false_alarm_for_good(guarded):
    text = MAP + "  # Generated.\n  - paths: [/client.ts]  # from the schema\n"
    repo = guarded(text, {"client.ts": "1\n", "generate": "#!/bin/sh\ndate +%N > client.ts\n"})
    main = Agent(repo)
    call = main.bash("sh generate")
    assert call.reported and "guards accept --always" in call.text
    assert repo.guards("accept", "--always", "client.ts").returncode == 0
    assert repo.read("guards.yaml").startswith(text)
    assert main.bash("sh generate").ok
