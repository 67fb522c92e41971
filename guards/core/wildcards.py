"""`*`, `?`, `[...]` and `{a,b}`, without `re`, which costs the hook more than all its other work."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_CLASSES: dict[str, Callable[[str], bool]] = {
    "alnum": str.isalnum,
    "alpha": str.isalpha,
    "blank": lambda char: char in " \t",
    "digit": str.isdigit,
    "lower": str.islower,
    "punct": lambda char: char.isprintable() and not char.isalnum() and char != " ",
    "space": str.isspace,
    "upper": str.isupper,
    "xdigit": lambda char: char in "0123456789abcdefABCDEF",
}


def is_wild(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern or "\\" in pattern


def fits(pattern: str, text: str) -> bool:
    """Whether all of `text` matches. `*` crosses anything, `/` included."""
    if not is_wild(pattern):
        return pattern == text
    if pattern[0] == "*" and not is_wild(pattern[1:]):
        return text.endswith(pattern[1:])
    at = position = 0
    star = resume = -1
    while position < len(text):
        if pattern[at : at + 1] == "*":
            star, resume, at = at, position, at + 1
        elif at < len(pattern) and (after := _one(pattern, at, text[position])):
            at, position = after, position + 1
        elif star >= 0:
            resume += 1
            at, position = star + 1, resume
        else:
            return False
    return not pattern[at:].strip("*")


def _one(pattern: str, at: int, char: str) -> int:
    """Where the pattern goes on if its item at `at` matches `char`, else 0."""
    item = pattern[at]
    if item == "[" and (end := bracket_end(pattern, at)):
        return end if _in_brackets(pattern[at + 1 : end - 1], char) else 0
    if item == "\\" and at + 1 < len(pattern):
        return at + 2 if pattern[at + 1] == char else 0
    return at + 1 if item in ("?", char) else 0


def bracket_end(pattern: str, start: int) -> int:
    """The index after the `]` that closes the `[` at `start`, or 0."""
    at = start + 1 + pattern.startswith(("!", "^"), start + 1)
    at += pattern.startswith("]", at)
    while at < len(pattern) and pattern[at] != "]":
        if pattern.startswith("[:", at) and (end := pattern.find(":]", at + 2, at + 12)) > 0:
            at = end + 1
        at += 2 if pattern[at] == "\\" else 1
    return at + 1 if at < len(pattern) else 0


def _in_brackets(body: str, char: str) -> bool:
    negated = body.startswith(("!", "^"))
    at, found = int(negated), False
    while at < len(body):
        if body.startswith("[:", at) and (end := body.find(":]", at + 2)) > 0:
            test = _CLASSES.get(body[at + 2 : end])
            found, at = found or bool(test and test(char)), end + 2
            continue
        low, at = _member(body, at)
        high = low
        if body.startswith("-", at) and at + 1 < len(body):
            high, at = _member(body, at + 1)
        found = found or low <= char <= high or char == low
    return found != negated


def _member(body: str, at: int) -> tuple[str, int]:
    at += body[at] == "\\" and at + 1 < len(body)
    return body[at], at + 1


def escaped(text: str) -> str:
    """A pattern that matches only `text`."""
    return "".join("\\" + char if char in "*?[]{}\\" else char for char in text)


def unbraced(pattern: str, limit: int = 1000) -> list[str]:
    """Every spelling of `{a,b}`; more than `limit` of them means that the list was cut."""
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) <= limit:
        text = waiting.pop()
        if cuts := _first_group(text):
            options = [text[start + 1 : end] for start, end in zip(cuts, cuts[1:], strict=False)]
            waiting += [text[: cuts[0]] + option + text[cuts[-1] + 1 :] for option in reversed(options)]
        else:
            done.append(text)
    return done


def _first_group(text: str) -> list[int]:
    """The places of the braces and commas of the first group to close."""
    groups: list[list[int]] = []
    at = 0 if "{" in text else len(text)
    while at < len(text):
        if text[at] == "{":
            groups.append([at])
        elif groups and text[at] == ",":
            groups[-1].append(at)
        elif groups and text[at] == "}" and len(group := groups.pop()) > 1:
            return [*group, at]
        at += 2 if text[at] == "\\" else 1
    return []


def fits_command(pattern: str, argv: list[str]) -> bool:
    """`npm *` fits `npm`, `npm ci` and `/usr/bin/npm ci`."""
    if not argv:
        return False
    pattern = " ".join(pattern.split())
    for program in {argv[0], argv[0].removeprefix("./"), argv[0].rpartition("/")[2] if argv[0][:1] == "/" else ""}:
        line = " ".join([program, *argv[1:]])
        if program and (pattern == line or fits(pattern, line) or fits(pattern, line + " ")):
            return True
    return False
