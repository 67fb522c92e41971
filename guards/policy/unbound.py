"""Explains why a document with front matter binds no path."""

from __future__ import annotations

import difflib
import re
from typing import Any, NamedTuple

from guards.policy.frontmatter import PATH_KEYS
from guards.policy.problems import shown
from guards.policy.rule_hosts import RuleLocation

_BLOCK = re.compile(r"(?m)^---[ \t]*\n((?:(?!---).*\n){1,100})---")
_BINDING_KEY = re.compile(r"(?m)^(?:paths|globs|applyTo|alwaysApply|runner) *:")
_MAX_SEARCHED_CHARACTERS = 8192


class UnboundReason(NamedTuple):
    line: int
    cause: str
    remedy: str


def misplaced_front_matter(text: str) -> UnboundReason | None:
    """Detect front matter below the first line, which hosts ignore too. A fenced example is none."""
    before_examples = re.split(r"```|~~~", text[:_MAX_SEARCHED_CHARACTERS], maxsplit=1)[0]
    block = _BLOCK.search(before_examples)
    if not block or not _BINDING_KEY.search(block[1]):
        return None
    line = text.count("\n", 0, block.start()) + 1
    return UnboundReason(line, "text stands above its front matter", "Move the front matter to the first line.")


def missing_paths(fields: dict[str, Any], home: RuleLocation | None) -> UnboundReason | None:
    """Detect front matter with no key for paths, or with a misspelt one."""
    known = [key.lower() for key in PATH_KEYS]
    for key in fields:
        near = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.75)
        if near and key not in PATH_KEYS:
            return UnboundReason(1, f"{shown(key)} is no key", f"Did you mean `{PATH_KEYS[known.index(near[0])]}`?")
    if fields.get("runner") or (home and home.needs_no_paths(fields)):
        return None
    return UnboundReason(1, "its front matter names no paths", "Add `paths`, or name it under `bindings`.")
