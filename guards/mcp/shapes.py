"""The types of the tools' results. Their fields are those of the commands' `--json`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Outcome = Literal["pass", "fail", "unverified"]


class Shape(BaseModel):
    model_config = ConfigDict(extra="allow")


class ExplainedPath(Shape):
    path: str
    owners: list[str] | None
    line: int | None
    specs: list[str]
    rules: list[str]


class Explanation(Shape):
    paths: list[ExplainedPath]


class Violation(Shape):
    guard: str
    action: Literal["refuse", "ask", "warn"]
    path: str
    role: str
    owners: list[str]
    message: str


class Verdict(Shape):
    violations: list[Violation]
    specs: list[str]
    rules: list[str]


class Document(Shape):
    kind: Literal["spec", "rule"]
    name: str
    file: str
    description: str
    paths: list[str]


class Documents(Shape):
    documents: list[Document]


class DocumentText(Document):
    text: str


class ListedSpec(Shape):
    name: str
    file: str
    description: str
    runner: str | None
    outcome: Outcome | None
    stale: bool


class SpecList(Shape):
    specs: list[ListedSpec]
    exit_code: int


class SpecResult(Shape):
    name: str
    outcome: Outcome
    reason: str
    rows: list[dict[str, Any]]


class SpecRun(Shape):
    specs: list[SpecResult]
    faults: list[str]
    exit_code: int


class Repository(Shape):
    path: str
    state: Literal["synced", "ahead", "behind", "diverged", "new", "unknown"]
    outgoing: dict[str, Any]
    incoming: dict[str, Any]
    conflicts: list[str]


class Preview(Shape):
    id: str
    repos: list[Repository]


class RigReport(Shape):
    name: str
    outcome: Outcome
    reason: str
    stale: bool
    mismatch: dict[str, Any] | None


class RigReports(Shape):
    rigs: list[RigReport]


class OracleAnswer(Shape):
    counts: dict[str, int] | None = None
    total: int | None = None
    value: Any = None
    state: Any = None
