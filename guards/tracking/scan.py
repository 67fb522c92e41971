"""Brings the ledger up to date with the disk. Call it on a ledger that is `changing`, or on one that is never saved."""

from __future__ import annotations

from dataclasses import dataclass, field

from guards.core.policy import Policy
from guards.core.verdict import Violation
from guards.system import refs
from guards.system.worktree import is_trackable
from guards.tracking.attribution.history import History
from guards.tracking.attribution.writers import Attribution
from guards.tracking.disk import copies
from guards.tracking.disk.baseline import Baseline
from guards.tracking.disk.differences import Difference
from guards.tracking.disk.watchers import GuardedFiles, OtherFiles, Watcher
from guards.tracking.ledger import Ledger
from guards.tracking.records import CallState

GATE = "the commit gate"  # stands for the closing call in a scan that git has paused for
_DAMAGED = (
    "The ledger was damaged, and is kept beside the new one. Nobody knows any more who wrote the uncommitted changes "
    "to guarded files, so `guards status` lists them for a person or an owner to accept."
)


@dataclass
class Findings:
    """What a scan has found, besides what it entered in the ledger."""

    unclaimed: set[str] = field(default_factory=set)  # changed while no call was open, and left to the committer
    edited: list[Difference] = field(default_factory=list)  # by an agent, and no breach
    warnings: list[Violation] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)  # the repositories inside this one


def scan(
    ledger: Ledger,
    policy: Policy,
    *,
    closing: str = "",
    only: list[str] | None = None,
    claims: bool = True,
    with_other_files: bool = False,
) -> Findings:
    """
    closing: the call whose after-event this is.
    only: spares looking at other paths, where that is safe.
    claims: a change outside any call is entered as a person's.
    with_other_files: a confined role's call is about to open, so the files that nobody owns matter too.
    """
    ledger.mark_dead_calls()
    if any(call.state is CallState.DEAD or call.unscanned for call in ledger.calls.values()):
        only = None
    findings = Findings()
    if ledger.is_damaged:
        findings.notices.append(_DAMAGED)
    watchers: list[Watcher] = [GuardedFiles(ledger.tree, policy, starts_afresh=ledger.is_damaged)]
    if with_other_files or any(call.confined for call in ledger.calls.values()):
        watchers.append(OtherFiles(ledger.tree, policy))
    has_found = [_Pass(ledger, watcher, findings, closing, claims).run(only) for watcher in watchers]
    ledger.drop_dead_calls()
    _save(ledger, [watcher.baseline for watcher in watchers], tidies=any(has_found))
    findings.nested = watchers[0].baseline.nested
    return findings


def _save(ledger: Ledger, baselines: list[Baseline], tidies: bool) -> None:
    if not ledger.saves:
        return
    ledger.save()  # first: if the hook dies now, the next scan finds the same changes again
    for baseline in baselines:
        baseline.save()
    if tidies:
        _forget_unused_copies(ledger, baselines)


class _Pass:
    """One watcher's share of a scan."""

    def __init__(self, ledger: Ledger, watcher: Watcher, findings: Findings, closing: str, claims: bool) -> None:
        self._ledger = ledger
        self._watcher = watcher
        self._baseline = watcher.baseline
        self._findings = findings
        self._closing = closing
        self._claims = claims

    def run(self, only: list[str] | None) -> bool:
        """Returns whether anything had changed."""
        tree = self._ledger.tree
        last = self._baseline.position
        now = refs.read_state(tree, last)
        history = History(tree, self._watcher.policy, now if self._baseline.is_new else last, now)
        if self._watcher.is_widened:
            self._forget_unwatched()
        differences = self._watcher.differences(history, only, keeps_copies=self._ledger.saves)
        self._baseline.move_to(now)
        if not (differences or history.has_moved):
            return False
        if self._is_anybody_answerable():
            self._attribute(history, differences)
        else:
            for difference in differences:
                self._watcher.record(difference)
                self._ledger.writers.pop(difference.path, None)
        return True

    def _is_anybody_answerable(self) -> bool:
        """For the files that nobody owns, only a confined role is."""
        return isinstance(self._watcher, GuardedFiles) or any(call.confined for call in self._ledger.calls.values())

    def _forget_unwatched(self) -> None:
        ledger = self._ledger
        for path in [*ledger.writers, *ledger.breaches]:
            is_confined = path in ledger.breaches and ledger.breaches[path].confined
            if not self._watcher.holds(path) and not is_confined:
                ledger.writers.pop(path, None)
                ledger.breaches.pop(path, None)

    def _attribute(self, history: History, differences: list[Difference]) -> None:
        is_gate = self._closing == GATE
        attribution = Attribution(self._ledger, self._watcher.policy, history, differences, self._closing, is_gate)
        for difference in differences:
            if attribution.enter(difference, self._claims) or not is_trackable(difference.path):
                self._watcher.record(difference)
                continue
            if difference.is_first_seen or not self._ledger.free_calls():
                self._findings.unclaimed.add(difference.path)
            self._watcher.postpone(difference)
        self._follow_head(history, {difference.path for difference in differences})
        attribution.finish()
        self._findings.edited += attribution.edited
        self._findings.warnings += attribution.warnings
        self._findings.notices += attribution.notices

    def _follow_head(self, history: History, attributed: set[str]) -> None:
        """HEAD can move while files stay: a commit makes them clean, and `reset --soft` dirty again."""
        for path, (_, entry) in history.moved.items():
            if path in attributed or (entry and entry.is_submodule) or not self._watcher.holds(path):
                continue
            if self._watcher.is_as_committed(path, entry):
                self._ledger.writers.pop(path, None)
            elif writers := history.undone_writers(path):
                self._ledger.writers[path] = list(dict.fromkeys([*writers, *self._ledger.writers.get(path, ())]))


def _forget_unused_copies(ledger: Ledger, baselines: list[Baseline]) -> None:
    stored = copies.stored(ledger.tree)
    if not stored:
        return
    if len(baselines) == 1:
        baselines = [*baselines, Baseline.load(ledger.tree, OtherFiles.FILE)]
    in_baselines = {seen.content.id for baseline in baselines for seen in baseline.files.values()}
    copies.forget(ledger.tree, stored - in_baselines - ledger.content_ids())
