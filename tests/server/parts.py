"""The real server and clients around a judge that a test can steer."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from guards.server import control
from guards.server.address import Address
from guards.system import package_data
from tests.support.repo import PROJECT

JUDGE = """\
import json, os, signal, time
from types import SimpleNamespace

DEADLINE_SECONDS = 50
EDITION = "first"
kept = []

def preload():
    pass

def respond(invocation, stdin):
    is_served = invocation.pid != os.getpid()
    order = invocation.environ.get("ORDER")
    if is_served and order in ("SIGKILL", "SIGSTOP"):
        os.kill(os.getpid(), getattr(signal, order))
    if order == "crash":
        raise RuntimeError
    if order == "grow":
        kept.append(b"x" * 100_000_000)
    if order == "wait":
        open(invocation.environ["SIGN"], "w").close()
        while os.path.exists(invocation.environ["SIGN"]):
            time.sleep(0.01)
    facts = {
        "served": is_served, "judge": os.getpid(), "pid": invocation.pid, "edition": EDITION, "umask": os.umask(0),
        "arguments": invocation.arguments, "environ": dict(invocation.environ), "cwd": invocation.cwd,
        "stdin": stdin.hex(), "seconds": invocation.seconds_left(50),
    }
    return SimpleNamespace(code=int(invocation.environ.get("CODE", 0)), stdout=json.dumps(facts), stderr="na\\xefve")
"""


def need_client():
    if not package_data.has_client():
        pytest.skip("this installation was built without a C compiler")
    return package_data.CLIENT


def eventually(condition):
    limit = time.monotonic() + 20
    while not condition():
        if time.monotonic() > limit:
            return False
        time.sleep(0.02)
    return True


def have_ended(processes):
    return eventually(lambda: not any(map(control.is_running, processes)))


class Installation:
    def __init__(self, folder, env, client):
        self.folder = folder
        self.env = dict(env)
        self.package = folder / "site/guards"
        for name in ("core", "system", "server"):
            shutil.copytree(PROJECT / "guards" / name, self.package / name)
        (self.package / "hooks").mkdir()
        for name in ("__init__", "__main__", "run", "hooks/__init__"):
            shutil.copy(PROJECT / f"guards/{name}.py", self.package / f"{name}.py")
        (self.package / "hooks/dispatch.py").write_text(JUDGE)
        self.program = [sys.executable, "-SEP", str(self.package / "run.py")]
        if client == "compiled":
            self.program.insert(0, need_client())

    def change(self, path, old, new):
        text = (self.package / path).read_text()
        assert old in text
        (self.package / path).write_text(text.replace(old, new))

    def begin(self, *arguments, env=None, before=(), cwd=None, stdin=subprocess.DEVNULL, **options):
        argv = [*before, *self.program, "hook", *(arguments or ["claude"])]
        streams = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, env=self.env | (env or {}), cwd=cwd or self.folder, **streams, **options)

    def ask(self, *arguments, payload=b"{}", **options):
        """Reads both pipes to their end, so it hangs if a server holds one."""
        process = self.begin(*arguments, stdin=subprocess.PIPE, **options)
        stdout, stderr = process.communicate(payload, timeout=45)
        return {**json.loads(stdout or "{}"), "code": process.returncode, "stderr": stderr, "client": process.pid}

    def addresses(self):
        locks = Path(self.env["XDG_RUNTIME_DIR"]).glob("guards-*/*.lock")
        return [Address(str(lock.parent), lock.stem) for lock in locks]

    def start(self, **options):
        """The server and its workers, once they answer."""
        self.ask(**options)
        assert eventually(lambda: self.ask(**options)["served"])
        (address,) = self.addresses()
        assert eventually(lambda: len(control.processes(address)) == 5)
        return control.processes(address)
