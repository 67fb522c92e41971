"""Works out what kind of commit git is making. Its hooks are told little, so this reads its command line and state."""

from __future__ import annotations

import itertools
import os
import time
from typing import NamedTuple

from guards.core.command_forms import VALUE_OPTIONS
from guards.parsing.options import Options
from guards.system import ancestry, refs
from guards.system.refs import OperationKind, PendingOperation
from guards.system.worktree import WorkTree

_SAME_MOMENT_SECONDS = 2  # a new commit that follows another at once has its date too


class CommitContext(NamedTuple):
    operation: PendingOperation | None
    is_amend: bool
    is_replay: bool  # by a rebase or a cherry-pick
    is_automatic: bool  # a step of a rebase that needed no manual work
    folds_in: str  # the commit that an interactive rebase is folding into HEAD
    source: str  # of the message: "", message, template, merge, squash or commit
    may_be_empty: bool  # git will take an empty message
    opens_editor: bool
    cleanup: str  # the value of `--cleanup`, or ""

    @property
    def reuses_message(self) -> bool:
        """Whether the message may hold other commits' trailers, as after `commit -C` or `merge --squash`."""
        return self.source in ("commit", "squash", "merge")


class _GitCommand(NamedTuple):
    verb: str = ""
    words: tuple[str, ...] = ()


def read_context(tree: WorkTree, source: str) -> CommitContext:
    """Describe the commit in progress. `source` is the second argument of prepare-commit-msg."""
    command = _git_command(tree.invocation.pid)
    by_rebase = _is_by_rebase(tree, command)
    operation = refs.pending_operation(tree)
    is_stopped = refs.is_stopped_to_edit(tree)
    picks = operation is not None and operation.kind is not OperationKind.MERGE
    is_replay = (by_rebase and command.verb != "merge") or command.verb == "cherry-pick" or picks
    return CommitContext(
        operation=operation,
        is_amend=is_stopped if by_rebase else _amends(tree, command, source),
        is_replay=is_replay,
        is_automatic=is_replay and operation is None and not is_stopped,
        folds_in=_folded_commit(tree) if by_rebase else "",
        source=source,
        may_be_empty=any(word.startswith("--allow-empty-") for word in command.words),
        opens_editor=_opens_editor(tree, command, source),
        cleanup=_cleanup(command),
    )


def _opens_editor(tree: WorkTree, command: _GitCommand, source: str) -> bool:
    """Whether git will open an editor. It sets GIT_EDITOR to `:` when it will not, but so do people."""
    if tree.invocation.environ.get("GIT_EDITOR") != ":" or {"-e", "--edit"} & set(command.words):
        return True
    return source in ("", "template") and "--no-edit" not in command.words


def _cleanup(command: _GitCommand) -> str:
    found = ""
    for word, following in itertools.pairwise([*command.words, ""]):
        if word == "--cleanup":
            found = following
        elif word.startswith("--cleanup="):
            found = word.partition("=")[2]
    return found


def _is_by_rebase(tree: WorkTree, command: _GitCommand) -> bool:
    action = tree.invocation.environ.get("GIT_REFLOG_ACTION", "")
    if command.verb in ("rebase", "pull") or action.startswith(("rebase", "pull --r")):
        return True
    if not command.verb:  # the processes are hidden
        return tree.has("rebase-merge") and not refs.is_stopped_to_edit(tree)
    return tree.has("rebase-merge") and "-n" in command.words and "-F" in command.words


def _git_command(pid: int) -> _GitCommand:
    for argv in ancestry.command_lines(pid):
        program = os.path.basename(argv[0]) if argv else ""
        if program.startswith("git-"):
            return _GitCommand(program.removeprefix("git-"), tuple(argv[1:]))
        if program == "git" and (command := _after_global_options(argv[1:])).verb not in ("", "hook"):
            return command
    return _GitCommand()


def _after_global_options(words: list[str]) -> _GitCommand:
    words = Options(words, VALUE_OPTIONS["git"], stop_at_operand=True).operands
    return _GitCommand(words[0], tuple(words[1:])) if words else _GitCommand()


def _has_date_of_head(tree: WorkTree, source: str) -> bool:
    """Whether the author date is HEAD's. That reveals `--amend` where other processes are hidden."""
    given = tree.invocation.environ.get("GIT_AUTHOR_DATE", "").removeprefix("@").partition(" ")[0]
    if not given or given != tree.git.maybe("log", "-1", "--no-show-signature", "--format=%at"):
        return False
    return source == "commit" or time.time() - int(given) > _SAME_MOMENT_SECONDS


def _amends(tree: WorkTree, command: _GitCommand, source: str) -> bool:
    if not command.verb:
        return _has_date_of_head(tree, source)
    options = Options(list(command.words), VALUE_OPTIONS["git commit"])
    return command.verb == "commit" and options.has("--amend --amen --ame --am")


def _folded_commit(tree: WorkTree) -> str:
    match refs.last_rebase_step(tree):
        case ["fixup" | "f" | "squash" | "s", commit, *_]:
            return commit
    return ""
