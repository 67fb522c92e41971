from __future__ import annotations

import os
import re

import click

from guards.cli.common import current_repo, current_tree, say, warn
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
    """Add Guards' hooks to the agent hosts and to git, for this clone."""
    tree = current_tree()
    others = repositories.covered(tree, current_repo().policy)[0][1:] if content else []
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
    for name in collapse_hook_folders(changed):
        say(f"Wrote {name}")
    for note in notes:
        say(note)
    repo = _check_map(tree)
    titles = ", ".join(wirings.named(name).title for name in chosen)
    say(f"Guards is {'now' if changed else 'already'} wired for {titles} and git. Check it with `guards doctor`.")
    if repo is None:
        warn("There is no guards.yaml yet, so nothing is guarded. Write one with `guards init`.")


def collapse_hook_folders(names: list[str]) -> list[str]:
    """Name Guards' own hooks folder in place of its many files."""
    return list(dict.fromkeys(re.sub(r"(/by-guards/|/hooks/guards/).*", r"\1", name) for name in names))


def _check_map(tree: WorkTree) -> GuardedRepo | None:
    """Return the repository with its map. If that is broken the hooks stay, so that only the map is left to fix."""
    try:
        repo = PolicyCache(tree.invocation).repo_at(tree.root)
        if os.path.lexists(tree.map_path):
            map_cache.compile_from_disk(tree)
    except BrokenMapError as error:
        raise BrokenMapError(f"the hooks are in place, but guards.yaml must be fixed first.\n{error}") from error
    return repo
