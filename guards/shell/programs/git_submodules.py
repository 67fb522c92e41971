"""The submodules in which a git command discards work. Each is reported as the loss of its folder."""

from __future__ import annotations

import os
import shlex

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN, LossScope
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Shell

_GITLINK_MODE = "160000"
_RECURSING = ("checkout", "switch", "restore", "reset", "read-tree")


def run(shell: Shell, words: list[str]) -> None:
    """Handle `git submodule WORDS`."""
    repository = GitQueries(shell, shell.cwd)
    options = Options(words, "-j --jobs --depth --reference")
    action, *pathspecs = options.operands or [""]
    if action == "deinit" and options.has("-f --force") and (pathspecs or options.has("--all")):
        shell.record_loss("git submodule deinit --force", _submodules(repository, pathspecs), LossScope.FILES_AND_INDEX)
    elif action == "update" and options.has("-f --force"):
        _record_reset(shell, repository, "git submodule update --force", pathspecs)
    elif action == "foreach":
        argv = Options(words[words.index(action) + 1 :], stop_at_operand=True).operands
        for folder in _submodules(repository, []):
            with shell.in_directory(folder):
                shell.run_script(argv[0] if len(argv) == 1 else shlex.join(argv), UNKNOWN, [])


def apply_setting(global_options: Options, verb: str, options: Options) -> None:
    """Turn `git -c submodule.recurse=VALUE` into the option that it stands for, unless one is given."""
    if verb not in _RECURSING or options.has("--recurse-submodules --no-recurse-submodules"):
        return
    for setting in reversed(global_options.values("-c")):
        key, equals, value = setting.lower().partition("=")
        if key == "submodule.recurse":
            is_on = not equals or value in ("true", "yes", "on", "1")
            options.given.append(("--recurse-submodules" if is_on else "--no-recurse-submodules", ""))
            return


def record_recursion(shell: Shell, repository: GitQueries, why: str, options: Options, pathspecs: list[str]) -> None:
    """Record what a forced reset or checkout discards in submodules, if it recurses into them."""
    if not _has_submodules(repository) or options.has("--no-recurse-submodules"):
        return
    if options.has("--recurse-submodules") or repository.ask("config", "--bool", "submodule.recurse") == ["true\n"]:
        _record_reset(shell, repository, f"{why} --recurse-submodules", pathspecs)


def _has_submodules(repository: GitQueries) -> bool:
    return os.path.exists(f"{repository.root}/.gitmodules")


def _submodules(repository: GitQueries, pathspecs: list[str]) -> list[str]:
    """List the folders of the submodules that are checked out."""
    rows = repository.ask("ls-files", "-z", "--full-name", "--stage", "--", *pathspecs or [":/"]) or []
    names = [row.partition("\t")[2] for row in rows if row.startswith(_GITLINK_MODE)]
    return [f"{repository.root}/{name}" for name in names if os.path.exists(f"{repository.root}/{name}/.git")]


def _record_reset(shell: Shell, repository: GitQueries, why: str, pathspecs: list[str]) -> None:
    """Record the loss in each submodule that has a changed tracked file or another HEAD."""
    changed = repository.changed(["HEAD"], pathspecs, "--ignore-submodules=untracked") or []
    folders = [folder for folder in _submodules(repository, pathspecs) if folder in changed]
    shell.record_loss(why, folders, LossScope.TRACKED_FILES)
