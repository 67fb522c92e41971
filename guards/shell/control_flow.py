"""Simulates lists, pipes, branches and loops. When a condition cannot be predicted, it follows both branches."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from guards.core.wildcards import wildcard_match
from guards.parsing.options import word_at
from guards.shell import conditions, expansion, redirections
from guards.shell.effects import UNKNOWN
from guards.shell.state import SavedState, Shell, Stream, Variables, read
from guards.shell.syntax import CommandKind, ShellNode

_CONDITION_PROGRAMS = ("test", "[", "grep", "egrep", "fgrep", "rg", "cmp", "diff")
_ENCLOSING = (CommandKind.PIPE, CommandKind.NOT, CommandKind.GROUP, CommandKind.SUBSHELL, CommandKind.LIST)


class _Loop(NamedTuple):
    variables_before: Variables
    variable: str = ""
    common_prefix: str = ""  # of all its items


class ControlFlow(Shell):
    """Runs compound commands. `run` dispatches each node to the method named after its kind."""

    def __init__(self, cwd: str, environ: Mapping[str, str]) -> None:
        super().__init__(cwd, environ)
        self._loops: list[_Loop] = []  # the enclosing loops with more than one iteration

    def _simple(self, node: ShellNode, stdin: Stream) -> Stream:
        raise NotImplementedError

    def _call_function(self, body: ShellNode, arguments: list[str], stdin: Stream) -> Stream:
        raise NotImplementedError

    def run(self, node: ShellNode, stdin: Stream) -> Stream:
        self.steps_left -= 1
        if self.steps_left < 0:
            return self.give_up()
        if node.kind is CommandKind.SIMPLE:
            return self._simple(node, stdin)
        stdin, targets = redirections.resolve(self, node, stdin)
        output = getattr(self, "_" + node.kind)(node, stdin)
        return redirections.write_output(self, output, targets)

    def give_up(self) -> Stream:
        """Record that code runs whose effects cannot be predicted."""
        self.effects.hidden_writes = True
        self.has_unknown_files = True
        self.status = None
        return UNKNOWN

    def _unknown(self, node: ShellNode, stdin: Stream) -> Stream:
        return self.give_up()

    def _skip(self, node: ShellNode) -> None:
        """Skip a node that should not run, and request the after-check in case that prediction is wrong."""
        if not _is_plain_message(node):
            self.effects.needs_after_check = True

    def _leave_subshell(self, saved: SavedState) -> None:
        self.restore(saved)
        self.pending_jump = ""

    def _subshell(self, node: ShellNode, stdin: Stream) -> Stream:
        return self._run_in_subshell(node.children[0], stdin)

    def _run_in_subshell(self, node: ShellNode, stdin: Stream) -> Stream:
        saved = self.save()
        caller = self.current_command
        self.current_command = None
        output = self._with_traps(node, stdin)
        self._leave_subshell(saved)
        self.current_command = caller
        return output

    def _with_traps(self, node: ShellNode, stdin: Stream) -> Stream:
        """Run a node as a whole shell, and then the traps that it set."""
        outer = self.traps
        self.traps = []
        output = self.run(node, stdin)
        for code in self.traps[:20]:
            self.pending_jump = ""
            self.run_script(code, UNKNOWN, [])
        self.traps = outer
        return output

    def _group(self, node: ShellNode, stdin: Stream) -> Stream:
        return self.run(node.children[0], stdin)

    def _not(self, node: ShellNode, stdin: Stream) -> Stream:
        output = self.run(node.children[0], stdin)
        self.status = conditions.negated(self.status)
        return output

    def _list(self, node: ShellNode, stdin: Stream) -> Stream:
        outputs = []
        for child, label in zip(node.children, node.labels, strict=False):
            if self.pending_jump:
                self._skip(child)
            elif label.startswith("&"):
                outputs.append(self._in_background(child))
            else:
                outputs.append(self.run(child, stdin))
        return _concatenate(outputs)

    def _in_background(self, node: ShellNode) -> Stream:
        command_count = len(self.effects.commands)
        write_count = len(self.effects.writes)
        output = self._run_in_subshell(node, UNKNOWN)
        may_write = any(each.opaque or each.argv[0] == "git" for each in self.effects.commands[command_count:])
        if may_write or len(self.effects.writes) > write_count or self.effects.hidden_writes:
            self.background_jobs += 1
        self.status = True
        return output

    def _chain(self, node: ShellNode, stdin: Stream) -> Stream:
        outputs = [self.run(node.children[0], stdin)]
        doubts = self.uncertain_depth
        is_certain = True
        for operator, before, child in zip(node.labels, node.children, node.children[1:], strict=False):
            if self.pending_jump or self.status == (operator == "||"):
                self._skip(child)
                continue
            if self.status is None:
                is_certain = False
                outputs.append(self._after_unknown_status(before, operator, child, stdin))
            else:
                outputs.append(self.run(child, stdin))
            if not is_certain:
                self.pending_jump = ""
        self.uncertain_depth = doubts
        return _concatenate(outputs)

    def _after_unknown_status(self, before: ShellNode, operator: str, node: ShellNode, stdin: Stream) -> Stream:
        if _is_condition(before):
            self._forget_loop_variables()
            self.uncertain_depth += 1
        if operator == "||":
            self._run_alternatives([node], stdin, keeps_state=False)
            return UNKNOWN if node.program == "echo" else ""
        output = self.run(node, stdin)
        if self.status:
            self.status = None
        return output

    def _forget_loop_variables(self) -> None:
        """Make the enclosing loops' variables unknown: an unpredictable test may filter out the owned files."""
        for loop in self._loops:
            for name, value in self.variables.items():
                if loop.variables_before.get(name) is not value:
                    self.variables[name] = loop.common_prefix + UNKNOWN if name == loop.variable else UNKNOWN

    def _run_alternatives(self, branches: list[ShellNode], stdin: Stream, keeps_state: bool = True) -> Stream:
        """Run each possible branch. Variables on which the branches disagree become unknown."""
        before = self.save()
        ends = []
        self.uncertain_depth += 1
        for branch in branches:
            self.run(branch, stdin)
            if keeps_state and not self.pending_jump:
                ends.append(self.save())
            self._leave_subshell(before)
        self.uncertain_depth -= 1
        if ends:
            self.variables = _merge_variables(ends)
            self.cwd = ends[0].cwd if len({end.cwd for end in ends}) == 1 else None
        self.status = None
        return UNKNOWN

    def _pipe(self, node: ShellNode, stdin: Stream) -> Stream:
        for number, stage in enumerate(node.children, 1):
            if number % 50 == 0:  # each stage reads the one before it by a call
                stdin = UNKNOWN
            is_in_this_shell = self.is_zsh and stage is node.children[-1]
            stdin = self.run(stage, stdin) if is_in_this_shell else self._run_in_subshell(stage, stdin)
        if not _is_condition(node):
            self.status = None
        return stdin

    def _if(self, node: ShellNode, stdin: Stream) -> Stream:
        open_branches = []
        children = node.children
        self._skip(node)
        for test, body in zip(children[::2], children[1::2], strict=False):
            self.run(test, stdin)
            if self.status is None:
                self._forget_loop_variables()
            if self.status is not False:
                open_branches.append(body)
            if self.status:
                break
        else:
            has_else = len(children) % 2 == 1
            open_branches.append(children[-1] if has_else else ShellNode(CommandKind.LIST))
        if len(open_branches) == 1:
            return self.run(open_branches[0], stdin)
        return self._run_alternatives(open_branches, stdin)

    def _case(self, node: ShellNode, stdin: Stream) -> Stream:
        subject = expansion.expand_string(self, node.words[0])
        self._skip(node)
        outputs = []
        falls_through = False
        for arm in node.children:
            patterns = [expansion.expand_string(self, word, as_pattern=True) for word in arm.words]
            if UNKNOWN in subject + "".join(patterns) or len(subject) > 1000:
                return self._run_alternatives(
                    [*(each.children[0] for each in node.children), ShellNode(CommandKind.LIST)], stdin
                )
            if falls_through or any(wildcard_match(pattern, subject) for pattern in patterns):
                outputs.append(self.run(arm.children[0], stdin))
                falls_through = arm.labels == [";&"]
                if arm.labels[0] in (";;", ""):
                    break
        return _concatenate(outputs)

    def _for(self, node: ShellNode, stdin: Stream) -> Stream:
        variables = [label for label in node.labels if label != "@"] or ["_"]
        items = (self.values("@") or []) if "@" in node.labels else expansion.expand_words(self, node.words)
        outputs = []
        outer = self._loops
        if len(items) > 1:
            common_prefix = os.path.commonprefix(items).partition(UNKNOWN)[0]
            self._loops = [*outer, _Loop(dict(self.variables), variables[0], common_prefix)]
        if not items:
            self._skip(node)
        for start in range(0, len(items), len(variables)):
            for at, variable in enumerate(variables, start):
                self.assign(variable, word_at(items, at))
            outputs.append(self.run(node.children[0], stdin))
            if self._ends_loop():
                break
        self._loops = outer
        return _concatenate(outputs)

    def _ends_loop(self) -> bool:
        leaving = self.pending_jump
        if leaving in ("break", "continue"):
            self.pending_jump = ""
        return leaving not in ("", "continue") or self.steps_left < 0

    def _while(self, node: ShellNode, stdin: Stream) -> Stream:
        test, body = node.children
        self._skip(node)
        text = read(stdin) if _reads_a_line(test) else UNKNOWN
        if UNKNOWN not in text:
            return self._for_each_line(test, body, text.removesuffix("\n").split("\n") if text else [])
        self.run(test, UNKNOWN)
        if self.status == (node.kind is CommandKind.UNTIL):
            return ""
        return self._run_alternatives([body, ShellNode(CommandKind.LIST)], stdin)

    _until = _while

    def _for_each_line(self, test: ShellNode, body: ShellNode, lines: list[str]) -> Stream:
        outputs = []
        outer = self._loops
        if len(lines) > 1:
            self._loops = [*outer, _Loop(dict(self.variables))]
        self.record_listing(lines)
        for line in lines:
            self.run(test, line + "\n")
            outputs.append(self.run(body, UNKNOWN))
            if self._ends_loop():
                break
        self.status = None
        self._loops = outer
        return _concatenate(outputs)

    def _function(self, node: ShellNode, stdin: Stream) -> Stream:
        name = node.labels[0]
        if not name:
            return self._call_function(node.children[0], expansion.expand_words(self, node.words), stdin)
        self.functions[name] = node.children[0]
        self._skip(node)  # the shell calls some names by itself, such as `chpwd`
        return ""

    def _test(self, node: ShellNode, stdin: Stream) -> Stream:
        words = [expansion.expand_string(self, word) for word in node.words]
        self.status = conditions.evaluate(self, words, has_patterns=True) if node.labels else None
        return ""


def _merge_variables(ends: list[SavedState]) -> Variables:
    agreed: Variables = {}
    for end in ends:
        for name, value in end.variables.items():
            is_same = all(other.variables.get(name) == value for other in ends)
            agreed[name] = ends[0].variables[name] if is_same else UNKNOWN
    return agreed


def _concatenate(outputs: list[Stream]) -> Stream:
    texts = [each for each in outputs if isinstance(each, str)]
    if len(texts) == len(outputs):
        return "".join(texts) if sum(map(len, texts)) < 1 << 20 else UNKNOWN
    if len(outputs) > 1000:
        outputs = [*outputs[:1000], UNKNOWN]
    return lambda: "".join(map(read, outputs))


def _is_condition(node: ShellNode) -> bool:
    """Whether a command is run for its exit code. Any other command is assumed to succeed."""
    while node.kind in _ENCLOSING and node.children:
        node = node.children[-1]
    return node.kind is CommandKind.TEST or node.program in _CONDITION_PROGRAMS


def _is_plain_message(node: ShellNode) -> bool:
    if node.program not in ("echo", "true", "exit", ":") or node.redirects or node.assignments:
        return False
    return all(word.is_plain for word in node.words)


def _reads_a_line(test: ShellNode) -> bool:
    while test.children:
        test = test.children[0]
    return test.program == "read"
