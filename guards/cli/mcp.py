from __future__ import annotations

import importlib.util
import inspect
import re
from dataclasses import replace

import click

from guards.cli import check, docs, explain, preview, rig, spec
from guards.cli.common import current_repo, invocation, warn
from guards.core.errors import OK, GuardsError, UsageError
from guards.mcp import remote

_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^\]]+)\]|(?P<host>[^:/]+)):(?P<port>[0-9]{1,5})")
_MAX_PORT = 65_535
_MIN_SAFE_TOKEN_LENGTH = 16
# A tool's description is its command's help.
_COMMANDS = {
    "explain_path": explain.command,
    "check_change": check.command,
    "list_documents": docs.command.commands["list"],
    "read_document": docs.command.commands["show"],
    "list_specs": spec.command.commands["list"],
    "run_specs": spec.command.commands["run"],
    "preview_push": preview.command,
    "rig_gate": rig.command.commands["gate"],
    "rig_report": rig.command.commands["report"],
    "rig_ask": rig.command.commands["ask"],
}


@click.command("mcp")
@click.option("--http", "address", metavar="HOST:PORT", help="Serve at /mcp to callers who have GUARDS_TOKEN.")
@click.option(
    "--max-runs",
    type=click.IntRange(1, 16),
    default=1,
    show_default=True,
    help="With --http: how many calls may run specs or rigs at once.",
)
def command(address: str | None, max_runs: int) -> int:
    """Offer Guards' queries and checks as MCP tools, on stdio or HTTP."""
    if importlib.util.find_spec("mcp") is None:
        raise GuardsError("the MCP server needs the extra `mcp`. Install Guards again with it: pip install '.[mcp]'")
    if address is not None:
        _serve_http(address, max_runs)
        return OK
    from guards.mcp import server, tools  # the SDK is optional, and takes seconds to load

    server.build(tools.Tools(invocation()), _descriptions()).run()
    return OK


def _serve_http(address: str, max_runs: int) -> None:
    parts = _ADDRESS.fullmatch(address)
    if parts is None or int(parts["port"]) > _MAX_PORT:
        raise UsageError(f"--http takes HOST:PORT, such as 127.0.0.1:8400, not {address!r}.")
    token = remote.read_token(invocation())
    if len(token) < _MIN_SAFE_TOKEN_LENGTH:
        warn("This token is short enough to be guessed. Make one with `openssl rand -hex 32`.")
    root = current_repo().root
    # The commands of specs and rigs do not get the token: their output is kept and shown.
    environ = {name: value for name, value in invocation().environ.items() if name != remote.TOKEN_VARIABLE}
    served = replace(invocation(), cwd=root, environ=environ)

    from guards.mcp import confined, http_server, server  # as above

    built = server.build(confined.HttpTools(served, max_runs), _descriptions())
    http_server.serve(built, parts["ipv6"] or parts["host"], int(parts["port"]), token, warn)


def _descriptions() -> dict[str, str]:
    return {tool: inspect.cleandoc(each.help or "") for tool, each in _COMMANDS.items()}
