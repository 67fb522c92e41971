"""How exact the shell check is: on labelled commands, which are run, and on real agents' commands, which are not."""

import gc
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import heading, scratch
from guards.queries import check
from guards.shell.analysis import analyse
from tests.support import shell_cases, shfmt
from tests.support.repo import FILES, SHARED

CHECKOUT = re.compile(r"/testbed|/code/[\w.-]+/[\w.-]+")  # where the agents had theirs


def labelled(repo, name):
    cases, folder = shell_cases.load(name), repo.root.with_name(name)
    template = shell_cases.template(folder / "template", repo.env)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = list(pool.map(lambda case: shell_cases.run(template, folder / case["id"], case["command"]), cases))
    writes, harmless = (
        [each for each in zip(cases, outcomes, strict=True) if each[0]["expect"] == kind] for kind in ("stop", "allow")
    )
    heading(name)
    for label, chosen, is_right in (
        ("visible writes refused beforehand", [each for each in writes if each[0]["visible"]], lambda it: it.refused),
        ("writes refused, or reported and restored", writes, lambda it: (it.refused or it.reported) and it.intact),
        ("harmless commands left alone", harmless, lambda it: not it.refused and not it.reported),
    ):
        wrong = [case["command"] for case, outcome in chosen if not is_right(outcome)]
        print(f"{len(chosen) - len(wrong)} of {len(chosen)} {label}", *(f"\n    not: {each!r}" for each in wrong))


def real(repo):
    source = SHARED / "data/shell/real-commands.jsonl"
    heading("Real agents' commands")
    if not source.exists():
        print("skipped: ../shared/data/shell/real-commands.jsonl is absent")
        return
    commands = [json.loads(line)["command"] for line in source.read_text().splitlines()]
    differing = [each for each in commands if shfmt.ours(each) != shfmt.theirs(each)]
    print(
        f"{len(commands) - len(differing)} of {len(commands)} parse as with shfmt",
        *(f"\n    not: {each[:150]!r}" for each in differing),
    )
    os.environ.clear()
    os.environ.update(repo.env)
    root = str(repo.root)
    refused = [each for each in commands if check.of_command(root, CHECKOUT.sub(root, each), "main").is_refused]
    cleans = [each for each in refused if re.search(r"git clean -\w*x", each)]
    refused = [each for each in refused if each not in cleans]
    print(f"{len(cleans)} refused for a `git clean -x` that would remove the guard's own files")
    print(
        f"{len(refused)} others refused under a map that owns /hooks/ and /specs/",
        *(f"\n    {each[:150]!r}" for each in refused),
    )


def growth():
    heading("Time for a command ten times as long")
    gc.disable()  # as in the hook
    for piece in (
        "echo a b > c; ",
        "a | ",
        "$(a) ",
        "'a' ",
        "x=$x.y; ",
        "cat <<E\na\nE\n",
        "((a)); ",
        "{a,b} ",
        "cd a && ",
    ):
        seconds = []
        for size in (90_000, 900_000):
            gc.collect()
            start = time.perf_counter()
            analyse(piece * (size // len(piece)) + "a", "/guards-nowhere", {})
            seconds.append(time.perf_counter() - start)
        print(f"{seconds[1] / seconds[0]:6.1f} x {seconds[1]:6.2f} s  {piece!r}")


if __name__ == "__main__":
    with scratch() as make:
        repository = make(
            "real", {**FILES, "specs/a.md": "", "guards.yaml": "version: 1\nowners: [{paths: [/hooks/, /specs/]}]"}
        )
        for file in shell_cases.FILES:
            labelled(repository, file)
        real(repository)
        growth()
