"""The payloads of hooks/opencode.js: the arguments of OpenCode 1's callbacks, which it also makes from version 2's.

It adds `directory`, `agent`, `pid` and the root `session`.
"""

from __future__ import annotations

from guards.core.errors import REFUSED
from guards.hosts.adapter import Adapter, Reply, json_reply
from guards.hosts.payloads import Payload, optional_text
from guards.hosts.tools import ToolTable, names
from guards.session import event as events
from guards.session.event import Capabilities, Event, HookAnswer, Origin
from guards.system.invocation import Invocation

_MAIN_AGENTS = ("build", "plan")


class OpenCodeAdapter(Adapter):
    name = "opencode"
    hooks_file = ".opencode/plugins/guards.js"
    tools = ToolTable(
        edit=names("write edit multiedit"),
        patch=names("apply_patch patch"),
        read=names("read"),
        search=names("grep"),
        shell=names("bash shell"),
        delegate=names("task subagent"),
        harmless=names("glob list webfetch websearch todowrite todoread skill question lsp"),
        path_keys=names("filePath path"),
        patch_keys=names("patchText"),
        directory_keys=names("workdir"),
        agent_keys=names("subagent_type agent"),
        mcp_name=lambda tool: tool.partition("_")[2],  # SERVER_TOOL
    )

    def read(self, payload: Payload, arguments: list[str], invocation: Invocation) -> Event | None:
        given = payload["input"]
        own_session = optional_text(given, "sessionID") or optional_text(given.get("properties"), "sessionID")
        root_session = optional_text(payload, "session") or own_session
        cwd = optional_text(payload, "directory") or invocation.cwd
        origin = Origin(
            self.name,
            root_session,
            cwd,
            project=cwd,
            host_pid=payload["pid"] if isinstance(payload.get("pid"), int) else 0,
            agent_id="" if own_session == root_session else own_session,
            agent_type="" if payload.get("agent") in _MAIN_AGENTS else optional_text(payload, "agent"),
            capabilities=Capabilities(takes_context_before_call=False, masks_output=True),
        )
        if tool := optional_text(given, "tool"):
            is_after = "args" in given
            tool_input = given["args"] if is_after else payload["output"]["args"]
            call = self.tools.parse(f"{own_session}/{optional_text(given, 'callID')}", tool, tool_input)
            origin = self.tools.with_directory(origin, tool, tool_input)
            if not is_after:
                return events.BeforeCall(origin, call)
            is_still_running = tool in self.tools.shell and tool_input.get("background") is True
            return events.AfterCall(origin, call, is_still_running, output=payload.get("output"))
        match optional_text(given, "type"):
            case "session.start":
                return events.SessionStart(origin)
            case "chat.message":
                return events.NewPrompt(origin, is_from_person=not origin.agent_id)
            case "session.compacted":
                return events.ContextCompacted(origin)
            case "session.idle":  # only version 2 can send an idle agent back, and says whether it has
                return events.TurnEnd(origin, was_blocked_before=given.get("wasSentBack") is not False)
        return None

    def render(self, event: Event, answer: HookAnswer) -> Reply:
        if answer.refusal:
            return json_reply({"refused": True}, REFUSED, answer.refusal)  # this blocks a read; a failure does not
        fields = {"context": answer.text, "output": answer.masked_output}
        return json_reply({name: value for name, value in fields.items() if value})

    def fail(self, payload: Payload, arguments: list[str], message: str) -> Reply:
        is_harmless = optional_text(payload.get("input"), "tool") in self.tools.read_only
        return Reply(0 if is_harmless else REFUSED, stderr=message)


adapter = OpenCodeAdapter()
