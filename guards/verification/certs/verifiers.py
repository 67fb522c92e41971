"""Runs the commands under `certs:`."""

from __future__ import annotations

import glob
import re
import shlex

from guards.core.errors import RED, UNCHECKED
from guards.system import git, subprocesses
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification import pipelines
from guards.verification.certs.report import CertificateNote, CertificateReport

PARALLEL_VERIFIERS = 4
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\;&|<>()])+""")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_SHELL_SYNTAX = re.compile(r"""["'$\\]""")


def run(repo: GuardedRepo, timeout: float) -> CertificateReport:
    verification = repo.policy.verification
    report = CertificateReport(verification.get("expect", {}).get("certs"))
    lines = []
    for entry in verification["certs"]:
        found = _expand_wildcard(entry, repo.map_root)
        if not found:
            report.notes.append(CertificateNote(RED, f"`{entry}` matches no file."))
        lines += found
    env = git.environment(repo.tree.invocation.environ)
    with subprocesses.workers(PARALLEL_VERIFIERS) as pool:
        # A verifier that two entries match runs once, or it would stand in for one that was lost.
        tasks = {
            line: pool.submit(subprocesses.run, pipelines.with_pipefail(line), repo.map_root, timeout, env=env)
            for line in dict.fromkeys(lines)
        }
        for line, task in tasks.items():
            _add(report, line, task.result())
    return report


def _expand_wildcard(command: str, root: str) -> list[str]:
    """Return one command for each file that the first wildcard matches. `node a.js b.js` would run only a.js."""
    if re.match(r"\s*for\s", command):
        return [command]
    for word in _WORD.finditer(command):
        if _WILDCARD.search(word[0]) and not _SHELL_SYNTAX.search(word[0]):
            paths = sorted(glob.glob(word[0], root_dir=root, recursive=True))
            if paths or "[" not in word[0]:  # brackets may also name a test's parameter
                return [command[: word.start()] + shlex.quote(path) + command[word.end() :] for path in paths]
    return [command]


def _add(report: CertificateReport, line: str, done: subprocesses.CommandResult) -> None:
    reason = _unverified_reason(done)
    report.read(line, done.out, done.err, must_hold_one=not reason)
    if reason:
        report.notes.append(CertificateNote(UNCHECKED, f"`{line}` did not run to its end: {reason}"))
    elif done.code:
        report.notes.append(CertificateNote(RED, f"`{line}` exited with {done.code}: {done.last_line()}"))


def _unverified_reason(done: subprocesses.CommandResult) -> str:
    if done.timed_out:
        return "it timed out"
    if done.cut:
        return "it printed more than can be read"
    if done.not_found or done.code == subprocesses.CANNOT_CHECK:
        return done.last_line() or f"it exited with {done.code}"
    return ""
