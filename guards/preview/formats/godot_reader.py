"""Reads Godot's text format: sections in brackets, each with properties whose values are Variants."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from guards.preview.formats import keyed
from guards.preview.formats.keyed import Fields
from guards.preview.formats.values import NamedRef, RawValue, Tagged

_BLANK = re.compile(r"(?:\s+|;[^\n]*)*+")
_STRING = re.compile(r'([&^@]?)"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_KEY = re.compile(r'("(?:[^"\\]|\\.)*"|[^=\n]++)[ \t]*=')
_ATTRIBUTE = re.compile(r"(\w+)\s*=")
_TAG = re.compile(r"\[([^\s\]]+)")
_WORD = re.compile(r"[\w.+#-]+")
_TYPE_ARGUMENTS = re.compile(r"\[[^\]\n]*\](?=\()")
_FLAT_ARGUMENTS = re.compile(r'\(([^()"\[{]*+)\)')
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}


class ResourceLink(NamedRef):
    """An ExtResource or a SubResource. Its key and name are set once both sides' resources have been matched."""

    __slots__ = ()


@dataclass(eq=False)
class GodotSection:
    tag: str
    attributes: Fields = field(default_factory=dict)
    properties: Fields = field(default_factory=dict)
    links: list[tuple[str, ResourceLink]] = field(default_factory=list)  # each with the property that holds it
    label: str = ""
    offset: int = 0  # where it starts in the text


class GodotParser:
    def __init__(self, text: str, name_uid: Callable[[str], str]) -> None:
        self._text = text
        self._name_uid = name_uid
        self._at = 0
        self._sections = [GodotSection("")]
        self._key = ""
        self.links: dict[tuple[str, str], ResourceLink] = {}  # by the kind of resource and its id

    def sections(self) -> list[GodotSection]:
        while self._peek():
            if tag := self._take(_TAG):
                self._header(tag[1])
            else:
                self._key = self._need(_KEY, "a property")[1].rstrip().strip('"')
                properties = self._sections[-1].properties
                properties[keyed.unique_key(self._key, properties)] = self._value()
        return self._sections

    def _peek(self) -> str:
        self._take(_BLANK)
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _need(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        found = self._take(pattern)
        if found is None:
            raise ValueError(f"line {self._text.count(chr(10), 0, self._at) + 1} should have {what}")
        return found

    def _skip(self, mark: str) -> bool:
        if self._peek() != mark:
            return False
        self._at += 1
        return True

    def _header(self, tag: str) -> None:
        section = GodotSection(tag, offset=self._at)
        self._sections.append(section)
        while not self._skip("]"):
            self._key = self._need(_ATTRIBUTE, "an attribute or ]")[1]
            section.attributes[keyed.unique_key(self._key, section.attributes)] = self._value()

    def _value(self) -> Any:
        if self._skip("["):
            return self._items("]")
        if self._skip("{"):
            return self._dictionary()
        if string := self._take(_STRING):
            text = _ESCAPE.sub(_unescaped, string[2])
            if string[1]:
                return RawValue(string[0])
            if (
                text.startswith(("uid://", "*uid://")) and self._key != "uid"
            ):  # `uid` declares one; `*` is an autoload's
                return NamedRef(text, partial(self._name_uid, text))
            return text
        word = self._need(_WORD, "a value")[0]
        if types := self._take(_TYPE_ARGUMENTS):
            word += self._type_arguments(types[0])
        if self._text.startswith("(", self._at):
            return self._call(word)
        return RawValue(word)

    def _type_arguments(self, text: str) -> str:
        """Replace the resource id in `Array[ExtResource("3_x")]` with its path, as ids get renumbered."""
        return re.sub(r'ExtResource\("([^"]*)"\)', lambda found: self._script_of(found[1]), text)

    def _script_of(self, resource_id: str) -> str:
        for section in self._sections:
            if section.tag == "ext_resource" and str(section.attributes.get("id")) == resource_id:
                return str(section.attributes.get("path"))
        return resource_id

    def _call(self, name: str) -> Any:
        if name in ("ExtResource", "SubResource"):
            self._skip("(")
            resource_id = ", ".join(map(str, self._items(")")))
            link = self.links.setdefault(
                (name, resource_id), ResourceLink(resource_id, f"a missing {name}({resource_id})")
            )
            self._sections[-1].links.append((self._key, link))
            return link
        if flat := self._take(_FLAT_ARGUMENTS):
            return RawValue(f"{name}({', '.join(flat[1].replace(',', ' ').split())})")
        self._skip("(")
        if name == "Object":
            kind = self._value()
            self._skip(",")
            return Tagged(str(kind), self._dictionary(")"))
        arguments = self._items(")")
        return Tagged(name, arguments[0] if len(arguments) == 1 else arguments)

    def _items(self, end: str) -> list[Any]:
        found = []
        while not self._skip(end):
            found.append(self._value())
            self._skip(",")
        return found

    def _dictionary(self, end: str = "}") -> Fields:
        found: Fields = {}
        while not self._skip(end):
            key = self._value()
            if not isinstance(key, str | RawValue):
                key = RawValue(repr(key))
            self._skip(":")
            found[keyed.unique_key(key, found)] = self._value()
            self._skip(",")
        return found


def _unescaped(escape: re.Match[str]) -> str:
    if len(escape[1]) > 1:
        return chr(int(escape[1][1:], 16))
    return _ESCAPES.get(escape[1], escape[1])
