"""What Guards stores stays bounded, and is never misread."""

import json

from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking import decision_log
from tests.support.agent import Agent


def test_the_log_is_bounded_and_survives_a_line_cut_short(repo, env):
    tree = worktree.at(str(repo.root), Invocation((), env, str(repo.root), 0))
    for number in range(4000):
        decision_log.add(tree, "refused", "main", f"{number}", what="x" * 1000)
    with open(repo.root / ".git/guards/log.jsonl", "a") as file:
        file.write('\n{"version": 1, "eve')
    decision_log.add(tree, "refused", "main", "last")
    assert sum(path.stat().st_size for path in repo.root.glob(".git/guards/log*")) < 2.1 * (1 << 20)
    assert [each["path"] for each in repo.json("log")["entries"][-2:]] == ["3999", "last"]


def test_the_state_of_a_newer_guards_is_refused_and_left_alone(repo):
    text = json.dumps({"version": 2, "something": "new"})
    repo.write(".git/guards/state.jsonl", text)
    assert "Upgrade Guards" in Agent(repo, "team-lead").write("hooks/x.sh").before.error
    assert repo.guards("status").returncode == 3 and repo.read(".git/guards/state.jsonl") == text


def test_a_version_1_ledger_opens(repo):
    """As version 1 wrote it. Later releases must go on reading this."""
    old, new = (f"100644 {repo.git('hash-object', '-w', '--stdin', input=text)}" for text in ("one\n", "bad\n"))
    repo.write("hooks/x.sh", "bad\n")
    repo.write("hooks/y.sh", "the lead's\n")
    (repo.root / ".git/guards/state.jsonl").unlink()
    (repo.root / ".git/guards/snapshot-guarded").unlink()
    breach = {
        "role": "main",
        "before": old,
        "after": new,
        "time": 1.0,
        "writers": None,
        "calls": ["s/1"],
        "under": None,
    }
    tables = {"calls": {}, "writers": {"hooks/y.sh": ["team-lead"]}, "breaches": {"hooks/x.sh": breach}, "shelf": {}}
    repo.write(".git/guards/ledger.json", json.dumps({"version": 1, **tables}))
    assert repo.breaches() == {"hooks/x.sh": "main"}
    assert repo.guards("restore").returncode == 0 and repo.read("hooks/x.sh") == "one\n"
    assert Agent(repo).commit().ok and "Changed-By: team-lead hooks/y.sh" in repo.trailers()
