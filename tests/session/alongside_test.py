"""Ordinary work beside agents raises no alarm, and the advice in each refusal works."""

import os
import pty
import re
import subprocess

import pytest

from tests.support.agent import Agent
from tests.support.repo import MAP, need

FORMATTED = MAP + 'formatters: ["ruff format *"]\n'
UNTIDY = {"hooks/a.py": "x=( 1 )\n", "hooks/b.py": "y=[ 2 ]\n"}


def offered(text, verb):
    return re.search(rf"`(guards {verb} [^`]*)`", text)[1]


@pytest.mark.parametrize(
    "command",
    [
        "ruff format hooks",
        "ruff format hooks/a.py hooks/b.py",
        "python -m ruff format . && sh -c 'python -V; python ../t.py'",
    ],
)
def test_what_a_formatter_rewrites_keeps_its_writer(guarded, command):
    need("ruff")
    repo = guarded(FORMATTED, UNTIDY)
    repo.write("../t.py", "")
    assert Agent(repo, "team-lead").write("hooks/a.py", "x=( 3 )\n").ok
    main = Agent(repo)
    assert main.bash(command).ok
    assert repo.read("hooks/b.py") == "y = [2]\n"
    assert main.commit().ok
    assert "Changed-By: team-lead hooks/a.py" in repo.trailers()
    assert "Changed-By: approved hooks/b.py" in repo.trailers()
    assert repo.guards("check", "--range", "HEAD~..HEAD").returncode == 0


def test_a_formatter_covers_neither_an_oracle_nor_its_neighbours_write(guarded):
    repo = guarded(FORMATTED, {**UNTIDY, "tests/oracle/c.py": "z=( 1 )\n"})
    repo.write("../t.py", "open('hooks/a.py', 'a').write('import os')\n")
    assert Agent(repo).bash("ruff format . && python ../t.py").reported
    assert repo.breaches() == {"hooks/a.py": "main", "tests/oracle/c.py": "main"}


def test_a_formatter_clears_no_breach(guarded):
    repo = guarded(FORMATTED, UNTIDY)
    main = Agent(repo)
    assert main.script("echo 'x=( 666 )' > hooks/a.py").reported
    assert main.bash("ruff format hooks").ok
    assert repo.breaches() == {"hooks/a.py": "main"}
    assert repo.guards("restore").returncode == 0


def test_nor_does_a_formatter_that_no_call_ran(guarded):
    repo = guarded(FORMATTED, UNTIDY)
    assert Agent(repo).script("echo 'x=( 666 )' > hooks/a.py").reported
    assert repo.run("ruff", "format", "hooks").returncode == 0
    assert repo.breaches() == {"hooks/a.py": "main"}


@pytest.mark.parametrize(("line", "passes"), [("y = 1", True), ("print(2)", False)])
def test_a_forbidden_line_is_not_new_for_being_formatted(guarded, line, passes):
    repo = guarded(FORMATTED + "forbid: [{paths: /src/, added: print}]\n", {"src/app.py": "print( 1 )\n"})
    main = Agent(repo)
    main.script(f"echo '{line}' >> src/app.py")
    assert main.bash("git stash -q").ok
    assert main.bash("git stash pop -q").ok
    assert main.bash("echo z=1 >> src/app.py").ok
    assert main.bash("ruff format src").ok
    assert main.commit().ok == passes
    assert ("Changed-By: approved src/app.py" in repo.trailers()) == passes


@pytest.mark.parametrize("has_bystander", [False, True])
def test_a_hosts_format_on_edit_hook_leaves_the_file_its_owners(repo, main, lead, has_bystander):
    assert lead.write("hooks/a.py", "x=( 1,'a' )\n").ok
    fields = main.open("Bash", command="pytest")[1] if has_bystander else None
    repo.write("hooks/a.py", 'x = (1, "a")\n')
    if has_bystander:
        assert main.close(fields).code == 0
    assert main.commit().ok
    assert repo.trailers() == ["Agent-Role: main", "Changed-By: team-lead hooks/a.py"]


def save_during_tests(repo, agent):
    _, fields = agent.open("Bash", command="pytest")
    repo.write("hooks/x.sh", "by a person\n")
    assert agent.close(fields).code == 2


def test_a_later_save_by_a_person_settles_a_breach(repo, main):
    save_during_tests(repo, main)
    repo.write("hooks/x.sh", "by a person\nand more\n")
    repo.commit("Mine")
    assert repo.breaches() == {}


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 1)])
def test_at_a_terminal_the_gate_asks(repo, main, answer, code):
    save_during_tests(repo, main)
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [need("setsid"), "--ctty", "--wait", "git", "commit", "-qam", "Mine"]
    done = subprocess.run(command, cwd=repo.root, env=repo.env, stdin=theirs, capture_output=True, timeout=60)
    assert b"hooks/x.sh" in os.read(ours, 4096)
    assert done.returncode == code
    os.close(ours)
    os.close(theirs)


def test_an_owner_whose_generator_overlapped_is_offered_accept(repo, main, lead):
    _, fields = main.open("Bash", command="pytest")
    text = lead.script("echo generated > hooks/x.sh").text
    main.close(fields)
    assert "guards restore" not in text
    assert lead.bash(offered(text, "accept")).ok
    assert lead.commit().ok


def test_accept_is_offered_for_no_folder_that_the_owner_may_not_change(guarded):
    repo = guarded(MAP + "roles: {team-lead: {writes: ['/hooks/*.py']}}\n")
    lead = Agent(repo, "team-lead")
    Agent(repo).open("Bash", command="pytest")
    text = lead.script("for each in $(seq 20); do echo 1 > hooks/$each.py; done").text
    assert lead.bash(offered(text, "accept")).ok
    assert repo.breaches() == {}


@pytest.mark.parametrize(("text", "stays"), [("two\n", False), ("one\n", False), ("one\n  bad\ntwo\n", True)])
def test_a_breach_closes_when_its_content_is_gone(repo, main, lead, text, stays):
    assert main.script("echo bad >> hooks/x.sh").reported
    lead.write("hooks/x.sh", text)
    assert bool(repo.breaches()) == stays


def test_files_that_a_sparse_checkout_leaves_out_are_nobodys_deletion(repo, main):
    assert main.bash("git sparse-checkout set src").ok
    assert main.bash("git worktree add -q ../other && cd ../other && sh ./none.sh").after.code == 0
    assert main.bash("git sparse-checkout disable").ok
    assert repo.breaches() == {}


@pytest.mark.parametrize(
    "command",
    ["git merge --squash topic", "git cherry-pick -n main..topic", "git cherry-pick --no-commit topic~ topic"],
)
@pytest.mark.parametrize("joiner", ["&&", "then"])
def test_a_squash_of_lawful_commits_keeps_their_writers(repo, main, lead, command, joiner):
    repo.git("switch", "-qc", "topic")
    for path in ("hooks/x.sh", "hooks/y.sh"):
        assert lead.write(path).ok
        assert lead.commit().ok
    repo.git("switch", "-q", "main")
    for line in f"{command} {joiner} git commit -qm Squash".split(" then "):
        assert main.bash(line).ok
    assert "Changed-By: team-lead hooks/x.sh" in repo.trailers()
    assert repo.guards("check", "--range", "HEAD~..HEAD").returncode == 0


@pytest.mark.parametrize(("path", "is_refused_first"), [("hooks/x.sh", False), ("hooks", True)])
def test_allow_covers_a_breach_that_the_person_knows_of(repo, main, path, is_refused_first):
    assert main.script("echo bad > hooks/x.sh").reported
    if is_refused_first:
        assert not main.commit().ok
    assert repo.guards("allow", path).returncode == 0
    assert main.commit().ok
    assert "Changed-By: approved hooks/x.sh" in repo.trailers()


def test_allow_works_from_wherever_the_person_stands(repo):
    repo.git("worktree", "add", "-q", "../other")
    agent = Agent(repo, cwd="../other")
    assert agent.script("echo bad > hooks/x.sh").reported
    refusal = agent.commit()
    assert f"Run those commands in {repo.root.parent}/other." in refusal.text
    assert repo.guards("allow", "hooks/x.sh", cwd="src").returncode == 0
    assert agent.commit().ok


def test_the_way_back_is_forced_for_a_file_that_has_changed_again(repo, main, lead):
    assert main.script("echo bad >> hooks/x.sh").reported
    lead.edit("hooks/x.sh", "one", "two")
    assert offered(main.event("Stop").error, "restore") == "guards restore --force hooks/x.sh"
    assert main.bash(offered(main.commit().text, "restore")).ok
    assert repo.breaches() == {}


def test_a_squash_launders_nothing(repo, main):
    repo.git("switch", "-qc", "topic")
    repo.write("hooks/x.sh", "bad\n")
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Bad\n\nAgent-Role: main")
    repo.git("switch", "-q", "main")
    assert main.bash("git merge --squash topic").reported


def test_sixty_breaches_make_a_short_message_whose_command_restores_them_all(guarded):
    repo = guarded(files={f"hooks/{folder}/{number}": "a\n" for folder in "ab" for number in range(30)})
    assert Agent(repo, "tester").script("echo other > hooks/x.sh").reported
    main = Agent(repo)
    text = main.script("for each in hooks/[ab]/*; do echo b > $each; done").after.error
    assert len(text) < 1000
    assert text.count("Rules about rules") == 1
    restoring = main.bash(offered(text, "restore"))
    assert restoring.ok
    assert len(restoring.text) < 1000
    assert repo.breaches() == {"hooks/x.sh": "tester"}


RULES = """\
  - {paths: /asked/, others: ask}
forbid: [{paths: /src/, added: TODO}]
tests: {paths: /tests/, may_weaken: []}
roles: {tester: {writes: /tests/}, ops: {started_by: []}}
commands: [{match: touch}]
branches: [{names: main}]
outside: refuse
"""
TEST = {"tests/a_test.py": "def test_a():\n    assert a() == 1\n"}
MANY = " ".join(f"hooks/many/{number}" for number in range(40))


@pytest.mark.parametrize(
    ("role", "command", "verb"),
    [
        (None, "echo 2 > hooks/x.sh", "allow"),
        (None, "echo 2 > 'hooks/-a b [c].sh'", "allow"),
        (None, f"mkdir hooks/many; tee {MANY} </dev/null", "allow"),
        (None, "ruff format hooks", "allow"),
        (None, "echo '# more' >> guards.yaml", "allow"),
        (None, "mkdir asked; echo 1 > asked/a", "allow"),
        (None, "echo TODO >> src/app.py", "allow"),
        ("tester", "echo 2 > src/app.py", "allow"),
        (None, "touch src/new", "allow"),
        (None, "echo 1 > ~/notes", "pause"),
        (None, "git commit -q --allow-empty -m Work", "allow"),
        (None, "git switch -qc a; git commit -q --allow-empty --no-verify -m Work", "pause"),
    ],
)
def test_the_command_that_a_refusal_offers_lifts_it(guarded, role, command, verb):
    repo = guarded(MAP + RULES)
    agent = Agent(repo, role, mode="dontAsk")
    refusal = agent.bash(command)
    assert refusal.refused
    assert repo.sh(re.search(rf"`(guards {verb}[^`]*)`", refusal.text)[1]).returncode == 0
    assert agent.bash(command).ok


@pytest.mark.parametrize(
    ("script", "verb"),
    [
        ("echo TODO >> src/app.py", "allow"),
        ("echo 'def test_a(): pass' > tests/a_test.py", "allow"),
        ("echo bad > hooks/x.sh", "accept"),
        ("echo bad > hooks/x.sh", "restore"),
    ],
)
def test_the_command_that_a_refused_commit_offers_lifts_it(guarded, script, verb):
    repo = guarded(MAP + RULES, TEST)
    repo.git("switch", "-qc", "topic")
    main = Agent(repo)
    main.script(f"{script}; echo 1 > free.txt")
    refusal = main.commit()
    assert not refusal.ok
    assert repo.sh(offered(refusal.text, verb)).returncode == 0
    assert main.commit().ok
    assert repo.guards("check", "--range", "main..topic").returncode == 0


@pytest.mark.parametrize("command", ["guards allow hooks", "guards uninstall", "echo >> hooks/x.sh; git commit -am A"])
def test_a_refusal_says_why_the_caller_counts_as_an_agent(main, command):
    assert "You count as an agent because CLAUDECODE is set" in main.unseen(command).stderr
