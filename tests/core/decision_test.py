"""The decision, by checkpoint, role and kind of entry."""

import pytest

from guards.core import actions
from guards.core.actions import Change, Program, Texts, WriterStep
from guards.core.decision import decide
from guards.core.entries import MapLocation
from guards.core.errors import GuardsError
from guards.core.verdict import Checkpoint, Stage
from guards.policy import map_cache
from guards.system import worktree
from guards.system.invocation import Invocation
from tests.support.repo import Repo, clean_environment

MAP = """\
version: 1
admins: [admin]
formatters: ["ruff format *"]
outside: warn
on_discard: ask
roles:
  tester: {writes: [/tests/], outside: refuse}
  lead: {started_by: [main]}
owners:
  - {paths: /owned/, roles: lead}
  - {paths: /locked/}
  - {paths: /asked/, others: ask}
  - {paths: /warned/, others: warn}
  - {paths: /lock.json, via: "npm *"}
  - {paths: /migrations/, new_files: free}
forbid:
  - {paths: /src/, added: "print"}
  - {paths: /slow/, added: '^(a|aa)+$'}
tests: {paths: /tests/, may_weaken: lead}
commands:
  - {match: git push --force, roles: lead}
  - {match: git push, others: ask}
branches:
  - {names: "release/*", roles: lead}
  - {names: main, others: ask}
reminders:
  - {tools: "mcp__deploy__*", ask: true}
"""
CHECKPOINTS = {
    "before": Checkpoint(Stage.BEFORE_CALL),
    "unattended": Checkpoint(Stage.BEFORE_CALL, can_ask=False),
    "after": Checkpoint(Stage.AFTER_CALL),
    "commit": Checkpoint(Stage.COMMIT),
    "own commit": Checkpoint(Stage.COMMIT, is_by_person=True),
    "push": Checkpoint(Stage.PUSH),
    "range": Checkpoint(Stage.RANGE),
}
BEFORE = CHECKPOINTS["before"]
PAUSED = Checkpoint(Stage.BEFORE_CALL, is_paused=True)
PRINTS = Texts("", "print(1)\n")
WEAKER = Texts("def test_a():\n    assert a() == 1\n", "def test_a():\n    pass\n")


def compiled(folder, text):
    env = clean_environment(folder / "home")
    repo = Repo.create(folder / "repo", env)
    repo.write("guards.yaml", text)
    return map_cache.compile_from_disk(worktree.at(str(repo.root), Invocation((), env, str(repo.root), 0))).policy


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("decision"), MAP)


def outcome(policy, checkpoint, *done):
    return " ".join(violation.severity for violation in decide(policy, checkpoint, done).violations) or "pass"


def by(role, path, **facts):
    return Change(path, (role,), **facts)


def program(line, writes_nothing=False):
    return Program((tuple(line.split()),), writes_nothing)


@pytest.mark.parametrize(
    ("change", "outcomes"),
    [
        # before, unattended, after, commit, a person's commit, push, range
        (by("main", "free.txt"), "pass pass pass pass pass pass pass"),
        (by("lead", "owned/a"), "pass pass pass pass pass pass pass"),
        (by("human", "locked/a"), "pass pass pass pass pass pass pass"),
        (by("approved", "locked/a"), "pass pass pass pass pass pass pass"),
        (by("main", "owned/a"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("admin", "owned/a"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("lead", "locked/a"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("main", "asked/a"), "ask refuse ask refuse warn refuse refuse"),
        (by("main", "warned/a"), "warn warn warn warn warn warn warn"),
        (by("main", "lock.json"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("main", "migrations/2", is_new=True), "pass pass pass pass pass pass pass"),
        (by("main", "migrations/1"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("main", "owned/a", is_new=True), "refuse refuse refuse refuse warn refuse refuse"),
        (by("admin", "guards.yaml"), "pass pass pass pass pass pass pass"),
        (by("lead", "guards.yaml"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("admin", ".git/guards/state.jsonl"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("tester", "tests/a.py"), "pass pass pass pass pass pass pass"),
        (by("tester", "free.txt"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("tester", "asked/a"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("auditor", "free.txt"), "refuse refuse refuse refuse warn refuse refuse"),
        (by("main", "src/a.py", texts=PRINTS), "refuse refuse refuse refuse warn refuse refuse"),
        (by("human", "src/a.py", texts=PRINTS), "pass pass pass pass pass pass pass"),
        (by("main", "tests/a_test.py", texts=WEAKER), "warn warn refuse refuse warn refuse refuse"),
        (by("lead", "tests/a_test.py", texts=WEAKER), "pass pass pass pass pass pass pass"),
    ],
    ids=lambda each: f"{each.writers[0]}:{each.path}" if isinstance(each, Change) else "",
)
def test_a_change_at_each_checkpoint(policy, change, outcomes):
    assert [outcome(policy, checkpoint, change) for checkpoint in CHECKPOINTS.values()] == outcomes.split()


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (by("main", "locked/a", is_granted=True), "pass"),
        (by("main", "src/a.py", texts=PRINTS, is_granted=True), "pass"),
        (by("main", "locked/a", is_granted=True, is_recorded=True), "refuse"),
        (by("main", "src/a.py", texts=PRINTS, is_granted=True, is_recorded=True), "refuse"),
        (by("main", ".git/guards/grants.json", is_granted=True), "refuse"),
        (by("auditor", "free.txt", is_granted=True), "refuse"),
        (by("main", "locked/a", discards_own_work=True), "pass"),
        (Change("owned/a", ("lead", "main")), "refuse"),
        (by("main", "lock.json", written_by=(program("npm ci"),)), "pass"),
        (by("main", "lock.json", written_by=(program("npm ci"), program("sed -i"))), "refuse"),
        (by("main", "lock.json", suspects=(program("npm ci"), program("node t.js"))), "pass"),
        (by("main", "lock.json", suspects=(program("npm --version", True), program("node t.js"))), "refuse"),
        (by("auditor", "lock.json", suspects=(program("npm ci"),)), "refuse"),
    ],
)
def test_excuses(policy, change, wanted):
    assert outcome(policy, CHECKPOINTS["commit"], change) == wanted


@pytest.mark.parametrize(
    ("path", "facts", "is_formatted"),
    [
        ("owned/a.py", {}, True),
        ("asked/a.py", {}, True),
        ("locked/a.py", {}, False),
        ("migrations/1.py", {}, False),
        ("guards.yaml", {}, False),
        ("owned/a.py", {"is_rewrite": False}, False),
        ("owned/a.py", {"suspects": (program("ruff format --check", True),)}, False),
        ("owned/a.py", {"suspects": (program("ruff format ."), program("pytest"))}, False),
        ("owned/a.py", {"suspects": (program("ruff format ."), program("pytest")), "is_formatting_only": True}, True),
    ],
)
def test_what_a_formatter_reaches(policy, path, facts, is_formatted):
    change = by("main", path, **{"suspects": (program("ruff format ."),), "is_rewrite": True, **facts})
    verdict = decide(policy, CHECKPOINTS["after"], [change])
    assert (path in verdict.formatted) == is_formatted
    assert verdict.passes == is_formatted


@pytest.mark.parametrize(
    ("committer", "breach_by", "wanted"),
    [
        ("lead", "main", "refuse"),
        ("human", "main", "refuse"),
        ("main", "unknown", "refuse"),
        ("lead", "unknown", "refuse"),
        ("human", "unknown", "pass"),
    ],
)
def test_a_breach_at_commit(policy, committer, breach_by, wanted):
    checkpoint = Checkpoint(Stage.COMMIT, is_by_person=committer == "human")
    change = by(committer, "owned/a", breach_by=breach_by)
    assert outcome(policy, checkpoint, change) == wanted
    assert bool(decide(policy, checkpoint, [change]).taken_over) == (wanted == "pass")


def test_an_agent_cannot_make_itself_admin_in_the_commit_that_says_so(policy, tmp_path):
    loosened = compiled(tmp_path, MAP.replace("[admin]", "[admin, main]"))
    checkpoint = Checkpoint(Stage.COMMIT, committed_policy=policy)
    assert outcome(loosened, checkpoint, by("main", "guards.yaml")) == "refuse"
    assert outcome(loosened, checkpoint, by("admin", "guards.yaml")) == "pass"


@pytest.mark.parametrize(("adder", "wanted"), [("human", "pass"), ("main", "refuse")])
def test_an_agent_answers_for_its_own_step_at_a_file(policy, adder, wanted):
    steps = (WriterStep((adder,), PRINTS), WriterStep(("main",), Texts(PRINTS.after, PRINTS.after + "x = 1\n")))
    change = Change("src/a.py", (adder, "main")[adder == "main" :], texts=Texts("", steps[1].texts.after), steps=steps)
    assert outcome(policy, CHECKPOINTS["commit"], change) == wanted


def shell(role, line):
    return actions.ToolUse(role, "Bash", programs=(program(line),))


OTHERS = (actions.DroppedCommit("abc", "human", False),)


@pytest.mark.parametrize(
    ("act", "wanted", "when_paused"),
    [
        (actions.Evasion("main", "--no-verify"), "refuse", "pass"),
        (actions.Evasion("admin", "--no-verify"), "pass", "pass"),
        (actions.Evasion("admin", "GUARDS_ROLE", raises_role=True), "refuse", "refuse"),
        (actions.Delegation("main", "lead"), "pass", "pass"),
        (actions.Delegation("tester", "Lead"), "refuse", "pass"),
        (actions.PersonOnlyCommand("admin", ("guards", "pause")), "ask", "ask"),
        (actions.Uninstall("main"), "refuse", "pass"),
        (actions.Uninstall("admin"), "pass", "pass"),
        (actions.Uninstall("human"), "pass", "pass"),
        (actions.Acceptance("lead", "owned/a"), "pass", "pass"),
        (actions.Acceptance("main", "warned/a"), "refuse", "refuse"),
        (actions.OutsideWrite("main", "/etc/x"), "warn", "pass"),
        (actions.OutsideWrite("tester", "/etc/x"), "refuse", "pass"),
        (actions.OutsideWrite("tester", "/tmp/x", is_scratch_location=True), "pass", "pass"),
        (actions.OutsideWrite("auditor", "/tmp/x", is_scratch_location=True), "refuse", "refuse"),
        (actions.Discard("main", ("a",), "git clean"), "ask", "pass"),
        (actions.ToolUse("main", "mcp__deploy__go", is_mcp=True), "ask", "pass"),
        (shell("main", "git -C . push origin x -f"), "refuse", "pass"),
        (shell("lead", "git push -f"), "pass", "pass"),
        (shell("lead", "git push --force-with-lease"), "ask", "pass"),
        (actions.BranchUse("main", "release/1", "push"), "refuse", "pass"),
        (actions.BranchUse("main", "release/1", "push", is_approved=True), "refuse", "pass"),
        (actions.BranchUse("lead", "release/1", "push"), "pass", "pass"),
        (actions.BranchUse("lead", "main", "commit"), "ask", "pass"),
        (actions.BranchUse("lead", "main", "commit", is_approved=True), "pass", "pass"),
        (actions.BranchUse("human", "release/1", "push"), "pass", "pass"),
        (actions.UnmetSpec("main", "a", actions.SpecState.STALE, MapLocation()), "refuse", "warn"),
        (actions.UnmetSpec("human", "a", actions.SpecState.STALE, MapLocation()), "warn", "warn"),
    ],
)
def test_other_acts(policy, act, wanted, when_paused):
    assert outcome(policy, BEFORE, act) == wanted
    assert outcome(policy, PAUSED, act) == when_paused


def test_a_forbidden_line_is_given_with_its_number(policy):
    texts = Texts("a\nprint(1)\nb\n", "a\nprint(1)\nb\nprint(1)\n")
    [violation] = decide(policy, BEFORE, [by("main", "src/a.py", texts=texts)]).violations
    assert violation.as_json()["file_line"] == 4


def test_an_expression_that_backtracks_is_named(policy):
    with pytest.raises(GuardsError, match=r"guards.yaml:18 takes too long"):
        decide(policy, BEFORE, [by("main", "slow/a", texts=Texts("", "a" * 80 + "b"))])
