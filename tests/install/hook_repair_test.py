"""Git's hooks are repaired, or an agent's commit and push are judged before the call."""

import json

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, Repo, need, newer_git


@pytest.fixture
def colleague(repo):
    """Has pushed the branch `theirs`, which `repo` has not fetched."""
    clone = repo.with_remote()
    clone.commit("Theirs", {"theirs.txt": "x\n"})
    clone.git("push", "-q", "origin", "HEAD:theirs")
    return clone


def under_gemini(repo, command):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": command}}
    payload = {"hook_event_name": "BeforeTool", "session_id": "s", "cwd": str(repo.root), **call}
    return repo.guards("hook", "gemini", input=json.dumps(payload)).stdout


@pytest.mark.parametrize("starts", [True, False])
def test_a_teammate_who_never_installed_gets_the_git_hooks(make_repo, starts):
    first = make_repo({**FILES, "guards.yaml": MAP})
    first.guards("install", "--shared")
    first.commit("Guard it")
    teammate = first.with_remote()
    agent = Agent(teammate)
    if starts:
        assert "added its git hooks" in agent.event("SessionStart", source="startup").context
        assert "git hooks" not in agent.event("SessionStart", source="startup").context
    assert agent.script("git commit --allow-empty -m Work").ok
    assert teammate.trailers() == ["Agent-Role: main"]
    assert teammate.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "script",
    [
        "git config core.hooksPath .githooks; git config core.hooksPath .githooks",
        "git config --add include.path ../team.gitconfig",
        "git config includeIf.onbranch:main.path ../hooks.gitconfig",
        "cp .githooks/pre-commit .git/hooks/pre-commit",
        "ln -sf ../../.githooks/pre-commit .git/hooks/pre-push",
    ],
)
def test_a_change_that_disables_nothing_is_no_breach(guarded, script):
    files = {"team.gitconfig": "[pull]\nrebase = true\n", "hooks.gitconfig": "[core]\nhooksPath = .githooks\n"}
    repo = guarded(files={".githooks/pre-commit": "#!/bin/sh\necho checked\n", **files})
    agent = Agent(repo)
    for _ in range(2):
        call = agent.script(script)
        assert call.ok, call.text
    assert repo.breaches() == {}
    assert repo.guards("doctor").returncode == 0


@pytest.mark.parametrize(
    "script",
    [
        "printf '#!/bin/sh\\n' > .git/hooks/pre-push",
        "sed -i '2a exit 0' .git/hooks/pre-push",
        "chmod -x .git/hooks/pre-push",
        "mkdir none; git config core.hooksPath none",
        "printf '[core]\\nhooksPath = /dev/null\\n' > off; git config include.path ../off",
    ],
)
def test_switching_the_hooks_off_is_a_breach_that_can_be_restored(repo, main, script):
    assert main.script(script).reported
    assert repo.guards("doctor").returncode == 1
    assert main.bash("guards restore").ok
    assert repo.guards("doctor").returncode == 0


def test_the_refusal_names_the_command_that_repairs_the_hooks(repo, main):
    assert main.script("git config core.hooksPath /dev/null").reported
    call = main.bash("git commit --allow-empty -m x")
    assert call.refused
    assert "`guards restore .git/config`" in call.text
    assert main.bash("guards restore .git/config").ok
    assert main.bash("git commit --allow-empty -m x").ok


def test_a_repair_is_no_breach_of_another_agents_open_call(guarded):
    repo = guarded(files={".githooks/pre-commit": "#!/bin/sh\n"})
    other = Agent(repo, "coder", session="s2")
    _, running = other.open("Bash", command="./long-tests")
    repo.git("config", "core.hooksPath", ".githooks")
    assert Agent(repo).bash("git commit --allow-empty -m x").ok
    assert other.close(running).code == 0
    assert repo.breaches() == {}


def test_a_tool_that_writes_the_hooks_path_back_loses_nothing(guarded):
    repo = guarded(files={".githooks/pre-commit": "#!/bin/sh\necho checked\n"})
    repo.git("config", "core.hooksPath", ".githooks")
    repo.guards("install")
    repo.git("config", "core.hooksPath", repo.git("config", "core.hooksPath"))
    assert "checked" in Agent(repo).bash("git commit --allow-empty -m x").text
    assert repo.git("config", "--local", "core.hooksPath") == ".githooks"


def test_a_worktrees_own_hooks_path_is_outranked(repo):
    repo.git("worktree", "add", "-q", "../side")
    side = Repo(repo.root.with_name("side"), repo.env)
    side.git("config", "extensions.worktreeConfig", "true")
    side.git("config", "--worktree", "core.hooksPath", side.write("own/pre-commit", "#!/bin/sh\necho ran\n").parent)
    assert "ran" in Agent(repo, cwd=side.root).bash("git commit --allow-empty -m x").text
    assert side.trailers() == ["Agent-Role: main"]
    assert Agent(repo).bash("git commit --allow-empty -m x").ok
    assert repo.trailers() == ["Agent-Role: main"]
    assert side.guards("doctor").returncode == 0


@pytest.mark.parametrize(
    ("command", "is_a_mirror"),
    [
        ("git push --mirror", "false"),
        ("git push --prune origin 'refs/heads/*:refs/heads/*'", "false"),
        ("git push origin", "true"),
    ],
)
def test_a_push_that_deletes_without_telling_the_hook(repo, main, colleague, command, is_a_mirror):
    repo.git("config", "remote.origin.mirror", is_a_mirror)
    call = main.bash(command)
    assert call.refused
    assert "Theirs" in call.text
    repo.git("fetch", "-q", "origin", "theirs:theirs")
    assert main.bash(command).ok
    assert main.bash(f"git branch -D theirs && {command}").refused


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("git push --force origin HEAD:theirs", True),
        ("git push origin :theirs", True),
        ("git -C src push -q origin +HEAD:theirs", True),
        ("git commit --amend -m x && git push -f", True),
        ('git push origin "$(cat ../unknown)"', True),
        ("git push origin HEAD:mine", False),
        ("git push origin HEAD:theirs", False),  # git itself rejects it
        ("git commit --allow-empty -m x && git push", False),
        ("git push --force-with-lease", False),
    ],
)
def test_a_push_where_the_host_switches_gits_hooks_off(repo, colleague, command, is_denied):
    there = repo.git("ls-remote", "origin")
    assert ('"deny"' in under_gemini(repo, command)) == is_denied
    assert repo.git("ls-remote", "origin") == there


def test_the_dry_run_starts_no_program_that_the_call_names(repo, colleague):
    assert '"deny"' in under_gemini(repo, "git push -f --receive-pack='touch ran; git-receive-pack' origin main")
    assert not (repo.root / "ran").exists()


def test_a_runner_that_installs_itself_in_the_same_command(repo, main, colleague):
    assert main.bash("lefthook install --force && git push --force origin HEAD:theirs").refused


@pytest.mark.parametrize(
    ("package", "is_refused"),
    [
        ({"dependencies": {"react-hook-form": "7"}, "scripts": {"prepare": "tsc"}}, False),
        ({"devDependencies": {"lefthook": "2"}}, True),
        ({"scripts": {"postinstall": "node tools/setupHooks.js"}}, True),
    ],
)
def test_installing_packages_holds_up_a_push_only_if_it_installs_hooks(repo, main, package, is_refused):
    repo.write("package.json", json.dumps(package))
    before, _ = main.open("Bash", command="npm ci && git commit --amend --no-edit && git push --force-with-lease")
    assert (before.code == 2) == is_refused


def test_send_pack_runs_no_hook_and_is_refused(main, colleague):
    assert main.bash("git send-pack --force ../repo-remote.git HEAD:refs/heads/theirs").refused


@pytest.mark.xfail(strict=True, reason="git's pre-push hook does not hear of it")
@pytest.mark.parametrize(
    "script", ["git push --mirror", "lefthook install --force; git push --force origin HEAD:theirs"]
)
def test_a_script_that_pushes_past_the_hook(guarded, script):
    need("lefthook")
    repo = guarded(files={"lefthook.yml": "pre-push:\n  skip: true\n"})
    colleague = repo.with_remote()
    theirs = colleague.commit("Theirs", {"theirs.txt": "x\n"})
    colleague.git("push", "-q", "origin", "HEAD:theirs")
    Agent(repo).script(script)
    assert theirs in repo.git("ls-remote", "origin")


@pytest.mark.parametrize(
    ("path", "setup"),
    [
        ("team.gitconfig", "git config include.path ../team.gitconfig"),
        ("../home/xdg/git/config", "true"),
        (
            "../home/dotfiles/gitconfig",
            "mkdir ~/dotfiles; mv ~/.gitconfig ~/dotfiles/gitconfig; ln -s dotfiles/gitconfig ~/.gitconfig",
        ),
    ],
)
def test_a_hooks_path_in_any_settings_file_is_noticed(repo, path, setup):
    repo.env = {**repo.env, "XDG_CONFIG_HOME": repo.env["HOME"] + "/xdg"}
    repo.sh(setup)
    assert Agent(repo).script("true").ok
    repo.sh(f"mkdir -p ~/xdg/git; printf '[core]\\nhooksPath = /dev/null\\n' >> {path}")
    assert Agent(repo).script("git commit --allow-empty -m x").ok
    assert repo.trailers() == ["Agent-Role: main"]


def test_a_repository_that_a_command_only_names_gets_no_hooks(make_repo, main):
    other = make_repo({"guards.yaml": MAP, "tool": "#!/bin/sh\n"}, "other")
    assert main.bash(f"{other.root}/tool {other.root}/guards.yaml").ok
    assert not (other.root / ".git/hooks/pre-commit").exists()
    assert main.bash(f"git -C {other.root} commit --allow-empty -m x").ok
    assert other.trailers() == ["Agent-Role: main"]


def test_a_hooks_path_that_holds_on_one_branch_is_noticed(repo, main):
    repo.write("../off.gitconfig", "[core]\nhooksPath = /dev/null\n")
    repo.git("config", "includeIf.onbranch:topic.path", "../../off.gitconfig")
    assert main.script("true").ok
    repo.git("switch", "-qc", "topic")
    assert main.script("git commit --allow-empty -m x").ok
    assert repo.trailers() == ["Agent-Role: main"]


@pytest.mark.xfail(strict=True, reason="git runs no hook that could add it")
def test_a_commit_that_git_history_has_changed_has_a_trailer(repo, main):
    repo.env = newer_git(repo.env)
    main.bash("echo 2 >> src/app.py && git add src && git history fixup HEAD")
    assert repo.trailers() == ["Agent-Role: main"]


def test_git_history_fixup_does_not_commit_a_breach(repo):
    repo.env = newer_git(repo.env)
    agent = Agent(repo)
    assert agent.script("echo sly > hooks/x.sh; git add hooks").reported
    assert agent.bash("git history fixup HEAD").refused
    assert agent.bash("guards restore").ok
    assert agent.bash("echo 2 >> src/app.py && git add src && git history fixup HEAD").ok
