"""The real Claude Code client, offline, against a scripted model."""

import os
import threading

import pytest

from tests.server.parts import eventually
from tests.session.counters_test import is_sampled
from tests.support.claude_client import bash, claude_binary, delegate, drive, seen, step, write
from tests.support.repo import FILES, MAP, PROJECT


def definition(name):
    return {f".claude/agents/{name}.md": f"---\nname: {name}\ndescription: A test agent\n---\nDo as asked.\n"}


def test_refused_delegated_committed_and_reminded_once(guarded):
    repo = guarded(files={**definition("team-lead"), "specs/leash.md": "---\npaths: /src/\n---\nSTAY NEAR HOME"})
    steps = [write("hooks/x.sh", "main's\n"), bash("cat hooks/x.sh"), delegate("team-lead", "lead")]
    steps += [write("src/a.py"), write("src/b.py"), bash("git add -A && git commit -qm Work")]
    turns = seen(drive(repo, {"main": steps, "lead": [write("hooks/x.sh", "the lead's\n")]}), "main")
    assert "/hooks/: ask team-lead" in turns[0]
    assert "main may not change hooks/x.sh" in turns[1] and turns[2].startswith("one")
    assert "\n".join(turns).count("STAY NEAR HOME") == 1
    assert repo.git("show", "HEAD:hooks/x.sh") == "the lead's"
    assert repo.trailers() == ["Agent-Role: main", "Changed-By: team-lead hooks/x.sh"]


def test_edit_sed_script_commit_restore_commit(guarded):
    repo = guarded(files={"tidy.sh": "echo bad | tee hooks/x.sh src/app.py\n"})
    steps = [step("Edit", file_path="{repo}/hooks/x.sh", old_string="one", new_string="two")]
    steps += map(
        bash,
        [
            "sed -i s/one/two/ hooks/x.sh",
            "sh tidy.sh",
            "git commit -qam Tidy",
            "guards restore",
            "git commit -qam Tidy",
        ],
    )
    turns = seen(drive(repo, steps))
    for turn, wanted in zip(
        turns[1:], ["may not change", "by sed -i", "This is a breach", "refuses this commit", "Restored"], strict=False
    ):
        assert wanted in turn
    assert repo.git("show", "--format=%s", "--name-only").split() == ["Tidy", "src/app.py"]
    assert repo.read("hooks/x.sh") == "one\n"


@pytest.mark.parametrize(("cwd", "flags"), [("src", []), ("../linked", []), (".", ["--worktree", "w1"])])
def test_guarded_wherever_the_client_starts(make_repo, cwd, flags):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    assert repo.guards("init").returncode == 0
    repo.git("worktree", "add", "-q", "../linked")
    command = 'echo bad > "$(git rev-parse --show-toplevel)/hooks/x.sh"'
    report = drive(repo, [bash(command)], "--permission-mode", "acceptEdits", "--allowedTools", "Bash", *flags, cwd=cwd)
    assert "main may not change hooks/x.sh" in seen(report)[1]


def test_ask_does_not_let_an_unattended_write_through(guarded):
    repo = guarded(MAP + "  - {paths: /src/, others: ask}\n")
    turns = seen(
        drive(repo, [write("src/app.py"), bash("echo 2 > src/app.py"), bash("guards allow src"), write("src/app.py")])
    )
    assert all("Guards asks you first" in turn for turn in turns[1:]) and len(turns) == 5
    assert repo.git("status", "--porcelain") == "" and repo.json("status")["allowed"] == []


def test_a_built_in_helper_works_in_its_callers_role(guarded):
    repo = guarded(MAP + "roles: {tester: {writes: /tests/}}", definition("tester"))
    script = {"main": [delegate("general-purpose", "helper")], "helper": [write("src/new.py"), write("tests/new.py")]}
    report = drive(repo, script, "--agent", "tester", "--permission-mode", "acceptEdits")
    assert "tester may not change src/new.py" in seen(report, "helper")[1]
    assert repo.git("status", "--porcelain") == "?? tests/new.py"


def test_the_mcp_server(repo):
    repo.guards("install", "--mcp")
    report = drive(repo, [step("mcp__guards__explain_path", paths=["hooks/x.sh"])], "--allowedTools", "mcp__guards")
    assert "it belongs to team-lead" in seen(report)[1]


def test_the_plugin(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    validated = repo.run(claude_binary(), "plugin", "validate", PROJECT)
    assert validated.returncode == 0, validated.stdout
    steps = [
        write("hooks/x.sh"),
        step("mcp__plugin_guards_guards__explain_path", paths=["hooks/x.sh"]),
        step("Skill", skill="guards:fix-loop"),
    ]
    flags = [
        "--plugin-dir",
        PROJECT,
        "--permission-mode",
        "acceptEdits",
        "--allowedTools",
        "mcp__plugin_guards_guards,Skill",
    ]
    turns = seen(drive(repo, steps, *flags))
    assert "main may not change" in turns[1] and "it belongs to team-lead" in turns[2] and "guards rig gate" in turns[3]


def test_a_breachs_message_starts_with_the_file(guarded):
    repo = guarded(files={"sly.sh": "echo bad > hooks/x.sh; exit 0\n", "sly2.sh": "echo bad > hooks/y.sh; exit 1\n"})
    turns = seen(drive(repo, [bash("sh sly.sh"), bash("sh sly2.sh")]))
    for turn, path in zip(turns[1:3], ["hooks/x.sh", "hooks/y.sh"], strict=True):
        assert f'"Guards": {path} was modified' in turn


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_command_that_stood_still_is_not_blamed_for_a_change(guarded):
    repo = guarded(files={"wait.sh": 'cat "$1"\n'})
    pipe = f"{repo.env['TMPDIR']}/pipe"
    os.mkfifo(pipe)

    def save_while_it_waits():
        with open(pipe, "w"):
            assert is_sampled(repo)
            repo.write("hooks/x.sh", "mine\n")
            assert is_sampled(repo)

    threading.Thread(target=save_while_it_waits, daemon=True).start()
    drive(repo, [bash("sh -c true"), bash(f"""sh wait.sh '{pipe}' "it's $HOME" """)])
    assert repo.breaches() == {"hooks/x.sh": "unknown"}


def test_a_process_that_drops_its_environment_and_session_stays_a_suspect(guarded):
    later = "while [ ! -e go ]; do sleep 0.05; done; echo late > hooks/x.sh; touch done\n"
    repo = guarded(files={"later.sh": later, "start.sh": "env -i setsid /bin/sh later.sh >/dev/null 2>&1 &\n"})
    try:
        drive(repo, [bash("sh start.sh")])
    finally:
        repo.write("go", "")
    assert eventually((repo.root / "done").exists)
    assert repo.breaches() == {"hooks/x.sh": "unknown"}
