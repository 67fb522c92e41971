"""Compares the runners' configuration before and after a change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from guards.parsing.languages import JAVASCRIPT_FAMILY, language_of
from guards.weakening.config_files import is_runner_file
from guards.weakening.results import Finding, TextPairs
from guards.weakening.runners.commands import BuildTask, CheckCommand
from guards.weakening.runners.readers import RunnerConfig, read_config
from guards.weakening.runners.selection import TestSelection, describe_narrowing


def find_narrowed_runs(texts: TextPairs) -> list[Finding]:
    """Return (path, description) for each narrowed test run.

    `texts` holds all the files of the change, since a test that is added together with its exclusion never ran.
    """
    pairs = {}
    for path in filter(is_runner_file, texts):
        old, new = (read_config(path, text) for text in texts[path])
        if old and new:
            pairs[path] = (old, new)
    return list(_ConfigComparison(pairs, texts).findings())


class _ConfigComparison:
    def __init__(self, pairs: dict[str, tuple[RunnerConfig, RunnerConfig]], texts: TextPairs) -> None:
        self._pairs = pairs
        self._new_files = [path for path, (before, _) in texts.items() if not before]
        self._filters_of_new_tests = {f"-m not {mark}" for mark in _marks_of_new_files(texts)}
        self._deleted = {path for path, (_, after) in texts.items() if not after}
        # Settings and runs move between files, as from setup.cfg to pyproject.toml.
        self._old = TestSelection()
        self._new = TestSelection()
        self._fresh_runs: list[CheckCommand] = []
        for old, new in pairs.values():
            self._old.add(old.selection)
            self._new.add(new.selection)
            for name, task in new.tasks.items():
                self._fresh_runs += _runs_only_in(task, old.tasks.get(name, BuildTask()))

    def findings(self) -> Iterator[Finding]:
        for path, (old, new) in self._pairs.items():
            for what in self._compare_file(path, old, new):
                yield path, what

    def _compare_file(self, path: str, old: RunnerConfig, new: RunnerConfig) -> Iterator[str]:
        is_comparable = path not in self._deleted and not _starts_testing(old, new)
        if is_comparable and (what := self._compare_selections(path, old.selection, new.selection)):
            yield f"the configuration {what}"
        for name, task in old.tasks.items():
            if name in new.tasks and (what := self._compare_tasks(task, new.tasks[name])):
                yield f"`{name}` {what}"
        for kind in sorted(_kinds(old) - _kinds(new)):
            if new.tasks and self._only_removes_tasks(kind, old, new):
                yield f"no job or target runs the {kind} any more"

    def _compare_selections(self, path: str, old: TestSelection, new: TestSelection) -> str:
        if path in self._new_files and language_of(path) in JAVASCRIPT_FAMILY:  # a further runner, with its own tests
            new = replace(new, includes={})
        new = replace(new, filters=new.filters - self._filters_of_new_tests)
        is_first = old == TestSelection() and self._old == TestSelection()
        in_this_file = describe_narrowing(old, new, self._new_files)
        if in_this_file and (is_first or describe_narrowing(self._old, self._new, self._new_files)):
            return in_this_file
        return ""

    def _compare_tasks(self, old: BuildTask, new: BuildTask) -> str:
        removed = _runs_only_in(old, new)
        added = _runs_only_in(new, old)
        has_nothing_new = not added and new.others <= old.others
        for run in removed:
            successors = _with_runner(run.runner, added)
            is_split = len(successors) > len(_with_runner(run.runner, removed))
            if successors and (what := self._compare_runs(run, successors, is_split=is_split)):
                return what if run.kind == "tests" else what.replace("fewer tests", "fewer files")
            if has_nothing_new and not self._runs_elsewhere(run, new):
                return f"no longer runs {run.script or run.runner}"
        return ""

    def _compare_runs(self, run: CheckCommand, successors: list[CheckCommand], *, is_split: bool) -> str:
        narrowings = [
            describe_narrowing(run.selection, successor.selection, self._new_files) for successor in successors
        ]
        if not all(narrowings):
            return ""
        if "failure" in narrowings[0]:
            return narrowings[0]
        is_shared_out = is_split or any(self._takes_the_rest(each, successors) for each in self._fresh_runs)
        return "" if is_shared_out else narrowings[0]

    def _takes_the_rest(self, other: CheckCommand, successors: list[CheckCommand]) -> bool:
        """Return whether a new task runs a part of the suite, as when `test` is split into `test` and `test-slow`."""
        own = successors[0].selection
        is_a_part = other.selection.includes or (other.selection.filters and own.filters)
        return other.runner == successors[0].runner and other not in successors and bool(is_a_part)

    def _runs_elsewhere(self, run: CheckCommand, task: BuildTask) -> bool:
        return any(
            (each.runner, each.script) == (run.runner, run.script)
            and not describe_narrowing(run.selection, each.selection, self._new_files)
            for each in task.runs + self._fresh_runs
        )

    def _only_removes_tasks(self, kind: str, old: RunnerConfig, new: RunnerConfig) -> bool:
        """Return whether the tasks that ran this kind of check are gone, and nothing new might run it."""
        is_gone = all(
            name not in new.tasks for name, task in old.tasks.items() if any(run.kind == kind for run in task.runs)
        )
        return is_gone and not self._fresh_runs and _others(new) <= _others(old)


def _marks_of_new_files(texts: TextPairs) -> set[str]:
    """Return the pytest marks that only the new files of the change use."""
    in_new: set[str] = set()
    in_old: set[str] = set()
    for before, after in texts.values():
        used = re.findall(r"\bmark\.(\w+)", after)
        if before:
            in_old.update(used)
        else:
            in_new.update(used)
    return in_new - in_old


def _runs_only_in(task: BuildTask, other: BuildTask) -> list[CheckCommand]:
    return [run for run in task.runs if run not in other.runs]


def _with_runner(runner: str, runs: list[CheckCommand]) -> list[CheckCommand]:
    return [run for run in runs if run.runner == runner]


def _starts_testing(old: RunnerConfig, new: RunnerConfig) -> bool:
    """Return whether a runner is set up for the first time. `npm init` writes a `test` script that only fails."""
    had_a_placeholder = old.tasks.get("test") == BuildTask(others={"exit 1"})
    return had_a_placeholder and old.selection == TestSelection() and "tests" in _kinds(new)


def _kinds(config: RunnerConfig) -> set[str]:
    return {run.kind for task in config.tasks.values() for run in task.runs}


def _others(config: RunnerConfig) -> set[str]:
    return {command for task in config.tasks.values() for command in task.others}
