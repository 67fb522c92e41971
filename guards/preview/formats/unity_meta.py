"""Unity's .meta files: an asset's GUID and its import settings."""

from __future__ import annotations

from functools import partial
from typing import Any

from guards.preview.formats import keyed, unity_reader
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import ONLY_FORMATTING, Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.values import RawValue

_NOISE = ("serializedVersion", "fileFormatVersion", "timeCreated", "licenseType", "spriteID", "mainObjectFileID")


def read(source: FileContent) -> Fields:
    def reference(fields: Fields) -> Any:
        return unity_reader.ObjectRef(fields, str(fields["fileID"]), partial(unity_reader.asset_name, source))

    fields: Fields = unity_reader.parse(source.text.rstrip("\x1a\0"), reference)
    if "guid" not in fields:
        raise FormatError("it has no GUID, so it is not one of Unity's .meta files")
    fields["guid"] = RawValue(str(fields["guid"]))
    return fields


def summary(fields: Fields) -> str:
    importers = [key for key in fields if str(key).endswith("Importer")]
    kind = "a folder" if fields.get("folderAsset") == "yes" else ", ".join(importers) or "an asset"
    return f"GUID {fields['guid']}, {kind}"


def compare(old: Fields, new: Fields) -> Description:
    description = Description(no_change_remark=ONLY_FORMATTING if old == new else "")
    keyed.DataComparer(description, _NOISE, ("buildTarget", "name"), has_booleans=False).compare(old, new)
    return description
