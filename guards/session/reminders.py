"""Sends bound documents and the map's reminders to the model, once in each conversation."""

from __future__ import annotations

import os
from dataclasses import dataclass

from guards.core.entries import Document, DocumentKind
from guards.core.rules.reminders import triggered
from guards.core.text import decode, escape_controls
from guards.session import hidden_files, visibility
from guards.session.plan import CallPlan, RepoPlan
from guards.session.session import Session
from guards.system import files

_DEFERRED_HEADING = "Also bound, and sent on a later touch (or read them now): "
_MAX_PATHS = 500
_SEPARATOR = "\n\n"
_NAME_LENGTH = 60


@dataclass
class ContextItem:
    """A short text or a document to send to the model."""

    key: str  # names it; for a document, its absolute path
    text: str = ""
    document: Document | None = None
    path: str = ""  # the file that it is bound to
    shown_as: str = ""  # the document's path, for the agent
    read_first: bool = False

    @property
    def digest(self) -> str:
        return self.document.digest if self.document else ""

    @property
    def rank(self) -> int:
        """Short reminders come first, then specs, then rules."""
        if self.document is None:
            return 0
        return 1 if self.document.kind is DocumentKind.SPEC else 2


def utf16_length(text: str) -> int:
    """Return the length in UTF-16 code units, which is how hosts count."""
    return len(text.encode("utf-16-le", "replace")) // 2


def unseen(plan: CallPlan) -> list[ContextItem]:
    """Return the items for this call that the conversation has not been sent yet."""
    items: dict[str, ContextItem] = {}
    for part in plan.parts.values():
        items |= {item.key: item for item in _short_items(plan, part)}
        _add_documents(plan, part, items)
    if not items:
        return []
    shown = plan.session.memory.read().shown.get(plan.session.origin.conversation, {})
    seen = set(shown.values()) - {""}  # each worktree has its own copy of a document
    fresh = [item for item in items.values() if shown.get(item.key) != item.digest and item.digest not in seen]
    return sorted(fresh, key=lambda item: item.rank)


def _short_items(plan: CallPlan, part: RepoPlan) -> list[ContextItem]:
    policy = part.repo.policy
    texts = []
    if policy.reminders:
        texts = [entry.say for entry in triggered(policy, plan.tool_use(part, with_reads=True)) if entry.say]
    if part.writes or part.reads:
        texts += policy.document_errors[:5]
    return [ContextItem(files.digest(text.encode(errors="replace")), text) for text in texts]


def _add_documents(plan: CallPlan, part: RepoPlan, items: dict[str, ContextItem]) -> None:
    for path in [*part.writes, *part.reads][:_MAX_PATHS]:
        for document, read_first in part.repo.policy.bound(path):
            if _is_hidden(part, document):
                continue
            file = os.path.normpath(f"{part.repo.map_root}/{document.file}")
            shown_as = file.removeprefix(plan.session.cwd + "/")
            item = items.setdefault(file, ContextItem(file, document=document, path=path, shown_as=shown_as))
            item.read_first |= read_first and path in part.writes


def _is_hidden(part: RepoPlan, document: Document) -> bool:
    paths = visibility.document_paths(part.repo, document) if part.repo.policy.read_restrictions else ()
    return any(hidden_files.is_withheld(part.repo, path, part.role) for path in paths)


def deliver(plan: CallPlan, items: list[ContextItem], room: int, is_holding: bool = False) -> str:
    """Return the text of the items that fit in `room`, and record them as shown."""
    origin = plan.session.origin
    for_names = utf16_length(_DEFERRED_HEADING) + sum(utf16_length(item.shown_as) + _NAME_LENGTH for item in items)
    whole = room = room - min(room // 4, for_names)
    said = []
    later = []
    with plan.session.memory.changing() as memory:
        shown = memory.shown.setdefault(origin.conversation, {})
        for item in items:
            if shown.get(item.key) == item.digest:  # by a hook that ran meanwhile
                continue
            text = "" if not is_holding and _is_sent_by_host(plan, item) else _render(item, whole)
            if utf16_length(text + _SEPARATOR) > room:
                later.append(item)
                continue
            said.append(text)
            room -= utf16_length(text + _SEPARATOR)
            shown[item.key] = item.digest
    return _SEPARATOR.join(filter(None, [_list_deferred(later, origin.capabilities.max_context // 10), *said]))


def _list_deferred(items: list[ContextItem], room: int) -> str:
    names = ", ".join(f"{item.document.name} ({item.shown_as})" for item in items if item.document)
    return _DEFERRED_HEADING + names[:room] if names else ""


def _is_sent_by_host(plan: CallPlan, item: ContextItem) -> bool:
    session = plan.session
    project = os.path.realpath(session.absolute_path(session.origin.project or session.origin.cwd))
    folders = tuple(f"{project}/{folder}" for folder in session.origin.capabilities.native_rule_dirs)
    is_read = any(item.path in part.reads and item.path not in part.writes for part in plan.parts.values())
    return item.key.startswith(folders) and item.key.endswith(".md") and (plan.effects is None or is_read)


def _render(item: ContextItem, room: int) -> str:
    document = item.document
    if document is None:
        return item.text[: room // 2]
    kind = "Spec" if document.kind is DocumentKind.SPEC else "Rule pack"
    head = escape_controls(
        f"{kind} `{document.name}` ({item.shown_as}) applies to {item.path}. {document.description}"
    ).rstrip()
    body = decode(files.read(item.key) or b"")[document.body_start :].strip()
    if utf16_length(f"{head}\n{body}{_SEPARATOR}") > room:
        return f"{head}\nIt is too long to send here: read {item.shown_as}."
    return f"{head}\n{body}"


def forget(session: Session) -> None:
    """Forget what a conversation was shown, as after compaction."""
    if session.origin.conversation in session.memory.read().shown:
        with session.memory.changing() as memory:
            memory.shown.pop(session.origin.conversation, None)


def record_loaded(session: Session, path: str) -> None:
    """Record a file as shown because the host itself has sent it to the model."""
    repo = session.current_repo
    if repo is None:
        return
    loaded = os.path.realpath(session.absolute_path(path))
    for document in repo.policy.documents:
        file = os.path.normpath(f"{repo.map_root}/{document.file}")
        if file == loaded:
            with session.memory.changing() as memory:
                memory.shown.setdefault(session.origin.conversation, {})[file] = document.digest
