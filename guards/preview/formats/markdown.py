"""Markdown, by paragraph under its heading, with the changed words marked."""

from __future__ import annotations

import re
from dataclasses import dataclass

from guards.core.text import pluralize
from guards.preview.formats import word_diff
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ContentChange, Description
from guards.preview.formats.matching import align
from guards.preview.formats.values import RawValue, truncate

# An empty line, or the start of a heading, a list item or a table's row.
_BOUNDARY = re.compile(r"\n{2,}|\n(?= *(?:#{1,6} |[-*+] |[0-9]+[.)] |\|))")
_HEADING = re.compile(r"#{1,6} +(.+)|(.+)\n(?:=+|-+)$")
_FENCE = re.compile(r"(?m)^ *(?:```|~~~)")


@dataclass(frozen=True)
class Paragraph:
    heading: str
    text: str


def read(source: FileContent) -> list[Paragraph]:
    found = []
    heading = "at the top"
    is_code = False
    for text in _BOUNDARY.split(source.text.strip("\n")):
        if not is_code and (title := _HEADING.match(text)):
            heading = truncate(title[1] or title[2], 60)
        if len(_FENCE.findall(text)) % 2:
            is_code = not is_code
        if text:
            found.append(Paragraph(heading, text))
    return found


def summary(paragraphs: list[Paragraph]) -> str:
    return pluralize(sum(len(re.findall(r"\w+", each.text)) for each in paragraphs), "word")


def compare(old: list[Paragraph], new: list[Paragraph]) -> Description:
    description = Description(no_change_remark="no word changed, but empty lines or line ends did")
    for was, now in align([each.text for each in old], [each.text for each in new]):
        if was is not None and now is not None:
            before = old[was].text
            after = new[now].text
            description.add(
                ContentChange(
                    new[now].heading, word_diff.inline_diff(before, after), old=RawValue(before), new=RawValue(after)
                )
            )
        elif now is not None:
            description.add(
                ContentChange(new[now].heading, word_diff.inline_diff("", new[now].text), new=RawValue(new[now].text))
            )
        elif was is not None:
            description.add(
                ContentChange(old[was].heading, word_diff.inline_diff(old[was].text, ""), old=RawValue(old[was].text))
            )
    return description
