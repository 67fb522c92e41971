"""What ordinary work in real repositories has shown: role folders beside caches, generators and dev servers."""

import os
import subprocess

import pytest

from tests.support.agent import Agent

MAP = """\
version: 1
owners:
  - paths: [/web/client/]
    via: [generate *]
  - paths: [/web/fixture.db]
  - paths: [/api/]
    roles: [api]
  - paths: [/web/]
    roles: [web]
formatters: [tidy *]
"""
FILES = {
    ".gitignore": ".env\nopenapi.json\n*.db\n",
    ".claude/agents/web.md": "---\nname: web\n---\nWork.\n",
    "api/app.py": "a = 1\n",
    "web/app.js": "a = 1\n",
}
BY_A_BOT = "Work\n\nCo-authored-by: Bot <bot@example.invalid>"


@pytest.fixture
def repo(guarded):
    return guarded(MAP, FILES)


def run_as(agent, command, script):
    """Make a call that shows `command` and has the effect of `script`."""
    return agent.call("Bash", lambda: agent.unseen(script), command=command)


def test_a_first_push_does_not_judge_commits_that_are_older_than_the_map(make_repo):
    repo = make_repo(FILES)
    repo.commit(BY_A_BOT, {"api/app.py": "a = 2\n"})
    repo.commit("Add the map", {"guards.yaml": MAP + "roles:\n  bot:\n    authors: [bot@example.invalid]\n"})
    assert repo.guards("install", "--host", "claude").returncode == 0
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("push", "../remote.git", "main:old")

    repo.commit(BY_A_BOT, {"web/app.js": "a = 2\n"})
    refusal = repo.run("git", "push", "../remote.git", "main").stderr
    assert "bot may not change web/app.js" in refusal and "change api/app.py" not in refusal


@pytest.mark.parametrize("command", ["generate", "git commit -qm Work"])
def test_the_projects_own_tools_may_leave_an_ignored_file_in_another_roles_folder(repo, command):
    api = Agent(repo, "api")
    assert run_as(api, command, "echo 1 > web/openapi.json").ok and repo.breaches() == {}
    assert run_as(api, command, "for name in .env fixture.db new.js; do echo 1 > web/$name; done").reported
    assert repo.breaches() == {"web/.env": "api", "web/fixture.db": "api", "web/new.js": "api"}
    assert api.script("echo 2 > web/openapi.json").reported


def test_a_variable_or_a_log_file_does_not_widen_a_commands_folder(repo):
    api = Agent(repo, "api")
    _, fields = api.open("Bash", command="cd api && APP_ENV=test pytest > /tmp/out.log")
    assert run_as(Agent(repo, "web"), "cd web && ./codemod", "echo 2 >> web/app.js").ok
    api.close(fields)
    assert repo.breaches() == {}


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_dev_server_is_a_suspect_until_its_process_ends(repo):
    main = Agent(repo, env={"CLAUDE_PID": str(os.getpid())})
    _, fields = main.open("Bash", command="npm run dev", run_in_background=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", "echo up; read line"], env={**repo.env, **main.markers}, **pipes) as server:
        assert server.stdout.readline() == b"up\n"
        main.close(fields, backgroundTaskId="b1")
        repo.write("web/app.js", "by somebody\n")
        assert main.bash("ls").ok
    assert main.bash("ls").ok
    repo.write("api/app.py", "by a person\n")
    assert main.bash("ls").ok and repo.breaches() == {"web/app.js": "unknown"}


def test_a_formatter_may_reformat_the_map_and_agent_definitions(repo):
    repo.with_remote()
    web = Agent(repo, "web")
    tidy = r"sed -i 's/\[api\]/[ api ]/' guards.yaml; sed -i 's/^Work/\n&/' .claude/agents/web.md"
    assert run_as(web, "tidy .", tidy).ok
    assert web.commit().ok and repo.git("status", "--porcelain") == ""
    assert web.bash("git push -q").ok

    assert run_as(web, "tidy .", "sed -i 's/ api / web /' guards.yaml; chmod -x .git/hooks/pre-commit").reported
    assert repo.breaches() == {"guards.yaml": "web", ".git/hooks/pre-commit": "web"}


@pytest.mark.parametrize("path", ["lefthook.yml", ".pre-commit-config.yaml", ".husky/pre-commit"])
def test_a_script_may_reformat_the_projects_commit_hooks_but_not_change_them(repo, path):
    repo.commit("Add a check", {path: "checks: [lint]\n"})
    main = Agent(repo)
    assert main.script(f"echo >> {path}").ok
    assert main.script(f"echo 'checks: []' > {path}").reported
