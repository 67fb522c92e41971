"""Finds the generators and formatters that a repository's own commit hooks run, for `via` and `formatters`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import yaml

from guards.core.actions import Program
from guards.install import hooks_path
from guards.session.plan import program_of
from guards.shell import analysis
from guards.system.hook_scripts import DISPLACED_SUFFIX, is_shim, read_script
from guards.system.worktree import WorkTree
from guards.tracking import actor
from guards.tracking import tracker as trackers
from guards.tracking.policy_lookup import GuardedRepo

MAX_COMMANDS = 200

_LEFTHOOK_FILES = ("lefthook*.y*ml", ".lefthook*.y*ml", ".config/lefthook*.y*ml")
_LINT_STAGED_FILES = (".lintstagedrc*", "lint-staged.config.*")
_JS_STRING = r"""(["'`])(.+?)\1"""
_STAGED_FILES = " FILE"  # runners append the staged files to a command, unless they are told not to


def add_to_running_calls(repo: GuardedRepo) -> None:
    """Make those programs suspects of the call that commits. Call it after the gate, before the other hooks run."""
    policy = repo.policy
    patterns = [*policy.formatters, *(pattern for owner in policy.owners for pattern in owner.via)]
    commands = _hook_commands(repo.tree)[:MAX_COMMANDS] if patterns else []
    effects = [analysis.analyse(command, repo.root, repo.tree.invocation.environ) for command in commands]
    programs = [program_of(command) for each in effects for command in each.commands]
    listed = [program for program in programs if program.is_one_of(patterns)]
    if not listed:
        return
    with trackers.locked(repo.tree) as tracker:
        for call in actor.running_calls(tracker):
            # The hooks run more than these, so a formatter excuses only what looks like formatting.
            call.opaque = list(dict.fromkeys([*call.opaque, *listed, Program()]))


def _hook_commands(tree: WorkTree) -> list[str]:
    """Return the project's pre-commit scripts, and the commands in the settings of the runners that they start."""
    root = Path(tree.root)
    folders = [hooks_path.default_folder(tree), Path(f"{hooks_path.default_folder(tree)}{DISPLACED_SUFFIX}")]
    if project_path := hooks_path.project_setting(tree):
        folders = [root / project_path, root / project_path.removesuffix("/_")]  # husky's stubs are in .husky/_
    texts = dict.fromkeys(read_script(folder / "pre-commit") for folder in folders)
    scripts = [text for text in texts if text and not is_shim(text)]
    if not scripts:
        return []
    entries = [*_pre_commit_entries(root), *_lint_staged_entries(root)]
    return [*scripts, *_lefthook_commands(root), *entries, *(entry + _STAGED_FILES for entry in entries)]


def _pre_commit_entries(root: Path) -> Iterator[str]:
    """Yield each hook's command. That of a remote hook is not in the file, but its id is like `ruff-format`."""
    for hook in _mappings(_load(root / hooks_path.PRE_COMMIT_CONFIG)):
        arguments = hook.get("args")
        suffix = " " + shlex.join(map(str, arguments)) if isinstance(arguments, list) else ""
        if "entry" in hook:
            yield f"{hook['entry']}{suffix}"
        elif "id" in hook:
            yield f"{hook['id']}{suffix}"
            yield f"{str(hook['id']).replace('-', ' ', 1)}{suffix}"


def _lefthook_commands(root: Path) -> Iterator[str]:
    for path in (path for pattern in _LEFTHOOK_FILES for path in root.glob(pattern)):
        jobs = _mappings(_member(_load(path), "pre-commit"))
        yield from (str(job["run"]) for job in jobs if "run" in job)


def _lint_staged_entries(root: Path) -> Iterator[str]:
    settings = [_member(_load(root / "package.json"), "lint-staged")]
    for path in (path for pattern in _LINT_STAGED_FILES for path in root.glob(pattern)):
        if path.suffix.endswith(("js", "ts")):  # a program, which is never run
            yield from (text for _, text in re.findall(_JS_STRING, read_script(path)))
        else:
            settings.append(_load(path))
    for by_glob in _mappings(settings):
        for commands in by_glob.values():
            yield from map(str, commands if isinstance(commands, list) else [commands])


def _load(path: Path) -> object:
    """Read YAML or JSON. A file that cannot be read names no command: its runner will fail too."""
    try:
        return yaml.safe_load(read_script(path).replace("\t", " "))
    except (yaml.YAMLError, ValueError):
        return None


def _member(value: object, key: str) -> object:
    return value.get(key) if isinstance(value, dict) else None


def _mappings(value: object) -> Iterator[dict[object, object]]:
    """Yield every mapping in a document, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _mappings(item)
