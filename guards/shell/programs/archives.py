"""Archives. Extracting writes the members that the archive really holds."""

from __future__ import annotations

import os

from guards.core.wildcards import fits
from guards.shell import disk
from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

LISTING = "\1archive\n"  # an archive that an earlier command makes is imagined as this line and its members' names
_TAR_VALUED = (
    "-f -C -T -X -b -I -H -N -g --file --directory --files-from --exclude --exclude-from --strip-components "
    "--transform --xform --use-compress-program --owner --group --mode --mtime --format --to-command "
    "--listed-incremental --index-file"
)
_MOST_MEMBERS = 20_000


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name == "tar":
        return _tar(shell, arguments, stdin)
    if name == "cpio":
        _cpio(shell, Options(arguments, "-D -F -H -R --directory"), stdin)
    elif name == "zip":
        _zip(shell, arguments, stdin)
    else:
        {"unzip": _unzip, "7z": _seven_zip, "ar": _ar}[name](shell, arguments)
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
    if options.has("-X --exclude-from -I --to-command --use-compress-program"):
        shell.hide()
    for target in options.values("-g --listed-incremental --index-file"):
        shell.write(target, "tar's record")
    for source in options.values("-T --files-from"):
        options.operands += (read(stdin) if source == "-" else shell.text(source)).splitlines()
    if options.has("-x --extract --get") and not options.has("-O --to-stdout -X --exclude-from --to-command"):
        names = _chosen(members(shell, archive, stdin), options.operands, options.values("--exclude"))
        if options.has("--one-top-level"):
            folder = os.path.join(
                folder, options.value("--one-top-level") or os.path.basename(archive).partition(".")[0]
            )
        extract(shell, _renamed(names, options), folder, "tar -x", options.has("-k --keep-old-files --skip-old-files"))
    elif options.has("-c -r -u -A --create --append --update --delete"):
        is_wanted = archive == "-" or len(options.operands) < 20
        listing = _packed(shell, folder, options.operands, options.values("--exclude")) if is_wanted else UNKNOWN
        listing = UNKNOWN if options.has("--transform --xform -X --exclude-from") else listing
        if archive != "-":
            _make(shell, archive, listing, "tar -c")
        for operand in options.operands if options.has("--remove-files") else ():
            shell.remove(os.path.join(folder, operand), "tar --remove-files")
        return listing if archive == "-" else None
    return None


def _renamed(names: list[str] | None, options: Options) -> list[str] | None:
    strip = options.value("--strip-components", "0")
    for script in options.values("--transform --xform"):
        from guards.shell.programs.regexes import Substitution

        change = Substitution.read(script, extended=False)
        names = list(map(change.apply, names)) if change and names else None
    return names and ["/".join(name.split("/")[int(strip[:3]) :]) for name in names] if strip.isdecimal() else None


def _make(shell: Machine, archive: str, listing: str, why: str) -> None:
    shell.write(archive, why)
    if path := shell.path(archive):
        shell.disk.plan(path, disk.FILE, listing)


def _unzip(shell: Machine, arguments: list[str]) -> None:
    cut = arguments.index("-x") if "-x" in arguments else len(arguments)
    options, left_out = Options(arguments[:cut], "-d -P"), Options(arguments[cut + 1 :], "-d")
    if options.operands and not options.has("-l -t -p -c -v -Z -z"):
        archive = options.operands[0] if shell.exists(options.operands[0]) else options.operands[0] + ".zip"
        names = _chosen(members(shell, archive), options.operands[1:], left_out.operands)
        names = names and [os.path.basename(name) for name in names] if options.has("-j") else names
        extract(shell, names, options.value("-d") or left_out.value("-d", "."), "unzip", options.has("-n"))


def _zip(shell: Machine, arguments: list[str], stdin: Stream) -> None:
    options = Options(arguments[: arguments.index("-x") if "-x" in arguments else None], "-P -b -n -t -O --out")
    archive, *names = options.operands or ["-"]
    names += read(stdin).splitlines() if options.has("-@") else []
    if archive != "-":
        archive = options.value("-O --out") or (archive if "." in os.path.basename(archive) else archive + ".zip")
        is_plain = "-x" not in arguments and not options.has("-j -i") and not shell.exists(archive) and len(names) < 20
        is_plain &= options.has("-r") or not any(map(shell.is_directory, names))
        _make(shell, archive, _packed(shell, ".", names, []) if is_plain else UNKNOWN, "zip")
    for name in names if options.has("-m --move") and not options.has("-d") else ():
        shell.remove(name, "zip -m", options.has("-r"))


def _ar(shell: Machine, arguments: list[str]) -> None:
    shell.hide()
    letters, archive, *_ = [*(word for word in arguments if not word.startswith("--")), "", ""]
    if "x" in letters:
        extract(shell, None, ".", "ar x")
    elif set(letters) & set("rqdm") and not set(letters) & set("abiN"):
        shell.write(archive, "ar")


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
