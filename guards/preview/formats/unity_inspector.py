"""How Unity's Inspector presents fields: their labels, which of them matter most, and their defaults."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import Any

from guards.preview.formats import keyed
from guards.preview.formats.description import ContentChange, Priority, value_change
from guards.preview.formats.keyed import Fields
from guards.preview.formats.unity_reader import NULL_REF
from guards.preview.formats.values import ABSENT, NamedRef, RawValue, format_value

# Changes to these are shown after all others.
LAYOUT_FIELDS = frozenset(
    """m_LocalPosition m_LocalRotation m_RootOrder m_AnchoredPosition m_SizeDelta m_AnchorMin m_AnchorMax m_Pivot
    m_Position m_EntryPosition m_ExitPosition m_AnyStatePosition m_ParentStateMachinePosition m_Origin
    m_ChunkCullingBounds m_WasSpriteAssigned m_SortingLayer m_GameObject""".split()
)
# Unity works these out from other fields, and they can have thousands of values.
GENERATED_FIELDS = """m_ColliderPaths m_CompositePaths m_SpriteTilingProperty m_textInfo _typelessdata m_GlyphTable
    m_CharacterTable m_UsedGlyphRects m_FreeGlyphRects""".split()
_BOILERPLATE = frozenset(
    """m_ObjectHideFlags m_CorrespondingSourceObject m_PrefabInstance m_PrefabAsset m_PrefabParentObject
    m_PrefabInternal m_GameObject m_Enabled m_EditorHideFlags m_Script m_Name m_EditorClassIdentifier
    serializedVersion""".split()
)
# Of the dozens of fields of Unity's own components, the ones that a designer sets first.
_MAIN_FIELDS = """m_text m_Text m_Sprite m_Mesh m_audioClip m_Controller m_Motion m_DstState m_IsTrigger m_Mass
    m_GravityScale m_Size m_Radius m_Intensity m_OnClick m_TagString m_LocalPosition""".split()
_UNSET: tuple[object, ...] = ("", NULL_REF, [], {}, "Untagged")
# Defaults that are not 0, 1 or empty, of fields that newer editors add.
_DEFAULTS = frozenset(
    """m_Bits=4294967295 m_RenderingLayerMask=4294967295 m_RayTracingMode=2 m_WorldSubdivisions=8 m_MinSubStepFPS=30
    m_MaxSubStepCount=4 m_GizmoOptions=10 m_ContactArrowScale=0.2 m_DefaultMaxDepenetrationVelocity=10
    m_DefaultMaxAngularSpeed=7 m_DefaultMaxAngularSpeed=50 m_FastMotionThreshold=3.4028235e+38 m_MinimumChartSize=4
    m_AutoUVMaxDistance=0.5 m_AutoUVMaxAngle=89 m_AdaptiveModeThreshold=0.5 m_OffsetDistance=0.00005 m_Iso=200
    m_ShutterSpeed=0.005 m_Aperture=16 m_FocusDistance=10 m_FocalLength=50 m_BladeCount=5 m_BarrelClipping=0.25
    m_GateFitMode=2 m_InnerSpotAngle=21.80208 m_ColorTemperature=6570 m_LightUnit=2 m_ScratchBufferChunkCount=4
    m_MaximumTileChangeCount=1000 m_ExtrusionFactor=0.00001 m_RayTracingAccelStructBuildFlags=1 minBoneWeight=0.001
    maxBonesPerVertex=4 swizzle=50462976 compressionQuality=50""".split()
)
# Fields that Unity 6 renamed, with their new names.
RENAMED_FIELDS = {"m_Drag": "m_LinearDamping", "m_LinearDrag": "m_LinearDamping", "m_AngularDrag": "m_AngularDamping"}
_LABELS = {
    "m_LocalPosition": "Position",
    "m_LocalRotation": "Rotation",
    "m_LocalScale": "Scale",
    "m_AnchoredPosition": "Pos",
    "m_SizeDelta": "Size",
    "m_Father": "Parent",
    "m_TransformParent": "Parent",
    "m_RootOrder": "Order in Hierarchy",
    "m_TagString": "Tag",
    "m_IsActive": "Active",
    "m_SortingOrder": "Order in Layer",
    "m_SortingLayerID": "Sorting Layer ID",
    "m_BackGroundColor": "Background",
    "m_PersistentCalls": "",
    "m_Modification": "",
    "m_SavedProperties": "",
    "m_MethodName": "Function",
    "m_DstState": "Destination State",
    "spritePixelsToUnits": "Pixels Per Unit",
    "maxTextureSize": "Max Size",
    "textureCompression": "Compression",
    "enableMipMap": "Generate Mipmaps",
    "isReadable": "Read/Write",
    "Array": "",
}
_CHECKBOX = re.compile(r"m_(?:Enabled$|Is[A-Z]|Flip[XY]$|Use[A-Z]|Has[A-Z]|Simulated$|Interactable$|RaycastTarget$)")
_IDENTIFIER = re.compile(r"<(\w+)>k__BackingField|(?:m_|_|k(?=[A-Z]))?(\w+)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])|_")


def own_fields(fields: Fields) -> Fields:
    """Return an object's fields without those that every object has."""
    return keyed.without(fields, *_BOILERPLATE)


def main_values(fields: Fields, is_own_script: bool) -> Fields:
    """Return the fields that say most about a new object. Of the project's own script, that is all that are set."""
    names = own_fields(fields) if is_own_script else [name for name in _MAIN_FIELDS if name in fields]
    values = {name: _event_calls(fields[name]) for name in names}
    return {name: value for name, value in values.items() if value not in _UNSET}


def _event_calls(value: Any) -> Any:
    """Shorten a UnityEvent to the methods that it calls."""
    if not isinstance(value, dict) or "m_PersistentCalls" not in value:
        return value
    calls = value["m_PersistentCalls"].get("m_Calls", [])
    return [RawValue(f"{call.get('m_Target')}.{call.get('m_MethodName')}") for call in calls]


def rank_engine_field(name: str, value: Any) -> Priority:
    """Rank a field of Unity's own that only one side has. Unity saves every field, so its version has changed."""
    if isinstance(value, dict):
        if "buildTarget" in value and str(value.get("overridden")) == "0":  # a platform that uses the default settings
            return Priority.UPGRADE
        return min((rank_engine_field(*item) for item in value.items()), default=Priority.UPGRADE)
    if name == "serializedVersion" or f"{name}={value}" in _DEFAULTS:
        return Priority.UPGRADE
    return keyed.rank_by_default(name, value)


def rank_script_field(name: str, value: Any) -> Priority:
    """Rank a field of the project's own script that only one side has. No editor upgrade explains it."""
    return Priority.MINOR if value in _UNSET else Priority.SCRIPT_FIELD


def field_label(path: str) -> str:
    """Turn `m_LocalPosition.x` into "Position X", and `waves[2].spawnRate` into "Waves Element 2 Spawn Rate"."""
    path = re.sub(r"(?:\.Array\.data)?\[(\d+)\]", r".Element \1", path)
    return " ".join(filter(None, map(_word_label, path.split("."))))


def _word_label(name: str) -> str:
    if name in _LABELS:
        return _LABELS[name]
    identifier = _IDENTIFIER.fullmatch(name)
    if identifier is None:
        return name
    words = _WORD_START.split(identifier[1] or identifier[2])
    return " ".join(word[:1].upper() + word[1:] for word in words if word)


def relabel(change: ContentChange) -> ContentChange:
    """Return a difference with the Inspector's labels, angles in degrees, and checkboxes as on or off."""
    if change.main_values:
        values = {field_label(name): _display(name, value) for name, value in change.main_values.items()}
        change = replace(change, main_values=values)
    if not change.owner:
        return replace(change, where=_component_label(change.where))
    owner = _component_label(change.owner.removesuffix(".")) + " > "
    path = change.where.removeprefix(change.owner)
    old, new = (_display(path.rpartition(".")[2], value) for value in (change.old, change.new))
    if old == new:  # a rotation can change by less than is shown
        old, new = change.old, change.new
    name = field_label(path if len(change.name) == 1 else change.name)
    return value_change(owner + field_label(path), old, new, name, owner, change.priority)


def _component_label(label: str) -> str:
    place, separator, component = label.rpartition(" > ")
    if not separator:
        return label
    if component.endswith("GameObject"):
        return place
    words = [word if word == "override" else _word_label(word) for word in component.split(" ")]
    return f"{place} > {' '.join(words)}"


def _display(name: str, value: Any) -> Any:
    if value is ABSENT or isinstance(value, NamedRef):
        return value
    if _CHECKBOX.match(name) and str(value) in ("0", "1"):
        return RawValue("on" if str(value) == "1" else "off")
    if isinstance(value, dict) and name == "m_LocalRotation" and set(value) == set("xyzw"):
        return RawValue("({:g}°, {:g}°, {:g}°)".format(*euler_degrees(value)))
    if isinstance(value, dict) and "".join(map(str, value)) in ("xy", "xyz"):
        return RawValue(f"({', '.join(map(format_value, value.values()))})")
    if isinstance(value, dict):
        labelled = {field_label(str(key)) or key: _display(str(key), each) for key, each in value.items()}
        return labelled if len(labelled) == len(value) else value
    return [_display(name, each) for each in value] if isinstance(value, list) else value


def euler_degrees(quaternion: Fields) -> list[float]:
    """Return a rotation's angles around X, Y and Z. Unity applies them in the order Z, X, Y."""
    x, y, z, w = (float(str(quaternion[axis])) for axis in "xyzw")
    around_x = math.asin(max(-1, min(1, 2 * (w * x - y * z))))
    around_y = math.atan2(2 * (w * y + x * z), 1 - 2 * (x * x + y * y))
    around_z = math.atan2(2 * (w * z + x * y), 1 - 2 * (x * x + z * z))
    return [round(math.degrees(angle), 2) + 0.0 for angle in (around_x, around_y, around_z)]  # + 0.0 turns -0 into 0
