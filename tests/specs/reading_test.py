"""Tables, reports and summaries, read in this process."""

import pytest

from guards.verification.proofs import build_errors
from guards.verification.specs import junit, summaries, tables
from guards.verification.specs.outcome import RunnerCounts

TABLE = "| G | A | E |\n|-|-|-|\n| a | b | c |\n"


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("|a|b|\n|-|-|\n|1|2|\n\n" + TABLE, [("1", "", "2"), ("a", "b", "c")]),
        (f"```\n{TABLE}```\n<!--\n{TABLE}-->\n", []),
        ("Дано | Действие | Итог\n:-|-:|---\nx \\| y | | z\n", [("x | y", "", "z")]),
        (f"A sentence.\n{TABLE}And one more.\n", [("a", "b", "c")]),
        (f"<details>\n{TABLE}</details>\n", [("a", "b", "c")]),
        ("- item\n\n" + "".join(f"      {line}\n" for line in TABLE.splitlines()), [("a", "b", "c")]),
        (TABLE + "| d | e | `f || g` |\n| | | |\n", [("a", "b", "c"), ("d", "e", "`f | g`")]),
        ("|1|2|3|4|\n|-|-|-|-|\n|a|b|c|d|\n", [("a", "b", "c | d")]),
    ],
)
def test_the_rows_of_a_contract(body, rows):
    assert [(row.given, row.action, row.expect) for row in tables.rows(body)] == rows


@pytest.mark.parametrize(
    "case",
    [
        "<testcase><skipped/></testcase>",
        '<testcase status="notrun" result="suppressed"/>',
        '<testcase status="disabled"/>',
        '<testcase result="Skipped"/>',
        '<testcase ignored="true"/>',
        '<testcase executed="False"/>',
        "<testcase><pending/></testcase>",
        '<testcase xmlns="urn:x"><skipped/></testcase>',
        '<testcase><skipped type="todo"/><failure/></testcase>',
        '<testsuite tests="1" skipped="1"><testcase/></testsuite>',
        '<testsuite tests="1" disabled="1"/>',
        '<testcase name="Warning"><warning/></testcase>',
        "<testcase/><testcase><skipped/></testcase><!-- pass 1 -->",
    ],
)
def test_a_test_that_did_not_run_never_counts(case):
    assert junit.read(f"<testsuites><testcase/>{case}</testsuites>".encode()) == RunnerCounts(ran=1, skipped=1)


@pytest.mark.parametrize(
    "part", ['<testcase status="failed"/>', "<testsuite><error/></testsuite>", '<testsuite errors="1"/>']
)
def test_a_failure_counts_wherever_it_is_marked(part):
    assert junit.read(f"<testsuites><testcase/>{part}</testsuites>".encode()).failed == 1


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("==== 1 passed, 539 skipped, 2 warnings in 0.31s ====", RunnerCounts(1, 0, 539)),
        ("1 failed, 2 passed, 1 xfailed in 61.02s (0:01:01)", RunnerCounts(3, 1, 1)),
        ("1 failed in 0.1s\n1 passed in 0.1s", RunnerCounts(2, 1, 0)),
        ("3 tests collected in 0.01s", RunnerCounts()),
        ("s.x     [100%]", RunnerCounts(1, 0, 2)),
        (f".s\n{'-' * 70}\nRan 1 test in 0.0s\n\nOK (skipped=1)", RunnerCounts(1, 0, 1)),
        ('No tests found in class "A".\n\nWARNINGS!\nTests: 1, Assertions: 0, Warnings: 1.', RunnerCounts()),
        ("2 runs, 1 assertions, 0 failures, 0 errors, 1 skips", RunnerCounts(1, 0, 1)),
        ("3 examples, 0 failures, 2 pending", RunnerCounts(1, 0, 2)),
        ("1..3\nok 1 a # skip\nok 2 b\nnot ok 3 c # TODO", RunnerCounts(1, 0, 2)),
        ("Ran 540 tests in 0.002s\n\nOK (skipped=539)", RunnerCounts(1, 0, 539)),
        ("Ran 2 tests in 0.002s\n\nOK (expected failures=1)", RunnerCounts(1, 0, 1)),
        ("Ran 0 tests in 0.000s\n\nOK", RunnerCounts()),
        ("OK (5 tests, 9 assertions)", RunnerCounts(5)),
        ("OK, but some tests were skipped!\nTests: 540, Assertions: 1, Skipped: 539.", RunnerCounts(1, 0, 539)),
        ("No tests executed!", RunnerCounts()),
        ("Tests:       2 skipped, 1 todo, 1 passed, 4 total", RunnerCounts(1, 0, 3)),
        ("      Tests  1 passed | 2 skipped (3)", RunnerCounts(1, 0, 2)),
        ("  1 passing (4ms)\n  2 pending", RunnerCounts(1, 0, 2)),
        ("# tests 3\n# pass 1\n# fail 0\n# cancelled 0\n# skipped 2\n# todo 0", RunnerCounts(1, 0, 2)),
        ("test result: ok. 1 passed; 0 failed; 2 ignored; 0 measured; 0 filtered out", RunnerCounts(1, 0, 2)),
        ("[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 2", RunnerCounts(1, 0, 2)),
        ("Passed!  - Failed:     0, Passed:     1, Skipped:     2, Total:     3", RunnerCounts(1, 0, 2)),
        ("--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)", RunnerCounts(1, 0, 1)),
        ("ok  \texample.com/a\t0.002s [no tests to run]", RunnerCounts()),
        ("ok  \texample.com/a\t0.002s", None),
        ("3 files in 0.2s\n0 errors in 1.5s\nall is well", None),
    ],
)
def test_runners_summaries(output, counts):
    assert summaries.read(output + "\n") == counts


@pytest.mark.parametrize(
    ("output", "is_broken"),
    [
        ("E   ImportError: cannot import name 'f'", True),
        ("error[E0425]: cannot find value `x`", True),
        ("FAIL\texample.com/a [build failed]", True),
        ("# SyntaxError: The requested module does not provide an export named 'f'", True),
        ("# Error: no\n#     at file:///r/a.mjs:1:6\n#     at ModuleJob.run (node:internal)", True),
        ("ImportError while loading conftest '/r/conftest.py'.", True),
        ("E   NameError: name 'one' is not defined", True),
        ("PHP Fatal error:  Uncaught Error: Call to undefined function f()", True),
        (
            '    import b\n  File "/r/b.py", line 1, in <module>\n    import a\n  File "/r/a.py", line 1, in <module>',
            True,
        ),
        ('  File "c.py", line 1, in <module>\n    import a; a.f()\n  File "/r/a.py", line 2, in f', False),
        ("A.java:3: error: cannot find symbol", True),
        ("PHP Fatal error:  Cannot redeclare f() in a.php", True),
        ("PHP Fatal error:  Uncaught AssertionError: assert(false)", False),
        ("SyntaxError: Unexpected token 'x', \"x\" is not valid JSON", False),
        ("E   AssertionError: assert 1 == 2", False),
        ("error: test failed, to rerun pass `--lib`", False),
    ],
)
def test_a_broken_build_is_told_from_a_failed_check(output, is_broken):
    assert bool(build_errors.find_in_output(output, "", ["a.py", "a.mjs"])) is is_broken


@pytest.mark.parametrize(
    ("path", "text"), [("a.js", "function f() {"), ("a.php", "<?php { f() }"), ("a.toml", "a = [")]
)
def test_a_missing_sign_is_a_syntax_error(path, text):
    assert not build_errors.parses(path, text.encode())
