"""Path patterns: gitignore's, plus `{a,b}`, a leading `./`, and the path that a pattern spells.

A `key` is a path from the root, made comparable by `key_of`.
"""

from __future__ import annotations

from guards.core.wildcards import bracket_end, fits, is_wild, unbraced

# For each pattern: text that every matching path holds, and the pattern. The first spares compiling most of them.
Prepared = list[tuple[str, str]]
_Form = tuple[list[str], bool]  # segments from the root; only a directory?

_MOST_SPELLINGS = 1000
_forms_of: dict[str, list[_Form]] = {}


def key_of(path: str, fold: bool = False) -> str:
    if not path.isascii():
        import unicodedata

        path = unicodedata.normalize("NFC", path)
    return path.lower() if fold else path


def prepare(patterns: list[str], fold: bool = False) -> Prepared:
    sources = [key_of(_trimmed(pattern), fold) for pattern in patterns]
    return [(_needle(_body(source)), source) for source in sources]


def matches(prepared: Prepared, key: str, is_directory: bool = False) -> bool:
    """The last pattern that matches the path, or a directory above it, decides."""
    for needle, source in reversed(prepared):
        if needle in key and _hits(source, key.split("/"), is_directory):
            return source[0] != "!"
    return False


def may_hold(prepared: Prepared, directory: str) -> bool:
    """Whether anything below `directory` could match."""
    parts = directory.split("/")
    return any(_leads_into(segments, parts) for segments in _positive_forms(prepared))


def names(prepared: Prepared, key: str) -> bool:
    """Whether a pattern without wildcards spells this very path."""
    parts = key.split("/")
    return any(
        segments == parts or (segments[0] == "**" and segments[1:] == parts[1 - len(segments) :])
        for segments in _positive_forms([each for each in prepared if each[0] in key])
    )


def names_below(prepared: Prepared, directory: str) -> bool:
    """Whether a pattern without wildcards spells a path below `directory`."""
    parts = directory.split("/")
    return any(
        len(segments) > len(parts) and segments[: len(parts)] == parts and not any("*" in each for each in segments)
        for segments in _positive_forms(prepared)
    )


def fault(pattern: str) -> str | None:
    """Why a pattern cannot mean what its author wanted."""
    body = _body(_trimmed(pattern))
    if not body:
        return "it is empty"
    if ".." in body.split("/"):
        return "patterns apply to this repository, so `..` never matches"
    if (len(body) - len(body.rstrip("\\"))) % 2:
        return "it ends in a lone backslash"
    if any(before == "\\" and after.isalnum() for before, after in zip(body, body[1:], strict=False)):
        return "folders are separated by /, not by a backslash"
    if len(body) > 4096 or len(unbraced(body, _MOST_SPELLINGS)) > _MOST_SPELLINGS:
        return f"it is longer than 4096 characters or has more than {_MOST_SPELLINGS} spellings"
    return None


class Patterns:
    def __init__(self, patterns: list[str], fold: bool = False) -> None:
        self._prepared, self._fold = prepare(patterns, fold), fold

    def matches(self, path: str) -> bool:
        return matches(self._prepared, key_of(path, self._fold))


def _trimmed(pattern: str) -> str:
    trimmed = pattern.rstrip(" ")
    return trimmed + " " if trimmed.endswith("\\") and trimmed != pattern else trimmed


def _body(source: str) -> str:
    body = source.removeprefix("!")
    return body[1:] if body.startswith("./") else "/" if body == "." else body


def _needle(body: str) -> str:
    runs, at, depth = [""], 0, 0
    while at < len(body):
        char, at = body[at], at + 1
        if char == "[":
            at = bracket_end(body, at - 1) or at
        elif char == "\\":
            at += 1
        depth = max(0, depth + (char == "{") - (char == "}"))
        if depth or char in "*?[\\}":
            runs.append("")
        else:
            runs[-1] += char
    pieces = [piece.strip("/") for run in runs for piece in run.replace("/./", "//").split("//")]
    return max(pieces, key=len)


def _forms(source: str) -> list[_Form]:
    if source not in _forms_of:
        body = _body(source)
        anchored = "/" in body.rstrip("/") and "{" not in body
        spellings = dict.fromkeys([*unbraced(body, _MOST_SPELLINGS), body])
        _forms_of[source] = [_form(_body(spelling) if "{" in body else spelling, anchored) for spelling in spellings]
    return _forms_of[source]


def _form(body: str, anchored: bool) -> _Form:
    segments = ["**" if len(each) > 1 and not each.strip("*") else each for each in body.split("/") if each]
    segments = [each for each in segments if each != "."]
    if not segments:
        return ["*"], False
    if not anchored and "/" not in body.rstrip("/"):
        segments.insert(0, "**")
    if segments[-1] == "**":
        segments.append("*")
    return segments, body.endswith("/")


def _positive_forms(prepared: Prepared) -> list[list[str]]:
    return [segments for _, source in prepared if source[0] != "!" for segments, _ in _forms(source)]


def _hits(source: str, parts: list[str], is_directory: bool) -> bool:
    for segments, only_directory in _forms(source):
        ends = _ends(segments, parts)
        if ends and (ends[0] < len(parts) or is_directory or not only_directory):
            return True
    return False


def _ends(segments: list[str], parts: list[str]) -> list[int]:
    """Each number of leading `parts` that `segments` can match, in rising order."""
    ends = [0]
    for segment in segments:
        if segment == "**":
            ends = list(range(ends[0], len(parts) + 1))
        else:
            ends = [end + 1 for end in ends if end < len(parts) and _same(segment, parts[end])]
        if not ends:
            break
    return ends


def _same(segment: str, name: str) -> bool:
    return segment == name or (is_wild(segment) and fits(segment, name))


def _leads_into(segments: list[str], parts: list[str]) -> bool:
    for segment, name in zip(segments, parts, strict=False):
        if segment == "**":
            return True
        if not _same(segment, name):
            return False
    return True
