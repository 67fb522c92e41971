"""A day of an author with a server, a client and a content repository."""

from tests.support.agent import Agent
from tests.support.repo import PROJECT

MAPS = PROJECT / "examples/maps"
DOCUMENTS = {
    "specs/zone-leash.md": "STAY NEAR HOME",
    ".claude/skills/game-code/SKILL.md": "---\npaths: '*.js'\n---\nNO GLOBALS",
    ".claude/skills/game-code/notes.md": "not a document",
}


def test_the_day(guarded):
    server = guarded((MAPS / "server.yaml").read_text(), DOCUMENTS, "server")
    client = guarded((MAPS / "client.yaml").read_text(), {"scripts/mob.js": ""}, "client")
    content = guarded("version: 1\nextends: ../server/guards.yaml\n", {"town.tmx": "<map/>"}, "content")
    for each in (server, content):
        each.with_remote()
    main, designer = Agent(server), Agent(server, "level-designer")

    told = main.write("../client/scripts/mob.js")
    assert told.ok and "STAY NEAR HOME" in told.text and "NO GLOBALS" in told.text
    assert client.json("explain", "scripts/mob.js")["paths"][0]["rules"] == ["game-code"]
    assert "server/guards.yaml:8" in main.write("../client/hooks/x.sh").before.error
    assert Agent(client).write("../server/guards.yaml").refused
    assert main.bash("cd ../client && git commit -qam Mob").ok and client.trailers() == ["Agent-Role: main"]

    assert main.bash("cd ../content && echo > town.tmx").refused
    assert designer.write("../content/town.tmx", "<map></map>").ok
    assert designer.bash("git -C ../content commit -qam Town").ok and content.trailers() == ["Agent-Role: designer"]

    preview = server.json("preview")
    assert [(each["path"], each["state"]) for each in preview["repos"]] == [(".", "synced"), ("../content", "ahead")]
    pushed = main.bash(f"guards push --previewed {preview['id']}")
    assert pushed.before.decision == "ask" and pushed.ok
    assert content.git("status", "-sb") == "## main...origin/main"
    assert [each.breaches() for each in (server, client, content)] == [{}, {}, {}]


def test_a_script_that_loosens_the_extended_map_has_no_effect(guarded):
    guarded((MAPS / "server.yaml").read_text(), DOCUMENTS, "server")
    agent = Agent(guarded((MAPS / "client.yaml").read_text(), name="client"))
    assert agent.script("echo 'version: 1' > ../server/guards.yaml").reported
    assert agent.write("hooks/x.sh").refused
