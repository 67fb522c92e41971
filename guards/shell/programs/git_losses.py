"""The uncommitted work that git commands destroy. These are candidates: the caller finds out whose work they are."""

from __future__ import annotations

import os

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN, Loss, LossScope
from guards.shell.programs import git_submodules
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Shell, Stream, read

# What an unfinished operation leaves in the git directory. Without it, `--abort` and `--skip` fail.
_UNFINISHED = {
    "merge": ("MERGE_HEAD",),
    "cherry-pick": ("CHERRY_PICK_HEAD", "sequencer"),
    "revert": ("REVERT_HEAD", "sequencer"),
    "rebase": ("rebase-merge", "rebase-apply"),
    "am": ("rebase-apply",),
}


def record(shell: Shell, verb: str, options: Options, stdin: Stream) -> None:
    """Record the losses of aborts and of plumbing commands. `git_writes` records those of the others."""
    if verb in _UNFINISHED and options.has("--abort --skip"):
        _abort(shell, GitQueries(shell, shell.cwd), verb, options)
    elif verb == "read-tree" and not options.has("--prefix -n --dry-run --index-output"):
        _read_tree(shell, GitQueries(shell, shell.cwd), options)
    elif verb == "checkout-index" and options.has("-f --force") and not options.has("--prefix --temp -n"):
        _checkout_index(shell, GitQueries(shell, shell.cwd), options, stdin)


def _abort(shell: Shell, repository: GitQueries, verb: str, options: Options) -> None:
    git_dir = repository.git_dir()
    if not any(os.path.exists(f"{git_dir}/{name}") or repository.resolve(name) for name in _UNFINISHED[verb]):
        return
    why = f"git {verb} {'--abort' if options.has('--abort') else '--skip'}"
    if verb == "rebase":
        record_hard_reset(shell, repository, why, options, "HEAD")
    else:
        record_merge_reset(shell, repository, why)


def _read_tree(shell: Shell, repository: GitQueries, options: Options) -> None:
    if len(options.operands) != 1:
        return
    if not options.has("-u"):
        record_index(shell, repository, "git read-tree", [])
    elif options.has("--reset"):
        record_hard_reset(shell, repository, "git read-tree --reset -u", options, options.operand(0))
    else:
        record_merge_reset(shell, repository, "git read-tree -m -u")


def _checkout_index(shell: Shell, repository: GitQueries, options: Options, stdin: Stream) -> None:
    names = read(stdin).splitlines() if options.has("--stdin") else options.operands
    if pathspecs := ["."] if options.has("-a --all") else names:
        paths = [*(repository.changed([], pathspecs) or ()), *repository.assumed_unchanged(pathspecs)]
        record_files(shell, "git checkout-index --force", paths)


def record_hard_reset(shell: Shell, repository: GitQueries, why: str, options: Options, source: str) -> None:
    """Record the loss of every change to a tracked file, and of the untracked files that `source` has too."""
    paths = [*(repository.changed(["HEAD"], []) or ()), *repository.assumed_unchanged([]), *_newly_staged(shell)]
    if source != "HEAD":
        paths += repository.changed(["HEAD", repository.resolve(source) or UNKNOWN], [], "--diff-filter=A") or ()
    record_files(shell, why, paths)
    record_index(shell, repository, why, [])
    git_submodules.record_recursion(shell, repository, why, options, [])


def record_merge_reset(shell: Shell, repository: GitQueries, why: str) -> None:
    """Record the loss of what is staged or in conflict. Git keeps an unstaged change, or else refuses."""
    unstaged = set(repository.changed([], []) or ())
    staged = [path for path in repository.changed(["HEAD"], [], "--cached") or () if path not in unstaged]
    record_files(shell, why, [*staged, *repository.in_conflict([]), *_newly_staged(shell)])


def record_files(shell: Shell, why: str, paths: list[str]) -> None:
    shell.record_loss(why, _unsaved(shell, paths), LossScope.FILES_AND_INDEX)


def record_index(shell: Shell, repository: GitQueries, why: str, pathspecs: list[str]) -> None:
    """Record the staged versions that neither HEAD nor the work tree has, when a command resets their entries."""
    staged = repository.changed(["HEAD"], pathspecs, "--cached", "--diff-filter=AMT", "--ita-invisible-in-index")
    if staged := _unsaved(shell, staged or []):
        edited = {*(repository.changed([], pathspecs) or ()), *shell.disk.pending}
        lost = tuple(path for path in staged if path in edited)
        if lost and not repository.is_merging():  # a merge stages its own results
            shell.effects.losses.append(Loss(repository.cwd, why, staged=lost, scope=LossScope.FILES_AND_INDEX))


def _newly_staged(shell: Shell) -> list[str]:
    """Return the paths that an earlier part of the command has staged."""
    is_staged = {path: step.is_taken for step in shell.staged[-20:] for path in step.paths()}
    return [path for path in is_staged if is_staged[path]]


def _unsaved(shell: Shell, paths: list[str]) -> list[str]:
    """Drop the paths that an earlier part of the command has stashed or committed."""
    if not paths or shell.has_stashed:
        return []
    committed = {path for commit in shell.effects.commits for path, is_taken in commit.contents().items() if is_taken}
    return [path for path in dict.fromkeys(paths) if path not in committed]
