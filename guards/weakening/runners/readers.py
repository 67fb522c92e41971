"""Reads what each kind of runner's file says about which tests run."""

from __future__ import annotations

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from posixpath import basename, splitext
from typing import Any
from xml.etree import ElementTree

import yaml

from guards.parsing.languages import language_of
from guards.weakening.config_files import is_runner_file
from guards.weakening.runners import code_files, tasks
from guards.weakening.runners.commands import BuildTask, parse_script, pytest_options
from guards.weakening.runners.selection import TestSelection

_JS_INCLUDES = ("testMatch", "testRegex", "roots", "include", "spec", "testDir")
_JS_EXCLUDES = ("testPathIgnorePatterns", "modulePathIgnorePatterns", "exclude", "ignore", "testIgnore")
_JS_FILTERS = ("testNamePattern", "grep", "fgrep", "grepInvert")


@dataclass
class RunnerConfig:
    selection: TestSelection = field(default_factory=TestSelection)
    tasks: dict[str, BuildTask] = field(default_factory=dict)


def read_config(path: str, text: str) -> RunnerConfig | None:
    """Read a configuration file. Return None if its own tool could not parse it either."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if not text.strip() or not is_runner_file(path):
        return RunnerConfig()
    try:
        return _reader(path)(text)
    except (ValueError, RecursionError, configparser.Error, yaml.YAMLError, ElementTree.ParseError):
        return None


def _reader(path: str) -> Callable[[str], RunnerConfig]:
    name = basename(path)
    suffix = splitext(name)[1]
    if name.startswith("build.gradle"):
        return _gradle
    if language := language_of(path):
        return lambda text: _program(name, language, text)
    if name.startswith((".mocharc.", "jest.config.")):
        return lambda text: RunnerConfig(_javascript(tasks.load_yaml(text)))
    if name.startswith("phpunit."):
        return _phpunit
    return _BY_SUFFIX.get(suffix, _makefile)


def _at(document: Any, *keys: str) -> Mapping[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, Mapping) else None
    return document if isinstance(document, Mapping) else {}


def _texts(value: Any) -> list[str]:
    if isinstance(value, list):
        return [each for each in value if isinstance(each, str)]
    return [value] if isinstance(value, str) else []


def _command_line(options: Any) -> str:
    if isinstance(options, list):  # an item is one argument, unless it is an option with its value
        return " ".join(each if each.startswith("-") else json.dumps(each) for each in _texts(options))
    return str(options)


def _pytest(options: Mapping[str, Any]) -> TestSelection:
    def words(key: str) -> list[str]:
        return " ".join(_texts(options.get(key))).split()

    added = _command_line(options.get("addopts", ""))
    selection = pytest_options(added)
    selection.excludes.update(words("norecursedirs"))
    for key in ("testpaths", "python_files", "python_classes", "python_functions"):
        if key in options:
            selection.include(key, words(key))
    if str(options.get("xfail_strict") or options.get("strict_xfail") or options.get("strict")).lower() == "true":
        selection.strict_options.add("xfail_strict")
    if "error" in words("filterwarnings") or re.search(r"-W ?\"?error\b(?!:)", added):
        selection.strict_options.add("filterwarnings = error")
    return selection


def _toml(text: str) -> RunnerConfig:
    document = tomllib.loads(text)
    options = _at(document, "tool", "pytest", "ini_options") or _at(document, "tool", "pytest")
    return RunnerConfig(_pytest(options or _at(document, "pytest")), _tasks_in_toml(document, ""))


def _tasks_in_toml(table: Mapping[str, Any], place: str) -> dict[str, BuildTask]:
    """Find the tasks of tox, Hatch, PDM, Poe and taskipy."""
    found = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            found.update(_tasks_in_toml(value, f"{place}.{key}".lstrip(".")))
        elif key == "commands" and isinstance(value, list):
            found[place] = parse_script("\n".join(" ".join(_texts(command)) for command in value))
        elif place.startswith("tool.") and re.search(r"\.(?:scripts|tasks)\b", place) and "poetry" not in place:
            found[f"{place}.{key}"] = parse_script("\n".join(_texts(value)))
    return found


def _ini(text: str) -> RunnerConfig:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    sections = {name: dict(section) for name, section in parser.items()}
    settings = RunnerConfig(_pytest(_at(sections, "pytest") or _at(sections, "tool:pytest")))
    for name, section in sections.items():
        if name.startswith("testenv"):
            settings.tasks[name] = tasks.read_tox_commands(section.get("commands") or "")
            if str(section.get("ignore_outcome")).lower() == "true":
                settings.tasks[name].ignore_failure("ignore_outcome")
    return settings


def _javascript(options: Any) -> TestSelection:
    """Read the options of Jest, Vitest, Mocha or Playwright. Their names do not clash, so one reader serves all."""
    selection = TestSelection()
    for key, value in _at(options).items():
        if key in _JS_INCLUDES:
            selection.include(key, _texts(value))
        elif key in _JS_EXCLUDES:
            selection.excludes.update(_texts(value))
        elif key in _JS_FILTERS:
            selection.filters.update(f"{key} {each}" for each in _texts(value))
        elif key == "dangerouslyIgnoreUnhandledErrors" and value in (True, "true"):
            selection.ignored_failures.add(key)
    return selection


def _package(text: str) -> RunnerConfig:
    document = json.loads(text)
    selection = _javascript(_at(document, "jest"))
    selection.add(_javascript(_at(document, "mocha")))
    scripts = {name: parse_script("\n".join(_texts(script))) for name, script in _at(document, "scripts").items()}
    return RunnerConfig(selection, scripts)


def _program(name: str, language: str, text: str) -> RunnerConfig:
    if name == "conftest.py":
        return RunnerConfig(code_files.read_conftest(text))
    if name == "noxfile.py":
        return RunnerConfig(tasks=code_files.read_noxfile(text))
    selection = TestSelection()
    for options in code_files.option_tables(text, language, only_under_test=name.startswith("vite")):
        selection.add(_javascript(options))
    return RunnerConfig(selection)


def _phpunit(text: str) -> RunnerConfig:
    root = ElementTree.fromstring(text)
    selection = TestSelection()
    for entry in root.iterfind(".//testsuite/*"):
        if entry.tag == "exclude":
            selection.excludes.add((entry.text or "").strip())
        else:
            selection.include("testsuites", [(entry.text or "").strip()])
    selection.filters.update(f"without group {each.text}" for each in root.iterfind("groups/exclude/group"))
    selection.filters.update(f"only group {each.text}" for each in root.iterfind("groups/include/group"))
    selection.strict_options.update(key for key, value in root.items() if key.startswith("failOn") and value == "true")
    return RunnerConfig(selection)


def _maven(text: str) -> RunnerConfig:
    selection = TestSelection()
    for setting in _surefire_settings(ElementTree.fromstring(text)):
        key = setting.tag.rpartition("}")[2]
        if key in ("skip", "skipTests", "maven.test.skip") and setting.text == "true":
            selection.filters.add(key)
        elif (
            key in ("testFailureIgnore", "maven.test.failure.ignore")
            and setting.text == "true"
            or key.endswith("rerunFailingTestsCount")
            and setting.text != "0"
        ):
            selection.ignored_failures.add(key)
        elif key == "excludes":
            selection.excludes.update(each.text or "" for each in setting)
    return RunnerConfig(selection)


def _surefire_settings(root: ElementTree.Element) -> list[ElementTree.Element]:
    places = root.findall("{*}properties")
    for plugin in root.iterfind("{*}build//{*}plugin"):
        if "surefire" in plugin.findtext("{*}artifactId", ""):
            places += plugin.findall("{*}configuration")
    return [setting for place in places for setting in place]


def _gradle(text: str) -> RunnerConfig:
    """Read a Gradle file line by line, since ast-grep has no grammar for Groovy."""
    code = re.sub(r"(?m)^\s*//.*", "", text)
    selection = TestSelection()
    selection.filters.update(map(" ".join, re.findall(r"(exclude(?:Tags|TestsMatching))\W+([\w.*-]+)", code)))
    for block in re.findall(r"(?:\btest|Test\b[^{\n]*)\s*\{([^{}]*)", code):
        selection.excludes.update(re.findall(r"\bexclude[ (]+[\"']([^\"']+)", block))
        selection.filters.update(re.findall(r"\benabled = false", block))
        selection.ignored_failures.update(re.findall(r"\b(ignoreFailures)[ =]+true", block))
    return RunnerConfig(selection)


def _makefile(text: str) -> RunnerConfig:
    return RunnerConfig(tasks=tasks.read_makefile(text))


def _shell_script(text: str) -> RunnerConfig:
    return RunnerConfig(tasks={"the script": parse_script(text)})


def _jobs(text: str) -> RunnerConfig:
    return RunnerConfig(tasks=tasks.read_jobs(tasks.load_yaml(text)))


_BY_SUFFIX = {
    ".sh": _shell_script,
    ".toml": _toml,
    ".ini": _ini,
    ".cfg": _ini,
    ".json": _package,
    ".xml": _maven,
    ".yml": _jobs,
    ".yaml": _jobs,
}
