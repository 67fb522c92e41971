"""Before a tool call: refuse, ask, or let it run with its reminders."""

from __future__ import annotations

import os
from dataclasses import replace

from guards.checkpoints import branches, call_messages, early_gate, shared_checkout, start_call
from guards.checkpoints.call_messages import RepoVerdict
from guards.core.actions import AgentAction, Change
from guards.core.decision import decide
from guards.core.patterns import is_any_file
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage, Verdict
from guards.session import delegation, reminders
from guards.session.event import (
    HookAnswer,
    ToolCall,
)
from guards.session.plan import CallPlan, RepoPlan
from guards.session.planning import plan_call
from guards.session.session import Session
from guards.tracking import grants, path_facts
from guards.tracking.attribution.evidence import is_own_work
from guards.tracking.record import Extent, record
from guards.tracking.tracker import Tracker

_READ_FIRST = "Guards held this write once, so that you read the following first. Then make the call again.\n\n"
MAX_REFUSAL_LENGTH = 25_000
MAX_NOTICES_LENGTH = 3000


def answer(session: Session, call: ToolCall) -> HookAnswer:
    """Judge a tool call. If it may run, record it as open, so that the changes it makes can be attributed to it."""
    plan = plan_call(session, call)
    judged = judge(plan) + early_gate.judge(plan)
    notices = [part.repo.notice for part in plan.parts.values() if part.writes or part.may_write_anywhere]
    if any(each.verdict.refusals for each in judged):
        return HookAnswer(refusal=call_messages.refusal(plan, judged, notices))
    items = reminders.unseen(plan)
    first = [item for item in items if item.read_first]
    if first and (text := reminders.deliver(plan, first, MAX_REFUSAL_LENGTH, is_holding=True)):
        return HookAnswer(refusal=_READ_FIRST + text)
    question = call_messages.question(plan, judged)
    notices.append(call_messages.warning(plan, judged))
    opened = start_call.open_calls(plan, judged, is_asked=bool(question))
    if call.subagent:
        delegation.record_request(session, call.id, call.subagent)
    return HookAnswer(
        ask=question, context=_context(plan, [*notices, opened.context], items), for_person=opened.for_person
    )


def verdict_only(session: Session, call: ToolCall) -> HookAnswer:
    """Refuse the call or let it pass, without recording it."""
    plan = plan_call(session, call)
    judged = judge(plan)
    if any(each.verdict.refusals for each in judged):
        return HookAnswer(refusal=call_messages.refusal(plan, judged, []))
    return HookAnswer(ask=call_messages.question(plan, judged))


def judge(plan: CallPlan) -> list[RepoVerdict]:
    """Return a verdict for each repository that the call touches, and one for actions outside them all."""
    can_ask = plan.session.origin.capabilities.can_ask
    branches.add_planned(plan)
    if plan.effects and plan.effects.losses:
        from guards.checkpoints import discards  # most calls do not need it

        discards.add_actions(plan)
    shared_checkout.add_actions(plan)
    judged = [RepoVerdict(part, _judge_part(plan, part)) for part in plan.parts.values()]
    if plan.ungoverned_actions:
        verdict = decide(Policy(), Checkpoint(Stage.BEFORE_CALL, can_ask), plan.ungoverned_actions)
        judged.append(RepoVerdict(None, verdict))
    return judged


def _judge_part(plan: CallPlan, part: RepoPlan) -> Verdict:
    policy = part.repo.policy
    actions: list[AgentAction] = [*part.actions, *_changes(part)]
    if (policy.commands and plan.effects) or any(entry.asks for entry in policy.reminders):
        actions.append(plan.tool_use(part))  # a reminder asks only about writes
    if not actions:
        return Verdict()
    checkpoint = Checkpoint(Stage.BEFORE_CALL, plan.session.origin.capabilities.can_ask)
    return decide(policy, grants.with_grants(part.repo.tree, checkpoint), actions)


def _changes(part: RepoPlan) -> list[Change]:
    """Return a Change for each planned write that some rule could object to."""
    policy = part.repo.policy
    relevant = {
        path: write
        for path, write in part.writes.items()
        if write.texts or policy.is_guarded(path) or policy.confines(part.role, path)
    }
    if not relevant:
        return []
    facts = path_facts.look_up(part.repo.tree, policy, relevant)
    own_work = _own_work(part, [path for path, write in relevant.items() if write.only_discards])
    return [
        replace(
            facts.change(path, [part.role]),
            written_by=tuple(write.by),
            is_rewrite=not write.removes and _exists(part, path),
            texts=write.texts,
            discards_own_work=path in own_work,
        )
        for path, write in relevant.items()
    ]


def _exists(part: RepoPlan, path: str) -> bool:
    """Whether the file exists. A path that stands for the files of a folder always does."""
    return is_any_file(path) or os.path.isfile(part.repo.tree.absolute(path))


def _own_work(part: RepoPlan, discarded: list[str]) -> set[str]:
    """Return those of the discarded paths whose uncommitted changes are all the role's own."""
    if not discarded:
        return set()
    tracker = Tracker(part.repo.tree)
    policy = part.repo.policy
    extent = Extent.GUARDED if all(map(policy.is_guarded, discarded)) else Extent.WHOLE_TREE
    record(tracker, policy, extent)
    return {path for path in discarded if is_own_work(tracker, path, part.role)}


def _context(plan: CallPlan, notices: list[str], items: list[reminders.ContextItem]) -> str:
    """Return the notices and reminders for the model, or save them for after the call if the host requires that."""
    origin = plan.session.origin
    context = "\n".join(filter(None, dict.fromkeys(notices)))[:MAX_NOTICES_LENGTH]
    if items:
        room = origin.capabilities.max_context - reminders.utf16_length(context + "\n\n")
        context = "\n\n".join(filter(None, [context, reminders.deliver(plan, items, room)]))
    if context and not origin.capabilities.takes_context_before_call:
        with plan.session.memory.changing() as memory:
            memory.held.setdefault(origin.conversation, []).append(context)
        return ""
    return context
