"""Reads Unity's YAML. A scene can have 100,000 objects and a change touches few, so each is parsed only when needed."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from guards.core.text import decode
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.keyed import Fields
from guards.preview.formats.values import NamedRef, RawValue
from guards.preview.formats.yaml_events import YamlBuilder

_HEADER = re.compile(r"\n--- !u!(-?\d+) &(-?\d+)([^\n]*)\n")
_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|Infinity)")
_NAME = re.compile(r"\n  m_Name: ?([^\n]*(?:\n    [^\n]*)*)")
_NAME_OVERRIDE = re.compile(r"propertyPath: m_Name\n +value: ?([^\n]*)")
_SCRIPT = re.compile(r"\n  m_Script: \{fileID: (-?\d+),\s+guid: (\w+)")
_SOURCE_PREFAB = re.compile(r"\n  m_(?:SourcePrefab|ParentPrefab): \{fileID: -?\d+,\s+guid: (\w+)")
_ORIGINAL = re.compile(r"\n  m_(?:CorrespondingSource|PrefabParent)Object: \{fileID: (-?\d+),\s+guid: (\w+)")
_GAME_OBJECT = re.compile(r"\n  m_GameObject: \{fileID: (-?\d+)")
_PARENT = re.compile(r"\n +m_(?:Father|TransformParent): \{fileID: (-?\d+)")
_INSTANCE = re.compile(r"\n  m_Prefab(?:Instance|Internal): \{fileID: (-?\d+)")
_COMPONENT = re.compile(r"\n  - (?:component|\d+): \{fileID: (-?\d+)")
_EMPTY_KEY = re.compile(r"(?m)^( +(?:- )?):(?= )")  # Unity writes `: Any`, which libyaml refuses
TRANSFORMS = ("Transform", "RectTransform")
INSTANCES = ("PrefabInstance", "Prefab")  # the second before Unity 2018.3
_MAX_DEPTH = 200


def parse(text: str, reference: Callable[[Fields], Any]) -> Any:
    """`reference` is given each {fileID: ...}, and returns what stands in its place."""
    text = _EMPTY_KEY.sub(r"\1'':", text) if " : " in text else text
    documents = YamlBuilder(
        _plain_scalar, lambda fields: reference(fields) if "fileID" in fields else fields
    ).documents(text)
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise ValueError("an object is not one mapping")
    return documents[0]


@lru_cache(8192)
def _plain_scalar(text: str) -> Any:
    """Unity's fields have their types in code, so a scalar is compared as it is written."""
    return RawValue(text) if _NUMBER.fullmatch(text) else sys.intern(text)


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
        """A stand-in for a part of a prefab instance, which is there so that others can refer to it."""
        return self.header.endswith("stripped")

    def find(self, pattern: re.Pattern[str]) -> str:
        found = pattern.search(self.text)
        return found[1] if found else ""


class UnityAsset:
    def __init__(self, source: FileContent) -> None:
        self.source = source
        self.preamble, *parts = _HEADER.split("\n" + source.text.rstrip("\n\x1a\0"))
        if not parts:
            is_binary = b"\0" in source.data[:200]
            raise FormatError("Unity saved it as binary" if is_binary else "it is not in Unity's YAML")
        self.objects: dict[str, UnityObject] = {}
        for number, file_id, rest, text in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True):
            if file_id in self.objects:
                raise FormatError(f"two of its objects have the fileID {file_id}")
            self.objects[file_id] = UnityObject(file_id, number + rest.rstrip(), text)
        self._paths: dict[str, str] = {}
        self._ordinals: dict[str, dict[str, str]] = {}
        self._prefabs: dict[str, UnityAsset | None] = {}

    def owner(self, part: UnityObject) -> UnityObject | None:
        """The game object of a component, or the prefab instance of a stand-in."""
        return self.objects.get(part.find(_INSTANCE if part.is_stripped else _GAME_OBJECT))

    def components(self, owner: UnityObject) -> list[UnityObject]:
        return [self.objects[each] for each in _COMPONENT.findall(owner.text) if each in self.objects]

    def parent(self, child: UnityObject) -> UnityObject | None:
        """The game object or prefab instance above one."""
        holders = [child] if child.kind in INSTANCES else self.components(child)
        for holder in holders:
            if holder.kind in TRANSFORMS + INSTANCES and (above := self.objects.get(holder.find(_PARENT))):
                return self.owner(above)
        return None

    def path(self, node: UnityObject) -> str:
        """Of a game object or a prefab instance, as in the Hierarchy window."""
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
        if node.is_stripped and (instance := self.owner(node)):
            return self._node_name(instance)
        if node.kind in INSTANCES:
            return _unquoted(node.find(_NAME_OVERRIDE)) or _stem(self.source_prefab(node)) or "prefab"
        return _unquoted(node.find(_NAME)) or "(no name)"

    def source_prefab(self, instance: UnityObject) -> str:
        guid = instance.find(_SOURCE_PREFAB)
        return self.asset_path(guid) if guid else ""

    def asset_path(self, guid: str) -> str:
        return self.source.tree.unity_assets.get(guid) or f"guid {guid}"

    def type_name(self, part: UnityObject) -> str:
        """A MonoBehaviour goes by its script, if that is in the repository."""
        script = _SCRIPT.search(part.text) if part.kind == "MonoBehaviour" else None
        path = self.source.tree.unity_assets.get(script[2], "") if script else ""
        return _stem(path) if path.endswith(".cs") else part.kind

    def label(self, part: UnityObject) -> str:
        if part.is_stripped and (instance := self.owner(part)):
            return f"{self.path(instance)} > {self._original_label(part)}"
        if part.kind == "GameObject" or part.kind in INSTANCES:
            return f"{self.path(part)} > {part.kind}"
        if owner := self.owner(part):
            place = self.path(self.owner(owner) or owner if owner.is_stripped else owner)
            return f"{place} > {self.type_name(part)}{self._ordinal(part, owner)}"
        if name := _unquoted(part.find(_NAME)):
            return f"{name} > {self.type_name(part)}"
        return self.type_name(part)

    def _ordinal(self, part: UnityObject, owner: UnityObject) -> str:
        """An object's second BoxCollider is "BoxCollider 2"."""
        if owner.id not in self._ordinals:
            seen: Counter[str] = Counter()
            self._ordinals[owner.id] = {}
            for component in self.components(owner):
                name = self.type_name(component)
                seen[name] += 1
                if seen[name] > 1:
                    self._ordinals[owner.id][component.id] = f" {seen[name]}"
        return self._ordinals[owner.id].get(part.id, "")

    def _original_label(self, stripped: UnityObject) -> str:
        original = _ORIGINAL.search(stripped.text)
        return (original and self.label_in_prefab(original[2], original[1])) or self.type_name(stripped)

    def label_in_prefab(self, guid: str, file_id: str) -> str:
        """The label of another file's object, without that prefab's root. "" if it cannot be found."""
        if guid not in self._prefabs:
            self._prefabs[guid] = self._load(self.asset_path(guid))
        prefab = self._prefabs[guid]
        if prefab is None or file_id not in prefab.objects or prefab.objects[file_id].is_stripped:
            return ""
        place, _, name = prefab.label(prefab.objects[file_id]).rpartition(" > ")
        if below_root := place.partition("/")[2]:
            return f"{below_root} > {name}"
        return name

    def _load(self, path: str) -> UnityAsset | None:
        data = self.source.tree.read(path) if path.endswith(".prefab") else None
        try:
            return UnityAsset(FileContent(path, data, self.source.tree, decode(data))) if data else None
        except FormatError:
            return None


def _unquoted(text: str) -> str:
    if text.startswith(("'", '"')):
        try:
            return str(yaml.load(text, yaml.BaseLoader))
        except yaml.YAMLError:
            return text
    return " ".join(line.strip() for line in text.split("\n"))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


NULL_REF = RawValue("None")


class ObjectRef(NamedRef):
    """Few references are ever shown, and finding a name is costly, so that waits until it is wanted."""

    __slots__ = ("_get_name", "file_id", "guid")
    file_id: str
    guid: str
    _get_name: Callable[[ObjectRef], str]

    def __init__(self, fields: Fields, file_id: str, get_name: Callable[[ObjectRef], str]) -> None:
        """`file_id` is the one to compare by."""
        self.file_id = str(fields["fileID"])
        self.guid = str(fields.get("guid", ""))
        self.key = f"fileID {file_id}, guid {self.guid}" if self.guid else f"fileID {file_id}"
        self._get_name = get_name

    def __str__(self) -> str:
        return self._get_name(self)


def asset_name(source: FileContent, reference: ObjectRef) -> str:
    if reference.guid.startswith("0" * 16):
        return f"built-in asset {reference.file_id}"
    if not reference.guid:
        return reference.key
    return source.tree.unity_assets.get(reference.guid) or f"guid {reference.guid} (not in this repository)"
