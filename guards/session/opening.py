"""Opens a call in each repository that it may write, after settling what has changed so far."""

from __future__ import annotations

import os

from guards.ledger import calls, in_force
from guards.ledger.book import Ledger
from guards.ledger.contents import in_git
from guards.ledger.scan import scan
from guards.system import worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.session.plan import Part, Plan


def open_calls(plan: Plan, asked: bool) -> None:
    waiting = [part for part in plan.parts.values() if part.is_free or part.changes]
    for part in waiting:
        plan.session.visit(part.guarded)
        for folder in _open(plan, part, asked):
            tree = worktree.at(f"{part.guarded.root}/{folder}")
            nested = in_force.of_tree(tree) if tree and part.is_free and not tree.has("commondir") else None
            if nested and nested.policy.prefix and not (inner := plan.part(nested)).is_free:
                inner.is_free = True
                waiting.append(inner)


def _open(plan: Plan, part: Part, asked: bool) -> list[str]:
    """Returns the nested repositories."""
    event, policy = plan.session.event, part.guarded.policy
    confined = policy.is_confined(part.role) and (part.is_free or bool(part.approved))
    with Ledger(part.guarded.tree) as ledger:
        ledger.calls.pop(event.call_key, None)
        earlier = [call for call in ledger.calls.values() if event.is_serial and call["context"] == event.context]
        _lapse([call for call in earlier if call.get("free")])
        result = scan(ledger, policy, only=None if part.is_free else list(part.changes), with_rest=confined)
        _lapse(earlier)
        ledger.calls[event.call_key] = calls.new(
            event.session,
            event.context,
            part.role,
            pid=event.host_pid,
            what=(event.command or event.tool)[:200],
            paths=[policy.key(path) for path in part.changes],
            approved=[policy.key(path) for path in part.approved],
            asked=asked,
            free=part.is_free,
            confined=confined,
            **_shell_facts(plan, part, ledger),
        )
    return result.nested


def _lapse(earlier: list[dict[str, Any]]) -> None:
    for call in earlier:
        if call["state"] == calls.FOREGROUND:
            calls.end_unseen(call, calls.LAPSED)


def _shell_facts(plan: Plan, part: Part, ledger: Ledger) -> dict[str, Any]:
    effects = plan.effects
    if effects is None:
        return {"opaque": [[]] if part.is_free else None}
    ours = [command.argv[1:] for command in effects.commands if command.argv[0] == "guards"]
    opaque = [[word[:200] for word in each.argv[:20]] for each in effects.commands if each.opaque]
    facts = {
        "opaque": [list(argv) for argv in dict.fromkeys(map(tuple, opaque))][:50] + [[]] * effects.hidden_writes,
        "runs": bool(ours or effects.commits or effects.pushes),
        "grants": [words for words in ours if words[:1] in (["allow"], ["pause"], ["push"])][:50],
        "commits": bool(effects.commits),
        "moves": effects.moves_history,
        "detaches": effects.background,
        "ahead": [each for each in effects.directories if not os.path.isdir(each)],
    }
    if effects.commits and (dirty := [*ledger.writers, *ledger.breaches]):
        from guards.system import trees

        staged = trees.staged(part.guarded.root, list(filter(in_git, dirty)))
        return {**facts, "index": {path: staged[path] for path in dirty if path in staged}}
    return facts
