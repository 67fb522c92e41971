"""Turns as a host plays them, and the tree as it is on disk."""

import json
import os
import re
import shlex
import time
from contextlib import contextmanager
from datetime import UTC, datetime


@contextmanager
def turn(agent):
    agent.event("UserPromptSubmit", prompt="a secret prompt")
    yield agent
    agent.event("Stop")


def tree(repo):
    """Every file's mode, with its bytes or the target of its link."""
    found = {}
    for folder, folders, names in os.walk(repo.root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (os.path.join(folder, name) for name in [*names, *folders]):
            if os.path.islink(path):
                found[os.path.relpath(path, repo.root)] = os.readlink(path)
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    found[os.path.relpath(path, repo.root)] = (oct(os.stat(path).st_mode), file.read())
    return found


def turns(repo, *options):
    return repo.json("changes", *options)["turns"]


def writers(repo, *options):
    """For each turn, newest first, the writers of each file."""
    return [{file["path"]: file["writers"] for file in each["files"]} for each in turns(repo, *options)]


def undo(repo, *words, code=0):
    done = repo.guards("undo", *words)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def follow_advice(repo, text):
    return undo(repo, *shlex.split(re.search(r"`guards undo([^`]*)`", text)[1]))


def work_as_a_person(repo):
    repo.write("src/app.py", "a day of work\n")
    repo.write("notes/idée one.txt", b"never added\r\n\xff").chmod(0o600)
    repo.write("run.sh", "#!/bin/sh\n")
    (repo.root / "latest").symlink_to("notes/idée one.txt")


def uncommitted(repo):
    return {each["path"]: each["writers"] for each in repo.json("status")["uncommitted"]}


def keep_transcript(agent):
    agent.common["transcript_path"] = f"{agent.repo.env['TMPDIR']}/{agent.session}.jsonl"
    return agent


def add_to_transcript(agent, block):
    """Append a row as Claude Code does: a subagent's go to a file of its own."""
    path = agent.common["transcript_path"]
    if "agent_id" in agent.common:
        path = f"{path.removesuffix('.jsonl')}/subagents/agent-{agent.common['agent_id']}.jsonl"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    row = {
        "type": "user",
        "message": {"content": [block]},
        "timestamp": datetime.now(UTC).isoformat("T", "milliseconds"),
    }
    with open(path, "a") as file:
        print(json.dumps(row), file=file)
    time.sleep(0.002)  # the row's time is cut to milliseconds


def press_escape(agent):
    add_to_transcript(agent, {"type": "text", "text": "[Request interrupted by user for tool use]"})


def numbered(count=40):
    return "".join(f"line {number}\n" for number in range(count))
