"""Walks a command's tree the way bash would run it. Where a branch is not certain, it takes both."""

from __future__ import annotations

import sys

from guards.core.wildcards import fits
from guards.shell import disk as disks
from guards.shell import expansion, programs
from guards.shell.effects import UNKNOWN, Effects
from guards.shell.machine import Machine, read
from guards.shell.parser import parse
from guards.shell.syntax import ARRAY, TEXT, Node, Word, assigned_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from guards.shell.machine import Saved, Stream

_DECLARATIONS = ("export", "declare", "local", "readonly", "typeset")


def analyse(command: str, cwd: str, environ: Mapping[str, str]) -> Effects:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 6000))  # a hundred levels take a dozen frames each
    shell = Shell(cwd, environ)
    shell.budget += len(command)
    shell.script(command)
    shell.effects.directories = list(dict.fromkeys(shell.effects.directories))[:50]
    shell.effects.background |= shell.jobs > 0
    return shell.effects


class Shell(Machine):
    budget = 20_000  # steps, so that loops and recursion end
    depth = 0
    jobs = 0  # in the background, and able to write
    leaving = ""  # exit, return, break or continue

    def script(self, text: str, stdin: Stream = UNKNOWN, arguments: list[str] | None = None) -> Stream:
        self.budget -= len(text) // 20
        if self.budget < 0:
            return self._unknown(Node("unknown"), stdin)
        node, is_whole = parse(text.replace(UNKNOWN, "${?}"), self.depth)
        saved, by, self.by = self.save(), self.by, None
        if arguments is not None:
            self.variables |= {"0": "".join(arguments[:1]), "@": arguments[1:]}
        self.depth += 1
        output = self.run(node, stdin)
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

    def run(self, node: Node, stdin: Stream) -> Stream:
        self.budget -= 1
        if self.budget < 0:
            return self._unknown(node, stdin)
        if node.kind == "simple":
            return self._simple(node, stdin)
        stdin, targets = self._redirections(node, stdin)
        return self._deliver(getattr(self, "_" + node.kind)(node, stdin), targets)

    def _unknown(self, node: Node, stdin: Stream) -> Stream:
        self.effects.hidden_writes = self.has_run_unknown = True
        self.status = None
        return UNKNOWN

    def _come_back(self, saved: Saved) -> None:
        self.restore(saved)
        self.leaving = ""

    def _subshell(self, node: Node, stdin: Stream) -> Stream:
        saved, by, self.by = self.save(), self.by, None
        output = self.run(node.children[0], stdin)
        self._come_back(saved)
        self.by = by
        return output

    def _group(self, node: Node, stdin: Stream) -> Stream:
        return self.run(node.children[0], stdin)

    def _not(self, node: Node, stdin: Stream) -> Stream:
        output = self.run(node.children[0], stdin)
        self.status = None if self.status is None else not self.status
        return output

    def _list(self, node: Node, stdin: Stream) -> Stream:
        outputs = []
        for child, label in zip(node.children, node.labels, strict=False):
            if self.leaving:
                break
            if label[0] == "&":
                commands, writes = len(self.effects.commands), len(self.effects.writes)
                outputs.append(self._subshell(Node("subshell", [child]), UNKNOWN))
                started = self.effects.commands[commands:]
                self.jobs += (
                    len(self.effects.writes) > writes
                    or self.effects.hidden_writes
                    or any(each.opaque or each.argv[0] == "git" for each in started)
                )
                self.status = True
            else:
                outputs.append(self.run(child, stdin))
        return _together(outputs)

    def _chain(self, node: Node, stdin: Stream) -> Stream:
        outputs, is_sure = [self.run(node.children[0], stdin)], True
        for operator, child in zip(node.labels, node.children[1:], strict=True):
            if self.leaving or self.status == (operator == "||"):
                continue
            is_sure &= self.status is not None
            if self.status is None and operator == "||":
                self._perhaps([child], stdin, keeps_state=False)
                outputs.append(
                    UNKNOWN if child.kind == "simple" and child.words[:1] and child.words[0].source == "echo" else ""
                )
                self.status = None
            else:
                was_sure = self.status is not None
                outputs.append(self.run(child, stdin))
                self.status = self.status if was_sure or self.status is False else None
                self.leaving = self.leaving if is_sure else ""
        return _together(outputs)

    def _perhaps(self, branches: list[Node], stdin: Stream, keeps_state: bool = True) -> Stream:
        """One of `branches` runs. What they leave different is no longer known."""
        before, ends = self.save(), []
        for branch in branches:
            self.run(branch, stdin)
            ends += [self.save()] if keeps_state and not self.leaving else []
            self._come_back(before)
        if ends:
            names = {name for variables, _, _ in ends for name in variables}
            first, cwd, _ = ends[0]
            self.variables = {
                name: first[name] if all(end[0].get(name) == first.get(name, 0) for end in ends) else UNKNOWN
                for name in names
            }
            self.cwd = cwd if all(end[1] == cwd for end in ends) else None
        self.status = None
        return UNKNOWN

    def _pipe(self, node: Node, stdin: Stream) -> Stream:
        for number, stage in enumerate(node.children, 1):
            stdin = self._subshell(Node("subshell", [stage]), UNKNOWN if number % 50 == 0 else stdin)
        self.status = None
        return stdin

    def _if(self, node: Node, stdin: Stream) -> Stream:
        open_branches, children = [], node.children
        for test, body in zip(children[::2], children[1::2], strict=False):
            self.run(test, stdin)
            open_branches += [body] if self.status is not False else []
            if self.status:
                break
        else:
            open_branches.append(children[-1] if len(children) % 2 else Node("list"))
        return self.run(open_branches[0], stdin) if len(open_branches) == 1 else self._perhaps(open_branches, stdin)

    def _case(self, node: Node, stdin: Stream) -> Stream:
        subject = expansion.joined(self, node.words[0])
        for arm in node.children:
            patterns = [expansion.joined(self, word, as_pattern=True) for word in arm.words]
            if UNKNOWN in subject + "".join(patterns) or len(subject) > 1000:
                return self._perhaps([*(each.children[0] for each in node.children), Node("list")], stdin)
            if any(fits(pattern, subject) for pattern in patterns):
                return self.run(arm.children[0], stdin)
        return ""

    def _for(self, node: Node, stdin: Stream) -> Stream:
        items = (self.values("@") or []) if "@" in node.labels else self._arguments(node.words)
        outputs = []
        for item in items:
            self.assign(node.labels[0], item)
            outputs.append(self.run(node.children[0], stdin))
            if self._ends_loop():
                break
        return _together(outputs)

    def _ends_loop(self) -> bool:
        leaving = self.leaving
        self.leaving = "" if leaving in ("break", "continue") else leaving
        return leaving not in ("", "continue") or self.budget < 0

    def _while(self, node: Node, stdin: Stream) -> Stream:
        test, body = node.children
        text = read(stdin) if _reads_a_line(test) else UNKNOWN
        if UNKNOWN in text:
            self.run(test, UNKNOWN)
            return "" if self.status == (node.kind == "until") else self._perhaps([body, Node("list")], stdin)
        outputs = []
        for line in text.removesuffix("\n").split("\n") if text else ():
            self.run(test, line + "\n")
            outputs.append(self.run(body, UNKNOWN))
            if self._ends_loop():
                break
        self.status = None
        return _together(outputs)

    _until = _while

    def _function(self, node: Node, stdin: Stream) -> Stream:
        self.functions[node.labels[0]] = node.children[0]
        return ""

    def _test(self, node: Node, stdin: Stream) -> Stream:
        from guards.shell import builtins

        words = [expansion.joined(self, word) for word in node.words]
        self.status = builtins.test(self, words, has_patterns=True) if node.labels else None
        return ""

    def _arguments(self, words: list[Word]) -> list[str]:
        found: list[str] = []
        for word in words:
            found += expansion.fields(self, word) if self.budget >= 0 else [UNKNOWN]
            self.budget -= ("{" in word.source) * min(len(found), 50)
        return found

    def _assign(self, word: Word) -> None:
        name, (_, first, _) = assigned_name(word.source), word.parts[0]
        target, _, start = first.partition("=")
        rest, old = Word([*([(TEXT, start, False)] if start else []), *word.parts[1:]], ""), self.values(name + "[@]")
        if rest.parts and rest.parts[0][0] == ARRAY:
            self.assign(name, (old or []) * target.endswith("+") + self._arguments(rest.parts[0][1]))
        else:
            value = "".join(old or ()) * target.endswith("+") + expansion.joined(self, rest)
            self.assign(name, UNKNOWN if "[" in target else value)

    def _simple(self, node: Node, stdin: Stream) -> Stream:
        words, self.by = node.words, None
        if words and words[0].source in _DECLARATIONS:
            for word in [word for word in words if assigned_name(word.source)]:
                self._assign(word)
            words = [word for word in words if not assigned_name(word.source)]
        argv = self._arguments(words)
        stdin, targets = self._redirections(node, stdin)
        names = [assigned_name(word.source) for word in node.assignments]
        before = {name: self.variables.get(name) for name in names}
        for word in node.assignments:
            self._assign(word)
        self.status = None
        output = self._call(argv, stdin) if argv else ""
        for name, value in before.items() if argv else ():
            self.variables = (
                {**self.variables, name: value}
                if value is not None
                else {key: each for key, each in self.variables.items() if key != name}
            )
        return self._deliver(output, targets)

    def _call(self, argv: list[str], stdin: Stream) -> Stream:
        from guards.shell import builtins

        if argv[0] not in self.functions:
            handler = builtins.HANDLERS.get(argv[0])
            return (handler(self, argv, stdin) or "") if handler else self.program(argv, stdin)
        if self.depth > 20:
            return self._unknown(Node("unknown"), stdin)
        outer, self.variables["@"], self.depth = self.variables["@"], argv[1:], self.depth + 1
        output = self.run(self.functions[argv[0]], stdin)
        self.variables["@"], self.depth = outer, self.depth - 1
        self.leaving = "" if self.leaving == "return" else self.leaving
        return output

    def _redirections(self, node: Node, stdin: Stream) -> tuple[Stream, list[tuple[str, str, bool, str | None]]]:
        """The new input, and (file, operator, is it stdout?, directory) for each output."""
        targets: list[tuple[str, str, bool, str | None]] = []
        for redirect in node.redirects:
            operator, is_input = redirect.operator, redirect.number in ("", "0")
            if operator.startswith("<<"):
                text = (
                    expansion.joined(self, redirect.target) + "\n"
                    if operator == "<<<"
                    else expansion.joined(self, redirect.body)
                )
                stdin = text if is_input else stdin
                continue
            names = expansion.fields(self, redirect.target)
            name = names[0] if len(names) == 1 else ""
            if operator == "<":
                self.note_read(name)
                stdin = _later(self, self.path(name)) if is_input else stdin
            elif operator == "<&" or (
                operator == ">&" and (name.removesuffix("-").isdigit() or name in ("-", UNKNOWN))
            ):
                targets += [("", operator, True, None)] if operator == ">&" and redirect.number in ("", "1") else []
            elif name:
                targets.append((name, operator, redirect.number in ("", "1") and operator != "<>", self.cwd))
        return stdin, targets

    def _deliver(self, output: Stream, targets: list[tuple[str, str, bool, str | None]]) -> Stream:
        cwd, by, self.by = self.cwd, self.by, None
        for name, operator, is_stdout, self.cwd in targets:
            if name and not name.startswith("/dev/"):
                text = output if is_stdout and isinstance(output, str) else UNKNOWN
                self.write(name, f"the redirection {operator}", text=text, appends=operator.endswith(">>"))
        self.cwd, self.by = cwd, by
        return "" if any(is_stdout for _, _, is_stdout, _ in targets) else output


def _later(shell: Machine, path: str | None) -> Stream:
    return lambda: shell.disk.text(path) if path else UNKNOWN


def _together(outputs: list[Stream]) -> Stream:
    if all(isinstance(each, str) for each in outputs):
        return "".join(map(read, outputs)) if sum(len(read(each)) for each in outputs) < 1 << 20 else UNKNOWN
    return lambda: "".join(map(read, outputs[:1000])) + UNKNOWN * (len(outputs) > 1000)


def _reads_a_line(test: Node) -> bool:
    while test.children:
        test = test.children[0]
    return bool(test.words) and test.words[0].source == "read"
