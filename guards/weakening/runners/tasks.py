"""Reads the commands of Makefiles and of CI's jobs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

from guards.parsing.makefile import Makefile
from guards.weakening.runners.commands import RETRY, BuildTask, parse_script

_COMMAND_KEYS = ("run", "script", "command", "cmd", "cmds")
_IGNORE_FAILURE_KEYS = ("continue-on-error", "allow_failure", "ignore_error")
MAX_YAML_NODES = 20_000  # YAML's aliases can make a small file stand for a huge one


def read_makefile(text: str) -> dict[str, BuildTask]:
    makefile = Makefile(text)
    recipes = {name: "\n".join(makefile.recipe(name)) for name in makefile.rules if not name.startswith(".")}
    tasks = {}
    for name, recipe in recipes.items():
        tasks[name] = _read_recipe(recipe)
        for need in makefile.rules[name].prerequisites:
            if need in recipes:
                tasks[name].add(_read_recipe(recipes[need]))
            tasks[name].others.add(need)
    return tasks


def _read_recipe(recipe: str) -> BuildTask:
    task = BuildTask()
    for line in map(str.strip, recipe.splitlines()):
        command = line.lstrip("@+-")
        step = parse_script(command)
        if "-" in line.removesuffix(command):  # make, just and tox go on after such a line fails
            step.ignore_failure("a leading -")
        task.add(step)
    return task


def read_tox_commands(commands: str) -> BuildTask:
    return _read_recipe(commands.replace("\\\n", " "))


def load_yaml(text: str) -> Any:
    """Parse YAML with every scalar as text, ignoring tags such as GitLab's `!reference`."""
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def read_jobs(document: Any) -> dict[str, BuildTask]:
    """Read the jobs of a CI file. GitHub, CircleCI and Task keep them under one key, and GitLab at the top."""
    if not isinstance(document, dict):
        return {}
    jobs = document.get("jobs") or document.get("tasks") or document
    if not isinstance(jobs, dict):
        return {}
    return {name: _read_job(job) for name, job in jobs.items()}


def _read_job(job: Any) -> BuildTask:
    task = BuildTask()
    for script, ignore_failure in _scripts(job):
        step = parse_script(script)
        if ignore_failure:
            step.ignore_failure(ignore_failure)
        task.add(step)
    return task


def _scripts(job: Any) -> Iterator[tuple[str, str]]:
    """Yield each script of a job, with the setting, if any, that makes CI ignore its failure."""
    waiting = [("", job, "")]
    for _ in range(MAX_YAML_NODES):
        if not waiting:
            return
        key, node, ignore_failure = waiting.pop()
        if isinstance(node, dict):
            waiting += [
                (name, value, ignore_failure or _why_failure_is_ignored(node)) for name, value in reversed(node.items())
            ]
        elif isinstance(node, list):
            waiting += [(key, value, ignore_failure) for value in reversed(node)]
        elif key in _COMMAND_KEYS:
            yield node, ignore_failure
        elif key in ("uses", "extends", "task"):
            yield f"{key}:{node.partition('@')[0]}", ignore_failure


def _why_failure_is_ignored(step: dict[str, Any]) -> str:
    if str(step.get("if")).strip("${} ") == "false":
        return "if: false"
    # GitLab's `retry` may instead be a table, which can limit it to failures of the machine.
    if step.get("retry") in ("1", "2") or "/retry" in str(step.get("uses")):
        return RETRY
    return next((f"{key}: true" for key in _IGNORE_FAILURE_KEYS if step.get(key) == "true"), "")
