"""Works out from a shell command which branches it would put commits on."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from guards.core import roles
from guards.core.actions import BranchUse
from guards.core.command_forms import VALUE_OPTIONS
from guards.parsing.options import Options
from guards.session.plan import CallPlan
from guards.shell.effects import UNKNOWN, Command, Effects, GitRun
from guards.system import refs, subprocesses
from guards.system.git import Git
from guards.tracking import commits
from guards.tracking.policy_lookup import GuardedRepo

GH_TIMEOUT_SECONDS = 10

_MAY_CHANGE_THE_BRANCH = ("switch", "checkout", "branch", "worktree", "symbolic-ref")
_MAY_ONLY_MOVE_THE_BRANCH = ("pull", "merge", "rebase")
_GIT_VALUE_OPTIONS = {
    "push": f"{VALUE_OPTIONS['git push']} --receive-pack --exec",
    "merge": f"{VALUE_OPTIONS['git merge']} --strategy --strategy-option",
    "rebase": "-x -s -X --exec --onto --strategy --strategy-option",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "update-ref": "-m",
}
_GH_VALUE_OPTIONS = f"{VALUE_OPTIONS['gh']} -A -F -B --author-email --body-file --subject --match-head-commit --base"


def add(plan: CallPlan, effects: Effects) -> None:
    """Add a `BranchUse` to the plan for each branch that the command commits to, pushes to or merges into."""

    def restricted(cwd: str | None) -> GuardedRepo | None:
        repo = plan.session.policies.repo_at_unless_broken(cwd) if cwd else None
        return repo if repo and repo.policy.branches else None

    def use(repo: GuardedRepo, verb: str, branches: list[str]) -> None:
        part = plan.part_for(repo)
        uses = [BranchUse(part.role, branch, verb) for branch in dict.fromkeys(branches) if branch]
        part.actions += [each for each in uses if each not in part.actions]

    for commit in effects.commits:
        if commit.verb not in _MAY_ONLY_MOVE_THE_BRANCH and (repo := restricted(commit.cwd)):
            use(repo, "commit", [_certain_branch(repo.tree.git, effects)])
    for push in effects.git_pushes:
        if push.arguments is not None and (repo := restricted(push.cwd)):
            use(repo, "push", _push_destinations(repo.tree.git, effects, push.arguments))
    trackers: dict[str, _BranchTracker] = {}
    for run in effects.git_runs:
        if run.verb in _BranchTracker.VERBS and (repo := restricted(run.cwd)):
            tracker = trackers.get(repo.root) or trackers.setdefault(repo.root, _BranchTracker(repo))
            use(repo, "commit", tracker.follow(run))
    for command in effects.commands:
        merge = _gh_pr(command, "merge")
        if merge and not merge.has("-h --help --disable-auto") and (repo := restricted(command.cwd)):
            use(repo, "push", [_pull_request_base(repo.tree.git, effects, merge)])


def _certain_branch(git: Git, effects: Effects) -> str:
    """Return the current branch, or "" if the command may switch. Git's hooks will then know the branch."""
    if any(run.verb in _MAY_CHANGE_THE_BRANCH for run in effects.git_runs):
        return ""
    return refs.current_branch(git)


def _push_destinations(git: Git, effects: Effects, arguments: tuple[str, ...]) -> list[str]:
    options = Options(list(arguments), _GIT_VALUE_OPTIONS["push"])
    if options.has("--tags --all --mirror --branches"):
        return []
    refspecs = options.operands[1:] or ["HEAD"]
    names = [each.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/") for each in refspecs]
    return [_certain_branch(git, effects) if name == "HEAD" else name for name in names if not name.startswith("refs/")]


class _BranchTracker:
    """Follows one call's git commands, to find the branches that they move without a commit, and so without a hook.

    A branch's name is "" where HEAD is detached or cannot be worked out.
    """

    VERBS = frozenset(
        "switch checkout merge rebase reset pull fetch branch update-ref commit cherry-pick revert am".split()
    )

    def __init__(self, repo: GuardedRepo) -> None:
        self._policy = repo.policy
        self._git = repo.tree.git
        self._current = refs.current_branch(self._git)
        self._previous = "@{-1}"
        self._committed_to: set[str] = set()

    def follow(self, run: GitRun) -> list[str]:
        """Return the branches to which this command brings commits that a pull would not."""
        options = Options(list(run.arguments), _GIT_VALUE_OPTIONS.get(run.verb, ""))
        moves = [(branch, self._resolve(revision)) for branch, revision in self._moves(run.verb, options)]
        if run.verb in ("commit", "cherry-pick", "revert", "am"):
            self._committed_to.add(self._current)
        elif run.verb in ("switch", "checkout"):
            self._switch(options)
        return [branch for branch, revision in moves if branch and self._brings_commits(branch, revision)]

    def _moves(self, verb: str, options: Options) -> Iterator[tuple[str, str]]:
        """Yield each branch that the command may move, with the revision that it would then contain."""
        match verb, options.operands:
            case "merge", revisions if not options.has("--squash"):
                yield from ((self._current, revision) for revision in revisions)
            case "rebase", [upstream, *branch]:
                yield "".join(branch) or self._current, options.value("--onto", upstream)
            case "reset", [revision] if options.separator != 0 and not options.has("-p --patch"):
                yield self._current, revision
            case "pull", [".", *revisions]:
                yield from ((self._current, revision) for revision in revisions)
            case "fetch", [".", *refspecs]:
                for source, _, target in (each.removeprefix("+").partition(":") for each in refspecs):
                    yield target.removeprefix("refs/heads/"), source
            case "branch", [*old, new] if options.has("-m -M --move -c -C --copy"):
                if self._git.commit_id(f"refs/heads/{new}"):  # otherwise it only gives the work a name
                    yield new, "".join(old) or "HEAD"
            case "branch", [branch, *start] if options.has("-f --force") and not options.has("-d --delete"):
                yield branch, "".join(start) or "HEAD"
            case (("checkout" | "switch"), start) if branch := options.value("-B -C --force-create"):
                yield branch, "".join(start) or "HEAD"
            case "update-ref", [ref, revision, *_] if ref.startswith("refs/heads/") and not options.has("-d"):
                yield ref.removeprefix("refs/heads/"), revision

    def _switch(self, options: Options) -> None:
        target = options.value("-b -B -c -C --create --force-create --orphan")
        if not target and (len(options.operands) != 1 or options.separator == 0):  # it checks out files
            target = "" if options.has("-d --detach") else self._current
        elif not target:
            target = self._switch_target(options)
        if target != self._current:
            self._previous, self._current = self._current, target

    def _switch_target(self, options: Options) -> str:
        name = self._resolve(options.operand(0))
        if UNKNOWN in name or options.has("-d --detach"):
            return ""
        if name.startswith("@{"):
            return self._git.maybe("rev-parse", "--abbrev-ref", name) or ""
        is_a_file = os.path.lexists(os.path.join(self._git.root, name)) and not self._git.commit_id(name)
        return self._current if is_a_file else name

    def _resolve(self, revision: str) -> str:
        names = {"-": self._previous, "@{-1}": self._previous, "HEAD": self._current or "HEAD"}
        return names.get(revision, revision).removeprefix("refs/heads/")

    def _brings_commits(self, branch: str, revision: str) -> bool:
        """Return whether the revision has an agent's commit, or an unpushed one, that the remote's branch lacks."""
        if revision == branch or UNKNOWN in branch + revision or revision == "FETCH_HEAD":
            return False
        if revision in self._committed_to:
            return True
        tip = self._git.commit_id(revision)
        if tip is None:
            return False
        known = list(filter(None, map(self._git.commit_id, (f"refs/heads/{branch}", f"{branch}@{{upstream}}"))))
        if self._git.text("rev-list", "-1", tip, "--not", *known, "--remotes", "--"):
            return True
        incoming = commits.log(self._git, tip, "--not", *known, f"--glob=refs/remotes/*/{branch}")
        return any(commit.role_by(self._policy) != roles.HUMAN for commit in incoming)


def _gh_pr(command: Command, subcommand: str) -> Options | None:
    if os.path.basename(command.argv[0]) != "gh":
        return None
    options = Options(command.argv[1:], _GH_VALUE_OPTIONS)
    return options if options.operands[:2] == ["pr", subcommand] else None


def _pull_request_base(git: Git, effects: Effects, merge: Options) -> str:
    """Return the branch that `gh pr merge` merges into: the default one if gh cannot say, "" in another repository."""
    repository = merge.value("-R --repo")
    if repository and repository.lower() not in git.text("remote", "-v").lower():
        return ""
    default = (git.default_branch() or "refs/remotes/origin/main").split("/", 3)[3]
    created = next(filter(None, (_gh_pr(command, "create") for command in effects.commands)), None)
    if created:
        return created.value("-B --base", default)
    argv = ["gh", "pr", "view", "--json=baseRefName", "--jq=.baseRefName"]
    argv += [f"--repo={repository}"] if repository else []
    command = shlex.join([*argv, "--", *merge.operands[2:3]])
    if UNKNOWN in command:
        return default
    done = subprocesses.run(command, git.root, GH_TIMEOUT_SECONDS, env=git.environ)
    return done.out.strip() if done.code == 0 and done.out.strip() else default
