"""What really runs: runners, package scripts, make targets and mise tasks."""

import json

import pytest

from guards.core.command_match import matches_whole
from guards.shell.analysis import analyse

SCRIPTS = {
    "fmt": "prettier --write .",
    "fmt:check": "prettier --check .",
    "pregen": "rm -rf gen",
    "gen": "protoc a.proto && echo done > stamp",
    "postgen": "biome format --write gen/a.js",
    "all": "npm run fmt && npm run all",
    "maybe": "grep -q x $FILE && rm uv.lock",
    "test": "vitest run",
}
MAKEFILE = """\
RUFF ?= uv run ruff
OUT := gen
.PHONY: all fmt gen
all: fmt gen ## everything
fmt:
\t@$(RUFF) format \\
\t  src
gen: tools
\t-rm -rf $(OUT) $(shell cat list)
\tfor f in a; do protoc $$f.proto; done
tools:
\tgo install ./tools
uv.lock: pyproject.toml
\techo 1 > $@
ifdef CI
ci:
\trm uv.lock
endif
"""
MISE = """\
[tasks]
lint = "golangci-lint run"
[tasks.fmt]
alias = "f"
depends = ["tidy:*"]
run = ["gofmt -s -w ."]
"""
FILES = {
    "package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS}),
    "packages/web/package.json": json.dumps({"name": "@a/web", "scripts": {"fix": "eslint --fix ."}}),
    "broken/package.json": '{"scripts": ',
    "Makefile": MAKEFILE.replace("\n", "\r\n"),
    "mise.toml": MISE,
    "mise-tasks/tidy/go": "#!/bin/sh\ngo mod tidy\n",
    "gen/a.js": "",
    "uv.lock": "",
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks").resolve()
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return str(folder)


def is_called(pattern, command):
    return any(matches_whole(pattern, list(spelling)) for spelling in command.spellings)


def works_as(pattern, command, root):
    return any(is_called(pattern, each) and not each.writes_nothing for each in analyse(command, root, {}).commands)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("prettier *", "./node_modules/.bin/prettier --write a"),
        ("prettier *", "npx -y prettier@3 --write a"),
        ("npx prettier *", "npx prettier --write a"),
        ("prettier *", "pnpm dlx prettier -w a"),
        ("prettier *", "pnpm --filter web exec prettier -w a"),
        ("prettier *", "yarn prettier -w a"),
        ("prettier *", "bun x prettier -w a"),
        ("biome check *", "bunx @biomejs/biome@1 check --write"),
        ("ruff format *", ".venv/bin/ruff format"),
        ("ruff format *", "uv --quiet run --with x ruff format ."),
        ("ruff format *", "uvx ruff==0.6 format"),
        ("ruff format *", "uv tool run ruff format"),
        ("ruff format *", "poetry run python3.12 -m ruff format ."),
        ("ruff format *", "mise exec -- ruff format"),
        ("gofumpt *", "go run mvdan.cc/gofumpt@latest -w ."),
        ("ruff format *", "ruff -q format ."),
        ("cargo fmt *", "cargo +nightly fmt --all"),
        ("ruff check --fix *", "uv run ruff check src --fix"),
        ("eslint --fix *", "npx eslint src --ext .ts --fix"),
        ("npm *", "npm audit fix"),
        ("pg_dump *", "pg_dump -h db -f schema.sql"),
        ("uv *", "uv run pytest"),
        ("uv *", "python -m uv lock"),
        ("./scripts/gen.sh", "bash scripts/gen.sh"),
        ("python scripts/gen.py *", "uv run python3 ./scripts/gen.py --all"),
        ("prettier *", "npm run fmt"),
        ("prettier *", "cd gen && pnpm fmt"),
        ("prettier *", "bun run all"),
        ("npm run fmt", "npm run --silent all"),
        ("vitest run --update", "npm test -- --update"),
        ("biome format *", "npm run gen"),
        ("eslint --fix *", "pnpm --filter @a/web fix"),
        ("eslint --fix *", "npm run fix -w packages/web"),
        ("eslint --fix *", "yarn workspace @a/web fix"),
        ("eslint --fix *", "npm --prefix packages/web run fix"),
        ("ruff format src", "make"),
        ("black format src", "make fmt RUFF=black"),
        ("make gen", "cd gen && make -j 4 -C .. all"),
        ("go install *", "make gen"),
        ("protoc a.proto", "make gen"),
        ("gofmt *", "mise run fmt"),
        ("go mod tidy", "mise f"),
        ("gofmt *", "mise run lint ::: fmt"),
    ],
)
def test_it_goes_by(root, pattern, command):
    assert works_as(pattern, command, root)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("uv *", "uv run sed -i s/a/b/ uv.lock"),
        ("uv *", "uv --version"),
        ("uv *", "uv lock --check"),
        ("npm *", "npm install --dry-run"),
        ("uv *", "uv lock -h"),
        ("npm *", "npm ls"),
        ("npm *", "npm --silent ls"),
        ("npm *", "npm audit --json"),
        ("npm *", "npm run"),
        ("npm *", "npm run fmt:check"),
        ("prettier *", "npm run fmt:check"),
        ("prettier *", "npx prettier -l ."),
        ("ruff *", "python -m ruff format --diff"),
        ("ruff *", "./ruff-like format"),
        ("gofmt *", "gofmt -l -s ."),
        ("go *", "go mod tidy -diff"),
        ("make *", "make -n gen"),
        ("protoc *", "make -n gen"),
        ("protoc *", "make fmt"),
        ("biome *", "npm run gen --ignore-scripts"),
        ("prettier *", "cd broken && npm run missing"),
        ("prettier *", "echo npx prettier -w ."),
    ],
)
def test_it_does_no_work_as(root, pattern, command):
    assert not works_as(pattern, command, root)


@pytest.mark.parametrize(
    "command",
    [
        "uv run sed -i s/a/b/ uv.lock",
        "uv run bash -c 'rm uv.lock'",
        "uv run env A=1 rm uv.lock",
        """uv run python -c 'open("uv.lock", "w")'""",
    ],
)
def test_a_runner_does_not_lend_its_name_to_a_visible_write(root, command):
    [write] = analyse(command, root, {}).writes
    assert not is_called("uv *", write.by)


@pytest.mark.parametrize(("command", "paths"), [("npm run gen", ["gen", "stamp"]), ("make gen", ["gen"])])
def test_certain_writes_of_a_task_go_by_the_tasks_name(root, command, paths):
    writes = analyse(command, root, {}).writes
    assert [write.path for write in writes] == [f"{root}/{path}" for path in paths]
    assert all(is_called(command, write.by) for write in writes)


def test_a_redirection_in_a_task_is_not_its_neighbours_work(root):
    assert not is_called("protoc *", analyse("npm run gen", root, {}).writes[-1].by)


@pytest.mark.parametrize("command", ["npm run maybe", "npm run fmt", "make uv.lock", "make ci", "mise run fmt"])
def test_uncertain_writes_of_a_task_are_left_to_the_after_check(root, command):
    effects = analyse(command, root, {})
    assert effects.writes == []
    assert effects.opaque


def test_builtins_are_commands_too(root):
    commands = analyse("cd gen; export A; eval true", root, {}).commands
    assert [each.argv[0] for each in commands] == ["cd", "export", "eval", "true"]
