"""How exact the shell check is: on labelled commands, which are run, and on real agents' commands, which are not."""

import gc
import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measure import heading, scratch
from guards.commands.check.command_line import check_command
from guards.core.command_match import matches_whole
from guards.core.verdict import Guard
from guards.shell.analysis import analyse, analyse_powershell
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache
from tests.support import shell_cases, shell_fixture, shfmt
from tests.support.repo import FILES, SHARED

DIALECTS = {
    "shell-cases-zsh.jsonl": analyse,
    "shell-cases-zsh-held-out.jsonl": analyse,
    "shell-cases-powershell.jsonl": analyse_powershell,
    "shell-cases-powershell-held-out.jsonl": analyse_powershell,
}

CHECKOUT = re.compile(r"/testbed|/code/[\w.-]+/[\w.-]+")  # where the agents had theirs
# The agents' own task files are not in the data. These stand in for them, under the names that the commands use.
TASK_FILES = {
    "mise.toml": '[tasks]\nfmt = "gofmt -s -w ."\nlint = "golangci-lint run"\n"lint:gofmt" = "gofmt -l ."\n',
    "package.json": '{"scripts": {"lint:fix": "biome check --write ."}}',
    "frontend/package.json": "{}",
    "apps/web/package.json": "{}",
}
TOOLS = ("gofmt *", "biome *", "eslint *", "go get *", "go mod *", "bun add *", "pnpm install *")
# Which commands do the work of one of them, told from their text alone.
AT_WORK = re.compile(
    r"gofmt (-s )?-w|mise run fmt|lint:fix|check --write|go get|go mod tidy(?! -diff)|bun add|pnpm install"
)


def dialects(repo):
    root = repo.root.with_name("dialects")
    shell_fixture.build(root)
    for name, reader in DIALECTS.items():
        heading(name)
        cases = shell_cases.load(name)
        for label, writes in (("writes seen beforehand", True), ("harmless commands left alone", False)):
            commands = [case["command"] for case in cases if bool(case["changes"]) == writes]
            effects = {each: reader(each, str(root), {"SHELL": "/bin/zsh"}) for each in commands}
            wrong = [each for each in commands if shell_cases.touches_protected(effects[each], root) != writes]
            report(label, commands, wrong)


def tools(repo):
    source = SHARED / "data/shell/tool-commands.jsonl"
    heading("Real agents' formatters and package managers")
    if not source.exists():
        print("skipped: ../shared/data/shell/tool-commands.jsonl is absent")
        return
    for name, text in TASK_FILES.items():
        repo.write(name, text)
    commands = [json.loads(line)["command"] for line in source.read_text().splitlines()]
    for label, works in (("that do a tool's work are matched", True), ("that only ask excuse nothing", False)):
        chosen = [each for each in commands if bool(AT_WORK.search(each)) == works]
        report(label, chosen, [each for each in chosen if is_a_tools_work(each, str(repo.root)) != works])


def is_a_tools_work(line, root):
    commands = analyse(line.replace("/repo", root), root, {}).commands
    spellings = [spelling for command in commands if not command.writes_nothing for spelling in command.spellings]
    return any(matches_whole(tool, list(spelling)) for tool in TOOLS for spelling in spellings)


def report(label, commands, wrong):
    print(f"{len(commands) - len(wrong)} of {len(commands)} {label}", *(f"\n    not: {each!r}" for each in wrong))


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
    policies = PolicyCache(Invocation(("check",), repo.env, root, os.getpid()))
    refused = [each for each in commands if check_command(policies, CHECKOUT.sub(root, each), "main").is_refused]
    cleans = [each for each in refused if re.search(r"git clean -\w*x", each)]
    refused = [each for each in refused if each not in cleans]
    print(f"{len(cleans)} refused for a `git clean -x` that would remove the guard's own files")
    print(
        f"{len(refused)} others refused under a map that owns /hooks/ and /specs/",
        *(f"\n    {each[:150]!r}" for each in refused),
    )


def disasters(repo):
    heading("Real agents' commands under the starter map")
    sources = [SHARED / f"data/shell/{name}-commands.jsonl" for name in ("real", "tool")]
    if not all(source.exists() for source in sources):
        print("skipped: ../shared/data/shell/ is absent")
        return
    assert repo.guards("init").returncode == 0
    root = str(repo.root)
    lines = [json.loads(line)["command"] for source in sources for line in source.read_text().splitlines()]
    commands = [CHECKOUT.sub(root, line).replace(" /repo", " " + root) for line in lines]
    policies = PolicyCache(Invocation(("check",), repo.env, root, os.getpid()))
    deleting = [each for each in commands if analyse(each, root, repo.env).tree_removals]
    stopped = [
        each
        for each in commands
        if any(violation.guard is Guard.COMMAND for violation in check_command(policies, each, "main").violations)
    ]
    print(f"{len(deleting)} delete recursively")
    report("pass the disaster rule and `commands`", commands, stopped)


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
        dialects(repository)
        real(repository)
        tools(repository)
        disasters(make("starter", FILES))
        growth()
