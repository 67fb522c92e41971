"""States of git and of the disk in which a guard is easily wrong, in either direction."""

import json
import os
import tempfile

import pytest

from tests.specs.support import eventually
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, Repo, need

LINES = "".join(f"{number}\n" for number in range(20))


def all_ok(agent, *commands):
    for command in commands:
        call = agent.bash(command)
        assert call.ok, f"{command}: {call.text}"
    assert agent.repo.breaches() == {}


def test_the_hook_works_with_no_install_and_the_barest_payload(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})

    def code(event, tool, **given):
        return repo.guards(
            "hook", "claude", input=json.dumps({"hook_event_name": event, "tool_name": tool, "tool_input": given})
        ).returncode

    assert (code("PreToolUse", "Write", file_path="hooks/x.sh"), code("PreToolUse", "Bash", command="make")) == (2, 0)
    repo.write("hooks/x.sh", "made\n")
    assert code("PostToolUse", "Bash", command="make") == 2


@pytest.mark.parametrize("name", ["a\nb", "-rf", "é \"q\" 'q' $(x)", os.fsdecode(b"\xff"), "\x1b[31m", "a[1]*"])
def test_odd_names(repo, main, lead, name):
    path = f"hooks/{name}"
    call = main.call("Bash", lambda: repo.write(path, "bad") and None, command="make")
    assert call.reported and "\x1b" not in call.text and repo.breaches() == {path: "main"}
    assert repo.guards("restore", path).returncode == 0 and not (repo.root / path).exists()
    assert lead.write(path).ok and main.commit().ok
    assert repo.guards("check", "--range", "HEAD~1..HEAD").returncode == 0


@pytest.mark.parametrize(
    "script",
    [
        "rm -r hooks; echo > hooks",
        "rm -r hooks; ln -s src hooks",
        "rm hooks/x.sh; mkdir hooks/x.sh; echo > hooks/x.sh/a",
        "mv hooks moved",
        "rm hooks/x.sh; mkfifo hooks/x.sh",
    ],
)
def test_a_change_of_kind_is_restored(repo, main, script):
    assert main.script(script).reported
    assert repo.guards("restore").returncode == 0 and repo.breaches() == {}
    assert repo.git("status", "--porcelain", "hooks", "src") == ""


@pytest.mark.parametrize(
    "script",
    [
        "git update-index --assume-unchanged hooks/x.sh; echo 2 > hooks/x.sh",
        "echo 2 > hooks/x.sh; git add hooks/x.sh",
        "mkdir hooks/sub; cd hooks/sub; git init -q; echo > a",
        "rm -rf .git/guards; echo 2 > hooks/x.sh",
        (
            "git switch -qc side; echo 2 > hooks/x.sh; git -c core.hooksPath=/dev/null commit -qam x; git "
            "switch -q main; git merge -q side"
        ),
    ],
)
def test_a_write_that_hides_is_still_reported(main, script):
    assert main.script(script).reported


def test_checkouts_inside_the_tree_are_no_writes(guarded):
    repo = guarded(MAP + "  - paths: ['*.md']\n", {"README.md": "", ".gitignore": "node_modules/\n"})
    all_ok(
        Agent(repo),
        "git worktree add -q .claude/worktrees/w",
        "git worktree add -q ../beside",
        "git worktree remove .claude/worktrees/w",
    )
    assert Agent(repo).script("mkdir -p node_modules/a; echo > node_modules/a/README.md").ok


def test_a_worktree_has_its_own_ledger_and_gate(repo):
    repo.git("worktree", "add", "-q", ".claude/worktrees/w")
    inside, main = Repo(repo.root / ".claude/worktrees/w", repo.env), Agent(repo, cwd=".claude/worktrees/w")
    assert main.script("echo 2 > hooks/x.sh").reported and not main.commit().ok
    assert inside.breaches() == {"hooks/x.sh": "main"}
    assert [each["worktree"] for each in repo.json("status")["breaches"]] == [str(inside.root)]
    assert main.bash("guards restore").ok and Agent(repo, "team-lead").write(".claude/worktrees/w/hooks/x.sh").ok
    assert main.commit().ok and "Changed-By: team-lead hooks/x.sh" in inside.trailers()


def test_a_command_put_in_the_background_writes_later(repo, main):
    assert main.bash('(until test -f go; do sleep 0.05; done; sh -c "$(cat go)") >/dev/null 2>&1 &').ok
    repo.write("later", "echo 2 > hooks/x.sh")
    (repo.root / "later").rename(repo.root / "go")
    assert eventually(lambda: repo.read("hooks/x.sh") == "2\n")
    assert main.event("Stop").code == 2 and repo.breaches() == {"hooks/x.sh": "unknown"} and not main.commit().ok


def test_a_persons_and_an_admins_change_of_the_map_take_effect(repo, main):
    main.script("true")
    repo.write("guards.yaml", MAP + "  - paths: [/src/]\n")
    assert main.write("src/app.py").refused and main.script("echo > src/app.py").reported
    repo.guards("restore")
    assert Agent(repo, "admin").script("sed -i '$d' guards.yaml").ok
    assert main.write("src/app.py").ok and main.commit().ok


def test_switching_branches_brings_that_branchs_map(repo, main):
    repo.sh(
        "git switch -qc loose; echo 'version: 1' > guards.yaml; git commit -qam Loose; git switch -qc none; "
        "git rm -q guards.yaml; git commit -qm None; git switch -q main"
    )
    for branch, is_refused in (("loose", False), ("main", True), ("none", False), ("main", True)):
        all_ok(main, f"git switch {branch}") if branch != "none" else main.bash("git switch none")
        assert (main.open("Write", file_path="hooks/x.sh")[0].code == 2) == is_refused


def test_a_breach_closes_when_the_earlier_content_returns(repo, main):
    for undo in ("git checkout hooks/x.sh", "git stash && git stash drop", "git reset --hard"):
        assert main.script("echo 2 > hooks/x.sh").reported
        all_ok(main, undo)


@pytest.mark.parametrize(
    "command",
    ["git pull --rebase --autostash", "git stash && git pull && git stash pop", "git pull --no-rebase --autostash"],
)
def test_uncommitted_work_is_carried_through_a_pull_with_its_writer(guarded, command):
    repo = guarded(files={"hooks/x.sh": LINES})
    colleague = repo.with_remote()
    colleague.commit("Theirs", {"hooks/x.sh": "top\n" + LINES})
    colleague.git("push", "-q")
    Agent(repo, "team-lead").write("hooks/x.sh", LINES + "end\n")
    all_ok(Agent(repo), command, "git commit -qam Work")
    assert repo.read("hooks/x.sh") == f"top\n{LINES}end\n" and "Changed-By: team-lead hooks/x.sh" in repo.trailers()


@pytest.mark.parametrize(
    ("start", "finish"),
    [
        ("git rebase theirs", "git checkout --theirs hooks/x.sh && git add -A && git rebase --continue"),
        ("git rebase theirs", "git rebase --skip"),
        ("git rebase theirs", "git rebase --abort"),
        ("git cherry-pick theirs", "git checkout --theirs hooks/x.sh && git add -A && git cherry-pick --continue"),
        (
            "git merge theirs",
            "git checkout --ours hooks/x.sh && git add -A && git merge --continue && git commit --amend -m Merged",
        ),
        ("git merge -X theirs theirs", "true"),
    ],
)
def test_conflicts_in_owned_files(repo, main, start, finish):
    repo.sh(
        "git tag base; git switch -qc theirs; echo 2 | tee hooks/[xy].sh; git commit -qam Theirs; git switch -q main"
    )
    repo.commit("Ours", {"hooks/x.sh": "3\n", "src/app.py": ""})
    call = main.bash(start)
    assert not call.refused and not call.reported
    all_ok(main, finish)
    assert repo.guards("check", "--range", "base..HEAD").returncode == 0


def test_lfs_and_autocrlf_change_nothing(make_repo):
    need("git-lfs")
    repo = make_repo()
    repo.sh("git lfs install --local; git lfs track '*.bin'; git config core.autocrlf true")
    repo.commit("First", {**FILES, "guards.yaml": MAP, "hooks/a.bin": b"\0one"})
    repo.sh("git switch -qc other; echo 2 | tee hooks/*; git commit -qam Other; git switch -q main")
    assert repo.guards("install").returncode == 0
    main = Agent(repo)
    all_ok(main, "git switch other", "git switch main")
    assert main.script("echo bad | tee hooks/*").reported and repo.guards("restore").returncode == 0
    assert (repo.root / "hooks/a.bin").read_bytes() == b"\0one" and (
        repo.root / "hooks/x.sh"
    ).read_bytes() == b"one\r\n"
    assert Agent(repo, "team-lead").write("hooks/a.bin").ok and main.commit().ok


def test_a_sha256_repository_with_spaces_in_its_path_and_packed_refs(tmp_path, env):
    (tmp_path / "my game's repo").mkdir()
    repo = Repo(tmp_path / "my game's repo", env)
    repo.git("init", "--object-format=sha256")
    repo.commit("First", {**FILES, "guards.yaml": MAP})
    repo.git("gc", "-q")
    assert repo.guards("install").returncode == 0 == repo.guards("doctor").returncode
    assert Agent(repo).script("echo 2 > hooks/x.sh").reported
    all_ok(Agent(repo), "guards restore", "echo > a && git add a && git commit -m x")


def test_if_several_calls_could_be_committing_all_must_be_allowed(repo, main, lead):
    lead.open("Bash", command="git commit -m x")
    repo.sh("git update-index --chmod=+x hooks/x.sh")
    _, fields = main.open("Bash", command="git commit -m y")
    assert main.unseen("git commit -m x").returncode == 1
    main.end_batch(fields)
    assert lead.unseen("git commit -m x").returncode == 0 and repo.trailers() == ["Agent-Role: team-lead"]


def test_what_the_committing_command_writes_is_the_committers(repo, main, lead):
    lead.write("hooks/x.sh")
    assert main.script("echo more >> hooks/x.sh; git commit -am x").done.returncode == 1
    repo.guards("restore")
    repo.write("sly.sh", "echo more >> hooks/x.sh")
    assert main.bash("sh sly.sh && git commit -am x").done.returncode == 1


@pytest.mark.parametrize(
    "command",
    [
        "cd . && tool add 2>&1 | tail -3",
        "X=1 timeout 9 tool add",
        "tool add && git commit -qam Add",
        "tool add && ls && git status",
    ],
)
def test_via_in_everyday_spellings(guarded, command):
    repo = guarded(
        MAP + "  - {paths: a.lock, via: 'tool *'}\n", {"a.lock": "", "bin/tool": "#!/bin/sh\necho x >> a.lock\n"}
    )
    main = Agent(repo, env={"PATH": f"{repo.root}/bin:{repo.env['PATH']}"})
    all_ok(main, command, "git diff --quiet || git commit -qam Add")
    assert "Changed-By: approved a.lock" in repo.trailers()


def test_a_yes_covers_what_was_written_under_it_and_nothing_else(repo, main):
    main.script("echo bad > hooks/y.sh")
    repo.guards("allow", "hooks")
    assert main.write("hooks/x.sh").ok
    repo.guards("resume")
    assert main.bash("git commit -m x hooks/x.sh").ok and not main.commit().ok


def test_an_agents_init_can_be_committed(make_repo):
    repo = make_repo(FILES)
    assert repo.sh("guards init", env={"CLAUDECODE": "1"}).returncode == 0
    repo.commit("By a person")
    assert Agent(repo).script("true").ok


def test_a_submodule_under_an_owned_folder(repo, main, make_repo):
    library = make_repo({"a": "1\n"}, "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "hooks/lib")
    repo.commit("Add it")
    assert main.write("hooks/lib/a").refused
    all_ok(main, "git submodule update --init", "git status")
    assert main.script("echo 2 > hooks/lib/a").reported
    all_ok(main, "guards restore")


def test_checking_out_a_submodule_is_no_write(guarded, make_repo):
    repo, library = guarded(MAP + "  - paths: ['*.md']\n"), make_repo({"README.md": ""}, "library")
    repo.git("config", "--global", "protocol.file.allow", "always")
    for folder in ("hooks/lib", "vendor/lib"):
        repo.git("submodule", "add", "-q", library.root, folder)
    repo.commit("Add them")
    repo.git("clone", "-q", ".", "../fresh")
    fresh = Repo(repo.root.with_name("fresh"), repo.env)
    fresh.guards("install")
    all_ok(
        Agent(fresh),
        "git submodule update --init",
        f"git clone -q {library.root} scratch",
        "git submodule deinit --all",
        "make -v",
    )


def test_a_scratch_clone_may_be_thrown_away_whole(repo, main):
    all_ok(main, 'git clone -q . "$TMPDIR/try"')
    assert main.bash('rm -r "$TMPDIR/try/hooks"').refused and main.open("Bash", command='rm -rf "$PWD"')[0].code == 2
    all_ok(main, 'rm -rf "$TMPDIR/try"')


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no such folder")
def test_a_repository_under_dev_shm_is_no_device(env):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        repo = Repo.create(folder, env, {**FILES, "guards.yaml": MAP})
        repo.guards("install", "--host", "claude")
        for command in ("rm hooks/x.sh", f"echo x > {folder}/hooks/x.sh"):
            assert Agent(repo).bash(command).refused
