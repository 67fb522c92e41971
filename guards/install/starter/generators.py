"""Finds the commands that write a repository's generated files."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from guards.core.wildcards import escaped
from guards.install.starter import tasks
from guards.install.starter.inventory import TEST_FOLDER, Inventory


class _CodeGenerator(NamedTuple):
    commands: tuple[str, ...]
    header: str  # a regular expression for what it writes at the top of its files
    settings: str = ""  # a pattern for its configuration file


_GENERATORS = (
    _CodeGenerator(("buf generate *",), r"protoc|protocol buffer", "buf.gen.y*ml"),
    _CodeGenerator(("protoc *",), r"protoc|protocol buffer"),
    _CodeGenerator(("moq *",), r"\bmoq\b"),
    _CodeGenerator(("mockgen *",), r"mockgen"),
    _CodeGenerator(("mockery *",), r"mockery", ".mockery.y*ml"),
    _CodeGenerator(("sqlc generate *",), r"\bsqlc\b", "sqlc.{yaml,yml,json}"),
    _CodeGenerator(("gqlgen *",), r"gqlgen", "gqlgen.y*ml"),
    _CodeGenerator(("swag init *",), r"swaggo"),
    _CodeGenerator(("controller-gen *",), r"controller-gen"),
    _CodeGenerator(("openapi-ts *",), r"openapi-ts\b", "openapi-ts.config.*"),
    _CodeGenerator(("openapi-typescript *",), r"openapi-typescript"),
    _CodeGenerator(("openapi-generator* *",), r"openapi.generator", "openapitools.json"),
    _CodeGenerator(("orval *",), r"\borval\b", "orval.config.*"),
    _CodeGenerator(("kubb *",), r"\bkubb\b", "kubb.config.*"),
    _CodeGenerator(("graphql-codegen *",), r"graphql.codegen", "codegen.{ts,yml,yaml}"),
    _CodeGenerator(("prisma generate *",), r"\bprisma\b", "schema.prisma"),
    _CodeGenerator(("dart run build_runner *", "flutter pub run build_runner *"), r"build_runner", "pubspec.yaml"),
    _CodeGenerator(("pip-compile *",), r"pip-compile"),
    _CodeGenerator(("uv pip compile *", "uv export *"), r"uv (?:pip compile|export)"),
    _CodeGenerator(("bin/rails db:*", "rails db:*"), r"current state of the database"),
)
_GENERATING_NAME = re.compile(
    r"(?i)(?:^|[-_:.])(?:re)?(?:gen|generate|codegen|protos?|mocks?|openapi|swagger)(?![a-z])"
)
_COMMAND_IN_HEADER = re.compile(r"\b(?:(?:npm|pnpm|yarn|bun) run [\w:-]+|(?<=[`'\"])(?:make|just|pnpm|yarn) [\w:-]+)")
_SCRIPT_IN_HEADER = re.compile(r"[\w./-]+\.(?:sh|py|[cm]?[jt]s|rb)\b")
_SCRIPT_FILES = ("*.sh", "**/{script,scripts,tools,hack,bin}/*.{py,rb,js,cjs,mjs,ts,mts}")


class GeneratorCommands(NamedTuple):
    """Patterns for `via`."""

    generators: list[str]  # the most exact come first, since a refusal recommends the first
    runners: list[str]  # the project's task runners, which may start a generator that Guards does not see


def find(inventory: Inventory, headers: dict[str, str]) -> GeneratorCommands:
    """Return the commands that may write the generated files. `headers` has the opening comment of each."""
    scripts = [path for path in inventory.paths if path not in headers and _SCRIPT_IN_HEADER.fullmatch(path)]
    named = [_named_in_header(header, scripts) for header in dict.fromkeys(headers.values())]
    programs = [command for commands in named for command in commands]
    programs += _configured(inventory)
    if any(path.endswith(".go") for path in headers):
        programs.append("go generate *")

    project_tasks = tasks.find(inventory)
    generators = [task.pattern for task in project_tasks if _GENERATING_NAME.search(task.name)]
    generators += programs
    for script in inventory.matching(*_SCRIPT_FILES):
        if script not in headers and _is_generating_script(inventory, script, programs):
            generators += _script_patterns(script)

    runners = tasks.opaque_runners(inventory)
    if not all(named):
        runners += [f"{task.runner} *" for task in project_tasks]
    return GeneratorCommands(list(dict.fromkeys(generators)), list(dict.fromkeys(runners)))


def _named_in_header(header: str, paths: list[str]) -> list[str]:
    """Return patterns for the tasks, scripts and generators that a header mentions."""
    commands = [f"{command} *" for command in _COMMAND_IN_HEADER.findall(header)]
    for name in _SCRIPT_IN_HEADER.findall(header):
        suffix = "/" + name.lstrip("./")
        found = [path for path in paths if f"/{path}".endswith(suffix)]
        if len(found) == 1:
            commands += _script_patterns(found[0])
    for generator in _GENERATORS:
        if re.search(generator.header, header, re.IGNORECASE):
            commands += generator.commands
    return commands


def _configured(inventory: Inventory) -> list[str]:
    """Return patterns for the generators that have a configuration file here."""
    configured = [each for each in _GENERATORS if each.settings and inventory.matching(each.settings)]
    return [command for generator in configured for command in generator.commands]


def _is_generating_script(inventory: Inventory, path: str, programs: list[str]) -> bool:
    """Whether a script is named like a generator, or is a shell script that starts one of `programs`."""
    if TEST_FOLDER.search(path):
        return False
    if _GENERATING_NAME.search(posixpath.basename(path)):
        return True
    text = inventory.text(path) if path.endswith(".sh") else ""
    return any(pattern.partition("*")[0].strip() in text for pattern in programs if not pattern.startswith("*"))


def _script_patterns(path: str) -> list[str]:
    """Match a script from any folder, and under any interpreter."""
    return [f"{escaped(path)} *", f"*[ /]{escaped(posixpath.basename(path))} *"]
