"""Judges a push: its commits by the map, and what it would remove from the remote."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from guards.checkpoints import branches, ranges, spec_gate
from guards.core import likeness, roles
from guards.core.actions import Change, DroppedCommit, HistoryRewrite
from guards.core.decision import decide
from guards.core.own_files import MAP
from guards.core.policy import Policy
from guards.core.text import escape_controls
from guards.core.verdict import Checkpoint, Stage, Verdict, merge_verdicts
from guards.system import remotes, trees
from guards.system.gitpython import GitPython
from guards.system.worktree import WorkTree
from guards.tracking import actor, breaches, commits, grants
from guards.tracking.commits import Commit
from guards.tracking.edits import git_entry
from guards.tracking.policy_lookup import PolicyCache
from guards.tracking.store import ContentStore
from guards.tracking.tracker import Tracker


class Update(NamedTuple):
    ref: str  # on the remote
    old: str  # "" for a new ref
    new: str  # "" for a deletion

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/heads/")


class JudgedUpdate(NamedTuple):
    update: Update
    base: str  # the commit that the remote has there, or its default branch
    tip: str  # "" for a deletion
    dropped: tuple[DroppedCommit, ...]
    verdict: Verdict


class Push:
    def __init__(self, policies: PolicyCache, tree: WorkTree, remote: str, url: str, updates: Sequence[Update]) -> None:
        self._policies = policies
        self._tree = tree
        self._git = GitPython.of(tree)
        self._remote = remote
        self._url = url
        self._updates = updates

    def judge(self, update: Update) -> JudgedUpdate:
        git = self._git
        tip = (git.commit_id(update.new) or "") if update.new else ""
        old = self._remote_commit(update)
        base = old or self._default_tip
        dropped = self._describe(self._dropped_commits(old, tip), old, tip) if old else ()
        outgoing = commits.unsent(git, tip, self._remote, *filter(None, [old]))
        verdicts = [
            ranges.judge_push(self._policies, self._tree, base, self._since_the_map(outgoing, base, tip)),
            self._judge_by_current_map(update, base, tip),
        ]
        if dropped:
            verdicts.insert(0, self._judge_drop(update, dropped))
        elif update.old and not old and update.ref.startswith("refs/heads/"):
            verdicts.insert(0, self._judge_drop(update, None))
        return JudgedUpdate(update, base, tip, dropped, merge_verdicts(verdicts))

    def _since_the_map(self, outgoing: list[Commit], base: str, tip: str) -> list[Commit]:
        """Leave out the commits from before there was a map, which the first push to a new remote carries."""
        if not outgoing or trees.entries(self._git, base, [MAP]):
            return outgoing
        map_changes = self._git.text("rev-list", tip, "--", MAP).split()
        older = set(self._git.text("rev-list", f"{map_changes[-1]}^@", "--").split()) if map_changes else set()
        return [commit for commit in outgoing if commit.id not in older or commit.provenance.names_writers]

    @cached_property
    def _default_tip(self) -> str:
        default = self._git.default_branch(self._remote)
        return (self._git.commit_id(default) or "") if default else ""

    def _remote_commit(self, update: Update) -> str:
        if not update.old:
            return ""
        if not self._git.commit_id(update.old):
            remotes.fetch_objects(self._git, self._url, update.ref)
        return self._git.commit_id(update.old) or ""

    def _judge_by_current_map(self, update: Update, base: str, tip: str) -> Verdict:
        """Judge the branch that is pushed to, and the breaches and specs of what goes out."""
        repo = self._policies.repo_at_unless_broken(self._tree.root)
        if repo is None or not update.ref.startswith("refs/heads/"):
            return Verdict()
        pushers = actor.current(self._tree, repo.policy)
        actions = branches.uses_in_git_hook(repo, pushers, "push", update.name)
        if tip and pushers != (roles.HUMAN,):
            actions += self._committed_breaches(base, tip)
        if tip and (repo.policy.documents or repo.policy.bindings):
            fork = self._git.maybe("merge-base", base, tip) if base else ""
            actions += spec_gate.unmet_requirements(
                repo, Stage.PUSH, pushers, trees.diff_trees(self._git, fork or "", tip), tip
            )
        return decide(repo.policy, grants.with_grants(self._tree, Checkpoint(Stage.PUSH)), actions)

    def _committed_breaches(self, base: str, tip: str) -> list[Change]:
        """Return the breaches that the push would publish. A commit that skipped the hooks has no trailers."""
        tracker = Tracker(self._tree)
        open_breaches = breaches.find_open(tracker)
        found = []
        for path, delta in trees.diff_trees(self._git, base, tip).items():
            breach = open_breaches.get(path)
            if breach is None and self._policy.is_guarded(path):
                breach = breaches.just_restored(tracker, path)
            if breach and delta.after == git_entry(breach.after):
                found.append(Change(path, (), breach_by=breach.role))
        return found

    def _judge_drop(self, update: Update, dropped: tuple[DroppedCommit, ...] | None) -> Verdict:
        is_default = self._git.default_branch(self._remote) == f"refs/remotes/{self._remote}/{update.name}"
        action = HistoryRewrite(actor.current(self._tree, self._policy), update.name, dropped, is_default)
        return decide(self._policy, grants.with_grants(self._tree, Checkpoint(Stage.PUSH)), [action])

    @cached_property
    def _policy(self) -> Policy:
        repo = self._policies.repo_at_unless_broken(self._tree.root)
        return repo.policy if repo else Policy()

    def _dropped_commits(self, old: str, tip: str) -> list[Commit]:
        """Return the commits that the remote would then have on no branch, except those that were only rebased."""
        kept = [update.new for update in self._updates if update.new]
        if not commits.log(self._git, "-1", "--no-merges", old, "--not", *kept):
            return []
        lost = commits.log(self._git, "--no-merges", old, "--not", *kept, *self._other_branch_tips)
        if not lost or not tip:
            return lost
        unmatched = self._git.text("rev-list", "--cherry-pick", "--right-only", f"{tip}...{old}").split()
        return [commit for commit in lost if commit.id in unmatched]

    @cached_property
    def _other_branch_tips(self) -> list[str]:
        """The tips of the remote's other branches. Ours may be stale: a merged pull request's branch is deleted."""
        git = self._git
        rows = git.text("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", f"refs/remotes/{self._remote}/")
        known = dict(row.split() for row in rows.splitlines())
        now = remotes.branches(git, self._url)
        moving = {"HEAD", *(update.name for update in self._updates)}
        found = []
        for name, tip in (known if now is None else now).items():
            if name not in moving:
                is_here = known.get(name) == tip or git.commit_id(tip)
                found.append(tip if is_here else known.get(name, ""))
        return list(filter(None, found))

    @cached_property
    def _pusher_email(self) -> str:
        identity = self._git.maybe("var", "GIT_AUTHOR_IDENT") or ""
        return identity.partition("<")[2].partition(">")[0].lower()

    def _describe(self, dropped: list[Commit], old: str, tip: str) -> tuple[DroppedCommit, ...]:
        kept = self._preserved_commits(dropped, old, tip) if dropped and tip else set()
        return tuple(
            DroppedCommit(
                label=escape_controls(f"{commit.id[:10]} {commit.author}: {commit.subject}"),
                role=commit.role_by(self._policy),
                is_by_pusher=commit.email.lower() == self._pusher_email,
                is_kept=commit.id in kept,
            )
            for commit in dropped
        )

    def _preserved_commits(self, dropped: list[Commit], old: str, tip: str) -> set[str]:
        lost = self._lost_paths(old, tip)
        return {name for name, deltas in commits.own_changes(self._git, dropped).items() if lost.isdisjoint(deltas)}

    def _lost_paths(self, old: str, tip: str) -> set[str]:
        """Return the paths to which a merge of `old` would bring back something that no new commit has held."""
        git = self._git
        merge = trees.merge_commits(git, tip, old)
        lost = {*merge.conflicts, *trees.diff_trees(git, tip, merge.tree)}
        before = trees.entries(git, old, sorted(lost))
        for deltas in commits.own_changes(git, commits.only_in(git, tip, old)).values():
            lost -= {path for path, delta in deltas.items() if delta.after == before.get(path)}
        return lost - self._paths_with_lines_kept(lost, old, tip)

    def _paths_with_lines_kept(self, paths: set[str], old: str, tip: str) -> set[str]:
        """Return the paths that still have every line that `old` added. Git sees a conflict in a change beside one."""
        if not paths:
            return set()
        made = trees.diff_trees(self._git, self._git.maybe("merge-base", old, tip) or "", old)
        present = trees.entries(self._git, tip, sorted(paths & made.keys()))
        reader = ContentStore(self._tree)
        kept = set()
        for path in paths & made.keys() & present.keys():
            before, after = made[path]
            if after is None or after.mode != present[path].mode:
                continue
            change = reader.texts(before, after)
            now = reader.texts(None, present[path])
            if change and now and likeness.is_kept(change, now.after):
                kept.add(path)
        return kept
