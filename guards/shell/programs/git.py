"""git: which commands change files, make commits, or switch the hooks off."""

from __future__ import annotations

import shlex

from guards.core.command_forms import VALUE_OPTIONS
from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN, GitCommit, GitPush, GitRun, Staging
from guards.shell.programs import (
    git_evasions,
    git_losses,
    git_outputs,
    git_queries,
    git_stashes,
    git_submodules,
    git_writes,
)
from guards.shell.programs.delegation import add_spellings
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Shell, Stream, read
from guards.system.worktree import root_of

# They change no file of the work tree, and nothing that wires Guards.
_READ_ONLY = frozenset(
    "status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file describe shortlog branch "
    "tag remote fetch reflog merge-base name-rev for-each-ref show-ref symbolic-ref check-ignore check-attr version "
    "help diff-tree diff-index diff-files whatchanged count-objects fsck hash-object cherry range-diff var notes "
    "annotate show-branch merge-tree add stage config archive format-patch".split()
)
_COMMITS = ("commit", "merge", "revert", "cherry-pick", "rebase", "pull", "am")
_MOVES_HISTORY = ("checkout", "switch", "reset", "stash", "restore", *_COMMITS[1:])
_QUERIES = ("rev-parse", "ls-files", "diff", "grep", "archive", "show", "format-patch", "status", "branch")
# With one of these, even a read-only command starts another program.
_EXEC_OPTIONS = "--exec -O --open-files-in-pager --ext-diff --textconv --filters --upload-pack --receive-pack --web"
_ANALYSED = ("rm", "mv", "clean", "apply", "push", "commit", *_MOVES_HISTORY)


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    global_options = Options(arguments, VALUE_OPTIONS["git"], stop_at_operand=True)
    _change_directory(shell, global_options)
    verb, *words = global_options.operands or ["version"]
    if alias := _alias(shell, global_options, verb):
        return _run_alias(shell, alias, global_options, stdin)
    if verb == "cherry-pick" and "--stdin" in words:
        words = [word for word in words if word != "--stdin"] + read(stdin).split()
    options = _options(shell, verb, words, stdin)
    if options.has("--help"):
        return None
    git_evasions.record(shell, global_options, verb, options, runs_hooks=verb in (*_COMMITS, "push"))
    if _uses_other_repository(shell, global_options):
        shell.cwd = None
    shell.effects.git_runs.append(GitRun(shell.cwd, verb, tuple(words)))
    _record_uncertainty(shell, verb, options)
    git_submodules.apply_setting(global_options, verb, options)
    git_stashes.record(shell, verb, options)
    git_losses.record(shell, verb, options, stdin)
    git_outputs.write(shell, verb, options)
    if verb in _ANALYSED:
        git_writes.run(shell, verb, options, stdin, arguments)
    if verb == "submodule":
        git_submodules.run(shell, words)
    if verb == "push":
        _record_push(shell, options, words)
    _record_history(shell, verb, options)
    return _output(shell, verb, options, words)


def _change_directory(shell: Shell, global_options: Options) -> None:
    for folder in global_options.values("-C"):
        shell.cwd = shell.path(folder or ".")
    if shell.cwd:
        shell.effects.directories.append(shell.cwd)
    if global_options.has("-c --config-env --exec-path -p --paginate"):  # these may start a pager or a filter
        shell.effects.needs_after_check = True


def _run_alias(shell: Shell, alias: str, global_options: Options, stdin: Stream) -> Stream:
    settings = [word for setting in global_options.values("-c") for word in ("-c", setting)]
    code = f"git {shlex.join(settings)} {alias}"
    if alias.startswith("!"):  # git runs it at the top of the work tree
        code = alias.removeprefix("!")
        shell.mark_opaque()
        shell.cwd = root_of(shell.cwd) if shell.cwd else None
    if shell.task_stack.count("a git alias") > 5:  # git refuses a loop of aliases
        return UNKNOWN
    shell.task_stack.append("a git alias")
    output = shell.run_script(code + ' "$@"', stdin, ["git", *global_options.operands[1:]])
    shell.task_stack.pop()
    return output


def _options(shell: Shell, verb: str, words: list[str], stdin: Stream) -> Options:
    options = Options(words, VALUE_OPTIONS.get(f"git {verb}", "") + " --output --pathspec-from-file")
    for source in options.values("--pathspec-from-file"):
        options.separator = len(options.operands)
        options.operands += (read(stdin) if source == "-" else shell.read_text(source)).splitlines()
    return options


def _uses_other_repository(shell: Shell, global_options: Options) -> bool:
    if global_options.value("--git-dir", ".git") != ".git" or global_options.value("--work-tree", ".") != ".":
        return True
    return "GIT_DIR" in shell.variables or "GIT_WORK_TREE" in shell.variables


def _only_shows_stashes(verb: str, options: Options) -> bool:
    return verb == "stash" and options.operand(0) in ("list", "show")


def _record_uncertainty(shell: Shell, verb: str, options: Options) -> None:
    if (verb not in _READ_ONLY and verb not in _ANALYSED) or options.has(_EXEC_OPTIONS):
        shell.mark_opaque()
    if verb in _ANALYSED and not _only_shows_stashes(verb, options):
        shell.effects.needs_after_check = True
    if verb == "rebase":
        for code in options.values("-x --exec"):
            shell.mark_opaque()
            shell.run_script(code, UNKNOWN, [])


def _alias(shell: Shell, global_options: Options, verb: str) -> str:
    if verb in _READ_ONLY or verb in _ANALYSED or verb in ("init", "submodule", "bisect", "lfs", "clone", "worktree"):
        return ""
    key = f"alias.{verb}"
    for setting in reversed(global_options.values("-c")):
        if setting.startswith(key + "="):
            return setting.removeprefix(key + "=")
    return "".join(GitQueries(shell, shell.cwd).ask("config", "-z", "--get", key) or ())


def _output(shell: Shell, verb: str, options: Options, words: list[str]) -> Stream | None:
    cwd = shell.cwd
    if verb == "stash" and options.operand(0) == "show" and options.has("-p"):
        stash = options.operand(1) or "stash"
        return lambda: git_queries.output(shell, cwd, "diff", Options([f"{stash}^", stash]))
    if git_queries.lists_commits(verb, words):
        return lambda: git_queries.commit_ids(shell, cwd, verb, words)
    if verb in _QUERIES:
        return lambda: git_queries.output(shell, cwd, verb, options)
    return None


def _record_push(shell: Shell, options: Options, words: list[str]) -> None:
    shell.effects.invokes_push = True
    if not options.has("-n --dry-run"):
        shell.effects.git_pushes.append(GitPush(shell.cwd, None if UNKNOWN in "".join(words) else tuple(words)))
    is_forced = options.has("-f --force --force-with-lease") and not options.has("--tags")
    if is_forced and options.operands[1:] in ([], ["HEAD"]) and shell.current_command:
        # Spell out the branch, so that the pattern `git push --force main` also matches a bare `git push -f` there.
        remote = [] if options.operands else ["origin"]
        add_spellings(shell.current_command, [("git", "push", *words, *remote, _current_branch(shell))])


def _current_branch(shell: Shell) -> str:
    """Return the branch that the command has last switched to, or else the one that is checked out."""
    for earlier in reversed(shell.effects.git_runs):
        if earlier.cwd == shell.cwd and earlier.verb in ("switch", "checkout"):
            options = Options(list(earlier.arguments), "-b -B -c -C --create --orphan")
            if options.separator is None:
                return options.value("-b -B -c -C --create --orphan", options.operand(0))
    return "".join(GitQueries(shell, shell.cwd).ask("branch", "--show-current") or ()).strip()


def _record_history(shell: Shell, verb: str, options: Options) -> None:
    rewrites = verb == "history" and options.operand(0) in ("fixup", "reword", "split")
    if verb in ("add", "stage", "rm", "mv", "restore", "reset"):
        shell.staged += _staging(shell, verb, options)
    if rewrites or (verb in _MOVES_HISTORY and not _only_shows_stashes(verb, options)):
        shell.effects.moves_history = True
        shell.has_unknown_files = True
    if (rewrites or verb in _COMMITS) and not options.has("--dry-run --abort --quit"):
        if verb == "commit":
            shell.staged += _staging_of_commit(shell, options)
        shell.effects.commits.append(GitCommit(shell.cwd or "/", verb, shell.staged[-20:]))


def _staging(shell: Shell, verb: str, options: Options) -> list[Staging]:
    """Return what a command stages or unstages."""
    if verb in ("add", "stage", "rm", "mv"):
        new = [] if options.has("-u --update") else ["--others", "--exclude-standard"]
        return [_stage(shell, options.operands, new)]
    unstages = options.has("-S --staged") if verb == "restore" else not options.has("--soft")
    if not unstages:
        return []
    return [_unstage(shell, [each for each in options.operands if each != "HEAD"])]


def _staging_of_commit(shell: Shell, options: Options) -> list[Staging]:
    steps = []
    if options.operands and not options.has("-i --include"):
        steps.append(_unstage(shell, []))
    if options.operands or options.has("-a --all"):
        steps.append(_stage(shell, options.operands, []))
    return steps


def _stage(shell: Shell, pathspecs: list[str], which: list[str]) -> Staging:
    cwd = shell.cwd
    return Staging(True, lambda: GitQueries(shell, cwd).files(["--cached", *which], pathspecs or [":/"]) or [])


def _unstage(shell: Shell, pathspecs: list[str]) -> Staging:
    cwd = shell.cwd
    specs = pathspecs or [":/"]

    def paths() -> list[str]:
        """List the changed and the untracked files. An earlier part of the command may have staged new files."""
        queries = GitQueries(shell, cwd)
        return [
            *(queries.changed(["HEAD"], specs) or []),
            *(queries.files(["--others", "--exclude-standard"], specs) or []),
        ]

    return Staging(False, paths)
