"""Cursor and Copilot also run Claude's hooks, which keep quiet only if the host's own really call Guards."""

import json

import pytest

from guards import hosts
from guards.hosts.launch import Launch

FILE = ".cursor/hooks.json"


def hooks(command, event="preToolUse"):
    return json.dumps({"version": 1, "hooks": {event: [{"command": command}]}})


@pytest.mark.parametrize(
    ("text", "is_wired"),
    [
        (hooks(Launch().strict("cursor")), True),
        (hooks(Launch(shared=True).strict("cursor")), True),
        (hooks("/v/bin/python -SEP /v/lib/guards/run.py hook cursor || { exit 2; }"), True),
        (hooks("'/my v/python' -SEP '/my v/guards/run.py' hook cursor || { exit 2; }"), True),
        (hooks("command -v guards >/dev/null || exit 0; guards hook cursor || exit 2"), True),
        ("\ufeff// ours\n" + hooks("guards hook cursor"), True),
        (hooks("./safeguards.sh"), False),
        (hooks("./safeguards.sh hook cursor"), False),
        (hooks("my-guards hook cursor"), False),
        (hooks("guards hook cursor", event="stop"), False),
        ('// guards hook cursor\n{"hooks": {}}', False),
        (hooks("guards hook cursor")[:-1], False),
        ('{"hooks": {"preToolUse": [7]}}', False),
        ("", False),
    ],
)
def test_whether_cursors_own_hooks_call_guards(tmp_path, text, is_wired):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").touch()
    (tmp_path / ".cursor").mkdir()
    (tmp_path / FILE).write_text(text)
    assert hosts.load_adapter("cursor").is_wired(str(tmp_path)) == is_wired


def test_claudes_hook_answers_cursor_beside_somebody_elses_hook(repo):
    repo.write(FILE, hooks("./safeguards.sh"))
    common = {"cursor_version": "2", "conversation_id": "c", "workspace_roots": [str(repo.root)]}
    write = {"hook_event_name": "preToolUse", "tool_name": "Write", "tool_input": {"file_path": "hooks/x.sh"}}
    prompt = {"hook_event_name": "beforeSubmitPrompt", "prompt": "Go"}
    assert '"deny"' in repo.guards("hook", "claude", input=json.dumps(common | write)).stdout
    assert json.loads(repo.guards("hook", "claude", input=json.dumps(common | prompt)).stdout) == {"continue": True}
