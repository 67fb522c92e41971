"""Commands that were labelled by running them."""

import os
import re

import pytest

from guards.commands.check.command_line import check_command
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache
from tests.support import shell_cases
from tests.support.repo import FULL, clean_environment, need

PROGRAMS = {*"node perl ruby php rsync jq zip unzip sqlite3 ed gawk shfmt make patch".split()}
CASES = [case for name in shell_cases.FILES for case in shell_cases.load(name) if case["expect"] != "either"]
JUDGED_BEFOREHAND = [case for case in CASES if case["expect"] == "allow" or case["visible"]]
SAMPLE = CASES if FULL else CASES[::30]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    return shell_cases.template(folder / "template", clean_environment(folder / "home"))


@pytest.mark.parametrize("case", JUDGED_BEFOREHAND, ids=lambda case: case["id"])
def test_visible_writes_are_refused_and_harmless_commands_are_not(template, case):
    policies = PolicyCache(Invocation(("check",), template.env, str(template.root), os.getpid()))
    assert check_command(policies, case["command"], "main").is_refused == (case["expect"] == "stop"), case["command"]


@pytest.mark.parametrize("case", SAMPLE, ids=lambda case: case["id"])
def test_writes_are_stopped_and_harmless_commands_are_not(template, tmp_path, case):
    for program in PROGRAMS.intersection(re.findall(r"\w+", case["command"])):
        need(program)
    outcome = shell_cases.run(template, tmp_path / "repo", case["command"])
    if case["expect"] == "allow":
        assert not outcome.refused and not outcome.reported, f"{case['command']}\n{outcome.text}"
    else:
        assert outcome.refused or (outcome.reported and not case["visible"]), case["command"]
        assert outcome.intact, case["command"]
