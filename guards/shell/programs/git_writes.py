"""The files that a git command would edit. What a checkout or a merge brings from history is not listed."""

from __future__ import annotations

import os
import shlex

from guards.core.wildcards import fits
from guards.parsing.options import Options
from guards.shell.effects import DELETE, REPLACE, UNKNOWN, Loss, Write, WriteKind
from guards.shell.programs import files, patches
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Shell, Stream, read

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
        _clean(shell, repository, options, arguments)
    elif verb in ("checkout", "restore", "reset", "switch"):
        _check_out(shell, repository, verb, options)
    elif verb in ("mv", "rm"):
        _move_or_remove(shell, repository, verb, options)
    else:
        _take_from_history(shell, repository, verb, options)


def _move_or_remove(shell: Shell, repository: GitQueries, verb: str, options: Options) -> None:
    if verb == "mv":
        for source, target in files.source_target_pairs(shell, options, "mv"):
            files.move(shell, source, target, "git mv")
    elif not options.has("--cached"):
        paths = _without_conflicts(repository, repository.files([], options.operands or [UNKNOWN]))
        if options.has("-f --force"):  # without it, git refuses to lose a change
            _record_loss(shell, "git rm -f", paths)
        _write(shell, paths, "git rm", DELETE)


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


def _record_loss(shell: Shell, why: str, paths: list[str] | None) -> None:
    """Record the loss of these files, except what the same command has stashed or committed first."""
    if not paths or shell.has_stashed:
        return
    committed = {path for commit in shell.effects.commits for path, is_taken in commit.contents().items() if is_taken}
    shell.record_loss(why, [path for path in paths if path not in committed])


def _without_conflicts(repository: GitQueries, paths: list[str] | None) -> list[str] | None:
    """Drop the paths with a merge conflict, since taking one side of a conflict is no edit."""
    unmerged = repository.ask("ls-files", "-z", "--full-name", "--unmerged", "--", ":/") if paths else None
    names = tuple("/" + row.partition("\t")[2] for row in unmerged or () if row)
    return paths and [path for path in paths if not path.endswith(names)]


def _check_out(shell: Shell, repository: GitQueries, verb: str, options: Options) -> None:
    source = options.value("-s --source")
    operands = options.operands
    if verb == "checkout" and _starts_with_revision(repository, options):
        source, *operands = operands
    if verb in ("checkout", "restore") and operands:
        _check_out_paths(shell, repository, verb, options, source, operands)
    elif options.has("--hard -f --force --discard-changes"):
        changed = repository.changed(["HEAD"], [])
        _record_loss(shell, "git reset --hard" if verb == "reset" else f"git {verb} --force", changed)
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
    if options.has("--ours --theirs -m --merge -p --patch"):
        return
    if verb == "restore" and options.has("-S --staged"):
        if not options.has("-W --worktree"):
            return
        source = source or "HEAD"
    changed = _without_conflicts(repository, _differing(repository, verb, source, pathspecs))
    _record_loss(shell, f"git {verb}", changed)
    discards = source in ("", "HEAD", "@")
    if not (discards and _head_has_changed(shell)):
        _write(shell, changed, f"git {verb}", discards=discards)


def _differing(repository: GitQueries, verb: str, source: str, pathspecs: list[str]) -> list[str] | None:
    if not source:
        return repository.changed([], pathspecs)
    # checkout leaves the files that its source does not have; restore removes them.
    keeps = ["--diff-filter=a"] if verb == "checkout" else []
    return repository.changed([repository.resolve(source) or UNKNOWN], pathspecs, *keeps)


def _clean(shell: Shell, repository: GitQueries, options: Options, arguments: list[str]) -> None:
    stashes = [run for run in shell.effects.git_runs[-9:] if run.verb == "stash"]
    if not options.has("-f --force") or any(_saves_untracked(run.arguments) for run in stashes):
        shell.mark_opaque()
        return
    first = len(shell.effects.writes)
    for path in (
        repository.files([*_clean_selection(options), "--directory", "--no-empty-directory"], options.operands) or ()
    ):
        if path.endswith("/"):
            _clean_folder(shell, repository, options, path)
        else:
            _write(shell, [path], "git clean", DELETE, discards=True)
    _record_cleaned(shell, repository, shell.effects.writes[first:], _remedy(options, arguments))


def _saves_untracked(arguments: tuple[str, ...]) -> bool:
    return Options(list(arguments), "-m --message").has("-u --include-untracked -a --all")


def _record_cleaned(shell: Shell, repository: GitQueries, writes: list[Write], remedy: str) -> None:
    for write in writes:
        write.remedy = remedy
    staged = {path for step in shell.staged[-20:] if step.is_taken for path in step.paths()}
    if paths := tuple(write.path for write in writes if write.path not in staged):
        shell.effects.losses.append(Loss(repository.cwd, "git clean", paths))


def _clean_selection(options: Options) -> list[str]:
    """Return the options with which `ls-files` lists what `clean` removes."""
    which = ["--others", *(f"--exclude={each}" for each in options.values("-e --exclude"))]
    if not options.has("-x"):
        which.append("--exclude-standard")
    if options.has("-X"):
        which.append("--ignored")
    return which


def _clean_folder(shell: Shell, repository: GitQueries, options: Options, path: str) -> None:
    if not (options.has("-d") or options.operands) or os.path.exists(path + ".git"):
        return
    spared = "".join(options.values("-e --exclude"))
    may_be_spared = spared and ("/." in path.removeprefix(repository.cwd) or os.path.basename(path[:-1]) in spared)
    if options.has("-x -X") and not may_be_spared:
        shell.write_tree(path, "git clean", DELETE)
    else:
        _write(
            shell,
            repository.files(_clean_selection(options), [f":(literal){path}"]),
            "git clean",
            DELETE,
            discards=True,
        )


def _remedy(options: Options, arguments: list[str]) -> str:
    """Return the same `git clean` command, split where an `-e` option can be inserted."""
    words = [word.replace(UNKNOWN, "") for word in arguments]
    cut = words.index("--") if "--" in words else len(words)
    tail = "".join(" " + shlex.quote(word) for word in words[cut:])
    return UNKNOWN.join((shlex.join(["git", *words[:cut]]), "!" if options.has("-X") else "", tail))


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
        if name in ("--include", "--exclude") and fits(pattern, path):
            return name == "--include"
    return not options.has("--include")
