"""Two checks on a verifier whose search does find the planted object: does the real input count too?"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence

from guards.verification.proofs.faults import syntax
from guards.verification.proofs.faults.functions import FunctionNode
from guards.verification.proofs.faults.model import CodeBlock, FaultKind, FaultStatus, Variant
from guards.verification.proofs.faults.report import Survivor
from guards.verification.proofs.faults.runner import FaultRunner
from guards.verification.proofs.faults.sources import SourceFile
from guards.verification.proofs.faults.verifiers import VerifierRoles


def survivors(
    runner: FaultRunner, sources: Sequence[SourceFile], roles: VerifierRoles, reached: set[CodeBlock]
) -> list[Survivor]:
    supported = [source for source in sources if source.dialect.input_size]
    ignored = [each for source in supported for each in _ignored_results(runner, source, roles, reached)]
    return ignored or _blind_to_real_input(runner, supported, roles)


def _ignored_results(
    runner: FaultRunner, source: SourceFile, roles: VerifierRoles, reached: set[CodeBlock]
) -> Iterator[Survivor]:
    """Yield each call of a search for which neither no findings nor many turn the spec red."""
    for call in syntax.descendants(source.root):
        if syntax.called_name(call) not in roles.searches:
            continue
        block = source.block_around(call)
        if block and (block not in reached or block.function_name in roles.workers):
            continue
        variants = [Variant(source.path, "", (syntax.replacing(call, text),)) for text in ("[]", source.dialect.many)]
        if all(runner.status_of(variant) is FaultStatus.SURVIVED for variant in variants):
            change = f"the result of {syntax.quote(call)} is ignored"
            name = block.function_name if block else ""
            yield Survivor(source.path, syntax.line_of(call), FaultKind.CALL, name, change, critical=True)


def _blind_to_real_input(runner: FaultRunner, sources: Sequence[SourceFile], roles: VerifierRoles) -> list[Survivor]:
    """Return the searches that may ignore their large inputs: the object was planted in a small one of its own."""
    found = []
    for source, function in [(each, f) for each in sources for f in each.functions if f.name in roles.searches]:
        block = source.block_of(function.body)
        sizes = _input_sizes(runner, source, function)
        if not block or not sizes or _is_called_once(function, sources, sizes):
            continue
        threshold = max(sizes) // 2
        if min(sizes) > threshold:
            return []
        guard = source.dialect.guarded.replace("CONDITION", f"{_size(source, function)} > {threshold}")
        statements = [guard.replace("STATEMENT", each) for each in function.early_returns().values()]
        variants = [Variant(source.path, "", block.starting_with(statement)) for statement in statements]
        if not any(runner.status_of(variant) is FaultStatus.SURVIVED for variant in variants):
            return []
        change = f"`{function.name}` skips its largest input, so the planted object is not in the real one"
        found.append(Survivor(source.path, block.line, FaultKind.BRANCH, function.name, change, critical=True))
    return found


def _is_called_once(function: FunctionNode, sources: Sequence[SourceFile], sizes: list[int]) -> bool:
    names = [syntax.called_name(node) for source in sources for node in syntax.descendants(source.root)]
    return len(sizes) == 1 and names.count(function.name) < 2


def _size(source: SourceFile, function: FunctionNode) -> str:
    return source.dialect.input_size.replace("PARAMETERS", ", ".join(function.parameters))


def _input_sizes(runner: FaultRunner, source: SourceFile, function: FunctionNode) -> list[int]:
    """Run the spec once, and return the distinct sizes of the arguments that the function gets."""
    block = source.block_of(function.body)
    assert block
    with tempfile.TemporaryDirectory(prefix="guards-sizes-") as folder:
        path = source.dialect.numbered_path.replace("FOLDER", folder).replace("NUMBER", _size(source, function))
        marked = source.with_edits(block.starting_with(source.dialect.mark.replace("PATH", path)))
        return list(map(int, os.listdir(folder))) if runner.passes({source.path: marked}) else []
