from __future__ import annotations

import os
import re

import click

from guards.cli.common import current_guarded, current_tree, say, warn
from guards.core.errors import BrokenMapError
from guards.hosts import wirings
from guards.install import installer
from guards.policy import map_cache
from guards.preview import repositories
from guards.system.worktree import WorkTree
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache

host_option = click.option(
    "--host",
    "names",
    multiple=True,
    type=click.Choice(wirings.NAMES),
    help="Default: the hosts that the repository shows signs of.",
)
shared_option = click.option(
    "--shared", is_flag=True, help="Use files that are committed, with no path of this machine."
)


@click.command("install")
@host_option
@shared_option
@click.option("--source", metavar="URL", help="With --shared: where a teammate without Guards is told to get it.")
@click.option("--content", is_flag=True, help="Put the git hooks in the content repositories too.")
@click.option("--mcp", is_flag=True, help="Register the MCP server in .mcp.json.")
def command(names: tuple[str, ...], shared: bool, source: str | None, content: bool, mcp: bool) -> int:
    """Wire the agent hosts and git for this clone."""
    tree = current_tree()
    others = repositories.covered(tree, current_guarded().policy)[0][1:] if content else []
    run_install(tree, names, shared, mcp, source)
    for other in others:
        for name in installer.install(other, []).changed:
            say(f"Wrote {os.path.relpath(os.path.join(other.root, name), tree.root)}")
    return 0


def run_install(
    tree: WorkTree, names: tuple[str, ...], shared: bool, mcp: bool = False, source: str | None = None
) -> None:
    chosen = list(names) or installer.hosts_in_use(tree)
    changed, notes = installer.install(tree, chosen, shared, mcp, source)
    for name in by_folder(changed):
        say(f"Wrote {name}")
    for note in notes:
        say(note)
    guarded = _working_map(tree)
    titles = ", ".join(wirings.named(name).title for name in chosen)
    say(f"Guards is {'now' if changed else 'already'} wired for {titles} and git. Prove it with `guards doctor`.")
    if guarded is None:
        warn("There is no guards.yaml yet, so nothing is guarded. Write one with `guards init`.")


def by_folder(names: list[str]) -> list[str]:
    """Guards' own hooks folders are named in place of their many files."""
    return list(dict.fromkeys(re.sub(r"(/by-guards/|/hooks/guards/).*", r"\1", name) for name in names))


def _working_map(tree: WorkTree) -> GuardedRepo | None:
    """The wiring stays when the map is broken, so that mending the map is all that is left to do."""
    try:
        guarded = PolicyCache(tree.invocation).governing(tree.root)
        if os.path.lexists(tree.map_path):
            map_cache.compile_from_disk(tree)
    except BrokenMapError as error:
        raise BrokenMapError(f"the hooks are in place, but guards.yaml must be mended first.\n{error}") from error
    return guarded
