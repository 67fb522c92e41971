"""Asks git what a command would touch. Only read-only queries run, with options that are known to be safe."""

from __future__ import annotations

import os
import re

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.programs.archives import ARCHIVE_HEADER
from guards.shell.state import Shell
from guards.system.git import Git
from guards.system.worktree import root_of

MAX_LISTED_COMMITS = 500
_ID_FORMAT = re.compile(r"--(?:format|pretty)=(?:t?format:)?%[Hh]")
# The options that only select commits, and so are safe to pass on.
_COMMIT_SELECTION = re.compile(
    r"--|-n?\d*|--(?:reverse|no-merges|merges|first-parent|topo-order|date-order|ancestry-path|not|no-walk|verify|short"
    r"|cherry-pick|right-only|left-only)|--(?:max-count|skip|author|grep|since|until|after|before)(?:=.*)?"
)


class GitQueries:
    """Queries the repository at `cwd`. Paths are absolute, and a result is None if git cannot answer."""

    def __init__(self, shell: Shell, cwd: str | None) -> None:
        self._shell = shell
        self.cwd = cwd or ""
        self.root = root_of(cwd) if cwd and os.path.isdir(cwd) else None

    def ask(self, *words: str) -> list[str] | None:
        """Run a git query, and return its NUL-separated fields."""
        self._shell.git_queries_left -= 1
        if not self.root or self._shell.git_queries_left < 0 or UNKNOWN in "".join(words) or len(words) > 2000:
            return None
        result = Git(self.cwd, self._shell.environ).run("-c", "core.fsmonitor=false", *words)
        return None if result.code else os.fsdecode(result.out).split("\0")

    def git_dir(self) -> str:
        return "".join(self.ask("rev-parse", "--absolute-git-dir") or ()).removesuffix("\n")

    def is_merging(self) -> bool:
        return any(self.resolve(name) for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"))

    def is_stale(self) -> bool:
        """Whether earlier parts of the command have changed what git would answer."""
        shell = self._shell
        return shell.has_unknown_files or bool(shell.staged or shell.effects.writes or shell.effects.commits)

    def _absolute(self, names: list[str] | None) -> list[str] | None:
        return None if names is None or not self.root else [f"{self.root}/{name}" for name in names if name]

    def resolve(self, revision: str) -> str:
        found = self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}")
        return found[0].strip() if found else ""

    def files(self, options: list[str], pathspecs: list[str]) -> list[str] | None:
        return self._absolute(self.ask("ls-files", "-z", "--full-name", *options, "--", *pathspecs))

    def in_conflict(self, pathspecs: list[str]) -> list[str]:
        rows = self.ask("ls-files", "-z", "--full-name", "--unmerged", "--", *pathspecs or [":/"]) or ()
        return self._absolute(list(dict.fromkeys(row.partition("\t")[2] for row in rows))) or []

    def assumed_unchanged(self, pathspecs: list[str]) -> list[str]:
        """List the files marked `assume-unchanged`. No diff shows their edits, yet a checkout overwrites them."""
        rows = self.ask("ls-files", "-z", "--full-name", "-v", "--", *pathspecs or [":/"]) or ()
        return self._absolute([row.removeprefix("h ") for row in rows if row.startswith("h ")]) or []

    def changed(self, revisions: list[str], pathspecs: list[str], *options: str) -> list[str] | None:
        """List the files that differ, as `git diff` does with none, one or two revisions."""
        verb = ("diff-files", "diff-index", "diff-tree")[len(revisions)]
        # --numstat leaves out a file of which only the timestamp differs.
        rows = self.ask(
            verb, "-r", "-z", "--numstat", "--no-renames", "--ignore-submodules", *options, *revisions, "--", *pathspecs
        )
        return self._absolute(rows and [row.split("\t", 2)[-1] for row in rows])

    def of_commits(self, revisions: list[str]) -> list[str] | None:
        # In the other order, --max-count would switch --no-walk off again.
        commits = self.ask("rev-list", "--max-count=20", "--no-walk", "--end-of-options", *revisions, "--")
        return commits and [path for each in commits[0].split() for path in self.changed([each + "^", each], []) or ()]


def output(shell: Shell, cwd: str | None, verb: str, options: Options) -> str:
    """Predict the output of a read-only git command that prints a list of files, a patch or an archive."""
    repository = GitQueries(shell, cwd)
    given = {name for name, _ in options.given} - {"-z"}
    if repository.root is None:
        return UNKNOWN
    if (verb, *given, *options.operands) in (("branch", "--show-current"), ("rev-parse", "--abbrev-ref", "HEAD")):
        return UNKNOWN if shell.effects.moves_history else _first(repository.ask("symbolic-ref", "--short", "HEAD"))
    if verb in ("diff", "show", "format-patch"):
        return _diff(repository, verb, options)
    reader = _READERS.get(verb)
    return reader(repository, options, given) if reader else UNKNOWN


def lists_commits(verb: str, words: list[str]) -> bool:
    """Whether a git command prints nothing but commit ids, as in `git cherry-pick -n $(git rev-list main..topic)`."""
    options = [word for word in words if word.startswith("-") and not _ID_FORMAT.fullmatch(word)]
    if verb == "log":
        return any(map(_ID_FORMAT.fullmatch, words)) and all(map(_COMMIT_SELECTION.fullmatch, options))
    is_plain = all(_COMMIT_SELECTION.fullmatch(word) for word in words if word.startswith("-"))
    return verb in ("rev-list", "rev-parse", "merge-base") and is_plain


def commit_ids(shell: Shell, cwd: str | None, verb: str, words: list[str]) -> str:
    """Run a command for which `lists_commits` holds, and return its output."""
    revisions = [word for word in words if not word.startswith("-")]
    uses_head = not revisions or any(re.search(r"HEAD|@|^\.\.|\.\.$", word) for word in revisions)
    if uses_head and (shell.effects.moves_history or shell.effects.commits):
        return UNKNOWN
    limit = [f"--max-count={MAX_LISTED_COMMITS + 1}"] if verb in ("log", "rev-list") else []
    ids = _first(GitQueries(shell, cwd).ask("-c", "log.showSignature=false", verb, *limit, *words))
    return ids if len(ids.split()) <= MAX_LISTED_COMMITS else UNKNOWN


def _first(fields: list[str] | None) -> str:
    return fields[0] if fields else UNKNOWN


def _rev_parse(repository: GitQueries, options: Options, given: set[str]) -> str:
    place = None
    if given == {"--git-dir"}:
        place = repository.git_dir()
    elif given == {"--show-toplevel"}:
        place = repository.root
    return (place or UNKNOWN) + "\n"


def _status(repository: GitQueries, options: Options, given: set[str]) -> str:
    if given not in ({"-s"}, {"--short"}, {"--porcelain"}) or repository.is_stale():
        return UNKNOWN
    return _first(repository.ask("-c", "color.status=false", "status", *given, "--no-branch", "--", *options.operands))


def _archive(repository: GitQueries, options: Options, given: set[str]) -> str:
    if not options.operands or not given <= {"--format", "--prefix"}:
        return UNKNOWN
    names = repository.ask("ls-tree", "-r", "-z", "--name-only", "--end-of-options", *options.operands)
    return ARCHIVE_HEADER + _lines(names and [options.value("--prefix") + name for name in names if name])


def _ls_files(repository: GitQueries, options: Options, given: set[str]) -> str:
    if not options.has_only("-z -m -o -c --modified --others --cached --exclude-standard"):
        return UNKNOWN
    return _lines(repository.ask("ls-files", "-z", *given, "--", *options.operands))


def _grep(repository: GitQueries, options: Options, given: set[str]) -> str:
    if "-l" not in given or not options.operands or not options.has_only("-z -l -i -w -F -E -I"):
        return UNKNOWN
    return _lines(repository.ask("grep", "-z", *given, "-e", options.operands[0], "--", *options.operands[1:]))


_READERS = {"rev-parse": _rev_parse, "status": _status, "archive": _archive, "ls-files": _ls_files, "grep": _grep}


def _diff(repository: GitQueries, verb: str, options: Options) -> str:
    if not options.has_only("-z --name-only -R --binary --stdout -1 -p"):
        return UNKNOWN
    names = [
        path.removeprefix(f"{repository.root}/") for path in _changed_files(repository, verb, options) or [UNKNOWN]
    ]
    if options.has("--name-only"):
        return _lines(names)
    return _lines([f"diff --git a/{name} b/{name}" for name in names])


def _changed_files(repository: GitQueries, verb: str, options: Options) -> list[str] | None:
    words = options.operands[: options.separator]
    revisions = _revisions(repository, words)
    if not all(revisions) or len(revisions) > 2 or (verb == "format-patch" and not options.has("-1")):
        return None
    if verb != "diff":
        commit = revisions[0] if revisions else "HEAD"
        revisions = [commit + "^", commit]
    return repository.changed(revisions, options.operands[len(words) :])


def _revisions(repository: GitQueries, words: list[str]) -> list[str]:
    names = [side or "HEAD" for word in words for side in word.replace("...", "..").split("..")]
    revisions = [repository.resolve(name) for name in names]
    if "..." in "".join(words) and all(revisions):
        revisions[0] = "".join(repository.ask("merge-base", *revisions) or ()).strip()
    return revisions


def _lines(names: list[str] | None) -> str:
    return UNKNOWN if names is None else "".join(name + "\n" for name in names if name)
