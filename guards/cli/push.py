from __future__ import annotations

from collections.abc import Callable

import click

from guards.cli.common import current_maps, current_tree, invocation, json_option, print_json, say, warn
from guards.cli.preview import make, timeout_option
from guards.core.errors import OK, RED, REFUSED, RefusedError, worst_exit_code
from guards.core.text import pluralize
from guards.preview import pushing, survey, terminal
from guards.preview.model import Preview, Repository
from guards.preview.pushing import Obstacle
from guards.tracking import actor
from guards.tracking.ledger import Ledger


@click.command("push")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--previewed", metavar="ID", help="Refuse if anything differs from that preview.")
@timeout_option
@json_option
def command(yes: bool, previewed: str | None, timeout: float, as_json: bool) -> int:
    """Preview, ask, then push exactly those commits: all repositories, or none."""
    _require_a_persons_yes()
    preview = make(survey.Options(timeout=timeout, most_described=None if as_json else terminal.MOST_FILES))
    tell = warn if as_json else say
    terminal.show(preview, stderr=as_json)
    waiting = pushing.to_send(preview)
    obstacles = _obstacles(preview, previewed) or _rehearse(waiting, yes or actor.is_agent(invocation()))
    pushed: list[Repository] = []
    if not obstacles:
        pushed, obstacles = _send(waiting, tell)
    for obstacle in obstacles:
        warn(obstacle.text)
    tell(_outcome(pushed, obstacles))
    if as_json:
        _print_json(preview, pushed, obstacles)
    return worst_exit_code(OK, *(obstacle.exit_code for obstacle in obstacles))


def _require_a_persons_yes() -> None:
    tree = current_tree()
    if actor.is_agent(invocation()) and current_maps().of_tree(tree) and not actor.can_approve(Ledger(tree)):
        raise RefusedError("an agent pushes only when its host has asked the person. Ask them to run `guards push`.")


def _obstacles(preview: Preview, previewed: str | None) -> list[Obstacle]:
    found = pushing.obstacles(preview, invocation())
    if previewed is not None and previewed != preview.id:
        found.insert(0, Obstacle(RED, f"Something has changed since preview {previewed}. Look at this one."))
    return found


def _rehearse(waiting: list[Repository], yes: bool) -> list[Obstacle]:
    """Ask, then let git and each pre-push hook object before anything is sent."""
    try:
        if waiting and not yes:
            click.confirm(f"Push {pluralize(len(waiting), 'branch')}?", abort=True, err=True)
    except click.Abort:
        return [Obstacle(RED, "No yes was given. A script passes --yes.")]
    found = []
    for repository in waiting:
        if failure := pushing.send(repository, invocation(), dry_run=True):
            exit_code = REFUSED if "Guards refuses" in failure else RED
            found.append(Obstacle(exit_code, f"{repository.path}: {failure}"))
    return found


def _send(waiting: list[Repository], tell: Callable[[str], None]) -> tuple[list[Repository], list[Obstacle]]:
    """Stops at the first failure."""
    for done, repository in enumerate(waiting):
        if failure := pushing.send(repository, invocation()):
            return waiting[:done], [Obstacle(RED, f"{repository.path}: {failure}")]
        tell(f"Pushed {repository.title}")
    return waiting, []


def _outcome(pushed: list[Repository], obstacles: list[Obstacle]) -> str:
    if pushed:
        return "\n".join(["To undo it:", *(f"  {pushing.undo(each, invocation())}" for each in reversed(pushed))])
    return "Nothing was pushed." if obstacles else "There is nothing to push."


def _print_json(preview: Preview, pushed: list[Repository], obstacles: list[Obstacle]) -> None:
    sent = [{"path": each.path, "undo": pushing.undo(each, invocation())} for each in pushed]
    print_json({**preview.as_json(), "pushed": sent, "reasons": [obstacle.text for obstacle in obstacles]})
