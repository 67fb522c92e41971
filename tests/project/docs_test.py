"""The commands, maps and links that the manual shows."""

import re

import pytest

from guards.cli.main import COMMANDS
from guards.core.command_match import matches
from guards.core.verdict import Guard
from guards.policy.keys import MAP as KEYS
from guards.shell.analysis import analyse
from tests.project.pages import DOCS, PAGES, README, anchors, blocks, exchanges, is_as_shown, maps, prose
from tests.support.repo import FILES, PROJECT, files_of

SPEC = "---\npaths: /src/\nrunner: command\nrun: grep -q 1 src/app.py\ncontrols: [fault.patch]\n---\n"
PATCH = "--- a/src/app.py\n+++ b/src/app.py\n@@ -1 +1 @@\n-print(1)\n+print(2)\n"


def pages_where(holds):
    """The tutorial has a test of its own."""
    found = [page for page in PAGES if page.name != "tutorial.md" and holds(page.read_text())]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture
def reader(guarded):
    """A repository with the README's map, a spec, a rig and a remote."""
    files = files_of("examples/weeks")
    rig = files.pop("guards.yaml").decode().partition("version: 1\n")[2]
    repo = guarded(maps(README.read_text())[0] + rig, {**files, "specs/zone-leash.md": SPEC, "fault.patch": PATCH})
    repo.with_remote()
    return repo


@pages_where(lambda text: blocks(text, "sh"))
def test_commands_succeed(reader, page):
    for line in "".join(blocks(page.read_text(), "sh")).splitlines():
        done = reader.sh(f"set -o pipefail; {line}")
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


@pages_where(lambda text: blocks(text, "console"))
def test_commands_print_what_is_shown(reader, page):
    for command, shown in exchanges("".join(blocks(page.read_text(), "console"))):
        output = reader.sh(f"exec 2>&1; {command}").stdout
        assert is_as_shown(output, shown), f"$ {command}\n{output}"


@pages_where(maps)
def test_maps_have_no_errors(make_repo, page):
    repo = make_repo({**FILES, "specs/zone-leash.md": ""})
    for text in maps(page.read_text()):
        repo.write("guards.yaml", text)
        done = repo.guards("lint")
        assert done.returncode == 0, done.stdout


def test_the_spec_and_the_certificate_that_are_shown_work(make_repo):
    (spec,) = blocks((DOCS / "specs.md").read_text(), "markdown")
    repo = make_repo({**files_of("examples/leash"), "specs/zone-leash.md": spec})
    assert repo.guards("spec", "prove").returncode == 0
    assert repo.guards("cert", DOCS / "specs.md").returncode == 0


def runs(entry, line):
    return any(matches(entry, command.argv) for command in analyse(line, "/guards-nowhere", {}).commands)


@pytest.mark.parametrize(
    ("entry", "matched", "unmatched"),
    re.findall(r"(?m)^\| `(.*?)` \| (.*) \| (.*) \|$", prose(DOCS / "shell.md")),
)
def test_command_entries_match_as_shown(entry, matched, unmatched):
    commands = re.findall("`(.*?)`", matched + unmatched)
    assert [each for each in commands if runs(entry, each)] == re.findall("`(.*?)`", matched)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            assert anchor in anchors(target)


@pytest.mark.parametrize("name", ["architecture.md", "internals.md"])
def test_the_source_files_that_are_named_exist(name):
    sources = [path.as_posix() for folder in ("guards", "hooks", "tests") for path in (PROJECT / folder).rglob("*")]
    named = re.findall(r"`(?!src/)([a-z_/]+\.(?:py|c))`", prose(DOCS / name))  # src/ is the example's
    assert named
    assert [each for each in named if not any(source.endswith("/" + each) for source in sources)] == []


def test_the_architecture_names_every_package():
    packages = [path.parent.name for path in PROJECT.glob("guards/*/__init__.py")]
    assert [name for name in packages if f"`{name}`" not in prose(DOCS / "architecture.md")] == []


def test_the_readme_lists_every_page():
    table = README.read_text().partition("## Manual")[2]
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in table] == []


def test_every_command_and_guard_is_named():
    text = (DOCS / "commands.md").read_text()
    assert [name for name in [*COMMANDS, *Guard] if not re.search(f"`{name}[` ]", text)] == []


def test_every_key_is_named():
    text = (DOCS / "map.md").read_text()
    assert [key for key in KEYS.keys if not re.search(f"`{key}`|{key}:", text)] == []


def test_completion_in_bash(make_repo):
    script = (
        'eval "$(guards completion bash)"; COMP_WORDS=(guards spec pr); COMP_CWORD=2; _guards_completion '
        "guards; echo $COMPREPLY"
    )
    assert make_repo().sh(script).stdout == "prove\n"
