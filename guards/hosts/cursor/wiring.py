"""Registers Guards with Cursor, as its documentation describes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from guards.hosts import absence
from guards.hosts.launch import Launch
from guards.hosts.wiring import TIMEOUT_SECONDS, Wiring


class CursorWiring(Wiring):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    trust_step = (
        "Cursor runs these hooks only in a trusted workspace. Its adapter has not been run against a real client."
    )
    before_event = "preToolUse"
    after_events = ("postToolUse", "postToolUseFailure")
    start_event = "sessionStart"
    other_events = ("beforeSubmitPrompt", "preCompact", "stop", "sessionEnd")
    top_level_keys = {"version": 1}

    def item(self, launch: Launch, event: str, matcher: str = "", is_strict: bool = False) -> dict[str, Any]:
        if_absent = absence.CURSOR_CONTINUE if event == "beforeSubmitPrompt" else absence.CURSOR_ALLOW
        command = self.command(launch, event, is_strict, if_absent=if_absent)
        fields = {"command": command, "timeout": TIMEOUT_SECONDS, "matcher": matcher, "failClosed": is_strict}
        return {name: value for name, value in fields.items() if value}

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        call = {"tool_name": "Write", "tool_input": {"file_path": str(target), "content": "\n"}}
        return {"hook_event_name": "preToolUse", "conversation_id": agent, "workspace_roots": [str(root)], **call}


wiring = CursorWiring()
