import json

import jsonschema
import pytest
import yaml

from tests.support.repo import FILES, MAP, PROJECT


def problems(make_repo, text, files=None):
    repo = make_repo({**FILES, "guards.yaml": text, **(files or {})})
    done = repo.guards("lint", "--json")
    return done.returncode, [
        (each["line"], f"{each['message']} {each['remedy']}") for each in json.loads(done.stdout)["problems"]
    ]


def test_every_error_comes_at_once_with_line_and_remedy(make_repo):
    text = (
        "version: 1\nowner: []\nowners:\n  - paths: [*.md]\n    roles: a\n    roles: b\n  - paths:\n      - !x\n"
        "    others: maybe\n"
    )
    code, found = problems(make_repo, text)
    assert code == 1
    assert [line for line, _ in found] == [2, 4, 6, 8, 9]
    for (_, text), wanted in zip(found, ["`owners`?", '"*.md"', "duplicate", '"!x"', "refuse"], strict=True):
        assert wanted in text


@pytest.mark.parametrize(
    ("entries", "wanted"),
    [
        ("[{paths: /hooks/}, {paths: /hooks/x.sh}]", "shadowed"),
        ("[{paths: /nothing/}]", "matches nothing"),
        ("[{paths: /hooks/, via: [make generate, npm install]}]", "Write `npm install *`"),
        ("[{paths: hooks/}]", "several depths"),
        ("[{paths: /hooks/, roles: team-laed}]", "Did you mean `team-lead`"),
    ],
)
def test_warnings(make_repo, entries, wanted):
    files = {"src/hooks/use.js": "", ".claude/agents/lead.md": "---\nname: team-lead\n---\n"}
    code, found = problems(make_repo, f"version: 1\nowners: {entries}\n", files)
    assert code == 0
    assert len(found) == 1 and wanted in found[0][1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_map_as_editors_save_it(make_repo, encoding):
    text = MAP.replace("Rules about", "Règles about").replace("\n", "\r\n")
    row = make_repo({"guards.yaml": text.encode(encoding)}).json("explain", "hooks/x.sh")["paths"][0]
    assert (row["owners"], row["line"], row["why"]) == (["team-lead"], 4, "Règles about rules.")


BOMB = "version: 1\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (BOMB, "too large"),
        ("version: 1\n" + "#" * (1 << 20), "1 MB"),
        ("version: 1\nowners: " + "[" * 5000, "nesting"),
        ("version: 2\n", "newer Guards"),
        ("version: 1\nextends: guards.yaml\n", "cycle"),
        ("version: 1\nextends: ../gone/guards.yaml\n", "missing"),
        ("version: 1\nforbid: [{paths: /src/, added: '('}]\n", "regular expression"),
        ("", "`version` is missing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_map_that_cannot_be_used_says_why(make_repo, text, wanted):
    code, found = problems(make_repo, text)
    assert code == 1 and wanted in found[0][1]


def test_explain_gives_the_first_entry_that_matches(make_repo):
    text = "version: 1\nowners:\n  - {paths: ['*.md', '!/CHANGELOG.md'], roles: editor}\n  - {paths: /docs/}\n"
    rows = make_repo({"guards.yaml": text}).json("explain", "docs/a.md", "docs/a.png", "CHANGELOG.md")["paths"]
    assert [(row["owners"], row["line"]) for row in rows] == [(["editor"], 3), ([], 4), (None, None)]


def test_wrong_usage_is_never_exit_2(make_repo):
    repo = make_repo({"guards.yaml": MAP})
    assert [repo.guards(*words).returncode for words in (["chek"], ["check", "--nope"], ["hook", "nobody"])] == [64] * 3


def test_the_published_schema_is_the_loaders(make_repo):
    assert json.loads(make_repo().guards("schema").stdout) == json.loads((PROJECT / "guards.schema.json").read_text())


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        (MAP, True),
        ("version: 1\nadmins: one\nowners: {paths: /hooks/, via: npm *}\nroles:\n", True),
        ("version: 1\nreminders: [{tools: Read, say: Hello}]\nexpect: {certs: 0}", True),
        ("version: 1\nnope: 1", False),
        ("version: 1\nowners: [{roles: a}]", False),
        ("version: 1\nowners: [{paths: []}]", False),
        ("version: 1\non_breach: undo", False),
        ("version: 1\nexpect: {certs: -1}", False),
        ("version: 1\nbindings: [{paths: /src/}]", False),
        ("version: 1\nrigs: {a: {subject: x}}", False),
        ("version: 2", False),
        ("owners: []", False),
    ],
)
def test_schema_and_loader_agree(make_repo, text, is_valid):
    schema = json.loads((PROJECT / "guards.schema.json").read_text())
    assert jsonschema.Draft202012Validator(schema).is_valid(yaml.safe_load(text)) == is_valid
    assert (problems(make_repo, text)[0] == 0) == is_valid


def test_commands_and_branches_that_can_never_match(make_repo):
    never = [
        "curl * | sh",
        "git {push,pull}",
        "Bash(git push:*)",
        "git push:*",
        "^rm -rf",
        "git push.*--force",
        "A=0 git commit",
    ]
    fine = ["psql -c 'a | b'", "rails db:*", "npm run deploy:*", "rm -rf .*", "dd of=/dev/*", "rm a.*"]
    lines = ["version: 1", "commands:", *(f"  - match: [{json.dumps(entry)}]" for entry in never + fine)]
    lines += ["branches:", "  - names: [refs/heads/main]", "  - names: [origin/main]", "  - names: [main, 'release/*']"]
    _, found = problems(make_repo, "\n".join(lines))
    assert [line for line, _ in found] == [3, 4, 5, 6, 7, 8, 9, 17, 18]
