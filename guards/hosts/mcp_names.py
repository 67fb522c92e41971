"""Splits the name of an MCP tool into words."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])")
_OTHER_MACHINES = frozenset("ssh sftp ftp remote docker container kubernetes k8s kubectl pod e2b adb s3".split())
_ADDRESSES = frozenset("host hostname container containerid containername pod podname sandboxid bucket".split())


class Name(NamedTuple):
    own: list[str]  # the tool's
    whole: list[str]  # with its server's

    def works_elsewhere(self, arguments: dict[str, Any]) -> bool:
        """Whether the tool works on another machine or in a container, where its paths are not ours."""
        addresses = [value for key, value in arguments.items() if bare_key(key) in _ADDRESSES]
        return any(addresses) or not _OTHER_MACHINES.isdisjoint(self.whole)


def words_of(name: str) -> list[str]:
    """Split `write_file`, `writeFile`, `write-file` and `WRITE_FILE` alike."""
    return [word.lower() for word in _WORD.findall(name.replace("PowerShell", "Powershell"))]


def bare_key(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")
