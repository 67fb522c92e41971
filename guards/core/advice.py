"""What to do about a verdict, in words."""

from __future__ import annotations

from guards.core.decision import BREACH, FORBID, OWNERSHIP, TESTS, Violation
from guards.core.text import as_arguments

_MOST_SHOWN = 10


def report(violations: list[Violation]) -> str:
    """The violations, one a line, and then the legitimate ways on."""
    lines = [(f"{each.commit[:10]}: " if each.commit else "") + each.message for each in violations[:_MOST_SHOWN]]
    if len(violations) > _MOST_SHOWN:
        lines.append(f"... and {len(violations) - _MOST_SHOWN} more.")
    return "\n".join([*lines, *next_steps(violations)])


def next_steps(violations: list[Violation]) -> list[str]:
    steps = list(dict.fromkeys(step for violation in violations if (step := _step(violation))))[:4]
    if breached := _paths([each for each in violations if each.guard == BREACH]):
        steps.append(f"Put it back with `guards restore {breached}`, or a person or an owner keeps it with")
        steps[-1] += f" `guards accept {breached}`."
    if any(each.commit for each in violations):
        return ["Rework those commits, or have an owner or a person commit the change."]
    if paths := _paths([each for each in violations if each.guard != BREACH and each.entry.get("own") != "state"]):
        steps.append(f"A person can say yes with `guards allow {paths}`.")
    return steps


def _step(violation: Violation) -> str:
    entry = violation.entry
    if violation.guard == FORBID:
        return "Next: do it without that line, or in another file."
    if violation.guard == TESTS:
        others = f", or hand the change to {' or '.join(violation.owners)}" if violation.owners else ""
        return f"Next: keep the test as strong as it was and fix the code{others}."
    if violation.guard != OWNERSHIP:
        return ""
    if entry.get("own") == "state":
        return "Next: use `guards status`, `guards restore` or `guards accept`."
    if entry.get("via"):
        return f"Next: run `{entry['via'][0]}` in a call of its own instead of editing the file."
    if entry.get("new_files") == "free":
        return "Next: add a new file instead of changing an old one."
    if entry.get("confined"):
        return "Next: report the change that you need to whoever started you."
    if violation.owners:
        return f"Next: hand this change to {' or '.join(violation.owners)}. Do not try another tool."
    return "Next: leave it as it is, or tell the person what you need. Do not try another tool."


def _paths(violations: list[Violation]) -> str:
    return as_arguments(list(dict.fromkeys(violation.path for violation in violations))[:_MOST_SHOWN])
