import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guards.shell.analysis import analyse
from guards.shell.syntax import CommandTooLargeError
from tests.support import shell_cases, shell_fixture, shfmt
from tests.support.repo import need, shared

ROUNDS = 5_000
PIECES = [
    *"""' " ` \\ $ $( ) ( { } ${ (( )) [[ ]] < > >> << <<< & && | || ; ;;""".split(),
    *"""# = * ? [ ] ~ ! - -- , .. / \n \0 é a b 1 EOF""".split(" "),
    *(
        "if then fi for in do done case esac while function cd eval xargs find -exec sed -i cp mv rm git tar python -c"
    ).split(),
    *"perl -e awk printf echo env bash read set shift seq cut head rsync patch unzip ln chmod tee source".split(),
]


@pytest.mark.filterwarnings("ignore:The recursion limit")
@settings(max_examples=1500)
@given(
    st.one_of(
        st.text(),
        st.lists(st.sampled_from(PIECES + [" "] * 30), max_size=30).map("".join),
        st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join),
    )
)
def test_any_text_can_be_analysed(text):
    assert all(
        write.path.startswith("/") and "\0" not in write.path for write in analyse(text, "/guards-nowhere", {}).writes
    )


@pytest.mark.parametrize(
    "command", ["(" * 101 + " a " + " )" * 101, "echo " + "$(" * 101 + ")" * 101, "echo " + "x" * (1 << 20)], ids=len
)
def test_too_large_or_too_deep_is_refused_clearly(main, command):
    with pytest.raises(CommandTooLargeError):
        analyse(command, "/", {})
    assert any(cause in main.open("Bash", command=command)[0].error for cause in ("1 MB", "100 deep"))


def test_just_below_the_limits_a_write_is_still_seen(main):
    for command in ("( " * 99 + "rm hooks/x.sh" + " )" * 99, "true a b c d e f;" * 50_000 + "rm hooks/x.sh"):
        assert "may not change" in main.open("Bash", command=command)[0].error


def test_judging_runs_nothing(repo):
    command = (
        "$(touch ran) > `touch ran`; find . -exec touch ran ';'; git -c core.fsmonitor='touch ran' "
        "checkout .; cp a hooks"
    )
    found = repo.json("check", "--command", command)
    assert not (repo.root / "ran").exists()
    assert {"path": "hooks/a", "why": "cp"} in found["writes"] and found["violations"][0]["path"] == "hooks/a"


def test_the_parser_agrees_with_shfmt():
    program, commands = need("shfmt"), [case["command"] for case in shell_cases.load("shell-cases.jsonl")]
    assert [each for each in commands if shfmt.ours(each) != shfmt.theirs(each, program)] == []


def test_real_agents_commands_can_be_analysed():
    lines = shared("data/shell/real-commands.jsonl").read_text().splitlines()
    writes = [analyse(json.loads(line)["command"], "/guards-nowhere", {}).writes for line in lines[::10]]
    assert 0.05 < sum(map(bool, writes)) / len(writes) < 0.5


@pytest.fixture(scope="module")
def fixture_root(tmp_path_factory):
    shell_fixture.build(root := tmp_path_factory.mktemp("fixture"))
    return str(root)


LABELLED = [
    re.findall(r"\w+|\s+|.", case["command"])
    for name in (*shell_cases.FILES, "shell-cases-zsh.jsonl")
    for case in shell_cases.load(name)
    if "git " not in case["command"]
]


@pytest.mark.filterwarnings("ignore:The recursion limit")
def test_damaged_commands_and_scripts_can_be_analysed(fixture_root):
    """Random text seldom gets past a program's name. These reach the readers of options and of inline scripts."""
    chance, written = random.Random(1), 0
    for _ in range(ROUNDS):
        pieces = list(chance.choice(LABELLED))
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randrange(len(pieces) + 1), chance.choice([pieces, chance.choice(LABELLED)])
            start = chance.randrange(len(other) + 1)
            pieces[at : at + chance.randint(0, 3)] = other[start : start + chance.randint(0, 3)]
        environ = {"SHELL": chance.choice(["/bin/bash", "/bin/zsh"])}
        paths = [write.path for write in analyse("".join(pieces), fixture_root, environ).writes]
        assert all(path.startswith("/") and "\0" not in path for path in paths), "".join(pieces)
        written += bool(paths)
    assert written > ROUNDS / 10
