"""Stored reports."""

import json

import pytest

from tests.rig.support import gate, rig_files

TREE = '{"counts": {"a": depth + %s}} if branch is None else {"state": state + 1}'
CASES = [{"state": 0, "depth": 2, "count": 2}]
# As Guards 0.1 stored it for the files of `faulty`.
RELEASED = (
    '{"version":1,"reports":{"r":{"name":"r","outcome":"fail","reason":"0 at depth 2 gives 3, and the published '
    'answer is 2","published":1,"walked":0,"mismatch":{"trail":[{"state":0,"depth":2,"subject":3,"oracle":2,'
    '"branch":"a","branch_subject":3,"branch_oracle":2}],"state":0,"missing":[],"extra":[],"step":"a","after":'
    '{"subject":1,"oracle":1}},"deep":false,"time":1798230315.009778,"digest":"bbc9ad7d719113cef759"}}}'
)


@pytest.fixture
def faulty(make_repo):
    return make_repo(rig_files(TREE % "(state == 0 and depth == 2)", TREE % "0", CASES))


def test_a_report_of_the_released_program_opens_whole_and_fresh(faulty):
    faulty.write(".git/guards/rigs.json", RELEASED)
    stored = json.loads(RELEASED)["reports"]["r"]
    del stored["digest"]
    (report,) = faulty.json("rig", "report")["rigs"]
    assert report.pop("mismatch").items() >= stored.pop("mismatch").items()
    assert report.items() >= {**stored, "stale": False}.items()


def test_a_damaged_report_is_no_report(faulty):
    faulty.write(".git/guards/rigs.json", RELEASED.replace('"trail"', '"other"'))
    done = faulty.guards("rig", "report")
    assert done.returncode == 3
    assert "Run `guards rig gate`" in done.stderr


@pytest.mark.parametrize(
    ("paths", "change"),
    [
        ("/core.py", "echo >> subject.py"),
        ("/core.py", "echo 2 >> inputs.txt"),
        ("/core.py", "sed -i.old s/0.5/0.1/ guards.yaml"),
        ("/mistyped.py", "echo >> core.py"),
    ],
)
def test_what_makes_a_pass_stale(make_repo, paths, change):
    settings = {"paths": [paths], "inputs": "cat inputs.txt", "tolerance": 0.5}
    files = rig_files('{"value": 1}', '{"value": 1}', [{"state": 0, "value": 1}], **settings)
    repo = make_repo({**files, "core.py": "", "inputs.txt": "1\n"})
    assert gate(repo)[1] == repo.json("rig", "report")["rigs"][0]
    repo.sh(change)
    assert repo.guards("rig", "report").returncode == 3


def test_a_pass_that_the_second_release_stored_is_still_fresh(make_repo):
    repo = make_repo(rig_files('{"value": 1}', '{"value": 1}', [{"state": 0, "value": 1}]))
    stored = {"name": "r", "deep": False, "time": 1, "outcome": "pass", "mismatch": None}
    stored |= {"digest": "19aff9609a9e00782414", "setup": "b48c4ba2d038b815d114"}
    repo.write(".git/guards/rigs.json", json.dumps({"version": 1, "reports": {"r": stored}}))
    assert repo.guards("rig", "report").returncode == 0
