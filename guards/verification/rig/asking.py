"""Sends one request to a rig's oracle, for `guards rig ask`."""

from __future__ import annotations

import json
from contextlib import suppress

from guards.core.errors import GuardsError
from guards.system import git
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.rig import answers, protocol, settings
from guards.verification.rig.protocol import RigSide
from guards.verification.rig.settings import Rig
from guards.verification.rig.values import Json
from guards.verification.specs.results import root_of


def ask(repo: GuardedRepo, name: str | None, typed: str, depth: int, branch: str | None) -> dict[str, Json]:
    rig = settings.single(repo.policy, name)
    root = root_of(repo)
    state = _state(rig, root, typed)
    env = git.environment(repo.tree.invocation.environ)
    with protocol.start(RigSide.ORACLE, rig.oracle, root, rig.timeout, env) as oracle:
        if branch is not None:
            return {"state": oracle.after(state, branch)}
        answer = oracle.counts(state, depth)
    if answer.has_value:
        return {"value": answer.value}
    return {"counts": {**answer.counts}, "total": answer.total}


def _state(rig: Rig, root: str, typed: str) -> Json:
    """Parse a state from the command line: as JSON, unless all published states are strings."""
    state: Json = typed
    with suppress(GuardsError, ValueError, RecursionError):
        if not all(isinstance(case.state, str) for case in answers.read(root, rig.answers)):
            state = json.loads(typed)
    return state
