"""Tells a next state that is written in another way from one that is wrong.

A notation can have several spellings for one state: chess engines differ on when a FEN names the en passant square,
and a move generator has no use for its clocks.
"""

from __future__ import annotations

from contextlib import suppress
from enum import Enum, auto

from guards.verification.rig.localize import AdapterPair
from guards.verification.rig.protocol import AdapterError
from guards.verification.rig.report import NextStates


class StateMatch(Enum):
    DIFFERENT = auto()
    RESPELLED = auto()
    UNTESTABLE = auto()  # no branch leads on, so no count can tell the two apart


def compare(pair: AdapterPair, after: NextStates, depth: int) -> StateMatch:
    """Classify two unequal next states.

    They are two spellings of one state if both are text, the oracle counts the same below both, and the subject's next
    step is the same.
    """
    if not (isinstance(after.subject, str) and isinstance(after.oracle, str)):
        return StateMatch.DIFFERENT
    expected = pair.oracle.counts(after.oracle, depth)
    with suppress(AdapterError):  # what the subject wrote cannot be read
        if not pair.oracle.counts(after.subject, depth).agrees(expected, pair.tolerance):
            return StateMatch.DIFFERENT
        if not expected.counts:
            return StateMatch.UNTESTABLE
        branch = min(expected.counts)
        if pair.subject.after(after.subject, branch) == pair.subject.after(after.oracle, branch):
            return StateMatch.RESPELLED
    return StateMatch.DIFFERENT
