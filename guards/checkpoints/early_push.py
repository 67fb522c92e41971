"""Judges a push before the call, by a dry run, where git's pre-push hook would not see all that it does."""

from __future__ import annotations

import re
import shlex
from dataclasses import replace

from guards.checkpoints.jujutsu import JjCommand
from guards.checkpoints.push import Push, Update
from guards.core import roles
from guards.core.actions import BranchUse
from guards.core.decision import decide
from guards.core.verdict import Checkpoint, Guard, Stage, Verdict, merge_verdicts
from guards.session.plan import RepoPlan
from guards.system import subprocesses, worktree
from guards.system.git import Git, environment
from guards.system.remotes import NO_PROMPTS
from guards.tracking import grants
from guards.tracking.policy_lookup import PolicyCache

TIMEOUT_SECONDS = 20

_GIT = ("git", "-c", "protocol.ext.allow=never")
_GIT_DRY_RUN = ("--dry-run", "--porcelain", "--no-verify", "--no-quiet", "--recurse-submodules=no")
_UNSAFE_OPTIONS = ("--rece", "--e", "--no-d")  # --receive-pack, --exec and --no-dry-run, as git lets them be shortened
_NOT_SENT = ("!", "=")  # rejected, and up to date
_JJ_DRY_RUN = ("jj", "git", "push", "--dry-run", "--color=never", "--no-pager")
# Jujutsu has no output for programs here. It prints lines such as "  Move forward bookmark main from 1a2b to 3c4d".
_JJ_REMOTE = r"Changes to push to (\S+):"
_JJ_UPDATE = r'(?m)^  .*?bookmark:? "?([^\s"]+).*?(?:from ([0-9a-f]+))? ?(?:to ([0-9a-f]+))?\]?$'


def judge_git(
    policies: PolicyCache, cwd: str, arguments: tuple[str, ...], role: str, only_deletions: bool
) -> Verdict | None:
    """Return the refusals of a `git push`, or None if git cannot say what it would do."""
    policies = _acting_as(policies, role)
    tree = worktree.find(cwd, policies.invocation)
    lines = _git_dry_run(Git(cwd, policies.invocation.environ), arguments)
    if tree is None or lines is None:
        return None
    verdicts = []
    for shown_url, refspecs in _refspecs_by_url(lines).items():
        remote, url = _find_remote(tree.git, shown_url, arguments)
        updates = _git_updates(tree.git, url, refspecs)
        if updates is None:
            return None
        push = Push(policies, tree, remote, url, updates)
        verdicts += [push.judge(each).verdict for each in updates if not (only_deletions and each.new)]
    refusals = merge_verdicts(verdicts).refusals
    # An entry of `branches` that asks has already done so, with the call's other questions.
    return Verdict(tuple(each for each in refusals if not (each.guard is Guard.BRANCH and each.refused_without_prompt)))


def judge_jj(
    policies: PolicyCache, part: RepoPlan, command: JjCommand, earlier: list[JjCommand], can_ask: bool
) -> Verdict | None:
    """Return the verdict on a `jj git push`, or None if jj cannot be run."""
    policies = _acting_as(policies, part.role)
    tree = worktree.at(part.repo.root, policies.invocation)
    done = _run(Git(part.repo.root, policies.invocation.environ), *_JJ_DRY_RUN, *command.push_arguments)
    if tree is None or done.not_found or done.timed_out:
        return None
    bookmarks = command.named_bookmarks(earlier)
    refusals = []
    if remote := re.search(_JJ_REMOTE, done.err):
        updates = [Update(f"refs/heads/{name}", old, new) for name, old, new in re.findall(_JJ_UPDATE, done.err)]
        bookmarks += [update.name for update in updates]
        push = Push(policies, tree, remote[1], tree.git.text("remote", "get-url", "--push", remote[1]), updates)
        refusals = [each for update in updates for each in push.judge(update).verdict.refusals]
    checkpoint = grants.with_grants(tree, Checkpoint(Stage.BEFORE_CALL, can_ask))
    uses = [BranchUse(part.role, name, "push") for name in dict.fromkeys(bookmarks)]
    others = Verdict(tuple(each for each in refusals if each.guard is not Guard.BRANCH))
    return merge_verdicts([decide(part.repo.policy, checkpoint, uses), others])


def _acting_as(policies: PolicyCache, role: str) -> PolicyCache:
    """Return a cache whose caller is `role`, which no open call shows yet."""
    environ = {name: value for name, value in policies.invocation.environ.items() if name not in roles.MARKERS}
    return PolicyCache(replace(policies.invocation, environ={**environ, roles.ROLE_VARIABLE: role}))


def _run(git: Git, *argv: str) -> subprocesses.CommandResult:
    env = environment(git.environ, NO_PROMPTS)
    return subprocesses.run("exec " + shlex.join(argv), git.root, TIMEOUT_SECONDS, env=env)


def _git_dry_run(git: Git, arguments: tuple[str, ...]) -> list[str] | None:
    """Return git's output. The call is not approved yet, so this must send nothing, and run nothing that it names."""
    end = next((at for at, word in enumerate(arguments) if word in ("--", "--end-of-options")), len(arguments))
    if any(word.startswith(_UNSAFE_OPTIONS) for word in arguments[:end]):
        return None
    done = _run(git, *_GIT, "push", "--dry-run", *arguments[:end], *_GIT_DRY_RUN, *arguments[end:])
    lines = done.out.splitlines()
    return lines if "Done" in lines and not done.cut else None


def _refspecs_by_url(lines: list[str]) -> dict[str, list[str]]:
    """Parse the dry run. After "To URL" git prints a row for each ref: FLAG, FROM:TO and a summary."""
    found: dict[str, list[str]] = {}
    refspecs: list[str] = []
    for line in lines:
        if line.startswith("To "):
            refspecs = found.setdefault(line.removeprefix("To "), [])
        elif line.count("\t") == 2 and not line.startswith(_NOT_SENT):
            refspecs.append(line.split("\t")[1])
    return {url: refspecs for url, refspecs in found.items() if refspecs}


def _find_remote(git: Git, shown_url: str, arguments: tuple[str, ...]) -> tuple[str, str]:
    """Return the remote's name and its whole URL, which git shows without the user."""
    for name in sorted(git.text("remote").split(), key=lambda name: name not in arguments):
        for url in git.text("remote", "get-url", "--push", "--all", name).splitlines():
            if _without_user(url) == _without_user(shown_url):
                return name, url
    url = next((word for word in arguments if _without_user(word) == _without_user(shown_url)), shown_url)
    return url, url


def _without_user(url: str) -> str:
    return url.rpartition("://")[2].rpartition("@")[2]


def _git_updates(git: Git, url: str, refspecs: list[str]) -> list[Update] | None:
    listing = _run(git, *_GIT, "ls-remote", "--heads", "--tags", "--", url)
    if listing.code != 0 or listing.cut:
        return None
    on_remote = {ref: commit for commit, _, ref in (line.partition("\t") for line in listing.out.splitlines())}
    updates = []
    for refspec in refspecs:
        source, _, ref = refspec.rpartition(":")
        new = git.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", source) if source else ""
        updates.append(Update(ref, on_remote.get(ref, ""), new or ""))
    return updates
