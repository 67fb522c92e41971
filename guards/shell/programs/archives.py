"""Archives and compressors. Extracting writes the members that the archive really holds."""

from __future__ import annotations

import os

from guards.core.wildcards import fits
from guards.shell import disk
from guards.shell.effects import DELETE, REPLACE, UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

LISTING = "\1archive\n"  # an archive that an earlier command makes is imagined as this line and its members' names
_TAR_VALUED = (
    "-f -C -T -X -b -I -H -N -g --file --directory --files-from --exclude --exclude-from --strip-components "
    "--transform --xform --use-compress-program --owner --group --mode --mtime --format --to-command"
)
_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst", "lz4": ".lz4"}
_MOST_MEMBERS = 20_000


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name.endswith("tar"):
        return _tar(shell, arguments, stdin)
    if name == "cpio":
        _cpio(shell, Options(arguments, "-D -F -H -R --directory"), stdin)
    elif name in ("zip", "unzip", "7z", "7za"):
        {"zip": _zip, "unzip": _unzip}.get(name, _seven_zip)(shell, arguments)
    else:
        return _compress(shell, name, Options(arguments, "-S --suffix -o -T"), stdin)
    return None


def members(shell: Machine, archive: str, stdin: Stream = UNKNOWN) -> list[str] | None:
    """The names of the files in an archive, if it can be read."""
    path = shell.path(archive) if archive != "-" else None
    text = read(stdin) if archive == "-" else shell.disk.planned.get(path or "", ("", ""))[1]
    if text.startswith(LISTING):
        return text.split("\n")[1:-1]
    if archive == "-" and text and shell.effects.reads and not any(each.opaque for each in shell.effects.commands[-3:]):
        path = shell.effects.reads[-1]  # `cat a.tar | tar x`, `tar x < a.tar`
    real = shell.disk.real(path) if path else None
    if not real or not os.path.isfile(real):
        return None
    import itertools
    import tarfile
    import zipfile

    try:
        if zipfile.is_zipfile(real) and not tarfile.is_tarfile(real):
            with zipfile.ZipFile(real) as zipped:
                return [name for name in zipped.namelist()[:_MOST_MEMBERS] if not name.endswith("/")]
        with tarfile.open(real) as tar:  # listing a tar file means unpacking all of it
            early = itertools.takewhile(lambda member: member.offset < 200 << 20, itertools.islice(tar, _MOST_MEMBERS))
            return [member.name for member in early if not member.isdir()]
    except Exception:  # each decompressor has errors of its own
        return None


def extract(shell: Machine, names: list[str] | None, folder: str, why: str, keeps: bool = False) -> None:
    if names is None:
        shell.write_into(folder, why)
    for name in names or ():
        target = f"{folder}/{name.lstrip('/')}"
        if name and ".." not in name.split("/") and not (keeps and shell.exists(target)):
            shell.write(target, why, REPLACE)


def _chosen(names: list[str] | None, wanted: list[str], unwanted: list[str]) -> list[str] | None:
    def is_under(pattern: str, name: str) -> bool:
        pattern, name = pattern.removeprefix("./").rstrip("/"), name.removeprefix("./")
        return fits(pattern, name) or fits(pattern + "/*", name) or pattern in (".", "")

    unwanted = [*unwanted, *("*/" + each for each in unwanted)]
    return names and [
        name
        for name in names
        if any(is_under(each, name) for each in wanted or ["."]) and not any(is_under(each, name) for each in unwanted)
    ]


def _packed(shell: Machine, folder: str, operands: list[str], unwanted: list[str]) -> str:
    names = []
    for operand in operands:
        path = shell.path(os.path.join(folder, operand))
        if path is None:
            return UNKNOWN
        names += (
            [f"{operand}/{each}" for each in shell.disk.files_below(path)]
            if shell.disk.is_directory(path)
            else [operand]
        )
    return LISTING + "".join(name + "\n" for name in _chosen(names, [], unwanted) or ())


def _tar(shell: Machine, arguments: list[str], stdin: Stream) -> Stream | None:
    if arguments and not arguments[0].startswith("-"):  # the old style: letters first, then their values in order
        letters, rest = arguments[0][:20], arguments[1:]
        arguments = [
            word for each in letters for word in ["-" + each, *([rest.pop(0)] if each in "fCTXbI" and rest else [])]
        ] + rest
    options = Options(arguments, _TAR_VALUED)
    archive, folder = options.value("-f --file", "-"), os.path.join(".", *options.values("-C --directory"))
    if options.has("--transform --xform -T -X --files-from --exclude-from -I --to-command --use-compress-program"):
        shell.hide()
    if options.has("-x --extract --get") and not options.has("-O --to-stdout --transform --xform -T -X --to-command"):
        names, strip = (
            _chosen(members(shell, archive, stdin), options.operands, options.values("--exclude")),
            options.value("--strip-components", "0"),
        )
        names = names and ["/".join(name.split("/")[int(strip[:3]) :]) for name in names] if strip.isdecimal() else None
        extract(shell, names, folder, "tar -x", options.has("-k --keep-old-files --skip-old-files"))
    elif options.has("-c -r -u -A --create --append --update --delete"):
        is_wanted = archive == "-" or len(options.operands) < 20
        listing = _packed(shell, folder, options.operands, options.values("--exclude")) if is_wanted else UNKNOWN
        if archive != "-":
            shell.write(archive, "tar -c")
            if path := shell.path(archive):
                shell.disk.plan(path, disk.FILE, listing)
        for operand in options.operands if options.has("--remove-files") else ():
            shell.remove(os.path.join(folder, operand), "tar --remove-files")
        return listing if archive == "-" else None
    return None


def _unzip(shell: Machine, arguments: list[str]) -> None:
    cut = arguments.index("-x") if "-x" in arguments else len(arguments)
    options, left_out = Options(arguments[:cut], "-d -P"), Options(arguments[cut + 1 :], "-d")
    if options.operands and not options.has("-l -t -p -c -v -Z -z"):
        archive = options.operands[0] if shell.exists(options.operands[0]) else options.operands[0] + ".zip"
        names = _chosen(members(shell, archive), options.operands[1:], left_out.operands)
        names = names and [os.path.basename(name) for name in names] if options.has("-j") else names
        extract(shell, names, options.value("-d") or left_out.value("-d", "."), "unzip", options.has("-n"))


def _zip(shell: Machine, arguments: list[str]) -> None:
    options = Options(arguments[: arguments.index("-x") if "-x" in arguments else None], "-P -b -n -t")
    if options.operands and options.operands[0] != "-":
        archive = options.operands[0]
        shell.write(archive if "." in os.path.basename(archive) else archive + ".zip", "zip")
    for operand in options.operands[1:] if options.has("-m --move") else ():
        shell.remove(operand, "zip -m", options.has("-r"))


def _seven_zip(shell: Machine, arguments: list[str]) -> None:
    shell.hide()
    options = Options(arguments, "-o? -p? -x? -i? -t? -m?")
    verb, archive, *wanted = [*options.operands, "", ""]
    if verb in ("a", "u", "d"):
        shell.write(archive, "7z")
    elif verb == "x" and "-so" not in arguments and not options.has("-x"):
        extract(
            shell, _chosen(members(shell, archive), list(filter(None, wanted)), []), options.value("-o", "."), "7z x"
        )


def _cpio(shell: Machine, options: Options, stdin: Stream) -> None:
    shell.hide()
    if options.has("-p --pass-through") and options.operands:
        extract(shell, read(stdin).splitlines(), options.operands[0], "cpio -p")
    elif options.has("-i --extract") and not options.has("-t --list --to-stdout"):
        extract(shell, None, options.value("-D --directory", "."), "cpio -i")


def _compress(shell: Machine, name: str, options: Options, stdin: Stream) -> Stream | None:
    tool = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "unzstd": "zstd"}.get(name, name)
    if options.has("-c --stdout --to-stdout -t --test -l --list") or not options.operands:
        for operand in options.operands:
            shell.note_read(operand)
        return None if options.operands else stdin
    suffix, unpacks = options.value("-S --suffix", _SUFFIXES[tool]), tool != name or options.has("-d --decompress")
    for operand in [each for each in options.operands if each not in shell.unmatched]:
        if shell.is_directory(operand):
            if options.has("-r --recursive") and not unpacks:
                shell.write_tree(operand, f"{name} -r", REPLACE)
            elif options.has("-r --recursive"):
                shell.hide()
            continue
        shell.write(
            options.value("-o") or (os.path.splitext(operand)[0] if unpacks else operand + suffix), name, REPLACE
        )
        if options.has("--rm") if tool in ("zstd", "lz4") else not options.has("-k --keep"):
            shell.write(operand, name, DELETE)
    return None
