import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guards.core.patterns import Patterns
from guards.core.trailers import format_lines, parse
from tests.support.repo import Repo, clean_environment

NAMES = ["a", "b", "ab", "a.md", ".x"]
PATHS = [f"{one}/{two}/{three}" for one in NAMES for two in NAMES[:3] for three in NAMES]
segments = st.sampled_from([*NAMES, "*", "**", "a*", "*.md", "?", "[ab]", "[!a]*"])
gitignore_patterns = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "/"]),
    st.lists(segments, min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("patterns")
    return Repo.create(folder / "repo", clean_environment(folder / "home"))


@settings(max_examples=300)
@given(gitignore_patterns)
def test_a_pattern_matches_what_git_ignores(scratch, pattern):
    scratch.write(".gitignore", pattern)
    ignored = subprocess.run(
        ["git", "check-ignore", *PATHS], cwd=scratch.root, env=scratch.env, capture_output=True, text=True
    )
    assert [path for path in PATHS if Patterns([pattern]).matches(path)] == ignored.stdout.split()


@pytest.mark.parametrize(
    ("patterns", "yes", "no"),
    [
        (["hooks/"], "a/hooks/x", "myhooks/x"),
        (["./hooks/"], "hooks/x", "a/hooks/x"),
        (["*.{md,txt}"], "d/a.txt", "a.py"),
        (["/a/", "!/a/b/"], "a/c", "a/b/c"),
        (["/a/", "!/a/b/", "/a/b/c"], "a/b/c", "a/b/d"),
        (["app/[id]/page.tsx"], "app/[id]/page.tsx", "app/x/page.tsx"),
        (["caf\u00e9/"], "cafe\u0301/x", "cafe/x"),
    ],
)
def test_additions_to_gitignore(patterns, yes, no):
    assert Patterns(patterns).matches(yes)
    assert not Patterns(patterns).matches(no)


@given(st.text(min_size=1), st.text(min_size=1), st.text(min_size=1))
def test_any_name_survives_a_trailer(role, writer, path):
    lines = format_lines(role, {path: [writer]})
    read = parse("Subject\n\n" + "\n".join(lines))
    assert (read.role, read.writers(path)) == (role, [writer])
    assert all(line.isprintable() for line in lines)
