"""Tracks the stashes that a command drops. One that it has applied itself is not lost."""

from __future__ import annotations

import re

from guards.parsing.options import Options
from guards.shell.effects import Loss, LossScope
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import NewStash, Shell, Stash

_SAVES_UNTRACKED = "-u --include-untracked -a --all"


def record(shell: Shell, verb: str, options: Options) -> None:
    action = options.operand(0) if options.separator != 0 else ""
    if verb != "stash" or action in ("list", "show", "create"):
        return
    repository = GitQueries(shell, shell.cwd)
    if repository.root is None:
        return
    if repository.root not in shell.stashes:
        shell.stashes[repository.root] = [*"".join(repository.ask("stash", "list", "--format=%H") or ()).split()]
    stack = shell.stashes[repository.root]
    if action == "clear":
        _record_loss(shell, repository, "git stash clear", stack)
        stack.clear()
    elif action in ("drop", "pop", "apply", "branch"):
        _use_stash(shell, repository, action, stack, options.operand(2 if action == "branch" else 1))
    elif _makes_a_stash(shell, repository, options):
        stack.insert(0, _new_stash(options))
        if action in ("", "save") or options.operands == ["push"]:  # it resets these without saving them
            shell.record_loss("git stash", repository.assumed_unchanged([]), LossScope.FILES_AND_INDEX)


def _new_stash(options: Options) -> NewStash:
    match options.operands:
        case ["save", *_]:  # the rest is its message
            pathspecs = []
        case ["push", *rest]:
            pathspecs = rest
        case _:
            pathspecs = options.operands
    return NewStash(pathspecs, has_untracked=options.has(_SAVES_UNTRACKED))


def _makes_a_stash(shell: Shell, repository: GitQueries, options: Options) -> bool:
    """Whether `git stash` has anything to save. If not, a later `drop` removes somebody else's stash."""
    saves_untracked = options.has(_SAVES_UNTRACKED)
    if options.operand(0) in ("", "save") or options.operands == ["push"]:
        shell.has_stashed = True
    if repository.is_stale():
        return True
    untracked = "--untracked-files=normal" if saves_untracked else "--untracked-files=no"
    return any(repository.ask("status", "-z", "--porcelain", untracked) or ())


def _use_stash(shell: Shell, repository: GitQueries, action: str, stack: list[Stash], name: str) -> None:
    number = re.fullmatch(r"(?:refs/)?(?:stash@\{)?(\d{1,9})\}?", name or "0")
    if number is None or int(number[1]) >= len(stack):
        return
    index = int(number[1])
    if action == "drop":
        _record_loss(shell, repository, "git stash drop", [stack[index]])
    if action == "apply":
        stack[index] = None
    else:
        del stack[index]
    if action != "drop":
        shell.has_stashed = False


def _record_loss(shell: Shell, repository: GitQueries, why: str, stashes: list[Stash]) -> None:
    if lost := tuple(each for each in stashes if isinstance(each, str)):
        shell.effects.losses.append(Loss(repository.cwd, why, stashes=lost))
    for new in (each for each in stashes if isinstance(each, NewStash)):
        paths = repository.changed(["HEAD"], new.pathspecs) or []
        if new.has_untracked:
            paths += repository.files(["--others", "--exclude-standard"], new.pathspecs or [":/"]) or []
        shell.record_loss(why, paths, LossScope.FILES_AND_INDEX)
