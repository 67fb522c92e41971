"""Keeps the journal within its age and size. Hold the journal's lock."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress

from guards.system import files, state
from guards.system.git import join_fields
from guards.tracking.journal import limits, log, snapshot, turns
from guards.tracking.journal.objects import Objects
from guards.tracking.journal.store import Journal
from guards.tracking.journal.turns import Turn
from guards.tracking.journal.versions import Version

_MOST_LOOSE = 300
_MOST_PACKS = 10
_HEADROOM = 0.8  # so that a full journal is not packed again after every turn
_A_DAY = 24 * 3600

Named = dict[str, str]  # ids, each with a path, by which git finds similar contents


def tidy(journal: Journal) -> None:
    objects = journal.objects
    state.make_folder(objects.folder + "/pack")
    loose = objects.loose()
    size = sum(entry.stat().st_size for entry in [*loose.values(), *_packs(objects)])
    is_old = _forget_old_turns(journal)
    is_full = size > limits.LARGEST_JOURNAL
    if not (is_old or is_full or len(loose) > _MOST_LOOSE):
        return
    _forget_old_trees(journal)
    kept = turns.listing(journal).turns
    if is_full:
        kept = _without_the_oldest(journal, kept, share=_HEADROOM * limits.LARGEST_JOURNAL / size)
    live = _named([*(each for turn in kept for each in turn.versions()), *_awaiting_a_turn(journal)])
    if is_old or is_full or len(_packs(objects)) > 2 * _MOST_PACKS:  # a pack is two files
        _pack(objects, live, replaces=_packs(objects))
    else:
        _pack(objects, {name: path for name, path in live.items() if name in loose}, replaces=[])
    for entry in loose.values():
        files.remove(entry.path)


def _packs(objects: Objects) -> list[os.DirEntry[str]]:
    with os.scandir(objects.folder + "/pack") as listing:
        return list(listing)


def _forget_old_turns(journal: Journal) -> bool:
    """Returns whether it has. It waits a day for more of them, as the store is then packed anew."""
    ages = {}
    with suppress(FileNotFoundError), os.scandir(turns.folder(journal)) as listing:
        ages = {entry.path: time.time() - entry.stat().st_mtime for entry in listing}
    if max(ages.values(), default=0) < limits.KEPT_FOR + _A_DAY:
        return False
    for path, age in ages.items():
        if age > limits.KEPT_FOR:
            files.remove(path)
    return True


def _forget_old_trees(journal: Journal) -> None:
    for folder in journal.own_folders():
        if folder != journal.own_folder and time.time() - os.stat(folder).st_mtime > limits.KEPT_FOR:
            shutil.rmtree(folder, ignore_errors=True)


def _without_the_oldest(journal: Journal, newest_first: list[Turn], share: float) -> list[Turn]:
    """Keeps that share of the contents, and always the newest turn."""
    seen: set[str] = set()
    weights = []
    for turn in newest_first:
        new = {version.id: version.size for _, version in turn.versions() if version.id and version.id not in seen}
        seen |= new.keys()
        weights.append(sum(new.values()))
    room = sum(weights) * share
    kept: list[Turn] = []
    for turn, weight in zip(newest_first, weights, strict=True):
        room -= weight
        if room >= 0 or not kept:
            kept.append(turn)
        else:
            files.remove(turns.path_of(journal, turn.id))
    return kept


def _awaiting_a_turn(journal: Journal) -> list[tuple[str, Version]]:
    """What the snapshots and the logs of all work trees hold."""
    found: list[tuple[str, Version]] = []
    for folder in journal.own_folders():
        records = log.records(files.read(log.path_in(folder)) or b"")
        dropped = [stash for record in records for stash in record.stashes.values()]
        with suppress(state.DamagedError):
            last = snapshot.load(folder)
            found += last.files.items()
            dropped += [stash for call in last.calls for stash in call.stashes.values()]
        found += [each for record in records for each in record.seen.items()]
        found += [each for stash in dropped for each in stash.files.items()]
    return found


def _named(versions: list[tuple[str, Version]]) -> Named:
    return {version.id: path.replace("\n", " ") for path, version in versions if version.id}


def _pack(objects: Objects, wanted: Named, replaces: list[os.DirEntry[str]]) -> None:
    git = objects.git()
    answers = git.text("cat-file", "--batch-check=%(objectname)", stdin=join_fields(wanted, "\n")).splitlines()
    rows = join_fields((f"{name} {wanted[name]}" for name in answers if name in wanted), "\n")
    options = ("--quiet", "--non-empty", "--delta-base-offset", "--window-memory=32m", "--threads=1")
    settings = ("-c", "core.bigFileThreshold=2m", "-c", "pack.compression=1")  # a hook is waiting
    made = git.text(*settings, "pack-objects", *options, objects.folder + "/pack/pack", stdin=rows).split()
    for entry in replaces:
        if not any(name in entry.name for name in made):
            files.remove(entry.path)
