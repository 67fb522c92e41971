"""Guards as people get it: from a wheel or a git URL, with or without a C compiler."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.claude_client import drive, seen, write
from tests.support.repo import FILES, FULL, MAP, Repo, need, network_settings

WAYS = [("wheel", "compiled"), ("git", "python"), ("wheel", "python"), ("git", "compiled")]


def succeed(place, *command):
    done = place.run(*command, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(project, folder, source, client):
    """Returns the new environment's `bin` folder."""
    compiler = need("cc") if client == "compiled" else "no-such-compiler"
    outside = Repo(folder, project.env | network_settings() | {"CC": compiler})
    pip = [sys.executable, "-m", "pip"]
    target = f"git+file://{project.root}"
    if source == "wheel":
        succeed(outside, *pip, "wheel", "--no-deps", project.root)
        (target,) = folder.glob("*.whl")
        assert target.name.endswith("-any.whl") == (client == "python")
    succeed(outside, sys.executable, "-m", "venv", "--without-pip", "venv")
    succeed(outside, *pip, "--python", "venv/bin/python", "install", "--no-compile", target)
    return Path(folder, "venv/bin")


@pytest.mark.parametrize(("source", "client"), WAYS if FULL else WAYS[:2])
def test_an_installed_package_guards_a_real_session(project_copy, make_repo, tmp_path, source, client):
    programs = install(project_copy, tmp_path, source, client)
    guards = programs / "guards"
    assert (programs / "guards-client").exists() == (client == "compiled")
    repo = make_repo({**FILES, "guards.yaml": MAP, ".pre-commit-config.yaml": "repos: []\n"})
    repo.env = repo.env | {"PATH": f"{programs}:{repo.env['PATH']}", "GUARDS_RESIDENT": "1"}
    assert "goblin.hp: 30 -> 45" in succeed(repo, guards, "demo")

    succeed(repo, need("pre-commit"), "install")
    succeed(repo, guards, "install", "--host", "claude")
    assert ("guards-client" in repo.read(".claude/settings.local.json")) == (client == "compiled")
    report = drive(repo, [write("src/app.py"), write("hooks/x.sh")])
    assert "main may not change hooks/x.sh" in seen(report)[-1]
    assert repo.read("src/app.py") == "new\n"
    assert repo.read("hooks/x.sh") == "one\n"
    status = json.loads(succeed(repo, guards, "server", "status", "--json"))
    assert status["running"]
    assert status["client"] == client

    repo.commit("By a person")
    refused = repo.sh("git rm -q hooks/x.sh; git commit -m x", env={"CLAUDECODE": "1"})
    assert refused.returncode == 1
    assert "main may not change hooks/x.sh" in refused.stderr
    assert succeed(repo, guards, "server", "stop") == "Stopped the server.\n"
