"""Reads commits, and the writers and approvals in their trailers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from guards.core import approvals, authorship, roles, trailers
from guards.core.policy import Policy
from guards.system import merges, trees
from guards.system.git import Git
from guards.system.trees import Blob, Delta
from guards.tracking.edits import Author, Edit, FileVersion, new_id

ChangesByCommit = dict[str, dict[str, Delta]]  # by commit, then by path

_FIELDS = ("%H", "%P", "%aN", "%aE", "%an", "%ae", "%ce", "%B")
_GITHUB = "noreply@github.com"
_MAX_COMPARED_BYTES = 8 << 20


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    email: str
    message: str
    provenance: trailers.Provenance
    as_recorded: tuple[str, ...] = ()  # the author's name and address before .mailmap, which a branch can change

    @property
    def subject(self) -> str:
        return " ".join(self.message.strip().partition("\n\n")[0].split())

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1

    def role_by(self, policy: Policy) -> str:
        """Return the commit's `Agent-Role`, or else the role that lists its author or a co-author."""
        if self.provenance.role != roles.HUMAN or not any(role.authors for role in policy.roles.values()):
            return self.provenance.role
        identities = [*self.as_recorded, self.author, self.email, *authorship.co_authors(self.message)]
        return authorship.role_of_authors(policy, identities) or roles.HUMAN


def log(git: Git, *revisions: str) -> list[Commit]:
    """Return commits, newest first and never before their children."""
    options = ["-z", "--no-show-signature", "--encoding=UTF-8", "--format=" + "%x00".join(_FIELDS)]
    if "-1" not in revisions:  # to sort, git walks the whole history
        options.append("--date-order")
    fields = git.names("log", *options, *revisions, "--")
    return [_commit(fields[start : start + len(_FIELDS)]) for start in range(0, len(fields), len(_FIELDS))]


def _commit(fields: list[str]) -> Commit:
    name, parents, author, email, recorded_author, recorded_email, committer, message = fields
    provenance = trailers.parse(message, is_by_a_forge=committer == _GITHUB)
    return Commit(name, parents.split(), author, email, message, provenance, (recorded_author, recorded_email))


def only_in(git: Git, tip: str, other: str) -> list[Commit]:
    """Return the commits of `tip` that `other` does not have. Either may be "", for no commit."""
    if not tip or tip == other:
        return []
    return log(git, tip, f"^{other}") if other else log(git, tip)


def unsent(git: Git, tip: str, remote: str, *known: str) -> list[Commit]:
    """Return the commits of `tip` that are on no branch of the remote."""
    return log(git, tip, "--not", f"--remotes={remote}", *known) if tip else []


def own_changes(git: Git, commits: Sequence[Commit]) -> ChangesByCommit:
    """Return each commit's changes. For a merge, these are only conflict resolutions and manual edits."""
    plain = [commit.id for commit in commits if not commit.is_merge]
    changes = trees.diff_commits(git, [(name, "") for name in plain])
    parents = {commit.id: commit.parents for commit in commits if commit.is_merge}
    return dict(zip(plain, changes, strict=True)) | merges.manual_changes(git, parents)


def writers_by_path(git: Git, commits: Sequence[Commit]) -> dict[str, list[str]]:
    """Return who changed each path, in the order of `commits` and without merges."""
    found: dict[str, list[str]] = {}
    for path, _, writers in _changes_with_writers(git, commits, None):
        found.setdefault(path, []).extend(writers)
    return {path: list(dict.fromkeys(writers)) for path, writers in found.items()}


def edits_by_path(git: Git, commits: Sequence[Commit], policy: Policy | None = None) -> dict[str, list[Edit]]:
    """Read commits' trailers as edits, in the order of `commits` and without merges. A squash needs the policy."""
    found: dict[str, list[Edit]] = {}
    for path, delta, writers in _changes_with_writers(git, commits, policy):
        before, after = map(FileVersion.from_git, delta)
        found.setdefault(path, []).extend(Edit(path, before, after, Author(each), id=new_id()) for each in writers)
    return found


def _changes_with_writers(
    git: Git, commits: Sequence[Commit], policy: Policy | None
) -> Iterator[tuple[str, Delta, list[str]]]:
    plain = [commit for commit in commits if not commit.is_merge]
    changes = own_changes(git, plain)
    approved = approved_paths(git, plain, changes)
    for commit in plain:
        for path, delta in changes[commit.id].items():
            if path in approved.get(commit.id, ()):
                yield path, delta, [roles.APPROVED]
            elif policy:
                yield path, delta, authorship.writers(policy, commit.provenance, path)
            else:
                yield path, delta, commit.provenance.writers(path)


def approved_paths(git: Git, newest_first: Sequence[Commit], changes: ChangesByCommit) -> dict[str, set[str]]:
    """Return, for each commit in `changes`, the paths that a later commit of `newest_first` approves."""
    if not any(commit.provenance.approvals for commit in newest_first):
        return {}
    descriptions = fingerprints(git, changes)
    given: set[str] = set()
    found = {}
    for commit in newest_first:
        own = commit.provenance.approvals
        given |= own
        if commit.id in changes:
            found[commit.id] = approvals.approved_paths(descriptions[commit.id], given)
            if commit.provenance.parts:
                found[commit.id] |= {path for path in changes[commit.id] if approvals.has_mark_for(path, own)}
    return found


def fingerprints(git: Git, changes: ChangesByCommit) -> dict[str, dict[str, str]]:
    """Return a fingerprint of each change that stays the same after a rebase."""
    edits = [delta for deltas in changes.values() for delta in deltas.values() if delta.before and delta.after]
    contents = git.blobs(_ids(blob for delta in edits for blob in delta), _MAX_COMPARED_BYTES)
    return {
        commit: {path: _fingerprint(delta, contents) for path, delta in deltas.items()}
        for commit, deltas in changes.items()
    }


def _ids(blobs: Iterable[Blob | None]) -> set[str]:
    return {blob.id for blob in blobs if blob and not blob.is_submodule}


def _fingerprint(delta: Delta, contents: Mapping[str, bytes]) -> str:
    before, after = delta
    if before is None or after is None or before.id not in contents or after.id not in contents:
        return f"{before} to {after}"
    lines = approvals.content_digest(contents[before.id], contents[after.id])
    if before.mode == after.mode:
        return lines
    return f"{lines}, mode {after.mode:o}"
