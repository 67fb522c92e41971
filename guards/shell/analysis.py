"""The imagined shell: it runs scripts, simple commands and functions, and gathers their effects."""

from __future__ import annotations

import sys

from guards.shell import disk as disks
from guards.shell import expansion, programs, redirections
from guards.shell.effects import UNKNOWN, Effects
from guards.shell.flow import Flow
from guards.shell.machine import read
from guards.shell.parser import parse
from guards.shell.syntax import Node, assigned_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from guards.shell.machine import Stream

_DECLARATIONS = ("export", "declare", "local", "readonly", "typeset")


def analyse(command: str, cwd: str, environ: Mapping[str, str]) -> Effects:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 6000))  # a hundred levels take a dozen frames each
    shell = Shell(cwd, environ)
    shell.budget += len(command)
    shell.script(command)
    shell.effects.directories = list(dict.fromkeys(shell.effects.directories))[:50]
    shell.effects.background |= shell.jobs > 0
    return shell.effects


class Shell(Flow):
    depth = 0

    def script(self, text: str, stdin: Stream = UNKNOWN, arguments: list[str] | None = None) -> Stream:
        self.budget -= len(text) // 20
        if self.budget < 0:
            return self._unknown(Node("unknown"), stdin)
        node, is_whole = parse(text.replace(UNKNOWN, "${?}"), self.depth)
        saved, by, self.by = self.save(), self.by, None
        if arguments is not None:
            self.variables |= {"0": "".join(arguments[:1]), "@": arguments[1:]}
        self.depth += 1
        output = self._with_traps(node, stdin) if arguments is not None or self.depth == 1 else self.run(node, stdin)
        if not is_whole or UNKNOWN in text:
            self._unknown(node, stdin)
        self.depth, self.by = self.depth - 1, by
        if arguments is not None:
            self._come_back(saved)
        return output

    def program(self, argv: list[str], stdin: Stream = UNKNOWN, cwd: str | None = "") -> Stream:
        self.budget -= 1 + len(argv) // 20
        if not argv or self.budget < 0 or self.depth > 150:
            return self._unknown(Node("unknown"), stdin) if argv else ""
        before, by, self.depth = self.cwd, self.by, self.depth + 1
        self.cwd = before if cwd == "" else cwd
        output = programs.run(self, argv, stdin)
        self.cwd, self.by, self.depth = before, by, self.depth - 1
        return output

    def output_of(self, node: Node) -> str:
        body = node.children[0] if len(node.children) == 1 else node
        if body.kind == "simple" and not body.words and [each.operator for each in body.redirects] == ["<"]:
            return self.text(expansion.joined(self, body.redirects[0].target))
        return read(self._subshell(Node("subshell", [node]), UNKNOWN))

    def process_file(self, node: Node) -> str:
        name = f"/dev/fd/{63 + len(self.disk.planned)}"
        self.disk.planned[name] = disks.FILE, self.output_of(node) if len(self.disk.planned) < 2000 else UNKNOWN
        return name

    def _simple(self, node: Node, stdin: Stream) -> Stream:
        words, self.by = node.words, None
        if words and words[0].source in _DECLARATIONS:
            if words[0].source in ("local", "declare", "typeset") and self.locals:
                names = [assigned_name(word.source) or word.source for word in words[1:]]
                self.locals[-1] = {name: self.variables.get(name, UNKNOWN) for name in names} | self.locals[-1]
            for word in [word for word in words if assigned_name(word.source)]:
                expansion.assign(self, word)
            words = [word for word in words if not assigned_name(word.source)]
        argv = expansion.arguments(self, words)
        stdin, targets = redirections.opened(self, node, stdin)
        names = [assigned_name(word.source) for word in node.assignments]
        before = {name: self.variables.get(name) for name in names}
        for word in node.assignments:
            expansion.assign(self, word)
        self.status = None
        output = self._call(argv, stdin) if argv else ""
        for name, value in before.items() if argv else ():
            self.variables = (
                {**self.variables, name: value}
                if value is not None
                else {key: each for key, each in self.variables.items() if key != name}
            )
        return redirections.deliver(self, output, targets)

    def _call(self, argv: list[str], stdin: Stream) -> Stream:
        from guards.shell import builtins

        if argv[0] not in self.functions:
            handler = builtins.HANDLERS.get(argv[0])
            return (handler(self, argv, stdin) or "") if handler else self.program(argv, stdin)
        if self.depth > 20:
            return self._unknown(Node("unknown"), stdin)
        outer, self.variables["@"], self.depth = self.variables["@"], argv[1:], self.depth + 1
        self.locals.append({})
        output = self.run(self.functions[argv[0]], stdin)
        self.variables |= self.locals.pop()
        self.variables["@"], self.depth = outer, self.depth - 1
        self.leaving = "" if self.leaving == "return" else self.leaving
        return output
