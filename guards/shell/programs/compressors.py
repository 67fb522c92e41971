"""gzip and its like, which replace a file with its packed or unpacked form."""

from __future__ import annotations

import os

from guards.shell.effects import DELETE, REPLACE
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_SUFFIXES = {
    "gzip": ".gz",
    "bzip2": ".bz2",
    "xz": ".xz",
    "lzma": ".lzma",
    "compress": ".Z",
    "zstd": ".zst",
    "lz4": ".lz4",
    "brotli": ".br",
}
_KEEPERS = ("zstd", "lz4", "brotli")  # they leave their input unless told otherwise


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(arguments, "-S --suffix -o --output -T")
    tool = {"gunzip": "gzip", "bunzip2": "bzip2"}.get(name, name.removeprefix("un"))
    operands, output = options.operands, options.value("-o --output")
    if tool == "lz4" and len(operands) == 2 and not options.has("-m"):
        operands, output = operands[:1], operands[1]
    if options.has("-c --stdout --to-stdout -t --test -l --list") or output == "-" or not (operands or output):
        for operand in operands:
            shell.note_read(operand)
        return None if operands else stdin
    suffix, unpacks = options.value("-S --suffix", _SUFFIXES[tool]), tool != name or options.has("-d --decompress")
    for operand in [each for each in operands or ["-"] if each not in shell.unmatched]:
        if not shell.is_directory(operand):
            shell.write(output or (os.path.splitext(operand)[0] if unpacks else operand + suffix), name, REPLACE)
            if options.has("--rm") if tool in _KEEPERS else not options.has("-k --keep"):
                shell.write(operand, name, DELETE)
        elif options.has("-r --recursive") and not unpacks:
            shell.write_tree(operand, f"{name} -r", REPLACE)
    return None
