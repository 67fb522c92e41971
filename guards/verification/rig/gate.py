"""Runs a rig: the published answers, then the oracle on those cases, on generated inputs and along a random walk."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from guards.core.errors import GuardsError
from guards.verification.rig import answers, inputs, localize, next_states, protocol, shrink, values
from guards.verification.rig.answers import PublishedCase
from guards.verification.rig.localize import AdapterPair
from guards.verification.rig.next_states import StateMatch
from guards.verification.rig.protocol import AdapterError, RigAnswer, RigSide
from guards.verification.rig.report import GateReport, Mismatch, NextStates
from guards.verification.rig.settings import Rig
from guards.verification.rig.values import Json
from guards.verification.specs.outcome import FAIL, PASS

DEEP_FACTOR = 5  # times as many steps and seeds
MAX_WALK_LENGTH = 80
MAX_BRANCHES = 50  # of a published state, whose next states are compared
MAX_LISTED_STATES = 8


def run(rig: Rig, deep: bool, root: str, env: Mapping[str, str]) -> GateReport:
    report = GateReport(rig.name, deep, time.time())
    try:
        cases = answers.read(root, rig.answers)
        with _start_adapters(rig, root, env) as pair:
            _RigGate(rig, root, env, pair, report).check(cases)
    except GuardsError as error:
        if report.outcome == FAIL or (isinstance(error, AdapterError) and error.side is RigSide.SUBJECT):
            report.fail(str(error))
        else:
            report.reason = str(error)
    if not report.reason:
        report.outcome = PASS
    return report


@contextmanager
def _start_adapters(rig: Rig, root: str, env: Mapping[str, str]) -> Iterator[AdapterPair]:
    with (
        protocol.start(RigSide.SUBJECT, rig.subject, root, rig.timeout, env) as subject,
        protocol.start(RigSide.ORACLE, rig.oracle, root, rig.timeout, env) as oracle,
    ):
        yield AdapterPair(subject, oracle, rig.tolerance)


class _RigGate:
    def __init__(self, rig: Rig, root: str, env: Mapping[str, str], pair: AdapterPair, report: GateReport) -> None:
        self._rig = rig
        self._root = root
        self._env = env
        self._pair = pair
        self._report = report
        self._known = set(map(_key, answers.read_known(root, rig.known))) if rig.known else set()
        self._rounds = DEEP_FACTOR if report.deep else 1
        self._random = random.Random(rig.walk.seed)
        self._starts: dict[str, Json] = {}  # the states that have branches
        self._unequal_steps: dict[StateMatch, tuple[Json, str, NextStates]] = {}  # the first of each kind
        self._mismatching: set[str] = set()  # the states that have been counted
        self._allowed: set[str] = set()  # likewise, for known differences

    def check(self, every_case: list[PublishedCase]) -> None:
        cases = [case for case in every_case if self._report.deep or not case.is_deep]
        self._report.skipped = len(every_case) - len(cases)
        if not cases:
            self._report.fail("there are zero published cases")
            return
        self._check_published(cases)
        published = list(self._starts.values())
        if self._rig.inputs:
            seeds = range(self._rig.walk.seed, self._rig.walk.seed + self._rounds)
            self._compare_inputs(inputs.generated(self._rig, seeds, self._root, self._env))
        if self._starts:
            self._walk(list(self._starts.values()))
        for state in published:
            self._compare_next_states(state)
        if self._unequal_steps.keys() == {StateMatch.UNTESTABLE}:  # nothing shows that the subject has its own spelling
            self._add_wrong_step(*self._unequal_steps[StateMatch.UNTESTABLE])

    def _add_mismatch(self, state: Json, reason: str, locate: Callable[[], Mismatch], disputed: bool = False) -> None:
        """Count a mismatch. Only one is located, since that can take many requests."""
        report = self._report
        if _key(state) in self._mismatching:
            return
        self._mismatching.add(_key(state))
        is_shown = not report.mismatches or (report.is_disputed and not disputed)
        report.mismatches += 1
        report.disputed += disputed
        if len(report.mismatching) < MAX_LISTED_STATES:
            report.mismatching.append(values.brief_state(state))
        if is_shown:
            report.outcome, report.reason = FAIL, reason
            report.mismatch = locate()

    def _differ(self, state: Json, ours: RigAnswer, theirs: RigAnswer) -> bool:
        """Whether two answers differ, other than on a state with a known difference."""
        if ours.agrees(theirs, self._rig.tolerance):
            return False
        if _key(state) not in self._known:
            return True
        self._allowed.add(_key(state))
        self._report.known = len(self._allowed)
        return False

    def _check_published(self, cases: list[PublishedCase]) -> None:
        """Ask the subject first, so that a wrong answer fails the rig even if the oracle is missing."""
        given = []
        for case in cases:
            given.append(self._pair.subject.answer(case.state, case.depth))
            self._report.published += 1
            if not self._report.reason and (fault := _compare_with_published(case, given[-1], self._rig.tolerance)):
                self._report.fail(fault)
        if self._rig.subject.split() == self._rig.oracle.split():
            raise GuardsError("subject and oracle are the same command, so their agreeing shows nothing")
        for case, ours in zip(cases, given, strict=True):
            self._check_with_oracle(case, ours)

    def _check_with_oracle(self, case: PublishedCase, ours: RigAnswer) -> None:
        """Compare all three answers. This also catches a published answer that was edited to fit a bug."""
        tolerance = self._rig.tolerance
        theirs = self._pair.oracle.answer(case.state, case.depth)
        place = _describe_state(case.state, case.depth, ours)
        is_known = _key(case.state) in self._known
        if theirs.error is not None and case.error is None and not is_known:
            raise GuardsError(
                f"the oracle answered the published case {place} with an error: {theirs.error}. "
                "A person must correct the oracle or the case, or list the state in the rig's `known` file"
            )
        any_error = case if case.error is None else replace(case, error="")  # the oracle has its own wording
        disputed = not is_known and bool(_compare_with_published(any_error, theirs, tolerance))
        reason = _compare_with_published(case, ours, tolerance)
        if not reason and self._differ(case.state, ours, theirs):
            reason = f"subject and oracle differ on {place}"
        if reason and disputed:
            reason += "; the oracle contradicts the published answer"
        if reason:
            locate = partial(localize.find_mismatch, self._pair, case.state, case.depth, ours, theirs)
            self._add_mismatch(case.state, reason, locate, disputed)
        self._note_start(case.state, theirs)

    def _note_start(self, state: Json, answer: RigAnswer) -> None:
        if answer.counts and _key(state) not in self._known:
            self._starts[_key(state)] = state

    def _compare_inputs(self, generated: list[inputs.GeneratedInput]) -> None:
        depth = self._rig.walk.depth if self._starts else 1
        for each in generated:
            theirs = self._pair.oracle.answer(each.state, depth)
            ours = self._pair.subject.answer(each.state, depth)
            self._report.inputs += 1
            if self._differ(each.state, ours, theirs):
                place = _describe_state(each.state, depth, ours)
                reason = f"subject and oracle differ on {place}, an input of the seed {each.seed}"
                self._add_mismatch(each.state, reason, partial(self._locate_shrunk, each.state, depth, ours, theirs))
            elif theirs.error is not None and ours.error is not None:
                self._report.rejected += 1
            self._note_start(each.state, theirs)
        if self._report.rejected == len(generated):
            raise GuardsError("subject and oracle answer every input with an error, so no value was compared")

    def _locate_shrunk(self, state: Json, depth: int, ours: RigAnswer, theirs: RigAnswer) -> Mismatch:
        """Locate the mismatch in the smallest input on which the two sides still differ in the same way."""
        failures = [(ours, theirs)]

        def still_fails(pair: AdapterPair, candidate: Json) -> bool:
            subject, oracle = pair.subject.answer(candidate, depth), pair.oracle.answer(candidate, depth)
            is_same_kind = (subject.error is None, oracle.error is None) == (ours.error is None, theirs.error is None)
            if not is_same_kind or subject.agrees(oracle, pair.tolerance) or _key(candidate) in self._known:
                return False
            failures.append((subject, oracle))
            return True

        smallest = state
        if not theirs.counts:  # a state with branches is narrowed by descending into them
            impatient = replace(self._rig, timeout=min(self._rig.timeout, shrink.MAX_SECONDS))
            smallest = shrink.shrink(state, still_fails, partial(_start_adapters, impatient, self._root, self._env))
        mismatch = localize.find_mismatch(self._pair, smallest, depth, *failures[-1])
        return mismatch if smallest is state else replace(mismatch, shrunk_from=state)

    def _walk(self, starts: list[Json]) -> None:
        depth = self._rig.walk.depth
        state = starts[0]
        path: list[str] = []
        for _ in range(self._rig.walk.steps * self._rounds):
            self._report.walked += 1
            theirs = self._pair.oracle.counts(state, depth)
            ours = self._pair.subject.counts(state, depth)
            if self._differ(state, ours, theirs):
                place = _describe_state(state, depth, ours)
                reason = f"subject and oracle differ on {place}, reached by the walk: {' '.join(path)}"
                locate = partial(localize.find_mismatch, self._pair, state, depth, ours, theirs)
                self._add_mismatch(state, reason, locate)
            branches = sorted(theirs.counts.keys() & ours.counts)
            if branches and len(path) < MAX_WALK_LENGTH:
                path.append(self._random.choice(branches))
                state = self._step(state, path[-1]).oracle
            else:
                state = self._random.choice(starts)
                path = []

    def _compare_next_states(self, state: Json) -> None:
        """Take each branch of a published state. These states have rare branches, which a walk seldom takes."""
        if _key(state) in self._mismatching:
            return
        branches = sorted(self._pair.oracle.counts(state, 1).counts)
        reached: dict[str, Json] = {}  # the oracle's next state for each of the subject's
        for branch in self._random.sample(branches, min(len(branches), MAX_BRANCHES)):
            after = self._step(state, branch)
            first = reached.setdefault(_key(after.subject), after.oracle)
            if not values.same(first, after.oracle, self._rig.tolerance):  # one spelling cannot mean two states
                self._add_wrong_step(state, branch, after)

    def _step(self, state: Json, branch: str) -> NextStates:
        theirs = self._pair.oracle.after(state, branch)
        after = NextStates(self._pair.subject.after(state, branch), theirs)
        if values.same(after.subject, after.oracle, self._rig.tolerance) or _key(state) in self._known:
            return after
        kind = next_states.compare(self._pair, after, self._rig.walk.depth)
        if after.subject == state or kind is StateMatch.DIFFERENT:
            self._add_wrong_step(state, branch, after)
        else:
            self._unequal_steps.setdefault(kind, (state, branch, after))
            self._report.respelled += 1
        return after

    def _add_wrong_step(self, state: Json, branch: str, after: NextStates) -> None:
        reason = f"the subject gives a wrong next state after {branch} at {values.brief_state(state)}"
        self._add_mismatch(state, reason, partial(localize.at_the_step, self._pair, [], state, branch, after))


def _key(state: Json) -> str:
    return json.dumps(state, sort_keys=True)


def _describe_state(state: Json, depth: int, answer: RigAnswer) -> str:
    if depth == 1 and not answer.counts:
        return values.brief_state(state)
    return f"{values.brief_state(state)} at depth {depth}"


def _compare_with_published(case: PublishedCase, answer: RigAnswer, tolerance: float) -> str:
    """Say how an answer differs from the published one, or return "" if it does not."""
    place = _describe_state(case.state, case.depth, answer)
    if case.error is not None:
        if answer.error is not None and case.error in answer.error:
            return ""
        containing = f" that contains {values.brief(case.error)}" if case.error else ""
        return f"{place} gives {values.brief(answer.total)}, and the published answer is an error{containing}"
    if answer.error is not None:
        expected = values.brief(case.expected)
        return f"{place} gives the error {values.brief(answer.error)}, and the published answer is {expected}"
    first = next(values.differences(answer.total, case.expected, tolerance), None)
    if first is None:
        return ""
    field = f" for {first.field}" if first.field else ""
    return f"{place} gives {first.subject}{field}, and the published answer is {first.oracle}"
