"""Other hooks and tools behave as they would without Guards."""

import sys

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, TOOLS, Repo, need, snapshot

OWN = (".git/guards", ".git/objects", ".git/index")
BLOCKING = {
    "by its name": f"#!{sys.executable}\nimport os, sys\nsys.exit(os.path.basename(sys.argv[0]) == 'pre-commit')\n",
    "by its shell's option": '#!/bin/sh -e\n[ "$(basename "$0")" != pre-commit ]\ntrue\n',
    "by a neighbour": '#!/bin/sh\nfor each in "$0".d/*; do [ ! -x "$each" ] || "$each" || exit; done\n',
    "by its depth": '#!/bin/sh\n[ ! -e "$(dirname "$0")/../../guards.yaml" ]\n',
}
REWRITERS = {
    "replaces": '#!/bin/sh\nsubject=$(head -n 1 "$1")\necho "[ABC-1] $subject" > "$1"\n',
    "appends": '#!/bin/sh\nprintf "\\nSee ABC-1 for more.\\n" >> "$1"\n',
}


@pytest.fixture
def plain(make_repo):
    return make_repo({**FILES, "guards.yaml": MAP})


def adopt_lfs(repo, name):
    assert repo.run("git", "lfs", "track", "*.bin").returncode == 0
    repo.commit("Add a large file", {f"{name}.bin": name.encode() * 100})


def large_files_on_the_remote(repo):
    return sum(path.is_file() for path in repo.root.with_name("repo-remote.git").glob("lfs/objects/*/*/*"))


@pytest.mark.parametrize("order", ["lfs first", "guards first", "guards first, with core.hooksPath"])
def test_git_lfs_sends_its_objects(plain, order):
    need("git-lfs")
    colleague = plain.with_remote()
    plain.git("remote", "set-url", "origin", f"file://{plain.root}-remote.git")
    if "hooksPath" in order:
        plain.commit("Hooks", {".githooks/post-commit": "#!/bin/sh\necho ran >> .git/ran\n"})
        plain.git("config", "core.hooksPath", ".githooks")
    if order == "lfs first":
        plain.git("lfs", "install", "--local")
    plain.guards("install")
    agent = Agent(plain)
    for count, name in enumerate(["first", "second"], 1):
        call = agent.bash("git lfs install --local")
        assert call.ok, call.text
        adopt_lfs(plain, name)
        assert "Guards: " in plain.run("git", "push").stderr
        assert large_files_on_the_remote(plain) == count
    assert "hooksPath" not in order or plain.read(".git/ran") == "ran\nran\n"
    colleague.git("fetch", "-q")
    assert "Guards refuses" in agent.unseen("git push --force origin HEAD~2:main").stderr
    plain.commit("Another", {"third.bin": b"third"})
    plain.guards("uninstall")
    plain.git("push")
    assert large_files_on_the_remote(plain) == 3


def test_large_files_are_sent_when_lfs_was_never_installed_in_the_clone(plain):
    need("git-lfs")
    plain.with_remote()
    plain.git("remote", "set-url", "origin", f"file://{plain.root}-remote.git")
    plain.git("lfs", "install", "--skip-repo")
    adopt_lfs(plain, "first")
    plain.sh("rm .git/hooks/pre-push")
    plain.guards("install")
    plain.git("push")
    assert large_files_on_the_remote(plain) == 1


@pytest.mark.parametrize("hook", BLOCKING)
def test_an_earlier_hook_still_blocks(plain, hook):
    plain.write(".git/hooks/pre-commit", BLOCKING[hook])
    plain.write(".git/hooks/pre-commit.d/no", "#!/bin/sh\nexit 1\n")
    before = snapshot(plain.root, OWN)
    plain.guards("install")
    assert plain.run("git", "commit", "--allow-empty", "-m", "x").returncode == 1
    plain.guards("uninstall")
    assert snapshot(plain.root, OWN) == before
    assert not (plain.root / ".git/hooks.before-guards").exists()


@pytest.mark.parametrize("earlier", ["", ".git/hooks", ".githooks"])
def test_lines_that_a_tool_appends_to_a_shim_run_and_are_kept(plain, earlier):
    if earlier:
        plain.write(f"{earlier}/pre-commit", "#!/bin/sh\necho earlier\n")
        plain.git("config", "core.hooksPath", earlier)
    plain.guards("install")
    plain.sh("""echo '[ -z "$LEAK" ]' >> "$(git rev-parse --git-path hooks)/pre-commit" """)
    commit = ("git", "commit", "-q", "--allow-empty", "-m", "x")
    assert plain.run(*commit, env={"LEAK": "1"}).returncode == 1
    assert ("earlier" in plain.run(*commit).stderr) == bool(earlier)
    assert plain.guards("doctor").returncode == 0
    plain.guards("uninstall")
    assert "LEAK" in plain.sh("cat $(find .git/hooks -type f)").stdout


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_shim_that_a_person_has_edited_is_kept(repo, command):
    repo.sh("sed -i '2a ./my-check' .git/hooks/pre-commit")
    assert "pre-commit.replaced-" in repo.guards(command).stdout
    assert "./my-check" in repo.sh("cat .git/hooks*/pre-commit.replaced-*").stdout


def test_an_earlier_hook_that_is_a_relative_link_gets_gits_input(plain):
    plain.with_remote()
    plain.commit("Script", {"scripts/hook": '#!/bin/sh\n{ basename "$0"; echo "$1"; cat; } > .git/seen\n'})
    (plain.root / ".git/hooks/pre-push").symlink_to("../../scripts/hook")
    plain.guards("install")
    plain.git("push")
    assert plain.read(".git/seen").startswith("pre-push\norigin\nrefs/heads/main ")


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
@pytest.mark.parametrize("name", ["prepare-commit-msg", "commit-msg"])
def test_trailers_survive_a_hook_that_rewrites_the_message(plain, folder, name):
    if folder == ".githooks":
        plain.git("config", "core.hooksPath", folder)
    plain.guards("install")
    for script in REWRITERS.values():
        plain.write(f"{folder}/{name}", script)
        assert Agent(plain).bash("git commit --allow-empty -m Work").ok
        assert "ABC-1" in plain.git("log", "-1", "--format=%B")
        assert plain.trailers() == ["Agent-Role: main"]


def test_a_message_check_does_not_see_the_trailers_and_may_still_abort(plain):
    plain.write(".git/hooks/commit-msg", '#!/bin/sh\n! grep -q Agent-Role "$1" && sed -i /WIP/d "$1"\n')
    plain.guards("install")
    assert Agent(plain).bash("git commit --allow-empty -m Work").ok
    assert plain.trailers() == ["Agent-Role: main"]
    assert "empty commit message" in Agent(plain).bash("git commit --allow-empty -m WIP").text


def test_trailers_survive_a_message_hook_that_pre_commit_runs(make_repo):
    hook = "{id: t, name: t, entry: ./tag.sh, language: system, stages: [prepare-commit-msg, commit-msg]}"
    config = f"repos:\n- repo: local\n  hooks:\n  - {hook}\n"
    repo = make_repo({"guards.yaml": MAP, "tag.sh": REWRITERS["replaces"], ".pre-commit-config.yaml": config})
    repo.guards("install")
    for _ in range(2):
        repo.run(need("pre-commit"), "install", "-t", "prepare-commit-msg", "-t", "commit-msg")
        assert Agent(repo).unseen("git commit --allow-empty -m Work").returncode == 0
        assert repo.git("log", "-1", "--format=%B") == "[ABC-1] [ABC-1] Work\n\nAgent-Role: main"


def test_a_hook_that_is_replaced_is_kept_and_no_longer_runs(plain):
    plain.write(".git/hooks/pre-commit", "#!/bin/sh\necho old >&2\n")
    plain.guards("install")
    plain.write(".git/hooks/pre-commit", "#!/bin/sh\necho new >&2\n")
    assert "was replaced" in Agent(plain).event("SessionStart", source="startup").context
    assert plain.run("git", "commit", "--allow-empty", "-m", "x").stderr == "new\n"
    plain.guards("uninstall")
    assert ["old" in path.read_text() for path in plain.root.glob(".git/hooks/pre-commit.replaced-*")] == [True]


def test_a_moved_repository_runs_its_own_hooks_and_is_wired_again(plain):
    plain.commit("Hooks", {".githooks/pre-commit": "#!/bin/sh\necho ran >&2\n"})
    plain.git("config", "core.hooksPath", ".githooks")
    plain.guards("install")
    moved = Repo(plain.root.rename(plain.root.with_name("moved")), plain.env)
    assert moved.run("git", "commit", "--allow-empty", "-m", "x").stderr == "ran\n"
    assert Agent(moved).bash("git commit --allow-empty -m y").ok
    assert moved.trailers() == ["Agent-Role: main"]


def test_prettier_is_content_with_the_settings_that_install_writes(make_repo):
    prettier = need(str(TOOLS / "runners/node_modules/.bin/prettier"))
    repo = make_repo({"guards.yaml": MAP})
    hosts = [f"--host={each}" for each in ("claude", "codex", "gemini", "copilot", "opencode", "cursor")]
    assert repo.guards("install", "--mcp", "--shared", *hosts).returncode == 0
    done = repo.run(prettier, "--check", *repo.git("ls-files", "--others").split())
    assert done.returncode == 0, done.stderr


def test_uninstall_finds_its_lines_after_prettier(make_repo):
    prettier = need(str(TOOLS / "runners/node_modules/.bin/prettier"))
    files = {".pre-commit-config.yaml": "repos:  # ours\n  - repo: meta\n", "lefthook.yml": "colors: false\n"}
    repo = make_repo({"guards.yaml": MAP, **files})
    repo.guards("install", "--shared")
    assert repo.run(prettier, "--check", "lefthook.yml").returncode == 0
    repo.run(prettier, "--write", *files)
    repo.guards("uninstall")
    assert repo.read(".pre-commit-config.yaml") == "repos: # ours\n  - repo: meta\n"
    assert repo.read("lefthook.yml") == "colors: false\n"


def test_uninstall_names_an_entry_whose_marks_a_tool_has_dropped(make_repo):
    repo = make_repo({"guards.yaml": MAP, ".pre-commit-config.yaml": "repos:\n  - repo: meta\n"})
    repo.guards("install", "--shared")
    repo.sh("sed -i 's/ *#.*//' .pre-commit-config.yaml")
    assert ".pre-commit-config.yaml still runs Guards" in repo.guards("uninstall").stdout


def test_uninstall_leaves_the_teams_committed_files(make_repo):
    repo = make_repo({"guards.yaml": MAP, "lefthook.yml": "colors: false\n"})
    repo.guards("install", "--shared", "--mcp", "--host=claude", "--host=opencode")
    repo.commit("Guard it")
    teammate = repo.with_remote()
    teammate.guards("install")
    assert "guards uninstall --shared" in teammate.guards("uninstall").stdout
    assert teammate.git("status", "--porcelain", "--ignored") == ""
    assert "guards install" in Agent(teammate).event("SessionStart", source="startup").context
    assert not (teammate.root / ".git/hooks/pre-commit").exists()
    teammate.guards("uninstall", "--shared")
    assert teammate.sh("git grep -l 'guards.* hook'").stdout == ""
