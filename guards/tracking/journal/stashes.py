"""Keeps a stash that is about to be dropped, and puts it back."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable

from guards.core.errors import GuardsError
from guards.system import trees
from guards.system.git import Git, Variables, join_fields
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.attribution.stashes import StashContents
from guards.tracking.journal import limits, versions
from guards.tracking.journal.objects import Objects, id_of
from guards.tracking.journal.versions import DroppedStash, Reader, Version


def listed(git: Git) -> dict[str, str]:
    """The message of each stash, by its id."""
    lines = (git.maybe("stash", "list", "--format=%H %gs") or "").splitlines()
    return {name: message for name, _, message in (line.partition(" ") for line in lines)}


def read(git: Git, names: Iterable[str], keep: Callable[[bytes], str]) -> dict[str, DroppedStash]:
    """`keep` is given each content, and returns its id."""
    messages = listed(git)
    found = {}
    for name, stash in StashContents(git).of(names).items():
        held = {path: delta.after for path, delta in stash.work.items()}
        present = {path: blob for path, blob in held.items() if blob and not blob.is_submodule}
        deleted = {path: Version() for path, blob in held.items() if blob is None}
        found[name] = DroppedStash(messages.get(name, ""), deleted | _versions(git, present, keep))
    return found


def _versions(git: Git, blobs: dict[str, Blob], keep: Callable[[bytes], str]) -> dict[str, Version]:
    asked = join_fields((blob.id for blob in blobs.values()), "\n")
    answers = git.text("cat-file", "--batch-check=%(objectsize)", stdin=asked).splitlines()
    sizes = {path: int(size) for path, size in zip(blobs, answers, strict=True) if size.isdigit()}
    found = {path: Version(blob.mode, "", sizes.get(path, 0)) for path, blob in blobs.items()}
    for batch in versions.batches({path: size for path, size in sizes.items() if size <= limits.LARGEST_FILE}):
        contents = git.blobs(blobs[path].id for path in batch)
        for path in batch:
            found[path] = found[path]._replace(id=keep(contents[blobs[path].id]))
    return found


def unapplied(tree: WorkTree, names: Iterable[str]) -> dict[str, dict[str, Version]]:
    """By stash, the files whose stashed content is neither on disk nor in HEAD."""
    reader = Reader(tree.root, id_of, is_limited=False)
    head = tree.head()
    found = {}
    for name, stash in read(tree.git, names, id_of).items():
        differing = trees.diff_trees(tree.git, head, name)
        untracked = trees.entries(tree.git, tree.git.commit_id(name + "^3") or "")
        committed = trees.entries(tree.git, head, list(untracked))
        at_stake = {path for path in differing if path not in untracked}
        at_stake |= {path for path, blob in untracked.items() if blob != committed.get(path)}
        held = {path: version for path, version in stash.files.items() if path in at_stake}
        found[name] = {path: each for path, each in held.items() if not _holds(reader.read(path), each)}
    return found


def _holds(on_disk: Version, stashed: Version) -> bool:
    return stashed.is_kept and on_disk.is_kept and on_disk.id == stashed.id


def put_back(git: Git, objects: Objects, name: str, stash: DroppedStash) -> None:
    """The very stash if git still has it, or else one of the same files on HEAD."""
    is_whole = git.run("rev-list", "--objects", "--quiet", name, f"^{name}^").code == 0
    commit = name if is_whole else _made_anew(git, objects, stash)
    git.output("stash", "store", "--quiet", "--message", stash.message, commit)


def _made_anew(git: Git, objects: Objects, stash: DroppedStash) -> str:
    head = git.commit_id("HEAD")
    if head is None:
        raise GuardsError("a stash needs a commit to stand on")
    with tempfile.TemporaryDirectory(dir=objects.folder) as folder:
        env: Variables = {"GIT_INDEX_FILE": folder + "/index"}
        git.output("-c", "core.splitIndex=false", "read-tree", head, env=env)
        rows = [f"{_entry(git, objects, path, version, head)}\t{path}" for path, version in stash.files.items()]
        git.output(
            "-c", "core.splitIndex=false", "update-index", "-z", "--index-info", stdin=join_fields(rows), env=env
        )
        tree = git.text("write-tree", env=env)
    index = trees.scratch_commit(git, head + "^{tree}", [head])
    return trees.scratch_commit(git, tree, [head, index])


def _entry(git: Git, objects: Objects, path: str, version: Version, head: str) -> str:
    if not version.exists:
        return "0 " + "0" * len(head)
    data = objects.read([version.id]).get(version.id)
    if data is None:
        raise GuardsError(f"git has pruned it, and its {path} was not kept")
    return f"{version.mode:o} {git.text('hash-object', '-w', '--stdin', stdin=data)}"
