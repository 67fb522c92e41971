"""The types of the tools' results. Their fields are those of the commands' `--json`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Outcome = Literal["pass", "fail", "unverified"]


class ToolResult(BaseModel):
    model_config = ConfigDict(extra="allow")


class ExplainedPath(ToolResult):
    path: str
    owners: list[str] | None
    line: int | None
    specs: list[str]
    rules: list[str]


class ExplainResult(ToolResult):
    paths: list[ExplainedPath]


class CheckViolation(ToolResult):
    guard: str
    action: Literal["refuse", "ask", "warn"]
    path: str
    role: str
    owners: list[str]
    message: str


class CheckChangeResult(ToolResult):
    violations: list[CheckViolation]
    specs: list[str]
    rules: list[str]


class DocumentSummary(ToolResult):
    kind: Literal["spec", "rule"]
    name: str
    file: str
    description: str
    paths: list[str]


class DocumentList(ToolResult):
    documents: list[DocumentSummary]


class DocumentText(DocumentSummary):
    text: str


class SpecListEntry(ToolResult):
    name: str
    file: str
    description: str
    runner: str | None
    outcome: Outcome | None
    stale: bool


class SpecList(ToolResult):
    specs: list[SpecListEntry]
    exit_code: int


class SpecRunEntry(ToolResult):
    name: str
    outcome: Outcome
    reason: str
    rows: list[dict[str, Any]]


class RunSpecsResult(ToolResult):
    specs: list[SpecRunEntry]
    faults: list[str]
    exit_code: int


class PreviewRepository(ToolResult):
    path: str
    state: Literal["synced", "ahead", "behind", "diverged", "new", "unknown"]
    outgoing: dict[str, Any]
    incoming: dict[str, Any]
    conflicts: list[str]


class PreviewResult(ToolResult):
    id: str
    repos: list[PreviewRepository]


class RigListEntry(ToolResult):
    name: str
    outcome: Outcome
    reason: str
    stale: bool
    mismatch: dict[str, Any] | None


class RigList(ToolResult):
    rigs: list[RigListEntry]


class OracleAnswer(ToolResult):
    counts: dict[str, int] | None = None
    total: int | None = None
    value: Any = None
    state: Any = None
