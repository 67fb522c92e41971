"""Runs one spec in scratch copies."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from guards.core.errors import GuardsError
from guards.core.text import join_limited
from guards.verification.proofs.scratch import MAX_IGNORED_BYTES, ScratchPool
from guards.verification.specs import running
from guards.verification.specs.outcome import PASS, SpecRunResult
from guards.verification.specs.running import RunContext
from guards.verification.specs.spec_files import Spec


@dataclass(frozen=True)
class ScratchRunner:
    spec: Spec
    context: RunContext  # for the real work tree
    pool: ScratchPool

    def run(self, changed: Mapping[str, bytes], timeout: float | None = None) -> SpecRunResult:
        """Run the spec in a copy in which some files have other content."""
        with self.pool.borrow() as copy:
            for path, data in changed.items():
                copy.overwrite(path, data)
            return running.run(self.spec, replace(copy.context(self.context), timeout=timeout or self.context.timeout))

    @cached_property
    def clean_result(self) -> SpecRunResult:
        """The result of a run without a fault. Raises GuardsError unless that passes."""
        clean = self.run({})
        if clean.outcome is not PASS:
            raise GuardsError(f"the clean run does not pass ({clean.outcome}: {clean.reason}){self.left_out_note}")
        return clean

    def confirm_still_passes(self) -> None:
        """Raise if a run has left a lock or bad rows outside its copy, which would fail any later run."""
        again = self.run({})
        if again.outcome is not PASS:
            raise GuardsError(
                f"afterwards the spec no longer passes without a fault ({again.reason}). "
                "Have it clear, as it starts, what an earlier run leaves outside the repository"
            )

    @property
    def left_out_note(self) -> str:
        if not self.pool.left_out:
            return ""
        return f". The copy lacks ignored folders over {MAX_IGNORED_BYTES >> 30} GB: {join_limited(self.pool.left_out)}"
