"""Finds the files on disk that `readers` restricts, and the secret values in them."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from guards.core import secret_values
from guards.core.entries import Severity
from guards.core.patterns import Patterns, any_file_in
from guards.core.secret_values import Secret
from guards.core.text import decode
from guards.system import files, state, trees
from guards.system.git import split_nul
from guards.tracking import grants
from guards.tracking.policy_lookup import GuardedRepo

MAX_READ_BYTES = 1 << 20
_MAX_FILES_IN_A_FOLDER = 5000
_MAX_SECRET_FILES = 200
_MAX_AGE_SECONDS = 30
_EXAMPLE_FILES = (".env.example", ".env.sample", ".env.template", ".env.dist")


class _RestrictedFiles(NamedTuple):
    secret_files: dict[str, bool]  # the restricted files that may hold secrets, and whether git ignores each
    is_complete: bool  # there is no other restricted file


def list_restricted(repo: GuardedRepo) -> dict[str, bool]:
    """Return each file that an entry with `readers` decides, and whether git ignores it."""
    # Where a role owns such files, it may have added one a moment ago.
    if not any(entry.roles for entry in repo.policy.read_restrictions):
        listing = _cached_listing(repo, _MAX_AGE_SECONDS)
        if listing.is_complete:
            return listing.secret_files
    return _list_with_git(repo)


def _list_with_git(repo: GuardedRepo) -> dict[str, bool]:
    git = repo.tree.git
    listed = dict.fromkeys(trees.list_files(git), False) | dict.fromkeys(trees.ignored(git), True)
    return {
        path: is_ignored
        for name, is_ignored in listed.items()
        for path in (_files_in(repo, name) if name.endswith("/") else [name])
        if repo.policy.read_restriction(path)
    }


def _files_in(repo: GuardedRepo, folder: str) -> Iterator[str]:
    """List a folder that git did not enter. Unless the map names it, only its top is listed: it may be node_modules."""
    policy = repo.policy
    key = policy.key(folder.rstrip("/"))
    is_named = policy.read_restriction(any_file_in(folder)) or any(
        entry.paths.leads_to(key) for entry in policy.read_restrictions
    )
    levels = islice(os.walk(f"{repo.root}/{folder}"), None if is_named else 1)
    paths = (os.path.join(directory, name) for directory, _, names in levels for name in names)
    return (path.removeprefix(repo.root + "/") for path in islice(paths, _MAX_FILES_IN_A_FOLDER))


def read_text(path: str) -> str:
    """Return the start of a regular file, or "". Some secret managers make `.env` a pipe, which must not be opened."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return decode(file.read(MAX_READ_BYTES))
    return ""


def is_granted(repo: GuardedRepo, path: str) -> bool:
    """Whether a person has opened the path with `guards allow` or `guards pause`."""
    return Patterns(grants.active(repo.tree), repo.policy.ignores_case).matches(path)


def is_withheld(repo: GuardedRepo, path: str, role: str) -> bool:
    """Whether a file's content must be kept from `role` where nobody can be asked."""
    entry = repo.policy.read_restriction(path)
    if entry is None or entry.others is Severity.WARN:
        return False
    return repo.policy.hides(path, role) and not is_granted(repo, path)


def secrets_in(text: str, repo: GuardedRepo, role: str, max_age: float = _MAX_AGE_SECONDS) -> dict[str, list[Secret]]:
    """Return the secrets in `text` that come from files which `role` may not read, by file.

    Git is asked for the list of such files if that is more than `max_age` seconds old. Their content is always fresh.
    """
    found = {}
    for path in _cached_listing(repo, max_age).secret_files:
        full = f"{repo.root}/{path}"
        present = [secret for secret in _secrets_of(full, files.stamp(full)) if secret.text in text]
        if present and is_withheld(repo, path, role):
            found[path] = [secret for secret in present if not _is_placeholder(repo, secret)]
    return {path: secrets for path, secrets in found.items() if secrets}


def _is_placeholder(repo: GuardedRepo, secret: Secret) -> bool:
    """Whether a value is plain words that the project's readable files hold too, such as `changethis`."""
    if not re.fullmatch(r"[A-Za-z_ -]+", secret.text):
        return False
    holders = repo.tree.git.run("grep", "--cached", "-lzF", "-f", "-", stdin=secret.text.encode()).out
    return not all(map(repo.policy.read_restriction, split_nul(holders)))


def _cached_listing(repo: GuardedRepo, max_age: float) -> _RestrictedFiles:
    cache_path = repo.tree.state + "/restricted-files.json"
    cache = state.read_tables(cache_path, "cache")["cache"]
    # A new `.env` at the root counts at once.
    key = [*repo.policy.map_digests, *_env_files_in(repo.root, files.stamp(repo.root))]
    if cache.get("key") != key or not 0 <= time.time() - cache["time"] <= max_age:
        found = _list_with_git(repo)
        env_files_first = sorted(found, key=lambda path: not secret_values.is_env_file(os.path.basename(path)))
        kept = [path for path in env_files_first if secret_values.may_hold_secrets(os.path.basename(path))]
        secret_files = {path: found[path] for path in kept[:_MAX_SECRET_FILES]}
        cache = {"key": key, "time": time.time(), "files": secret_files, "is_complete": secret_files == found}
        with suppress(OSError):
            state.write(cache_path, state.dumps({"cache": cache}))
    return _RestrictedFiles(cache["files"], cache["is_complete"])


@lru_cache(maxsize=16)
def _env_files_in(folder: str, stamp: files.FileStamp | None) -> list[str]:
    """List a folder's env files. `stamp` only keys the cache, which the resident server keeps between calls."""
    return sorted(filter(secret_values.is_env_file, os.listdir(folder)))


@lru_cache(maxsize=2 * _MAX_SECRET_FILES)
def _secrets_of(path: str, stamp: files.FileStamp | None) -> list[Secret]:
    """Return the secrets in a file. `stamp` only keys the cache. Secrets stay in memory, and are never stored."""
    folder, name = os.path.split(path)
    examples = [read_text(f"{folder}/{example}") for example in _EXAMPLE_FILES if example != name]
    public_values = {value for text in examples for value in secret_values.parse_env(text).values()}
    return secret_values.find_secrets(name, read_text(path), public_values)
