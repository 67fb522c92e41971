"""What the demo shows."""

from __future__ import annotations

from guards.demo.stage import Stage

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


def play(stage: Stage) -> None:
    stage.put(_FILES)
    stage.quietly("git init -q && git add -A && git commit -qm Start && git init -q --bare ../remote.git")
    stage.quietly("git remote add origin ../remote.git && git push -qu origin main")
    stage.scene("One map says who owns what")
    stage.person("cat guards.yaml")
    stage.person("guards install")
    stage.scene("A non-owner is refused, whatever the tool")
    stage.person_prompts("Make the goblin tougher.")
    stage.agent_writes("main", "hooks/x.sh", "exit 0\n", expect=2)
    stage.agent_runs("main", "sed -i s/checked/skipped/ hooks/x.sh", expect=2)
    stage.scene("A secret can be used, but not seen")
    stage.agent_runs("main", "cat .env", expect=2)
    stage.agent_runs("main", '. ./.env && echo "token $SERVER_TOKEN, debug $DEBUG"')
    stage.scene("What no parser can see is caught afterwards, and at commit")
    stage.agent_runs("main", "sh tidy.sh", expect=2)
    stage.agent_runs("main", "git commit -qam Tidy", expect=1)
    stage.agent_runs("main", "guards restore")
    stage.scene("The owner writes it; a bound spec reaches whoever touches its files")
    stage.agent_writes("team-lead", "hooks/x.sh", "echo checked twice\n")
    stage.agent_writes("main", "content/mobs.json", _MOBS.format(hp=45))
    stage.agent_runs("main", "git commit -qam 'Toughen the goblin'")
    stage.person("git log -1 --format=%B")
    stage.scene("The spec passes, and can fail")
    stage.person("guards spec run")
    stage.person("guards spec prove")
    stage.scene("Before anything leaves")
    stage.person("guards preview")
    _lose_work_and_bring_it_back(stage)


def _lose_work_and_bring_it_back(stage: Stage) -> None:
    stage.scene("An agent throws away your uncommitted work, and you take its turn back")
    stage.agent_stops()
    stage.person_saves({"ideas.txt": "Give the goblin a hat.\n", "content/mobs.json": _MOBS.format(hp=60)})
    stage.person_prompts("Start from a clean tree.")
    stage.agent_runs("main", "git reset -q --hard && git clean -fdq")
    stage.agent_stops()
    stage.person("guards changes")
    stage.person("guards undo")
    stage.person("cat ideas.txt && grep 60 content/mobs.json")
    stage.person("guards status")
