"""Programs whose writes follow from their options. To add one, add a row."""

from __future__ import annotations

import binascii
import os
from typing import NamedTuple

from guards.parsing.options import Options
from guards.shell.effects import REPLACE, UNKNOWN, WRITE, WriteKind
from guards.shell.programs import filters
from guards.shell.state import Shell, Stream, read

ALL = slice(None)
AFTER_FIRST = slice(1, None)
SECOND = slice(1, 2)
LAST = slice(-1, None)
NONE = slice(0)


class WriteRule(NamedTuple):
    """Which arguments of a program are files that it writes."""

    writes: slice = NONE  # which operands
    value_options: str = ""  # options that take a value
    output: str = ""  # options whose value is written
    folder: str = ""  # options whose value is a directory that is written into
    when: str = ""  # operands are written only with one of these options
    verb: str = ""  # ... or only after one of these first operands
    unless: str = ""  # options that make it write nothing
    all_with: str = ""  # options that stand in for the first operand
    recursive: str = ""
    exec_options: str = ""  # options that make it run another program
    default_output: str = ""  # what it writes when it is given no target
    kind: WriteKind = WRITE
    is_complete: bool = False  # it writes nothing else
    single_dash: bool = False  # -name is one option


_KEEP_CONTENT = ("chmod", "chown", "touch")
_OUT = "-o --output"
_COMMON_OUTPUT_OPTIONS = "--output --output-file --outfile --out-file --log-file"
_DRY_RUN_FLAGS = "--check --diff --dry-run --check-only"
_CONFIG = "--config -c --ignore-path --exclude --line-length --select --ignore --extend-exclude --target-version"
_PROGRAMS = {
    "tee": WriteRule(ALL, is_complete=True),
    "sponge": WriteRule(ALL, is_complete=True),
    "touch": WriteRule(ALL, value_options="-d --date -r --reference -t", is_complete=True),
    "truncate": WriteRule(ALL, value_options="-s --size -r --reference", is_complete=True),
    "fallocate": WriteRule(ALL, value_options="-l --length -o --offset", is_complete=True),
    "mkfifo": WriteRule(ALL, value_options="-m --mode", is_complete=True),
    "shred": WriteRule(ALL, value_options="-n --iterations -s --size --random-source", is_complete=True),
    "chmod": WriteRule(
        AFTER_FIRST, all_with="--reference -x -w -r -X -s -t", recursive="-R --recursive", is_complete=True
    ),
    "chown chgrp chattr": WriteRule(AFTER_FIRST, all_with="--reference", recursive="-R --recursive", is_complete=True),
    "chflags": WriteRule(AFTER_FIRST, recursive="-R", is_complete=True),
    "setfacl": WriteRule(
        ALL, value_options="-m -x -M -X --modify --remove --set", recursive="-R --recursive", is_complete=True
    ),
    "link": WriteRule(SECOND, kind=REPLACE, is_complete=True),
    "sort": WriteRule(
        value_options="-k -t -S -T --key --field-separator",
        output=_OUT,
        exec_options="--compress-program",
        is_complete=True,
    ),
    "shuf": WriteRule(value_options="-n -i --head-count", output=_OUT, is_complete=True),
    "uniq": WriteRule(SECOND, value_options="-f -s -w --skip-fields --skip-chars --check-chars", is_complete=True),
    "xxd": WriteRule(
        SECOND, value_options="-c -g -l -s -o -n -cols -len -seek -groupsize -name", single_dash=True, is_complete=True
    ),
    "iconv": WriteRule(value_options="-f -t --from-code --to-code", output=_OUT, is_complete=True),
    "base64 base32": WriteRule(value_options="-w -i", output=_OUT, is_complete=True),
    "tree": WriteRule(value_options="-L -I -P", exec_options="-R", output="-o", is_complete=True),
    "split": WriteRule(
        SECOND,
        value_options="-a -b -C -l -n -t --lines --bytes --number --additional-suffix --filter --suffix-length",
        default_output="xaa",
    ),
    "csplit": WriteRule(value_options="-b -n", output="-f --prefix", default_output="xx00"),
    "mknod": WriteRule(slice(1), value_options="-m --mode", is_complete=True),
    "savelog gzexe": WriteRule(ALL, value_options="-m -u -g -c -r"),
    "sdiff uconv piconv pygmentize msgcat msgfmt msgmerge msginit xgettext xsltproc mmdc": WriteRule(output=_OUT),
    "ctags etags": WriteRule(output="-f -o"),
    "objcopy": WriteRule(LAST, value_options="-I -O -B -j -R"),
    "pg_dump psql": WriteRule(output="-o --output"),
    "pytest": WriteRule(output="--junitxml --junit-xml"),
    "dos2unix unix2dos mac2unix fromdos todos": WriteRule(ALL, value_options="-c -n", unless="-i --info"),
    "recode": WriteRule(AFTER_FIRST),
    "sd": WriteRule(slice(2, None), value_options="-f --flags -n", unless="-p --preview"),
    "yq dasel tomlq": WriteRule(LAST, value_options="-o -p -I --output-format", when="-i --inplace --in-place"),
    "xmlstarlet": WriteRule(LAST, when="-L --inplace"),
    "xmllint": WriteRule(output="--output"),
    "envsubst": WriteRule(is_complete=True),
    "curl": WriteRule(
        value_options="-X -H -d -u -A -e -F -m -w -T -b -x --data --header --request --max-time",
        output=f"{_OUT} -D --dump-header -c --cookie-jar",
        folder="--output-dir",
    ),
    "wget": WriteRule(
        value_options="-t -T -U", output="-O --output-document -o --output-file -a", folder="-P --directory-prefix"
    ),
    "openssl": WriteRule(output="-out -keyout", single_dash=True),
    "ssh-keygen": WriteRule(value_options="-t -b -N -C", output="-f", unless="-l -y -F"),
    "gpg age pandoc dot asciidoctor rustc as ld nasm m4": WriteRule(output=_OUT),
    "cc gcc g++ c++ clang clang++ cpp": WriteRule(output=f"{_OUT} -MF"),
    "javac": WriteRule(folder="-d", single_dash=True),
    "go": WriteRule(output="-o -coverprofile", single_dash=True),
    "esbuild tsc": WriteRule(output="--outfile --outFile", folder="--outdir --outDir"),
    "pip-compile": WriteRule(output="-o --output-file"),
    "convert magick ffmpeg": WriteRule(LAST, value_options="-i -f", single_dash=True, unless="-version -list"),
    "mogrify optipng strip": WriteRule(LAST, single_dash=True),
    "black isort autoflake pyupgrade": WriteRule(
        ALL, value_options=f"{_CONFIG} -l -t --profile", unless=f"{_DRY_RUN_FLAGS} -c"
    ),
    "rustfmt stylua": WriteRule(ALL, value_options="--edition --config-path", unless=f"{_DRY_RUN_FLAGS} --emit"),
    "ruff": WriteRule(
        AFTER_FIRST, value_options=_CONFIG, verb="format", when="--fix", unless=_DRY_RUN_FLAGS, output="--output-file"
    ),
    "autopep8 yapf clang-format": WriteRule(ALL, value_options="--style", when="-i --in-place", unless="--dry-run -n"),
    "prettier markdownlint mdformat": WriteRule(ALL, value_options=_CONFIG, when="--write -w --fix"),
    "eslint stylelint": WriteRule(
        ALL, value_options=f"{_CONFIG} --ext -f --format", when="--fix", output="--output-file"
    ),
    "biome": WriteRule(AFTER_FIRST, when="--write --apply --fix"),
    "gofmt gofumpt goimports shfmt": WriteRule(ALL, value_options="-i -r -ln -local", when="-w", single_dash=True),
    "rubocop": WriteRule(ALL, value_options=_CONFIG, when="-a -A --autocorrect --auto-correct"),
}
_BY_NAME = {name: rule for names, rule in _PROGRAMS.items() for name in names.split()}


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    rule = _BY_NAME.get(name)
    if rule is None:
        _unknown(shell, name, arguments[:200])
        return None
    options = Options(arguments, f"{rule.value_options} {rule.output} {rule.folder}", single_dash=rule.single_dash)
    if not rule.is_complete or options.has(rule.exec_options):
        shell.mark_opaque()
    if not options.has(f"{rule.unless} --help --version"):
        _write_outputs(shell, name, rule, options)
        _write_operands(shell, name, rule, options, read(stdin) if name in ("tee", "sponge") else UNKNOWN)
    return _output(shell, name, options, stdin)


def _output(shell: Shell, name: str, options: Options, stdin: Stream) -> Stream | None:
    if name == "base64" and options.has("-d -D --decode") and not options.operands:
        return lambda: _decoded(read(stdin))
    if name in ("sort", "uniq", "shuf"):
        source = filters.input_of(shell, options.operands[:1] if name == "uniq" else options.operands, stdin)
        return lambda: filters.sort_lines(name, options, read(source))
    return stdin if name == "tee" else None


def _unknown(shell: Shell, name: str, arguments: list[str]) -> None:
    """Handle a program without a row. Only common long options such as `--output PATH` are taken for writes."""
    shell.mark_opaque()
    options = Options(arguments, _COMMON_OUTPUT_OPTIONS)
    shell.effects.background |= options.has("--daemon --detach --daemonize --fork")
    if options.has(f"{_DRY_RUN_FLAGS} --help"):
        return
    for value in options.values(_COMMON_OUTPUT_OPTIONS):
        if "/" in value and not {*"=,:*{%"} & {*value}:
            shell.write(value, f"{name}'s output option")


def _decoded(text: str) -> str:
    try:
        return UNKNOWN if UNKNOWN in text else os.fsdecode(binascii.a2b_base64(text))
    except ValueError:
        return UNKNOWN


def _downloads(name: str, options: Options) -> list[str]:
    """Return the files that curl or wget names after their URL."""
    by_curl = name == "curl" and options.has("-O --remote-name")
    by_wget = name == "wget" and not options.has("-O --output-document --spider")
    if not by_curl and not by_wget:
        return []
    return [each.partition("?")[0].rpartition("/")[2] for each in options.operands if each.count("/") > 2]


def _write_outputs(shell: Shell, name: str, rule: WriteRule, options: Options) -> None:
    folder = options.value(rule.folder)
    outputs = [value for value in options.values(rule.output) if value not in ("", "-")]
    for value in outputs:
        shell.write(os.path.join(folder, value) if name == "curl" else value, f"{name}'s output option")
    for file in filter(None, _downloads(name, options)):
        shell.write(os.path.join(folder, file), name)
    if outputs:
        return
    if rule.default_output and not options.operands[rule.writes]:
        shell.write(rule.default_output, name)
    if folder:
        shell.write_into(folder, f"{name}'s output folder")


def _write_operands(shell: Shell, name: str, rule: WriteRule, options: Options, text: str) -> None:
    if not _writes_operands(rule, options):
        return
    if rule.writes == SECOND and (len(options.operands) > 2 or options.operand(0).isdecimal()):
        shell.mark_opaque()  # the value of an option that we do not know has moved the operands
        return
    if name == "shred":
        shell.record_loss(name, options.operands)
    for operand in options.operands[ALL if options.has(rule.all_with) else rule.writes]:
        if not _is_skipped(shell, name, options, operand):
            _write_operand(shell, name, rule, options, operand, text)


def _writes_operands(rule: WriteRule, options: Options) -> bool:
    if not rule.when and not rule.verb:
        return True
    return options.has(rule.when) or options.operand(0) in rule.verb.split()


def _is_skipped(shell: Shell, name: str, options: Options, operand: str) -> bool:
    if operand == "-" or (operand in shell.unmatched_globs and name != "touch"):
        return True
    return name in ("touch", "truncate") and options.has("-c --no-create") and not shell.exists(operand)


def _write_operand(shell: Shell, name: str, rule: WriteRule, options: Options, operand: str, text: str) -> None:
    if not shell.is_directory(operand):
        kind = REPLACE if name in _KEEP_CONTENT and options.has("-h --no-dereference") else rule.kind
        if name in _KEEP_CONTENT and shell.was_written(operand):
            shell.write(operand, name, kind, "", appends=True)
        else:
            shell.write(operand, name, kind, text, appends=options.has("-a --append"))
    elif options.has(rule.recursive):
        _each_file(shell, name, operand, options.operand(0))
    elif not rule.is_complete:  # a formatter changes only some files, so only the folder itself is judged
        shell.write_into(operand, name)


def _each_file(shell: Shell, name: str, folder: str, mode: str) -> None:
    if name != "chmod" or mode.lstrip("ua") not in ("+w", "+r", "+rw", "+rX", "+rwX"):  # most files have these already
        shell.write_tree(folder, f"{name} -R", REPLACE)
