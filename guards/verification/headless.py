"""Runs a headless agent (Claude Code, or the map's `agent_command`) on one prompt and parses its JSON answer."""

from __future__ import annotations

import json
import re
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from guards.core import roles
from guards.core.errors import GuardsError
from guards.hosts import wirings
from guards.hosts.launch import Launch
from guards.hosts.wiring import Entries
from guards.system import git, jsonc, subprocesses


@dataclass(frozen=True)
class AgentRequest:
    role: str
    prompt: str
    schema: dict[str, Any]
    timeout: float
    evidence: str = ""  # the one folder that it may write
    budget: float | None = None
    environ: Mapping[str, str] = field(kw_only=True)  # what the agent starts from


@dataclass(frozen=True)
class AgentReply:
    answer: dict[str, Any] | None
    failure: str = ""
    cost: float = 0.0
    unfinished: dict[str, Any] | None = None  # what an agent answered before it failed
    timed_out: bool = False


def object_schema(**properties: Any) -> dict[str, Any]:
    """Return the JSON Schema of an object that requires all these properties."""
    return {"type": "object", "properties": properties, "required": list(properties)}


def fenced(text: str) -> str:
    """Wrap text in a Markdown code fence that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def ask(request: AgentRequest, root: str, agent_command: str | None) -> AgentReply:
    schema = json.dumps(request.schema)
    prompt = f"{request.prompt}\n\nAnswer with one JSON object of this schema:\n{schema}\n"
    with tempfile.TemporaryDirectory() as scratch:
        schema_file = Path(scratch, "schema.json")
        schema_file.write_text(schema)
        env = _environment(request, schema_file)
        try:
            done = subprocesses.run(
                agent_command or _claude(request, root), root, request.timeout, stdin=prompt, env=env
            )
        except GuardsError as error:
            return AgentReply(None, str(error))
    return _read(done, request)


def _environment(request: AgentRequest, schema_file: Path) -> dict[str, str]:
    env = {name: value for name, value in git.environment(request.environ).items() if name not in roles.MARKERS}
    env[roles.ROLE_VARIABLE] = request.role
    env["GUARDS_EVIDENCE"] = request.evidence
    env["GUARDS_SCHEMA"] = str(schema_file)
    if request.budget is not None:
        env["GUARDS_BUDGET_USD"] = f"{request.budget:.4f}"
    return env


def _claude(request: AgentRequest, root: str) -> str:
    """Build the `claude -p` command.

    It passes our hooks, so that the role is enforced even where Guards is not installed.
    """
    hooks = next(part.events for part in wirings.named("claude").parts(Launch()) if isinstance(part, Entries))
    settings = {
        "hooks": {event: hooks[event] for event in ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")}
    }
    words = ["claude", "-p", "--output-format", "json", "--json-schema", json.dumps(request.schema)]
    words += ["--no-session-persistence", "--settings", json.dumps(settings)]
    if request.budget is not None:
        words += ["--max-budget-usd", f"{max(request.budget, 0.0001):.4f}"]
    if not request.evidence:
        return shlex.join([*words, "--tools", "Read,Grep,Glob", "--strict-mcp-config"])
    servers = [f"mcp__{name}" for name in jsonc.read(Path(root, ".mcp.json")).get("mcpServers", ())]
    words += ["--permission-mode", "acceptEdits", "--add-dir", request.evidence]
    return shlex.join([*words, "--allowedTools", ",".join(["Bash", "WebFetch", *servers])])


def _read(done: subprocesses.CommandResult, request: AgentRequest) -> AgentReply:
    found = next(json_objects(done.out), {})
    answer = _answer(found, request)
    if failure := _failure(done, found, request):
        return AgentReply(None, failure, _cost(found), unfinished=answer, timed_out=done.timed_out)
    if answer is None:
        return AgentReply(None, "the agent gave no usable answer", _cost(found))
    return AgentReply(answer, "", _cost(found))


def _failure(done: subprocesses.CommandResult, found: dict[str, Any], request: AgentRequest) -> str:
    if done.timed_out:
        return f"the agent timed out after {request.timeout:g} seconds"
    if done.not_found:
        return f"the agent is missing: {done.last_line()}"
    if done.code or found.get("is_error"):
        cause = found.get("errors") or found.get("result") or found.get("subtype") or done.last_line()
        return f"the agent failed (exit {done.code}): {str(cause)[:300]}"
    return ""


def _cost(found: dict[str, Any]) -> float:
    spent = found.get("total_cost_usd")
    return float(spent) if isinstance(spent, int | float) and spent > 0 else 0.0


def _answer(found: dict[str, Any], request: AgentRequest) -> dict[str, Any] | None:
    """Extract the structured answer. Claude Code exits 0 with "success" even if the model never gave one."""
    is_wrapped = "structured_output" in found or found.get("type") == "result"
    answer = found.get("structured_output") if is_wrapped else found
    if isinstance(answer, dict) and all(key in answer for key in request.schema["required"]):
        return answer
    return None


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects that begin a line, the last first, ignoring the text around them."""
    text = text.strip()
    for start in reversed(list(re.finditer(r"(?m)^\{", text))):
        with suppress(ValueError, RecursionError):
            yield dict(json.JSONDecoder().raw_decode(text, start.start())[0])
