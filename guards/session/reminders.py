"""Puts bound documents and the map's reminders in front of a context, once."""

from __future__ import annotations

import os

from guards.core.policy import SPEC, place
from guards.core.text import decode, plain
from guards.core.wildcards import fits, fits_command
from guards.session.event import MCP, Event
from guards.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Entry
    from guards.session.plan import Part, Plan

_LATER = "Also bound, and sent on a later touch (or read them now): "


class Item:
    """One thing to say. `key` names it, and `digest` its present text."""

    def __init__(self, key: str, digest: str, text: str = "", document: Entry | None = None, path: str = "") -> None:
        self.key, self.digest, self.text, self.document, self.path = key, digest, text, document, path
        self.read_first = False
        self.shown_as = ""  # the document's path, for the agent


def size(text: str) -> int:
    """In UTF-16 code units, as hosts count."""
    return len(text) if text.isascii() else len(text) + sum(char > "\uffff" for char in text)


def entries(plan: Plan, part: Part, with_reads: bool = True) -> list[Entry]:
    """The map's `reminders` that this call sets off."""
    policy, event = part.guarded.policy, plan.session.event
    commands = plan.effects.commands if plan.effects else []
    return [
        entry
        for entry in policy.settings.get("reminders", ())
        if any(_names_the_tool(pattern, event) for pattern in entry.get("tools", ()))
        or any(fits_command(pattern, each.argv) for pattern in entry.get("commands", ()) for each in commands)
        or any(policy.covers(entry, path) for path in (*part.changes, *part.reads * with_reads))
    ]


def _names_the_tool(pattern: str, event: Event) -> bool:
    """Hosts spell one MCP tool `mcp__server__tool`, `mcp_server_tool`, `server_tool` or `server-tool`."""
    if fits(pattern, event.tool):
        return True
    if event.action != MCP or not pattern.startswith("mcp__") or "__" in event.tool:
        return False
    return fits(pattern[5:].replace("__", "_").replace("-", "_"), event.tool.removeprefix("mcp_").replace("-", "_"))


def due(plan: Plan) -> list[Item]:
    """What this context has not seen yet: short reminders, then specs, then rules."""
    items: dict[str, Item] = {}
    for part in plan.parts.values():
        paths = [*part.changes, *part.reads][:500]
        texts = [entry["say"] for entry in entries(plan, part) if entry.get("say")]
        texts += part.guarded.policy.data["unreadable"][:5] if paths else []
        items |= {text: Item(files.digest(text.encode(errors="replace")), "", text) for text in texts}
        for path in paths:
            for document, read_first in part.guarded.policy.bound(path):
                file = os.path.normpath(f"{part.guarded.home}/{document['file']}")
                item = items.setdefault(file, Item(file, document["digest"], "", document, path))
                item.read_first |= read_first and path in part.changes
                item.shown_as = file.removeprefix(plan.session.cwd + "/")
    if not items:
        return []
    shown = plan.session.memory["shown"].get(plan.session.event.context, {})
    seen = set(shown.values()) - {""}  # each worktree has its own copy of a document
    fresh = [item for item in items.values() if shown.get(item.key) != item.digest and item.digest not in seen]
    return sorted(fresh, key=lambda item: 0 if not item.document else 1 if item.document["kind"] == SPEC else 2)


def deliver(plan: Plan, items: list[Item], room: int, holding: bool = False) -> str:
    """The text of the items that fit, which are then recorded as shown."""
    event, said, later = plan.session.event, [], []
    whole = room = room - min(room // 4, size(_LATER) + sum(size(item.shown_as) + 60 for item in items))
    with plan.session as memory:
        shown = memory["shown"].setdefault(event.context, {})
        for item in [item for item in items if shown.get(item.key) != item.digest]:
            text = "" if not holding and _host_loads(plan, item) else _text(item, whole)
            if size(text) + 2 > room:
                later.append(item)
                continue
            said += [text] if text else []
            room -= size(text) + 2
            shown[item.key] = item.digest
    names = ", ".join(f"{item.document['name']} ({item.shown_as})" for item in later if item.document)
    return "\n\n".join([*([_LATER + names[: event.context_cap // 10]] if names else []), *said])


def _host_loads(plan: Plan, item: Item) -> bool:
    event = plan.session.event
    is_read = any(item.path in part.reads and item.path not in part.changes for part in plan.parts.values())
    folders = tuple(f"{os.path.realpath(event.project or event.cwd)}/{each}" for each in event.loads_itself)
    return item.key.startswith(folders) and item.key.endswith(".md") and (plan.effects is None or is_read)


def _text(item: Item, room: int) -> str:
    if item.document is None:
        return item.text[: room // 2]
    document = item.document
    kind = "Spec" if document["kind"] == SPEC else "Rule pack"
    head = plain(f"{kind} `{document['name']}` ({item.shown_as}) applies to {item.path}. {document['description']}")
    body = decode(files.read(item.key) or b"")[document["head"] :].strip()
    text = f"{head.rstrip()}\n{body}"
    return text if size(text) + 2 <= room else f"{head.rstrip()}\nIt is too long to send here: read {item.shown_as}."


def questions(plan: Plan, part: Part) -> list[str]:
    """A path's reminder asks before a write. Guards does not guard reads."""
    asking = [entry for entry in entries(plan, part, with_reads=False) if entry.get("ask")]
    return [f"{entry.get('say', 'Ask first.')} ({place(entry)})" for entry in asking]
