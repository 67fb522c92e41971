"""Unity scenes, prefabs and assets, by object path, component and field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from guards.core.text import join_limited, pluralize
from guards.preview.formats import drawings, keyed, unity_drawing, unity_inspector, unity_names, unity_reader
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ONLY_FORMATTING, ContentChange, Description, Priority, value_change
from guards.preview.formats.keyed import Fields
from guards.preview.formats.matching import added_items, matched, pair_by, removed_items
from guards.preview.formats.unity_inspector import LAYOUT_FIELDS, relabel
from guards.preview.formats.unity_reader import INSTANCES, NULL_REF, TILE_FIELDS, ObjectRef, UnityAsset, UnityObject
from guards.preview.formats.values import ABSENT, format_value
from guards.preview.views import View

__all__ = ["compare", "main_values", "read", "relabel", "summary", "views"]

_NOISE = frozenset(
    """serializedVersion m_EditorClassIdentifier m_EditorVersion m_LocalEulerAnglesHint m_IndirectSpecularColor
    m_RefCount m_PrefabAsset m_EditorCurves m_EulerEditorCurves m_ClipBindingConstant""".split()
)
# These say which part of which prefab an object is. Unity 2018.3 renamed them.
_PREFAB_LINKS = ("m_PrefabInternal", "m_PrefabParentObject", "m_PrefabInstance", "m_CorrespondingSourceObject")
_ID_KEYS = ("name", "m_Name", "m_Key", "first", "m_Id", "id", "m_GUID", "guid")
# These lists follow from the objects that are added, removed and moved, which are reported by themselves.
_MEMBERS = {"m_Component": "components", "m_Children": "children", "m_Roots": "root objects"}
_UNIMPORTANT_OVERRIDES = {"m_Name", "m_ConstrainProportionsScale", *TILE_FIELDS, *LAYOUT_FIELDS, *_NOISE}
_MAX_LISTED = 200
_MAX_SUMMARIZED = 20  # objects that are parsed for the values of something new


def read(source: FileContent) -> UnityAsset:
    return UnityAsset(source)


def summary(asset: UnityAsset) -> str:
    objects = list(asset.objects.values())
    if nodes := [each for each in objects if each.is_node]:
        roots = [asset.path(node) for node in nodes if asset.parent(node) is None]
        return f"{pluralize(len(nodes), 'game object')} ({join_limited(roots, 5)})"
    return f"{pluralize(len(objects), 'object')} ({join_limited([asset.label(each) for each in objects[:4]], 3)})"


def main_values(asset: UnityAsset) -> Fields:
    """Return the values of the project's own scripts in a small prefab or a ScriptableObject."""
    scripts = [each for each in asset.objects.values() if each.kind == "MonoBehaviour" and not each.is_stripped]
    values: Fields = {}
    for fields in map(asset.fields, scripts if len(asset.objects) <= _MAX_SUMMARIZED else []):
        if _is_own_script(asset, fields):
            values |= unity_inspector.main_values(fields, is_own_script=True)
    return values


def compare(old: UnityAsset, new: UnityAsset) -> Description:
    return _AssetComparison(old, new).run()


def views(old: UnityAsset | None, new: UnityAsset | None) -> Iterator[View]:
    edited: set[str] = set()
    if old and new:
        comparison = _AssetComparison(old, new)
        comparison.run()
        edited = comparison.edited_ids
    return unity_drawing.draw(old, new, edited)


class _AssetComparison:
    def __init__(self, old: UnityAsset, new: UnityAsset) -> None:
        self._old = old
        self._new = new
        self._description = Description()
        # Pair by fileID, then by label: a prefab that is saved again may get other fileIDs throughout.
        by_id = pair_by(
            list(old.objects.values()), list(new.objects.values()), lambda each: (each.id, each.kind, each.header)
        )
        by_label = pair_by(
            removed_items(by_id),
            added_items(by_id),
            lambda each: (each.header, (old if old.objects.get(each.id) is each else new).label(each)),
        )
        old.renumbered = {before.id: after.id for before, after in matched(by_label)}
        self.edited_ids: set[str] = set()  # after `run`: the objects with a major change, and the added ones
        self._pairs = matched(by_id) + matched(by_label)
        self._removed = {each.id: each for each in removed_items(by_label)}
        self._added = {each.id: each for each in added_items(by_label)}

    def run(self) -> Description:
        if self._old.renumbered and self._new.source.path.endswith(".unity"):
            self._description.noise.add("fileIDs")
        elif self._old.renumbered:
            count = pluralize(len(self._old.renumbered), "object")
            self._description.add_minor("", f"the fileIDs of {count} changed, by which other files refer to them")
        self._report_whole_objects(self._new, self._added, "added")
        self._report_whole_objects(self._old, self._removed, "removed")
        is_same = True
        for before, after in self._pairs:
            if before.text != after.text or self._old.renumbered:  # then the same text can mean another object
                known = len(self._description.changes)
                is_same &= self._compare_object(before, after)
                if any(change.priority < Priority.MINOR for change in self._description.changes[known:]):
                    self.edited_ids.add(after.id)
        self.edited_ids.update(self._added)
        if self._old.preamble.split() != self._new.preamble.split():
            self._description.add_minor("", "the lines before its first object changed")
        if is_same:
            self._description.no_change_remark = ONLY_FORMATTING
        return self._description

    def _report_whole_objects(self, asset: UnityAsset, objects: dict[str, UnityObject], verb: str) -> None:
        """Report objects that one side lacks. An object's components and children are listed with it."""
        families: dict[UnityObject, list[UnityObject]] = {}
        for part in objects.values():
            families.setdefault(_topmost(asset, part, objects), []).append(part)
        for head, family in families.items():
            if head.is_stripped:
                self._description.noise.add("placeholders for parts of prefabs")
                continue
            members = [each for each in family[:_MAX_LISTED] if not each.is_stripped]
            if head.is_node:
                what = _node_text(asset, head, family, verb)
                change = ContentChange(asset.path(head), what, what)
                change.parts = [asset.label(each) for each in members if each is not head]
            else:
                change = ContentChange(asset.label(head), verb, f"{asset.type_name(head)} {verb}")
                fields = unity_inspector.own_fields(asset.fields(head))
                change.parts = [f"{unity_inspector.field_label(str(k))}: {format_value(v)}" for k, v in fields.items()]
            if asset is self._new:
                change.main_values = _main_values(asset, head, members)
            self._description.add(change)

    def _compare_object(self, before: UnityObject, after: UnityObject) -> bool:
        """Report an object's differences, and return whether its data is the same."""
        old = self._old.fields(before)
        new = self._new.fields(after)
        if old == new:
            return True
        label = self._new.label(after)
        for name, new_name in unity_inspector.RENAMED_FIELDS.items():
            if name in old and name not in new and new_name in new and new_name not in old:
                old[new_name] = old.pop(name)
                self._description.noise.add(f"the name of {name}")
        for key, noun in _MEMBERS.items():
            self._compare_members(label, noun, old.pop(key, []), new.pop(key, []))
        self._compare_prefab_links(label, old, new)
        for name in unity_inspector.GENERATED_FIELDS:
            if name in old and name in new and old.pop(name) != new.pop(name):
                self._description.add_minor(label, f"its generated data changed ({unity_inspector.field_label(name)})")
        if after.kind in INSTANCES:
            self._compare_instance(after, old.get("m_Modification", {}), new.get("m_Modification", {}))
        elif after.kind == "Tilemap":
            self._compare_tiles(label, old, new)
        elif after.kind == "Material":
            _flatten_properties(old)
            _flatten_properties(new)
        elif old.get("m_LocalRotation") != new.get("m_LocalRotation"):  # one part of a quaternion says nothing
            name = "m_LocalRotation"
            sides = (old.pop(name, ABSENT), new.pop(name, ABSENT))
            self._description.add(value_change(f"{label}.{name}", *sides, name, label + ".", Priority.MINOR))
        is_own_script = _is_own_script(self._new, new)
        rank = unity_inspector.rank_script_field if is_own_script else unity_inspector.rank_engine_field
        minor_keys = ["m_GameObject"] if is_own_script else LAYOUT_FIELDS
        comparer = keyed.DataComparer(
            self._description, _NOISE, _ID_KEYS, has_booleans=False, minor_keys=minor_keys, rank_one_sided=rank
        )
        comparer.compare(old, new, label + ".")
        return False

    def _compare_prefab_links(self, label: str, old: Fields, new: Fields) -> None:
        """Take the links to a prefab out of both sides. They are bookkeeping unless they point at something else."""
        before, after = ({key: fields.pop(key) for key in _PREFAB_LINKS if key in fields} for fields in (old, new))
        if before == after:
            return
        was, now = ([link for link in links.values() if link != NULL_REF] for links in (before, after))
        if set(map(repr, was)) == set(map(repr, now)):
            self._description.noise.add("the names of prefab fields")
        else:
            where = f"{label}, its link to a prefab"
            self._description.add(value_change(where, was or ABSENT, now or ABSENT, "prefab link", "", Priority.MINOR))

    def _compare_members(self, label: str, noun: str, old: list[Any], new: list[Any]) -> None:
        before = list(_members(old))
        after = list(_members(new))
        kept = set(before) & set(after)
        if list(filter(kept.__contains__, before)) != list(filter(kept.__contains__, after)):
            self._description.add_minor(label, f"the order of its {noun} changed")
        for members, unmatched, verb in ((before, self._removed, "no longer lists"), (after, self._added, "now lists")):
            for each in members:
                if each not in kept and not self._is_explained(each, unmatched):
                    self._description.add_text(label, f"{verb} {each} among its {noun}")

    def _is_explained(self, member: Any, unmatched: dict[str, UnityObject]) -> bool:
        """Return whether a list's member was itself added, removed or moved, as it is unless edited by hand."""
        if not isinstance(member, ObjectRef):
            return False
        before = self._old.objects.get(member.file_id)
        after = self._new.objects.get(member.file_id)
        if member.file_id in unmatched or before is None or after is None:
            return member.file_id in unmatched
        return before.is_stripped or before.text != after.text

    def _compare_instance(self, instance: UnityObject, old: Fields, new: Fields) -> None:
        """Report and take out what a prefab instance overrides, removes and adds."""
        path = self._new.path(instance)
        overrides = (_overrides(fields.pop("m_Modifications", [])) for fields in (old, new))
        self._compare_overrides(instance, *overrides)
        for name, noun in (("m_RemovedComponents", "component"), ("m_RemovedGameObjects", "object")):
            if not old.get(name) and not new.get(name):
                continue
            was = old.pop(name, [])
            now = new.pop(name, [])
            for items, others, what in ((now, was, "removed from this instance"), (was, now, "no longer removed")):
                for item in (each for each in items if each not in others):
                    part = self._prefab_part(item).removesuffix(" > GameObject") or f"a {noun} of its prefab ({item!r})"
                    self._description.add_text(f"{path} > {part}", what, f"{part} {what}")
        for name in ("m_AddedComponents", "m_AddedGameObjects"):
            for fields, unmatched in ((old, self._removed), (new, self._added)):
                if name in fields:  # an object that came or went is reported by itself
                    fields[name] = [each for each in fields[name] if _added_id(each) not in unmatched]

    def _compare_overrides(self, instance: UnityObject, old: Fields, new: Fields) -> None:
        prefix = f"{self._new.path(instance)} > override "
        tile_values: Counter[Any] = Counter()
        for key in [key for key in old | new if old.get(key, ABSENT) != new.get(key, ABSENT)]:
            target, name = key[:2]
            field = name.partition(".")[0]
            if field in _NOISE:
                self._description.noise.add(field)
            elif field in TILE_FIELDS:
                tile_values[target] += 1
            else:
                part = self._prefab_part(target)
                owner = f"{prefix}{part}." if part else prefix
                is_minor = field in LAYOUT_FIELDS or field in unity_inspector.GENERATED_FIELDS
                sides = (old.get(key, ABSENT), new.get(key, ABSENT))
                priority = Priority.MINOR if is_minor else Priority.MAJOR
                self._description.add(value_change(owner + name, *sides, name, owner, priority))
                if isinstance(target, ObjectRef) and not is_minor:
                    self.edited_ids.add(unity_reader.nested_id(instance.id, target.file_id))
        for target, count in tile_values.items():
            where = prefix + (self._prefab_part(target) or "Tilemap")
            self._description.add_text(where, f"its tiles changed ({pluralize(count, 'value')})")

    def _prefab_part(self, target: Any) -> str:
        if not isinstance(target, ObjectRef):
            return ""
        where = (target.guid, target.file_id)
        return self._new.label_in_prefab(*where) or self._old.label_in_prefab(*where)

    def _compare_tiles(self, label: str, old: Fields, new: Fields) -> None:
        """Report and take out a tilemap's cells."""
        count = sum(1 for _ in drawings.changed_cells(unity_reader.tiles_of(old), unity_reader.tiles_of(new)))
        is_rewritten = [old.pop(key, None) for key in TILE_FIELDS] != [new.pop(key, None) for key in TILE_FIELDS]
        if count:
            self._description.add_text(label, f"{pluralize(count, 'tile')} changed")
        elif is_rewritten:
            self._description.noise.add("the tables of tiles")


def _topmost(asset: UnityAsset, part: UnityObject, among: dict[str, UnityObject]) -> UnityObject:
    """Return the highest of an object's owners and parents that is in `among`."""
    for _ in range(200):  # a damaged file can have a cycle
        above = asset.parent(part) if part.is_node else asset.owner(part)
        if above is None or above.id not in among:
            break
        part = above
    return part


def _node_text(asset: UnityAsset, head: UnityObject, family: list[UnityObject], verb: str) -> str:
    if head.kind in INSTANCES:
        what = f"{verb}, an instance of {asset.source_prefab(head)}"
    else:
        components = [asset.type_name(each) for each in asset.components(head)]
        what = f"{verb}, with {join_limited(components, 6) or 'no component'}"
    if below := sum(each.is_node for each in family) - 1:
        what += f", and {pluralize(below, 'object')} below it"
    return what


def _is_own_script(asset: UnityAsset, fields: Fields) -> bool:
    """Return whether an object's script is the project's, and not from one of Unity's packages."""
    script = fields.get("m_Script")
    if not isinstance(script, ObjectRef) or unity_names.is_built_in(script.guid):
        return False
    if script.guid in unity_names.package_scripts():
        return False
    names = unity_inspector.own_fields(fields)
    return not all(str(name).startswith("m_") for name in names) or script.guid in asset.source.tree.unity_scripts


def _main_values(asset: UnityAsset, head: UnityObject, members: list[UnityObject]) -> Fields:
    """Return the values that say most about an added object: those of its scripts first, and its position last."""
    of_scripts: Fields = {}
    of_engine: Fields = {}
    position: Fields = {}
    for part in members[:_MAX_SUMMARIZED]:
        fields = asset.fields(part) if part.kind != "Tilemap" else {}
        if part.kind in INSTANCES:
            overrides = _overrides(fields.get("m_Modification", {}).get("m_Modifications", []))
            values = {key[1]: value for key, value in overrides.items()}
            for name, value in values.items():
                if name.partition(".")[0] not in _UNIMPORTANT_OVERRIDES:
                    (of_engine if name.startswith("m_") else of_scripts).setdefault(name, value)
            place = {axis: values[name] for axis in "xyz" if (name := f"m_LocalPosition.{axis}") in values}
        else:
            is_own_script = _is_own_script(asset, fields)
            values = unity_inspector.main_values(fields, is_own_script)
            place = values.pop("m_LocalPosition", {})
            for name, value in values.items():
                (of_scripts if is_own_script else of_engine).setdefault(str(name), value)
        if head in (part, asset.owner(part)) and any(str(each) not in ("0", "-0") for each in place.values()):
            position = {"m_LocalPosition": place}
    return of_scripts | of_engine | position


def _members(items: list[Any]) -> Iterator[Any]:
    for item in items:
        yield from item.values() if isinstance(item, dict) else [item]


def _added_id(entry: Fields) -> str:
    added = entry.get("addedObject")
    return added.file_id if isinstance(added, ObjectRef) else ""


def _overrides(modifications: list[Fields]) -> dict[tuple[Any, ...], Any]:
    """Return each override's value, by its target and property."""
    overrides: dict[tuple[Any, ...], Any] = {}
    for each in modifications:
        key: tuple[Any, ...] = (each["target"], str(each["propertyPath"]))
        if key in overrides:
            key += (len(overrides),)
        value = each["value"]
        reference = each["objectReference"]
        if reference != NULL_REF:
            value = reference if value == "" else [value, reference]
        overrides[key] = value
    return overrides


def _flatten_properties(material: Fields) -> None:
    """Merge a shader's properties, which are saved as lists of mappings with one key each."""
    for kind, items in material.get("m_SavedProperties", {}).items():
        if isinstance(items, list) and all(isinstance(item, dict) and len(item) == 1 for item in items):
            merged = {name: value for item in items for name, value in item.items()}
            if len(merged) == len(items):
                material["m_SavedProperties"][kind] = merged
