"""The journal of turns, brought up to date for a command."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple

from guards.core import roles
from guards.core.errors import GuardsError
from guards.system import files, worktree
from guards.tracking.journal import authorship, log, status, turns
from guards.tracking.journal.look import look
from guards.tracking.journal.store import Journal
from guards.tracking.journal.turns import Turn
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache


class History(NamedTuple):
    turns: list[Turn]  # those that changed something, the one with the latest change first
    troubles: list[str]


def guarded_at(maps: PolicyCache, journal: Journal) -> GuardedRepo | None:
    """None if the journal's work tree is gone."""
    tree = worktree.at(journal.root, maps.invocation)
    return maps.of_tree(tree) if tree else None


def history(maps: PolicyCache, home: GuardedRepo) -> History:
    """Of the whole clone, with what running turns have done so far."""
    journal = Journal(home.tree)
    troubles = []
    for folder in journal.own_folders():
        try:
            troubles += _catch_up(maps, journal.of(os.fsdecode(files.read(folder + "/name") or b"")))
        except (OSError, GuardsError) as error:
            troubles.append(f"the latest changes may be missing: {error}")
    listing = turns.listing(journal)
    troubles += [f"{path} is damaged, so that turn is left out" for path in listing.damaged]
    return History([turn for turn in listing.turns if turn.edits() or turn.stashes], troubles)


def _catch_up(maps: PolicyCache, journal: Journal) -> list[str]:
    guarded = guarded_at(maps, journal)
    if guarded is None and not log.read(journal):
        return []
    with journal.locked():
        return look(journal, guarded)


def writers_of_uncommitted(guarded: GuardedRepo) -> dict[str, list[str]]:
    """By path. Call it before a scan, which may leave the ledger as if an agent had been here."""
    journal = Journal(guarded.tree)
    if not journal.exists():
        with suppress(OSError):  # as in a sandbox
            log.begin(journal)
    paths = sorted(status.of(guarded.tree.git).uncommitted)
    authors = authorship.at_present(journal, paths)
    ledger = Ledger(guarded.tree)
    found = {}
    for path in paths:
        writers = list(dict.fromkeys(author.role for author in authors.of(path)))
        if roles.UNKNOWN in writers and ledger.writers.get(path):  # it is older than the journal
            writers = ledger.writers[path]
        found[path] = writers
    return found
