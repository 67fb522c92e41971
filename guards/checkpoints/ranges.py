"""Judges commits by their trailers, for push and CI. The number of git processes does not grow with the commits."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from guards.core import authorship, roles
from guards.core.actions import Change
from guards.core.decision import decide
from guards.core.errors import BrokenMapError, GuardsError
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage, Verdict, merge_verdicts
from guards.policy import map_cache, trial
from guards.system import trees
from guards.system.git import Git
from guards.system.gitpython import GitPython
from guards.system.trees import Delta
from guards.system.worktree import WorkTree
from guards.tracking import commits
from guards.tracking.commits import Changes, Commit
from guards.tracking.disk import copies
from guards.tracking.policy_lookup import PolicyCache

Writers = dict[str, list[str]]  # by path

_MOST_RENAMING_COMMITS = 200


class Checked(NamedTuple):
    verdict: Verdict
    policy: Policy
    paths: list[str]  # those that differ over the whole range
    commits: int


def check(
    maps: PolicyCache, tree: WorkTree, span: str, map_file: str | None = None, role: str | None = None
) -> Checked | None:
    """The verdict on `A..B`, by the map in `map_file` or else the map at A. None if there is neither.

    `role` stands for the commits that have no trailer.
    """
    git = GitPython.of(tree)
    start, _, end = span.replace("...", "..").partition("..")
    base = _resolved(git, start or "HEAD")
    tip = _resolved(git, end or "HEAD")
    fork = git.maybe("merge-base", base, tip) or ""
    if not fork and git.is_shallow():
        raise GuardsError(f"this clone is too shallow to hold {span}. Fetch the whole history (fetch-depth: 0).")
    policy = _policy_at(maps, tree, base) if map_file is None else trial.policy_in(tree, map_file)
    if policy is None:
        return None
    found = [_with_its_role(commit, policy, role) for commit in commits.only_in(git, tip, base)]
    verdict = _Judge(tree, policy, base, Stage.RANGE, found).verdict()
    return Checked(verdict, policy, list(trees.diff_trees(git, fork, tip)), len(found))


def judge_push(maps: PolicyCache, tree: WorkTree, base: str, outgoing: Sequence[Commit]) -> Verdict:
    """By the map that the remote has at `base` or, while it has no usable one, by the map in force."""
    if not outgoing:
        return Verdict()
    try:
        policy = _policy_at(maps, tree, base)
    except BrokenMapError:  # else the commit that mends it could not be pushed
        policy = None
    if policy is None:
        policy = _policy_in_force(maps, tree, outgoing)
    if policy is None:
        return Verdict()
    return _Judge(tree, policy, base, Stage.PUSH, [_with_its_role(commit, policy) for commit in outgoing]).verdict()


def _policy_in_force(maps: PolicyCache, tree: WorkTree, outgoing: Sequence[Commit]) -> Policy | None:
    """A broken map does not hold up commits that no agent has signed."""
    try:
        guarded = maps.of_tree(tree)
    except BrokenMapError:
        if any(commit.provenance.names_writers for commit in outgoing):
            raise
        return None
    return guarded.policy if guarded else None


def _resolved(git: Git, name: str) -> str:
    found = git.commit_id(name)
    if found is None:
        raise GuardsError(f"{name} is not a commit here. In CI, fetch it first (fetch-depth: 0).")
    return found


def _policy_at(maps: PolicyCache, tree: WorkTree, base: str) -> Policy | None:
    """The map at `base`, so that a branch cannot loosen its own rules. A nested repository has the one in force."""
    try:
        copy = map_cache.compile_from_commit(tree, base)
    except BrokenMapError as error:
        raise BrokenMapError(f"the map at {base[:10]} is broken:\n{error}") from error
    if copy:
        return copy.policy
    guarded = maps.of_tree(tree)
    if guarded and (guarded.policy.prefix or not base):
        return guarded.policy
    return None


def _with_its_role(commit: Commit, policy: Policy, stand_in: str | None = None) -> Commit:
    """A commit without `Agent-Role` is an agent's too if the map lists its author, or if the caller says so."""
    said = commit.provenance
    role = commit.role_by(policy)
    has_trailers = said.names_writers or bool(said.approvals)
    if stand_in and stand_in != roles.HUMAN and role == roles.HUMAN and not has_trailers:
        role = policy.role_of(stand_in)
    if role == said.role:
        return commit
    if said.parts:
        parts = tuple(replace(part, role=role) for part in said.parts)
        return commit._replace(provenance=replace(said, role=role, parts=parts, is_inferred=True))
    return commit._replace(provenance=replace(said, role=role, approvals=frozenset(), is_inferred=True))


class _Judge:
    def __init__(self, tree: WorkTree, policy: Policy, base: str, stage: Stage, newest_first: Sequence[Commit]) -> None:
        self._git = GitPython.of(tree)
        self._policy = policy
        self._base = base
        self._stage = stage
        self._newest_first = newest_first
        self._reader = copies.Reader(tree)
        self._with_texts: set[str] = set()
        self._shipped: dict[str, set[str]] = {}

    def verdict(self) -> Verdict:
        by_agents = [commit for commit in reversed(self._newest_first) if commit.provenance.names_writers]
        whole = commits.own_changes(self._git, by_agents)
        changes = self._guarded(by_agents, whole)
        by_agents = [commit for commit in by_agents if changes[commit.id]]
        self._read_ahead(changes)
        verdicts = {}
        for commit in by_agents:
            deltas = changes[commit.id]
            verdicts[commit.id] = self._judge(commit, deltas, self._writers(commit, deltas))
        # What follows costs more, so it is asked only of commits that need an excuse.
        faulted = [commit for commit in by_agents if verdicts[commit.id].violations]
        approved = self._approved({commit.id: whole[commit.id] for commit in faulted})
        for commit in faulted:
            deltas = whole[commit.id]
            writers = self._writers_across_renames(commit, deltas)
            writers |= {path: [roles.APPROVED] for path in approved.get(commit.id, ())}
            if writers != self._writers(commit, deltas):
                verdicts[commit.id] = self._judge(commit, changes[commit.id], writers)
        return merge_verdicts(list(verdicts.values()))

    def _guarded(self, judged: Sequence[Commit], whole: Changes) -> Changes:
        """Without the paths of which the map says nothing to these writers. In a long range that is most of them."""
        policy = self._policy
        paths = {path for deltas in whole.values() for path in deltas}
        guarded = {path for path in paths if policy.is_watched(path) or policy.needs_texts(path)}
        found = {}
        for commit in judged:
            deltas = whole[commit.id]
            if not any(map(policy.is_confined, commit.provenance.all_writers)):
                deltas = {path: delta for path, delta in deltas.items() if path in guarded}
            found[commit.id] = deltas
        return found

    def _read_ahead(self, changes: Changes) -> None:
        paths = {path for deltas in changes.values() for path in deltas}
        self._with_texts = set(filter(self._policy.needs_texts, paths))
        read = [deltas[path] for deltas in changes.values() for path in deltas.keys() & self._with_texts]
        self._reader.fetch(content for delta in read for content in delta)

    def _judge(self, commit: Commit, deltas: dict[str, Delta], writers: Writers) -> Verdict:
        changes = []
        for path, delta in deltas.items():
            texts = self._reader.texts(*delta) if path in self._with_texts else None
            changes.append(Change(path, tuple(writers[path]), is_new=self._is_new(commit, path), texts=texts))
        checkpoint = Checkpoint(self._stage, commit=commit.id, knows_commands=not commit.provenance.is_inferred)
        return decide(self._policy, checkpoint, changes)

    def _writers(self, commit: Commit, paths: Collection[str], renamed: Collection[str] = ()) -> Writers:
        policy = self._policy
        said = commit.provenance
        if said.groups:
            guarded = [path for path in paths if policy.is_watched(path) or policy.confines(said.role, path)]
            said = said.without_outgrown_groups([path for path in guarded if path not in renamed])
        return {path: authorship.writers(policy, said, path) for path in paths}

    def _approved(self, changes: Changes) -> dict[str, set[str]]:
        approved = commits.approved_paths(self._git, self._newest_first, changes)
        if not any(paths != changes[commit].keys() for commit, paths in approved.items()):
            return approved
        # A rebase over a rename has moved the change to another path.
        renamed = {commit: self._under_earlier_names(changes[commit]) for commit in approved}
        for commit, names in commits.approved_paths(self._git, self._newest_first, renamed).items():
            approved[commit] |= {path for path in changes[commit] if not names.isdisjoint(self._earlier_names(path))}
        return approved

    def _under_earlier_names(self, deltas: dict[str, Delta]) -> dict[str, Delta]:
        moved = {name: delta for path, delta in deltas.items() for name in self._earlier_names(path)}
        return {name: delta for name, delta in moved.items() if name not in deltas}

    def _writers_across_renames(self, commit: Commit, paths: Collection[str]) -> Writers:
        """After a rebase over a rename, the trailers still have the old path."""
        said = commit.provenance
        if not said.groups and all(path in paths for path in said.changed_by):
            return self._writers(commit, paths)
        renamed = {path for path in paths if path in self._renamed_from and path not in said.changed_by}
        writers = self._writers(commit, paths, renamed)
        for path in renamed:
            earlier = [said.named_writers(name) for name in self._earlier_names(path) if name not in paths]
            writers[path] = authorship.most_entitled(self._policy, [writers[path], *filter(None, earlier)], path)
        return writers

    def _earlier_names(self, path: str) -> Iterator[str]:
        seen = {path}
        while (path := self._renamed_from.get(path, path)) not in seen:
            seen.add(path)
            yield path

    @cached_property
    def _renamed_from(self) -> dict[str, str]:
        options = ("-M", "--diff-filter=R", "--name-status", "-z", "--format=", "--no-show-signature")
        fields = self._git.names("log", *options, f"-{_MOST_RENAMING_COMMITS}", self._newest_first[0].id, "--")
        oldest_first = reversed(list(zip(fields[2::3], fields[1::3], strict=True)))
        return dict(oldest_first)

    def _is_new(self, commit: Commit, path: str) -> bool:
        owner = self._policy.owner_of(path)
        if owner is None or not owner.frees_new_files:
            return False
        # After the merge, the default branch holds this commit's files too.
        revision = self._default_branch if commit.id in self._unmerged else self._base
        if revision not in self._shipped:
            self._shipped[revision] = set(map(self._policy.key, trees.entries(self._git, revision)))
        return self._policy.key(path) not in self._shipped[revision]

    @cached_property
    def _default_branch(self) -> str:
        return self._git.default_branch() or ""

    @cached_property
    def _unmerged(self) -> set[str]:
        if not self._default_branch:
            return set()
        return set(self._git.text("rev-list", self._newest_first[0].id, f"^{self._default_branch}", "--").split())
