"""Gettext catalogues, by message."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import polib

from guards.core.text import pluralize
from guards.preview.formats import keyed
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ONLY_COMMENTS, ONLY_FORMATTING, Description
from guards.preview.formats.matching import is_reordered, pair_by
from guards.preview.formats.values import ABSENT, truncate

_TIGHT_COMMENT = re.compile(r"(?m)^#(?=[^\s,.:|~])")  # gettext allows `#note`, and polib does not
_COMMENT = re.compile(r"(?m)^#(?![,~]).*")  # `#,` holds flags and `#~` an obsolete message
_STRING_BREAK = re.compile(r'"[ \t]*\n\s*(?:#~\s*)?"')
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[^\s"]+')
_MATCH_CHARS = 30
_NOISE = ("POT-Creation-Date", "PO-Revision-Date", "X-Generator", "Last-Translator", "source lines", "earlier source")


@dataclass
class Catalogue:
    text: str
    entries: polib.POFile


def read(source: FileContent) -> Catalogue:
    text = _TIGHT_COMMENT.sub("# ", source.text)
    # polib opens a text that happens to be a file's path, which one that starts with a line end is not.
    return Catalogue(text, polib.pofile("\n" + text, encoding="utf-8"))


def summary(catalogue: Catalogue) -> str:
    current = [entry for entry in catalogue.entries if not entry.obsolete]
    return f"{pluralize(len(current), 'message')}, {len(catalogue.entries.translated_entries())} translated"


def compare(old: Catalogue, new: Catalogue) -> Description:
    description = _compare_entries(old.entries, new.entries)
    if not description.changes:
        description.no_change_remark = _no_change_remark(old.text, new.text)
    return description


def _no_change_remark(old: str, new: str) -> str:
    """Compare the texts themselves, because polib drops what it does not expect, such as a repeated header."""
    before, after = (_TOKEN.findall(_STRING_BREAK.sub("", _COMMENT.sub("", text))) for text in (old, new))
    if before != after:
        return ""
    return ONLY_FORMATTING if _COMMENT.findall(old) == _COMMENT.findall(new) else ONLY_COMMENTS


def _compare_entries(old: polib.POFile, new: polib.POFile) -> Description:
    description = Description()
    comparer = keyed.DataComparer(description, _NOISE)
    pairs = pair_by(
        old,
        new,
        lambda entry: (entry.msgctxt, entry.msgid, entry.obsolete),
        lambda entry: (entry.msgctxt, entry.msgid),
        lambda entry: entry.msgstr or None,
        # A long source text in which a word was corrected still starts or ends as it did.
        lambda entry: (entry.msgctxt, entry.msgid[:_MATCH_CHARS]),
        lambda entry: (entry.msgctxt, entry.msgid[-_MATCH_CHARS:]),
    )
    for before, after in pairs:
        if before and after:
            _compare_message(comparer, before, after)
        elif after:
            description.add_value(_label(after), ABSENT, _translation(after))
        elif before:
            description.add_value(_label(before), _translation(before), ABSENT)
    comparer.compare(_header(old), _header(new), "header ")
    if is_reordered(pairs, new):
        description.noise.add("the order of the messages")
    return description


def _compare_message(comparer: keyed.DataComparer, old: polib.POEntry, new: polib.POEntry) -> None:
    label = _label(new)
    if _translation(old) != _translation(new):
        comparer.compare(_translation(old), _translation(new), label + " " if new.msgstr_plural else label)
    comparer.compare(_fields(old), _fields(new), label + " ")


def _header(catalogue: polib.POFile) -> keyed.Fields:
    flags: Any = catalogue.metadata_is_fuzzy  # in spite of its name, polib keeps the header's list of flags here
    return {**catalogue.metadata, "flags": ", ".join(sorted(flags))} if flags else dict(catalogue.metadata)


def _label(entry: polib.POEntry) -> str:
    label = '"' + truncate(entry.msgid, 60).replace("\n", "\\n") + '"'
    if entry.msgctxt:
        return f"{label} ({entry.msgctxt})"
    return label


def _translation(entry: polib.POEntry) -> str | dict[str, str]:
    return {f"msgstr[{form}]": text for form, text in entry.msgstr_plural.items()} or entry.msgstr


def _fields(entry: polib.POEntry) -> keyed.Fields:
    fields = {
        "msgid": entry.msgid,
        "msgid_plural": entry.msgid_plural,
        "msgctxt": entry.msgctxt,
        "flags": ", ".join(sorted(entry.flags)),
        "obsolete": bool(entry.obsolete),
        "comment": entry.tcomment,
        "developer's note": entry.comment,
        "source lines": entry.occurrences,
        "earlier source": [
            each for each in (entry.previous_msgctxt, entry.previous_msgid, entry.previous_msgid_plural) if each
        ],
    }
    return {name: value for name, value in fields.items() if value}
