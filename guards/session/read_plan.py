"""Adds to a call's plan the restricted files whose content the call would show to the model."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from guards.core import secret_values
from guards.core.actions import FileRead
from guards.core.errors import BrokenMapError
from guards.core.patterns import any_file_in, file_or_folder
from guards.core.shown import Search, Shown
from guards.core.text import join_limited, shell_quote
from guards.session import hidden_files, targets
from guards.session.event import ToolKind
from guards.session.plan import CallPlan, RepoPlan
from guards.system import trees
from guards.tracking.policy_lookup import GuardedRepo

# The PowerShell reader does not follow pipes. After these, what Get-Content reads is probably not printed.
_POWERSHELL_CONSUMES = re.compile(r"(?i)foreach|%\s*\{|\$\w+\s*=|out-null|out-file|set-content|measure|(?<!2)>")


def add_restricted_reads(plan: CallPlan) -> None:
    """Add a `FileRead` for each file that the call would show to a role that may not read it."""
    restricting = [part for part in plan.parts.values() if part.repo.policy.read_restrictions]
    if not restricting:
        return
    if plan.call.kind is ToolKind.READ:
        for part in restricting:
            _add_read_tool(plan, part)
    for shown in [*plan.call.shown, *_shown_by_command(plan, restricting)]:
        if not shown.is_incidental or any(_names_hidden_file(part, shown.path) for part in restricting):
            with suppress(BrokenMapError):
                _add_shown(plan, shown._replace(path=plan.session.absolute_path(shown.path)))


def _add_read_tool(plan: CallPlan, part: RepoPlan) -> None:
    hidden = [path for path in part.reads if _is_hidden(part, path)]
    part.actions += [read_of(part.repo, part.role, path) for path in hidden]
    if not hidden and plan.session.origin.capabilities.masks_output:
        _add_copied_secrets(plan, part)


def _shown_by_command(plan: CallPlan, parts: list[RepoPlan]) -> list[Shown]:
    if plan.effects is None:
        return []
    if plan.effects.is_powershell:
        return [] if _POWERSHELL_CONSUMES.search(plan.call.command) else list(map(Shown, plan.effects.reads))
    from guards.shell import shown_files  # with the shell analyser, which a file tool's hook does not need

    def is_restricted(path: str) -> bool:
        spellings = (path, os.path.realpath(path), any_file_in(path))
        return any(_names_hidden_file(part, each) for each in spellings for part in parts)

    if not shown_files.is_worth_tracing(plan.call.command, plan.effects, is_restricted):
        return []
    return shown_files.find_shown(plan.call.command, plan.session.cwd, plan.session.invocation.environ)


def _names_hidden_file(part: RepoPlan, path: str) -> bool:
    """Whether the role may not read the path.

    It is quicker than `targets.locate`, for the thousands of paths that `find` or git may list.
    """
    spellings = [os.path.normpath(path), *([os.path.realpath(path)] if os.path.islink(path) else [])]
    return any(_is_hidden(part, each.removeprefix(part.repo.root + "/")) for each in spellings)


def read_of(repo: GuardedRepo, role: str, path: str, next_step: str = "") -> FileRead:
    """Describe a read. For an env file that includes its key names, which are usually what the agent wanted."""
    text = hidden_files.read_text(repo.tree.absolute(path)) if _is_env_file(path) else ""
    return FileRead(role, path, hidden_files.is_granted(repo, path), tuple(secret_values.parse_env(text)), next_step)


def _is_hidden(part: RepoPlan, path: str) -> bool:
    return part.repo.policy.hides(path, part.role)


def _is_env_file(path: str) -> bool:
    return secret_values.is_env_file(os.path.basename(path))


def _add_shown(plan: CallPlan, shown: Shown) -> None:
    """Add the reads behind one printed file or searched folder."""
    is_folder = os.path.isdir(shown.path)
    for repo, path in targets.locate(plan.session.policies, any_file_in(shown.path) if is_folder else shown.path):
        if not repo.policy.read_restrictions:
            continue
        part = plan.part_for(repo)
        if not _is_hidden(part, path):
            if is_folder and shown.search:
                part.actions += _search_hits(plan, part, file_or_folder(path), shown.search)
        elif shown.is_incidental and shown.search:
            part.actions += _reads_by_search(plan, part, [path], shown.search)
        elif not (shown.only_keys and _is_env_file(path)):
            part.actions.append(read_of(repo, part.role, path, _how_to_omit(part, path) if shown.is_incidental else ""))


def _search_hits(plan: CallPlan, part: RepoPlan, folder: str, search: Search) -> Iterator[FileRead]:
    """Yield the hidden files below `folder` from which a recursive search would print a line."""
    opened = [
        path
        for path, is_ignored in hidden_files.list_restricted(part.repo).items()
        if path.startswith(folder) and _is_hidden(part, path) and search.opens(path.removeprefix(folder), is_ignored)
    ]
    return _reads_by_search(plan, part, opened, search)


def _reads_by_search(plan: CallPlan, part: RepoPlan, paths: list[str], search: Search) -> Iterator[FileRead]:
    # Searching a project for a variable's name is everyday work, so it passes where the values will be masked.
    is_masked = plan.session.origin.capabilities.masks_output and plan.effects is not None and plan.effects.read_only
    for path in paths:
        if is_masked and _is_env_file(path) and hidden_files.is_withheld(part.repo, path, part.role):
            continue
        if search.prints_from(path, hidden_files.read_text(part.repo.tree.absolute(path))):
            yield read_of(part.repo, part.role, path, _how_to_omit(part, path))


def _how_to_omit(part: RepoPlan, path: str) -> str:
    """Return advice on running the same search without a file, or without its outermost hidden folder."""
    folder, name = os.path.split(path)
    option = "--exclude"
    while folder and _is_hidden(part, any_file_in(folder)):
        folder, name = os.path.split(folder)
        option = "--exclude-dir"
    return (
        f"Next: name narrower paths, or leave it out: `{option}={shell_quote(name)}` for grep, the glob `!{name}` "
        f"for ripgrep and search tools, `-- {shell_quote(':(top,exclude)' + os.path.join(folder, name))}` for git."
    )


def _add_copied_secrets(plan: CallPlan, part: RepoPlan) -> None:
    """Catch a read tool that opens a log or a copy with a secret in it.

    Masking a read tool's output would take a second hook on every read, which would double its cost.
    """
    for name in plan.call.reads:
        full = plan.session.absolute_path(name)
        found = hidden_files.secrets_in(hidden_files.read_text(full), part.repo, part.role, max_age=math.inf)
        for source, secrets in found.items():
            # A development password often appears in a committed compose file too.
            if any(secret.looks_random for secret in secrets) or not _is_tracked(part, full):
                keys = join_limited(list(dict.fromkeys(secret.name for secret in secrets)))
                step = f"Next: {name} holds its {keys}. Print that file with `cat`, whose output Guards masks."
                part.actions.append(FileRead(part.role, source, next_step=step))


def _is_tracked(part: RepoPlan, path: str) -> bool:
    relative = os.path.relpath(os.path.realpath(path), part.repo.root)
    return not relative.startswith("../") and bool(trees.tracked_among(part.repo.tree.git, {relative}))
