from __future__ import annotations

import os
from pathlib import Path

import click

from guards.cli.common import current_policies, current_tree, invocation, say
from guards.cli.install import collapse_hook_folders
from guards.core.actions import Uninstall
from guards.core.decision import decide
from guards.core.errors import RefusedError
from guards.core.text import shell_quote
from guards.core.verdict import Checkpoint, Stage
from guards.install import installer
from guards.preview import repositories
from guards.system.worktree import WorkTree
from guards.tracking import actor, grants
from guards.tracking.policy_lookup import GuardedRepo


@click.command("uninstall")
@click.option("--shared", is_flag=True, help="Also take Guards out of committed files, for the whole team.")
def command(shared: bool) -> int:
    """Remove Guards' hooks from agent hosts and git. The map and the records in .git/guards/ stay."""
    tree = current_tree()
    repo = current_policies().repo_at_unless_broken(tree.root)
    if repo:
        _refuse_an_agent(repo)
    changed, notes = installer.uninstall(tree, shared=shared)
    content_trees = _content_repositories(repo) if repo else []
    for other in content_trees:
        installer.uninstall(other, only_git=True, shared=shared)
    for name in collapse_hook_folders(changed):
        say(f"Took Guards out of {name}")
    say("\n".join(notes) or "Guards is not wired here.")
    _describe_leftovers([folder for each in (tree, *content_trees) for folder in installer.state_folders(each)])
    return 0


def _refuse_an_agent(repo: GuardedRepo) -> None:
    actions = [Uninstall(role) for role in actor.current(repo.tree, repo.policy)]
    checkpoint = Checkpoint(Stage.COMMAND, is_paused=grants.is_paused(repo.tree))
    if refusals := decide(repo.policy, checkpoint, actions).refusals:
        raise RefusedError(f"{refusals[0].message}\n{actor.why_an_agent(repo.tree.invocation)}")


def _content_repositories(repo: GuardedRepo) -> list[WorkTree]:
    """List the content repositories under this map. One with a map of its own has an install of its own."""
    found = []
    for other in repositories.covered(repo.tree, repo.policy)[0][1:]:
        inner = current_policies().repo_at_unless_broken(other.root)
        if inner is None or inner.policy.is_nested:
            found.append(other)
    return found


def _describe_leftovers(folders: list[Path]) -> None:
    paths = [os.path.relpath(folder, invocation().cwd) for folder in dict.fromkeys(folders)]
    say(
        f"Guards' records stay in {paths[0]}/: who wrote what, a log of refused commands, and copies of files that "
        "agents changed or discarded, which may hold secrets. `guards undo` and `guards restore` need them."
    )
    say(f"To delete them: rm -rf {' '.join(map(shell_quote, paths))}")
