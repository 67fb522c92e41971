"""The outcomes of a proof."""

from __future__ import annotations

from enum import StrEnum

from guards.core.errors import OK, RED, UNCHECKED


class ProofOutcome(StrEnum):
    PROVEN = "proven"
    PARTLY_PROVEN = "partly-proven"  # no critical fault survived, but others did or were not tried
    PROBE = "probe"
    UNABLE_TO_FAIL = "unable-to-fail"
    PROVES_NOTHING = "proves-nothing"

    @property
    def exit_code(self) -> int:
        return {ProofOutcome.UNABLE_TO_FAIL: RED, ProofOutcome.PROVES_NOTHING: UNCHECKED}.get(self, OK)
