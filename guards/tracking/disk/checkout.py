"""Rebuilds the bytes that a file had on disk while it was as committed.

Such a file is not copied beforehand. Git has its blob, which filters and line-end conversion can make differ from the
file, and a copy of the index has the size that the file really had.
"""

from __future__ import annotations

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress

from guards.system import files, state
from guards.system.git import Git, GitError, join_fields
from guards.system.worktree import WorkTree
from guards.tracking.disk.contents import CopyBudget
from guards.tracking.edits import FileVersion, git_entry
from guards.tracking.store import MEGABYTE, ContentStore

BATCH_BYTES = 32 * MEGABYTE
MAX_PATHSPECS = 300
_ENTRY = re.compile(r"^\d+ (\w+) 0\t([^\0]*)\0[^\0]*?size: (\d+)", re.MULTILINE)
_LFS_POINTER = b"version https://git-lfs."
_INDEX_COPY = "index-"


def index_copy_name(tree: WorkTree) -> str:
    """Return a name that changes whenever git's index does."""
    return _INDEX_COPY + files.digest(repr(files.stamp(tree.git_dir + "/index")).encode())


def copy_index(tree: WorkTree) -> str:
    """Copy git's index unless that has been done, and return the copy's name."""
    name = index_copy_name(tree)
    copy = f"{tree.state}/{name}"
    if not os.path.exists(copy) and os.path.exists(tree.git_dir + "/index"):
        for earlier in os.listdir(tree.state):
            if earlier.startswith(_INDEX_COPY):
                files.remove(f"{tree.state}/{earlier}")
        with open(tree.git_dir + "/index", "rb") as source, files.atomic_writer(copy, state.mode_for(copy)) as target:
            shutil.copyfileobj(source, target, MEGABYTE)
    return name


def store_as_on_disk(
    store: ContentStore, wanted: Mapping[str, FileVersion], index_copy: str = "", budget: CopyBudget | None = None
) -> dict[str, str]:
    """Store the bytes on disk of versions that are known only from git. Returns the blob of each one that it can."""
    git = store.git()
    in_git = git.object_info(version.git_blob for version in wanted.values())
    wanted = {path: version for path, version in wanted.items() if version.git_blob in in_git}
    on_disk = _sizes_on_disk(store.tree, index_copy, wanted)
    sizes = {path: on_disk.get(path, in_git[version.git_blob].size) for path, version in wanted.items()}
    chosen = [path for path in sorted(sizes, key=sizes.__getitem__) if budget is None or budget.take(sizes[path])]
    filtered = _filtered(git, [path for path in chosen if path in on_disk])
    found = {}
    for batch in _batches({path: sizes[path] for path in chosen if path in on_disk}):
        blobs = git.blobs(wanted[path].git_blob for path in batch)
        for path in batch:
            if (data := _of_size(blobs[wanted[path].git_blob], on_disk[path], path in filtered)) is not None:
                found[path] = store.add(data)
    return found | _check_out(store, {path: wanted[path] for path in chosen if path not in found}, on_disk)


def _sizes_on_disk(tree: WorkTree, index_copy: str, wanted: Mapping[str, FileVersion]) -> dict[str, int]:
    if not index_copy or not wanted:
        return {}
    pathspecs = list(wanted) if len(wanted) <= MAX_PATHSPECS else []
    command = ("--literal-pathspecs", "ls-files", "-z", "--stage", "--debug", "--", *pathspecs)
    rows = []
    with suppress(GitError):  # the copy is damaged
        rows = _ENTRY.findall(tree.git.text(*command, env={"GIT_INDEX_FILE": f"{tree.state}/{index_copy}"}))
    # Git gives a size of 0 where it does not know it.
    return {
        path: int(size) for name, path, size in rows if int(size) and path in wanted and wanted[path].git_blob == name
    }


def _filtered(git: Git, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    fields = git.names("check-attr", "-z", "--stdin", "filter", "working-tree-encoding", stdin=join_fields(paths))
    values = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in values if value not in ("unspecified", "unset")}


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    """Yield the paths in groups whose contents fit in memory together."""
    batch: list[str] = []
    total = 0
    for path, size in sizes.items():
        batch.append(path)
        total += size
        if total > BATCH_BYTES:
            yield batch
            batch = []
            total = 0
    if batch:
        yield batch


def _of_size(blob: bytes, size: int, is_filtered: bool) -> bytes | None:
    """Return the form of a blob that has that size, or None if only git's filters can tell."""
    if len(blob) == size and (not is_filtered or blob.startswith(_LFS_POINTER)):
        return blob
    with_crlf = re.sub(rb"(?<!\r)\n", b"\r\n", blob)
    return with_crlf if len(with_crlf) == size and not is_filtered else None


def _check_out(store: ContentStore, wanted: dict[str, FileVersion], sizes: dict[str, int]) -> dict[str, str]:
    """Have one git process write all the files, so that it starts a filter such as git-lfs only once."""
    if not wanted:
        return {}
    git = store.git()
    found = {}
    with tempfile.TemporaryDirectory(dir=store.tree.invocation.temporary_folder) as folder:
        env = {"GIT_INDEX_FILE": folder + "/index"}
        settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        rows = join_fields(f"{git_entry(version)}\t{path}" for path, version in wanted.items())
        git.run(*settings, "update-index", "-z", "--index-info", stdin=rows, env=env)
        git.run(*settings, "checkout-index", "--all", f"--prefix={folder}/files/", env=env)
        for path, version in wanted.items():
            with suppress(OSError):
                status = os.lstat(f"{folder}/files/{path}")
                found[path] = store.add_file(f"{folder}/files/{path}", status)
                blob = store.read(version) if sizes.get(path, status.st_size) != status.st_size else None
                if blob is not None and len(blob) == sizes[path]:  # it was written by hand, and never filtered
                    found[path] = store.add(blob)
    return found


def usual_permissions(tree: WorkTree) -> int:
    """Return the permissions that git gives a new file here. Its own folder shows the umask under which it works."""
    return os.stat(tree.common_dir).st_mode & 0o666


def has_odd_permissions(version: FileVersion | None, usual: int) -> bool:
    """Whether the file's permissions differ from those that a checkout would give it."""
    return version is not None and not version.is_link and stat.S_IMODE(version.mode) not in (usual, _executable(usual))


def _executable(permissions: int) -> int:
    return permissions | (permissions & 0o444) >> 2


def mode_on_disk(in_git: FileVersion, later: FileVersion | None, usual: int) -> int:
    """Guess the whole mode, of which git records only the kind and whether the owner may run the file."""
    if in_git.is_link:
        return later.mode if later and later.is_link else stat.S_IFLNK | 0o777
    is_executable = in_git.mode & stat.S_IXUSR
    if later and not later.is_link and later.mode & stat.S_IXUSR == is_executable:
        return later.mode
    return stat.S_IFREG | (_executable(usual) if is_executable else usual)
