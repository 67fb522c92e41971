"""Flattens configuration files of any format into keys and values."""

from __future__ import annotations

import configparser
import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from posixpath import basename, splitext
from typing import Any
from xml.etree import ElementTree

import yaml

from guards.parsing.languages import language_of
from guards.weakening.config_files import tool_of
from guards.weakening.parsing import parse
from guards.weakening.runners.commands import Options, parse_options
from guards.weakening.runners.tasks import MAX_YAML_NODES, load_yaml
from guards.weakening.settings.table import TOOLS
from guards.weakening.syntax_tree import LITERAL, NodeKind, SyntaxNode, last_name, values_in, walk

KeyPath = tuple[str, ...]
ToolSettings = dict[str, dict[KeyPath, list[str]]]  # by tool

_SECTION_TOOLS = {"eslintConfig": "eslint", "c8": "nyc", "mocha": "jest", "basedpyright": "pyright"}
_SCOPE_KEYS = ("files", "module", "includes", "path")  # they say what an entry in a list of overrides applies to
_WERROR = re.compile(r"^[^#\n]*FLAGS\b[^#\n]{0,500} -Werror(?![=\w])", re.MULTILINE)
_RUST_FLAGS = re.compile(r"^[^#\n]*?\brust(?:doc)?flags\W+?(-.*)", re.IGNORECASE | re.MULTILINE)


def read_settings(path: str, text: str) -> ToolSettings | None:
    """Return the settings of each known tool in a file, or None if the file does not parse."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    try:
        document = _parse(basename(path), text) if text.strip() else {}
        entries = list(islice(_flatten(document, ()), MAX_YAML_NODES))
    except (ValueError, RecursionError, configparser.Error, yaml.YAMLError, ElementTree.ParseError):
        return None
    own_tool = tool_of(path)
    found: ToolSettings = {own_tool: {}} if own_tool and text else {}
    for keys, value in entries:
        tool, keys = _split_tool(own_tool, keys)
        if tool in TOOLS and value is not None:
            found.setdefault(tool, {}).setdefault(keys, []).extend(re.findall(r"""[^,\s"']+""", value))
    for keys, words in list(found.get("pytest", {}).items()):
        if keys[-1:] == ("addopts",):
            found["pytest"] |= from_options(parse_options(words))
    if flags := _RUST_FLAGS.findall(text):
        found["clippy"] = from_options(parse_options(re.findall(r"[\w:=-]+", " ".join(flags))))
    if _WERROR.search(text):
        found["cc"] = {("Werror",): ["true"]}
    return found


def from_options(options: Options) -> dict[KeyPath, list[str]]:
    return {tuple(name.split(".")): values for name, values in options.items()}


def _split_tool(own_tool: str, keys: KeyPath) -> tuple[str, KeyPath]:
    """Find a key's tool. In a file of several tools, such as pyproject.toml, the section names it."""
    if keys[:1] == ("tool",):
        keys = keys[1:]
    if own_tool and keys[:1] != (own_tool,):
        return own_tool, keys
    section = keys[0] if keys else ""
    return _SECTION_TOOLS.get(section, section), keys[1:]


def _parse(name: str, text: str) -> Any:
    suffix = splitext(name)[1]
    if language := language_of(name):
        return _from_code(text, language) if suffix != ".py" else {}
    if name == ".eslintignore":
        return {"ignores": [line for line in text.split("\n") if not line.startswith(("#", "!"))]}
    if suffix in (".csproj", ".props"):
        properties = ElementTree.fromstring(text).iterfind("{*}PropertyGroup/*")
        return [{each.tag.rpartition("}")[2]: (each.text or "").split(";")} for each in properties]
    if suffix == ".toml":
        return tomllib.loads(text)
    if suffix in (".json", ".jsonc") or text.lstrip().startswith("{"):  # most of these may hold comments
        return _from_code(f"({text}\n)", "javascript")
    if suffix in (".ini", ".cfg") or name.endswith(("flake8", "pylintrc", "coveragerc")):
        return _from_ini(text)
    if suffix in (".yml", ".yaml") or name.startswith("phpstan"):  # NEON is close to YAML, but indented with tabs
        return load_yaml(text.replace("\t", "  "))
    return {}


def _from_ini(text: str) -> list[Any]:
    """Read `[coverage:report]`, `[pylint.main]` and `[mypy-tests.*]` as a tool and a section of it."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#", ";"))
    parser.read_string(text)
    sections = []
    for name in parser.sections():
        tool, *rest = re.split(r"[:.-]", name.removeprefix("tool:"), maxsplit=1)
        sections.append({tool: {rest[0]: dict(parser[name])} if rest else dict(parser[name])})
    return sections


def _from_code(text: str, language: str) -> Any:
    root = parse(text, language)
    if any(node.kind is NodeKind.ERROR for node in walk(root)):
        raise ValueError("a syntax error")
    return _literals(root)


def _literals(node: SyntaxNode) -> Any:
    """Return the objects, lists and literals in JavaScript code. A computed value is the list of its literals."""
    if node.kind in (*LITERAL, NodeKind.CONSTANT):
        return node.text
    if last_name(node) == "globalIgnores":  # ESLint's short form
        return {"ignores": values_in(node)}
    if node.kind is NodeKind.IF:  # the values of `process.env.CI === "1" ? 2 : 0`
        return [_literals(branch) for branch in node.children[1:]]
    if node.kind is NodeKind.LIST and any(child.kind is NodeKind.KEYWORD for child in node.children):
        return {child.text: _literals(child.first) for child in node.children if child.kind is NodeKind.KEYWORD}
    return [_literals(child) for child in node.children]


def _flatten(value: Any, keys: KeyPath) -> Iterator[tuple[KeyPath, str | None]]:
    """Yield an entry for every node, with None for a table, so that a limit on entries bounds the work."""
    if isinstance(value, dict):
        yield keys, None
        for key, inner in value.items():
            is_severity = key == "level" and {"lints", "rules"} & set(keys)  # `a = "deny"` or `a = {level = "deny"}`
            yield from _flatten(inner, keys if is_severity else (*keys, str(key)))
    elif isinstance(value, list):
        yield keys, ""
        for item in value:
            for scope in _scopes(item):
                yield from _flatten(item, keys + scope)
    else:
        yield keys, str(value)


def _scopes(item: Any) -> list[KeyPath]:
    """Return a key for each file pattern or module that an override applies to, or one empty path."""
    scope: Any = next((item[key] for key in _SCOPE_KEYS if key in item), []) if isinstance(item, dict) else []
    names = scope if isinstance(scope, list) else [scope]
    return [(name,) for name in names if isinstance(name, str)] or [()]
