"""The parts of the decision that read a file's text: `forbid` and `tests`."""

from __future__ import annotations

from guards.core.conflicts import one_side
from guards.core.decision import FORBID, REFUSE, TESTS, WARN, Change, Violation, agents_of
from guards.core.policy import Policy, place


def violations(policy: Policy, role: str, changes: list[Change]) -> list[Violation]:
    judged = [change for change in changes if change.texts and not change.granted and agents_of(change, role)]
    found = [violation for change in judged for violation in _forbidden(policy, role, change, changes)]
    return found + _weakened(policy, role, judged, changes)


def _forbidden(policy: Policy, role: str, change: Change, changes: list[Change]) -> list[Violation]:
    found, writer, path = [], agents_of(change, role)[0], policy.prefix + change.path
    for entry in policy.matching("forbid", change.path):
        lines = _added(entry["added"], *(change.texts or ("", "")))
        if lines and len(changes) > 1:  # a line that has come from another such file is not new
            texts = [each.texts for each in changes if each.texts and policy.covers(entry, each.path)]
            new = _added(entry["added"], *("\n".join(side) for side in zip(*texts, strict=True)))
            lines = [line for line in lines if line.strip() in map(str.strip, new)]
        if lines:
            message = f"{writer} may not add `{lines[0].strip()[:120]}` to {path} ({place(entry)})."
            found.append(Violation(FORBID, REFUSE, path, writer, f"{message} {entry.get('why', '')}".rstrip(), entry))
    return found


def _added(expression: str, before: str, after: str) -> list[str]:
    """The matching lines that are new. One that only moved or was indented is not."""
    import re

    search = re.compile(expression).search
    old: dict[str, int] = {}
    for line in before.split("\n"):
        if search(line):
            old[line.strip()] = old.get(line.strip(), 0) + 1
    new = []
    for line in filter(search, after.split("\n")):
        old[line.strip()] = old.get(line.strip(), 0) - 1
        if old[line.strip()] < 0:
            new.append(line)
    return new


def _weakened(policy: Policy, role: str, judged: list[Change], changes: list[Change]) -> list[Violation]:
    tests = policy.settings.get("tests", {})
    suspects = {
        change.path: writers[0]
        for change in judged
        if policy.covers(tests, change.path)
        and (writers := [each for each in agents_of(change, role) if each not in tests.get("may_weaken", ())])
    }
    if not suspects:
        return []
    # Everybody's files are compared, because a test may have moved into one of them.
    texts = {change.path: change.texts for change in changes if change.texts and policy.covers(tests, change.path)}
    action = REFUSE if "may_weaken" in tests else WARN
    entry = {**tests, "roles": tests.get("may_weaken", [])}
    found = []
    for path, what in _losses(texts):
        if path in suspects:
            message = f"{suspects[path]} weakens {policy.prefix}{path}: {what} ({place(tests)})."
            found.append(Violation(TESTS, action, policy.prefix + path, suspects[path], message, entry))
    return found


def _losses(texts: dict[str, tuple[str, str]]) -> list[tuple[str, str]]:
    """Whoever resolves a conflict answers only for what is weaker than on both sides."""
    from guards.core.weakening.compare import weakened

    if not any("\n>>>>>>> " in before for before, _ in texts.values()):
        return weakened(texts)
    ours, theirs = (
        weakened(
            {path: (one_side(old.encode(errors="replace"), side).decode(), new) for path, (old, new) in texts.items()}
        )
        for side in (0, 1)
    )
    return [each for each in ours if each in theirs]
