"""Looks for a changed file's name in the scripts that a call ran."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cache

from guards.system.worktree import WorkTree
from guards.tracking.calls import Call
from guards.tracking.disk.contents import small_file

MAX_SCRIPT_BYTES = 1 << 18


class Scripts:
    """Reads each script once in a scan."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._text = cache(_read_script)
        self.is_tracked = cache(self._is_tracked)

    def mentioning(self, path: str, call: Call) -> list[str]:
        """Return the call's scripts that contain the file's name with that of its folder, as in `../api/a.py`."""
        ending = os.fsencode("/".join(path.split("/")[-2:]))
        scripts = [each for each in call.scripts if each != self._tree.absolute(path) and ending in self._text(each)]
        whole_word = rb"(?<![\w.-])%s(?![\w-])" % re.escape(ending)
        return [each for each in scripts if re.search(whole_word, self._text(each))]

    def _is_tracked(self, script: str) -> bool:
        return bool(self._tree.git.maybe("--literal-pathspecs", "ls-files", "--", script))


def _read_script(path: str) -> bytes:
    with suppress(OSError):
        return small_file(path, MAX_SCRIPT_BYTES) or b""
    return b""
