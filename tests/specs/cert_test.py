import pytest

from guards.verification.certs import judge, self_test
from tests.specs.support import command, outcomes

SOUND = """ABSENCE-CERT v1
  domain_size=9
  census_result=0
  control_expected=2
  control_found=2
  planted_count=3
  planted_found=3
  planted_unplanted=0
  refusal_checks=1
  assertions=4
"""


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"noise\n{SOUND}done\n", 0),
        (SOUND.replace("\n", "\r\n") + SOUND.replace("  ", "").replace("\n", "\r"), 0),
        (SOUND.replace("control_found=2", "control_found=3"), 1),
        (SOUND.replace("assertions=4", "assertions=-4"), 1),
        (SOUND + "  assertions=4\n", 1),
        (SOUND[:90] + "\n" + SOUND, 1),
        ("all good\n", 1),
        (f"...{SOUND}", 0),
        (f"{SOUND}Each verifier prints ABSENCE-CERT v1 at its end.\n", 0),
        (SOUND + "..." + SOUND.replace("census_result=0", "census_result=2"), 1),
        (SOUND + "".join(f"12:00 {line}\n" for line in SOUND.replace("result=0", "result=2").splitlines()), 1),
        (SOUND + SOUND.replace("result=0", "result=2").replace("\n", " "), 1),
    ],
)
def test_on_stdin(make_repo, text, code):
    assert make_repo().guards("cert", input=text).returncode == code


def test_files_and_expect(make_repo):
    repo = make_repo({"a.log": SOUND.encode("utf-16"), "b.log": SOUND})
    assert "unguarded" in repo.guards("cert", "a.log", "b.log").stdout
    done = repo.guards("cert", "a.log", "b.log", "--expect", "3")
    assert done.returncode == 1
    assert "found 2, expected 3" in done.stdout
    assert repo.guards("cert", "gone.log").returncode == 3


def test_every_file_answers_for_itself(make_repo):
    repo = make_repo({"a.log": SOUND, "empty.log": "all good\n"})
    assert repo.guards("cert", "a.log", "empty.log").returncode == 1
    assert repo.guards("cert", "a.log", "./a.log", "--expect", "2").returncode == 1
    assert repo.guards("cert", "--self-test", "empty.log").returncode == 64


@pytest.mark.parametrize(
    ("second", "code", "said"),
    [
        ("echo all good", 1, "sh verify/b.sh holds no certificate"),
        ("echo no database; exit 77", 3, "no database"),
        ("no-such-program", 3, "did not run to its end"),
    ],
)
def test_one_verifier_cannot_stand_in_for_another(make_repo, second, code, said):
    files = {"verify/a.sh": f"echo '{SOUND}'", "verify/b.sh": second}
    done = make_repo({"guards.yaml": "version: 1\ncerts: ['sh verify/[ab].sh']", **files}).guards("cert")
    assert done.returncode == code
    assert said in done.stdout


def test_a_verifier_that_two_entries_match_counts_once(make_repo):
    text = "version: 1\ncerts: ['sh verify/*.sh', sh verify/a.sh]\nexpect: {certs: 2}"
    done = make_repo({"guards.yaml": text, "verify/a.sh": f"echo '{SOUND}'"}).guards("cert")
    assert "found 1, expected 2" in done.stdout


def test_a_wildcard_runs_each_verifier(make_repo):
    files = {
        "verify/a b.sh": f"echo '{SOUND}'",
        "verify/c.sh": f"echo '{SOUND}' >&2",
    }
    repo = make_repo({"guards.yaml": "version: 1\ncerts: ['sh verify/*.sh']\nexpect: {certs: 2}", **files})
    assert repo.guards("cert").returncode == 0
    repo.write("verify/c.sh", f"echo '{SOUND}'; exit 1")
    assert repo.guards("cert").returncode == 1
    repo.write("verify/c.sh", "")
    assert "found 1, expected 2" in repo.guards("cert").stdout


def test_the_self_test_passes_and_notices_a_blind_judge(make_repo, monkeypatch):
    assert make_repo().guards("cert", "--self-test").returncode == 0
    real = judge._faults
    monkeypatch.setattr(
        judge, "_faults", lambda pairs: [each for each in real(pairs) if "planted_count is 0" not in each]
    )
    assert [each.name for each in self_test.run() if not each.is_right] == ["planted_count is 0"]


def test_the_self_test_notices_a_key_that_the_judge_has_lost(monkeypatch):
    monkeypatch.setattr(judge, "ZERO", ("planted_unplanted",))
    assert [each.name for each in self_test.run() if not each.is_right] == ["census_result is 1", "census_result is -1"]


def test_a_verifier_that_crashes_after_its_certificate_fails_through_a_pipe(with_spec):
    settings = "certs: ['sh v.sh | cat']"
    repo = with_spec(command("sh v.sh | guards cert"), settings, **{"v.sh": f"echo '{SOUND}'; exit 1"})
    assert outcomes(repo, "run") == (1, ["fail"])
    assert repo.guards("cert").returncode == 1


def test_a_red_certificate_shows_the_verifiers_findings(make_repo):
    repo = make_repo()
    finding = "door 7 leads nowhere\x1b[2J\n"
    assert "door 7" not in repo.guards("cert", input=finding + SOUND).stdout
    shown = repo.guards("cert", input=finding + SOUND.replace("result=0", "result=1")).stdout
    assert "| door 7 leads nowhere\\x1b[2J\n" in shown
    assert "domain_size" not in shown
