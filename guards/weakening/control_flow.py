"""Follows the control flow of a test's body, to find its checks and what can keep each from failing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from guards.parsing.languages import JAVASCRIPT_FAMILY
from guards.weakening import skips, tables
from guards.weakening.assertions import AssertionReader
from guards.weakening.check_builder import CheckBuilder
from guards.weakening.model import CALL_RELATIONS, Bypass, Check, DisabledReason, Relation
from guards.weakening.syntax_tree import (
    ChainLink,
    Definitions,
    NodeKind,
    SyntaxNode,
    canonical_text,
    chain,
    constant_truth,
    last_name,
    names_in,
    walk,
)

# What a handler must name to catch a failed assertion. In JavaScript every handler does.
_CATCHES_FAILURES = {
    "python": re.compile("AssertionError|(?:Base)?Exception"),
    "php": re.compile("Throwable|Exception|AssertionFailedError|ExpectationFailedException"),
    "java": re.compile(r"Throwable|Error|Assertion\w*Error"),
    "kotlin": re.compile(r"Throwable|Error|Assertion\w*Error"),
    "csharp": re.compile(r"(?:Assert\w*|Xunit)?Exception"),
}
_PASSES_FAILURE_ON = frozenset("fail Fail reject done".split())
# Steps of a call that make it return a promise: Jest's, Node's, chai's, Testing Library's, Playwright's and xUnit's.
_PROMISES = re.compile(
    r"resolves|rejects|doesNotReject|poll|eventually|rejectedWith|expectAsync|then|waitFor|toPass|step|\w*Throw\w*Async"
    r"|throwsAsync|toHave(?:Text|URL|Title|Count|CSS|Id|Screenshot)|toContainText|toBe(?:Hidden|Attached|Editable)"
)
_OPTIONAL_PROMISES = re.compile(r"toBe(?:Visible|Checked|Enabled|Disabled)|toHave(?:Value|Attribute|Class)")
_QUERIES = re.compile(r"(?:get|find)(?:All)?By(?:Text|Role|TestId|LabelText)$")  # Testing Library's fail on no match
_CLEANUP_CALLS = frozenset({"Cleanup", "addCleanup", "addfinalizer", "onTestFinished"})
_COPY = re.compile(r"^(?:list|dict|tuple|copy|deepcopy|structuredClone)\.\((.*)\)$")  # in canonical text
_EXITS = frozenset({"os._exit", "process.exit"})
_TRUTHY = (Relation.TRUE, Relation.PRESENT)


@dataclass(frozen=True)
class _FlowState:
    """The conditions that apply at one point of a body."""

    bypasses: tuple[Bypass, ...] = ()
    bare_skip: Bypass = skips.ALWAYS  # in a branch, a skip with no condition has that of the branch
    disabled_reason: DisabledReason | None = None
    is_nested: bool = False  # in a function inside the test
    expects_an_error: bool = False  # pytest's skips are errors too, and are caught there

    def disabled(self, why: DisabledReason) -> _FlowState:
        return replace(self, disabled_reason=self.disabled_reason or why)

    def with_bypasses(self, bypasses: list[Bypass]) -> _FlowState:
        return replace(self, bypasses=(*self.bypasses, *bypasses))


class BodyAnalysis:
    """The checks, skips, tables and variables of one function body."""

    def __init__(
        self, language: str, definitions: Definitions, block: SyntaxNode, *, throws_to_fail: bool = False
    ) -> None:
        self.checks: list[Check] = []
        self.skips: list[Bypass] = []  # those that come before every check
        self.tables: list[tables.CaseTable] = []
        self.loops = 0
        self.variables: set[str] = set()
        self._step = 0
        self._recent_values: dict[str, str] = {}  # the code behind each variable, until the test does something else
        self._language = language
        self._throws_to_fail = throws_to_fail
        self._definitions = dict(definitions)
        self._builder = CheckBuilder(self._definitions)
        self._assertions = AssertionReader(language, self._builder)
        self._mentions = Counter(names_in(block))
        self._readers: dict[NodeKind, Callable[[SyntaxNode, _FlowState], _FlowState]] = {
            NodeKind.BLOCK: self._block,
            NodeKind.IF: self._if,
            NodeKind.LOOP: self._loop,
            NodeKind.WITH: self._with,
            NodeKind.TRY: self._try,
            NodeKind.LEAVE: self._leave,
            NodeKind.ASSIGN: self._assignment,
            NodeKind.ASSERT: self._assert,
            NodeKind.FUNCTION: self._function,
            NodeKind.CALL: self._call,
            NodeKind.MEMBER: self._call,
            NodeKind.AWAIT: self._await,
            NodeKind.BINARY: self._binary,
        }
        self._block(block, _FlowState())

    def _read(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        """Collect the checks in `node`, and return the state after it."""
        if reader := self._readers.get(node.kind):
            return reader(node, state)
        for child in node.children:
            self._read(child, state)
        return state

    def _add(self, checks: list[Check], state: _FlowState) -> None:
        for check in checks:
            if check.relation is Relation.CALL:
                self._recent_values.clear()
            values = set(map(self._code_behind, check.operands))
            check = replace(check, step=self._step, is_circular=len(check.operands) == 2 and len(values) == 1)
            self.checks.append(replace(check, bypasses=state.bypasses, disabled_reason=state.disabled_reason))

    def _code_behind(self, expression: str) -> str:
        original = _COPY.sub(r"\1", expression).removesuffix(".copy().()")
        return self._recent_values.get(original, original)

    def _remember_value(self, target: SyntaxNode, value: SyntaxNode) -> None:
        if [each.text for each in target.children[1:]] in (["_"], ["err"]):  # Go's result with an error
            target = target.first
        code = self._code_behind(canonical_text(value))
        has_a_call = any(node.kind is NodeKind.CALL for node in walk(value))
        if target.kind is not NodeKind.NAME or (has_a_call and code not in self._recent_values.values()):
            self._recent_values.clear()
        if target.kind is NodeKind.NAME and names_in(value):
            self._recent_values[target.text] = code

    def _assertion_count(self) -> int:
        return sum(check.relation is not Relation.CALL for check in self.checks)

    def _block(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        self._step += 1
        for statement in node.children:
            start = len(self.checks)
            state = self._statement(statement, state)
            if all(check.relation in CALL_RELATIONS for check in self.checks[start:]):
                self._step += 1
        self._step += 1
        return state

    def _statement(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        if bypasses := skips.from_statement(node):
            return self._skip(bypasses, state)
        if self._fails(node, state):
            self._add([Check(Relation.UNREACHED, ())], state)
            return state
        if _ends_the_process(node) and state == _FlowState():
            return state.disabled(DisabledReason.UNREACHED)
        if node.kind is NodeKind.OTHER and node.text == "void":
            node = node.first
        call = node.first if node.kind is NodeKind.AWAIT else node
        if call.kind is not NodeKind.CALL:
            return self._read(node, state)
        if call is node and self._is_a_promise(call):
            self._call(call, state.disabled(DisabledReason.UNAWAITED), is_statement=True)
        else:
            self._call(call, state, is_statement=True, is_awaited=call is not node)
        return state

    def _fails(self, node: SyntaxNode, state: _FlowState) -> bool:
        """Return whether a statement fails the test. A helper or an inner function that throws is usually a stub."""
        is_thrown = node.kind is NodeKind.THROW and last_name(node.first) != "AssertionError"
        if is_thrown and (state.is_nested or not self._throws_to_fail):
            return False
        return self._assertions.is_failure(node)

    def _skip(self, bypasses: list[Bypass], state: _FlowState) -> _FlowState:
        if state.expects_an_error:
            return state
        if not state.is_nested and not state.disabled_reason and not self._assertion_count():
            self.skips += [bypass if bypass.condition else state.bare_skip for bypass in bypasses]
            return state
        return state.with_bypasses(bypasses)

    def _is_a_promise(self, call: SyntaxNode) -> bool:
        if self._language not in (*JAVASCRIPT_FAMILY, "csharp") or "done" in self._mentions:
            return False
        if _has_async_link(chain(call)):
            return True
        if last_name(call) == "setTimeout":
            return not any(re.search("Promise|Timer|tick", name) for name in self._mentions)
        # jest-dom has matchers of the same names as Playwright's, which return nothing.
        if "page" in self._mentions and _OPTIONAL_PROMISES.fullmatch(last_name(call)):
            return True
        return last_name(call) == "forEach" and call.last.has_decorator("async")

    def _await(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        return self._read(node.first, state)

    def _call(
        self, node: SyntaxNode, state: _FlowState, *, is_statement: bool = False, is_awaited: bool = False
    ) -> _FlowState:
        links = chain(node)
        checks = self._assertions.checks_in(node)
        if is_statement and not checks:
            checks = self._from_plain_call(node, links)
        if is_awaited:
            checks = [_awaited(check) for check in checks]
        self._add(checks, state)
        if not links:
            self._read(node.first, state)
        elif links[0].receiver.children:
            self._read(links[0].receiver, state)
        for link in links:
            self._arguments(link, state.disabled(DisabledReason.SWALLOWED) if _chain_swallows(links, link) else state)
        return state

    def _from_plain_call(self, call: SyntaxNode, links: list[ChainLink]) -> list[Check]:
        if _QUERIES.match(last_name(call)):
            return [self._builder.check(Relation.UNKNOWN, [call])]
        if links:
            return [replace(self._builder.check(Relation.CALL, [call]), matcher=links[-1].name)]
        return []

    def _arguments(self, link: ChainLink, state: _FlowState) -> None:
        if link.name in _CLEANUP_CALLS:
            return
        before = len(self.checks)
        for argument in link.arguments:
            self._read(argument, state)
        if link.name == "forEach" and len(self.checks) > before:
            self._repeat(link.receiver)

    def _assert(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        if not state.expects_an_error:  # there it only holds the code that raises, or comes after it
            self._add(self._builder.from_condition(node.first), state)
        return state

    def _binary(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        """Read both sides. In `ready && expect(...)` the left one is a condition."""
        self._read(node.first, state)
        if node.text in ("and", "or"):
            self._read(node.last, self._in_branch(node.first, node.text == "and", state))
        return state

    def _assignment(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        target, value = node.children
        if bypasses := skips.from_statement(value):
            return self._skip(bypasses, state)
        is_unused = target.kind is NodeKind.NAME and self._mentions[target.text] == 1
        if is_unused and value.kind is NodeKind.FUNCTION:
            self._read(value, state.disabled(DisabledReason.UNREACHED))
        elif is_unused and value.kind is NodeKind.CALL and self._is_a_promise(value):
            self._read(value, state.disabled(DisabledReason.UNAWAITED))
        else:
            self._read(value, state)
        self._remember_value(target, value)
        if target.kind is not NodeKind.NAME:  # each name gets an unknown part of the value
            value = SyntaxNode(NodeKind.OTHER, "", (value,))
        for name in _targets(target):
            self.variables.add(name)
            self._definitions[name] = value
        return state

    def _function(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        inside = replace(state, is_nested=True)
        is_local = self._language == "python" and node.text and not node.decorators and node.first.first.text == "()"
        if is_local and not self._mentions[node.text]:
            inside = inside.disabled(DisabledReason.UNREACHED)
        self.variables.update(names_in(node.first))
        self._block(node.last, inside)
        return state

    def _leave(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        for value in node.children:
            if self._assertions.is_failure(value):
                self._statement(value, state)
            elif value.kind is NodeKind.CALL and (not state.is_nested or _QUERIES.match(last_name(value))):
                self._call(value, state, is_statement=True, is_awaited=True)
            else:
                self._read(value, state)
        return state.disabled(DisabledReason.UNREACHED)

    def _loop(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        before = len(self.checks)
        self._read(node.first, state)
        is_never = node.first.is_constant("false") or (node.first.kind is NodeKind.LIST and not node.first.children)
        inside = state.disabled(DisabledReason.UNREACHED) if is_never else state
        if last_name(node.first) == "slice" and not tables.from_value(node.first, self._definitions):
            inside = inside.with_bypasses([Bypass(frozenset({canonical_text(node.first)}))])  # for the other items
        self._block(node.last, inside)
        if len(self.checks) > before:
            self._repeat(node.first)
        return state

    def _repeat(self, over: SyntaxNode) -> None:
        self.loops += 1
        self.tables += tables.from_value(over, self._definitions)

    def _with(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        self._read(node.first, state)
        for manager in node.first.children:
            caught = names_in(*manager.children[1:])
            is_swallowing = last_name(manager) == "suppress" and self._catches_failures(caught)
            if is_swallowing or (last_name(manager) in ("raises", "assertRaises") and caught == ["AssertionError"]):
                self._block(node.last, state.disabled(DisabledReason.SWALLOWED))
                return state
        if any(last_name(manager) in ("raises", "assertRaises") for manager in node.first.children):
            self._block(node.last, replace(state, expects_an_error=True))
            return state
        return self._block(node.last, state)

    def _try(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        """Read `try`. A handler may swallow a failure, or bypass the remaining checks by a skip or a `return`."""
        inside = after = state
        for handler in filter(self._lets_the_test_pass, node.children):
            is_skip = any(map(skips.from_statement, walk(handler.last)))
            bypass = Bypass(frozenset({canonical_text(handler.first)}), is_skip=is_skip)
            if self._catches_failures(names_in(handler.first)):
                inside = inside.disabled(DisabledReason.SWALLOWED)
            if is_skip or handler.last.last.kind is NodeKind.LEAVE:
                inside = inside.with_bypasses([bypass])
                after = after.with_bypasses([bypass])
        self._read(node.first, inside)
        for part in node.children[1:]:
            on_error = Bypass(frozenset({canonical_text(part.first)}), is_skip=True)
            self._read(part, replace(state, bare_skip=on_error) if part.kind is NodeKind.CATCH else state)
        return after

    def _lets_the_test_pass(self, handler: SyntaxNode) -> bool:
        if handler.kind is not NodeKind.CATCH:
            return False
        for node in walk(handler.last):
            is_failure = node.kind in (NodeKind.THROW, NodeKind.ASSERT) or node.text in _PASSES_FAILURE_ON
            if is_failure and not skips.from_statement(node):
                return False
            if node.kind is NodeKind.CALL and self._assertions.checks_in(node):
                return False
        return True

    def _catches_failures(self, names: list[str]) -> bool:
        pattern = _CATCHES_FAILURES.get(self._language)
        return pattern is None or not names or any(map(pattern.fullmatch, names))

    def _if(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        condition, yes, no = node.children
        for failing, other, holds in ((yes, no, False), (no, yes, True)):
            if any(self._fails(statement, state) for statement in failing.children):
                self._add(self._builder.from_condition(condition, holds=holds), state)
                self._block(other, state)
                return state
        if yes.last.kind is NodeKind.THROW:  # a stub or a check, which is as uncertain as a call of a helper
            self._add([self._builder.check(Relation.CALL, [SyntaxNode(NodeKind.NAME, "throw"), condition])], state)
        before = self._assertion_count()
        self._read(condition, state)
        if self._assertion_count() > before:  # Go: if assert.NoError(t, err) { ... }
            self._block(yes, state)
            self._block(no, state)
            return state
        return self._branches(node, state)

    def _branches(self, node: SyntaxNode, state: _FlowState) -> _FlowState:
        condition, yes, no = node.children
        start = len(self.checks)
        asserting = []
        after = state
        for block, holds in ((yes, True), (no, False)):
            before = self._assertion_count()
            inside = self._in_branch(condition, holds, state)
            end = self._block(block, inside)
            asserting.append(self._assertion_count() > before)
            if not asserting[-1] and not inside.disabled_reason:
                after = self._after_branch(after, inside, end, self._in_branch(condition, not holds, after))
        if asserting[0] and (asserting[1] or yes.last.kind is NodeKind.LEAVE):
            self._drop_bypass(start, len(state.bypasses), condition)
        return after

    def _after_branch(
        self, after: _FlowState, inside: _FlowState, end: _FlowState, otherwise: _FlowState
    ) -> _FlowState:
        """Return the state after a branch without checks. If it exits or skips, the rest depends on the other one."""
        if end.disabled_reason:
            return otherwise
        if len(end.bypasses) > len(inside.bypasses):
            return after.with_bypasses(
                [replace(bypass, is_skip=end.bypasses[-1].is_skip) for bypass in inside.bypasses[-1:]]
            )
        return after

    def _drop_bypass(self, start: int, depth: int, condition: SyntaxNode) -> None:
        """Stop treating `condition` as a bypass, because both of its branches check something."""
        own = {replace(bypass, is_skip=False) for bypass in skips.when(condition) + skips.when(condition, holds=False)}
        conditions = {bypass.condition for bypass in own}
        for at, check in enumerate(self.checks[start:], start):
            inner = tuple(bypass for bypass in check.bypasses[depth:] if bypass.condition not in conditions)
            self.checks[at] = replace(
                check, bypasses=check.bypasses[:depth] + inner, branch_conditions=check.branch_conditions | own
            )

    def _in_branch(self, condition: SyntaxNode, holds: bool, state: _FlowState) -> _FlowState:
        """Return the state of the branch that runs while `condition` has the value `holds`."""
        if (truth := constant_truth(condition)) is not None:
            return state if truth == holds else state.disabled(DisabledReason.UNREACHED)
        if all(map(self._was_checked, self._builder.from_condition(condition, holds=holds))):
            return state  # it only narrows a type
        bypasses = [replace(bypass, is_skip=False) for bypass in skips.when(condition, holds=not holds)]
        [bare_skip] = skips.when(condition, holds=holds)
        return replace(state.with_bypasses(bypasses), bare_skip=bare_skip)

    def _was_checked(self, claim: Check) -> bool:
        return any(
            check == claim
            or (check.operands == claim.operands and check.relation in _TRUTHY and claim.relation in _TRUTHY)
            or (check.operands == claim.operands and claim.relation is Relation.PART)
            for check in self.checks
        )


def _ends_the_process(node: SyntaxNode) -> bool:
    return node.kind is NodeKind.CALL and ".".join(link.name for link in chain(node)) in _EXITS


def _has_async_link(links: list[ChainLink]) -> bool:
    is_supertest = len(links) > 1 and links[-1].name == "expect"
    names = [link.name for link in links]
    return is_supertest or ("expectTypeOf" not in names and any(map(_PROMISES.fullmatch, names)))


def _awaited(check: Check) -> Check:
    """Mark the call of a helper as awaited. For other checks it makes no difference."""
    if check.relation in (Relation.CALL, Relation.UNKNOWN):
        return replace(check, is_awaited=True)
    return check


def _chain_swallows(links: list[ChainLink], link: ChainLink) -> bool:
    """Return whether `link` is Kotlin's `runCatching { ... }`, or the `then` of `.then(...).catch(() => {})`."""
    if link.name == "runCatching":
        return link is links[-1]
    handlers = links[-1].arguments
    return link.name == "then" and links[-1].name == "catch" and not any(names_in(each.last) for each in handlers)


def _targets(target: SyntaxNode) -> list[str]:
    if target.kind is NodeKind.MEMBER:
        return []
    if target.kind is NodeKind.OTHER and target.first.kind is not NodeKind.NAME:
        return []
    return [node.text for node in walk(target) if node.kind is NodeKind.NAME]
