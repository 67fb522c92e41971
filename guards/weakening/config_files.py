"""Names the files that configure tests and other checks. Every hook loads this, so it imports nothing costly."""

from fnmatch import fnmatchcase

# Patterns as in .gitignore, which hold at any depth. These files say which tests and checks run.
_RUNNER_FILES = """
    conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml setup.cfg tox.ini tox.toml noxfile.py
    Makefile makefile GNUmakefile justfile Justfile Taskfile.yml Taskfile.yaml package.json composer.json
    jest.config.* vitest.config.* vite.config.* playwright.config.* .mocharc.*
    phpunit.xml phpunit.xml.dist phpunit.dist.xml pom.xml build.gradle build.gradle.kts
    *lint*.sh test*.sh run*test*.sh check*.sh
    .gitlab-ci.yml **/.github/workflows/*.yml **/.github/workflows/*.yaml **/.circleci/config.yml
"""
# The files that belong to one tool, under its name in settings/table.py. "jest" stands for JavaScript's test runners.
_FILES_BY_TOOL = {
    "ruff": "ruff.toml .ruff.toml",
    "flake8": ".flake8",
    "pylint": "pylintrc .pylintrc",
    "mypy": "mypy.ini .mypy.ini",
    "pyright": "pyrightconfig.json",
    "coverage": ".coveragerc",
    "tsc": "tsconfig.json tsconfig.*.json jsconfig.json **/tsconfig/*.json **/typescript-config/*.json "
    "**/tooling/typescript/*.json",
    "eslint": ".eslintrc .eslintrc.* eslint.config.* .eslintignore .oxlintrc.json **/eslint-config*/*.js "
    "**/tooling/eslint/*.js **/tooling/eslint/*.ts",
    "biome": "biome.json biome.jsonc",
    "jest": "jest.config.* vitest.config.* vite.config.* playwright.config.* cypress.config.* .mocharc.*",
    "nyc": ".nycrc .nycrc.* .c8rc .c8rc.json",
    "codecov": "codecov.yml .codecov.yml codecov.yaml",
    "cargo": "Cargo.toml",
    "clippy": "**/.cargo/config.toml",
    "nextest": "nextest.toml",
    "golangci-lint": ".golangci.*",
    "phpstan": "phpstan.neon phpstan.neon.dist phpstan.dist.neon",
    "rubocop": ".rubocop.yml",
    "dotnet": "*.csproj Directory.Build.props",
}
_SNAPSHOT_FILES = "*.snap *.ambr"


class _FileNames:
    """Matches a path against many patterns with few comparisons."""

    def __init__(self, patterns: str) -> None:
        self.patterns = tuple(dict.fromkeys(patterns.split()))
        self._exact = frozenset(each for each in self.patterns if "*" not in each)
        self._wild = [each.removeprefix("**/") for each in self.patterns if "*" in each]
        self._hints = [max(each.split("*"), key=len) for each in self._wild]

    def match(self, path: str) -> bool:
        parts = path.split("/")
        return parts[-1] in self._exact or any(
            hint in path and fnmatchcase("/".join(parts[-1 - pattern.count("/") :]), pattern)
            for hint, pattern in zip(self._hints, self._wild, strict=True)
        )


_ALL = _FileNames(" ".join([_RUNNER_FILES, _SNAPSHOT_FILES, *_FILES_BY_TOOL.values()]))
PATTERNS = _ALL.patterns


def is_config_file(path: str) -> bool:
    """Return whether a file configures a check or holds snapshots, and so is compared wherever it lies."""
    return _ALL.match(path)


def is_runner_file(path: str) -> bool:
    return _FileNames(_RUNNER_FILES).match(path)


def is_snapshot_file(path: str) -> bool:
    return _FileNames(_SNAPSHOT_FILES).match(path)


def tool_of(path: str) -> str:
    """Return the tool that a whole file configures, or "" if its sections name their tools."""
    if path.endswith("/package.json"):  # also in a monorepo's folder of shared settings
        return ""
    return next((tool for tool, patterns in _FILES_BY_TOOL.items() if _FileNames(patterns).match(path)), "")
