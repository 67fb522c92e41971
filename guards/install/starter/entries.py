"""The starter's entries of `owners`, one function for each kind of file."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from guards.core.entries import Severity
from guards.install.starter import env_files, generated, hook_scripts, migrations, toolchain
from guards.install.starter.inventory import TEST_FOLDER, Inventory, anchored, as_folders, names_of
from guards.policy import rule_hosts

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_OTHER_INSTRUCTIONS = ("GEMINI.md", ".cursorrules", ".windsurfrules", "**/.github/copilot-instructions.md")
_PROMPT_FOLDERS = (".claude/commands", ".cursor/commands", ".github/prompts", ".agents/skills", ".github/skills")
_MCP_SETTINGS = (".mcp.json", "**/.cursor/mcp.json", "**/.vscode/mcp.json")
_CI_FOLDERS = ".github/workflows .forgejo/workflows .gitea/workflows .depot/workflows .circleci .buildkite".split()
_CI_FILES = ("/{.gitlab-ci,.travis,.drone,azure-pipelines,bitbucket-pipelines}.yml", "/Jenkinsfile")
_DATABASES = ("mysql", "postgres", "postgresql", "sqlite", "mssql")
_MOST_PATTERNS = 6


@dataclass(frozen=True)
class Entry:
    title: str  # what `init` calls these files
    paths: list[str]
    why: str = ""
    others: Severity = Severity.REFUSE
    via: list[str] = field(default_factory=list)
    frees_new_files: bool = False

    def as_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {"paths": self.paths}
        if self.via:
            fields["via"] = self.via
        if self.frees_new_files:
            fields["new_files"] = "free"
        if self.others is not Severity.REFUSE:
            fields["others"] = str(self.others)
        if self.why:
            fields["why"] = self.why
        return fields


def for_repository(inventory: Inventory) -> list[Entry]:
    """The first entry that matches a path decides, so those that only ask come last."""
    env = env_files.find(inventory)
    entries = [
        *_lockfiles(inventory),
        _migrations(inventory),
        Entry("env files", env.private, "Env files hold secrets, and git has no copy of most."),
        _generated(inventory),
        _expected_results(inventory),
        Entry("hook scripts", hook_scripts.patterns(inventory), "Hooks run these to check your work."),
        Entry("MCP settings", _with(["/.mcp.json"], inventory.matching(*_MCP_SETTINGS)), "It starts programs."),
        Entry("committed env files", env.shared, "A secret that goes in here is committed.", Severity.ASK),
        Entry("agent instructions", _instructions(inventory), "Every later session follows these.", Severity.ASK),
        Entry("linter settings", _linter_settings(inventory), "Fix the code before you loosen a check.", Severity.ASK),
        Entry("CI", _ci(inventory), "CI runs with secrets.", Severity.ASK),
    ]
    return [entry for entry in entries if entry.paths]


def _with(always: list[str], paths: list[str]) -> list[str]:
    return list(dict.fromkeys([*always, *anchored(paths)]))


def _by_place_or_name(paths: list[str]) -> list[str]:
    """Names hold at any depth, which costs every scan, so they serve only where the places are too many to read."""
    patterns = anchored(paths)
    names = names_of(paths)
    return names if len(patterns) > len(names) + _MOST_PATTERNS else patterns


def _lockfiles(inventory: Inventory) -> Iterator[Entry]:
    by_commands = defaultdict(list)
    for path in inventory.paths:
        if commands := toolchain.LOCKFILES.get(posixpath.basename(path)):
            by_commands[commands].append(path)
    for commands, paths in by_commands.items():
        yield Entry("lockfiles", _by_place_or_name(paths), via=list(commands))


def _migrations(inventory: Inventory) -> Entry:
    why = "A migration that has shipped has already run."
    return Entry("shipped migrations", migrations.patterns(inventory), why, frees_new_files=True)


def _generated(inventory: Inventory) -> Entry:
    """With no known generator, a refusal would leave no way to change them."""
    found = generated.find(inventory)
    via = generated.commands(inventory, found)
    why = "Change the source, and generate it again."
    return Entry(
        "generated files", generated.patterns(inventory, found), why, Severity.REFUSE if via else Severity.ASK, via
    )


def _expected_results(inventory: Inventory) -> Entry:
    """Beside `mysql`, a folder named `oracle` holds the tests for that database."""
    of_databases = {posixpath.dirname(folder) + "/oracle" for folder in inventory.folders_named(*_DATABASES)}
    named = set(inventory.folders_named("oracle", "golden")) - of_databases
    folders = filter(TEST_FOLDER.search, named)
    return Entry("expected results", as_folders(folders), "Fix the code, never the expected results.")


def _instructions(inventory: Inventory) -> list[str]:
    found = inventory.matching(*_INSTRUCTIONS, *_OTHER_INSTRUCTIONS)
    folders = as_folders(inventory.folders_named(*rule_hosts.FOLDERS, *_PROMPT_FOLDERS))
    return [*_by_place_or_name([*_INSTRUCTIONS, *found]), *folders]


def _linter_settings(inventory: Inventory) -> list[str]:
    return _by_place_or_name(inventory.matching(*toolchain.LINTER_SETTINGS))


def _ci(inventory: Inventory) -> list[str]:
    folders = [folder for folder in _CI_FOLDERS if folder in inventory.folders]
    return [*as_folders(folders), *anchored(inventory.matching(*_CI_FILES))]
