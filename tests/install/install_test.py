import json
import sys

import pytest
import yaml

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, Repo, shared, snapshot

OWN = (".git/guards", ".git/objects", ".git/index")
SETTINGS = (
    '{\n\t// mine\n\t"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": '
    '"mine"}]}]},\n}\n'
)


def round_trip(repo, *flags):
    """Install twice, and uninstall. Returns the files as they stood while installed."""
    before = snapshot(repo.root, OWN)
    done = repo.guards("install", *flags)
    assert done.returncode == 0, done.stderr
    installed = snapshot(repo.root, OWN)
    assert repo.guards("install", *flags).returncode == 0
    assert snapshot(repo.root, OWN) == installed != before
    assert repo.guards("uninstall").returncode == 0
    assert snapshot(repo.root, OWN) == before
    return {name: data.decode(errors="replace") for name, (data, _) in installed.items()}


@pytest.mark.parametrize(
    "flags",
    [[], ["--shared"], ["--mcp"], [f"--host={each}" for each in ("codex", "gemini", "copilot", "opencode", "cursor")]],
)
def test_install_is_repeatable_and_uninstall_exact(make_repo, flags):
    round_trip(make_repo({"guards.yaml": MAP}), *flags)


@pytest.mark.parametrize(
    "data", [SETTINGS.encode(), SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"), b"", b'{"//": "note"}']
)
def test_settings_keep_what_they_held(make_repo, data):
    text = round_trip(make_repo({"guards.yaml": MAP, ".claude/settings.json": data}), "--shared")[
        ".claude/settings.json"
    ]
    assert all(word in text for word in ("// mine", '"command": "mine"', "note") if word.encode() in data)
    assert sys.prefix not in text
    assert "guards hook claude" in text


def test_uninstall_keeps_what_was_added_since(repo):
    path = repo.root / ".claude/settings.local.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "model": "mine"}))
    repo.guards("uninstall")
    assert json.loads(path.read_text()) == {"model": "mine"}


def test_settings_that_cannot_be_parsed_are_left_alone(make_repo):
    repo = make_repo({"guards.yaml": MAP, ".claude/settings.local.json": "{\n oops"})
    before = snapshot(repo.root, OWN)
    done = repo.guards("install")
    assert done.returncode == 3
    assert "settings.local.json:2" in done.stderr
    assert snapshot(repo.root, OWN) == before


def test_real_settings_files(make_repo):
    for source in shared("data/real/claude-settings").iterdir():
        repo = make_repo({"guards.yaml": MAP, ".claude/settings.json": source.read_bytes()}, source.stem)
        new = json.loads(round_trip(repo, "--shared")[".claude/settings.json"])
        old = json.loads(source.read_text().strip() or "{}")
        assert all(new[key] == value for key, value in old.items() if key != "hooks")
        assert all(new["hooks"][event][: len(items)] == items for event, items in old.get("hooks", {}).items())


def test_real_pre_commit_files(make_repo):
    for source in shared("data/real/pre-commit").iterdir():
        repo = make_repo({"guards.yaml": MAP, ".pre-commit-config.yaml": source.read_bytes()}, source.stem)
        new = yaml.safe_load(round_trip(repo, "--shared")[".pre-commit-config.yaml"])
        assert new["repos"].pop(0)["hooks"][0]["id"] == "guards"
        assert new == yaml.safe_load(source.read_text())


@pytest.mark.parametrize("is_global", [False, True])
def test_an_existing_hook_goes_on_running_and_nothing_outside_is_written(make_repo, env, is_global):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    home = Repo(env["HOME"], env)
    script = '#!/bin/sh\necho "$(basename "$0") ran" >&2\n'
    if is_global:
        repo.git("config", "--global", "core.hooksPath", home.write("hooks/pre-commit", script).parent)
    else:
        repo.write(".git/hooks/pre-commit", script)
    outside = snapshot(home.root)
    round_trip(repo)
    repo.guards("install")
    assert snapshot(home.root) == outside
    assert "pre-commit ran" in repo.run("git", "commit", "--allow-empty", "-m", "x").stderr
    assert "Guards refuses" in Agent(repo).unseen("echo > hooks/x.sh; git commit -am x").stderr


@pytest.mark.parametrize(
    "damage",
    [
        "echo '{\"disableAllHooks\": true}' > .claude/settings.json",
        "git config core.hooksPath nowhere",
        "chmod -x .git/hooks/pre-commit",
        "rm .claude/settings.local.json",
        "sed -i 's/hook claude/hook claude >\\/dev\\/null 2>\\&1; true/' .claude/settings.local.json",
        "echo 'version: [' > guards.yaml",
        """sed -i 's/"onFailure"/"async": true, &/' .claude/settings.local.json""",
        "sed -i '/?!/!s/|Bash|/|/' .claude/settings.local.json",
        "sed -i 's/PostToolUse/Renamed/' .claude/settings.local.json",
    ],
)
def test_doctor_is_red_when_the_guard_is_dead(repo, damage):
    assert repo.guards("doctor").returncode == 0
    assert repo.json("log")["entries"] == []
    repo.sh(damage)
    assert repo.guards("doctor").returncode == 1
    assert repo.guards("cert", input=repo.guards("doctor", "--cert").stdout).returncode == 1


def test_doctor_in_a_linked_worktree_finds_the_main_checkouts_settings(repo):
    repo.git("worktree", "add", "-q", "../other")
    assert repo.guards("doctor", cwd="../other").returncode == 0


def test_doctor_certifies_the_guard(repo):
    assert repo.guards("cert", "--expect", "1", input=repo.guards("doctor", "--cert").stdout).returncode == 0


def test_init_fits_the_map_to_the_repository_and_keeps_one_that_exists(make_repo):
    files = [
        "web/package-lock.json",
        "db/migrations/1.sql",
        ".github/workflows/ci.yml",
        ".claude/skills/a/SKILL.md",
        "tests/a.py",
    ]
    repo = make_repo(dict.fromkeys(files, "x"))
    assert repo.guards("init", "--rules", "all").returncode == 0
    written = yaml.safe_load(text := repo.read("guards.yaml"))
    assert written["owners"][1]["via"] == ["npm *"]
    assert written["owners"][2]["new_files"] == "free"
    assert ".claude/skills/" in written["documents"]["rules"]
    assert len(repo.json("docs", "list")["documents"]) == 9
    assert repo.json("lint")["problems"] == []
    assert repo.guards("doctor").returncode == 0
    assert repo.guards("init").returncode == 0
    assert repo.read("guards.yaml") == text


def test_the_install_line_keeps_its_address_when_a_teammate_installs(make_repo):
    repo = make_repo({"guards.yaml": "version: 1"})
    address = "git+https://git.example.invalid/guards.git@v1"
    assert "--source" in repo.guards("install", "--shared").stdout
    assert repo.guards("install", "--shared", "--source", "x; rm -rf .").returncode == 64
    repo.guards("install", "--shared", "--host", "claude", "--host", "codex", "--source", address)
    repo.commit("Guard it")
    without = Agent(repo, env={"PATH": "/usr/bin:/bin"})
    notice = repo.run("sh", "-c", without.command_for("SessionStart"), env=without.env).stdout
    assert f"pipx install {address} && guards install" in json.loads(notice)["systemMessage"]
    for flags in ([], ["--shared"]):
        assert repo.guards("install", *flags).returncode == 0
        assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "files",
    [
        {".gemini/settings.json": "{}\n", ".mcp.json": "{}\n", ".claude/settings.local.json": "{}\n"},
        {".gitignore": "*.json\n!settings.json\n!.mcp.json\n"},
        {"lefthook.yml": "colors: false\n", ".lefthook-local/pre-push/guards.sh": "#!/bin/sh\n"},
    ],
    ids=["tracked", "re-included", "runner script"],
)
def test_no_path_of_this_machine_can_be_committed(make_repo, files):
    repo = make_repo({"guards.yaml": MAP, **files})
    assert repo.guards("install", "--host=gemini", "--host=claude", "--mcp").returncode == 0
    repo.git("add", "-A")
    assert repo.run("git", "grep", "--cached", "-lF", sys.executable).stdout == ""
    assert repo.guards("doctor").returncode == 0


def test_install_takes_this_machines_paths_out_of_a_file_that_git_now_tracks(make_repo):
    repo = make_repo({"guards.yaml": MAP})
    repo.guards("install", "--host=gemini")
    repo.git("add", "-f", ".gemini/settings.json")
    assert "holds this machine's paths" in repo.guards("doctor").stdout
    assert "started from PATH" in repo.guards("install").stdout
    assert sys.executable not in repo.read(".gemini/settings.json")


def test_uninstall_says_how_to_delete_what_it_leaves(repo):
    repo.git("worktree", "add", "-q", "../side")
    Agent(repo, cwd="../side").script("true")
    printed = repo.guards("uninstall", cwd="src").stdout
    assert "copies of files" in printed
    command = printed.rpartition("To delete them: ")[2]
    assert command == "rm -rf ../.git/guards ../.git/worktrees/side/guards\n"
    repo.sh(command, cwd="src")
    assert list(repo.root.rglob("guards")) == []
