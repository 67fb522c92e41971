"""Finds the recursive deletions that no map allows: of the home folder, a system folder or the repository."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable

from guards.shell.disk import SAMPLE_FILES
from guards.shell.effects import Effects, TreeRemoval
from guards.system.files import parents

_SYSTEM_FOLDERS = (
    "/bin /boot /dev /etc /home /lib /lib32 /lib64 /media /mnt /opt /proc /root /run /sbin /snap /srv /sys /usr /var "
    "/usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/sbin /usr/share /usr/local /usr/local/bin "
    "/usr/local/lib /var/lib /nix/store /opt/homebrew /Applications /Library /System /System/Library /Users /Volumes"
).split()
_DISPOSABLE_CONTENT = ("/tmp", "/var/tmp", "/var/log")  # system folders that may be emptied
# Removing all the subfolders of a folder by name counts as emptying it, if there are this many.
MIN_NAMED_SUBFOLDERS = 3


def find(
    effects: Effects, analyse_sampled: Callable[[list[str]], Effects], home: str, work_tree: str, git_dir: str
) -> tuple[str, str] | None:
    """Return the first deleted folder that is vital, with a description of it.

    `analyse_sampled` analyses the command again, with sample files in place of the content of the given folders.
    """
    vital = {
        **dict.fromkeys(_SYSTEM_FOLDERS, "a system folder"),
        **dict.fromkeys(_with_parents(home), "a folder that holds the home folder"),
        home: "the home folder",
        "/": "the root of the file system",
    }
    whole_only = {
        **dict.fromkeys([*_with_parents(work_tree), *_with_parents(git_dir)], "a folder that holds the repository"),
        **dict.fromkeys(_DISPOSABLE_CONTENT, "a system folder"),
    }
    if_emptied = _by_identity(vital)
    if_removed = _by_identity(whole_only) | if_emptied
    listed = sorted(folder for folder in effects.listed_folders if _identity(folder + "/.") in if_emptied)
    swept = _swept_folders(listed, analyse_sampled(listed)) if listed else []
    for removal in [*swept, *_emptied_by_name(effects.tree_removals), *effects.tree_removals]:
        if description := (if_emptied if removal.keeps_folder else if_removed).get(_identity(removal.path)):
            return removal.path, description
    return None


def _with_parents(folder: str) -> list[str]:
    return [each for path in (folder, os.path.realpath(folder)) for each in (path, *parents(path)) if folder and each]


def _by_identity(descriptions: dict[str, str]) -> dict[object, str]:
    """Key each folder by its identity. One that is a symlink, as /bin often is, also stands for its target."""
    return {
        _identity(path): description
        for folder, description in descriptions.items()
        if folder
        for path in (folder, os.path.realpath(folder))
    }


def _identity(path: str) -> object:
    """Return a value that is the same for all names of a folder, also on a file system that ignores case."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return path
    return status.st_dev, status.st_ino


def _swept_folders(folders: list[str], sampled: Effects) -> list[TreeRemoval]:
    """Find the folders that lose all their sample files, as with `rm -rf ~/*` or `find ~ -type f | xargs rm`.

    The real files cannot show that: there are too many to follow through a pipeline or a loop.
    """
    lost = {path for loss in sampled.losses for path in loss.paths}
    swept = []
    for folder in folders:
        ways = [[os.path.join(folder, each) for each in (name, *parents(name))] for name in SAMPLE_FILES]
        if all(lost.intersection(way) for way in ways):
            swept.append(TreeRemoval(os.path.realpath(folder), keeps_folder=True))
    return swept


def _emptied_by_name(removals: list[TreeRemoval]) -> list[TreeRemoval]:
    """Find the folders of which every visible subfolder is removed."""
    by_parent: dict[str, set[str]] = defaultdict(set)
    for removal in removals:
        if not removal.keeps_folder:
            by_parent[os.path.dirname(removal.path)].add(removal.path)
    emptied = []
    for folder, removed in by_parent.items():
        subfolders = _visible_subfolders(folder) if len(removed) >= MIN_NAMED_SUBFOLDERS else set()
        if len(subfolders) >= MIN_NAMED_SUBFOLDERS and subfolders <= removed:
            emptied.append(TreeRemoval(os.path.realpath(folder), keeps_folder=True))
    return emptied


def _visible_subfolders(folder: str) -> set[str]:
    try:
        with os.scandir(folder) as entries:
            return {entry.path for entry in entries if entry.is_dir() and not entry.name.startswith(".")}
    except (OSError, ValueError):
        return set()
