"""Settings files, laid out in the ways that real projects lay them out."""

import json

import pytest
import yaml

from tests.install.codeowners_test import converted, github_matches
from tests.install.install_test import round_trip
from tests.support.repo import MAP

COMMAND = 'node --no-warnings "${CLAUDE_PROJECT_DIR:-.}/.claude/scripts/on stop.ts"'
SETTINGS = {
    "$schema": "https://example.com/settings.json",
    "permissions": {"allow": ["Bash(npm run *)"], "deny": []},
    "hooks": {
        "PreToolUse": [
            {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "first", "timeout": 5}]},
            {"matcher": "Bash", "hooks": [{"type": "prompt", "prompt": "Is it safe? {yes}"}]},
        ],
        "Stop": [{"hooks": [{"type": "command", "command": COMMAND}]}],
        "Notification": [],
    },
    "env": {"GREETING": "grüß dich"},
}
PRE_COMMIT = {
    "flush": "repos:\n- repo: meta\n  hooks:\n  - id: identity\n",
    "wide dashes": "repos:\n-   repo: meta\n    hooks:\n    -   id: identity\n",
    "keys around": "---\nci:\n  skip: [a]\n\nrepos:\n  # why\n  - repo: meta\n    hooks: [{id: a}]\n\nfail_fast: true",
    "anchors": "exclude: &x |\n  (?x)^a$\nrepos:\n  - repo: meta\n    hooks:\n      - {id: a, exclude: *x}\n",
    "windows": "repos:\r\n  - repo: meta\r\n    hooks:\r\n      - id: a\r\n",
}
CODEOWNERS = [
    ("*", "org/all"),
    ("package.json", "org/deps"),
    ("/tools/ci", "org/ci"),
    ("tools/*.sh", "org/shell"),
    ("/src/**/api/", "org/api"),
    ("src/plugin-*", "org/plugins"),
    ("cmake/", "org/build"),
    ("/docs/**", "org/docs"),
]


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_install_keeps_every_setting_and_puts_its_hooks_last(make_repo, indent):
    text = json.dumps(SETTINGS, indent=indent, ensure_ascii=False)
    repo = make_repo({"guards.yaml": MAP, ".claude/settings.json": text})
    new = json.loads(round_trip(repo, "--shared")[".claude/settings.json"])
    assert {**new, "hooks": SETTINGS["hooks"]} == SETTINGS
    assert len(new["hooks"]["PreToolUse"]) > len(SETTINGS["hooks"]["PreToolUse"])
    for event, items in SETTINGS["hooks"].items():
        assert new["hooks"][event][: len(items)] == items


@pytest.mark.parametrize("layout", PRE_COMMIT)
def test_install_adds_one_repo_to_pre_commits_settings(make_repo, layout):
    repo = make_repo({"guards.yaml": MAP, ".pre-commit-config.yaml": PRE_COMMIT[layout].encode()})
    new = yaml.safe_load(round_trip(repo, "--shared")[".pre-commit-config.yaml"])
    assert new["repos"].pop(0)["hooks"][0]["id"] == "guards"
    assert new == yaml.safe_load(PRE_COMMIT[layout])


def test_the_starter_guards_a_script_that_a_hook_names_after_a_variable(make_repo):
    scripts = [".claude/scripts/on stop.ts", ".claude/scripts/unused.ts"]
    repo = make_repo({".claude/settings.json": json.dumps(SETTINGS), **dict.fromkeys(scripts, "")})
    repo.guards("init")
    assert [each["path"] for each in repo.json("check", *scripts, "--role", "main")["violations"]] == scripts[:1]


def test_codeowners_with_aligned_columns_and_overlapping_rules(make_repo):
    text = "".join(f"# Section\n\n{pattern:20}\t@{owner}  @{owner}\n" for pattern, owner in CODEOWNERS)
    paths = """
        a.c web/package.json tools/ci/run.sh tools/a.sh tools/x/a.sh src/api/a src/x/y/api/a src/plugin-a/api/a
        lib/cmake/a docs/cmake/a
    """.split()
    wanted = {path: [next(owner for rule, owner in CODEOWNERS[::-1] if github_matches(rule, path))] for path in paths}
    assert converted(make_repo, text, paths)[1] == wanted
