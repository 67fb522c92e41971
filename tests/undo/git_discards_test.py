"""Git's rarer ways to destroy work. What Guards announces is compared with what real git then destroys."""

import re

import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP
from tests.undo.support import follow_advice, tree, turn, undo

FILES = "conflict untouched merged dropped edited staged skipped assumed".split()
START = {
    "": "true",
    "merge": "git merge side",
    "rebase": "git rebase side",
    "cherry-pick": "git cherry-pick side",
    "revert": "git revert --no-edit side",
    "am": "git format-patch -1 side --stdout | git am -3",
}
PERSONS_WORK = """
git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed
for name in conflict edited staged skipped assumed untracked added; do echo "mine $name" > $name; done
git add staged added
"""


@pytest.fixture
def forked(guarded):
    """A strict repository with a branch `side` that conflicts with main, once over a file that it has deleted."""
    repo = guarded(MAP + "on_discard: refuse\n")
    repo.commit("Base", dict.fromkeys(FILES, "base\n"))
    repo.git("switch", "-c", "side")
    repo.git("rm", "dropped")
    repo.commit("Side", dict.fromkeys(["conflict", "untouched", "merged", "new"], "side\n"))
    repo.git("switch", "main")
    repo.commit("Main", dict.fromkeys(["conflict", "untouched", "dropped"], "main\n"))
    return repo


def persons_files(repo):
    return {name: file for name, file in tree(repo).items() if file[1].startswith(b"mine")}


@pytest.mark.parametrize(
    ("operation", "command"),
    [
        ("merge", "git merge --abort"),
        ("merge", "git reset --merge"),
        ("merge", "git reset --hard"),
        ("merge", "git checkout --theirs conflict untouched"),
        ("merge", "git checkout HEAD conflict untouched"),
        ("rebase", "git rebase --abort"),
        ("rebase", "git rebase --skip"),
        ("cherry-pick", "git cherry-pick --abort"),
        ("am", "git am --abort"),
        ("", "git reset --merge"),
        ("", "git add untracked && git reset --hard"),
        ("", "git read-tree -u --reset HEAD"),
        ("", "git read-tree -mu HEAD"),
        ("", "git checkout-index -af"),
        ("", "git checkout-index -f edited"),
        ("", "git mv -f merged untracked"),
        ("", "git restore ."),
        ("", "git rm assumed"),
        ("", "git stash && git stash drop"),
        ("", "git stash -u && git stash clear"),
        ("", "git stash push -m old edited && git stash drop"),
        ("", "rm skipped"),
    ],
)
def test_just_what_git_destroys_is_refused_or_kept(forked, operation, command):
    main = Agent(forked)
    main.bash(START[operation])
    forked.sh(PERSONS_WORK)
    before = persons_files(forked)
    refusal = main.bash(command)
    assert refusal.refused
    announced = {name for names in re.findall(r"would discard (.*?) \(", refusal.text) for name in names.split(", ")}
    forked.guards("pause")
    with turn(main):
        call = main.bash(command)
    assert announced == before.keys() - persons_files(forked).keys()
    follow_advice(forked, call.before.context)
    assert persons_files(forked) == before


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick", "revert", "am"])
def test_an_agent_aborts_its_own_operation_silently(forked, operation):
    with turn(Agent(forked)) as main:
        main.bash(START[operation])
        main.write("conflict", "resolved\n")
        main.bash("echo more >> merged; git add merged")
        call = main.bash(f"git {operation} --abort")
    assert call.ok, call.text
    assert "Guards" not in call.text
    assert forked.git("status", "--porcelain", "-uno") == ""


@pytest.mark.parametrize("start", ["git merge side", "git merge --squash -X theirs side"])
def test_what_git_wrote_is_nobodys_work(forked, start):
    main = Agent(forked)
    main.event("UserPromptSubmit")
    forked.sh(start)
    assert main.bash("git reset --hard").ok


def test_commands_that_destroy_nothing_pass(forked):
    forked.sh(PERSONS_WORK)
    before = persons_files(forked)
    for command in (
        "git merge --abort",
        "git rebase --abort",
        "git cherry-pick --quit",
        "git checkout-index -a",
        "git checkout-index -af --prefix=export/",
        "git read-tree -n -u --reset HEAD",
        "git mv merged edited",
        "git reset --keep",
    ):
        assert not Agent(forked).bash(command).refused, command
    assert before.items() <= persons_files(forked).items()


def test_a_stash_destroys_an_edit_that_git_assumes_away(forked):
    forked.sh(PERSONS_WORK)
    assert "would discard assumed (" in Agent(forked).bash("git stash").text


def test_a_reset_to_another_commit_destroys_an_untracked_file_in_its_way(forked):
    forked.write("new", "mine\n")
    assert Agent(forked).bash("git reset --hard side").refused


def test_a_flagged_file_without_another_persons_edit_goes_silently(forked):
    forked.git("update-index", "--assume-unchanged", "assumed", "edited")
    with turn(Agent(forked)) as main:
        main.write("edited")
    assert main.bash("git reset --hard").ok


def test_a_flagged_edit_that_a_script_destroys_comes_back(forked):
    forked.sh(PERSONS_WORK)
    before = persons_files(forked)
    with turn(Agent(forked)) as main:
        main.script("echo other > skipped; git checkout assumed")
    undo(forked)
    assert persons_files(forked) == before
