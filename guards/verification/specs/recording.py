"""Notes what a spec's files hold before a run, and keeps the result for that content."""

from __future__ import annotations

import time
from functools import cached_property

from guards.system import files
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import kept, results
from guards.verification.specs.catalogue import Spec
from guards.verification.specs.kept import Kept
from guards.verification.specs.outcome import Result
from guards.verification.specs.runner_files import RunnerFiles
from guards.verification.specs.versions import Version

_LONGEST_REASON = 300


class Recording:
    """Make one just before the run."""

    def __init__(self, guarded: GuardedRepo, spec: Spec, runner: RunnerFiles) -> None:
        self._guarded = guarded
        self._spec = spec
        self._programs = runner.programs
        self._named = tuple(dict.fromkeys([*runner.programs, *runner.arguments]))
        before = results.version_of(guarded)
        self._subject = self._subject_in(before)
        self._runner = before.contents(results.runner_of(self._named, (), before))
        self._stamps = {path: self._stamp(path) for path in self._runner}

    @cached_property
    def _after(self) -> Version:
        return results.version_of(self._guarded)

    def _subject_in(self, version: Version) -> dict[str, str]:
        return version.contents(results.subject_of(self._guarded.policy, self._spec.name, version))

    def _stamp(self, path: str) -> files.FileStamp | None:
        return files.stamp(f"{results.root_of(self._guarded)}/{path}")

    def changed(self) -> list[str]:
        """The bound files that have changed during the run."""
        now = self._subject_in(self._after)
        return sorted(path for path in self._subject | now if self._subject.get(path) != now.get(path))

    def keep(self, result: Result) -> None:
        """What a runner adds, such as bytecode or a report, does not make its own result stale."""
        has_only_added = self._subject.keys().isdisjoint(self.changed())
        subject = self._subject_in(self._after) if has_only_added else self._subject
        outputs = self._outputs()
        runner = {path: content for path, content in self._runner.items() if path not in outputs}
        record = Kept(
            outcome=result.outcome,
            digest=results.digest(subject),
            time=time.time(),
            reason=result.reason[:_LONGEST_REASON],
            stand=result.stand,
            revision=result.revision,
            runner=self._spec.runner,
            named=self._named,
            outputs=outputs,
            runner_digest=results.runner_digest(self._guarded.policy, self._spec.runner, runner),
        )
        kept.add(self._guarded, self._spec.name, record)

    def _outputs(self) -> tuple[str, ...]:
        """A test in a named folder that somebody has edited meanwhile is no output."""
        paths = {*self._stamps, *results.runner_of(self._named, (), self._after)} - set(self._programs)
        candidates = [path for path in paths if path in self._named or path not in self._stamps]
        existing = self._after.contents(candidates).keys() | self._stamps.keys()
        written = [path for path in candidates if path in existing and self._stamp(path) != self._stamps.get(path)]
        return tuple(sorted(written))
