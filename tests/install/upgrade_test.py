"""What the earlier releases wrote opens whole after an upgrade in place. Their own code makes the records."""

import itertools
import json
import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking import tracker as trackers
from guards.tracking import turns as turn_files
from guards.tracking.edits import writers_of
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, PROJECT, Repo, clean_environment, snapshot
from tests.undo.property_test import KILLED, die_after
from tests.undo.support import tree, turn, turns, undo

FIRST = "e42f483"
SECOND = "13e94f7"  # the first with turns
SPEC = "---\npaths: [/src/]\nrunner: command\nrun: 'true'\n---\n"
LEADS_WORK = b"the lead's\r\n\xff"
OLD_FILES = {"ledger.json", "baseline", "copies", "journal", "stashes.json", "migration.json"}


class OldClone:
    """A repository in which a release is installed. Its records hold paths, so each test gets it back in place."""

    def __init__(self, folder, release, object_format="sha1"):
        self.release = release
        self.site = folder / "site"
        self.work = folder / "work"
        self.saved = folder / "saved"
        env = clean_environment(folder / "home") | {"GUARDS_RESIDENT": "0", "GIT_DEFAULT_HASH": object_format}
        self.site.mkdir()
        export = f"git -c safe.directory='*' archive {release} guards hooks rules | tar -xC {self.site}"
        if Repo(PROJECT, env).sh("set -o pipefail; " + export).returncode:
            pytest.skip("this checkout has no history")
        files = {"guards.yaml": MAP, "specs/a.md": SPEC, ".git/hooks/pre-commit": "#!/bin/sh\n"}
        files |= {"hooks/z.sh": "z\n", "hooks/done.sh": "done\n", "src/lib.py": "lib\n"}
        self.repo = Repo.create(self.work / "repo", env, FILES | files)
        self.linked = Repo(self.work / "linked", env)
        self.hooks_before = snapshot(self.repo.root / ".git/hooks")
        self.guards("install", "--host", "claude")
        assert str(self.site) in Agent(self.repo).command_for("PreToolUse", "Write")

    def guards(self, *words):
        done = self.repo.run(sys.executable, "-m", "guards", *words, env={"PYTHONPATH": str(self.site)})
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def upgrade(self):
        for name in ("guards", "hooks"):
            shutil.rmtree(self.site / name)
            shutil.copytree(PROJECT / name, self.site / name)
        shutil.copytree(self.work, self.saved, symlinks=True)

    def reset(self):
        shutil.rmtree(self.work)
        shutil.copytree(self.saved, self.work, symlinks=True)
        return self


def make_ledger(folder, release):
    old = OldClone(folder, release)
    repo = old.repo
    main = Agent(repo)
    lead = Agent(repo, "team-lead")
    repo.git("worktree", "add", "-q", old.linked.root)
    assert lead.write(old.linked.root / "hooks/y.sh").ok
    assert lead.write("hooks/z.sh", "stashed\n").ok
    assert lead.bash("git stash -q").ok
    assert lead.script(r"""printf "the lead's\r\n\377" > hooks/x.sh; echo 2 | tee hooks/y.sh hooks/done.sh""").ok
    assert main.script("echo bad > hooks/x.sh").reported
    old.guards("allow", "tests/oracle")
    old.guards("spec", "run")
    old.upgrade()
    return old


@pytest.fixture(scope="module")
def ledgers(tmp_path_factory):
    made = {}

    def get(release):
        if release not in made:
            made[release] = make_ledger(tmp_path_factory.mktemp(release), release)
        return made[release].reset()

    return get


@pytest.fixture(params=[FIRST, SECOND])
def old(request, ledgers):
    return ledgers(request.param)


def uncommitted(repo):
    return {each["path"]: each["writers"] for each in repo.json("status")["uncommitted"]}


def state_files(repo):
    git_dir = repo.root / ".git"
    return [
        path for top in [git_dir / "guards", *git_dir.glob("worktrees/*/guards")] for path in [top, *top.rglob("*")]
    ]


def assert_migrated(repo):
    paths = state_files(repo)
    assert not OLD_FILES & {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)] == []


def test_breaches_writers_grants_and_results_open_whole(old):
    repo = old.repo
    main = Agent(repo)
    assert repo.breaches() == {"hooks/x.sh": "main"}
    assert_migrated(repo)
    assert repo.json("status")["damaged"] == []
    assert uncommitted(repo)["hooks/y.sh"] == ["team-lead"]
    assert uncommitted(old.linked) == {"hooks/y.sh": ["team-lead"]}
    assert main.write("tests/oracle/a.txt").ok
    [spec] = repo.json("spec", "list")["specs"]
    assert spec["outcome"] == "pass"
    assert "breach" in [entry["event"] for entry in repo.json("log")["entries"]]

    assert repo.guards("restore").returncode == 0
    assert (repo.root / "hooks/x.sh").read_bytes() == LEADS_WORK
    assert main.bash("git stash pop -q").ok
    assert main.commit().ok
    assert {f"Changed-By: team-lead hooks/{name}.sh" for name in "xyz"} <= set(repo.trailers())
    assert Agent(repo, cwd="../linked").commit().ok
    assert "Changed-By: team-lead hooks/y.sh" in old.linked.trailers()

    assert repo.guards("uninstall").returncode == 0
    assert snapshot(repo.root / ".git/hooks") == old.hooks_before
    assert not (repo.root / ".claude/settings.local.json").exists()


def test_a_git_hook_can_be_the_first_contact(old):
    refused = Agent(old.repo).unseen("git commit -qam Work")
    assert refused.returncode and "hooks/x.sh" in refused.stderr
    assert_migrated(old.repo)


def test_a_hook_in_a_new_worktree_can_be_the_first_contact(old):
    old.repo.git("-c", "core.hooksPath=/dev/null", "worktree", "add", "-q", "../new")
    assert Agent(old.repo, cwd="../new", session="s2").script("echo bad > hooks/y.sh").reported
    assert_migrated(old.repo)


def test_what_a_person_did_since_the_last_old_hook_is_followed(old):
    repo = old.repo
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Done", "hooks/done.sh")
    repo.write("hooks/done.sh", "by hand\n")
    repo.write("hooks/y.sh", "2\nand by hand\n")
    repo.write("hooks/x.sh", LEADS_WORK)
    assert Agent(repo).script("true").ok
    assert repo.breaches() == {}
    assert uncommitted(repo) == {
        "hooks/done.sh": ["human"],
        "hooks/x.sh": ["team-lead"],
        "hooks/y.sh": ["team-lead", "human"],
    }


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_call_that_is_open_during_the_upgrade_answers_for_its_writes(tmp_path, release):
    old = OldClone(tmp_path, release)
    main = Agent(old.repo)
    main.event("UserPromptSubmit", prompt="Go")
    assert Agent(old.repo, "team-lead").write("hooks/x.sh", "the lead's\n").ok
    _, call = main.open("Bash", command="./generate")
    old.repo.write("hooks/x.sh", "by the open call\n")
    old.repo.write("hooks/during.sh", "by the open call\n")
    old.upgrade()
    assert "hooks/during.sh was added during a call of main" in main.close(call).error
    assert old.repo.breaches() == {"hooks/x.sh": "main", "hooks/during.sh": "main"}
    assert old.repo.guards("restore").returncode == 0
    assert old.repo.read("hooks/x.sh") == "the lead's\n"
    assert old.repo.guards("doctor").returncode == 0


@pytest.mark.parametrize("text", ['{"version": 1, "writ', '{"version": 1, "breaches": {"hooks/x.sh": 7}}'])
def test_a_damaged_ledger_is_kept_and_lets_no_breach_be_committed(old, text):
    old.repo.write(".git/guards/ledger.json", text)
    [kept] = old.repo.json("status")["damaged"]
    assert Path(kept).read_text() == text
    assert old.repo.breaches()["hooks/x.sh"] == "unknown"
    assert not Agent(old.repo).commit().ok
    assert uncommitted(old.linked) == {"hooks/y.sh": ["team-lead"]}


@pytest.fixture(scope="module", params=["sha1", "sha256"])
def made_journal(request, tmp_path_factory):
    old = OldClone(tmp_path_factory.mktemp(request.param), SECOND, request.param)
    repo = old.repo
    main = Agent(repo)
    repo.write("src/app.py", "a person's stash\n")
    repo.git("stash", "-q")
    repo.write("notes.txt", b"never added\r\n\xff").chmod(0o600)
    old.trees = [tree(repo)]
    for script in [
        "git clean -fdq && git stash drop -q",
        "echo 'exit 0' > run.sh; chmod +x run.sh; ln -s src/app.py latest; echo mine > src/lib.py",
        "git stash -q; echo wrong > src/app.py",
    ]:
        with turn(main):
            assert (main.bash if script.startswith("git") else main.script)(script).ok
        old.trees.append(tree(repo))
    old.guards("undo", "--path", "src/app.py")
    old.turns = listed(json.loads(old.guards("changes", "--json"))["turns"])
    old.upgrade()
    return old


@pytest.fixture
def journal(made_journal):
    return made_journal.reset()


def listed(some_turns):
    return [(each["id"], [(file["path"], file["writers"]) for file in each["files"]]) for each in some_turns]


def test_old_turns_are_listed_and_undone(journal):
    repo = journal.repo
    assert listed(turns(repo)) == journal.turns
    assert_migrated(repo)
    assert uncommitted(repo) == {"latest": ["main"], "run.sh": ["main"]}
    for (name, _), earlier in zip(journal.turns, reversed(journal.trees), strict=True):
        undo(repo, name)
        assert tree(repo) == earlier
    assert repo.git("show", "stash@{0}:src/app.py") == "a person's stash"


def test_undo_goes_on_from_an_old_undo(journal):
    assert "src/app.py" not in undo(journal.repo)
    assert journal.repo.read("src/lib.py") == "mine\n"


def test_a_stashed_unguarded_file_keeps_its_writer(journal):
    journal.repo.git("stash", "pop", "-q")
    assert uncommitted(journal.repo)["src/lib.py"] == ["main"]


@pytest.mark.parametrize("text", ['{"version": 1, "ste', '{"version": 1, "id": "x"}'])
def test_a_damaged_turn_is_kept_and_costs_no_other(journal, text):
    *whole, (damaged, _) = journal.turns
    journal.repo.write(f".git/guards/journal/turns/{damaged}.json", text)
    assert listed(turns(journal.repo)) == whole
    [kept] = journal.repo.json("status")["damaged"]
    assert Path(kept).read_text() == text


def test_what_an_old_turn_pulled_is_not_undone(tmp_path):
    old = OldClone(tmp_path, SECOND)
    colleague = old.repo.with_remote()
    colleague.git("rm", "-q", "src/app.py")
    colleague.commit("Theirs", {"theirs.txt": "a colleague's\n"})
    colleague.git("push", "-q")
    with turn(Agent(old.repo)) as main:
        assert main.bash("git pull -q").ok
        assert main.write("new.txt").ok
    old.upgrade()
    undo(old.repo)
    assert old.repo.git("status", "--porcelain") == ""


@pytest.fixture(scope="module")
def undone_after_an_upgrade_in_mid_turn(tmp_path_factory):
    old = OldClone(tmp_path_factory.mktemp("mid-turn"), SECOND)
    main = Agent(old.repo)
    old.repo.write("notes.txt", "a person's\n")
    before = tree(old.repo)
    with turn(main):
        assert main.write("notes.txt", "first\n").ok
        assert main.write("notes.txt", "second\n").ok
        assert Agent(old.repo, "team-lead").write("hooks/x.sh").ok
        assert main.script("echo more >> src/app.py").ok
        old.upgrade()
        assert main.write("src/lib.py").ok
    undo(old.repo)
    return before, tree(old.repo)


GUARDED_FILE = pytest.param("hooks/x.sh", marks=pytest.mark.xfail(strict=True, reason="it does not join the turn"))


@pytest.mark.parametrize("path", ["notes.txt", "src/app.py", "src/lib.py", GUARDED_FILE])
def test_a_turn_that_runs_during_the_upgrade_can_be_undone(undone_after_an_upgrade_in_mid_turn, path):
    before, after = undone_after_an_upgrade_in_mid_turn
    assert after[path] == before[path]


def open_tracker(repo):
    return trackers.Tracker(worktree.at(str(repo.root), Invocation((), repo.env, str(repo.root), os.getpid())))


def is_killed_while_migrating(repo, steps):
    child = os.fork()
    if child == 0:
        try:
            die_after(steps)
            open_tracker(repo)
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, KILLED)
    return code == KILLED


def records(repo):
    """Everything that the migration makes, without the ids and times that differ between two runs."""
    tracker = open_tracker(repo)
    edits = {path: list(tracker.log.edits_in_clone(path)) for path in [*FILES, "hooks/z.sh", "src/lib.py", "run.sh"]}
    return {
        "edits": {path: sorted(str((e.tree, e.after, writers_of(e.carries))) for e in edits[path]) for path in edits},
        "turns": [(each.id, each.edits, each.stashes) for each in turn_files.list_turns(tracker.log).turns],
        "flagged": set(tracker.flagged),
        "contents": sorted(path.name for path in Path(tracker.store.folder).glob("*/[!.]*")),
    }


def assert_survives_kills(old, next_contact):
    expected = records(next_contact)
    stride = int(os.environ.get("GUARDS_TEST_KILL_STRIDE", "97"))
    for steps in itertools.count(stride, stride):
        if not is_killed_while_migrating(old.reset().repo, steps):
            break
        assert records(next_contact) == expected, steps
        assert_migrated(old.repo)
    assert steps > 3 * stride


def test_a_killed_migration_of_ledgers_is_finished_from_any_work_tree(old):
    assert_survives_kills(old, next_contact=old.linked)


def test_a_killed_migration_of_turns_is_finished(journal):
    assert_survives_kills(journal, next_contact=journal.repo)
