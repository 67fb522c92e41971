"""Claude Code's payloads."""

from __future__ import annotations

import os
import re

from guards import hosts
from guards.core.errors import REFUSED
from guards.core.text import shell_quote
from guards.hosts.adapter import Adapter, Reply, json_reply
from guards.hosts.claude_schema import AFTER_CALL_EVENTS, ClaudeSchemaAdapter, specific_output
from guards.hosts.payloads import Payload, first_text, optional_text
from guards.hosts.tools import ToolTable, names
from guards.session.event import ANY_AGENT, Capabilities, Event, HookAnswer, Origin, Subagent, ToolCall, ToolKind
from guards.system import worktree
from guards.system.invocation import Invocation


class ClaudeAdapter(ClaudeSchemaAdapter):
    name = "claude"
    hooks_file = ".claude/settings.local.json"
    shell_init_variable = "CLAUDE_ENV_FILE"
    tools = ToolTable(
        edit=names("Write Edit MultiEdit NotebookEdit"),
        read=names("Read"),
        search=names("Grep"),
        shell=names("Bash PowerShell Monitor"),
        delegate=names("Agent Task Workflow"),
        harmless=names(
            "Glob LS LSP WebFetch WebSearch ToolSearch TodoWrite AskUserQuestion EnterPlanMode ExitPlanMode "
            "EnterWorktree SendMessage StructuredOutput TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate "
            "TeamCreate TeamDelete CronDelete CronList ScheduleWakeup ListMcpResourcesTool ReadMcpResourceTool"
        ),
        path_keys=names("file_path notebook_path"),
        default_agent="general-purpose",
    )

    def for_payload(self, payload: Payload, invocation: Invocation) -> Adapter | None:
        """Return the adapter of the host that sent the payload, or None if that host has hooks of its own.

        Cursor, Grok and Copilot run Claude Code's hooks too, with payloads of their own.
        """
        if "cursor_version" in payload:
            sender = hosts.load_adapter("cursor")
        elif "workspaceRoot" in payload or invocation.environ.get("GROK_HOOK_EVENT"):
            sender = hosts.load_adapter("grok")
        elif "timestamp" in payload and (invocation.environ.get("COPILOT_CLI") or "permission_mode" not in payload):
            sender = hosts.load_adapter("copilot")
        else:
            return self
        directory = invocation.absolute(first_text(payload.get("workspace_roots")) or optional_text(payload, "cwd"))
        return None if sender.is_wired(directory) else sender

    def ignores(self, payload: Payload) -> bool:
        """Whether this is the stop of the helper that compacts a conversation, which is a subagent with no type."""
        return self.event_name(payload) == "SubagentStop" and not payload.get("agent_type")

    def origin(self, payload: Payload, invocation: Invocation) -> Origin:
        origin = super().origin(payload, invocation)
        pid = invocation.environ.get("CLAUDE_PID", "")
        capabilities = Capabilities(
            can_ask=payload.get("permission_mode") not in ("bypassPermissions", "dontAsk"),
            is_serial=True,
            native_rule_dirs=(".claude/rules/",),
            masks_output=origin.event_name != "PostToolUseFailure",
        )
        return origin._replace(
            host_pid=int(pid) if pid.isdecimal() else 0, is_teammate=_is_teammate(origin), capabilities=capabilities
        )

    def call(self, payload: Payload, invocation: Invocation) -> ToolCall:
        call_id = optional_text(payload, "tool_use_id")
        tool = optional_text(payload, "tool_name")
        match tool, payload.get("tool_input"):
            case ("Bash" | "PowerShell" | "Monitor", {"command": ""}) | ("Monitor", {"ws": _}):
                return ToolCall(call_id, tool, ToolKind.SHELL)
            case "Grep", dict(given):
                return self.tools.parse(call_id, tool, {"output_mode": "files_with_matches", **given})
            case "Workflow", _:  # its script decides which agents to start
                return ToolCall(call_id, tool, ToolKind.DELEGATE, subagent=Subagent(ANY_AGENT))
            case "Skill", _:
                return super().call(payload, invocation)._replace(may_fork=True)
            case "ExitWorktree", _:
                return ToolCall(call_id, tool, ToolKind.SHELL, command=_exit_worktree_command(payload, invocation))
        call = super().call(payload, invocation)
        if call.subagent and self.event_name(payload) != "PostToolUseFailure":
            return call._replace(subagent=_as_started(call.subagent, payload))
        return call

    def is_still_running(self, call: ToolCall, payload: Payload) -> bool:
        response = payload.get("tool_response")
        has_timed_out = bool(optional_text(response, "backgroundTaskId"))
        is_async = optional_text(response, "status") == "async_launched"
        return has_timed_out or is_async or super().is_still_running(call, payload)

    def render(self, event: Event, answer: HookAnswer) -> Reply:
        if answer.refusal:
            return self.refusal(answer.refusal)
        if answer.alarm and not answer.masked_output:
            return json_reply(self.block(answer.text), REFUSED, answer.text)  # in JSON too, as for a refusal
        fields = specific_output(
            event.origin.event_name,
            additionalContext=answer.context,
            updatedToolOutput=answer.masked_output,
            permissionDecision="ask" if answer.ask else "",
            permissionDecisionReason=answer.ask,
        )
        if answer.alarm:  # masked output is read only after exit code 0
            fields |= self.block(answer.alarm)
        if answer.for_person:
            fields["systemMessage"] = answer.for_person
        return json_reply(fields)

    def refusal(self, reason: str) -> Reply:
        """Exit 2 blocks for certain. With the reason in JSON too, the model is not sent the whole hook command."""
        return Reply(REFUSED, super().refusal(reason).stdout, reason)

    def fail(self, payload: Payload, arguments: list[str], message: str) -> Reply:
        is_harmless = optional_text(payload, "tool_name") in self.tools.read_only
        if self.event_name(payload) in AFTER_CALL_EVENTS and not is_harmless:
            return json_reply(self.block(message), REFUSED, message)  # only then is the model told
        return super().fail(payload, arguments, message)


def _is_teammate(origin: Origin) -> bool:
    """Whether the agent is a teammate in the same process.

    A subagent's id is `a` and hex digits, and a teammate's also holds its nickname.
    """
    found = re.fullmatch(r"a(.+)-[0-9a-f]+", origin.agent_id)
    return found is not None and found[1] == origin.agent_type


def _as_started(subagent: Subagent, payload: Payload) -> Subagent:
    """Add the nickname and the id, as far as the call's input and response tell them."""
    response = payload.get("tool_response")
    agent_id = optional_text(response, "agentId", "agent_id")
    nickname = optional_text(response, "name") or optional_text(payload.get("tool_input"), "name")
    if not nickname or subagent.type == ANY_AGENT:
        return subagent._replace(id=agent_id)
    # For a teammate, the response spells the definition as its file does.
    return Subagent(optional_text(response, "agent_type") or subagent.type, nickname, agent_id)


def _exit_worktree_command(payload: Payload, invocation: Invocation) -> str:
    """Return the git command that does what this ExitWorktree call is about to do, if it discards work."""
    match payload:
        case {"hook_event_name": "PreToolUse", "tool_input": {"action": "remove", "discard_changes": True}}:
            root = worktree.root_of(invocation.absolute(optional_text(payload, "cwd")))
            if root and os.path.isfile(f"{root}/.git"):  # outside a linked worktree the tool does nothing
                return f"git worktree remove --force {shell_quote(root)}"
    return ""


adapter = ClaudeAdapter()
