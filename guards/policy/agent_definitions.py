"""Reads the agent definitions in the hosts' folders."""

from __future__ import annotations

import os
import tomllib
from typing import Any, NamedTuple

from guards.core.text import decode
from guards.policy import frontmatter
from guards.policy.sources import DiskSource
from guards.system import files

_HOST_FOLDERS = (".claude", ".codex", ".gemini", ".github", ".opencode", ".cursor", ".qwen", ".grok")


class AgentDefinition(NamedTuple):
    name: str
    fields: dict[str, Any]  # its front matter or TOML; empty if that does not parse


def read_definitions(root: str) -> list[AgentDefinition]:
    folders = [f"{root}/{host}/{name}" for host in _HOST_FOLDERS for name in ("agents", "agent")]
    paths = [path for folder in folders for path in DiskSource().files_below(folder) if path.endswith((".md", ".toml"))]
    return [_read(path) for path in paths]


def agent_names(root: str) -> list[str]:
    return [definition.name for definition in read_definitions(root)]


def _read(path: str) -> AgentDefinition:
    try:
        text = decode(files.read(path) or b"")
        fields = tomllib.loads(text) if path.endswith(".toml") else frontmatter.split(text)[0]
    except (frontmatter.FrontMatterError, tomllib.TOMLDecodeError, OSError):
        fields = {}
    name = fields.get("name")
    return AgentDefinition(name if name and isinstance(name, str) else os.path.basename(path).split(".")[0], fields)
