from __future__ import annotations

import time
from collections import Counter
from typing import Any

import click

from guards.cli.common import Duration, clock, current_tree, json_option, print_json, say
from guards.core.text import escape_controls
from guards.tracking import decision_log


@click.command("log")
@click.option(
    "--since", "seconds", type=Duration(), default="7d", show_default=True, help="How far back, such as 12h or 30d."
)
@click.option("--role", help="Only this role's entries.")
@click.option("--refused", is_flag=True, help="Only refusals.")
@json_option
def command(seconds: float, role: str | None, refused: bool, as_json: bool) -> int:
    """Show what was refused, asked, breached and allowed: for whom, and by which line."""
    entries = [
        entry
        for entry in decision_log.entries(current_tree())
        if entry["time"] >= time.time() - seconds
        and role in (None, entry["role"])
        and (entry["event"] == "refused" or not refused)
    ]
    if as_json:
        print_json({"entries": entries})
        return 0
    for entry in entries:
        say(escape_controls(_line(entry)))
    counts = Counter(
        (entry.get("place") or "no line", entry["role"]) for entry in entries if entry["event"] == "refused"
    )
    say("\nRefusals by line and role:" if counts else "No refusals in that time.")
    for (place, who), count in counts.most_common():
        say(f"{count:>5}  {place}  {who}")
    return 0


def _line(entry: dict[str, Any]) -> str:
    until = f"until {clock(entry['until'])}" if entry.get("until") else ""
    facts = (entry["path"], entry.get("place"), until, entry.get("what", "")[:80], entry.get("why"))
    return f"{clock(entry['time'])}  {entry['event']:<9}{entry['role']}  " + "  ".join(filter(None, facts))
