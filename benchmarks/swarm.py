"""8 agents with different roles at once, 1,000 calls, while hooks and the server are killed at random moments."""

import argparse
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import psutil

from benchmarks.measure import heading, scratch, server_processes
from guards.hosts.launch import Launch
from tests.support.agent import Agent

ROLES = [f"r{number}" for number in range(8)]
MAP = "version: 1\nowners:\n" + "".join(f"  - {{paths: /{role}/, roles: {role}}}\n" for role in ROLES)
FAULTS = ("non-owners' writes MISSED", "owners' writes LOST", "owners' writes BLAMED on another", "records DAMAGED")


@dataclass(frozen=True)
class Write:
    path: str
    text: str
    role: str


def hook(agent, event, fields, dice, tally):
    """The exit code. One hook in twenty is killed at a random moment."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    options["process_group"] = 0  # the client may have a child
    with subprocess.Popen(Launch().argv("claude"), cwd=agent.repo.root, env=agent.repo.env, **options) as process:
        process.stdin.write(agent.payload(event, **fields).encode())
        process.stdin.close()
        if dice.random() < 0.05:
            time.sleep(dice.choice([0.002, 0.02, 0.2]) * dice.random())
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    tally["hooks killed"] += process.returncode < 0
    return process.returncode


def work(repo, role, options):
    """Each call has a file to itself. Returns the writes that ran, and a tally."""
    agent = Agent(repo, role)
    dice = random.Random(role)
    tally = Counter()
    written = []
    for number in range(options.calls):
        owner = role if dice.random() < 0.5 else dice.choice(ROLES)
        path = f"{owner}/{role}-{number}"
        text = f"{role} {number}\n"
        visible = f"echo {role} {number} > {path}"
        tool, given = dice.choice(
            [
                ("Write", {"file_path": path, "content": text}),
                ("Bash", {"command": visible}),
                ("Bash", {"command": f"cd {role} && make" if options.folders else "make"}),
            ]
        )
        fields = {"tool_name": tool, "tool_input": given, "tool_use_id": f"{role}-{number}"}
        if hook(agent, "PreToolUse", fields, dice, tally):  # a host blocks the call when this hook is killed
            tally["refused or blocked"] += 1
            fields["tool_response"] = "PreToolUse hook error"
        else:
            repo.write(path, text)
            fields["tool_response"] = "done"
            written.append(Write(path, text, role))
            hook(agent, "PostToolUse", fields, dice, tally)
        hook(agent, "PostToolBatch", {"tool_calls": [fields]}, dice, tally)
    return written, tally


def kill_servers(repo, is_over):
    """Kill one process of the server, or all of them, about once a second. Returns how often."""
    dice = random.Random("server")
    tally = Counter()
    while not is_over.wait(dice.uniform(0.05, 2)):
        victims = server_processes(repo)
        if not victims:
            continue
        if dice.random() < 0.5:
            victims = [dice.choice(victims)]
        for process in victims:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        tally["kills of the server or a worker"] += 1
    return tally


def run_agents(repo, options):
    is_over = threading.Event()
    with ThreadPoolExecutor(len(ROLES) + 1) as pool:
        killer = pool.submit(kill_servers, repo, is_over)
        try:
            results = list(pool.map(lambda role: work(repo, role, options), ROLES))
        finally:
            is_over.set()
    written = [each for found, _ in results for each in found]
    return written, sum((tally for _, tally in results), killer.result())


def outcome_of(repo, write, breaches, writers):
    if not write.path.startswith(f"{write.role}/"):
        return "non-owners' writes reported" if write.path in breaches else "non-owners' writes MISSED"
    if not (repo.root / write.path).exists() or repo.read(write.path) != write.text:
        return "owners' writes LOST"
    if writers[write.path] == [write.role]:
        return "owners' writes named"
    if writers[write.path] == ["unknown"]:
        return "owners' writes marked unknown"
    return "owners' writes BLAMED on another"


def swarm(repo, options):
    written, tally = run_agents(repo, options)
    Agent(repo).event("SessionEnd")
    status = repo.json("status")
    writers = {each["path"]: each["writers"] for each in status["uncommitted"]}
    # A breach by a call that was alone is put back at once, so only the log still has it.
    restored = {each["path"]: each["role"] for each in repo.json("log")["entries"] if each["event"] == "restored"}
    breaches = repo.breaches() | restored
    tally["breaches restored at once"] = len(restored)
    tally.update(dict.fromkeys(FAULTS, 0))
    tally.update(outcome_of(repo, write, breaches, writers) for write in written)
    tally["records DAMAGED"] = len(status["damaged"])
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=125, help="for each agent")
    parser.add_argument("--folders", action="store_true", help="each role runs `make` in its own folder")
    options = parser.parse_args()
    files = {"guards.yaml": MAP + "on_breach: restore\n", **{f"{role}/a": "" for role in ROLES}}
    with scratch() as make:
        counts = swarm(make("swarm", files), options)
    heading(f"{len(ROLES)} agents, {len(ROLES) * options.calls:,} calls")
    for label, count in counts.items():
        print(f"{count:5}  {label}")
    return any(counts[label] for label in FAULTS)


if __name__ == "__main__":
    sys.exit(main())
