"""Assembles the starter map, and a summary of what it guards."""

from __future__ import annotations

from dataclasses import dataclass

from guards.core.entries import Severity
from guards.core.patterns import Patterns
from guards.core.text import join_limited, pluralize
from guards.install import yaml_writer
from guards.install.starter import agent_roles, entries, risky_commands, suites, toolchain
from guards.install.starter.entries import StarterEntry
from guards.install.starter.inventory import Inventory
from guards.install.yaml_writer import Commented
from guards.policy import rule_hosts
from guards.policy.agent_definitions import read_definitions
from guards.system.git import Git

_HEADING = "Which agent role may change what. People pass every entry. `guards explain` shows who owns which files."
_OWNERS = (
    "The first entry that matches a path decides. No agent owns its paths unless it has `roles`, as in "
    "`roles: [team-lead]`. What the commands under `via` write passes."
)


@dataclass(frozen=True)
class StarterMap:
    text: str
    summary: list[str]  # what it guards, in a few lines


def for_repository(git: Git, owners: list[Commented] | None = None) -> StarterMap:
    """Return the starter map. `owners`, if given, replaces the starter's own entries."""
    inventory = Inventory(git)
    agents = read_definitions(git.root)
    roles = join_limited(["main", *sorted({agent.name for agent in agents})], 12)
    admins = f"Roles that may change this file, hook settings and agent definitions. The roles here: {roles}."
    fields: dict[str, object] = {"version": Commented(_HEADING, 1), "admins": Commented(admins, [])}
    summary = []
    if owners is None:
        found = entries.for_repository(inventory)
        fields["owners"] = Commented(_OWNERS, [entry.as_fields() for entry in found])
        summary += _summary(inventory, found)
    else:
        fields["owners"] = Commented(_OWNERS, owners)
    commands = risky_commands.entries(inventory)
    fields["commands"] = Commented("You are asked before an agent runs one of these.", commands)
    summary.append("You are asked before a force push to the default branch, and before the other `commands`.")
    if formatters := toolchain.formatters(inventory):
        fields["formatters"] = Commented("What these rewrite keeps its writer.", formatters)
    if tests := suites.patterns(inventory):
        fields["tests"] = Commented("An agent that weakens one of these is warned.", {"paths": tests})
        summary.append(
            f"Agents are warned when they weaken a test ({pluralize(len(inventory.matching(*tests)), 'file')})."
        )
    if documents := _documents(inventory):
        fields["documents"] = Commented("Shown to an agent when it touches a file that they are bound to.", documents)
    fields["roles"] = Commented(
        "A role is an agent's name. List one here only to say more.", agent_roles.entries(agents)
    )
    if read_only := agent_roles.read_only_names(agents):
        summary.append(f"Agents without an editing tool may not write by shell either: {join_limited(read_only)}.")
    return StarterMap(yaml_writer.document(fields), summary)


def _documents(inventory: Inventory) -> dict[str, list[str]]:
    """Return the folders of specs and rules. A list replaces the default folder, so that is included."""
    documents = {}
    if "docs/specs" in inventory.folders:
        documents["specs"] = ["specs/", "docs/specs/"]
    if folders := inventory.folders_named(*rule_hosts.FOLDERS):
        documents["rules"] = ["rules/", *(folder + "/" for folder in folders)]
    return documents


def _summary(inventory: Inventory, found: list[StarterEntry]) -> list[str]:
    by_tools = [entry for entry in found if entry.via and entry.others is Severity.REFUSE]
    asked = [entry for entry in found if entry.others is Severity.ASK]
    secret = [entry for entry in found if entry.readers is not None]
    refused = [entry for entry in found if entry not in [*by_tools, *asked, *secret]]
    groups = {
        "Agents may neither read nor change": secret,
        "Agents may not change this map, hook settings,": refused,
        "Only their own tools may change": by_tools,
        "You are asked before agents change": asked,
    }
    return [f"{lead} {_titles_with_counts(inventory, group)}." for lead, group in groups.items() if group]


def _titles_with_counts(inventory: Inventory, group: list[StarterEntry]) -> str:
    """Name each kind of file, with the number that git does not ignore."""
    paths = {entry.title: set[str]() for entry in group}
    for entry in group:
        paths[entry.title].update(filter(Patterns(entry.paths).matches, inventory.all_paths))
    return ", ".join(f"{title} ({len(found)})" if found else title for title, found in paths.items())
