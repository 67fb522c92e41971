"""The real hook runners."""

import pytest

from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, TOOLS, need, network_settings

FORMATTER = "#!/bin/sh\necho formatted >> .git/ran\nsed -i 's/  *$//' hooks/*.sh\n"
PRE_COMMIT = (
    "repos:\n- repo: local\n  hooks:\n  - {id: f, name: f, entry: ./format.sh, language: system, "
    "stages: [pre-commit]}\n"
)
AS_AGENT = {"GUARDS_ROLE": "main"}
RUNNERS = {
    "pre-commit": ({".pre-commit-config.yaml": PRE_COMMIT}, ["pre-commit", "install"]),
    "prek": ({".pre-commit-config.yaml": PRE_COMMIT}, ["prek", "install"]),
    "lefthook": (
        {"lefthook.yml": "pre-commit:\n  commands:\n    f:\n      run: ./format.sh\n"},
        ["lefthook", "install"],
    ),
    "husky": ({".husky/pre-commit": "./format.sh\n"}, [str(TOOLS / "claude/node_modules/.bin/husky")]),
}


@pytest.mark.parametrize("order", ["runner first", "guards first", "shared"])
@pytest.mark.parametrize("runner", RUNNERS)
def test_install_fits_into_the_runner(make_repo, runner, order):
    files, (program, *words) = RUNNERS[runner]
    repo = make_repo({**FILES, "guards.yaml": MAP, "format.sh": FORMATTER, **files})
    repo.with_remote()
    by_runner = [need(program), *words]
    steps = {
        "runner first": [by_runner, ["guards", "install"]],
        "guards first": [["guards", "install"], by_runner],
        "shared": [by_runner, ["guards", "install", "--shared"]],
    }
    for command in steps[order]:
        done = repo.run(*command)
        assert done.returncode == 0, done.stdout + done.stderr
    repo.commit("Wire it")
    doctor = repo.guards("doctor")
    assert doctor.returncode == 0, doctor.stdout
    main = Agent(repo)
    lead = Agent(repo, "team-lead")

    refused = main.unseen("git rm -q hooks/y.sh && git commit -m x")
    assert refused.returncode
    assert "main may not change hooks/y.sh" in refused.stdout + refused.stderr
    repo.git("reset", "-q", "--hard")

    lead.write("hooks/x.sh", "trailing  \n")
    lead.write("hooks/y.sh", "stays unstaged\n")
    repo.write(".git/ran", "")
    call = main.bash("git add hooks/x.sh; git commit -m x || { git add hooks/x.sh; git commit -m x; }")
    assert call.ok, call.text
    assert "formatted" in repo.read(".git/ran")
    assert repo.breaches() == {}
    assert repo.trailers() == ["Agent-Role: main", "Changed-By: team-lead hooks/x.sh"]
    assert main.commit().ok
    assert main.bash("git push").ok

    repo.write("hooks/x.sh", "sly\n")
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "x\n\nAgent-Role: main")
    assert repo.run("git", "push").returncode == 1


def test_pre_commit_runs_the_hook_from_this_project(make_repo, project_copy):
    config = (
        f"repos:\n- repo: {project_copy.root}\n  rev: {project_copy.git('rev-parse', 'HEAD')}\n  hooks: "
        f"[{{id: guards}}]\n"
    )
    repo = make_repo({**FILES, "guards.yaml": MAP, ".pre-commit-config.yaml": config})
    done = repo.run(need("pre-commit"), "install", "--install-hooks", env=network_settings(), timeout=600)
    assert done.returncode == 0, done.stdout
    refused = repo.sh("git rm -q hooks/x.sh; git commit -m x", env={"CLAUDECODE": "1"})
    assert refused.returncode == 1
    assert "main may not change hooks/x.sh" in refused.stderr
    repo.git("commit", "-m", "By a person")


def test_lefthook_may_install_its_own_hooks_over_the_shims(make_repo):
    repo = make_repo(
        {**FILES, "guards.yaml": MAP, "lefthook.yml": "pre-commit: \n  commands:\n    a:\n      run: 'true'\n"}
    )
    repo.run(need("lefthook"), "install")
    repo.guards("install")
    assert Agent(repo).bash("lefthook install").ok
    assert repo.guards("doctor").returncode == 0
    assert Agent(repo).script("rm .git/hooks/pre-push").reported


def test_lefthook_configured_in_toml(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP, "lefthook.toml": '[pre-commit.commands.a]\nrun = "true"\n'})
    repo.guards("install")
    repo.run(need("lefthook"), "install")
    assert repo.guards("doctor").returncode == 0


def test_an_agent_is_told_when_its_stash_takes_the_wiring_away(make_repo):
    repo = make_repo({**FILES, "guards.yaml": MAP})
    repo.guards("install", "--shared")
    agent = Agent(repo)
    assert ".claude/settings.json wires Guards in, and is now stashed" in agent.bash("git stash -u").after.context


@pytest.fixture
def with_hooks_path(make_repo):
    """A project that has its own hooks folder, and is about to move to pre-commit."""
    files = {".githooks/pre-commit": "#!/bin/sh\necho own hook\n", ".pre-commit-config.yaml": PRE_COMMIT}
    repo = make_repo({**FILES, "guards.yaml": MAP, "format.sh": FORMATTER, **files})
    repo.git("config", "core.hooksPath", ".githooks")
    repo.config_before = repo.read(".git/config")
    assert repo.guards("install").returncode == 0
    return repo


def test_pre_commits_own_advice_works_at_once(with_hooks_path):
    repo = with_hooks_path
    repo.git("config", "--unset-all", "core.hooksPath")
    assert repo.run(need("pre-commit"), "install").returncode == 0
    call = Agent(repo).bash("echo 2 > src/app.py && git commit -am x")
    assert "own hook" not in call.text
    assert "formatted" in repo.read(".git/ran")
    assert repo.trailers() == ["Agent-Role: main"]
    assert "guards" not in repo.read(".git/config")


def test_until_then_the_projects_hooks_run_in_a_worktree_and_after_a_move(with_hooks_path):
    repo = with_hooks_path
    repo.git("worktree", "add", "-q", "../side")
    commit = "git commit --allow-empty -m x && git log -1"
    assert {"own", "Agent-Role:"} <= set(repo.sh(f"{{ {commit}; }} 2>&1", cwd="../side", env=AS_AGENT).stdout.split())
    repo.root = repo.root.rename(repo.root.with_name("moved"))
    assert {"own", "Agent-Role:"} <= set(repo.sh(f"{{ {commit}; }} 2>&1", env=AS_AGENT).stdout.split())


def test_a_hooks_path_that_is_set_again_is_replaced_again_and_restored(with_hooks_path):
    repo = with_hooks_path
    assert Agent(repo).script("git config core.hooksPath .githooks").ok
    assert "own hook" in Agent(repo).script("git commit --allow-empty -m x").text
    assert repo.trailers() == ["Agent-Role: main"]
    assert repo.guards("doctor").returncode == 0
    repo.guards("uninstall")
    assert repo.read(".git/config") == repo.config_before
