from __future__ import annotations

from collections.abc import Callable

import click

from guards.cli.common import current_policies, current_tree, invocation, json_option, print_json, say, warn
from guards.cli.preview import make, timeout_option
from guards.core.errors import OK, RED, REFUSED, RefusedError, worst_exit_code
from guards.core.text import pluralize
from guards.preview import push_preview, pushing, terminal
from guards.preview.model import PushPreview, RepositoryPreview
from guards.preview.pushing import PushBlocker
from guards.tracking import actor


@click.command("push")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--previewed", metavar="ID", help="Refuse if anything differs from that preview.")
@timeout_option
@json_option
def command(yes: bool, previewed: str | None, timeout: float, as_json: bool) -> int:
    """Preview, ask, then push exactly those commits: all repositories, or none."""
    _require_user_approval()
    preview = make(push_preview.PreviewOptions(timeout=timeout, max_described=None if as_json else terminal.MAX_FILES))
    tell = warn if as_json else say
    terminal.show(preview, stderr=as_json)
    waiting = pushing.push_order(preview)
    blockers = _find_blockers(preview, previewed) or _confirm_and_dry_run(waiting, yes or actor.is_agent(invocation()))
    pushed: list[RepositoryPreview] = []
    if not blockers:
        pushed, blockers = _send(waiting, tell)
    for blocker in blockers:
        warn(blocker.text)
    tell(_outcome(pushed, blockers))
    if as_json:
        _print_json(preview, pushed, blockers)
    return worst_exit_code(OK, *(blocker.exit_code for blocker in blockers))


def _require_user_approval() -> None:
    tree = current_tree()
    if actor.is_agent(invocation()) and current_policies().of_tree(tree) and not actor.can_approve(tree):
        raise RefusedError("an agent pushes only when its host has asked the person. Ask them to run `guards push`.")


def _find_blockers(preview: PushPreview, previewed: str | None) -> list[PushBlocker]:
    found = pushing.find_blockers(preview, invocation())
    if previewed is not None and previewed != preview.id:
        found.insert(0, PushBlocker(RED, f"Something has changed since preview {previewed}. Look at this one."))
    return found


def _confirm_and_dry_run(waiting: list[RepositoryPreview], yes: bool) -> list[PushBlocker]:
    """Ask, then let git and each pre-push hook object before anything is sent."""
    try:
        if waiting and not yes:
            click.confirm(f"Push {pluralize(len(waiting), 'branch')}?", abort=True, err=True)
    except click.Abort:
        return [PushBlocker(RED, "No yes was given. A script passes --yes.")]
    found = []
    for repository in waiting:
        if failure := pushing.send(repository, invocation(), dry_run=True):
            exit_code = REFUSED if "Guards refuses" in failure else RED
            found.append(PushBlocker(exit_code, f"{repository.path}: {failure}"))
    return found


def _send(
    waiting: list[RepositoryPreview], tell: Callable[[str], None]
) -> tuple[list[RepositoryPreview], list[PushBlocker]]:
    """Push the repositories in order until one fails. Return those that were pushed, and the failure."""
    for done, repository in enumerate(waiting):
        if failure := pushing.send(repository, invocation()):
            return waiting[:done], [PushBlocker(RED, f"{repository.path}: {failure}")]
        tell(f"Pushed {repository.title}")
    return waiting, []


def _outcome(pushed: list[RepositoryPreview], blockers: list[PushBlocker]) -> str:
    if pushed:
        return "\n".join(
            ["To undo it:", *(f"  {pushing.undo_command(each, invocation())}" for each in reversed(pushed))]
        )
    return "Nothing was pushed." if blockers else "There is nothing to push."


def _print_json(preview: PushPreview, pushed: list[RepositoryPreview], blockers: list[PushBlocker]) -> None:
    sent = [{"path": each.path, "undo": pushing.undo_command(each, invocation())} for each in pushed]
    print_json({**preview.as_json(), "pushed": sent, "reasons": [blocker.text for blocker in blockers]})
