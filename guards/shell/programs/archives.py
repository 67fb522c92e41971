"""tar, zip and other archivers. Extracting writes the members that the real archive holds."""

from __future__ import annotations

import itertools
import os

from guards.core.wildcards import wildcard_match
from guards.parsing.options import Options, split_at
from guards.shell import disk
from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.programs.regexes import Substitution
from guards.shell.state import Shell, Stream, read

ARCHIVE_HEADER = "\1archive\n"  # a simulated archive's content is this line, then its members' names
_TAR_VALUE_OPTIONS = (
    "-f -C -T -X -b -I -H -N -g --file --directory --files-from --exclude --exclude-from --strip-components "
    "--transform --xform --use-compress-program --owner --group --mode --mtime --format --to-command "
    "--listed-incremental --index-file"
)
MAX_MEMBERS = 20_000


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name == "tar":
        return _tar(shell, arguments, stdin)
    if name == "cpio":
        _cpio(shell, Options(arguments, "-D -F -H -R --directory"), stdin)
    elif name == "zip":
        _zip(shell, arguments, stdin)
    else:
        {"unzip": _unzip, "7z": _seven_zip, "ar": _ar}[name](shell, arguments)
    return None


def members(shell: Shell, archive: str, stdin: Stream = UNKNOWN) -> list[str] | None:
    """Return the names of the files in an archive, or None if it cannot be read."""
    path = shell.path(archive)
    text = shell.disk.pending_text(path or "")
    if archive == "-":
        text = read(stdin)
        path = _piped_file(shell) if text else None
    if text.startswith(ARCHIVE_HEADER):
        return text.split("\n")[1:-1]
    real = shell.disk.real_path(path) if path else None
    return _read_members(real) if real and os.path.isfile(real) else None


def _piped_file(shell: Shell) -> str | None:
    """Return the file that feeds stdin in `cat a.tar | tar x` or `tar x < a.tar`."""
    if shell.effects.reads and not any(each.opaque for each in shell.effects.commands[-3:]):
        return shell.effects.reads[-1]
    return None


def _read_members(path: str) -> list[str] | None:
    import tarfile  # these two are costly, and few commands unpack anything
    import zipfile

    try:
        if zipfile.is_zipfile(path) and not tarfile.is_tarfile(path):
            with zipfile.ZipFile(path) as zipped:
                return [name for name in zipped.namelist()[:MAX_MEMBERS] if not name.endswith("/")]
        with tarfile.open(path) as tar:  # listing a tar file means unpacking all of it
            early = itertools.takewhile(lambda member: member.offset < 200 << 20, itertools.islice(tar, MAX_MEMBERS))
            return [member.name for member in early if not member.isdir()]
    except Exception:  # each decompressor has errors of its own
        return None


def extract(shell: Shell, names: list[str] | None, folder: str, why: str, keep_existing: bool = False) -> None:
    if names is None:
        shell.write_into(folder, why)
    for name in names or ():
        target = f"{folder}/{name.lstrip('/')}"
        if name and ".." not in name.split("/") and not (keep_existing and shell.exists(target)):
            shell.write(target, why, REPLACE)


def _select_members(names: list[str] | None, wanted: list[str], unwanted: list[str]) -> list[str] | None:
    def is_under(pattern: str, name: str) -> bool:
        pattern = pattern.removeprefix("./").rstrip("/")
        name = name.removeprefix("./")
        return wildcard_match(pattern, name) or wildcard_match(pattern + "/*", name) or pattern in (".", "")

    unwanted = [*unwanted, *("*/" + each for each in unwanted)]
    return names and [
        name
        for name in names
        if any(is_under(each, name) for each in wanted or ["."]) and not any(is_under(each, name) for each in unwanted)
    ]


def _simulated_archive(shell: Shell, folder: str, operands: list[str], unwanted: list[str]) -> str:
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
    return ARCHIVE_HEADER + "".join(name + "\n" for name in _select_members(names, [], unwanted) or ())


def _tar(shell: Shell, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(_with_dashes(arguments), _TAR_VALUE_OPTIONS)
    archive = options.value("-f --file", "-")
    folder = os.path.join(".", *options.values("-C --directory"))
    if options.has("-X --exclude-from -I --to-command --use-compress-program"):
        shell.mark_opaque()
    for target in options.values("-g --listed-incremental --index-file"):
        shell.write(target, "tar's record")
    for source in options.values("-T --files-from"):
        options.operands += (read(stdin) if source == "-" else shell.read_text(source)).splitlines()
    if options.has("-x --extract --get") and not options.has("-O --to-stdout -X --exclude-from --to-command"):
        _untar(shell, options, archive, folder, stdin)
    elif options.has("-c -r -u -A --create --append --update --delete"):
        return _pack_tar(shell, options, archive, folder)
    return None


def _with_dashes(arguments: list[str]) -> list[str]:
    """Convert tar's old style, with all letters first and then their values, to ordinary options."""
    if not arguments or arguments[0].startswith("-"):
        return arguments
    letters, *rest = arguments
    words = []
    for letter in letters[:20]:
        words.append("-" + letter)
        if letter in "fCTXbI" and rest:
            words.append(rest.pop(0))
    return words + rest


def _untar(shell: Shell, options: Options, archive: str, folder: str, stdin: Stream) -> None:
    names = _select_members(members(shell, archive, stdin), options.operands, options.values("--exclude"))
    if options.has("--one-top-level"):
        top = options.value("--one-top-level") or os.path.basename(archive).partition(".")[0]
        folder = os.path.join(folder, top)
    extract(
        shell, _transform_names(names, options), folder, "tar -x", options.has("-k --keep-old-files --skip-old-files")
    )


def _pack_tar(shell: Shell, options: Options, archive: str, folder: str) -> str | None:
    listing = UNKNOWN
    if (archive == "-" or len(options.operands) < 20) and not options.has("--transform --xform -X --exclude-from"):
        listing = _simulated_archive(shell, folder, options.operands, options.values("--exclude"))
    if archive != "-":
        _write_archive(shell, archive, listing, "tar -c")
    if options.has("--remove-files"):
        for operand in options.operands:
            shell.record_tree_removal(os.path.join(folder, operand))
            shell.remove(os.path.join(folder, operand), "tar --remove-files")
    return listing if archive == "-" else None


def _transform_names(names: list[str] | None, options: Options) -> list[str] | None:
    strip = options.value("--strip-components", "0")
    if names is None or not strip.isdecimal():
        return None
    for script in options.values("--transform --xform"):
        change = Substitution.read(script, extended=False)
        if change is None:
            return None
        names = [change.apply(name) for name in names]
    return ["/".join(name.split("/")[int(strip[:3]) :]) for name in names]


def _write_archive(shell: Shell, archive: str, listing: str, why: str) -> None:
    shell.write(archive, why)
    if path := shell.path(archive):
        shell.disk.set_pending(path, disk.FILE, listing)


def _unzip(shell: Shell, arguments: list[str]) -> None:
    before, after = split_at(arguments, "-x")
    options = Options(before, "-d -P")
    left_out = Options(after, "-d")
    if not options.operands or options.has("-l -t -p -c -v -Z -z"):
        return
    archive, *wanted = options.operands
    if not shell.exists(archive):
        archive += ".zip"
    names = _select_members(members(shell, archive), wanted, left_out.operands)
    if names and options.has("-j"):
        names = [os.path.basename(name) for name in names]
    extract(shell, names, options.value("-d") or left_out.value("-d", "."), "unzip", options.has("-n"))


def _zip(shell: Shell, arguments: list[str], stdin: Stream) -> None:
    before, left_out = split_at(arguments, "-x")
    options = Options(before, "-P -b -n -t -O --out")
    archive, *names = options.operands or ["-"]
    if options.has("-@"):
        names += read(stdin).splitlines()
    if archive != "-":
        _pack_zip(shell, options, archive, names, is_whole=not left_out)
    if options.has("-m --move") and not options.has("-d"):
        for name in names:
            shell.remove(name, "zip -m", options.has("-r"))


def _pack_zip(shell: Shell, options: Options, archive: str, names: list[str], is_whole: bool) -> None:
    if "." not in os.path.basename(archive):
        archive += ".zip"
    archive = options.value("-O --out") or archive
    is_plain = is_whole and not options.has("-j -i") and not shell.exists(archive) and len(names) < 20
    has_all_files = options.has("-r") or not any(map(shell.is_directory, names))
    _write_archive(
        shell, archive, _simulated_archive(shell, ".", names, []) if is_plain and has_all_files else UNKNOWN, "zip"
    )


def _ar(shell: Shell, arguments: list[str]) -> None:
    shell.mark_opaque()
    letters, archive, *_ = [*(word for word in arguments if not word.startswith("--")), "", ""]
    if "x" in letters:
        extract(shell, None, ".", "ar x")
    elif set(letters) & set("rqdm") and not set(letters) & set("abiN"):
        shell.write(archive, "ar")


def _seven_zip(shell: Shell, arguments: list[str]) -> None:
    shell.mark_opaque()
    options = Options(arguments, "-o? -p? -x? -i? -t? -m?")
    verb, archive, *wanted = [*options.operands, "", ""]
    if verb in ("a", "u", "d"):
        shell.write(archive, "7z")
    elif verb == "x" and "-so" not in arguments and not options.has("-x"):
        extract(
            shell,
            _select_members(members(shell, archive), list(filter(None, wanted)), []),
            options.value("-o", "."),
            "7z x",
        )


def _cpio(shell: Shell, options: Options, stdin: Stream) -> None:
    shell.mark_opaque()
    if options.has("-p --pass-through") and options.operands:
        extract(shell, read(stdin).splitlines(), options.operands[0], "cpio -p")
    elif options.has("-i --extract") and not options.has("-t --list --to-stdout"):
        extract(shell, None, options.value("-D --directory", "."), "cpio -i")
