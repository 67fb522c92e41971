"""What a check has found."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from guards.commands import totals
from guards.core.entries import DocumentKind, Severity
from guards.core.errors import OK, REFUSED, UNCHECKED
from guards.core.policy import Policy
from guards.core.verdict import Guard, Violation


@dataclass
class CheckResult:
    violations: list[Violation] = field(default_factory=list)
    specs: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    writes: dict[str, str] | None = None  # of a command: each path, and how it is written
    is_opaque: bool = False
    is_checked: bool = True  # false for a range that starts before the map
    commits: int | None = None  # how many a range holds
    effects: totals.ViolationsByEffect = field(default_factory=dict)  # of a range
    summarize: Callable[[], str] | None = None  # of a range: returns Markdown, which is slow to make

    def add_bound(self, policy: Policy, paths: Iterable[str]) -> None:
        touched = list(paths)
        self.specs = sorted({*self.specs, *policy.bound_names(touched, DocumentKind.SPEC)})
        self.rules = sorted({*self.rules, *policy.bound_names(touched, DocumentKind.RULE)})

    def note(self, notice: str) -> None:
        if notice and notice not in self.notices:
            self.notices.append(notice)

    def redact(self, is_hidden: Callable[[str], bool]) -> None:
        """Replace the messages that quote a file which `readers` hides from the caller."""

        def redacted(violation: Violation) -> Violation:
            if violation.guard not in (Guard.FORBID, Guard.TESTS) or not is_hidden(violation.tree_path):
                return violation
            return replace(violation, message=f"{violation.path} breaks {violation.location}; `readers` hides how.")

        self.violations = list(map(redacted, self.violations))
        self.effects = {effect: list(map(redacted, found)) for effect, found in self.effects.items()}

    @property
    def refusals(self) -> list[Violation]:
        """The violations that are refused, or would need approval."""
        return [violation for violation in self.violations if violation.severity is not Severity.WARN]

    @property
    def is_refused(self) -> bool:
        return bool(self.refusals)

    @property
    def exit_code(self) -> int:
        if any(not violation.is_unchecked for violation in self.refusals):
            return REFUSED
        return UNCHECKED if any(violation.is_unchecked for violation in self.violations) else OK

    def as_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"violations": [each.as_json() for each in self.violations]}
        found |= {"specs": self.specs, "rules": self.rules}
        if self.notices:
            found["notices"] = self.notices
        if self.writes is not None:
            found["writes"] = [{"path": path, "why": why} for path, why in self.writes.items()]
            found["may_write_more"] = self.is_opaque
        if not self.is_checked or self.exit_code == UNCHECKED:
            found["checked"] = False
        if self.commits is not None:
            found["commits"] = self.commits
            found["totals"] = [total.as_json() for total in totals.by_line(self.effects)]
        return found
