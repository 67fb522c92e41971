"""A file system that ignores case, as a Mac's does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.specs.support import eventually
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, Repo, need
from tests.undo.support import turn, undo


@pytest.fixture
def repo(tmp_path, env):
    if os.geteuid() or not os.path.exists("/dev/fuse"):
        need("FUSE, as root")
    backing, mount = tmp_path / "backing", tmp_path / "mount"
    backing.mkdir()
    mount.mkdir()
    with subprocess.Popen(
        [sys.executable, Path(__file__).parents[1] / "support/casefold_fs.py", backing, mount]
    ) as fuse:
        try:
            assert eventually(lambda: os.path.ismount(mount))
            made = Repo.create(mount / "repo", env, {**FILES, "guards.yaml": MAP})
            assert made.guards("install", "--host", "claude").returncode == 0
            yield made
        finally:
            subprocess.run(["umount", "--lazy", mount], check=False)
            fuse.terminate()


def names(repo):
    return sorted(str(path.relative_to(repo.root)) for path in repo.root.glob("[hHsS]*/*"))


def test_a_rename_that_changes_only_case_is_taken_back(repo):
    main = Agent(repo)
    before = names(repo)
    assert main.script("mv hooks/x.sh a; mv a hooks/X.sh").reported
    assert repo.guards("restore", "hooks/X.sh").returncode == 0
    assert (names(repo), repo.read("hooks/x.sh"), repo.breaches()) == (before, "one\n", {})
    with turn(main):
        main.bash("mv src/app.py a; mv a src/App.py")
        main.write("SRC/APP.PY", "2\n")
        assert main.script("mv hooks a; mv a Hooks").reported
    undo(repo)
    assert (names(repo), repo.read("src/app.py"), repo.breaches()) == (before, "print(1)\n", {})
