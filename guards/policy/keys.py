"""Every key of guards.yaml."""

from __future__ import annotations

from typing import Any

from guards.core import roles
from guards.core.entries import REQUIRE_STAGES
from guards.policy import verification_keys
from guards.policy.shape import (
    Choice,
    Flag,
    ListShape,
    Pattern,
    Prose,
    RecordShape,
    Regex,
    TableShape,
    TextShape,
    VersionShape,
)

VERSION = 1


def _agent_role(name: str) -> str | None:
    if name in roles.RESERVED:
        return f"`{name}` is no agent's role. A person passes every entry anyway, so remove it."
    return None


def _owner_role(name: str) -> str | None:
    return None if name == roles.HUMAN else _agent_role(name)


def _reminder(entry: dict[str, Any]) -> str | None:
    return None if "say" in entry or entry.get("ask") else "this entry says nothing. Add `say`."


def _paths(doc: str) -> ListShape:
    return ListShape(Pattern(), doc, filled=True)


def _roles(doc: str) -> ListShape:
    return ListShape(TextShape(check=_owner_role), doc)


_WHY = Prose("The reason, shown in each refusal.")

_OTHERS = Choice("refuse", "ask", "warn", doc="What any other role gets. Default: refuse.")
_OUTSIDE = Choice("free", "warn", "ask", "refuse", doc="For visible writes outside every repository. Default: free.")

_ROLE = RecordShape(
    {
        "agents": ListShape(TextShape(), "Further agent names that hold this role."),
        "started_by": _roles("Who may delegate to it. Default: anyone."),
        "writes": ListShape(Pattern(), "The role writes nowhere else in the repository."),
        "authors": ListShape(
            TextShape(), "Commits with no Agent-Role count as this role's, by their author or co-author."
        ),
        "outside": _OUTSIDE,
    }
)
_OWNER = RecordShape(
    {
        "paths": _paths("The patterns that this entry decides."),
        "roles": _roles("The owners. Without any, no agent may change these paths."),
        "readers": _roles("Who may read these files, besides `roles`. Default: every agent."),
        "why": _WHY,
        "via": ListShape(TextShape(), "What these commands write passes for any role."),
        "new_files": Choice("free", "owned", doc="free: a file that is not yet on the default branch is anyone's."),
        "others": _OTHERS,
    },
    required=("paths",),
)
_COMMAND = RecordShape(
    {
        "match": ListShape(TextShape(), "A program, with the subcommands and flags that must be there.", filled=True),
        "roles": _roles("Who may run it. Without any, no agent."),
        "others": _OTHERS,
        "why": _WHY,
    },
    required=("match",),
)
_BRANCH = RecordShape(
    {
        "names": ListShape(TextShape(), "Names of branches, with wildcards.", filled=True),
        "roles": _roles("Who may commit and push to them. Without any, no agent."),
        "others": _OTHERS,
        "why": _WHY,
    },
    required=("names",),
)
_BINDING = RecordShape(
    {
        "paths": _paths("The patterns that the documents are bound to."),
        "specs": ListShape(TextShape(), "Names of specs."),
        "rules": ListShape(TextShape(), "Names of rule packs."),
        "rigs": ListShape(TextShape(), "Names of rigs, for `require`."),
        "read_first": Flag("Hold a context's first write until it has been shown the text."),
        "require": ListShape(Choice(*REQUIRE_STAGES), "The specs and rigs must be green before an agent does these."),
    },
    required=("paths",),
    any_of=("specs", "rules", "rigs"),
)
_REMINDER = RecordShape(
    {
        "tools": ListShape(TextShape(), "Tool names, with wildcards."),
        "paths": ListShape(Pattern(), "Files that are read or written."),
        "commands": ListShape(TextShape(), "Shell commands, with wildcards."),
        "say": Prose("What the agent is told, once for each context."),
        "ask": Flag("Ask the person before it runs, every time."),
    },
    any_of=("tools", "paths", "commands"),
    check=_reminder,
)
_FORBID = RecordShape(
    {"paths": _paths("Where it applies."), "added": Regex("No added line may match this."), "why": _WHY},
    required=("paths", "added"),
)
_TESTS = RecordShape(
    {"paths": _paths("The test files."), "may_weaken": _roles("Other roles' weakened tests are refused at commit.")},
    required=("paths",),
)
MAP = RecordShape(
    {
        "version": VersionShape("Write `version: 1`.", minimum=1),
        "extends": ListShape(TextShape(), "Maps whose entries follow these, and whose documents join these."),
        "admins": _roles("Roles that may change the guard itself. Default: no agent."),
        "roles": TableShape(_ROLE, "A role is the agent's name unless listed here.", key=TextShape(check=_agent_role)),
        "owners": ListShape(_OWNER, "The first entry that matches a path decides."),
        "formatters": ListShape(TextShape(), "What these commands rewrite keeps its writer."),
        "commands": ListShape(_COMMAND, "Who may run a command. The first entry that matches decides."),
        "branches": ListShape(_BRANCH, "Who may commit and push to a branch. The first entry that matches decides."),
        "outside": _OUTSIDE,
        "on_discard": Choice("keep", "ask", "refuse", doc="When an agent throws away others' uncommitted work."),
        "on_breach": Choice("report", "restore", doc="What happens when a call has changed an owned file."),
        "bindings": ListShape(_BINDING, "Binds documents to paths, besides their own `paths`."),
        "documents": RecordShape(
            {"specs": ListShape(TextShape(), "Default: specs/."), "rules": ListShape(TextShape(), "Default: rules/.")},
            doc="The folders that hold specs and rule packs.",
        ),
        "reminders": ListShape(_REMINDER, "Short texts for tools, paths and commands."),
        "forbid": ListShape(_FORBID, "Lines that agents may not add."),
        "tests": _TESTS,
        "content": ListShape(TextShape(), "Further repositories that preview and push cover."),
        **verification_keys.KEYS,
    },
    required=("version",),
    doc="Which agent role owns which paths, and which specs and rule packs belong to them.",
)


def schema() -> dict[str, Any]:
    found = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "guards.yaml", **MAP.schema()}
    found["properties"]["version"]["maximum"] = VERSION
    return found
