"""`readers` under the starter map: false refusals on real agents' commands, and what it costs.

python -m benchmarks.readers [--rounds N] [--baseline VENV] [PART...]
"""

import argparse
import json
import time

from benchmarks.hook import hook
from benchmarks.measure import compared, heading, run_parts
from benchmarks.shell import CHECKOUT
from guards.core.actions import FileRead
from guards.session.event import Capabilities, Origin, ToolCall, ToolKind
from guards.session.planning import plan_call
from guards.session.session import Session
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache
from tests.support.repo import FILES, SHARED, Repo

ENV = """\
DEBUG=true
SECRET_KEY=made0up1for2this3benchmark
DATABASE_URL=postgres://app:made-up-password@localhost:5432/app
REDIS_URL=redis://localhost:6379/0
ALLOWED_HOSTS=localhost,127.0.0.1
"""
PROJECT = {**FILES, ".gitignore": ".env\n", "src/big.py": "value = compute(1, 2, 3)\n" * 400}


def with_starter_map(make, name):
    beside = make(f"beside-{name}", {"guards.yaml": "version: 1"})
    repo = Repo.create(beside.root.with_name(name), beside.env, PROJECT)
    repo.write(".env", ENV)
    assert repo.run("guards", "init", "--host", "claude").returncode == 0
    return repo


def commands(make, _options):
    repo = with_starter_map(make, "commands")
    assert is_refused(repo, "cat .env", masks_output=True) and is_refused(repo, "grep -r DEBUG .", masks_output=False)
    for name in ("real-commands.jsonl", "tool-commands.jsonl"):
        heading(name)
        source = SHARED / "data/shell" / name
        if not source.exists():
            print(f"skipped: ../shared/data/shell/{name} is absent")
            continue
        lines = [json.loads(line)["command"] for line in source.read_text().splitlines()]
        lines = [CHECKOUT.sub(str(repo.root), line).replace(" /repo", f" {repo.root}") for line in lines]
        start = time.process_time()
        refused = [line for line in lines if is_refused(repo, line, masks_output=False)]
        still = [line for line in refused if is_refused(repo, line, masks_output=True)]
        print(f"{len(still)} of {len(lines)} refused; {len(refused)} on a host that cannot mask output")
        print(f"{(time.process_time() - start) / len(lines) * 1000:.1f} ms of processor time for each plan")
        for line in refused:
            print(f"  {'always' if line in still else 'unmasked'}: {line[:200]!r}")


def is_refused(repo, command, masks_output):
    policies = PolicyCache(Invocation((), repo.env, str(repo.root), 1))
    origin = Origin("benchmark", "s", str(repo.root), capabilities=Capabilities(masks_output=masks_output))
    plan = plan_call(Session(origin, policies), ToolCall("", "", ToolKind.SHELL, command=command))
    return any(isinstance(act, FileRead) for part in plan.parts.values() for act in part.actions)


@compared("Under the starter map, with an env file")
def cost(make):
    repo = with_starter_map(make, "cost")
    jobs = {"Read of a free file, 10 KB": hook(repo, "Read", {"file_path": f"{repo.root}/src/big.py"})}
    for command in ("cat src/app.py | head", "grep -rn compute ."):
        jobs[f"before `{command}`"] = hook(repo, "Bash", {"command": command})
    return jobs


if __name__ == "__main__":
    run_parts(argparse.ArgumentParser(), {"commands": commands, "cost": cost}, rounds=100)
