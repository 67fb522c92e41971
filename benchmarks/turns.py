"""What the edit log costs: a turn against `git status`, listing many turns, and its size on disk.

python -m benchmarks.turns [--rounds N] [--baseline VENV] [PART...]
"""

import argparse
import json
import random
from pathlib import Path

from benchmarks.measure import children_clock, heading, interleaved, report, run_parts, timed, with_baseline
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, PROJECT

STATUS = "git status"
STATUS_OF_ALL = "git status --untracked-files=all"  # plain `git status` does not enter an untracked folder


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


def untracked(make, options):
    """The warm-up rounds store the files."""

    def jobs_of(make):
        repo = make("untracked", {**FILES, "guards.yaml": MAP})
        for number in range(20_000):
            repo.write(f"assets/d{number // 20}/{number}.txt", str(number))

        def turn(number):
            given = {"file_path": str(repo.root / "src/app.py"), "content": ""}
            call = {"tool_name": "Write", "tool_input": given, "tool_use_id": str(number)}
            seconds = event(repo, "UserPromptSubmit", prompt="Go on") + event(repo, "PreToolUse", **call)
            change(repo, ["src/app.py"], number)
            return seconds + event(repo, "PostToolUse", **call) + event(repo, "Stop")

        return {
            STATUS_OF_ALL: lambda _: timed(repo, STATUS_OF_ALL.split()),
            STATUS: lambda _: timed(repo, STATUS.split()),
            "a whole turn with one edit": turn,
            "a turn's start": lambda _: event(repo, "UserPromptSubmit", prompt="Go on"),
        }

    heading("20,000 untracked files that are already stored")
    report(interleaved(options.rounds, with_baseline(jobs_of, make, options)), STATUS_OF_ALL)


def with_sources(make, name):
    sources = {f"src/{path.relative_to(PROJECT)}": path.read_bytes() for path in PROJECT.glob("guards/*/*.py")}
    return make(name, {**FILES, **sources, "guards.yaml": MAP}), sorted(sources)


def play_turns(repo, paths, count):
    """Yield after every tenth turn, which ends in a commit. Each turn adds a line to three of the files."""
    dice = random.Random(0)
    for number in range(1, count + 1):
        event(repo, "UserPromptSubmit", prompt="Go on")
        for path in dice.sample(paths, 3):
            given = {"file_path": str(repo.root / path), "old_string": "", "new_string": ""}
            call = {"tool_name": "Edit", "tool_input": given, "tool_use_id": f"{number}{path}"}
            event(repo, "PreToolUse", **call)
            insert_a_line(repo.root / path, dice)
            event(repo, "PostToolUse", **call)
        event(repo, "Stop")
        if number % 10 == 0:
            repo.git("commit", "-qam", "Work", "--no-verify")
            yield number


def listing(make, options):
    name = "guards changes --json"

    def jobs_of(make):
        repo, paths = with_sources(make, "listing")
        list(play_turns(repo, paths, 600))
        assert len(json.loads(repo.run(*name.split(), timeout=None).stdout)["turns"]) == 600
        return {name: lambda _: timed(repo, name.split(), clock=children_clock)}

    heading("600 turns, processor time")
    report(interleaved(max(1, options.rounds // 5), with_baseline(jobs_of, make, options)), name)


def size(make, _options):
    repo, paths = with_sources(make, "size")
    heading("The size of .git/guards/")
    largest = 0
    for number in play_turns(repo, paths, 1000):
        largest = max(largest, megabytes(repo.root / ".git/guards"))
        if number in (100, 1000):
            turns = len(repo.json("changes")["turns"])
            print(f"{largest:6.1f} MB at most, over {turns:,} turns")


def insert_a_line(path, dice):
    lines = path.read_text().splitlines(keepends=True)
    lines.insert(dice.randrange(len(lines) + 1), f"# {dice.randbytes(30).hex()}\n")
    path.write_text("".join(lines))


def megabytes(folder):
    return sum(path.lstat().st_blocks * 512 for path in Path(folder).rglob("*")) / 1e6


PARTS = {part.__name__: part for part in (large_tree, untracked, listing, size)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    run_parts(parser, PARTS, rounds=15)


if __name__ == "__main__":
    main()
