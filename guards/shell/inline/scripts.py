"""Other languages, read as tokens: a known function whose arguments are strings, or variables that hold one."""

from __future__ import annotations

import itertools
import operator
import os
import re
from collections.abc import Callable

from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import act
from guards.shell.inline.languages import LANGUAGES
from guards.shell.machine import Machine

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`"""
_REGEX = (
    r"(?<![\w$.)\]])(?:s|tr|y)([/|#!])(?:\\.|(?!\1).){0,500}\1(?:\\.|(?!\1).){0,500}\1|(?<=[(,~={; ])/(?![ "
    r"/*])(?:\\.|[^/\\\n]){1,500}/"
)
_PATHNAME = {"write": "write", "binwrite": "write", "delete": "remove", "unlink": "remove", "rmtree": "remove"}
_PERL_QUOTES = re.compile(r"""\b(?P<kind>q[qw]?)[({\[](?P<text>[^"(){}\[\]]*)[)}\]]|<(?P<glob>[\w./-]*\*[\w./*-]*)>""")
_OR = "\2"  # between the items of a list, each of which a loop's variable takes in turn
_GLOBS = ("glob", "Dir.glob", "fs.globSync", "globSync")
_DIRECTORIES = ("process.cwd", "getcwd", "Dir.pwd", "Deno.cwd", "getwd", "pwd", "cwd")
_JOINS = ("join", "resolve", "joinpath", "path", "catfile")


def _as_plain_perl(found: re.Match[str]) -> str:
    if found["glob"]:
        return f"glob('{found['glob']}')"
    words = found["text"].split() if found["kind"] == "qw" else [found["text"]]
    return ("[%s]" if found["kind"] == "qw" else "%s") % ", ".join(f'"{word}"' for word in words)


def _crossed(join: Callable[..., str], *values: str) -> str:
    choices = itertools.product(*(value.split(_OR) for value in values))
    return _OR.join(join(*each) for each in itertools.islice(choices, 200))


def _tokens(code: str, language: str) -> list[str]:
    """A string's token is its text after one `"`."""
    name = r"[\w$./-]+" if language == "words" else r"[$@]?\w+(?:(?:\.|::)[A-Za-z_]\w*)*"
    regex = "(?!)()" if language == "words" else _REGEX
    pattern = rf"{regex}|(?:{LANGUAGES[language][0]})[^\n]*|(?P<string>{_STRING})|(?P<other>{name}|\.\.|>>|==|=~|\S|\n)"
    found = []
    code = _PERL_QUOTES.sub(_as_plain_perl, code) if language == "perl" else code
    for token in re.finditer(pattern, f" {code}", re.DOTALL):
        if token["string"] and token["string"][0] == "`" and language != "javascript":
            found += ["system", "(", '"' + token["string"][1:-1], ")"]
        elif token["string"]:
            text = re.sub(r"\\([\"'\\/])", r"\1", token["string"][1:-1])
            found.append('"' + (text.replace("$", "\1") if token["string"][0] == "'" else text))
        elif token["other"]:
            found.append(token["other"])
    return found


class _Reader:
    def __init__(self, shell: Machine, language: str, code: str, values: dict[str, str]) -> None:
        self.shell, self.language, self.values = shell, language, values
        self.tokens = [*_tokens(code, language), "", "", "", ""]
        self._picks = not {"if", "unless", "grep", "filter", "select"}.isdisjoint(self.tokens)
        self._actions = {name: action for action, names in LANGUAGES[language][1].items() for name in names.split()}

    def read(self) -> None:
        tokens = self.tokens
        for at, token in enumerate(tokens[:-4]):
            name = token.removesuffix("Sync").rpartition("::")[2]
            name = name if name in self._actions or self.language != "javascript" else name.rpartition(".")[2]
            if token[:1] == '"':
                continue
            self._bind_loop(at)
            if tokens[at + 1] in (":", "as") and name in self._actions and self.language == "javascript":
                self._actions[tokens[at + 2]] = self._actions[name]  # imported under another name
            elif token in ("Pathname", "Pathname.new") and tokens[at + 3 : at + 5] == [")", "."]:
                act(self.shell, _PATHNAME.get(tokens[at + 5], ""), self._arguments(at + 1))
            elif (tokens[at + 1] == "=" and tokens[at + 2] != ">") or tokens[at + 1 : at + 3] == ["<", "-"]:
                self.values[token] = self.expression(at + 2 + (tokens[at + 1] == "<"))[0]
            elif name == "open" and self.language == "perl":
                self._perl_open(self._arguments(at + 1))
            elif name in self._actions and (self.language == "javascript" or tokens[at - 1] not in (".", ">")):
                is_of_a_regex = name == "exec" and self.language == "javascript" and not token.endswith("Sync")
                if not is_of_a_regex or "child" in "".join(tokens[:50]):
                    self._act(self._actions[name], self._arguments(at + 1))

    def _act(self, action: str, values: list[str]) -> None:
        for first in values[0].split(_OR) if values else ():
            act(self.shell, action, [first, *(UNKNOWN if _OR in each else each for each in values[1:])])

    def _bind_loop(self, at: int) -> None:
        """A loop with a condition may leave the owned files alone, so its variable stays unknown."""
        token, ahead = (
            self.tokens[at],
            [each for each in self.tokens[at + 1 : at + 6] if each not in ("(", "{", "do", "|", "async", "function")],
        )
        if token in ("for", "foreach") and ahead[:1] in (["const"], ["let"], ["var"], ["my"]) and len(ahead) > 1:
            start = self.tokens.index(ahead[1], at) + 2
            name, value = ahead[1], self.expression(start)[0]
        elif token.rpartition(".")[2] in ("forEach", "each") and ahead:
            name, value = (
                ahead[0],
                self.values.get(token.rpartition(".")[0], UNKNOWN) if "." in token else self._list_before(at - 2),
            )
        else:
            return
        self.values[name] = UNKNOWN if self._picks else value

    def _list_before(self, end: int) -> str:
        opener = {"]": "[", ")": "("}.get(self.tokens[end])
        start = next((at for at in range(end, max(end - 60, 0) - 1, -1) if self.tokens[at] == opener), None)
        return UNKNOWN if start is None else self._term(start - (opener == "("), end + 1, 0)[0]

    def _perl_open(self, arguments: list[str]) -> None:
        mode, *rest = arguments[1:] or [""]
        name = rest[0] if rest else _OR.join(each.lstrip("+<> ") for each in mode.split(_OR))
        if mode.lstrip().startswith((">", "+")) and "&" not in mode:
            self._act("write", [name])

    def _arguments(self, at: int, depth: int = 0) -> list[str]:
        tokens, found = self.tokens, list[str]()
        if self.language == "words":
            line = tokens[at : next(end for end in range(at, len(tokens)) if tokens[end] in ("", ";", "\n", "]", "|"))]
            return [UNKNOWN if "$" in each else each.removeprefix('"') for each in line[:20] if each[0] != "-"]
        at += tokens[at] == "("
        while len(found) < 20:
            at += tokens[at] == "my" or (tokens[at] == "[" and bool(found))
            at += 2 * (tokens[at + 1] == "=" and self.language == "r")
            value, at = self.expression(at, depth)
            found.append(value)
            if tokens[at] != ",":
                break
            at += 1
        return found

    def expression(self, at: int, depth: int = 0) -> tuple[str, int]:
        """A value made of strings, variables and joins, and where it ends."""
        tokens, value, limit = self.tokens, "", min(at + 60, len(self.tokens) - 4)
        while at < limit and tokens[at] not in (",", ")", "]", ";", "}", "\n", "or", "and", "if", "do", "|", "{"):
            term, at = self._term(at, limit, depth)
            value = _crossed(operator.add, value, term)
        return value if 0 < len(value) < 10_000 else UNKNOWN, at

    def _term(self, at: int, limit: int, depth: int) -> tuple[str, int]:
        token, following, at = self.tokens[at], self.tokens[at + 1], at + 1
        if token[:1] == '"':
            return self._interpolated(token[1:]), at
        if token == "[":
            return _OR.join(self._arguments(at, depth + 1)) if depth < 3 else UNKNOWN, self._after_brackets(
                at - 1, limit
            )
        if token == "glob" and following[:1] == '"':
            return self._called(token, [following[1:]]), at + 1
        if following == "(":
            return self._called(token, self._arguments(at, depth + 1)) if depth < 3 else UNKNOWN, self._after_brackets(
                at, limit
            )
        if following == "[":
            return self.values.get(f"{token}[{self.tokens[at + 1]}]", UNKNOWN), self._after_brackets(at, limit)
        return "" if token in ("+", ".", "..") else self.values.get(token, UNKNOWN), at

    def _called(self, name: str, arguments: list[str]) -> str:
        if name.rpartition(".")[2].rpartition(":")[2] in _JOINS:
            return _crossed(os.path.join, *arguments)
        if name in _GLOBS and self.shell.cwd and UNKNOWN not in arguments[0]:
            return _OR.join(self.shell.disk.glob(arguments[0], self.shell.cwd, {"globstar"})[:200]) or UNKNOWN
        return (self.shell.cwd or UNKNOWN) if name in _DIRECTORIES else UNKNOWN

    def _interpolated(self, text: str) -> str:
        value = ""
        for at, piece in enumerate(re.split(r"([$#]\{[^{}]*\}|\$\w+)", text, maxsplit=20)):
            name = piece[2:-1] if piece[1:2] == "{" else piece
            known = self.values.get(name, self.values.get(f"${name}", UNKNOWN)) if at % 2 else piece.replace("\1", "$")
            value = _crossed(operator.add, value, known)
        return value

    def _after_brackets(self, at: int, limit: int) -> int:
        depth = 0
        while at < limit:
            depth += (self.tokens[at] in ("(", "[")) - (self.tokens[at] in (")", "]"))
            at += 1
            if depth == 0:
                break
        return at


def analyse(shell: Machine, language: str, code: str, arguments: list[str]) -> None:
    names = {"perl": ("$ARGV", 0), "ruby": ("ARGV", 0), "javascript": ("process.argv", 1), "php": ("$argv", 1)}
    array, first = names.get(language, ("arg", 1))
    _Reader(shell, language, code, {f"{array}[{at}]": each for at, each in enumerate(arguments, first)}).read()


def awk(shell: Machine, script: str, values: dict[str, str]) -> None:
    """`>` redirects only in a print statement and outside brackets; elsewhere it compares."""
    reader, is_printing, depth = _Reader(shell, "awk", script[:200_000], values), False, 0
    reader.read()
    if "system" in script or UNKNOWN in script:
        shell.hide()
    for at, token in enumerate(reader.tokens):
        depth += (token == "(") - (token == ")")
        is_printing = token in ("print", "printf") or (is_printing and token not in (";", "}", "\n"))
        if token in (">", ">>") and is_printing and depth == 0:
            act(shell, "write", [reader.expression(at + 1 + (reader.tokens[at + 1] == "("))[0]])
        elif token == "|" and "|" not in (reader.tokens[at - 1], reader.tokens[at + 1]):
            shell.hide()
            act(shell, "run" * is_printing, [reader.expression(at + 1)[0]])
