"""What `init` writes passes the default settings of real formatters and linters."""

from tests.support.repo import TOOLS, need

FILES = {"package-lock.json": "{}\n", "Cargo.toml": "", "a.test.ts": "", "a.test.tsx": "", "[x]/CLAUDE.md": ""}
WRITTEN = ["guards.yaml", ".github/workflows/guards.yml"]


def test_generated_files_pass_the_linters(make_repo):
    repo = make_repo(FILES)
    assert repo.guards("init", "--ci", "github", "--rules", "all").returncode == 0
    for program, *arguments in (
        (TOOLS / "linters/node_modules/.bin/prettier", "--check", *WRITTEN, "rules"),
        (TOOLS / "linters/node_modules/.bin/markdownlint", "rules"),
        ("yamllint", "--strict", *WRITTEN),
    ):
        done = repo.run(need(str(program)), *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
