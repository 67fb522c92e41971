"""Rule files with the front matter and the encodings that people really save."""

from tests.map.rule_files_test import bound

# Each file, with its front matter and the patterns that it spells.
RULES = {
    ".claude/rules/list.md": ("paths:\n  - \"src/**/*.ts\"\n  - 'lib/**'", ["src/**/*.ts", "lib/**"]),
    ".claude/rules/bare.md": ("created: 2026-01-01\npaths: src/**/*.{ts,tsx}", ["src/**/*.{ts,tsx}"]),
    ".cursor/rules/star.mdc": ("description: Use when: always\nglobs: **/*.ts,**/*.md", ["**/*.ts", "**/*.md"]),
    ".github/instructions/two.instructions.md": ("applyTo: '**/*.ts, **/*.json'", ["**/*.ts", "**/*.json"]),
}


def saved_on_windows(head):
    return f"---\n{head}\n---\n\n# Rule\n\n---\nText.\n".replace("\n", "\r\n").encode("utf-8-sig")


def test_they_bind_the_patterns_that_they_spell(make_repo):
    files = {f"rules/{path.rpartition('/')[2]}": rule for path, rule in RULES.items()}
    repo = make_repo({"guards.yaml": "version: 1", **{path: saved_on_windows(rule[0]) for path, rule in files.items()}})
    found = {row["file"]: row["paths"] for row in repo.json("docs", "list")["documents"]}
    assert found == {path: patterns for path, (_, patterns) in files.items()}


def test_in_a_package_they_stay_in_it(make_repo):
    files = {f"web/{path}": saved_on_windows(head) for path, (head, _) in RULES.items()}
    _, found = bound(make_repo, files, ["web/src/a.ts", "api/src/a.ts"])
    assert sorted(found["web/src/a.ts"]) == ["bare", "list", "star", "two"]
    assert found["api/src/a.ts"] == []
