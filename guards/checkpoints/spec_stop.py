"""`require: stop`. The journal tells which files the session's agents have changed, whether committed or not."""

from __future__ import annotations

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
from guards.tracking import grants, log
from guards.tracking.journal import turns
from guards.tracking.journal.look import look
from guards.tracking.journal.store import Journal
from guards.tracking.journal.turns import Step
from guards.tracking.policy_lookup import GuardedRepo

MOST_HOLDS = 3  # in a row
_MOST_CONTEXTS = 200
_LONGEST_WAIT = 3.0
_LAST_HOLD = "Guards will not hold this stop again. If you cannot make it green, tell the person how it stands."


@dataclass
class _Account:
    """Of one conversation."""

    holds: int = 0
    settled: dict[str, int] = field(
        default_factory=dict
    )  # by spec: older changes, by the journal's clock, hold nothing


def reason_to_go_on(session: Session, event: TurnEnd, guarded: GuardedRepo) -> str:
    role = session.role_in(guarded)
    if role in roles.READ_ONLY or session.origin.agent_type in roles.HELPERS:  # whoever started a helper answers for it
        return ""
    try:
        return _judge(session, guarded, role)
    except (OSError, GuardsError) as error:
        if event.was_blocked_before:  # the holds cannot be counted, so there is only one
            return ""
        return f"Guards cannot tell whether the required specs are green: {error}\nTell the person."


def _judge(session: Session, guarded: GuardedRepo, role: str) -> str:
    journal = Journal(guarded.tree)
    with journal.locked(_LONGEST_WAIT):
        look(journal, guarded)
        now = journal.clock()
    steps = _steps(session, journal, role)
    if not required_specs.required(guarded.policy, Stage.STOP, {step.path for step in steps}):
        return ""
    with state.update_tables(guarded.tree.state + "/stops.json", "contexts") as tables:
        contexts = tables["contexts"]
        account = _Account(**contexts.pop(session.origin.conversation, {}))
        reason = _settle(account, guarded, role, _due(account, guarded, steps), now)
        contexts[session.origin.conversation] = asdict(account)
        tables["contexts"] = dict(list(contexts.items())[-_MOST_CONTEXTS:])
    return reason


def _steps(session: Session, journal: Journal, role: str) -> list[Step]:
    """The main conversation answers for every agent of its session, and a subagent for its own role."""
    origin = session.origin
    ours = [
        turn for turn in turns.listing(journal).turns if turn.session == origin.session and turn.tree == journal.name
    ]
    edits = [edit for turn in ours for edit in turn.edits(role if origin.agent_id else "").values()]
    return [step for edit in edits for step in edit.steps if step.role != roles.HUMAN]


def _due(account: _Account, guarded: GuardedRepo, steps: list[Step]) -> dict[str, MapLocation]:
    last_change = {step.path: step.clock for step in sorted(steps, key=lambda step: step.clock)}
    due = {}
    for path, clock in last_change.items():
        for name, place in required_specs.required(guarded.policy, Stage.STOP, [path]).items():
            if clock > account.settled.get(name, 0):
                due[name] = place
    return due


def _settle(account: _Account, guarded: GuardedRepo, role: str, due: dict[str, MapLocation], now: int) -> str:
    refusals = _refusals(guarded, role, due)
    if not refusals or account.holds >= MOST_HOLDS:
        account.holds = 0
        account.settled |= dict.fromkeys(due, now)
        return ""
    account.holds += 1
    log.add_violations(guarded.tree, refusals, Stage.STOP)
    lines = ["Guards holds this stop.", advice.format_report(refusals)]
    if account.holds == MOST_HOLDS:
        lines.append(_LAST_HOLD)
    return "\n".join(lines)


def _refusals(guarded: GuardedRepo, role: str, due: dict[str, MapLocation]) -> list[Violation]:
    checkpoint = Checkpoint(Stage.STOP, is_paused=grants.is_paused(guarded.tree))
    return decide(guarded.policy, checkpoint, required_specs.among(guarded, role, due)).refusals
