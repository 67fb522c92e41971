"""Recognises the assertion calls of each framework."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from guards.parsing.languages import JAVASCRIPT_FAMILY
from guards.weakening import matchers
from guards.weakening.check_builder import CheckBuilder
from guards.weakening.model import Check, Relation
from guards.weakening.syntax_tree import EMPTY_NODE, ChainLink, NodeKind, SyntaxNode, chain, last_name, positional

_FLUENT_STARTS = frozenset(
    """expect Expect expectAsync expectTypeOf assertThat assertThatCode assertThatThrownBy assertThatExceptionOfType
    assert_that That""".split()
)
_NON_MATCHERS = frozenset("as describedAs withFailMessage withContext because Because extracting isThrownBy".split())
_ASSERTS = re.compile(
    r"_?(?:debug_)?assert(?!All$|Softly$|ion)|Assert[A-Z]|expectException|(?:no_)?(?:fn|re_)match_line"
    r"|should(?:Not)?Throw|expect[A-Z_]"
)
_SHOULD = re.compile(r"[sS]hould(?:$|(?:Not)?(?:Be|Have|Contain|Equal|Match|Start|End|Throw))")
_ASSERTING_OBJECT = re.compile(r"assert|require|Require|\w*Assert|Assertions")
_NO_ASSERTIONS = frozenset("New Ignore Inconclusive Skip Multiple Pass".split())
_FRAMEWORK_RECEIVERS = frozenset("self this static cls pytest np numpy testing tm Assert Assertions assert".split())
_AVA = frozenset("is not true false truthy falsy ok notOk equal same deepEqual like regex throws throwsAsync".split())
_GO_FAILURES = frozenset("Error Errorf Fatal Fatalf Fail FailNow Failf".split())
_GO_TESTING = re.compile(r"[tbf]|tb|tt|[ts]\d|st|T|assert|require|s|suite")
_MESSAGE_FIRST = ("java",)  # JUnit 4


@dataclass(frozen=True)
class AssertionReader:
    language: str
    builder: CheckBuilder

    def checks_in(self, node: SyntaxNode) -> list[Check]:
        """Return the checks that an expression makes, without those inside its arguments."""
        links = chain(node)
        for at, link in enumerate(links):
            if self._starts_fluent_chain(links, at):
                return self._fluent(link, links[at + 1 :])
            if _SHOULD.match(link.name) and link.receiver is not EMPTY_NODE:
                return self._matched(link.receiver, links[at + (link.name.lower() == "should") :])
        return [check for at in range(len(links)) for check in self._classic(links, at)]

    def is_failure(self, node: SyntaxNode) -> bool:
        """Return whether a statement fails the test whenever it runs."""
        if node.kind is NodeKind.THROW:
            return self.language != "python" or "Assertion" in last_name(node.first)
        if node.kind is NodeKind.ASSERT:
            return node.first.is_constant("false") or node.first.text == "0"
        return node.kind is NodeKind.CALL and self._is_a_failing_call(node)

    def _is_a_failing_call(self, call: SyntaxNode) -> bool:
        name = last_name(call)
        receiver = last_name(call.first.first)
        if self.language == "go":
            return name in _GO_FAILURES and self._is_go_failure(name, receiver, call)
        if name in ("panic", "unreachable"):
            return self.language == "rust" or receiver in ("expect", "assert")
        return name in ("fail", "Fail") and receiver in ("", "t", "expect", "done", *_FRAMEWORK_RECEIVERS)

    def _is_go_failure(self, name: str, receiver: str, call: SyntaxNode) -> bool:
        if receiver in ("assert", "require", "s", "suite"):  # there `Error` asks for an error
            return name.startswith("Fail")
        is_declared = "testing" in self.builder.definitions.get(receiver, EMPTY_NODE).text
        return (is_declared or bool(_GO_TESTING.fullmatch(receiver))) and (name != "Error" or len(call.children) > 1)

    def _starts_fluent_chain(self, links: list[ChainLink], at: int) -> bool:
        link = links[at]
        if link.name in ("soft", "poll", "element"):
            return at == 1 and links[0].name == "expect"
        if link.name == "That":
            return at == 1 and links[0].name.endswith("Assert")
        if link.name == "expect" and self.language == "go":  # a project's own helper; Gomega's is `Expect`
            return False
        is_first = at == 0 or (at == 1 and not links[0].is_called and self.language != "rust")
        return link.name in _FLUENT_STARTS and link.is_called and is_first

    def _fluent(self, start: ChainLink, rest: list[ChainLink]) -> list[Check]:
        subject = next(iter(start.arguments), EMPTY_NODE)
        if start.name == "assertThatThrownBy":
            return [self.builder.expected_error(_arguments_of(rest), subject)]
        if start.name == "assertThatExceptionOfType":
            return [self.builder.expected_error([subject, *_arguments_of(rest)])]
        if start.name == "expectTypeOf":
            return [self.builder.check(Relation.UNKNOWN, [subject, SyntaxNode(NodeKind.NAME, start.name)])]
        if not rest:
            return self._unchained(start, subject)
        if not rest[-1].is_called and re.match("to[A-Z]", rest[-1].name):  # the matcher is never called
            return [self.builder.check(Relation.TRIVIAL, [subject])]
        return self._matched(subject, rest)

    def _unchained(self, start: ChainLink, subject: SyntaxNode) -> list[Check]:
        """Read `assertThat(a, matcher)`, the form of Hamcrest and NUnit."""
        if len(start.arguments) > 1 and (links := chain(start.arguments[-1])):
            return self._matched(subject, _unwrapped(links))
        if start.name == "That":
            return self.builder.from_condition(subject)
        return [self.builder.check(Relation.TRIVIAL, [subject])]

    def _matched(self, subject: SyntaxNode, links: list[ChainLink]) -> list[Check]:
        found: list[Check] = []
        is_negated = False
        for link, following in zip(links, [*links[1:], None], strict=False):
            if link.name in ("not", "Not", "NotTo", "ToNot"):
                is_negated = True
            elif link.name == "and" and link.arguments:  # Pest
                subject = link.arguments[0]
            elif link.name not in (*_NON_MATCHERS, "Within") and (link.is_called or following is None):
                arguments = link.arguments
                if following and following.name == "Within":  # NUnit
                    arguments += (SyntaxNode(NodeKind.KEYWORD, "abs", following.arguments),)
                found += self._one_matcher(link.name, subject, arguments, is_negated)
                is_negated = False
        return found

    def _one_matcher(
        self, name: str, subject: SyntaxNode, arguments: Sequence[SyntaxNode], is_negated: bool
    ) -> list[Check]:
        word, holds_not = matchers.stem(name)
        if matchers.relation_of(word) is Relation.THROWS and is_negated == holds_not:
            return [self.builder.expected_error(arguments, subject)]
        return self.builder.from_matcher(name, [subject, *arguments], is_negated=is_negated)

    def _classic(self, links: list[ChainLink], at: int) -> list[Check]:
        link = links[at]
        if not link.is_called or link.name in _NO_ASSERTIONS:
            return []
        if link.name in ("verify", "expects") and self.language in ("java", "kotlin", "php"):
            return self._mock(link, links[at + 1 :])
        if not self._asserts(links, at):
            return []
        return self._from_assert_call(link, _subject(links, at))

    def _from_assert_call(self, link: ChainLink, subject: list[SyntaxNode]) -> list[Check]:
        arguments = self._compared_arguments(link)
        name = link.name
        if self.language == "go":
            name = name.removesuffix("f")
        if name in ("assert", "debug_assert", "assert_"):
            return self.builder.from_condition(next(iter(arguments), EMPTY_NODE))
        word, is_negated = matchers.stem(name)
        if matchers.relation_of(word) is Relation.THROWS and not is_negated:
            return [self._error(word, arguments)]
        if name == "assert_matches":  # Rust
            name = "assert_eq"
        if subject and word == "ok":  # Laravel: the status is 200
            name = "assertStatus"
        return self.builder.from_matcher(name, [*subject, *arguments])

    def _asserts(self, links: list[ChainLink], at: int) -> bool:
        name = links[at].name
        receiver = links[at - 1].name if at else ""
        if receiver == "require" and self.language in JAVASCRIPT_FAMILY:  # Node's, not testify's
            return False
        if _ASSERTS.match(name) or _ASSERTING_OBJECT.fullmatch(receiver):
            return True
        return self._asserts_in_this_language(receiver, name, at)

    def _asserts_in_this_language(self, receiver: str, name: str, at: int) -> bool:
        if self.language == "python":
            return name in ("raises", "warns", "deprecated_call", "RaisesGroup") and receiver in ("", "pytest")
        if self.language == "go":
            return at == 1 and self._is_testify(receiver, name)
        if self.language in JAVASCRIPT_FAMILY:  # AVA, tape and supertest
            return (receiver == "t" and name in _AVA) or (name == "expect" and at > 0)
        return name == "throws" and at > 0  # Pest

    def _is_testify(self, receiver: str, name: str) -> bool:
        made_by = [link.name for link in chain(self.builder.definitions.get(receiver, EMPTY_NODE))]
        if made_by in (["assert", "New"], ["require", "New"], ["is", "New"]):
            return True
        is_known = matchers.relation_of(matchers.stem(name)[0]) is not Relation.UNKNOWN
        return receiver in ("s", "suite") and not made_by and is_known and name not in ("String", "Len", "Count")

    def _compared_arguments(self, link: ChainLink) -> list[SyntaxNode]:
        """Return the arguments without testify's `t` and JUnit 4's message."""
        arguments = list(link.arguments)
        if not arguments:
            return []
        if self.language == "go" and _begins_with_t(link):
            return arguments[1:]
        if self.language in _MESSAGE_FIRST and _begins_with_a_message(link):
            return arguments[1:]
        return arguments

    def _error(self, word: str, arguments: list[SyntaxNode]) -> Check:
        """Build the check of an expected error. The code that throws is left out, as it may also be a `with` block."""
        described = [each for each in arguments if each.kind is not NodeKind.FUNCTION]
        if self.language in JAVASCRIPT_FAMILY:  # the code comes first, also as a promise
            described = arguments[1:]
        if self.language == "python":
            count = 2 if "regex" in word else 1
            described = positional(described)[:count] + [each for each in described if each.text == "match"]
        check = self.builder.expected_error(described)
        if "regex" in word or "message" in word:
            return replace(check, relation=Relation.THROWS_MESSAGE)
        return check

    def _mock(self, link: ChainLink, rest: list[ChainLink]) -> list[Check]:
        """Read Mockito's `verify(mock, times(2)).f()` and PHPUnit's `$mock->expects($this->once())`."""
        if not rest:
            return []
        times = [each for each in link.arguments if each.kind is NodeKind.CALL]
        is_loose = any(last_name(each).startswith(("atLeast", "atMost", "any")) for each in times)
        operands = [link.receiver, *(each for each in link.arguments if each not in times)]
        for call in rest:
            operands += [SyntaxNode(NodeKind.NAME, call.name), *call.arguments]
        return [self.builder.check(Relation.PRESENT if is_loose else Relation.EQUAL, operands)]


def _arguments_of(links: list[ChainLink]) -> list[SyntaxNode]:
    return [argument for link in links for argument in link.arguments]


def _begins_with_t(link: ChainLink) -> bool:
    return link.receiver.text in ("assert", "require") and bool(_GO_TESTING.fullmatch(last_name(link.arguments[0])))


def _begins_with_a_message(link: ChainLink) -> bool:
    compared = 2 if "Equals" in link.name or "Same" in link.name else 1
    if len(link.arguments) <= compared:
        return False
    return link.arguments[0].kind is NodeKind.STRING and link.arguments[-1].kind is not NodeKind.STRING


def _subject(links: list[ChainLink], at: int) -> list[SyntaxNode]:
    """Return the object that a method such as `mock.assert_called` or `$response->assertOk` checks."""
    while at and (_ASSERTS.match(links[at - 1].name) or links[at - 1].name == "expect") and links[at - 1].is_called:
        at -= 1
    receiver = links[at].receiver
    name = last_name(receiver)
    is_own_method = bool(_ASSERTS.match(links[at].name)) or links[at].name == "expect"
    if receiver is EMPTY_NODE or name in _FRAMEWORK_RECEIVERS or not is_own_method:
        return []
    return [receiver]


def _unwrapped(links: list[ChainLink]) -> list[ChainLink]:
    """Turn Hamcrest's `is(not(equalTo(1)))` into a chain."""
    link = links[-1]
    if link.name in ("is", "not") and len(link.arguments) == 1 and link.arguments[0].kind is NodeKind.CALL:
        inner = _unwrapped(chain(link.arguments[0]) or [ChainLink("is", EMPTY_NODE, (EMPTY_NODE,), True)])
        return [ChainLink(link.name, EMPTY_NODE), *inner]
    return links
