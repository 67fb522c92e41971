"""Unity scenes, prefabs and assets, by object path, component and field."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

from guards.core.text import join_limited, pluralize
from guards.preview.formats import drawings, keyed, unity_reader
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import ONLY_FORMATTING, Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.matching import added_items, matched, pair_by, removed_items
from guards.preview.formats.unity_reader import INSTANCES, NULL_REF, ObjectRef, UnityAsset, UnityObject
from guards.preview.formats.values import ABSENT, NamedRef, RawValue, format_value

_NOISE = frozenset(
    """serializedVersion m_EditorClassIdentifier m_EditorVersion m_LocalEulerAnglesHint m_IndirectSpecularColor
    m_RefCount m_PrefabInternal m_PrefabParentObject m_PrefabInstance m_PrefabAsset m_CorrespondingSourceObject
    m_EditorCurves m_EulerEditorCurves m_ClipBindingConstant""".split()
)
_ID_KEYS = ("name", "m_Name", "m_Key", "first", "m_Id", "id", "m_GUID", "guid")
# These follow from the objects that come, go and move, which are told by themselves.
_MEMBERS = {"m_Component": "components", "m_Children": "children", "m_Roots": "root objects"}
_TILE_TABLES = {
    "m_TileIndex": "m_TileAssetArray",
    "m_TileSpriteIndex": "m_TileSpriteArray",
    "m_TileMatrixIndex": "m_TileMatrixArray",
    "m_TileColorIndex": "m_TileColorArray",
}


def read(source: FileContent) -> UnityAsset:
    return UnityAsset(source)


def summary(asset: UnityAsset) -> str:
    objects = list(asset.objects.values())
    if nodes := [each for each in objects if _is_node(each)]:
        roots = [asset.path(node) for node in nodes if asset.parent(node) is None]
        return f"{pluralize(len(nodes), 'game object')} ({join_limited(roots, 5)})"
    return f"{pluralize(len(objects), 'object')} ({join_limited([asset.label(each) for each in objects[:4]], 3)})"


def _is_node(part: UnityObject) -> bool:
    """Whether it has a line in the Hierarchy window."""
    is_instance = part.kind in INSTANCES and "m_IsPrefabParent: 1" not in part.text
    return not part.is_stripped and (part.kind == "GameObject" or is_instance)


def compare(old: UnityAsset, new: UnityAsset) -> Description:
    return _AssetComparison(old, new).run()


class _AssetVersion:
    def __init__(self, asset: UnityAsset) -> None:
        self.asset = asset
        self.renumbered: dict[str, str] = {}  # an object's fileID on the other side, where that differs
        self.unmatched: dict[str, UnityObject] = {}  # the objects that the other side lacks
        self._get_name = self._name

    def fields(self, part: UnityObject) -> Fields:
        try:
            content = unity_reader.parse(part.text + "\n", self._reference)
        except yaml.MarkedYAMLError as error:
            raise FormatError(f"its object &{part.id} cannot be read as YAML ({error.problem})") from None
        if len(content) == 1 and isinstance(content.get(part.kind), dict):
            return dict(content[part.kind])
        return dict(content)

    def _reference(self, fields: Fields) -> Any:
        file_id = str(fields["fileID"])
        if not fields.keys() <= {"fileID", "guid", "type"}:
            return fields
        if "guid" in fields:
            return ObjectRef(fields, file_id, self._get_name)
        if file_id == "0":
            return NULL_REF
        return ObjectRef(fields, self.renumbered.get(file_id, file_id), self._get_name)

    def _name(self, reference: ObjectRef) -> str:
        if reference.guid:
            return unity_reader.asset_name(self.asset.source, reference)
        if target := self.asset.objects.get(reference.file_id):
            return self.asset.label(target).removesuffix(" > GameObject")
        return f"a missing object (fileID {reference.file_id})"

    def head(self, part: UnityObject) -> UnityObject:
        """The topmost object that comes or goes together with this one."""
        for _ in range(200):
            above = self.asset.parent(part) if _is_node(part) else self.asset.owner(part)
            if above is None or above.id not in self.unmatched:
                break
            part = above
        return part


class _AssetComparison:
    def __init__(self, old: UnityAsset, new: UnityAsset) -> None:
        self._old = _AssetVersion(old)
        self._new = _AssetVersion(new)
        self._description = Description()
        self._comparer = keyed.DataComparer(self._description, _NOISE, _ID_KEYS, has_booleans=False)

    def run(self) -> Description:
        pairs = self._pairs()
        if self._old.renumbered:
            self._description.noise.add("fileIDs")
        self._report_whole_objects(self._new, "added")
        self._report_whole_objects(self._old, "removed")
        is_same = True
        for before, after in pairs:
            if before.text != after.text or before.header != after.header:
                is_same &= self._compare_object(before, after)
        if is_same and self._old.asset.preamble.split() == self._new.asset.preamble.split():
            self._description.no_change_remark = ONLY_FORMATTING
        return self._description

    def _pairs(self) -> list[tuple[UnityObject, UnityObject]]:
        """By fileID, and what is left by its label: a prefab that is saved anew may get other fileIDs throughout."""
        old = self._old.asset
        new = self._new.asset
        by_id = pair_by(list(old.objects.values()), list(new.objects.values()), lambda each: (each.id, each.kind))
        by_label = pair_by(
            removed_items(by_id),
            added_items(by_id),
            lambda each: old.label(each) if old.objects.get(each.id) is each else new.label(each),
        )
        self._old.renumbered = {before.id: after.id for before, after in matched(by_label)}
        self._old.unmatched = {each.id: each for each in removed_items(by_label)}
        self._new.unmatched = {each.id: each for each in added_items(by_label)}
        return matched(by_id) + matched(by_label)

    def _report_whole_objects(self, side: _AssetVersion, verb: str) -> None:
        families: dict[UnityObject, list[UnityObject]] = {}
        for part in side.unmatched.values():
            families.setdefault(side.head(part), []).append(part)
        asset = side.asset
        for head, family in families.items():
            if head.is_stripped:
                self._description.noise.add("stand-ins for parts of prefabs")
            elif _is_node(head):
                parts = [asset.label(each) for each in family[:200] if not each.is_stripped and each is not head]
                what = _whole_node(asset, head, family, verb)
                self._description.add_text(asset.path(head), what, what, parts)
            else:
                fields = keyed.without(side.fields(head), "m_GameObject", "m_ObjectHideFlags", *_NOISE)
                parts = [f"{name}: {format_value(value)}" for name, value in fields.items()]
                self._description.add_text(asset.label(head), verb, f"{asset.type_name(head)} {verb}", parts)

    def _compare_object(self, before: UnityObject, after: UnityObject) -> bool:
        """Returns whether their data is the same."""
        old = self._old.fields(before)
        new = self._new.fields(after)
        if old == new:
            return before.header == after.header
        label = self._new.asset.label(after)
        for key, noun in _MEMBERS.items():
            self._compare_members(label, noun, old.pop(key, []), new.pop(key, []))
        if after.kind in INSTANCES:
            self._compare_overrides(self._new.asset.path(after), old, new)
        elif after.kind == "Tilemap":
            self._compare_tiles(label, old, new)
        elif after.kind == "Material":
            _flatten_properties(old)
            _flatten_properties(new)
        self._comparer.compare(old, new, label + ".")
        return False

    def _compare_members(self, label: str, noun: str, old: list[Any], new: list[Any]) -> None:
        before = list(_members(old))
        after = list(_members(new))
        kept = set(before) & set(after)
        if list(filter(kept.__contains__, before)) != list(filter(kept.__contains__, after)):
            self._description.add_text(label, f"the order of its {noun} changed")
        for members, side, verb in ((before, self._old, "no longer lists"), (after, self._new, "now lists")):
            for each in members:
                if each not in kept and not self._is_explained(side, each):
                    self._description.add_text(label, f"{verb} {each} among its {noun}")

    def _is_explained(self, side: _AssetVersion, member: Any) -> bool:
        """Whether the member itself came, went or moved, as it does unless the list was edited by hand."""
        if not isinstance(member, ObjectRef) or member.file_id in side.unmatched:
            return True
        before = self._old.asset.objects.get(member.file_id)
        after = self._new.asset.objects.get(member.file_id)
        if before is None or after is None:
            return member.file_id in side.asset.objects
        return before.is_stripped or before.text != after.text

    def _compare_overrides(self, path: str, old: Fields, new: Fields) -> None:
        before = _overrides(old)
        after = _overrides(new)
        for key in before | after:
            was = before.get(key, ABSENT)
            now = after.get(key, ABSENT)
            if was == now:
                continue
            target, name = key[:2]
            if name.partition(".")[0] in _NOISE:
                self._description.noise.add(name.partition(".")[0])
                continue
            part = isinstance(target, ObjectRef) and self._new.asset.label_in_prefab(target.guid, target.file_id)
            field = f"{part}.{name}" if part else name
            self._description.add_value(f"{path} > override {field}", was, now, f"override {name}", f"{path} > ")

    def _compare_tiles(self, label: str, old: Fields, new: Fields) -> None:
        is_rewritten = any(old.get(key) != new.get(key) for key in ("m_Tiles", *_TILE_TABLES.values()))
        if count := sum(1 for _ in drawings.changed_cells(_tiles(old), _tiles(new))):
            self._description.add_text(label, f"{pluralize(count, 'tile')} changed")
        elif is_rewritten:
            self._description.noise.add("the tables of tiles")


def _whole_node(asset: UnityAsset, head: UnityObject, family: list[UnityObject], verb: str) -> str:
    if head.kind in INSTANCES:
        what = f"{verb}, an instance of {asset.source_prefab(head)}"
    else:
        components = join_limited([asset.type_name(each) for each in asset.components(head)], 6)
        what = f"{verb}, with {components or 'no component'}"
    if below := sum(map(_is_node, family)) - 1:
        what += f", and {pluralize(below, 'object')} below it"
    return what


def _members(items: list[Any]) -> Iterator[NamedRef | RawValue]:
    for item in items:
        yield from item.values() if isinstance(item, dict) else [item]


def _overrides(instance: Fields) -> dict[tuple[Any, ...], Any]:
    """Takes them out of the instance's fields."""
    found: dict[tuple[Any, ...], Any] = {}
    for each in instance.get("m_Modification", {}).pop("m_Modifications", []):
        key: tuple[Any, ...] = (each["target"], str(each["propertyPath"]))
        if key in found:
            key += (len(found),)
        value = each.get("value", "")
        reference = each.get("objectReference", NULL_REF)
        if reference != NULL_REF:
            value = reference if value == "" else [value, reference]
        found[key] = value
    return found


def _tiles(tilemap: Fields) -> dict[str, Fields]:
    """Takes them out of the tilemap's fields. A cell holds places in tables, which Unity may fill in any order."""
    tables = {index: tilemap.pop(name, []) for index, name in _TILE_TABLES.items()}
    found = {}
    for cell in tilemap.pop("m_Tiles", []):
        content = cell["second"]
        for index, table in tables.items():
            if index in content and int(str(content[index])) < len(table):
                content[index] = table[int(str(content[index]))].get("m_Data")
        found[repr(cell["first"])] = content
    return found


def _flatten_properties(material: Fields) -> None:
    """A shader's properties are saved as lists of mappings with one key each."""
    for kind, items in material.get("m_SavedProperties", {}).items():
        if isinstance(items, list) and all(isinstance(item, dict) and len(item) == 1 for item in items):
            merged = {name: value for item in items for name, value in item.items()}
            if len(merged) == len(items):
                material["m_SavedProperties"][kind] = merged
