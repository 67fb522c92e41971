"""Finds work trees without starting git."""

from __future__ import annotations

import os

from guards.core.own_files import MAP
from guards.system import files
from guards.system.git import Git
from guards.system.invocation import Invocation


class WorkTree:
    """A work tree. `root` has no symlinks. `state` is its own folder for Guards, `shared_state` the clone's."""

    def __init__(self, root: str, git_dir: str, invocation: Invocation) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = _common_dir(root, git_dir)
        self.state = git_dir + "/guards"
        self.shared_state = self.common_dir + "/guards"
        self.map_path = f"{root}/{MAP}"
        self.invocation = invocation
        self.git = Git(root, invocation.environ)

    @property
    def is_linked(self) -> bool:
        """Whether `git worktree add` made it."""
        return self.common_dir != self.git_dir

    @property
    def name(self) -> str:
        """Its name in the edit log. The main checkout goes by no path, so that its records survive a move."""
        return self.root if self.is_linked else ""

    def siblings(self) -> list[WorkTree]:
        """Return the clone's other work trees."""
        try:
            names = os.listdir(self.common_dir + "/worktrees")
        except OSError:
            return []
        admin_dirs = [f"{self.common_dir}/worktrees/{name}" for name in names]
        roots = [os.path.dirname(os.path.realpath(os.path.join(each, _line(each + "/gitdir")))) for each in admin_dirs]
        found = [self.main_checkout(), *(at(root, self.invocation) for root in roots)]
        return [each for each in found if each and each.common_dir == self.common_dir and each.root != self.root]

    def main_checkout(self) -> WorkTree | None:
        """Return the main checkout of a linked worktree. A bare repository has none."""
        if not self.is_linked:
            return None
        return at(self.common_dir.removesuffix("/.git"), self.invocation)

    def inner(self, folder: str) -> WorkTree | None:
        return at(f"{self.root}/{folder.rstrip('/')}", self.invocation)

    def head(self) -> str:
        """Return the commit that HEAD names, or "" before the first one."""
        return self.git.commit_id("HEAD") or ""

    def has(self, name: str) -> bool:
        """Whether the git directory holds such a file. Not for refs, which a reftable keeps elsewhere."""
        return os.access(f"{self.git_dir}/{name}", os.F_OK)

    def absolute(self, path: str) -> str:
        """Return an absolute path. `.git/` stands for the clone's git directory, wherever that is."""
        if path.startswith(".git/"):
            return self.common_dir + path.removeprefix(".git")
        return f"{self.root}/{path}"


def is_trackable(path: str) -> bool:
    """Whether a path is in the work tree proper: not in `.git`, and not above the root."""
    return not path.startswith((".git/", "../"))


def _line(path: str) -> str:
    return os.fsdecode(files.read(path) or b"").strip()


def _common_dir(root: str, git_dir: str) -> str:
    if git_dir != root + "/.git" and (common := _line(git_dir + "/commondir")):
        return os.path.realpath(os.path.join(git_dir, common))
    return git_dir


def git_dir_at(directory: str) -> str | None:
    """Return the git directory of the work tree whose root is exactly `directory`."""
    dot_git = directory + "/.git"
    if not os.access(dot_git, os.R_OK):
        return None
    if os.access(dot_git + "/HEAD", os.F_OK):
        return dot_git
    link = _line(dot_git)
    if not link.startswith("gitdir: "):
        return None
    git_dir = os.path.realpath(os.path.join(directory, link.removeprefix("gitdir: ")))
    return git_dir if os.path.isdir(git_dir) else None


def at(directory: str, invocation: Invocation) -> WorkTree | None:
    git_dir = git_dir_at(directory)
    return WorkTree(directory, git_dir, invocation) if git_dir else None


def root_of(path: str) -> str | None:
    """Return the root of the innermost work tree that holds an absolute path."""
    real = os.path.realpath(path)
    return next((folder for folder in (real, *files.parents(real)) if git_dir_at(folder)), None)


def find(path: str, invocation: Invocation) -> WorkTree | None:
    root = root_of(path)
    return at(root, invocation) if root else None
