"""Formats an audit report as text, Markdown, JSON or SARIF."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from guards import __version__
from guards.core.text import escape_controls, pluralize
from guards.verification.audit.claims import AuditFinding, FindingSeverity
from guards.verification.audit.report import AuditReport
from guards.verification.headless import fenced

_LEVELS = {
    FindingSeverity.CRITICAL: "error",
    FindingSeverity.HIGH: "error",
    FindingSeverity.MEDIUM: "warning",
    FindingSeverity.LOW: "note",
}


def _summary(report: AuditReport) -> str:
    confirmed = pluralize(len(report.findings), "finding")
    merged = pluralize(report.duplicates, "duplicate")
    summary = f"{confirmed} confirmed, {report.rejected} rejected, {merged} merged. Cost: ${report.cost_usd:.2f}."
    return f"Incomplete: {summary}" if report.failures else summary


def _harm(finding: AuditFinding) -> list[str]:
    return [f"{key.replace('_', ' ').capitalize()}: {value}" for key, value in asdict(finding.harm).items()]


def text(report: AuditReport) -> str:
    lines = []
    for each in report.findings:
        lines += [f"{each.severity:<9}{each.path}:{each.line}  {each.title} ({', '.join(each.dimensions)})"]
        lines += [f"{'':<9}{line}" for line in (f"> {each.quote}", *_harm(each))]
    lines += [f"failed   {each}" for each in report.failures]
    lines.append(_summary(report))
    return "\n".join(map(escape_controls, lines))


def markdown(report: AuditReport) -> str:
    def literal(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#~!])", r"\\\1", escape_controls(words))

    parts = ["# Audit", _summary(report), *(f"- Failed: {literal(each)}" for each in report.failures)]
    for each in report.findings:
        parts += [
            f"## {each.severity}: {literal(each.title)}",
            literal(f"At {each.path}:{each.line} ({', '.join(each.dimensions)})"),
        ]
        parts += [fenced(escape_controls(each.quote)), "\n".join(f"- {literal(line)}" for line in _harm(each))]
    return "\n\n".join(parts)


def sarif(report: AuditReport) -> str:
    results = [_result(each) for each in report.findings]
    driver = {
        "name": "guards audit",
        "version": __version__,
        "rules": [{"id": name} for name in sorted({each["ruleId"] for each in results})],
    }
    notes = [{"level": "error", "message": {"text": each}} for each in report.failures]
    invocation = {"executionSuccessful": not notes, "toolExecutionNotifications": notes}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json.dumps(
        {"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [run]}, indent=2
    )


def _result(finding: AuditFinding) -> dict[str, Any]:
    region = {"startLine": finding.line, "snippet": {"text": finding.quote}}
    return {
        "ruleId": "-".join(finding.dimensions[0].split()) or "audit",
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join([finding.title, *_harm(finding)])},
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": quote(finding.path, errors="surrogateescape")},
                    "region": region,
                }
            }
        ],
    }


FORMATS: dict[str, Callable[[AuditReport], str]] = {
    "text": text,
    "markdown": markdown,
    "json": lambda report: json.dumps(report.as_json(), indent=2),
    "sarif": sarif,
}
