"""How a repository's formatter wants a new JSON file indented."""

from __future__ import annotations

import re
from pathlib import Path

from guards.system.hook_scripts import read_script

DEFAULT = "  "
_FORMATTED_SAMPLES = ("tsconfig.json", "biome.json", "deno.json", "composer.json")  # package.json is npm's own
_FOR_JSON = re.compile(r"(?ms)^\[(?:\*|[^\]\n]*\bjson\b[^\]\n]*)\]\s*$(.*?)(?=^\[|\Z)")  # sections of .editorconfig


def indent_in(root: Path) -> str:
    prettier = "".join(map(read_script, [*root.glob(".prettierrc*"), *root.glob("prettier.config.*")]))
    prettier = prettier.partition("overrides")[0] + read_script(root / "package.json").partition('"prettier": {')[2]
    editors = "".join(_FOR_JSON.findall(read_script(root / ".editorconfig")))
    tabs = _last("useTabs", prettier) or _last("indent_style", editors)
    width = _last("tabWidth", prettier) or _last("indent_size", editors)
    if tabs in ("true", "tab"):
        return "\t"
    if width in tuple("12345678"):
        return " " * int(width)
    return indent_of("".join(read_script(root / name) for name in _FORMATTED_SAMPLES)) or DEFAULT


def indent_of(text: str) -> str:
    """That of a JSON text's first indented key, or ""."""
    found = re.search(r'(?m)^([ \t]+)"', text)
    return found[1] if found else ""


def _last(key: str, settings: str) -> str:
    values: list[str] = re.findall(rf"""\b{key}["']?\s*[:=]\s*(\w+)""", settings)
    return values[-1] if values else ""
