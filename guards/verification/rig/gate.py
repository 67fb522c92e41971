"""The gate: the published answers, then the oracle on those cases, on generated inputs and along a random walk."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Mapping
from typing import NoReturn

from guards.core.errors import GuardsError
from guards.verification.rig import answers, inputs, localize, next_states, protocol, values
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


class _RedError(Exception):
    """Ends a gate whose report has its verdict."""


def run(rig: Rig, deep: bool, root: str, env: Mapping[str, str]) -> GateReport:
    report = GateReport(rig.name, deep, time.time())
    try:
        cases = answers.read(root, rig.answers)
        with (
            protocol.speaker(RigSide.SUBJECT, rig.subject, root, rig.timeout, env) as subject,
            protocol.speaker(RigSide.ORACLE, rig.oracle, root, rig.timeout, env) as oracle,
        ):
            _RigGate(rig, AdapterPair(subject, oracle, rig.tolerance), report).check(cases, root, env)
    except _RedError:
        pass
    except GuardsError as error:
        if report.outcome == FAIL or (isinstance(error, AdapterError) and error.side is RigSide.SUBJECT):
            report.fail(str(error))
        else:
            report.reason = str(error)
    else:
        report.outcome = PASS
    return report


class _RigGate:
    def __init__(self, rig: Rig, pair: AdapterPair, report: GateReport) -> None:
        self._rig = rig
        self._pair = pair
        self._report = report
        self._rounds = DEEP_FACTOR if report.deep else 1
        self._random = random.Random(rig.walk.seed)
        self._starts: dict[str, Json] = {}  # the states that have branches, by their JSON
        self._unequal_steps: dict[StateMatch, tuple[Json, str, NextStates]] = {}  # the first of each kind

    def check(self, cases: list[PublishedCase], root: str, env: Mapping[str, str]) -> None:
        self._check_cases(cases)
        published = list(self._starts.values())
        if self._rig.inputs:
            seed = self._rig.walk.seed
            self._compare_inputs(inputs.generated(self._rig, range(seed, seed + self._rounds), root, env))
        if self._starts:
            self._walk(list(self._starts.values()))
        for state in published:
            self._compare_next_states(state)
        if self._unequal_steps.keys() == {StateMatch.UNTESTABLE}:  # nothing shows that the subject has its own spelling
            self._fail_at_step(*self._unequal_steps[StateMatch.UNTESTABLE])

    def _check_cases(self, every_case: list[PublishedCase]) -> None:
        cases = [case for case in every_case if self._report.deep or not case.is_deep]
        self._report.skipped = len(every_case) - len(cases)
        if not cases:
            self._fail("there are zero published cases")
        given = [self._published(case) for case in cases]
        if self._rig.subject.split() == self._rig.oracle.split():
            raise GuardsError("subject and oracle are the same command, so their agreeing shows nothing")
        for case, ours in zip(cases, given, strict=True):
            self._confirm(case, ours)

    def _fail(self, reason: str, mismatch: Mismatch | None = None) -> NoReturn:
        self._report.fail(reason)
        self._report.mismatch = mismatch
        raise _RedError

    def _published(self, case: PublishedCase) -> RigAnswer:
        ours = self._pair.subject.answer(case.state, case.depth)
        self._report.published += 1
        fault = _compare_with_published(case, ours, self._rig.tolerance)
        if not fault:
            return ours
        self._report.fail(
            f"{_describe_state(case.state, case.depth, ours)} {fault}"
        )  # it stands even if the oracle is gone
        theirs = self._pair.oracle.answer(case.state, case.depth)
        if ours.agrees(theirs, self._rig.tolerance):
            self._fail("the oracle agrees with the subject, so a person should check that answer")
        self._report.mismatch = localize.find_mismatch(self._pair, case.state, case.depth, ours, theirs)
        raise _RedError

    def _confirm(self, case: PublishedCase, ours: RigAnswer) -> None:
        """An answer that was edited to fit a bug is caught here."""
        if case.error is None:
            theirs = self._pair.oracle.counts(case.state, case.depth)
        else:
            theirs = self._pair.oracle.answer(case.state, case.depth)
        self._compare(case.state, case.depth, ours, theirs)
        self._note_start(case.state, theirs)

    def _compare(self, state: Json, depth: int, ours: RigAnswer, theirs: RigAnswer, origin: str = "") -> None:
        if not ours.agrees(theirs, self._rig.tolerance):
            self._report.fail(f"subject and oracle differ on {_describe_state(state, depth, ours)}{origin}")
            self._report.mismatch = localize.find_mismatch(self._pair, state, depth, ours, theirs)
            raise _RedError

    def _note_start(self, state: Json, answer: RigAnswer) -> None:
        if answer.counts:
            self._starts[json.dumps(state)] = state

    def _compare_inputs(self, generated: list[inputs.GeneratedInput]) -> None:
        depth = self._rig.walk.depth if self._starts else 1
        for each in generated:
            theirs = self._pair.oracle.answer(each.state, depth)
            ours = self._pair.subject.answer(each.state, depth)
            self._report.inputs += 1
            self._compare(each.state, depth, ours, theirs, f", an input of the seed {each.seed}")
            self._note_start(each.state, theirs)
            if theirs.error is not None:
                self._report.rejected += 1
        if self._report.rejected == len(generated):
            raise GuardsError("subject and oracle answer every input with an error, so no value was compared")

    def _walk(self, starts: list[Json]) -> None:
        depth = self._rig.walk.depth
        state = starts[0]
        path: list[str] = []
        for _ in range(self._rig.walk.steps * self._rounds):
            self._report.walked += 1
            theirs = self._pair.oracle.counts(state, depth)
            ours = self._pair.subject.counts(state, depth)
            self._compare(state, depth, ours, theirs, f", reached by the walk: {' '.join(path)}")
            if theirs.counts and len(path) < MAX_WALK_LENGTH:
                path.append(self._random.choice(sorted(theirs.counts)))
                state = self._step(state, path[-1]).oracle
            else:
                state = self._random.choice(starts)
                path = []

    def _compare_next_states(self, state: Json) -> None:
        """Published states are chosen for their rare branches, which a walk seldom takes."""
        branches = sorted(self._pair.oracle.counts(state, 1).counts)
        reached: dict[str, Json] = {}  # the oracle's next state for each of the subject's
        for branch in self._random.sample(branches, min(len(branches), MAX_BRANCHES)):
            after = self._step(state, branch)
            first = reached.setdefault(json.dumps(after.subject), after.oracle)
            if not values.same(first, after.oracle, self._rig.tolerance):  # one spelling cannot mean two states
                self._fail_at_step(state, branch, after)

    def _step(self, state: Json, branch: str) -> NextStates:
        theirs = self._pair.oracle.after(state, branch)
        after = NextStates(self._pair.subject.after(state, branch), theirs)
        if values.same(after.subject, after.oracle, self._rig.tolerance):
            return after
        match_kind = next_states.compare(self._pair, after, self._rig.walk.depth)
        if after.subject == state or match_kind is StateMatch.DIFFERENT:
            self._fail_at_step(state, branch, after)
        self._unequal_steps.setdefault(match_kind, (state, branch, after))
        self._report.respelled += 1
        return after

    def _fail_at_step(self, state: Json, branch: str, after: NextStates) -> NoReturn:
        reason = f"the subject gives a wrong next state after {branch} at {values.brief_state(state)}"
        self._fail(reason, localize.at_the_step(self._pair, [], state, branch, after))


def _describe_state(state: Json, depth: int, answer: RigAnswer) -> str:
    if depth == 1 and not answer.counts:
        return values.brief_state(state)
    return f"{values.brief_state(state)} at depth {depth}"


def _compare_with_published(case: PublishedCase, ours: RigAnswer, tolerance: float) -> str:
    """How the subject's answer differs from the published one; empty if it does not."""
    if case.error is not None:
        if ours.error is not None and case.error in ours.error:
            return ""
        holding = f" that holds {values.brief(case.error)}" if case.error else ""
        return f"gives {values.brief(ours.total)}, and the published answer is an error{holding}"
    if ours.error is not None:
        return f"gives the error {values.brief(ours.error)}, and the published answer is {values.brief(case.expected)}"
    first = next(values.differences(ours.total, case.expected, tolerance), None)
    if first is None:
        return ""
    field = f" for {first.field}" if first.field else ""
    return f"gives {first.subject}{field}, and the published answer is {first.oracle}"
