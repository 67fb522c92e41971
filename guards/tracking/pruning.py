"""Keeps the edit log and the content store within their age and size."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator

from guards.system import files, state
from guards.system.git import join_fields
from guards.tracking import stashes, turns
from guards.tracking.disk.snapshot import GUARDED_FILES, OTHER_FILES
from guards.tracking.edit_log import todays_file
from guards.tracking.edits import Cause, Edit, FileVersion, chain_of, condensed
from guards.tracking.store import MEGABYTE, ContentStore, GitWithObjects
from guards.tracking.tracker import Tracker
from guards.tracking.turns import Turn

DAY = 24 * 3600
MAX_AGE_SECONDS = 30 * DAY  # docs/undo.md states these two
MAX_TURNS_BYTES = 500 * MEGABYTE
MAX_LOOSE_OBJECTS = 300
MAX_PACKS = 10
HEADROOM = 0.8  # so that a full store is not packed again after every turn

Contents = dict[str, str]  # ids, each with a path, by which git finds similar contents


def prune(tracker: Tracker) -> None:
    """Drop the turns that are too old or do not fit, and pack the contents that are still needed."""
    tracker.save()
    store = tracker.store
    state.make_folder(store.folder + "/pack")
    loose = _loose_objects(store)
    size = sum(entry.stat().st_size for entry in [*loose.values(), *_pack_files(store)])
    old = _old_files(tracker)
    is_full = size > max(MAX_TURNS_BYTES, tracker.pruned_size / HEADROOM)
    if not (old or is_full or len(loose) > MAX_LOOSE_OBJECTS):
        return
    _remove_log_files(tracker, old)
    kept = turns.list_turns(tracker.log).turns
    in_use = _contents(_versions_in_use(tracker))
    live = in_use | _contents_of(kept)
    if old or is_full or len(_pack_files(store)) > 2 * MAX_PACKS:  # a pack is two files
        tracker.pruned_size = _pack(store, live, replaces=[*_pack_files(store), *loose.values()])
    else:
        _pack(store, {name: path for name, path in live.items() if name in loose}, replaces=list(loose.values()))
    if is_full and (excess := _oldest_over_the_limit(store, kept, in_use, tracker.pruned_size)):
        _remove_log_files(tracker, [turn.id for turn in excess])
        live = _contents(_versions_in_use(tracker)) | _contents_of(kept[: -len(excess)])
        tracker.pruned_size = _pack(store, live, replaces=_pack_files(store))


def _loose_objects(store: ContentStore) -> dict[str, os.DirEntry[str]]:
    folders = [name for name in os.listdir(store.folder) if len(name) == 2]
    return {name + entry.name: entry for name in folders for entry in list(os.scandir(f"{store.folder}/{name}"))}


def _pack_files(store: ContentStore) -> list[os.DirEntry[str]]:
    return list(os.scandir(store.folder + "/pack"))


def _old_files(tracker: Tracker) -> list[str]:
    """Return the expired log files, once the oldest is a day overdue: each removal repacks the whole store."""
    ages = {name: time.time() - os.stat(tracker.log.turn_file(name)).st_mtime for name in tracker.log.turn_names()}
    if max(ages.values(), default=0) < MAX_AGE_SECONDS + DAY:
        return []
    return [name for name, age in ages.items() if age > MAX_AGE_SECONDS and name != todays_file()]


def _oldest_over_the_limit(store: ContentStore, newest_first: list[Turn], in_use: Contents, size: int) -> list[Turn]:
    """Return the turns that do not fit. Contents that are needed anyway do not count, and the newest turn stays."""
    sizes = {name: info.size for name, info in store.git().object_info(in_use | _contents_of(newest_first)).items()}
    compression = size / max(1, sum(sizes.values()))
    counted = set(in_use)
    weights = []
    for turn in newest_first:
        new = _contents_of([turn]).keys() - counted
        counted |= new
        weights.append(compression * sum(sizes.get(name, 0) for name in new))
    if sum(weights) <= MAX_TURNS_BYTES:
        return []
    fitting = max(count for count in range(len(weights) + 1) if sum(weights[:count]) <= HEADROOM * MAX_TURNS_BYTES)
    return newest_first[max(1, fitting) :]


def _remove_log_files(tracker: Tracker, names: list[str]) -> None:
    """Remove log files, after logging again the edits in them that are still uncommitted or stashed."""
    if not names:
        return
    log = tracker.log
    records = [fields for name in names for fields in state.read_json_lines(log.turn_file(name))]
    ids = {fields.get("id") for fields in records}
    git = tracker.tree.git
    stashed = {path for each in stashes.StashReader(git).read(stashes.list_stashes(git)).values() for path in each.work}
    trees = {tree.name for tree in [tracker.tree, *tracker.tree.siblings()]}
    for path in {fields["path"] for fields in records if "path" in fields}:
        edits = list(log.edits_in_clone(path))
        for tree in {edit.tree for edit in edits if edit.tree in trees or path in stashed}:
            if summary := _summary([edit for edit in edits if edit.tree == tree], ids, is_stashed=path in stashed):
                log.add(summary)
    log.save()
    for name in names:
        files.remove(log.turn_file(name))
    log.rebuild_index()


def _summary(newest_first: list[Edit], forgotten: set[object], is_stashed: bool) -> Edit | None:
    """Return one edit that carries the chain up to the newest forgotten one, if anything still needs that."""
    needed = {edit.id for edit in chain_of(newest_first)}
    for position, edit in enumerate(newest_first):
        chain = chain_of(newest_first[position:]) if edit.id in forgotten else []
        if chain and (is_stashed or chain[-1].id in needed):
            return edit._replace(cause=Cause.GIT, turn="", carries=condensed(chain), id=edit.id + "+")
    return None


def _versions_in_use(tracker: Tracker) -> Iterator[tuple[str, FileVersion | None]]:
    """Yield what the work trees' snapshots, open calls and uncommitted guarded files need."""
    for each in [tracker, *map(Tracker, tracker.tree.siblings())]:
        guarded_files = each.snapshot(GUARDED_FILES).files
        for records in (guarded_files, each.snapshot(OTHER_FILES).files, each.named):
            yield from ((path, record.version) for path, record in records.items())
        for stash in (stash for call in each.calls.values() for stash in call.stashes.values()):
            yield from stash.files.items()
        for edit in (edit for path in {*guarded_files, *each.flagged} for edit in each.log.chain(path)):
            yield from ((edit.path, edit.before), (edit.path, edit.after))


def _contents(versions: Iterable[tuple[str, FileVersion | None]]) -> Contents:
    return {each.content_id: path.replace("\n", " ") for path, each in versions if each and not each.is_unread}


def _contents_of(some: list[Turn]) -> Contents:
    return _contents(each for turn in some for each in turn.contents())


def _pack(store: ContentStore, wanted: Contents, replaces: list[os.DirEntry[str]]) -> int:
    """Pack those of the contents that the store itself has, remove the replaced files, and return the packs' size."""
    git = GitWithObjects(store.tree, store.folder)
    rows = join_fields((f"{name} {wanted[name]}" for name in store.own_objects(wanted)), "\n")
    options = ("--quiet", "--non-empty", "--delta-base-offset", "--window-memory=32m", "--threads=1")
    settings = ("-c", "core.bigFileThreshold=2m", "-c", "pack.compression=1")  # a hook is waiting
    made = git.text(*settings, "pack-objects", *options, store.folder + "/pack/pack", stdin=rows).split()
    for entry in replaces:
        if not any(name in entry.name for name in made):
            files.remove(entry.path)
    for entry in _pack_files(store):
        os.chmod(entry.path, state.mode_for(entry.path))
    return sum(entry.stat().st_size for entry in _pack_files(store))
