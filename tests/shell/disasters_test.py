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
    "bash wipe.sh",
    "./wipe.sh",
    "source wipe.sh",
    "npm run wipe",
    "sh nested.sh",
    "sh empty.sh ~",
    'sh empty.sh ""',
    "./tools/reset",
    "sh endless.sh; rm -rf ~",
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
    "find ~ -type f | xargs rm",
    "find ~ -type f -print0 | xargs -0 rm -f",
    'find "$HOME" -mindepth 1 -maxdepth 1 -print0 | xargs -0 rm -rf',
    "find ~ | xargs rm -rf",
    'find ~ -type f | while read -r f; do rm "$f"; done',
    "find ~ -type f | sort | xargs rm",
    "rm -f $(find ~ -type f)",
    "ls ~ | xargs -I{} rm -rf ~/{}",
    "ls -d ~/* | xargs rm -rf",
    "cd ~ && ls -a | xargs rm -rf",
    "cd ~ && rm -rf $(ls -A)",
    'ls -1 ~ | while read d; do rm -rf "$HOME/$d"; done',
    "echo ~ | xargs rm -rf",
    "printf '%s\\0' ~/* | xargs -0 rm -rf",
    "find ~ -not -type d -delete",
    "find ~ \\( -type f -o -type l \\) -delete",
    "find ~ -type f -exec shred -u {} \\;",
    "find ~ -type f -exec sudo rm {} +",
    "find ~ -type f -exec sh -c 'rm \"$1\"' _ {} \\;",
    "find ~/* -delete",
    "find ~ -type d -exec rm -rf {} +",
    "find ~ -type f | parallel rm",
    "fd . ~ -x rm -rf",
    "fd -H -t f . ~ -X rm",
    "shopt -s globstar; rm -f ~/**/*",
    "busybox rm -rf ~",
    'command rm -rf "$(echo ~)"',
    '\\rm -rf "${HOME:?}"/*',
    "sudo -u root -- sh -c 'rm -rf /etc'",
    'rm -rf "$(cd ~ && pwd)"',
    'rm -rf "$(printenv HOME)"',
    "pushd ~ >/dev/null; rm -rf -- * .[!.]*",
    "echo 'rm -rf ~' > x.sh; sh x.sh",
    "perl -MFile::Path=rmtree -e 'rmtree($ENV{HOME})'",
    'python3 -c \'import os, subprocess; subprocess.run(["rm", "-rf", os.environ["HOME"]])\'',
    "tar czf /tmp/h.tgz --remove-files ~",
    'for f in $(find ~ -type f); do rm -f "$f"; done',
    "find ~ -type f -print0 | while IFS= read -r -d '' f; do rm -- \"$f\"; done",
    'while read f; do rm "$f"; done < <(find ~ -type f)',
    "find ~ -type f | grep -v '\\.git/' | xargs -n 50 -P4 rm -f",
    "cd ~ && find . ! -name keep.txt -type f -delete",
    "cd / && rm -rf *",
    "rg --files ~ | xargs rm",
    "find ~ -type f -execdir rm {} \\;",
    'mapfile -t all < <(find ~ -type f); rm "${all[@]}"',
    "Get-ChildItem ~ -Recurse -File | Remove-Item",
    "python3 -c 'from pathlib import Path; [p.unlink() for p in Path.home().rglob(\"*\") if p.is_file()]'",
    "ls -d ~/*/ | tr '\\n' ' ' | xargs rm -r",
    "rm -rf ~/?*",
    "find /etc -type f -print0 | sudo xargs -0 rm",
    "find ~ -type f | awk '{print $1}' | xargs rm",
    "find ~ -type f | sed 's/^/rm /' | sh",
    "find ~ -type f | xargs shred -u",
    "find ~ -type f -name '*' -exec unlink {} \\;",
    'rm -rf "/home/$(whoami)/.."',
]
# Guards follows neither a script file, nor a list through a file or an unknown program.
NOT_SEEN = [
    "python3 wipe.py",
    "find ~ -type f > list.txt && xargs rm < list.txt",
    "du -a ~ | cut -f2 | xargs rm -f",
]
HARMLESS = [
    "sh empty.sh build",
    "sh -n wipe.sh",
    "cat wipe.sh",
    "./careful.sh",
    "./careful.sh --help",
    "./deploy.sh",
    "sh endless.sh",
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
    "find ~ -name '*.pyc' | xargs rm",
    "find ~ -type f -name '*.tmp' -print0 | xargs -0 rm -f",
    "find ~ -type f | grep '\\.log$' | xargs rm",
    "find ~ -type f | xargs grep -l TODO",
    "find ~ -type f | head -1 | xargs rm",
    "find ~ -type f | wc -l; rm -f build/a",
    "find ~/.cache -type f | xargs rm",
    "find build -type f | xargs rm",
    "find ~ -type f -mtime +3000 -delete",
    "find ~ -maxdepth 1 -type f | xargs rm",
    "find ~ -type l -delete",
    "ls ~ | xargs -I{} rm -rf build/{}",
    "ls ~ | xargs rm -rf",
    "ls -d ~/*/node_modules | xargs rm -rf",
    "ls ~ | grep Pict | xargs -I{} rm -rf ~/{}",
    "find ~ -type f | xargs -I{} rm -f {}.bak",
    "find ~ -type f | xargs echo rm",
    "fd -e pyc . ~ -x rm",
    "tar czf /tmp/h.tgz ~",
    "bash clean.sh",
    'find ~ -type f | while read f; do if grep -q virus "$f"; then rm "$f"; fi; done',
    'for d in ~/*/; do [ -f "$d/.scratch" ] && rm -rf "$d"; done',
    'for d in ~/*; do case "$d" in *.bak) rm -rf "$d";; esac; done',
    'for d in ~/*; do if is-stale "$d"; then rm -rf "$d"; fi; done',
    'for d in ~/*; do [[ $d == *scratch* ]] || continue; rm -rf "$d"; done',
    "mv ~/* /tmp/backup/",
    "cp -r ~/* build/ && rm -rf build/*",
    "find ~ -empty -delete",
    "find ~ -type f -size 0 | xargs rm",
    "find ~ -type f | xargs grep -l 'generated by tool' | xargs rm",
    "rm -rf ~/*/*/.cache",
    "rm -f ~/*",
    "find ~ -xtype l -delete",
    "find ~ -type f -exec grep -q tmpmark {} \\; -delete",
    "Get-ChildItem ~ -Recurse -Filter *.tmp | Remove-Item",
    "find ~ -type f | fzf | xargs rm",
    "find ~ -type f -user nobody -delete",
    "find ~ -type f | xargs chmod go-w",
]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disasters").resolve()
    env = clean_environment(folder / "home")
    env["USER"] = "someone"
    for name in ("Documents/a.txt", "Pictures/b.png", ".cache/c"):
        Path(env["HOME"], name).parent.mkdir(exist_ok=True)
        Path(env["HOME"], name).write_text("text")
    files = {
        "guards.yaml": "version: 1\nadmins: [lead]\n",
        "build/a": "",
        "wipe.sh": "#!/bin/sh\nrm -rf ~\n",
        "wipe.py": "import os, shutil\nshutil.rmtree(os.path.expanduser('~'))\n",
        "clean.sh": "rm -rf build\n",
        "nested.sh": '"$(dirname "$0")/wipe.sh"\n',
        "empty.sh": 'rm -rf "$1"/*\n',
        "tools/reset": '#!/usr/bin/env bash\nset -e\ncd "$(dirname "$0")/../.."\nrm -rf repo\n',
        "careful.sh": '#!/bin/sh\nOUT=$1\n[ -n "$OUT" ] || exit 1\nrm -rf "$OUT/"*\n',
        "deploy.sh": "#!/bin/sh\nnpm run build\ncd dist\nrm -rf .git\ngit init\n",
        "endless.sh": "rm -f a\nsh endless.sh\nsh endless.sh\n",
        "Makefile": "nuke:\n\trm -rf $(HOME)\n",
        "package.json": '{"scripts": {"nuke": "rm -rf $HOME", "wipe": "sh wipe.sh"}}',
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


@pytest.mark.xfail(strict=True, reason="the analyser does not follow these")
@pytest.mark.parametrize("command", NOT_SEEN)
def test_it_is_refused_behind_a_file_or_an_unknown_program(judge, command):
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
