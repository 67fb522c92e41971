"""Compares the number of specs or certificates found with the number that the map expects."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class CheckedCount:
    noun: str
    found: int
    expected: int | None

    @property
    def is_red(self) -> bool:
        return self.expected not in (None, self.found)

    def __str__(self) -> str:
        if self.expected is None:
            return f"{self.noun}: found {self.found}; the count is unguarded (see `expect` in the map)."
        return f"{self.noun}: found {self.found}, expected {self.expected}."

    def as_json(self) -> dict[str, object]:
        return {"found": self.found, "expected": self.expected, "count": str(self)}
