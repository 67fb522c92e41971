"""examples/leash, as its README tells it."""

import pytest

from tests.specs.support import leash_service, outcomes
from tests.support.claude_client import bash, drive, seen
from tests.support.repo import files_of


@pytest.fixture
def leash(make_repo):
    return make_repo(files_of("examples/leash"))


def test_against_the_live_service(leash):
    with leash_service(leash):
        assert outcomes(leash, "run", "--stand", "local") == (0, ["pass"])
        leash.git("apply", "specs/controls/no-fallback.patch")
        assert outcomes(leash, "run") == (1, ["fail"])
        assert outcomes(leash, "run", "--stand", "local") == (3, ["unverified"])
    assert outcomes(leash, "run") == (3, ["unverified"])


def test_its_control_and_every_generated_fault_turn_it_red(leash):
    assert outcomes(leash, "prove") == (0, ["proven"])
    (report,) = leash.json("spec", "prove", "--auto", "--timeout", "120")["auto"]
    assert report["outcome"] == "proven"
    assert report["caught"] >= 8


def test_the_real_client_is_sent_back_until_the_spec_is_green(leash):
    leash.guards("install", "--host", "claude")
    # The client has a network of its own, so the service is started in there.
    wait = "timeout 60 sh -c 'until python3 check.py --ready; do sleep 0.2; done'"
    run = bash(f"python3 server/service.py & {wait}; guards spec run zone-leash; kill $!; wait")
    done = {"text": "Done."}
    steps = [bash("sed -i 's/= 10/= 11/' server/leash.py"), done, run, done]
    steps += [bash("sed -i 's/= 11/= 5 + 5/' server/leash.py"), run, done]
    turns = seen(drive(leash, steps, "--allowedTools", "Bash"))
    assert "it has never run" in turns[2]
    assert "turns back at 11, not at 10" in turns[4]
    assert "Guards blocks this stop" in turns[4]
    assert len(turns) == len(steps)
