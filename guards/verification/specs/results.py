"""Whether a kept result still holds for some content. Every hook imports this module, so it stays light."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from guards.core.entries import Document, DocumentKind
from guards.core.patterns import Patterns
from guards.core.policy import Policy
from guards.core.wildcards import fits
from guards.system import files
from guards.system.git import Git
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import kept, versions
from guards.verification.specs.kept import Kept
from guards.verification.specs.outcome import PASS, UNVERIFIED, Outcome
from guards.verification.specs.versions import Entry, Version


class Standing(NamedTuple):
    """How a spec stands for some content."""

    name: str
    runs: bool
    result: Kept | None = None  # the one for that content if there is one, else the last
    is_current: bool = False

    @property
    def outcome(self) -> Outcome | None:
        return self.result.outcome if self.result else None

    @property
    def stand(self) -> str | None:
        return self.result.stand if self.result else None

    @property
    def is_green(self) -> bool:
        return self.is_current and self.outcome is PASS

    @property
    def is_stale(self) -> bool:
        """It has reached no verdict on that content."""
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


def root_of(guarded: GuardedRepo) -> str:
    return guarded.home if guarded.policy.prefix else guarded.root


def version_of(guarded: GuardedRepo, entries: Mapping[str, Entry] | None = None) -> Version:
    return Version(Git(root_of(guarded), guarded.tree.invocation.environ), entries)


def every_file(guarded: GuardedRepo) -> list[str]:
    """From `root_of`, with those of nested repositories."""
    return version_of(guarded).paths


def contents(root: str, paths: Iterable[str]) -> dict[str, str]:
    return Version(Git(root, {})).contents(paths)


def digest(state: Mapping[str, str]) -> str:
    return files.digest(ascii(sorted(state.items())).encode())


def _documents(policy: Policy, name: str) -> list[Document]:
    return [each for each in policy.documents if each.kind is DocumentKind.SPEC and each.name == name]


def patterns_of(policy: Policy, name: str) -> list[Patterns]:
    own = [each.paths for each in _documents(policy, name)]
    return own + [binding.paths for binding in policy.bindings if name in binding.specs]


def bound_among(policy: Policy, name: str, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that the spec is bound to. They are from the folder that holds the map."""
    bound = patterns_of(policy, name)
    return [path for path in paths if any(patterns.matches(path) for patterns in bound)]


def subject_of(policy: Policy, name: str, version: Version) -> list[str]:
    """The bound files, and the spec itself. Python rewrites its bytecode in the very run that follows an edit."""
    paths = [path for path in bound_among(policy, name, version.paths) if "__pycache__/" not in path]
    for each in _documents(policy, name):
        paths += [each.file, *(pattern.lstrip("/") for pattern in each.paths.written)]  # it may name an ignored file
    return paths


def named_among(named: Sequence[str], paths: Iterable[str]) -> list[str]:
    """Those of `paths` that a command's words name, as a file, by their folder or by a glob."""
    exact = set(named)
    folders = tuple(word + "/" for word in named)
    globs = [word for word in named if not set("*?[").isdisjoint(word)]
    found = [
        path for path in paths if path in exact or path.startswith(folders) or any(fits(glob, path) for glob in globs)
    ]
    return [path for path in found if "__pycache__/" not in path]


def runner_of(named: Sequence[str], outputs: Sequence[str], version: Version) -> list[str]:
    """A file that is named by itself counts even if it is ignored, unless it is an installed program."""
    spelled = [word for word in named if "/bin/" not in word and "/.bin/" not in word]
    return sorted({*spelled, *named_among(named, version.paths)} - set(outputs))


def runner_digest(policy: Policy, runner: str, state: Mapping[str, str]) -> str:
    return digest({**state, "": policy.contracts.get("runners", {}).get(runner, "")})


def outcomes(guarded: GuardedRepo, names: Iterable[str], version: Version | None = None) -> list[Standing]:
    """For the work tree, the last result counts. For another version, it is the last one about that content."""
    stored = kept.load(guarded)
    on_disk = version_of(guarded)
    found = []
    for name in names:
        runs = any(each.runs for each in _documents(guarded.policy, name))
        candidates = stored.get(name, [])
        if not runs or not candidates:
            found.append(Standing(name, runs))
        elif version is None:
            found.append(_standing(guarded.policy, name, candidates[:1], on_disk))
        else:
            found.append(_standing(guarded.policy, name, candidates, version))
    return found


def outcomes_at(guarded: GuardedRepo, names: Sequence[str], commit: str) -> list[Standing]:
    if not names:
        return []
    entries = versions.of_commit(guarded.tree.git, commit, guarded.policy.prefix)
    return outcomes(guarded, names, version_of(guarded, entries))


def _standing(policy: Policy, name: str, candidates: list[Kept], version: Version) -> Standing:
    subject = digest(version.contents(subject_of(policy, name, version)))
    for result in candidates:
        if result.digest == subject and _has_the_same_runner(policy, name, result, version):
            is_current = result.outcome is UNVERIFIED or not result.is_about_unknown_code
            return Standing(name, True, result, is_current)
    return Standing(name, True, candidates[0])


def _has_the_same_runner(policy: Policy, name: str, result: Kept, version: Version) -> bool:
    if result.runner_digest is None:
        return not _is_runner_newer(policy, name, result, version)
    state = version.contents(runner_of(result.named, result.outputs, version))
    return runner_digest(policy, result.runner, state) == result.runner_digest


def _is_runner_newer(policy: Policy, name: str, result: Kept, version: Version) -> bool:
    """Version 0.1 kept no digest of the runner, so for its results the files' times decide."""
    from guards.verification.specs import catalogue, runner_files  # with the readers of YAML and Markdown

    root = version.git.root
    for spec in catalogue.named(catalogue.load(root, policy), [name]):
        named = runner_files.from_root(spec, root, policy.contracts.get("agent_command"))
        paths = version.contents(runner_of([*named.programs, *named.arguments], (), version))
        if version.unlike_the_disk(paths) or any(os.path.getmtime(f"{root}/{path}") > result.time for path in paths):
            return True
    return False


def unlike_the_disk(policy: Policy, standing: Standing, version: Version) -> list[str]:
    """The files of a spec in which `version` differs from the work tree, so that a run there says nothing of it."""
    paths = subject_of(policy, standing.name, version)
    if standing.result:
        paths += runner_of(standing.result.named, standing.result.outputs, version)
    return version.unlike_the_disk(paths)


def stale(guarded: GuardedRepo, names: list[str]) -> list[str]:
    """The runnable specs that have reached no verdict on their files as they are now."""
    return [each.name for each in outcomes(guarded, names) if each.is_stale]


def marked(names: list[str], stale_names: list[str]) -> list[str]:
    return [f"{name} (stale)" if name in stale_names else name for name in names]
