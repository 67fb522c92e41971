"""The tools. Each calls what its command calls, and gives what that command's `--json` prints."""

from dataclasses import asdict, replace
from typing import Annotated, Literal

from pydantic import Field

from guards.commands import documents, explain, overview
from guards.commands.check.request import CheckRequest, run_check
from guards.core.errors import OK, RED
from guards.core.roles import MAIN, ROLE_VARIABLE
from guards.mcp import results
from guards.preview import push_preview
from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.verification.rig import asking, report_store
from guards.verification.rig.report import GateReport
from guards.verification.specs.suite import Suite

Kind = Literal["spec", "rule"] | None
Commits = Annotated[str | None, Field(description="A..B")]
Depth = Annotated[int, Field(ge=1)]


class Tools:
    """A tool's name and parameters are those of its method."""

    follows_roots = True

    def __init__(self, invocation: Invocation) -> None:
        self._invocation = invocation
        # The caller is an agent, although hosts need not pass their markers on to a server.
        self._role = invocation.environ.get(ROLE_VARIABLE) or MAIN

    def for_roots(self, roots: list[str]) -> "Tools":
        """Return the tools for the work tree that the client is in now, which may be one that it entered later.

        A server that was started in a repository stays with that clone, whatever else the client has open.
        """
        started_in = worktree.find(self._invocation.cwd, self._invocation)
        for root in roots:
            tree = worktree.find(root, self._invocation)
            if tree and started_in and tree.root == started_in.root:
                break
            if tree and (started_in is None or tree.common_dir == started_in.common_dir):
                return Tools(replace(self._invocation, cwd=root))
        return self

    def _policies(self) -> PolicyCache:
        """Return an empty cache, so that a changed map counts from the next call. To it, the caller is an agent."""
        return PolicyCache(replace(self._invocation, environ={**self._invocation.environ, ROLE_VARIABLE: self._role}))

    def _repo(self) -> GuardedRepo:
        return self._policies().required(self._invocation.cwd)

    def _for_running(self) -> GuardedRepo:
        """Return the repository with the server's own environment, which the commands of specs and rigs inherit."""
        repo = self._repo()
        return repo._replace(tree=worktree.WorkTree(repo.root, repo.tree.git_dir, self._invocation))

    def explain_path(self, paths: list[str] | None = None) -> results.ExplainResult:
        if not paths:
            counts = asdict(overview.count_files(self._repo()))
            return results.ExplainResult.model_validate({"paths": [], **counts})
        rows, notices = explain.explain(self._policies(), paths)
        return results.ExplainResult.model_validate({"paths": [row._asdict() for row in rows], "notices": notices})

    def check_change(
        self,
        paths: list[str] | None = None,
        command: str | None = None,
        commits: Commits = None,
        role: str | None = None,
        read: bool = False,
    ) -> results.CheckChangeResult:
        request = CheckRequest(paths or [], span=commits, command=command, is_read=read, role=role or self._role)
        outcome = run_check(self._policies(), request)
        return results.CheckChangeResult.model_validate(outcome.as_json())

    def list_documents(self, kind: Kind = None) -> results.DocumentList:
        found = documents.listing(self._repo(), kind)
        return results.DocumentList.model_validate({"documents": list(map(asdict, found))})

    def read_document(self, name: str, kind: Kind = None) -> results.DocumentText:
        return results.DocumentText.model_validate(asdict(documents.read(self._repo(), name, kind)))

    def list_specs(self) -> results.SpecList:
        suite = Suite(self._repo())
        exit_code = RED if suite.spec_count.is_red else OK
        listing = {"specs": suite.describe(), **suite.spec_count.as_json()}
        return results.SpecList.model_validate({**listing, "exit_code": exit_code})

    def run_specs(
        self, names: list[str] | None = None, changed: bool = False, stand: str | None = None
    ) -> results.RunSpecsResult:
        suite = Suite(self._for_running())
        run = suite.run(suite.start(names or []), suite.select(names or [], changed), stand=stand)
        return results.RunSpecsResult.model_validate({**run.as_json(), "exit_code": run.exit_code})

    def preview_push(self, fetch: bool = True) -> results.PreviewResult:
        preview = push_preview.build(self._repo().tree, push_preview.PreviewOptions(fetch))
        return results.PreviewResult.model_validate(preview.as_json())

    def rig_gate(self, name: str | None = None, deep: bool = False) -> results.RigList:
        return _rig_reports(report_store.run_gates(self._for_running(), name, deep))

    def rig_report(self, name: str | None = None) -> results.RigList:
        return _rig_reports(report_store.stored(self._repo(), name))

    def rig_ask(
        self, state: str, depth: Depth = 1, branch: str | None = None, name: str | None = None
    ) -> results.OracleAnswer:
        return results.OracleAnswer.model_validate(asking.ask(self._for_running(), name, state, depth, branch))


def _rig_reports(found: list[GateReport]) -> results.RigList:
    return results.RigList.model_validate({"rigs": [report.as_json() for report in found]})
