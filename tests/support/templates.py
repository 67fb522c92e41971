"""Repositories with Guards installed. One that tests ask for again is copied, in a fifth of the time."""

import shutil
from pathlib import Path

from tests.support.repo import FULL, Repo, snapshot

FILES_WITH_THE_ROOT = (".git/guards/policy", ".git/guards/hook-stamps")


class Templates:
    def __init__(self, folder):
        self._folder = folder
        self._built = {}

    def installed(self, root, env, files):
        """Return a new repository at `root`, with the files committed."""
        if FULL or root.exists():
            return build(root, env, files)
        # A test may have changed its environment or its home folder, to choose another git or its settings.
        key = repr((files, repr(env).replace(env["HOME"], ""), snapshot(Path(env["HOME"]))))
        if key in self._built:
            return copy(*self._built[key], root, env)
        repo = build(root, env, files)
        self._built[key] = shutil.copytree(root, self._folder / str(len(self._built)), symlinks=True), repo.root
        return repo


def build(root, env, files):
    repo = Repo.create(root, env, files)
    done = repo.guards("install", "--host", "claude")
    assert done.returncode == 0, done.stderr
    return repo


def copy(template, old_root, root, env):
    repo = Repo(shutil.copytree(template, root, symlinks=True).resolve(), env)
    for path in FILES_WITH_THE_ROOT:
        repo.write(path, repo.read(path).replace(str(old_root), str(repo.root)).encode())
    repo.git("update-index", "-q", "--refresh")
    return repo
