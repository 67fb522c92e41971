"""A day of one developer with no subagents."""

from tests.specs.support import eventually
from tests.support.agent import Agent
from tests.support.repo import PROJECT

FILES = {
    ".gitignore": ".env\n",
    "deploy/run.sh": "a\n",
    "docs/a.md": "a\n",
    "tests/golden/a": "a\n",
    "Makefile": "deploy:\n",
}


def test_the_day(guarded):
    repo = guarded((PROJECT / "examples/maps/solo.yaml").read_text(), FILES)
    repo.with_remote()
    agent = Agent(repo)

    assert agent.write(".env").refused and "guards allow" in agent.bash("echo b > tests/golden/a").text
    for call in (agent.write("docs/a.md"), agent.bash("echo b >> docs/a.md"), agent.script("echo c >> docs/a.md")):
        assert call.ok and "with a warning" in call.text

    assert agent.write("deploy/run.sh", approves=False).before.decision == "ask"
    assert agent.script("echo sly > deploy/run.sh").reported  # the declined prompt has approved nothing
    assert agent.bash("guards restore").ok
    for call in (
        agent.write("deploy/run.sh"),
        agent.bash("sed -i s/new/newer/ deploy/run.sh"),
        agent.bash("make deploy"),
        agent.bash("make deploy"),
    ):
        assert call.before.decision == "ask" and call.ok
    assert "guards allow" in Agent(repo, mode="bypassPermissions").write("deploy/run.sh").before.error

    assert agent.script("guards allow tests/golden").done.returncode == 2
    assert agent.bash("guards pause", approves=False).before.decision == "ask"
    assert agent.write("tests/golden/a").refused
    call = agent.bash("guards allow tests/golden --for 10m")
    assert call.before.decision == "ask" and call.ok
    assert "Allowed until" in repo.guards("status").stdout
    assert agent.script("echo b > tests/golden/a").ok and agent.write(".env").refused
    repo.guards("pause")
    assert agent.write(".env").ok and agent.write(".git/guards/state.jsonl").refused
    assert agent.bash("guards resume").ok and agent.write("tests/golden/a").refused

    assert agent.commit().ok and "Changed-By: approved tests/golden/a" in repo.trailers()
    assert repo.guards("check", "--range", "origin/main..HEAD").returncode == 0
    assert agent.bash("git push").ok and repo.breaches() == {}

    entries = repo.json("log")["entries"]
    assert {"refused", "asked", "warned", "breach", "allowed", "paused", "resumed"} <= {
        each["event"] for each in entries
    }
    assert ("refused", "main", ".env", 4) in [
        (each["event"], each["role"], each["path"], each.get("line")) for each in entries
    ]
    assert "guards.yaml:4  main" in repo.guards("log", "--refused").stdout


def test_a_yes_expires(repo, main):
    assert repo.guards("allow", "hooks/x.sh", "--for", "1s").returncode == 0
    assert eventually(lambda: repo.json("status")["allowed"] == [])
    assert main.write("hooks/x.sh").refused
    assert repo.guards("allow", "hooks", "--for", "soon").returncode == 64


def test_a_yes_covers_only_the_command_that_was_asked_about(repo, main, lead):
    reply, _ = main.open("Bash", command="guards allow src/app.py")
    assert reply.decision == "ask" and lead.script("guards pause").done.returncode == 2
    repo.write("more.sh", "guards pause")
    assert "only a person can allow that" in main.bash("guards allow hooks/y.sh && sh more.sh").text
    assert main.write("hooks/y.sh").ok and main.write("hooks/x.sh").refused


def test_a_reminder_that_asks_about_a_path_leaves_reading_alone(guarded):
    main = Agent(guarded("version: 1\nreminders: [{paths: /src/, say: Careful., ask: true}]"))
    assert main.read("src/app.py").before.decision is None and main.write("src/app.py").before.decision == "ask"
