"""The starter map's secrets, generators, commands and roles. The commands here are judged, and never run."""

import json

import pytest
import yaml

from guards.install.starter import draft
from guards.system.git import Git
from tests.support.agent import Agent
from tests.support.repo import Repo, clean_environment

KEY = "-----BEGIN EC PRIVATE KEY-----\nmade up\n"
CERTIFICATE = "-----BEGIN CERTIFICATE-----\n"
AGENTS = {
    ".claude/agents/reviewer.md": "tools: Read, Grep, Bash",
    ".claude/agents/critic.md": "disallowedTools: [Write, Edit]",
    ".claude/agents/coder.md": "tools: Read, Edit",
    ".claude/agents/everything.md": "description: It inherits every tool.",
    ".claude/agents/committer.md": "tools: Bash",
    ".claude/agents/designer.md": "tools: Read, mcp__figma__export",
    ".claude/agents/manager.md": "tools: Read, Agent",
    ".claude/agents/learner.md": "tools: Read\nmemory: project",
    ".claude/agents/twice.md": "tools: Read",
    ".claude/agents/human.md": "tools: Read",
    ".github/agents/twice.agent.md": "tools: ['read', 'edit']",
    ".github/agents/planner.agent.md": "tools: ['read', 'search']",
    ".gemini/agents/scout.md": "tools:\n  - read_file\n  - run_shell_command",
    ".opencode/agents/checker.md": "tools:\n  write: false\n  edit: false",
    ".cursor/agents/verifier.md": "readonly: true",
    ".qwen/agents/reader.md": "tools: [read_file, glob]",
}
TRACKED = {
    **{path: f"---\n{fields}\n---\n" for path, fields in AGENTS.items()},
    ".codex/agents/mapper.toml": 'sandbox_mode = "read-only"\n',
    ".codex/agents/broken.toml": "name = \n",
    ".gitignore": ".env\n/certs/\nmaster.key\naccount.json\nlocal.json\n/private/\n.envs/*\n.flaskenv\n",
    ".env.example": "TOKEN=\n",
    ".envrc": "use flake\n",
    ".github/workflows/ci.yml": "",
    ".lintstagedrc.json": '{"*.js": "node scripts/staged.js"}',
    "package.json": json.dumps(
        {
            "scripts": {"pretest": "dotenv -- prisma migrate reset --force", "ship": "terraform apply"},
            "simple-git-hooks": {"pre-push": "sh scripts/push.sh"},
        }
    ),
    "scripts/staged.js": "",
    "scripts/push.sh": "",
    "deploy/server.pem": KEY,
    "deploy/ca.pem": CERTIFICATE,
    "talk.key": "slides",
    "tests/tls/server.pem": KEY,
    "examples/a.pem": KEY,
    "infra/main.tf": "",
    "prisma/schema.prisma": "",
    "api/manage.py": "",
    "api/uv.lock": "",
    "api/pyproject.toml": "",
    "php/artisan": "",
}
IGNORED = {
    ".env": "TOKEN=abc\n",
    "certs/dev.pem": KEY,
    "certs/root.pem": CERTIFICATE,
    "config/master.key": "abc",
    "account.json": json.dumps({"private_key": KEY}),
    "local.json": "{}",
    "private/db.env": "TOKEN=abc\n",
    "private/notes.txt": "",
    ".envs/.production/.django": "TOKEN=abc\n",
    ".flaskenv": "TOKEN=abc\n",
}


def write_starter(repo):
    repo.write("guards.yaml", draft.for_repository(Git(str(repo.root), repo.env)).text)
    return yaml.safe_load(repo.read("guards.yaml"))


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    repo = Repo.create(folder / "repo", clean_environment(folder / "home"), TRACKED)
    for path, text in IGNORED.items():
        repo.write(path, text)
    write_starter(repo)
    repo.commit("Guard it")
    return repo


def actions(repo, *arguments, role="main"):
    return [violation["action"] for violation in repo.json("check", *arguments, "--role", role)["violations"]]


def test_lint_finds_nothing(started):
    assert started.json("lint")["problems"] == []


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "api/.env.local",
        "deploy/server.pem",
        "certs/dev.pem",
        "config/master.key",
        "account.json",
        "private/db.env",
        ".envs/.production/.django",
        ".flaskenv",
    ],
)
def test_secrets_cannot_be_read(started, path):
    assert actions(started, "--read", path) == ["refuse"]


@pytest.mark.parametrize(
    "path",
    [
        ".env.example",
        ".envrc",
        "deploy/ca.pem",
        "certs/root.pem",
        "talk.key",
        "examples/a.pem",
        "tests/tls/server.pem",
        "local.json",
        "private/notes.txt",
    ],
)
def test_what_only_looks_like_a_secret_can_be_read(started, path):
    assert actions(started, "--read", path) == []


@pytest.mark.parametrize("path", [".lintstagedrc.json", "scripts/staged.js", "scripts/push.sh"])
def test_what_runs_at_commit_is_guarded(started, path):
    assert actions(started, path) == ["refuse"]


@pytest.mark.parametrize(
    "command",
    [
        "git push -f origin main",
        "git push origin +HEAD:main",
        "git push --force-with-lease origin main",
        "git push origin :main",
        "git push --force",
        "git push -f origin HEAD",
        "gh pr merge 1 --squash --admin",
        "terraform -chdir=infra destroy",
        "npm run ship",
        "npm publish",
        "npx prisma db push --force-reset",
        "cd api && uv run python manage.py flush --noinput",
        "php artisan migrate:fresh --seed",
    ],
)
def test_a_risky_command_asks(started, command):
    assert actions(started, "--command", command) == ["ask"]


@pytest.mark.parametrize(
    "command",
    [
        "git push",
        "git push origin main",
        "git push -f origin topic",
        "git push -f origin main:topic",
        "git switch -c topic main && git push -f",
        "git push -f --tags",
        "gh pr merge 1",
        "terraform plan -destroy",
        "npm publish --dry-run",
        "uv publish --dry-run",
        "npx prisma migrate dev --name reset",
        "npm test",
        "python api/manage.py test",
        "grep -rn 'terraform destroy' infra",
        "cargo publish",
    ],
)
def test_other_commands_pass(started, command):
    assert actions(started, "--command", command) == []


def test_the_default_branch_is_the_remotes(make_repo):
    repo = make_repo({"a.txt": ""})
    repo.git("update-ref", "refs/remotes/origin/release/next", "HEAD")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/next")
    write_starter(repo)
    assert actions(repo, "--command", "git push -f origin release/next") == ["ask"]
    assert actions(repo, "--command", "git push -f") == []
    assert actions(repo, "--command", "git checkout release/next && git push -f") == ["ask"]


def test_agents_without_an_editing_tool_write_nothing(started):
    roles = yaml.safe_load(started.read("guards.yaml"))["roles"]
    read_only = {name for name, role in roles.items() if role == {"writes": []}}
    assert read_only == {"reviewer", "critic", "planner", "scout", "checker", "verifier", "reader", "mapper"}
    assert actions(started, "--command", "echo x > a.js", role="reviewer") == ["refuse"]


@pytest.mark.parametrize(
    ("co_author", "exit_code"),
    [
        ("Claude Opus <noreply@anthropic.com>", 2),
        ("Devin <1+devin-ai-integration[bot]@users.noreply.github.com>", 2),
        ("Claude Martin <claude@example.com>", 0),
        ("dependabot[bot] <1+dependabot[bot]@users.noreply.github.com>", 0),
    ],
)
def test_an_agents_commit_is_recognised_in_ci(make_repo, co_author, exit_code):
    repo = make_repo({".github/workflows/ci.yml": ""})
    write_starter(repo)
    repo.commit("Guard it")
    repo.commit(f"Change CI\n\nCo-Authored-By: {co_author}", {".github/workflows/ci.yml": "on: push\n"})
    assert repo.guards("check", "--range", "HEAD~1..HEAD").returncode == exit_code


def test_generators_are_found_in_workspaces_settings_and_scripts(make_repo):
    repo = make_repo(
        {
            "web/package.json": json.dumps({"scripts": {"generate-client": "node x.js", "dev": "node y.js"}}),
            "web/pnpm-lock.yaml": "",
            "web/src/client.ts": "// This file is auto-generated by @hey-api/openapi-ts\n",
            "web/src/types.ts": "// This file is auto-generated by exports.py\n",
            "dev/exports.py": "",
            "api/sqlc.yaml": "",
            "scripts/client.sh": "cd web && npx openapi-ts\n",
            "scripts/other.sh": "true\n",
        }
    )
    (via,) = [entry["via"] for entry in write_starter(repo)["owners"] if "generate" in entry.get("why", "")]
    assert via == [
        "pnpm generate-client *",
        "openapi-ts *",
        "dev/exports.py *",
        "*[ /]exports.py *",
        "sqlc generate *",
        "scripts/client.sh *",
        "*[ /]client.sh *",
    ]


@pytest.mark.parametrize(
    ("command", "is_breach"),
    [("make all", False), ("cd tools && bash ./gen.sh", False), ("sh tools/build.sh", True)],
)
def test_with_an_unknown_generator_the_projects_own_task_is_no_breach(make_repo, command, is_breach):
    script = 'echo "// @generated $$" > "$(git rev-parse --show-toplevel)/a.js"\n'
    files = {"tools/build.sh": script, "tools/gen.sh": script, "Makefile": "all:\n\tsh tools/build.sh\n"}
    repo = make_repo({**files, "a.js": "// @generated\n"})
    repo.guards("init")
    repo.commit("Guard it")
    assert Agent(repo).bash(command).ok != is_breach
    assert repo.read("a.js") != "// @generated\n"
    assert bool(repo.breaches()) == is_breach
