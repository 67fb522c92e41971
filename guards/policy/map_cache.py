"""Caches the last map that compiled. It also applies while the map on disk is broken or tampered with."""

from __future__ import annotations

import json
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

_VERSION = 2
_COARSEST_CLOCK_SECONDS = 2


class CachedMap(NamedTuple):
    """A compiled map, and the ctime of each file and folder that it was made from."""

    policy: Policy
    data: Compiled
    made_for: tuple[str, str]  # the version of Guards, and the root
    ctimes: dict[str, int | None]  # None: the path did not exist
    branch: str = ""  # the default branch, if the map is that one's because this one is older than it
    refs_stamp: str = ""  # with `branch`: the state of git's refs
    is_racy: bool = False  # a source was saved too recently for its ctime to be trusted

    def is_fresh(self, tree: WorkTree) -> bool:
        if self.is_racy or self.made_for != (__version__, tree.root):
            return False
        return all(_ctime(path) == ctime for path, ctime in self.ctimes.items())


def _ctime(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None


def _path(tree: WorkTree) -> str:
    return tree.state + "/policy"


def load(tree: WorkTree) -> CachedMap | None:
    """Return the cached map. A damaged cache counts as none, and the next good map replaces it."""
    stored = files.read(_path(tree))
    return _parsed(stored) if stored else None


@lru_cache(maxsize=8)
def _parsed(stored: bytes) -> CachedMap | None:
    """Parse a cache file. The server remembers the result by the file's bytes, so it cannot be out of date."""
    with suppress(*state.CORRUPTION_ERRORS):
        return _from_json(json.loads(stored))
    return None


def _from_json(fields: dict[str, Any]) -> CachedMap | None:
    data = fields["data"]
    if fields["version"] != _VERSION or fields["digest"] != _digest(data):
        return None
    version, root = fields["made_for"]
    stored = {name: fields[name] for name in CachedMap._fields if name in fields}
    return CachedMap(policy_from(data), **stored)._replace(made_for=(version, root))


def _digest(data: Compiled) -> str:
    return files.digest(json.dumps(data).encode())


def compile_from_disk(tree: WorkTree) -> CachedMap:
    """Compile the map in the work tree. Raises BrokenMapError."""
    from guards.policy import compiler, sources  # YAML and pathspec are needed only when the map has changed

    source = sources.DiskSource()
    source.note(tree.common_dir + "/config")
    data = compiler.compiled(tree, source)
    ctimes = {path: stamp.ctime if stamp else None for path, stamp in source.stamps.items()}
    is_racy = any(map(_is_racy, filter(None, ctimes.values())))
    return CachedMap(policy_from(data), data, (__version__, tree.root), ctimes, is_racy=is_racy)


def compile_from_commit(tree: WorkTree, revision: str) -> CachedMap | None:
    """Compile a commit's map, or return None if it has none. Raises BrokenMapError."""
    from guards.policy import compiler

    data = compiler.at_commit(tree, revision)
    return CachedMap(policy_from(data), data, (__version__, tree.root), {tree.map_path: None}) if data else None


def _is_racy(ctime: int) -> bool:
    """Whether a file could be saved again without a new ctime, on a file system that keeps only whole seconds."""
    return ctime % 10**9 == 0 and time.time() - ctime / 1e9 < _COARSEST_CLOCK_SECONDS


def save(tree: WorkTree, copy: CachedMap | None) -> None:
    """Store the cache, or remove it for None. A git directory that is read-only or full only costs time."""
    with suppress(OSError):
        if copy is None:
            files.remove(_path(tree))
            return
        fields = {name: value for name, value in copy._asdict().items() if name != "policy"}
        state.write(_path(tree), json.dumps({"version": _VERSION, "digest": _digest(copy.data), **fields}).encode())
