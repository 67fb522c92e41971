"""How each language's test frameworks spell a test, an assertion and a skip.

The expressions run on masked text: comments are blank, and each character inside a string is `_`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

_DOUBLE = r'"(?:\\.|[^"\\\n])*"'
_SINGLE = r"'(?:\\.|[^'\\\n])*'"
_CHAR = r"'(?:\\[^'\n]{1,8}|\\'|[^'\\\n])'"
_TRIPLE = r'"""[\s\S]*?"""'
_SLASHES = r"//[^\n]*|/\*[\s\S]*?\*/"
_JS_REGEX = r"(?<=[(,=:\[!&|?])\s{0,200}/(?![/*])(?:\\.|\[[^\]\n]*\]|[^/\\\n\[])+/"
_TESTIFY = r"(?<=\t)\w+(?:\.\w+\(\))?\.(?:(?:Not)?(?:Equal\w*|Nil|Empty|Contains)|NoError|ErrorIs|True|False|Len)\("
_GO_FAILS = r"(?!fmt\.|log|err|http\.|status\.)\w+\.(?:(?:Error|Fatal)f?\s*\((?!\))|Fail(?:Now)?\s*\()"
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"


@dataclass(frozen=True)
class Language:
    suffixes: str
    comments: str
    strings: str
    function: str  # group `name`; ends where the parameters or the body begin
    is_test: str  # searched in the annotations and the head of a function
    assertion: str
    skip: str
    case: str = r"(?!)"  # a test that is a call; group `name`
    indented: bool = False
    files: str = ""  # the names of the files that its runners collect by default
    catches: str = ""  # what a `catch` must name to swallow a failed assertion


LANGUAGES = (
    Language(
        ".py",
        r"#[^\n]*",
        rf"{_TRIPLE}|'''[\s\S]*?'''|{_DOUBLE}|{_SINGLE}",
        function=r"(?m)^[ \t]*(?:async[ \t]+)?def[ \t]+(?P<name>\w+)",
        is_test=r"def[ \t]+test",
        assertion=(
            r"(?<!def )\b(?:assert\b|(?:\w+\.)*_?assert\w+\s*\(|(?:pytest\.)?(?:raises|warns)\s*\("
            r"|(?:pytest|self)\.fail\()"
        ),
        skip=r"\bmark(?=\.skip\b)|(?<=mark)\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\s*\(|\bskipTest\s*\(|\bSkipTest\b"
        r"|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure|xfail)\b|\b__test__\s*=\s*False",
        indented=True,
        files=r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$",
        catches=r"^\s*$|\b(?:AssertionError|(?:Base)?Exception)\b",
    ),
    Language(
        ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
        _SLASHES,
        rf"{_DOUBLE}|{_SINGLE}|`(?:\\.|[^`\\])*`|{_JS_REGEX}",
        function=r"\b(?:function\s+|(?:const|let)\s+(?=\w+\s*=\s*(?:async\s*)?\([^()]*\)\s*=>\s*\{))(?P<name>\w+)",
        is_test=r"(?!)",
        case=rf"(?<![\w.$])(?:Deno\.|t\.)?[xf]?(?:it|test|specify)(?:\.(?!describe|step)\w+)*(?:{_ARGUMENTS}|`_*`)?"
        r"\s*(?P<open>\()\s*[\"'`](?P<name>_*)[\"'`]",
        assertion=r"(?<![\w.$])(?:expect(?:\.soft|\.poll)?|assert\w*(?:\.\w+)*|t\.(?!test|skip|todo|log|end)\w+)\s*\("
        r"|\.should\b|\.expect\(",
        skip=r"\b(?:it|test|describe|suite|context|specify|this|t|ctx)(?:\.\w+)*?"
        r"\.(?:skip|only|todo|failing|fails|fixme|skipIf)\b|(?<![\w.$])(?:x(?:it|test|describe)|f(?:it|describe))"
        r"\s*\(\s*[\"'`]"
        r"|\b(?:it|test|describe)\s*\(\s*(?:[\"'`]_*[\"'`]\s*,\s*)?\{[^{}]*\b(?:skip|only|todo)\s*:\s*(?:true|[\"'])",
    ),
    Language(
        ".php",
        rf"(?!/\*\*[^/]*@test\b)(?:{_SLASHES})|#(?!\[)[^\n]*",
        rf"<<<\s*[\"']?(?P<mark>\w+)[\s\S]*?\n\s*(?P=mark)\b|{_DOUBLE}|{_SINGLE}",
        files=r"Test\.php$",
        catches=r"Throwable|AssertionFailedError|[(\\]Exception\b",
        function=r"\bfunction\s+(?P<name>\w+)",
        is_test=r"function\s+test|#\[[\w\\]*Test\]|@test\b",
        case=r"(?<![\w>$:])(?:it|test)\s*(?P<open>\()\s*[\"'](?P<name>_*)[\"']",
        assertion=r"(?<!function )\b(?:assert\w*|expect|expects|throws|expectException\w*|fail)\s*\(",
        skip=r"\bmarkTest(?:Skipped|Incomplete)\b|->(?:skip|only|todo)\s*\(|\bexpectNotToPerformAssertions\b",
    ),
    Language(
        ".java .kt .kts",
        _SLASHES,
        rf"{_TRIPLE}|{_DOUBLE}|{_CHAR}|`[^`\n]*`",
        function=r"\b(?:void|fun)\s+(?P<name>\w+|`_*`)",
        is_test=r"@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b|void\s+test",
        assertion=(
            r"(?<!void )(?<!fun )\b(?!assertAll\b|assertSoftly\b)(?:assert\w*|verify\w*|fail|should[A-Z]\w*)"
            r"\s*[(<{]|\bassert\s|\bshould[A-Z]\w*"
        ),
        skip=r"@(?:\w+\.)*(?:Disabled\w*|Ignore)\b|\bassume(?:True|False|That)\s*\("
        r"|@Test\s*\([^()]*\benabled\s*=\s*false",
        catches=r"\b(?:Throwable|AssertionError|Error)\b",
    ),
    Language(
        ".cs",
        _SLASHES,
        rf'{_TRIPLE}|(?<=@)"(?:""|[^"])*"|{_DOUBLE}|{_CHAR}',
        function=r"\b(?:void|Task)\s+(?P<name>\w+)(?=\s*\()",
        is_test=r"[\[,]\s*(?:Fact|Theory|Test|TestCase\w*|TestMethod|DataTestMethod|UnityTest)\b",
        assertion=r"\b\w*Assert\.(?!Ignore|Inconclusive|Skip|Multiple)\w+|\.Should\w*\s*\(",
        skip=r"[\[,]\s*\w*(?:Fact|Theory|Data)\s*\([^\[\]]*\bSkip\s*=|[\[,]\s*(?:Ignore|Explicit)\b|#if\s+false\b"
        r"|\bAssert\.(?:Ignore|Inconclusive|Skip)\b",
        catches=r"^\s*$|\b(?:Assert\w*|Xunit)?Exception\b",
    ),
    Language(
        ".go",
        rf"(?!//go:build ignore)(?:{_SLASHES})",
        rf"{_DOUBLE}|{_CHAR}|`[^`]*`",
        function=r"\bfunc\s+(?:\([^()]*\)\s*)?(?P<name>\w+)",
        is_test=r"\b(?:Test|Fuzz)\w*$",
        assertion=rf"\b(?:assert|require)\.(?!New\b)\w+\s*\(|{_TESTIFY}|\bif\b(?=[^\n]*\{{\s*{_GO_FAILS})|\b{_GO_FAILS}",
        skip=r"\b(?:[tb]b?|tt|T\(\))\.Skip(?:f|Now)?\s*\(|//go:build ignore",
        files=r"_test\.go$",
    ),
    Language(
        ".rs",
        _SLASHES,
        rf'(?<=r#)"[\s\S]*?"(?=#)|"(?:\\[\s\S]|[^"\\])*"|{_CHAR}',
        function=r"\bfn\s+(?P<name>\w+)",
        is_test=r"#\[(?:\w+::)*(?:test|rstest|test_case)\b",
        assertion=r"\b(?:\w*assert\w*|panic)!\s*\(|#\[should_panic",
        skip=r"#\[ignore\b|#\[cfg_attr\([^\]]*\bignore\b|#\[cfg\((?:any\(\)|false)\)\]",
    ),
)


def language_of(path: str) -> Language | None:
    return next((each for each in LANGUAGES if path.lower().endswith(tuple(each.suffixes.split()))), None)


def is_collected(path: str) -> bool:
    language = language_of(path)
    return language is None or bool(re.search(language.files, path))


def masked(text: str, language: Language) -> str:
    """`text` at the same length, with nothing left in comments and strings that could pass for code."""

    def hide(found: re.Match[str]) -> str:
        if found["comment"]:
            return re.sub(r"[^\n]", " ", found[0])
        return found[0][0] + "_" * (len(found[0]) - 2) + found[0][-1]

    return re.sub(f"(?P<comment>{language.comments})|{language.strings}", hide, text)
