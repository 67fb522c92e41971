"""Runs the commands under `certs:`."""

from __future__ import annotations

import glob
import re
import shlex

from guards.core.errors import RED, UNCHECKED
from guards.system import git, subprocesses
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.certs.tally import Note, Tally

_AT_ONCE = 4
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\;&|<>()])+""")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_FOR_THE_SHELL = re.compile(r"""["'$\\]""")


def run(guarded: GuardedRepo, timeout: float) -> Tally:
    contracts = guarded.policy.contracts
    tally = Tally(contracts.get("expect", {}).get("certs"))
    lines = []
    for entry in contracts["certs"]:
        found = _expanded(entry, guarded.home)
        if not found:
            tally.notes.append(Note(RED, f"`{entry}` matches no file."))
        lines += found
    env = git.environment(guarded.tree.invocation.environ)
    with subprocesses.workers(_AT_ONCE) as pool:
        # A verifier that two entries match runs once, or it would stand in for one that was lost.
        tasks = {
            line: pool.submit(subprocesses.run, line, guarded.home, timeout, env=env) for line in dict.fromkeys(lines)
        }
        for line, task in tasks.items():
            _add(tally, line, task.result())
    return tally


def _expanded(command: str, root: str) -> list[str]:
    """One command for each file that its first wildcard matches: `node a.js b.js` would run only a.js."""
    if re.match(r"\s*for\s", command):
        return [command]
    for word in _WORD.finditer(command):
        if _WILDCARD.search(word[0]) and not _FOR_THE_SHELL.search(word[0]):
            paths = sorted(glob.glob(word[0], root_dir=root, recursive=True))
            if paths or "[" not in word[0]:  # brackets may also name a test's parameter
                return [command[: word.start()] + shlex.quote(path) + command[word.end() :] for path in paths]
    return [command]


def _add(tally: Tally, line: str, done: subprocesses.CommandResult) -> None:
    hindrance = _hindrance(done)
    tally.read(line, done.out, done.err, must_hold_one=not hindrance)
    if hindrance:
        tally.notes.append(Note(UNCHECKED, f"`{line}` did not run to its end: {hindrance}"))
    elif done.code:
        tally.notes.append(Note(RED, f"`{line}` exited with {done.code}: {done.last_line()}"))


def _hindrance(done: subprocesses.CommandResult) -> str:
    if done.timed_out:
        return "it timed out"
    if done.cut:
        return "it printed more than can be read"
    if done.not_found or done.code == subprocesses.CANNOT_CHECK:
        return done.last_line() or f"it exited with {done.code}"
    return ""
