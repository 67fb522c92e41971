"""Turns the revisions given to `guards diff` into two trees."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from guards.core.errors import GuardsError, UsageError
from guards.preview import uncommitted
from guards.system.git import Git


@dataclass(frozen=True)
class TreePair:
    git: Git  # has the objects of both trees
    old: str
    new: str
    title: str
    unreadable: Sequence[str] = ()  # the paths that git could not read

    @property
    def alerts(self) -> list[str]:
        return [f"{path} cannot be read, so it is left out." for path in self.unreadable]


def is_revision(git: Git, word: str) -> bool:
    if word.strip(".") == "":  # a folder, though git would take `..` for HEAD..HEAD
        return False
    return all(_tree_id(git, end or "HEAD") for end in word.replace("...", "..").split("..", 1))


@contextmanager
def open_trees(git: Git, revisions: list[str], staged: bool) -> Iterator[TreePair]:
    """Yield the trees that `git diff` would compare, except that no revision means HEAD and the work tree."""
    if len(revisions) > 2:
        raise UsageError("give one range or two revisions at most. Paths come after `--`.")
    if len(revisions) == 2 or (revisions and ".." in revisions[0]):
        if staged:
            raise UsageError("--staged compares the index with one revision, and takes no range.")
        yield _range_trees(git, "..".join(revisions))
        return
    with uncommitted.scratch(git) as scratch:
        yield _uncommitted_trees(scratch, revisions, staged)


def _uncommitted_trees(git: uncommitted.ScratchGit, revisions: list[str], staged: bool) -> TreePair:
    if revisions:
        old = _require_tree(git, revisions[0])
        title = f"{'Staged' if staged else 'Changed'} since {revisions[0]}"
    else:
        old = _tree_id(git, "HEAD") or ""
        title = "Staged" if staged else "Uncommitted"
    if staged:
        return TreePair(git, old, git.staged_tree(), title)
    new, unreadable = git.work_tree()
    return TreePair(git, old, new, title, unreadable)


def _range_trees(git: Git, text: str) -> TreePair:
    dots = "..." if "..." in text else ".."
    start, end = (name or "HEAD" for name in text.split(dots, 1))
    old = _require_tree(git, start)
    new = _require_tree(git, end)
    if dots == "...":
        base = git.maybe("merge-base", "--end-of-options", start, end)
        if base is None:
            raise GuardsError(f"{start} and {end} share no commit here. `{start}..{end}` compares their files.")
        old = base
    return TreePair(git, old, new, text)


def _tree_id(git: Git, revision: str) -> str | None:
    return git.maybe("rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{tree}")


def _require_tree(git: Git, revision: str) -> str:
    tree = _tree_id(git, revision)
    if tree is None:
        raise UsageError(f"git knows no revision {revision}. Paths come after `--`.")
    return tree
