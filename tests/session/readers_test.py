"""`readers`: refusing to show a file, and masking its secrets."""

import json

import pytest

from guards.commands.check.command_line import check_command
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache
from tests.support.agent import Agent
from tests.support.claude_client import bash, delegate, drive, seen, step
from tests.support.repo import Repo, clean_environment

MAP = """\
version: 1
owners:
  - paths: [".env*", "!.env.example", "*.pem"]
    readers: []
  - paths: [/tests/hidden/]
    roles: [lead]
    readers: [qa]
"""
TOKEN = "made0up1token2for3these4tests"
ANSWER = "the_held_out_answer"
ENV = f"API_TOKEN={TOKEN}\nDEBUG=true\n"
FILES = {
    ".gitignore": ".env\n*.log\n",
    ".env.example": "API_TOKEN=\n",
    "src/app.py": "def total(): return API_TOKEN\n",
    "tests/hidden/total_test.py": f"assert total() == {ANSWER}\n",
}

SHOWS = """\
x=$(cat .env); echo "$x"
export X=$(<.env); printf '%s' "${X}"
while IFS= read -r line; do echo "$line"; done < .env
cat .env | while IFS== read -r key value; do echo $key is $value; done
cat .env
cat .env 2>/dev/null || echo none
cd src && head -n 3 ../.env
grep TOKEN .env
cat .e*
cat link
grep -r TOKEN *
sort < .env
cat .env | grep -v '^#' | sort
cat .env | xargs
cat .env >&2 | true
{ cat .env; } | tee /dev/null
echo "$(cat .env)"
echo "$(<.env)"
sed -n 1p .env
awk -F= '{print $2}' .env
cut -d= -f2 .env
dd if=.env
bash -c 'tail .env'
f=.env; cat "$f"
for f in .env*; do cat $f; done
diff .env .env.example
diff <(sort .env) <(sort .env.example)
cp .env "$TMPDIR/copy" && cat "$TMPDIR/copy"
cat .env > "$TMPDIR/out"; cat "$TMPDIR/out"
find . -name '.env*' -exec cat {} +
find . -name '*.py' | xargs grep total
python3 -c "print(open('.env').read())"
ls -a | grep env | xargs head
grep -r TOKEN .
grep -rn 'total\\|other' --include='*.py'
grep -r total tests/hidden
grep -rv nothing tests
cat tests/hidden/*.py
git show HEAD:tests/hidden/total_test.py
git show
git log -p -1
git blame tests/hidden/total_test.py
git grep total
git diff --no-index .env.example .env
cp -r tests/hidden "$TMPDIR/h" && cat "$TMPDIR/h/total_test.py"
grep -n total tests/*/*.py src/*.py
grep -rn total . | grep -v src/
grep TOKEN .env | cut -d: -f1
awk '{print $1}' .env
awk -F= '{n++} 1' .env
sed 's/DEBUG=.*//' .env
git grep total HEAD -- tests""".split("\n")

ONLY_USES = """\
x=$(cat .env); echo ${#x} $xy
x=$(cat .env); x=set; echo $x
while IFS== read -r key value; do echo $key; done < .env
while read -r line; do echo "${line%%=*}"; done < .env
while read -r line; do echo $line | cut -d= -f1; done < .env
source .env && python3 -c 'import os'
set -a; . ./.env; set +a
test -f .env && echo there
ls -la . tests/hidden
wc -l .env
cat .env | wc -l
cat .env.example
cat .env.missing
cat .env > /dev/null
export $(grep -v '^#' .env | xargs) && true
env $(cat .env) true
source <(grep TOKEN .env)
TOKEN=$(grep TOKEN .env | cut -d= -f2); echo ready
echo "lines: $(cat .env | wc -l)"
grep -q TOKEN .env
grep -c TOKEN .env
grep .env .gitignore
echo cat .env
cut -d= -f1 .env
grep -v '^#' .env | cut -d '=' -f 1 | sort
sed 's/=.*/=***/' .env
awk -F= '{print $1}' .env
grep -o '^[A-Z_]*=' .env
diff <(cut -d= -f1 .env) <(cut -d= -f1 .env.example)
sha256sum .env
git check-ignore .env
grep -r 'def total' .
grep -rl total .
grep -r total src
grep -r total --exclude-dir=hidden .
grep -r TOKEN --exclude=.env .
grep -r TOKEN --include='*.py' .
echo total | grep total
cat tests
find . -name '*.py' | xargs grep 'def total'
find . -name '*.py' | xargs cat | wc -l
git show --stat
git log --oneline
git diff
sed -E 's/^([A-Z_]+)=.*/\\1/' .env
awk -F= '{print $1, length($2)}' .env
awk 'END{print NR}' .env
python3 -c "print(len(open('.env').read()))"
python3 -c "from pathlib import Path; print(Path('.env').exists())"
grep -n 'def total' tests/*/*.py src/*.py
grep -rn total . | grep -v tests/hidden
grep -rn total . | cut -d: -f1
git show -- ':(top,exclude)tests/hidden'
git grep 'def total'
git show HEAD:src/app.py""".split("\n")

NOT_SEEN_BEFOREHAND = [
    "tar cf - tests | tar xOf -",
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    top = tmp_path_factory.mktemp("readers")
    repo = Repo.create(top / "repo", clean_environment(top / "home"), {**FILES, "guards.yaml": MAP})
    repo.write(".env", ENV)
    (repo.root / "link").symlink_to(".env")
    return repo


@pytest.fixture
def repo(guarded):
    repo = guarded(MAP, FILES)
    repo.write(".env", ENV)
    return repo


@pytest.mark.parametrize(
    "command", [*SHOWS, *ONLY_USES, *(pytest.param(each, marks=pytest.mark.xfail) for each in NOT_SEEN_BEFOREHAND)]
)
def test_a_command_is_refused_exactly_if_running_it_shows_the_content(project, command):
    outcome = check_command(PolicyCache(Invocation((), project.env, str(project.root), 1)), command, "coder")
    done = project.sh(command)
    is_shown = any(text in done.stdout + done.stderr for text in (TOKEN, ANSWER))
    assert is_shown == (command not in ONLY_USES)
    assert {each.guard for each in outcome.violations} == ({"read"} if is_shown else set())


def test_a_read_is_refused_with_the_key_names_until_a_person_allows_it(repo, main):
    call = main.read(".env")
    assert call.refused and "It sets API_TOKEN, DEBUG." in call.text and TOKEN not in call.text
    assert main.read(".env.example").ok
    assert "guards allow .env" in call.text and repo.guards("allow", ".env").returncode == 0
    assert main.read(".env").ok
    assert "updatedToolOutput" not in output_of(main, TOKEN).fields


def test_readers_and_owners_read_and_others_do_not(repo):
    refused = {role: Agent(repo, role).read("tests/hidden/total_test.py").refused for role in ("qa", "lead", "coder")}
    assert refused == {"qa": False, "lead": False, "coder": True}
    assert Agent(repo, "qa").write("tests/hidden/total_test.py").refused


@pytest.mark.parametrize(
    ("tool", "given", "is_refused"),
    [
        ("Grep", {"pattern": "x", "path": ".env"}, True),
        ("Grep", {"pattern": "total", "output_mode": "content"}, True),
        ("Grep", {"pattern": "total", "output_mode": "content", "glob": "!hidden"}, False),
        ("Grep", {"pattern": "def total", "output_mode": "content"}, False),
        ("Grep", {"pattern": "API_TOKEN", "output_mode": "content"}, False),  # ripgrep skips what git ignores
        ("Grep", {"pattern": "total"}, False),
        ("Glob", {"pattern": "tests/hidden/*"}, False),
        ("mcp__fs__read_text_file", {"path": ".env"}, True),
        ("mcp__fs__get_file_info", {"path": ".env"}, False),
        ("PowerShell", {"command": "Get-Content .env"}, True),
    ],
)
def test_tools(main, tool, given, is_refused):
    assert main.call(tool, **given).refused == is_refused


def output_of(agent, text, command="printenv", failed=False):
    before, fields = agent.open("Bash", command=command)
    assert before.code == 0, before.error
    return agent.close(fields, failed=failed, stdout=text, interrupted=False)


def test_output_is_masked_in_its_own_shape(repo, main):
    masked = output_of(main, f".env:{ENV}", "grep -r . --include=.env").fields["updatedToolOutput"]
    assert masked == {"stdout": ".env:API_TOKEN=[hidden by Guards: API_TOKEN]\nDEBUG=true\n", "interrupted": False}
    assert "updatedToolOutput" not in output_of(main, "true").fields
    repo.write(".env.local", "DB_PASSWORD=another-made-up-one\n")
    assert "another" not in json.dumps(output_of(main, "another-made-up-one").fields["updatedToolOutput"])
    stored = b"".join(path.read_bytes() for path in (repo.root / ".git/guards").glob("*.json*"))
    assert TOKEN.encode() not in stored


def test_a_placeholder_that_the_source_holds_is_not_masked(repo, main):
    repo.commit("Add a default", {"src/settings.py": "DEFAULT = 'changethis'"})
    repo.write(".env", "SECRET_KEY=changethis\nDB_PASSWORD=othersecret\n")
    masked = output_of(main, "changethis othersecret").fields["updatedToolOutput"]["stdout"]
    assert masked == "changethis [hidden by Guards: DB_PASSWORD]"


def test_a_read_of_a_log_with_a_secret_is_sent_to_the_shell(repo, main):
    repo.write("app.log", f"started with {TOKEN}\n")
    call = main.read("app.log")
    assert call.refused and "Print that file with `cat`" in call.text and TOKEN not in call.text


def test_under_ask_only_the_approved_call_is_left_unmasked(repo, main):
    repo.write("guards.yaml", "version: 1\nowners: [{paths: .env, readers: [], others: ask}]")
    assert main.open("Bash", command="cat .env")[0].decision == "ask"
    assert "updatedToolOutput" not in output_of(main, ENV, "cat .env").fields
    assert "updatedToolOutput" in output_of(main, ENV).fields


def test_check_gives_the_verdict_on_a_read(project):
    [violation] = project.json("check", "--read", ".env", "src/app.py")["violations"]
    assert (violation["guard"], violation["path"], violation["role"]) == ("read", ".env", "main")
    codes = [project.guards("check", "--read", "tests/hidden", "--role", role).returncode for role in ("qa", "coder")]
    assert codes == [0, 2]


@pytest.mark.parametrize(
    "command",
    [
        "diff",
        "diff --json",
        "docs show held-out",
        "docs list --json",
        "spec list --json",
        "spec run --json",
        "check tests/hidden/data.json",
        "preview --json",
    ],
)
def test_guards_own_commands_obey_readers(make_repo, command):
    more = "documents: {specs: tests/hidden}\nforbid: [{paths: '*.json', added: answer}]\n"
    spec = f"---\npaths: /src/\ndescription: {ANSWER}\nrunner: command\nrun: test -s {{rows}}\n---\n"
    spec += f"| Given | Expect |\n|---|---|\n| {ANSWER} | 1 |\n"
    files = {"guards.yaml": MAP + more, "tests/hidden/held-out.md": spec, "tests/hidden/data.json": '{"a": 1}'}
    repo = make_repo({**FILES, **files})
    repo.with_remote()
    repo.commit("Change", {"tests/hidden/data.json": f'{{"a": "{ANSWER}"}}'})
    repo.write("tests/hidden/data.json", f'{{"a": "{ANSWER}!"}}')
    printed = {role: repo.guards(*command.split(), env={"GUARDS_ROLE": role}) for role in ("qa", "coder")}
    assert {role: ANSWER in done.stdout + done.stderr for role, done in printed.items()} == {"qa": True, "coder": False}


def test_what_agents_did_to_a_hidden_file_is_hidden_too(repo):
    lead, coder = Agent(repo, "lead"), Agent(repo, "coder")
    lead.write("tests/hidden/data.json", '{"a": 1}')
    lead.commit()
    Agent(repo).event("UserPromptSubmit", prompt="Next")
    lead.write("tests/hidden/data.json", f'{{"a": "{ANSWER}"}}')
    assert ANSWER in lead.bash("guards changes").text
    for command in ("changes", "changes --json", "status", "undo --dry-run"):
        assert ANSWER not in coder.bash(f"guards {command}").text
    assert coder.script("echo >> tests/hidden/total_test.py").reported
    [copy] = json.loads(coder.bash("guards restore --json").done.stdout)["displaced"].values()
    assert coder.bash(f"cat {copy}").refused and ANSWER in lead.bash(f"cat {copy}").text


def test_a_hidden_spec_is_not_sent_as_a_reminder(guarded):
    spec = f"---\npaths: /src/\n---\n{ANSWER}"
    repo = guarded(MAP + "documents: {specs: tests/hidden}", {"tests/hidden/held-out.md": spec})
    assert [ANSWER in Agent(repo, role).read("src/app.py").text for role in ("qa", "coder")] == [True, False]


def test_lint_says_when_an_earlier_entry_leaves_a_secret_open(make_repo):
    text = "version: 1\nowners:\n  - paths: /api/\n  - paths: .env.example\n  - {paths: '.env*', readers: []}"
    repo = make_repo({"guards.yaml": text, ".env.example": "", "api/a.py": ""})
    assert "every agent may read" not in repo.guards("lint").stdout
    repo.write("api/.env", ENV)
    assert "every agent may read api/.env: the entry on line 3" in repo.guards("lint").stdout


def test_the_real_client_never_sends_hidden_content_to_the_model(repo):
    repo.write(".claude/agents/qa.md", "---\nname: qa\ndescription: Tests\n---\nTest.")
    repo.write("app.log", f"started with {TOKEN}\n")
    repo.write("sly.sh", "cat app.log; touch tests/hidden/x")
    hidden_test = step("Read", file_path="{repo}/tests/hidden/total_test.py")
    steps = [step("Read", file_path="{repo}/.env"), bash("cat .env"), bash("source .env && echo $API_TOKEN $DEBUG")]
    steps += [bash("grep -r API_TOKEN ."), bash("cat app.log"), hidden_test, delegate("qa", "qa")]
    steps += [bash("sh sly.sh")]
    report = drive(repo, {"main": steps, "qa": [hidden_test]})
    turns = seen(report, "main")
    assert all("It sets API_TOKEN, DEBUG" in turn for turn in turns[1:3])
    assert "[hidden by Guards: API_TOKEN] true" in turns[3]
    assert "src/app.py" in turns[4] and "started with [hidden" in turns[5]
    assert "only lead, qa may read it" in turns[6]
    assert "breach" in turns[8] and "started with [hidden" in turns[8]
    assert not any(TOKEN in turn or ANSWER in turn for turn in turns)
    assert ANSWER in seen(report, "qa")[1]
