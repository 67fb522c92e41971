"""Finds database migrations. A folder named `migrations` may also hold an ORM's code, or upgrade guides."""

from __future__ import annotations

import re

from guards.core.wildcards import escaped
from guards.install.starter.inventory import TEST_FOLDER, Inventory, as_folders, names_of

_FOLDER = re.compile(r"(?:^|[/_-])(?:[mM]igrations|db/migrat(?:e|ion)|alembic/versions)$")
# From its folder: 0001_initial.py, V1__users.sql, Version20240101.php, m20240101_users.rs, and Alembic's hashes.
_MIGRATION = re.compile(r"(?:^|/)(?:\d|[vV]\d|[A-Za-z]+[-_]?\d{3}|versions/)|\.sql$")
_DOC_SUFFIXES = (".md", ".mdx", ".rst", ".txt", ".adoc", ".html", ".png")
MAX_HELPER_FILES = 6


def patterns(inventory: Inventory) -> list[str]:
    """Return patterns for the migrations, without the indexes and helpers that a new one may have to change."""
    folders = []
    helpers = []
    for folder in filter(_FOLDER.search, inventory.folders):
        inside = [path for path in inventory.paths if path.startswith(folder + "/")]
        others = [path for path in inside if not _is_migration(folder, path)]
        is_mostly_code = len(others) > max(MAX_HELPER_FILES, len(inside) / 2)
        if others != inside and not is_mostly_code and not TEST_FOLDER.search(folder):
            folders.append(folder)
            helpers += others
    return [*as_folders(folders), *("!" + escaped(name) for name in names_of(helpers))]


def _is_migration(folder: str, path: str) -> bool:
    if path.endswith(_DOC_SUFFIXES):
        return False
    return folder.endswith("versions") or bool(_MIGRATION.search(path.removeprefix(folder)))
