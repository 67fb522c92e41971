import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP, Repo


def on_remote(repo, branch="main"):
    return repo.git("ls-remote", "origin", f"refs/heads/{branch}")[:40]


def is_pushed(repo):
    return on_remote(repo) == repo.git("rev-parse", "HEAD")


@pytest.fixture
def two(guarded, make_repo):
    """A repository and its content, each a commit ahead; and a colleague's clone of the content."""
    game, art = guarded(MAP + "content: ../art\n"), make_repo({"a": "1\n"}, "art")
    game.with_remote()
    colleague = art.with_remote()
    for each in (game, art):
        each.commit("Work", {"new": "1\n"})
    return game, art, colleague


def test_it_asks_pushes_and_says_how_to_undo(two):
    game, art, _ = two
    earlier = on_remote(game), on_remote(art)
    for answer in ("n\n", ""):
        assert game.guards("push", input=answer).returncode == 1 and (on_remote(game), on_remote(art)) == earlier
    done = game.guards("push", input="y\n")
    assert done.returncode == 0 and is_pushed(game) and is_pushed(art)
    assert game.sh(done.stdout.partition("To undo it:")[2]).returncode == 0
    assert (on_remote(game), on_remote(art)) == earlier


@pytest.mark.parametrize("blocker", ["moved", "map", "hook", "unreachable", "differs"])
def test_if_one_would_be_refused_none_is_pushed(two, blocker):
    game, art, colleague = two
    flags, earlier = ["--previewed", game.json("preview")["id"]] * (blocker == "differs"), on_remote(art)
    if blocker == "moved":
        earlier = colleague.commit("Theirs", {"b": ""})
        colleague.git("push", "-q")
    elif blocker == "map":
        game.write("hooks/x.sh", "sly")
        game.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "x\n\nAgent-Role: main")
    elif blocker == "hook":
        art.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n")
    elif blocker == "unreachable":
        art.git("config", "remote.origin.pushurl", "../gone")
    else:
        art.commit("One more")
    assert game.guards("push", "--yes", *flags).returncode == {"map": 2, "unreachable": 3}.get(blocker, 1)
    assert not is_pushed(game) and on_remote(art) == earlier


def test_what_happens_while_it_waits_for_the_answer_is_neither_sent_nor_overwritten(two):
    game, art, colleague = two
    previewed = game.git("rev-parse", "HEAD")
    asking = (
        "rm -f ../asked; (until grep -q 'Push ' ../asked; do sleep 0.1; done; {} >&2; echo y) 2>/dev/null | "
        "guards push 2>../asked"
    )
    done = game.sh(asking.format(f"cd {colleague.root} && git commit --allow-empty -m Theirs >&2 && git push"))
    assert done.returncode == 1 and "moved since the preview" in game.read("../asked") and is_pushed(colleague)
    art.git("pull", "-q", "--rebase")
    assert game.sh(asking.format("git commit --allow-empty -m Later")).returncode == 0
    assert on_remote(game) == previewed != game.git("rev-parse", "HEAD")


def test_a_submodule_goes_before_its_parent(make_repo):
    game, art = make_repo({"guards.yaml": MAP}), make_repo({"a": ""}, "art")
    for each in (game, art):
        each.with_remote()
    game.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", art.git("remote", "get-url", "origin"), "art"
    )
    inner = Repo(game.root / "art", game.env)
    inner.commit("Inner", {"b": ""})
    game.commit("Outer")
    inner.git("reset", "-q", "--hard", "HEAD~1")
    assert "would not be pushed" in game.guards("push", "--yes").stderr
    inner.git("reset", "-q", "--hard", "HEAD@{1}")
    assert [each["path"] for each in game.json("push", "--yes")["pushed"]] == ["art", "."]
    assert is_pushed(game) and is_pushed(inner)


def test_an_agent_pushes_only_after_the_host_has_asked(two):
    game, _, _ = two
    assert Agent(game).script("guards push --yes").done.returncode == 2
    assert Agent(game, mode="bypassPermissions").bash("guards push --yes").refused and not is_pushed(game)


def test_pre_push_previews_every_ref(repo):
    repo.with_remote()
    repo.commit("Work", {"mobs.json": '{"a": 1}'})
    said = repo.run("git", "push", "origin", "main", "main:other").stderr
    assert "go to origin/main" in said and "go to origin/other" in said and "added    mobs.json" in said


@pytest.mark.parametrize(
    "command", ["git push --force", "git fetch; git push --force-with-lease", "git push origin :topic"]
)
def test_an_agent_may_not_drop_somebody_elses_commits(two, command):
    game, art, colleague = two
    game.guards("install", "--content")
    art.sh("git switch -qc topic; git push -qu origin topic")
    colleague.sh("git fetch -q; git switch -q topic")
    theirs = colleague.commit("Their work", {"b": ""})
    colleague.git("push", "-q")
    art.commit("Ours", {"c": ""})
    call = Agent(game).bash(f"cd ../art; {command}")
    assert not call.ok and f"{theirs[:10]} Colleague: Their work" in call.text and on_remote(art, "topic") == theirs
    assert art.sh(command).returncode == 0


def test_an_agent_may_rewrite_its_own_rebase_others_and_delete_what_is_merged(repo, main):
    repo.with_remote()
    repo.git("switch", "-qc", "topic")
    repo.commit("A person's", {"p": ""})
    for command in [
        "echo > a; git add a; git commit -m Own; git push -u origin topic",
        "echo 2 > a; git commit -a --amend -m Own; git push -f",
        "git switch main; git commit --allow-empty -m On; git switch topic; git rebase main; git push -f",
        "git push origin topic:main && git push origin :topic",
    ]:
        call = main.bash(command)
        assert call.ok, call.text


def test_pre_push_as_a_hook_of_pre_commit(make_repo):
    hook = "{id: g, name: g, entry: guards hook pre-push, language: system, always_run: true, pass_filenames: false}"
    repo = make_repo({"guards.yaml": MAP, ".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]"})
    repo.with_remote()
    repo.run("pre-commit", "install", "--hook-type", "pre-push")
    repo.commit("Sly\n\nAgent-Role: main", {"hooks/x.sh": ""})
    assert "main may not change hooks/x.sh" in repo.run("git", "push").stdout and not is_pushed(repo)


def test_a_branch_that_is_gone_from_the_remote_holds_nobodys_commit(repo, main):
    colleague = repo.with_remote()
    theirs = colleague.commit("Their work", {"b": ""})
    colleague.git("push", "-q", "origin", "main", "main:merged")
    repo.git("fetch")
    colleague.git("push", "-q", "origin", ":merged")
    assert main.write("src/app.py").ok and main.commit().ok
    assert theirs[:10] in main.bash("git push --force").text and on_remote(repo) == theirs


def test_a_push_url_is_what_the_preview_compares_with(repo):
    repo.with_remote()
    repo.sh("git clone -q --bare . ../fork.git; git config remote.origin.pushurl ../fork.git")
    for number in "12":
        repo.commit("Work", {"a": number})
        assert len(repo.json("preview")["repos"][0]["outgoing"]["commits"]) == 1
        assert repo.guards("push", "--yes").returncode == 0
