"""The last map that compiled. It is the hook's cache, and applies while the map on disk is broken or tampered with."""

from __future__ import annotations

import json
import marshal
import os
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from guards import __version__
from guards.core.policy import Policy
from guards.policy.building import Compiled, policy_from
from guards.system import files, state
from guards.system.worktree import WorkTree

_VERSION = 2  # version 1 was in marshal's format
_ABSENT = 0
_UNSURE = -1
_COARSEST_CLOCK = 2  # seconds


class CachedMap(NamedTuple):
    """A compiled map, and the ctime of each file and folder that it was made from."""

    policy: Policy
    data: Compiled
    made_for: tuple[str, str]  # the version of Guards, and the root
    ctimes: dict[str, int]
    branch: str = ""  # the default branch, if the map is that one's because this one is older than it
    refs_stamp: str = ""  # with `branch`: where git stood

    def is_fresh(self, tree: WorkTree) -> bool:
        if self.made_for != (__version__, tree.root):
            return False
        return all(_ctime(path) == ctime for path, ctime in self.ctimes.items())


def _ctime(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return _ABSENT


def _path(tree: WorkTree) -> str:
    return tree.state + "/policy"


def load(tree: WorkTree) -> CachedMap | None:
    """A damaged copy counts as none, and the next good map replaces it."""
    stored = files.read(_path(tree))
    return _parsed(stored) if stored else None


@lru_cache(maxsize=8)
def _parsed(stored: bytes) -> CachedMap | None:
    """The server remembers the result by the file's bytes, so it cannot be out of date."""
    with suppress(*state.CORRUPTION_ERRORS):
        return _from_json(json.loads(stored))
    with suppress(*state.CORRUPTION_ERRORS):
        return _from_version_1(marshal.loads(stored))
    return None


def _from_json(fields: dict[str, Any]) -> CachedMap | None:
    data = fields["data"]
    if fields["version"] != _VERSION or fields["digest"] != _digest(data):
        return None
    version, root = fields["made_for"]
    ctimes = dict(fields["ctimes"])
    return CachedMap(policy_from(data), data, (version, root), ctimes, fields["branch"], fields["refs_stamp"])


def _digest(data: Compiled) -> str:
    return files.digest(json.dumps(data).encode())


def _from_version_1(fields: dict[str, Any]) -> CachedMap:
    own = {kind: [pattern for _, pattern in prepared] for kind, prepared in fields["data"]["own"].items()}
    data = {**fields["data"], "own": own, "places": {"admins": fields["data"]["admins_place"]}}
    return CachedMap(policy_from(data), data, made_for=("", ""), ctimes={})


def compile_from_disk(tree: WorkTree) -> CachedMap:
    """Raises BrokenMapError."""
    from guards.policy import compiler, sources  # YAML and pathspec are needed only when the map has changed

    source = sources.DiskSource()
    source.note(tree.common_dir + "/config")
    data = compiler.compiled(tree, source)
    ctimes = {path: _trusted(stamp) for path, stamp in source.stamps.items()}
    return CachedMap(policy_from(data), data, (__version__, tree.root), ctimes)


def compile_from_commit(tree: WorkTree, revision: str) -> CachedMap | None:
    """None if the commit holds no map. Raises BrokenMapError."""
    from guards.policy import compiler

    data = compiler.at_commit(tree, revision)
    return CachedMap(policy_from(data), data, (__version__, tree.root), {tree.map_path: _ABSENT}) if data else None


def _trusted(stamp: files.FileStamp | None) -> int:
    """A second save within one tick of a coarse clock would leave ctime as it is."""
    if stamp is None:
        return _ABSENT
    is_coarse = stamp.ctime % 10**9 == 0
    return _UNSURE if is_coarse and time.time() - stamp.ctime / 1e9 < _COARSEST_CLOCK else stamp.ctime


def save(tree: WorkTree, copy: CachedMap | None) -> None:
    """A git directory that is read-only or full only costs time."""
    with suppress(OSError):
        if copy is None:
            files.remove(_path(tree))
            return
        fields = {name: value for name, value in copy._asdict().items() if name != "policy"}
        state.write(_path(tree), json.dumps({"version": _VERSION, "digest": _digest(copy.data), **fields}).encode())
