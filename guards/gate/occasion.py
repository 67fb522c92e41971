"""Why git is making this commit. It tells its hooks little, so this reads its command line and its state."""

from __future__ import annotations

import os

from guards.ledger import history
from guards.system import processes
from guards.system.worktree import WorkTree

_GLOBAL_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_COMMIT_WITH_VALUE = ("--message", "--file", "--author", "--date", "--trailer", "--reuse-message", "--reedit-message")


class Occasion:
    def __init__(self, tree: WorkTree) -> None:
        self.verb, words = _git_command()
        by_rebase = self.verb == "rebase" or os.environ.get("GIT_REFLOG_ACTION", "").startswith(("rebase", "pull --r"))
        by_rebase |= self.verb == "pull" or (tree.has("rebase-merge") and "-n" in words and "-F" in words)
        self.operation = history.operation(tree)
        self.is_amend = self.verb == "commit" and not by_rebase and _amends(words)
        self._is_stopped = history.is_stopped_to_edit(tree)
        self.may_be_empty = "--allow-empty-message" in words
        picks = self.operation[:1] in (["CHERRY_PICK_HEAD"], ["REBASE_HEAD"])
        self.is_replay = (by_rebase and self.verb != "merge") or self.verb == "cherry-pick" or picks
        self.folds_in = _folded_commit(tree) if by_rebase else ""
        self.is_amend |= by_rebase and self._is_stopped

    @property
    def is_gits_own(self) -> bool:
        """A step of a rebase in which nobody had a hand."""
        return self.is_replay and not self.operation and not self._is_stopped


def _git_command() -> tuple[str, list[str]]:
    for _, argv in processes.ancestors():
        program, words = os.path.basename("".join(argv[:1])), argv[1:]
        if program.startswith("git-"):
            return program[4:], words
        while program == "git" and words:
            if not words[0].startswith("-"):
                if words[0] != "hook":
                    return words[0], words[1:]
                break
            words = words[2 if words[0] in _GLOBAL_WITH_VALUE else 1 :]
    return "", []


def _amends(words: list[str]) -> bool:
    is_value = False
    for word in words:
        if word == "--" and not is_value:
            break
        if not is_value and len(word) >= 4 and "--amend".startswith(word):
            return True
        short = word.startswith("-") and not word.startswith("--") and word.lstrip("-aqvsneiop") in tuple("mFCct")
        is_value = not is_value and (short or word in _COMMIT_WITH_VALUE)
    return False


def _folded_commit(tree: WorkTree) -> str:
    """The commit that an interactive rebase is folding into HEAD."""
    words = history.last_step(tree)
    return words[1] if words[:1] in (["fixup"], ["f"], ["squash"], ["s"]) and len(words) > 1 else ""
