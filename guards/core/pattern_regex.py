"""Translates a path pattern to a regular expression with pathspec, when a map is compiled."""

from __future__ import annotations

import itertools
import re

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from guards.core import wildcards
from guards.core.pattern_syntax import ANY_DEPTH, ExpandedPattern, Translation, body_of, expand_pattern

# pathspec differs from git on brackets and backslashes, drops a final tab, and backtracks on many stars.
_NEEDS_OWN_REGEX = re.compile(r"[\[\\]|\s\Z|\*.*\*.*\*", re.DOTALL)
_PLACEHOLDER = "\0"  # no path holds it
_FOLDER_GROUP = "(?P<ps_d>/)"  # a name may occur only once in an expression


def translate(pattern: str) -> Translation:
    return Translation(_longest_literal(body_of(pattern)), "|".join(_regex(each) for each in expand_pattern(pattern)))


def _regex(spelling: ExpandedPattern) -> str:
    segments = _without_repeated_depths(spelling.segments)
    plain = "/".join(_PLACEHOLDER if _NEEDS_OWN_REGEX.search(name) else name for name in segments)
    regex, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{plain}/" if spelling.only_folders else f"/{plain}")
    assert isinstance(regex, str)
    regex = regex.replace(_FOLDER_GROUP, "/").replace("|$)", r"|\Z)")  # `$` also matches before a final line break
    for name in filter(_NEEDS_OWN_REGEX.search, segments):
        # `app/[id]/page.tsx` also matches the path that it spells.
        regex = regex.replace(_PLACEHOLDER, f"(?:{re.escape(name)}|(?=[^/]){wildcards.as_regex(name, '[^/]')})", 1)
    return regex


def _without_repeated_depths(segments: tuple[str, ...]) -> list[str]:
    pairs = itertools.pairwise(("", *segments))
    return [name for before, name in pairs if not before == name == ANY_DEPTH]


def _longest_literal(body: str) -> str:
    """Return the longest stretch of literal text outside braces."""
    stretches = [""]
    depth = 0
    for token in re.findall(rf"{wildcards.BRACKETS}|\\.|.", body, re.DOTALL):
        if token == "{":
            depth += 1
        if depth or token[0] in "*?[\\}":
            stretches.append("")
        else:
            stretches[-1] += token
        if token == "}":
            depth = max(0, depth - 1)
    pieces = [piece for stretch in stretches for piece in re.split(r"/(?:\.?/)+|/\.\Z|\A\./", stretch)]
    return max((piece.strip("/") for piece in pieces), key=len)
