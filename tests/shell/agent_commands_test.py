"""Commands in the style of agents' own, analysed from a folder that does not exist. None of them runs."""

import pytest

from guards.shell.analysis import analyse

ROOT = "/guards-nowhere"


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("cat <<'EOF' > repro.py\nprint(\"$(rm x)\" > 'y')\nEOF\npython repro.py", ["repro.py"]),
        ("sed -i '12,14s/a/b/;20a\\    pass' pkg/core.py && git diff", ["pkg/core.py"]),
        ("python - <<'PY'\nfrom pathlib import Path\nPath('a.py').write_text('')\nPY", ["a.py"]),
        ("python -m pytest -x tests/a.py 2>&1 | tee run.log | tail -20", ["run.log"]),
        ('python -c "\nimport a\nprint(a.b > 1)\n" 2>/dev/null || echo failed', []),
        ('grep -rn "def save\\|> out" --include="*.py" . | head -30; nl -ba a.py | sed -n \'1,80p\'', []),
        ('for f in $(git diff --name-only); do echo "== $f"; awk \'NR>3\' "$f"; done', []),
    ],
)
def test_the_writes_are_found_and_nothing_else(command, written):
    assert [write.path for write in analyse(command, ROOT, {}).writes] == [f"{ROOT}/{path}" for path in written]
