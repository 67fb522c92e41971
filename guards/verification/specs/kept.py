"""The stored results, `results.json`. Hooks read it, so it holds no output and no rows."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from guards.system import state, worktree
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs.outcome import Outcome

_MOST_EARLIER = 20


@dataclass(frozen=True)
class Kept:
    """One run's outcome, and what it was about. Version 0.1 stored only the first three fields."""

    outcome: Outcome
    digest: str  # of the bound files and the spec
    time: float
    reason: str = ""
    stand: str | None = None
    revision: str | None = None
    runner: str = ""
    named: tuple[str, ...] = ()  # the files, folders and globs that its commands name
    outputs: tuple[str, ...] = ()  # the files among those that the run itself wrote
    runner_digest: str | None = None  # of the others, and of the runner's command in the map

    @property
    def is_about_unknown_code(self) -> bool:
        return bool(self.stand) and not self.revision


def folder(guarded: GuardedRepo) -> str:
    home = worktree.at(guarded.home, guarded.tree.invocation) if guarded.policy.prefix else None
    return (home or guarded.tree).state


def load(guarded: GuardedRepo) -> dict[str, list[Kept]]:
    """Each spec's results, newest first. The earlier ones answer for a commit that the work tree has moved on from."""
    tables = state.read_tables(folder(guarded) + "/results.json", "specs", "earlier")
    found = {}
    for name, last in tables["specs"].items():
        try:
            found[name] = [_parse(each) for each in (last, *tables["earlier"].get(name, ()))]
        except state.CORRUPTION_ERRORS:
            continue
    return found


def _parse(stored: dict[str, Any]) -> Kept:
    found = Kept(**{key: value for key, value in stored.items() if key in Kept.__dataclass_fields__})
    return replace(found, outcome=Outcome(found.outcome), named=tuple(found.named), outputs=tuple(found.outputs))


def add(guarded: GuardedRepo, name: str, result: Kept) -> None:
    with state.update_tables(folder(guarded) + "/results.json", "specs", "earlier") as tables:
        about = (result.digest, result.runner_digest)
        earlier = [each for each in load(guarded).get(name, ()) if (each.digest, each.runner_digest) != about]
        tables["specs"][name] = asdict(result)
        tables["earlier"][name] = [asdict(each) for each in earlier[:_MOST_EARLIER]]
