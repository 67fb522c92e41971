"""Unity's .meta files: an asset's GUID and its import settings."""

from __future__ import annotations

from functools import partial

from guards.preview.formats import keyed, unity_inspector, unity_names, unity_reader
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import ONLY_FORMATTING, Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.unity_inspector import relabel
from guards.preview.formats.unity_reader import ObjectRef
from guards.preview.formats.values import RawValue

__all__ = ["compare", "read", "relabel", "summary"]

_NOISE = ("serializedVersion", "fileFormatVersion", "timeCreated", "licenseType", "spriteID", "mainObjectFileID")
_MINOR = ("internalIDToNameTable", "fileIDToRecycleName", "nameFileIdTable")


def read(source: FileContent) -> Fields:
    def make_reference(file_id: str, guid: str) -> ObjectRef:
        return ObjectRef(file_id, guid, partial(unity_names.asset_name, source, file_id, guid))

    fields = unity_reader.parse(source.text, make_reference)
    if "guid" not in fields:
        raise FormatError("it has no GUID, so it is not one of Unity's .meta files")
    fields["guid"] = RawValue(str(fields["guid"]))
    for key in _importers(fields):
        if isinstance(settings := fields[key].get("platformSettings"), list):
            by_target = {each.get("buildTarget"): each for each in settings}
            fields[key]["platformSettings"] = by_target if len(by_target) == len(settings) else settings
    return fields


def _importers(fields: Fields) -> list[str]:
    return [key for key, value in fields.items() if str(key).endswith("Importer") and isinstance(value, dict)]


def summary(fields: Fields) -> str:
    kind = "a folder" if fields.get("folderAsset") == "yes" else ", ".join(_importers(fields)) or "an asset"
    return f"GUID {fields['guid']}, {kind}"


def compare(old: Fields, new: Fields) -> Description:
    description = Description(no_change_remark=ONLY_FORMATTING if old == new else "")
    rank = unity_inspector.rank_engine_field
    comparer = keyed.DataComparer(
        description, _NOISE, ("name",), has_booleans=False, minor_keys=_MINOR, rank_one_sided=rank
    )
    shared = [key for key in _importers(old) if key in _importers(new)]
    comparer.compare(keyed.without(old, *shared), keyed.without(new, *shared))
    for key in shared:
        comparer.compare(old[key], new[key], key + ".")
    return description
