"""Real repositories in temporary folders, with an environment built from nothing."""

import atexit
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from guards.server import control
from guards.server.address import Address
from guards.system.package_data import CLIENT
from tests.support.fork_server import ForkServer

PROJECT = Path(__file__).resolve().parents[2]
SHARED = PROJECT.parent / "shared"
TOOLS = Path(os.environ.get("GUARDS_TEST_TOOLS", PROJECT / ".tools"))
BIN = Path(sys.executable).parent
DATA = PROJECT / "tests/data"
# `make test-full` runs every shell case end to end, and starts a new Python for every command.
FULL = bool(os.environ.get("GUARDS_TEST_FULL"))

MAP = """\
version: 1
admins: [admin]
owners:
  - paths: [/hooks/]
    roles: [team-lead]
    why: Rules about rules.
  - paths: [/tests/oracle/]
"""
FILES = {"hooks/x.sh": "one\n", "hooks/y.sh": "why\n", "tests/oracle/a.txt": "42\n", "src/app.py": "print(1)\n"}


def shared(relative):
    """A path in ../shared, which holds other people's files and may be absent."""
    if not (SHARED / relative).exists():
        pytest.skip(f"../shared/{relative} is absent")
    return SHARED / relative


def need(program):
    """A real program, by name or path. CI installs them all, so there a missing one fails."""
    found = shutil.which(program, path=search_path())
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed; see .ci/run")
    return found


def newer_git(env):
    """`env` with conda-forge's git, which has reftables, first on its PATH."""
    return {**env, "PATH": f"{Path(need(str(TOOLS / 'git/bin/git'))).parent}:{env['PATH']}"}


def search_path():
    folders = [BIN, TOOLS / "bin", *(Path(found).parent for name in ("git", "node") if (found := shutil.which(name)))]
    return os.pathsep.join(dict.fromkeys([*map(str, folders), "/usr/local/bin", "/usr/bin", "/bin", "/usr/games"]))


def stop_servers(runtime):
    """Every server under one XDG_RUNTIME_DIR, of whichever installation."""
    for lock in Path(runtime).glob("guards-*/*.lock"):
        control.stop(Address(str(lock.parent), lock.stem))


@functools.cache
def runtime_folder():
    """All tests of one process share a server, which ends with that process."""
    folder = tempfile.mkdtemp(prefix="guards-tests-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(stop_servers, folder)
    return folder


def clean_environment(home):
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    config = home / ".gitconfig"
    if not config.exists():
        config.write_text("[user]\nname = Person\nemail = person@example.invalid\n[init]\ndefaultBranch = main\n")
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": search_path(),
        "LC_ALL": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        "XDG_RUNTIME_DIR": runtime_folder(),
        **({"GUARDS_RESIDENT": "0"} if os.environ.get("GUARDS_TEST_RESIDENT") == "0" else {}),
        # Under `guards spec prove` this is a patched copy, and the installed command would load the original.
        **({"PYTHONPATH": str(PROJECT)} if os.environ.get("GUARDS_SCRATCH") else {}),
    }


@functools.cache
def fork_server():
    return ForkServer(BIN / "guards", {"PATH": search_path(), "LC_ALL": "C.UTF-8"})


def can_fork(args, env):
    """Whether a fork behaves like a new Python, which reads some variables only at its start."""
    read_at_start = {name: value for name, value in env.items() if name.startswith(("PYTHON", "LC_", "LANG", "TZ"))}
    is_about_its_process = not args or args[0] in ("hook", "server", "mcp")
    return not FULL and not is_about_its_process and read_at_start == {"LC_ALL": "C.UTF-8"}


class Repo:
    def __init__(self, root, env):
        self.root, self.env = Path(root), env

    @classmethod
    def create(cls, root, env, files=None):
        """A new repository; `files`, if given, are its first commit."""
        Path(root).mkdir(parents=True, exist_ok=True)
        repo = cls(Path(root).resolve(), env)
        repo.git("init", "-q")
        if files:
            repo.commit("First commit", files)
        return repo

    def write(self, path, content):
        """Text is dedented, and a file that starts with #! is made executable."""
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
        target.write_bytes(data)
        if data.startswith(b"#!"):
            target.chmod(0o755)
        return target

    def read(self, path):
        return (self.root / path).read_text()

    def run(self, *argv, env=None, cwd=".", input="", timeout=120):
        return subprocess.run(
            [str(word) for word in argv],
            cwd=self.root / cwd,
            env={**self.env, **(env or {})},
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout,
        )

    def sh(self, script, **options):
        return self.run("bash", "-c", script, **options)

    def git(self, *args, **options):
        result = self.run("git", *args, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def commit(self, message, files=None, **options):
        for path, content in (files or {}).items():
            self.write(path, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, **options)
        return self.git("rev-parse", "HEAD")

    def guards(self, *args, env=None, cwd=".", input="", timeout=120):
        """Run the command, in a fork where that makes no difference. For a real start: `run("guards", ...)`."""
        whole_env = {**self.env, **(env or {})}
        if can_fork(args, whole_env) and fork_server().lock.acquire(blocking=False):
            try:
                return fork_server().run(args, self.root / cwd, whole_env, input, timeout)
            finally:
                fork_server().lock.release()
        return self.run(BIN / "guards", *args, env=env, cwd=cwd, input=input, timeout=timeout)

    def breaches(self):
        return {each["path"]: each["role"] for each in self.json("status")["breaches"]}

    def trailers(self, revision="HEAD"):
        return self.git("log", "-1", "--format=%(trailers)", revision).splitlines()

    def with_remote(self):
        """Push to a new bare remote, and return a colleague's clone of it."""
        remote, clone = (self.root.with_name(f"{self.root.name}-{each}") for each in ("remote.git", "colleague"))
        self.git("init", "-q", "--bare", remote)
        self.git("remote", "add", "origin", remote)
        self.git("push", "-qu", "origin", "HEAD")
        self.git(
            "clone", "-q", "-c", "user.name=Colleague", "-c", "user.email=colleague@example.invalid", remote, clone
        )
        return Repo(clone, self.env)

    def json(self, *args, **options):
        result = self.guards(*args, "--json", **options)
        assert result.stdout, result.stderr
        return json.loads(result.stdout)


def files_of(folder):
    """The files of a folder of this project, for `make_repo`."""
    paths = [path for path in (PROJECT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {str(path.relative_to(PROJECT / folder)): path.read_bytes() for path in paths if str(path) != CLIENT}


def snapshot(root, skip=()):
    """Every file's bytes and mode."""
    paths = [path for path in root.rglob("*") if path.is_file()]
    found = {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode) for path in paths}
    return {name: facts for name, facts in found.items() if not name.startswith(tuple(skip))}


def network_settings():
    """What pip needs to find packages. Nothing else is inherited."""
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_", "REQUESTS_"))}
    kept |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    configs = [Path.home() / each for each in (".config/pip/pip.conf", ".pip/pip.conf")]
    found = next((each for each in configs if each.exists()), None)
    return {"PIP_CONFIG_FILE": str(found), **kept} if found else kept
