"""Puts the first map together, and says what it guards."""

from __future__ import annotations

from dataclasses import dataclass

from guards.core.entries import Severity
from guards.core.patterns import Patterns
from guards.core.text import join_limited, pluralize
from guards.install import yaml_writer
from guards.install.starter import entries, suites, toolchain
from guards.install.starter.entries import Entry
from guards.install.starter.inventory import Inventory
from guards.install.yaml_writer import Commented
from guards.policy import rule_hosts
from guards.policy.agent_definitions import agent_names
from guards.system.git import Git

_HEADING = "Which agent role may change what. People pass every entry. `guards explain` shows who owns which files."
_OWNERS = (
    "The first entry that matches a path decides. No agent owns its paths unless it has `roles`, as in "
    "`roles: [team-lead]`. What the commands under `via` write passes."
)


@dataclass(frozen=True)
class Draft:
    text: str
    summary: list[str]  # what it guards, in a few lines


def for_repository(git: Git, owners: list[Commented] | None = None) -> Draft:
    """`owners`, if given, stand in place of the starter's own entries."""
    inventory = Inventory(git)
    roles = join_limited(["main", *sorted(set(agent_names(git.root)))], 12)
    admins = f"Roles that may change this file, hook settings and agent definitions. The roles here: {roles}."
    fields: dict[str, object] = {"version": Commented(_HEADING, 1), "admins": Commented(admins, [])}
    summary = []
    if owners is None:
        found = entries.for_repository(inventory)
        fields["owners"] = Commented(_OWNERS, [entry.as_fields() for entry in found])
        summary += _summary(inventory, found)
    else:
        fields["owners"] = Commented(_OWNERS, owners)
    if formatters := toolchain.formatters(inventory):
        fields["formatters"] = Commented("What these rewrite keeps its writer.", formatters)
    if tests := suites.patterns(inventory):
        fields["tests"] = Commented("An agent that weakens one of these is warned.", {"paths": tests})
        summary.append(
            f"Agents are warned when they weaken a test ({pluralize(len(inventory.matching(*tests)), 'file')})."
        )
    if documents := _documents(inventory):
        fields["documents"] = Commented("Shown to an agent when it touches a file that they are bound to.", documents)
    return Draft(yaml_writer.document(fields), summary)


def _documents(inventory: Inventory) -> dict[str, list[str]]:
    """Naming a kind's folders replaces its default, so that is named too."""
    documents = {}
    if "docs/specs" in inventory.folders:
        documents["specs"] = ["specs/", "docs/specs/"]
    if folders := inventory.folders_named(*rule_hosts.FOLDERS):
        documents["rules"] = ["rules/", *(folder + "/" for folder in folders)]
    return documents


def _summary(inventory: Inventory, found: list[Entry]) -> list[str]:
    by_tools = [entry for entry in found if entry.via]
    asked = [entry for entry in found if entry.others is Severity.ASK]
    refused = [entry for entry in found if entry not in by_tools and entry not in asked]
    groups = {
        "Agents may not change this map, hook settings,": refused,
        "Only their own tools may change": by_tools,
        "You are asked before agents change": asked,
    }
    return [f"{lead} {_kinds(inventory, group)}." for lead, group in groups.items() if group]


def _kinds(inventory: Inventory, group: list[Entry]) -> str:
    """Each kind of file, with how many there are in git's view."""
    paths = {entry.title: set[str]() for entry in group}
    for entry in group:
        paths[entry.title].update(filter(Patterns(entry.paths).matches, inventory.all_paths))
    return ", ".join(f"{title} ({len(found)})" if found else title for title, found in paths.items())
