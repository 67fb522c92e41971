"""The parts of a scene: agents whose shells start as Claude Code's do, and a person at real editors. Linux only."""

import itertools
import os
import pty
import select
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.agent import Agent
from tests.support.repo import Repo

PERSON = "human"
ROLES = ("web", "api", "docs", "ops")  # each owns the folder of its name
FREE = "free"  # a folder that nobody owns
TIMEOUT_SECONDS = 60
FIRST_TEXT = "first text\n"

# With an argument it also writes temporary files. It runs until its input ends.
BUSY_TEST = """\
const fs = require("fs");
process.stdin.on("end", () => process.exit(0)).resume();
console.log("running");
setInterval(() => {
  for (const end = Date.now() + 5; Date.now() < end; );
  if (process.argv[2]) fs.writeFileSync(`${process.env.TMPDIR}/test-${Date.now()}`, "x".repeat(5000));
}, 1);
"""
FILES = {
    "guards.yaml": "version: 1\nowners:\n" + "".join(f"  - {{paths: /{role}/, roles: {role}}}\n" for role in ROLES),
    "test.js": BUSY_TEST,
    **{f"{role}/package.json": '{"scripts": {"test": "node ../test.js"}}' for role in ROLES},
    **{f"{role}/task.sh": '#!/bin/sh\nexec bash "$TMPDIR/task-$1"\n' for role in ROLES},
    **{f"{folder}/{number}.txt": FIRST_TEXT for folder in (*ROLES, FREE) for number in range(100)},
}


class Editor(NamedTuple):
    program: str
    save_keys: bytes  # they also change the text
    quit_keys: bytes


VIM = Editor("vim", b"isaved \x1b:w\r", b":q!\r")
NANO = Editor("nano", b"saved \x0f\r", b"\x18")
VS_CODE = Editor("code", b"saved \n", b"\x04")


def wait_until(condition):
    limit = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < limit, "the scene is stuck"
        time.sleep(0.01)


class Terminal:
    """A program on a terminal of its own. It is no descendant of this process, which plays the agents' host."""

    def __init__(self, repo, *argv):
        self.keyboard, device = pty.openpty()
        self.screen = b""
        self.has_ended = False
        env = repo.env | {"TERM": "xterm"}
        command = ["setsid", "--fork", "--ctty", *argv]
        subprocess.run(command, cwd=repo.root, env=env, stdin=device, stdout=device, stderr=device, check=True)
        os.close(device)

    def type(self, keys):
        os.write(self.keyboard, keys)

    def wait_until(self, condition):
        wait_until(lambda: self._read() or condition())

    def _read(self):
        try:
            while select.select([self.keyboard], [], [], 0)[0]:
                self.screen += os.read(self.keyboard, 65536)
        except OSError:  # Linux reports EIO once the program has closed the terminal
            self.has_ended = True

    def close(self):
        os.close(self.keyboard)


class Stage:
    """One repository in one turn, and the true writer of each file that a scene changes."""

    def __init__(self, repo):
        self.repo = repo
        self.writers = {}  # by absolute path
        self.alarms = []
        self.temporary = Path(repo.env["TMPDIR"])
        self._numbers = itertools.count()
        self._files = {folder: itertools.count() for folder in (*ROLES, FREE)}
        self._host_env = {"CLAUDE_PID": str(os.getpid()), "CLAUDE_CODE_CHILD_SESSION": "1"}
        init_file = self.temporary / f"{repo.root.name}-env"
        init_file.touch()
        starting = Agent(repo, env=self._host_env | {"CLAUDE_ENV_FILE": str(init_file)})
        starting.event("SessionStart", source="startup")
        self._shell_init = init_file.read_text()
        self.agent().event("UserPromptSubmit", prompt="Go on")

    def agent(self, role=None):
        return Agent(self.repo, role, env=self._host_env)

    def file(self, folder, writer, root=None):
        """Return an unchanged file that `writer` is about to change."""
        path = (root or self.repo.root) / folder / f"{next(self._files[folder])}.txt"
        self.writers[path] = writer
        return path

    def task(self, role, script):
        """Return a command that runs the script in the role's folder, and shows nothing of what it writes."""
        name = f"{self.repo.root.name}-{next(self._numbers)}"
        (self.temporary / f"task-{name}").write_text(script)
        return f"cd {role} && ./task.sh {name}"

    @contextmanager
    def host_child(self, *argv):
        """Yield a process that the host has started. At the end its input is closed, and it is waited for."""
        env = self.repo.env | self.agent().markers | self._host_env | {"npm_config_update_notifier": "false"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(argv, cwd=self.repo.root, env=env, start_new_session=True, **pipes) as process:
            try:
                yield process
                process.communicate(timeout=TIMEOUT_SECONDS)
            except BaseException:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert process.returncode == 0, argv

    @contextmanager
    def call(self, role, command, **options):
        """Yield the shell of a Bash call."""
        agent = self.agent(role)
        reply, fields = agent.open("Bash", command=command, **options)
        assert reply.code == 0, reply.error
        is_background = options.get("run_in_background")
        with self.host_child("bash", "-c", f"{self._shell_init}\neval {shlex.quote(command)}") as shell:
            if is_background:
                self._close(agent, fields, backgroundTaskId="b1")
            yield shell
        if not is_background:
            self._close(agent, fields)

    def _close(self, agent, fields, **response):
        replies = [agent.close(fields, **response), agent.end_batch(fields)]
        paragraphs = [paragraph for reply in replies for paragraph in reply.error.split("\n\n")]
        self.alarms += [paragraph for paragraph in paragraphs if "This is a breach" in paragraph]

    def run(self, role, command):
        with self.call(role, command):
            pass

    @contextmanager
    def tests_running(self, role, writes_temporary_files=False):
        command = f"cd {role} && npm test" + (" -- temporary" if writes_temporary_files else "")
        with self.call(role, command) as shell:
            assert b"running\n" in iter(shell.stdout.readline, b"")
            yield

    @contextmanager
    def editing(self, editor, path):
        """Open the file as a person, and yield a function that changes and saves it."""
        program = self._vs_code() if editor is VS_CODE else editor.program
        terminal = Terminal(self.repo, program, path)

        def save():
            terminal.type(editor.save_keys)
            terminal.wait_until(lambda: path.exists() and "saved" in path.read_text())

        try:
            terminal.wait_until(lambda: FIRST_TEXT.strip().encode() in terminal.screen)
            time.sleep(0.5)  # nobody types sooner
            yield save
            terminal.type(editor.quit_keys)
            terminal.wait_until(lambda: terminal.has_ended)
        finally:
            terminal.close()

    def _vs_code(self):
        program = self.temporary / VS_CODE.program
        if not program.exists():
            program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('vs_code_stand_in.py').read_text()}")
            program.chmod(0o755)
        return program

    def recorded_writers(self):
        """End the turn, and return what `guards status` says of each changed file."""
        self.agent().event("Stop")
        found = {}
        for root in {path.parents[1] for path in self.writers}:
            status = Repo(root, self.repo.env).json("status")
            found |= {root / each["path"]: each["writers"] for each in status["uncommitted"]}
        return {path: found[path] for path in self.writers}
