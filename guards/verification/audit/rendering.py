"""The register as text, Markdown, JSON and SARIF."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from guards import __version__
from guards.core.text import escape_controls, pluralize
from guards.verification.audit.claims import Finding, Severity
from guards.verification.audit.register import Register
from guards.verification.headless import fenced

_LEVELS = {Severity.CRITICAL: "error", Severity.HIGH: "error", Severity.MEDIUM: "warning", Severity.LOW: "note"}


def _summary(register: Register) -> str:
    confirmed = pluralize(len(register.findings), "finding")
    merged = pluralize(register.duplicates, "duplicate")
    summary = f"{confirmed} confirmed, {register.rejected} rejected, {merged} merged. Cost: ${register.cost_usd:.2f}."
    return f"Incomplete: {summary}" if register.failures else summary


def _harm(finding: Finding) -> list[str]:
    return [f"{key.replace('_', ' ').capitalize()}: {value}" for key, value in asdict(finding.harm).items()]


def text(register: Register) -> str:
    lines = []
    for each in register.findings:
        lines += [f"{each.severity:<9}{each.path}:{each.line}  {each.title} ({', '.join(each.dimensions)})"]
        lines += [f"{'':<9}{line}" for line in (f"> {each.quote}", *_harm(each))]
    lines += [f"failed   {each}" for each in register.failures]
    lines.append(_summary(register))
    return "\n".join(map(escape_controls, lines))


def markdown(register: Register) -> str:
    def literal(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#~!])", r"\\\1", escape_controls(words))

    parts = ["# Audit", _summary(register), *(f"- Failed: {literal(each)}" for each in register.failures)]
    for each in register.findings:
        parts += [
            f"## {each.severity}: {literal(each.title)}",
            literal(f"At {each.path}:{each.line} ({', '.join(each.dimensions)})"),
        ]
        parts += [fenced(escape_controls(each.quote)), "\n".join(f"- {literal(line)}" for line in _harm(each))]
    return "\n\n".join(parts)


def sarif(register: Register) -> str:
    results = [_result(each) for each in register.findings]
    driver = {
        "name": "guards audit",
        "version": __version__,
        "rules": [{"id": name} for name in sorted({each["ruleId"] for each in results})],
    }
    notes = [{"level": "error", "message": {"text": each}} for each in register.failures]
    invocation = {"executionSuccessful": not notes, "toolExecutionNotifications": notes}
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": results}
    return json.dumps(
        {"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [run]}, indent=2
    )


def _result(finding: Finding) -> dict[str, Any]:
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


FORMATS: dict[str, Callable[[Register], str]] = {
    "text": text,
    "markdown": markdown,
    "json": lambda register: json.dumps(register.as_json(), indent=2),
    "sarif": sarif,
}
