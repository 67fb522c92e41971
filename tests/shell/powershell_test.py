"""PowerShell commands that were labelled by running them in pwsh."""

import random

import pytest

from guards.shell.analysis import analyse, analyse_powershell
from guards.shell.syntax import CommandTooLargeError
from tests.support import pwsh, shell_cases, shell_fixture
from tests.support.repo import need

HELD_OUT = shell_cases.load("shell-cases-powershell-held-out.jsonl")
CASES = shell_cases.load("shell-cases-powershell.jsonl") + HELD_OUT


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("powershell").resolve()
    shell_fixture.build(folder)
    return folder


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_writes_are_seen_and_harmless_commands_are_not(root, case):
    effects = analyse_powershell(case["command"], str(root), {})
    assert shell_cases.touches_protected(effects, root) == bool(case["changes"]), case["command"]


@pytest.mark.parametrize("case", HELD_OUT, ids=lambda case: case["id"])
def test_it_is_recognised_when_the_host_calls_it_bash(root, case):
    effects = analyse(case["command"], str(root), {})
    assert shell_cases.touches_protected(effects, root) == bool(case["changes"]), case["command"]


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("pwsh -NoProfile -c 'Remove-Item uv.lock'", True),
        ("powershell -ExecutionPolicy Bypass -Command Remove-Item uv.lock", True),
        ("echo 'Remove-Item uv.lock' > a.ps1; pwsh -File a.ps1", True),
        ("cat > a.ps1 <<'EOF'\n$f = 'uv.lock'\nRemove-Item $f\nEOF", False),
        ("grep -rn Remove-Item uv.lock", False),
        ("pwsh -c 'cd specs'; echo x > a.md", False),
    ],
)
def test_powershell_inside_bash(root, command, writes):
    assert shell_cases.touches_protected(analyse(command, str(root), {}), root) == writes


def test_a_cmdlet_hides_no_evasion_in_bash(root):
    assert analyse("Get-Item a; HUSKY=0 git commit -m x", str(root), {}).evasions


def test_real_pwsh_agrees_with_the_labels(root, tmp_path, env):
    sample = [case for case in CASES[::8] if "python" not in case["command"]]
    changes = pwsh.protected_changes(need("pwsh"), [case["command"] for case in sample], root, tmp_path, env)
    assert changes == [case["changes"] for case in sample]


def test_damaged_code_raises_nothing(root):
    rng = random.Random(1)
    for _ in range(300):
        first, second = (case["command"] for case in rng.sample(CASES, 2))
        code = first[: rng.randrange(len(first))] + second[rng.randrange(len(second)) :]
        assert analyse_powershell(code, str(root), {}).hidden_writes


@pytest.mark.parametrize("command", ["", "Get-Content README.md", "git status", "'open"])
def test_powershell_is_never_read_only(root, command):
    assert not analyse_powershell(command, str(root), {}).read_only


@pytest.mark.parametrize(
    "command", ["git.exe commit --no-verify -m 'a; b'", "$env:HUSKY = '0'; git commit -m x", "$env:GUARDS_ROLE='lead'"]
)
def test_evasions_in_powershell(root, command):
    assert len(analyse_powershell(command, str(root), {}).evasions) == 1


def test_too_much_powershell_is_refused():
    with pytest.raises(CommandTooLargeError):
        analyse_powershell("x" * (2 << 20), "/", {})
