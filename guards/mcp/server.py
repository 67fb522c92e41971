"""Registers the tools with the MCP SDK."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, ListRoots, Resolve
from mcp.types import CallToolResult, InputRequiredResult, ListRootsResult, TextContent, ToolAnnotations

from guards import __version__
from guards.core.errors import UNCHECKED, USAGE, GuardsError
from guards.mcp.remote import EXIT_CODE_KEY
from guards.mcp.tools import Tools
from guards.policy.problems import did_you_mean

_INSTRUCTIONS = (
    "Guards says who may change which paths, and runs the repository's specs and rigs. Unverified is no pass."
)
_TOOLS_THAT_RUN_COMMANDS = ("run_specs", "rig_gate", "rig_ask")


def build(tools: Tools, descriptions: Mapping[str, str]) -> MCPServer:
    """Return a server with one tool for each method of `tools` that `descriptions` names."""
    server = _StrictServer("guards", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    for name, description in descriptions.items():
        hints = ToolAnnotations(read_only_hint=name not in _TOOLS_THAT_RUN_COMMANDS)
        server.add_tool(_handler(tools, name), description=description, annotations=hints)
    return server


class _StrictServer(MCPServer):
    """Rejects unknown arguments. The SDK drops them, so a misspelt one would get the answer to another question."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        schemas = {tool.name: tool.input_schema for tool in await self.list_tools()}
        known = list(schemas[name]["properties"]) if name in schemas else list(arguments)
        for argument in arguments:
            if argument not in known:
                hint = did_you_mean(argument, known) or f"It takes: {', '.join(known) or 'no arguments'}."
                return _error(f"{name} has no argument `{argument[:80]}`. {hint}", USAGE)
        return await super().call_tool(name, arguments, context)


def _ask_for_roots(context: Context[Any, Any]) -> ListRoots | ListRootsResult:
    """Ask on every call: Claude Code sends no notice when it enters a worktree."""
    capabilities = context.client_capabilities
    return ListRoots() if capabilities and capabilities.roots is not None else ListRootsResult(roots=[])


def _handler(tools: Tools, name: str) -> Callable[..., object]:
    """Wrap a tool so that it works in the client's directory and shows its errors, whose text the SDK would hide."""
    method = getattr(tools, name)

    @functools.wraps(method)
    def call(roots: ListRootsResult | None = None, **arguments: object) -> object:
        directories = [unquote(urlsplit(str(root.uri)).path) for root in roots.roots] if roots else []
        try:
            return getattr(tools.for_roots(directories), name)(**arguments)
        except GuardsError as error:
            return _error(str(error), error.exit_code)
        except OSError as error:
            return _error(str(error), UNCHECKED)
        except KeyboardInterrupt:  # from `subprocesses.cancel_all`
            return _error("the server is stopping, so the run was ended.", UNCHECKED)

    if tools.follows_roots:
        _add_parameter(call, "roots", Annotated[ListRootsResult, Resolve(_ask_for_roots)])
    return call


def _add_parameter(function: Any, name: str, annotation: object) -> None:
    """Add a parameter to the signature from which the SDK learns what to pass."""
    signature = inspect.signature(function)
    added = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation)
    function.__signature__ = signature.replace(parameters=[*signature.parameters.values(), added])
    function.__annotations__ = {**function.__annotations__, name: annotation}


def _error(text: str, exit_code: int) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=True, _meta={EXIT_CODE_KEY: exit_code})
