"""Writes the JUnit XML report of `spec run`, and reads the reports of test runners."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from guards.core.text import escape_controls
from guards.verification.specs.outcome import FAIL, PASS, UNVERIFIED, RunnerCounts

# The format has no standard. Runners mark a test by a child element, or by its `status` or `result`.
_FAILED = frozenset("failure error fail failed errored broken".split())
_NOT_RUN = frozenset(
    "skipped skip ignored disabled pending todo incomplete notrun not_run notexecuted suppressed excluded "
    "undefined untested inconclusive aborted cancelled canceled".split()
)
_NODE_TOTAL = re.compile(rb"<!-- (?:pass|fail|cancelled) (\d+) -->")


def report(results: Sequence[Mapping[str, Any]]) -> bytes:
    """Render results as JUnit XML. An unverified spec is an error, not a skip: CI systems show skips as green."""
    outcomes = [each["outcome"] for each in results]
    counts = {"tests": len(results), "skipped": 0, "failures": outcomes.count(FAIL)}
    counts["errors"] = outcomes.count(UNVERIFIED)
    attributes = {key: str(count) for key, count in counts.items()}
    root = Element("testsuites", attributes)
    suite = ElementTree.SubElement(root, "testsuite", attributes, name="guards specs")
    for result in results:
        seconds = f"{result['seconds']:.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname="specs", name=_text(result["name"]), time=seconds)
        if result["outcome"] != PASS:
            tag = "failure" if result["outcome"] == FAIL else "error"
            cause = ElementTree.SubElement(case, tag, type=str(result["outcome"]), message=_text(result["reason"]))
            cause.text = _text(result["output"])
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _text(text: str) -> str:
    return escape_controls(text, keep="\n\t").replace("\ufffe", "").replace("\uffff", "")


def read(data: bytes) -> RunnerCounts | None:
    """Count the tests in a runner's report, or return None if it cannot be parsed."""
    try:
        counts = _of_suite(ElementTree.fromstring(data.strip()))
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError):
        return None
    if totals := _NODE_TOTAL.findall(data):  # Node lists a suite with no tests as a test, but counts it as none
        return replace(counts, ran=min(counts.ran, sum(map(int, totals))))
    return counts


def _of_suite(suite: Element) -> RunnerCounts:
    """Count a suite's tests. Its own totals count too: some runners report a skip or a setup failure only there."""
    found = RunnerCounts()
    for child in suite:
        if _tag(child) == "testcase":
            found += _of_case(child)
        elif _tag(child) in _FAILED:
            found += RunnerCounts(failed=1)
        else:
            found += _of_suite(child)
    skipped = max(found.skipped, *(_number(suite, key) for key in ("skipped", "skips", "skip", "disabled", "ignored")))
    failed = max(found.failed, _number(suite, "failures") + _number(suite, "errors"))
    listed = max(found.ran + found.skipped, _number(suite, "tests"))
    return RunnerCounts(max(min(found.ran, listed - skipped), 0), failed, skipped)


def _of_case(case: Element) -> RunnerCounts:
    marks = {_tag(child) for child in case}
    marks |= {case.get(key, "").lower().replace(" ", "") for key in ("status", "result")}
    marks |= {key.lower() for key, value in case.items() if value.lower() in ("true", "1")}
    if marks & _FAILED and "todo" not in (child.get("type") for child in case):  # Node reports a failing todo as both
        return RunnerCounts(ran=1, failed=1)
    if marks & _NOT_RUN or case.get("executed", "").lower() == "false":
        return RunnerCounts(skipped=1)
    if "warning" in marks and case.get("name") == "Warning":  # PHPUnit 9 makes it up for a class with no tests
        return RunnerCounts(skipped=1)
    return RunnerCounts(ran=1)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _number(element: Element, key: str) -> int:
    text = element.get(key, "")
    return int(text) if text.isdecimal() else 0
