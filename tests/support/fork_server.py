"""Runs `guards` commands in forks of a process that has imported Guards. Imports are most of a command's time."""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

STREAMS = ("stdin", "stdout", "stderr")
NOT_PRELOADED = ("guards.run", "guards.mcp")  # one runs when it is imported, and the other takes a second to import


class ForkServer:
    """Runs one command at a time: hold `lock` round `run`."""

    def __init__(self, program, env):
        self.lock = threading.Lock()
        self._program = str(program)
        self._folder = tempfile.TemporaryDirectory(prefix="guards-forks-")
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, self._folder.name],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(self._stop)

    def run(self, args, cwd, env, input, timeout):
        """Like `subprocess.run` with captured text."""
        stdin, stdout, stderr = (Path(self._folder.name, name) for name in STREAMS)
        stdin.write_text(input, "utf-8", "surrogateescape")
        argv = [self._program, *map(str, args)]
        print(json.dumps([argv, str(cwd), env, timeout], default=str), file=self._process.stdin, flush=True)
        code = int(self._process.stdout.readline())
        outputs = [path.read_text("utf-8", "surrogateescape") for path in (stdout, stderr)]
        for path in (stdin, stdout, stderr):
            path.unlink()  # a process that the command has left behind may still write to it
        if code == -signal.SIGALRM:
            raise subprocess.TimeoutExpired(argv, timeout, *outputs)
        return subprocess.CompletedProcess(argv, code, *outputs)

    def _stop(self):
        self._process.communicate()
        self._folder.cleanup()


def preload(package):
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if module.name not in NOT_PRELOADED:
            imported = importlib.import_module(module.name)
            if module.ispkg:
                preload(imported)


def become_command(folder, argv, cwd, env, timeout):
    for descriptor, name in enumerate(STREAMS):
        opened = os.open(os.path.join(folder, name), os.O_RDWR | os.O_CREAT)
        os.dup2(opened, descriptor)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    sys.argv = argv
    signal.setitimer(signal.ITIMER_REAL, timeout)
    try:
        importlib.import_module("guards.__main__").main()
    except SystemExit as stop:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(stop.code or 0)  # Python's teardown would take as long as the command


def serve(folder):
    preload(importlib.import_module("guards"))
    gc.freeze()
    with open(os.dup(0)) as requests, open(os.dup(1), "w") as answers:
        for line in requests:
            if (pid := os.fork()) == 0:
                become_command(folder, *json.loads(line))
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
