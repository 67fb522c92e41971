"""Finds new file-wide suppressions. They can be in any source file, so this goes by lines and loads no parser."""

from __future__ import annotations

import re
from typing import NamedTuple

from guards.weakening.results import Finding, TextPairs

_PYTHON = (".py", ".pyi")
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")


class _Directive(NamedTuple):
    """A pattern for the start of a line. Its group, if it matches, lists the suppressed rules."""

    suffixes: tuple[str, ...]
    pattern: str
    end: str = ""  # text that turns the rules on again, so that the directive covers only some lines


_DIRECTIVES = (
    _Directive(_PYTHON, r"# *(?:ruff|flake8) *: *noqa\b(?:: *([A-Z\d, ]+))?"),
    _Directive(_PYTHON, r"# *mypy: *(?:ignore.errors(?! *= *False)|(?:disable.error.code *=|(?=allow.))(.*))"),
    _Directive(_PYTHON, r"\A(?:#.*\n|\n)*?# *type: *ignore *$"),  # before all code, it covers the file
    _Directive(_PYTHON, r"# *pylint: *(?:skip-file|disable *=([\w, -]+))", end="pylint: enable"),
    _Directive(_PYTHON, r"# *pyright: *(basic|report\w+ *= *(?:false|none))"),
    _Directive(_SCRIPTS, r"(?://|/\*) *@ts-nocheck"),
    _Directive(_SCRIPTS, r"/\* *(?:es|ox)lint-disable(?![\w-])([^*\n]*?)(?: -- .*)?\*/", end="lint-enable"),
    _Directive(_SCRIPTS, r"""/\* *eslint +([\w/@-]+): *["']?(?:off|0)\b"""),
    _Directive((".vue", ".svelte"), r"<!-- *eslint-disable(?![\w-])(.*?)-->", end="eslint-enable"),
    _Directive(_SCRIPTS, r"// *biome-ignore-all +(?:lint:|([\w/]+))"),
    _Directive(_SCRIPTS, r"(?://|/\*) *(?:istanbul|[cv]8) ignore file"),
    _Directive((".rs",), r"#!\[allow\(([^()]*)\)\]"),
    _Directive((".go",), r"// ?nolint(?::([\w,]+))?.*(?=\n(?://.*\n){0,50}package )"),
    _Directive((".go",), r"//lint:file-ignore ([\w,]+)"),
    _Directive((".kt",), r"@file:Suppress\(([^()]*)\)"),
    _Directive((".cs",), r"#pragma warning disable\b([\w, ]*)", end="#pragma warning restore"),
    _Directive((".rb",), r"# *rubocop: *disable +(all)\b", end="rubocop:enable"),
    _Directive((".php",), r"// *phpcs:ignoreFile"),
)
_SUFFIXES = tuple({suffix for directive in _DIRECTIVES for suffix in directive.suffixes})
_ALL_RULES = frozenset({"all", "clippy::all", "warnings"})
_EVERYTHING = "all its checks"
_GENERATED = r"(?i)(?:@|auto-?|automatically )generated|generated (?:by|from|with|file|code)|do not (?:edit|modify)"
_RUST_DENIAL = r"(?m)^#!\[(?:deny|forbid)\(([^()]*)\)\]"


def can_hold_suppressions(path: str) -> bool:
    return path.endswith(_SUFFIXES)


def may_suppress(path: str, added_text: str) -> bool:
    """Whether an edit that adds this text may turn a check off. In Rust, removing `#![deny]` does too."""
    return path.endswith(".rs") or bool(_directives_in(path, added_text))


def find_suppressions(texts: TextPairs) -> list[Finding]:
    """Return (path, description) for each file that turns a check off for itself.

    A new file may turn single rules off, and a generated one all. A suppression may move to another file.
    """
    changed = {path: pair for path, pair in texts.items() if can_hold_suppressions(path)}
    suppressed = {
        path: (_directives_in(path, before), _directives_in(path, after)) for path, (before, after) in changed.items()
    }
    removed = {each for before, after in suppressed.values() for each in before - after}
    findings = []
    for path, (before, after) in suppressed.items():
        old_text, new_text = changed[path]
        for directive, rule in after - before:
            is_covered = (directive, _EVERYTHING) in before or (not old_text and (directive, rule) in removed)
            is_allowed = re.search(_GENERATED, new_text[:1000]) or (not old_text and rule != _EVERYTHING)
            if not is_covered and not is_allowed:
                findings.append((path, f"a file-wide suppression turns off {rule}"))
        if path.endswith(".rs") and new_text:
            findings += [(path, f"the crate no longer denies {lint}") for lint in _lost_denials(old_text, texts)]
    return sorted(findings)


def _directives_in(path: str, text: str) -> set[tuple[_Directive, str]]:
    found: set[tuple[_Directive, str]] = set()
    for directive in _DIRECTIVES:
        if not path.endswith(directive.suffixes):
            continue
        start = text.rfind(directive.end) if directive.end else 0
        for match in re.compile(directive.pattern, re.MULTILINE).finditer(text, start):
            if match.start() == 0 or text[match.start() - 1] == "\n":  # `^` would make the search ten times as slow
                rules = _rules("".join(match.groups(""))) or ["all"]
                found.update((directive, _EVERYTHING if rule in _ALL_RULES else rule) for rule in rules)
    return found


def _rules(listed: str) -> list[str]:
    rules = [rule.strip("\"' \n") for rule in re.sub(r"//.*|reason *=.*", "", listed).split(",")]
    return list(filter(None, rules))


def _lost_denials(before: str, texts: TextPairs) -> list[str]:
    """Return the lints that a Rust file denied, unless a changed file, such as Cargo.toml, still denies them."""
    lints = [lint for listed in re.findall(_RUST_DENIAL, before) for lint in _rules(listed)]
    names = {lint: re.escape(lint.rpartition("::")[2]) for lint in lints}
    denial = r'(?:(?:deny|forbid)\([^()]*|-D ?[\w:]*)\b{0}\b|\b{0} *=.*"(?:deny|forbid)"'
    return [lint for lint in lints if not any(re.search(denial.format(names[lint]), new) for _, new in texts.values())]
