"""A compiled map, and the questions that it answers. Paths are from the root of a work tree."""

from __future__ import annotations

from guards.core import patterns, roles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]  # an item of the map: its keys, its `_file` and `_line`, and its prepared `match`

SPEC = "spec"
RULE = "rule"


class Policy:
    """`data` is plain, so that it can be cached. `prefix` places a nested repository under the map around it."""

    def __init__(self, data: dict[str, Any], prefix: str = "") -> None:
        self.data, self.prefix = data, prefix
        self.settings: dict[str, Any] = data["settings"]
        self.documents: list[Entry] = data["documents"]
        self.admins: list[str] = self.settings.get("admins", [])
        self.fold: bool = data["fold"]
        self._entries: dict[str, Entry | None] = {}

    def key(self, path: str) -> str:
        return patterns.key_of(self.prefix + path, self.fold)

    def covers(self, entry: Entry | None, path: str) -> bool:
        return entry is not None and patterns.matches(entry.get("match", []), self.key(path))

    def matching(self, section: str, path: str) -> list[Entry]:
        key = self.key(path)
        return [entry for entry in self.settings.get(section, ()) if patterns.matches(entry["match"], key)]

    def entry_for(self, path: str) -> Entry | None:
        """The entry that decides who may change `path`, or None if it is free."""
        if path not in self._entries:
            self._entries[path] = self._find_entry(path)
        return self._entries[path]

    def _find_entry(self, path: str) -> Entry | None:
        if self.is_own("state", path):
            return {"roles": [], "own": "state", "why": "Only Guards writes its own state."}
        if self.is_own("maps", path) or self.is_own("wiring", path) or path in self.data["maps"]:
            return self._for_admins("The guard's own files belong to `admins`.")
        if path.startswith((".git/", "../")) or path == ".git":
            return None
        found = self.matching("owners", path)
        fixed = next((entry for entry in found if entry.get("fixed")), None)
        if not fixed and self.is_own("agents", path):
            named = next((entry for entry in found if entry.get("roles")), None)
            return named or self._for_admins("Agent definitions belong to `admins`.")
        return fixed or next(iter(found), None)

    def claim(self, path: str) -> None:
        """Count a file outside the repository among the guard's own."""
        self._entries[path] = self._for_admins("It can switch the guard off.")

    def _for_admins(self, why: str) -> Entry:
        return {"roles": self.admins, "own": "admins", "why": why, **self.data["admins_place"]}

    def is_own(self, kind: str, path: str) -> bool:
        return patterns.matches(self.data["own"][kind], patterns.key_of(path, self.fold))

    def is_watched(self, path: str) -> bool:
        """Whether it matters who wrote `path`."""
        tests = self.settings.get("tests", {})
        return bool(
            self.entry_for(path)
            or self.matching("forbid", path)
            or ("may_weaken" in tests and self.covers(tests, path))
        )

    def role_of(self, agent: str) -> str:
        for role, entry in self.settings.get("roles", {}).items():
            if agent in entry.get("agents", ()):
                return str(role)
        return f"agent:{agent}" if agent in roles.RESERVED else agent

    def role_entry(self, role: str) -> Entry:
        entry: Entry = self.settings.get("roles", {}).get(role, {})
        return entry

    def is_confined(self, role: str) -> bool:
        return role in roles.READ_ONLY or "writes" in self.role_entry(role)

    def confines(self, role: str, path: str) -> bool:
        """Whether `path` lies outside what `role` is confined to."""
        return self.is_confined(role) and not path.startswith(".git/") and not self.covers(self.role_entry(role), path)

    def bound(self, path: str) -> list[tuple[Entry, bool]]:
        """The documents bound to `path`, specs first, each with whether it must be read before a write."""
        key, named = self.key(path), dict[tuple[str, str], bool]()
        for binding in self.matching("bindings", path):
            for kind in (SPEC, RULE):
                for name in binding.get(kind + "s", ()):
                    named[kind, name] = named.get((kind, name)) or binding.get("read_first", False)
        return [
            (document, named.get((document["kind"], document["name"]), False))
            for document in self.documents
            if patterns.matches(document["match"], key) or (named and (document["kind"], document["name"]) in named)
        ]

    def bound_names(self, paths: list[str], kind: str) -> list[str]:
        if not self.documents:
            return []
        found = (document for path in paths for document, _ in self.bound(path))
        return sorted({document["name"] for document in found if document["kind"] == kind})


def place(entry: Entry) -> str:
    """Where an entry stands, as `file:line`."""
    file = entry.get("_file", "guards.yaml")
    return f"{file}:{entry['_line']}" if entry.get("_line") else str(file)
