"""Finds private keys. Names are not enough: most `.pem` files are certificates, and Keynote uses `.key`."""

from __future__ import annotations

import os
import re

from guards.core.patterns import Patterns
from guards.install.starter.inventory import TEST_FOLDER, Inventory, anchored

_KEY_STORES = Patterns(["*.{p12,pfx,jks,keystore}", "!debug.keystore"])  # Android's debug key is public
_MAY_HOLD_A_KEY = Patterns(["*.{pem,key,p8,ppk,asc}", "id_*", "*_{rsa,dsa,ecdsa,ed25519}"])
_KEY_FOLDERS = Patterns(["{,.}{cert,certs,keys,secrets,ssh,ssl,tls}/"])
_EXAMPLES = Patterns(["{example,sample}{,s}/"])
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY|^PuTTY-User-Key-File")


def patterns(inventory: Inventory) -> list[str]:
    """Return patterns for the private keys, except those of tests and examples."""
    ignored = _ignored_files(inventory)
    keys = [path for path in [*inventory.paths, *ignored] if _is_key(inventory, path, path in ignored)]
    if "config/credentials.yml.enc" in inventory.paths:  # Rails keeps its key beside it, in the clones that have one
        keys.append("config/master.key")
    return anchored(path for path in keys if not TEST_FOLDER.search(path) and not _EXAMPLES.matches(path))


def _ignored_files(inventory: Inventory) -> set[str]:
    """Return the ignored files, and those directly inside an ignored folder that is named for keys."""
    paths = set(inventory.ignored)
    for folder in inventory.ignored:
        if folder.endswith("/") and _KEY_FOLDERS.matches(folder + "x"):
            _, _, names = next(os.walk(f"{inventory.git.root}/{folder}"), ("", [], []))
            paths.update(folder + name for name in names if name.isprintable())
    return {path for path in paths if not path.endswith("/")}


def _is_key(inventory: Inventory, path: str, is_ignored: bool) -> bool:
    if _KEY_STORES.matches(path) or (is_ignored and path.endswith(".key")):
        return True
    may_hold_one = _MAY_HOLD_A_KEY.matches(path) or (is_ignored and path.endswith(".json"))  # a service account
    return may_hold_one and bool(_PRIVATE_KEY.search(inventory.text(path)))
