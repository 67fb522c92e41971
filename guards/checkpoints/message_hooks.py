"""The commit-msg and applypatch-msg hooks, which make sure that an agent's commit has its trailers."""

from __future__ import annotations

from guards.checkpoints import message_file
from guards.core import roles, trailers
from guards.core.errors import UsageError
from guards.system.git import split_nul
from guards.system.worktree import WorkTree
from guards.tracking import actor
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.tracker import Tracker


def run(name: str, policies: PolicyCache, arguments: list[str]) -> None:
    if not arguments:
        raise UsageError("it needs the file that holds the commit message")
    invocation = policies.invocation
    repo = None if actor.is_person(invocation) else policies.repo_at_unless_broken(invocation.cwd)
    if repo is None:
        return
    path = invocation.absolute(arguments[0])
    if name == "commit-msg":  # it runs after the hooks in git's configuration, which no shim can wrap
        message_file.restore_trailers(repo.tree, path)
    elif not repo.tree.has("rebase-apply/rebasing"):  # `git rebase --apply` keeps each commit's trailers
        message_file.set_trailers(repo.tree.git, path, _trailers_for_patch(repo))


def _trailers_for_patch(repo: GuardedRepo) -> list[str]:
    """Return the trailers for `git am`, which runs no commit hook. Whoever applies a patch is its writer."""
    role = actor.current(repo.tree, repo.policy, commits=True)[0]
    approved = {path for call in actor.running_calls(Tracker(repo.tree)) for path in call.approved}
    writers = {path: [roles.APPROVED if path in approved else role] for path in _patched_paths(repo.tree)}
    return trailers.format_lines(role, writers)


def _patched_paths(tree: WorkTree) -> set[str]:
    """List the paths of the patch that is about to be applied. Only the reversed patch gives a rename's old name."""
    patch = f"{tree.git_dir}/rebase-apply/patch"
    listings = [tree.git.run("apply", "--numstat", "-z", *direction, patch).out for direction in ((), ("--reverse",))]
    return {row.split("\t", 2)[-1] for listing in listings for row in split_nul(listing)}
