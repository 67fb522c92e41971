"""Compares a work tree with its baseline, and has each change attributed. Call it inside `with ledger`."""

from __future__ import annotations

import os

from guards.ledger import calls
from guards.ledger.baseline import Baseline
from guards.ledger.scope import Scope
from guards.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Policy
    from guards.ledger.book import Ledger
    from guards.ledger.survey import Difference

_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


class Scan:
    def __init__(self) -> None:
        self.unclaimed: set[str] = set()  # changed while no call was open, and left to the committer
        self.edited: list[Difference] = []
        self.warnings: list[str] = []
        self.nested: list[str] = []


def scan(
    ledger: Ledger,
    policy: Policy,
    *,
    closing: str = "",
    only: list[str] | None = None,
    claims: bool = True,
    with_rest: bool = False,
) -> Scan:
    """`closing` is the call whose after-event this is. `only` spares looking at other paths, where that is safe.

    `with_rest` readies the baseline of all other files, as a confined role's call is about to open.
    """
    result, baselines = Scan(), []
    calls.mark_dead(ledger)
    is_dying = any(call["state"] == calls.DEAD or call.get("unscanned") for call in ledger.calls.values())
    confined = any(call.get("confined") for call in ledger.calls.values())
    for rest in (False, True) if confined or with_rest else (False,):
        baseline = Baseline(Scope(ledger.tree, policy, rest))
        _compare(ledger, baseline, result, closing, None if is_dying else only, claims, idle=rest and not confined)
        baselines.append(baseline)
    calls.drop_dead(ledger)
    ledger.save()  # first: if the hook dies now, the next scan finds the same changes again
    for baseline in baselines if ledger.saves else ():
        baseline.save()
    result.nested = baselines[0].data["nested"]
    return result


def _compare(
    ledger: Ledger, baseline: Baseline, result: Scan, closing: str, only: list[str] | None, claims: bool, idle: bool
) -> None:
    """`idle`: nobody was answerable for these files since the last scan, so they are only recorded."""
    tree, scope, before = ledger.tree, baseline.scope, dict(baseline.data)
    head = tree.head()
    has_moved = not baseline.is_new and before.get("head") != head
    stash = files.stamp(tree.common_dir + "/logs/refs/stash")
    has_moved |= stash != before.get("stash")
    if only is None or has_moved or baseline.widened or scope.policy.fold or not "".join(only).isascii():
        paths, adopted = _everything(ledger, baseline, head)
        reflog = files.stamp(tree.git_dir + "/logs/HEAD")
        baseline.note(
            head=head, stash=stash, reflog=reflog[2] if reflog else 0, merging=any(map(tree.has, _OPERATIONS))
        )
    else:
        unknown = [path for path in only if path not in baseline.files and os.path.lexists(f"{tree.root}/{path}")]
        paths = baseline.touched([path for path in only if path in baseline.files])
        paths, adopted = paths + scope.unignored(list(filter(scope.holds, unknown))), []
    if not (paths or adopted or has_moved):
        return
    from guards.ledger import survey

    differences = survey.differences(baseline, head, paths, adopted, ledger.saves)
    if idle:
        for difference in differences:
            baseline.put(difference.path, difference.record)
            ledger.writers.pop(difference.path, None)
    elif differences or has_moved:
        from guards.ledger.settle import settle

        settle(ledger, baseline, before, differences, result, closing, claims)


def _everything(ledger: Ledger, baseline: Baseline, head: str) -> tuple[list[str], list[str]]:
    scope = baseline.scope
    if baseline.widened:
        from guards.system import trees

        for table in (baseline.files, *(() if scope.rest else (ledger.writers, ledger.breaches))):
            for path in [path for path in table if not scope.holds(path)]:
                if table is baseline.files or not ledger.breaches.get(path, {}).get("confined"):
                    del table[path]
        committed = [path for path, entry in trees.entries(scope.tree.root, head).items() if entry[:2] != "16"]
        missing = [path for path in committed if path not in baseline.files and scope.holds(path)]
    else:
        missing = []
    appeared, in_view = baseline.arrivals()
    return baseline.touched() + appeared, in_view + missing
