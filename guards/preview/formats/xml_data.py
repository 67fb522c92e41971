"""XML, by element and value. A repeated element goes by its id or name: `monster[goblin]/hp`."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from guards.core.text import pluralize
from guards.preview.formats import keyed
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import (
    ONLY_COMMENTS,
    ONLY_FORMATTING,
    ContentChange,
    Description,
    Priority,
    value_change,
)
from guards.preview.formats.matching import is_reordered, pair_by
from guards.preview.formats.values import ABSENT, RawValue, quote_if_padded, truncate

_DECLARATION = re.compile(r"\s*(?:<\?xml\s[^>]*>)?")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_UNPARSED = re.compile(r"""<\?.*?\?>|<!(?:DOCTYPE|ATTLIST|ELEMENT)[^>]*>|xmlns(?::[\w.-]+)?=["'][^"']*""", re.DOTALL)
_USUAL_DECLARATION = re.compile(r"<\?xml\s+version=.1\.0.(?:\s+encoding=.utf-(?:8|16).)?\s*\?>", re.IGNORECASE)
_ID_KEYS = (*keyed.ID_KEYS, "Name", "Key", "Include", "defName", "artifactId")


@dataclass
class XmlDocument:
    text: str
    root: Element


def parse(text: str) -> Element:
    if "<!ENTITY" in text:
        raise FormatError("it declares XML entities, which could expand without limit")
    return ElementTree.fromstring(_DECLARATION.sub("", text, count=1))  # the text is decoded already


def local_name(tag: str) -> str:
    """Return an element's or attribute's name without its namespace."""
    return tag.rpartition("}")[2]


def read(source: FileContent) -> XmlDocument:
    return XmlDocument(source.text, parse(source.text))


def summary(document: XmlDocument) -> str:
    return f"<{local_name(document.root.tag)}> with {pluralize(len(document.root), 'element')}"


def compare(old: XmlDocument, new: XmlDocument) -> Description:
    description = Description()
    compare_outside_elements(description, old.text, new.text)
    if old.root.tag != new.root.tag:
        description.add_value("the root element", old.root.tag, new.root.tag)
    _compare_elements(description, old.root, new.root, local_name(new.root.tag), "")
    return description


def compare_outside_elements(description: Description, old: str, new: str) -> None:
    """Compare what ElementTree drops: comments and declarations."""
    description.no_change_remark = ONLY_FORMATTING if _COMMENT.findall(old) == _COMMENT.findall(new) else ONLY_COMMENTS
    before, after = (Counter(_declarations(text)) for text in (old, new))
    if before != after:
        sides = (list(before - after) or ABSENT, list(after - before) or ABSENT)
        description.add(value_change("declarations", *sides, priority=Priority.MINOR))


def _declarations(text: str) -> list[str]:
    """Return the declarations and processing instructions, without the usual `<?xml version="1.0"?>`."""
    found = _UNPARSED.findall(_COMMENT.sub("", text))
    return [each for each in found if not _USUAL_DECLARATION.fullmatch(each)]


def _compare_elements(description: Description, old: Element, new: Element, path: str, prefix: str) -> None:
    """Compare two elements at `path`. Their children's paths start with `prefix`."""
    for name in old.attrib | new.attrib:
        if old.get(name) != new.get(name):
            label = local_name(name)
            description.add_value(f"{path}.{label}", _value(old.get(name)), _value(new.get(name)), label)
    if _text(old) != _text(new):
        description.add_value(path, _value(_text(old) or None), _value(_text(new) or None), local_name(new.tag))
    if not len(old) and not len(new):
        return
    pairs = pair_by(list(old), list(new), _content, _identity, _attribute_names, _tag_without_id)
    labels = _labels(old) | _labels(new)
    for before, after in pairs:
        if before is not None and after is not None:
            if _content(before) != _content(after):
                _compare_elements(description, before, after, prefix + labels[after], f"{prefix}{labels[after]}/")
        elif after is not None:
            group = f"<{local_name(after.tag)}> added"
            description.add(ContentChange(prefix + labels[after], "added", group, main_values=_main_values(after)))
        elif before is not None:
            parts = [f"{name}: {value}" for name, value in _main_values(before).items()]
            description.add_text(prefix + labels[before], "removed", f"<{local_name(before.tag)}> removed", parts)
    if is_reordered(pairs, list(new)):
        description.add_minor(path, "the order of its elements changed")


def _value(text: str | None) -> object:
    return ABSENT if text is None else RawValue(quote_if_padded(text))


def _text(element: Element) -> str:
    """Return an element's own text, with a mark for each child in it. Indentation between children is not text."""
    pieces = [element.text or "", *(child.tail or "" for child in element)]
    if len(element) and all(not piece or (piece.isspace() and "\n" in piece) for piece in pieces):
        return ""
    return "<>".join(pieces)


def _content(element: Element) -> tuple[object, ...]:
    return element.tag, frozenset(element.attrib.items()), _text(element), *map(_content, element)


def _id(element: Element) -> str:
    """Return the value of the attribute or child that identifies an element, or ""."""
    values = {local_name(child.tag): (child.text or "").strip() for child in element[:20]}
    values |= {local_name(name): value for name, value in element.attrib.items()}
    return next((values[key] for key in _ID_KEYS if values.get(key)), "")


def _identity(element: Element) -> tuple[str, str] | None:
    name = _id(element)
    return (element.tag, name) if name else None


def _attribute_names(element: Element) -> tuple[object, ...] | None:
    return None if _id(element) else (element.tag, frozenset(element.attrib))


def _tag_without_id(element: Element) -> str | None:
    return None if _id(element) else element.tag


def _labels(parent: Element) -> dict[Element, str]:
    """Name each child by its tag, with its id, or else with its number if the tag is repeated."""
    totals = Counter(child.tag for child in parent)
    seen: Counter[str] = Counter()
    labels = {}
    for child in parent:
        seen[child.tag] += 1
        labels[child] = local_name(child.tag)
        if name := _id(child):
            labels[child] += f"[{truncate(name, 60)}]"
        elif totals[child.tag] > 1:
            labels[child] += f"[{seen[child.tag]}]"
    return labels


def _main_values(element: Element) -> dict[str, object]:
    values = {local_name(name): _value(value) for name, value in element.attrib.items()}
    if _text(element):
        values["text"] = _value(_text(element))
    for child, label in _labels(element).items():
        attributes = {local_name(name): _value(value) for name, value in child.attrib.items()}
        values[label] = _value(_text(child)) if _text(child) else attributes or RawValue("...")
    return values
