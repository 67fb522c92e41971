"""Cuts the unchanged functions out of a file, because parsing is most of the comparison's cost.

This goes by indentation alone and can be misled, for example by code in a string. So a finding in an excerpt must be
confirmed on the whole file.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

# A function or a test, from its first decorator to the last line that is indented further or closes a bracket.
_FUNCTION = re.compile(
    r"""^(?P<indent>[ \t]*+)
    (?:(?:@|\#\[|\[[A-Z])[^\n]*+\n(?:(?P=indent)[ \t)\]][^\n]*+\n)*+(?P=indent)){0,40}+
    (?:(?:it|test)(?:\.(?!describe)\w+)*\(
      |(?:(?:public|private|protected|internal|static|async|pub|export|suspend|@Test)[ ])*+
       (?:def|func|function|fn|fun|void|Task)[ ](?:\([^()\n]*\)[ ])?(?P<name>\w+|`))
    [^\n]*+\n
    (?:(?:[ \t]*+\n|(?:\#[ ]|//)[^\n]*+\n)*+(?P=indent)[ \t{][^\n]*+\n|(?P=indent)[)\]}][^\n]*(?:[:{(]|=>)[ \t]*\n)*+
    (?:(?:[ \t]*+\n)*+(?P=indent)[)}][^\n]*+\n)?""",
    re.MULTILINE | re.VERBOSE,
)
_IMPORT = re.compile(r"(?:import|from|use|using) .*|[\w\"./-]+,?|\)|\} from .*")
_GROUP_HEAD = re.compile(r"\b(?:x?describe|class|mod|suite|context)\b.*")
_SKIPS = re.compile(r"(?i)skip|xfail|ignore|disable|enable|explicit|assum|inconclusive|incomplete")
_MAY_DISABLE = re.compile(
    rf"{_SKIPS.pattern}|only|pytestmark|__test__|go:build|\*/|\"{{3}}|'{{3}}"
    r"|^(?:[@#\[]|if|return|del |class Test|[Tt]est\w* =)"
)
_SETS_UP = re.compile(r"(?i)set_?up|autouse|before")
_CONSTANT = re.compile(r"\b(\w++)(?:: [^=]{1,80})? :?= (?:[\[\d]|\(|map\[)")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class _FunctionText:
    preamble: str  # the text between the function before and this one
    text: str
    name: str


def excerpts(before: str, after: str) -> tuple[str, str]:
    """Return both versions of a file without the functions that the change cannot have affected."""
    old, old_end = _split_functions(before)
    new, new_end = _split_functions(after)
    old_texts = Counter(function.text for function in old)
    new_texts = Counter(function.text for function in new)
    changed = [function for function in old + new if old_texts[function.text] != new_texts[function.text]]
    if _may_affect_all_tests(_outer_lines(old, old_end), _outer_lines(new, new_end), changed):
        return before, after
    kept = {function.text for function in changed}
    kept |= {function.text for function in old + new if _ends_in_a_string(function.text)}
    names = {function.name for function in changed} - {""}
    kept |= {function.text for function in new if function.name in names}  # a changed one may shadow it
    kept |= _helpers(old + new, _changed_lines(before, after))
    kept |= _affected_by_outer_code(old + new, _preambles(old, old_end) ^ _preambles(new, new_end))
    kept |= {text for _, text in _with_groups(old) ^ _with_groups(new)}
    return _joined(old, old_end, kept), _joined(new, new_end, kept)


def unchanged_functions(before: str, after: str) -> str:
    """Return the text of the functions that are the same in both versions."""
    old, _ = _split_functions(before)
    new, _ = _split_functions(after)
    return "".join({function.text for function in old} & {function.text for function in new})


def _changed_lines(before: str, after: str) -> str:
    old = Counter(before.splitlines())
    new = Counter(after.splitlines())
    return "\n".join((old - new) + (new - old))


def _preambles(functions: list[_FunctionText], end: str) -> set[tuple[str, ...]]:
    return {tuple(_significant(text)) for text in (*(function.preamble for function in functions), end)} - {()}


def _affected_by_outer_code(functions: list[_FunctionText], preambles: set[tuple[str, ...]]) -> set[str]:
    """Return the functions that follow changed outer code, or that use a constant defined there."""
    if not preambles:
        return set()
    constants = {name for preamble in preambles for line in preamble for name in _CONSTANT.findall(line)}
    return {
        function.text
        for function in functions
        if tuple(_significant(function.preamble)) in preambles or not constants.isdisjoint(_WORD.findall(function.text))
    }


def _helpers(functions: list[_FunctionText], text: str) -> set[str]:
    """Return the functions that `text` names, directly or through one another."""
    found: set[str] = set()
    while words := set(_WORD.findall(text)):
        fresh = {function.text for function in functions if function.name in words} - found
        found |= fresh
        text = "".join(fresh)
    return found


def _may_affect_all_tests(old_outer: Counter[str], new_outer: Counter[str], changed: list[_FunctionText]) -> bool:
    """Return whether a fixture, or a decorator of a class or a group, has changed."""
    if any(map(_MAY_DISABLE.search, (old_outer - new_outer) + (new_outer - old_outer))):
        return True
    if any(function.name == "__init__" for function in changed):  # pytest does not collect a class that has one
        return True
    return any(_SETS_UP.search(function.text) and _SKIPS.search(function.text) for function in changed)


def _split_functions(text: str) -> tuple[list[_FunctionText], str]:
    text = text.replace("\r\n", "\n") + "\n"
    functions = []
    at = 0
    for found in _FUNCTION.finditer(text):
        functions.append(_FunctionText(text[at : found.start()], found[0], found["name"] or ""))
        at = found.end()
    return functions, text[at:]


def _ends_in_a_string(text: str) -> bool:
    return any(text.count(quote) % 2 for quote in ('"""', "'''", "`"))


def _significant(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines()]
    return [line for line in lines if line and not line.startswith(("# ", "// ")) and not _IMPORT.fullmatch(line)]


def _outer_lines(functions: list[_FunctionText], end: str) -> Counter[str]:
    """Count the lines outside all functions."""
    return Counter(_significant("".join(function.preamble for function in functions) + end))


def _with_groups(functions: list[_FunctionText]) -> set[tuple[str, str]]:
    """Pair each function with the first line of the last class or group that began before it."""
    places = set()
    head = ""
    for function in functions:
        if heads := _GROUP_HEAD.findall(function.preamble):
            head = heads[-1]
        places.add((head, function.text))
    return places


def _joined(functions: list[_FunctionText], end: str, kept: set[str]) -> str:
    parts = []
    for function in functions:
        parts.append(function.preamble)
        if function.text in kept:
            parts.append(function.text)
    return "".join(parts) + end
