"""A proof tests the scratch copy, and never writes into the real work tree."""

import os
import sys

import pytest

from tests.specs.support import command, outcomes

CONTROL = "controls: [{file: src/a.py, replace: '1', with: '2'}]"
CHECK = "grep -q 1 src/a.py"


def with_large_file(repo, size):
    repo.write("data/db", "real")
    os.truncate(repo.write("data/large", ""), size)


@pytest.mark.parametrize("target", ["data/db", "link", "$DB"])
def test_a_run_that_writes_into_a_large_ignored_folder_changes_only_the_copy(with_spec, target):
    repo = with_spec(
        command(f"grep real {target} && echo test > {target} && {CHECK}", CONTROL), **{".gitignore": "data"}
    )
    with_large_file(repo, 101 << 20)
    (repo.root / "link").symlink_to(repo.root / "data/db")
    repo.env["DB"] = str(repo.root / "data/db")
    assert outcomes(repo, "prove") == (0, ["proven"])
    assert repo.read("data/db") == "real"


@pytest.mark.parametrize("start", ["DB={root}/data/db", ". ./.env"])
def test_a_path_in_the_command_or_in_an_env_file_leads_to_the_copy(with_spec, tmp_path, start):
    run = f"{start.format(root=tmp_path / 'repo')} && grep real $DB && echo test > $DB && {CHECK}"
    repo = with_spec(command(run, CONTROL), **{".gitignore": "data\n.env"})
    repo.write("data/db", "real")
    repo.write(".env", f"DB={repo.root}/data/db")
    assert outcomes(repo, "prove") == (0, ["proven"])
    assert repo.read("data/db") == "real"


def test_a_folder_that_is_too_large_to_copy_is_named(with_spec):
    repo = with_spec(command(f"echo test > data/db && {CHECK}", CONTROL), **{".gitignore": "data"})
    with_large_file(repo, 2 << 30)
    done = repo.guards("spec", "prove")
    assert done.returncode == 3
    assert "lacks ignored folders over 1 GB: data" in done.stdout
    assert repo.read("data/db") == "real"


def test_a_copy_is_reset_between_runs(with_spec):
    run = f"rm old && mkdir new && git tag once && echo more >> log && test $(wc -l < log) = 1 && {CHECK}"
    assert outcomes(with_spec(command(run, CONTROL), old="", log=""), "prove") == (0, ["proven"])


# The two ways in which pip, uv and Poetry make an editable install.
IMPORT_HOOK = (
    "import sys, importlib.machinery as m; sys.meta_path.append(type('Finder', (), "
    "{{'find_spec': lambda name, *_, m=m: m.PathFinder.find_spec(name, ['{src}'])}}))"
)


@pytest.mark.parametrize("line", ["{src}", IMPORT_HOOK], ids=["path", "import hook"])
def test_an_editable_install_loads_the_copy(with_spec, tmp_path, line):
    repo = with_spec(
        command(f"{tmp_path}/venv/bin/python check.py", CONTROL), **{"check.py": "import a; exit(a.GOOD - 1)"}
    )
    repo.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(line.format(src=repo.root / "src"))
    assert outcomes(repo, "prove") == (0, ["proven"])
    assert not (repo.root / "src/__pycache__").exists()


def test_a_runner_that_reads_the_original_is_not_blamed(with_spec):
    repo = with_spec(command("sh check.sh", CONTROL))
    repo.write("check.sh", f"cd {repo.root} && {CHECK}")
    done = repo.guards("spec", "prove")
    assert done.returncode == 3
    assert "it tests the original" in done.stdout
