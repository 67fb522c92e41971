"""Word expansion: variables, substitutions, splitting and globs, as far as their values are known."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from guards.core.wildcards import escaped
from guards.shell import braces, globs, parameters
from guards.shell.effects import UNKNOWN
from guards.shell.state import MAX_PATH_LENGTH, Shell
from guards.shell.syntax import PartKind, Word, WordPart, assigned_name, quoted_text, unquoted

MAX_VALUE_LENGTH = 1 << 20
_EXPANDING_CHARACTERS = frozenset("*?[{~^=")
_TILDE_VARIABLES = {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}
_DEFAULTS = (":-", "-", ":=", "=")


class _Fragment(NamedTuple):
    text: str
    is_literal: bool  # wildcards in it do not count


def expand_string(shell: Shell, word: Word, as_pattern: bool = False) -> str:
    """Expand a word to one string, as in an assignment: no splitting and no globs."""
    pieces = []
    size = 0
    for part in _expand_tilde(shell, word.parts):
        value = " ".join(_values(shell, part))
        pieces.append(escaped(value) if as_pattern and part.is_quoted else value)
        size += len(value)
        if size > MAX_VALUE_LENGTH:
            return UNKNOWN
    return "".join(pieces)


def expand_word(shell: Shell, word: Word) -> list[str]:
    """Expand a word to the arguments that it stands for."""
    if len(word.parts) == 1:
        part = word.parts[0]
        if part.kind is PartKind.TEXT and (part.is_quoted or _EXPANDING_CHARACTERS.isdisjoint(part.text)):
            return [part.text]
    found = []
    alternatives = braces.expand(word.parts) if "{" in word.source else [word.parts]
    for parts in alternatives:
        names = _expand_parts(shell, _expand_tilde(shell, parts))
        if "*" in word.source or any(part.kind is PartKind.OUTPUT for part in parts):
            shell.record_listing(names)
        found += names
    return found


def expand_words(shell: Shell, words: Sequence[Word]) -> list[str]:
    found: list[str] = []
    for word in words:
        found += expand_word(shell, word) if shell.steps_left >= 0 else [UNKNOWN]
        if "{" in word.source:
            shell.steps_left -= min(len(found), 50)
    return found


def assign(shell: Shell, word: Word) -> None:
    """Perform `a=1`, `a+=1`, `a[key]=1` or `a=(1 2)`."""
    name = assigned_name(word.source)
    target, _, start = word.parts[0].text.partition("=")
    parts = [unquoted(start), *word.parts[1:]] if start else word.parts[1:]
    old = []
    if target.endswith("+"):
        old = shell.values(name + "[@]") or []
    if parts and parts[0].kind is PartKind.ARRAY:
        _assign_array(shell, name, old, parts[0].words)
        return
    value = "".join(old) + expand_string(shell, Word(parts))
    shell.assign(name, UNKNOWN if "[" in target else value)
    for key in shell.variables:
        if key.startswith(name + "["):
            shell.variables[key] = UNKNOWN


def _assign_array(shell: Shell, name: str, old: list[str], items: Sequence[Word]) -> None:
    if not items or not all(item.source.startswith("[") and "]=" in item.source for item in items):
        shell.assign(name, old + expand_words(shell, items))
        return
    entries = [expand_string(shell, item).removeprefix("[").partition("]=") for item in items]
    shell.assign(name, [value for _, _, value in entries])
    for key, _, value in entries:
        shell.assign(f"{name}[{key}]", value)


def _expand_tilde(shell: Shell, parts: list[WordPart]) -> list[WordPart]:
    if not parts or not parts[0].text.startswith("~") or not parts[0].is_unquoted_text:
        return parts
    user, slash, rest = parts[0].text.partition("/")
    home = shell.value(_TILDE_VARIABLES[user]) if user in _TILDE_VARIABLES else _home_of(user)
    return [quoted_text(UNKNOWN if home is None else home), unquoted(slash + rest), *parts[1:]]


def _home_of(tilde_user: str) -> str | None:
    home = os.path.expanduser(tilde_user)
    return None if home == tilde_user else home


def _expand_parts(shell: Shell, parts: list[WordPart]) -> list[str]:
    for at, part in enumerate(parts):
        if "^" in part.flags:
            return _for_each_item(shell, parts, at)
    if any(part.kind is PartKind.GROUP for part in parts):
        return _expand_glob_groups(shell, parts)
    return [name for pieces in _split(shell, parts) for name in _expand_glob(shell, pieces)]


def _expand_glob_groups(shell: Shell, parts: list[WordPart]) -> list[str]:
    texts = [""]
    groups = []
    for part in parts:
        if part.kind is not PartKind.GROUP:
            texts[-1] += expand_string(shell, Word([part]), as_pattern=True)
            continue
        if not all(word.is_plain for word in part.words):
            texts[-1] += "".join(_values(shell, part))
        groups.append(part.text)
        texts.append("")
    return globs.expand_groups(shell, texts, groups)


def _split(shell: Shell, parts: list[WordPart]) -> list[list[_Fragment]]:
    found: list[list[_Fragment]] = [[]]
    for part in parts:
        is_literal = _is_literal(shell, part)
        for index, value in enumerate(_split_part(shell, part)):
            if index:
                found.append([])
            if value or part.is_quoted:
                found[-1].append(_Fragment(value, is_literal))
    return [pieces for pieces in found if pieces]


def _is_literal(shell: Shell, part: WordPart) -> bool:
    """Whether wildcards in this part are plain text. By default zsh does not glob the result of an expansion."""
    if part.is_quoted or part.kind is PartKind.TEXT:
        return part.is_quoted
    return shell.is_zsh and "~" not in part.flags and "globsubst" not in shell.options


def _split_part(shell: Shell, part: WordPart) -> list[str]:
    values = _values(shell, part)
    if part.kind is PartKind.TEXT or part.flags:
        return values
    is_zsh_variable = shell.is_zsh and part.kind is PartKind.VARIABLE
    if part.is_quoted:
        return [" ".join(values)] if is_zsh_variable and "@" not in part.text else values
    if is_zsh_variable and "shwordsplit" not in shell.options:
        return values
    return _split_on_ifs("\n".join(values), shell.variables.get("IFS", " \t\n"))


def _split_on_ifs(text: str, separators: str | list[str]) -> list[str]:
    if not separators:
        return [text]
    if isinstance(separators, str) and UNKNOWN not in separators:
        for separator in separators:
            text = text.replace(separator, "\n")
    return text.split("\n")


def _expand_glob(shell: Shell, pieces: list[_Fragment]) -> list[str]:
    text = "".join(piece.text for piece in pieces)
    if UNKNOWN in text or len(text) > MAX_PATH_LENGTH or not _has_wildcards(shell, pieces):
        return [text if len(text) <= MAX_VALUE_LENGTH else UNKNOWN]
    if shell.cwd is None and not text.startswith("/"):
        return [UNKNOWN]
    return _matches(shell, pieces) or _unmatched_glob(shell, text)


def _has_wildcards(shell: Shell, pieces: list[_Fragment]) -> bool:
    wildcards = "*?[^" if "extendedglob" in shell.options else "*?["
    return any(char in piece.text for piece in pieces if not piece.is_literal for char in wildcards)


def _matches(shell: Shell, pieces: list[_Fragment]) -> list[str]:
    if "noglob" in shell.options:
        return []
    pattern = "".join(escaped(piece.text) if piece.is_literal else piece.text for piece in pieces)
    return globs.expand(shell, pattern, shell.cwd or "/", shell.options)


def _unmatched_glob(shell: Shell, text: str) -> list[str]:
    shell.unmatched_globs.add(text)
    if "nullglob" in shell.options:
        shell.effects.needs_after_check = True
        return []
    if shell.is_zsh and text not in ("[", "[[") and shell.options.isdisjoint(("noglob", "nonomatch")):
        shell.has_failed_glob = not shell.has_unknown_files
    return [text]


def _values(shell: Shell, part: WordPart) -> list[str]:
    if part.kind is PartKind.TEXT:
        return [part.text]
    if part.kind is PartKind.VARIABLE or part.kind is PartKind.NESTED:
        return _parameter(shell, part)
    if part.body and part.kind is PartKind.OUTPUT:
        return [shell.output_of(part.body).rstrip("\n")]
    if part.body:
        return [shell.process_file(part.body)]
    if part.kind is PartKind.ARRAY:
        return expand_words(shell, part.words)
    for word in part.words:  # for the commands in it
        expand_string(shell, word)
    return [UNKNOWN]


def _parameter(shell: Shell, part: WordPart) -> list[str]:
    values = _look_up(shell, part)
    if part.operator:
        values = _apply_operator(shell, part, values)
    if values is None:
        return [UNKNOWN]
    if part.operator == "@" or "e" in part.flags:  # `${x@P}` and `${(e)x}` run what the value holds
        shell.effects.needs_after_check = True
    return parameters.apply_flags(values, part.flags) if part.flags else values


def _look_up(shell: Shell, part: WordPart) -> list[str] | None:
    name = part.text
    if part.kind is PartKind.NESTED:
        return [expand_string(shell, part.words[0])]
    if name.startswith("!") and name.endswith(("[@]", "[*]")):
        return shell.keys(name[1:-3])
    if name.startswith("!") and name[1:].isidentifier():
        name = shell.value(name[1:]) or "?"
    if "P" in part.flags:  # zsh's way to take a value for a name
        name = shell.value(name) or "?"
    if _is_inherited(shell, name.partition("[")[0]):
        shell.effects.needs_after_check = True
    return shell.values(name)


def _is_inherited(shell: Shell, name: str) -> bool:
    """Whether the value comes from our environment, which may differ from that of the agent's shell."""
    return name.isidentifier() and name not in shell.variables and name not in ("HOME", "PWD")


def _apply_operator(shell: Shell, part: WordPart, values: list[str] | None) -> list[str]:
    if part.operator in (*_DEFAULTS, ":+", "+", ":?"):
        return _apply_conditional_operator(shell, part, values)
    argument = expand_string(shell, part.words[-1], as_pattern=True)
    if part.operator == ":" and part.text.endswith(("@", "*", "]")) and not argument[:1].isalpha():
        return [UNKNOWN]  # a slice of a list, not of its items
    return [parameters.apply_operator(value, part.operator, argument, shell.cwd) for value in values or [UNKNOWN]]


def _apply_conditional_operator(shell: Shell, part: WordPart, values: list[str] | None) -> list[str]:
    """Evaluate `${name:-word}`, `${name:+word}` and the other operators that test whether a variable is set."""
    word = part.words[-1]
    is_set = values is not None and (any(values) or not part.operator.startswith(":"))
    if part.operator in _DEFAULTS and not is_set:
        return [_default(shell, part, is_unset=values is None)]
    if part.operator.endswith("+"):
        return [_alternative(shell, word, values or [], is_set)]
    expand_string(shell, word)  # the value may be empty after all, and then the commands in the word run
    return values or [UNKNOWN]


def _default(shell: Shell, part: WordPart, is_unset: bool) -> str:
    value = expand_string(shell, part.words[-1])
    if shell.has_unknown_variables and is_unset:
        value = UNKNOWN
    if "=" in part.operator:
        shell.assign(part.text, value)
    return value


def _alternative(shell: Shell, word: Word, values: list[str], is_set: bool) -> str:
    if UNKNOWN in "".join(values):
        shell.effects.needs_after_check = True
        return UNKNOWN
    return expand_string(shell, word) if is_set else ""


def _for_each_item(shell: Shell, parts: list[WordPart], at: int) -> list[str]:
    """Expand zsh's `a${^list}b` to one word for each item."""
    found = []
    for item in _values(shell, parts[at]):
        shell.steps_left -= 1
        if shell.steps_left < 0 or len(parts) > 20:
            return [UNKNOWN]
        found += _expand_parts(shell, [*parts[:at], quoted_text(item), *parts[at + 1 :]])
    return found
