"""Copies of a repository's working state, in which faults can be planted. No link leads back to the real files."""

from __future__ import annotations

import os
import re
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from guards.core.errors import GuardsError
from guards.core.secret_values import is_env_file
from guards.system import files, trees
from guards.system.git import Git
from guards.verification import startup_hooks
from guards.verification.specs.running import RunContext

MAX_IGNORED_BYTES = 1 << 30
_PREFIX = "guards-prove-"


class ScratchPool:
    """Lends out copies of one work tree. A copy is reset between runs, since leftovers could fail the next one."""

    def __init__(self, git: Git, folder: str) -> None:
        self._git = git
        self._folder = folder
        self._idle: list[ScratchCopy] = []
        self._lock = threading.Lock()

    @cached_property
    def _ignored_folders(self) -> list[str]:
        return [path[:-1] for path in trees.ignored(self._git) if path.endswith("/")]

    @cached_property
    def left_out(self) -> list[str]:
        """The ignored folders that are too large to copy. Installed packages are copied whatever their size."""
        full = {path: f"{self._git.root}/{path}" for path in self._ignored_folders}
        return [path for path in full if not _holds_packages(full[path]) and _is_too_large(full[path])]

    @contextmanager
    def borrow(self) -> Iterator[ScratchCopy]:
        with self._lock:
            if not self._idle:
                packages = [path for path in self._ignored_folders if _holds_packages(f"{self._git.root}/{path}")]
                self._idle.append(ScratchCopy(self._git, tempfile.mkdtemp(dir=self._folder), self.left_out, packages))
            copy = self._idle.pop()
        copy.reset()
        try:
            yield copy
        finally:
            self._idle.append(copy)


@contextmanager
def pools(roots: set[str], environ: Mapping[str, str]) -> Iterator[dict[str, ScratchPool]]:
    """Yield a pool for each work tree, and delete all copies afterwards."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder:
        yield {root: ScratchPool(Git(root, environ), os.path.realpath(folder)) for root in roots}


class ScratchCopy:
    def __init__(self, git: Git, folder: str, left_out: list[str], packages: list[str]) -> None:
        self.root = f"{folder}/{os.path.basename(git.root)}"
        self._original = git
        self._left_out = {f"{git.root}/{path}" for path in left_out}
        self._packages = {f"{git.root}/{path}" for path in packages}  # copied once: resetting them would be slow
        self._mention = re.compile(rf"(?<![\w.-]){re.escape(git.root)}(?![\w.-])")
        self._stamps: dict[str, files.FileStamp | None] = {}  # of each file as it was copied
        self._git_stamps: dict[Path, files.FileStamp | None] | None = None
        self._last_mtime = 0

    def context(self, original: RunContext) -> RunContext:
        """Return the context for a run in this copy. Paths in the command and the environment are redirected to it."""
        environ = {name: self._relocate(value) for name, value in original.environ.items()}
        environ |= {"GUARDS_SCRATCH": self.root, "GUARDS_ORIGINAL": self._original.root}
        # Programs in a folder that was left out must still be found.
        environ["PATH"] = os.pathsep.join(dict.fromkeys([environ.get("PATH", ""), original.environ.get("PATH", "")]))
        environ = startup_hooks.with_sitecustomize(environ)
        return replace(original, root=self.root, environ=environ, relocate=self._relocate)

    def _relocate(self, text: str) -> str:
        return self._mention.sub(lambda _: self.root, text)

    def reset(self) -> None:
        """Make the copy equal to the work tree, touching only what a run has changed."""
        os.makedirs(self.root, exist_ok=True)
        if self._git_stamps != self._stamp_git_files():
            self._clone()
        self._sync(self._original.root, self.root)

    def _stamp_git_files(self) -> dict[Path, files.FileStamp | None]:
        return {path: files.stamp(str(path)) for path in Path(self.root, ".git").rglob("*")}

    def _clone(self) -> None:
        clone = f"{self.root}.clone"
        options = ("--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin")
        self._original.output("clone", *options, "--", self._original.root, clone)
        _remove(f"{self.root}/.git")
        os.rename(f"{clone}/.git", f"{self.root}/.git")
        git = Git(self.root, self._original.environ)
        git.output("remote", "remove", "origin")
        git.run("read-tree", "HEAD")
        self._git_stamps = self._stamp_git_files()

    def _sync(self, source: str, target: str) -> None:
        entries = {}
        with suppress(PermissionError):  # such as a container's volume
            entries = {entry.name: entry for entry in os.scandir(source) if self._is_copied(entry)}
        for name in set(os.listdir(target)) - entries.keys() - {".git", "__pycache__"}:
            _remove(f"{target}/{name}")
        for name, entry in entries.items():
            path = f"{target}/{name}"
            if entry.is_dir(follow_symlinks=False):
                self._sync_folder(entry.path, path)
            elif entry.is_symlink():
                _remove(path)
                os.symlink(self._relocate(os.path.realpath(entry.path)), path)
            elif entry.is_file() and (path not in self._stamps or self._stamps[path] != files.stamp(path)):
                self._copy_file(entry.path, path)

    def _is_copied(self, entry: os.DirEntry[str]) -> bool:
        is_scratch = entry.name.startswith(_PREFIX)  # TMPDIR may lie in the repository
        return entry.name != ".git" and not is_scratch and entry.path not in self._left_out

    def _sync_folder(self, source: str, target: str) -> None:
        if os.path.islink(target) or not os.path.isdir(target):
            _remove(target)
            os.mkdir(target)
        elif source in self._packages or source.endswith("/__pycache__"):
            return
        self._sync(source, target)

    def _copy_file(self, source: str, target: str) -> None:
        _remove(target)
        with suppress(PermissionError):
            shutil.copy2(source, target)
            folder, name = os.path.split(source)
            is_editable_install = folder.endswith("/site-packages") and re.match(r"__editable__|.*\.pth$", name)
            is_venv_script = folder.endswith("/bin") and os.path.exists(f"{folder}/../pyvenv.cfg")
            if is_editable_install or is_venv_script or is_env_file(name):
                self._relocate_script(target)
        self._stamps[target] = files.stamp(target)

    def _relocate_script(self, path: str) -> None:
        """Point absolute paths in an env file, a virtual environment's script or an editable install to the copy."""
        data = Path(path).read_bytes()
        if b"\0" not in data:
            files.write(path, os.fsencode(self._relocate(os.fsdecode(data))), stat.S_IMODE(os.stat(path).st_mode))

    def overwrite(self, path: str, data: bytes) -> None:
        full = f"{self.root}/{path}"
        if not os.path.realpath(full).startswith(self.root + "/"):
            raise GuardsError(f"{path} lies outside the scratch copy")
        files.write(full, data, stat.S_IMODE(os.stat(full).st_mode))
        self.touch(path)

    def touch(self, path: str) -> None:
        """Give a changed file a time of its own. Python's bytecode cache compares only size and whole seconds."""
        self._last_mtime = max(self._last_mtime + 1, int(time.time()) + 2)
        if os.path.isfile(f"{self.root}/{path}"):
            os.utime(f"{self.root}/{path}", (self._last_mtime, self._last_mtime), follow_symlinks=False)


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        files.remove(path)


def _holds_packages(folder: str) -> bool:
    return os.path.basename(folder) in ("node_modules", "vendor") or os.path.exists(f"{folder}/pyvenv.cfg")


def _is_too_large(folder: str) -> bool:
    size = 0
    for directory, _, names in os.walk(folder):
        size += sum(os.lstat(f"{directory}/{name}").st_size + 4096 for name in names)
        if size > MAX_IGNORED_BYTES:
            return True
    return False
