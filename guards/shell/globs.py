"""Globs with brackets: bash's `!(a|b)` and `@(a|b)`, and zsh's alternatives, exclusions and qualifiers."""

from __future__ import annotations

from itertools import product

from guards.core.wildcards import wildcard_match
from guards.shell import glob_qualifiers
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell

MAX_PATTERNS = 100


def expand_groups(shell: Shell, texts: list[str], groups: list[str]) -> list[str]:
    """Expand a word with bracket groups. Each of `groups` goes between two of `texts`."""
    if not shell.cwd or UNKNOWN in "".join(texts) or len("".join(texts + groups)) > 1000:
        return [UNKNOWN]
    if _is_extglob(shell, texts):
        return _expand_extglob(shell, shell.cwd, texts, groups)
    qualifiers = ""
    if not texts[-1] and "|" not in groups[-1] and not groups[-1].startswith("<"):
        qualifiers = groups.pop()
        texts.pop()
    return _expand_qualified(shell, shell.cwd, _patterns(texts, groups), qualifiers)


def _is_extglob(shell: Shell, texts: list[str]) -> bool:
    if shell.is_zsh:
        return "kshglob" in shell.options
    return texts[0].endswith(("!", "@", "+", "?")) or ("extglob" in shell.options and texts[0].endswith("*"))


def _expand_extglob(shell: Shell, cwd: str, texts: list[str], groups: list[str]) -> list[str]:
    if len(groups) != 1 or not texts[0].endswith(("!", "@")) or shell.options.isdisjoint(("extglob", "kshglob")):
        return [UNKNOWN]
    start = texts[0][:-1]
    names: set[str] = set()
    for choice in groups[0].split("|")[:MAX_PATTERNS]:
        names.update(shell.disk.glob(start + choice + texts[1], cwd, shell.options))
    if texts[0].endswith("!"):
        names = set(shell.disk.glob(f"{start}*{texts[1]}", cwd, shell.options)) - names
    return sorted(names) or [UNKNOWN]


def _patterns(texts: list[str], groups: list[str]) -> list[str] | None:
    patterns = texts[:1]
    for group, text in zip(groups, texts[1:], strict=True):
        choices = _choices(group)
        if not choices or len(patterns) * len(choices) > MAX_PATTERNS:
            return None
        patterns = [start + choice + text for start, choice in product(patterns, choices)]
    return patterns


def _choices(group: str) -> list[str]:
    if not group.startswith("<"):
        return [] if group.startswith("#") else group.split("|")
    low, _, high = group.strip("<>").partition("-")
    if not high:
        return [] if low else ["[0-9]", "[0-9][0-9]", "[0-9][0-9][0-9]"]
    return [str(number) for number in range(int(low or 0), int(high) + 1)[: MAX_PATTERNS + 1]]


def _expand_qualified(shell: Shell, cwd: str, patterns: list[str] | None, text: str) -> list[str]:
    qualifiers = glob_qualifiers.parse(text)
    if qualifiers is None or patterns is None:
        shell.effects.needs_after_check = True  # the qualifiers `e` and `+` run code
        return [UNKNOWN]
    options = shell.options | {"zsh", "globstar"}  # no other shell reads this word
    if "D" in qualifiers:
        options.add("dotglob")
    names = {name for pattern in patterns for name in expand(shell, pattern, cwd, options)}
    kept = glob_qualifiers.apply(qualifiers, sorted(names), shell.disk, cwd)
    return kept or _no_match(shell, patterns[0], may_be_empty="N" in qualifiers)


def _no_match(shell: Shell, pattern: str, may_be_empty: bool) -> list[str]:
    shell.effects.needs_after_check = True
    if may_be_empty or "nullglob" in shell.options:
        return []
    shell.unmatched_globs.add(pattern)
    shell.has_failed_glob = not shell.has_unknown_files and "nonomatch" not in shell.options
    return [pattern]


def expand(shell: Shell, pattern: str, cwd: str, options: set[str]) -> list[str]:
    """Expand a glob without groups. With zsh's `extendedglob`, `a~b` excludes `b` and `^a` excludes `a`."""
    if "extendedglob" not in options:
        return shell.disk.glob(pattern, cwd, options)
    pattern, *excluded = pattern.split("~")
    folder, negation, name = pattern.partition("^")
    if negation and "/" not in name and not folder.rpartition("/")[2]:
        excluded.append(folder.replace("**/", "*") + name)
        pattern = folder + "*"
    names = shell.disk.glob(pattern, cwd, options)
    return [name for name in names if not any(wildcard_match(each, name) for each in excluded)]
