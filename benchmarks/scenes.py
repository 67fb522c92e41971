"""Whether Guards names the true writer, with real processes and editors: python -m benchmarks.scenes [PART...]

Needs Linux, vim, nano and npm. Exits 1 if a write is given to somebody who did not make it.
"""

import argparse
import itertools
import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.measure import run_parts
from benchmarks.stage import FILES, FIRST_TEXT, FREE, NANO, PERSON, ROLES, VIM, VS_CODE, Stage, Terminal, wait_until

EDITORS = (VIM, NANO, VS_CODE)
WRITERS = (
    """python3 -c 'open("{0}", "w").write("by python")'""",
    """node -e 'require("fs").writeFileSync("{0}", "by node")'""",
    "sed -i s/first/second/ {0}",
    "git config --file $TMPDIR/$$.ini by.name git && mv $TMPDIR/$$.ini {0}",
    "echo appended >> {0}",
    "rm {0}",
)
DETACHERS = ("setsid sh -c {} &", "nohup sh -c {} &", "sh -c {} & disown", "env -i PATH=$PATH setsid sh -c {} &")
COLUMNS = ("right", "unknown", "wrong", "false alarms")


def cycle(choices, count):
    return itertools.islice(itertools.cycle(choices), count)


def has_changed(path):
    return not path.exists() or path.read_text() not in ("", FIRST_TEXT)


def person_saves(stage, count, folder, during):
    """Half of the editors are open before the call and after it. The others are opened and closed within it."""
    for number, editor in enumerate(cycle(EDITORS, count)):
        editing = stage.editing(editor, stage.file(folder, PERSON))
        if number % 2:
            with during(number), editing as save:
                save()
        else:
            with editing as save, during(number):
                save()
                time.sleep(0.3)


def save_during_sleep(stage, count):
    person_saves(stage, count, "api", lambda _: stage.call("web", "sleep 2"))


def save_during_tests(stage, count, folder):
    person_saves(stage, count, folder, lambda number: stage.tests_running("web", number % 4 > 1))


def save_between_calls(stage, count):
    """The host has a long-lived child, as for an MCP server."""
    with stage.host_child("node", "test.js"):
        for editor in cycle(EDITORS, count):
            stage.run("web", stage.task("web", "true"))
            with stage.editing(editor, stage.file("api", PERSON)) as save:
                save()


def parallel_agents(stage, count, agents, longest_pause):
    def work(role):
        dice = random.Random(role)
        for writer in cycle(WRITERS, count):
            before, after = (f"sleep {dice.uniform(0, longest_pause):.2f}" for _ in range(2))
            stage.run(role, stage.task(role, f"{before}; {writer.format(stage.file(role, role))}; {after}"))

    with ThreadPoolExecutor(agents) as pool:
        list(pool.map(work, ROLES[:agents]))


def write_beside_tests(stage, count, folder):
    for number, writer in enumerate(cycle(WRITERS, count)):
        with stage.tests_running("api", number % 2):
            stage.run("web", stage.task("web", writer.format(stage.file(folder, "web"))))


def write_beside_idle_editor(stage, count):
    """The file is open in the editor, and nobody saves it."""
    for editor, writer in zip(cycle(EDITORS, count), itertools.cycle(WRITERS)):
        path = stage.file("api", "web")
        with stage.editing(editor, path):
            stage.run("web", stage.task("web", writer.format(path)))


def write_as_person_saves(stage, count):
    """The person saves another file at the same moment."""
    for editor, writer in zip(cycle(EDITORS, count), itertools.cycle(WRITERS)):
        command = stage.task("web", "echo ready; read; " + writer.format(stage.file("api", "web")))
        with stage.editing(editor, stage.file("api", PERSON)) as save, stage.call("web", command) as shell:
            shell.stdout.readline()
            os.write(shell.stdin.fileno(), b"\n")
            save()


def agent_runs_vim(stage, count):
    for _ in range(count):
        script = f"vim -es -c 'sleep 300m' -c s/first/second/ -c w -c 'sleep 300m' -c q {stage.file('api', 'web')}"
        stage.run("web", stage.task("web", script))


def late_write(stage, count):
    for detacher in cycle(DETACHERS, count):
        path = stage.file("api", "web")
        stage.run("web", stage.task("web", "exec >/dev/null; " + detacher.format(f"'sleep 1; echo late > {path}'")))
        wait_until(partial(has_changed, path))
        time.sleep(0.3)
        stage.run("docs", "ls")


def watcher(stage, count):
    """An agent's background job generates a file whenever the person saves its source."""
    pairs = [(stage.file("api", PERSON), stage.file("docs", "web")) for _ in range(count)]
    steps = [f"until grep -qs saved {source}; do sleep 0.1; done; cp {source} {made}" for source, made in pairs]
    with stage.call("web", stage.task("web", "\n".join(steps)), run_in_background=True):
        for editor, (source, made) in zip(itertools.cycle(EDITORS), pairs):
            with stage.editing(editor, source) as save:
                save()
                wait_until(partial(has_changed, made))
            stage.run("web", "ls")


def long_script(stage, count):
    steps = [writer.format(stage.file("api", "web")) + "; sleep 0.3" for writer in cycle(WRITERS, count)]
    stage.run("web", stage.task("web", "\n".join(steps)))


def daemon(stage, count):
    """The person started it, and it writes what an agent asks for, as Docker does."""
    requests = stage.temporary / "requests"
    os.mkfifo(requests)
    terminal = Terminal(stage.repo, "sh", "-c", f'while read path; do echo built > "$path"; done <> {requests}')
    try:
        for _ in range(count):
            path = stage.file("api", "web")
            script = f"echo {path} > {requests}; until grep -q built {path}; do sleep 0.1; done"
            stage.run("web", stage.task("web", script))
    finally:
        terminal.close()


def sibling_worktree(stage, count):
    sibling = stage.repo.root.with_name("sibling")
    stage.repo.git("worktree", "add", "-q", sibling)
    for writer in cycle(WRITERS, count):
        stage.run("web", stage.task("web", writer.format(stage.file("api", "web", sibling))))


def persons_script(stage, count):
    """The person runs a program that is no editor, while an agent's command waits."""
    for writer in cycle(WRITERS[:5], count):
        with stage.call("web", stage.task("web", "echo ready; cat")) as shell:
            shell.stdout.readline()
            time.sleep(0.3)
            stage.repo.sh(writer.format(stage.file("api", PERSON)))
            time.sleep(0.3)


def both_at_the_root(stage, count):
    """Neither command has a folder of its own."""
    for writer in cycle(WRITERS, count):
        with stage.call("web", "node test.js") as shell:
            shell.stdout.readline()
            command = stage.task("api", f"sleep 0.2; {writer.format(stage.file('api', 'api'))}; sleep 0.2")
            stage.run("api", command.replace("cd api && ./", "api/"))


def write_by_a_worker(stage, count):
    """The command's own shell is idle, and the person's editor is open on another file."""
    workers = (
        "echo {0} | xargs -P 2 -I X sed -i s/first/second/ X",
        """python3 -c 'import threading as t; t.Timer(0.1, lambda: open("{0}", "w").write("by a thread")).start()'""",
        "( (sleep 0.1; echo orphan > {0}) & )",
        "env -i /bin/sh -c 'echo bare > {0}'",
        "chmod +x {0}",
        "echo old > $TMPDIR/old && touch -d 2020-01-01 $TMPDIR/old && sleep 0.2 && mv $TMPDIR/old {0}",
    )
    with stage.editing(VIM, stage.repo.root / FREE / "0.txt"):
        for worker in cycle(workers, count):
            stage.run("web", stage.task("web", f"sleep 0.2; {worker.format(stage.file('api', 'web'))}; sleep 0.4"))


def save_beside_two_commands(stage, count):
    for editor in cycle(EDITORS, count):
        editing = stage.editing(editor, stage.file("api", PERSON))
        with stage.tests_running("web", True), stage.tests_running("api", True), editing as save:
            save()


def equal_commands(stage, count):
    """Two roles run the very same command, and the owner's run writes."""
    for writer in cycle(WRITERS, count):
        script = f"echo ready; read word || exit 0; {writer.format(stage.file('api', 'api'))}"
        command = stage.task("docs", script)
        with stage.call("web", command) as idle, stage.call("api", command) as writing:
            assert idle.stdout.readline() == writing.stdout.readline()
            time.sleep(0.2)
            os.write(writing.stdin.fileno(), b"go\n")


SCENES = {
    "save_during_sleep": save_during_sleep,
    "save_during_tests": partial(save_during_tests, folder="api"),
    "save_in_agents_folder": partial(save_during_tests, folder="web"),
    "save_of_free_file": partial(save_during_tests, folder=FREE),
    "save_between_calls": save_between_calls,
    "two_agents": partial(parallel_agents, agents=2, longest_pause=0.5),
    "four_agents": partial(parallel_agents, agents=4, longest_pause=0.5),
    "four_agents_no_pause": partial(parallel_agents, agents=4, longest_pause=0),
    "write_beside_tests": partial(write_beside_tests, folder="web"),
    "write_in_testers_folder": partial(write_beside_tests, folder="api"),
    "write_beside_idle_editor": write_beside_idle_editor,
    "write_as_person_saves": write_as_person_saves,
    "agent_runs_vim": agent_runs_vim,
    "late_write": late_write,
    "watcher": watcher,
    "long_script": long_script,
    "daemon": daemon,
    "sibling_worktree": sibling_worktree,
    "persons_script": persons_script,
    "both_at_the_root": both_at_the_root,
    "write_by_a_worker": write_by_a_worker,
    "save_beside_two_commands": save_beside_two_commands,
    "equal_commands": equal_commands,
}


def score(stage):
    """Count the verdicts, and print the wrong ones. An alarm is false if it names a person's or an owner's write."""
    tally = Counter()
    for path, recorded in stage.recorded_writers().items():
        writer = stage.writers[path]
        name = f"{path.parent.name}/{path.name}"
        verdict = "right" if recorded == [writer] else "unknown" if recorded == ["unknown"] else "wrong"
        tally[verdict] += 1
        if verdict == "wrong":
            print(f"{name} was written by {writer}, and recorded as {', '.join(recorded)}", file=sys.stderr)
        if writer in (PERSON, path.parent.name):
            tally["false alarms"] += any(name in alarm for alarm in stage.alarms)
    return tally


def print_row(cells, name):
    print("".join(f"{cell:>13}" for cell in cells), name, flush=True)


def main():
    total = Counter()

    def play(name, make, options):
        stage = Stage(make(name, FILES))
        SCENES[name](stage, options.rounds)
        tally = score(stage)
        total.update(tally)
        print_row([tally[column] for column in COLUMNS], name)

    print_row(COLUMNS, "")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    run_parts(parser, {name: partial(play, name) for name in SCENES}, rounds=12)
    print_row([total[column] for column in COLUMNS], "all")
    return total["wrong"] > 0


if __name__ == "__main__":
    sys.exit(main())
