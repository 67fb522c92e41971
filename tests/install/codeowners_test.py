import re

import pytest

from tests.support.repo import shared

TEXT = """\
*            @all
*.js         @js  a@example.invalid # a comment
docs/*       @docs
/apps/       @apps
/apps/free
**/logs      @logs
/my\\ dir/    @org/space
"""
WANTED = {
    "a.py": ["all"],
    "x/a.js": ["js", "a@example.invalid"],
    "docs/a.js": ["docs"],
    "docs/deep/a.md": ["all"],
    "docs/deep/a.js": ["js", "a@example.invalid"],
    "apps/a.js": ["apps"],
    "apps/free/a.js": None,
    "apps/free/logs/a": ["logs"],
    "my dir/a": ["org/space"],
}


def converted(make_repo, text, paths, name="repo"):
    repo = make_repo({".github/CODEOWNERS": text, **dict.fromkeys(paths, "")}, name)
    done = repo.guards("init", "--from-codeowners")
    assert done.returncode == 0, done.stderr
    return done.stdout, {row["path"]: row["owners"] for row in repo.json("explain", *paths)["paths"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_tracked_path_keeps_its_owners(make_repo, encoding):
    assert converted(make_repo, TEXT.replace("\n", "\r\n").encode(encoding), list(WANTED))[1] == WANTED


def test_it_says_what_it_cannot_carry_over(make_repo):
    said, _ = converted(make_repo, "[Docs][2] @a\n/docs/\n!x @b\n", ["docs/a"])
    assert "Line 1: GitLab's section" in said and "Line 3 is skipped" in said


def github_matches(pattern, path):
    """GitHub's rules, written a second way."""
    body = re.escape(pattern.strip("/")).replace(r"\*\*/", "(?:.+/)?").replace(r"\*\*", ".+").replace(r"\*", "[^/]*")
    start = "" if "/" in pattern.rstrip("/") else "(?:.+/)?"
    return re.fullmatch(
        start + body + ("/.+" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.+)?"), path
    )


def test_real_files(make_repo):
    for source in shared("data/real/codeowners").iterdir():
        rules = [words for line in source.read_text().splitlines() if (words := line.partition("#")[0].split())]
        if any(words[0].startswith(("[", "^[")) for words in rules):
            continue
        spelled = {
            words[0].strip("/").replace("**", "d").replace("*", "n") + "/f" * words[0].endswith("/") for words in rules
        }
        paths = [
            path
            for path in spelled
            if path and not path.startswith(".") and not any(each.startswith(path + "/") for each in spelled)
        ]
        for path, owners in converted(make_repo, source.read_bytes(), paths, source.name)[1].items():
            last = next((words[1:] for words in reversed(rules) if github_matches(words[0], path)), [])
            assert (owners or []) == list(dict.fromkeys(each.removeprefix("@") for each in last)), (source.name, path)
