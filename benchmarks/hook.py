"""The registered hook commands as whole processes, against `python -c pass` and a bash+jq hook.

python -m benchmarks.hook [--rounds N] [--baseline VENV] [PART...]
"""

import argparse
import os
import re
import time

import psutil

from benchmarks import stage
from benchmarks.measure import (
    BARE,
    BASE,
    children_clock,
    compared,
    heading,
    interleaved,
    processor_clock,
    report,
    run_parts,
    server_processes,
    timed,
    with_baseline,
)
from guards.hosts import launch
from tests.support.agent import Agent
from tests.support.claude_client import bash, drive
from tests.support.repo import FILES, MAP, TOOLS

BASH_HOOK = """\
input=$(cat)
path=$(jq -r '.tool_input.file_path // empty' <<<"$input")
role=$(jq -r '.agent_type // "main"' <<<"$input")
case "${path#"$PWD"/}" in
hooks/*)
    if [ "$role" != team-lead ]; then
        echo "$role may not change $path" >&2
        exit 2
    fi ;;
esac
"""
SPEC = {"specs/leash.md": "---\npaths: /bound/\n---\n" + "A mob stays near home.\n" * 40}
SMALL = {**FILES, **SPEC, "guards.yaml": MAP}
OWNED = {**FILES, "guards.yaml": MAP, **{f"hooks/d{n // 20}/{n}.sh": str(n) for n in range(200)}}
COMMANDS = ("npm test 2>&1 | tail -5", "git status && grep -rn x .")
INLINE = ("""python3 -c 'open("a", "w")'""", """node -e 'require("fs").rmSync("a")'""")
EVENTS = ("PreToolUse", "PostToolUse")
HOST = {"CLAUDE_PID": str(os.getpid())}


def hook(repo, tool, given, code=0, role=None, event="PreToolUse", new_context=False, command=None, env=None, **timing):
    """Times one event of a call. The call's other event runs too, untimed, unless the call is refused."""
    events = EVENTS[:1] if code else EVENTS

    def job(number):
        agent = Agent(repo, role, session=f"s{number}" if new_context else "s")
        seconds = {}
        for name in events:
            payload = agent.payload(name, tool_name=tool, tool_input=given, tool_use_id=str(number))
            argv = ["sh", "-c", command or agent.command_for(name, tool)]
            seconds[name] = timed(repo, argv, payload, code, HOST | (env or {}), **timing)
        return seconds[event]

    return job


def edit(repo, path, old="a", new="b", **options):
    return hook(repo, "Edit", {"file_path": f"{repo.root}/{path}", "old_string": old, "new_string": new}, **options)


@compared("File tools")
def edits(make):
    small = make("small", SMALL)
    entries = "".join(f"  - paths: {[f'/area{n}/part{m}/**/*.py' for m in range(5)]}\n" for n in range(200))
    documents = {f"rules/r{n}.md": f"---\npaths: /area{n}/\n---\nText\n" for n in range(199)}
    large = make("large", {**SMALL, **documents, "guards.yaml": MAP + entries})
    jobs = {}
    for label, repo in (("", small), (", 1,000 patterns and 200 documents", large)):
        jobs["allowed edit" + label] = edit(repo, "src/app.py")
        jobs["owner's edit" + label] = edit(repo, "hooks/x.sh", role="team-lead")
        jobs["refusal" + label] = edit(repo, "hooks/x.sh", code=2)
        jobs["reminder" + label] = edit(repo, "bound/a.py", new_context=True)
    payload = Agent(small).payload("PreToolUse", tool_name="Edit", tool_input={"file_path": f"{small.root}/src/app.py"})
    jobs["bash+jq"] = lambda _: timed(small, ["bash", "-c", BASH_HOOK], payload)
    return jobs


@compared("Test files")
def tests(make):
    text = "".join(f"def test_{n}():\n    value = double({n})\n    assert value == {2 * n}\n\n\n" for n in range(20))
    repo = make("tests", {**FILES, "tests/a_test.py": text, "guards.yaml": MAP + "tests:\n  paths: [/tests/]\n"})
    job = edit(repo, "tests/a_test.py", "value == 14\n", "value == 14\n    assert value > 0\n")
    return {"edit of a file under tests.paths, 20 tests": job}


@compared("Other ways to the same answer")
def clients(make):
    repo = make("clients", SMALL)
    by_python = re.sub(r"\S+/guards-client ", "", Agent(repo).command_for("PreToolUse", "Edit"))
    return {
        "allowed edit": edit(repo, "src/app.py"),
        "with the Python client": edit(repo, "src/app.py", command=by_python),
        "with a shared command": edit(make("shared", SMALL, "--shared"), "src/app.py"),
        "with no server": edit(repo, "src/app.py", env={"GUARDS_RESIDENT": "0"}),
    }


def peer(make, options):
    """Ralon only matches a path. To install it: pip install --target .tools/ralon ralonlock"""
    ralon = TOOLS / "ralon/bin/ralon"
    if not ralon.exists():
        print(f"\nSkipped: {peer.__doc__}")
        return
    repo = make("peer", {**SMALL, "agent.lock": "version: 1\nprotect: [hooks/**, tests/oracle/**]\n"})
    commands = {
        "allowed edit": launch.Launch().strict("claude"),
        "allowed edit, shared command": launch.Launch(shared=True).strict("claude"),
        "ralon hook check": f"{ralon} hook check",
    }
    time.sleep(1)  # until all the server's workers run
    for title, clock in (("elapsed time", time.perf_counter), ("processor time", processor_clock(repo))):
        jobs = {name: edit(repo, "src/app.py", command=command, clock=clock) for name, command in commands.items()}
        heading(f"Beside the fastest peer, {title}")
        report(interleaved(options.rounds, {BASE: lambda _, clock=clock: timed(repo, BARE, clock=clock), **jobs}), BASE)


def shell_jobs(repo):
    return {
        f"`{command}`, {event}": hook(repo, "Bash", {"command": command}, event=event)
        for command in COMMANDS
        for event in EVENTS
    }


@compared("Shell calls, 200 owned files")
def shell(make):
    repo = make("owned", OWNED)
    inline = {f"`{command}`, PreToolUse": hook(repo, "Bash", {"command": command}) for command in INLINE}
    return shell_jobs(repo) | inline


@compared("Shell calls, 2,000 owned files of 50,000")
def large_tree(make):
    tree = {f"p{n // 1000}/d{n // 20}/{n}.{'py' if n % 25 else 'md'}": str(n) for n in range(50_000)}
    repo = make("tree", {**tree, "guards.yaml": "version: 1\nowners: [{paths: '*.md'}]"})
    return shell_jobs(repo)


@compared("A person's commit")
def commit(make):
    repo = make("gate", SMALL)

    def job(number):
        repo.write("hooks/x.sh", f"{number}\n")
        repo.write("bound/a", f"{number}\n")
        repo.write(".git/message", "x\n")
        repo.git("add", "-A")
        return timed(repo, [".git/hooks/pre-commit"]) + timed(repo, [".git/hooks/prepare-commit-msg", ".git/message"])

    return {"both commit hooks": job}


def evidence(make, options):
    """The mark on a call's shell, the search for processes that it left, and the server's sampling of editors."""

    def jobs_of(make):
        scene = stage.Stage(make("evidence", stage.FILES))
        clock = processor_clock(scene.repo)

        def call(_):
            start = clock()
            scene.run("web", scene.task("web", "true"))
            return clock() - start

        return {BASE: lambda _: timed(scene.repo, BARE, clock=children_clock), "a shell call with all its hooks": call}

    heading("A shell call's processor time, the server's included")
    report(interleaved(options.rounds, with_baseline(jobs_of, make, options)), BASE)


def sampling(make, _options):
    scene = stage.Stage(make("sampling", stage.FILES))
    clock = processor_clock(scene.repo)

    def measure(label, seconds=5):
        time.sleep(2)  # the server looks for open calls only now and then
        start = clock()
        time.sleep(seconds)
        print(f"{(clock() - start) / seconds:7.2%} of a core  {label}")

    heading(f"The server while vim is open, among {len(psutil.pids())} processes")
    with scene.editing(stage.VIM, scene.repo.root / "api/0.txt"):
        measure("no call is open")
        with scene.call("web", scene.task("web", "cat")):
            measure("a command runs")


def memory(make, _options):
    """Resident sizes count the pages that the processes share once for each; proportional sizes count them once."""
    repo = make("memory", {**OWNED, **SPEC})
    jobs = [
        edit(repo, "src/app.py"),
        edit(repo, "bound/a.py", new_context=True),
        edit(repo, "hooks/x.sh", role="team-lead"),
        hook(repo, "Bash", {"command": COMMANDS[0]}),
    ]
    heading("The server's memory, all processes")
    for number in range(1, 5001):  # a job is two calls
        jobs[number % len(jobs)](number)
        if number in (50, 500, 2500, 5000):
            sizes = [process.memory_full_info() for process in server_processes(repo)]
            resident = sum(size.rss for size in sizes) / 1e6
            proportional = sum(getattr(size, "pss", size.uss) for size in sizes) / 1e6
            print(f"{resident:6.1f} MB resident, {proportional:6.1f} MB proportional, after {2 * number:,} calls")


def real_client(make, options):
    """A long session less a short one, so that the client's start and end drop out."""
    calls = 40
    guarded = make("real", OWNED)
    bare = make("bare", OWNED)
    bare.guards("uninstall")

    def session(repo, count):
        start = time.perf_counter()
        turns = drive(repo, [bash("true")] * count)["turns"]
        assert len(turns) == count + 1
        return time.perf_counter() - start

    jobs = {
        "without Guards": lambda _: (session(bare, calls + 1) - session(bare, 1)) / calls,
        "with Guards": lambda _: (session(guarded, calls + 1) - session(guarded, 1)) / calls,
    }
    medians = interleaved(max(3, options.rounds // 12), jobs)
    heading("One Bash call in the real Claude Code client")
    report(medians, "without Guards")
    print(f"{(medians['with Guards'] - medians['without Guards']) * 1000:17.1f} ms  added")


PARTS = {
    part.__name__: part
    for part in (edits, tests, clients, peer, shell, large_tree, commit, evidence, sampling, memory, real_client)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    run_parts(parser, PARTS, rounds=60)


if __name__ == "__main__":
    main()
