"""Rigs of plain functions, which have no branches."""

import re

import pytest
import yaml

from tests.rig.support import gate, rig_files
from tests.support.repo import PROJECT, files_of, need

DOUBLE = '{"value": state * 2}'
ONE_CASE = [{"state": 1, "value": 2}]
PICKY = '{"value": state * 2} if state >= 0 else {"error": "it is negative"}'


@pytest.fixture
def weeks(make_repo):
    return make_repo(files_of("examples/weeks"))


def test_a_plain_function(weeks):
    assert weeks.guards("rig", "report").returncode == 3
    done = weeks.guards("rig", "gate")
    assert done.returncode == 0
    assert "Nothing else was compared" in done.stdout
    assert weeks.json("rig", "ask", "2021-01-01") == {"value": "2020-W53"}
    weeks.write("weeks.py", weeks.read("weeks.py").replace("{thursday.year}", "{day.year}"))
    code, report = gate(weeks)
    assert code == 1
    assert report["mismatch"]["state"] == "2005-01-01"


def test_deep_cases_run_only_when_asked(weeks):
    weeks.write("published.yaml", weeks.read("published.yaml") + "- {state: 2020-01-01, value: wrong, deep: true}")
    assert "Left out: 1 slow case" in weeks.guards("rig", "gate").stdout
    assert gate(weeks, "--deep")[0] == 1


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ("echo '# none' > published.yaml", 1),
        ("echo 'raise ValueError' > weeks.py", 1),
        ("echo 'exit(77)' > weeks.py", 3),
        ("rm oracle.py", 3),
        ("echo 'print(1)' > oracle.py", 3),
        ("echo 'import time; time.sleep(600)' > oracle.py; echo '    timeout: 3' >> guards.yaml", 3),
        ("sed -i.old s/oracle.py/weeks.py/ guards.yaml", 3),
        ("rm published.yaml", 3),
        ("echo '- {state: 1, cuont: 2}' > published.yaml", 3),
    ],
)
def test_what_is_never_green(weeks, damage, code):
    weeks.sh(damage)
    assert gate(weeks)[0] == code


def test_generated_inputs_find_the_ordering_bug_that_the_published_cases_miss(make_repo):
    need("dpkg")
    repo = make_repo(files_of("examples/versions"))
    code, report = gate(repo)
    assert code == 0
    assert 0 < report["rejected"] < report["inputs"]
    repo.write("versions.py", repo.read("versions.py").replace("int(digits or 0)", "int(digits[:1] or 0)"))
    code, report = gate(repo)
    assert code == 1
    assert "an input of the seed 1" in report["reason"]
    assert gate(repo)[1]["mismatch"] == report["mismatch"]


def test_the_seed_is_the_maps_and_deep_takes_five(make_repo):
    wrong_at_nine = '{"value": state * 2 + (state == 9)}'
    repo = make_repo(rig_files(wrong_at_nine, DOUBLE, ONE_CASE, inputs="echo $GUARDS_SEED", walk={"seed": 5}))
    assert gate(repo)[1]["inputs"] == 1
    assert gate(repo, "--deep")[1]["mismatch"]["state"] == 9


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ("true", "printed no state"),
        ("echo 1; exit 4", "exited with 4"),
        ("echo 1; echo one", "line 2 of `inputs` is not JSON"),
        ("echo -1; echo -2", "every input with an error"),
    ],
)
def test_inputs_that_compare_nothing_are_unverified(make_repo, inputs, said):
    code, report = gate(make_repo(rig_files(PICKY, PICKY, ONE_CASE, inputs=inputs)))
    assert code == 3
    assert said in report["reason"]


@pytest.mark.parametrize(
    ("subject", "oracle", "case", "code"),
    [
        (PICKY, PICKY.replace("it is negative", "other words"), {"error": True}, 0),
        (PICKY, PICKY, {"error": "negative"}, 0),
        (PICKY, PICKY, {"error": "too large"}, 1),
        (DOUBLE, PICKY, {"error": True}, 1),
        (PICKY, DOUBLE, {"error": True}, 1),
        (PICKY, DOUBLE, {"value": -2}, 1),
        (PICKY, PICKY, {"value": {"error": "it is negative"}}, 1),
        ("1 / 0", PICKY, {"error": True}, 1),
        (DOUBLE, PICKY, {"value": -2}, 3),
        ('{"value": None}', '{"value": None, "error": None}', {"value": None}, 0),
        ('{"value": None}', '{"counts": {}}', {"value": None}, 1),
    ],
)
def test_errors_and_null(make_repo, subject, oracle, case, code):
    assert gate(make_repo(rig_files(subject, oracle, [{"state": -1, **case}])))[0] == code


@pytest.mark.parametrize(("subject", "oracle"), [(PICKY, DOUBLE), (DOUBLE, PICKY)])
def test_an_input_that_only_one_side_rejects_is_red(make_repo, subject, oracle):
    code, report = gate(make_repo(rig_files(subject, oracle, ONE_CASE, inputs="echo 3; echo -3")))
    assert code == 1
    assert report["mismatch"]["state"] == -3


@pytest.mark.parametrize(("settings", "code"), [({}, 1), ({"tolerance": 1e-9}, 0), ({"tolerance": 1e-15}, 1)])
def test_tolerance_holds_for_published_answers_and_for_the_oracle(make_repo, settings, code):
    files = rig_files('{"value": state * 2 + 1e-12}', DOUBLE, ONE_CASE, inputs="seq 5", **settings)
    assert gate(make_repo(files))[0] == code


@pytest.mark.parametrize("published", [0, 3])
def test_one_wrong_field_of_a_large_value_is_named_in_a_few_lines(make_repo, published):
    right = '{"value": {"lines": [{"item": "x" * 20, "net total": n} for n in range(state * 200)]}}'
    wrong = right.replace(": n}", ": n + (n == 417)}")
    lines = [{"item": "x" * 20, "net total": n} for n in range(published * 200)]
    repo = make_repo(rig_files(wrong, right, [{"state": published, "value": {"lines": lines}}], inputs="seq 3"))
    shown = repo.guards("rig", "gate").stdout
    assert 'lines[417]["net total"]: subject 418, oracle 417' in shown
    assert len(shown) < 400


def test_a_subject_that_never_reads_a_large_state_runs_out_of_time(make_repo):
    files = rig_files(DOUBLE, DOUBLE, [{"state": "x" * 500_000, "value": 1}], timeout=0.5)
    code, report = gate(make_repo({**files, "subject.py": "import time; time.sleep(600)"}))
    assert code == 3
    assert "no answer within" in report["reason"]


SUM = '{"value": sum(state) + 0 * state[0]}'  # it crashes on an empty list
LISTS = "python3 -c 'for n in (0, 1, 2): print([*range(590 + n, 630 + n)]); print([n] * 50)'"


def test_every_mismatch_is_counted_and_the_first_is_shrunk(make_repo):
    wrong = '{"value": sum(state) + (613 in state)}'
    repo = make_repo(rig_files(wrong, SUM, [{"state": [1], "value": 1}], inputs=LISTS))
    code, report = gate(repo)
    assert (code, report["inputs"], report["mismatches"]) == (1, 6, 3)
    assert report["mismatch"]["state"] == [613]
    assert len(report["mismatch"]["shrunk_from"]) == 40
    shown = repo.guards("rig", "report").stdout
    assert "3 mismatches in all" in shown
    assert "value: subject 614, oracle 613" in shown


def test_shrinking_goes_on_after_a_smaller_input_crashes_an_adapter(make_repo):
    right = '{"value": len(state[0]) + len(state[1])}'
    wrong = right.replace("}", ' + ("x" in state[1])}')
    cases = [{"state": ["a", "b"], "value": 2}]
    repo = make_repo(rig_files(wrong, right, cases, inputs="""echo '["abc", "12x34"]'"""))
    assert gate(repo)[1]["mismatch"]["state"] in (["a", "x"], ["c", "x"])


ODD_AT_ONE = '{"value": state * 2 + (state == 1)}'


@pytest.mark.parametrize("subject", [DOUBLE, ODD_AT_ONE])
def test_judges_that_disagree_are_for_a_person(make_repo, subject):
    done = make_repo(rig_files(subject, ODD_AT_ONE, ONE_CASE, inputs="seq 3")).guards("rig", "gate")
    assert done.returncode == 1
    assert "The two judges disagree on 1 published case" in done.stdout
    assert "Fix the code" not in done.stdout


def test_a_dispute_does_not_hide_a_bug(make_repo):
    repo = make_repo(rig_files('{"value": state * 2 + (state == 3)}', ODD_AT_ONE, ONE_CASE, inputs="seq 3"))
    _, report = gate(repo)
    assert (report["mismatches"], report["disputed"], report["mismatch"]["state"]) == (2, 1, 3)
    assert "Fix the code" in repo.guards("rig", "report").stdout


@pytest.mark.parametrize(
    ("subject", "known", "code"),
    [
        (DOUBLE, "- {state: 1, reason: The oracle is off by one.}", 0),
        (DOUBLE, "- {state: 2, reason: Another state.}", 1),
        (DOUBLE, "- {state: 1}", 3),
        (ODD_AT_ONE, "- {state: 1, reason: The published answer still holds.}", 1),
    ],
)
def test_known_differences(make_repo, subject, known, code):
    files = rig_files(subject, ODD_AT_ONE, ONE_CASE, inputs="seq 3", known="known.yaml")
    repo = make_repo({**files, "known.yaml": known})
    found, report = gate(repo)
    assert (found, report["known"]) == (code, int(code == 0))
    assert repo.json("explain", "known.yaml")["paths"][0]["owners"] == []


def test_the_nightly_recipe_tries_other_inputs_each_night(make_repo):
    (shown,) = re.findall(r"(?s)```yaml\n(on:.*?)```", (PROJECT / "docs/ci-recipes.md").read_text())
    script = yaml.safe_load(shown)["jobs"]["rigs"]["steps"][-1]["run"]
    repo = make_repo(rig_files('{"value": state * 2 + (state == 13)}', DOUBLE, ONE_CASE, inputs="echo $GUARDS_SEED"))
    assert [repo.sh(script, env={"GITHUB_RUN_NUMBER": night}).returncode for night in "12"] == [0, 1]
