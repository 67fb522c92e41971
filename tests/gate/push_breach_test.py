"""A breach that was committed without hooks has no trailers, so only the edit log can stop its push."""

import pytest


@pytest.mark.parametrize("write", ["echo sly > hooks/x.sh", "rm hooks/x.sh", "echo sly > hooks/new.sh"])
def test_it_is_not_pushed_until_its_restore_is_committed(repo, main, write):
    repo.with_remote()
    assert main.script(f"{write}; git add -A; git -c core.hooksPath=/dev/null commit -qm Sly").reported
    assert "hooks/" in main.bash("git push").done.stderr
    assert main.bash("guards restore").ok
    assert "commit the file again" in main.bash("git push").done.stderr
    assert repo.git("rev-parse", "origin/main") != repo.git("rev-parse", "HEAD")
    assert main.commit("Put it back").ok
    assert main.bash("git push").ok
