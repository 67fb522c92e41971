"""Audio: its duration and form, and a player for each side."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass

from tinytag import TinyTag

from guards.core.text import pluralize
from guards.preview.formats.base import FileContent, FormatError, byte_counts, from_to
from guards.preview.formats.description import Description
from guards.preview.views import Sound, View

_MEDIA_TYPES = {"oga": "ogg", "opus": "ogg", "mp3": "mpeg", "m4a": "mp4", "aif": "aiff"}
_CHANNELS = {1: "mono", 2: "stereo"}


@dataclass(frozen=True)
class AudioClip:
    data: bytes
    media_type: str
    duration: str
    channels: str
    rate: str


def read(source: FileContent) -> AudioClip:
    tag = TinyTag.get(file_obj=io.BytesIO(source.data), filename=source.path, tags=False)
    if tag.duration is None or not tag.samplerate:
        raise FormatError("it cannot be read as audio")
    suffix = source.path.rpartition(".")[2].lower()
    channels = _CHANNELS.get(tag.channels or 0) or pluralize(tag.channels or 0, "channel")
    media_type = "audio/" + _MEDIA_TYPES.get(suffix, suffix)
    return AudioClip(source.data, media_type, f"{tag.duration:.2f} s", channels, f"{tag.samplerate} Hz")


def summary(recording: AudioClip) -> str:
    return f"{recording.duration}, {recording.channels}, {recording.rate}"


def compare(old: AudioClip, new: AudioClip) -> Description:
    facts = [from_to(old.duration, new.duration), from_to(old.channels, new.channels), from_to(old.rate, new.rate)]
    description = Description()
    description.add_text("", ", ".join([*facts, byte_counts(len(old.data), len(new.data))]))
    return description


def views(old: AudioClip | None, new: AudioClip | None) -> Iterator[View]:
    for caption, recording in (("Before", old), ("After", new)):
        if recording:
            yield Sound(f"{caption}, {recording.duration}", recording.media_type, recording.data)
