from __future__ import annotations

import os
from contextlib import ExitStack
from pathlib import Path

import click

from guards.cli import common
from guards.cli.common import json_option, print_json, say, warn
from guards.core.errors import OK, UNCHECKED, GuardsError, UsageError
from guards.core.text import pluralize
from guards.preview import repositories, revisions, terminal, uncommitted
from guards.preview.changes import Changes
from guards.preview.store import BlobStore, RelatedRepositories, RepositoryVersion
from guards.session import visibility
from guards.system import worktree
from guards.system.git import Git
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree

_MAX_DETAILS = 20


class _WithPaths(click.Command):
    """Separates revisions from paths at `--`, as git does. Click alone would drop the `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["paths"] = args[end + 1 :]
        return rest


@click.command("diff", cls=_WithPaths)
@click.argument("words", nargs=-1, metavar="[A..B] [-- PATH...]")
@click.option("--staged", "--cached", is_flag=True, help="Show what is in the index.")
@click.option(
    "--html", "page", type=click.Path(dir_okay=False, path_type=Path), help="Also write one self-contained page."
)
@json_option
def command(words: tuple[str, ...], paths: list[str], staged: bool, page: Path | None, as_json: bool) -> int:
    """Show uncommitted work, the index or a range of commits in the content's own terms.

    With no range it compares HEAD with the work tree, untracked files included. It needs no map and no remote, and
    changes nothing.
    """
    invocation = common.invocation()
    git = _git(invocation)
    names, pathspecs = _revisions_and_paths(invocation, git, list(words), paths)
    with revisions.open_trees(git, names, staged) as trees, ExitStack() as cleanup:
        is_hidden = visibility.hidden_in(git.root, invocation)
        changes = Changes(
            trees.git, trees.old, trees.new, pathspecs, is_hidden, lambda: _related(invocation, trees, cleanup)
        )
        if page:
            own = os.path.relpath(page.resolve(), git.root)  # the page of an earlier run is not the user's work
            changes.files = [file for file in changes.files if file.path != own or file.old]
        changes.describe(None if as_json or page else terminal.MAX_FILES, with_views=page is not None)
        changes.check_references()
    if page:
        _write_page(page, os.path.basename(git.root), trees, changes)
    for line in trees.alerts:
        warn(line)
    if as_json:
        print_json({"files": [file.as_json() for file in changes.files]})
    else:
        _show(trees, changes)
    return UNCHECKED if trees.unreadable else OK


def _revisions_and_paths(
    invocation: Invocation, git: Git, words: list[str], paths: list[str]
) -> tuple[list[str], list[str]]:
    """Split the arguments. As with git, a path that exists needs no `--` before it."""
    while words and not revisions.is_revision(git, words[-1]) and os.path.lexists(invocation.absolute(words[-1])):
        paths.insert(0, words.pop())
    return words, [_pathspec(invocation, git, path) for path in paths]


def _related(invocation: Invocation, trees: revisions.TreePair, cleanup: ExitStack) -> RelatedRepositories:
    """Return the project's other repositories. Uncommitted work is checked against their uncommitted work."""

    def work_in(other: WorkTree) -> RepositoryVersion:
        scratch = cleanup.enter_context(uncommitted.scratch(other.git))
        return RepositoryVersion(
            BlobStore(scratch, visibility.hidden_in(other.root, invocation)), scratch.work_tree()[0]
        )

    tree = worktree.at(trees.git.root, invocation)
    if tree is None:  # a bare repository
        return RelatedRepositories()
    is_uncommitted = isinstance(trees.git, uncommitted.ScratchGit)
    return repositories.related(tree, work_in if is_uncommitted else repositories.at_head)


def _show(trees: revisions.TreePair, changes: Changes) -> None:
    if not changes.files:
        say(f"{trees.title}: nothing changed")
        return
    say(f"{trees.title}: {pluralize(len(changes.files), 'file')}")
    click.echo("\n".join(terminal.file_lines(changes.files, 1, _MAX_DETAILS)))


def _git(invocation: Invocation) -> Git:
    """Return git for the current repository, which may be bare."""
    here = Git(invocation.cwd, invocation.environ)
    root = here.maybe("rev-parse", "--show-toplevel") or here.maybe("rev-parse", "--absolute-git-dir")
    if root is None:
        said = os.fsdecode(here.run("rev-parse").err).strip()
        raise GuardsError(f"{invocation.cwd} is not in a git repository that git will read: {said}")
    return Git(root, invocation.environ)


def _pathspec(invocation: Invocation, git: Git, path: str) -> str:
    """Return a path from the top of the repository. A magic pathspec, such as `:!docs`, is passed on unchanged."""
    if path.startswith(":"):
        return path
    folder, name = os.path.split(invocation.absolute(path))
    relative = os.path.relpath(os.path.join(os.path.realpath(folder), name), git.root)
    if relative.split("/")[0] == "..":
        raise UsageError(f"{path} is outside the repository.")
    return relative


def _write_page(path: Path, name: str, trees: revisions.TreePair, changes: Changes) -> None:
    from guards.preview import page  # Jinja is slow to import

    section = page.Section(trees.title, files=changes.files, alerts=trees.alerts)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page.render_changes(f"Changes in {name}", [section]), encoding="utf-8")
    warn(f"Wrote {path}")
