"""The hook protocol of Claude Code, which Codex, Gemini CLI, Qwen Code and Grok Build have adopted."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from guards.hosts.adapter import Adapter, Reply, json_reply
from guards.hosts.payloads import Payload, duration_of, optional_text, start_reason
from guards.session import event as events
from guards.session.event import Capabilities, Event, HookAnswer, Origin, ToolCall, ToolKind
from guards.system.invocation import Invocation

AFTER_CALL_EVENTS = ("PostToolUse", "PostToolUseFailure")
_HOST_PROMPTS = ("<task-notification>", "<teammate-message", "<agent-message")  # the client writes these itself
_DENIAL_WORDS = "permi denie deny reject declin refus block approv allow cancel interrupt proceed error guards".split()


class ClaudeSchemaAdapter(Adapter):
    """A host is a subclass that sets these attributes, and overrides a method only for a quirk."""

    capabilities = Capabilities()
    event_names: Mapping[str, str] = {}  # the host's name for an event, and Claude's, where they differ
    field_names: Mapping[str, str] = {}  # the same for a payload's fields. These win over Claude's.
    project_variable = "CLAUDE_PROJECT_DIR"
    shell_init_variable = ""  # names a file whose lines the host runs before each shell command
    block_decision = "block"  # sends a stopping agent back to work

    def read(self, payload: Payload, arguments: list[str], invocation: Invocation) -> Event | None:
        payload = payload | {ours: payload[theirs] for theirs, ours in self.field_names.items() if payload.get(theirs)}
        if not optional_text(payload, "hook_event_name", "tool_name"):
            raise ValueError("the payload names no event")
        if self.ignores(payload):
            return None
        origin = self.origin(payload, invocation)
        match self.event_name(payload):
            case "PreToolUse":
                return events.BeforeCall(self._at_call(origin, payload), self.call(payload, invocation))
            case "PostToolUse" | "PostToolUseFailure":
                call = self.call(payload, invocation)
                is_still_running = self.is_still_running(call, payload)
                origin = self._at_call(origin, payload)
                return events.AfterCall(origin, call, is_still_running, duration_of(payload), self.output(payload))
            case "PostToolBatch":
                return _batch_end(origin, payload.get("tool_calls") or [])
            case "UserPromptSubmit":
                prompt = optional_text(payload, "prompt")
                is_from_person = not origin.agent_id and not prompt.lstrip().startswith(_HOST_PROMPTS)
                return events.NewPrompt(origin, is_from_person, _ended_tasks(prompt))
            case "SessionStart" | "SubagentStart":
                return events.SessionStart(
                    origin, start_reason(payload), invocation.environ.get(self.shell_init_variable, "")
                )
            case "PostCompact":
                return events.ContextCompacted(origin)
            case "InstructionsLoaded":
                return events.InstructionsLoaded(origin, optional_text(payload, "file_path"))
            case "Stop" | "SubagentStop":
                return events.TurnEnd(origin, bool(payload.get("stop_hook_active")))
            case "SessionEnd":
                return events.SessionEnd(origin)
        return None

    def event_name(self, payload: Payload) -> str:
        """Return Claude Code's name for the payload's event."""
        name = optional_text(payload, "hook_event_name") or "PreToolUse"
        return self.event_names.get(name, name)

    def ignores(self, payload: Payload) -> bool:
        """Whether the event only looks like one that Guards handles."""
        return False

    def origin(self, payload: Payload, invocation: Invocation) -> Origin:
        return Origin(
            self.name,
            session=optional_text(payload, "session_id"),
            cwd=optional_text(payload, "cwd") or ".",
            event_name=optional_text(payload, "hook_event_name") or "PreToolUse",
            project=optional_text(payload, "project") or invocation.environ.get(self.project_variable, ""),
            transcript_path=optional_text(payload, "transcript_path"),
            agent_id=optional_text(payload, "agent_id"),
            agent_type=optional_text(payload, "agent_type"),
            capabilities=self.capabilities,
        )

    def _at_call(self, origin: Origin, payload: Payload) -> Origin:
        return self.tools.with_directory(origin, optional_text(payload, "tool_name"), payload.get("tool_input"))

    def call(self, payload: Payload, invocation: Invocation) -> ToolCall:
        call_id = optional_text(payload, "tool_use_id")
        return self.tools.parse(call_id, optional_text(payload, "tool_name"), payload.get("tool_input"))

    def is_still_running(self, call: ToolCall, payload: Payload) -> bool:
        """Whether a call that has returned goes on in the background."""
        if call.kind is not ToolKind.SHELL or self.event_name(payload) == "PostToolUseFailure":
            return False
        given = payload["tool_input"]
        was_asked = any(given.get(key) is True for key in ("run_in_background", "is_background", "background"))
        return was_asked or call.tool.lower() == "monitor" or payload.get("isBackgrounded") is True

    def output(self, payload: Payload) -> object:
        return payload.get("tool_response") or payload.get("error")

    def render(self, event: Event, answer: HookAnswer) -> Reply:
        if answer.refusal:
            return self.refusal(answer.refusal)
        fields = {"systemMessage": answer.for_person} if answer.for_person else {}  # the model does not see it
        if isinstance(event, events.TurnEnd):
            return json_reply(fields | (self.block(answer.alarm) if answer.alarm else {}))
        if output := answer.masked_output:  # after a tool, the reason for a block takes the place of its output
            text = output if isinstance(output, str) else json.dumps(output)
            return json_reply(fields | self.block(f"{text}\n\n{answer.text}".rstrip()))
        return json_reply(fields | specific_output(event.origin.event_name, additionalContext=answer.text))

    def block(self, reason: str) -> dict[str, Any]:
        return {"decision": self.block_decision, "reason": reason}

    def refusal(self, reason: str) -> Reply:
        return json_reply(specific_output("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason))

    def fail(self, payload: Payload, arguments: list[str], message: str) -> Reply:
        is_harmless = optional_text(payload, "tool_name") in self.tools.read_only
        if self.event_name(payload) == "PreToolUse" and not is_harmless:
            return self.refusal(message)
        return Reply(stderr=message)


def specific_output(event_name: str, **fields: object) -> dict[str, Any]:
    """Nest the fields that are set under `hookSpecificOutput`."""
    kept = {name: value for name, value in fields.items() if value}
    return {"hookSpecificOutput": {"hookEventName": event_name, **kept}} if kept else {}


def _batch_end(origin: Origin, calls: list[Payload]) -> events.BatchEnd:
    call_ids = tuple(optional_text(call, "tool_use_id") for call in calls)
    executed_ids = tuple(optional_text(call, "tool_use_id") for call in calls if _has_run(call))
    return events.BatchEnd(origin, call_ids, executed_ids)


def _has_run(call: Payload) -> bool:
    """Whether a call surely ran. A batch has no flag for a denial, only the text that the model is shown."""
    if call.get("status") == "success":  # Qwen
        return True
    shown = str(call.get("tool_response") or "")[:2000].lower()
    return bool(shown) and (shown.startswith("exit code") or not any(word in shown for word in _DENIAL_WORDS))


def _ended_tasks(prompt: str) -> tuple[str, ...]:
    """Return the background calls that a prompt reports as ended. Monitor's notices of output have no status."""
    ended = []
    for notice in prompt.split("<task-notification>")[1:]:
        is_output = "<event>" in notice and "<status>" not in notice
        if not is_output and (found := re.search("<tool-use-id>([^<]*)", notice)):
            ended.append(found[1].strip())
    return tuple(ended)
