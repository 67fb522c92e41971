"""Before a tool call: refuse, ask, or let it run with its reminders."""

from __future__ import annotations

from guards.core.decision import ASK, REFUSE, TESTS, WARN, Change, Violation, decide
from guards.session import event as events
from guards.session.event import Answer
from guards.session.plan import Plan
from guards.session.targets import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.session.plan import Part
    from guards.session.session import Session

_HOLD = "Guards held this write once, so that you read the following first. Then make the call again.\n\n"
_NOBODY_TO_ASK = (
    "That needs a person's yes, and no prompt here can be trusted to reach one. Ask the person: they can do it "
    "themselves, or say yes with `guards allow PATH` or `guards pause`."
)


def planned(session: Session, role: str = "") -> Plan:
    event, plan = session.event, Plan(session, role)
    if session.here:
        plan.part(session.here).is_free = event.action == events.MCP
    for path in event.reads:
        plan.add_read(native(path, event.cwd, event.project))
    if event.action == events.MCP and event.edits:
        from guards.session import mcp_plan

        mcp_plan.add_edits(plan, event.edits)
    else:
        for edit in event.edits:
            plan.add_edit(edit)
    if event.action == events.SHELL:
        from guards.session import shell_plan

        shell_plan.add_command(plan, event.command)
    return plan


def judged(plan: Plan) -> list[tuple[Part, Violation]]:
    found = []
    for part in plan.parts.values():
        guarded, policy = part.guarded, part.guarded.policy
        changes = list(part.changes.values())
        if not any(
            each.texts or policy.is_watched(each.path) or policy.confines(part.role, each.path) for each in changes
        ):
            continue
        from guards.ledger import facts

        if part.discards:
            changes = _without_own_work(part)
        verdict = decide(policy, part.role, facts.complete(guarded.tree, policy, changes))
        for violation in verdict.violations:
            # A test may be on its way to another file, so only the commit can tell.
            violation.action = WARN if violation.guard == TESTS else violation.action
        asked = [each.path.removeprefix(policy.prefix) for each in verdict.having(ASK)]
        part.approved = [*verdict.approved, *asked]
        found += [(part, violation) for violation in verdict.violations]
    return found


def _without_own_work(part: Part) -> list[Change]:
    from guards.ledger.attribution import is_own_work
    from guards.ledger.book import Ledger
    from guards.ledger.scan import scan

    with Ledger(part.guarded.tree, saves=False) as ledger:
        scan(ledger, part.guarded.policy)
    return [
        each
        for path, each in part.changes.items()
        if not (path in part.discards and is_own_work(ledger, path, part.role))
    ]


def before(session: Session) -> Answer:
    event = session.event
    if event.action == events.DELEGATE:
        from guards.session import delegation

        if refusal := delegation.begin(session):
            return Answer(refusal=refusal)
    plan = planned(session)
    found = judged(plan)
    if plan.effects and plan.effects.commits and not event.runs_git_hooks:
        from guards.session import early_gate

        found += early_gate.violations(plan)
    notices = list({part.guarded.notice for part in plan.parts.values() if part.changes or part.is_free} - {""})
    has_reminders = any(each.guarded.policy.documents or _has_texts(each) for each in plan.parts.values())
    if has_reminders:
        add_questions(plan)
    if found or plan.objections or plan.questions:
        from guards.session import wording

        actions = {violation.action for _, violation in found} | ({ASK} if plan.questions else set())
        if REFUSE in actions or plan.objections or (ASK in actions and not event.can_ask):
            more = [] if REFUSE in actions or plan.objections else [*plan.questions, _NOBODY_TO_ASK]
            return Answer(refusal=wording.refusal(plan, found, [*more, *notices]))
        question, warning = wording.question(plan, found), wording.warning(plan, found)
        notices += [warning] if warning else []
    else:
        question = ""
    return _let_through(plan, question, "\n".join(notices)[:3000], has_reminders)


def _has_texts(part: Part) -> bool:
    return bool(part.guarded.policy.settings.get("reminders") or part.guarded.policy.data["unreadable"])


def add_questions(plan: Plan) -> None:
    for part in plan.parts.values():
        if any(entry.get("ask") for entry in part.guarded.policy.settings.get("reminders", ())):
            from guards.ledger import grants
            from guards.session import reminders

            if not grants.is_paused(part.guarded.tree):
                plan.questions += reminders.questions(plan, part)


def _let_through(plan: Plan, question: str, context: str, has_reminders: bool) -> Answer:
    event, items = plan.session.event, []
    if has_reminders:
        from guards.session import reminders

        items = reminders.due(plan)
        first = [item for item in items if item.read_first]
        if first and (text := reminders.deliver(plan, first, 25_000, holding=True)):
            return Answer(refusal=_HOLD + text)
    if any(part.is_free or _is_recorded(part) for part in plan.parts.values()):
        from guards.session import opening

        opening.open_calls(plan, asked=bool(question))
    if items:
        room = event.context_cap - reminders.size(context) - 2
        context = "\n\n".join(filter(None, [context, reminders.deliver(plan, items, room)]))
    if context and not event.takes_context:
        with plan.session as memory:
            memory["held"][event.context] = [*memory["held"].get(event.context, ()), context]
        context = ""
    return Answer(ask=question, context=context)


def _is_recorded(part: Part) -> bool:
    """While a confined role runs a command, any file that changes must have somebody else to name it."""
    policy = part.guarded.policy
    confines = any("writes" in entry for entry in policy.settings.get("roles", {}).values())
    return any(confines or policy.is_watched(path) for path in part.changes)
