"""The part of a scan that runs only when something has changed."""

from __future__ import annotations

from guards.ledger import contents
from guards.ledger.attribution import Attribution
from guards.ledger.baseline import Baseline
from guards.ledger.contents import in_git
from guards.ledger.exemptions import Exemptions
from guards.ledger.history import History
from guards.ledger.scope import Scope
from guards.ledger.stashes import Stashes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.ledger.book import Ledger
    from guards.ledger.scan import Scan
    from guards.ledger.survey import Difference


def settle(
    ledger: Ledger,
    baseline: Baseline,
    before: dict[str, Any],
    differences: list[Difference],
    result: Scan,
    closing: str,
    claims: bool,
) -> None:
    """`before` is what the baseline knew of HEAD at the last scan."""
    head, policy = baseline.data["head"], baseline.scope.policy
    history = History(ledger.tree, before.get("head", head), head, before.get("reflog", baseline.data["reflog"]))
    aborted = bool(before.get("merging")) and not baseline.data["merging"]
    stashes = Stashes(ledger)
    if before.get("stash") != baseline.data.get("stash"):
        stashes.record_new()
    attribution = Attribution(ledger, policy, Exemptions(ledger, policy, history, stashes, closing, aborted), closing)
    attribution.prepare(differences)
    for difference in differences:
        path = difference.path
        is_wiring = policy.is_own("wiring", path) and difference.adopted and not difference.old
        if attribution.enter(difference, claims) or not in_git(path):
            baseline.put(path, difference.record)
            continue
        if difference.adopted or not any(call.get("free") for call in ledger.calls.values()):
            result.unclaimed.add(path)
        if difference.adopted:
            baseline.put(path, difference.record if is_wiring else (0, 0, difference.old, difference.old, "?"))
        baseline.look_again(path)
    _follow_head(ledger, baseline, history, {difference.path for difference in differences})
    result.edited += attribution.edited
    result.warnings += attribution.warnings


def _follow_head(ledger: Ledger, baseline: Baseline, history: History, settled: set[str]) -> None:
    """HEAD can move while files stay: a commit makes them clean, and `reset --soft` dirty again."""
    for path, (_, entry) in history.moved.items():
        if path in settled or entry.startswith("16") or not baseline.scope.holds(path):
            continue
        record = baseline.files.get(path)
        if (record[3] if record else "") == entry:
            ledger.writers.pop(path, None)
        elif record is None and (state := contents.on_disk(ledger.tree, path, len(history.head) or 40)[0]):
            baseline.put(path, (0, 0, state, contents.as_entry(state), ""))  # ignored, but tracked from now on
        elif writers := history.undone_writers(path):
            ledger.writers[path] = list(dict.fromkeys([*writers, *ledger.writers.get(path, ())]))
    if history.moved and ledger.saves and not baseline.scope.rest:
        _forget_copies(ledger, baseline)


def _forget_copies(ledger: Ledger, baseline: Baseline) -> None:
    # The stored baselines are still in force if the hook dies before it saves.
    stored = [Baseline(Scope(ledger.tree, baseline.scope.policy, rest)) for rest in (False, True)]
    states = {record[2] for each in (baseline, *stored) for record in each.files.values()}
    states |= {state for path in ledger.writers for step in ledger.steps.get(path, ()) for state in step[1:]}
    shelved = [item for items in ledger.shelf.values() for item in items]
    breaches = [*ledger.breaches.values(), *(item["breach"] for item in shelved if item["breach"])]
    for breach in breaches:
        breaches += [breach["under"]] if breach.get("under") else []
        states |= {breach["before"], breach["after"]}
    contents.forget_all_but(ledger.tree, states | {item["state"] for item in shelved})
