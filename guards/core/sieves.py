"""Reads the "sieve" in trailers that Guards 0.2 wrote, such as `Changed-By: coder /src/ (10 files, sieve yZJJ5J)`.

A sieve selects some of a folder's files. It is a binary tree over a hash of the path, in preorder and base64, in which
each leaf holds only members or only other files.
"""

from __future__ import annotations

import base64
import hashlib
from functools import lru_cache

_BRANCH = "1"
_MEMBER_LEAF = "01"  # a leaf of other files is "00"
_HINT_BITS = 6
_PATH_BITS = 128
_KEY_BITS = 3 * _HINT_BITS + _PATH_BITS


def selects(sieve: str, folder: str, path: str) -> bool:
    """Return whether the sieve of `folder` selects `path`. A damaged sieve selects nothing."""
    key = _key(folder, path)
    prefixes = _member_prefixes(sieve)
    return any(key[:length] in prefixes for length in range(len(key) + 1))


@lru_cache(maxsize=16)
def _member_prefixes(sieve: str) -> frozenset[str]:
    tree = _decode(sieve)
    members = set()
    pending = [""]
    position = 0
    while pending:
        prefix = pending.pop()
        if position >= len(tree) or len(prefix) > _KEY_BITS:
            return frozenset()
        if tree.startswith(_BRANCH, position):
            pending += [prefix + "1", prefix + "0"]
            position += len(_BRANCH)
            continue
        if tree.startswith(_MEMBER_LEAF, position):
            members.add(prefix)
        position += len(_MEMBER_LEAF)
    return frozenset(members)


def _key(folder: str, path: str) -> str:
    """Hash the file's extension, its first two subfolders and its whole path into a string of bits."""
    *folders, name = f"/{path}".removeprefix(folder).split("/")
    hints = [name.partition(".")[2], *[*folders, "", ""][:2]]
    return "".join(_hash_bits(hint, _HINT_BITS) for hint in hints) + _hash_bits(path, _PATH_BITS)


def _hash_bits(text: str, count: int) -> str:
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    return f"{int.from_bytes(digest):0256b}"[:count]


def _decode(sieve: str) -> str:
    try:
        data = base64.urlsafe_b64decode(sieve + "==")
    except ValueError:
        return ""
    return "".join(f"{byte:08b}" for byte in data)
