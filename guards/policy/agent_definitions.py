"""The agents that the hosts' folders define."""

from __future__ import annotations

import os
import re

from guards.core.text import decode
from guards.policy import frontmatter
from guards.policy.sources import DiskSource
from guards.system import files

_HOST_FOLDERS = (".claude", ".codex", ".gemini", ".github", ".opencode", ".cursor")


def agent_names(root: str) -> list[str]:
    folders = [f"{root}/{host}/{name}" for host in _HOST_FOLDERS for name in ("agents", "agent")]
    paths = [path for folder in folders for path in DiskSource().files_below(folder) if path.endswith((".md", ".toml"))]
    return [_declared_name(path) or os.path.basename(path).split(".")[0] for path in paths]


def _declared_name(path: str) -> str:
    try:
        text = decode(files.read(path) or b"")
        if path.endswith(".toml"):
            found = re.search(r"""(?m)^name\s*=\s*["'](.+?)["']""", text)
            return found[1] if found else ""
        fields, _ = frontmatter.split(text)
    except (frontmatter.FrontMatterError, OSError):
        return ""
    name = fields.get("name")
    return name if isinstance(name, str) else ""
