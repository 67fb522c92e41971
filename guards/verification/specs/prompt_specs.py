"""`runner: prompt`: an agent walks the contract, and each row needs evidence."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from guards.core import roles
from guards.verification import headless
from guards.verification.specs import screenshots
from guards.verification.specs.outcome import FAIL, PASS, UNVERIFIED, CheckOutcome, RowResult, SpecRunResult, worst_of
from guards.verification.specs.spec_files import Spec
from guards.verification.specs.tables import TableRow

DEFAULT_BUDGET = 2.0  # US dollars, for one spec

_TEXT = {"type": "string"}
_ROW = headless.object_schema(row={"type": "integer"}, outcome={"enum": list(CheckOutcome)}, evidence=_TEXT)
_SCHEMA = headless.object_schema(
    rows={"type": "array", "items": {**_ROW, "properties": {**_ROW["properties"], "screenshot": _TEXT}}}
)
_PROMPT = """\
Check the spec `{name}` against the live system. Carry out every row yourself: reading the code is no check.
Change nothing in the repository. The only folder that you may write is {folder}
For each row give its number, the outcome and the evidence: what you did and what you saw.
A row that states a condition passes if you find that it holds.
A row fails if it breaks the spec's invariant. If you could not carry it out, it is unverified.{more}

The spec, with its conditions and invariant:
{body}

The rows:
{rows}"""
_SCREENSHOTS = "\nSave a screenshot of its own for each row in that folder, and give its path as `screenshot`."
_STAND = "\nThe system is the stand `{stand}`. These environment variables say how to reach it: {names}"
MAX_REASON_LENGTH = 1000


@dataclass(frozen=True)
class PromptRun:
    spec: Spec
    folder: str  # new and empty
    environ: Mapping[str, str]
    timeout: float
    budget: float | None

    @property
    def needs_images(self) -> bool:
        return self.spec.text("evidence") == "screenshot"


@dataclass(frozen=True)
class _RowAnswer:
    """What the agent says of one row."""

    row: str
    outcome: str
    evidence: str
    screenshot: str

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> _RowAnswer:
        def text(key: str) -> str:
            return given[key].strip() if isinstance(given.get(key), str) else ""

        return cls(str(given.get("row")), text("outcome").lower(), text("evidence"), text("screenshot"))

    @property
    def is_failure(self) -> bool:
        return self.outcome.startswith("fail")


def budget_of(spec: Spec) -> float:
    own = spec.budget()
    return DEFAULT_BUDGET if own is None else own


def walk(job: PromptRun, root: str, agent_command: str | None) -> SpecRunResult:
    spec = job.spec
    budget = budget_of(spec) if job.budget is None else job.budget
    if budget <= 0:
        return SpecRunResult(spec.name, UNVERIFIED, "the budget was spent before it could start")
    prompt = _prompt(job)
    request = headless.AgentRequest(
        roles.SPEC_RUNNER, prompt, _SCHEMA, job.timeout, job.folder, budget, environ=job.environ
    )
    reply = headless.ask(request, root, agent_command)
    return replace(_result_of(job, reply), cost_usd=reply.cost, is_cost_known=not reply.timed_out)


def _result_of(job: PromptRun, reply: headless.AgentReply) -> SpecRunResult:
    claims = _claims(reply.answer or reply.unfinished or {})
    is_whole = reply.answer is not None and isinstance(reply.answer["rows"], list)
    if not is_whole and not any(claim.is_failure for claim in claims):
        return SpecRunResult(job.spec.name, UNVERIFIED, reply.failure or "the agent gave no usable answer")
    rows = _judge(job, claims)
    outcome = worst_of(row.outcome for row in rows)
    reasons = [f"row {row.row}: {row.reason}" for row in rows if row.outcome is outcome and row.reason]
    return SpecRunResult(job.spec.name, outcome, "; ".join(reasons)[:MAX_REASON_LENGTH], rows)


def _prompt(job: PromptRun) -> str:
    more = _SCREENSHOTS if job.needs_images else ""
    if names := job.environ.get("GUARDS_STAND_VARIABLES"):
        more += _STAND.format(stand=job.environ.get("GUARDS_STAND"), names=names)
    rows = "\n".join(f"{number}. {row}" for number, row in enumerate(job.spec.rows, 1))
    body = headless.fenced(job.spec.body.strip())
    return _PROMPT.format(name=job.spec.name, folder=job.folder, more=more, body=body, rows=headless.fenced(rows))


def _claims(answer: Mapping[str, Any]) -> list[_RowAnswer]:
    given = answer.get("rows")
    if not isinstance(given, list):
        return []
    return [_RowAnswer.parse(each) for each in given if isinstance(each, dict)]


def _judge(job: PromptRun, claims: list[_RowAnswer]) -> list[RowResult]:
    rows = []
    for number, row in enumerate(job.spec.rows, 1):
        rows.append(_judge_row(job, number, row, [claim for claim in claims if claim.row == str(number)]))
    if job.needs_images:
        rows = _with_judged_images(rows)
    numbers = {str(row.row) for row in rows}
    for claim in claims:
        if claim.is_failure and claim.row not in numbers:
            reason = f"the agent reports a failure outside the table, as row {claim.row}: {claim.evidence}"
            rows.append(RowResult(len(rows) + 1, "", "", "", FAIL, reason, claim.evidence, _image(job, claim)))
    return rows


def _judge_row(job: PromptRun, number: int, row: TableRow, claims: list[_RowAnswer]) -> RowResult:
    result = RowResult(number, row.given, row.action, row.expect, UNVERIFIED)
    if not claims:
        return replace(result, reason="the agent left it out")
    claim = min(claims, key=lambda each: (not each.is_failure, each.outcome == PASS))
    result = replace(result, evidence=claim.evidence, screenshot=_image(job, claim))
    if claim.is_failure:
        return replace(result, outcome=FAIL, reason=claim.evidence or "it failed")
    if claim.outcome != PASS:
        return replace(result, reason=claim.evidence or "the agent could not carry it out")
    if not claim.evidence:
        return replace(result, reason="a pass with no evidence")
    return replace(result, outcome=PASS)


def _image(job: PromptRun, claim: _RowAnswer) -> str | None:
    path = os.path.join(job.folder, claim.screenshot or claim.evidence).replace("\0", "")
    return os.path.realpath(path) if screenshots.is_new_image(path, job.folder) else None


def _with_judged_images(rows: list[RowResult]) -> list[RowResult]:
    problems = screenshots.problems([row.screenshot for row in rows])
    judged = []
    for row, problem in zip(rows, problems, strict=True):
        is_rejected = problem and row.outcome is PASS
        judged.append(replace(row, outcome=UNVERIFIED, reason=problem) if is_rejected else row)
    return judged
