"""Reads the commands of Makefiles and of CI's jobs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from guards.weakening.runners.commands import Task, task_of

_VARIABLE = re.compile(r"^(?:export +)?(\w+) *([:?+]?)= *(.*)$", re.MULTILINE)
_RULE = re.compile(r"^([\w./%-][\w./% -]*):(?!=)(.*)\n((?:[\t ].*\n|#.*\n|\n|(?:if|else|endif).*\n)*)", re.MULTILINE)
_COMMAND_KEYS = ("run", "script", "command", "cmd", "cmds")
_EXCUSES = ("continue-on-error", "allow_failure", "ignore_error")
_MOST_NODES = 20_000  # YAML's aliases can make a small file stand for a huge one


def of_makefile(text: str) -> dict[str, Task]:
    text = text.replace("\\\n", " ") + "\n"
    variables: dict[str, str] = {}
    for name, operator, value in _VARIABLE.findall(text):
        earlier = variables.get(name, "") if operator == "+" else ""
        variables[name] = f"{earlier} {_expanded(value, variables)}".strip()[:1000]
    recipes = {name.strip(): (needs, recipe) for name, needs, recipe in _RULE.findall(text) if name[0] != "."}
    tasks = {}
    for name, (needs, recipe) in recipes.items():
        tasks[name] = _of_recipe(_expanded(recipe, variables))
        for need in needs.partition("#")[0].split():
            if need in recipes:
                tasks[name].add(_of_recipe(_expanded(recipes[need][1], variables)))
            tasks[name].others.add(need)
    return tasks


def _expanded(text: str, variables: dict[str, str]) -> str:
    return re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), text)


def _of_recipe(recipe: str) -> Task:
    task = Task()
    for line in map(str.strip, recipe.splitlines()):
        command = line.lstrip("@+-")
        step = task_of(command)
        if "-" in line.removesuffix(command):  # make, just and tox go on after such a line fails
            step.excuse("a leading -")
        task.add(step)
    return task


def of_tox_commands(commands: str) -> Task:
    return _of_recipe(commands.replace("\\\n", " "))


def load_yaml(text: str) -> Any:
    """All scalars stay text, and tags such as GitLab's `!reference` are passed over."""
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def of_jobs(document: Any) -> dict[str, Task]:
    """GitHub, CircleCI and Task keep their jobs under one key. GitLab has them at the top."""
    if not isinstance(document, dict):
        return {}
    jobs = document.get("jobs") or document.get("tasks") or document
    if not isinstance(jobs, dict):
        return {}
    return {name: _of_job(job) for name, job in jobs.items()}


def _of_job(job: Any) -> Task:
    task = Task()
    for script, excuse in _scripts(job):
        step = task_of(script)
        if excuse:
            step.excuse(excuse)
        task.add(step)
    return task


def _scripts(job: Any) -> Iterator[tuple[str, str]]:
    """Each script in a job, with the setting round it, if any, that keeps its failure from counting."""
    waiting = [("", job, "")]
    for _ in range(_MOST_NODES):
        if not waiting:
            return
        key, node, excuse = waiting.pop()
        if isinstance(node, dict):
            waiting += [(name, value, excuse or _excuse_in(node)) for name, value in reversed(node.items())]
        elif isinstance(node, list):
            waiting += [(key, value, excuse) for value in reversed(node)]
        elif key in _COMMAND_KEYS:
            yield node, excuse
        elif key in ("uses", "extends", "task"):
            yield f"{key}:{node.partition('@')[0]}", excuse


def _excuse_in(step: dict[str, Any]) -> str:
    if str(step.get("if")).strip("${} ") == "false":
        return "if: false"
    return next((f"{key}: true" for key in _EXCUSES if step.get(key) == "true"), "")
