from __future__ import annotations

import click

from guards.cli.common import current_tree, say
from guards.core import roles
from guards.core.errors import OK, RefusedError
from guards.core.text import pluralize
from guards.tracking import actor, approval_commit, decision_log


@click.command("approve")
@click.argument("names", metavar="COMMIT...", nargs=-1, required=True)
def command(names: tuple[str, ...]) -> int:
    """Approve commits that the map refuses at push or in CI.

    Each COMMIT is one of the current branch, or a range A..B. The approval is an empty commit on top.
    """
    tree = current_tree()
    if not actor.can_approve(tree):
        raise RefusedError(
            "only a person can approve. Ask them to run this `guards approve` in a terminal of their own."
        )
    chosen = approval_commit.resolve_commits(tree.git, names)
    approval = approval_commit.record(tree, chosen)
    if not approval:
        say("There is nothing to approve: no file is changed.")
        return OK
    decision_log.add(tree, "approved", roles.HUMAN, commits=[commit.id for commit in chosen])
    say(f"Approved {pluralize(len(chosen), 'commit')} with the empty commit {approval[:10]}. Push it with the branch.")
    return OK
