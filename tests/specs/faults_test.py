"""`spec prove --auto`, with real interpreters and compilers."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from guards.parsing.languages import language_of
from guards.verification.proofs import build_errors
from guards.verification.proofs.faults.sources import SourceFile
from guards.verification.proofs.faults.verifier_roles import VerifierRoles
from tests.specs.support import command
from tests.support.repo import TOOLS, need, snapshot

VERIFIER = """\
import sys

def search(items):
    return [each for each in items if each < 0]

def main():
    if search([1, 2]):
        sys.exit("found one")
    found = CONTROL
    if found != [-1]:
        sys.exit("the control was missed")

if __name__ == "__main__":
    main()
"""
SUBJECT = """\
def checked(a):
    if a < 10:
        return a + 1
    return a

def unchecked(a):
    return a * 2

def unused(a):
    return a * 3
"""


def auto(repo, *words):
    done = repo.guards("spec", "prove", "--auto", "--json", "--timeout", "120", *words)
    return done.returncode, json.loads(done.stdout)["auto"][0]


def places(items):
    return [(each["path"], each["line"], each.get("kind")) for each in items]


@pytest.mark.parametrize(
    ("control", "code", "survivors"),
    [("search([1, 2]) + [-1]", 1, [("verify.py", 3, "emptied")]), ("search([1, 2, -1])", 0, [])],
)
def test_a_verifier_that_plants_after_its_search_is_exposed(with_spec, control, code, survivors):
    text = command("python3 verify.py", paths="/verify.py")
    repo = with_spec(text, **{"verify.py": VERIFIER.replace("CONTROL", control)})
    found_code, report = auto(repo)
    assert found_code == code
    assert [each for each in places(report["survivors"]) if each[2] == "emptied"] == survivors


@pytest.mark.parametrize(
    ("path", "text", "is_emptied"),
    [
        ("v.py", "def search(items):\n    assert items\n    yield from items", True),
        ("v.py", "def search(items, out):\n    assert items\n    for each in items: out.append(each)", True),
        ("v.py", "def verify(items):\n    out = []\n    for each in items: out.append(each)\n    assert out", False),
        ("v.php", "<?php $search = function ($items) { return array_filter($items); };", True),
        ("v.mjs", "export default function (items) { return items.filter(Boolean) }", True),
    ],
)
def test_a_verifiers_search_is_emptied_in_any_form_and_its_check_is_not(path, text, is_emptied):
    source = SourceFile(path, text.encode(), language_of(path))
    assert any(fault.kind == "emptied" for fault in source.faults(VerifierRoles(source.functions))) is is_emptied


def test_a_verifier_that_is_its_own_subject_takes_a_control(with_spec):
    text = command(
        "python3 verify.py", "controls: [{file: verify.py, replace: '< 0', with: '< -5'}]", paths="/verify.py"
    )
    repo = with_spec(text, **{"verify.py": VERIFIER.replace("CONTROL", "search([-1])")})
    assert repo.json("spec", "prove")["controls"][0]["outcome"] == "proven"


@pytest.mark.parametrize("first", ["", "import os; os.access = lambda *a: 1"], ids=["marks", "no marks"])
def test_survivors_and_unreached_functions_are_listed(with_spec, first):
    check = f"{first}\nfrom src.a import *\nassert checked(1) == 2\nunchecked(1)\n"
    repo = with_spec(command("python3 check.py"), **{"src/a.py": SUBJECT, "check.py": check})
    before = snapshot(repo.root, [".git/guards"])
    code, report = auto(repo)
    assert code == 1
    assert places(report["survivors"]) == [
        ("src/a.py", 6, "emptied"),
        *[("src/a.py", 2, kind) for kind in ("branch", "comparison", "value")],
    ]
    assert places(report["unreached"]) == [("src/a.py", 9, None)]
    assert snapshot(repo.root, [".git/guards"]) == before


def test_a_spec_that_runs_nothing_proves_nothing(with_spec):
    repo = with_spec(command("true"), **{"src/a.py": "def f():\n    return 1\n"})
    assert auto(repo)[0] == 3


# Of two runs at once, one fails soon, while the other still has its lock to remove.
# Those two are the third and the fourth: the clean run and the one that leaves marks come first.
SHARING = """
    number=1
    until mkdir $HOME/run$number; do number=$((number + 1)); done
    wait_for() { until test -e $HOME/$1; do sleep 0.05; done; }
    if test $number = FAILING; then wait_for lock; touch $HOME/failed; exit 1; fi
    mkdir $HOME/lock || exit 1
    case $number in 3|4) wait_for failed;; esac
    sleep 0.3; python3 check.py; rmdir $HOME/lock
"""
TWO_FUNCTIONS = "def f():\n    print(1)\n    return 1\ndef g():\n    print(2)\n"


@pytest.mark.parametrize("failing", ["3", "4"])
def test_runs_that_fail_each_other_are_not_run_at_once(with_spec, failing):
    script = SHARING.replace("FAILING", failing)
    files = {"src/a.py": TWO_FUNCTIONS, "run.sh": script, "check.py": "from src.a import *; f(); g()"}
    repo = with_spec(command("sh run.sh"), **files)
    assert len(auto(repo, "--jobs", "2")[1]["survivors"]) == 2


def test_a_run_that_spoils_the_later_ones_proves_nothing(with_spec):
    run = "mkdir $HOME/lock && python3 check.py && rmdir $HOME/lock"
    files = {"src/a.py": TWO_FUNCTIONS, "check.py": "from src.a import *; assert f() == 1; g()"}
    code, report = auto(with_spec(command(run), **files), "-j1", "--seed", "0")
    assert code == 3
    assert "no longer passes without a fault" in report["reason"]


def test_it_is_seeded_and_bounded(with_spec):
    source = "".join(f"def f{number}():\n    print({number})\n" for number in range(20))
    check = "from src import a\nfor number in range(20):\n    getattr(a, f'f{number}')()\n"
    repo = with_spec(command("python3 check.py"), **{"src/a.py": source, "check.py": check})
    first, again, other = (auto(repo, "--max-faults", "2", "--seed", seed, "-j1")[1] for seed in "112")
    assert first["untried"] == 18
    assert first["survivors"] == again["survivors"]
    assert first["survivors"] != other["survivors"]


def test_time_is_bounded(with_spec):
    repo = with_spec(command("sleep 1; python3 -c 'from src.a import *; checked(1)'"), **{"src/a.py": SUBJECT})
    code, report = auto(repo, "--max-time", "1", "-j1")
    assert (code, report["untried"]) == (3, 7)


PROGRAMS = {
    "node": (
        "node check.mjs",
        {
            "src/a.mjs": "export const good = (a) => a + 1;\nexport function bad(a) { return [a] }\n",
            "check.mjs": "import {good, bad} from './src/a.mjs'; bad(1).length; process.exit(good(1) === 2 ? 0 : 1)",
        },
    ),
    "php": (
        "php check.php",
        {
            "src/a.php": "<?php function good($a): int { return $a + 1; }\nfunction bad($a): array { return [$a]; }",
            "check.php": "<?php require 'src/a.php'; bad(1); exit(good(1) === 2 ? 0 : 1);",
        },
    ),
    "javac": (
        "javac -J-XX:TieredStopAtLevel=1 -d out src/A.java Check.java && java -ea -cp out Check",
        {
            "src/A.java": 'class A { static int good(int a) { return a + 1; }\nstatic String bad() { return "x"; } }',
            "Check.java": "class Check { public static void main(String[] a) { A.bad(); assert A.good(1) == 2; } }",
        },
    ),
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_other_languages(with_spec, program):
    need(program)
    run, files = PROGRAMS[program]
    _, report = auto(with_spec(command(run), **files, **{"src/a.py": ""}), "-j1", "--max-faults", "2")
    assert [(each["function"], each["line"]) for each in report["survivors"]] == [("bad", 2)]
    assert report["caught"] == 1


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'class A:\n\tdef f(self, a):\n\t\t"é"\n\t\tfor b in a:\n\t\t\tif a < 1 or b: return [a]\r\n'),
        (
            "a.php",
            "<?php function f($c) { foreach ($c as $b) { if ($b < 1 || g($b)) { $o[] = 1; } } return $o; }",
        ),
        ("a.js", "const f = (c) => c.filter((b) => b < 1 || /^\\d+$/.test(b.trim()) ? `x${b}` : g(b, {a}))"),
        ("A.java", "class A { int f(int[] c) { for (int b : c) { if (b < 1 || d) { g(b); } } return 1; } }"),
        ("a.ts", "const f = (a: number): number[] => { for (const b of c) if (a < 1 || b) return [1]; return [2] }"),
        ("a.kt", "fun f(a: Int): List<Int> {\n for (b in c) { if (a < 1 || b) { g() } }\n return x\n}"),
        ("a.cs", "class A { int F(int a) { foreach (var b in c) { if (a < 1 || b) { G(); } } return 1; } }"),
        (
            "a.go",
            "package a\nfunc F() (a, b int, e error) { for { if x := g(); x < 1 || b { h() } }\n return 1, 2, nil }\n",
        ),
        (
            "a.rs",
            "fn f(a: i32) -> Vec<i32> { for b in c { if a < 1 || b { g(); } } v }\n#[test]\nfn t() { g(1) }",
        ),
    ],
)
def test_each_kind_of_fault_is_well_formed(path, text):
    source = SourceFile(path, text.encode(), language_of(path))
    assert {fault.kind for fault in source.faults()} >= {"emptied", "loop", "branch", "comparison", "operator", "value"}
    texts = [source.with_edits(variant.edits) for fault in source.faults() for variant in fault.variants]
    texts.append(source.with_marks(dict.fromkeys(source.blocks, "/mark")))
    assert [each for each in texts if not build_errors.parses(path, each)] == []


def descriptions(text):
    faults = SourceFile("a.py", text.encode(), "python").faults()
    return [variant.description for fault in faults for variant in fault.variants]


@pytest.mark.parametrize(
    ("body", "description"),
    [
        ("return a == b", "returns True"),
        ("return a.isalpha(), b", "`a.isalpha()` is always true"),
        ('return {"valid": a.isalpha()}', "`a.isalpha()` is always true"),
        ("return sorted(a, key=lambda each: each.isalpha())", "`each.isalpha()` is always true"),
        ("g(a); return a", "the call `g(a)` is dropped"),
        ("return g(a, strict=b)", "the argument `strict=b` of `g` is dropped"),
        ("try: return g()\n    except OSError: return False", "`False` becomes `True`"),
        ("try: return g()\n    except OSError: return None", "on an error it returns True, not `None`"),
        ("try: return g()\n    except OSError: raise Bad", "the error is swallowed"),
    ],
)
def test_kinds_of_fault(body, description):
    assert description in descriptions(f"def f(a, b):\n    {body}\n")


@pytest.mark.parametrize("body", ['return b""', "return set()", 'raise ValueError("text", 1)'])
def test_a_fault_that_changes_nothing_or_only_a_message_is_not_made(body):
    assert descriptions(f'def f() -> bytes:\n    """Doc."""\n    {body}\n') == []


LIBRARY = """\
def clamp(a):
    if a > 9:
        return 9
    return a

def name(a):
    return a + 2
"""
TESTS = """\
import os, subprocess, sys
from src.a import *
with open(os.environ["HOME"] + "/starts", "a") as file:
    file.write("x")

def test_clamp():
    assert (clamp(1), clamp(20)) == (1, 9)

def test_name():
    name(1)
    assert subprocess.run([sys.executable, "-c", "from src.a import *; assert name(1) == 3"]).returncode == 0
"""


def test_pytest_tries_most_faults_in_one_process_and_the_whole_spec_confirms_survivors(with_spec):
    source = LIBRARY + "\ndef factor():  # it runs only on import\n    return " + " + ".join(map(str, range(2, 12)))
    source += "\nFACTOR = factor()\ndef total(a):\n    return a * FACTOR\n"
    tests = TESTS + "\ndef test_total():\n    assert total(7) == 455\n"
    repo = with_spec(command("pytest test_a.py"), **{"src/a.py": source, "test_a.py": tests})
    code, report = auto(repo, "-j1")
    assert (code, report["outcome"]) == (0, "partly-proven")
    assert [each["change"] for each in report["survivors"]] == ["`>` becomes `>=` in `a > 9`", "`9` becomes `10`"]
    assert len(Path(repo.env["HOME"], "starts").read_text()) < report["caught"] / 2


def test_what_pytest_catches_does_not_count_if_the_command_ignores_it(with_spec):
    files = {"src/a.py": "def f():\n    return [1]", "test_a.py": "from src.a import f\ndef test(): assert f()"}
    assert auto(with_spec(command("pytest test_a.py > /dev/null; true"), **files), "-j1")[0] == 1


def test_checking_a_faults_syntax_prints_no_warning():
    code = "from guards.verification.proofs.build_errors import parses; assert parses('a.py', b'None[0]')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


MOCHA_LIBRARY = """\
// é😀
exports.count = function (n) {
  let total = 0;
  while (n > 0) { total += 2; n -= 1; }
  return total > 99 ? 99 : total;
};
"""
MOCHA_TEST = """\
const { count } = require("./src/a.js");
if (!process.started) require("fs").appendFileSync(process.env.HOME + "/starts", process.started = "x");
it("counts", () => require("assert").deepStrictEqual([count(three), count(60)], [6, 99]));
"""


def test_mocha_tries_most_faults_in_one_process(with_spec):
    mocha = need(str(TOOLS / "mocha/node_modules/.bin/mocha"))
    files = {"src/a.py": "", "src/a.js": MOCHA_LIBRARY, "test.js": MOCHA_TEST}
    files["setup.js"] = "before(() => { global.three = 3 }); after(() => { delete global.three })"
    repo = with_spec(command(f"PATH={Path(mocha).parent}:$PATH mocha setup.js test.js"), **files)
    code, report = auto(repo, "-j1")
    assert (code, report["timed_out"]) == (0, 1)
    assert [each["change"] for each in report["survivors"]] == [
        "`>` becomes `>=` in `total > 99`",
        "`99` becomes `100`",
    ]
    assert len(Path(repo.env["HOME"], "starts").read_text()) < report["caught"]


def test_an_endless_loop_under_pytest_is_stopped_and_is_no_catch(with_spec):
    files = {"src/a.py": "def f(n):\n    while n:\n        n -= 1\n    return [n]\n"}
    files["test_a.py"] = "from src.a import f\ndef test(): assert f(3) == [0]"
    code, report = auto(with_spec(command("pytest test_a.py"), **files), "-j1")
    assert (code, report["timed_out"]) == (0, 2)
