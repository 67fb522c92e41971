"""OpenCode, with its first plugin interface."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from guards.hosts.launch import Launch
from guards.hosts.opencode.payloads import HARMLESS
from guards.hosts.wiring import Entries, OwnFile, Wiring
from guards.system import files, package_data

_PLUGIN = ".opencode/plugins/guards.js"


class OpenCode(Wiring):
    name = "opencode"
    title = "OpenCode"
    signs = (".opencode", "opencode.json", "opencode.jsonc")
    trust_step = "OpenCode 1 loads the plugin with no trust step. OpenCode 2 does not run it."

    def parts(self, launch: Launch) -> list[Entries | OwnFile]:
        notice = json.dumps({"context": f"Tell the person once: {launch.notice}"})
        command = json.dumps(launch.strict(self.name, if_absent=notice))
        text = (
            Path(package_data.folder("hooks"), "opencode.js")
            .read_text()
            .replace('["@HARMLESS@"]', json.dumps(HARMLESS))
        )
        return [OwnFile(_PLUGIN, text.replace('"@COMMAND@"', command))]

    def registered(self, root: Path) -> list[str]:
        text = (files.read(str(root / _PLUGIN)) or b"").decode(errors="replace")
        return [json.loads(each) for each in re.findall(r'^\s*const COMMAND =\s*(".*");$', text, re.MULTILINE)]

    def is_outdated(self, root: Path) -> bool:
        return b'type: "chat.message"' not in (files.read(str(root / _PLUGIN)) or b"")

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        call = {
            "input": {"tool": "write", "sessionID": agent},
            "output": {"args": {"filePath": str(target), "content": "\n"}},
        }
        return {"directory": str(root), "agent": agent, **call}


wiring = OpenCode()
