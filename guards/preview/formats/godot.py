"""Godot scenes, resources and settings, by node path and property."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from guards.core.text import pluralize
from guards.preview.formats import godot_scene, godot_tiles, keyed, scenes
from guards.preview.formats.description import ONLY_COMMENTS, ONLY_FORMATTING, Description
from guards.preview.formats.godot_document import LINK_KINDS, Document, owner, read
from guards.preview.formats.godot_reader import Section
from guards.preview.formats.keyed import Fields
from guards.preview.formats.matching import come, gone, is_reordered, paired, staying
from guards.preview.formats.values import shown
from guards.preview.views import View

__all__ = ["compare", "read", "summary", "views"]

Pair = tuple[Section | None, Section | None]
_NOISY_ATTRIBUTES = ("load_steps", "format", "id", "unique_id", "parent_id_path", "from_uid_path", "to_uid_path")
_NOISY_PROPERTIES = frozenset(
    """dest_files importer_version config_version _edit_use_anchors_ _edit_lock_ _edit_group_ metadata/_edit_lock_
    metadata/_edit_group_ metadata/_edit_use_anchors_ metadata/_edit_vertical_guides_ editor/display_folded
    metadata/_edit_horizontal_guides_ metadata/_custom_type_script""".split()
)


def summary(document: Document) -> str:
    if nodes := document.tagged("node"):
        return f"{pluralize(len(nodes), 'node')} under {nodes[0].label} ({_type(nodes[0])})"
    if headers := document.tagged("gd_resource"):
        kind = headers[0].attributes.get("script_class") or headers[0].attributes.get("type")
        return f"a resource of type {kind}"
    return pluralize(sum(len(section.properties) for section in document.sections), "setting")


def _type(section: Section) -> str:
    if "instance" in section.attributes:
        return f"an instance of {section.attributes['instance']}"
    return str(section.attributes.get("type", "inherited"))


def compare(old: Document, new: Document) -> Description:
    return _Comparison(old, new).described()


def views(old: Document | None, new: Document | None) -> Iterator[View]:
    return godot_scene.tile_maps(old, new)


class _Comparison:
    def __init__(self, old: Document, new: Document) -> None:
        self._old = old
        self._new = new
        self._told = Description()
        self._comparer = keyed.Comparer(self._told, _NOISY_PROPERTIES, ("name",), has_flags=False)

    def described(self) -> Description:
        external = paired(
            self._old.tagged("ext_resource"),
            self._new.tagged("ext_resource"),
            lambda each: each.label,
            lambda each: each.attributes.get("uid"),
        )
        self._join_links(external)
        nodes = self._paired_nodes()
        built_in = self._paired_built_in()
        self._join_links(built_in)
        self._compare_nodes(nodes)
        others = paired(_others(self._old), _others(self._new), lambda each: (each.tag, each.label))
        rest = others + built_in + external
        for before, after in staying(rest):
            self._compare_section(before, after)
        for section in gone(rest):
            self._tell_of_whole(section, self._old)
        for section in come(rest):
            self._tell_of_whole(section, self._new)
        if _data(self._old) == _data(self._new):
            has_comments = ";" in self._old.source.text + self._new.source.text
            self._told.otherwise = ONLY_COMMENTS if has_comments else ONLY_FORMATTING
        elif not self._told.changes and not self._told.noise:
            self._told.noise.add("the order of sections")
        return self._told

    def _join_links(self, pairs: list[Pair]) -> None:
        """Godot renumbers resources as it likes. After this, links to the same resource are equal."""
        for number, pair in enumerate(pairs):
            for document, resource in zip((self._old, self._new), pair, strict=True):
                if resource and (link := document.link_to(resource)):
                    link.key = f"{resource.tag} {number + 1}"

    def _paired_nodes(self) -> list[Pair]:
        """A name alone tells a moved node only if each side has it once."""
        names = Counter(node.attributes.get("name") for node in self._old.tagged("node") + self._new.tagged("node"))
        return paired(
            self._old.tagged("node"),
            self._new.tagged("node"),
            lambda node: node.attributes.get("unique_id"),
            lambda node: "parent" not in node.attributes or None,
            lambda node: node.label,
            lambda node: (*node.label.split("/")[-2:], _type(node)),
            lambda node: (node.attributes.get("name"), _type(node), repr(node.properties)),
            lambda node: (
                (node.attributes.get("name"), _type(node)) if names[node.attributes.get("name")] == 2 else None
            ),
            _same_but_for_its_name,
        )

    def _paired_built_in(self) -> list[Pair]:
        return paired(
            self._old.tagged("sub_resource"),
            self._new.tagged("sub_resource"),
            lambda each: (each.label, _type(each), _content(each)),
            lambda each: (each.label, _type(each), each.attributes.get("id")),
            lambda each: (each.label, _type(each)),
            lambda each: (_type(each), each.attributes.get("id")),
            lambda each: (_type(each), _content(each)),
        )

    def _compare_nodes(self, pairs: list[Pair]) -> None:
        new_paths = {before.label: after.label for before, after in staying(pairs)}
        self._tell_of_whole_nodes(come(pairs), "added")
        self._tell_of_whole_nodes(gone(pairs), "removed")
        siblings: dict[object, list[Pair]] = {}
        for before, after in staying(pairs):
            old_parent = before.attributes.get("parent")
            parent = after.attributes.get("parent")
            if new_paths.get(str(old_parent), old_parent) != parent:
                self._told.say(before.label, f"moved to {after.label}")
            else:
                siblings.setdefault(parent, []).append((before, after))
            if before.attributes.get("name") != after.attributes.get("name"):
                self._told.say(before.label, f"renamed to {after.attributes.get('name')}")
            self._compare_section(before, after)
        self._compare_order(siblings)

    def _compare_order(self, siblings: dict[object, list[Pair]]) -> None:
        children: dict[object, list[Section]] = {}
        for node in self._new.tagged("node"):
            children.setdefault(node.attributes.get("parent"), []).append(node)
        for parent, pairs in siblings.items():
            if is_reordered(pairs, children[parent]):
                name = children[None][0].label if parent == "." and None in children else str(parent)
                self._told.say(name, "the order of its children changed")

    def _tell_of_whole_nodes(self, nodes: list[Section], verb: str) -> None:
        families: dict[str, list[Section]] = {}
        heads: dict[str, str] = {}
        for node in nodes:
            heads[node.label] = heads.get(str(node.attributes.get("parent")), node.label)
            families.setdefault(heads[node.label], []).append(node)
        for head, *below in families.values():
            what = f"{verb} ({_type(head)})"
            if below:
                what += f", with {pluralize(len(below), 'node')} below it"
            parts = _listed(head) + [f"{node.label} ({_type(node)})" for node in below]
            self._told.say(head.label, what, what, parts)

    def _tell_of_whole(self, section: Section, document: Document) -> None:
        verb = "added" if document is self._new else "removed"
        if section.tag == "ext_resource" and document.link_to(section):
            self._told.noise.add("the list of resources")  # the property that uses it tells the change
        elif section.tag == "sub_resource":
            what = f"{_type(section)} {verb}"
            self._told.say(section.label, what, what, _listed(section))
        else:
            self._told.say(section.label or "resource", verb, f"{section.tag} {verb}", _listed(section))

    def _compare_section(self, old: Section, new: Section) -> None:
        noise: tuple[str, ...] = _NOISY_ATTRIBUTES
        if new.tag == "ext_resource" or "uid" not in old.attributes:  # a file's own uid is what others refer to
            noise += ("uid",)
        told_apart = ("name", "parent", "from", "to")
        keyed.Comparer(self._told, noise).compare(
            keyed.without(old.attributes, *told_apart), keyed.without(new.attributes, *told_apart), owner(new)
        )
        before = dict(old.properties)
        after = dict(new.properties)
        for key in filter(godot_tiles.is_tile_data, before | after):
            self._compare_tiles(owner(new) + str(key), key, before, after)
        self._comparer.compare(before, after, owner(new))

    def _compare_tiles(self, where: str, key: str, old: Fields, new: Fields) -> None:
        """Takes the property out of both, if it can be read."""
        before = godot_tiles.cells(old.get(key))
        after = godot_tiles.cells(new.get(key))
        if before is None or after is None:
            return
        is_rewritten = old.pop(key, None) != new.pop(key, None)
        if count := sum(1 for _ in scenes.changed_cells(before, after)):
            self._told.say(where, f"{pluralize(count, 'tile')} changed")
        elif is_rewritten:
            self._told.noise.add("the order of cells")


def _others(document: Document) -> list[Section]:
    return [each for each in document.sections if each.tag != "node" and each.tag not in LINK_KINDS]


def _same_but_for_its_name(node: Section) -> Hashable:
    return node.attributes.get("parent"), _type(node), repr(node.properties)


def _content(resource: Section) -> str:
    return shown(resource.properties, 2000)


def _listed(section: Section) -> list[str]:
    return [f"{name}: {shown(value)}" for name, value in section.properties.items()]


def _data(document: Document) -> list[tuple[str, Fields, Fields]]:
    return [(section.tag, section.attributes, section.properties) for section in document.sections]
