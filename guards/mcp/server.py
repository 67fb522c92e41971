"""Registers the tools with the SDK."""

import functools
from collections.abc import Callable, Mapping

from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from guards import __version__
from guards.core.errors import UNCHECKED, GuardsError
from guards.mcp.remote import EXIT_CODE_KEY
from guards.mcp.tools import Tools

_INSTRUCTIONS = (
    "Guards says who may change which paths, and runs the repository's specs and rigs. Unverified is no pass."
)


def build(tools: Tools, descriptions: Mapping[str, str]) -> MCPServer:
    server = MCPServer("guards", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    running = (tools.run_specs, tools.rig_gate, tools.rig_ask)
    for name, description in descriptions.items():
        tool = getattr(tools, name)
        hints = ToolAnnotations(read_only_hint=tool not in running)
        server.add_tool(_with_errors_shown(tool), description=description, annotations=hints)
    return server


def _with_errors_shown(tool: Callable[..., object]) -> Callable[..., object]:
    """The SDK hides the text of an exception from the caller."""

    @functools.wraps(tool)
    def call(**arguments: object) -> object:
        try:
            return tool(**arguments)
        except GuardsError as error:
            return _error(str(error), error.exit_code)
        except OSError as error:
            return _error(str(error), UNCHECKED)
        except KeyboardInterrupt:  # from `commands.cancel_all`
            return _error("the server is stopping, so the run was ended.", UNCHECKED)

    return call


def _error(text: str, exit_code: int) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=True, _meta={EXIT_CODE_KEY: exit_code})
