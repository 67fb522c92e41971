"""A day of a team in a TypeScript monorepo."""

import sys

from tests.support.agent import Agent
from tests.support.repo import BIN, PROJECT, need

FILES = {
    "guards.yaml": (PROJECT / "examples/maps/team.yaml").read_text(),
    ".gitignore": "node_modules/\n",
    ".npmrc": "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    "package.json": '{"name": "mono"}',
    "vendor/pad/package.json": '{"name": "pad", "version": "1.0.0"}',
    "packages/db/migrations/001.sql": "old\n",
    "packages/db/index.ts": "export {}\n",
    "sly.sh": "echo >> package-lock.json\n",
}


def test_the_day(make_repo):
    repo = make_repo(FILES)
    assert repo.run(need("npm"), "install").returncode == 0
    repo.guards("install", "--shared")
    repo.commit("Guard it")
    assert repo.run("git", "grep", "-e", sys.prefix, "-e", repo.root, "-e", PROJECT).returncode == 1
    teammate, agent, tester = repo.with_remote(), Agent(repo), Agent(repo, "tester")

    assert agent.bash("npm install ./vendor/pad").ok and "pad" in repo.read("package-lock.json")
    assert agent.write("package-lock.json").refused and agent.bash("npm ls > package-lock.json").refused
    assert agent.bash("npm --version; sh sly.sh").reported and agent.bash("guards restore").ok

    assert agent.write("packages/db/migrations/002.sql").ok and agent.commit().ok
    assert agent.bash("echo more >> packages/db/migrations/002.sql").ok and agent.commit().ok
    assert agent.write("packages/db/migrations/001.sql").refused

    assert tester.write("packages/db/tests/a.test.ts").ok and tester.write("packages/db/index.ts").refused
    assert tester.script("echo > packages/db/index.ts").reported and tester.bash("guards restore").ok
    _, fields = tester.open("Agent", subagent_type="general-purpose")
    assert Agent(repo, "general-purpose").write("packages/db/index.ts").refused
    tester.close(fields, agentId="id-general-purpose")
    assert agent.commit().ok
    assert repo.guards("check", "--range", "origin/main..HEAD").returncode == 0
    assert agent.bash("git push").ok and agent.write("packages/db/migrations/002.sql").refused

    without = Agent(
        teammate,
        env={
            "PATH": ":".join(
                each for each in repo.env["PATH"].split(":") if each != str(BIN) and each != "/usr/local/bin"
            )
        },
    )
    greeting = teammate.sh(without.command_for("SessionStart"), env=without.env)
    assert greeting.returncode == 0 and "nothing is guarded" in greeting.stdout and "guards install" in greeting.stdout
    call = without.write("package-lock.json", "{}")
    assert call.ok and not call.text.strip()

    teammate.git("checkout", ".")
    teammate.guards("install")
    teammate.git("pull", "-q")
    teammate.commit("By hand", {"packages/db/migrations/001.sql": "changed\n", "package-lock.json": "{}"})
    teammate.git("push", "-q")
    assert agent.bash("git pull").ok and repo.breaches() == {}
