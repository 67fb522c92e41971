"""Whether Guards' work grows faster than its job: python -m benchmarks.growth [PART...]

Each hook runs in a process of its own, so that its memory and its git processes can be counted.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.agent import Agent
from tests.support.repo import MAP, Repo, clean_environment

MEGABYTE = 1 << 20


def repository(folder, text, paths):
    repo = Repo.create(folder / "repo", clean_environment(folder / "home") | {"GUARDS_RESIDENT": "0"})
    repo.write("guards.yaml", text)
    for path in paths:
        (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / path).write_text("a\n")
    repo.commit("First")
    repo.guards("install", "--host", "claude")
    return repo


def hook(repo, role=None, event="PreToolUse"):
    """One hook of a command that may write anything: its seconds, its git processes and its largest process."""
    agent = Agent(repo, role)
    trace = Path(repo.env["TMPDIR"], "trace")
    trace.write_text("")
    payload = agent.payload(event, tool_name="Bash", tool_input={"command": "./build"}, tool_use_id="1")
    env = repo.env | {"GIT_TRACE": str(trace)}
    start = time.monotonic()
    command = ["sh", "-c", agent.command_for(event, "Bash")]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=repo.root, env=env, stdin=subprocess.PIPE, **quiet)
    process.stdin.write(payload.encode())
    process.stdin.close()
    usage = os.wait4(process.pid, 0)[2]
    seconds = time.monotonic() - start
    return f"{seconds:.2f} s, {trace.read_text().count('built-in: git')} git processes, {usage.ru_maxrss // 1024} MB"


def stash(folder, scale):
    paths = [f"hooks/{number // 20}/{number}" for number in range(2000 * scale)]
    repo = repository(folder, MAP, paths)
    for path in paths:
        (repo.root / path).write_text(path)
    Agent(repo).script("true")
    repo.git("stash")
    return f"a call after a stash of {len(paths)} owned files: {hook(repo)}"


def confined(folder, scale):
    paths = [f"src/{number // 20}/{number}" for number in range(20_000 * scale)]
    repo = repository(folder, MAP + "roles: {tester: {writes: /tests/}}\n", paths)
    return f"a `writes:` role's first call among {len(paths)} files: {hook(repo, 'tester')}"


def large_file(folder, scale):
    repo = repository(folder, MAP, ["hooks/large"])
    hook(repo)
    with open(repo.root / "hooks/large", "wb") as file:
        for _ in range(40 * scale):
            file.write(os.urandom(MEGABYTE))
    return f"the after-hook of a write of {40 * scale} MB: {hook(repo, event='PostToolUse')}"


def copies(folder, scale):
    repo = repository(folder, MAP, ["hooks/changing"])
    lead = Agent(repo, "team-lead")
    for _ in range(12):
        lead.script(f"head -c {2 * scale * MEGABYTE} /dev/urandom > hooks/changing")
    kept = sum(path.stat().st_size for path in repo.root.glob(".git/guards/objects/*/*"))
    assert repo.json("status")["uncommitted"][0]["writers"] == ["team-lead"]
    return f"12 versions of a file of {2 * scale} MB: {kept // MEGABYTE} MB of copies"


PARTS = {each.__name__: each for each in (stash, confined, large_file, copies)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        for size in (1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                print(PARTS[name](Path(scratch).resolve(), size), flush=True)
