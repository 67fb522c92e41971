"""Compares the runners' configuration before and after a change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from guards.weakening.languages import JAVASCRIPT_FAMILY, language_of
from guards.weakening.runner_files import is_runner_configuration
from guards.weakening.runners.commands import Run, Task
from guards.weakening.runners.selection import Selection, narrowing
from guards.weakening.runners.settings import Settings, read


def narrowed(texts: dict[str, tuple[str, str]]) -> list[tuple[str, str]]:
    """`texts` holds all the files of the change, since a test that comes with its exclusion was never run."""
    pairs = {}
    for path in filter(is_runner_configuration, texts):
        old, new = (read(path, text) for text in texts[path])
        if old and new:
            pairs[path] = (old, new)
    return list(_Comparison(pairs, texts).findings())


class _Comparison:
    def __init__(self, pairs: dict[str, tuple[Settings, Settings]], texts: dict[str, tuple[str, str]]) -> None:
        self._pairs = pairs
        self._new_files = [path for path, (before, _) in texts.items() if not before]
        self._filters_of_new_tests = {f"-m not {mark}" for mark in _marks_of_new_files(texts)}
        self._deleted = {path for path, (_, after) in texts.items() if not after}
        # Settings and runs move between files, as from setup.cfg to pyproject.toml.
        self._old = Selection()
        self._new = Selection()
        self._fresh_runs: list[Run] = []
        for old, new in pairs.values():
            self._old.add(old.selection)
            self._new.add(new.selection)
            for name, task in new.tasks.items():
                self._fresh_runs += _runs_only_in(task, old.tasks.get(name, Task()))

    def findings(self) -> Iterator[tuple[str, str]]:
        for path, (old, new) in self._pairs.items():
            for what in self._of_file(path, old, new):
                yield path, what

    def _of_file(self, path: str, old: Settings, new: Settings) -> Iterator[str]:
        is_comparable = path not in self._deleted and not _starts_testing(old, new)
        if is_comparable and (what := self._of_selection(path, old.selection, new.selection)):
            yield f"the configuration {what}"
        for name, task in old.tasks.items():
            if name in new.tasks and (what := self._of_task(task, new.tasks[name])):
                yield f"`{name}` {what}"
        if _stops_testing(old, new) and self._is_only_cut(old, new):
            yield "no job or target runs the tests any more"

    def _of_selection(self, path: str, old: Selection, new: Selection) -> str:
        if path in self._new_files and language_of(path) in JAVASCRIPT_FAMILY:  # a further runner, with its own tests
            new = replace(new, includes={})
        new = replace(new, filters=new.filters - self._filters_of_new_tests)
        is_first = old == Selection() and self._old == Selection()
        in_this_file = narrowing(old, new, self._new_files)
        if in_this_file and (is_first or narrowing(self._old, self._new, self._new_files)):
            return in_this_file
        return ""

    def _of_task(self, old: Task, new: Task) -> str:
        gone = _runs_only_in(old, new)
        come = _runs_only_in(new, old)
        has_nothing_new = not come and new.others <= old.others
        for run in gone:
            heirs = _with_runner(run.runner, come)
            is_split = len(heirs) > len(_with_runner(run.runner, gone))
            if heirs and (what := self._of_heirs(run, heirs, is_split=is_split)):
                return what
            if has_nothing_new and not self._runs_elsewhere(run, new):
                return f"no longer runs {run.runner}"
        return ""

    def _of_heirs(self, run: Run, heirs: list[Run], *, is_split: bool) -> str:
        losses = [narrowing(run.selection, heir.selection, self._new_files) for heir in heirs]
        if not all(losses):
            return ""
        if "failure" in losses[0]:
            return losses[0]
        is_shared_out = is_split or any(self._takes_the_rest(each, heirs) for each in self._fresh_runs)
        return "" if is_shared_out else losses[0]

    def _takes_the_rest(self, other: Run, heirs: list[Run]) -> bool:
        """Whether a new task has a part of the suite, as when `test` is split into `test` and `test-slow`."""
        own = heirs[0].selection
        is_a_part = other.selection.includes or (other.selection.filters and own.filters)
        return other.runner == heirs[0].runner and other not in heirs and bool(is_a_part)

    def _runs_elsewhere(self, run: Run, task: Task) -> bool:
        return any(
            each.runner == run.runner and not narrowing(run.selection, each.selection, self._new_files)
            for each in task.runs + self._fresh_runs
        )

    def _is_only_cut(self, old: Settings, new: Settings) -> bool:
        """Whether the tasks that ran tests are gone, and nothing has come that might do so in their place."""
        is_gone = all(name not in new.tasks for name, task in old.tasks.items() if task.runs)
        return is_gone and not self._fresh_runs and _others(new) <= _others(old)


def _marks_of_new_files(texts: dict[str, tuple[str, str]]) -> set[str]:
    """pytest's marks that stand in no older file of the change."""
    in_new: set[str] = set()
    in_old: set[str] = set()
    for before, after in texts.values():
        marks = re.findall(r"\bmark\.(\w+)", after)
        if before:
            in_old.update(marks)
        else:
            in_new.update(marks)
    return in_new - in_old


def _runs_only_in(task: Task, other: Task) -> list[Run]:
    return [run for run in task.runs if run not in other.runs]


def _with_runner(runner: str, runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.runner == runner]


def _starts_testing(old: Settings, new: Settings) -> bool:
    """Whether a runner is first set up. `npm init` writes a `test` script that does nothing but fail."""
    had_a_placeholder = old.tasks.get("test") == Task(others={"exit 1"})
    return had_a_placeholder and old.selection == Selection() and _has_runs(new)


def _stops_testing(old: Settings, new: Settings) -> bool:
    return _has_runs(old) and bool(new.tasks) and not _has_runs(new)


def _has_runs(settings: Settings) -> bool:
    return any(task.runs for task in settings.tasks.values())


def _others(settings: Settings) -> set[str]:
    return {command for task in settings.tasks.values() for command in task.others}
