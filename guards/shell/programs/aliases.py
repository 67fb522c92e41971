"""Commands that do the same as another command. To add one, add a row."""

from __future__ import annotations

from guards.shell.programs import delegation
from guards.shell.state import Shell, Stream

_ALIASES = {
    **{"g" + name: name for name in "sed find timeout cp mv rm ln install touch xargs patch tar".split()},
    **dict.fromkeys(("bsdtar", "ptar", "jar"), "tar"),
    **dict.fromkeys(("7za", "7zz"), "7z"),
    **dict.fromkeys(("rename.ul", "prename", "file-rename"), "rename"),
    **{"zf_" + name: name for name in "rm mv ln mkdir chmod".split()},  # zsh's own
    "pigz": "gzip",
    "unpigz": "gunzip",
    "pbzip2": "bzip2",
    "red": "ed",
    "rvim": "vim",
    "view": "vim",
    "fdfind": "fd",
    "cmake -E copy": "cp",
    "cmake -E copy_if_different": "cp",
    "cmake -E copy_directory": "cp -rT",
    "cmake -E create_symlink": "ln -s",
    "cmake -E remove": "rm -f",
    "cmake -E remove_directory": "rm -rf",
    "cmake -E rename": "mv -T",
    "cmake -E rm": "rm",
    "cmake -E tar": "tar",
    "cmake -E touch": "touch",
    "cmake -E chdir": "env -C",
    "cmake -E env": "env",
    "gio copy": "cp",
    "gio move": "mv",
    "gio remove": "rm",
    "gio trash": "rm -r",
    "gio save": "tee",
}
NAMES = tuple(dict.fromkeys(command.partition(" ")[0] for command in _ALIASES))


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name in ("cmake", "gio", "jar"):
        shell.mark_opaque()
    for count in range(3):
        if synonym := _ALIASES.get(" ".join([name, *arguments[:count]])):
            return delegation.run_alias(shell, [*synonym.split(), *arguments[count:]], stdin)
    return None
