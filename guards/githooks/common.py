"""What the git hooks share."""

from __future__ import annotations

import sys

from guards.core import advice
from guards.core.decision import REFUSE, WARN
from guards.core.errors import OK, REFUSED, GuardsError
from guards.core.text import plain
from guards.gate import commit
from guards.ledger import actor, calls, log, remedies
from guards.ledger.book import Ledger
from guards.ledger.scan import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.gate.commit import Judgement
    from guards.ledger.in_force import Guarded


def say(text: str) -> None:
    if text:
        sys.stderr.buffer.write(plain(text, keep="\n").encode(errors="backslashreplace") + b"\n")
        sys.stderr.buffer.flush()


def run_git_hook(name: str, arguments: list[str]) -> int:
    """A fault in Guards or in the map stops an agent, and never a person."""
    try:
        return int(__import__(f"guards.githooks.{name.replace('-', '_')}", fromlist=["main"]).main(arguments))
    except Exception as error:
        cause = str(error) if isinstance(error, GuardsError) else f"{type(error).__name__}: {error}"
        say(f"Guards could not check this ({name}): {cause}")
        return OK if actor.is_person() else REFUSED


def pass_gate(guarded: Guarded, is_last: bool) -> tuple[Judgement, list[str]]:
    """Judge the staged paths, and say why if they are refused. After the `is_last` hook no formatter runs."""
    with Ledger(guarded.tree) as ledger:
        committers = actor.current(ledger, guarded.policy, commits=True)
        for call in (running := actor.running_calls(ledger)):
            if len(running) == 1 and call.get("commits"):
                call.pop("asked", None)  # it runs, so the person has said yes
        result = scan(ledger, guarded.policy, closing=calls.GATE, claims=False)
        judgement = commit.judge(guarded, ledger, committers, result.unclaimed)
        refusals = judgement.verdict.having(REFUSE)
        for call in running:
            call["gated"] = (
                [] if is_last or refusals else [path for path in judgement.writers if path in ledger.writers]
            )
        for path in [] if refusals else judgement.taken_over:
            remedies.accept(ledger, path, committers[0])
    if refusals:
        log.add_violations(guarded.tree, refusals, "commit")
        say(f"Guards refuses this commit.\n{advice.report(refusals)}\nTo commit the rest: git restore --staged PATH")
    elif not is_last:
        say("\n".join(f"Guards warns: {each.message}" for each in judgement.verdict.having(WARN)[:10]))
    say(guarded.notice if refusals or not is_last else "")
    return judgement, committers
