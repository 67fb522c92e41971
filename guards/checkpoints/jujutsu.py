"""Reads the `jj` commands of a shell call. In a colocated repository they commit and push without any git hook."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN, Effects
from guards.system import trees
from guards.system.worktree import WorkTree

_VALUE_OPTIONS = (
    "-R --repository --at-operation --at-op --color --config --config-file -m --message --tool --author "
    "-r --revision --revisions -f --from -t --to --into -o --onto --option -d --destination -A --insert-after "
    "--insert-before -b --bookmark -c --change --named --remote"
)
_SELECTS_BOOKMARKS = "-b --bookmark -c --change -r --revision --revisions --named"
_PUSH_FLAGS = "--all --tracked --deleted --allow-new -N --allow-empty-description --allow-private"
# After these, the working copy's changes are in a commit that is no longer the working copy.
_COMMITS_FILESETS = ("commit", "ci", "squash", "split", "absorb")
_COMMITS_EVERYTHING = ("new", "edit", "next", "prev", "duplicate")


class JjCommand(NamedTuple):
    cwd: str
    options: Options  # its first operands are the subcommand

    @property
    def repository(self) -> str:
        return os.path.join(self.cwd, self.options.value("-R --repository"))

    @property
    def commits(self) -> bool:
        return self.options.operand(0) in (*_COMMITS_FILESETS, *_COMMITS_EVERYTHING)

    @property
    def pushes(self) -> bool:
        return self.options.operands[:2] == ["git", "push"] and not self.options.has("--dry-run")

    @property
    def has_unknown_arguments(self) -> bool:
        return any(UNKNOWN in word for word in [*self.options.operands, *self.push_arguments])

    @property
    def push_arguments(self) -> list[str]:
        """The options that decide what a push sends. None of them makes jj start another program."""
        valued = f"{_SELECTS_BOOKMARKS} --remote".split()
        flags = [name for name, _ in self.options.given if name in _PUSH_FLAGS.split()]
        return flags + [word for name, value in self.options.given if name in valued for word in (name, value)]

    @property
    def may_drop_commits(self) -> bool:
        """Whether a push after this could take commits off the remote."""
        if self._is_bookmark_command("delete", "d"):
            return True
        if self._is_bookmark_command("set", "s", "move", "m"):
            return self.options.has("-B --allow-backwards")
        return self.options.operand(0) == "abandon"

    @property
    def moved_bookmarks(self) -> list[str]:
        is_move = self._is_bookmark_command("set", "s", "move", "m", "create", "c", "advance", "a")
        return self.options.operands[2:] if is_move else []

    def _is_bookmark_command(self, *subcommands: str) -> bool:
        return self.options.operand(0) in ("bookmark", "b") and self.options.operand(1) in subcommands

    def named_bookmarks(self, earlier: list[JjCommand]) -> list[str]:
        """Return the bookmarks that a push sends after the `earlier` commands, which a dry run cannot show yet."""
        moved = [name for command in earlier for name in command.moved_bookmarks]
        if not self.options.has(_SELECTS_BOOKMARKS):
            return moved
        return self.options.values("-b --bookmark") + [
            each.partition("=")[0] for each in self.options.values("--named")
        ]

    def contents(self, tree: WorkTree) -> dict[str, bool]:
        """Return whether the commit takes each uncommitted file, by absolute path."""
        paths = [tree.absolute(path) for path in trees.uncommitted(tree.git) if not path.endswith("/")]
        filesets = self.options.operands[1:] if self.options.operand(0) in _COMMITS_FILESETS else []
        prefixes = [os.path.realpath(os.path.join(self.cwd, each.replace(UNKNOWN, "*"))) + "/" for each in filesets]
        chosen = {prefix: {path for path in paths if f"{path}/".startswith(prefix)} for prefix in prefixes}
        if not chosen or not all(chosen.values()):  # a fileset that is not a plain path may select anything
            return dict.fromkeys(paths, True)
        taken = set().union(*chosen.values())
        return {path: path in taken for path in paths}


def commands_in(effects: Effects) -> list[JjCommand]:
    return [
        JjCommand(command.cwd, Options(command.argv[1:], _VALUE_OPTIONS))
        for command in effects.commands
        if command.cwd and os.path.basename(command.argv[0]) == "jj" and not {"-h", "--help"} & set(command.argv)
    ]
