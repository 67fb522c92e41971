"""Registers Guards with OpenCode 1 and 2, through a plugin."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from guards.hosts import absence
from guards.hosts.launch import Launch
from guards.hosts.wiring import Entries, OwnFile, Wiring
from guards.system import files, package_data

_COMMAND_LINE = re.compile(r'^\s*const COMMAND =\s*(".*");$', re.MULTILINE)


class OpenCodeWiring(Wiring):
    name = "opencode"
    title = "OpenCode"
    signs = (".opencode", "opencode.json", "opencode.jsonc")

    def parts(self, launch: Launch) -> list[Entries | OwnFile]:
        command = launch.strict(self.name, if_absent=absence.notice_answer(self.name, launch.notice))
        text = Path(package_data.folder("hooks"), "opencode.js").read_text()
        text = text.replace('["@READ_ONLY@"]', json.dumps(self.tools.read_only))
        text = text.replace('"@ON_WINDOWS@"', json.dumps(f"Tell the person once: {absence.ON_WINDOWS}"))
        return [OwnFile(self.path(launch), text.replace('"@COMMAND@"', json.dumps(command)))]

    def registered(self, root: Path) -> list[str]:
        return list(map(json.loads, _COMMAND_LINE.findall(self._installed_plugin(root))))

    def lacking(self, root: Path) -> list[str]:
        return []

    def is_outdated(self, root: Path) -> bool:
        """Whether the installed plugin lacks a default export, without which OpenCode 2 skips it."""
        return "export default" not in self._installed_plugin(root)

    def _installed_plugin(self, root: Path) -> str:
        return (files.read(str(root / self.path(Launch()))) or b"").decode(errors="replace")

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        call = {
            "input": {"tool": "write", "sessionID": agent},
            "output": {"args": {"filePath": str(target), "content": "\n"}},
        }
        return {"directory": str(root), "agent": agent, **call}


wiring = OpenCodeWiring()
