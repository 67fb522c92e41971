"""Loosened checks and large files, as an agent and CI meet them."""

import pytest

from guards.system import large_files
from guards.weakening.compare import MAX_PARSED_CHARACTERS
from tests.support.agent import Agent
from tests.support.claude_client import bash, drive, seen, step

WARNS = "version: 1\ntests: {paths: /tests/}\n"
REFUSES = "version: 1\ntests: {paths: /tests/, may_weaken: [author]}\n"
FORBID = "version: 1\nforbid: [{paths: /data/, added: '^DROP'}]\n"
PROJECT = {"tsconfig.json": '{"compilerOptions": {"strict": true}}\n', "src/cart.ts": "let total = 1;\n"}
ROWS = 9000
LARGE = ("INSERT " + "a" * 1000 + "\n") * ROWS
AS_AGENT = ("--role", "main")


def test_the_real_client_is_told_of_a_loosened_check_and_cannot_commit_it(guarded):
    repo = guarded(REFUSES, PROJECT)
    head = repo.git("rev-parse", "HEAD")
    config = "{repo}/tsconfig.json"
    edit = step("Edit", file_path=config, old_string="true", new_string="false")
    report = drive(repo, {"main": [step("Read", file_path=config), edit, bash("git commit -am Green")]})
    finding = "weakens tsconfig.json: the setting `compilerOptions.strict` goes from true to false"
    after_the_edit, after_the_commit = seen(report)[-2:]
    assert finding in after_the_edit
    assert finding in after_the_commit
    assert repo.git("rev-parse", "HEAD") == head


def test_a_denial_that_a_crate_loses_is_noticed_at_the_edit(guarded):
    repo = guarded(WARNS, {"src/lib.rs": "#![deny(warnings)]\nmod a;\n"})
    assert "no longer denies warnings" in Agent(repo).edit("src/lib.rs", "#![deny(warnings)]\n", "").text


def test_a_file_wide_suppression_outside_the_tests_is_noticed_at_the_edit_and_in_ci(guarded):
    repo = guarded(REFUSES, PROJECT)
    main = Agent(repo)
    assert main.edit("src/cart.ts", "let", "// @ts-expect-error\nlet").text.strip() == ""
    assert "file-wide suppression" in main.edit("src/cart.ts", "// @ts-expect-error", "// @ts-nocheck").text
    assert repo.guards("check", "src/cart.ts", "--role", "author").returncode == 0
    assert repo.guards("check", "src/cart.ts", *AS_AGENT).returncode == 2
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Green")
    assert repo.guards("check", "--range", "HEAD~..HEAD").returncode == 0
    assert "file-wide suppression" in repo.guards("check", "--range", "HEAD~..HEAD", *AS_AGENT).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_forbid_reads_a_large_file(make_repo, encoding):
    repo = make_repo({"guards.yaml": FORBID, "data/a.sql": f"DROP old\n{LARGE}".encode(encoding)})
    repo.write("data/a.sql", f"{LARGE}DROP old\r\nSELECT 1\r\n".encode(encoding))
    assert repo.json("check", "data/a.sql", *AS_AGENT)["violations"] == []
    repo.write("data/a.sql", f"DROP old\n{LARGE}DROP new".encode(encoding))
    on_disk = repo.json("check", "data/a.sql", *AS_AGENT)
    repo.commit("Drop")
    for result in (on_disk, repo.json("check", "--range", "HEAD~..HEAD", *AS_AGENT)):
        [violation] = result["violations"]
        assert "`DROP new`" in violation["message"]
        assert violation["file_line"] == ROWS + 2


def test_a_file_past_the_limit_of_forbid_is_unchecked(make_repo):
    repo = make_repo({"guards.yaml": FORBID})
    with repo.write("data/a.sql", "").open("wb") as file:
        file.truncate((large_files.MAX_STREAMED_MEGABYTES << 20) + 1)
    done = repo.guards("check", "data/a.sql", *AS_AGENT)
    assert done.returncode == 3
    assert "was not checked for forbidden lines: it is over 100 MB" in done.stdout


@pytest.mark.parametrize("text", [WARNS, REFUSES])
@pytest.mark.parametrize("size", [MAX_PARSED_CHARACTERS, len(LARGE)])
def test_a_test_file_that_is_too_large_is_unchecked_and_a_fixture_passes(make_repo, text, size):
    repo = make_repo({"guards.yaml": text, "tests/test_a.py": "def test_a():\n    assert f()\n"})
    for path in ("tests/test_a.py", "tests/rows.json"):
        repo.write(path, f"'{'a' * size}'\n".encode())
    done = repo.guards("check", "tests/test_a.py", *AS_AGENT)
    assert done.returncode == 3
    assert "was not checked for weakened tests" in done.stdout
    assert "allows" not in done.stdout
    assert repo.json("check", "tests/test_a.py", *AS_AGENT)["checked"] is False
    assert repo.guards("check", "tests/rows.json", *AS_AGENT).returncode == 0


def test_a_forbidden_line_in_a_large_file_is_refused_at_commit(guarded):
    repo = guarded(FORBID, {"data/a.sql": LARGE.encode()})
    main = Agent(repo)
    main.bash("echo DROP new >> data/a.sql")
    assert "may not add `DROP new`" in main.commit().text
    main.bash("sed -i s/DROP/SELECT/ data/a.sql")
    assert main.commit().ok


def test_a_suppression_is_refused_at_commit_if_an_agent_wrote_it(guarded):
    repo = guarded(REFUSES, PROJECT)
    main = Agent(repo)
    repo.write("src/cart.ts", "// @ts-nocheck\nlet total = 1;\n")
    main.event("UserPromptSubmit", prompt="Commit my change")
    assert main.commit().ok
    assert repo.guards("check", "--range", "HEAD~..HEAD").returncode == 0
    main.script("sed -i '1i /* eslint-disable */' src/cart.ts")
    assert "file-wide suppression" in main.commit().text
    repo.commit("The person agrees")
    assert repo.guards("check", "--range", "HEAD~..HEAD").returncode == 0
