"""Gives changes the texts that `forbid` and `tests` read."""

from __future__ import annotations

from guards.core.decision import Change, agents_of, needs_texts
from guards.core.policy import Policy
from guards.core.text import decode
from guards.system import git, trees


def attach(root: str, policy: Policy, changes: list[Change], entries: dict[str, tuple[str, str]]) -> None:
    wanted = [change for change in changes if needs_texts(policy, change.path)]
    if not any(agents_of(change, "") for change in wanted):
        return
    names = [trees.object_of(entry) for change in wanted for entry in entries[change.path] if entry.startswith("10")]
    blobs = git.blobs(root, list(dict.fromkeys(names)))
    for change in wanted:
        before, after = (decode(blobs.get(trees.object_of(entry), b"")) for entry in entries[change.path])
        change.texts = before, after
