"""Through the SDK's client, on stdio."""

import asyncio
import json

from mcp import Client, StdioServerParameters

from tests.support.claude_client import bash, delegate, drive, seen, step
from tests.support.repo import BIN, files_of


def test_each_tool_answers_as_its_command_does(make_repo):
    repo = make_repo(
        {**files_of("examples/weeks"), "specs/s.md": "---\npaths: /weeks.py\nrunner: command\nrun: exit 1\n---\nTEXT"}
    )
    repo.with_remote()

    async def session():
        async with Client(
            StdioServerParameters(command=str(BIN / "guards"), args=["mcp"], cwd=repo.root, env=repo.env)
        ) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert len(tools) == 10
            assert all(tool.output_schema for tool in tools.values())
            assert "never edit the oracle" in tools["rig_gate"].description
            assert " ".join(tools["run_specs"].description.split()) in " ".join(
                repo.guards("spec", "run", "--help").stdout.split()
            )

            assert (await call("explain_path", paths=["oracle.py"]))["paths"] == repo.json("explain", "oracle.py")[
                "paths"
            ]
            assert await call("check_change", command="rm oracle.py") == repo.json("check", "--command", "rm oracle.py")
            assert await call("explain_path") == {"paths": [], **repo.json("explain")}
            assert await call("list_documents") == repo.json("docs", "list")
            assert (await call("read_document", name="s"))["text"].endswith("TEXT")
            assert (await call("run_specs"))["specs"][0]["outcome"] == "fail"
            assert await call("list_specs") == {**repo.json("spec", "list"), "exit_code": 0}
            assert await call("preview_push") == repo.json("preview")
            assert (await call("rig_gate"))["rigs"][0]["outcome"] == "pass"
            assert await call("rig_report") == repo.json("rig", "report")
            assert (await call("rig_ask", state="2021-01-01"))["value"] == "2020-W53"

            wrong = await client.call_tool("read_document", {"name": "../guards.yaml"})
            assert wrong.is_error
            assert "no document is named" in wrong.content[0].text
            repo.write("guards.yaml", "version: 1\nowners: [{paths: /weeks.py, roles: coder}]")
            assert (await call("explain_path", paths=["weeks.py"]))["paths"][0]["owners"] == ["coder"]
            repo.write("guards.yaml", "version: 1\nowners: [{paths: /specs/, readers: qa}]")
            assert "`readers` hides" in (await client.call_tool("read_document", {"name": "s"})).content[0].text
            assert (await call("check_change", paths=["specs/s.md"], read=True))["violations"][0]["guard"] == "read"

    asyncio.run(session())


def test_specs_run_in_the_worktree_that_the_real_client_has_entered(make_repo):
    spec = "---\npaths: /a.txt\nrunner: command\nrun: test ! -e broken\n---\nTEXT"
    repo = make_repo({"guards.yaml": "version: 1", "a.txt": "", "specs/s.md": spec})
    servers = {"guards": {"command": str(BIN / "guards"), "args": ["mcp"]}}
    run = step("mcp__guards__run_specs")
    script = [run, step("EnterWorktree", name="topic"), bash("touch broken"), run]
    flags = ("--mcp-config", json.dumps({"mcpServers": servers}), "--allowedTools", "mcp__guards,EnterWorktree,Bash")
    turns = [turn.replace(" ", "") for turn in seen(drive(repo, script, *flags))]
    assert '"outcome":"pass"' in turns[1]
    assert '"outcome":"fail"' in turns[4]


def test_the_tools_obey_readers_for_the_real_clients_agent(guarded):
    token = "made0up1token2for3tests"
    text = "version: 1\nowners: [{paths: .env, readers: []}, {paths: /specs/, readers: qa}]"
    spec = "---\npaths: /src/\nrunner: command\nrun: cat .env; exit 1\n---\nHELD OUT"
    agent = "---\nname: qa\ndescription: Tests\n---\nTest."
    repo = guarded(text, {"specs/s.md": spec, ".env": f"API_TOKEN={token}", ".claude/agents/qa.md": agent})
    servers = {"guards": {"command": str(BIN / "guards"), "args": ["mcp"]}}
    read = step("mcp__guards__read_document", name="s")
    script = {"main": [read, step("mcp__guards__run_specs"), delegate("qa", "qa")], "qa": [read]}
    report = drive(repo, script, "--mcp-config", json.dumps({"mcpServers": servers}), "--allowedTools", "mcp__guards")
    turns = seen(report, "main")
    assert "`readers` hides" in turns[1]
    assert "hidden by Guards" in turns[2] and token not in turns[2]
    assert "HELD OUT" in seen(report, "qa")[1]
