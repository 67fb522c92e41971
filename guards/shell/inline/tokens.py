"""Cuts a script into tokens, closely enough for a dozen languages.

A string's token is its text after `"` if it interpolates, else after `'`.
"""

from __future__ import annotations

from guards.shell.inline.languages import LANGUAGES
from guards.shell.words import nesting

REGEX = "<regex>"
_PAIRS = ("..", ">>", "==", "=~", "=>", "->", "<-", "||", "&&", "!=", ">=", "<=")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_BEFORE_REGEX = ("", "\n", *"(,~={;!?:", "=~", "||", "&&", "if", "unless", "return", "split")
# What each quoting operator makes of its text.
_QUOTES = {
    "perl": {"q": "'", "qq": '"', "qw": "words", "qx": "`", "m": REGEX, "qr": REGEX, "s": "twice", "tr": "twice"},
    "ruby": {"%q": "'", "%Q": '"', "%w": "words", "%x": "`", "%r": REGEX},
}


def tokens_of(code: str, language: str) -> list[str]:
    return _ScriptLexer(code, language).run()


def is_string(token: str) -> bool:
    return token[:1] in ("'", '"')


def is_name(token: str) -> bool:
    return token.lstrip("$@")[:1].isidentifier()


class _ScriptLexer:
    def __init__(self, code: str, language: str) -> None:
        self._code = code
        self._language = language
        self._at = 0
        self._comments = tuple(LANGUAGES[language][0].split())
        self._quotes = _QUOTES.get(language, {})
        self._found: list[str] = []
        self._heredocs: list[str] = []

    def run(self) -> list[str]:
        code = self._code
        while self._at < len(code):
            char = code[self._at]
            if char in " \t\r":
                self._at += 1
            elif end := self._end_of_comment():
                self._skip_to(end)
            elif char in "\"'`":
                self._emit(char, self._delimited())
            elif not (self._heredoc() or self._regex() or self._glob() or self._name()):
                self._sign(char)
        return self._found

    def _skip_to(self, end: str) -> None:
        found = self._code.find(end, self._at)
        self._at = len(self._code) if found < 0 else found + len(end.strip())

    def _delimited(self) -> str:
        code = self._code
        start = self._at
        depth = 0
        opener = code[start]
        closer = _CLOSERS.get(code[start], code[start])
        at = start + 1
        while at < len(code) and (code[at] != closer or depth):
            depth += nesting(code[at], opener, closer) if opener != closer else 0
            at += 2 if code[at] == "\\" else 1
        self._at = at + 1
        text = code[start + 1 : at]
        return "\\".join(piece.replace("\\" + closer, closer) for piece in text.split("\\\\"))

    def _emit(self, kind: str, text: str) -> None:
        if self._language in ("javascript", "awk", "java", "lua", "r"):
            kind = {"`": '"', '"': "'"}.get(kind, kind)
        if kind == "`":
            self._found += ["system", "(", '"' + text, ")"]
        elif kind == "words":
            self._found += ["[", *(token for word in text.split() for token in ("'" + word, ",")), "]"]
        else:
            self._found.append(kind + text if is_string(kind) else REGEX)

    def _heredoc(self) -> bool:
        if self._language not in ("perl", "ruby", "php") or not self._code.startswith("<<", self._at):
            return False
        head = self._code[self._at : self._at + 40]
        rest = head.lstrip("<~-\"'")
        mark = rest[: len(rest) - len(rest.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))]
        if mark:
            self._at += len(head) - len(rest[len(mark) :].lstrip("\"'"))
            self._heredocs.append(mark)
            self._found.append(REGEX)
        return bool(mark)

    def _regex(self) -> bool:
        code = self._code
        start = self._at
        if code[start] != "/" or self._language == "tcl" or "".join(self._found[-1:]) not in _BEFORE_REGEX:
            return False
        if "/" not in code[start + 1 : start + 500].partition("\n")[0]:
            return False
        self._emit(REGEX, self._delimited())
        return True

    def _glob(self) -> bool:
        if self._language != "perl" or self._code[self._at] != "<":
            return False
        pattern, end, _ = self._code[self._at + 1 : self._at + 200].partition(">")
        if is_glob := bool(end and "*" in pattern and " " not in pattern):
            self._found += ["glob", "(", "'" + self._delimited(), ")"]
        return is_glob

    def _name(self) -> bool:
        code = self._code
        start = self._at
        has_sigil = code[start] in "$@" or code[start : start + 2] in self._quotes
        at = start + 1 if has_sigil else start
        while at < len(code) and (step := self._step_in_name(at, at == start)):
            at += step
        if at == start:
            return False
        name = code[start:at]
        self._at = at
        if name in self._quotes and code[at : at + 1] in tuple("([{/|!#") and self._found[-1:] != ["->"]:
            self._quoted(self._quotes[name])
        else:
            self._found.append(name)
        return True

    def _step_in_name(self, at: int, is_first: bool) -> int:
        char = self._code[at]
        if char.isalnum() or char == "_" or (self._language == "tcl" and char in "./-"):
            return 1
        if is_first:
            return 0
        joints = ("::",) if self._language in ("perl", "php") else (".", "::")
        for joint in joints:
            if self._code.startswith(joint, at) and self._code[at + len(joint) : at + len(joint) + 1].isidentifier():
                return len(joint)
        return 0

    def _quoted(self, kind: str) -> None:
        is_paired = self._code[self._at] in _CLOSERS
        self._emit(kind, self._delimited())
        if kind == "twice" and self._at < len(self._code):
            if not is_paired:  # the same mark closes the first part and opens the second
                self._at -= 1
            self._delimited()

    def _sign(self, char: str) -> None:
        sign = self._code[self._at : self._at + 2] if self._code.startswith(_PAIRS, self._at) else char
        self._found.append(sign)
        self._at += len(sign)
        while char == "\n" and self._heredocs and self._at < len(self._code):
            start = self._at
            self._skip_to("\n")
            if self._code[start : self._at].strip(" \t\r;)") == self._heredocs[0]:
                del self._heredocs[0]
            self._at += 1

    def _end_of_comment(self) -> str:
        """Return what ends the comment that begins here, or "" if none begins."""
        if self._code.startswith(self._comments, self._at):
            return "\n"
        return "*/" if "//" in self._comments and self._code.startswith("/*", self._at) else ""
