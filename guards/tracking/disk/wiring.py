"""Extracts the parts of a settings file or a git hook that run Guards or switch it off. The rest is anyone's."""

from __future__ import annotations

import json
import os
from typing import Any

from guards.core.text import decode
from guards.system import files
from guards.system.hook_scripts import LEGACY_SUFFIX, SHIM_MARK, read_script
from guards.system.trees import Blob
from guards.system.worktree import WorkTree

_HANDLER_TYPES = ("command", "http", "mcp_tool", "prompt", "agent")


def digest(tree: WorkTree, path: str, mode: int, data: bytes) -> str:
    """Return a digest of what matters in the file, or "" if nothing does."""
    text = decode(data)
    name = os.path.basename(path)
    if path.startswith(".git/config"):
        found = _in_git_config(text)
    elif name.endswith(".json"):
        found = _in_settings(text, path.startswith(".claude/"))
    elif name.endswith((".yaml", ".yml", ".toml")):
        found = _in_configuration(text)
    else:
        found = _in_script(tree, path, f"{Blob(mode, '').with_git_mode().mode:o}", text)
    return files.digest(repr(found).encode(errors="replace")) if found else ""


def _starts_guards(text: str) -> bool:
    return "guards" in text and any(sign in text for sign in ("hook ", "hooks/guards/", "id: guards", "guards.sh"))


def _code_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.split("\n")]
    return [line for line in lines if line and not line.startswith(("#", ";"))]


def _in_git_config(text: str) -> list[str]:
    """Return the lines that can move the hooks, which includes an include's `path`."""
    lines = _code_lines(text)
    return [line for line in lines if "hookspath" in line.lower() or line.lower().startswith(("[include", "path"))]


def _in_settings(text: str, is_claudes: bool) -> list[Any]:
    try:
        settings = json.loads(text.strip() or "{}", strict=False)
    except ValueError:
        return ["unreadable", *_in_configuration(text)] if _starts_guards(text) else []
    if not isinstance(settings, dict):
        return []
    found: list[Any] = []
    if settings.get("disableAllHooks"):
        found.append("disableAllHooks")
    if is_claudes and _starts_guards(text) and (error := settings_error(settings)):
        found.append(error)
    return [*found, *_switches(settings), *_our_handlers(settings)]


def _switches(settings: dict[str, Any]) -> list[Any]:
    found = []
    if settings.get("hooksConfig"):
        found.append(settings["hooksConfig"])
    for key in ("env", "enabledPlugins"):
        found += [pair for pair in _as_table(settings.get(key)).items() if "guards" in pair[0].lower()]
    if settings.get("agent"):
        found.append(settings["agent"])
    return found


def _our_handlers(settings: dict[str, Any]) -> list[Any]:
    found = []
    for event, items in sorted(_as_table(settings.get("hooks")).items()):
        for item in map(_as_table, _as_list(items)):
            handlers = map(_as_table, _as_list(item.get("hooks", [item])))
            if ours := [sorted(each.items()) for each in handlers if _starts_guards(repr(each))]:
                found.append((event, item.get("matcher"), ours))
    return found


def _as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def settings_error(settings: dict[str, Any]) -> str:
    """Return the error that makes Claude Code silently ignore a whole settings file, or ""."""
    for key in ("permissions", "env", "hooks"):
        if not isinstance(settings.get(key, {}), dict):
            return f"`{key}` is not an object"
    for key in ("allow", "deny", "ask"):
        if not isinstance(settings.get("permissions", {}).get(key, []), list):
            return f"`permissions.{key}` is not a list"
    for item in _as_list(settings.get("hooks", {}).get("PreToolUse")):
        for handler in _as_list(_as_table(item).get("hooks")):
            if _as_table(handler).get("type") not in _HANDLER_TYPES:
                return "a PreToolUse handler has an unknown type"
    return ""


def _in_configuration(text: str) -> list[str]:
    """Return our lines, the other keys of the same item such as `stages`, and Codex's switch for hooks."""
    found = []
    depth = 0
    for line in text.split("\n"):
        unquoted = line.replace('"', "").replace("'", "")
        words = "".join(unquoted.split())
        if not words or words.startswith("#"):
            continue
        if _starts_guards(unquoted) or words.endswith("hooks=false"):
            found.append(words)
            depth = _depth_of(line)
        elif depth and _continues_item(line, depth):
            found.append(words)
        else:
            depth = 0
    return found


def _depth_of(line: str) -> int:
    return len(line) - len(line.lstrip(" -"))


def _continues_item(line: str, depth: int) -> bool:
    """Whether a line of YAML belongs to the item whose keys are at `depth`."""
    if _depth_of(line) == depth:
        return not line.lstrip().startswith("- ")
    return _depth_of(line) > depth


def _in_script(tree: WorkTree, path: str, mode: str, text: str) -> list[Any]:
    if SHIM_MARK in text:
        return [text, mode]
    if "pre-commit.com" in text or "prek" in text:  # `pre-commit install` moves our shim aside and goes on running it
        legacy = read_script(tree.absolute(path) + LEGACY_SUFFIX)
        return [legacy, mode] if SHIM_MARK in legacy else []
    if "call_lefthook run" in text:
        return ["lefthook", mode]
    lines = _code_lines(text)
    while lines and not _starts_guards(lines[-1]):
        lines.pop()
    return [line for line in lines if _starts_guards(line) or line.startswith("exit")]
