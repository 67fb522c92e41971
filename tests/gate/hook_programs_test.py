"""What the repository's own commit hooks run counts under `via` and `formatters`."""

import pytest

from tests.gate.history import must, objections, ok
from tests.support.agent import Agent
from tests.support.repo import FILES, TOOLS, need

MAP = """\
version: 1
formatters: ["./tidy.sh *"]
owners:
  - {paths: /gen/, via: ["./generate.sh *"]}
  - {paths: /hooks/, roles: [team-lead]}
"""
GENERATE = "#!/bin/sh\ncp src/app.py gen/out; git add gen/out\n"
HOOK = "#!/bin/sh\n./generate.sh\n"
PRE_COMMIT = "repos:\n- repo: local\n  hooks:\n  - {id: g, name: g, entry: ./generate.sh, language: system}\n"
PLAIN = "cp hook .git/hooks/pre-commit"
RUNNERS = {
    "script": ({"hook": HOOK}, PLAIN),
    "pre-commit": ({".pre-commit-config.yaml": PRE_COMMIT}, "pre-commit install"),
    "prek": ({".pre-commit-config.yaml": PRE_COMMIT}, "prek install"),
    "lefthook": ({"lefthook.yml": "pre-commit:\n  commands:\n    g:\n      run: ./generate.sh\n"}, "lefthook install"),
    "husky": ({".husky/pre-commit": "lint-staged\n", ".lintstagedrc": '{"*.py": ["./generate.sh"]}'}, "husky"),
}


def hooked(make_repo, files, setup):
    repo = make_repo({**FILES, "guards.yaml": MAP, "gen/out": "0\n", "generate.sh": GENERATE, **files})
    repo.env = {**repo.env, "PATH": f"{repo.env['PATH']}:{TOOLS}/js/node_modules/.bin"}
    must(repo, f"git tag base; {setup}")
    assert repo.guards("install").returncode == 0
    return repo


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_generator_that_a_hook_runs(make_repo, runner):
    if runner != "script":
        need(str(TOOLS / "js/node_modules/.bin/husky") if runner == "husky" else runner)
    repo = hooked(make_repo, *RUNNERS[runner])
    ok(Agent(repo).bash("echo 2 > src/app.py; git add src; git commit -qm x || git commit -qm x"))
    assert repo.git("show", "HEAD:gen/out") == "2"
    assert repo.trailers() == ["Agent-Role: main", "Changed-By: approved gen/out"]
    assert objections(repo) == []
    must(repo, "echo 3 > src/app.py; git add src; git commit -qm x || git commit -qm x")
    assert repo.breaches() == {}


def test_via_need_not_match_the_files_that_a_runner_may_append(make_repo):
    files = {".pre-commit-config.yaml": PRE_COMMIT, "guards.yaml": MAP.replace("generate.sh *", "generate.sh")}
    repo = hooked(make_repo, files, f"{need('pre-commit')} install")
    ok(Agent(repo).bash("echo 2 > src/app.py; git add src; git commit -qm x || git commit -qm x"))


def test_it_excuses_no_write_before_the_commit(make_repo):
    repo = hooked(make_repo, {"hook": "#!/bin/sh\n[ -e never ] && ./generate.sh; true\n"}, PLAIN)
    assert Agent(repo).script("echo sly > gen/out; git commit -qam x").reported


@pytest.mark.parametrize(("text", "passes"), [("x = 1", True), ("x = 2", False)])
def test_a_hooks_formatter_may_only_format(make_repo, text, passes):
    files = {"hook": "#!/bin/sh\n./tidy.sh .\n", "tidy.sh": f"#!/bin/sh\necho '{text}' > hooks/a.py\n"}
    repo = hooked(make_repo, {**files, "hooks/a.py": "x=1\n"}, PLAIN)
    assert Agent(repo).bash("git commit -qm x --allow-empty").ok == passes
