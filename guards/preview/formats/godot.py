"""Godot scenes, resources and settings, by node path and property."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import dropwhile

from guards.core.text import pluralize
from guards.preview.formats import drawings, godot_drawing, godot_tiles, keyed
from guards.preview.formats.description import ONLY_COMMENTS, ONLY_FORMATTING, ContentChange, Description
from guards.preview.formats.godot_document import LINK_KINDS, GodotDocument, address_of_uid, owner, read
from guards.preview.formats.godot_reader import GodotSection
from guards.preview.formats.keyed import Fields
from guards.preview.formats.matching import added_items, is_reordered, matched, pair_by, removed_items
from guards.preview.formats.values import format_value
from guards.preview.views import View

__all__ = ["compare", "main_values", "read", "summary", "views"]

Pair = tuple[GodotSection | None, GodotSection | None]
_NOISY_ATTRIBUTES = ("load_steps", "format", "id", "unique_id", "parent_id_path", "from_uid_path", "to_uid_path")
_NOISY_PROPERTIES = frozenset(
    """dest_files importer_version config_version _edit_use_anchors_ _edit_lock_ _edit_group_ metadata/_edit_lock_
    metadata/_edit_group_ metadata/_edit_use_anchors_ metadata/_edit_vertical_guides_ editor/display_folded
    metadata/_edit_horizontal_guides_ metadata/_custom_type_script""".split()
)


# Changes to these are shown after all others.
_LAYOUT_PROPERTIES = frozenset(
    """position rotation transform offset_left offset_top offset_right offset_bottom margin_left margin_top margin_right
    margin_bottom anchor_left anchor_top anchor_right anchor_bottom anchors_preset layout_mode grow_horizontal
    grow_vertical __meta__ frame_progress""".split()
)


def summary(document: GodotDocument) -> str:
    if nodes := document.tagged("node"):
        return f"{pluralize(len(nodes), 'node')} under {nodes[0].label} ({_type(nodes[0])})"
    if headers := document.tagged("gd_resource"):
        kind = headers[0].attributes.get("script_class") or headers[0].attributes.get("type")
        return f"a resource of type {kind}"
    return pluralize(sum(len(section.properties) for section in document.sections), "setting")


def main_values(document: GodotDocument) -> Fields:
    """Return the script variables of a resource, or of a scene's root."""
    roots = document.tagged("resource") + document.tagged("node")
    return _script_variables(roots[0]) if roots else {}


def _type(section: GodotSection) -> str:
    if "instance" in section.attributes:
        return f"an instance of {section.attributes['instance']}"
    return str(section.attributes.get("type", "inherited"))


def compare(old: GodotDocument, new: GodotDocument) -> Description:
    return _GodotComparison(old, new).run()


def views(old: GodotDocument | None, new: GodotDocument | None) -> Iterator[View]:
    return godot_drawing.tile_maps(old, new)


class _GodotComparison:
    def __init__(self, old: GodotDocument, new: GodotDocument) -> None:
        self._old = old
        self._new = new
        self._description = Description()
        # Godot leaves default values out of scenes and resources, but saves every import setting.
        rank = keyed.rank_by_default if new.source.path.endswith(".import") else None
        self._comparer = keyed.DataComparer(
            self._description,
            _NOISY_PROPERTIES,
            ("name",),
            has_booleans=False,
            minor_keys=_LAYOUT_PROPERTIES,
            rank_one_sided=rank,
        )

    def run(self) -> Description:
        external = pair_by(
            self._old.tagged("ext_resource"),
            self._new.tagged("ext_resource"),
            lambda each: (each.label, each.attributes.get("uid")),
            lambda each: (self._old if each in self._old.sections else self._new).loaded_address(each),
            lambda each: each.attributes.get("uid"),
        )
        self._join_links(external)
        nodes = self._pair_nodes()
        built_in = self._pair_built_in()
        self._join_links(built_in)
        self._compare_nodes(nodes)
        others = pair_by(_other_sections(self._old), _other_sections(self._new), lambda each: (each.tag, each.label))
        rest = others + built_in + external
        for before, after in matched(rest):
            self._compare_section(before, after)
        for section in removed_items(rest):
            self._report_whole_section(section, self._old)
        for section in added_items(rest):
            self._report_whole_section(section, self._new)
        if _data(self._old) == _data(self._new):
            has_comments = ";" in self._old.source.text + self._new.source.text
            self._description.no_change_remark = ONLY_COMMENTS if has_comments else ONLY_FORMATTING
        elif not self._description.changes and _data_by_label(self._old) == _data_by_label(self._new):
            self._description.noise.add("the order of sections")
        return self._description

    def _join_links(self, pairs: list[Pair]) -> None:
        """Make the links to each pair of resources compare equal, since Godot renumbers resources freely."""
        for number, pair in enumerate(pairs):
            for document, resource in zip((self._old, self._new), pair, strict=True):
                if resource and (link := document.link_to(resource)):
                    link.key = f"{resource.tag} {number + 1}"

    def _pair_nodes(self) -> list[Pair]:
        """Pair nodes by id, path and content. A name alone identifies a moved node only if it is unique."""
        names = Counter(node.attributes.get("name") for node in self._old.tagged("node") + self._new.tagged("node"))
        return pair_by(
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
            _identity_without_name,
        )

    def _pair_built_in(self) -> list[Pair]:
        return pair_by(
            self._old.tagged("sub_resource"),
            self._new.tagged("sub_resource"),
            lambda each: (each.label, _type(each), _content(each)),
            lambda each: (each.label, _type(each), each.attributes.get("id")),
            lambda each: (each.label, _type(each)),
            lambda each: (_type(each), each.attributes.get("id")),
            lambda each: (_type(each), _content(each)),
        )

    def _compare_nodes(self, pairs: list[Pair]) -> None:
        new_paths = {before.label: after.label for before, after in matched(pairs)}
        self._report_whole_nodes(added_items(pairs), "added")
        self._report_whole_nodes(removed_items(pairs), "removed")
        siblings: dict[object, list[Pair]] = {}
        for before, after in matched(pairs):
            old_parent = before.attributes.get("parent")
            parent = after.attributes.get("parent")
            if new_paths.get(str(old_parent), old_parent) != parent:
                self._description.add_text(before.label, f"moved to {after.label}")
            else:
                siblings.setdefault(parent, []).append((before, after))
            if before.attributes.get("name") != after.attributes.get("name"):
                self._description.add_text(before.label, f"renamed to {after.attributes.get('name')}")
            self._compare_section(before, after)
        self._compare_order(siblings)

    def _compare_order(self, siblings: dict[object, list[Pair]]) -> None:
        children: dict[object, list[GodotSection]] = {}
        for node in self._new.tagged("node"):
            children.setdefault(node.attributes.get("parent"), []).append(node)
        for parent, pairs in siblings.items():
            if is_reordered(pairs, children[parent]):
                name = children[None][0].label if parent == "." and None in children else str(parent)
                self._description.add_minor(name, "the order of its children changed")

    def _report_whole_nodes(self, nodes: list[GodotSection], verb: str) -> None:
        families: dict[str, list[GodotSection]] = {}
        heads: dict[str, str] = {}
        for node in nodes:
            heads[node.label] = heads.get(str(node.attributes.get("parent")), node.label)
            families.setdefault(heads[node.label], []).append(node)
        for head, *below in families.values():
            what = f"{verb} ({_type(head)})"
            if below:
                what += f", with {pluralize(len(below), 'node')} below it"
            parts = _listed(head) + [f"{node.label} ({_type(node)})" for node in below]
            values = _main_values(head, below) if verb == "added" else None
            self._description.add(ContentChange(head.label, what, what, parts=parts, main_values=values))

    def _report_whole_section(self, section: GodotSection, document: GodotDocument) -> None:
        verb = "added" if document is self._new else "removed"
        if section.tag == "ext_resource" and document.link_to(section):
            self._description.noise.add("the list of resources")  # the property that uses it tells the change
            return
        if section.tag == "sub_resource":
            change = ContentChange(section.label, f"{_type(section)} {verb}", f"{_type(section)} {verb}")
        else:
            change = ContentChange(section.label or "resource", verb, f"{section.tag} {verb}")
        change.parts = _listed(section)
        if document is self._new:
            change.main_values = _main_values(section, [])
        self._description.add(change)

    def _compare_section(self, old: GodotSection, new: GodotSection) -> None:
        noise: tuple[str, ...] = _NOISY_ATTRIBUTES
        if self._is_harmless_uid_change(old, new):
            noise += ("uid",)
        reported_apart = {"node": ("name", "parent"), "connection": ("from", "to")}.get(new.tag, ())
        keyed.DataComparer(self._description, noise).compare(
            keyed.without(old.attributes, *reported_apart), keyed.without(new.attributes, *reported_apart), owner(new)
        )
        before = dict(old.properties)
        after = dict(new.properties)
        for key in filter(godot_tiles.is_tile_data, before | after):
            self._compare_tiles(owner(new) + str(key), key, before, after)
        self._comparer.compare(before, after, owner(new))

    def _is_harmless_uid_change(self, old: GodotSection, new: GodotSection) -> bool:
        """Return whether a file only gained its own uid, or a resource's new uid is known to name the same file."""
        uid = new.attributes.get("uid")
        if uid == old.attributes.get("uid"):
            return False
        if new.tag != "ext_resource":
            return "uid" not in old.attributes
        return uid is None or address_of_uid(self._new.source, str(uid)) is not None

    def _compare_tiles(self, where: str, key: str, old: Fields, new: Fields) -> None:
        """Report a tile map's cells and take them out of both sides, if they can be read."""
        before = godot_tiles.cells(old.get(key))
        after = godot_tiles.cells(new.get(key))
        if before is None or after is None:
            return
        is_rewritten = old.pop(key, None) != new.pop(key, None)
        if count := sum(1 for _ in drawings.changed_cells(before, after)):
            self._description.add_text(where, f"{pluralize(count, 'tile')} changed")
        elif is_rewritten:
            self._description.noise.add("the order of cells")


def _other_sections(document: GodotDocument) -> list[GodotSection]:
    return [each for each in document.sections if each.tag != "node" and each.tag not in LINK_KINDS]


def _identity_without_name(node: GodotSection) -> Hashable:
    return node.attributes.get("parent"), _type(node), repr(node.properties)


def _content(resource: GodotSection) -> str:
    return format_value(resource.properties, 2000)


def _main_values(head: GodotSection, below: list[GodotSection]) -> Fields:
    """Return the properties of an added node: its script's variables and its children's first, its layout last."""
    values = _script_variables(head)
    for node in below:
        values |= {f"{node.attributes.get('name')}.{key}": value for key, value in _script_variables(node).items()}
    for key in sorted(head.properties, key=lambda key: key in _LAYOUT_PROPERTIES):
        if key not in _NOISY_PROPERTIES and not godot_tiles.is_tile_data(key):
            values.setdefault(key, head.properties[key])
    return values


def _script_variables(node: GodotSection) -> Fields:
    """Return the properties after `script`, which is where Godot saves a script's exported variables."""
    keys = list(dropwhile(lambda key: key != "script", node.properties))[1:]
    return {key: node.properties[key] for key in keys if key not in _NOISY_PROPERTIES and key != "__meta__"}


def _data_by_label(document: GodotDocument) -> list[tuple[str, Fields, Fields]]:
    return _data(replace(document, sections=sorted(document.sections, key=lambda section: section.label)))


def _listed(section: GodotSection) -> list[str]:
    return [f"{name}: {format_value(value)}" for name, value in section.properties.items()]


def _data(document: GodotDocument) -> list[tuple[str, Fields, Fields]]:
    return [(section.tag, section.attributes, section.properties) for section in document.sections]
