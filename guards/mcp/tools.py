"""The tools. Each calls what its command calls, and gives what that command's `--json` prints."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from guards.commands import documents, explain
from guards.commands.check.request import of_request
from guards.core.errors import OK, RED
from guards.core.roles import MAIN, ROLE_VARIABLE
from guards.mcp import shapes
from guards.preview import survey
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.verification.rig import asking, reports
from guards.verification.rig.report import Report
from guards.verification.specs.suite import Suite

Kind = Literal["spec", "rule"] | None
Commits = Annotated[str | None, Field(description="A..B")]
Depth = Annotated[int, Field(ge=1)]


class Tools:
    """A tool's name and parameters are those of its method."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation

    def _maps(self) -> PolicyCache:
        """Looked up anew for each call, so that a changed map counts at once."""
        return PolicyCache(self._invocation)

    def _guarded(self) -> GuardedRepo:
        return self._maps().required(self._invocation.cwd)

    def explain_path(self, paths: list[str]) -> shapes.Explanation:
        rows, notices = explain.explain(self._maps(), paths)
        return shapes.Explanation.model_validate({"paths": [row._asdict() for row in rows], "notices": notices})

    def check_change(
        self,
        paths: list[str] | None = None,
        command: str | None = None,
        commits: Commits = None,
        role: str | None = None,
    ) -> shapes.Verdict:
        # The caller is an agent, although hosts need not pass their markers on to a server.
        role = role or self._invocation.environ.get(ROLE_VARIABLE) or MAIN
        outcome = of_request(self._maps(), paths or [], False, commits, command, role)
        return shapes.Verdict.model_validate(outcome.as_json())

    def list_documents(self, kind: Kind = None) -> shapes.Documents:
        found = documents.listing(self._guarded(), kind)
        return shapes.Documents.model_validate({"documents": list(map(asdict, found))})

    def read_document(self, name: str, kind: Kind = None) -> shapes.DocumentText:
        return shapes.DocumentText.model_validate(asdict(documents.read(self._guarded(), name, kind)))

    def list_specs(self) -> shapes.SpecList:
        suite = Suite(self._guarded())
        exit_code = RED if suite.census.is_red else OK
        listing = {"specs": suite.listing(), **suite.census.as_json()}
        return shapes.SpecList.model_validate({**listing, "exit_code": exit_code})

    def run_specs(
        self, names: list[str] | None = None, changed: bool = False, stand: str | None = None
    ) -> shapes.SpecRun:
        suite = Suite(self._guarded())
        run = suite.run(suite.start(names or []), suite.chosen(names or [], changed), stand=stand)
        return shapes.SpecRun.model_validate({**run.as_json(), "exit_code": run.exit_code})

    def preview_push(self, fetch: bool = True) -> shapes.Preview:
        preview = survey.preview(self._guarded().tree, survey.Options(fetch))
        return shapes.Preview.model_validate(preview.as_json())

    def rig_gate(self, name: str | None = None, deep: bool = False) -> shapes.RigReports:
        return _rig_reports(reports.run_gates(self._guarded(), name, deep))

    def rig_report(self, name: str | None = None) -> shapes.RigReports:
        return _rig_reports(reports.stored(self._guarded(), name))

    def rig_ask(
        self, state: str, depth: Depth = 1, branch: str | None = None, name: str | None = None
    ) -> shapes.OracleAnswer:
        return shapes.OracleAnswer.model_validate(asking.ask(self._guarded(), name, state, depth, branch))


def _rig_reports(found: list[Report]) -> shapes.RigReports:
    return shapes.RigReports.model_validate({"rigs": [report.as_json() for report in found]})
