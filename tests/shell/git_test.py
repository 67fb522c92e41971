"""What git commands do beside writing files: pushes, lost work, and the hooks' folder."""

import pytest

from guards.shell.analysis import analyse
from guards.shell.effects import UNKNOWN, GitPush, GitRun


@pytest.fixture
def work(make_repo):
    """Two stashes, a changed file, a clean one and a new one."""
    repo = make_repo({"src/changed": "1", "clean": "1", ".githooks/pre-commit": ""})
    for text in ("older", "newer"):
        repo.write("src/changed", text)
        repo.git("stash")
    repo.write("src/changed", "2")
    repo.write("src/new", "")
    return repo


def effects_of(command, repo):
    return analyse(command, str(repo.root), repo.env)


LOST_PATHS = {
    "git reset --hard": ["src/changed"],
    "git fetch && git switch main && git reset --hard origin/main": ["src/changed"],
    "git reset --hard && git clean -fd": ["src/changed", "src/new"],
    "git checkout .": ["src/changed"],
    "git checkout HEAD -- src clean": ["src/changed"],
    "git -C src restore changed": ["src/changed"],
    "git checkout -f main": ["src/changed"],
    "git switch --discard-changes main": ["src/changed"],
    "git rm -f src/changed": ["src/changed"],
    "git stash && git clean -fd": ["src/new"],
    "git stash && git stash pop && git checkout .": ["src/changed"],
    "rm -r src": ["src"],
    "rm src clean absent": ["clean"],
    "find src -name 'n*' -delete": ["src/new"],
    "find src -name 'n*' | xargs rm": ["src/new"],
    "git worktree remove --force src": ["src"],
    "git reset": [],
    "git restore --staged .": [],
    "git checkout -b other": [],
    "git clean -n": [],
    "git rm src/changed": [],
    "git stash && git reset --hard": [],
    "git stash -u && git clean -fd": [],
    "git commit -am x && git reset --hard": [],
    "git add . && git clean -fd": [],
    "touch made && rm made": [],
    "mv clean moved": [],
}


def test_lost_paths(work):
    found = {}
    for command in LOST_PATHS:
        paths = [path for loss in effects_of(command, work).losses for path in loss.paths]
        found[command] = [path.removeprefix(f"{work.root}/") for path in paths]
    assert found == LOST_PATHS


def test_lost_stashes(work):
    newer, older = work.git("stash", "list", "--format=%H").split()
    expected = {
        "git stash drop": [newer],
        "git stash drop -q stash@{1}": [older],
        "git stash drop; git stash drop": [newer, older],
        "git stash clear": [newer, older],
        "git stash && git stash drop": [],
        "git stash && git stash drop 1": [newer],
        "git stash push -m x && git stash clear": [newer, older],
        "git stash apply && git stash drop": [],
        "git stash pop": [],
    }
    found = {
        command: [stash for loss in effects_of(command, work).losses for stash in loss.stashes] for command in expected
    }
    assert found == expected


def test_a_stash_of_nothing_does_not_shield_the_one_below(work):
    work.git("checkout", ".")
    [loss] = effects_of("git stash; git stash drop", work).losses
    assert loss.stashes == (work.git("rev-parse", "stash").strip(),)


def test_runs_and_pushes_are_listed_after_aliases(work):
    work.git("config", "alias.up", "push --mirror")
    effects = effects_of("git -C src up origin; git push origin $(date); git push -n", work)
    assert effects.git_runs[0] == GitRun(f"{work.root}/src", "push", ("--mirror", "origin"))
    assert effects.git_pushes == [GitPush(f"{work.root}/src", ("--mirror", "origin")), GitPush(str(work.root), None)]


def test_rewriting_history_makes_a_commit(work):
    effects = effects_of("git add src && git history fixup HEAD; git history reword --dry-run HEAD", work)
    assert [commit.verb for commit in effects.commits] == ["history"]


IS_EVASION = {
    "git config core.hooksPath .githooks": False,
    "cd src && git config set --local core.hooksPath .githooks": False,
    "git commit -m x && git config core.hooksPath .githooks": False,
    "npx husky && npx simple-git-hooks && git lfs install && git commit -m x": False,
    "git config core.hooksPath": False,
    "git config core.hooksPath /dev/null": True,
    "git config core.hooksPath ''": True,
    "git config core.hooksPath missing": True,
    "mkdir empty && git config core.hooksPath empty": True,
    "git config --unset core.hooksPath": True,
    "git config core.hooksPath .githooks && git commit -m x": True,
    "git config core.hooksPath .githooks; git push": True,
    "git -c core.hooksPath=.githooks -c alias.ci=commit ci": True,
}


def test_moving_the_hooks(work):
    assert {command: bool(effects_of(command, work).evasions) for command in IS_EVASION} == IS_EVASION


def lost(command, repo, field="paths"):
    paths = [path for loss in effects_of(command, repo).losses for path in getattr(loss, field)]
    return sorted(path.removeprefix(f"{repo.root}/") for path in paths)


def test_files_that_a_dropped_ignore_rule_exposes_to_clean(make_repo):
    repo = make_repo({".gitignore": "*.log\n", "web/.gitignore": "", "a": ""})
    repo.git("branch", "old")
    repo.write(".gitignore", "*.log\nbuild/\n")
    repo.git("commit", "-qam", "Ignore build")
    repo.write(".gitignore", "*.log\nbuild/\n# mine\ndata/\n")
    repo.write("web/.gitignore", "/.env\n")
    for name in ("data/save.db", "data/a.log", "web/.env", "build/out"):
        repo.write(name, "")
    both = ["data/save.db", "web/.env"]
    expected = {
        "git reset --hard && git clean -fd": both,
        "git checkout . && git clean -fd": both,
        "git stash && git clean -fd": both,
        "git stash -u && git clean -fd": both,
        "git reset --hard old && git clean -fd": ["build/out", *both],
        "git reset --hard && git clean -f": ["web/.env"],
        "git reset --hard && git clean -fd -e data": ["web/.env"],
        "cd web && git restore .gitignore && git clean -fd": ["web/.env"],
        "rm web/.gitignore; git clean -fd": ["web/.env"],
        "echo x >> .gitignore; git clean -fd": [],
        "git clean -fd && git reset --hard": [],
        "git checkout a && git clean -fd": [],
        "git switch main && git clean -fd": [],
        "git commit -am x && git reset --hard && git clean -fd": [],
    }
    assert {command: lost(command, repo, "unignored") for command in expected} == expected


def test_versions_that_only_the_index_has(make_repo):
    repo = make_repo({"reverted": "1", "same": "1"})
    for name in ("reverted", "same", "removed"):
        repo.write(name, "2")
    repo.git("add", ".")
    repo.write("reverted", "1")
    (repo.root / "removed").unlink()
    both = ["removed", "reverted"]
    expected = {
        "git reset --hard": both,
        "git reset": both,
        "git checkout -f main": both,
        "git reset HEAD reverted": ["reverted"],
        "git restore --staged reverted same": ["reverted"],
        "git checkout HEAD -- reverted": ["reverted"],
        "git rm -f --cached reverted": ["reverted"],
        "rm same && git reset same": ["same"],
        "git reset --soft HEAD": [],
        "git checkout .": [],
        "git stash && git reset --hard": [],
    }
    assert {command: lost(command, repo, "staged") for command in expected} == expected


def test_submodules_and_nested_clones_are_lost_as_folders(make_repo):
    repo = make_repo({"a": "1"})
    for name in ("lib/edited", "lib/clean"):
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repo.root), name)
    repo.git("commit", "-qm", "Add submodules")
    repo.git("clone", "-q", ".", "vendor/clone")
    repo.write("lib/edited/a", "2")
    repo.write("lib/clean/new", "")
    expected = {
        "git submodule deinit -f lib/clean": ["lib/clean"],
        "git submodule deinit --all --force": ["lib/clean", "lib/edited"],
        "git submodule update --init -f": ["lib/edited"],
        "git reset --hard --recurse-submodules": ["lib/edited"],
        "git checkout -f --recurse-submodules main": ["lib/edited"],
        "git switch --discard-changes --recurse-submodules main": ["lib/edited"],
        "git restore --recurse-submodules lib": ["lib/edited"],
        "git submodule foreach --recursive git reset --hard": ["lib/edited/a"],
        "git submodule foreach 'git clean -fd'": ["lib/clean/new"],
        "git clean -ffd": ["vendor/clone"],
        "git clean -fd": [],
        "git reset --hard": [],
        "git restore --recurse-submodules a": [],
        "git submodule deinit lib/edited": [],
        "git submodule update --init": [],
    }
    assert {command: lost(command, repo) for command in expected} == expected
    repo.git("config", "submodule.recurse", "true")
    assert lost("git reset --hard", repo) == ["lib/edited"]


def test_commits_that_git_lists_for_a_pick_are_resolved(work):
    work.git("switch", "-qc", "topic")
    for message in "ab":
        work.git("commit", "-q", "--allow-empty", "-m", message)
    ids = work.git("rev-list", "--reverse", "main..topic").split()
    for command in (
        "git switch main && git cherry-pick -n $(git rev-list --reverse main..topic)",
        "git cherry-pick -n `git log --reverse --format=%H -2`",
        "git rev-list main..topic | tac | xargs git cherry-pick -n",
        "git rev-list --reverse $(git merge-base main topic)..topic | git cherry-pick -n --stdin",
    ):
        assert effects_of(command, work).git_runs[-1].arguments == ("-n", *ids), command
    for command in ("git switch main && git cherry-pick $(git rev-list -1 HEAD)", "git revert $(git log --output=x)"):
        assert effects_of(command, work).git_runs[-1].arguments == (UNKNOWN,), command
