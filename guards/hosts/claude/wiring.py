"""Registers Guards with Claude Code."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from guards.hosts.launch import Launch, is_ours
from guards.hosts.wiring import Finding, Level, Wiring, commands_of, hook_items
from guards.system import jsonc
from guards.system.invocation import Invocation
from guards.tracking.disk.wiring import settings_error

LOCAL = ".claude/settings.local.json"
SHARED = ".claude/settings.json"
_MANAGED_LOCKS = ("allowManagedHooksOnly", "strictPluginOnlyCustomization")
_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


class ClaudeWiring(Wiring):
    name = "claude"
    title = "Claude Code"
    signs = (".claude", "CLAUDE.md", "CLAUDE.local.md")
    reaches_worktrees = True
    other_events = (*Wiring.other_events, "PostToolBatch", "InstructionsLoaded")

    def path(self, launch: Launch) -> str:
        return SHARED if launch.shared else LOCAL

    def writing_matchers(self) -> list[str]:
        """Return the matchers for tools that may write.

        Grok runs these hooks too, but skips a matcher with `(?!`. Its own tools' names are in lower case.
        """
        known = "|".join([*self.tools.writing, "[a-z].*", ".*__.*"])
        return [f"^({known})$", f"^(?!({known}|{'|'.join(self.tools.read_only)})$).*"]

    def after_matchers(self) -> list[str]:
        return self.writing_matchers()

    def handler(self, launch: Launch, event: str, is_strict: bool) -> dict[str, Any]:
        """Return the settings entry for one hook.

        Without a `statusMessage`, the model is shown the whole command in front of each breach's message.
        """
        handler = super().handler(launch, event, is_strict) | {"statusMessage": "Guards"}
        return handler | ({"onFailure": "block"} if is_strict else {})

    def check_settings(self, root: Path, invocation: Invocation) -> list[Finding]:
        home = Path(invocation.environ.get("CLAUDE_CONFIG_DIR") or f"{invocation.home}/.claude")
        managed = _managed_files(home, invocation)
        found = _faults(root)
        if "guards" not in str(jsonc.read(root / LOCAL)):
            note = f"{SHARED} is not loaded in a subdirectory. `guards install` covers that."
            found.append(Finding(Level.NOTE, note))
        if path := _setter_of("disableAllHooks", [*managed, root / LOCAL, root / SHARED, home / "settings.json"]):
            found.append(Finding(Level.RED, f"{path} sets disableAllHooks. Remove that key."))
        for switch in _MANAGED_LOCKS:
            if (path := _setter_of(switch, managed)) and not any(map(self._runs_guards, managed)):
                cause = f"{path} sets {switch}, so Claude Code runs none of this project's hooks."
                found.append(Finding(Level.RED, f"{cause} Ask your administrator to add Guards' hooks to that file."))
        return found

    def _runs_guards(self, path: Path) -> bool:
        items = hook_items(jsonc.read(path), self.before_event)
        commands = [command for item in items for command in commands_of(item)]
        return any(is_ours(command) or "guards hook claude" in command for command in commands)


def _faults(root: Path) -> list[Finding]:
    found = []
    for name in (LOCAL, SHARED):
        settings = jsonc.read(root / name)
        if "guards" in str(settings) and (fault := settings_error(settings)):
            found.append(Finding(Level.RED, f"{name}: {fault}, so Claude Code ignores the whole file. Fix it."))
    return found


def _managed_files(home: Path, invocation: Invocation) -> list[Path]:
    """List an organisation's settings files, the strongest first: those from its server, then this machine's."""
    given = invocation.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH")
    found = [home / "remote-settings.json"]
    for folder in map(Path, filter(None, [given, *_MANAGED_FOLDERS])):
        found += sorted(folder.glob("managed-settings.d/*.json"), reverse=True)
        found.append(folder / "managed-settings.json")
    return found


def _setter_of(switch: str, strongest_first: list[Path]) -> Path | None:
    """Return the file that decides on a switch, if it turns it on for hooks. A list names what it is on for."""
    for path in strongest_first:
        value = jsonc.read(path).get(switch)
        if isinstance(value, list):
            value = "hooks" in value
        if value is not None:
            return path if value else None
    return None


wiring = ClaudeWiring()
