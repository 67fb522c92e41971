"""Finds env files, and tells those with one machine's secrets from the settings that a team keeps in git."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from guards.core.wildcards import escaped
from guards.install.starter.inventory import SAMPLE_FOLDERS, Inventory, anchored, names_of
from guards.system import trees
from guards.tracking.disk import artifacts

_DOTENV = re.compile(r"\.env(?:\..+)?")
_OTHER_ENV_FILE = re.compile(r".+\.env|\.envrc|\.dev\.vars|\.env[-_].+|\.flaskenv|\.secrets")
_ENV_FOLDERS = (".envs", ".secrets")  # any ignored file in one counts
_EXAMPLE_WORDS = ("example", "sample", "template", "dist")
_RARER_EXAMPLE_WORDS = ("default", "schema", "tpl", "tmpl", "j2")
_PROJECT_FILES = ("package.json", "pyproject.toml", "go.mod", "Gemfile", "composer.json", "{docker-,}compose.y*ml")
# A value under a name such as API_TOKEN, or a password in an address.
_SECRET = re.compile(
    r"(?im)^[^#=\n]*(?:secret|token|passw|credential|private|(?:key|pass|pwd|dsn|auth)(?![a-z]))[^=\n]*=[ \"']*[^\s\"']"
    r"|://[^\s/@]*:[^\s/@]+@"
)


class EnvFiles(NamedTuple):
    """Patterns. A file that the team edits in git, and that shows no secret, is under neither."""

    private: list[str]  # untracked, or committed once with a secret, probably by mistake
    committed: list[str]  # edited in git despite a secret, or committed once without one


def find(inventory: Inventory) -> EnvFiles:
    """Sort the env files by how they are to be guarded."""
    ignored = [path for top in inventory.ignored for path in artifacts.user_files_at(inventory.git.root, top) or [top]]
    paths = [*inventory.paths, *filter(str.isprintable, ignored)]
    dotenvs = _named(_DOTENV, paths)
    names = " ".join(names_of(dotenvs))
    words = [*_EXAMPLE_WORDS, *(word for word in _RARER_EXAMPLE_WORDS if f".{word}" in names)]
    others = _without_examples(_named(_OTHER_ENV_FILE, paths), words)

    tracked = trees.tracked_among(inventory.git, {*_without_examples(dotenvs, words), *others})
    edited = _edited_in_history(inventory, tracked)
    with_secret = {path for path in tracked if _SECRET.search(inventory.text(path))}
    readable = edited | (tracked - with_secret)
    free = edited - with_secret
    private = [
        *_dotenv_patterns(inventory, dotenvs),
        *anchored(set(others) - readable),
        *(f"/{escaped(top)}" for top in inventory.ignored if not set(_ENV_FOLDERS).isdisjoint(top.split("/")[:-1])),
        f"!.env*.{{{','.join(words)}}}*",
        "!.env/",  # a folder of that name is a virtual environment
        *_sample_exceptions(inventory),
        *(f"!/{escaped(path)}" for path in sorted(readable)),
    ]
    return EnvFiles(private, [f"/{escaped(path)}" for path in sorted(readable - free)])


def _named(name: re.Pattern[str], paths: list[str]) -> list[str]:
    return [path for path in paths if name.fullmatch(posixpath.basename(path))]


def _without_examples(paths: list[str], words: list[str]) -> list[str]:
    return [path for path in paths if not re.search("|".join(words), posixpath.basename(path))]


def _dotenv_patterns(inventory: Inventory, dotenvs: list[str]) -> list[str]:
    """Cover `.env` files that do not exist yet too: everywhere, or in a large tree in each project's folder."""
    if inventory.is_small:
        return [".env", ".env.*"]
    folders = {"", *map(posixpath.dirname, [*dotenvs, *inventory.matching(*_PROJECT_FILES)])}
    return [each + "{,.*}" for each in anchored(posixpath.join(folder, ".env") for folder in folders)]


def _sample_exceptions(inventory: Inventory) -> list[str]:
    """Return exceptions for the folders whose env files are the input of tests."""
    folders = {name for path in _named(_DOTENV, inventory.all_paths) for name in path.split("/")}
    return [f"!{name}/" for name in SAMPLE_FOLDERS if name in folders]


def _edited_in_history(inventory: Inventory, tracked: set[str]) -> set[str]:
    """Return the paths that a commit has modified, as opposed to added."""
    if not tracked or not inventory.git.commit_id("HEAD"):
        return set()
    options = ("--format=", "--name-only", "-z", "--diff-filter=M", "--no-show-signature")
    changed = inventory.git.names("--literal-pathspecs", "log", *options, "HEAD", "--", *sorted(tracked))
    return tracked.intersection(changed)
