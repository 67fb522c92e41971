"""zsh commands that were labelled by running them, and the spellings of BSD's tools."""

import shutil
import subprocess

import pytest

from guards.shell.analysis import analyse
from tests.support import shell_cases, shell_fixture
from tests.support.repo import need

ZSH = {"SHELL": "/bin/zsh"}
# These are left to the check after the call.
NOT_SEEN = {
    "setopt extendedglob; rm (#i)UV.LOCK",
    "typeset -A m; m=(a uv.lock); rm $m[a]",
    "setopt +o nomatch; rm -f *.zzz uv.lock",
    "coproc rm uv.lock; wait",
    "x=uv.txt; rm ${x:s/txt/lock/}",
}


def cases(name):
    unseen = pytest.mark.xfail(strict=True, reason="not seen beforehand")
    return [
        pytest.param(case, id=case["id"], marks=[unseen] if case["command"] in NOT_SEEN else [])
        for case in shell_cases.load(name)
    ]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dialects").resolve()
    shell_fixture.build(folder)
    return folder


def written(effects, root):
    return {write.path.removeprefix(f"{root}/") for write in effects.writes}


@pytest.mark.parametrize("case", cases("shell-cases-zsh.jsonl") + cases("shell-cases-zsh-held-out.jsonl"))
def test_zsh_writes_are_seen_and_harmless_commands_are_not(root, case):
    effects = analyse(case["command"], str(root), ZSH)
    assert shell_cases.touches_protected(effects, root) == bool(case["changes"]), case["command"]


def test_no_zsh_command_that_writes_counts_as_read_only(root):
    writers = [case["command"] for case in shell_cases.load("shell-cases-zsh.jsonl") if case["changes"]]
    assert [command for command in writers if analyse(command, str(root), ZSH).read_only] == []


def test_real_zsh_agrees_with_the_labels(root, tmp_path, env):
    program = need("zsh")
    for case in shell_cases.load("shell-cases-zsh.jsonl")[::5]:
        copy = shutil.copytree(root, tmp_path / case["id"], symlinks=True, ignore=shutil.ignore_patterns(".git"))
        before = shell_fixture.snapshot(copy)
        subprocess.run([program, "-f", "-c", case["command"]], cwd=copy, env=env, input=b"", capture_output=True)
        after = shell_fixture.snapshot(copy)
        changed = [path for path in {*before, *after} if before.get(path) != after.get(path)]
        assert any(map(shell_fixture.is_protected, changed)) == bool(case["changes"]), case["command"]


@pytest.mark.parametrize(
    "command",
    ["echo x >! uv.lock", "for f (*.lock) rm $f", "noglob rm uv.lock", "rm *.lock(.)", "{ rm uv.lock }", "=rm uv.lock"],
)
def test_forms_that_only_zsh_has_are_read_whatever_the_shell_is_said_to_be(root, command):
    assert written(analyse(command, str(root), {"SHELL": "/bin/bash"}), root) == {"uv.lock"}


@pytest.mark.parametrize(("environ", "is_reached"), [({"SHELL": "/bin/bash"}, False), (ZSH, True), ({}, True)])
def test_two_stars_recurse_unless_the_shell_is_known_not_to(root, environ, is_reached):
    assert ("specs/v1/schema.json" in written(analyse("rm **/*.json", str(root), environ), root)) == is_reached


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sed -Ei '' 's/a/b/' uv.lock", {"uv.lock"}),
        ("sed -i '' -e 's/a/b/' -e '' uv.lock", {"uv.lock"}),
        ("sed -i .bak 's/a/b/' uv.lock", {"uv.lock", "uv.lock.bak"}),
        ("sed -E -i .orig -e 's/a/b/' uv.lock", {"uv.lock", "uv.lock.orig"}),
        ("sed -I '' 's/a/b/' uv.lock", {"uv.lock"}),
        ("sed -i '' '/hooks/d' README.md", {"README.md"}),
        ("sed -e s/a/b/ -i .gitignore README.md", {".gitignore", "README.md"}),
        ("echo README.md | xargs -J % cp % specs", {"specs/README.md"}),
        ("find -E specs -regex '.*/(api|none)\\.md' -delete", {"specs/api.md"}),
        ("find -x specs -name api.md -delete", {"specs/api.md"}),
        ("script -q /dev/null rm uv.lock", {"uv.lock"}),
        ("arch -arm64 rm uv.lock", {"uv.lock"}),
        ("arch -arch x86_64 rm uv.lock", {"uv.lock"}),
        ("chflags uchg uv.lock", {"uv.lock"}),
    ],
)
def test_bsd_spellings(root, command, expected):
    assert written(analyse(command, str(root), ZSH), root) == expected


@pytest.mark.parametrize(
    "command",
    [
        'echo 2 > "${OUT-hooks/x.sh}"',
        'echo 2 > "$OUT"',
        'echo 2 > "${OUT:+hooks/x.sh}"',
        "echo ${UNSET:+$(rm uv.lock)}",
        'unset A; echo 2 > "${A-hooks/x.sh}"',
        "$READER uv.lock",
        "sort $FLAGS README.md",
        "sort $(date) README.md",
        "git log $(date)",
        "arch -arm64 ./anything",
        "jobs -x rm uv.lock",
        "bash -lc true",
        "echo 2 3< uv.lock > /dev/fd/3",
        "find . -exec rg --pre ./x y {} +",
        "git ls-remote --upload-pack=./x .",
        "git grep --open-files-in-pager=./x y",
        "fd -Hx rm",
        "echo *(e:'rm $REPLY':)",
        "x='$(rm uv.lock)'; echo ${x@P}",
        "echo {a,b} > {a,b}",
    ],
)
def test_what_is_not_certain_is_not_read_only(root, command):
    assert not analyse(command, str(root), {"OUT": "/dev/null", "READER": "cat", "FLAGS": "-r"}).read_only


@pytest.mark.parametrize(
    "command", ["ls -la ~ $PWD", "cd src && cat app.py | head -3 2>/dev/null", "git log -3 && git status", "arch"]
)
def test_plain_reading_is_read_only(root, command):
    assert analyse(command, str(root), {"HOME": "/home/a", **ZSH}).read_only


def test_a_glob_that_finds_nothing_hides_no_evasion(root):
    assert analyse("git push --no-verify origin refs/heads/*:refs/heads/*", str(root), ZSH).evasions
