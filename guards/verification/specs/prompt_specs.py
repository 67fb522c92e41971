"""`runner: prompt`: an agent carries out the spec's rows, and gives evidence for each."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from guards.core import roles
from guards.verification import headless
from guards.verification.specs import row_answers, screenshots
from guards.verification.specs.outcome import PASS, UNVERIFIED, CheckOutcome, RowResult, SpecRunResult
from guards.verification.specs.spec_files import Spec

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


def budget_of(spec: Spec) -> float:
    own = spec.budget()
    return DEFAULT_BUDGET if own is None else own


def run(job: PromptRun, root: str, agent_command: str | None) -> SpecRunResult:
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
    answers = row_answers.parse(reply.answer or reply.unfinished or {})
    is_complete = reply.answer is not None and isinstance(reply.answer["rows"], list)
    if not is_complete and not any(answer.is_failure for answer in answers):
        return SpecRunResult(job.spec.name, UNVERIFIED, reply.failure or "the agent gave no usable answer")
    rows = row_answers.judge(job.spec.rows, [replace(each, screenshot=_image(job, each)) for each in answers])
    if job.needs_images:
        rows = _with_judged_images(rows)
    return SpecRunResult(job.spec.name, *row_answers.summarize(rows), rows)


def _prompt(job: PromptRun) -> str:
    more = _SCREENSHOTS if job.needs_images else ""
    if names := job.environ.get("GUARDS_STAND_VARIABLES"):
        more += _STAND.format(stand=job.environ.get("GUARDS_STAND"), names=names)
    rows = "\n".join(f"{number}. {row}" for number, row in enumerate(job.spec.rows, 1))
    body = headless.fenced(job.spec.body.strip())
    return _PROMPT.format(name=job.spec.name, folder=job.folder, more=more, body=body, rows=headless.fenced(rows))


def _image(job: PromptRun, answer: row_answers.RowAnswer) -> str:
    """Return the real path of the answer's screenshot, or "" if this run did not make one."""
    path = os.path.join(job.folder, answer.screenshot or answer.evidence).replace("\0", "")
    return os.path.realpath(path) if screenshots.is_new_image(path, job.folder) else ""


def _with_judged_images(rows: list[RowResult]) -> list[RowResult]:
    problems = screenshots.problems([row.screenshot for row in rows])
    judged = []
    for row, problem in zip(rows, problems, strict=True):
        is_rejected = problem and row.outcome is PASS
        judged.append(replace(row, outcome=UNVERIFIED, reason=problem) if is_rejected else row)
    return judged
