"""How much an assertion pins down."""

from __future__ import annotations

import re
from dataclasses import dataclass

TRIVIAL, LOOSE, ORDINARY, EXACT = range(4)

_EQUAL_CALL = (
    r"(?i)(?<!not)(?<!not\.)(?<!not->)(?<!not_)(?:equals?|equalto|same|assert_eq!|\btoBe|\.Be|ShouldBe|\.is|\.eql"
    r"|assertIs|assert(?:Is)?(?:None|Null)|toBeNull|called_(?:once_)?with|CalledWith)(?:\s*\(|\s+\w)"
)
_LOOSE_CALL = (
    r"(?i)greater|less|not_?(?:equal|same|null|none|nil|empty|zero)|assertIsNot|assert_ne!|truthy|toBeDefined|contain"
    r"|assertIn\b|instance|almost|CloseTo|InDelta|approx\b|toMatch\s*\(|regex|startsWith|endsWith|InRange|\bnot(?:\.|->)"
    r"|atLeast|atMost|\.above|\.below|isPositive|expect\.any|assert_called(?:_once)?\(|toHaveBeenCalled\("
)
_LOOSE_OPERATOR = r"!==?|[<>]=|\s[<>]\s|(?<=\w)[<>](?=\d)|\bis\s+not\b|\sin\s(?![^()\[\]]*[)\]])|\sor\s|\|\|"
_CONSTANT = r"(?i:true|false|none|null|nil|not|\d+(?:\.\d+)?)"
_FRAMEWORK = (
    r"(?i:\w*assert\w*|expect|require|self|this|t|to[A-Z]\w*|is\w*|are\w*|\w*equal\w*|that|ok|pass|should\w*|be)"
)


@dataclass(frozen=True)
class Assertion:
    text: str  # free of layout and of the style of quotes
    words: frozenset[str]  # what it is about
    strength: int


def read(code: str, mask: str) -> Assertion:
    text = re.sub(r",(?=[)\]}])|;$", "", re.sub(r"\s+", "", code).replace("'", '"'))
    names = re.findall(r"\b[^\W\d]\w*", re.sub(r"[\"'`]_*[\"'`]", "", mask))
    words = frozenset(name for name in names if not re.fullmatch(f"{_FRAMEWORK}|{_CONSTANT}", name))
    return Assertion(text, words, TRIVIAL if _is_trivial(text, mask, words) else _strength(mask))


def _is_trivial(text: str, mask: str, words: frozenset[str]) -> bool:
    if re.search(r"(?i)\b(?:fail\w*|panic!|Error\w*|Fatal\w*)\s*\(|should_panic|^assert\s+False", mask):
        return bool(re.match(r"if\s+false\b", mask))
    if not words or re.search(r"(?i)(?:\bor|\|\|)\s+(?:true|1)\b(?!\s*[=<>])|\btrue\s+(?:or|\|\|)", mask):
        return True
    itself = r"assert\(?(.+)===?\1\)?|[\w.$>:-]*(?:Equals?|Same|eq!)\((?:t,)?(.+),\2\)|expect\((.+)\)\.to\w+\(\3\)"
    return len(text) < 400 and bool(re.fullmatch(itself, text))


def _strength(mask: str) -> int:
    if mask.startswith("if"):  # Go states the condition for failing
        condition = mask.partition("{")[0].rpartition(";")[2]
        return LOOSE if re.search(r"==|[<>]|&&", condition) else EXACT if "!" in condition else ORDINARY
    matchers = " ".join(re.findall(r"(?:^|\.|->|::)\s*\w+!?\s*\(?|\bnot(?:\.|->)", _outermost(mask)))
    if re.search(_LOOSE_CALL, matchers.replace(" .", ".")) or re.search(r"\bapprox\(|expect\.any|\bisinstance\(", mask):
        return LOOSE
    if re.search(_EQUAL_CALL, mask):
        return LOOSE if re.search(r"(?i)true\s*[,)]", mask) and re.search(_LOOSE_OPERATOR, mask) else EXACT
    if re.search(_LOOSE_OPERATOR, mask):
        return LOOSE
    return EXACT if re.search(r"==|\sis\s", mask) else ORDINARY


def _outermost(mask: str) -> str:
    """The chain of calls without their arguments. A bare `assert` has no such chain."""
    if re.match(r"assert\s", mask):
        return ""
    if not re.search(r"\b(?:Is|Does|Has)\.", mask):  # NUnit passes its matcher as an argument
        while (shorter := re.sub(r"\([^()]*\)", "\0", mask)) != mask:
            mask = shorter
    return mask.replace("\0", "()")
