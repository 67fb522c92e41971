"""How much an assertion pins down."""

from __future__ import annotations

import re
from dataclasses import dataclass

TRIVIAL, LOOSE, ORDINARY, EXACT = range(4)

_EQUAL_CALL = (
    r"(?i)(?<!not)(?<!not\.)(?<!not->)(?<!not_)(?:equals?|equalto|same|assert_eq!|\btoBe|\.Be|ShouldBe|\.is|\.eql"
    r"|assertIs|assert(?:Is)?(?:None|Null)|toBeNull|called_(?:once_)?with|CalledWith|CalledTimes|HaveLength|HaveText"
    r"|HaveCount|assertCount|hasSize|(?-i:\.Len)|\.lengthOf|ErrorIs|EqualError|\btimes|\bonce|\bexactly|matches!|containsExactly)"
    r"(?:\s*\(|\s+[\w\"])"
)
_LOOSE_CALL = (
    r"(?i)greater|less|not_?(?:equal|same|null|none|nil|empty|zero)|assertIsNot|assert_ne!|truthy|toBeDefined|contain(?!sExactly)"
    r"|assertIn\b|instance|almost|CloseTo|InDelta|approx\b|toMatch\s*\(|regex|startsWith|endsWith|InRange|\bnot(?:\.|->)"
    r"|atLeast|atMost|\.above|\.below|isPositive|expect\.any|assert_called(?:_once)?\(|toHaveBeenCalled\("
    r"|NotBe\b|\.Error\(|is_(?:err|some)\("
)
_LOOSE_OPERATOR = r"!==?|[<>]=|\s[<>]\s|(?<=\w)[<>](?=\d)|\bis\s+not\b|\sin\s(?![^()\[\]]*[)\]])|\sor\s|\|\|"
_CONSTANT = r"(?i:true|false|none|null|nil|not|\d+(?:\.\d+)?)"
# The assertion's own name, and the matchers that follow it or a bracket.
_FRAME = re.compile(
    r"(?:\)|(?:^t|\b(?:\w*Assert|assert|require|Is|Does|Has))(?=\.))(?:\s*(?:\.|->|::)\s*\w+)+(?:\(t\s*,)?"
    r"|(?i:\w*assert\w*)|\b(?:expect|self|this|should\w*|if|and|is|in|as|await|with|pytest)\b"
)
_THROWS = re.compile(r"(?i)raises|throw|expectException|should_panic|rejects")
_ANY_ERROR = re.compile(r"\b(?:Exception|BaseException|Throwable|Error)\b|(?:toThrow\w*|rejects)\(\)|should_panic\]")


@dataclass(frozen=True)
class Assertion:
    text: str  # free of layout and of the style of quotes
    words: frozenset[str]  # what it is about
    strength: int
    atoms: frozenset[str]  # its words, numbers and strings
    parts: int  # `a and b` is two


def unmasked(text: str, mask: str) -> str:
    """`text`, blank wherever `mask` is."""
    return "".join(" " if hidden == " " else char for char, hidden in zip(text, mask, strict=True))


def atoms_of(code: str) -> list[str]:
    return re.findall(r"\w+", code)


def flattened(mask: str) -> str:
    """Without what stands in brackets."""
    for _ in range(20):
        mask, count = re.subn(r"[(\[{][^(\[{}\])]*[)\]}]", "\0", mask)
        if not count:
            break
    return mask


def read(code: str, mask: str) -> Assertion:
    text = re.sub(r",(?=[)\]}])|;$", "", re.sub(r"\s+", "", code).replace("'", '"'))
    end = len(_condition(mask)) if mask.startswith("if") else len(mask)  # not the message of Go's t.Errorf
    bare = _FRAME.sub(lambda found: " " * len(found[0]), mask[:end])
    names = re.findall(r"\b[^\W\d]\w*", re.sub(r"[\"'`]_*[\"'`]", "", bare))
    words = frozenset(name for name in names if not re.fullmatch(_CONSTANT, name))
    atoms = atoms_of(unmasked(code[:end], bare))
    parts = 1 + len(re.findall(r"\|\|" if mask.startswith("if") else r"\sand\s|&&|\)\s*->assert", mask[:end]))
    strength = TRIVIAL if _is_trivial(text, mask, words) else _strength(mask)
    return Assertion(text, words, strength, frozenset(atoms), parts)


def _condition(mask: str) -> str:
    """Of Go's `if`. It may hold braces itself."""
    return re.split(r"\{\s*\w+\.(?:Error|Fatal|Fail)", mask)[0]


def _is_trivial(text: str, mask: str, words: frozenset[str]) -> bool:
    if re.search(r"(?i)\b(?:fail\w*|panic!|Error\w*|Fatal\w*)\s*\(|should_panic|^assert\s+False", mask):
        return bool(re.match(r"if\s+false\b", mask))
    if re.fullmatch(r"assert\s*\(.*\)\s*", mask, re.DOTALL) and flattened(mask).strip() in ("assert \0", "assert\0"):
        inside = mask[mask.index("(") + 1 : mask.rindex(")")]
        if re.search(r",\s*f?[\"']", flattened(inside)) and mask[6] == " ":  # a tuple, which Python finds true
            return True
    if (
        not words
        and not _THROWS.search(mask)
        or re.search(r"(?i)(?:\bor|\|\|)\s+(?:true|1)\b(?!\s*[=<>])|\btrue\s+(?:or|\|\|)", mask)
    ):
        return True
    itself = r"assert\(?(.+)===?\1\)?|[\w.$>:-]*(?:Equals?|Same|eq!)\((?:t,)?(.+),\2\)|expect\((.+)\)\.to\w+\(\3\)"
    return len(text) < 400 and bool(re.fullmatch(itself, text))


def _strength(mask: str) -> int:
    if mask.startswith("if"):  # Go states the condition for failing
        condition = _condition(mask).rpartition(";")[2]
        return LOOSE if re.search(r"==|[<>]|&&", condition) else EXACT if "!" in condition else ORDINARY
    if _THROWS.search(head := _outermost(mask)) and "not" not in head.lower():
        named = re.sub(r"(?s)(?:\(\)\s*[-=]>|\{).*?(?=\)\s*\.|$)", "", mask)  # without the code that is to throw
        return EXACT if re.search(r"""[\"'/]_*[\"'/]""", named) else LOOSE if _ANY_ERROR.search(named) else ORDINARY
    if re.match(
        r"verify\(\w+,\s*atLeast|expects\(\S*\b(?:atLeast\w*|any)\(|(?:self\.)?assertTrue\(.*\),\s*\d+\)$", mask
    ):
        return LOOSE
    if re.match(r"[\w.]*Equals?\(.*,.*,\s*(?:0\.\d+|1e-\d+)[fd]?\)$", mask):  # within a tolerance
        return LOOSE
    if re.match(r"verify\(\w+\)", mask):  # Mockito's default is times(1)
        return EXACT
    matchers = " ".join(re.findall(r"(?:^|\.|->|::)\s*\w+!?\s*\(?|\bnot(?:\.|->)", _outermost(mask)))
    if re.search(_LOOSE_CALL, matchers.replace(" .", ".")) or re.search(r"\bapprox\(|expect\.any|\bisinstance\(", mask):
        return LOOSE
    if re.search(_EQUAL_CALL, mask):
        is_a_flag = re.search(r"(?i)true\s*[,)]", mask) or re.match(r"assert(?:\s|!|True\()", mask)
        return LOOSE if is_a_flag and re.search(_LOOSE_OPERATOR, mask) else EXACT
    if re.search(_LOOSE_OPERATOR, mask) or re.search(r"\.is_(?:err|some)\(\)", mask):
        return LOOSE
    return EXACT if re.search(r"==|\sis\s", mask) else ORDINARY


def _outermost(mask: str) -> str:
    """The chain of calls without their arguments. A bare `assert` has no such chain."""
    if re.match(r"assert\s", mask):
        return ""
    is_nunit = re.search(r"\b(?:Is|Does|Has)\.", mask)  # it passes its matcher as an argument
    return mask if is_nunit or mask.startswith("#") else flattened(mask).replace("\0", "()")
