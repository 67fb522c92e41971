"""Walks lists, branches and loops the way bash would run them. Where a branch is not certain, it takes both."""

from __future__ import annotations

import os

from guards.core.wildcards import fits
from guards.shell import expansion, redirections
from guards.shell.effects import UNKNOWN
from guards.shell.machine import Machine, read
from guards.shell.syntax import TEXT, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Saved, Stream, Variables

_QUESTIONS = ("test", "[", "grep", "egrep", "fgrep", "rg", "cmp", "diff")


class Flow(Machine):
    """`run` hands each node to the method that is named for its kind."""

    jobs = 0  # in the background, and able to write
    # For each loop that runs: the variables before it, its own variable, and how all its items begin.
    turns: list[tuple[Variables, list[str], str]] = []
    leaving = ""  # exit, return, break or continue

    def _simple(self, node: Node, stdin: Stream) -> Stream:
        raise NotImplementedError

    def run(self, node: Node, stdin: Stream) -> Stream:
        self.budget -= 1
        if self.budget < 0:
            return self._unknown(node, stdin)
        if node.kind == "simple":
            return self._simple(node, stdin)
        stdin, targets = redirections.opened(self, node, stdin)
        return redirections.deliver(self, getattr(self, "_" + node.kind)(node, stdin), targets)

    def _unknown(self, node: Node, stdin: Stream) -> Stream:
        self.effects.hidden_writes = self.has_run_unknown = True
        self.status = None
        return UNKNOWN

    def _pass_over(self, node: Node) -> None:
        """The forecast that `node` does not run may be wrong, so the after-check must look."""
        self.effects.is_doubtful |= node.kind != "simple" or bool(node.redirects) or not _only_speaks(node)

    def _come_back(self, saved: Saved) -> None:
        self.restore(saved)
        self.leaving = ""

    def _subshell(self, node: Node, stdin: Stream) -> Stream:
        saved, by, self.by = self.save(), self.by, None
        output = self._with_traps(node.children[0], stdin)
        self._come_back(saved)
        self.by = by
        return output

    def _with_traps(self, node: Node, stdin: Stream) -> Stream:
        """A whole shell, at whose end its traps run."""
        outer, self.traps = self.traps, []
        output = self.run(node, stdin)
        for code in self.traps[:20]:
            self.leaving = ""
            self.script(code, UNKNOWN, [])
        self.traps = outer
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
                self._pass_over(child)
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
        for operator, before, child in zip(node.labels, node.children, node.children[1:], strict=False):
            if self.leaving or self.status == (operator == "||"):
                self._pass_over(child)
                continue
            is_sure &= self.status is not None
            if self.status is None and _is_a_question(before):
                self._forget_the_turn()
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

    def _forget_the_turn(self) -> None:
        """A loop that picks among its files by a test that we cannot decide may leave the owned ones alone."""
        for before, names, shared in self.turns:
            for name in [name for name, value in self.variables.items() if before.get(name) is not value]:
                self.variables[name] = (shared if name in names else "") + UNKNOWN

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
        self.status = self.status if _is_a_question(node) else None
        return stdin

    def _if(self, node: Node, stdin: Stream) -> Stream:
        open_branches, children = [], node.children
        self._pass_over(node)
        for test, body in zip(children[::2], children[1::2], strict=False):
            self.run(test, stdin)
            if self.status is None:
                self._forget_the_turn()
            open_branches += [body] if self.status is not False else []
            if self.status:
                break
        else:
            open_branches.append(children[-1] if len(children) % 2 else Node("list"))
        return self.run(open_branches[0], stdin) if len(open_branches) == 1 else self._perhaps(open_branches, stdin)

    def _case(self, node: Node, stdin: Stream) -> Stream:
        subject = expansion.joined(self, node.words[0])
        self._pass_over(node)
        for arm in node.children:
            patterns = [expansion.joined(self, word, as_pattern=True) for word in arm.words]
            if UNKNOWN in subject + "".join(patterns) or len(subject) > 1000:
                return self._perhaps([*(each.children[0] for each in node.children), Node("list")], stdin)
            if any(fits(pattern, subject) for pattern in patterns):
                return self.run(arm.children[0], stdin)
        return ""

    def _for(self, node: Node, stdin: Stream) -> Stream:
        items = (self.values("@") or []) if "@" in node.labels else expansion.arguments(self, node.words)
        outputs, outer = [], self.turns
        self.turns = [*outer, (dict(self.variables), node.labels[:1], _shared_start(items))] if items[1:] else outer
        self.effects.is_doubtful |= not items
        for item in items:
            self.assign(node.labels[0], item)
            outputs.append(self.run(node.children[0], stdin))
            if self._ends_loop():
                break
        self.turns = outer
        return _together(outputs)

    def _ends_loop(self) -> bool:
        leaving = self.leaving
        self.leaving = "" if leaving in ("break", "continue") else leaving
        return leaving not in ("", "continue") or self.budget < 0

    def _while(self, node: Node, stdin: Stream) -> Stream:
        test, body = node.children
        self._pass_over(node)
        text = read(stdin) if _reads_a_line(test) else UNKNOWN
        if UNKNOWN in text:
            self.run(test, UNKNOWN)
            return "" if self.status == (node.kind == "until") else self._perhaps([body, Node("list")], stdin)
        outputs, outer, lines = [], self.turns, text.removesuffix("\n").split("\n") if text else []
        self.turns = [*outer, (dict(self.variables), [], "")] if lines[1:] else outer
        self.note_listing(lines)
        for line in lines:
            self.run(test, line + "\n")
            outputs.append(self.run(body, UNKNOWN))
            if self._ends_loop():
                break
        self.status, self.turns = None, outer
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


def _together(outputs: list[Stream]) -> Stream:
    if all(isinstance(each, str) for each in outputs):
        return "".join(map(read, outputs)) if sum(len(read(each)) for each in outputs) < 1 << 20 else UNKNOWN
    return lambda: "".join(map(read, outputs[:1000])) + UNKNOWN * (len(outputs) > 1000)


def _is_a_question(node: Node) -> bool:
    """Whether it is run for its exit code. Any other command is expected to succeed."""
    while node.kind in ("pipe", "not", "group", "subshell", "list") and node.children:
        node = node.children[-1]
    return node.kind == "test" or (node.kind == "simple" and any(word.source in _QUESTIONS for word in node.words[:1]))


def _shared_start(items: list[str]) -> str:
    return os.path.commonprefix(items).partition(UNKNOWN)[0]


def _only_speaks(node: Node) -> bool:
    is_literal = all(kind == TEXT for word in node.words for kind, _, _ in word.parts)
    return is_literal and not node.assignments and node.words[0].source in ("echo", "true", "exit", ":")


def _reads_a_line(test: Node) -> bool:
    while test.children:
        test = test.children[0]
    return bool(test.words) and test.words[0].source == "read"
