"""The starter's entries of `owners`, one function for each kind of file."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from guards.core.entries import Severity
from guards.install.starter import env_files, generated, generators, hook_scripts, migrations, private_keys, toolchain
from guards.install.starter.inventory import TEMPLATES, TEST_FOLDER, Inventory, anchored, as_folders, names_of
from guards.policy import rule_hosts

_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_OTHER_INSTRUCTIONS = ("GEMINI.md", "QWEN.md", ".cursorrules", ".windsurfrules", "**/.github/copilot-instructions.md")
_PROMPT_FOLDERS = (".claude/commands", ".cursor/commands", ".github/prompts", ".agents/skills", ".github/skills")
_MCP_SETTINGS = (".mcp.json", "**/.cursor/mcp.json", "**/.vscode/mcp.json")
_CI_FOLDERS = ".github/workflows .forgejo/workflows .gitea/workflows .depot/workflows .circleci .buildkite".split()
_CI_FILES = ("/{.gitlab-ci,.travis,.drone,azure-pipelines,bitbucket-pipelines}.yml", "/Jenkinsfile")
_DATABASES = ("mysql", "postgres", "postgresql", "sqlite", "mssql")
MAX_EXTRA_PATTERNS = 6


@dataclass(frozen=True)
class StarterEntry:
    """One entry of `owners`."""

    title: str  # what `init` calls these files
    paths: list[str]
    why: str = ""
    others: Severity = Severity.REFUSE
    via: list[str] = field(default_factory=list)
    frees_new_files: bool = False
    readers: list[str] | None = None

    def as_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {"paths": self.paths}
        if self.readers is not None:
            fields["readers"] = self.readers
        if self.via:
            fields["via"] = self.via
        if self.frees_new_files:
            fields["new_files"] = "free"
        if self.others is not Severity.REFUSE:
            fields["others"] = str(self.others)
        if self.why:
            fields["why"] = self.why
        return fields


def for_repository(inventory: Inventory) -> list[StarterEntry]:
    """Return the entries. The first match decides, so secrets come first, and those that only ask come last."""
    env = env_files.find(inventory)
    entries = [
        StarterEntry("env files", env.private, "Env files hold secrets, and git has no copy of most.", readers=[]),
        StarterEntry("private keys", private_keys.patterns(inventory), "A private key is a secret.", readers=[]),
        *_lockfiles(inventory),
        _migrations(inventory),
        _generated(inventory),
        _expected_results(inventory),
        StarterEntry("hook scripts", hook_scripts.patterns(inventory), "Hooks run these to check your work."),
        StarterEntry(
            "MCP settings", anchored([".mcp.json", *inventory.matching(*_MCP_SETTINGS)]), "It starts programs."
        ),
        StarterEntry("committed env files", env.committed, "A secret that goes in here is committed.", Severity.ASK),
        StarterEntry(
            "agent instructions", _instructions(inventory), "Every later session follows these.", Severity.ASK
        ),
        StarterEntry(
            "linter settings", _linter_settings(inventory), "Fix the code before you loosen a check.", Severity.ASK
        ),
        StarterEntry("CI", _ci(inventory), "CI runs with secrets.", Severity.ASK),
    ]
    return [entry for entry in entries if entry.paths]


def _short_patterns(paths: list[str]) -> list[str]:
    """Return anchored patterns, or bare file names if those would be many. A bare name slows every scan."""
    patterns = anchored(paths)
    names = names_of(paths)
    return names if len(patterns) > len(names) + MAX_EXTRA_PATTERNS else patterns


def _lockfiles(inventory: Inventory) -> Iterator[StarterEntry]:
    by_commands = defaultdict(list)
    for path in inventory.paths:
        if commands := toolchain.LOCKFILES.get(posixpath.basename(path)):
            by_commands[commands].append(path)
    for commands, paths in by_commands.items():
        yield StarterEntry("lockfiles", _short_patterns(paths), via=list(commands))


def _migrations(inventory: Inventory) -> StarterEntry:
    why = "A migration that has shipped has already run."
    return StarterEntry("shipped migrations", migrations.patterns(inventory), why, frees_new_files=True)


def _generated(inventory: Inventory) -> StarterEntry:
    """Refuse edits of generated files, or only ask if no generator is known, since a refusal would be a dead end."""
    headers = generated.find(inventory)
    commands = generators.find(inventory, headers)
    return StarterEntry(
        "generated files",
        generated.patterns(inventory, list(headers)),
        "Change the source, and generate it again.",
        Severity.REFUSE if commands.generators else Severity.ASK,
        via=[*commands.generators, *commands.runners],
    )


def _expected_results(inventory: Inventory) -> StarterEntry:
    """Guard `oracle` and `golden` test folders. An `oracle` beside `mysql` holds that database's tests instead."""
    of_databases = {posixpath.dirname(folder) + "/oracle" for folder in inventory.folders_named(*_DATABASES)}
    named = set(inventory.folders_named("oracle", "golden")) - of_databases
    folders = filter(TEST_FOLDER.search, named)
    return StarterEntry("expected results", as_folders(folders), "Fix the code, never the expected results.")


def _instructions(inventory: Inventory) -> list[str]:
    found = inventory.matching(*_INSTRUCTIONS, *_OTHER_INSTRUCTIONS)
    folders = as_folders(inventory.folders_named(*rule_hosts.FOLDERS, *_PROMPT_FOLDERS))
    return [*_short_patterns([*_INSTRUCTIONS, *found]), *folders]


def _linter_settings(inventory: Inventory) -> list[str]:
    return _short_patterns(inventory.matching(*toolchain.LINTER_SETTINGS, f"!{TEMPLATES}"))


def _ci(inventory: Inventory) -> list[str]:
    folders = [folder for folder in _CI_FOLDERS if folder in inventory.folders]
    return [*as_folders(folders), *anchored(inventory.matching(*_CI_FILES))]
