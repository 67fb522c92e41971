"""What a hook prints when Guards is not installed or cannot run. It also runs on native Windows."""

from __future__ import annotations

import json

ON_WINDOWS = "Guards: native Windows is not supported, so nothing is guarded. Use Guards inside WSL."
# Cursor blocks a tool on empty output, and stops a prompt on an answer without `continue`.
CURSOR_ALLOW = "{}"
CURSOR_CONTINUE = json.dumps({"continue": True})
# These hosts have no field that reaches the person directly.
_CONTEXT_FIELDS = {"copilot": "additionalContext", "cursor": "additional_context", "opencode": "context"}


def notice_answer(host: str, notice: str) -> str:
    """Return the answer to a session's start that gets `notice` to the person."""
    if host in _CONTEXT_FIELDS:
        return json.dumps({_CONTEXT_FIELDS[host]: f"Tell the person once: {notice}"})
    return json.dumps({"systemMessage": notice})


def answer_on_windows(host: str, arguments: list[str], stdin: bytes) -> str:
    """Return an answer that blocks nothing, and says that Guards is off at the start of a session."""
    try:
        payload = json.loads(stdin)
        event = str(payload.get("hook_event_name") or "".join(arguments[:1])).lower()
    except (ValueError, AttributeError):
        return ""
    if "cursor_version" in payload:  # it also runs Claude Code's hooks
        host = "cursor"
    if event == "sessionstart" and payload.get("source") != "compact":
        return notice_answer(host, ON_WINDOWS)
    if host == "cursor":
        return CURSOR_CONTINUE if event == "beforesubmitprompt" else CURSOR_ALLOW
    return ""
