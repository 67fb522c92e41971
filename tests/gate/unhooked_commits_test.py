"""A script's commit that skips the hooks is noticed afterwards, whatever git's settings are."""

import pytest

from tests.gate.history import must, ok
from tests.support.agent import Agent
from tests.support.repo import FILES, MAP, Repo, newer_git

SLY_COMMIT = "echo sly > hooks/x.sh; git -c core.hooksPath=/dev/null commit -qam Sly"


@pytest.mark.parametrize("ref_format", ["files", "reftable"])
def test_with_reflogs_switched_off(tmp_path, env, ref_format):
    env = {**newer_git(env), "GIT_DEFAULT_REF_FORMAT": ref_format}
    must(Repo(tmp_path, env), "git config --global core.logAllRefUpdates false")
    repo = Repo.create(tmp_path / "repo", env, {**FILES, "guards.yaml": MAP})
    colleague = repo.with_remote()
    repo.guards("install")
    colleague.commit("Theirs", {"hooks/y.sh": "2\n"})
    colleague.git("push", "-q")
    ok(Agent(repo).script("git pull -q"))
    assert Agent(repo).script(f"unset CLAUDECODE CLAUDE_CODE_SESSION_ID; {SLY_COMMIT}").reported
    assert repo.breaches() == {"hooks/x.sh": "main"}


@pytest.mark.parametrize(
    "setup",
    [
        "git config core.logAllRefUpdates false; rm -r .git/logs",
        "git config log.date relative; git config log.showSignature true; git config color.ui always",
        "git config diff.renames copies; git config diff.relative true; git config status.showUntrackedFiles no",
    ],
)
def test_with_other_settings(repo, main, setup):
    must(repo, setup)
    assert main.script(SLY_COMMIT).reported


def test_with_a_reflog_label_of_its_own(repo, main):
    assert main.script(f"export GIT_REFLOG_ACTION=release; {SLY_COMMIT}").reported


def test_it_cannot_be_pushed(repo, main):
    repo.with_remote()
    assert main.script(SLY_COMMIT).reported
    call = main.bash("git push")
    assert not call.ok
    assert "hooks/x.sh" in call.text
    ok(main.bash("guards restore"))
    ok(main.bash("git commit -qam Restore && git push"))
