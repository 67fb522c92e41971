import os

import pytest

from guards.hosts.launch import Launch
from tests.support.agent import Agent
from tests.support.repo import MAP, Repo


def refuses(agent, path, tool="Write", key="file_path"):
    return agent.open(tool, **{key: str(path), "content": "x"})[0].code == 2


def test_a_refusal_names_path_role_owner_line_reason_and_way_on(main, repo):
    call = main.write("hooks/x.sh")
    assert call.refused and repo.read("hooks/x.sh") == "one\n"
    for wanted in ("hooks/x.sh", "main", "team-lead", "guards.yaml:4", "Rules about rules", "Next:", "guards allow"):
        assert wanted in call.before.error


def test_owners_free_paths_and_reads_pass_in_silence(main, lead):
    for call in (lead.write("hooks/x.sh"), main.write("myhooks/x.sh"), main.read("hooks/x.sh")):
        assert call.ok and not call.text.strip() and call.before.decision is None
    assert lead.write("tests/oracle/a.txt").refused


@pytest.mark.parametrize(
    ("tool", "key", "is_refused"),
    [
        ("Edit", "file_path", True),
        ("MultiEdit", "file_path", True),
        ("NotebookEdit", "notebook_path", True),
        ("mcp__fs__write_file", "path", True),
        ("mcp__fs__deleteFile", "filePath", True),
        ("mcp__fs__move_file", "source", True),
        ("mcp__fs__search_and_replace", "path", True),
        ("mcp__fs__search_files", "path", False),
        ("mcp__fs__read_file", "path", False),
        ("mcp__fs__get_file_info", "path", False),
    ],
)
def test_each_tool(main, tool, key, is_refused):
    assert refuses(main, "hooks/x.sh", tool, key) == is_refused


def test_every_spelling_of_a_path_gets_the_same_verdict(repo, main):
    (repo.root / "link").symlink_to("hooks")
    (repo.root / "file-link").symlink_to("hooks/x.sh")
    (repo.root.parent / "outside").symlink_to(repo.root)
    spellings = ["src/../hooks/x.sh", "hooks//x.sh", "./hooks/new/deep.sh", "link/x.sh", "file-link", "hooks\\x.sh"]
    spellings += [f"{repo.root.parent}/outside/hooks/x.sh", "C:" + str(repo.root / "hooks/x.sh").replace("/", "\\")]
    assert [path for path in spellings if not refuses(main, path)] == []
    assert refuses(Agent(repo, cwd="src"), "../hooks/x.sh")
    assert refuses(Agent(repo, cwd=".."), repo.root / "hooks/x.sh")
    assert not refuses(Agent(repo, cwd="src"), "hooks/x.sh")


def test_case_folds_only_where_git_says_so(repo, main):
    assert not refuses(main, "Hooks/X.sh")
    repo.git("config", "core.ignorecase", "true")
    assert refuses(main, "Hooks/X.sh")


def test_a_worktree_is_matched_from_its_own_root(guarded):
    repo = guarded(MAP + "  - paths: [/.claude/]\n")
    repo.git("worktree", "add", "-q", ".claude/worktrees/w")
    assert refuses(Agent(repo), repo.root / ".claude/worktrees/w/hooks/x.sh")
    assert Agent(repo, cwd=".claude/worktrees/w").write(".claude/worktrees/w/src/app.py").ok


def test_a_nested_repository_has_its_own_map_or_the_one_around_it(repo, main):
    inner = Repo.create(repo.root / "hooks/inner", repo.env)
    assert refuses(main, inner.root / "a.txt")
    inner.write("guards.yaml", "version: 1\nowners: [{paths: /b.txt}]")
    assert not refuses(main, inner.root / "a.txt")
    assert refuses(main, inner.root / "b.txt")


def test_the_guards_own_files_belong_to_admins_and_its_state_to_nobody(repo, lead):
    admin = Agent(repo, "admin")
    for path in (
        "guards.yaml",
        ".claude/settings.local.json",
        ".git/hooks/pre-commit",
        ".git/config",
        ".pre-commit-config.yaml",
        ".claude/agents/a.md",
    ):
        assert refuses(lead, path) and not refuses(admin, path)
    assert refuses(admin, ".git/guards/state.jsonl")


def test_roles_come_from_names_aliases_and_the_hooks_environment(guarded):
    repo = guarded(MAP + "roles: {team-lead: {agents: ['ops:lead']}}")
    assert not refuses(Agent(repo, "ops:lead"), "hooks/x.sh")
    assert not refuses(Agent(repo, env={"GUARDS_ROLE": "team-lead"}), "hooks/x.sh")
    for agent in (Agent(repo, "human"), Agent(repo, "approved"), Agent(repo, env={"GUARDS_ROLE": "human"})):
        assert refuses(agent, "hooks/x.sh")


def test_started_by(guarded):
    repo = guarded(MAP + "roles: {team-lead: {started_by: [main]}}")
    assert Agent(repo).call("Agent", subagent_type="team-lead").ok
    assert Agent(repo, "coder").call("Agent", subagent_type="Team-Lead").refused
    assert Agent(repo, "coder").call("Agent", subagent_type="tester").ok


def test_a_broken_map_gives_way_to_its_last_good_copy(repo, main):
    repo.write("guards.yaml", "version: 1\nowners: [oops\n")
    assert "last good copy" in main.write("hooks/x.sh").before.error
    call = main.write("src/app.py")
    assert call.ok and "last good copy" in call.text
    assert Agent(repo, "admin").write("guards.yaml", MAP).ok


def test_without_a_good_copy_only_writes_are_refused(make_repo):
    repo = make_repo({"src/app.py": "", "guards.yaml": "version: 1\nonwers: []\n"})
    assert "must be fixed first" in repo.guards("install", "--host", "claude").stderr
    main = Agent(repo)
    assert "guards.yaml:2" in main.write("src/app.py").before.error
    assert main.bash("echo x > src/app.py").refused
    assert main.read("src/app.py").ok and main.bash("ls && git status").ok


def test_a_repository_that_never_had_a_map_gets_silence(make_repo):
    repo = make_repo({"hooks/x.sh": ""})
    repo.guards("install")
    for call in (Agent(repo).write("hooks/x.sh"), Agent(repo).bash("touch guards.txt"), Agent(repo).commit()):
        assert call.ok and not call.text.strip()


@pytest.mark.parametrize("payload", ["", "{", "[]", '{"hook_event_name": "PreToolUse", "tool_name": "Write"}'])
def test_a_payload_that_cannot_be_read_blocks(repo, payload):
    done = repo.guards("hook", "claude", input=payload)
    assert done.returncode == 2 and "cannot judge" in done.stderr


@pytest.mark.parametrize("moved", [word for word in Launch().argv() if os.path.isabs(word)])
def test_a_missing_program_blocks_writes_and_not_reads(repo, moved):
    settings = repo.root / ".claude/settings.local.json"
    settings.write_text(settings.read_text().replace(moved, "/gone" + moved))
    assert "guards install" in Agent(repo).write("src/app.py").before.error
    assert Agent(repo).read("src/app.py").ok
    assert repo.guards("doctor").returncode == 1


def test_a_damaged_ledger_is_set_aside(repo, main, lead):
    assert lead.write("hooks/x.sh").ok
    for name in ("state.jsonl", "policy", "snapshot-guarded"):
        repo.write(f".git/guards/{name}", b"\x00garbage")
    assert main.write("hooks/x.sh").refused and lead.write("hooks/y.sh").ok
    assert list((repo.root / ".git/guards").glob("state.jsonl.damaged-*"))


def test_a_file_managers_own_file_has_no_owner_unless_the_map_names_it(guarded):
    repo = guarded("version: 1\nroles: {main: {writes: /src/}}\nowners: [{paths: [/hooks/, /art/Thumbs.db]}]")
    repo.write("hooks/.DS_Store", "x")
    repo.write(".DS_Store", "x")
    assert Agent(repo).commit().ok
    assert repo.guards("check", "--range", "HEAD~1..HEAD").returncode == 0
    assert repo.guards("check", "--role", "main", "hooks/.DS_Store").returncode == 0
    assert repo.guards("check", "--role", "main", "art/Thumbs.db").returncode == 2


@pytest.mark.parametrize(("path", "asks"), [("src/app.py", True), ("hooks/x.sh", False)])
def test_check_says_when_a_session_would_ask(guarded, path, asks):
    done = guarded(MAP + "  - {paths: /src/, others: ask}\n").guards("check", path, "--role", "main")
    assert (done.returncode, "asks the person" in done.stdout) == (2, asks)
