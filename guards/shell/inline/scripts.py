"""Finds calls of known file functions in scripts of languages other than Python, from their tokens."""

from __future__ import annotations

from typing import NamedTuple

from guards.shell.effects import UNKNOWN
from guards.shell.inline import actions
from guards.shell.inline.expressions import NOT_KNOWN, PADDING, TokenEvaluator, Value, is_called
from guards.shell.inline.languages import LANGUAGES
from guards.shell.inline.tokens import is_name, is_string
from guards.shell.state import Shell

_PATHNAME = {"write": "write", "binwrite": "write", "open": "open", "rename": "move"}
_PATHNAME |= dict.fromkeys(("delete", "unlink", "rmtree"), "remove")
_CONDITIONS = ("if", "unless", "grep", "filter", "select", "reject", "?", "&&")
_DEFINITIONS = ("function", "def")
_ITERATORS = ("forEach", "each", "map")


class _ScriptFunction(NamedTuple):
    parameters: list[str]
    start: int  # where its body lies among the tokens
    end: int


def _at_iteration(value: Value, iteration: int, iterations: int) -> str:
    if len(value) == iterations:
        return value[iteration]
    return value[0] if len(value) == 1 else UNKNOWN


class ScriptScanner(TokenEvaluator):
    def __init__(self, shell: Shell, language: str, code: str, arguments: list[str]) -> None:
        super().__init__(shell, language, code, arguments)
        self._actions = {name: action for action, names in LANGUAGES[language][1].items() for name in names.split()}
        self._has_condition = any(each in self.tokens for each in _CONDITIONS)
        self._functions: dict[str, _ScriptFunction] = {}
        self._loop_variable = 0  # where the latest one is declared
        self._pathnames: set[str] = set()
        self._folders: dict[int, str | None] = {}  # where a block's `chdir` ends, and the folder before it

    def read(self, start: int = 0, end: int | None = None, depth: int = 0) -> None:
        if end is None:
            end = len(self.tokens) - PADDING
        for at in range(start, end):
            self.shell.cwd = self._folders.pop(at, self.shell.cwd)
            self.steps -= 1
            if self.steps < 0:
                return
            self._read_token(at, depth)

    def _read_token(self, at: int, depth: int) -> None:
        if is_name(self.tokens[at]) and not self._binds(at) and not self._changes(at):
            self._call(at, depth)
        elif self.tokens[at] == "(" and self.language in ("javascript", "php"):
            self._shadow(at)
        elif self.tokens[at - 1] == "[" and self.tokens[at + 1 : at + 3] == ["]", "("] and self.language != "tcl":
            self._perform_call(self._action(self.tokens[at][1:]), at + 2)  # fs["rmSync"](...)

    def act(self, action: str, values: list[Value]) -> None:
        if action in ("run", "remove all", "write rest"):
            actions.perform(self.shell, action, [each for value in values for each in value])
            return
        size = max(map(len, values), default=0)
        if not all(values):
            return
        for iteration in range(size):  # a loop's variable has the same value in each argument
            actions.perform(self.shell, action, [_at_iteration(each, iteration, size) for each in values])

    def _action(self, name: str) -> str:
        if self.language == "javascript":
            name = name.removesuffix("Sync")
        spellings = [name, name.rpartition("::")[2]]
        spellings += {"javascript": name.split(".")[-1:], "java": [".".join(name.split(".")[-2:])]}.get(
            self.language, []
        )
        return next((self._actions[each] for each in spellings if each in self._actions), "")

    def _binds(self, at: int) -> bool:
        """Handle a token that defines a variable, a function or an alias, and return whether it does."""
        before = self.tokens[at - 1]
        name, sign, value = self.tokens[at : at + 3]
        if before in _DEFINITIONS:
            self._define(name, at + 1)
        elif name in ("for", "foreach") or is_called(name, _ITERATORS):
            self._loop(at)
        elif before == "set" and self.language == "tcl":
            self.values["$" + name] = next(iter(self.arguments(at + 1)), NOT_KNOWN)
        elif self._is_renamed(name, sign, value):
            self._actions[value] = self._action(name)
        elif sign in ("=", "<-"):
            self._assign(name, at + 2)
        else:
            return False
        return True

    def _is_renamed(self, name: str, sign: str, other: str) -> bool:
        """Whether the tokens are JavaScript's `{rm: remove}` or `{rm as remove}`."""
        return sign in (":", "as") and self.language == "javascript" and bool(self._action(name)) and is_name(other)

    def _changes(self, at: int) -> bool:
        """Make a variable unknown if it is modified here, and return whether it is."""
        name, sign, value = self.tokens[at : at + 3]
        if (sign in ("+", ".") and value == "=") or sign in ("=~", "!"):  # `$name =~ s/a/b/`, `name.sub!(a, b)`
            changed = name.partition(".")[0]
        elif name in ("sub", "gsub", "getline") and self.language == "awk":
            changed = sign if name == "getline" else self.tokens[self.after_brackets(at + 1) - 2]
        else:
            return False
        self.values[changed] = NOT_KNOWN
        return True

    def _assign(self, name: str, at: int) -> None:
        tokens = self.tokens
        at = self.past(at, "async")
        self.values[name], end = self.expression(at)
        if tokens[at] == "function" or tokens[self.after_brackets(at)] == "=>":
            self._define(name, self.past(at, "function"))
        elif tokens[at] == "{":
            self._assign_fields(name, at)
        elif tokens[at].startswith("Pathname"):
            self._pathnames.add(name)
        elif self.language == "javascript" and is_name(tokens[end - 1]) and self._action(tokens[end - 1]):
            self._actions[name] = self._action(tokens[end - 1])

    def _assign_fields(self, name: str, start: int) -> None:
        for at in range(start, self.after_brackets(start)):
            if self.tokens[at + 1] == ":":
                key = self.tokens[at].lstrip("'")
                self.values[f"{name}.{key}"] = self.expression(at + 2)[0]

    def _define(self, name: str, at: int) -> None:
        """Record a function. Its body is read in place with unknown parameters, and again at each call."""
        tokens = self.tokens
        start = self.after_brackets(at)
        parameters = [tokens[each] for each in range(at, start) if each == at or tokens[each - 1] in ("(", ",")]
        parameters = [each for each in parameters if each != "("]
        start = self.past(start, "=>")
        ends = ("end",) if self.language in ("ruby", "lua") else (";", "\n")
        last = next((each for each in range(start, min(start + 500, len(tokens))) if tokens[each] in ends), start)
        end = self.after_brackets(start, 500) if tokens[start] == "{" else last
        self._functions[name] = _ScriptFunction(parameters, start, end)
        self.values |= dict.fromkeys(parameters, NOT_KNOWN)

    def _shadow(self, at: int) -> None:
        """Make the parameters of an anonymous function unknown, since they shadow outer variables."""
        end = self.after_brackets(at)
        if self.tokens[end] == "=>" or self.tokens[at - 1] == "function":
            names = [self.tokens[each] for each in range(at, end) if each != self._loop_variable]
            self.values |= dict.fromkeys(filter(is_name, names), NOT_KNOWN)

    def _loop(self, at: int) -> None:
        """Bind a loop's variable. It stays unknown if the script has a condition, which may skip some items."""
        tokens = self.tokens
        passed = ("(", "{", "do", "|", "async", "function", "const", "let", "var", "my")
        place = next((each for each in range(at + 1, at + 6) if tokens[each] not in passed), at)
        if tokens[at] not in ("for", "foreach"):
            owner = tokens[at].rpartition(".")[0]
            items = self.values.get(owner, NOT_KNOWN) if owner else self._list_before(at - 1)
        elif self.language == "php":  # foreach ($items as $key => $item)
            items, end = self.expression(place)
            place = end + (3 if tokens[end + 2] == "=>" else 1)
        else:
            items = self._items_after(place)
        self.values[tokens[place]] = NOT_KNOWN if self._has_condition else items
        self._loop_variable = place

    def _items_after(self, variable: int) -> Value:
        word = self.tokens[variable + 1]
        if word == "(":
            return self.expression(variable + 1)[0]
        if word == "of" or (word == "in" and self.language == "ruby"):
            return self.expression(variable + 2)[0]
        return NOT_KNOWN

    def _list_before(self, dot: int) -> Value:
        for opener in range(dot - 2, max(dot - 60, 0) - 1, -1):
            if self.tokens[opener] in ("(", "[") and self.after_brackets(opener) == dot:
                is_call = is_name(self.tokens[opener - 1]) and self.tokens[opener - 2] != "."
                return self.term(opener - 1 if is_call else opener)[0]
        return NOT_KNOWN

    def _call(self, at: int, depth: int) -> None:
        tokens = self.tokens
        name = tokens[at]
        owner, _, method = name.rpartition(".")
        if name in self._functions:
            if tokens[at + 1] == "(" and depth < 3:
                self._enter(name, self.arguments(at + 1), depth)
        elif name in ("Pathname", "Pathname.new") and tokens[end := self.after_brackets(at + 1)] == ".":
            self.act(_PATHNAME.get(tokens[end + 1], ""), [*self.arguments(at + 1)[:1], *self.arguments(end + 2)])
        elif owner in self._pathnames:
            self.act(_PATHNAME.get(method, ""), [self.values[owner], *self.arguments(at + 1)])
        elif self.language == "javascript":
            self._call_in_javascript(at)
        else:
            self._call_library(at)

    def _call_in_javascript(self, at: int) -> None:
        name = self.tokens[at]
        is_of_a_regex = name.rpartition(".")[2] == "exec" and "child" not in "".join(self.tokens[:50])
        if self.tokens[at + 1] == "(" and not is_of_a_regex:
            self._perform_call(self._action(name), at + 1)

    def _call_library(self, at: int) -> None:
        tokens = self.tokens
        name = tokens[at]
        is_method = tokens[at - 1] == "->" or (tokens[at - 1] == "." and self.language not in ("perl", "php"))
        if name == "array_map" and is_string(tokens[at + 2]):
            self.act(self._action(tokens[at + 2][1:]), self.arguments(at + 1)[1:])
        elif name in ("open", "sysopen") and self.language == "perl":
            self._perl_open(at + 1)
        elif not is_method:
            is_constructor = tokens[at + 1 : at + 3] == ["->", "new"]
            self._perform_call(self._action(name), at + 3 if is_constructor else at + 1)

    def _enter(self, name: str, given: list[Value], depth: int) -> None:
        (parameters, start, end) = self._functions[name]
        outer = self.values
        if given:
            self.values = outer | dict(zip(parameters, given, strict=False))
            self.read(start, end, depth + 1)
            self.values = outer

    def _perform_call(self, action: str, at: int) -> None:
        if not action:
            return
        tokens = self.tokens
        values = self.arguments(at)
        end = self.after_brackets(at)
        cwd = self.shell.cwd
        if action == "open" and any(map(actions.is_writing_flag, tokens[at:end])):
            action = "write"
        if action == "run":
            self._run(values, at, end)
        else:
            self.act(action, values)
        if action == "cd" and tokens[end] in ("{", "do") and self.language == "ruby":
            last = tokens.index("end", end) if "end" in tokens[end : end + 500] else end
            self._folders[self.after_brackets(end, 500) if tokens[end] == "{" else last] = cwd

    def _run(self, values: list[Value], at: int, end: int) -> None:
        cwd = self.shell.cwd
        inside = self.tokens[at:end]
        for option in [place for place, token in enumerate(inside, at) if token in ("cwd", "chdir")]:
            self.shell.cwd = self.shell.path("".join(self.expression(option + 2)[0][:1]))
        if values and " " in "".join(values[0][:1]):
            for line in values[0]:
                self.act("run", [(line,)])
        else:
            self.act("run", values[:2] if "{" in inside else values)
        self.shell.cwd = cwd

    def _perl_open(self, at: int) -> None:
        _, mode, *rest = [*self.arguments(at), NOT_KNOWN, NOT_KNOWN]
        sign = "".join(mode[:1]).lstrip()
        if any(map(actions.is_writing_flag, self.tokens[at : self.after_brackets(at)])):
            self.act("write", [mode])
        elif sign.startswith("|") and sign != "|-":
            self.act("run", [(sign[1:],)])
        elif sign.startswith((">", "+")) and "&" not in sign:
            names = tuple(each.lstrip("+<> ") for each in mode)
            self.act("write", [rest[0] if names[0][:1] in ("", ":") else names])
