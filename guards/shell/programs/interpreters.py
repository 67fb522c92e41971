"""Finds the inline script, and the files edited in place, in an interpreter's arguments."""

from __future__ import annotations

from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.inline import languages
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

# The language, the options that hold code, and the other options that take a value.
_INTERPRETERS = {
    "python pypy": ("python", "-c", "-m -W -X"),
    "perl": ("perl", "-e -E", "-I -M? -m? -i? -F? -x? -C? -d?"),
    "ruby": ("ruby", "-e", "-I -r -C -E -i? -F? -W?"),
    "node nodejs bun tsx deno": ("javascript", "-e -p -pe --eval --print", "-r --require --import --input-type"),
    "php": ("php", "-r", "-d -c -f"),
    "lua luajit": ("lua", "-e", "-l"),
    "Rscript": ("r", "-e", ""),
    "julia": ("julia", "-e -E --eval", ""),
    "pwsh": ("words", "-c -Command", ""),
    "tclsh": ("words", "", ""),
    "irb": ("ruby", "", "-r"),
    "jshell": ("java", "", ""),
}
_BY_NAME = {name: row for names, row in _INTERPRETERS.items() for name in names.split()}
# Python code without any of these writes nothing that we could see, and is spared the parser's import.
_PYTHON_SIGNS = (
    "open write remove unlink rename replace shutil system subprocess touch chmod link truncate inplace to_ "
    "save rmtree extract exec mk connect logging FileIO compile dump urlretrieve"
).split()


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> None:
    language, inline, valued = _BY_NAME[name]
    if name == "deno" and arguments[:1] == ["eval"]:
        arguments = ["-e", *arguments[1:]]
    if language == "python":
        cut = next(
            (at for at, word in enumerate(arguments) if word[:1] == "-" and word[1:2] != "-" and word[-1] in "cm"), None
        )
        arguments = arguments if cut is None else [*arguments[: cut + 2], "--", *arguments[cut + 2 :]]
    options = Options(arguments, f"{inline} {valued}", stops=True)
    if language == "python" and options.has("-m"):
        _module(shell, options.value("-m"), options.operands, stdin)
        return
    shell.hide()
    code, operands = "\n".join(options.values(inline)), options.operands
    if not code:
        first, operands = "".join(operands[:1]), operands[1:]
        is_planned = (path := shell.path(first)) and path in shell.disk.planned
        code = read(stdin) if first in ("", "-", "/dev/stdin") else shell.text(first) if is_planned else ""
    if language == "ruby" and options.value("-r") == "un":  # `ruby -run -e rm` is Ruby's own rm
        shell.borrowing([code, *operands], stdin)
    if language in ("perl", "ruby") and options.has("-i"):
        from guards.shell.programs import sed

        script = code if options.has("-p") and not options.has("-0") else ""
        sed.in_place(shell, operands, f"{name} -i", options.value("-i"), script, REPLACE)
    if code.strip(UNKNOWN) and len(code) < 200_000:
        _read_code(shell, language, code, operands)


def _read_code(shell: Machine, language: str, code: str, arguments: list[str]) -> None:
    cwd = shell.cwd
    if language != "python" and languages.may_write(language, code):
        from guards.shell.inline import scripts

        scripts.Reader(shell, language, code, arguments).read()
    elif language == "python" and any(sign in code for sign in _PYTHON_SIGNS):
        from guards.shell.inline import python

        python.analyse(shell, code, arguments)
    shell.cwd = cwd


def _module(shell: Machine, module: str, arguments: list[str], stdin: Stream) -> None:
    if module == "guards":
        shell.program([module, *arguments], stdin)
        return
    shell.hide()
    options = Options(arguments, "--indent")
    first, second, *_ = [*options.operands, "", ""]
    if module == "json.tool" and second:
        shell.write(second, "json.tool")
    elif module in ("cProfile", "profile", "zipapp"):
        for target in Options(arguments, "-o --output -s -m", stops=module != "zipapp").values("-o --output"):
            shell.write(target, module)
    elif module in ("venv", "virtualenv") and first:
        shell.write(f"{options.operands[-1]}/pyvenv.cfg", module)
    elif module in ("zipfile", "tarfile") and options.has("-c --create"):
        shell.write(first, module)
    elif module in ("zipfile", "tarfile") and options.has("-e --extract"):
        from guards.shell.programs import archives

        archives.extract(shell, archives.members(shell, first), second or ".", f"{module} -e")
    elif module in ("black", "isort", "ruff", "autopep8", "yapf", "pre_commit", "gzip", "pytest"):
        shell.borrowing([module.replace("_", "-"), *["-k"] * (module == "gzip"), *arguments], stdin)
