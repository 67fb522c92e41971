"""The files that a git command would edit. What a checkout or a merge brings from history is not listed."""

from __future__ import annotations

import os

from guards.core.wildcards import wildcard_match
from guards.parsing.options import Options
from guards.shell.effects import DELETE, REPLACE, UNKNOWN, WriteKind
from guards.shell.programs import files, git_clean, git_losses, git_submodules, patches
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Checkout, Shell, Stream, read

_SEQUENCER_OPTIONS = "--abort --continue --skip --quit"


def run(shell: Shell, verb: str, options: Options, stdin: Stream, arguments: list[str]) -> None:
    if verb in ("push", "commit", "pull", "rebase") or options.has(f"--dry-run {_SEQUENCER_OPTIONS}"):
        return
    if options.has("-n") and verb in ("rm", "mv", "clean"):
        return
    repository = GitQueries(shell, shell.cwd)
    if verb in ("apply", "am"):
        _apply(shell, repository, verb, options, stdin)
    elif verb == "clean":
        git_clean.run(shell, repository, options, arguments)
    elif verb in ("checkout", "restore", "reset", "switch"):
        _check_out(shell, repository, verb, options)
    elif verb == "mv":
        _move(shell, options)
    elif verb == "rm":
        _remove(shell, repository, options)
    else:
        _take_from_history(shell, repository, verb, options)


def _move(shell: Shell, options: Options) -> None:
    for source, target in files.source_target_pairs(shell, options, "mv"):
        if options.has("-f --force") and not shell.is_directory(target) and (path := shell.path(target)):
            git_losses.record_files(shell, "git mv -f", [path])
        files.move(shell, source, target, "git mv")


def _remove(shell: Shell, repository: GitQueries, options: Options) -> None:
    pathspecs = options.operands or [UNKNOWN]
    is_forced = options.has("-f --force")
    if is_forced:
        git_losses.record_index(shell, repository, "git rm -f", pathspecs)
    if options.has("--cached"):
        return
    paths = repository.files([], pathspecs)
    if is_forced:
        git_losses.record_files(shell, "git rm -f", paths or [])
    else:  # git refuses to lose any other change
        unprotected = [*repository.in_conflict(pathspecs), *repository.assumed_unchanged(pathspecs)]
        git_losses.record_files(shell, "git rm", unprotected)
    _write(shell, _without_conflicts(repository, paths), "git rm", DELETE)


def _take_from_history(shell: Shell, repository: GitQueries, verb: str, options: Options) -> None:
    if verb == "revert":  # a squash or a pick brings other commits' work, which keeps their writers
        _write(shell, repository.of_commits(options.operands or [UNKNOWN]), "git revert")
    elif verb == "stash" and options.has("-a --all"):
        wiring = repository.files(["-o", "-i", "--exclude-standard"], [":/.claude/settings.local.json"])
        _write(shell, wiring, "git stash --all", DELETE)


def _write(shell: Shell, paths: list[str] | None, why: str, kind: WriteKind = REPLACE, discards: bool = False) -> None:
    if paths is None:
        shell.mark_opaque()
    for path in paths or ():
        if write := shell.write(path, why, kind):
            write.discards = discards


def _without_conflicts(repository: GitQueries, paths: list[str] | None) -> list[str] | None:
    """Drop the paths with a merge conflict, since taking one side of a conflict is no edit."""
    conflicts = set(repository.in_conflict([]) if paths else ())
    return paths and [path for path in paths if path not in conflicts]


def _check_out(shell: Shell, repository: GitQueries, verb: str, options: Options) -> None:
    source = options.value("-s --source")
    pathspecs = options.operands
    is_forced = options.has("--hard -f --force --discard-changes")
    if verb == "switch" or options.has("--hard") or (verb != "restore" and _starts_with_revision(repository, options)):
        source, *pathspecs = pathspecs or [""]
    if verb in ("checkout", "restore") and pathspecs:
        _check_out_paths(shell, repository, verb, options, source, pathspecs)
    elif is_forced:
        _discard_all(shell, repository, verb, options, source or "HEAD")
    elif verb == "reset" and options.has("--merge"):
        git_losses.record_merge_reset(shell, repository, "git reset --merge")
    elif verb == "reset":
        if not options.has("--soft -p --patch"):
            git_losses.record_index(shell, repository, "git reset", pathspecs)
    elif source:
        shell.checkouts.append(Checkout(repository.cwd, source, [], keeps_changes=True))


def _discard_all(shell: Shell, repository: GitQueries, verb: str, options: Options, source: str) -> None:
    why = "git reset --hard" if verb == "reset" else f"git {verb} --force"
    git_losses.record_hard_reset(shell, repository, why, options, source)
    changed = repository.changed(["HEAD"], [])
    if source != "HEAD" or not shell.effects.commits:
        shell.checkouts.append(Checkout(repository.cwd, source, []))
    if not _head_has_changed(shell) and (changed == [] or not repository.is_merging()):
        _write(shell, changed, f"git {verb}, which discards changes", discards=True)


def _starts_with_revision(repository: GitQueries, options: Options) -> bool:
    if not options.operands or options.separator == 0:
        return False
    first = options.operands[0]
    if options.separator or first == "-" or options.has("-b -B") or repository.resolve(first):
        return True
    return not repository.files([], [first])  # a branch that only the remote has


def _head_has_changed(shell: Shell) -> bool:
    """Whether an earlier part of the command has committed or changed HEAD."""
    return shell.effects.moves_history or bool(shell.effects.commits)


def _check_out_paths(
    shell: Shell, repository: GitQueries, verb: str, options: Options, source: str, pathspecs: list[str]
) -> None:
    if options.has("-p --patch"):
        return
    if options.has("--ours --theirs -m --merge"):
        git_losses.record_files(shell, f"git {verb}", repository.changed([], pathspecs) or [])
        return
    unstages = options.has("-S --staged") if verb == "restore" else bool(source)
    if unstages:
        git_losses.record_index(shell, repository, f"git {verb}", pathspecs)
    if verb == "restore" and unstages:
        if not options.has("-W --worktree"):
            return
        source = source or "HEAD"
    differing = _differing(repository, verb, source, pathspecs)
    changed = _without_conflicts(repository, differing)
    overwritten = differing if source else changed  # the index has no one version of a file in conflict
    git_losses.record_files(shell, f"git {verb}", [*(overwritten or ()), *repository.assumed_unchanged(pathspecs)])
    git_submodules.record_recursion(shell, repository, f"git {verb}", options, pathspecs)
    shell.checkouts.append(Checkout(repository.cwd, source, pathspecs))
    discards = source in ("", "HEAD", "@")
    if not (discards and _head_has_changed(shell)):
        _write(shell, changed, f"git {verb}", discards=discards)


def _differing(repository: GitQueries, verb: str, source: str, pathspecs: list[str]) -> list[str] | None:
    if not source:
        return repository.changed([], pathspecs)
    # checkout leaves the files that its source does not have; restore removes them.
    keeps = ["--diff-filter=a"] if verb == "checkout" else []
    return repository.changed([repository.resolve(source) or UNKNOWN], pathspecs, *keeps)


def _apply(shell: Shell, repository: GitQueries, verb: str, options: Options, stdin: Stream) -> None:
    if options.has("--check --stat --numstat --summary --cached") and not options.has("--apply"):
        return
    text = "".join(read(stdin) if each == "-" else shell.read_text(each) for each in options.operands or ["-"])
    if UNKNOWN in text or not repository.root:
        shell.mark_opaque()
    for patched in patches.files_in(text):
        for path in _patched_paths(patched, options, repository.root):
            shell.write(path, f"git {verb}", REPLACE)


def _patched_paths(patched: patches.Patched, options: Options, root: str | None) -> list[str]:
    paths = []
    names = [patched.old, patched.new] if patched.is_git else [patched.new or patched.old]
    for name in filter(None, names):
        strip = options.value("-p", "1" if "/" in name else "0")
        path = os.path.join(options.value("--directory"), patches.stripped(name, strip))
        if _is_included(options, path):
            paths.append(f"{root}/{path}" if patched.is_git and root else path)
    return paths


def _is_included(options: Options, path: str) -> bool:
    for name, pattern in options.given:
        if name in ("--include", "--exclude") and wildcard_match(pattern, path):
            return name == "--include"
    return not options.has("--include")
