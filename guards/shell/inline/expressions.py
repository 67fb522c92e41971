"""The values in a script's tokens: strings, variables, lists, and the functions that build paths.

A value is a tuple of strings: the items of a list, or each string that a loop's variable takes in turn.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import partial, reduce

from guards.shell.effects import UNKNOWN
from guards.shell.inline.tokens import is_name, is_string, tokens_of
from guards.shell.state import Shell

Value = tuple[str, ...]
NOT_KNOWN: Value = (UNKNOWN,)

MAX_ITEMS = 200
MAX_TOKENS = 100
MAX_DEPTH = 4
PADDING = 6  # empty tokens at the end, so that looking ahead needs no test
_ENDS = ("", ",", ")", "]", ";", "}", "\n", "|", "{", "||", "&&", *"or and if unless do as for foreach".split())
_CURRENT_DIRECTORY = "process.cwd getcwd Dir.pwd Deno.cwd getwd pwd cwd __dirname __DIR__ __dir__".split()
_HOME_DIRECTORY = ("homedir", "Dir.home")
_JOINS = "join resolve joinpath path catfile expand_path realpath Pathname Pathname.new Path.of Paths.get File".split()
_GLOBS = ("glob", "Dir.glob", "fs.globSync", "globSync")
_LISTINGS = ("readdirSync", "Dir.children", "scandir")
_ENVIRONMENTS = ("process.env", "$ENV", "ENV", "ENVIRON", "$_ENV")
# For each language: the names of its list of arguments, and how many items come before the first one.
_ARGUMENTS = {
    "perl": ("@ARGV $ARGV", 0),
    "ruby": ("ARGV", 0),
    "javascript": ("process.argv", 1),
    "php": ("$argv", 1),
    "awk": ("ARGV", 1),
}


def cross_join(join: Callable[[str, str], str], left: Value, right: Value) -> Value:
    """Join every left item with every right item."""
    pairs = [(one, other) for one in left[:MAX_ITEMS] for other in right[: MAX_ITEMS // len(left[:MAX_ITEMS])]]
    return tuple(join(*pair) if len(pair[0]) + len(pair[1]) < 10_000 else UNKNOWN for pair in pairs)


def is_called(name: str, known: list[str] | tuple[str, ...]) -> bool:
    """Whether `name` is one of `known`, with or without the packages that hold it."""
    name = "." + name.replace("::", ".")
    return any(name.endswith("." + each) for each in known)


class TokenEvaluator:
    def __init__(self, shell: Shell, language: str, code: str, arguments: list[str]) -> None:
        self.shell = shell
        self.language = language
        self.tokens = tokens_of(code, language) + [""] * PADDING
        names, before = _ARGUMENTS.get(language, ("arg", 1))
        self.values: dict[str, Value] = dict.fromkeys(names.split(), (*[UNKNOWN] * before, *arguments))
        if language == "perl" and "sub" not in self.tokens and self.tokens.count("shift") == 1:
            self.values["shift"] = tuple(arguments[:1]) or NOT_KNOWN
        self.steps = 100_000

    def after_brackets(self, at: int, max_tokens: int = MAX_TOKENS) -> int:
        """Return the index after the bracket that closes the one at `at`."""
        depth = 0
        limit = min(at + max_tokens, len(self.tokens) - PADDING)
        while at < limit:
            if self.tokens[at] in ("(", "[", "{"):
                depth += 1
            elif self.tokens[at] in (")", "]", "}"):
                depth -= 1
            at += 1
            self.steps -= 1
            if depth <= 0:
                break
        return at

    def arguments(self, at: int, depth: int = 0) -> list[Value]:
        """Evaluate the arguments of the call whose name is before `at`, with or without brackets."""
        if self.language == "tcl":
            return self._words(at)
        found: list[Value] = []
        at = self.past(at, "(")
        while len(found) < 20 and depth < MAX_DEPTH and self.tokens[at] not in (")", "]"):
            value, at = self.expression(self._past_label(self.past(at, "my")), depth)
            found.append(value)
            if self.tokens[at] != ",":
                break
            at = self.past(at + 1, "\n")
        return found

    def _past_label(self, at: int) -> int:
        """Skip an argument's name, as in R's `file = ...` and Ruby's `mode: ...`."""
        is_named = self.language == "r" and self.tokens[at + 1] == "="
        return at + 2 if is_named or self.tokens[at : at + 2] == ["mode", ":"] else at

    def _words(self, at: int) -> list[Value]:
        found = []
        for token in self.tokens[at : at + 20]:
            if token in ("", ";", "\n", "]", "|", "}"):
                break
            if token[0] != "-":
                found.append(self.term_of(token if is_string(token) or token[0] == "$" else "'" + token))
        return found

    def expression(self, at: int, depth: int = 0) -> tuple[Value, int]:
        """Evaluate concatenated terms, and return the value and the index after them."""
        value = NOT_KNOWN
        start = at
        while at < start + MAX_TOKENS and self.tokens[at] not in _ENDS and self.steps > 0:
            if self.tokens[at] == "." and self.language not in ("perl", "php"):
                value, at = self._method(value, at + 1, depth)
            else:
                is_first = at == start
                (term, at) = self.term(at, depth)
                value = term if is_first else cross_join(str.__add__, value, term)
        return value, at

    def _method(self, owner: Value, at: int, depth: int) -> tuple[Value, int]:
        if self.tokens[at + 1] != "(":
            return NOT_KNOWN, at + 1 if self.tokens[at] else at
        value = self.term_of(self.tokens[at]) if self.tokens[at] in _HOME_DIRECTORY else NOT_KNOWN
        if self.tokens[at] == "join" and (given := self.arguments(at + 1, depth + 1)) and given[0]:
            value = (given[0][0].join(owner),)
        return value, self.after_brackets(at + 1)

    def term(self, at: int, depth: int = 0) -> tuple[Value, int]:
        token, following = self.tokens[at : at + 2]
        self.steps -= 1
        if token in ("[", "("):
            items = self.arguments(self.past(at + 1, "\n"), depth + 1)
            return tuple(each for item in items for each in item), self.after_brackets(at)
        if token == "glob" and is_string(following):
            return self._call_result(token, [self.term_of(following)]), at + 2
        if is_name(token) and following == "(":
            return self._call_result(token, self.arguments(at + 1, depth + 1)), self.after_brackets(at + 1)
        if key := self._key(at):
            return self._item(token, key), self.after_brackets(at + 1)
        return self.term_of(token), at + 1

    def _key(self, at: int) -> str:
        """Return the key of `name[key]` or `$ENV{key}`, or "" if neither is at `at`."""
        name, opener, key, closer = self.tokens[at : at + 4]
        if not is_name(name) or not (opener == "[" or (opener == "{" and name == "$ENV")):
            return ""
        return (key.lstrip("\"'") or UNKNOWN) if closer in ("]", "}") else UNKNOWN

    def term_of(self, token: str) -> Value:
        if is_string(token):
            return self._interpolated(token[1:]) if token[0] == '"' else (token[1:],)
        if token in ("+", ".", "..", "new", "await"):
            return ("",)
        if token in self.values:
            return self.values[token]
        if is_called(token, _HOME_DIRECTORY):
            return (self.shell.expand_home("~"),)
        owner, _, key = token.rpartition(".")
        return (self.shell.cwd or UNKNOWN,) if token in _CURRENT_DIRECTORY else self._item(owner, key)

    def _item(self, owner: str, key: str) -> Value:
        if owner in _ENVIRONMENTS:
            return (self.shell.value(key) or UNKNOWN,)
        if owner == "Dir" and "*" in key:
            return self._call_result("glob", [(key,)])
        if key.isdecimal():
            return self.values.get(owner, ())[int(key[:9]) :][:1] or NOT_KNOWN
        return self.values.get(f"{owner}.{key}", NOT_KNOWN)

    def _call_result(self, name: str, given: list[Value]) -> Value:
        first = given[0][0] if given and len(given[0]) == 1 else UNKNOWN
        if self._is_join_of_a_list(name):
            return (first.join(self.values[name.removesuffix(".join")]),)
        if _joins_paths(name, len(given)):
            return reduce(partial(cross_join, os.path.join), given)
        if name == "sprintf":
            return _formatted(first, given[1:])
        if is_called(name, ("getenv", "ENV.fetch")):
            return self._item("ENV", first)
        if name in _CURRENT_DIRECTORY or is_called(name, _HOME_DIRECTORY):
            return self.term_of(name)
        return self._listed(name, first, len(given))

    def _is_join_of_a_list(self, name: str) -> bool:
        owner, _, method = name.rpartition(".")
        if method != "join" or owner == "path" or self.language == "java":
            return False
        return self.values.get(owner, NOT_KNOWN) != NOT_KNOWN

    def _listed(self, name: str, first: str, argument_count: int) -> Value:
        shell = self.shell
        if name in _GLOBS and shell.cwd and UNKNOWN not in first:
            return tuple(shell.disk.glob(first, shell.cwd, {"globstar"})[:MAX_ITEMS])
        if is_called(name, _LISTINGS) and argument_count == 1 and (folder := shell.path(first)):
            return tuple(shell.disk.listdir(folder)[:MAX_ITEMS])
        return NOT_KNOWN

    def _interpolated(self, text: str) -> Value:
        sign = "#" if self.language == "ruby" else "$"
        first, *pieces = text.split(sign, 20)
        value: Value = (first,)
        for piece in pieces:
            hole, rest = self._placeholder(sign, piece)
            value = cross_join(str.__add__, cross_join(str.__add__, value, hole), (rest,))
        return value

    def _placeholder(self, sign: str, piece: str) -> tuple[Value, str]:
        """Evaluate the `${name}`, `#{name}`, `$name` or `$ENV{NAME}` that starts `piece`, and return the rest too."""
        if piece.startswith(("{", "ENV{")):
            return self._braced_placeholder(piece)
        name = re.match(r"\w+", piece)
        if name is None or self.language in ("ruby", "javascript"):
            return (sign,), piece
        rest = piece[name.end() :]
        if rest.startswith(("[", "{", "->")):
            return NOT_KNOWN, rest
        return self.values.get("$" + name[0], NOT_KNOWN), rest

    def _braced_placeholder(self, piece: str) -> tuple[Value, str]:
        name, _, rest = piece.partition("{")[2].partition("}")
        if piece.startswith("ENV"):
            name = "ENV." + name
        elif "$" + name in self.values:
            name = "$" + name
        return self.term_of(name.removesuffix("()")) if is_name(name) else NOT_KNOWN, rest

    def past(self, at: int, *tokens: str) -> int:
        """Return `at + 1` if one of `tokens` is at `at`, else `at`."""
        return at + 1 if self.tokens[at] in tokens else at


def _joins_paths(name: str, argument_count: int) -> bool:
    if name.endswith("expand_path"):  # its second argument comes first in the path
        return argument_count == 1
    return argument_count > 0 and is_called(name, _JOINS)


def _formatted(form: str, holes: list[Value]) -> Value:
    if not form.count("%") == form.count("%s") == len(holes):
        return NOT_KNOWN
    value, *pieces = [(piece,) for piece in form.split("%s")]
    text: Value = value
    for hole, piece in zip(holes, pieces, strict=True):
        text = cross_join(str.__add__, cross_join(str.__add__, text, hole), piece)
    return text
