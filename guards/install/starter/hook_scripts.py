"""Finds what agent hooks and git hooks run: the repository's own scripts, and the settings that name them."""

from __future__ import annotations

import posixpath
import re

from guards.install.starter import tasks
from guards.install.starter.inventory import Inventory, anchored, as_folders

_HOST_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".qwen/settings.json",
)
_RUNNER_SETTINGS = ("/.pre-commit-config.y*ml", "/{.,}lefthook.y*ml")
# These say what runs at a commit. The settings of pre-commit, lefthook and husky are already among Guards' own files.
_COMMIT_SETTINGS = """
    .lintstagedrc* lint-staged.config.* {.,}nano-staged.* /{.,}simple-git-hooks.* /.huskyrc* /husky.config.*
    /.overcommit.yml /captainhook.json /grumphp.y*ml /hk.pkl
""".split()
_PACKAGE_SECTIONS = ("lint-staged", "nano-staged", "simple-git-hooks")
_HOOK_FOLDERS = (".claude/hooks", ".codex/hooks", ".cursor/hooks", ".gemini/hooks", ".githooks", ".git-hooks")
_JSON_COMMAND = re.compile(r'"(?:command|bash)"\s*:\s*"((?:\\.|[^"\\])*)"')
_YAML_COMMAND = re.compile(r"(?m)^[ -]*(?:entry|run):(.*)")
_SCRIPT = re.compile(r"\.(?:sh|bash|zsh|ps1|py|rb|pl|php|[cm]?[jt]s)$")
# A hook may run the product itself, or its tests. Those are everyday work.
_PRODUCT_CODE = re.compile(r"(?:^|/)(?:src|lib|tests?)/|^manage\.py$|\.config\.\w+$")


def patterns(inventory: Inventory) -> list[str]:
    """Return patterns for hook folders, the settings of commit tools, and the scripts that either runs."""
    folders = inventory.folders_named(*_HOOK_FOLDERS)
    inside = tuple(folder + "/" for folder in [*folders, ".husky", ".github/hooks"])
    scripts = [path for path in _named_files(inventory) if _is_script(inventory, path)]
    scripts += inventory.matching(*_COMMIT_SETTINGS)
    return [*as_folders(folders), *anchored(path for path in scripts if not path.startswith(inside))]


def _commands(inventory: Inventory) -> list[str]:
    commands = []
    for path in [*_HOST_SETTINGS, *inventory.matching("/.{github,grok}/hooks/*.json")]:
        commands += _JSON_COMMAND.findall(inventory.text(path))
    for path in inventory.matching(*_RUNNER_SETTINGS):
        commands += _YAML_COMMAND.findall(inventory.text(path))
    for path in inventory.matching("/.husky/*", "/.githooks/*", "!/.husky/_/", *_COMMIT_SETTINGS):
        commands += re.findall(r"(?m)^[^#\n]+", inventory.text(path))
    commands += [str(tasks.package_section(inventory, "package.json", key)) for key in _PACKAGE_SECTIONS]
    return commands


def _named_files(inventory: Inventory) -> set[str]:
    """Return the files that hook commands name, also after a variable, as in `"$CLAUDE_PROJECT_DIR"/check.sh`."""
    text = re.sub(r"\$\w+", " ", "\n".join(_commands(inventory)))
    words = [*re.findall(r"[\w./@+-]+", text), *re.findall(r"[\w./@+ -]+", text)]
    named = {posixpath.normpath(word.strip()).lstrip("/").removeprefix("../") for word in words}
    return named.intersection(inventory.paths)


def _is_script(inventory: Inventory, path: str) -> bool:
    if _PRODUCT_CODE.search(path) and "hook" not in path:
        return False
    return bool(_SCRIPT.search(path)) or inventory.text(path, 2) == "#!"
