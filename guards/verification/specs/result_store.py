"""Reads and writes `results.json`. Hooks read it, so it contains no output and no rows."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from guards.system import state, worktree
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs.outcome import CheckOutcome

MAX_EARLIER_RESULTS = 20


@dataclass(frozen=True)
class StoredResult:
    """One run's outcome, and digests of the files that it tested. Version 0.1 stored only the first three fields."""

    outcome: CheckOutcome
    digest: str  # of the bound files and the spec
    time: float
    reason: str = ""
    stand: str | None = None
    revision: str | None = None
    runner: str = ""
    named: tuple[str, ...] = ()  # the files, folders and globs that its commands name, and the files that they loaded
    outputs: tuple[str, ...] = ()  # the files among those that the run itself wrote
    runner_digest: str | None = None  # of the others, and of the runner's command in the map

    @property
    def has_unknown_revision(self) -> bool:
        return bool(self.stand) and not self.revision


def folder(repo: GuardedRepo) -> str:
    home = worktree.at(repo.map_root, repo.tree.invocation) if repo.policy.is_nested else None
    return (home or repo.tree).state


def load(repo: GuardedRepo) -> dict[str, list[StoredResult]]:
    """Return each spec's results, newest first. Earlier ones apply to commits that the work tree has moved on from."""
    tables = state.read_tables(folder(repo) + "/results.json", "specs", "earlier")
    found = {}
    for name, last in tables["specs"].items():
        try:
            found[name] = [_parse(each) for each in (last, *tables["earlier"].get(name, ()))]
        except state.CORRUPTION_ERRORS:
            continue
    return found


def _parse(stored: dict[str, Any]) -> StoredResult:
    found = StoredResult(**{key: value for key, value in stored.items() if key in StoredResult.__dataclass_fields__})
    return replace(found, outcome=CheckOutcome(found.outcome), named=tuple(found.named), outputs=tuple(found.outputs))


def add(repo: GuardedRepo, name: str, result: StoredResult) -> None:
    with state.update_tables(folder(repo) + "/results.json", "specs", "earlier") as tables:
        about = (result.digest, result.runner_digest)
        earlier = [each for each in load(repo).get(name, ()) if (each.digest, each.runner_digest) != about]
        tables["specs"][name] = asdict(result)
        tables["earlier"][name] = [asdict(each) for each in earlier[:MAX_EARLIER_RESULTS]]
