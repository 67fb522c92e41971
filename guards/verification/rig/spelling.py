"""Tells a next state that is written in another way from one that is wrong.

A notation can have several spellings for one state: chess engines differ on when a FEN names the en passant square,
and a move generator has no use for its clocks.
"""

from __future__ import annotations

from contextlib import suppress
from enum import Enum, auto

from guards.verification.rig.localiser import Pair
from guards.verification.rig.protocol import FaultError
from guards.verification.rig.report import NextStates


class Likeness(Enum):
    DIFFERENT = auto()
    RESPELLED = auto()
    UNTESTABLE = auto()  # no branch leads on, so no count can tell the two apart


def compare(pair: Pair, after: NextStates, depth: int) -> Likeness:
    """Respelled: both are text, the oracle counts the same below both, and the subject's next step is the same."""
    if not (isinstance(after.subject, str) and isinstance(after.oracle, str)):
        return Likeness.DIFFERENT
    expected = pair.oracle.counts(after.oracle, depth)
    with suppress(FaultError):  # what the subject wrote cannot be read
        if not pair.oracle.counts(after.subject, depth).agrees(expected, pair.tolerance):
            return Likeness.DIFFERENT
        if not expected.counts:
            return Likeness.UNTESTABLE
        branch = min(expected.counts)
        if pair.subject.after(after.subject, branch) == pair.subject.after(after.oracle, branch):
            return Likeness.RESPELLED
    return Likeness.DIFFERENT
