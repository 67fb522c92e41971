"""YAML, by key. An unquoted word that any YAML version reads as a boolean, number or date differs from that string."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import filterfalse
from typing import Any

import yaml

from guards.preview.formats import keyed
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ONLY_COMMENTS, ONLY_FORMATTING, Description
from guards.preview.formats.values import RawValue
from guards.preview.formats.yaml_events import YamlBuilder

_ENTRY = re.compile(r"(?=(?s:.)).*+(?:\n(?!\w[^\n:]*+:).*+)*+\n?")  # up to the next top-level key
# With none of these there is no anchor, second document, quote or bracket, so a top-level entry stands by itself.
_MAY_REACH_ACROSS = ("&", '"', "'", "[", "{", "---", "...")
_REACHES_ACROSS = re.compile(
    r"""(?m)&|^---|^\.\.\.|(?:[:-] +|^ *)(?:"[^"\n]*+$|'[^'\n]*+$|\[[^][\n]*+(?:\[|$)|\{[^{}\n]*+(?:\{|$))"""
)
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,50})")
_NUMBER_SINCE_1_2 = re.compile(r"0o[0-7]+|[-+]?(?:\.[0-9]+|[0-9]+\.?[0-9]*)(?:[eE][-+]?[0-9]+)?")
_COMMENT = re.compile(r"(?m)(?:^|\s)(#.*)")
_MERGE = RawValue("<<")
_RESOLVERS = yaml.resolver.Resolver.yaml_implicit_resolvers


def read(source: FileContent) -> str:
    return source.text


def summary(text: str) -> str:
    documents = _documents(text)
    return keyed.summary(documents[0] if len(documents) == 1 else documents)


def compare(old: str, new: str) -> Description:
    try:
        description = _compare(*_changed_entries(old, new))
    except yaml.YAMLError:  # its line number must be that of the whole file
        description = Description()
    if not description.changes:
        description = _compare(old, new)
        if _all_documents(old) == _all_documents(new):
            description.no_change_remark = (
                ONLY_FORMATTING if _COMMENT.findall(old) == _COMMENT.findall(new) else ONLY_COMMENTS
            )
    return description


def _changed_entries(old: str, new: str) -> tuple[str, str]:
    """Drop the top-level entries that are the same on both sides, where that is safe, to parse less."""
    both = f"{old}\n{new}"
    if any(mark in both for mark in _MAY_REACH_ACROSS) and _REACHES_ACROSS.search(both):
        return old, new
    before = _ENTRY.findall(old)
    after = _ENTRY.findall(new)
    same = set(before).intersection(after)
    return "".join(filterfalse(same.__contains__, before)), "".join(filterfalse(same.__contains__, after))


def _compare(old: str, new: str) -> Description:
    description = Description()
    comparer = keyed.DataComparer(description, has_booleans=False)
    before = _documents(old)
    after = _documents(new)
    if len(before) > 1 or len(after) > 1:
        comparer.compare_by_index(before, after)
    else:
        comparer.compare(before[0] if before else {}, after[0] if after else {})
    return description


def _documents(text: str) -> list[Any]:
    return [document for document in _all_documents(text) if document is not None]


def _all_documents(text: str) -> list[Any]:
    return YamlBuilder(_plain_scalar, _apply_merge_key if "<<" in text else None).documents(text)


def _apply_merge_key(fields: keyed.Fields) -> keyed.Fields:
    bases = fields.get(_MERGE)
    if isinstance(bases, dict):
        bases = [bases]
    if not isinstance(bases, list) or not bases or not all(isinstance(base, dict) for base in bases):
        return fields
    del fields[_MERGE]
    for base in bases:
        fields = base | fields
    return fields


@lru_cache(4096)
def _plain_scalar(text: str) -> Any:
    """Convert an unquoted scalar. A fraction stays as written, since many programs read 3.10 as a version."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return RawValue(text.lower())
    if _NUMBER_SINCE_1_2.fullmatch(text) or any(pattern.match(text) for _, pattern in _RESOLVERS.get(text[0], ())):
        return RawValue(text)
    return text
