"""A parser for the part of PowerShell that agents write: pipelines, expressions, branches, loops and functions."""

from __future__ import annotations

import re
from enum import StrEnum, auto
from functools import cache
from typing import NamedTuple

from guards.shell import syntax
from guards.shell.syntax import ShellSyntaxError


class PsKind(StrEnum):
    """What a node is, and which of its fields count."""

    TEXT = auto()  # `text`
    TEMPLATE = auto()  # a string or a bare word; children are its pieces
    VARIABLE = auto()  # `text` is the name
    ARRAY = auto()  # `a, b`, and the statements of (), $(), @() or a body
    TABLE = auto()  # children: key, value, key, value ...
    BLOCK = auto()  # children: the parameters, each an assignment of its default, and the body
    TYPE = auto()  # `text` is the lower-case name, without `system.`
    MEMBER = auto()  # `text` is its name; children: the owner, and for a method the arguments
    OPERATOR = auto()  # `text`; one child or two. A cast has the type as its second
    ASSIGNMENT = auto()  # `text` is the operator; children: target, value
    COMMAND = auto()  # children: its name and arguments
    PARAMETER = auto()  # `text` is the name; a child for `-Name:value`
    SPLAT = auto()  # `@name`
    REDIRECTION = auto()  # `text` is the operator; children: command, target
    PIPELINE = auto()
    IF = auto()  # children: test, body, and what runs otherwise. Also `while` and `for`, for their first iteration
    FOREACH = auto()  # `text` is the variable; children: items, body
    FUNCTION = auto()  # `text` is its name; the child is its block
    JUMP = auto()  # `text` is exit, return, throw, break or continue; a child for its value


class PsNode(NamedTuple):
    kind: PsKind
    text: str = ""
    children: tuple[PsNode, ...] = ()


class UnclosedQuoteError(ShellSyntaxError):
    """PowerShell runs none of the code."""


MAX_STEPS = 200_000
NOTHING = PsNode(PsKind.ARRAY)
_BLANKS = r"(?:[ \t\r]+|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*)*+"
_LINE_BREAKS = rf"(?:{_BLANKS}\n)*+{_BLANKS}"
_VARIABLE = r"\$(?:\{([^}]{1,200})\}|(\w+(?::\w+)?|[?^$]))"
_TYPE = r"\[([\w.]+)(?:\[[\w.,\[\] ]{0,200}\]|\([^\]]{0,200}\))?\]"
_END_OF_COMMAND = r"(?=[;|&)}\n]|\Z)"
_END_OF_WORD = r"\s;|&(){},<>"
_REDIRECTION = r"[1-6*]?>(?:&[12]|>)?"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": ""}
# From the loosest binding to the tightest.
_OPERATORS = (
    r"-(?:and|or|xor)\b",
    r"-(?!(?:and|or|xor|f)\b)[a-z]+\b|\?\?",
    r"[-+](?![-+=a-z])",
    r"[*/%](?![=>])",
    r"-f\b|\.\.",
)


def parse(code: str) -> tuple[PsNode, bool]:
    """Return the statements up to the first that is not understood, and whether that is all of them."""
    syntax.check_size(code)
    parser = PowerShellParser(code.replace("\0", "${?}"))
    statements: list[PsNode] = []
    try:
        while parser.has_statement():
            statements.append(parser.statement())
        return _array(statements), parser.accept(r"\Z") is not None
    except UnclosedQuoteError:
        return NOTHING, False
    except ShellSyntaxError:
        return _array(statements), False


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL | re.IGNORECASE)


def _array(items: list[PsNode]) -> PsNode:
    return PsNode(PsKind.ARRAY, children=tuple(items))


def _variable(found: re.Match[str]) -> PsNode:
    return PsNode(PsKind.VARIABLE, re.sub(r"(?i)^(?:script|global|local):", "", found[1] or found[2]))


class PowerShellParser:
    def __init__(self, code: str, depth: int = 0) -> None:
        self._code = code
        self._at = 0
        self._depth = depth
        self._steps_left = MAX_STEPS

    def accept(self, pattern: str, blanks: str = _BLANKS) -> re.Match[str] | None:
        """Consume `pattern` if it comes next after `blanks`."""
        self._steps_left -= 1
        if self._steps_left < 0:
            raise ShellSyntaxError("the rest is left to the after-check")
        skipped = _compile(blanks).match(self._code, self._at)
        found = skipped and _compile(pattern).match(self._code, skipped.end())
        if found:
            self._at = found.end()
        return found

    def _expect(self, pattern: str) -> re.Match[str]:
        if found := self.accept(pattern, _LINE_BREAKS):
            return found
        raise ShellSyntaxError(f"{pattern} is missing")

    def _descend(self) -> None:
        self._depth += 1
        syntax.check_depth(self._depth)

    def has_statement(self) -> bool:
        self.accept(rf"(?:{_BLANKS}(?:[;\n]|&&))*+{_BLANKS}", "")
        return not self.accept(r"(?=[)}]|\Z)")

    def _statements(self, closer: str) -> PsNode:
        found = []
        while self.has_statement():
            found.append(self.statement())
        self._expect(closer)
        return _array(found)

    def _condition(self) -> PsNode:
        self._expect(r"\(")
        return self._statements(r"\)")

    def _body(self) -> PsNode:
        self._expect(r"\{")
        return self._statements(r"\}")

    def _continues_with(self, keyword: str) -> bool:
        return self.accept(rf"{keyword}(?![\w-])", _LINE_BREAKS) is not None

    def statement(self) -> PsNode:
        self._descend()
        keyword = self.accept(r"(if|while|for|foreach|switch)(?=\s*\()|(try|do)(?=\s*\{)|(function)\s")
        if keyword:
            node: PsNode = getattr(self, "_" + keyword[keyword.lastindex or 0].lower())()
        elif jump := self.accept(r"(exit|return|throw|break|continue)(?![\w.-])"):
            node = PsNode(PsKind.JUMP, jump[1].lower(), () if self.accept(_END_OF_COMMAND) else (self._pipeline(),))
        else:
            node = self._pipeline()
        if self.accept(r"\|\|"):  # like a `catch`, it runs only if something goes wrong
            self.has_statement()
            self.statement()
        self._depth -= 1
        return node

    def _if(self) -> PsNode:
        test, body = self._condition(), self._body()
        otherwise = NOTHING
        if self._continues_with("elseif"):
            self._descend()
            otherwise = self._if()
            self._depth -= 1
        elif self._continues_with("else"):
            otherwise = self._body()
        return PsNode(PsKind.IF, children=(test, body, otherwise))

    def _while(self) -> PsNode:
        test = self._condition()
        return PsNode(PsKind.IF, children=(test, _once(self._body()), NOTHING))

    def _for(self) -> PsNode:
        start, test, *_ = (*self._condition().children, NOTHING, NOTHING)
        return _array([start, PsNode(PsKind.IF, children=(test, _once(self._body()), NOTHING))])

    def _do(self) -> PsNode:
        body = self._body()
        self._expect("(?:while|until)")
        self._condition()
        return _once(body)

    def _foreach(self) -> PsNode:
        self._expect(r"\(")
        variable = _variable(self._expect(_VARIABLE))
        self._expect("in")
        return PsNode(PsKind.FOREACH, variable.text, (self._statements(r"\)"), self._body()))

    def _switch(self) -> PsNode:
        """Parse a `switch`, whose arms are left to the after-check."""
        self._condition()
        self._expect(r"\{")
        while self.has_statement():
            self._argument()
            self._body()
        self._expect(r"\}")
        return NOTHING

    def _try(self) -> PsNode:
        body = self._body()
        while self._continues_with("catch"):
            self.accept(r"[^{]*")
            self._body()
        return _array([body, self._body()]) if self._continues_with("finally") else body

    def _function(self) -> PsNode:
        name = self._expect(r"([\w:-]+)")[1]
        parameters = self._parameters() if self.accept(r"\(") else NOTHING
        self._expect(r"\{")
        return PsNode(PsKind.FUNCTION, name, (self._block(parameters),))

    def _block(self, parameters: PsNode = NOTHING) -> PsNode:
        if self._continues_with(r"(?:\[CmdletBinding\(\)\]\s*)?param"):
            self._expect(r"\(")
            parameters = self._parameters()
        return PsNode(PsKind.BLOCK, children=(parameters, self._statements(r"\}")))

    def _parameters(self) -> PsNode:
        found = []
        while not self.accept(r"[\s,]*\)"):
            self.accept(rf"[\s,]*(?:{_TYPE}\s*)*")
            name = _variable(self._expect(_VARIABLE))
            default = self._expression(allows_commas=False) if self.accept("=") else NOTHING
            found.append(PsNode(PsKind.ASSIGNMENT, "=", (name, default)))
        return _array(found)

    def _pipeline(self) -> PsNode:
        stages = [self._stage()]
        while self.accept(rf"\|(?!\|){_LINE_BREAKS}", _LINE_BREAKS):
            stages.append(self._stage())
        self.accept(r"&(?=[ \t]*(?:[;\n]|\Z))")  # a background job
        return PsNode(PsKind.PIPELINE, children=tuple(stages)) if stages[1:] else stages[0]

    def _stage(self) -> PsNode:
        redirections: list[tuple[str, PsNode]] = []
        if self.accept(r"&|\.(?=\s)|(?=[^\W\d]|[./\\~%?]|\d+[a-z])"):
            words = []
            while self._redirections(redirections) or not self.accept(_END_OF_COMMAND):
                if not self.accept(_END_OF_COMMAND):
                    words.append(self._parameter_or_argument())
            node = PsNode(PsKind.COMMAND, children=tuple(words))
        else:
            node = self._expression()
            if operator := self.accept(rf"([-+*/]?=){_LINE_BREAKS}"):
                return PsNode(PsKind.ASSIGNMENT, operator[1], (node, self.statement()))
            self._redirections(redirections)
        for sign, target in redirections[:10]:
            node = PsNode(PsKind.REDIRECTION, sign, (node, target))
        return node

    def _redirections(self, found: list[tuple[str, PsNode]]) -> bool:
        """Add the redirections that come next to `found`, and return whether there were any."""
        is_found = False
        while operator := self.accept(f"({_REDIRECTION})"):
            is_found = True
            if "&" not in operator[1]:
                found.append((operator[1], self._argument()))
        return is_found

    def _parameter_or_argument(self) -> PsNode:
        if parameter := self.accept(rf"-([a-z][\w-]*+)(?:(:)|(?=[{_END_OF_WORD}]|\Z))"):
            return PsNode(PsKind.PARAMETER, parameter[1], (self._arguments(),) if parameter[2] else ())
        if splat := self.accept(rf"@(\w+)(?=[{_END_OF_WORD}]|\Z)"):
            return PsNode(PsKind.SPLAT, splat[1])
        return self._arguments()

    def _arguments(self) -> PsNode:
        items = [self._argument()]
        while self.accept("," + _LINE_BREAKS):
            items.append(self._argument())
        return _array(items) if items[1:] else items[0]

    def _argument(self) -> PsNode:
        """Parse one word of a command: a value, bare text, or a mixture such as `$dir/a.txt`."""
        self.accept("")  # the blanks before it
        is_bracketed = self.accept(r"(?=@?[({])")
        pieces = [self._operand()] if self.accept(r"(?=[({'\"]|@[({'\"]|\$[\w({])") else []
        while not is_bracketed:
            if self.accept(r"(?=['\"])", ""):
                pieces.append(self._primary())
            elif piece := self._template_piece(rf"[^{_END_OF_WORD}'\"`$]+"):
                pieces.append(piece)
            else:
                break
        if not pieces:
            raise ShellSyntaxError("an argument is missing")
        return PsNode(PsKind.TEMPLATE, children=tuple(pieces)) if pieces[1:] else pieces[0]

    def _template_piece(self, plain: str) -> PsNode | None:
        if variable := self.accept(_VARIABLE, ""):
            return _variable(variable)
        if self.accept(r"\$\(", ""):
            return self._statements(r"\)")
        if escape := self.accept(r"`([^\r\n])", ""):
            return PsNode(PsKind.TEXT, _ESCAPES.get(escape[1], escape[1]))
        text = self.accept(rf"{plain}|\$", "")
        return PsNode(PsKind.TEXT, text[0]) if text else None

    def _template(self, plain: str) -> PsNode:
        pieces = []
        while piece := self._template_piece(plain):
            pieces.append(PsNode(PsKind.TEXT, '"') if piece.text == '""' else piece)
        return PsNode(PsKind.TEMPLATE, children=tuple(pieces))

    def _expression(self, level: int = 0, allows_commas: bool = True) -> PsNode:
        if level == len(_OPERATORS):
            items = [self._unary()]
            while allows_commas and self.accept("," + _LINE_BREAKS):
                items.append(self._unary())
            return _array(items) if items[1:] else items[0]
        depth = self._depth
        node = self._expression(level + 1, allows_commas)
        while operator := self.accept(f"({_OPERATORS[level]}){_LINE_BREAKS}"):
            self._descend()
            node = PsNode(PsKind.OPERATOR, operator[1].lower(), (node, self._expression(level + 1, allows_commas)))
        self._depth = depth
        return node

    def _unary(self) -> PsNode:
        self._descend()
        if operator := self.accept(r"(!|-not\b|-join\b|-split\b|[-+,])"):
            node = PsNode(PsKind.OPERATOR, operator[1].lower(), (self._unary(),))
        else:
            node = self._operand()
            if node.kind is PsKind.TYPE and self.accept(r"(?=[$@('\"\[\d])"):
                node = PsNode(PsKind.OPERATOR, "-as", (self._unary(), node))
            elif step := self.accept(r"([-+])\1"):
                node = PsNode(PsKind.ASSIGNMENT, step[1] + "=", (node, PsNode(PsKind.TEXT, "1")))
        self._depth -= 1
        return node

    def _operand(self) -> PsNode:
        """Parse a value with the members and indexes that follow it."""
        depth = self._depth
        node = self._primary()
        while True:
            if member := self.accept(r"(?:\.|::)(\w+)(\()?", ""):
                arguments = (self._method_arguments(),) if member[2] else ()
                node = PsNode(PsKind.MEMBER, member[1].lower(), (node, *arguments))
            elif node.kind is not PsKind.TYPE and self.accept(r"\[", ""):
                node = PsNode(PsKind.OPERATOR, "[]", (node, self._index()))
            else:
                self._depth = depth
                return node
            self._descend()

    def _index(self) -> PsNode:
        index = self._expression()
        self._expect(r"\]")
        return index

    def _method_arguments(self) -> PsNode:
        found = []
        while not self.accept(r"\s*\)"):
            self.accept(",?" + _LINE_BREAKS)
            found.append(self._expression(allows_commas=False))
        return _array(found)

    def _primary(self) -> PsNode:
        if self.accept(r"[$@]?\("):
            return self._statements(r"\)")
        if self.accept(r"@\{"):
            return self._table()
        if self.accept(r"\{"):
            return self._block()
        if variable := self.accept(_VARIABLE):
            return _variable(variable)
        if name := self.accept(_TYPE):
            return PsNode(PsKind.TYPE, name[1].lower().removeprefix("system."))
        if number := self.accept(r"(\d+(?:\.\d+)?\w*)"):
            return PsNode(PsKind.TEXT, number[1])
        return self._string()

    def _string(self) -> PsNode:
        if here := self.accept(r"""@(['"])[ \t\r]*\n(.*?)\r?\n?(?<=\n)\1@"""):
            if here[1] == "'":
                return PsNode(PsKind.TEXT, here[2])
            return PowerShellParser(here[2], self._depth)._template(r"[^`$]+|`")
        if single := self.accept(r"'((?:[^']|'')*+)'"):
            return PsNode(PsKind.TEXT, single[1].replace("''", "'"))
        if self.accept('"'):
            node = self._template(r'[^"`$]+|""|`')
            if self.accept('"', ""):
                return node
        elif not self.accept(r"@?['\"]"):
            raise ShellSyntaxError("a value is missing")
        raise UnclosedQuoteError

    def _table(self) -> PsNode:
        found = []
        while self.has_statement():
            name = self.accept(r"([\w-]+)")
            found.append(PsNode(PsKind.TEXT, name[1]) if name else self._unary())
            self._expect("=")
            found.append(self.statement())
        self._expect(r"\}")
        return PsNode(PsKind.TABLE, children=tuple(found))


def _once(body: PsNode) -> PsNode:
    """Make a loop of one iteration, which a `break` can leave."""
    return PsNode(PsKind.FOREACH, children=(PsNode(PsKind.TEXT), body))
