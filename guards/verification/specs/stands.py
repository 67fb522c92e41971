"""A stand is a live system that specs run against. Its pass counts only if it runs the code that is here."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from guards.core.errors import GuardsError, UsageError
from guards.core.policy import Policy
from guards.core.text import join_limited
from guards.policy.problems import did_you_mean, shown
from guards.system.git import Git
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import results, running, tree_contents
from guards.verification.specs.outcome import UNVERIFIED, SpecRunResult
from guards.verification.specs.running import RunContext

PROBE_TIMEOUT_SECONDS = 120.0  # seconds, for `ready` and `revision`
_COMMIT_ID = re.compile(r"(?:\S+-g)?([0-9a-fA-F]{7,64})")  # also as `git describe` prints it


@dataclass(frozen=True)
class Stand:
    name: str
    env: Mapping[str, str] = field(default_factory=dict)
    ready: str = ""
    revision: str = ""

    @property
    def variables(self) -> dict[str, str]:
        return {**self.env, "GUARDS_STAND": self.name, "GUARDS_STAND_VARIABLES": " ".join(self.env)}


def named(policy: Policy, name: str) -> Stand:
    known = policy.verification.get("stands") or {}
    if name not in known:
        remedy = did_you_mean(name, known) or "Add it under `stands` in the map."
        raise UsageError(f"no stand is named {shown(name)}. {remedy}")
    entry = known[name] or {}
    return Stand(name, entry.get("env") or {}, entry.get("ready", ""), entry.get("revision", ""))


class StandRun:
    """Runs one spec against a stand. The stand is queried before and after, since it may die or be redeployed."""

    def __init__(self, repo: GuardedRepo, stand: Stand, context: RunContext) -> None:
        self._repo = repo
        self._stand = stand
        self._context = replace(context, root=results.root_of(repo))
        self._git = Git(self._context.root, repo.tree.invocation.environ)

    def run(self, name: str, local: list[str], check: Callable[[], SpecRunResult]) -> SpecRunResult:
        """Run `check`. `local` are the bound files that run here and not on the stand: the spec and its tests."""
        result = SpecRunResult(name, UNVERIFIED)
        revision = None
        try:
            revision = self._revision()
            self._require_same_code(name, local, revision)
            result = check()
            if self._revision() != revision:
                raise GuardsError("was redeployed during the run")
        except GuardsError as error:
            reason = f"the stand `{self._stand.name}` {error}"
            if result.reason:
                reason += f". The run itself gave {result.outcome}: {result.reason}"
            result = replace(result, outcome=UNVERIFIED, reason=reason)
        return replace(result, stand=self._stand.name, revision=revision)

    def _revision(self) -> str | None:
        """Check that the stand is ready, and return the commit that it runs, if it has a `revision` command."""
        timeout = self._context.timeout or PROBE_TIMEOUT_SECONDS
        if self._stand.ready:
            ready = self._context.shell(self._stand.ready, timeout)
            if ready.code != 0:
                raise GuardsError(f"is not ready: {running.failure_reason(ready)}")
        if not self._stand.revision:
            return None
        told = self._context.shell(self._stand.revision, timeout, merge=False)
        if told.code != 0:
            raise GuardsError(f"did not tell its revision: {running.failure_reason(told)}")
        return self._commit(told.out.strip().rpartition("\n")[2].strip().strip('"'))

    def _commit(self, told: str) -> str:
        """Resolve a commit id or tag. Names such as `main` are refused: they may mean another commit here."""
        as_id = _COMMIT_ID.fullmatch(told)
        commit = self._git.commit_id(as_id[1] if as_id else f"refs/tags/{told}")
        if commit:
            return commit
        if as_id:
            raise GuardsError(f"runs {told}, a commit that is not in this clone. Run `git fetch`")
        raise GuardsError(f"gave {shown(told)} as its revision, which is neither a commit's id nor a tag")

    def _require_same_code(self, name: str, local: list[str], revision: str | None) -> None:
        if revision is None:
            return
        there = results.version_of(self._repo, tree_contents.of_commit(self._git, revision))
        bound = set(results.bound_among(self._repo.policy, name, there.paths)) - set(local)
        if differing := there.differing_from_disk(bound):
            raise GuardsError(
                f"runs {revision[:10]}, whose bound files differ from those here: {join_limited(differing)}"
            )
