"""Words and logs what the before-hook has decided."""

from __future__ import annotations

from guards.core import advice
from guards.core.decision import ASK, REFUSE, TESTS, WARN, Violation
from guards.core.text import plain, quoted
from guards.core.wildcards import escaped
from guards.ledger import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.session.plan import Part, Plan

    Found = list[tuple[Part, Violation]]


def _logged(plan: Plan, found: Found, *actions: str, as_action: str = "") -> list[Violation]:
    event, chosen = plan.session.event, [(part, each) for part, each in found if each.action in actions]
    for part, violation in chosen[:20]:
        violation.action = as_action or violation.action
        log.add_violations(part.guarded.tree, [violation], "before", event.command or event.tool)
    return [violation for _, violation in chosen]


def _log_texts(plan: Plan, outcome: str, texts: list[str]) -> None:
    for part in list(plan.parts.values())[:1] if texts else ():
        what = (plan.session.event.command or plan.session.event.tool)[:200]
        log.add(part.guarded.tree, outcome, part.role, at="before", what=what, why=texts[0].partition("\n")[0][:200])


def refusal(plan: Plan, found: Found, more: list[str]) -> str:
    violations = _logged(plan, found, REFUSE, ASK, as_action=REFUSE)
    _log_texts(plan, "refused", plan.objections or plan.questions)
    lines = [*dict.fromkeys(plan.objections), *([advice.report(violations)] if violations else [])]
    causes = {part.why[each.path]: each.path for part, each in reversed(found) if each.path in part.why}
    lines += [f"The command writes {path} by {why}." for why, path in list(causes.items())[:3]]
    lines += _spared(plan, violations)
    return plain("Guards: " + "\n".join([*lines, *more]), keep="\n")


def _spared(plan: Plan, violations: list[Violation]) -> list[str]:
    paths = [each.path for each in violations if each.path in plan.remedies]
    if not paths or len(paths) > 30:
        return []
    head, sign, tail = plan.remedies[paths[0]].split("\0")
    options = "".join(f" -e {quoted(f'{sign}/{escaped(path)}')}" for path in paths)
    return [f"This spares them: {head}{options}{tail}"]


def question(plan: Plan, found: Found) -> str:
    _log_texts(plan, "asked", plan.questions)
    lines = [*(violation.message for violation in _logged(plan, found, ASK)[:10]), *plan.questions]
    return plain("Guards asks you first. " + "\n".join(lines), keep="\n") if lines else ""


def warning(plan: Plan, found: Found) -> str:
    violations = _logged(plan, found, WARN)[:10]
    lines = [violation.message for violation in violations]
    if any(violation.guard == TESTS for violation in violations):
        lines.append("Keep tests as strong as they were, and fix the code. If this is meant, tell the person why.")
    return "Guards lets this through with a warning: " + "\n".join(lines) if lines else ""
