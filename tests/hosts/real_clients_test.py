"""The real Codex, Gemini, Copilot and OpenCode clients, offline: make test-hosts."""

import pytest

from tests.hosts.clients import CLIENTS
from tests.support.repo import FILES, MAP

pytestmark = pytest.mark.hosts


def wired(make_repo, *hosts):
    repo = make_repo(
        {
            **FILES,
            "guards.yaml": MAP,
            "specs/a.md": "---\npaths: /src/\n---\nSTAY NEAR HOME",
            "sly.sh": "echo bad > hooks/y.sh\n",
        }
    )
    assert repo.guards("install", *(f"--host={host}" for host in hosts)).returncode == 0
    return repo, CLIENTS[hosts[0]](repo)


@pytest.mark.parametrize("host", CLIENTS)
def test_refusals_reminder_after_check_and_commit_gate(make_repo, host):
    repo, client = wired(make_repo, host)
    assert repo.guards("doctor").returncode == 0
    steps = [client.write("hooks/new.sh", "bad"), client.shell("sed -i s/one/two/ hooks/x.sh")]
    steps += [client.write("src/a.py", "a"), client.write("src/b.py", "b"), client.shell("sh sly.sh")]
    steps += map(
        client.shell, ["git add -A && git commit -qm Bad", "guards restore", "git add -A && git commit -qm Good"]
    )
    told = client.run(*steps).seen()
    for wanted in (
        "main may not change hooks/new.sh",
        "main may not change hooks/x.sh",
        "This is a breach",
        "by main, a breach",
    ):
        assert wanted in told
    assert told.count("STAY NEAR HOME") == 1
    assert repo.git("show", "--format=%s", "--name-only").split() == ["Good", "src/a.py", "src/b.py"]
    assert repo.git("status", "--porcelain", "hooks") == "" and repo.git("rev-list", "--count", "HEAD") == "2"


@pytest.mark.parametrize("host", ["codex", "copilot", "opencode"])
def test_a_subagent_has_its_own_role(make_repo, host):
    repo, client = wired(make_repo, host)
    client.run(*client.delegate("team-lead"), **{"team-lead": [client.write("hooks/new.sh", "the lead's")]})
    assert repo.read("hooks/new.sh") == "the lead's\n"


@pytest.mark.parametrize("hosts", [("copilot", "claude"), ("copilot",)])
def test_copilot_with_claudes_hooks_fires_once(make_repo, hosts):
    repo, client = wired(make_repo, *hosts)
    if len(hosts) == 1:
        repo.guards("uninstall")
        repo.guards("install", "--host", "claude")
    client.run(client.write("hooks/new.sh", "bad"))
    assert [each["path"] for each in repo.json("log")["entries"]] == ["hooks/new.sh"]
    assert not (repo.root / "hooks/new.sh").exists()
