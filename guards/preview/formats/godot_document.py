"""A Godot file's sections, each with the name that the editor would show for it."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from functools import partial

from guards.preview.formats.base import FileContent, resolve_relative
from guards.preview.formats.godot_reader import GodotParser, GodotSection, ResourceLink

LINK_KINDS = {"ext_resource": "ExtResource", "sub_resource": "SubResource"}


@dataclass
class GodotDocument:
    source: FileContent
    sections: list[GodotSection]
    links: dict[tuple[str, str], ResourceLink]

    def tagged(self, tag: str) -> list[GodotSection]:
        return [section for section in self.sections if section.tag == tag]

    def resource(self, link: object) -> GodotSection | None:
        return next((each for each in self.sections if each.tag in LINK_KINDS and self.link_to(each) is link), None)

    def loaded_address(self, resource: GodotSection) -> str:
        """Return the file that Godot loads for an external resource: the one with its uid, or else its path."""
        uid = resource.attributes.get("uid")
        return (uid and address_of_uid(self.source, str(uid))) or str(resource.attributes.get("path"))

    def link_to(self, resource: GodotSection) -> ResourceLink | None:
        return self.links.get((LINK_KINDS[resource.tag], str(resource.attributes.get("id"))))


def read(source: FileContent) -> GodotDocument:
    parser = GodotParser(source.text, partial(_uid_name, source))
    document = GodotDocument(source, parser.sections(), parser.links)
    _add_labels(document)
    _name_links(document)
    return document


def resolve_path(source: FileContent, address: str) -> str:
    """Return the repository's path for a res:// address, or for one relative to the file."""
    if not address.startswith("res://"):
        return source.tree.normalize(resolve_relative(source.path, address))
    project = source.tree.godot_project(source.path) or ""
    return source.tree.normalize(project + address.removeprefix("res://").lstrip("/"))


def address_of_uid(source: FileContent, uid: str) -> str | None:
    """Return the res:// address of the file that has a uid."""
    path = source.tree.godot_files.get(uid)
    if path is None:
        return None
    project = source.tree.absolute(source.tree.godot_project(source.path) or "")
    return "res://" + posixpath.relpath(source.tree.absolute(path), project)


def _uid_name(source: FileContent, text: str) -> str:
    uid = text.removeprefix("*")
    return text.replace(uid, address_of_uid(source, uid) or uid)


def _add_labels(document: GodotDocument) -> None:
    """Label each section. A built-in resource has no name, so it takes that of the first property using it."""
    root = next((str(node.attributes.get("name")) for node in document.tagged("node")), "")
    users: dict[int, str] = {}
    for section in document.sections:
        section.label = _label(section, root)
    resources = document.tagged("sub_resource")
    others = [section for section in document.sections if section.tag != "sub_resource"]
    for section in others + resources[::-1]:  # a resource comes before those that use it
        if section.tag == "sub_resource":
            section.label = users.get(id(document.link_to(section)), section.label)
            if name := section.properties.get("resource_name"):
                section.label += f"[{name}]"
        for key, link in section.links:
            users.setdefault(id(link), owner(section) + key)


def _name_links(document: GodotDocument) -> None:
    for section in document.sections:
        if section.tag in LINK_KINDS and (own := document.link_to(section)):
            own.name = (
                partial(document.loaded_address, section) if section.tag == "ext_resource" else _built_in_name(section)
            )


def _built_in_name(resource: GodotSection) -> str:
    name = f"a built-in {resource.attributes.get('type')}"
    if detail := resource.properties.get("resource_name") or resource.properties.get("script"):
        return f"{name} ({detail})"
    return name


def _label(section: GodotSection, root: str) -> str:
    get = section.attributes.get
    if section.tag == "node":
        if get("parent") in (None, "."):
            return str(get("name"))
        return f"{get('parent')}/{get('name')}"
    if section.tag == "connection":
        sender, receiver = (root if get(end) == "." else get(end) for end in ("from", "to"))
        return f"signal {sender}.{get('signal')} to {receiver}.{get('method')}"
    if section.tag == "ext_resource":
        return f"resource {get('path')}"
    if section.tag == "sub_resource":
        return f"unused {get('type')}"
    if section.tag == "editable":
        return f"editable children of {get('path')}"
    return "" if section.tag == "resource" else section.tag.removeprefix("gd_")


def owner(section: GodotSection) -> str:
    return section.label + "." if section.label else ""
