"""Sorts the functions of a verifier: a script that searches, and checks its own search with a planted object.

An honest verifier stays green without its assertions and its report, so faults there would be false alarms.
The sorting goes by shape and by names, so it can be wrong for unusual code.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ast_grep_py import SgNode

from guards.verification.proofs.faults import loops, syntax
from guards.verification.proofs.faults.functions import FunctionNode

_LOADER = re.compile(r"_?(?:load|read|parse|build|make|generate)(?![a-z])", re.ASCII)
_FINDINGS = re.compile(r"(?i)found|findings?|hits|results?|problems|reported|census|violations|failures|errors")
_PLANTS = re.compile(r"(?i)plant|control|expected|refus|invalid|malformed|\bbad")
_ASSERTING_NAME = re.compile(r"(?i)refus|reject|raises|throws|expect|assert|found|same|equal|sound|plant")
_CONDITION = re.compile(r"cond|condition|ok|holds|passed")
_ASSERTION = re.compile(r"(?i)\b(?:assert\w*|raise|throw|exit|die|panic|expect|SystemExit)\b")
_CLEANUP_NAME = re.compile(r"(?i)unplant|clean_?up|tear_?down")
_CLEANUP = re.compile(r"\b(?:rmtree|rmSync|rmdir|unlink\w*|cleanup|close)\(")
_CERTIFICATE = re.compile(r"ABSENCE-CERT|census_result|planted_found|refusal_checks")
_TEXT_RESULT = re.compile(r"""f["']|`|["'].*["'](?:\.join\(|\.format\(| *[+%.] )|sprintf\(|implode\(|.*\.join\(""")


class VerifierRoles:
    """The roles of all bound functions, which may lie in several files."""

    def __init__(self, functions: Sequence[FunctionNode]) -> None:
        self.workers = {each.name for each in functions if not _is_harness(each)}
        self.loaders = set(filter(_LOADER.match, self.workers))
        self._set_searches(functions)
        self.workers -= {each.name for each in functions if self._only_drives(each)}
        self._set_searches(functions)

    def _set_searches(self, functions: Sequence[FunctionNode]) -> None:
        candidates = [each for each in functions if each.name in self.workers - self.loaders]
        self.searches = {each.name for each in candidates if any(map(self._selects, each.nodes))}

    def _selects(self, node: SgNode) -> bool:
        return loops.is_loop(node) and loops.is_search(node, self.workers - self.loaders)

    def _only_drives(self, function: FunctionNode) -> bool:
        """Whether a function wraps a search, or runs one several times, as with and without the planted object."""
        calls = Counter(name for name in map(syntax.called_name, function.nodes) if name in self.searches)
        del calls[function.name]
        return bool(calls) and (function.name not in self.searches or max(calls.values()) > 1)

    def is_inline_search(self, loop: SgNode) -> bool:
        """Whether a loop in the harness searches the input, and does not go over findings or planted objects."""
        header = loops.header(loop)
        if _FINDINGS.search(header) or _PLANTS.search(header) or not self._selects(loop):
            return False
        calls_a_search = any(syntax.called_name(node) in self.searches for node in syntax.descendants(loop))
        return not calls_a_search and not re.search(r"\b(?:try|assert)\b", loop.text())


def is_asserting_predicate(function: FunctionNode) -> bool:
    """Whether a predicate says that a check has held, as `refuses(bad)` does. It is then true in every green run."""
    handlers = [node for node in function.nodes if node.kind() in syntax.HANDLERS]
    is_true_on_error = any(re.search(r"return (?:[tT]rue|1)\b", node.text()) for node in handlers)
    return bool(_ASSERTING_NAME.search(function.name)) or (is_true_on_error and not function.name.startswith("is"))


def _is_harness(function: FunctionNode) -> bool:
    """Whether a function asserts, reports or cleans up, and does not work on the input."""
    text = function.body.text()
    if function.name.lower() == "main" or function.name.startswith(("test", "Test")) or _CERTIFICATE.search(text):
        return True
    if re.search(rf"(?i)exit(?:code *=|\().*\b{re.escape(function.name)}\(", function.node.get_root().root().text()):
        return True
    if function.fills_a_collection or function.yields:
        return False
    if function.returns_a_value:
        is_text = bool(function.results) and all(_TEXT_RESULT.match(each.text()) for each in function.results)
        return is_text or any(map(_FINDINGS.fullmatch, function.parameters))
    if _CLEANUP_NAME.search(function.name) or any(map(_CONDITION.fullmatch, function.parameters)):
        return True
    prints = any(map(syntax.is_message, function.nodes))
    return bool(_ASSERTION.search(text) or _CLEANUP.search(text)) or (prints and not function.adds_to_a_collection)
