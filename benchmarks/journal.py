"""What the journal costs: a turn's start against `git status`, its growth with the changes, and its size.

python -m benchmarks.journal [--rounds N] [PART...]
"""

import argparse
import os
import random
from pathlib import Path

from benchmarks.measure import heading, interleaved, report, run_parts, timed, wait_for_server
from guards.hooks import dispatch
from guards.system.invocation import Invocation
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, PROJECT

STATUS = "git status"


def event(repo, name, **fields):
    """The seconds of the registered command, as a whole process."""
    agent = Agent(repo)
    command = agent.command_for(name, fields.get("tool_name", ""))
    return timed(repo, ["sh", "-c", command], agent.payload(name, **fields))


def change(repo, paths, text):
    for path in paths:
        (repo.root / path).write_text(f"{path} {text}\n")


def large_tree(make, options):
    tree = {f"p{n // 1000}/d{n // 20}/{n}.{'py' if n % 25 else 'md'}": str(n) for n in range(50_000)}
    repo = make("tree", {**tree, "guards.yaml": "version: 1\nowners: [{paths: '*.md'}]"})
    free = [path for path in tree if path.endswith(".py")]
    wait_for_server(repo)

    def start_after(count):
        def job(number):
            change(repo, free[:count], number)
            return event(repo, "UserPromptSubmit", prompt="Go on")

        return job

    def end_after(count):
        def job(number):
            call = {"tool_name": "Bash", "tool_input": {"command": "./build"}, "tool_use_id": f"{count}-{number}"}
            event(repo, "UserPromptSubmit", prompt="Go on")
            event(repo, "PreToolUse", **call)
            change(repo, free[:count], call["tool_use_id"])
            event(repo, "PostToolUse", **call)
            return event(repo, "Stop")

        return job

    heading("A tree of 50,000 files")
    repo.git("status")
    jobs = {
        STATUS: lambda _: timed(repo, ["git", "status"]),
        "a turn's start, nothing new": start_after(0),
        "a turn's start, 10 files changed": start_after(10),
        "a turn's end, 10 files changed by a script": end_after(10),
    }
    report(interleaved(options.rounds, jobs), STATUS)
    for title, job_of in (("start", start_after), ("end", end_after)):
        heading(f"A turn's {title} in that tree, by the files changed")
        medians = {}
        for count in (300, 3000):
            repo.git("checkout", "-q", ".")
            medians |= interleaved(3, {f"{count:,} files": job_of(count)})
        report(medians, "300 files")


def size(make, _options):
    """Each turn edits three of this project's source files, and every tenth ends in a commit."""
    sources = {f"src/{path.relative_to(PROJECT)}": path.read_bytes() for path in PROJECT.glob("guards/*/*.py")}
    repo = make("size", {**FILES, **sources, "guards.yaml": MAP})
    agent = Agent(repo)
    invocation = Invocation(("hook", "claude"), repo.env, str(repo.root), os.getpid())
    dice = random.Random(0)

    def send(name, **fields):
        assert dispatch.respond(invocation, agent.payload(name, **fields).encode()).code == 0

    heading("The journal's size on disk")
    largest = 0
    for number in range(1, 1001):
        send("UserPromptSubmit", prompt="Go on")
        for path in dice.sample(sorted(sources), 3):
            given = {"file_path": str(repo.root / path), "old_string": "", "new_string": ""}
            call = {"tool_name": "Edit", "tool_input": given, "tool_use_id": f"{number}{path}"}
            send("PreToolUse", **call)
            insert_a_line(repo.root / path, dice)
            send("PostToolUse", **call)
        send("Stop")
        if number % 10 == 0:
            repo.git("commit", "-qam", "Work")
            largest = max(largest, megabytes(repo.root / ".git/guards/journal"))
        if number in (100, 1000):
            turns = len(list(repo.root.glob(".git/guards/journal/turns/*.json")))
            print(f"{largest:6.1f} MB at most, over {turns:,} turns")


def insert_a_line(path, dice):
    lines = path.read_text().splitlines(keepends=True)
    lines.insert(dice.randrange(len(lines) + 1), f"# {dice.randbytes(30).hex()}\n")
    path.write_text("".join(lines))


def megabytes(folder):
    return sum(path.lstat().st_blocks * 512 for path in Path(folder).rglob("*")) / 1e6


PARTS = {part.__name__: part for part in (large_tree, size)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    run_parts(parser, PARTS, rounds=15)


if __name__ == "__main__":
    main()
