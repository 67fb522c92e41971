"""Notes the content of a spec's files before a run, and stores the result for that content."""

from __future__ import annotations

import time
from functools import cached_property

from guards.system import files
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import loaded_files, result_store, results
from guards.verification.specs.outcome import SpecRunResult
from guards.verification.specs.result_store import StoredResult
from guards.verification.specs.runner_files import RunnerFiles
from guards.verification.specs.spec_files import Spec
from guards.verification.specs.tree_contents import TreeContents

MAX_REASON_LENGTH = 300


class ResultRecorder:
    """Create one just before the run, and call `store` after it."""

    def __init__(self, repo: GuardedRepo, spec: Spec, runner: RunnerFiles) -> None:
        self._repo = repo
        self._spec = spec
        self._programs = runner.programs
        self._named = tuple(dict.fromkeys([*runner.programs, *runner.arguments]))
        before = results.version_of(repo)
        self._subject = self._subject_in(before)
        self._runner = before.contents(results.runner_files_in(self._named, (), before))
        self._stamps = {path: self._stamp(path) for path in self._runner}

    @cached_property
    def _after(self) -> TreeContents:
        return results.version_of(self._repo)

    def _subject_in(self, version: TreeContents) -> dict[str, str]:
        return version.contents(results.subject_files(self._repo.policy, self._spec.name, version))

    def _stamp(self, path: str) -> files.FileStamp | None:
        return files.stamp(f"{results.root_of(self._repo)}/{path}")

    def changed(self) -> list[str]:
        """Return the bound files that changed during the run."""
        now = self._subject_in(self._after)
        return sorted(path for path in self._subject | now if self._subject.get(path) != now.get(path))

    def store(self, result: SpecRunResult, loaded_log: str) -> None:
        """Store the result. Files that the run added, such as bytecode or a report, do not make it stale."""
        has_only_added = self._subject.keys().isdisjoint(self.changed())
        subject = self._subject_in(self._after) if has_only_added else self._subject
        outputs = self._outputs()
        runner = {path: content for path, content in self._runner.items() if path not in outputs}
        root = results.root_of(self._repo)
        loaded = loaded_files.read(loaded_log, root, self._programs, set(self._after.paths))
        loaded = [path for path in loaded if path not in subject and path not in self._named]
        runner = self._after.contents(results.runner_files_in(loaded, outputs, self._after)) | runner
        record = StoredResult(
            outcome=result.outcome,
            digest=results.digest(subject),
            time=time.time(),
            reason=result.reason[:MAX_REASON_LENGTH],
            stand=result.stand,
            revision=result.revision,
            runner=self._spec.runner,
            named=(*self._named, *loaded),
            outputs=outputs,
            runner_digest=results.runner_digest(self._repo.policy, self._spec.runner, runner),
        )
        result_store.add(self._repo, self._spec.name, record)

    def _outputs(self) -> tuple[str, ...]:
        """Return the runner's files that the run itself wrote.

        A test that somebody edited meanwhile is not one of them.
        """
        paths = {*self._stamps, *results.runner_files_in(self._named, (), self._after)} - set(self._programs)
        candidates = [path for path in paths if path in self._named or path not in self._stamps]
        existing = self._after.contents(candidates).keys() | self._stamps.keys()
        written = [path for path in candidates if path in existing and self._stamp(path) != self._stamps.get(path)]
        return tuple(sorted(written))
