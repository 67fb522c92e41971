"""Recognises a fault that only breaks the build, as opposed to one that a check catches."""

from __future__ import annotations

import json
import re
import tomllib
import warnings
from collections.abc import Collection

import yaml
from ast_grep_py import SgRoot

from guards.core.text import decode
from guards.parsing.languages import language_of

# What compilers and loaders print, by tool. `node --test` puts `# ` before each line.
_ERROR_PATTERNS = {
    "Python": r"^(?:E +)?(?:IndentationError|TabError|ImportError|ModuleNotFoundError): |^_+ ERROR collecting ",
    "pytest": r"^ImportError while loading conftest",
    "Python, Node": r"^(?:E +|# )?SyntaxError: (?!.*JSON)",
    "Node": r"Cannot find (?:module|package) '|Test suite failed to run|Transform failed|Failed to load url",
    "TypeScript, C#": r"\berror (?:TS|CS)\d+: ",
    "PHP": r"Parse error: |ParseError: |Fatal error: (?! *Uncaught| *Allowed memory| *Maximum)",
    "an unknown name": r"\bNameError: name '|\bReferenceError[:']",
    "an unknown name in PHP": r'Call to undefined function |Undefined constant "|Class "\S+" not found',
    "Rust": r"^error(?:\[E\d+\]|: could not compile)",
    "Go": r"\[(?:build|setup) failed\]|^# \S+.*\n\S+\.go:\d+:\d+: ",
    "Java, Kotlin": r"\.java:\d+: error: |COMPILATION ERROR|Compilation (?:failed|error)|^e: \S+\.kts?\b",
    "C": r"^\S+\.(?:c|cc|cpp|h|hpp|kt|swift):\d+:\d+: (?:fatal )?error: |undefined reference to ",
    "shell, Ruby": r": (?:line )?\d+: [Ss]yntax error",
}
_PYTHON_LOADS = re.compile(r'(?m)^ +(?:from \S+ )?import .*\n(?: +[~^]+\n)? +File "(.+)", line \d+, in <module>')
_NODE_LOADS = re.compile(
    r"Error\b.*\n#? +at (?:Object\.<anonymous> \()?(?:file://)?(/[^:\n]+):\d+:\d+\)?\n"
    r"#? +at (?:Module\._compile|ModuleJob)"
)
MAX_OUTPUT_READ = 1 << 20

# A fault often draws a SyntaxWarning. `catch_warnings` is not safe in threads, so the filter goes by this name.
_FILE_NAME = "<guards-fault>"
warnings.filterwarnings("ignore", module=_FILE_NAME)


def parses(path: str, data: bytes) -> bool:
    """Whether the file is syntactically valid. True for a file type that Guards cannot parse."""
    language = language_of(path)
    try:
        if language == "python":
            compile(data, _FILE_NAME, "exec", dont_inherit=True)
        elif path.endswith(".json"):
            json.loads(decode(data))
        elif path.endswith(".toml"):
            tomllib.loads(decode(data))
        elif path.endswith((".yaml", ".yml")):
            list(yaml.compose_all(decode(data)))
    except (SyntaxError, ValueError, RecursionError, yaml.YAMLError):
        return False
    if language in (None, "python"):
        return True
    root = SgRoot(decode(data), str(language)).root()
    # Where only a bracket or a semicolon is missing, tree-sitter reports no error, and puts in an empty one.
    lacks_a_sign = any(not node.is_named() for node in root.find_all(regex="^$"))
    return root.find(kind="ERROR") is None and not lacks_a_sign


def find_in_output(output: str, clean_output: str, modules: Collection[str]) -> str:
    """Return the output line that shows a broken build, or "".

    `modules` are the changed files that the runner loads.
    """
    text = output[-MAX_OUTPUT_READ:]
    for sign in _ERROR_PATTERNS.values():
        found = re.search(sign, text, re.MULTILINE)
        if found and not re.search(sign, clean_output[-MAX_OUTPUT_READ:], re.MULTILINE):
            start = text.rfind("\n", 0, found.start()) + 1
            return text[start:].partition("\n")[0].strip()[:200]
    for found in (*_PYTHON_LOADS.finditer(text), *_NODE_LOADS.finditer(text)):
        for path in modules:
            if ("/" + found[1]).endswith("/" + path):
                return f"{path} fails while it is loaded"
    return ""
