"""The files that tell a test runner what to run. Every hook loads this module, so it imports nothing costly."""

from fnmatch import fnmatchcase

# Patterns as in .gitignore. Each holds at any depth.
NAMES = (
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "tox.toml",
    "noxfile.py",
    "Makefile",
    "makefile",
    "GNUmakefile",
    "justfile",
    "Justfile",
    "Taskfile.yml",
    "Taskfile.yaml",
    "package.json",
    "composer.json",
    "jest.config.*",
    "vitest.config.*",
    "vite.config.*",
    "playwright.config.*",
    ".mocharc.*",
    "phpunit.xml",
    "phpunit.xml.dist",
    "phpunit.dist.xml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    ".gitlab-ci.yml",
    "**/.github/workflows/*.yml",
    "**/.github/workflows/*.yaml",
    "**/.circleci/config.yml",
)

_EXACT = frozenset(name for name in NAMES if "*" not in name)
_STEMS = tuple(name.removesuffix("*") for name in NAMES if name.endswith(".*"))
_IN_FOLDERS = tuple(name.split("/")[1:] for name in NAMES if "/" in name)


def is_runner_configuration(path: str) -> bool:
    parts = path.split("/")
    if parts[-1] in _EXACT or parts[-1].startswith(_STEMS):
        return True
    return any(
        parts[-len(pattern) : -1] == pattern[:-1] and fnmatchcase(parts[-1], pattern[-1]) for pattern in _IN_FOLDERS
    )
