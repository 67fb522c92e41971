"""Real bare remotes and two clones."""

import json

import pytest

from tests.support.repo import FILES, MAP, Repo, snapshot


@pytest.fixture
def pair(make_repo):
    ours = make_repo(
        {**FILES, "guards.yaml": MAP, "a.txt": "1\n2\n3\n4\n5\n6\n7\n8\n", "b.txt": "b\n", "c.txt": "c\n" * 9}
    )
    return ours, ours.with_remote()


def preview(repo, *flags, code=0):
    assert repo.guards("preview", *flags).returncode == code
    return repo.json("preview", *flags)["repos"][0]


def changes(side):
    return {each["path"]: each["change"] for each in side["files"]}


def sends(repo, message, files):
    repo.commit(message, files)
    repo.git("push", "-q")


def test_synced_ahead_behind(pair):
    ours, theirs = pair
    assert preview(ours)["state"] == "synced"
    sends(theirs, "Theirs", {"b.txt": "theirs\n"})
    assert preview(ours, "--no-fetch")["state"] == "synced"
    found = preview(ours)
    assert found["state"] == "behind" and [each["author"] for each in found["incoming"]["commits"]] == ["Colleague"]
    ours.sh("git pull -q; git mv c.txt d.txt; rm b.txt")
    ours.commit("Ours\n\nAgent-Role: coder", {"a.txt": "new\n", "é [x].txt": ""})
    ours.write("later/notes.txt", "")
    found = preview(ours)
    assert (found["state"], found["branch"], found["remote"], found["uncommitted"]) == (
        "ahead",
        "main",
        "origin",
        ["later/notes.txt"],
    )
    assert changes(found["outgoing"]) == {
        "a.txt": "replaced",
        "b.txt": "deleted",
        "d.txt": "renamed",
        "é [x].txt": "added",
    }
    assert "(agent: coder)" in ours.guards("preview").stdout


def test_conflicts_are_those_of_a_real_merge_and_nothing_is_touched(pair):
    ours, theirs = pair
    theirs.sh("rm b.txt; git mv c.txt theirs.txt; git tag new; git push -q --tags")
    sends(theirs, "Theirs", {"a.txt": "one\n2\n3\n4\n5\n6\n7\n8\n", "both.txt": "theirs\n", "place/x": "x\n"})
    ours.git("mv", "c.txt", "ours.txt")
    ours.commit(
        "Ours", {"a.txt": "1\n2\n3\n4\n5\n6\n7\neight\n", "b.txt": "ours\n", "both.txt": "ours\n", "place": "file\n"}
    )
    ours.sh("touch a.txt; echo > untracked")
    skipped = (".git/objects", ".git/refs/remotes", ".git/logs/refs/remotes", ".git/guards")
    before, found = snapshot(ours.root, skipped), preview(ours, code=1)
    assert snapshot(ours.root, skipped) == before
    assert found["state"] == "diverged" and "a.txt" in found["both_sides"] and "a.txt" not in found["conflicts"]
    ours.run("git", "merge", "origin/main")
    assert found["conflicts"] == ours.git("diff", "--name-only", "--diff-filter=U").split("\n")


@pytest.mark.parametrize("start", ["--no-track", "--track"])
def test_a_new_branch_is_compared_with_its_merge_base(pair, start):
    ours, theirs = pair
    ours.git("switch", "-qc", "topic", start, "origin/main")
    ours.commit("Ours", {"a.txt": "ours\n"})
    sends(theirs, "Theirs", {"b.txt": "theirs\n"})
    found = preview(ours)
    assert found["state"] == "new" and changes(found["outgoing"]) == {"a.txt": "replaced"}


def test_no_upstream_and_a_detached_head(pair):
    ours, _ = pair
    ours.git("branch", "--unset-upstream")
    ours.commit("Ours", {"a.txt": "ours\n"})
    assert preview(ours)["state"] == "ahead"
    ours.git("switch", "-q", "--detach")
    found = preview(ours)
    assert found["branch"] is None and changes(found["outgoing"]) == {"a.txt": "replaced"}
    assert ours.guards("push", "--yes").returncode == 1


def test_a_shallow_clone(pair):
    ours, theirs = pair
    sends(theirs, "One", {"b.txt": "1\n"})
    ours.git("clone", "-q", "--depth=1", f"file://{ours.git('remote', 'get-url', 'origin')}", "../shallow")
    shallow = Repo(ours.root.with_name("shallow"), ours.env)
    shallow.commit("Ours", {"a.txt": "ours\n"})
    sends(theirs, "Two", {"b.txt": "2\n"})
    found = preview(shallow)
    assert (found["state"], changes(found["incoming"])) == ("diverged", {"b.txt": "replaced"})
    shallow.git("switch", "-qc", "topic")
    assert preview(shallow)["state"] == "new" and shallow.guards("push", "--yes").returncode == 0
    assert preview(shallow)["state"] == "synced"


def test_unrelated_histories(pair):
    ours, theirs = pair
    theirs.sh(
        "git switch -q --orphan other; echo other > b.txt; git add -A; git commit -qm Other; git push -qf "
        "origin other:main"
    )
    found = preview(ours, code=1)
    assert found["state"] == "diverged" and found["conflicts"] == ["b.txt"] and "unrelated" in found["notes"][0]


@pytest.mark.parametrize(
    "remote",
    [
        "git remote set-url origin ../gone",
        "git remote remove origin",
        "git config remote.origin.uploadpack 'sleep 600 #'",
        "git config remote.origin.uploadpack 'read x </dev/tty #'",
    ],
)
def test_an_unreachable_remote_is_unknown_and_the_others_are_shown(make_repo, remote):
    ours, art = make_repo({"guards.yaml": "version: 1\ncontent: [../art, ../absent]"}), make_repo({"a": ""}, "art")
    for each in (ours, art):
        each.with_remote()
    ours.sh(remote)
    done = ours.guards("preview", "--timeout", "5", "--json")
    assert done.returncode == 3
    assert [(each["path"], each["state"]) for each in json.loads(done.stdout)["repos"]] == [
        (".", "unknown"),
        ("../art", "synced"),
        ("../absent", "unknown"),
    ]


def test_the_maps_verdict_and_stale_specs(pair):
    ours, _ = pair
    sends(ours, "Spec", {"specs/s.md": "---\npaths: /hooks/\nrunner: command\nrun: 'true'\n---\n"})
    ours.commit("Sly\n\nAgent-Role: main", {"hooks/x.sh": "sly\n"})
    found = preview(ours, code=2)
    assert [each["path"] for each in found["violations"]] == ["hooks/x.sh"] and found["stale_specs"] == ["s"]
    ours.guards("spec", "run")
    assert preview(ours, code=2)["stale_specs"] == []
