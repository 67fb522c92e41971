"""`doctor` tells the truth in the less usual places, and about wiring that Guards 0.1 has left."""

import io
import json
import subprocess
import sys
import tarfile

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, PROJECT, TOOLS, Repo, need, snapshot

OWN = (".git/guards", ".git/objects", ".git/index", ".git/logs", ".git/refs", ".git/COMMIT_EDITMSG")
HOSTS = [f"--host={each}" for each in ("claude", "codex", "gemini", "copilot", "opencode", "cursor")]
HOOK = '#!/bin/sh\necho "$(basename "$0") ran" >&2\n'


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """The command of Guards 0.1, from this project's history."""
    archive = subprocess.run(["git", "-C", PROJECT, "archive", "e42f483", "guards", "hooks"], capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the first release's commit")
    folder = tmp_path_factory.mktemp("first")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return ["env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "guards"]


@pytest.mark.parametrize("folder", [".git/hooks", ".githooks", ".husky"])
@pytest.mark.parametrize("upgrades", [False, True])
def test_hooks_of_the_first_release_are_replaced_or_taken_out(make_repo, first_release, folder, upgrades):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    repo.write(f"{folder}/pre-commit", HOOK)
    if folder == ".githooks":
        repo.git("config", "core.hooksPath", folder)
    elif folder == ".husky":
        repo.run(need(str(TOOLS / "claude/node_modules/.bin/husky")))
    before = snapshot(repo.root, OWN)
    assert repo.run(*first_release, "install").returncode == 0
    if upgrades:
        assert repo.guards("install").returncode == 0
        assert Agent(repo).bash("git commit --allow-empty -m x").done.stderr == "pre-commit ran\n"
        assert repo.trailers() == ["Agent-Role: main"]
        assert repo.guards("doctor").returncode == 0
    assert repo.guards("uninstall").returncode == 0
    assert snapshot(repo.root, OWN) == before


def test_install_replaces_the_host_entries_of_the_first_release(make_repo, first_release):
    old, new = (make_repo({**FILES, "guards.yaml": MAP}, name) for name in ("old", "new"))
    old.run(*first_release, "install", "--shared", *HOSTS)
    for repo in (old, new):
        repo.guards("install", "--shared", *HOSTS)
    assert Agent(old).hooks == Agent(new).hooks
    assert old.guards("doctor").returncode == 0


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-hooks.json"])
def test_managed_settings_that_shut_out_the_projects_hooks(repo, tmp_path, name):
    managed = Repo(tmp_path / "managed", repo.env)
    env = {"CLAUDE_CODE_MANAGED_SETTINGS_PATH": str(managed.root)}
    managed.write(name, json.dumps({"allowManagedHooksOnly": True}))
    doctor = repo.guards("doctor", env=env)
    assert doctor.returncode == 1
    assert "allowManagedHooksOnly" in doctor.stdout
    managed.write(name, json.dumps({"allowManagedHooksOnly": True, "hooks": Agent(repo).hooks}))
    assert repo.guards("doctor", env=env).returncode == 0


@pytest.mark.parametrize(("locked", "code"), [(True, 1), (["skills", "hooks"], 1), (["skills"], 0)])
def test_managed_settings_that_allow_only_the_hooks_of_plugins(repo, tmp_path, locked, code):
    (tmp_path / "managed-settings.json").write_text(json.dumps({"strictPluginOnlyCustomization": locked}))
    assert repo.guards("doctor", env={"CLAUDE_CODE_MANAGED_SETTINGS_PATH": str(tmp_path)}).returncode == code


def test_a_worktree_for_which_claude_has_made_the_hooks_path_absolute(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP, ".husky/pre-commit": "echo husky ran\n"})
    repo.run(need(str(TOOLS / "claude/node_modules/.bin/husky")))
    repo.guards("install")
    repo.git("worktree", "add", "-q", ".claude/worktrees/w")
    repo.git("config", "core.hooksPath", repo.root / ".husky/_")
    assert repo.guards("doctor", cwd=".claude/worktrees/w").returncode == 0
    assert "husky ran" in Agent(repo, cwd=".claude/worktrees/w").bash("git commit --allow-empty -m x").text


@pytest.mark.parametrize(
    "layout",
    [
        "git clone -q --bare repo bare.git && git -C bare.git worktree add -q ../tree main",
        "git clone -q --separate-git-dir=elsewhere repo tree",
    ],
)
def test_a_git_directory_that_lies_elsewhere(make_repo, tmp_path, layout):
    make_repo({**FILES, "guards.yaml": MAP}).sh(layout, cwd="..")
    tree = Repo(tmp_path.resolve() / "tree", make_repo(name="unused").env)
    assert tree.guards("install").returncode == 0
    assert "Guards refuses" in Agent(tree).unseen("git rm -q hooks/x.sh; git commit -m x").stderr
    tree.git("reset", "-q", "--hard")
    doctor = tree.guards("doctor")
    assert doctor.returncode == 0, doctor.stdout


def test_damaged_state_is_named(repo):
    repo.write(".git/guards/grants.json", '{"vers')
    assert "grants.json is damaged" in repo.guards("doctor").stdout


@pytest.mark.parametrize("command", ["install", "init"])
@pytest.mark.parametrize("has_a_good_copy", [False, True])
def test_no_success_is_reported_over_a_broken_map(make_repo, command, has_a_good_copy):
    repo = make_repo({"guards.yaml": MAP})
    if has_a_good_copy:
        repo.guards("install")
    repo.write("guards.yaml", "version: 1\nowners: [\n")
    done = repo.guards(command)
    assert done.returncode == 3
    assert "guards.yaml:" in done.stderr
    assert "wired for" not in done.stdout


@pytest.mark.parametrize("flags", [[], ["--shared"]])
def test_cursor_hands_over_its_payload_as_a_here_document(repo, flags):
    repo.guards("install", "--host=cursor", *flags)
    hooks = json.loads(repo.read(".cursor/hooks.json"))["hooks"]

    def answer(event, **fields):
        payload = {"hook_event_name": event, "conversation_id": "c", "workspace_roots": [str(repo.root)], **fields}
        script = f"{hooks[event][0]['command']} <<'CURSOR_HOOK_EOF'\n{json.dumps(payload)}\nCURSOR_HOOK_EOF"
        return json.loads(repo.sh(script).stdout)

    def write(path):
        return answer("preToolUse", tool_name="Write", tool_input={"file_path": str(repo.root / path), "content": ""})

    assert write("src/app.py") == {}
    assert "may not change hooks/x.sh" in write("hooks/x.sh")["user_message"]
    assert answer("beforeSubmitPrompt", prompt="Go") == {"continue": True}
