"""The objects of a Unity scene with its prefab instances unpacked, and their positions in the world."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from guards.preview.formats import unity_reader
from guards.preview.formats.base import FormatError
from guards.preview.formats.keyed import Fields
from guards.preview.formats.unity_reader import INSTANCES, NULL_REF, TRANSFORMS, ObjectRef, UnityAsset

UNIT_SQUARE = ((0, 0), (1, 0), (1, 1), (0, 1))
_PARSED_KINDS = ("GameObject", *TRANSFORMS, "SpriteRenderer", "Tilemap", "TilemapRenderer", "Grid")
_MAX_PARTS = 200_000
_MAX_DEPTH = 200


class Affine(NamedTuple):
    """A 2D transform, which maps (u, v) to (a*u + c*v + x, b*u + d*v + y)."""

    a: float
    b: float
    c: float
    d: float
    x: float
    y: float

    @staticmethod
    def scaling(x: float, y: float) -> Affine:
        return Affine(x, 0, 0, y, 0, 0)

    @staticmethod
    def translation(x: float, y: float) -> Affine:
        return Affine(1, 0, 0, 1, x, y)

    def apply(self, u: float, v: float) -> tuple[float, float]:
        return self.a * u + self.c * v + self.x, self.b * u + self.d * v + self.y

    def __matmul__(self, inner: Affine) -> Affine:
        return Affine(
            self.a * inner.a + self.c * inner.b,
            self.b * inner.a + self.d * inner.b,
            self.a * inner.c + self.c * inner.d,
            self.b * inner.c + self.d * inner.d,
            *self.apply(inner.x, inner.y),
        )

    @property
    def corners(self) -> tuple[tuple[float, float], ...]:
        return self.polygon(UNIT_SQUARE)

    def polygon(self, corners: Sequence[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
        """Map a shape's corners, and round them so that neighbouring cells share theirs."""
        points = (self.apply(u, v) for u, v in corners)
        return tuple((round(x, 2), round(y, 2)) for x, y in points)


def number(value: Any, default: float = 0) -> float:
    try:
        found = float(str(value))
    except ValueError:
        return default
    return found if math.isfinite(found) else default


def vector(value: Any, default: float = 0) -> tuple[float, float]:
    fields = value if isinstance(value, dict) else {}
    return number(fields.get("x"), default), number(fields.get("y"), default)


@dataclass(slots=True)
class Part:
    """A game object or component. Its ids are those of the outermost file."""

    kind: str
    fields: Fields  # empty for a kind that does not affect drawing
    game_object: str
    parent: str  # for a transform, the transform above it


class Hierarchy:
    def __init__(self, asset: UnityAsset) -> None:
        self.parts = _unpack(asset, {})
        self._components: dict[str, list[Part]] = {}
        for part in self.parts.values():
            self._components.setdefault(part.game_object, []).append(part)

    def component(self, game_object: str, *kinds: str) -> Part | None:
        return next((part for part in self._components.get(game_object, []) if part.kind in kinds), None)

    def component_above(self, game_object: str, kind: str) -> Part | None:
        """Return the nearest component of a kind on an object or its ancestors."""
        found = (self.component(transform.game_object, kind) for transform in self._transforms(game_object))
        return next(filter(None, found), None)

    def is_visible(self, part: Part) -> bool:
        owners = [self.parts.get(each.game_object) for each in self._transforms(part.game_object)]
        is_active = all(number(owner.fields.get("m_IsActive"), 1) for owner in owners if owner)
        return is_active and bool(number(part.fields.get("m_Enabled"), 1))

    def world_transform(self, game_object: str) -> Affine:
        world = Affine.scaling(1, 1)
        for transform in self._transforms(game_object):
            world = _local_transform(transform.fields) @ world
        return world

    def depth(self, game_object: str) -> float:
        return sum(number(each.fields.get("m_LocalPosition", {}).get("z")) for each in self._transforms(game_object))

    def _transforms(self, game_object: str) -> list[Part]:
        """Return an object's transform, followed by those of its ancestors."""
        chain: list[Part] = []
        transform = self.component(game_object, *TRANSFORMS)
        while transform and len(chain) < _MAX_DEPTH:
            chain.append(transform)
            transform = self.parts.get(transform.parent)
        return chain


def _local_transform(fields: Fields) -> Affine:
    """Return a transform as seen along the z axis, where half a turn around y is a mirror image."""
    rotation = fields.get("m_LocalRotation", {})
    x, y, z, w = (number(rotation.get(axis)) for axis in "xyzw")
    position = vector(fields.get("m_AnchoredPosition", fields.get("m_LocalPosition")))
    turn = Affine(1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * y - z * w), 1 - 2 * (x * x + z * z), *position)
    return turn @ Affine.scaling(*vector(fields.get("m_LocalScale"), 1))


def _unpack(asset: UnityAsset, unpacked: dict[str, dict[str, Part]]) -> dict[str, Part]:
    """Return an asset's parts and those of its instances, by fileID. `unpacked` remembers each prefab by its path."""
    if asset.source.path in unpacked:
        return unpacked[asset.source.path]
    parts = {}
    for each in asset.objects.values():
        if each.kind not in INSTANCES and not each.is_stripped:
            fields = asset.fields(each) if each.kind in _PARSED_KINDS else {}
            game_object = _part_id(asset, (asset.owner(each) or each).id)
            parts[each.id] = Part(each.kind, fields, game_object, _part_id(asset, _file_id(fields.get("m_Father"))))
        elif each.kind in INSTANCES and (prefab := asset.prefab_of(each)):
            changes = asset.fields(each).get("m_Modification", {})
            parent = _part_id(asset, _file_id(changes.get("m_TransformParent")))
            parts |= _instantiate(_unpack(prefab, unpacked), each.id, parent, changes)
            if len(parts) > _MAX_PARTS:
                raise FormatError(f"it has over {_MAX_PARTS:,} objects with its prefabs unpacked")
    unpacked[asset.source.path] = parts
    return parts


def _part_id(asset: UnityAsset, file_id: str) -> str:
    """Return the id of the part that a fileID stands for. In a scene, a stripped object has an id of its own."""
    part = asset.objects.get(file_id)
    instance = asset.owner(part) if part and part.is_stripped and part.original_id else None
    return unity_reader.nested_id(instance.id, part.original_id) if part and instance else file_id


def _instantiate(prefab: dict[str, Part], instance_id: str, root_parent: str, changes: Fields) -> dict[str, Part]:
    """Return a prefab's parts under the instance's fileIDs, with its overrides and without what it removes."""
    outer_id = partial(unity_reader.nested_id, instance_id)

    removed = {
        _file_id(each) for key in ("m_RemovedComponents", "m_RemovedGameObjects") for each in changes.get(key, [])
    }
    parts = {}
    for file_id, part in prefab.items():
        if file_id not in removed or part.kind == "GameObject":
            parent = outer_id(part.parent) if part.parent else root_parent
            fields = {**part.fields, "m_IsActive": 0} if file_id in removed else part.fields
            parts[outer_id(file_id)] = Part(part.kind, fields, outer_id(part.game_object), parent)
    overrides: dict[str, list[Fields]] = {}
    for override in changes.get("m_Modifications", []):
        if target := _file_id(override["target"]):
            overrides.setdefault(outer_id(target), []).append(override)
    for file_id in overrides.keys() & parts.keys():
        if parts[file_id].kind in _PARSED_KINDS:
            _apply_overrides(parts[file_id], overrides[file_id])
    return parts


def _apply_overrides(part: Part, overrides: list[Fields]) -> None:
    values = {
        str(each["propertyPath"]): each["value"] if each["objectReference"] == NULL_REF else each["objectReference"]
        for each in overrides
    }
    part.fields = _copy(part.fields)
    if part.fields.get("m_Tiles") == {}:  # Unity saves this array as a mapping while it is empty
        part.fields["m_Tiles"] = []
    for path in sorted(values, key=lambda path: not path.endswith(".Array.size")):  # sizes come before elements
        with suppress(
            LookupError, TypeError, AttributeError
        ):  # Unity keeps overrides of fields and elements that are gone
            _set_field(part.fields, path, values[path])


def _set_field(fields: Fields, path: str, value: Any) -> None:
    """Set the value at a property path, such as `m_Tiles.Array.data[3].first.x` or `m_Tiles.Array.size`."""
    *steps, last = re.sub(r"Array\.data\[(\d+)\]", r"\1", path).replace("Array.size", "size").split(".")
    holder: Any = fields
    for step in steps:
        holder = holder[int(step)] if step.isdigit() else holder.setdefault(step, {})
    if isinstance(holder, list) and last == "size":  # of a new element, only the values other than 0 are overridden
        size = min(int(number(value)), _MAX_PARTS)
        holder[size:] = []
        holder += [{} for _ in range(size - len(holder))]
    elif value != "":  # a null reference, which Unity also writes for a whole element of an array
        holder[int(last) if last.isdigit() else last] = value
    elif not last.isdigit():
        holder[last] = NULL_REF


def _copy(value: Any) -> Any:
    """Copy nested fields, but not the references in them."""
    if isinstance(value, dict):
        return {key: _copy(each) for key, each in value.items()}
    return list(map(_copy, value)) if isinstance(value, list) else value


def _file_id(reference: Any) -> str:
    return reference.file_id if isinstance(reference, ObjectRef) else ""
