"""Adds Guards to a hook runner's configuration, so that it also runs while the runner has displaced its shims."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from guards.core.own_files import GIT_HOOKS
from guards.core.text import decode
from guards.hosts.launch import Launch
from guards.install import shims, yaml_edit
from guards.install.file_edits import FileEdits
from guards.install.hooks_path import PRE_COMMIT_CONFIG
from guards.system import hook_scripts
from guards.system.hook_scripts import LEGACY_SUFFIX, is_shim, read_script
from guards.system.worktree import WorkTree

_RUNNERS = frozenset(("pre-commit", "prek", "lefthook", "husky", "simple-git-hooks"))
_PRE_COMMIT_LINES = [
    "- repo: local",
    "  hooks:",
    "    - id: guards",
    "      name: guards",
    "      entry: sh -c 'command -v guards >/dev/null || exit 0; exec guards hook pre-commit'",
    "      language: system",
    "      stages: [pre-commit]",
    "      always_run: true",
    "      pass_filenames: false",
    "      verbose: true",
]
_LEFTHOOK_STEMS = ("lefthook", ".lefthook", ".config/lefthook")
_LOCAL = "-local"
_YAML = (".yml", ".yaml")
_SCRIPT = "guards.sh"
_OUR_ENTRY = re.compile(r"(?m)^[^#\n]*(\bid: guards\b|(?<![\w-])guards\.sh\W?:)")
# Guards 0.1 put these into husky's scripts.
_HUSKY_LINES = re.compile(r"#\s*guards install: begin\s*\n.*?#\s*guards install: end[ \t]*\n?", re.DOTALL)


def install(edits: FileEdits, launch: Launch) -> None:
    _add_to_lefthook(edits, launch)
    # pre-commit refuses to run while its configuration has unstaged changes, so a personal install leaves that alone.
    if launch.shared and (edits.root / PRE_COMMIT_CONFIG).exists():
        edits.edit(edits.root / PRE_COMMIT_CONFIG, _with_pre_commit_hook)


def _with_pre_commit_hook(text: str) -> str:
    if re.search(r"id: guards\b(?!-)", text):
        return text
    return yaml_edit.insert_marked(text, ["repos"], _PRE_COMMIT_LINES)


def _lefthook_files(ending: str = "", suffixes: tuple[str, ...] = _YAML) -> list[str]:
    return [stem + ending + suffix for stem in _LEFTHOOK_STEMS for suffix in suffixes]


def _add_to_lefthook(edits: FileEdits, launch: Launch) -> None:
    """Add Guards as scripts, because lefthook skips commands when a push or a commit has no matching files."""
    names = [*_lefthook_files(), *_lefthook_files(suffixes=(".toml", ".json"))]
    found = next((name for name in names if (edits.root / name).exists()), None)
    if found is None:
        return
    stem, suffix = os.path.splitext(found)
    ending = "" if launch.shared and suffix in _YAML else _LOCAL
    settings = stem + ending + (suffix if suffix in _YAML else ".yml")  # it joins a configuration in any format
    for name in GIT_HOOKS:
        edits.edit(edits.root / settings, partial(_with_script, name))
        script = edits.root / f".lefthook{ending}/{name}/{_SCRIPT}"
        is_portable = launch.shared or edits.would_be_committed(edits.relative(script))
        edits.write(script, shims.runner_script(replace(launch, shared=is_portable), name), executable=True)
    if ending:
        edits.exclude(settings)
        edits.exclude(f".lefthook{_LOCAL}/")


def _section(text: str, name: str) -> str:
    found = re.search(rf"(?m)^{name}:.*\n(?:[ \t#].*\n|\n)*", text + "\n")
    return found[0] if found else ""


def _with_script(name: str, text: str) -> str:
    if _SCRIPT in _section(text, name):
        return text
    lines = [f"{_SCRIPT}:", "  runner: sh"]
    if name == "pre-push":
        lines.append("  use_stdin: true")
    return yaml_edit.insert_marked(text, [name, "scripts"], lines)


def uninstall(edits: FileEdits) -> None:
    root = edits.root
    for name in [PRE_COMMIT_CONFIG, *_lefthook_files(), *_lefthook_files(_LOCAL)]:
        edits.revert(root / name, yaml_edit.remove_marked)
        edits.stop_excluding(name)
        if name not in edits.kept and _OUR_ENTRY.search(decode(edits.read(root / name) or b"")):
            edits.notes.append(f"{name} still runs Guards, by an entry without Guards' marks. Remove it by hand.")
    edits.stop_excluding(f".lefthook{_LOCAL}/")
    for name in GIT_HOOKS:
        edits.revert(root / ".husky" / name, partial(_HUSKY_LINES.sub, ""))
        for path in root.glob(f".lefthook*/{name}/{_SCRIPT}"):
            edits.revert(path, lambda text: "" if is_shim(text) else text)


def find_shim(tree: WorkTree, folder: str, name: str) -> Path | None:
    """Return the script of Guards' that git runs for a hook in `folder`, directly or through a runner."""
    hook = Path(folder, name)
    if not os.access(hook, os.X_OK):
        return None
    if hook_scripts.runs_legacy(read_script(hook)):
        hook = hook.with_name(name + LEGACY_SUFFIX)
    elif hook_scripts.is_lefthooks(read_script(hook)):
        hook = _find_lefthook_script(Path(tree.root), name) or hook
    return hook if is_shim(read_script(hook)) and os.access(hook, os.X_OK) else None


def conflicting_runners(root: Path) -> frozenset[str]:
    """Return the runners whose own install may stop the default hooks folder from running Guards."""
    if all(_find_lefthook_script(root, name) for name in GIT_HOOKS):
        return _RUNNERS - {"lefthook"}
    return _RUNNERS


def _find_lefthook_script(root: Path, name: str) -> Path | None:
    """Return our lefthook script, or None if it is missing or a skip rule could bypass it."""
    settings = [read_script(root / each) for each in [*_lefthook_files(), *_lefthook_files(_LOCAL)]]
    sections = "".join(_section(text, name) for text in settings)
    others = "".join(read_script(root / each) for each in _lefthook_files(suffixes=(".toml", ".json")))
    if _SCRIPT not in sections or re.search(r"\b(skip|only)\b\"?\s*[:=]", sections + others):
        return None
    return next(root.glob(f".lefthook*/{name}/{_SCRIPT}"), None)
