"""Checks on a verifier that no single fault makes: does its search run, on the real input, and is it listened to?"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from guards.verification.proofs.faults import loops, syntax
from guards.verification.proofs.faults.functions import FunctionNode
from guards.verification.proofs.faults.model import CodeBlock, Fault, FaultKind, FaultStatus, TextEdit, Variant
from guards.verification.proofs.faults.report import Survivor
from guards.verification.proofs.faults.runner import FaultRunner
from guards.verification.proofs.faults.sources import SourceFile
from guards.verification.proofs.faults.verifier_roles import VerifierRoles


@dataclass(frozen=True)
class _MeasuredSearch:
    """A search that runs, with the distinct sizes of the inputs that it gets."""

    source: SourceFile
    function: FunctionNode
    block: CodeBlock
    sizes: list[int]

    @property
    def threshold(self) -> int:
        return max(self.sizes) // 2

    @property
    def has_large_input(self) -> str:
        """The condition, as code for the start of the function."""
        return f"{_size_of_input(self.source, self.function)} > {self.threshold}"

    def survivor(self, change: str) -> Survivor:
        name = self.function.name
        return Survivor(self.source.path, self.block.line, FaultKind.BRANCH, name, f"`{name}` {change}", critical=True)


@dataclass(frozen=True)
class VerifierChecks:
    runner: FaultRunner
    sources: Sequence[SourceFile]  # the files of the verifier
    roles: VerifierRoles
    reached: Collection[CodeBlock]

    def blinds_the_search(self, fault: Fault) -> bool:
        """Whether a fault hides findings, and does not merely break the loading of the input."""
        name = fault.block.function_name if fault.block else ""
        if not fault.is_critical or name in self.roles.loaders:
            return False
        return fault.kind is FaultKind.LOOP or name in self.roles.searches or not self.roles.searches

    def searches_never_run(self) -> list[tuple[SourceFile, FunctionNode]]:
        return [(source, each) for source, each in self._searches() if source.block_of(each.body) not in self.reached]

    def call_sites(self, name: str) -> int:
        return sum(syntax.called_name(node) == name for each in self.sources for node in syntax.descendants(each.root))

    def survivors(self) -> list[Survivor]:
        """Check that the real input counts too, for a search that does find the planted object."""
        if ignored := list(self._ignored_results()):
            return ignored
        searches = list(self._measured_searches())
        return self._blind_to_real_input(searches) or [
            search.survivor("reports all of its largest input, so real findings do not count")
            for search in filter(self._may_report_everything, searches)
        ]

    def _searches(self) -> list[tuple[SourceFile, FunctionNode]]:
        functions = [(source, function) for source in self.sources for function in source.functions]
        return [(source, function) for source, function in functions if function.name in self.roles.searches]

    def _survives(self, source: SourceFile, edits: tuple[TextEdit, ...]) -> bool:
        return self.runner.status_of(Variant(source.path, "", edits)) is FaultStatus.SURVIVED

    def _ignored_results(self) -> Iterator[Survivor]:
        """Yield each call of a search in the harness for which neither no findings nor many turn the spec red."""
        names = {function.name for _, function in self._searches() if function.returns_a_value or function.yields}
        for source in (each for each in self.sources if each.dialect.input_size):
            calls = [each for each in syntax.descendants(source.root) if syntax.called_name(each) in names]
            for call in calls:
                block = source.block_around(call)
                name = block.function_name if block else ""
                if name in self.roles.workers or (block and block not in self.reached):
                    continue
                if all(self._survives(source, (syntax.replacing(call, text),)) for text in ("[]", source.dialect.many)):
                    change = f"the result of {syntax.quote(call)} is ignored"
                    yield Survivor(source.path, syntax.line_of(call), FaultKind.CALL, name, change, critical=True)

    def _measured_searches(self) -> Iterator[_MeasuredSearch]:
        for source, function in self._searches():
            block = source.block_of(function.body)
            if block is None or block not in self.reached or not source.dialect.input_size:
                continue
            if sizes := self._measure(source, block, _size_of_input(source, function)):
                yield _MeasuredSearch(source, function, block, sizes)

    def _blind_to_real_input(self, searches: list[_MeasuredSearch]) -> list[Survivor]:
        """Return the searches if each may skip its large inputs: the object was planted in a small one of its own."""
        found = []
        for search in searches:
            if len(search.sizes) == 1 and self.call_sites(search.function.name) < 2:
                continue
            if min(search.sizes) > search.threshold:
                return []
            guard = search.source.dialect.guarded.replace("CONDITION", search.has_large_input)
            statements = [guard.replace("STATEMENT", each) for each in search.function.early_returns().values()]
            if not any(self._survives(search.source, search.block.starting_with(each)) for each in statements):
                return []
            found.append(search.survivor("skips its largest input, so the planted object is not in the real one"))
        return found

    def _may_report_everything(self, search: _MeasuredSearch) -> bool:
        """Whether the spec stays green if a search reports all of its large inputs: only the plant is looked for."""
        source = search.source
        dialect = source.dialect
        own_loops = filter(loops.is_loop, search.function.nodes)
        conditions = {each.range().start.index: each for loop in own_loops for each in loops.selecting_conditions(loop)}
        if not conditions:
            return False
        flag = search.block.starting_with(dialect.set_flag.replace("CONDITION", search.has_large_input))
        forced, probed, always = (
            tuple(edit for each in conditions.values() for edit in syntax.wrapping(each, template))
            for template in (dialect.if_flag_or, dialect.or_throws_if_flag, dialect.always)
        )
        # If the small inputs do not notice either, these conditions only choose what is looked at.
        if not self._survives(source, flag + forced) or self._survives(source, always):
            return False
        return not self._survives(source, flag + probed)  # or else every item there is a finding anyway

    def _measure(self, source: SourceFile, block: CodeBlock, expression: str) -> list[int]:
        """Run the spec once, and return the distinct values that an expression has at the start of a block."""
        with tempfile.TemporaryDirectory(prefix="guards-sizes-") as folder:
            path = source.dialect.numbered_path.replace("FOLDER", folder).replace("NUMBER", expression)
            marked = source.with_edits(block.starting_with(source.dialect.mark.replace("PATH", path)))
            return list(map(int, os.listdir(folder))) if self.runner.passes({source.path: marked}) else []


def _size_of_input(source: SourceFile, function: FunctionNode) -> str:
    """Return an expression that measures a function's arguments."""
    return source.dialect.input_size.replace("PARAMETERS", ", ".join(function.parameters))
