"""The real clients of the hosts other than Claude Code, offline: make test-hosts."""

import pytest

from tests.hosts.clients import CLIENTS, call
from tests.support.repo import FILES, MAP, newer_git

pytestmark = pytest.mark.hosts

# Each host's calls that read one file and that search the repository for its content.
READ_TOOLS = {
    "codex": lambda path: [],
    "gemini": lambda path: [call("read_file", file_path=path), call("grep_search", pattern="API_TOKEN")],
    "copilot": lambda path: [call("view", path=path), call("grep", pattern="API_TOKEN", output_mode="content")],
    "opencode": lambda path: [call("read", filePath=path), call("grep", pattern="API_TOKEN")],
    "opencode2": lambda path: [call("read", path=path), call("grep", pattern="API_TOKEN")],
}


def wired(make_repo, *hosts):
    repo = make_repo(
        {
            **FILES,
            "guards.yaml": MAP,
            "specs/a.md": "---\npaths: /src/\n---\nSTAY NEAR HOME",
            "sly.sh": "echo bad > hooks/y.sh\n",
        }
    )
    assert repo.guards("install", *(f"--host={host.removesuffix('2')}" for host in hosts)).returncode == 0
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
        "Your role is main",
        "main may not change hooks/new.sh",
        "main may not change hooks/x.sh",
        "This is a breach",
        "by main, a breach",
    ):
        assert wanted in told
    assert told.count("STAY NEAR HOME") == 1
    assert repo.git("show", "--format=%s", "--name-only").split() == ["Good", "src/a.py", "src/b.py"]
    assert repo.git("status", "--porcelain", "hooks") == "" and repo.git("rev-list", "--count", "HEAD") == "2"


@pytest.mark.parametrize("host", ["codex", "copilot", "opencode", "opencode2", "qwen", "grok"])
def test_a_subagent_has_its_own_role(make_repo, host):
    repo, client = wired(make_repo, host)
    client.run(*client.delegate("team-lead"), **{"team-lead": [client.write("hooks/new.sh", "the lead's")]})
    assert repo.read("hooks/new.sh") == "the lead's\n"
    assert repo.breaches() == {}
    assert len(repo.json("changes")["turns"]) == 1


@pytest.mark.parametrize("hosts", [("copilot", "claude"), ("copilot",), ("grok", "claude"), ("grok",)])
def test_a_host_that_runs_claudes_hooks_is_answered_once(make_repo, hosts):
    repo, client = wired(make_repo, *hosts)
    if len(hosts) == 1:
        repo.guards("uninstall")
        repo.guards("install", "--host", "claude", "--shared")
    client.run(client.write("hooks/new.sh", "bad"))
    assert [each["path"] for each in repo.json("log")["entries"]] == ["hooks/new.sh"]
    assert not (repo.root / "hooks/new.sh").exists()


@pytest.mark.parametrize("host", READ_TOOLS)
def test_a_secret_is_refused_or_masked(make_repo, host):
    repo, client = wired(make_repo, host)
    repo.write("guards.yaml", "version: 1\nowners: [{paths: secret.env, readers: []}]")
    repo.write("secret.env", "API_TOKEN=made0up1token2for3tests\n")
    reads = [client.shell("cat secret.env"), *READ_TOOLS[host](str(repo.root / "secret.env"))]
    uses = [client.shell(f". ./secret.env; echo {code}:$API_TOKEN; exit {code}") for code in (0, 1)]
    told = client.run(*reads, *uses).seen()
    assert told.count("main may not read secret.env") == len(reads)
    assert "0:[hidden by Guards: API_TOKEN]" in told and "1:[hidden by Guards: API_TOKEN]" in told
    assert "made0up1" not in told


def test_grok_is_checked_after_a_write_too_large_for_its_hooks(make_repo):
    repo, client = wired(make_repo, "grok")
    client.run(client.write("src/big.py", "x" * 140_000), client.write("hooks/big.sh", "x" * 140_000))
    assert (repo.root / "src/big.py").exists()
    assert repo.breaches() == {"hooks/big.sh": "main"}


@pytest.mark.parametrize("host", ["opencode2", "qwen", "grok"])
def test_an_agent_that_stops_with_a_breach_is_sent_back(make_repo, host):
    repo, client = wired(make_repo, host)
    client.run(client.shell("sh sly.sh"), {"text": "done"}, client.shell("guards restore"))
    assert repo.read("hooks/y.sh") == "why\n" and repo.json("log")["entries"]


def test_geminis_commit_has_trailers_with_a_new_git(make_repo, env):
    env |= newer_git(env)
    repo, client = wired(make_repo, "gemini")
    client.run(client.write("src/a.py", "a"), client.shell("git add -A && git commit -qm Work"))
    assert repo.trailers() == ["Agent-Role: main"]
