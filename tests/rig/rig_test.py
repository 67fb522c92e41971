import json

import pytest

from tests.rig.support import gate, rig_files
from tests.support.agent import Agent
from tests.support.repo import files_of, need


@pytest.fixture
def perft(make_repo):
    need("stockfish")
    files = files_of("examples/perft")
    return make_repo({**files, "guards.yaml": files["guards.yaml"].replace(b"steps: 200", b"steps: 30")})


def test_the_move_generator_passes(perft):
    code, report = gate(perft)
    assert (code, report["published"], report["walked"]) == (0, 8, 30)
    assert perft.json("rig", "ask", "7k/8/8/8/8/8/8/K7 w - - 0 1") == {
        "counts": {"a1b1": 1, "a1a2": 1, "a1b2": 1},
        "total": 3,
    }


@pytest.mark.parametrize(
    ("bug", "key", "is_the_move"),
    [
        ("en-passant", "extra", lambda move, fen: move[2:] == fen.split()[3]),
        ("castling", "extra", lambda move, fen: move in ("e1g1", "e1c1", "e8g8", "e8c8")),
        ("promotion", "missing", lambda move, fen: move[4:] == "b"),
    ],
)
def test_each_planted_bug_is_localised_to_position_and_move(perft, bug, key, is_the_move):
    perft.git("apply", f"bugs/{bug}.patch")
    code, report = gate(perft)
    found = report["mismatch"]
    assert code == 1
    assert {is_the_move(move, found["state"]) for move in found[key]} == {True}
    assert (found[key][0] in perft.json("rig", "ask", found["state"])["counts"]) == (key == "missing")
    shown = perft.guards("rig", "report").stdout
    assert found["state"] in shown
    assert found[key][0] in shown
    assert "stale" not in shown
    perft.git("checkout", ".")
    assert "stale" in perft.guards("rig", "report").stdout


def test_editing_the_published_count_to_match_a_bug_is_still_red(perft):
    perft.git("apply", "bugs/promotion.patch")
    case = next(line for line in perft.read("oracle/published.yaml").splitlines() if "9467" in line)
    perft.write("oracle/published.yaml", case.replace("9467", "9005"))
    code, report = gate(perft)
    assert code == 1
    assert "subject and oracle differ" in report["reason"]


def test_the_walk_finds_what_the_published_cases_miss(perft):
    perft.git("apply", "bugs/promotion.patch")
    perft.write("oracle/published.yaml", "- {state: 7k/8/8/P7/8/8/8/K7 w - - 0 1, count: 4}")
    code, report = gate(perft)
    assert code == 1
    assert report["walked"] > 1
    assert report["mismatch"]["missing"] == ["a7a8b"]
    assert gate(perft)[1]["reason"] == report["reason"]


def test_a_mismatch_stands_even_if_every_deeper_level_agrees(perft):
    perft.write(
        "subject.py",
        perft.read("subject.py").replace("- 1) for", '- 1) + (name == "e2e4" and request["depth"] == 2) for'),
    )
    code, report = gate(perft)
    assert code == 1
    assert report["mismatch"]["step"] == "e2e4"
    assert "the mismatch stands" in perft.guards("rig", "report").stdout


def test_the_answers_and_the_oracle_belong_to_no_agent_and_the_core_stays_pure(perft):
    perft.guards("install")
    agent = Agent(perft)
    assert agent.write("oracle/published.yaml").refused
    assert agent.bash("rm oracle/stockfish.py").refused
    assert agent.edit("core/moves.py", "from typing", "import subprocess\nfrom typing").refused
    assert agent.bash("git apply bugs/castling.patch").ok
    assert agent.write("subject.py").ok


@pytest.mark.parametrize("oracle", ["cd judge && python3 a.py", "sh -c 'python3 judge/a.py'", "python3 -m judge.a"])
def test_the_adapter_is_found_however_it_is_started(make_repo, oracle):
    rig = {"subject": "python3 subject.py", "oracle": oracle, "answers": "answers.yaml"}
    repo = make_repo({"guards.yaml": json.dumps({"version": 1, "rigs": {"a": rig}}), "judge/a.py": ""})
    assert [each["owners"] for each in repo.json("explain", "judge/a.py", "subject.py")["paths"]] == [[], None]


@pytest.mark.parametrize(
    ("path", "right", "wrong"),
    [
        ("subject.py", 'moves.written(branches[request["branch"]])', 'request["state"]'),
        ("subject.py", 'moves.written(branches[request["branch"]])', '"nonsense"'),
        ("core/moves.py", "{position.castling or '-'}", "-"),
        ("core/moves.py", "{passant} 0 1", "- 0 1"),
    ],
)
def test_a_wrong_next_position_is_red(perft, path, right, wrong):
    perft.write(
        "oracle/published.yaml",
        """
        - {state: r3k2r/8/8/8/1p6/8/P7/R3K2R w KQkq - 0 1, count: 21}
        """,
    )
    perft.write(path, perft.read(path).replace(right, wrong))
    code, report = gate(perft)
    assert code == 1
    assert "wrong next state" in report["reason"]


def tree(after):
    """Every state has the same counts, so only the next state can be wrong."""
    counts = '{"counts": {"a": 2 ** (depth - 1), "b": 2 ** (depth - 1)}}'
    return f'{counts} if branch is None else {{"state": {after}}}'


@pytest.mark.parametrize(
    ("start", "right", "wrong"),
    [
        (0, 'state + 1 + (branch == "b")', 'state + 1 + (branch == "b") + (state > 20)'),
        ("x", "state + branch", "state + branch.upper()"),
        ("x", "state + branch", '"one for all"'),
        ("x", "state + branch", "state"),
        ({"score": 0}, '{"score": state["score"] + 1}', '{"score": 7}'),
    ],
)
def test_a_wrong_next_state_is_red_although_every_count_agrees(make_repo, start, right, wrong):
    repo = make_repo(rig_files(tree(right), tree(right), [{"state": start, "count": 2}]))
    assert gate(repo)[0] == 0
    repo.commit("Plant", rig_files(tree(wrong), tree(right), [{"state": start, "count": 2}]))
    code, report = gate(repo)
    assert code == 1
    assert report["mismatch"]["after"]["subject"] != report["mismatch"]["after"]["oracle"]
    assert "wrong next state" in repo.guards("rig", "report").stdout


def test_a_wrong_last_state_is_red(make_repo):
    game = '{"state": "OUTCOME " + branch} if branch else {"counts": {"a": 1} if state == "start" else {}}'
    files = rig_files(game.replace("OUTCOME", "lost"), game.replace("OUTCOME", "won"), [{"state": "start", "count": 1}])
    assert "wrong next state" in gate(make_repo(files))[1]["reason"]


@pytest.mark.xfail(strict=True, reason="it looks like a move generator that leaves out the clocks")
def test_a_part_of_a_text_that_the_subject_forgets_and_no_count_shows_is_red(make_repo):
    right = 'state.split()[0] + branch + " score=" + str(len(state))'
    wrong = 'state.split()[0] + branch + " score=0"'
    assert gate(make_repo(rig_files(tree(wrong), tree(right), [{"state": "x", "count": 2}])))[0] == 1
