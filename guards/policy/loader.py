"""Reads a map, the maps that it extends, and their documents."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from guards import __version__
from guards.core.entries import DocumentKind
from guards.core.own_files import MAP
from guards.core.text import decode
from guards.policy import documents, keys, yaml_reader
from guards.policy.nodes import Mapping, Scalar
from guards.policy.problems import ERROR, Problem, ProblemCollector
from guards.policy.sources import MAX_FILE_BYTES, DiskSource
from guards.system import worktree
from guards.system.worktree import WorkTree

_CONCATENATED_KEYS = ("admins", "owners", "bindings", "reminders", "forbid", "formatters", "commands", "branches")
_MERGED_KEYS = ("roles", "runners", "stands")
_INHERITED_KEYS = ("on_breach", "on_discard", "outside", "tests", "agent_command", "audit")


@dataclass
class LoadedMap:
    settings: dict[str, Any] = field(default_factory=dict)
    documents: list[dict[str, Any]] = field(default_factory=list)
    maps: list[str] = field(default_factory=list)  # from the root, the repository's own first
    problems: list[Problem] = field(default_factory=list)  # of the maps
    unreadable: list[Problem] = field(default_factory=list)  # documents that were left out
    places: dict[str, dict[str, Any]] = field(default_factory=dict)  # where each top-level key first occurs

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.level == ERROR]


def load(tree: WorkTree, source: DiskSource) -> LoadedMap:
    loaded = LoadedMap()
    root = tree.root
    _add(loaded, tree, source, [tree.map_path])
    named = documents.with_distinct_names(_without_duplicates(root, loaded.documents))
    loaded.documents = sorted(named, key=lambda document: document["kind"] != DocumentKind.SPEC)
    loaded.problems.sort(key=lambda problem: (loaded.maps.index(problem.file), problem.line or 0))
    return loaded


def _without_duplicates(root: str, found: list[documents.DocumentData]) -> list[documents.DocumentData]:
    """Drop documents that links or overlapping folders list twice for the same package."""
    firsts: dict[tuple[str, str, str], documents.DocumentData] = {}
    for document in found:
        real = os.path.realpath(f"{root}/{document['file']}")
        firsts.setdefault((document["kind"], real, document["project"] or ""), document)
    return list(firsts.values())


def _add(loaded: LoadedMap, tree: WorkTree, source: DiskSource, chain: list[str]) -> None:
    """Add the last map of `chain`, each of which extends the next."""
    root = tree.root
    report = ProblemCollector(os.path.relpath(chain[-1], root))
    loaded.maps.append(report.file)
    settings, lines = _read(source.read(chain[-1]) or b"", report)
    for key, line in lines.items():
        loaded.places.setdefault(key, {"_file": report.file, "_line": line})
    _merge(loaded.settings, settings)
    base = os.path.dirname(chain[-1])
    _add_documents(loaded, root, source, base, settings.get("documents", {}))
    for name in settings.get("extends", ()):
        path = _resolve_extends(tree, source, base, name)
        if os.path.realpath(path) in map(os.path.realpath, chain):
            cycle = " -> ".join(os.path.relpath(each, root) for each in [*chain, path])
            report.error(lines["extends"], f"`extends` makes a cycle: {cycle}", "Remove one of them.")
        elif source.read(path) is None:
            report.error(lines["extends"], f"`extends` names {name}, which is missing", "Clone it or correct the path.")
        elif os.path.relpath(path, root) not in loaded.maps:
            _add(loaded, tree, source, [*chain, path])
    loaded.problems += report.problems


def _add_documents(loaded: LoadedMap, root: str, source: DiskSource, base: str, folders: dict[str, list[str]]) -> None:
    for kind in DocumentKind:
        key = f"{kind}s"
        for written in folders.get(key, [key]):
            folder = os.path.normpath(os.path.join(base, written.lstrip("/")))
            loaded.documents += documents.find(source, root, base, folder, kind, loaded.unreadable)


def _resolve_extends(tree: WorkTree, source: DiskSource, base: str, name: str) -> str:
    """Resolve a name under `extends`. In a linked worktree, `../game` means the folder beside the main checkout."""
    bases = [base]
    holder = worktree.at(base, tree.invocation)
    if holder and holder.is_linked:
        bases.append(os.path.dirname(holder.common_dir))
    paths = [os.path.normpath(os.path.join(each, tree.invocation.with_home(name))) for each in bases]
    paths = [os.path.join(path, MAP) if os.path.isdir(path) else path for path in paths]
    return next((path for path in paths if source.read(path) is not None), paths[0])


def _read(data: bytes, report: ProblemCollector) -> tuple[dict[str, Any], dict[str, int]]:
    if len(data) > MAX_FILE_BYTES:
        report.error(1, "the map is larger than 1 MB", "Use patterns instead of listing files.")
        return {}, {}
    node = yaml_reader.read(decode(data), report)
    if node is None:
        return {}, {}
    version = node.get("version") if isinstance(node, Mapping) else None
    if isinstance(version, Scalar) and version.text.isdecimal() and float(version.text) > keys.VERSION:
        cause = f"this map has version {version.text} and needs a newer Guards than {__version__}"
        report.error(version.line, cause, "Upgrade Guards.")
        return {}, {}
    lines = {key.text: key.line for key, _ in node.pairs} if isinstance(node, Mapping) else {}
    return keys.MAP.read(node, MAP, report) or {}, lines


def _merge(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    """Merge the settings of an extended map into ours."""
    if not ours:
        ours.update(theirs)
        return
    for key, value in theirs.items():
        if key in _CONCATENATED_KEYS:
            ours[key] = [*ours.get(key, []), *(each for each in value if each not in ours.get(key, []))]
        elif key in _MERGED_KEYS:
            ours[key] = {**value, **ours.get(key, {})}
        elif key in _INHERITED_KEYS:
            ours.setdefault(key, value)
