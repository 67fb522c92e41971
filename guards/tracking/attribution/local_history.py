"""Searches editors' local history, where a copy of a file proves that a person saved it."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from guards.system import files
from guards.system.files import SECOND
from guards.tracking.edits import FileVersion
from guards.tracking.store import ContentStore

MAX_COPY_DELAY = 15 * SECOND  # VS Code copies a file up to 5.5 seconds after the save
_CLOCK_SLACK = SECOND // 50
_APPS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf", "Kiro", "Antigravity", "Positron")
_SERVERS = (".vscode-server", ".vscode-server-insiders", ".vscodium-server", ".cursor-server", ".windsurf-server")


class LocalHistory:
    """Searches the local history of VS Code and its forks. They copy a file after a save, never after a script."""

    def __init__(self, store: ContentStore) -> None:
        self._store = store

    @cached_property
    def _histories(self) -> list[str]:
        invocation = self._store.tree.invocation
        home = invocation.home
        settings = invocation.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
        shared = invocation.environ.get("XDG_DATA_HOME") or f"{home}/.local/share"
        folders = [f"{parent}/{app}" for parent in (settings, f"{home}/Library/Application Support") for app in _APPS]
        folders += [f"{shared}/code-server", *(f"{home}/{server}/data" for server in _SERVERS)]
        return [history for folder in folders if os.access(history := f"{folder}/User/History", os.F_OK)]

    def has_save(self, path: str, version: FileVersion | None, saved: int) -> bool:
        """Whether an editor has a copy of just this content, made right after the time of the save."""
        return version is not None and version.blob in self._contents_saved(path, saved, MAX_COPY_DELAY)

    def has_other_save(self, path: str, known: FileVersion | None, since: int) -> bool:
        """Whether an editor has copied the file since then, with another content than the known one."""
        known_ids = {known.blob, known.git_blob} if known else set()
        return bool(self._contents_saved(path, since, math.inf) - known_ids)

    def _contents_saved(self, path: str, since: int, duration: float) -> set[str]:
        if not self._histories:
            return set()
        full_path = self._store.tree.absolute(path)
        folders = [f"{history}/{folder_name(full_path)}" for history in self._histories]
        folders += self._remote_folders(full_path, since)
        copies = [copy for folder in folders for copy in _copies(folder, since, duration)]
        with suppress(OSError):
            return {self._store.id_of_file(copy.path, copy.stat()) for copy in copies}
        return set()

    def _remote_folders(self, full_path: str, saved: int) -> list[str]:
        """Return the file's history folders over SSH, in WSL or in a browser.

        There the hashed URI includes a host name, so the folders are found through their `entries.json`.
        """
        ending = f'{quote(os.fsencode(full_path))}"'.encode()
        return [
            folder
            for folder, changed in self._folder_times.items()
            if changed >= saved - _CLOCK_SLACK and ending in (files.read(f"{folder}/entries.json") or b"")
        ]

    @cached_property
    def _folder_times(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for history in self._histories:
            if "server" in history.removeprefix(self._store.tree.invocation.home):
                with suppress(OSError), os.scandir(history) as listing:
                    found |= {entry.path: entry.stat().st_ctime_ns for entry in listing}
        return found


def folder_name(full_path: str) -> str:
    """Return VS Code's hash of the file's URI, in signed hexadecimal."""
    number = 149417
    for character in f"file://{quote(os.fsencode(full_path))}":
        number = (number * 31 + ord(character)) % 2**32
    return f"{number - 2**32 if number >= 2**31 else number:x}"


def _copies(folder: str, since: int, duration: float) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as listing:
        return [entry for entry in listing if -_CLOCK_SLACK <= entry.stat().st_ctime_ns - since <= duration]
    return []
