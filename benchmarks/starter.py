"""Judges agents' real commands under a starter map that has every stack's entries. No command is run.

Usage: python -m benchmarks.starter FILE.jsonl...
Each line has a "command", in which /testbed or /repo is the checkout.
"""

import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from guards.commands.check import command_line
from guards.core.verdict import Guard
from guards.install.starter import draft
from guards.system.git import Git
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache
from tests.support.repo import Repo, clean_environment

STACK_FILES = """
    main.tf terragrunt.hcl Pulumi.yaml cdk.json serverless.yml Chart.yaml fly.toml vercel.json schema.prisma
    drizzle.config.ts supabase/config.toml bin/rails manage.py alembic.ini artisan priv/repo/a compose.yml package.json
    pnpm-lock.yaml yarn.lock bun.lock .changeset/a pyproject.toml poetry.lock Cargo.toml a.gemspec pom.xml a.csproj
    .github/workflows/ci.yml .lintstagedrc .env.example
""".split()


def main(sources: list[str]) -> None:
    commands = [json.loads(line)["command"] for source in sources for line in Path(source).read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        files = {**dict.fromkeys(STACK_FILES, ""), ".gitignore": ".env\n*.key\n"}
        repo = Repo.create(Path(folder, "repo"), clean_environment(Path(folder, "home")), files)
        root = str(repo.root)
        repo.write(".env", "TOKEN=made-up-secret\n")
        repo.write("server.key", "made up\n")
        repo.commit("Guard it", {"guards.yaml": draft.for_repository(Git(root, repo.env)).text})
        policies = PolicyCache(Invocation((), repo.env, root, 0))
        stopped = Counter[Guard]()
        for command in commands:
            outcome = command_line.check_command(
                policies, re.sub(r"(?<![\w/])/(?:testbed|repo)\b", root, command), "main"
            )
            for guard in {violation.guard for violation in outcome.violations}:
                stopped[guard] += 1
                print(f"{guard}: {command[:200]!r}")
    print(f"Of {len(commands)} commands, by guard:", {str(guard): count for guard, count in stopped.items()})


if __name__ == "__main__":
    main(sys.argv[1:])
