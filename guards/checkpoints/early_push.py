"""Judges a push before the call, by a dry run, where git's pre-push hook would not hear of all that it does."""

from __future__ import annotations

import shlex
from dataclasses import replace

from guards.checkpoints import push
from guards.core import roles
from guards.core.verdict import Guard, Verdict, merge_verdicts
from guards.system import subprocesses, worktree
from guards.system.git import Git, environment
from guards.system.remotes import NO_PROMPTS
from guards.tracking.policy_lookup import PolicyCache

_PATIENCE = 20  # seconds
_DRY_RUN = ("--dry-run", "--porcelain", "--no-verify", "--no-quiet", "--recurse-submodules=no")
_STARTS_A_PROGRAM = ("--rece", "--e")  # --receive-pack and --exec, as git lets them be shortened
_NOT_SENT = ("!", "=")  # rejected, and up to date


def judge(maps: PolicyCache, cwd: str, arguments: tuple[str, ...], role: str, only_deletions: bool) -> Verdict | None:
    """None if git cannot say what the push would do."""
    environ = {name: value for name, value in maps.invocation.environ.items() if name not in roles.MARKERS}
    as_the_role = PolicyCache(replace(maps.invocation, environ={**environ, roles.ROLE_VARIABLE: role}))
    tree = worktree.find(cwd, as_the_role.invocation)
    lines = _dry_run(Git(cwd, environ), arguments)
    if tree is None or lines is None:
        return None
    verdicts = []
    for url, rows in _by_address(lines).items():
        remote, url = _remote_at(tree.git, url, arguments)
        updates = _updates(tree.git, url, rows)
        if updates is None:
            return None
        planned = push.Push(as_the_role, tree, remote, url, updates)
        verdicts += [planned.examine(each).verdict for each in updates if not (only_deletions and each.new)]
    # The question of `branches` is put to the person before the call, with all other questions.
    refusals = [
        each
        for each in merge_verdicts(verdicts).refusals
        if not (each.guard is Guard.BRANCH and each.refused_without_prompt)
    ]
    return Verdict(tuple(refusals))


def _ask_remote(git: Git, *words: str) -> subprocesses.CommandResult:
    command = shlex.join(["git", "-c", "protocol.ext.allow=never", *words])
    return subprocesses.run("exec " + command, git.root, _PATIENCE, env=environment(git.environ, NO_PROMPTS))


def _dry_run(git: Git, arguments: tuple[str, ...]) -> list[str] | None:
    """Nobody has said yes to the call yet, so this must run nothing that the call names, and send nothing."""
    end = next((at for at, word in enumerate(arguments) if word in ("--", "--end-of-options")), len(arguments))
    if any(word.startswith((*_STARTS_A_PROGRAM, "--no-d")) for word in arguments[:end]):
        return None
    done = _ask_remote(git, "push", "--dry-run", *arguments[:end], *_DRY_RUN, *arguments[end:])
    lines = done.out.splitlines()
    return lines if "Done" in lines and not done.cut else None


def _by_address(lines: list[str]) -> dict[str, list[list[str]]]:
    """After "To URL" git prints a row for each ref: FLAG, FROM:TO and a summary."""
    found: dict[str, list[list[str]]] = {}
    rows: list[list[str]] = []
    for line in lines:
        if line.startswith("To "):
            rows = found.setdefault(line.removeprefix("To "), [])
        elif line.count("\t") == 2 and not line.startswith(_NOT_SENT):
            rows.append(line.split("\t"))
    return {url: rows for url, rows in found.items() if rows}


def _remote_at(git: Git, shown: str, arguments: tuple[str, ...]) -> tuple[str, str]:
    """The remote's name and its whole address. Git shows an address without its user."""
    for name in sorted(git.text("remote").split(), key=lambda name: name not in arguments):
        for url in git.text("remote", "get-url", "--push", "--all", name).splitlines():
            if _without_user(url) == _without_user(shown):
                return name, url
    url = next((word for word in arguments if _without_user(word) == _without_user(shown)), shown)
    return url, url


def _without_user(url: str) -> str:
    return url.rpartition("://")[2].rpartition("@")[2]


def _updates(git: Git, url: str, rows: list[list[str]]) -> list[push.Update] | None:
    listing = _ask_remote(git, "ls-remote", "--heads", "--tags", "--", url)
    if listing.code != 0 or listing.cut:
        return None
    there = {ref: commit for commit, _, ref in (line.partition("\t") for line in listing.out.splitlines())}
    updates = []
    for _, refspec, _ in rows:
        source, _, ref = refspec.rpartition(":")
        new = git.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", source) if source else ""
        updates.append(push.Update(ref, there.get(ref, ""), new or ""))
    return updates
