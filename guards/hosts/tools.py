"""Translates a host's tool name and arguments into a `ToolCall`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from guards.core.shown import Search, Shown
from guards.hosts import mcp_tools
from guards.hosts.payloads import edit_of, optional_text, patch_edits, required_text
from guards.session.event import ANY_AGENT, FileEdit, Origin, Subagent, ToolCall, ToolKind


def names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _after_double_underscore(tool: str) -> str:
    return tool.rpartition("__")[2] if tool.startswith("mcp__") else ""


def _searched(arguments: Any) -> list[Shown]:
    """Return what a search tool prints. The hosts' tools differ only in the names of their arguments."""
    globs = optional_text(arguments, "glob", "include", "include_pattern", "includePattern").split()
    suffixes = optional_text(arguments, "type").split()
    search = Search(
        (optional_text(arguments, "pattern", "query"),),
        ignores_case=arguments.get("-i") is True,
        globs=(*globs, *(f"*.{suffix}" for suffix in suffixes)),
        skips_ignored=arguments.get("no_ignore") is not True,
    )
    # A list of names or counts shows nothing of a folder's files, so it is refused only for a hidden path itself.
    lists_names = optional_text(arguments, "output_mode") in ("files_with_matches", "count")
    given = arguments.get("paths")
    paths = given if isinstance(given, list) else [optional_text(arguments, "path", "paths", "dir_path") or "."]
    return [Shown(str(path), None if lists_names else search) for path in paths]


class ToolTable(NamedTuple):
    """The names of a host's built-in tools, by what they do, and the names of their arguments."""

    edit: tuple[str, ...] = ()
    patch: tuple[str, ...] = ()
    delete: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    search: tuple[str, ...] = ()  # print the lines that match a regex, as ripgrep does
    shell: tuple[str, ...] = ()
    delegate: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()  # the others that write no file. Any tool that is not listed may write.
    path_keys: tuple[str, ...] = ("file_path",)
    patch_keys: tuple[str, ...] = ()
    trims_patch_paths: bool = True  # Codex takes a second space after the colon for part of the name
    directory_keys: tuple[str, ...] = ()  # where a shell command starts
    agent_keys: tuple[str, ...] = ("subagent_type",)
    default_agent: str = ""
    mcp_name: Callable[[str], str] = _after_double_underscore  # without the server's name; "" if not an MCP tool

    @property
    def writing(self) -> tuple[str, ...]:
        """The known tools that write, or start something that does."""
        return (*self.edit, *self.patch, *self.delete, *self.shell, *self.delegate)

    @property
    def read_only(self) -> tuple[str, ...]:
        return (*self.read, *self.search, *self.harmless)

    def parse(self, call_id: str, tool: str, arguments: Any) -> ToolCall:
        """Translate one call. Raises ValueError if a tool that writes does not say what."""
        if not tool:
            raise ValueError("the payload names no tool")
        if tool in self.read:
            return ToolCall(call_id, tool, ToolKind.READ, reads=(required_text(arguments, *self.path_keys),))
        if tool in self.search:
            return ToolCall(call_id, tool, ToolKind.READ, shown=tuple(_searched(arguments)))
        if tool in (*self.edit, *self.patch, *self.delete):
            return ToolCall(call_id, tool, ToolKind.EDIT, edits=tuple(self._edits(tool, arguments)))
        if tool in self.shell:
            command = required_text(arguments, "command")
            return ToolCall(call_id, tool, ToolKind.SHELL, command=command, is_powershell=tool.lower() == "powershell")
        if tool in self.delegate:
            subagent = Subagent(optional_text(arguments, *self.agent_keys) or self.default_agent)
            return ToolCall(call_id, tool, ToolKind.DELEGATE, subagent=subagent)
        if tool in self.harmless:
            return ToolCall(call_id, tool, ToolKind.HARMLESS)
        if name := self.mcp_name(tool):
            return mcp_tools.parse(call_id, tool, name, arguments)
        # A host's new tool is read by its name and arguments, as an MCP tool is. It may also start agents.
        call = mcp_tools.parse(call_id, tool, tool, arguments)
        return call._replace(kind=ToolKind.UNKNOWN, subagent=Subagent(ANY_AGENT))

    def _edits(self, tool: str, arguments: Any) -> list[FileEdit]:
        if tool in self.delete:
            return [FileEdit(required_text(arguments, *self.path_keys), deletes=True)]
        if tool in self.patch:
            return patch_edits(required_text(arguments, *self.patch_keys), self.trims_patch_paths)
        return [edit_of(arguments, *self.path_keys)]

    def with_directory(self, origin: Origin, tool: str, arguments: Any) -> Origin:
        """Move `origin` to the directory that a shell tool's arguments name."""
        if tool in self.shell and (directory := optional_text(arguments, *self.directory_keys)):
            return origin._replace(cwd=os.path.join(origin.cwd, directory))
        return origin
