"""Finds a repository's tests. Without `may_weaken` no scan looks for them, so unanchored patterns cost nothing."""

from __future__ import annotations

from guards.core.patterns import Patterns
from guards.install.starter.inventory import Inventory

_CODE = "*.{py,js,jsx,mjs,cjs,ts,tsx,mts,cts,go,rs,rb,php,java,kt,scala,cs,swift,dart,ex,exs,c,cc,cpp,lua,gd,sh,bats}"
_FOLDERS = ("tests", "test", "Tests", "__tests__", "spec", "e2e", "cypress", "androidTest", "*.Tests", "*.Test")
_SCRIPT_SUFFIXES = ("ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts")
# Each form of a test file's name, with the suffixes that it is used with.
_NAMES = {
    "*.test": _SCRIPT_SUFFIXES,
    "*.spec": _SCRIPT_SUFFIXES,
    "*.cy": _SCRIPT_SUFFIXES,
    "*.e2e-spec": _SCRIPT_SUFFIXES,
    "test_*": ("py",),
    "tests": ("py",),
    "*_test": ("go", "py", "rb", "dart", "exs", "c", "cc", "cpp", "ts", "js"),
    "*_spec": ("rb", "lua"),
    "*Test": ("java", "kt", "cs", "php", "scala"),
    "*Tests": ("java", "kt", "cs", "swift"),
}


def patterns(inventory: Inventory) -> list[str]:
    code = inventory.matching(_CODE)
    return [*_folder_patterns(code), *_name_patterns(code), *_rust_modules(inventory)]


def _folder_patterns(code: list[str]) -> list[str]:
    found = []
    for name in _FOLDERS:
        inside = list(filter(Patterns([f"{name}/"]).matches, code))
        if any(not path.startswith(f"{name}/") for path in inside):
            found.append(f"**/{name}/")
        elif inside:
            found.append(f"/{name}/")
    return found


def _name_patterns(code: list[str]) -> list[str]:
    found = []
    for stem, suffixes in _NAMES.items():
        named = filter(Patterns([f"{stem}.*"]).matches, code)
        present = {path.rpartition(".")[2] for path in named}
        used = [suffix for suffix in suffixes if suffix in present]
        if len(used) > 1:
            found.append(f"{stem}.{{{','.join(used)}}}")
        elif used:
            found.append(f"{stem}.{used[0]}")
    return found


def _rust_modules(inventory: Inventory) -> list[str]:
    """Return `*.rs` if there are unit tests, which Rust keeps in the file that they test."""
    if any("#[cfg(test)]" in inventory.text(path) for path in inventory.matching("*.rs")):
        return ["*.rs"]
    return []
