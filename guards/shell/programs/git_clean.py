"""The files that `git clean` removes, also after the same command has changed the ignore rules."""

from __future__ import annotations

import os
import shlex

from guards.core.wildcards import escaped
from guards.parsing.options import Options
from guards.shell import disk
from guards.shell.effects import DELETE, UNKNOWN, CleanCommand, Loss
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Checkout, Shell

_WHY = "git clean"
_IGNORE_FILES = ("/.gitignore", "/.git/info/exclude")


def run(shell: Shell, repository: GitQueries, options: Options, arguments: list[str]) -> None:
    if not options.has("-f --force"):  # it needs a prompt, or clean.requireForce
        shell.mark_opaque()
        return
    stashes = [Options(list(run.arguments), "-m --message") for run in shell.effects.git_runs if run.verb == "stash"]
    is_stashed = any(stash.has("-u --include-untracked -a --all") for stash in stashes)
    overrides = [] if options.has("-x -X") else _changed_ignore_rules(shell, repository, is_stashed)
    untracked = _removed_paths(repository, options, [])
    unignored = sorted(set(_removed_paths(repository, options, overrides)) - set(untracked)) if overrides else []
    if is_stashed:
        shell.mark_opaque()
        untracked = []
    _delete(shell, [*untracked, *unignored], _clean_command(options, arguments))
    staged = {path for step in shell.staged[-20:] if step.is_taken for path in step.paths()}
    paths = tuple(path.rstrip("/") for path in untracked if path not in staged)
    if paths or unignored:
        shell.effects.losses.append(
            Loss(repository.cwd, _WHY, paths, unignored=tuple(map(os.path.normpath, unignored)))
        )


def _delete(shell: Shell, paths: list[str], command: CleanCommand) -> None:
    first = len(shell.effects.writes)
    for path in paths:
        if path.endswith("/"):
            shell.write_tree(path, _WHY, DELETE)
        elif write := shell.write(path, _WHY, DELETE):
            write.discards = True
    for write in shell.effects.writes[first:]:
        write.clean_command = command


def _removed_paths(repository: GitQueries, options: Options, overrides: list[str]) -> list[str]:
    """List what is removed. A folder that goes as a whole ends in `/`. `overrides` outrank the ignore files."""
    selection = ["--others", *(f"--exclude={each}" for each in [*overrides, *options.values("-e --exclude")])]
    if not options.has("-x"):
        selection.append("--exclude-standard")
    if options.has("-X"):
        selection.append("--ignored")
    paths = []
    for path in repository.files([*selection, "--directory", "--no-empty-directory"], options.operands) or ():
        if not path.endswith("/"):
            paths.append(path)
        elif options.has("-d") or options.operands:
            is_whole = options.has("-x -X") and not _may_be_excluded(path, repository.cwd, options)
            paths += [path] if is_whole else repository.files(selection, [f":(literal){path}"]) or []
    removes_clones = len(options.values("-f --force")) > 1
    return [path for path in paths if removes_clones or not (path.endswith("/") and os.path.exists(path + ".git"))]


def _may_be_excluded(folder: str, cwd: str, options: Options) -> bool:
    """Whether an `-e` pattern may keep something in a folder."""
    excluded = "".join(options.values("-e --exclude"))
    return bool(excluded) and ("/." in folder.removeprefix(cwd) or os.path.basename(folder[:-1]) in excluded)


def _changed_ignore_rules(shell: Shell, repository: GitQueries, is_stashed: bool) -> list[str]:
    """Return the patterns that turn today's ignore rules into those that the clean will find."""
    patterns = []
    for path, text in sorted(_future_ignore_files(shell, repository, is_stashed).items()):
        folder = os.path.dirname(path.replace("/.git/info/", "/")).removeprefix(repository.root or "")
        future = _patterns(text, folder)
        today = _patterns(disk.OverlayDisk().read_text(path), folder)
        if dropped := [pattern for pattern in today if pattern not in future and not pattern.startswith("!")]:
            patterns += ["!" + pattern for pattern in dropped] + future
    return patterns


def _future_ignore_files(shell: Shell, repository: GitQueries, is_stashed: bool) -> dict[str, str]:
    """Return the new text of each ignore file that an earlier part of the command changes."""
    texts: dict[str, str] = {}
    if is_stashed:
        texts |= dict.fromkeys(repository.files(["-o", "--exclude-standard"], [":/*.gitignore"]) or (), "")
    stash = [Checkout(repository.cwd, "HEAD", [])] if shell.has_stashed else []
    for checkout in [*stash, *shell.checkouts]:
        texts |= _checked_out_ignore_files(GitQueries(shell, checkout.cwd), checkout)
    for path, entry in shell.disk.pending.items():
        if UNKNOWN not in entry.detail:
            texts[path] = entry.detail
    return {
        path: text
        for path, text in texts.items()
        if path.endswith(_IGNORE_FILES) and path.startswith(f"{repository.root}/")
    }


def _checked_out_ignore_files(repository: GitQueries, checkout: Checkout) -> dict[str, str]:
    revisions = [repository.resolve(checkout.source) or UNKNOWN] if checkout.source else []
    compared = ["HEAD", *revisions] if checkout.keeps_changes else revisions
    texts = {}
    for path in repository.changed(compared, checkout.pathspecs) or ():
        if path.endswith(_IGNORE_FILES):
            name = path.removeprefix(f"{repository.root}/")
            texts[path] = "".join(repository.ask("cat-file", "blob", f"{''.join(revisions)}:{name}") or ())
    return texts


def _patterns(text: str, folder: str) -> list[str]:
    """Return the patterns of the ignore file in `folder`, rewritten to apply from the root."""
    patterns = []
    for line in map(str.rstrip, text.removeprefix("\ufeff").split("\n")):
        body = line.removeprefix("!")
        if body and not line.startswith(("#", UNKNOWN)):
            depth = "/" if "/" in body.rstrip("/") else "/**/"
            patterns.append(line.removesuffix(body) + escaped(folder) + depth + body.lstrip("/"))
    return patterns


def _clean_command(options: Options, arguments: list[str]) -> CleanCommand:
    words = [word.replace(UNKNOWN, "") for word in arguments]
    cut = words.index("--") if "--" in words else len(words)
    tail = "".join(" " + shlex.quote(word) for word in words[cut:])
    return CleanCommand(shlex.join(["git", *words[:cut]]), tail, "!" if options.has("-X") else "")
