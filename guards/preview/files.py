"""One file that differs between two trees."""

from __future__ import annotations

from dataclasses import dataclass, field

from guards.preview.formats.description import Description
from guards.preview.views import View


@dataclass(slots=True)
class File:
    path: str
    change: str  # added, replaced, deleted or renamed
    old: str  # object ids; "" where there is none
    new: str
    modes: tuple[str, str]
    old_path: str = ""  # only for a rename
    writers: list[str] = field(default_factory=list)  # the roles that wrote it, if the caller knows them
    # The rest is filled in by `Changes.describe`.
    lines: tuple[int, int] | None = None  # added and removed, where they were counted
    sizes: tuple[int | None, int | None] = (None, None)
    is_in_lfs: bool = False
    warnings: list[str] = field(default_factory=list)  # what will probably break
    facts: list[str] = field(default_factory=list)  # a rename, a mode, counts, and why there is no more
    description: Description | None = None  # in the format's own terms; kept only for the page
    details: list[str] = field(default_factory=list)  # the last three, as lines
    views: list[View] = field(default_factory=list)

    @property
    def is_submodule(self) -> bool:
        return "160000" in self.modes

    @property
    def has_new_content(self) -> bool:
        return self.old != self.new and not self.is_submodule

    @property
    def paths(self) -> list[str]:
        """Both of its names, if it was renamed."""
        return [self.path, self.old_path] if self.old_path else [self.path]

    @property
    def ids(self) -> list[str]:
        return [self.old, self.new] if self.old and self.new else [self.old or self.new]

    def warn(self, text: str) -> None:
        """Add a warning. Warnings are also the first of the details."""
        if text not in self.warnings:
            self.details.insert(len(self.warnings), text)
            self.warnings.append(text)

    def as_json(self) -> dict[str, object]:
        found: dict[str, object] = {"path": self.path, "change": self.change, "details": self.details}
        if self.old_path:
            found["from"] = self.old_path
        if self.warnings:
            found["warnings"] = self.warnings
        if self.writers:
            found["writers"] = self.writers
        return found
