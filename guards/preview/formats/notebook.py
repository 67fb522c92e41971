"""Jupyter notebooks, by cell."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from guards.core.text import pluralize
from guards.preview.formats import json_data, keyed, word_diff
from guards.preview.formats.base import FileContent
from guards.preview.formats.description import ContentChange, Description
from guards.preview.formats.matching import align_all
from guards.preview.formats.values import ABSENT, RawValue

_NOISE = frozenset(
    "execution_count id nbformat nbformat_minor language_info execution ExecuteTime collapsed scrolled widgets".split()
)


@dataclass
class Notebook:
    text: str
    fields: keyed.Fields
    cells: list[keyed.Fields]


def read(source: FileContent) -> Notebook:
    fields = json_data.parse(source.text)
    return Notebook(source.text, keyed.without(fields, "cells"), fields["cells"])


def summary(notebook: Notebook) -> str:
    return pluralize(len(notebook.cells), "cell")


def compare(old: Notebook, new: Notebook) -> Description:
    description = Description()
    comparer = keyed.DataComparer(description, _NOISE)
    before = [_joined(cell.get("source", "")) for cell in old.cells]
    after = [_joined(cell.get("source", "")) for cell in new.cells]
    for was, now in align_all(before, after):  # a cell with the same source may have another output
        if was is not None and now is not None:
            _compare_cell(comparer, _label(new, now), old.cells[was], new.cells[now])
        elif now is not None:
            description.add_value(_label(new, now), ABSENT, after[now])
        elif was is not None:
            description.add_value(_label(old, was), before[was], ABSENT)
    comparer.compare(old.fields, new.fields, "notebook.")
    if not description.changes:
        description.no_change_remark = json_data.no_change_remark(old.text, new.text)
    return description


def _label(notebook: Notebook, at: int) -> str:
    return f"cell {at + 1} ({notebook.cells[at].get('cell_type')})"


def _joined(text: Any) -> str:
    """Return a text that the notebook holds as one string or as a list of lines."""
    return "".join(map(str, text)) if isinstance(text, list) else str(text)


def _compare_cell(comparer: keyed.DataComparer, label: str, old: keyed.Fields, new: keyed.Fields) -> None:
    before = _joined(old.get("source", ""))
    after = _joined(new.get("source", ""))
    if before != after:
        comparer.description.add(
            ContentChange(label, word_diff.inline_diff(before, after), old=RawValue(before), new=RawValue(after))
        )
    if _outputs(old) != _outputs(new):
        if _output_text(old) != _output_text(new):
            comparer.description.add_value(f"{label} output", _output_text(old) or ABSENT, _output_text(new) or ABSENT)
        else:
            comparer.description.add_text(f"{label} output", "its image or rich content changed")
    comparer.compare(keyed.without(old, "source", "outputs"), keyed.without(new, "source", "outputs"), f"{label} ")


def _outputs(cell: keyed.Fields) -> list[keyed.Fields]:
    return [keyed.without(output, "execution_count") for output in cell.get("outputs", [])]


def _output_text(cell: keyed.Fields) -> str:
    parts = []
    for output in cell.get("outputs", []):
        if "ename" in output:
            parts.append(f"{output['ename']}: {output.get('evalue')}")
        elif "text" in output:
            parts.append(_joined(output["text"]))
        else:
            data = output.get("data", {})
            parts.append(_joined(data.get("text/plain", ", ".join(data))))
    return "\n".join(part.rstrip("\n") for part in parts)
