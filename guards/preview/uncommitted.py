"""The index or the work tree as a tree object, made without writing anything into the repository."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from guards.core.errors import GuardsError
from guards.core.text import join_limited
from guards.system.git import Git, GitResult, Variables


class ScratchGit(Git):
    """Git with a copy of the index and an object folder of its own. It still reads the repository's objects."""

    def __init__(self, git: Git, folder: Path) -> None:
        super().__init__(git.root, git.environ)
        self._git = git
        self._variables = {"GIT_INDEX_FILE": str(folder / "index"), "GIT_OBJECT_DIRECTORY": str(folder / "objects")}
        # Git LFS stores what it cleans and installs its hooks as it does so, and a split index has a second file.
        settings = [f"lfs.storage={folder}/lfs", f"core.hooksPath={folder}/hooks", "core.splitIndex=false"]
        settings += ["core.fsmonitor=false", "core.safecrlf=false", "core.looseCompression=0"]
        self._options = [word for setting in settings for word in ("-c", setting)]
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(self._real("objects") + "\n"))
        with suppress(FileNotFoundError):  # a new repository has no index
            shutil.copy2(self._real("index"), folder / "index")  # git trusts an entry only if it is older than this

    def _real(self, name: str) -> str:
        return self._git.text("rev-parse", "--path-format=absolute", "--git-path", name)

    def run(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> GitResult:
        return self._git.run(*self._options, *args, stdin=stdin, env={**self._variables, **(env or {})})

    def stream_blobs(self, ids: Sequence[str], env: Variables | None = None) -> Generator[bytes, None, None]:
        return self._git.stream_blobs(ids, {**self._variables, **(env or {})})

    def staged_tree(self) -> str:
        unmerged = [row.partition("\t")[2] for row in self.names("ls-files", "-z", "--unmerged")]
        if unmerged:
            paths = join_limited(list(dict.fromkeys(unmerged)))
            raise GuardsError(f"the index has unresolved conflicts in {paths}. Without --staged you see the files.")
        return self.text("write-tree", "--missing-ok")

    def work_tree(self) -> tuple[str, list[str]]:
        """Return the work tree's id as a tree, with untracked files, and the paths that git could not read."""
        result = self.run("add", "--all", "--ignore-errors", "--no-warn-embedded-repo")
        if result.code > 1:
            raise GuardsError(f"git cannot read the work tree: {os.fsdecode(result.err).strip()}")
        unreadable = []
        if result.code:  # also for a nested repository with no commit, whose name ends in a slash
            left = self.names("ls-files", "-z", "--modified", "--others", "--exclude-standard")
            unreadable = [path for path in left if not path.endswith("/")]
        return self.staged_tree(), unreadable


@contextmanager
def scratch(git: Git) -> Iterator[ScratchGit]:
    with tempfile.TemporaryDirectory(prefix="guards-diff-") as folder:
        yield ScratchGit(git, Path(folder))
