"""Tells build artifacts and caches, which tools can make again, from ignored files that people keep, like `.env`."""

from __future__ import annotations

import os

from guards.core.policy import DESKTOP_FILES
from guards.core.wildcards import wildcard_match

MAX_ENTRIES = 2000  # nobody keeps more files than that by hand outside git

_FOLDERS = frozenset(
    "__pycache__ node_modules bower_components vendor .venv venv .tox .nox .eggs site-packages .mypy_cache "
    ".pytest_cache .ruff_cache .hypothesis .ipynb_checkpoints .cache cache .parcel-cache .turbo .next .nuxt "
    ".svelte-kit .angular .output .vite .yarn .pnpm-store .gradle .terraform .dart_tool .godot .import "
    ".astro .docusaurus .expo test-results playwright-report blob-report allure-results storybook-static "
    "build dist out target obj bin _build _site coverage htmlcov .nyc_output tmp temp logs Pods DerivedData "
    "Library Temp Logs Obj Build Builds Intermediate Binaries".split()
)
_FOLDER_ENDINGS = (".egg-info", ".dSYM", "_cache", "-cache")
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt")
_FILE_ENDINGS = tuple(
    ".pyc .pyo .pyd .o .obj .a .so .dylib .dll .exe .class .jar .wasm .map .tsbuildinfo .log .out .tmp .temp .cache "
    ".pid .swp .swo .rej .coverage .eslintcache .stylelintcache".split()
)
_BACKUP_ENDINGS = (".bak", ".orig", "~")
# What file systems and editors leave in any folder, whether or not git ignores it.
_JUNK_PREFIXES = ("._", ".#", ".fuse_hidden", ".nfs0")
_SWAP_ENDINGS = (".swp", ".swo", ".swx")
_SECRETS = (".env*", "*.env", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfvars", "id_rsa*")
_SECRETS_BY_WORD = ("*secret*", "*credential*")


def is_junk(path: str) -> bool:
    """Whether this is a file that a file manager, a file system or an editor leaves behind."""
    name = path.rpartition("/")[2]
    return (
        name in DESKTOP_FILES
        or name.startswith(_JUNK_PREFIXES)
        or (name.startswith(".") and name.endswith(_SWAP_ENDINGS))
    )


def is_artifact(name: str) -> bool:
    if name.endswith(_BACKUP_ENDINGS):
        return not is_secret(name)  # git holds no other copy of what `.env.bak` holds
    return name.endswith(_FILE_ENDINGS) or is_junk(name)


def is_secret(name: str) -> bool:
    return any(wildcard_match(pattern, name.lower()) for pattern in (*_SECRETS, *_SECRETS_BY_WORD))


def is_artifact_folder(folder: str) -> bool:
    """Whether an ignored folder, given by its absolute path, holds only artifacts."""
    return _has_artifact_name_or_marker(folder) or _walk(folder) is None


def _has_artifact_name_or_marker(folder: str) -> bool:
    name = os.path.basename(folder)
    if name in _FOLDERS or name.endswith(_FOLDER_ENDINGS):
        return True
    return _has_marker(folder)


def _has_marker(folder: str) -> bool:
    return any(os.path.exists(f"{folder}/{marker}") for marker in _MARKERS)


def is_marker(path: str) -> bool:
    """Whether a file marks its folder as one that a tool has made, and that is whole or nothing."""
    return os.path.basename(path) in _MARKERS


def user_files_at(root: str, ignored: str) -> list[str] | None:
    """Return the files at an ignored path that no tool has made, or None if it holds only artifacts."""
    if not ignored.endswith("/") and is_artifact(os.path.basename(ignored)):
        return None
    # Git lists the content of a folder that ignores itself, as ruff's and pytest's caches do.
    if (parent := os.path.dirname(ignored.rstrip("/"))) and _has_marker(f"{root}/{parent}"):
        return None
    if not ignored.endswith("/"):
        return [ignored]
    folder = f"{root}/{ignored[:-1]}"
    found = None if _has_artifact_name_or_marker(folder) else _walk(folder)
    return None if found is None else [full_path.removeprefix(root + "/") for full_path in found]


def _walk(top: str) -> list[str] | None:
    """Return the files below a folder, without artifacts and nested repositories, or None if it is too large."""
    found = []
    entries = 0
    for folder, folders, names in os.walk(top):
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES:
            return None
        if ".git" in folders or ".git" in names:
            folders.clear()
        else:
            found += [f"{folder}/{name}" for name in names if not is_artifact(name)]
    return found
