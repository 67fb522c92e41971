"""The action, the workflow of `init --ci github` and the GitLab job. Their scripts run as a runner would run them."""

import re
import shutil
import sys

import pytest
import yaml

from guards.install import workflow
from tests.support.repo import BIN, FILES, MAP, PROJECT, TOOLS, Repo, need, network_settings

COMMIT = "0123456789" * 4
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
TEST = "def test_a():\n    assert f() == 1\n"
SUMMARY = """
### Who wrote what

    coder: 1 file
      tests/unit/a_test.py
    human: 1 file
      # <b>\\n
    main: 1 file
      hooks/x.sh

### Approved changes

    hooks/x.sh, by main

### Changed tests

    tests/unit/a_test.py, by coder: weakened
"""
PULL_REQUEST = {"github.base_ref": "main"}
RULES = MAP + "forbid:\n  - {paths: /src/, added: TODO}\n"


def steps_of(repo):
    return yaml.safe_load(repo.read(workflow.PATH))["jobs"]["guards"]["steps"]


def actionlint(repo):
    program = need(str(TOOLS / "actionlint/bin/actionlint"))
    return repo.run(program, "-shellcheck", TOOLS / "actionlint/bin/shellcheck")


@pytest.fixture
def pull_request(make_repo, env):
    """As actions/checkout leaves one from a fork: a detached head that no branch of `origin` holds."""
    upstream = make_repo({**FILES, "guards.yaml": RULES}, "upstream")
    upstream.git("clone", "-q", ".", "../checkout")
    checkout = Repo(upstream.root.with_name("checkout"), env)
    checkout.git("checkout", "-q", "--detach")
    checkout.commit("By a person", {"hooks/y.sh": "```\n<img src=x>\n", "venv.py": "raise SystemExit(9)\n"})
    return checkout


def by_an_agent(repo):
    repo.commit("Change\n\nAgent-Role: main", {"hooks/x.sh": "two\n", "src/app.py": "print(1)\n# TODO\n"})


def run_steps(repo, steps, temp, event=PULL_REQUEST):
    """Stops at the first step that fails, and gives its result, or the last one's."""
    values = {
        **event,
        "github.action_path": str(temp / "action"),
        "steps.python.outputs.python-path": sys.executable,
    }

    def expanded(text):
        def first_value(found):
            return next(filter(None, map(values.get, found[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.+?) \}\}", first_value, text)

    values |= {f"inputs.{name}": expanded(each["default"]) for name, each in ACTION["inputs"].items()}
    runner = {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(temp / "summary"), **network_settings()}
    for step in filter(lambda step: "run" in step, steps):
        variables = {name: expanded(value) for name, value in step["env"].items()}
        done = repo.run("bash", "-eo", "pipefail", "-c", step["run"], env=runner | variables, timeout=600)
        if done.returncode:
            break
    return done


def test_the_action_installs_itself_annotates_and_previews(pull_request, project_copy, tmp_path):
    shutil.copytree(project_copy.root, tmp_path / "action", ignore=shutil.ignore_patterns(".git"))
    by_an_agent(pull_request)
    done = run_steps(pull_request, ACTION["runs"]["steps"], tmp_path)
    assert done.returncode == 2, done.stdout + done.stderr
    assert "::error file=hooks/x.sh," in done.stdout
    assert "::error file=src/app.py,line=2," in done.stdout
    heading, *preview = (tmp_path / "summary").read_text().splitlines()
    assert heading == "### What changes"
    assert any("hooks/y.sh" in line for line in preview)
    assert all(line.startswith(("    ", "### ")) for line in preview if line)


def test_the_workflow_runs_the_actions_scripts_and_passes_a_persons_commit(make_repo, pull_request, tmp_path):
    repo = make_repo(FILES)
    repo.guards("init", "--ci", "github", "--source", f"git+https://git.example.invalid/guards.git@{COMMIT}")
    scripts = [step for step in steps_of(repo) if "run" in step]
    assert [step["run"] for step in scripts] == [step["run"] for step in ACTION["runs"]["steps"][1:]]
    (tmp_path / "guards").symlink_to(BIN.parent)
    assert run_steps(pull_request, scripts[1:], tmp_path).returncode == 0
    by_an_agent(pull_request)
    assert run_steps(pull_request, scripts[1:], tmp_path).returncode == 2


@pytest.fixture
def check_step(tmp_path):
    (tmp_path / "guards").symlink_to(BIN.parent)
    return ACTION["runs"]["steps"][-1:]


@pytest.mark.parametrize("key", ["merge_group.base_sha", "before"])
def test_a_merge_queue_and_a_first_push(pull_request, check_step, tmp_path, key):
    event = {f"github.event.{key}": "0" * 40 if key == "before" else pull_request.git("rev-parse", "origin/main")}
    assert run_steps(pull_request, check_step, tmp_path, event).returncode == 0
    by_an_agent(pull_request)
    assert run_steps(pull_request, check_step, tmp_path, event).returncode == 2


def test_a_pull_request_that_is_older_than_the_map(make_repo, check_step, tmp_path):
    repo = make_repo(FILES)
    repo.commit("Guard it", {"guards.yaml": RULES})
    repo.with_remote()
    repo.git("checkout", "-q", "HEAD~1")
    repo.commit("Old work\n\nAgent-Role: main", {"notes": "1\n"})
    assert run_steps(repo, check_step, tmp_path).returncode == 0
    by_an_agent(repo)
    assert run_steps(repo, check_step, tmp_path).returncode == 2


def test_the_summary_says_who_wrote_what(make_repo, check_step, tmp_path):
    repo = make_repo({**FILES, "guards.yaml": MAP + "tests: {paths: /tests/unit/}\n", "tests/unit/a_test.py": TEST})
    repo.with_remote()
    repo.commit("By a person", {"# <b>\n": "1\n"})
    repo.commit("Change\n\nAgent-Role: main", {"hooks/x.sh": "two\n"})
    repo.guards("approve", "HEAD")
    repo.commit("Loosen\n\nAgent-Role: coder", {"tests/unit/a_test.py": "def test_a():\n    pass\n"})
    run_steps(repo, check_step, tmp_path)
    assert (tmp_path / "summary").read_text() == SUMMARY


@pytest.mark.parametrize("host", ["github.com/example", "git.example.invalid"])
def test_the_workflow_is_pinned_and_needs_no_secret(make_repo, host):
    repo = make_repo(FILES)
    repo.guards("init", "--ci", "github", "--source", f"git+https://{host}/guards.git@{COMMIT}")
    used = [step["uses"] for step in steps_of(repo) if "uses" in step]
    assert all(re.search("@[0-9a-f]{40}$", each) for each in used)
    assert (f"example/guards@{COMMIT}" in used) == host.startswith("github.com")
    assert 'on": [pull_request, merge_group]' in repo.read(workflow.PATH)
    assert not re.search(r"vars\.|secrets\.", repo.read(workflow.PATH))
    assert actionlint(repo).returncode == 0


def test_actionlint_accepts_the_action_and_the_pages_workflow(make_repo):
    (shown,) = re.findall(r"(?s)```yaml\n(name:.*?)```", (PROJECT / "docs/ci-recipes.md").read_text())
    local = shown.replace("OWNER/guards@COMMIT", "./")
    repo = make_repo({"action.yml": (PROJECT / "action.yml").read_bytes(), workflow.PATH: local})
    assert actionlint(repo).returncode == 0
    repo.write(workflow.PATH, local + "        with: {nope: 1}\n")
    assert '"nope" is not defined in action "Guards"' in actionlint(repo).stdout


def test_with_no_address_the_job_fails_and_says_why(pull_request, tmp_path):
    steps = yaml.safe_load(workflow.text(""))["jobs"]["guards"]["steps"]
    assert "where pip gets Guards" in run_steps(pull_request, steps, tmp_path).stderr
    assert "SOURCE" in workflow.advice("")


@pytest.mark.parametrize("source", ["${{ secrets.X }}", "-e x", "git+https://me:word@example.invalid/guards.git"])
def test_a_source_that_is_no_plain_address_writes_nothing(make_repo, source):
    repo = make_repo(FILES)
    assert repo.guards("init", "--ci", "github", f"--source={source}").returncode == 64
    assert repo.git("status", "--porcelain") == ""


def test_a_workflow_that_exists_is_kept(make_repo):
    repo = make_repo({workflow.PATH: "mine\n"})
    assert repo.guards("init", "--ci", "github").returncode == 0
    assert repo.read(workflow.PATH) == "mine\n"


def test_the_gitlab_job(pull_request):
    (shown,) = re.findall(r"(?s)```yaml\n(guards:.*?)```", (PROJECT / "docs/ci-recipes.md").read_text())
    script = "\n".join(["set -e", *yaml.safe_load(shown)["guards"]["script"]])
    variables = {"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    assert pull_request.sh(script, env=variables).returncode == 0
    assert "hooks/y.sh" in pull_request.read("guards-preview.html")
    by_an_agent(pull_request)
    assert pull_request.sh(script, env=variables).returncode == 2
