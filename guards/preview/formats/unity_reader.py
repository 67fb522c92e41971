"""Reads Unity's YAML, and names its objects as the editor does.

A scene can have 100,000 objects and a change touches few, so an object is parsed only when it is needed.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from guards.preview.formats import unity_names
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.keyed import Fields
from guards.preview.formats.values import NamedRef, RawValue
from guards.preview.formats.yaml_events import YamlBuilder

TRANSFORMS = ("Transform", "RectTransform")
INSTANCES = ("PrefabInstance", "Prefab")  # the second before Unity 2018.3
NULL_REF = RawValue("None")
_MAX_DEPTH = 200
_HEADER = re.compile(r"\n--- !u!(-?\d+) &(-?\d+)([^\n]*)\n")
_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|Infinity)")
_NAME = re.compile(r"\n  m_Name: ?([^\n]*(?:\n    [^\n]*)*)")
_NAME_OVERRIDE = re.compile(r"fileID: (-?\d+),[^}]*}\s+propertyPath: m_Name\n +value: ?([^\n]*)")
_SCRIPT = re.compile(r"\n  m_Script: \{fileID: (-?\d+),\s+guid: (\w+)")
_CLASS_IDENTIFIER = re.compile(r"\n  m_EditorClassIdentifier: +(\S+)")
_SOURCE_PREFAB = re.compile(r"\n  m_(?:SourcePrefab|ParentPrefab): \{fileID: -?\d+,\s+guid: (\w+)")
_ORIGINAL = re.compile(r"\n  m_(?:CorrespondingSource|PrefabParent)Object: \{fileID: (-?\d+),\s+guid: (\w+)")
_GAME_OBJECT = re.compile(r"\n  m_GameObject: \{fileID: (-?\d+)")
_PARENT = re.compile(r"\n +m_(?:Father|TransformParent): \{fileID: (-?\d+)")
_INSTANCE = re.compile(r"\n  m_Prefab(?:Instance|Internal): \{fileID: (-?\d+)")
_COMPONENT = re.compile(r"\n  - (?:component|\d+): \{fileID: (-?\d+)")
_EMPTY_KEY = re.compile(r"(?m)^( +(?:- )?):(?= )")  # Unity writes `: Any`, which libyaml refuses
_TILE_TABLES = {
    "m_TileIndex": "m_TileAssetArray",
    "m_TileSpriteIndex": "m_TileSpriteArray",
    "m_TileMatrixIndex": "m_TileMatrixArray",
    "m_TileColorIndex": "m_TileColorArray",
}
TILE_FIELDS = ("m_Tiles", *_TILE_TABLES.values())


class ObjectRef(NamedRef):
    """A {fileID, guid} reference. Without a GUID it points into its own file."""

    __slots__ = ("file_id", "guid")

    def __init__(self, file_id: str, guid: str, name: Callable[[], str]) -> None:
        super().__init__(f"fileID {file_id}, guid {guid}" if guid else f"fileID {file_id}", name)
        self.file_id = file_id
        self.guid = guid


def parse(text: str, make_reference: Callable[[str, str], ObjectRef]) -> Fields:
    """Parse one YAML mapping. `make_reference` is given the fileID and GUID of each reference that is not null."""

    def convert(fields: Fields) -> Any:
        if "fileID" not in fields or not fields.keys() <= {"fileID", "guid", "type"}:
            return fields
        file_id = str(fields["fileID"])
        guid = str(fields.get("guid", ""))
        return make_reference(file_id, guid) if guid or file_id != "0" else NULL_REF

    text = _EMPTY_KEY.sub(r"\1'':", text) if " : " in text else text
    documents = YamlBuilder(_plain_scalar, convert).documents(text)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ValueError("an object is not one mapping")
    return documents[0]


@lru_cache(8192)
def _plain_scalar(text: str) -> Any:
    """Keep a scalar as it is written, since a field's type is in Unity's code and not in the file."""
    return RawValue(text) if _NUMBER.fullmatch(text) else sys.intern(text)


def nested_id(instance_id: str, file_id: str) -> str:
    """Return the fileID that a prefab's object has in a file that holds an instance of it, or the reverse."""
    return str((int(instance_id) ^ int(file_id)) & (1 << 63) - 1)


def tiles_of(tilemap: Fields) -> dict[tuple[str, ...], Fields]:
    """Return a tilemap's cells by position. Their indexes are resolved, as Unity fills its tables in any order."""
    tables = {index: tilemap.get(name, []) for index, name in _TILE_TABLES.items()}
    cells = {}
    for cell in tilemap.get("m_Tiles", []):
        content = dict(cell.get("second", {}))
        for index, table in tables.items():
            if (at := int(str(content.get(index, 0)))) < len(table):
                content[index] = table[at].get("m_Data")
        cells[tuple(str(cell.get("first", {}).get(axis, 0)) for axis in "xyz")] = content
    return cells


@dataclass(slots=True, eq=False)
class UnityObject:
    id: str
    header: str  # its class's number, and whether it is stripped
    text: str

    @property
    def kind(self) -> str:
        return self.text[: self.text.find(":")]

    @property
    def is_stripped(self) -> bool:
        """Whether it is only a placeholder for a part of a prefab instance, so that others can refer to that part."""
        return self.header.endswith("stripped")

    @property
    def is_node(self) -> bool:
        """Whether it has a line in the Hierarchy window."""
        is_instance = self.kind in INSTANCES and "m_IsPrefabParent: 1" not in self.text
        return not self.is_stripped and (self.kind == "GameObject" or is_instance)

    @property
    def name(self) -> str:
        return _unquote(self.find(_NAME))

    @property
    def original_id(self) -> str:
        """The fileID that a stripped object has in its prefab."""
        return self.find(_ORIGINAL)

    def find(self, pattern: re.Pattern[str]) -> str:
        found = pattern.search(self.text)
        return found[1] if found else ""


class UnityAsset:
    def __init__(self, source: FileContent, outer_paths: tuple[str, ...] = ()) -> None:
        self.source = source
        self.preamble, *parts = _HEADER.split("\n" + source.text.rstrip("\n"))
        if not parts:
            is_binary = b"\0" in source.data[:200]
            raise FormatError("Unity saved it as binary" if is_binary else "it is not in Unity's YAML")
        self.objects: dict[str, UnityObject] = {}
        for number, file_id, rest, text in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True):
            if file_id in self.objects:
                raise FormatError(f"two of its objects have the fileID {file_id}")
            self.objects[file_id] = UnityObject(file_id, number + rest.rstrip(), text)
        self.renumbered: dict[str, str] = {}  # fileIDs to compare references by, where the other version differs
        self._open_paths = (*outer_paths, source.path)  # a prefab that contains itself must not load forever
        self._paths: dict[str, str] = {}
        self._ordinals: dict[str, dict[str, str]] = {}
        self._prefabs: dict[str, UnityAsset | None] = {}

    def fields(self, part: UnityObject) -> Fields:
        try:
            content = parse(part.text + "\n", self._make_reference)
        except yaml.MarkedYAMLError as error:
            raise FormatError(f"its object &{part.id} cannot be read as YAML ({error.problem})") from None
        if len(content) == 1 and isinstance(content.get(part.kind), dict):
            return dict(content[part.kind])
        return content

    def _make_reference(self, file_id: str, guid: str) -> ObjectRef:
        reference = ObjectRef(file_id, guid, lambda: self._reference_name(file_id, guid))
        if not guid and file_id in self.renumbered:
            reference.key = f"fileID {self.renumbered[file_id]}"
        return reference

    def _reference_name(self, file_id: str, guid: str) -> str:
        if guid:
            return unity_names.asset_name(self.source, file_id, guid)
        if target := self.objects.get(file_id):
            return self.label(target).removesuffix(" > GameObject")
        return f"a missing object (fileID {file_id})"

    def owner(self, part: UnityObject) -> UnityObject | None:
        """Return the game object of a component, or the prefab instance of a stripped object."""
        return self.objects.get(part.find(_INSTANCE if part.is_stripped else _GAME_OBJECT))

    def components(self, owner: UnityObject) -> list[UnityObject]:
        return [self.objects[each] for each in _COMPONENT.findall(owner.text) if each in self.objects]

    def parent(self, child: UnityObject) -> UnityObject | None:
        """Return the game object or prefab instance above one in the hierarchy."""
        holders = [child] if child.kind in INSTANCES else self.components(child)
        for holder in holders:
            if holder.kind in TRANSFORMS + INSTANCES and (above := self.objects.get(holder.find(_PARENT))):
                return self.owner(above)
        return None

    def path(self, node: UnityObject) -> str:
        """Return the path of a game object or prefab instance in the Hierarchy window."""
        if node.id not in self._paths:
            names: list[str] = []
            above: UnityObject | None = node
            while above and above.id not in self._paths and len(names) < _MAX_DEPTH:
                names.append(self._node_name(above))
                above = self.parent(above)
            if above and above.id in self._paths:
                names.append(self._paths[above.id])
            self._paths[node.id] = "/".join(reversed(names))
        return self._paths[node.id]

    def _node_name(self, node: UnityObject) -> str:
        if node.is_stripped:
            node = self.owner(node) or node
        if node.kind not in INSTANCES:
            return node.name or "(no name)"
        names = _NAME_OVERRIDE.findall(node.text)
        if len(names) > 1:  # its children were renamed too
            guid = node.find(_SOURCE_PREFAB)
            names.sort(key=lambda name: " > " in self.label_in_prefab(guid, name[0]))
        return (names and _unquote(names[0][1])) or unity_names.stem(self.source_prefab(node)) or "prefab"

    def source_prefab(self, instance: UnityObject) -> str:
        """Return the path of the prefab that an instance was made from."""
        guid = instance.find(_SOURCE_PREFAB)
        return guid and (self.source.tree.unity_assets.get(guid) or f"guid {guid}")

    def prefab_of(self, instance: UnityObject) -> UnityAsset | None:
        return self._load_prefab(instance.find(_SOURCE_PREFAB))

    def type_name(self, part: UnityObject) -> str:
        """Return a component's class. For a MonoBehaviour that is its script's, if the script can be found."""
        script = _SCRIPT.search(part.text) if part.kind == "MonoBehaviour" else None
        if script is None:
            return part.kind
        return unity_names.script_name(self.source, script[1], script[2], part.find(_CLASS_IDENTIFIER)) or part.kind

    def label(self, part: UnityObject) -> str:
        """Return "Path/Of/Object > Component"."""
        if part.is_stripped and (instance := self.owner(part)):
            original = _ORIGINAL.search(part.text)
            inner = original and self.label_in_prefab(original[2], original[1])
            return f"{self.path(instance)} > {inner or self.type_name(part)}"
        if part.kind == "GameObject" or part.kind in INSTANCES:
            return f"{self.path(part)} > {part.kind}"
        if owner := self.owner(part):
            place = self.path(self.owner(owner) or owner if owner.is_stripped else owner)
            return f"{place} > {self.type_name(part)}{self._ordinal(part, owner)}"
        if part.name:
            return f"{part.name} > {self.type_name(part)}"
        return self.type_name(part)

    def _ordinal(self, part: UnityObject, owner: UnityObject) -> str:
        """Return " 2" for an object's second component of one type."""
        if owner.id not in self._ordinals:
            seen: Counter[str] = Counter()
            self._ordinals[owner.id] = {}
            for component in self.components(owner):
                name = self.type_name(component)
                seen[name] += 1
                if seen[name] > 1:
                    self._ordinals[owner.id][component.id] = f" {seen[name]}"
        return self._ordinals[owner.id].get(part.id, "")

    def label_in_prefab(self, guid: str, file_id: str) -> str:
        """Return the label of a prefab's object without the prefab's root, or "" if it cannot be found."""
        prefab = self._load_prefab(guid)
        place, _, name = (prefab.label_of_id(file_id) if prefab else "").partition(" > ")
        if below_root := place.partition("/")[2]:
            return f"{below_root} > {name}"
        return name

    def label_of_id(self, file_id: str) -> str:
        """Return the label of an object of this file, or of a prefab nested in it."""
        if file_id in self.objects:
            return self.label(self.objects[file_id])
        for instance in self.objects.values():
            guid = instance.find(_SOURCE_PREFAB) if instance.kind in INSTANCES else ""
            if guid and (inner := self.label_in_prefab(guid, nested_id(instance.id, file_id))):
                return f"{self.path(instance)}{'/' if ' > ' in inner else ' > '}{inner}"
        return ""

    def _load_prefab(self, guid: str) -> UnityAsset | None:
        if guid not in self._prefabs:
            path = self.source.tree.unity_assets.get(guid, "")
            is_readable = path.endswith(".prefab") and path not in self._open_paths
            source = self.source.other_file(path) if is_readable else None
            self._prefabs[guid] = None
            if source:
                with suppress(FormatError):
                    self._prefabs[guid] = UnityAsset(source, self._open_paths)
        return self._prefabs[guid]


def _unquote(text: str) -> str:
    if text.startswith(("'", '"')):
        try:
            return str(yaml.load(text, yaml.BaseLoader))
        except yaml.YAMLError:
            return text
    return " ".join(line.strip() for line in text.split("\n"))
