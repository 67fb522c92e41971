"""gzip and other compressors, which replace a file with its compressed or decompressed form."""

from __future__ import annotations

import os

from guards.parsing.options import Options
from guards.shell.effects import DELETE, REPLACE
from guards.shell.state import Shell, Stream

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
_KEEP_INPUT = ("zstd", "lz4", "brotli")  # they leave their input unless told otherwise


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(arguments, "-S --suffix -o --output -T")
    if _tool(name) == "lz4" and len(options.operands) == 2 and not options.has("-m"):
        options.given.append(("-o", options.operands.pop()))
    if _only_prints(options):
        for operand in options.operands:
            shell.record_read(operand)
        return None if options.operands else stdin
    for operand in options.operands or ["-"]:
        if operand not in shell.unmatched_globs:
            _convert(shell, name, options, operand)
    return None


def _tool(name: str) -> str:
    return {"gunzip": "gzip", "bunzip2": "bzip2"}.get(name, name.removeprefix("un"))


def _only_prints(options: Options) -> bool:
    output = options.value("-o --output")
    if output == "-" or options.has("-c --stdout --to-stdout -t --test -l --list"):
        return True
    return not options.operands and not output


def _convert(shell: Shell, name: str, options: Options, operand: str) -> None:
    tool = _tool(name)
    unpacks = tool != name or options.has("-d --decompress")
    if shell.is_directory(operand):
        if options.has("-r --recursive") and not unpacks:
            shell.write_tree(operand, f"{name} -r", REPLACE)
        return
    usual = os.path.splitext(operand)[0] if unpacks else operand + options.value("-S --suffix", _SUFFIXES[tool])
    shell.write(options.value("-o --output") or usual, name, REPLACE)
    keeps_input = not options.has("--rm") if tool in _KEEP_INPUT else options.has("-k --keep")
    if not keeps_input:
        shell.write(operand, name, DELETE)
