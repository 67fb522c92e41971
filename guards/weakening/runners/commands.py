"""Finds the test runners and linters in a shell script, and what each selects."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field
from itertools import takewhile

from guards.weakening.runners.selection import TestSelection

Options = dict[str, list[str]]

RETRY = "a retry"


@dataclass(frozen=True)
class _RunnerSyntax:
    name: str
    start: str  # a regular expression for the words that start it
    filters: str = ""  # options that take a value and select by it
    switches: str = ""  # options that leave tests out and take no value
    excludes: str = ""  # options that take a path to leave out
    others: str = ""  # the other options whose value could pass for a path of tests
    takes_a_name: bool = False  # a bare word selects the tests that it names


_SCRIPT = r"(?:(?:npm|pnpm|yarn|bun|composer)(?: run)?|make|just|task)"
_RUNNERS = (
    _RunnerSyntax(
        "pytest",
        r"(?:py\.test|pytest)",
        filters="-k -m",
        switches="--lf --last-failed --co --collect-only --collectonly --setup-only --setup-plan",
        excludes="--ignore --ignore-glob --deselect",
        others="-c -p -o -n -W --cov --cov-config --cov-report --rootdir --junitxml --junit-xml --basetemp --tb --ds",
    ),
    _RunnerSyntax(
        "unittest",
        r"(?:-m unittest(?: discover)?|manage\.py test)",
        filters="-k --tag --exclude-tag",
        takes_a_name=True,
    ),
    _RunnerSyntax(
        "jest",
        r"(?:jest|vitest(?: run)?|mocha|ava|playwright test|(?:bun|deno) test|node --test)",
        filters="-t --testNamePattern --testPathPattern --testPathPatterns -g --grep -f --fgrep --grep-invert --filter"
        " --test-name-pattern --test-skip-pattern",
        switches="--onlyChanged --changed --onlyFailures --listTests --dry-run --test-only",
        excludes="--testPathIgnorePatterns --exclude --ignore",
        others="-c --config -r --require --root --dir --reporter --setupFiles --import --loader --preload --project",
        takes_a_name=True,
    ),
    _RunnerSyntax(
        "go test", r"(?:go|\$[({]GO\w*[)}]) test", filters="-run -skip", switches="-short", others="-coverpkg"
    ),
    _RunnerSyntax(
        "cargo test",
        r"cargo (?:test|nextest run)",
        filters="--skip --test --exclude",
        switches="--lib --no-run",
        takes_a_name=True,
    ),
    _RunnerSyntax(
        "phpunit",
        r"(?:phpunit|pest|artisan test)",
        filters="--filter --group --exclude-group --testsuite --exclude-filter",
        others="-c --configuration --bootstrap",
    ),
    _RunnerSyntax("dotnet test", r"dotnet test", filters="--filter"),
    _RunnerSyntax(
        "maven or gradle",
        r"(?:mvnw?|gradlew?)(?= .*\b(?:test|verify|check|build|install)\b)",
        filters="-Dtest --tests",
        switches="-DskipTests -DskipITs -Dmaven.test.skip -Dmaven.test.failure.ignore",
    ),
    _RunnerSyntax("script", rf"{_SCRIPT} test[\w:-]*|(?:run[-_])?tests?\.sh|tox|nox"),
)
_STARTS = [(runner, re.compile(rf"(?:^|[ /])({runner.start})(?= |$)")) for runner in _RUNNERS]
# Linters, type checkers and coverage gates, under their names in settings/table.py.
_LINTERS = {
    "ruff": r"ruff(?: check|(?! format))",
    "flake8": r"flake8",
    "pylint": r"pylint",
    "mypy": r"mypy",
    "pyright": r"(?:based)?pyright",
    "tsc": r"(?:vue-)?tsc",
    "eslint": r"eslint|oxlint",
    "biome": r"biome (?:check|lint|ci)",
    "clippy": r"clippy",
    "golangci-lint": r"golangci-lint run",
    "go vet": r"go vet",
    "phpstan": r"phpstan",
    "rubocop": r"rubocop",
    "pre-commit": r"pre-commit run",
    "coverage": r"coverage report|llvm-cov|tarpaulin",
    "nyc": r"(?:nyc|c8) check-coverage",
    "its linter": rf"{_SCRIPT} (?:check|type-?check)[\w:-]*|[\w:-]*lint(?:[:-]\w+)*(?:\.sh)?|xo|--check",
}
_LINTER_STARTS = {name: re.compile(rf"(?:^|[ /])(?:{start})(?= |$)") for name, start in _LINTERS.items()}
_SHORT_OPTIONS = {"-u": "update", "-D": "deny", "-A": "allow"}
_DOES_NOT_RUN = re.compile(
    r"echo|printf|which|rm|#|(?:cd|cp|mv|mkdir|curl|git|rustup) "
    r"|.*\b(?:pip[3x]?|npm|pnpm|yarn|uv|tool|poetry|conda|go|cargo|brew|apt|apt-get) (?:install|add|i)\b"
)
_SEPARATORS = re.compile(r"""((?:[^"'&|;\n]|"[^"\n]*"|'[^'\n]*'|(?<=>)&)++)(&&|\|\||[;|&\n]|$)""")
_SUCCEEDS = re.compile(r"true|:|exit 0|echo\b.*")
_PATH = re.compile(r"\.|.*/[^.]*|.*/\.\.\.|.*\.(?:py|[cm]?[jt]sx?|go|php)(?:::.*)?|tests?|testing|spec|src")
_NAME_FILTER = re.compile(r"(?!(?:run|watch|related|bench|list|dev|typecheck|debug|inspect)$)[A-Za-z][\w.:]*")


@dataclass
class CheckCommand:
    """One run of a test runner or a linter."""

    runner: str
    selection: TestSelection
    options: Options = field(default_factory=dict, compare=False)
    script: str = ""  # for a linter that is known only by the name of its task or program

    @property
    def kind(self) -> str:
        return "linters" if self.runner in _LINTERS else "tests"


@dataclass
class BuildTask:
    """A make target, a package script or a CI job."""

    runs: list[CheckCommand] = field(default_factory=list)
    others: set[str] = field(default_factory=set)  # its other commands, any of which might run tests too

    def add(self, other: BuildTask) -> None:
        self.runs += other.runs
        self.others |= other.others

    def ignore_failure(self, why: str) -> BuildTask:
        for run in self.runs:
            run.selection.ignored_failures.add(why)
        return self


def parse_script(script: str) -> BuildTask:
    task = BuildTask()
    steps = _steps(script)
    for at, (command, end) in enumerate(steps):
        run = None if _is_unreachable(steps, at) else _run(command)
        if run is None:
            if not _SUCCEEDS.fullmatch(command) and not command.startswith("#") and not _run(command):
                task.others.add(command)
            continue
        task.runs.append(run)
        following = [each for each, _ in steps[at + 1 :]]
        if following and _ignores_failure(end, following):
            run.selection.ignored_failures.add(f"{end} {following[0]}")
        elif _is_retried(run, steps, at):
            run.selection.ignored_failures.add(RETRY)
    return task


def _steps(script: str) -> list[tuple[str, str]]:
    """Split a script into commands, each with the separator that ends it."""
    found = _SEPARATORS.findall(script.replace("\\\n", " "))
    return [(command.strip(), end) for command, end in found if command.strip()]


def _is_unreachable(steps: list[tuple[str, str]], at: int) -> bool:
    """Return whether a command never runs: it follows `true ||`, or the script starts with `exit 0`."""
    if at == 0:
        return False
    command, separator = steps[at - 1]
    is_alone = at == 1 or steps[at - 2][1] != "&&"
    return steps[0][0] == "exit 0" or (is_alone and separator == "||" and bool(_SUCCEEDS.fullmatch(command)))


def _ignores_failure(separator: str, following: list[str]) -> bool:
    if separator == "||":
        return bool(_SUCCEEDS.fullmatch(following[0])) and not any(re.match("exit [^0]", each) for each in following)
    return separator == ";" and following[0] in ("true", "exit 0")


def _is_retried(run: CheckCommand, steps: list[tuple[str, str]], at: int) -> bool:
    """Return whether a run is a part of `pytest || pytest --lf`, or of `pytest && break` in a loop."""
    previous, separator_before = steps[at - 1] if at else ("", "")
    separator = steps[at][1]
    following = steps[at + 1][0] if at + 1 < len(steps) else ""
    alternatives = [each for each, sign in ((previous, separator_before), (following, separator)) if sign == "||"]
    if any(other and other.runner == run.runner for other in map(_run, alternatives)):
        return True
    return separator == "&&" and following == "break"


def _run(command: str) -> CheckCommand | None:
    if _DOES_NOT_RUN.match(command):
        return None
    for runner, start in _STARTS:
        if found := start.search(command):
            rest = command[found.end() :]
            if runner.name == "script":  # what follows `--` goes to a runner that is not known here
                selection = _selection(_ANY_RUNNER, rest.partition(" -- ")[2])
                return CheckCommand(found[1].split()[-1], selection, parse_options(_words(rest)))
            return CheckCommand(runner.name, _selection(runner, rest), parse_options(_words(command)))
    for name, start in _LINTER_STARTS.items():
        if found := start.search(command):
            words = _words(command[found.end() :])
            script = found[0].split()[-1].lstrip("/") if name == "its linter" else ""
            return CheckCommand(name, _linted_paths(words), parse_options(words), script)
    return None


def _linted_paths(words: list[str]) -> TestSelection:
    """Return the paths before the first option. After one, a path may be that option's value."""
    selection = TestSelection()
    selection.include("paths", filter(_is_a_path, takewhile(lambda word: not word.startswith("-"), words)))
    return selection


_ANY_RUNNER = _RunnerSyntax("", "", filters="-k -t --grep --testNamePattern --filter", excludes="--ignore --deselect")


def parse_options(words: list[str]) -> Options:
    """Map each option to its values. Without knowing the program, the word after an option counts as its value."""
    options: Options = {}
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        if word[:2] in _SHORT_OPTIONS:
            name, value = _SHORT_OPTIONS[word[:2]], word[2:]
        elif word.startswith("--"):
            name, _, value = word[2:].partition("=")
        else:
            continue
        options.setdefault(name, []).extend((value or ("true" if following[:1] == "-" else following)).split(","))
    return options


def pytest_options(options: str) -> TestSelection:
    return _selection(_RUNNERS[0], options)


def _selection(runner: _RunnerSyntax, arguments: str) -> TestSelection:
    selection = TestSelection()
    words = _words(arguments)
    if runner.takes_a_name and words and _is_a_name(words[0]):
        selection.filters.add(words.pop(0))
    while words:
        _take_argument(runner, words, selection)
    return selection


def _take_argument(runner: _RunnerSyntax, words: list[str], selection: TestSelection) -> None:
    """Move the first of `words` into `selection`, with its value if it has one."""
    word = words.pop(0)
    option, value = _option_and_value(runner, word, words)
    if option in runner.filters.split():
        selection.filters.update(_filters(option, value))
    elif option in runner.excludes.split():
        selection.excludes.add(value)
    elif option in runner.switches.split() and value != "false":
        selection.filters.add(option)
    elif word == "-x" and words[:1] == ["test"]:  # Gradle
        selection.filters.add("-x test")
    elif _is_a_path(word):
        selection.include("paths", [word])


def _option_and_value(runner: _RunnerSyntax, word: str, following: list[str]) -> tuple[str, str]:
    option, equals, value = word.partition("=")
    takes_a_value = option in f"{runner.filters} {runner.excludes} {runner.others}".split()
    if takes_a_value and not equals and following:
        value = following.pop(0)
    return option, value


def _is_a_name(word: str) -> bool:
    return bool(_NAME_FILTER.fullmatch(word)) and not _PATH.fullmatch(word)


def _is_a_path(word: str) -> bool:
    return not word.startswith(("-", ">", "2>")) and "=" not in word and bool(_PATH.fullmatch(word))


def _filters(option: str, value: str) -> list[str]:
    """Return a filter for each term, so that dropping a term from `not a and not b` is not seen as a new filter."""
    if "$" in value.rstrip("$") or "{" in value or value in ("", ".", ".*"):  # the caller decides, or all is selected
        return []
    return [f"{option} {term.strip()}" for term in value.split(" and ")]


def _words(arguments: str) -> list[str]:
    arguments = re.sub(r"\{posargs:([^}]*)\}", r"\1", arguments)  # tox
    try:
        return shlex.split(arguments, comments=True)
    except ValueError:  # an open quote
        return arguments.split()
