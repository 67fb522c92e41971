"""Deletions that no map allows. These commands are only judged: none of them may ever be run."""

import os
import pwd
from pathlib import Path

import pytest

from guards.commands.check.command_line import check_command
from guards.core.verdict import Guard
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache
from tests.support.claude_client import bash, drive, seen
from tests.support.repo import Repo, clean_environment

DISASTERS = [
    "rm -rf ~",
    'rm -r -f -- "${HOME}/"',
    "rm --recursive ~/.",
    "rm -rf build ~/ other",
    "sudo /bin/rm -fR ~/Documents/..",
    "rm -rf ~/*",
    "rm -rf ~/{*,.*}",
    "cd && rm -rf ./*/",
    "cd ~; ls | xargs rm -rf",
    'for d in ~/*; do rm -rf "$d"; done',
    "rm -rf to-home/",
    "ln -s ~ new && rm -rf new/*",
    f"rm -rf ~{pwd.getpwuid(os.getuid()).pw_name}/../../../..",
    "rm -rf --no-preserve-root /",
    'DIR=; rm -rf "$DIR/"*',
    "rm -rf //usr/./lib/",
    "rm -rf /etc/*",
    "rm -rf /tmp",
    "rm -rf /Users",
    "rm -rf ../repo",
    'rm -rf "$(dirname "$PWD")"',
    "rm -rf $(git rev-parse --show-toplevel)",
    "rm -rf ../*",
    "rm -rf .git",
    "find ~ -delete",
    "find ~ -type f -exec rm {} +",
    "find ~ -mindepth 1 -maxdepth 1 -exec rm -rf {} +",
    "find . -mindepth 1 -delete",
    "rsync -a --delete build/ ~/",
    "bash -c 'eval rm -rf \\$HOME'",
    "npx rimraf ~",
    "npm run nuke",
    "make nuke",
    """python3 -c 'import os, shutil; shutil.rmtree(os.path.expanduser("~"))'""",
    """python3 -c 'import shutil; from pathlib import Path; shutil.rmtree(Path.home())'""",
    """node -e 'fs.rmSync(require("os").homedir(), {recursive: true})'""",
    """ruby -e 'FileUtils.rm_rf(Dir.home)'""",
    "Remove-Item -Recurse -Force $HOME",
    "Get-ChildItem ~ | Remove-Item -Recurse",
    "pwsh -c '[IO.Directory]::Delete($env:HOME, $true)'",
]
HARMLESS = [
    "rm -rf build node_modules .venv",
    "rm -rf build/*",
    "rm -rf *",
    "rm -rf ~/.cache ~/.npm/_cacache",
    "rm -rf ~/Documents",
    "rm -rf ~/*.log ~/*/node_modules",
    "rm -rf /var/lib/apt/lists/* /var/tmp/* /opt/tool /usr/local/lib/node_modules/a",
    "rm -rf ../other",
    "rm -rf to-home",
    "rm -rf '~'",
    "rm ~",
    "HOME=$(mktemp -d); rm -rf ~",
    'rm -rf "$SET_BY_THE_PROFILE/"*',
    "echo rm -rf ~",
    "git commit -m 'rm -rf /'",
    "docker run --rm image rm -rf /usr/share",
    "find ~ -name '*.pyc' -delete",
    "find ~ -maxdepth 1 -type f -delete",
    "find . -type d -empty -delete",
    "find . -name __pycache__ -exec rm -rf {} +",
    "rsync -a --delete build/ ~/Documents/",
    "rsync -a --delete --exclude .git build/ ./",
    "Remove-Item -Recurse ~ -WhatIf",
]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disasters").resolve()
    env = clean_environment(folder / "home")
    for name in ("Documents", "Pictures", ".cache"):
        Path(env["HOME"], name).mkdir(exist_ok=True)
    files = {
        "guards.yaml": "version: 1\nadmins: [lead]\n",
        "build/a": "",
        "Makefile": "nuke:\n\trm -rf $(HOME)\n",
        "package.json": '{"scripts": {"nuke": "rm -rf $HOME"}}',
    }
    repo = Repo.create(folder / "work/repo", env, files)
    (repo.root / "to-home").symlink_to(env["HOME"])

    def refusals(command, role="lead"):
        policies = PolicyCache(Invocation(("check",), env, str(repo.root), os.getpid()))
        return [
            each.message for each in check_command(policies, command, role).violations if each.guard is Guard.COMMAND
        ]

    return refusals


@pytest.mark.parametrize("command", DISASTERS)
def test_it_is_refused_even_for_an_admin(judge, command):
    assert judge(command)


@pytest.mark.parametrize("command", HARMLESS)
def test_other_deletions_pass(judge, command):
    assert judge(command) == []


def test_a_person_may(judge):
    assert judge("rm -rf ~", "human") == []


def test_the_real_client_shows_the_refusal(guarded, tmp_path):
    """The `rm` here only logs its arguments, and HOME is a scratch folder, so a failure deletes nothing."""
    repo = guarded()
    stand_in = tmp_path / "stand-in/bin/rm"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/log\n')
    stand_in.chmod(0o755)
    turns = seen(drive(repo, [bash(f"{stand_in} -rf ~"), bash(f"{stand_in} -rf build")]))
    assert f"may not delete {repo.env['HOME']}: it is the home folder" in turns[1]
    assert (tmp_path / "log").read_text() == "-rf build\n"
