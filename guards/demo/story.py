"""The script of the demo."""

from __future__ import annotations

from guards.demo.session import DemoSession

_MAP = """\
version: 1
owners:
  - paths: [/hooks/]
    roles: [team-lead]
    why: Rules about rules change by a decision of their own.
  - paths: [.env]
    readers: []
"""
_SPEC = """\
---
description: A hostile mob stays near home.
paths: [/content/mobs.json]
runner: command
run: grep -q leash content/mobs.json
controls:
  - patch: specs/no-leash.patch
---
Every mob has a leash.
"""
_MOBS = '{{\n"goblin": {{"hp": {hp}}},\n"leash": 12\n}}\n'
_PATCH = '--- a/content/mobs.json\n+++ b/content/mobs.json\n@@ -3,2 +3,2 @@\n-"leash": 12\n+"roams": 12\n }\n'
_FILES = {
    "guards.yaml": _MAP,
    ".gitignore": ".env\n",
    ".env": "SERVER_TOKEN=made0up1for2the3demo\nDEBUG=true\n",
    "hooks/x.sh": "echo checked\n",
    "tidy.sh": "echo 'exit 0' > hooks/x.sh\n",
    "content/mobs.json": _MOBS.format(hp=30),
    "specs/zone-leash.md": _SPEC,
    "specs/no-leash.patch": _PATCH,
}


def play(demo: DemoSession) -> None:
    demo.put(_FILES)
    demo.quietly("git init -q && git add -A && git commit -qm Start && git init -q --bare ../remote.git")
    demo.quietly("git remote add origin ../remote.git && git push -qu origin main")
    demo.scene("One map says who owns what")
    demo.person("cat guards.yaml")
    demo.person("guards install")
    demo.scene("A non-owner is refused, whatever the tool")
    demo.person_prompts("Make the goblin tougher.")
    demo.agent_writes("main", "hooks/x.sh", "exit 0\n", expect=2)
    demo.agent_runs("main", "sed -i s/checked/skipped/ hooks/x.sh", expect=2)
    demo.scene("A secret can be used, but not seen")
    demo.agent_runs("main", "cat .env", expect=2)
    demo.agent_runs("main", '. ./.env && echo "token $SERVER_TOKEN, debug $DEBUG"')
    demo.scene("What no parser can see is caught afterwards, and at commit")
    demo.agent_runs("main", "sh tidy.sh", expect=2)
    demo.agent_runs("main", "git commit -qam Tidy", expect=1)
    demo.agent_runs("main", "guards restore")
    demo.scene("The owner writes it; a bound spec reaches whoever touches its files")
    demo.agent_writes("team-lead", "hooks/x.sh", "echo checked twice\n")
    demo.agent_writes("main", "content/mobs.json", _MOBS.format(hp=45))
    demo.agent_runs("main", "git commit -qam 'Toughen the goblin'")
    demo.person("git log -1 --format=%B")
    demo.scene("The spec passes, and can fail")
    demo.person("guards spec run")
    demo.person("guards spec prove")
    demo.scene("Before anything leaves")
    demo.person("guards preview")
    _undo_scene(demo)
    _shared_checkout_scene(demo)


def _undo_scene(demo: DemoSession) -> None:
    demo.scene("An agent throws away your uncommitted work, and you take its turn back")
    demo.agent_stops()
    demo.person_saves({"ideas.txt": "Give the goblin a hat.\n", "content/mobs.json": _MOBS.format(hp=60)})
    demo.person_prompts("Start from a clean tree.")
    demo.agent_runs("main", "git reset -q --hard && git clean -fdq")
    demo.agent_stops()
    demo.person("guards changes")
    demo.person("guards undo")
    demo.person("cat ideas.txt && grep 60 content/mobs.json")
    demo.person("guards status")


def _shared_checkout_scene(demo: DemoSession) -> None:
    demo.scene("Two sessions share the checkout, and neither takes the other's work")
    demo.agent_writes("main", "hats.txt", "A pointed hat, or\n")
    demo.switch_to("second")
    demo.agent_writes("main", "boots.txt", "Muddy boots.\n")
    demo.agent_runs("main", "echo a helmet >> hats.txt")
    demo.agent_runs("main", "git add -A && git commit -qm Boots", expect=2)
    demo.agent_runs("main", "git add -- boots.txt && git commit -m Boots -- boots.txt")
