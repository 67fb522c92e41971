"""Says which of its files a program prints, for `readers`. A program that is not listed here prints none."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from guards.core.shown import Search, Shown
from guards.parsing.options import Options
from guards.shell.effects import GitRun
from guards.shell.programs.git_queries import GitQueries
from guards.shell.programs.regexes import Substitution, compile_posix
from guards.shell.state import Shell

# They print their files, or else their input, unless they get one of the options that are given here.
_FILTERS = {
    **dict.fromkeys("cat tac rev nl head tail less more bat batcat od xxd hexdump strings zcat uniq".split(), ""),
    **dict.fromkeys("fold fmt column expand unexpand pr paste cut comm join look awk gawk mawk".split(), ""),
    **dict.fromkeys("sort shuf iconv base64 base32".split(), "-o --output -c -C --check"),
    **dict.fromkeys("diff colordiff sdiff".split(), "-q --brief"),
    **dict.fromkeys("sed perl jq yq".split(), "-i --in-place --inplace"),
}
_INPUT_FILTERS = ("tr", "tee", "envsubst")  # their operands are not inputs
_SEARCHERS = ("grep", "egrep", "fgrep", "zgrep", "rg", "ag")
_INTERPRETER = re.compile(r"python[\d.]*|node|bun|ruby|php")
_PRINTED_IN_CODE = re.compile(
    r"""(?:print|puts|echo|log|stdout\.write)[ (]+(?:require\(.fs.\)\.|\w+\.)?"""
    r"""(?:open|Path|readFileSync|read|file_get_contents)\(["']([^"']+)["'][^()]*\)"""
    r"""(?:\.(?:read|read_text|readlines|strip|toString)\(\))*(?![.\w(])"""
)

_SEARCH_VALUE_OPTIONS = (
    "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context --color? "
    "--after-context --before-context --max-depth"
)
_RIPGREP_VALUE_OPTIONS = " -g --glob --iglob -t --type -T --type-not -r --replace -E -j -M --color --sort"
_PRINTS_NO_LINES = "-q --quiet --silent -c --count -l --files-with-matches --files-without-match --files --name-only"
_GIT_PRINTS_NO_LINES = (
    "--stat --shortstat --numstat --name-only --name-status --summary --raw --quiet --check -s --no-patch --output"
)
_GIT_SELECTS_COMMITS = re.compile(r"[^-].*|--|--cached|--staged|-\d+|-n\d*|--max-count=\d+|--all|-[SG].*|--merge-base")
_MAX_COMMITS = 100

_SAMPLE_VALUE = "sample-value"
_AWK_PRINTS_LINE = re.compile(r"\$(?!1\b)|print *[;}]|^[^{]*$|\} *[^ {}][^{]*$")
_MATCHES_ONLY_KEY = re.compile(r"\^?(?:\w|\[[\w-]+\]|\[\^#?=#?\]|\\w|[*+]|\\\+)+(?:=|\(\?==\))?")


class Printing(NamedTuple):
    files: list[str]  # none: it prints its input
    search: Search | None = None
    only_keys: bool = False
    is_recursive: bool = False  # it enters folders, and starts here if it has neither files nor input
    only_names: bool = False  # it keeps just the file names of a search's output


def finds_its_own_files(argv: list[str]) -> bool:
    """Whether a command may print a file that is not one of its arguments."""
    name = os.path.basename(argv[0])
    if name in ("find", "xargs"):
        return any(word in _FILTERS or word in _SEARCHERS for word in argv[1:])
    if name == "git":
        return not {"show", "diff", "log", "blame", "grep", "cat-file"}.isdisjoint(argv)
    if name in _SEARCHERS:
        return name in ("rg", "ag") or Options(argv[1:]).has("-r -R --recursive")
    return name == "dd" or bool(_INTERPRETER.fullmatch(name) and _PRINTED_IN_CODE.search(" ".join(argv)))


def parse(shell: Shell, name: str, arguments: list[str]) -> Printing | None:
    """Return what a program prints, or None if it is no file's content."""
    if name in _SEARCHERS:
        return _search(name, arguments)
    if name in _INPUT_FILTERS or (name == "xargs" and Options(arguments, "-n -d -L").operands in ([], ["echo"])):
        return Printing([])
    if name == "dd" and not any(word.startswith("of=") for word in arguments):
        return Printing([word.removeprefix("if=") for word in arguments if word.startswith("if=")])
    if _INTERPRETER.fullmatch(name):
        files = _PRINTED_IN_CODE.findall(" ".join(arguments))
        return Printing(files) if files else None
    if name not in _FILTERS:
        return None
    options = Options(arguments, "-d -f -F -e" if name in ("cut", "awk", "gawk", "mawk", "sed") else "")
    if options.has(_FILTERS[name]) or (name == "perl" and not options.has("-p -n")):
        return None
    if name in ("jq", "yq") and options.operand(0) in ("keys", "keys[]", "length", "empty"):
        return None
    # Whatever else is an operand, such as a script or the value of an option, names no file.
    files = [word for word in options.operands if word == "-" or shell.exists(word)]
    only_names = name == "cut" and (options.value("-d"), options.value("-f")) == (":", "1")
    return Printing(files, only_keys=_drops_values(name, options), only_names=only_names)


def _drops_values(name: str, options: Options) -> bool:
    """Whether a filter turns the lines of an env file into their keys."""
    if name == "cut":
        return options.value("-d --delimiter") == "=" and options.value("-f --fields") == "1"
    script = options.value("-e") or options.operand(0)
    if name == "sed":
        steps = (Substitution.read(step.strip().removesuffix("p"), options.has("-E -r")) for step in script.split(";"))
        return any(step and _SAMPLE_VALUE not in step.apply(f"SAMPLE_KEY={_SAMPLE_VALUE}") for step in steps)
    if name.endswith("awk"):
        splits_at_equals = options.value("-F") == "=" or 'FS="="' in script.replace(" ", "")
        printed = re.sub(r"length\(\$\w+\)", "", script)
        return not _AWK_PRINTS_LINE.search(printed) and (splits_at_equals or "$1" not in printed)
    return False


def _search(name: str, arguments: list[str]) -> Printing | None:
    is_grep = name.endswith("grep")
    options = Options(arguments, _SEARCH_VALUE_OPTIONS + ("" if is_grep else _RIPGREP_VALUE_OPTIONS))
    if options.has(_PRINTS_NO_LINES) or (is_grep and options.has("-L")):
        return None
    patterns = options.values("-e --regexp") or options.operands[:1]
    files = options.operands if options.has("-e --regexp -f --file") else options.operands[1:]
    unrestricted = len(options.values("-u --unrestricted"))
    search = Search(
        tuple(_as_python_regex(name, options, pattern) for pattern in patterns),
        ignores_case=options.has("-i --ignore-case"),
        is_inverted=options.has("-v --invert-match"),
        globs=_globs(options),
        skips_ignored=name == "git-grep" or not (is_grep or unrestricted or options.has("--no-ignore --no-ignore-vcs")),
        skips_dotfiles=not (is_grep or unrestricted > 1 or options.has("--hidden -.")),
    )
    only_keys = options.has("-o --only-matching") and all(map(_matches_only_key, patterns))
    is_recursive = name in ("rg", "ag", "git-grep") or options.has("-r -R --recursive")
    return Printing(files, search, only_keys, is_recursive)


def _matches_only_key(pattern: str) -> bool:
    return pattern.startswith("^") and bool(_MATCHES_ONLY_KEY.fullmatch(pattern))


def _as_python_regex(name: str, options: Options, pattern: str) -> str:
    if name == "fgrep" or options.has("-F --fixed-strings"):
        pattern = re.escape(pattern)
    elif compiled := compile_posix(pattern, extended=name in ("egrep", "rg", "ag") or options.has("-E -P")):
        pattern = compiled.pattern
    return rf"\b(?:{pattern})\b" if options.has("-w --word-regexp") else pattern


def _globs(options: Options) -> tuple[str, ...]:
    return (
        *options.values("--include -g --glob --iglob"),
        *(f"*.{suffix}" for suffix in options.values("-t --type")),
        *(f"!{glob}" for glob in options.values("--exclude --exclude-dir")),
    )


def by_git(shell: Shell, run: GitRun) -> list[Shown]:
    """Return the files whose content, at any revision, a git command prints."""
    git = GitQueries(shell, run.cwd)
    options = Options(list(run.arguments))
    if not git.root:
        return []
    if run.verb == "grep":
        return _by_git_grep(git, list(run.arguments))
    if run.verb == "blame" or (options.has("--no-index") and not options.has(_GIT_PRINTS_NO_LINES)):
        return [Shown(os.path.join(git.cwd, word)) for word in options.operands]
    objects = [word.partition(":")[2] for word in options.operands if ":" in word and not word.startswith((":!", ":("))]
    if objects and run.verb in ("show", "cat-file") and not options.has("-e -t -s"):
        return [Shown(os.path.join(git.cwd if path.startswith("./") else git.root, path)) for path in objects]
    shows_by_default = run.verb in ("diff", "show") and not options.has(_GIT_PRINTS_NO_LINES)
    if not shows_by_default and not (run.verb in ("diff", "show", "log") and options.has("-p -u --patch")):
        return []
    # Only options that choose commits are passed on, so the query writes nothing and runs no other program.
    limit = [] if run.verb == "diff" else [f"-{_MAX_COMMITS}", "--format=", "--no-show-signature"]
    selection = filter(_GIT_SELECTS_COMMITS.fullmatch, run.arguments)
    names = git.ask(run.verb, "--name-only", "-z", "--no-ext-diff", "--no-textconv", *limit, *selection) or ()
    return [Shown(f"{git.root}/{name.strip()}", is_incidental=True) for name in dict.fromkeys(names) if name.strip()]


def _by_git_grep(git: GitQueries, arguments: list[str]) -> list[Shown]:
    printing = _search("git-grep", arguments)
    if printing is None:
        return []
    pathspecs = [word for word in printing.files if not git.resolve(word)]
    names = git.ask("ls-files", "-z", "--", *pathspecs) or ()
    return [Shown(os.path.join(git.cwd, name), printing.search, is_incidental=True) for name in names if name]
