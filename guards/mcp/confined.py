"""The tools as they are served over HTTP, to callers who have no account on this machine."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from guards.core.entries import Document, DocumentKind
from guards.core.errors import UNCHECKED, GuardsError, UsageError, worst_exit_code
from guards.mcp import results
from guards.mcp.tools import Commits, Depth, Tools
from guards.preview import repositories
from guards.session import targets
from guards.system import subprocesses
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.rig import settings

_MAX_PATH_LENGTH = 4096
_NOT_IGNORED = 1  # the exit code of `git check-ignore`
_MAX_WAITING = 8  # each holds one of the SDK's 40 threads, which the reading tools need too


class HttpTools(Tools):
    """Tools that read only the repository that the server was started in, and limit how many run at once."""

    follows_roots = False

    def __init__(self, invocation: Invocation, max_runs: int) -> None:
        super().__init__(invocation)
        self._root = os.path.realpath(invocation.cwd)
        self._running = threading.Semaphore(max_runs)
        self._admitted = threading.Semaphore(max_runs + _MAX_WAITING)

    def _repo(self) -> GuardedRepo:
        """Return the repository without the documents that a link or `extends` brings in from elsewhere."""
        repo = super()._repo()
        outside = self._outside_documents(repo)
        kept = tuple(each for each in repo.policy.documents if each not in outside)
        verification = dict(repo.policy.verification)
        if "specs" in verification.get("expect", {}):
            left_out = sum(each.kind is DocumentKind.SPEC for each in outside)
            verification["expect"] = {**verification["expect"], "specs": verification["expect"]["specs"] - left_out}
        return repo._replace(policy=replace(repo.policy, documents=kept, verification=verification))

    def explain_path(self, paths: list[str] | None = None) -> results.ExplainResult:
        self._refuse_outside(paths or [])
        return super().explain_path(paths)

    def check_change(
        self,
        paths: list[str] | None = None,
        command: str | None = None,
        commits: Commits = None,
        role: str | None = None,
        read: bool = False,
    ) -> results.CheckChangeResult:
        if command is not None:
            raise UsageError(
                "a command is not checked over HTTP: its globs and scripts would be read wherever they lie. "
                "Give the paths that it writes."
            )
        self._refuse_outside(paths or [])
        return super().check_change(paths, None, commits, role, read)

    def run_specs(
        self, names: list[str] | None = None, changed: bool = False, stand: str | None = None
    ) -> results.RunSpecsResult:
        with self._run_slot():
            run = super().run_specs(names, changed, stand)
        for document in self._outside_documents(super()._repo()):
            if document.kind is DocumentKind.SPEC and document.runs and not names:
                run.faults.append(f"{document.name} lies outside this repository, so it is not run over HTTP.")
                run.exit_code = worst_exit_code(run.exit_code, UNCHECKED)
        return run

    def preview_push(self, fetch: bool = False) -> results.PreviewResult:
        if fetch:
            raise UsageError("nothing is fetched over HTTP, since that would use this machine's credentials.")
        repo = self._repo()
        covered, _ = repositories.covered(repo.tree, repo.policy)
        if not all(self._is_inside(tree.root) for tree in covered):
            raise UsageError("the map's `content` names a repository outside this one, which is not read over HTTP.")
        return super().preview_push(False)

    def rig_gate(self, name: str | None = None, deep: bool = False) -> results.RigList:
        self._refuse_outside_answers(name)
        with self._run_slot():
            return super().rig_gate(name, deep)

    def rig_report(self, name: str | None = None) -> results.RigList:
        self._refuse_outside_answers(name)
        return super().rig_report(name)

    def rig_ask(
        self, state: str, depth: Depth = 1, branch: str | None = None, name: str | None = None
    ) -> results.OracleAnswer:
        self._refuse_outside_answers(name)
        with self._run_slot():
            return super().rig_ask(state, depth, branch, name)

    @contextmanager
    def _run_slot(self) -> Iterator[None]:
        if not self._admitted.acquire(blocking=False):
            raise GuardsError(f"the server is busy: {_MAX_WAITING} runs are waiting already. Try again later.")
        try:
            with self._running:
                subprocesses.stop_if_cancelled()
                yield
        finally:
            self._admitted.release()

    def _is_inside(self, path: str) -> bool:
        """Whether a path is in the work tree. Git's own folder is not: its `config` may hold a remote's password."""
        real = os.path.realpath(path) + "/"
        return real.startswith(self._root + "/") and "/.git/" not in real[len(self._root) :].lower()

    def _may_serve(self, repo: GuardedRepo, file: str) -> bool:
        """Whether a file's content may leave this machine. A committed link can point at an ignored `.env`."""
        path = os.path.normpath(f"{repo.map_root}/{file}")
        real = os.path.realpath(path)
        if not self._is_inside(real):
            return False
        return real == path or repo.tree.git.run("check-ignore", "--quiet", "--", real).code == _NOT_IGNORED

    def _outside_documents(self, repo: GuardedRepo) -> list[Document]:
        return [each for each in repo.policy.documents if not self._may_serve(repo, each.file)]

    def _refuse_outside(self, paths: list[str]) -> None:
        for path in paths:
            if len(path) > _MAX_PATH_LENGTH:
                raise UsageError(f"{path[:40]}... is longer than {_MAX_PATH_LENGTH} characters, so it names no file.")
            spellings = targets.spellings(targets.absolute_path(path, self._root, self._invocation), follows=True)
            if not all(map(self._is_inside, spellings)):
                raise UsageError(f"{path} is not among this repository's files, and nothing else is read over HTTP.")

    def _refuse_outside_answers(self, name: str | None) -> None:
        repo = self._repo()
        for rig in settings.chosen(repo.policy, name):
            if not self._may_serve(repo, rig.answers):
                raise UsageError(f"the answers of {rig.name} lie outside this repository, and are not read over HTTP.")
