from __future__ import annotations

from dataclasses import asdict

import click

from guards.cli import grid
from guards.cli.common import current_repo, invocation, json_option, print_json, say
from guards.commands import documents
from guards.core.entries import DocumentKind
from guards.core.errors import OK
from guards.core.text import join_limited
from guards.mcp import remote

_kind = click.option("--kind", type=click.Choice([kind.value for kind in DocumentKind]))
_remote = click.option(
    "--remote", "url", metavar="URL", help="Ask a `guards mcp --http` server, with the token in GUARDS_TOKEN."
)


@click.group("docs", invoke_without_command=True, no_args_is_help=True)
@_remote
@click.pass_context
def command(context: click.Context, url: str | None) -> None:
    """List and read the repository's specs and rule packs."""
    context.default_map = {name: {"url": url} for name in command.commands}
    if context.invoked_subcommand is None:
        context.invoke(list_documents, url=url)


@command.command("list")
@_kind
@_remote
@json_option
def list_documents(kind: str | None, url: str | None, as_json: bool) -> int:
    """List the specs and rule packs, with the paths that they are bound to.

    Read those of a file before you change it.
    """
    if url is None:
        rows = list(map(asdict, documents.listing(current_repo(), kind)))
    else:
        rows = remote.call(url, invocation(), "list_documents", kind=kind)["documents"]
    if as_json:
        print_json({"documents": rows})
    else:
        grid.show((row["kind"], row["name"], join_limited(row["paths"], 4) or "(bound to nothing)") for row in rows)
    return OK


@command.command("show")
@click.argument("name")
@_kind
@_remote
@json_option
def show_document(name: str, kind: str | None, url: str | None, as_json: bool) -> int:
    """Print a spec or a rule pack.

    It is a contract: fit the code to it, and never weaken it to fit the code.
    """
    if url is None:
        found = asdict(documents.read(current_repo(), name, kind))
    else:
        found = remote.call(url, invocation(), "read_document", name=name, kind=kind)
    if as_json:
        print_json(found)
    else:
        say(found["text"].rstrip())
    return OK
