"""The recorded payloads of five hosts, and Cursor's as its documentation gives them."""

import json

import pytest

from tests.support.repo import DATA, MAP

RECORDED = sorted(path for path in (DATA / "payloads").glob("*/*.json") if not path.name.startswith("headless"))
WRITES = (
    "apply_patch",
    "Write",
    "Edit",
    "write_file",
    "replace",
    "create",
    "edit",
    "write",
    "heredoc",
    "patch",
    "pre_bash_workdir",
)
FILES = {f"src/{name}.txt": "old\n" for name in "abcd"}


def replay(repo, source, payload=None):
    text = source.read_text().replace("/repo", str(repo.root)) if payload is None else json.dumps(payload)
    done = repo.guards("hook", source.parent.name, input=text)
    assert "cannot judge" not in done.stdout + done.stderr, (source.name, done.stdout, done.stderr)
    return done.returncode == 2 or '"deny"' in done.stdout


def is_a_write(source):
    is_before = source.name.startswith(("PreToolUse", "pre_", "before_", "camel_pre", "pascal_pre"))
    return is_before and any(word in source.name for word in WRITES)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_every_payload_passes_a_free_map_and_every_write_meets_a_closed_one(make_repo, host):
    free = make_repo({"guards.yaml": "version: 1", **FILES}, "free")
    closed = make_repo({"guards.yaml": "version: 1\nowners: [{paths: '*'}]", **FILES}, "closed")
    sources = [each for each in RECORDED if each.parent.name == host]
    assert [each.name for each in sources if replay(free, each)] == []
    writes = list(filter(is_a_write, sources))
    assert len(writes) >= 4 and [each.name for each in writes if not replay(closed, each)] == []


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("replace_suffix_path", "src/c.txt"),
        ("write_file_at_prefix", "src/d.txt"),
        ("write_file_percent_encoded", "src/p q.txt"),
    ],
)
def test_gemini_is_judged_on_the_path_that_it_will_really_write(make_repo, name, path):
    repo = make_repo({"guards.yaml": f"version: 1\nowners: [{{paths: /{path}}}]", **FILES})
    assert replay(repo, DATA / f"payloads/gemini/before_{name}.json")


def test_cursor_and_its_second_run_of_claudes_hooks(guarded):
    repo = guarded(MAP, {"specs/a.md": "---\npaths: /src/\n---\nTHE TEXT"})

    def answer(host, tool, **given):
        common = {
            "hook_event_name": "preToolUse",
            "cursor_version": "2",
            "conversation_id": "c",
            "workspace_roots": [str(repo.root)],
        }
        return json.loads(
            repo.guards("hook", host, input=json.dumps({**common, "tool_name": tool, "tool_input": given})).stdout
            or "{}"
        )

    assert answer("claude", "Write", file_path="hooks/x.sh")["permission"] == "deny"
    repo.guards("install", "--host", "cursor")
    assert answer("claude", "Write", file_path="hooks/x.sh") == {}
    for tool, given in (
        ("Write", {"file_path": "hooks/x.sh"}),
        ("Shell", {"command": "rm hooks/x.sh"}),
        ("Delete", {"path": "hooks"}),
    ):
        assert answer("cursor", tool, **given)["permission"] == "deny"
    assert "THE TEXT" in answer("cursor", "Write", file_path="src/app.py")["additional_context"]


def test_install_finds_the_hosts_that_the_repository_shows_signs_of(make_repo):
    repo = make_repo({"guards.yaml": MAP, "GEMINI.md": "", ".codex/config.toml": ""})
    assert "wired for Codex CLI, Gemini CLI and git" in repo.guards("install").stdout
    assert repo.guards("doctor").stdout.count("trust") >= 2


def test_an_mcp_tools_reminder_holds_however_a_host_spells_its_name(make_repo):
    repo = make_repo({"guards.yaml": "version: 1\nreminders: [{tools: 'mcp__browser__*', say: Front tab.}]"})
    for tool, is_said in (("notes-click", False), ("browser-click", True)):
        payload = {"sessionId": "s", "cwd": str(repo.root), "toolName": tool, "toolArgs": {}}
        assert (
            "Front tab." in repo.guards("hook", "copilot", "preToolUse", input=json.dumps(payload)).stdout
        ) == is_said
