"""Judges commits by their trailers, for push and CI. The number of git processes does not grow with the commits."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from guards.core import authorship, roles, squashes
from guards.core.actions import Change
from guards.core.decision import decide
from guards.core.errors import BrokenMapError, GuardsError, UsageError
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage, Verdict, merge_verdicts
from guards.policy import map_cache
from guards.system import large_files, trees
from guards.system.git import Git
from guards.system.trees import Delta
from guards.system.worktree import WorkTree
from guards.tracking import commits
from guards.tracking.commits import ChangesByCommit, Commit
from guards.tracking.policy_lookup import PolicyCache
from guards.tracking.store import ContentStore

Writers = dict[str, list[str]]  # by path

MAX_RENAME_COMMITS = 200
MAX_SIDE_COMMITS = 5000


class CheckedRange(NamedTuple):
    verdict: Verdict
    policy: Policy
    paths: list[str]  # those that differ over the whole range
    commits: list[Commit]  # newest first


def check(
    policies: PolicyCache, tree: WorkTree, span: str, map_file: str | None = None, role: str | None = None
) -> CheckedRange | None:
    """Judge `A..B` by the map in `map_file`, or else by the map at A. Return None if there is neither.

    `role` is the role of the commits that have no trailer.
    """
    git = tree.git
    base, tip = _resolve_range(git, span)
    fork = git.maybe("merge-base", base, tip) or ""
    if not fork and git.is_shallow():
        raise GuardsError(f"this clone is too shallow to hold {span}. Fetch the whole history (fetch-depth: 0).")
    policy = _policy_at(policies, tree, base) if map_file is None else _policy_in_file(tree, map_file)
    if policy is None:
        return None
    found = [_infer_role(commit, policy, role) for commit in commits.only_in(git, tip, base)]
    verdict = _RangeJudge(tree, policy, base, Stage.RANGE, found).verdict()
    return CheckedRange(verdict, policy, list(trees.diff_trees(git, fork, tip)), found)


def writers_by_path(tree: WorkTree, checked: CheckedRange) -> Writers:
    """Return who changed each path in the range. `approved` is among them if a person approved a change."""
    git = tree.git
    changes = commits.own_changes(git, checked.commits)
    approved = commits.approved_paths(git, checked.commits, changes)
    found: Writers = {}
    for commit in reversed(checked.commits):
        for path in changes[commit.id]:
            found.setdefault(path, []).extend(authorship.writers(checked.policy, commit.provenance, path))
        for path in approved.get(commit.id, ()):
            found[path].append(roles.APPROVED)
    return {path: list(dict.fromkeys(writers)) for path, writers in found.items()}


def judge_push(policies: PolicyCache, tree: WorkTree, base: str, outgoing: Sequence[Commit]) -> Verdict:
    """Judge commits by the map that the remote has at `base` or, while it has no usable one, by the current map."""
    if not outgoing:
        return Verdict()
    try:
        policy = _policy_at(policies, tree, base)
    except BrokenMapError:  # else the commit that fixes it could not be pushed
        policy = None
    if policy is None:
        policy = _current_policy(policies, tree, outgoing)
    if policy is None:
        return Verdict()
    return _RangeJudge(tree, policy, base, Stage.PUSH, [_infer_role(commit, policy) for commit in outgoing]).verdict()


def _current_policy(policies: PolicyCache, tree: WorkTree, outgoing: Sequence[Commit]) -> Policy | None:
    """Return the work tree's map. A broken one holds up only commits that name an agent."""
    try:
        repo = policies.of_tree(tree)
    except BrokenMapError:
        if any(commit.provenance.names_writers for commit in outgoing):
            raise
        return None
    return repo.policy if repo else None


def _resolve_range(git: Git, span: str) -> tuple[str, str]:
    """Return the commits at both ends. A forge gives zeros for a ref that did not exist, or no longer does."""
    start, dots, end = span.replace("...", "..").partition("..")
    if not dots:
        raise UsageError(f"--range takes A..B, not {span!r}.")
    if not start.strip():  # git would read it as HEAD, and nothing would be checked
        raise UsageError(f"--range {span!r} has no start. Is a variable not set?")
    if _is_null_id(start):
        start = git.default_branch() or ""
    if not start:
        raise GuardsError("a first push is judged against the default branch. Fetch it first (fetch-depth: 0).")
    base = _resolve(git, start)
    tip = base if _is_null_id(end) else _resolve(git, end or "HEAD")
    if not end and tip == base:
        raise UsageError(f"--range {span!r} has no end, and HEAD is its start. Is a variable not set?")
    return base, tip


def _is_null_id(name: str) -> bool:
    return set(name) == {"0"} and len(name) >= len("0000000")


def _resolve(git: Git, name: str) -> str:
    found = git.commit_id(name)
    if found is None:
        raise GuardsError(f"{name} is not a commit here. If this clone is shallow, fetch it first (fetch-depth: 0).")
    return found


def _policy_at(policies: PolicyCache, tree: WorkTree, base: str) -> Policy | None:
    """Return the map at `base`, so a branch cannot loosen its own rules. A nested repository has its parent's."""
    try:
        compiled = map_cache.compile_from_commit(tree, base)
    except BrokenMapError as error:
        raise BrokenMapError(f"the map at {base[:10]} is broken:\n{error}") from error
    if compiled:
        return compiled.policy
    repo = policies.of_tree(tree)
    if repo and (repo.policy.is_nested or not base):
        return repo.policy
    return None


def _policy_in_file(tree: WorkTree, map_file: str) -> Policy:
    from guards.policy import trial  # with YAML and the map's compiler, which are slow to import

    return trial.policy_in(tree, map_file)


def _infer_role(commit: Commit, policy: Policy, default_role: str | None = None) -> Commit:
    """Give a commit without `Agent-Role` the role that lists its author, or else `default_role`."""
    provenance = commit.provenance
    role = commit.role_by(policy)
    has_trailers = provenance.names_writers or bool(provenance.approvals)
    if default_role and default_role != roles.HUMAN and role == roles.HUMAN and not has_trailers:
        role = policy.role_of(default_role)
    if role == provenance.role:
        return commit
    if provenance.parts:
        parts = tuple(replace(part, role=role) for part in provenance.parts)
        return commit._replace(provenance=replace(provenance, role=role, parts=parts, is_inferred=True))
    return commit._replace(provenance=replace(provenance, role=role, approvals=frozenset(), is_inferred=True))


class _RangeJudge:
    def __init__(self, tree: WorkTree, policy: Policy, base: str, stage: Stage, newest_first: Sequence[Commit]) -> None:
        self._tree = tree
        self._git = tree.git
        self._policy = policy
        self._base = base
        self._stage = stage
        self._newest_first = newest_first
        self._reader = ContentStore(tree)
        self._with_texts: set[str] = set()
        self._paths_at: dict[str, set[str]] = {}

    def verdict(self) -> Verdict:
        by_agents = [commit for commit in reversed(self._newest_first) if commit.provenance.names_writers]
        all_changes = commits.own_changes(self._git, by_agents)
        changes = self._relevant_changes(by_agents, all_changes)
        by_agents = [commit for commit in by_agents if changes[commit.id]]
        self._prefetch_texts(changes)
        verdicts = {}
        for commit in by_agents:
            deltas = changes[commit.id]
            verdicts[commit.id] = self._judge(commit, deltas, self._writers(commit, deltas))
        # What follows costs more, so it is done only for commits with a violation.
        violating = [commit for commit in by_agents if verdicts[commit.id].violations]
        approved = self._approved_paths({commit.id: all_changes[commit.id] for commit in violating})
        for commit in violating:
            deltas = all_changes[commit.id]
            writers = self._writers_across_renames(commit, deltas)
            writers |= {path: [roles.APPROVED] for path in approved.get(commit.id, ())}
            if writers != self._writers(commit, deltas):
                verdicts[commit.id] = self._judge(commit, changes[commit.id], writers)
            if commit.provenance.has_persons_part and verdicts[commit.id].violations:
                verdicts[commit.id] = self._recheck_squash(commit, verdicts[commit.id])
        return merge_verdicts(list(verdicts.values()))

    def _recheck_squash(self, squash: Commit, verdict: Verdict) -> Verdict:
        """Drop the violations that the squashed commits themselves do not have, if the clone holds them all."""
        subjects = squashes.possible_subjects(squash.message)
        originals = [commit for commit in self._side_commits if commit.message.partition("\n")[0].strip() in subjects]
        if len(originals) < len(squash.provenance.parts):
            return verdict
        cleared = {path for deltas in commits.own_changes(self._git, originals).values() for path in deltas}
        own_verdict = _RangeJudge(self._tree, self._policy, self._base, self._stage, originals).verdict()
        cleared -= {violation.tree_path for violation in own_verdict.violations}
        return verdict._replace(violations=tuple(each for each in verdict.violations if each.tree_path not in cleared))

    @cached_property
    def _side_commits(self) -> list[Commit]:
        """The commits on other branches, among which those of a squash may be. Other squashes are left out."""
        found = commits.log(self._git, f"-{MAX_SIDE_COMMITS}", "--all", "--not", self._newest_first[0].id)
        return [_infer_role(commit, self._policy) for commit in found if not commit.provenance.parts]

    def _relevant_changes(self, judged: Sequence[Commit], all_changes: ChangesByCommit) -> ChangesByCommit:
        """Leave out the paths that the map does not restrict for these writers. In a long range that is most."""
        policy = self._policy
        paths = {path for deltas in all_changes.values() for path in deltas}
        guarded_paths = {path for path in paths if policy.is_guarded(path) or policy.needs_texts(path)}
        guarded_for_agents = guarded_paths | set(filter(policy.compares_texts, paths))
        found = {}
        for commit in judged:
            deltas = all_changes[commit.id]
            is_by_people = set(commit.provenance.all_writers) <= {roles.HUMAN, roles.APPROVED}
            kept = guarded_paths if is_by_people else guarded_for_agents
            if not any(map(policy.is_confined, commit.provenance.all_writers)):
                deltas = {path: delta for path, delta in deltas.items() if path in kept}
            found[commit.id] = deltas
        return found

    def _prefetch_texts(self, changes: ChangesByCommit) -> None:
        paths = {path for deltas in changes.values() for path in deltas}
        self._with_texts = set(filter(self._policy.compares_texts, paths))
        read = [deltas[path] for deltas in changes.values() for path in deltas.keys() & self._with_texts]
        self._reader.load(content for delta in read for content in delta)

    def _judge(self, commit: Commit, deltas: dict[str, Delta], writers: Writers) -> Verdict:
        changes = []
        for path, delta in deltas.items():
            texts = None
            if path in self._with_texts:
                texts = self._reader.texts(*delta) or large_files.blob_texts(self._tree.git, *delta)
            changes.append(Change(path, tuple(writers[path]), is_new=self._is_new(commit, path), texts=texts))
        checkpoint = Checkpoint(self._stage, commit=commit.id, knows_commands=not commit.provenance.is_inferred)
        return decide(self._policy, checkpoint, changes)

    def _writers(self, commit: Commit, paths: Collection[str], renamed: Collection[str] = ()) -> Writers:
        policy = self._policy
        provenance = commit.provenance
        if provenance.groups:
            restricted = [path for path in paths if policy.is_guarded(path) or policy.confines(provenance.role, path)]
            provenance = provenance.without_outgrown_groups([path for path in restricted if path not in renamed])
        return {path: authorship.writers(policy, provenance, path) for path in paths}

    def _approved_paths(self, changes: ChangesByCommit) -> dict[str, set[str]]:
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
        """Return each path's writers, also by its earlier names: a rebase over a rename leaves those in trailers."""
        provenance = commit.provenance
        if not provenance.groups and all(path in paths for path in provenance.changed_by):
            return self._writers(commit, paths)
        renamed = {path for path in paths if path in self._renamed_from and path not in provenance.changed_by}
        writers = self._writers(commit, paths, renamed)
        for path in renamed:
            earlier = [provenance.named_writers(name) for name in self._earlier_names(path) if name not in paths]
            writers[path] = authorship.most_permitted(self._policy, [writers[path], *filter(None, earlier)], path)
        return writers

    def _earlier_names(self, path: str) -> Iterator[str]:
        seen = {path}
        while (path := self._renamed_from.get(path, path)) not in seen:
            seen.add(path)
            yield path

    @cached_property
    def _renamed_from(self) -> dict[str, str]:
        options = ("-M", "--diff-filter=R", "--name-status", "-z", "--format=", "--no-show-signature")
        fields = self._git.names("log", *options, f"-{MAX_RENAME_COMMITS}", self._newest_first[0].id, "--")
        oldest_first = reversed(list(zip(fields[2::3], fields[1::3], strict=True)))
        return dict(oldest_first)

    def _is_new(self, commit: Commit, path: str) -> bool:
        owner = self._policy.owner_of(path)
        if owner is None or not owner.frees_new_files:
            return False
        # After the merge, the default branch holds this commit's files too.
        revision = self._default_branch if commit.id in self._unmerged else self._base
        if revision not in self._paths_at:
            self._paths_at[revision] = set(map(self._policy.key, trees.entries(self._git, revision)))
        return self._policy.key(path) not in self._paths_at[revision]

    @cached_property
    def _default_branch(self) -> str:
        return self._git.default_branch() or ""

    @cached_property
    def _unmerged(self) -> set[str]:
        if not self._default_branch:
            return set()
        return set(self._git.text("rev-list", self._newest_first[0].id, f"^{self._default_branch}", "--").split())
