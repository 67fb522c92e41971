"""Decides whether a spec's stored result is still current. Hooks import this module, so it stays light."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from guards.core.entries import Document, DocumentKind
from guards.core.patterns import Patterns
from guards.core.policy import Policy
from guards.core.wildcards import wildcard_match
from guards.system import files
from guards.system.git import Git
from guards.system.trees import Delta
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import result_store, tree_contents
from guards.verification.specs.outcome import PASS, UNVERIFIED, CheckOutcome
from guards.verification.specs.result_store import StoredResult
from guards.verification.specs.tree_contents import GitEntry, TreeContents


class SpecStatus(NamedTuple):
    """A spec's stored result, and whether it applies to some content."""

    name: str
    runs: bool
    result: StoredResult | None = None  # the one for that content if there is one, else the last
    is_current: bool = False

    @property
    def outcome(self) -> CheckOutcome | None:
        return self.result.outcome if self.result else None

    @property
    def stand(self) -> str | None:
        return self.result.stand if self.result else None

    @property
    def is_green(self) -> bool:
        return self.is_current and self.outcome is PASS

    @property
    def is_stale(self) -> bool:
        """Whether the spec has neither passed nor failed on this content."""
        return self.runs and (not self.is_current or self.outcome is UNVERIFIED)

    @property
    def label(self) -> str:
        if not self.runs:
            return "only reminds"
        if self.result is None or not self.is_current:
            return "stale"
        if self.result.stand:
            return f"{self.outcome} on {self.result.stand}"
        return str(self.outcome)

    def as_json(self) -> dict[str, object]:
        found: dict[str, object] = {"name": self.name, "outcome": self.outcome, "stale": self.is_stale}
        if self.result and self.result.stand:
            found |= {"stand": self.result.stand, "revision": self.result.revision}
        return found


def root_of(repo: GuardedRepo) -> str:
    return repo.map_root if repo.policy.is_nested else repo.root


def version_of(repo: GuardedRepo, entries: Mapping[str, GitEntry] | None = None) -> TreeContents:
    return TreeContents(Git(root_of(repo), repo.tree.invocation.environ), entries)


def version_at(repo: GuardedRepo, commit: str) -> TreeContents:
    return _version_with(repo, tree_contents.of_commit(repo.tree.git, commit))


def staged_version(repo: GuardedRepo, staged: Mapping[str, Delta]) -> TreeContents:
    return _version_with(repo, tree_contents.of_index(repo.tree, staged))


def _version_with(repo: GuardedRepo, entries: Mapping[str, GitEntry]) -> TreeContents:
    """Like `version_of`, for entries whose paths start at the work tree's root, and not at `root_of`."""
    return version_of(repo, {repo.policy.display_path(path): entry for path, entry in entries.items()})


def every_file(repo: GuardedRepo) -> list[str]:
    """List the files under `root_of`, including those of nested repositories."""
    return version_of(repo).paths


def digest(state: Mapping[str, str]) -> str:
    return files.digest(ascii(sorted(state.items())).encode())


def _documents(policy: Policy, name: str) -> list[Document]:
    return [each for each in policy.documents if each.kind is DocumentKind.SPEC and each.name == name]


def patterns_of(policy: Policy, name: str) -> list[Patterns]:
    own = [each.paths for each in _documents(policy, name)]
    return own + [binding.paths for binding in policy.bindings if name in binding.specs]


def bound_among(policy: Policy, name: str, paths: Iterable[str]) -> list[str]:
    """Return the paths that the spec is bound to. Paths are relative to the folder that holds the map."""
    bound = patterns_of(policy, name)
    return [path for path in paths if any(patterns.matches(path) for patterns in bound)]


def subject_files(policy: Policy, name: str, version: TreeContents) -> list[str]:
    """Return the bound files and the spec itself, without Python's bytecode, which a run rewrites."""
    paths = [path for path in bound_among(policy, name, version.paths) if "__pycache__/" not in path]
    for each in _documents(policy, name):
        paths += [each.file, *(pattern.lstrip("/") for pattern in each.paths.written)]  # it may name an ignored file
    return paths


def named_among(named: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that a command's words name, directly, by their folder or by a glob."""
    exact = set(named)
    folders = tuple(word + "/" for word in named)
    globs = [word for word in named if not set("*?[").isdisjoint(word)]
    found = [
        path
        for path in paths
        if path in exact or path.startswith(folders) or any(wildcard_match(glob, path) for glob in globs)
    ]
    return [path for path in found if "__pycache__/" not in path]


def runner_files_in(named: Sequence[str], outputs: Sequence[str], version: TreeContents) -> list[str]:
    """Return the files that make up a runner.

    One that is named directly counts even if git ignores it, unless it is an installed program.
    """
    spelled = [word for word in named if "/bin/" not in word and "/.bin/" not in word]
    return sorted({*spelled, *named_among(named, version.paths)} - set(outputs))


def runner_digest(policy: Policy, runner: str, state: Mapping[str, str]) -> str:
    return digest({**state, "": policy.verification.get("runners", {}).get(runner, "")})


def outcomes(repo: GuardedRepo, names: Iterable[str], version: TreeContents | None = None) -> list[SpecStatus]:
    """Return the status of each spec: its last result for the work tree, or its last one about `version`."""
    stored = result_store.load(repo)
    on_disk = version_of(repo)
    found = []
    for name in names:
        runs = any(each.runs for each in _documents(repo.policy, name))
        candidates = stored.get(name, [])
        if not runs or not candidates:
            found.append(SpecStatus(name, runs))
        elif version is None:
            found.append(_status(repo.policy, name, candidates[:1], on_disk))
        else:
            found.append(_status(repo.policy, name, candidates, version))
    return found


def outcomes_at(repo: GuardedRepo, names: Sequence[str], commit: str) -> list[SpecStatus]:
    return outcomes(repo, names, version_at(repo, commit)) if names else []


def _status(policy: Policy, name: str, candidates: list[StoredResult], version: TreeContents) -> SpecStatus:
    subject = digest(version.contents(subject_files(policy, name, version)))
    for result in candidates:
        if result.digest == subject and _has_the_same_runner(policy, name, result, version):
            is_current = result.outcome is UNVERIFIED or not result.has_unknown_revision
            return SpecStatus(name, True, result, is_current)
    return SpecStatus(name, True, candidates[0])


def _has_the_same_runner(policy: Policy, name: str, result: StoredResult, version: TreeContents) -> bool:
    if result.runner_digest is None:
        return not _is_runner_newer(policy, name, result, version)
    state = version.contents(runner_files_in(result.named, result.outputs, version))
    return runner_digest(policy, result.runner, state) == result.runner_digest


def _is_runner_newer(policy: Policy, name: str, result: StoredResult, version: TreeContents) -> bool:
    """Compare the runner's modification times with a result from version 0.1, which stored no digest of the runner."""
    from guards.verification.specs import (
        runner_files,
        spec_files,  # with the readers of YAML and Markdown
    )

    root = version.git.root
    for spec in spec_files.named(spec_files.load(root, policy), [name]):
        named = runner_files.from_root(spec, root, policy.verification.get("agent_command"))
        paths = version.contents(runner_files_in([*named.programs, *named.arguments], (), version))
        if version.differing_from_disk(paths) or any(
            os.path.getmtime(f"{root}/{path}") > result.time for path in paths
        ):
            return True
    return False


def differing_from_disk(policy: Policy, status: SpecStatus, version: TreeContents) -> list[str]:
    """Return the spec's files in which `version` differs from the work tree."""
    paths = subject_files(policy, status.name, version)
    if status.result:
        paths += runner_files_in(status.result.named, status.result.outputs, version)
    return version.differing_from_disk(paths)


def stale(repo: GuardedRepo, names: list[str]) -> list[str]:
    """Return the runnable specs that have neither passed nor failed on their current files."""
    return [each.name for each in outcomes(repo, names) if each.is_stale]


def marked(names: list[str], stale_names: list[str]) -> list[str]:
    return [f"{name} (stale)" if name in stale_names else name for name in names]
