from __future__ import annotations

import os
from pathlib import Path

import click

from guards.cli import common
from guards.cli.common import json_option, print_json, say, warn
from guards.core.errors import OK, UNCHECKED, GuardsError, UsageError
from guards.core.text import pluralize
from guards.preview import revisions, terminal
from guards.preview.changes import Changes
from guards.session import visibility
from guards.system.git import Git
from guards.system.gitpython import GitPython
from guards.system.invocation import Invocation

_MAX_DETAILS = 20


class _WithPaths(click.Command):
    """Click drops `--`, which here parts revisions from paths, as it does for git."""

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
    with revisions.open_trees(git, names, staged) as trees:
        changes = Changes(trees.git, trees.old, trees.new, pathspecs, visibility.hidden_in(git.root, invocation))
        if page:
            _write_page(page, os.path.basename(git.root), trees, changes)
        else:
            changes.describe(None if as_json else terminal.MOST_FILES)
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
    """As with git, a path that exists needs no `--` before it."""
    while words and not revisions.is_revision(git, words[-1]) and os.path.lexists(invocation.absolute(words[-1])):
        paths.insert(0, words.pop())
    return words, [_pathspec(invocation, git, path) for path in paths]


def _show(trees: revisions.TreePair, changes: Changes) -> None:
    if not changes.files:
        say(f"{trees.title}: nothing changed")
        return
    say(f"{trees.title}: {pluralize(len(changes.files), 'file')}")
    click.echo("\n".join(terminal.file_lines(changes.files, 1, _MAX_DETAILS)))


def _git(invocation: Invocation) -> Git:
    """A bare repository has ranges too."""
    here = GitPython(invocation.cwd, invocation.environ)
    root = here.maybe("rev-parse", "--show-toplevel") or here.maybe("rev-parse", "--absolute-git-dir")
    if root is None:
        said = os.fsdecode(here.run("rev-parse").err).strip()
        raise GuardsError(f"{invocation.cwd} is not in a git repository that git will read: {said}")
    return GitPython(root, invocation.environ)


def _pathspec(invocation: Invocation, git: Git, path: str) -> str:
    """From the top of the repository. One with git's magic, such as `:!docs`, is passed on as it is."""
    if path.startswith(":"):
        return path
    folder, name = os.path.split(invocation.absolute(path))
    relative = os.path.relpath(os.path.join(os.path.realpath(folder), name), git.root)
    if relative.split("/")[0] == "..":
        raise UsageError(f"{path} is outside the repository.")
    return relative


def _write_page(path: Path, name: str, trees: revisions.TreePair, changes: Changes) -> None:
    from guards.preview import page  # Jinja is slow to import

    own = os.path.relpath(path.resolve(), trees.git.root)  # the page of an earlier run is no work of the user's
    changes.files = [file for file in changes.files if file.path != own or file.old]
    changes.describe(with_views=True)
    section = page.Section(trees.title, files=changes.files, alerts=trees.alerts)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page.render_changes(f"Changes in {name}", [section]), encoding="utf-8")
    warn(f"Wrote {path}")
