from __future__ import annotations

import os
from pathlib import Path

import click

from guards.cli.common import current_tree, say
from guards.cli.install import host_option, run_install, shared_option
from guards.core.errors import GuardsError, UsageError
from guards.core.own_files import MAP
from guards.core.text import decode
from guards.install import codeowners, workflow
from guards.install import source as sources
from guards.install.starter import draft
from guards.install.yaml_writer import Commented
from guards.policy import map_cache
from guards.system import package_data
from guards.system.git import Git
from guards.system.worktree import WorkTree

_RULE_PACKS = {path.stem: path for path in sorted(Path(package_data.folder("rules")).glob("*.md"))}


@click.command("init")
@host_option
@shared_option
@click.option("--from-codeowners", is_flag=True, help="Take `owners` from the repository's CODEOWNERS file.")
@click.option("--rules", multiple=True, type=click.Choice(["all", *_RULE_PACKS]), help="Copy a rule pack into rules/.")
@click.option("--ci", type=click.Choice(["github"]), help="Also write a workflow that checks each pull request.")
@click.option(
    "--source", metavar="URL", help="With --ci or --shared: where pip gets Guards. Default: where it got this."
)
def command(
    names: tuple[str, ...],
    shared: bool,
    from_codeowners: bool,
    rules: tuple[str, ...],
    ci: str | None,
    source: str | None,
) -> int:
    """Write a starter map if there is none, then install."""
    tree = current_tree()
    _check_source(source, ci, shared)
    if os.path.lexists(tree.map_path):
        _check_existing_map(tree, from_codeowners)
    owners = _from_codeowners(tree.git) if from_codeowners else None
    _write_rule_packs(tree, rules)
    if ci:
        _write_workflow(tree, source or sources.for_ci(tree.invocation))
    if not os.path.lexists(tree.map_path):
        _write_map(tree, owners)
    run_install(tree, names, shared, source=source if shared else None)
    if not rules:
        say("`guards init --rules all` adds rule packs; `guards init --help` names them.")
    return 0


def _check_source(source: str | None, ci: str | None, shared: bool) -> None:
    if source is None:
        return
    if not ci and not shared:
        raise UsageError("--source goes with --ci or --shared.")
    sources.check_for_ci(source)


def _check_existing_map(tree: WorkTree, from_codeowners: bool) -> None:
    if from_codeowners:
        raise GuardsError("guards.yaml exists, and is left as it is. Move it aside to start from CODEOWNERS.")
    map_cache.compile_from_disk(tree)  # raises if it is broken


def _write(tree: WorkTree, path: str, data: bytes) -> None:
    target = Path(tree.root, path)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)


def _write_rule_packs(tree: WorkTree, wanted: tuple[str, ...]) -> None:
    for name, pack in _RULE_PACKS.items():
        path = f"rules/{pack.name}"
        if (name in wanted or "all" in wanted) and not os.path.lexists(tree.absolute(path)):
            _write(tree, path, pack.read_bytes())
            say(f"Wrote {path}")


def _write_workflow(tree: WorkTree, source: str) -> None:
    if os.path.lexists(tree.absolute(workflow.PATH)):
        say(f"{workflow.PATH} exists, and is left as it is.")
        return
    _write(tree, workflow.PATH, workflow.text(source).encode())
    say(f"Wrote {workflow.PATH}. {workflow.advice(source)}".rstrip())


def _write_map(tree: WorkTree, owners: list[Commented] | None) -> None:
    starter = draft.for_repository(tree.git, owners)
    _write(tree, MAP, starter.text.encode())
    say("Wrote guards.yaml. Read it, and commit it. `guards explain` shows who owns what.")
    for line in starter.summary:
        say(f"  {line}")


def _from_codeowners(git: Git) -> list[Commented]:
    places = [Path(git.root, place) for place in codeowners.PLACES]
    found = next(filter(Path.is_file, places), None)
    if found is None:
        raise GuardsError(f"there is no CODEOWNERS file in any of: {', '.join(codeowners.PLACES)}")
    entries, notes = codeowners.convert(decode(found.read_bytes()), git.names("ls-files", "-z"))
    notes.append("The guard's own files, such as hook settings, belong to `admins` whatever CODEOWNERS says.")
    for note in [*notes, "Each owner is now a role. Give agents those roles under `roles`, or no agent holds them."]:
        say(note)
    return entries
