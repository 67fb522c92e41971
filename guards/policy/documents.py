"""Finds specs and rule packs, and reads their front matter."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any

from guards.core import pattern_syntax
from guards.core.entries import REQUIRE_STAGES, DocumentKind
from guards.core.text import REPLACEMENT_CHARACTER, decode
from guards.policy import frontmatter, rule_hosts, unbound
from guards.policy.problems import ERROR, WARNING, Problem
from guards.policy.rule_hosts import RuleLocation
from guards.policy.sources import MAX_FILE_BYTES, DiskSource
from guards.system import files

_SUFFIXES = (".instructions.md", ".md", ".mdc", ".markdown")
_NAMED_BY_FOLDER = ("SKILL.md", "RULE.md")  # the files beside these are their attachments

DocumentData = dict[str, Any]  # as the compiled map stores a document


def find(
    source: DiskSource, root: str, base: str, folder: str, kind: str, unreadable: list[Problem]
) -> list[DocumentData]:
    """Return the documents in a folder, and add the unreadable ones to `unreadable`. `base` holds the map."""
    found = []
    for path in _document_files(source.files_below(folder)):
        shown = os.path.relpath(path, root)
        try:
            document = _read(source, path, rule_hosts.locate(os.path.relpath(path, base)))
        except frontmatter.FrontMatterError as error:
            cause, _, remedy = str(error).partition(". ")
            unreadable.append(Problem(ERROR, shown, error.line, f"this {kind} cannot be read: {cause}", remedy))
        except OSError as error:
            unreadable.append(Problem(ERROR, shown, 1, f"this {kind} cannot be read: {error.strerror}"))
        else:
            found.append({**document, "kind": kind, "file": shown})
    return [each for each in found if not _is_folder_readme(each)]


def _is_folder_readme(document: DocumentData) -> bool:
    return document["file"].endswith("README.md") and not document["paths"] and not document["runs"]


def _document_files(paths: list[str]) -> list[str]:
    bundles = {os.path.dirname(path) for path in paths if os.path.basename(path) in _NAMED_BY_FOLDER}
    found = []
    for path in paths:
        name = os.path.basename(path)
        is_text = name.lower().endswith(_SUFFIXES) and not name.startswith(("._", ".#"))
        if name in _NAMED_BY_FOLDER or (is_text and bundles.isdisjoint(files.parents(path))):
            found.append(path)
    return found


def _read(source: DiskSource, path: str, home: RuleLocation | None) -> DocumentData:
    data = source.read(path)
    if data is None:
        raise frontmatter.FrontMatterError("it is not a file. Fix the link or remove it.")
    text = decode(data)
    if "\0" in text:
        raise frontmatter.FrontMatterError("it is not text. Save it as UTF-8.")
    fields, body = frontmatter.split(text)
    written = _checked_patterns(fields, text)
    return {
        "name": _text(fields, "name") or _stem(path),
        "description": _text(fields, "description")[:500],
        "paths": home.patterns(fields) if home else written,
        "project": home.project if home else None,
        "unbound": None if written else _why_unbound(fields, text, home),
        "require": _required(fields),
        "runs": bool(fields.get("runner")),
        "digest": files.digest(text.encode(errors="replace")),
        "head": len(text) - len(body) if len(data) <= MAX_FILE_BYTES else 0,
    }


def _checked_patterns(fields: dict[str, Any], text: str) -> list[str]:
    written = [pattern for key in frontmatter.PATH_KEYS for pattern in fields.get(key, ())]
    for pattern in written:
        if REPLACEMENT_CHARACTER in pattern:
            line = text.count("\n", 0, max(text.find(pattern), 0)) + 1
            message = f"its pattern `{pattern}` holds a byte that is not UTF-8. Save the file as UTF-8."
            raise frontmatter.FrontMatterError(message, line)
        if cause := pattern_syntax.pattern_error(pattern):
            raise frontmatter.FrontMatterError(f"its pattern `{pattern}` cannot be used: {cause}. Correct it.")
    return written


def _why_unbound(fields: dict[str, Any], text: str, home: RuleLocation | None) -> list[object] | None:
    reason = unbound.missing_paths(fields, home) if fields else unbound.misplaced_front_matter(text)
    return list(reason) if reason else None


def _required(fields: dict[str, Any]) -> list[str]:
    """Return the valid stages under `require`. `lint` reports the others."""
    given = fields.get("require", [])
    words = given if isinstance(given, list) else str(given).replace(",", " ").split()
    return [word for word in words if word in REQUIRE_STAGES]


def _text(fields: dict[str, Any], key: str) -> str:
    return " ".join(fields[key].split()) if isinstance(fields.get(key), str) else ""


def _stem(path: str) -> str:
    folder, name = os.path.split(path)
    if name in _NAMED_BY_FOLDER:
        return os.path.basename(folder)
    suffix = next(suffix for suffix in _SUFFIXES if name.lower().endswith(suffix))
    return name[: -len(suffix)]


def with_distinct_names(documents: list[DocumentData]) -> list[DocumentData]:
    """Prefix names that several packages of a monorepo use: `testing` becomes `apps/web/testing`."""
    uses = Counter((each["kind"], each["name"]) for each in documents)
    named = []
    for document in documents:
        if document["project"] and uses[document["kind"], document["name"]] > 1:
            document = {**document, "name": f"{document['project']}/{document['name']}"}
        named.append(document)
    return named


def clashes(documents: list[DocumentData]) -> list[Problem]:
    """Report documents that share a name. Hosts' rule files are exempt: teams keep a copy of a rule for each host."""
    firsts: dict[tuple[str, str], DocumentData] = {}
    found = []
    for document in documents:
        first = firsts.setdefault((document["kind"], document["name"]), document)
        if first is document or None not in (first["project"], document["project"]):
            continue
        level = ERROR if document["kind"] == DocumentKind.SPEC and document["runs"] else WARNING
        cause = f"the {document['kind']} name `{document['name']}` is also that of {first['file']}"
        found.append(Problem(level, document["file"], 1, cause, "Give one of them another `name`."))
    return found
