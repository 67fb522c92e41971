"""Godot refers to a file by its uid, its res:// path or both. It tries the uid first."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator

from guards.preview.formats import godot_document
from guards.preview.formats.base import FileContent
from guards.preview.formats.file_tree import asset_of
from guards.preview.formats.godot_document import GodotDocument
from guards.preview.references.base import Engine, FileReference

_DOCUMENTS = (".tscn", ".tres", ".escn", ".godot")
_BINARY_RESOURCES = (".res", ".scn", ".material", ".mesh", ".theme", ".anim")  # each keeps its uid inside itself
_ATTRIBUTE = re.compile(r' (uid|path)="([^"]*)"')
# The second line skips what Godot never loads: headers, comments, the editor's notes, and texts that are displayed.
_IN_DOCUMENT = re.compile(
    r"(?m)^\[ext_resource(?P<resource> .*)"
    r"|^(?:\[gd_|;|metadata/_custom_type_script|resource_path|load_path|(?:[\w/]*[_/])?text = ).*"
    r'|(?<!\\)"\*?(?P<address>(?:res|uid)://[^"\\\n]*)"'
)
_LOAD = r"(?<![\w.])(?:preload|load)\(|(?:ResourceLoader|GD)\.[Ll]oad(?:<\w+>)?\(|(?i:change_?scene(?:_?to_?file)?)\("
# Comments and other strings are matched too, so that nothing inside them counts.
_IN_SCRIPT = re.compile(
    rf"(?P<load>(?:{_LOAD}|\bextends |#include ) *)?"
    r"""(?P<quote>["'])(?P<address>[^"'\n]*)(?P=quote)(?P<joined> *[%+.])?|\#.*|//.*|/\*(?s:.*?)\*/"""
)
_FILE_ADDRESS = re.compile(r"uid://\w+|(?!user://|res://\.)[^%{}*]*\.\w+")  # res://.godot/ holds generated files


class GodotEngine(Engine):
    suffixes = (*_DOCUMENTS, ".gd", ".gdshader", ".gdshaderinc", ".cs")

    def scan(self, source: FileContent) -> Iterator[FileReference]:
        if source.path.endswith(_DOCUMENTS):
            return _in_document(source.text)
        if source.path.endswith(".cs") and b"Godot" not in source.data:
            return iter(())
        return _in_script(source.text)

    def path_of_id(self, name: str) -> str | None:
        return self.new.godot_files.get(name)

    def resolve(self, source: FileContent, reference: FileReference) -> str | None:
        return godot_document.resolve_path(source, reference.path)

    def possible_users(self, lost: Collection[str], lost_ids: Collection[str]) -> list[str]:
        if not self.new.has_suffix(*_DOCUMENTS, ".gd"):
            return []
        names = {posixpath.basename(asset_of(path)) for path in lost}
        return self.new.search([*names, *(name for name in lost_ids if name.startswith("uid://"))], self.suffixes)

    def may_exist_elsewhere(self, source: FileContent, reference: FileReference, old_target: str | None) -> bool:
        if reference.id and not reference.path:
            return old_target is None and (self.new.has_suffix(*_BINARY_RESOURCES) or not self.new.is_complete)
        name = posixpath.basename(reference.path)
        if reference.id and name.endswith(_BINARY_RESOURCES) and any(path.endswith(name) for path in self.new.paths):
            return True  # it has moved, and keeps its uid
        return old_target is None and self.new.godot_project(source.path) is None  # res:// is some other folder

    def locate(self, source: FileContent, references: list[FileReference]) -> list[str]:
        lines = [f"line {source.text.count(chr(10), 0, each.offset) + 1}" for each in references]
        if not source.path.endswith(_DOCUMENTS):
            return lines
        try:
            document = godot_document.read(source)
        except (ValueError, RecursionError):
            return lines
        return [name for each in references for name in _users(document, each.offset)] or lines


def _in_document(text: str) -> Iterator[FileReference]:
    for found in _IN_DOCUMENT.finditer(text):
        if found["resource"]:
            attributes = dict(_ATTRIBUTE.findall(found["resource"]))
            if not attributes.get("path", "").startswith("res://."):
                yield FileReference(attributes.get("uid", ""), attributes.get("path", ""), offset=found.end())
        elif found["address"] and _FILE_ADDRESS.fullmatch(found["address"]):
            # Another path in a property may be a file that the game writes. A plug-in's settings may be unused.
            is_certain = found["address"].startswith("uid://") or found["address"].endswith((".tscn", ".scn", ".gd"))
            yield _reference(found["address"], is_certain, found.start())


def _in_script(text: str) -> Iterator[FileReference]:
    """Yield the paths in a script. One that is not loaded on the spot may be a file that the game will write."""
    for found in _IN_SCRIPT.finditer(text):
        address = found["address"] or ""
        is_relative = (found["load"] or "").startswith(("preload", "extends", "#include"))
        is_address = is_relative or address.startswith(("res://", "uid://"))
        if is_address and not found["joined"] and _FILE_ADDRESS.fullmatch(address):
            yield _reference(address, bool(found["load"]), found.start())


def _reference(address: str, is_certain: bool, offset: int) -> FileReference:
    if address.startswith("uid://"):
        return FileReference(address, "", is_certain, offset)
    return FileReference("", address, is_certain, offset)


def _users(document: GodotDocument, offset: int) -> list[str]:
    """Return the property at an offset. For an external resource, return the properties that use it."""
    section = [each for each in document.sections if each.offset <= offset][-1]
    if section.tag != "ext_resource":
        line = document.source.text[:offset].rpartition("\n")[2]
        key = line.partition("=")[0].strip()
        return [godot_document.owner(section) + key if key in section.properties else section.label]
    link = document.link_to(section)
    return [
        each.label if key == "instance" else godot_document.owner(each) + key
        for each in document.sections
        for key, used in each.links
        if used is link
    ]
