"""Finds what is wrong, or probably not meant, in a map and its documents."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from guards.core import pattern_syntax, roles
from guards.core.entries import DocumentKind, MapLocation, Owner, OwnerSource
from guards.core.patterns import Patterns
from guards.core.policy import Policy
from guards.core.text import join_limited
from guards.policy import building, compiler, documents, lint_documents, lint_restrictions, loader
from guards.policy.agent_definitions import agent_names
from guards.policy.problems import ERROR, WARNING, Problem, did_you_mean, shown
from guards.policy.sources import DiskSource
from guards.system import trees
from guards.system.worktree import WorkTree

# These are guarded before they exist: no clone has an env file, and a new one of the others takes effect at once.
_MAY_NOT_EXIST_YET = re.compile(r"(?:^|/)(?:\.env[^/]*/?|[^/]*\.env|\.dev\.vars|\.mcp\.json|AGENTS\.md|CLAUDE\.md)$")


def lint(tree: WorkTree) -> tuple[list[Problem], Policy]:
    """Return the problems of a repository's map, and the policy that it compiles to."""
    source = DiskSource()
    loaded = loader.load(tree, source)
    policy = building.policy_from(compiler.data_of(tree, loaded, source))
    problems = [*loaded.problems, *loaded.unreadable, *documents.clashes(loaded.documents)]
    if not loaded.errors:
        paths = _paths(tree)
        keys = [policy.key(path) for path in paths]
        problems += _shadowed_owners(policy, keys)
        problems += _bypassed_readers(policy, paths)
        problems += _ineffective_owners(policy)
        problems += _pattern_problems(policy, tree, keys)
        problems += lint_restrictions.never_matching(policy)
        problems += lint_restrictions.via_without_wildcard(policy)
        problems += _unknown_documents(policy)
        problems += _specs_matching_nothing(policy, keys)
        problems += lint_documents.binding_nothing(policy, loaded.documents, keys)
        problems += lint_documents.unlisted_folders(policy, paths)
        problems += _undefined_roles(policy, tree)
    return problems, policy


def _paths(tree: WorkTree) -> list[str]:
    """Return every file, including those of nested repositories, and the top level of what is ignored."""
    found = [path + "x" if path.endswith("/") else path for path in trees.ignored(tree.git)]
    for path in trees.list_files(tree.git):
        nested = tree.inner(path)
        if nested and not os.path.exists(nested.map_path):
            found += [f"{path.rstrip('/')}/{each}" for each in _paths(nested)]
        elif os.path.lexists(tree.absolute(path)):
            found.append(path)
    return found


def _problem(location: MapLocation, message: str, remedy: str, level: str = WARNING) -> Problem:
    return Problem(level, location.file, location.line, message, remedy)


def _is_in_own_map(policy: Policy, entry: building.EntryWithPaths) -> bool:
    is_made_up = isinstance(entry, Owner) and entry.source is OwnerSource.RIG
    return entry.location.file == policy.maps[0] and not is_made_up


def _shadowed_owners(policy: Policy, keys: list[str]) -> Iterator[Problem]:
    decided: set[str] = set()
    for owner in policy.owners:
        matched = set(filter(owner.paths.matches_key, keys))
        if _is_in_own_map(policy, owner) and matched <= decided and (earlier := _shadowing_entry(policy, owner)):
            cause = f"this entry is shadowed: the one on line {earlier.location.line} matches its paths first"
            yield _problem(owner.location, cause, "Move it above that one.")
        decided |= matched


def _shadowing_entry(policy: Policy, owner: Owner) -> Owner | None:
    """Return an earlier entry that matches a sample path for each of this one's patterns, or None."""
    samples = [_sample(pattern) for pattern in owner.paths.written if not pattern.startswith("!")]
    firsts = [next(iter(policy.owners_matching(sample)), owner) for sample in samples]
    return firsts[0] if firsts and all(each is not owner for each in firsts) else None


def _bypassed_readers(policy: Policy, paths: list[str]) -> Iterator[Problem]:
    """Find files that `readers` names but an earlier, broader entry leaves open, as `/api/` does for `api/.env`."""
    for owner in policy.read_restrictions:
        for path in paths:
            if policy.covers(owner.paths, path) and not policy.read_restriction(path):
                first = next(each for each in policy.owners_matching(path) if each.source is OwnerSource.MAP)
                if not first.paths.has_literal(policy.key(path)):
                    cause = f"every agent may read {path}: the entry on line {first.location.line} matches it first"
                    yield _problem(owner.location, cause, "Move this entry above that one.")
                    break


def _ineffective_owners(policy: Policy) -> Iterator[Problem]:
    for owner in policy.owners:
        if _is_in_own_map(policy, owner) and (fault := _why_ineffective(owner)):
            yield _problem(owner.location, *fault)


def _why_ineffective(owner: Owner) -> tuple[str, str] | None:
    """Return why an entry can never take effect and what to do about it, or None."""
    wanted = [pattern for pattern in owner.paths.written if not pattern.startswith("!")]
    for pattern in wanted:
        if any(".git" in spelling.segments for spelling in pattern_syntax.expand_pattern(pattern)):
            cause = f"{shown(pattern)} cannot work: `owners` does not reach into .git/, where git itself writes"
            return cause, "Remove it. Git's hooks and configuration already belong to `admins`."
    if not wanted:
        return "this entry cannot work: all its patterns start with `!`", "Put what they are taken out of before them."
    if "!*/" in owner.paths.written or "!**/" in owner.paths.written:
        cause = "`!*/` cannot work as it does in a .gitignore: it takes every file in a folder back out of this entry"
        return cause, 'Remove it. For the files at the root alone, write "/*" and "!/*/".'
    samples = [_sample(pattern) for pattern in wanted if not re.search(r"[\[{\\]", pattern)]
    if len(samples) == len(wanted) and not any(owner.paths.matches(sample.removeprefix("./")) for sample in samples):
        return "this entry cannot work: its `!` patterns take back all that it names", "Narrow them."
    return None


def _sample(pattern: str) -> str:
    path = re.sub(r"\*+|\?", "x", pattern.strip("/"))
    return path + "/x" if pattern.endswith("/") else path


def _pattern_problems(policy: Policy, tree: WorkTree, keys: list[str]) -> Iterator[Problem]:
    for entry in building.entries_with_paths(policy):
        # Secrets are protected before they exist, and no clone has them.
        is_exempt = isinstance(entry, Owner) and (_why_ineffective(entry) or entry.readers == ())
        if _is_in_own_map(policy, entry) and not is_exempt:
            for pattern in entry.paths.written:
                yield from _check_pattern(policy, entry.location, pattern, tree, keys)


def _check_pattern(
    policy: Policy, location: MapLocation, pattern: str, tree: WorkTree, keys: list[str]
) -> Iterator[Problem]:
    body = pattern.removeprefix("!")
    if _MAY_NOT_EXIST_YET.search(body):
        return
    matched = list(filter(Patterns([body], policy.ignores_case).matches_key, keys))
    if not matched and not os.path.lexists(f"{tree.root}/{body.strip('/')}"):
        yield _problem(location, f"the pattern {shown(pattern)} matches nothing", "Correct it, unless files will come.")
    if body.endswith("/") and "/" not in body[:-1]:
        folder = f"/{policy.key(body)}"
        places = sorted({f"/{key}".partition(folder)[0] + folder for key in matched if folder in f"/{key}"})
        if len(places) > 1:
            cause = f"{shown(pattern)} matches at several depths: {join_limited(places, 4)}"
            yield _problem(location, cause, f"Write `/{body}` for the one at the root, or `**/{body}` for all.")


def _unknown_documents(policy: Policy) -> Iterator[Problem]:
    for kind in DocumentKind:
        known = [document.name for document in policy.documents if document.kind is kind]
        for binding in policy.bindings:
            for name in binding.names(kind):
                if name not in known:
                    remedy = did_you_mean(name, known) or "Write it, or add its folder under `documents`."
                    yield _problem(binding.location, f"no {kind} is named {shown(name)}", remedy, ERROR)


def _specs_matching_nothing(policy: Policy, keys: list[str]) -> Iterator[Problem]:
    for document in policy.documents:
        is_ours = document.kind is DocumentKind.SPEC and not document.file.startswith("../")
        if is_ours and document.paths and not any(map(document.paths.matches_key, keys)):
            cause = f"the paths of the spec `{document.name}` match nothing: {join_limited(document.paths.written)}"
            yield Problem(ERROR, document.file, 1, cause, "Point them at where the code is now.")


def _undefined_roles(policy: Policy, tree: WorkTree) -> Iterator[Problem]:
    defined = [*agent_names(tree.root), *agent_names(tree.invocation.home)]
    known = {roles.MAIN, roles.HUMAN, *roles.READ_ONLY, *roles.HELPERS, *defined, *map(policy.role_of, defined)}
    known |= {name for name, role in policy.roles.items() if role.authors or any(":" in agent for agent in role.agents)}
    for role, location in _role_uses(policy):
        if role not in known and ":" not in role:
            remedy = did_you_mean(role, known) or f"Define it, as in .claude/agents/{role}.md."
            yield _problem(location, f"no agent definition has the role {shown(role)}", remedy)
            known.add(role)


def _role_uses(policy: Policy) -> list[tuple[str, MapLocation]]:
    uses = [(role, policy.admins_location) for role in policy.admins]
    uses += [(role, owner.location) for owner in policy.owners for role in owner.allowed_readers]
    uses += [(role, entry.location) for entry in (*policy.commands, *policy.branches) for role in entry.roles]
    for name, entry in policy.roles.items():
        uses += [(role, entry.location) for role in (name, *(entry.started_by or ()))]
    if policy.tests and policy.tests.may_weaken:
        uses += [(role, policy.tests.location) for role in policy.tests.may_weaken]
    return uses
