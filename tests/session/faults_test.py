"""Faults in Guards' own state are said, and hold up no person."""

import fcntl
import os
import stat

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, need


@pytest.fixture
def breached(repo, main):
    assert main.script("echo bad > hooks/x.sh").reported
    return repo


def test_restore_keeps_a_breach_open_that_it_cannot_take_out_of_the_index(breached):
    breached.git("add", "-A")
    lock = breached.write(".git/index.lock", "")
    done = breached.guards("restore")
    assert done.returncode == 1
    assert "index.lock" in done.stdout
    assert breached.breaches() == {"hooks/x.sh": "main"}
    lock.unlink()
    assert breached.guards("restore").returncode == 0
    assert breached.git("status", "--porcelain") == ""


def test_restore_takes_an_earlier_step_of_the_breach_out_of_the_index(repo, main):
    assert main.script("echo bad > hooks/x.sh; git add hooks; echo worse > hooks/x.sh").reported
    assert repo.guards("restore").returncode == 0
    assert repo.git("status", "--porcelain") == ""


def test_restore_leaves_what_a_person_has_staged(repo, main):
    repo.sh("echo staged > hooks/x.sh; git add hooks; echo mine > hooks/x.sh")
    assert main.script("echo bad > hooks/x.sh").reported
    assert repo.guards("restore").returncode == 0
    assert repo.git("show", ":hooks/x.sh") == "staged"


def test_a_damaged_copy_is_not_restored(repo, main):
    repo.write("hooks/x.sh", "mine\n")
    assert main.script("echo bad > hooks/x.sh").reported
    for copy in repo.root.glob(".git/guards/objects/??/*"):
        copy.write_text("")
    assert repo.guards("restore").returncode == 1
    assert repo.breaches() == {"hooks/x.sh": "main"}
    repo.git("hash-object", "-w", "--stdin", input="mine\n")
    assert repo.guards("restore").returncode == 0
    assert repo.read("hooks/x.sh") == "mine\n"


@pytest.mark.parametrize("killed_at", range(1, 5))
def test_restore_that_is_killed_leaves_the_file_whole(breached, killed_at):
    killer = f"""
import os, sys
from guards.__main__ import main
left = [{killed_at}]
def count(event, arguments):
    if event in ("os.rename", "os.remove"):
        left[0] -= 1
        left[0] or os._exit(9)
sys.addaudithook(count)
sys.argv[1:] = ["restore"]
main()
"""
    assert breached.run("python", "-c", killer).returncode == 9
    assert breached.read("hooks/x.sh") in ("one\n", "bad\n")
    assert breached.guards("restore").returncode == 0
    assert breached.read("hooks/x.sh") == "one\n"


@pytest.mark.parametrize("damage", [lambda text: text[:40], lambda text: "", lambda text: '{"version":1,"calls":[1]}'])
def test_a_damaged_list_of_calls_is_said_and_forgives_nothing(breached, main, damage):
    breached.write(".git/guards/state.jsonl", damage(breached.read(".git/guards/state.jsonl")))
    call = main.commit()
    assert "was damaged" in call.text
    assert not call.ok
    assert breached.breaches() == {"hooks/x.sh": "main"}
    assert list(breached.root.glob(".git/guards/state.jsonl.damaged-*"))
    assert breached.guards("restore").returncode == 0
    assert breached.read("hooks/x.sh") == "one\n"


def test_a_write_of_a_call_whose_record_is_damaged_is_a_breach(repo, main):
    main.open("Bash", command="./generate")
    repo.write("hooks/x.sh", "bad\n")
    repo.write(".git/guards/state.jsonl", "garbage")
    assert not main.commit().ok
    assert repo.breaches() == {"hooks/x.sh": "unknown"}


@pytest.mark.parametrize("name", ["policy", "snapshot-guarded"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:99], lambda data: data.replace(b'"files"', b'"a"').replace(b"team-lead", b"main")]
)
def test_a_damaged_cache_is_rebuilt(breached, main, name, damage):
    path = breached.root / ".git/guards" / name
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)
    assert main.script("true").ok
    assert main.write("hooks/y.sh").refused
    assert path.read_bytes() != damaged
    assert breached.guards("restore").returncode == 0
    assert breached.read("hooks/x.sh") == "one\n"


def test_a_stuck_lock_does_not_hold_up_a_persons_commit(repo):
    repo.write("src/app.py", "2\n")
    with open(repo.root / ".git/guards/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = repo.run("git", "commit", "-am", "Mine")
    assert done.returncode == 0
    assert "has held the lock" in done.stderr


def in_namespace(repo, script, **options):
    if repo.run(need("unshare"), "-rm", "true").returncode:
        need("mount namespaces")
    return repo.run("unshare", "-rm", "sh", "-ec", script, **options)


def test_on_a_full_disk_a_harmless_command_runs_and_a_forbidden_one_does_not(repo, main):
    for name, command in {"harmless": "rm src/app.py", "forbidden": "rm hooks/x.sh"}.items():
        repo.write(f"../{name}", main.payload("PreToolUse", tool_name="Bash", tool_input={"command": command}))
    script = """
        cp -a .git/guards ../state; mount -t tmpfs -o size=1m none .git/guards; cp -a ../state/. .git/guards
        cat /dev/zero > .git/guards/junk 2>/dev/null || true
        guards hook claude < ../harmless
        guards hook claude < ../forbidden || echo "exit $?"
    """
    done = in_namespace(repo, script, env={"GUARDS_RESIDENT": "0"})
    assert "No space left" in done.stdout
    assert done.stdout.endswith("exit 2\n")


def test_status_and_restore_work_where_the_git_directory_is_read_only(breached, main):
    script = "mount --bind .git .git; mount -o remount,ro,bind .git; guards status || echo $?; guards restore"
    _, fields = main.open("Bash", command="guards status; guards restore")
    done = in_namespace(breached, script)
    main.close(fields)
    assert "by main" in done.stdout
    assert done.returncode == 0
    assert breached.read("hooks/x.sh") == "one\n"
    assert breached.breaches() == {}


def test_the_state_of_a_shared_repository_is_open_to_its_group(make_repo):
    repo = make_repo()
    repo.git("init", "-q", "--shared=group")
    repo.commit("First", {**FILES, "guards.yaml": MAP})
    repo.guards("install", "--host", "claude")
    assert Agent(repo).script("echo bad > hooks/x.sh").reported
    assert repo.guards("allow", "src").returncode == 0
    paths = [repo.root / ".git/guards", *repo.root.glob(".git/guards/**/*")]
    assert [path for path in paths if not os.stat(path).st_mode & stat.S_IWGRP] == []


@pytest.mark.parametrize(
    "move", ["git stash -q", "git stash -q; true | guards status; git stash pop -q", "git commit -qam A"]
)
def test_a_scan_starts_git_as_often_for_many_files_as_for_few(guarded, move):
    counts = []
    for size in (2, 30):
        repo = guarded(files={f"hooks/{number}": "a\n" for number in range(size)}, name=f"repo-{size}")
        for number in range(size):
            repo.write(f"hooks/{number}", f"{number}\n")
        assert Agent(repo).script("true").ok
        repo.sh(move)
        trace = repo.root.parent / f"trace-{size}"
        assert Agent(repo, env={"GIT_TRACE": str(trace)}).script("true").ok
        counts.append(trace.read_text().count("built-in: git"))
    assert counts[0] == counts[1]
