"""Follows the flow through a test's body, to learn which checks it makes and what can keep each from counting."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from guards.weakening import skips, tables
from guards.weakening.assertions import Assertions
from guards.weakening.claims import Claims
from guards.weakening.languages import JAVASCRIPT_FAMILY
from guards.weakening.model import CALLS, Check, Gate, Relation, Silence
from guards.weakening.tree import (
    Definitions,
    Kind,
    Link,
    Node,
    chain,
    last_name,
    names_in,
    spelling,
    truth_of,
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
_TIDYING = frozenset({"Cleanup", "addCleanup", "addfinalizer", "onTestFinished"})
_EXITS = frozenset({"os._exit", "process.exit"})
_IS_KNOWN = (Relation.TRUE, Relation.PRESENT)


@dataclass(frozen=True)
class _Place:
    """What holds at one point of a body."""

    gates: tuple[Gate, ...] = ()
    bare_skip: Gate = skips.ALWAYS  # in a branch, a skip with no condition has that of the branch
    silence: Silence | None = None
    is_nested: bool = False  # in a function inside the test
    expects_an_error: bool = False  # pytest's skips are errors too, and are caught there

    def silenced(self, why: Silence) -> _Place:
        return replace(self, silence=self.silence or why)

    def behind(self, gates: list[Gate]) -> _Place:
        return replace(self, gates=(*self.gates, *gates))


class Body:
    def __init__(self, language: str, definitions: Definitions, block: Node, *, throws_to_fail: bool = False) -> None:
        self.checks: list[Check] = []
        self.skips: list[Gate] = []  # those that come before every check
        self.tables: list[tables.Table] = []
        self.loops = 0
        self.variables: set[str] = set()
        self._step = 0
        self._language = language
        self._throws_to_fail = throws_to_fail
        self._definitions = dict(definitions)
        self._claims = Claims(self._definitions)
        self._assertions = Assertions(language, self._claims)
        self._mentions = Counter(names_in(block))
        self._readers: dict[Kind, Callable[[Node, _Place], _Place]] = {
            Kind.BLOCK: self._block,
            Kind.IF: self._if,
            Kind.LOOP: self._loop,
            Kind.WITH: self._with,
            Kind.TRY: self._try,
            Kind.LEAVE: self._leave,
            Kind.ASSIGN: self._assignment,
            Kind.ASSERT: self._assert,
            Kind.FUNCTION: self._function,
            Kind.CALL: self._call,
            Kind.MEMBER: self._call,
            Kind.AWAIT: self._await,
            Kind.BINARY: self._binary,
        }
        self._block(block, _Place())

    def _read(self, node: Node, place: _Place) -> _Place:
        """Takes the checks in `node`, and returns the place after it."""
        if reader := self._readers.get(node.kind):
            return reader(node, place)
        for child in node.children:
            self._read(child, place)
        return place

    def _add(self, checks: list[Check], place: _Place) -> None:
        self.checks += [replace(check, step=self._step, gates=place.gates, silence=place.silence) for check in checks]

    def _count(self) -> int:
        return sum(check.relation is not Relation.CALL for check in self.checks)

    def _block(self, node: Node, place: _Place) -> _Place:
        self._step += 1
        for statement in node.children:
            start = len(self.checks)
            place = self._statement(statement, place)
            if all(check.relation in CALLS for check in self.checks[start:]):
                self._step += 1
        self._step += 1
        return place

    def _statement(self, node: Node, place: _Place) -> _Place:
        if gates := skips.of_statement(node):
            return self._skip(gates, place)
        if self._fails(node, place):
            self._add([Check(Relation.UNREACHED, ())], place)
            return place
        if _ends_the_process(node) and place == _Place():
            return place.silenced(Silence.UNREACHED)
        if node.kind is Kind.OTHER and node.text == "void":
            node = node.first
        call = node.first if node.kind is Kind.AWAIT else node
        if call.kind is not Kind.CALL:
            return self._read(node, place)
        if call is node and self._is_a_promise(call):
            self._call(call, place.silenced(Silence.UNAWAITED), is_statement=True)
        else:
            self._call(call, place, is_statement=True, is_awaited=call is not node)
        return place

    def _fails(self, node: Node, place: _Place) -> bool:
        """A helper or an inner function that throws is most often a stand-in for something that does."""
        is_thrown = node.kind is Kind.THROW and last_name(node.first) != "AssertionError"
        if is_thrown and (place.is_nested or not self._throws_to_fail):
            return False
        return self._assertions.is_failure(node)

    def _skip(self, gates: list[Gate], place: _Place) -> _Place:
        if place.expects_an_error:
            return place
        if not place.is_nested and not place.silence and not self._count():
            self.skips += [gate if gate.condition else place.bare_skip for gate in gates]
            return place
        return place.behind(gates)

    def _is_a_promise(self, call: Node) -> bool:
        if self._language not in (*JAVASCRIPT_FAMILY, "csharp") or "done" in self._mentions:
            return False
        if _has_a_promising_step(chain(call)):
            return True
        if last_name(call) == "setTimeout":
            return not any(re.search("Promise|Timer|tick", name) for name in self._mentions)
        # jest-dom has matchers of the same names as Playwright's, which return nothing.
        if "page" in self._mentions and _OPTIONAL_PROMISES.fullmatch(last_name(call)):
            return True
        return last_name(call) == "forEach" and call.last.has_mark("async")

    def _await(self, node: Node, place: _Place) -> _Place:
        return self._read(node.first, place)

    def _call(self, node: Node, place: _Place, *, is_statement: bool = False, is_awaited: bool = False) -> _Place:
        links = chain(node)
        checks = self._assertions.of(node)
        if is_statement and not checks:
            checks = self._of_plain_call(node, links)
        if is_awaited:
            checks = [_awaited(check) for check in checks]
        self._add(checks, place)
        if not links:
            self._read(node.first, place)
        elif links[0].receiver.children:
            self._read(links[0].receiver, place)
        for link in links:
            self._arguments(link, place.silenced(Silence.SWALLOWED) if _swallows(links, link) else place)
        return place

    def _of_plain_call(self, call: Node, links: list[Link]) -> list[Check]:
        if _QUERIES.match(last_name(call)):
            return [self._claims.check(Relation.UNKNOWN, [call])]
        if links:
            return [replace(self._claims.check(Relation.CALL, [call]), matcher=links[-1].name)]
        return []

    def _arguments(self, link: Link, place: _Place) -> None:
        if link.name in _TIDYING:
            return
        before = len(self.checks)
        for argument in link.arguments:
            self._read(argument, place)
        if link.name == "forEach" and len(self.checks) > before:
            self._repeat(link.receiver)

    def _assert(self, node: Node, place: _Place) -> _Place:
        if not place.expects_an_error:  # there it only holds the code that raises, or comes after it
            self._add(self._claims.of_condition(node.first), place)
        return place

    def _binary(self, node: Node, place: _Place) -> _Place:
        """In `ready && expect(...)` the left side is a condition."""
        self._read(node.first, place)
        if node.text in ("and", "or"):
            self._read(node.last, self._inside(node.first, node.text == "and", place))
        return place

    def _assignment(self, node: Node, place: _Place) -> _Place:
        target, value = node.children
        if gates := skips.of_statement(value):
            return self._skip(gates, place)
        is_unused = target.kind is Kind.NAME and self._mentions[target.text] == 1
        if is_unused and value.kind is Kind.FUNCTION:
            self._read(value, place.silenced(Silence.UNREACHED))
        elif is_unused and value.kind is Kind.CALL and self._is_a_promise(value):
            self._read(value, place.silenced(Silence.UNAWAITED))
        else:
            self._read(value, place)
        for name in _targets(target):
            self.variables.add(name)
            self._definitions[name] = value if target.kind is Kind.NAME else Node(Kind.OTHER, "", (value,))
        return place

    def _function(self, node: Node, place: _Place) -> _Place:
        inside = replace(place, is_nested=True)
        is_local = self._language == "python" and node.text and not node.marks and node.first.first.text == "()"
        if is_local and not self._mentions[node.text]:
            inside = inside.silenced(Silence.UNREACHED)
        self.variables.update(names_in(node.first))
        self._block(node.last, inside)
        return place

    def _leave(self, node: Node, place: _Place) -> _Place:
        for value in node.children:
            if self._assertions.is_failure(value):
                self._statement(value, place)
            elif value.kind is Kind.CALL and (not place.is_nested or _QUERIES.match(last_name(value))):
                self._call(value, place, is_statement=True, is_awaited=True)
            else:
                self._read(value, place)
        return place.silenced(Silence.UNREACHED)

    def _loop(self, node: Node, place: _Place) -> _Place:
        before = len(self.checks)
        self._read(node.first, place)
        is_never = node.first.is_constant("false") or (node.first.kind is Kind.LIST and not node.first.children)
        self._block(node.last, place.silenced(Silence.UNREACHED) if is_never else place)
        if len(self.checks) > before:
            self._repeat(node.first)
        return place

    def _repeat(self, over: Node) -> None:
        self.loops += 1
        self.tables += tables.of_value(over, self._definitions)

    def _with(self, node: Node, place: _Place) -> _Place:
        self._read(node.first, place)
        for manager in node.first.children:
            caught = names_in(*manager.children[1:])
            is_swallowing = last_name(manager) == "suppress" and self._catches_failures(caught)
            if is_swallowing or (last_name(manager) in ("raises", "assertRaises") and caught == ["AssertionError"]):
                self._block(node.last, place.silenced(Silence.SWALLOWED))
                return place
        if any(last_name(manager) in ("raises", "assertRaises") for manager in node.first.children):
            self._block(node.last, replace(place, expects_an_error=True))
            return place
        return self._block(node.last, place)

    def _try(self, node: Node, place: _Place) -> _Place:
        handlers = [each for each in node.children if each.kind is Kind.CATCH]
        is_swallowed = any(map(self._swallows, handlers))
        self._read(node.first, place.silenced(Silence.SWALLOWED) if is_swallowed else place)
        after = place
        for part in node.children[1:]:
            before = self._count()
            self._read(part, place)
            if part in handlers and part.last.first.kind is Kind.LEAVE and self._count() == before:
                after = place.behind([Gate(frozenset({spelling(part.first)}))])
        return after

    def _swallows(self, handler: Node) -> bool:
        if not self._catches_failures(names_in(handler.first)):
            return False
        for node in walk(handler.last):
            if node.kind in (Kind.THROW, Kind.ASSERT) or node.text in _PASSES_FAILURE_ON:
                return False
            if node.kind is Kind.CALL and self._assertions.of(node):
                return False
        return True

    def _catches_failures(self, names: list[str]) -> bool:
        pattern = _CATCHES_FAILURES.get(self._language)
        return pattern is None or not names or any(map(pattern.fullmatch, names))

    def _if(self, node: Node, place: _Place) -> _Place:
        condition, yes, no = node.children
        for failing, other, holds in ((yes, no, False), (no, yes, True)):
            if any(self._fails(statement, place) for statement in failing.children):
                self._add(self._claims.of_condition(condition, holds=holds), place)
                self._block(other, place)
                return place
        if yes.last.kind is Kind.THROW:  # a stand-in or a check, which is as uncertain as a call of a helper
            self._add([self._claims.check(Relation.CALL, [Node(Kind.NAME, "throw"), condition])], place)
        before = self._count()
        self._read(condition, place)
        if self._count() > before:  # Go: if assert.NoError(t, err) { ... }
            self._block(yes, place)
            self._block(no, place)
            return place
        return self._branches(node, place)

    def _branches(self, node: Node, place: _Place) -> _Place:
        condition, yes, no = node.children
        start = len(self.checks)
        asserting = []
        after = place
        for block, holds in ((yes, True), (no, False)):
            before = self._count()
            inside = self._inside(condition, holds, place)
            end = self._block(block, inside)
            asserting.append(self._count() > before)
            if not asserting[-1] and not inside.silence:
                after = self._past(after, inside, end, self._inside(condition, not holds, after))
        if asserting[0] and (asserting[1] or yes.last.kind is Kind.LEAVE):
            self._ungate(start, len(place.gates), condition)
        return after

    def _past(self, after: _Place, inside: _Place, end: _Place, otherwise: _Place) -> _Place:
        """The place after a branch that checks nothing. If it leaves or skips, the rest depends on the other one."""
        if end.silence:
            return otherwise
        if len(end.gates) > len(inside.gates):
            return after.behind([replace(gate, is_skip=end.gates[-1].is_skip) for gate in inside.gates[-1:]])
        return after

    def _ungate(self, start: int, depth: int, condition: Node) -> None:
        """Whichever way the condition goes, something is checked."""
        own = {replace(gate, is_skip=False) for gate in skips.when(condition) + skips.when(condition, holds=False)}
        conditions = {gate.condition for gate in own}
        for at, check in enumerate(self.checks[start:], start):
            inner = tuple(gate for gate in check.gates[depth:] if gate.condition not in conditions)
            self.checks[at] = replace(check, gates=check.gates[:depth] + inner, forks=check.forks | own)

    def _inside(self, condition: Node, holds: bool, place: _Place) -> _Place:
        """The place that is reached only while `condition` is true, or only while it is false."""
        if (truth := truth_of(condition)) is not None:
            return place if truth == holds else place.silenced(Silence.UNREACHED)
        if all(map(self._was_checked, self._claims.of_condition(condition, holds=holds))):
            return place  # it only narrows a type
        gates = [replace(gate, is_skip=False) for gate in skips.when(condition, holds=not holds)]
        [bare_skip] = skips.when(condition, holds=holds)
        return replace(place.behind(gates), bare_skip=bare_skip)

    def _was_checked(self, claim: Check) -> bool:
        return any(
            check == claim
            or (check.operands == claim.operands and check.relation in _IS_KNOWN and claim.relation in _IS_KNOWN)
            or (check.operands == claim.operands and claim.relation is Relation.PART)
            for check in self.checks
        )


def _ends_the_process(node: Node) -> bool:
    return node.kind is Kind.CALL and ".".join(link.name for link in chain(node)) in _EXITS


def _has_a_promising_step(links: list[Link]) -> bool:
    is_supertest = len(links) > 1 and links[-1].name == "expect"
    names = [link.name for link in links]
    return is_supertest or ("expectTypeOf" not in names and any(map(_PROMISES.fullmatch, names)))


def _awaited(check: Check) -> Check:
    """Only for a helper does it matter that the call itself is awaited."""
    if check.relation in (Relation.CALL, Relation.UNKNOWN):
        return replace(check, is_awaited=True)
    return check


def _swallows(links: list[Link], link: Link) -> bool:
    """Kotlin's `runCatching { ... }`, and a promise's `.then(...).catch(() => {})`."""
    if link.name == "runCatching":
        return link is links[-1]
    handlers = links[-1].arguments
    return link.name == "then" and links[-1].name == "catch" and not any(names_in(each.last) for each in handlers)


def _targets(target: Node) -> list[str]:
    if target.kind is Kind.MEMBER:
        return []
    if target.kind is Kind.OTHER and target.first.kind is not Kind.NAME:
        return []
    return [node.text for node in walk(target) if node.kind is Kind.NAME]
