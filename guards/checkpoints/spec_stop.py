"""Applies `require: stop`. The edit log tells which files the session's agents have changed, committed or not."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field

from guards.checkpoints import required_specs
from guards.core import advice, roles
from guards.core.decision import decide
from guards.core.entries import MapLocation
from guards.core.errors import GuardsError
from guards.core.verdict import Checkpoint, Stage, Violation
from guards.session.event import (
    TurnEnd,
)
from guards.session.session import Session
from guards.system import state
from guards.tracking import decision_log, grants, turns
from guards.tracking.edit_log import EditLog
from guards.tracking.edits import Cause, Edit
from guards.tracking.policy_lookup import GuardedRepo

MAX_BLOCKS = 3  # in a row
MAX_CONVERSATIONS = 200
_LAST_BLOCK = "Guards will not block this stop again. If you cannot make it green, tell the person what is left."


@dataclass
class _StopRecord:
    """How often one conversation's stop was blocked, and which of its changes need no further check."""

    holds: int = 0  # how often in a row it was blocked
    settled: dict[str, int] = field(default_factory=dict)  # by spec: changes before this time block nothing


def reason_to_block(session: Session, event: TurnEnd, repo: GuardedRepo) -> str:
    """Return why the agent may not stop yet, or ""."""
    role = session.role_in(repo)
    if role in roles.READ_ONLY or session.origin.agent_type in roles.HELPERS:  # a helper's caller is checked instead
        return ""
    try:
        return _judge(session, repo, role)
    except (OSError, GuardsError) as error:
        if event.was_blocked_before:  # the blocks cannot be counted, so there is only one
            return ""
        return f"Guards cannot tell whether the required specs are green: {error}\nTell the person."


def _judge(session: Session, repo: GuardedRepo, role: str) -> str:
    now = time.time_ns()
    edits = _edits(session, EditLog(repo.tree), role)
    if not required_specs.required(repo.policy, Stage.STOP, {edit.path for edit in edits}):
        return ""
    with state.update_tables(repo.tree.state + "/stops.json", "contexts") as tables:
        contexts = tables["contexts"]
        stops = _StopRecord(**contexts.pop(session.origin.conversation, {}))
        reason = _block_or_release(stops, repo, role, _due(stops, repo, edits), now)
        contexts[session.origin.conversation] = asdict(stops)
        tables["contexts"] = dict(list(contexts.items())[-MAX_CONVERSATIONS:])
    return reason


def _edits(session: Session, edit_log: EditLog, role: str) -> list[Edit]:
    """Return the edits to check: those of the whole session or, for a subagent, those of its own role."""
    origin = session.origin
    ours = [turn for turn in turns.list_turns(edit_log).turns if turn.session == origin.session]
    here = [turn for turn in ours if turn.tree == edit_log.tree_name]
    changed = [file for turn in here for file in turn.files(role if origin.agent_id else "").values()]
    edits = [edit for file in changed for edit in file.edits]
    return [edit for edit in edits if edit.author.role != roles.HUMAN and edit.cause is not Cause.SET_ASIDE]


def _due(stops: _StopRecord, repo: GuardedRepo, edits: list[Edit]) -> dict[str, MapLocation]:
    """Return the specs that are required by edits made since each was last checked."""
    last_change = {edit.path: edit.time for edit in sorted(edits, key=lambda edit: edit.time)}
    due = {}
    for path, clock in last_change.items():
        for name, location in required_specs.required(repo.policy, Stage.STOP, [path]).items():
            if clock > stops.settled.get(name, 0):
                due[name] = location
    return due


def _block_or_release(stops: _StopRecord, repo: GuardedRepo, role: str, due: dict[str, MapLocation], now: int) -> str:
    """Return the message that blocks the stop, or "" if the specs are green or it was blocked often enough."""
    refusals = _refusals(repo, role, due)
    if not refusals or stops.holds >= MAX_BLOCKS:
        stops.holds = 0
        stops.settled |= dict.fromkeys(due, now)
        return ""
    stops.holds += 1
    decision_log.add_violations(repo.tree, refusals, Stage.STOP)
    lines = ["Guards blocks this stop.", advice.format_report(refusals)]
    if stops.holds == MAX_BLOCKS:
        lines.append(_LAST_BLOCK)
    return "\n".join(lines)


def _refusals(repo: GuardedRepo, role: str, due: dict[str, MapLocation]) -> list[Violation]:
    checkpoint = Checkpoint(Stage.STOP, is_paused=grants.is_paused(repo.tree))
    return decide(repo.policy, checkpoint, required_specs.find_unmet(repo, role, due)).refusals
