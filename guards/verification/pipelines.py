"""Makes a failure anywhere in a shell pipeline fail the whole command, and finds commands that swallow a failure."""

from __future__ import annotations

import re
import shlex

BROKEN_PIPE = 141  # 128 + SIGPIPE

_PIPE = re.compile(r"(?<!\|)\|(?!\|)")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)""")
_FALLBACK = re.compile(r"\|\|\s*(?:[{(]\s*)?(?:true\b|:|exit 0\b|echo\b|printf\b|cat\b)(?P<rest>.*)", re.DOTALL)
_FAILS_LATER = re.compile(r"\b(?:exit|return)\b(?! 0\b)|\bfalse\b")
_MORE_COMMANDS = re.compile(r"(?:&&|[;\n])\s*(?!echo\b|printf\b|exit 0\b)[\w./]")
# The fallback then covers only a last step: `a && exit 1 || ...`, `a && (b || ...)`, or an earlier line under `set -e`.
_CHECKS_BEFORE_THE_FALLBACK = re.compile(r"\bexit [1-9]|&& *[({][^)}]*\Z|\bset +-\w*e.*[;\n].*\S.*[;\n]")
_INNER_SHELL = re.compile(r"""\b(?:ba|z)?sh +(?:\S+ +){0,3}?-c +(["'])(?P<code>.*)\1\s*\Z""", re.DOTALL)
_ECHOED_OUTPUT = re.compile(r"""\becho +"?\$\([^()]*\)"? *\|(?!\|)""")
_ONLY_PRINTS_FAILURE = re.compile(
    r"\bif +(?!\[|test |command )[^;\n]*[;\n]\s*then\s+(?:(?:else\s+)?echo\b[^;\n]*[;\n]\s*)+fi\Z"
)
_LOOP_AT_THE_END = re.compile(r"\bfor +\w+ +in\b.*\bdone\Z", re.DOTALL)


def with_pipefail(command: str) -> str:
    """Turn on `pipefail` for a command with a pipe. Debian's sh lacks it, so there bash stands in, with sh's `echo`."""
    if not _has_pipe(command):
        return command
    in_bash = shlex.join(["exec", "bash", "-O", "xpg_echo", "-o", "pipefail", "-c", command])
    return f"(set -o pipefail) 2>/dev/null || {in_bash}; set -o pipefail; eval {shlex.quote(command)}"


def _has_pipe(command: str) -> bool:
    return bool(_PIPE.search(_QUOTED.sub("''", command)))


def swallows_failure(command: str) -> bool:
    """Whether the command ends in something that always succeeds, such as `|| echo failed` or `; exit 0`."""
    if inner := _INNER_SHELL.search(command):
        lacks_pipefail = _has_pipe(inner["code"]) and "pipefail" not in command
        return lacks_pipefail or swallows_failure(inner["code"])
    bare = _QUOTED.sub("''", command).strip()
    if _ECHOED_OUTPUT.search(command) or (_ONLY_PRINTS_FAILURE.search(bare) and not _FAILS_LATER.search(bare)):
        return True
    if _LOOP_AT_THE_END.search(bare) and not re.search(r"\bset +-\w*e|\|\||\$\?|\bexit\b", bare):
        return True  # only its last round counts
    if re.search(r"[;\n] *exit 0\Z", bare) and not _FAILS_LATER.search(bare) and "set -e" not in bare:
        return True
    if _CHECKS_BEFORE_THE_FALLBACK.search(bare.rpartition("||")[0]):
        return False
    fallback = _FALLBACK.match(bare, max(bare.rfind("||"), 0))
    return bool(fallback and not _FAILS_LATER.search(fallback["rest"]) and not _MORE_COMMANDS.search(fallback["rest"]))
