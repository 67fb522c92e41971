import json
import os
import time
from xml.etree import ElementTree

import pytest

from guards.verification import pipelines
from tests.specs.support import command, outcomes, spec
from tests.support.repo import snapshot

JUNIT_PLACEHOLDER = "echo '<testsuite>{}</testsuite>' > {{junit}}"


@pytest.mark.parametrize(
    ("text", "code", "outcome"),
    [
        (command("test -f src/a.py"), 0, "pass"),
        (command("exit 4"), 1, "fail"),
        (command("(echo ok; exit 4) | grep -v x"), 1, "fail"),
        (command("echo ok | grep -v x"), 0, "pass"),
        (command("true", "ready: yes | head -1"), 0, "pass"),
        (command("test PYTHONPATH=a = PYTHON''PATH=a"), 0, "pass"),
        (command("yes | head -1"), 3, "unverified"),
        (command("cat {rows}"), 3, "unverified"),
        (command("printf 'ABSENCE-CERT v1\\ndomain_size=0\\n'"), 1, "fail"),
        (command("exit 77"), 3, "unverified"),
        (command("sleep 600", "timeout: 0.1s"), 3, "unverified"),
        (command("echo '1 failed in 0.1s'; echo '1 passed in 0.1s'"), 1, "fail"),
        (command("echo '1 failed in 0.1s' && false || echo '1 passed in 0.1s'"), 0, "pass"),
        (command("echo 'PHPUnit 9.6.7 by Sebastian Bergmann and contributors.'"), 3, "unverified"),
        (command("printf '\\n> test\\n\\n<testsuite><error/></testsuite>npm notice'"), 1, "fail"),
        (command("echo '2 failed, 1 passed in 0.1s' | cat"), 1, "fail"),
        (command("echo '540 skipped in 0.1s'"), 3, "unverified"),
        (command("echo '1 passed, 539 skipped in 0.1s'", "expect_tests: 540"), 1, "fail"),
        (command(JUNIT_PLACEHOLDER.format("<testcase/><testcase/>"), "expect_tests: 1"), 0, "pass"),
        (command("true", "expect_tests: 540"), 3, "unverified"),
        (command("true", "ready: exit 1"), 3, "unverified"),
        (command("./missing.sh"), 3, "unverified"),
        (command("python3 missing.py"), 3, "unverified"),
        (command("python3 -m missing"), 3, "unverified"),
        (command("python3 -c 'import missing'"), 1, "fail"),
        (spec("runner: command"), 3, "unverified"),
        (spec("runner: nobody"), 3, "unverified"),
        (spec("runner: exists", "test: src/a.py"), 0, "pass"),
        (spec("runner: exists", "test: src/b.py; true"), 1, "fail"),
        (spec("runner: exists"), 3, "unverified"),
        (command(JUNIT_PLACEHOLDER.format("<testcase/>")), 0, "pass"),
        (command(JUNIT_PLACEHOLDER.format("")), 3, "unverified"),
        (command(JUNIT_PLACEHOLDER.format("<testcase><skipped/></testcase>")), 3, "unverified"),
        (command(JUNIT_PLACEHOLDER.format("<testcase><failure/></testcase>")), 1, "fail"),
    ],
)
def test_three_outcomes(with_spec, text, code, outcome):
    repo = with_spec(text, "runners: {exists: 'test -f {test}'}")
    assert outcomes(repo, "run", "--junit", "out/report.xml") == (code, [outcome])
    case = ElementTree.parse(repo.root / "out/report.xml").find(".//testcase")
    assert [each.tag for each in case] == {"pass": [], "fail": ["failure"], "unverified": ["error"]}[outcome]


def test_specs_run_in_parallel(with_spec):
    meet = "touch {}; until test -f {}; do sleep 0.1; done"
    repo = with_spec(
        command(meet.format("a", "b"), "timeout: 60"), **{"specs/t.md": command(meet.format("b", "a"), "timeout: 60")}
    )
    assert outcomes(repo, "run") == (0, ["pass", "pass"])


def test_selecting_nothing_by_mistake_is_no_pass(with_spec):
    repo = with_spec(spec())
    assert outcomes(repo, "run") == (3, [])
    assert outcomes(repo, "run", "s") == (3, ["unverified"])
    assert repo.guards("spec", "run", "typo").returncode == 64
    repo.commit("Runs", {"specs/s.md": command("true")})
    assert outcomes(repo, "run", "--changed") == (0, [])
    assert outcomes(repo, "run", "--changed", "--junit", "r.xml") == (
        3,
        [],
    )
    repo.write("specs/broken.md", "---\nrunner: command\n")
    assert outcomes(repo, "run") == (3, ["pass"])


def test_changed_and_stale(with_spec):
    repo = with_spec(command("true"), **{"specs/other.md": command("true", paths="/guards.yaml")})

    def stale():
        return [each["name"] for each in repo.json("spec", "list")["specs"] if each["stale"]]

    assert stale() == ["other", "s"]
    assert outcomes(repo, "run")[0] == 0
    assert stale() == []
    repo.write("src/new.py", "")
    assert stale() == ["s"]
    assert [each["name"] for each in repo.json("spec", "run", "--changed")["specs"]] == ["s"]
    assert stale() == []


def test_discovery_is_checked(with_spec):
    repo = with_spec(command("true"))
    assert "unguarded" in repo.guards("spec", "run").stdout
    repo.write("guards.yaml", "version: 1\nexpect: {specs: 2}")
    for words in (["spec", "run"], ["spec", "list"], ["lint"]):
        done = repo.guards(*words)
        assert done.returncode == 1
        assert "found 1, expected 2" in done.stdout
    repo.write("specs/t.md", command("true", paths="/moved/"))
    assert repo.guards("spec", "run").returncode == 0
    assert repo.guards("lint").returncode == 1


def patch(path, old, new):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


CHECK = "from src.a import GOOD; assert GOOD == 1"


@pytest.mark.parametrize(
    ("control", "more", "code", "outcome"),
    [
        (patch("src/a.py", "GOOD = 1", "GOOD = 2"), "", 0, "proven"),
        (patch("src/a.py", "GOOD = 1", "GOOD = 2").replace("\n", "\r\n"), "", 0, "proven"),
        (patch("src/a.py", "GOOD = 1", "GOOD = 1.0"), "", 1, "unable-to-fail"),
        (patch("src/a.py", "OTHER", "GOOD = 2"), "", 3, "proves-nothing"),
        (patch("check.py", CHECK, "assert False"), "", 3, "proves-nothing"),
        (patch("check.py", CHECK, "assert False"), ", probe: true", 0, "probe"),
        (patch("specs/s.md", "---", "--- "), "", 3, "proves-nothing"),
        (patch("../outside", "a", "b"), "", 3, "proves-nothing"),
        (patch("src/a.py", "GOOD = 1", "GOOD = ("), "", 3, "proves-nothing"),
        (patch("src/a.py", "GOOD = 1", "OTHER = 1"), "", 3, "proves-nothing"),
        (patch("src/a.py", "GOOD = 1", "GOOD = unknown"), "", 3, "proves-nothing"),
        ("not a patch", "", 3, "proves-nothing"),
    ],
)
def test_prove(with_spec, control, more, code, outcome):
    repo = with_spec(command("python3 check.py", f"controls: [{{patch: c.patch{more}}}]", paths="'*.py'"))
    repo.write("check.py", CHECK + "\n")  # uncommitted: the copy is of the working state
    repo.write("c.patch", control.encode())
    before = snapshot(repo.root, [".git/guards"])
    assert outcomes(repo, "prove") == (code, [outcome])
    assert snapshot(repo.root, [".git/guards"]) == before


@pytest.mark.parametrize(
    ("run", "code", "outcome"),
    [
        ("mkdir out", 1, "unable-to-fail"),
        ("mkdir $HOME/out", 3, "proves-nothing"),
        ("python3 -m src.a", 3, "proves-nothing"),
    ],
)
def test_neither_leftovers_nor_a_patched_module_prove_anything(with_spec, run, code, outcome):
    repo = with_spec(command(run, "controls: [c.patch]"), **{"c.patch": patch("src/a.py", "GOOD = 1", "exit(1)")})
    assert outcomes(repo, "prove") == (code, [outcome])


def test_a_spec_that_is_red_anyway_or_has_no_control_proves_nothing(with_spec):
    repo = with_spec(command("false", "controls: [c.patch]"), **{"c.patch": patch("src/a.py", "GOOD = 1", "")})
    assert outcomes(repo, "prove") == (3, ["proves-nothing"])
    repo.write("specs/s.md", command("true"))
    assert outcomes(repo, "prove") == (3, [])


@pytest.mark.parametrize("run", ["npm test", "make check", "sh t/*.sh"])
def test_a_script_behind_the_runner_is_part_of_it(with_spec, run):
    files = {
        "package.json": '{"scripts": {"test": "sh t/a.sh"}}',
        "Makefile": "check:\n\t@sh t/a.sh\n",
        "t/a.sh": "true\n",
    }
    repo = with_spec(command(run, "controls: [c.patch]"), **files, **{"c.patch": patch("t/a.sh", "true", "false")})
    assert "touches the spec or its runner: t/a.sh" in repo.guards("spec", "prove").stdout


@pytest.mark.parametrize("test", ["tests/test_a.py", "src/test_a.py"])
def test_a_test_that_the_runner_finds_by_itself_is_part_of_it(with_spec, test):
    repo = with_spec(command("pytest", f"controls: [{{file: {test}, replace: '1', with: '0'}}]"), **{test: "assert 1"})
    assert f"touches the spec or its runner: {test}" in repo.guards("spec", "prove").stdout


def test_files_of_a_submodule_and_ignored_ones_count(with_spec, make_repo):
    make_repo({"a": "1"}, "library")
    repo = with_spec(command("true", paths="[/lib/, /local.cfg]"), **{".gitignore": "local.cfg"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "lib")
    repo.commit("Add the library")
    repo.write("lib/a", "2")
    assert outcomes(repo, "run", "--changed") == (0, ["pass"])
    repo.write("local.cfg", "new")
    assert repo.json("spec", "list")["specs"][0]["stale"]


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        (command("sh t/a.sh"), "t/a.sh"),
        (command("make -s check"), "t/a.sh"),
        (command("make -s all"), "t/a.sh"),
        (command("sh < t/a.sh"), "t/a.sh"),
        (command("./pytest"), "t/test_a.py"),
        (command("./pytest t/test_a.py"), "conftest.py"),
        (spec("runner: exists", "test: t"), "t/new.sh"),
        (spec("runner: exists", "test: [t/a.sh::one]"), "t/a.sh"),
    ],
)
def test_a_change_to_the_runner_makes_it_stale_and_selects_it(with_spec, text, edited):
    files = {"t/a.sh": "true\n", "Makefile": "all: check\ncheck:\n\t@sh t/a.sh\n"}
    files |= {"pytest": "#!/bin/sh\n", "t/test_a.py": ""}
    repo = with_spec(text, "runners: {exists: 'echo {test}'}", **files)
    assert outcomes(repo, "run") == (0, ["pass"])
    repo.write(edited, "true # changed\n")
    assert repo.json("spec", "list")["specs"][0]["stale"]
    assert outcomes(repo, "run", "--changed") == (0, ["pass"])


def test_a_changed_runner_in_the_map_makes_it_stale_but_its_own_output_does_not(with_spec):
    repo = with_spec(spec("runner: r"), "runners: {r: 'date +%N | tee out.txt'}")
    for _ in range(2):
        repo.guards("spec", "run")
        assert not repo.json("spec", "list")["specs"][0]["stale"]
    repo.write("guards.yaml", "version: 1\nrunners: {r: 'true'}")
    assert repo.json("spec", "list")["specs"][0]["stale"]
    assert outcomes(repo, "run", "--changed") == (0, ["pass"])


def test_bytecode_that_the_run_rewrites_does_not_make_it_stale(with_spec):
    repo = with_spec(command("echo new > src/__pycache__/a.pyc"), **{"src/__pycache__/a.pyc": "old"})
    repo.guards("spec", "run")
    assert not repo.json("spec", "list")["specs"][0]["stale"]


def test_counts_are_shown_and_colours_are_not(with_spec):
    tests = "import pytest\n@pytest.mark.parametrize('n', range(5))\ndef test(n):\n    if n: pytest.skip()\n"
    repo = with_spec(command("pytest --color=yes test_a.py", "expect_tests: 5"), **{"test_a.py": tests})
    done = repo.guards("spec", "run")
    assert done.returncode == 1
    assert "1 of 5 tests ran, 4 skipped" in done.stdout
    assert "x1b" not in done.stdout


def test_one_of_two_specs_with_the_same_name_cannot_hide_the_other(with_spec):
    repo = with_spec(command("false"), **{"specs/t.md": command("true", "name: s")})
    assert outcomes(repo, "run") == (1, ["fail", "unverified"])


def test_a_result_that_the_first_release_stored_holds_until_its_runner_changes(with_spec):
    repo = with_spec(command("sh check.sh"), **{"check.sh": "true\n"})
    stored = {"outcome": "pass", "digest": "9f6b6a2ab9887566f31b", "time": time.time() + 1}
    repo.write(".git/guards/results.json", json.dumps({"version": 1, "specs": {"s": stored}}))
    (row,) = repo.json("spec", "list")["specs"]
    assert (row["outcome"], row["stale"]) == ("pass", False)
    os.utime(repo.write("check.sh", "false\n"), (stored["time"] + 1,) * 2)
    assert repo.json("spec", "list")["specs"][0]["stale"]


@pytest.mark.parametrize(
    ("control", "outcome"),
    [
        ("{file: src/a.py, replace: '= 1', with: '= 2'}", "proven"),
        ("{file: src/a.py, replace: 'O', with: 'X'}", "proves-nothing"),
        ("{file: ../repo/guards.yaml, replace: '1', with: '2'}", "proves-nothing"),
        ("{file: check.py, replace: '== 1', with: '== 2'}", "proves-nothing"),
    ],
)
def test_a_replacement_survives_changes_around_it(with_spec, control, outcome):
    repo = with_spec(command("python3 check.py", f"controls: [{control}]"), **{"check.py": CHECK})
    repo.write("src/a.py", b"# caf\xe9, moved down\r\npass\r\nGOOD = 1\r\n".replace(b"# caf", b"# coding: latin-1 caf"))
    assert outcomes(repo, "prove")[1] == [outcome]


def test_lint_names_what_would_silently_do_nothing(with_spec):
    controls = "controls: [c.patch, {file: src/a.py, replace: BAD, with: WORSE}]"
    files = {"c.patch": patch("src/a.py", "OTHER", ""), "specs/t.md": spec("runer: command", "run: 'true'")}
    repo = with_spec(command("./check || true", "redy: 'true'", "require: [comit]", controls, "tags: [a]"), **files)
    found = [(each["file"], each["line"], each["level"]) for each in repo.json("lint")["problems"]]
    assert found == [
        ("specs/s.md", 5, "error"),
        ("specs/s.md", 4, "warning"),
        ("specs/s.md", 6, "error"),
        ("specs/s.md", 7, "error"),
        ("specs/s.md", 7, "error"),
        ("specs/t.md", 3, "error"),
        ("specs/t.md", 4, "error"),
    ]


def test_lint_names_a_command_that_checks_less_than_it_seems_to(with_spec):
    texts = {
        "specs/t.md": command("python3 gone.py"),
        "specs/u.md": command("cd src; python3 a.py && python3 a.py", "evidence: screenshot"),
        "specs/v.md": command("set -e; python3 src/a.py; true"),
        "specs/w.md": command("node built.js"),
    }
    repo = with_spec(command("python3 src/a.py; echo done"), **texts, **{".gitignore": "built.js"})
    found = [each["file"] for each in repo.json("lint")["problems"]]
    assert found == ["specs/s.md", "specs/t.md", "specs/u.md"]


@pytest.mark.parametrize(
    ("run", "files"),
    [
        ("sh run.sh", {"run.sh": "sh t/a.sh", "t/a.sh": '. "$(dirname $0)/b.sh"', "t/b.sh": "true"}),
        ("PYTHONPATH=t python3 run.py", {"run.py": "__import__('b')", "t/b.py": ""}),
        ("python3 run.py", {"run.py": "from subprocess import *; exit(call(['sh', 't/b.sh']))", "t/b.sh": "true"}),
        ("node run.mjs", {"run.mjs": "await import('./t/' + 'b.mjs'); process.exit()", "t/b.mjs": ""}),
    ],
)
def test_a_change_to_what_a_script_starts_or_imports_makes_it_stale(with_spec, run, files):
    repo = with_spec(command(run), **files, **{"t/unused.py": ""})
    assert outcomes(repo, "run") == (0, ["pass"])
    repo.write("t/unused.py", "1")
    assert not repo.json("spec", "list")["specs"][0]["stale"]
    repo.write(list(files)[-1], "exit(1)")
    assert repo.json("spec", "list")["specs"][0]["stale"]
    assert outcomes(repo, "run", "--changed") == (1, ["fail"])


def test_a_sitecustomize_of_the_users_still_runs(with_spec):
    run = "PYTHONPATH=t python3 -c 'import sys; sys.marked'"
    assert outcomes(with_spec(command(run), **{"t/sitecustomize.py": "import sys; sys.marked = 1"}), "run")[0] == 0


@pytest.mark.parametrize(
    ("run", "swallows"),
    [
        ("./check || echo failed", True),
        ("./check || { echo 'it failed'; }", True),
        ("./check || true; echo done", True),
        ("./check; exit 0", True),
        ("sh -c './check || true'", True),
        ("bash -c './check | guards cert'", True),
        ("if ./check; then echo ok; else echo failed; fi", True),
        ('echo "$(./check)" | guards cert', True),
        ("for each in a b; do ./check $each; done", True),
        ("bash -o pipefail -c './check | guards cert'", False),
        ("if ./check; then echo ok; else exit 1; fi", False),
        ("if [ -e a ]; then ./check; else echo none; fi", False),
        ("for each in a b; do ./check $each || exit; done", False),
        ("set -e; for each in a b; do ./check $each; done", False),
        ("./check || { echo failed; exit 1; }", False),
        ("./check || ./check --retry", False),
        ("grep -r eval src && exit 1 || exit 0", False),
        ("./check && (rm x || true)", False),
        ("set -e\n./check\nrm x || true", False),
        ("set -e\n./check || true", True),
        ("rm -r out || true; ./check", False),
        ("./check '|| true' | tee log", False),
    ],
)
def test_fallbacks_that_swallow_a_failure(run, swallows):
    assert pipelines.swallows_failure(run) is swallows


ROWS = "| Given | Expect |\n|---|---|\n| 1 | 2 |\n| 2 | 4 |\n"
ANSWERS = """\
import json, sys
rows = [(number, row) for number, row in enumerate(json.load(open(sys.argv[1])), 1) if row["Given"].isdigit()]
outcome = lambda row: "pass" if int(row["Given"]) * 2 == int(row["Expect"]) else "fail"
print(json.dumps({"rows": [{"row": n, "outcome": outcome(row), "evidence": "doubled"} for n, row in rows]}, indent=1))
print('{"log": "done"}')
"""


@pytest.mark.parametrize(
    ("more", "suffix", "code", "rows"),
    [
        ("", "", 0, "pass pass"),
        ("| 3 | 7 |", "", 1, "pass pass fail"),
        ("| three | 6 |", "", 3, "pass pass unverified"),
        ("", " && false", 1, "pass pass"),
        ("", " > /dev/null", 3, "unverified unverified"),
    ],
)
def test_a_command_answers_each_row(with_spec, more, suffix, code, rows):
    runners = f"runners: {{r: 'python3 check.py {{rows}}{suffix}'}}"
    repo = with_spec(spec("runner: r") + ROWS + more, runners, **{"check.py": ANSWERS})
    done = repo.guards("spec", "run", "--json", "--html", "page.html")
    assert done.returncode == code
    assert [row["outcome"] for row in json.loads(done.stdout)["specs"][0]["rows"]] == rows.split()
    assert repo.read("page.html").count('<td><span class="outcome') == len(rows.split())


@pytest.mark.parametrize(("first", "rows"), [("fail", ["fail", "pass"]), ("pass", ["pass", "pass"])])
def test_every_answer_that_a_command_prints_counts(with_spec, first, rows):
    answers = [(1, first), (1, "pass"), (2, "pass")]
    lines = [json.dumps({"rows": [{"row": row, "outcome": said, "evidence": "seen"}]}) for row, said in answers]
    repo = with_spec(command("cat answers {rows}") + ROWS, answers="\n".join(lines) + "\n")
    assert [row["outcome"] for row in repo.json("spec", "run")["specs"][0]["rows"]] == rows
