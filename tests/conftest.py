import os
import sys

import psutil
import pytest
from hypothesis import HealthCheck, settings

from guards.server import client, control
from guards.server.address import Address
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, PROJECT, Repo, clean_environment, files_of
from tests.support.templates import Templates

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_server_is_left(tmp_path_factory):
    """Some real hosts drop XDG_RUNTIME_DIR. A server that they start is known by the scratch home in its arguments."""
    scratch = f"{tmp_path_factory.getbasetemp()}/"
    yield
    if sys.platform == "linux" and not os.path.exists("/proc/self"):
        return
    for process in psutil.process_iter(["cmdline"]):
        match (process.info["cmdline"] or [])[-5:]:
            case [client.SERVE, folder, name, _, home] if home.startswith(scratch):
                control.stop(Address(folder, name))


@pytest.fixture
def env(tmp_path):
    return clean_environment(tmp_path / "home")


@pytest.fixture
def make_repo(tmp_path, env):
    """make_repo({"path": "text"}, name="repo"): a repository with those files committed."""
    return lambda files=None, name="repo": Repo.create(tmp_path / name, env, files)


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    return Templates(tmp_path_factory.mktemp("templates"))


@pytest.fixture
def guarded(tmp_path, env, templates):
    """guarded(map, files): like make_repo, with FILES and a map committed, and Guards installed."""

    def make(text=MAP, files=None, name="repo"):
        return templates.installed(tmp_path / name, env, {**FILES, "guards.yaml": text, **(files or {})})

    return make


@pytest.fixture
def repo(guarded):
    return guarded()


@pytest.fixture
def main(repo):
    return Agent(repo)


@pytest.fixture
def lead(repo):
    return Agent(repo, "team-lead")


@pytest.fixture
def isolated(monkeypatch, env):
    """For tests that call Guards in this process: nothing inherited is left in os.environ."""
    for name in list(os.environ):
        if name not in ("CI", "PYTEST_CURRENT_TEST"):
            monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def project_copy(make_repo):
    """This project's package, as it is on disk, committed in a repository of its own."""
    names = ("pyproject.toml", "hatch_build.py", "README.md", ".pre-commit-hooks.yaml")
    files = {name: (PROJECT / name).read_bytes() for name in names}
    files |= {f"{top}/{path}": data for top in ("guards", "hooks", "rules") for path, data in files_of(top).items()}
    return make_repo(files, "project")
