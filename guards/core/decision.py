"""The one decision that every checkpoint asks for."""

from __future__ import annotations

from guards.core import roles
from guards.core.policy import RULE, SPEC, Policy, place
from guards.core.text import listed, plain
from guards.core.wildcards import fits_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Entry

REFUSE, ASK, WARN = "refuse", "ask", "warn"
OWNERSHIP, BREACH, FORBID, TESTS = "ownership", "breach", "forbid", "tests"


class Change:
    def __init__(self, path: str, writers: list[str] | None = None) -> None:
        self.path = path
        self.writers = writers  # None: the role that `decide` is given
        self.is_new = False  # not yet on the default branch
        self.granted = False  # a person has opened the path
        self.commands: list[list[str]] = []  # the programs, any of which may be what writes it
        self.texts: tuple[str, str] | None = None  # before and after, where known and `needs_texts`


class Violation:
    def __init__(self, guard: str, action: str, path: str, role: str, message: str, entry: Entry | None = None) -> None:
        self.guard, self.action, self.path, self.role = guard, action, path, role
        self.message = plain(message)
        self.entry = entry or {}
        self.owners: list[str] = self.entry.get("roles", [])
        self.commit = ""

    def as_json(self) -> dict[str, object]:
        fields = {name: getattr(self, name) for name in ("guard", "action", "path", "role", "owners", "message")}
        return {**fields, "line": self.entry.get("_line"), **({"commit": self.commit} if self.commit else {})}


class Verdict:
    def __init__(self, policy: Policy, paths: list[str]) -> None:
        self._policy, self.paths = policy, paths
        self.violations: list[Violation] = []
        self.approved: list[str] = []  # paths that pass by a yes, a `warn` or a `via`

    def having(self, *actions: str) -> list[Violation]:
        return [violation for violation in self.violations if violation.action in actions]

    @property
    def specs(self) -> list[str]:
        return self._policy.bound_names(self.paths, SPEC)

    @property
    def rules(self) -> list[str]:
        return self._policy.bound_names(self.paths, RULE)


def decide(policy: Policy, role: str, changes: list[Change]) -> Verdict:
    verdict = Verdict(policy, [change.path for change in changes])
    for change in changes:
        for writer in agents_of(change, role):
            violation = _ownership(policy, writer, change)
            excused = _is_excused(policy, change, violation)
            if violation and not excused:
                verdict.violations.append(violation)
            if excused or (violation and violation.action == WARN):
                verdict.approved.append(change.path)
    if any(change.texts for change in changes):
        from guards.core import content_rules

        verdict.violations += content_rules.violations(policy, role, changes)
    return verdict


def agents_of(change: Change, role: str) -> list[str]:
    writers = [role] if change.writers is None else change.writers
    return [writer for writer in writers if writer not in (roles.HUMAN, roles.APPROVED)]


def needs_texts(policy: Policy, path: str) -> bool:
    return bool(policy.matching("forbid", path)) or policy.covers(policy.settings.get("tests"), path)


def _is_excused(policy: Policy, change: Change, violation: Violation | None) -> bool:
    entry = policy.entry_for(change.path) or {}
    if change.granted:
        return entry.get("own") != "state" and not (violation and violation.role in roles.READ_ONLY)
    if not violation or not change.commands or violation.role in roles.READ_ONLY:
        return False
    return all(any(fits_command(via, argv) for via in entry.get("via", ())) for argv in change.commands)


def _ownership(policy: Policy, role: str, change: Change) -> Violation | None:
    entry, path = policy.entry_for(change.path), policy.prefix + change.path
    barred = entry and role not in entry.get("roles", ()) and not (change.is_new and entry.get("new_files") == "free")
    if policy.confines(role, change.path) and not (entry and barred and entry.get("others", REFUSE) == REFUSE):
        limits = policy.role_entry(role)
        only = f"only {listed(limits['writes'])} ({place(limits)})" if limits.get("writes") else "nothing here"
        where = {**limits, "roles": (entry or {}).get("roles", []), "confined": True}
        return Violation(OWNERSHIP, REFUSE, path, role, f"{role} may not change {path}: it writes {only}.", where)
    if not entry or not barred:
        return None
    message = f"{role} may not change {path}: {belongs(entry)} ({place(entry)}). {entry.get('why', '')}"
    return Violation(OWNERSHIP, entry.get("others", REFUSE), path, role, " ".join(message.split("\n")).rstrip(), entry)


def belongs(entry: Entry) -> str:
    owners = f"it belongs to {', '.join(entry['roles'])}" if entry.get("roles") else "no agent owns it"
    if entry.get("via"):
        owners += f"; it changes through {listed([f'`{via}`' for via in entry['via']])}"
    if entry.get("new_files") == "free":
        owners += "; only new files there are free"
    return owners
