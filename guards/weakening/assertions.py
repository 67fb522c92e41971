"""Recognises the calls with which frameworks assert."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from guards.weakening import matchers
from guards.weakening.claims import Claims
from guards.weakening.languages import JAVASCRIPT_FAMILY
from guards.weakening.model import Check, Relation
from guards.weakening.tree import NOTHING, Kind, Link, Node, chain, last_name, positional

_OPENERS = frozenset(
    """expect Expect expectAsync expectTypeOf assertThat assertThatCode assertThatThrownBy assertThatExceptionOfType
    assert_that That""".split()
)
_ASIDES = frozenset("as describedAs withFailMessage withContext because Because extracting isThrownBy".split())
_ASSERTS = re.compile(
    r"_?(?:debug_)?assert(?!All$|Softly$|ion)|Assert[A-Z]|expectException|(?:no_)?(?:fn|re_)match_line"
    r"|should(?:Not)?Throw|expect[A-Z_]"
)
_SHOULD = re.compile(r"[sS]hould(?:$|(?:Not)?(?:Be|Have|Contain|Equal|Match|Start|End|Throw))")
_ASSERTING_OBJECT = re.compile(r"assert|require|Require|\w*Assert|Assertions")
_NO_ASSERTIONS = frozenset("New Ignore Inconclusive Skip Multiple Pass".split())
_FRAMES = frozenset("self this static cls pytest np numpy testing tm Assert Assertions assert".split())
_AVA = frozenset("is not true false truthy falsy ok notOk equal same deepEqual like regex throws throwsAsync".split())
_GO_FAILURES = frozenset("Error Errorf Fatal Fatalf Fail FailNow Failf".split())
_GO_TESTING = re.compile(r"[tbf]|tb|tt|[ts]\d|st|T|assert|require|s|suite")
_MESSAGE_FIRST = ("java",)  # JUnit 4


@dataclass(frozen=True)
class Assertions:
    language: str
    claims: Claims

    def of(self, node: Node) -> list[Check]:
        """The checks that an expression makes. Those in its arguments are not among them."""
        links = chain(node)
        for at, link in enumerate(links):
            if self._opens(links, at):
                return self._fluent(link, links[at + 1 :])
            if _SHOULD.match(link.name) and link.receiver is not NOTHING:
                return self._matched(link.receiver, links[at + (link.name.lower() == "should") :])
        return [check for at in range(len(links)) for check in self._classic(links, at)]

    def is_failure(self, node: Node) -> bool:
        """Whether a statement fails the test whenever it runs."""
        if node.kind is Kind.THROW:
            return self.language != "python" or "Assertion" in last_name(node.first)
        if node.kind is Kind.ASSERT:
            return node.first.is_constant("false") or node.first.text == "0"
        return node.kind is Kind.CALL and self._is_a_failing_call(node)

    def _is_a_failing_call(self, call: Node) -> bool:
        name = last_name(call)
        receiver = last_name(call.first.first)
        if self.language == "go":
            return name in _GO_FAILURES and self._is_go_failure(name, receiver, call)
        if name in ("panic", "unreachable"):
            return self.language == "rust" or receiver in ("expect", "assert")
        return name in ("fail", "Fail") and receiver in ("", "t", "expect", "done", *_FRAMES)

    def _is_go_failure(self, name: str, receiver: str, call: Node) -> bool:
        if receiver in ("assert", "require", "s", "suite"):  # there `Error` asks for an error
            return name.startswith("Fail")
        is_declared = "testing" in self.claims.definitions.get(receiver, NOTHING).text
        return (is_declared or bool(_GO_TESTING.fullmatch(receiver))) and (name != "Error" or len(call.children) > 1)

    def _opens(self, links: list[Link], at: int) -> bool:
        link = links[at]
        if link.name in ("soft", "poll", "element"):
            return at == 1 and links[0].name == "expect"
        if link.name == "That":
            return at == 1 and links[0].name.endswith("Assert")
        if link.name == "expect" and self.language == "go":  # a project's own helper; Gomega's is `Expect`
            return False
        is_first = at == 0 or (at == 1 and not links[0].is_called and self.language != "rust")
        return link.name in _OPENERS and link.is_called and is_first

    def _fluent(self, opener: Link, rest: list[Link]) -> list[Check]:
        subject = next(iter(opener.arguments), NOTHING)
        if opener.name == "assertThatThrownBy":
            return [self.claims.of_error(_arguments_of(rest), subject)]
        if opener.name == "assertThatExceptionOfType":
            return [self.claims.of_error([subject, *_arguments_of(rest)])]
        if opener.name == "expectTypeOf":
            return [self.claims.check(Relation.UNKNOWN, [subject, Node(Kind.NAME, opener.name)])]
        if not rest:
            return self._unchained(opener, subject)
        if not rest[-1].is_called and re.match("to[A-Z]", rest[-1].name):  # the matcher is never called
            return [self.claims.check(Relation.TRIVIAL, [subject])]
        return self._matched(subject, rest)

    def _unchained(self, opener: Link, subject: Node) -> list[Check]:
        """Hamcrest and NUnit take the matcher as an argument."""
        if len(opener.arguments) > 1 and (links := chain(opener.arguments[-1])):
            return self._matched(subject, _unwrapped(links))
        if opener.name == "That":
            return self.claims.of_condition(subject)
        return [self.claims.check(Relation.TRIVIAL, [subject])]

    def _matched(self, subject: Node, links: list[Link]) -> list[Check]:
        found: list[Check] = []
        is_negated = False
        for link, following in zip(links, [*links[1:], None], strict=False):
            if link.name in ("not", "Not", "NotTo", "ToNot"):
                is_negated = True
            elif link.name == "and" and link.arguments:  # Pest
                subject = link.arguments[0]
            elif link.name not in (*_ASIDES, "Within") and (link.is_called or following is None):
                arguments = link.arguments
                if following and following.name == "Within":  # NUnit
                    arguments += (Node(Kind.KEYWORD, "abs", following.arguments),)
                found += self._one_matcher(link.name, subject, arguments, is_negated)
                is_negated = False
        return found

    def _one_matcher(self, name: str, subject: Node, arguments: Sequence[Node], is_negated: bool) -> list[Check]:
        word, holds_not = matchers.stem(name)
        if matchers.meaning(word) is Relation.THROWS and is_negated == holds_not:
            return [self.claims.of_error(arguments, subject)]
        return self.claims.of_matcher(name, [subject, *arguments], is_negated=is_negated)

    def _classic(self, links: list[Link], at: int) -> list[Check]:
        link = links[at]
        if not link.is_called or link.name in _NO_ASSERTIONS:
            return []
        if link.name in ("verify", "expects") and self.language in ("java", "kotlin", "php"):
            return self._mock(link, links[at + 1 :])
        if not self._asserts(links, at):
            return []
        return self._of_assert_call(link, _subject(links, at))

    def _of_assert_call(self, link: Link, subject: list[Node]) -> list[Check]:
        arguments = self._without_frame(link)
        name = link.name
        if self.language == "go":
            name = name.removesuffix("f")
        if name in ("assert", "debug_assert", "assert_"):
            return self.claims.of_condition(next(iter(arguments), NOTHING))
        word, is_negated = matchers.stem(name)
        if matchers.meaning(word) is Relation.THROWS and not is_negated:
            return [self._error(word, arguments)]
        if name == "assert_matches":  # Rust
            name = "assert_eq"
        if subject and word == "ok":  # Laravel: the status is 200
            name = "assertStatus"
        return self.claims.of_matcher(name, [*subject, *arguments])

    def _asserts(self, links: list[Link], at: int) -> bool:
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
        made_by = [link.name for link in chain(self.claims.definitions.get(receiver, NOTHING))]
        if made_by in (["assert", "New"], ["require", "New"], ["is", "New"]):
            return True
        is_known = matchers.meaning(matchers.stem(name)[0]) is not Relation.UNKNOWN
        return receiver in ("s", "suite") and not made_by and is_known and name not in ("String", "Len", "Count")

    def _without_frame(self, link: Link) -> list[Node]:
        """The arguments, without testify's `t` and JUnit 4's message."""
        arguments = list(link.arguments)
        if not arguments:
            return []
        if self.language == "go" and _begins_with_t(link):
            return arguments[1:]
        if self.language in _MESSAGE_FIRST and _begins_with_a_message(link):
            return arguments[1:]
        return arguments

    def _error(self, word: str, arguments: list[Node]) -> Check:
        """The code that is to throw is left out, since it may as well stand in a `with` block."""
        described = [each for each in arguments if each.kind is not Kind.FUNCTION]
        if self.language in JAVASCRIPT_FAMILY:  # the code comes first, also as a promise
            described = arguments[1:]
        if self.language == "python":
            count = 2 if "regex" in word else 1
            described = positional(described)[:count] + [each for each in described if each.text == "match"]
        check = self.claims.of_error(described)
        if "regex" in word or "message" in word:
            return replace(check, relation=Relation.THROWS_MESSAGE)
        return check

    def _mock(self, link: Link, rest: list[Link]) -> list[Check]:
        """Mockito's `verify(mock, times(2)).f()` and PHPUnit's `$mock->expects($this->once())`."""
        if not rest:
            return []
        times = [each for each in link.arguments if each.kind is Kind.CALL]
        is_loose = any(last_name(each).startswith(("atLeast", "atMost", "any")) for each in times)
        operands = [link.receiver, *(each for each in link.arguments if each not in times)]
        for call in rest:
            operands += [Node(Kind.NAME, call.name), *call.arguments]
        return [self.claims.check(Relation.PRESENT if is_loose else Relation.EQUAL, operands)]


def _arguments_of(links: list[Link]) -> list[Node]:
    return [argument for link in links for argument in link.arguments]


def _begins_with_t(link: Link) -> bool:
    return link.receiver.text in ("assert", "require") and bool(_GO_TESTING.fullmatch(last_name(link.arguments[0])))


def _begins_with_a_message(link: Link) -> bool:
    compared = 2 if "Equals" in link.name or "Same" in link.name else 1
    if len(link.arguments) <= compared:
        return False
    return link.arguments[0].kind is Kind.STRING and link.arguments[-1].kind is not Kind.STRING


def _subject(links: list[Link], at: int) -> list[Node]:
    """What a method such as `mock.assert_called` or `$response->assertOk` is about."""
    while at and (_ASSERTS.match(links[at - 1].name) or links[at - 1].name == "expect") and links[at - 1].is_called:
        at -= 1
    receiver = links[at].receiver
    name = last_name(receiver)
    is_own_method = bool(_ASSERTS.match(links[at].name)) or links[at].name == "expect"
    if receiver is NOTHING or name in _FRAMES or not is_own_method:
        return []
    return [receiver]


def _unwrapped(links: list[Link]) -> list[Link]:
    """Hamcrest's `is(not(equalTo(1)))` as a chain."""
    link = links[-1]
    if link.name in ("is", "not") and len(link.arguments) == 1 and link.arguments[0].kind is Kind.CALL:
        inner = _unwrapped(chain(link.arguments[0]) or [Link("is", NOTHING, (NOTHING,), True)])
        return [Link(link.name, NOTHING), *inner]
    return links
