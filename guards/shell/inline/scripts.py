"""Other languages, read as tokens: a known function whose arguments are strings, or variables that hold one."""

from __future__ import annotations

import os
import re

from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import act
from guards.shell.machine import Machine

# For each language: how a comment starts, and the functions for each action.
_LANGUAGES = {
    "perl": (
        "#",
        {
            "write": "truncate write_file append_file",
            "write second": "chmod",
            "remove all": "unlink rmtree remove_tree",
            "copy": "copy cp",
            "move": "rename move mv",
            "link": "symlink link",
            "cd": "chdir",
            "run": "system exec",
        },
    ),
    "ruby": (
        "#",
        {
            "open": "open File.open File.new CSV.open",
            "write": "File.write IO.write File.binwrite File.truncate FileUtils.touch",
            "write second": "File.chmod FileUtils.chmod",
            "remove all": (
                "File.delete File.unlink FileUtils.rm FileUtils.rm_f FileUtils.rm_r FileUtils.rm_rf "
                "FileUtils.remove_dir"
            ),
            "copy": "FileUtils.cp FileUtils.cp_r FileUtils.copy FileUtils.copy_file IO.copy_stream",
            "move": "File.rename FileUtils.mv FileUtils.move",
            "link": "File.symlink FileUtils.ln_s FileUtils.ln_sf",
            "cd": "Dir.chdir",
            "run": "system exec",
        },
    ),
    "javascript": (
        "//",
        {
            "open": "open",
            "write": (
                "writeFile appendFile createWriteStream truncate chmod writeTextFile outputFile writeJson Bun.write"
            ),
            "remove": "unlink rm rmdir Deno.remove",
            "copy": "copyFile cp",
            "move": "rename",
            "link": "symlink link",
            "cd": "chdir",
            "run": "exec execFile spawn",
        },
    ),
    "php": (
        "//|#",
        {
            "open": "fopen",
            "write": "file_put_contents touch chmod",
            "remove": "unlink",
            "copy": "copy",
            "move": "rename",
            "link": "symlink link",
            "cd": "chdir",
            "run": "system exec shell_exec passthru",
        },
    ),
    "lua": (
        "--",
        {"open": "io.open", "write": "io.output", "remove": "os.remove", "move": "os.rename", "run": "os.execute"},
    ),
    "r": (
        "#",
        {
            "open": "file",
            "write": "file.create sink",
            "write second": "writeLines write write.csv write.table saveRDS",
            "remove all": "unlink file.remove",
            "copy": "file.copy",
            "move": "file.rename",
            "cd": "setwd",
            "run": "system",
        },
    ),
    "julia": (
        "#",
        {"open": "open", "write": "write touch chmod", "remove": "rm", "copy": "cp", "move": "mv", "cd": "cd"},
    ),
    "words": (
        "#",
        {
            "open": "open",
            "write": "Set-Content Add-Content Out-File Clear-Content New-Item",
            "remove": "Remove-Item delete",
            "copy": "Copy-Item copy",
            "move": "Move-Item rename",
            "cd": "Set-Location cd",
        },
    ),
    "awk": ("#", {"run": "system"}),
}
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`"""
_REGEX = (
    r"(?<![\w$.)\]])(?:s|tr|y)([/|#!])(?:\\.|(?!\1).){0,500}\1(?:\\.|(?!\1).){0,500}\1|(?<=[(,~={; ])/(?![ "
    r"/*])(?:\\.|[^/\\\n]){1,500}/"
)
_JOINS = ("join", "resolve", "joinpath", "path", "catfile")


def _tokens(code: str, language: str) -> list[str]:
    """A string's token is its text after one `"`."""
    name = r"[\w$./-]+" if language == "words" else r"[$@]?\w+(?:(?:\.|::)[A-Za-z_]\w*)*"
    regex = "(?!)()" if language == "words" else _REGEX
    pattern = (
        rf"{regex}|(?:{_LANGUAGES[language][0]})[^\n]*|(?P<string>{_STRING})|(?P<other>{name}|\.\.|>>|==|=~|\S|\n)"
    )
    found = []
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
        self._actions = {name: action for action, names in _LANGUAGES[language][1].items() for name in names.split()}

    def read(self) -> None:
        tokens = self.tokens
        for at, token in enumerate(tokens[:-4]):
            name = token.removesuffix("Sync").rpartition("::")[2]
            name = name if name in self._actions or self.language != "javascript" else name.rpartition(".")[2]
            if token[:1] == '"':
                continue
            if tokens[at + 1] == "=" or tokens[at + 1 : at + 3] == ["<", "-"]:
                self.values[token] = self.expression(at + 2 + (tokens[at + 1] == "<"))[0]
            elif name == "open" and self.language == "perl":
                self._perl_open(self._arguments(at + 1))
            elif name in self._actions and (self.language == "javascript" or tokens[at - 1] not in (".", ">")):
                is_of_a_regex = name == "exec" and self.language == "javascript" and not token.endswith("Sync")
                if not is_of_a_regex or "child" in "".join(tokens[:50]):
                    act(self.shell, self._actions[name], self._arguments(at + 1))

    def _perl_open(self, arguments: list[str]) -> None:
        mode, *rest = arguments[1:] or [""]
        name = rest[0] if rest else mode.lstrip("+<> ")
        if mode.lstrip().startswith((">", "+")) and "&" not in mode:
            act(self.shell, "write", [name])

    def _arguments(self, at: int, depth: int = 0) -> list[str]:
        tokens, found = self.tokens, list[str]()
        if self.language == "words":
            line = tokens[at : next(end for end in range(at, len(tokens)) if tokens[end] in ("", ";", "\n", "]", "|"))]
            return [UNKNOWN if "$" in each else each.removeprefix('"') for each in line[:20] if each[0] != "-"]
        at += tokens[at] == "("
        while len(found) < 20:
            at += tokens[at] in ("[", "my")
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
            token, at = tokens[at], at + 1
            if tokens[at] == "(" and token[0] != '"':
                is_join = token.rpartition(".")[2].rpartition(":")[2] in _JOINS and depth < 3
                value += os.path.join(*self._arguments(at, depth + 1)) if is_join else UNKNOWN
                at = self._after_brackets(at, limit)
            elif tokens[at] == "[" and token[0] != '"':
                value += self.values.get(f"{token}[{tokens[at + 1]}]", UNKNOWN)
                at = self._after_brackets(at, limit)
            elif token[0] == '"':
                value += re.sub(r"[$#]\{([^{}]*)\}|\$\w+", self._interpolated, token[1:]).replace("\1", "$")
            elif token not in ("+", ".", ".."):
                value += self.values.get(token, UNKNOWN)
        return value if 0 < len(value) < 10_000 else UNKNOWN, at

    def _interpolated(self, found: re.Match[str]) -> str:
        return self.values.get(found[1] or found[0], self.values.get(f"${found[1]}", UNKNOWN))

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
