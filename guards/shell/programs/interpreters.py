"""Finds the inline script, and the files edited in place, in an interpreter's arguments."""

from __future__ import annotations

from guards.parsing.options import Options
from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.inline import languages
from guards.shell.programs import archives, delegation, sed
from guards.shell.state import Shell, Stream, read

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
    "tclsh": ("tcl", "", ""),
    "irb": ("ruby", "", "-r"),
    "jshell": ("java", "", ""),
}
_BY_NAME = {name: row for names, row in _INTERPRETERS.items() for name in names.split()}
# Python code without any of these writes nothing that we could see, and is spared the parser's import.
_PYTHON_WRITE_HINTS = (
    "open write remove unlink rename replace shutil system subprocess touch chmod link truncate inplace to_ "
    "save rmtree extract exec mk connect logging FileIO compile dump urlretrieve"
).split()


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    language, inline, value_options = _BY_NAME[name]
    if name == "deno" and arguments[:1] == ["eval"]:
        arguments = ["-e", *arguments[1:]]
    if language == "python":
        arguments = _with_end_of_options(arguments)
    options = Options(arguments, f"{inline} {value_options}", stop_at_operand=True)
    if language == "python" and options.has("-m"):
        _module(shell, options.value("-m"), options.operands, stdin)
        return
    shell.mark_opaque()
    code = "\n".join(options.values(inline))
    operands = options.operands
    if not code:
        code = _script(shell, options.operand(0), stdin)
        operands = operands[1:]
    if language in ("perl", "ruby"):
        _one_liner(shell, name, options, code, operands)
    _read_code(shell, language, code, operands)


def _with_end_of_options(arguments: list[str]) -> list[str]:
    """Insert `--` after Python's `-c CODE` or `-m MODULE`, since what follows belongs to the script."""
    for at, word in enumerate(arguments):
        if word.startswith("-") and not word.startswith("--") and word.endswith(("c", "m")):
            return [*arguments[: at + 2], "--", *arguments[at + 2 :]]
    return arguments


def _script(shell: Shell, name: str, stdin: Stream) -> str:
    """Return the code to run, or "" if it is a file of the project."""
    if name in ("", "-", "/dev/stdin"):
        return read(stdin)
    return shell.read_text(name) if shell.was_written(name) else ""


def _one_liner(shell: Shell, name: str, options: Options, code: str, operands: list[str]) -> None:
    if name != "perl" and options.value("-r") == "un":  # `ruby -run -e rm` is Ruby's own rm
        delegation.run_alias(shell, [code, *operands], UNKNOWN)
    if options.has("-i"):
        script = code if options.has("-p") and not options.has("-0") else ""
        sed.edit_in_place(shell, operands, f"{name} -i", options.value("-i"), script, REPLACE)


def _read_code(shell: Shell, language: str, code: str, arguments: list[str]) -> None:
    """Analyse inline code. The parsers are imported late, since they are costly and few commands need them."""
    if not code.strip(UNKNOWN) or len(code) >= 200_000:
        return
    cwd = shell.cwd
    if language != "python" and languages.may_write(language, code):
        from guards.shell.inline import scripts

        scripts.ScriptScanner(shell, language, code, arguments).read()
    elif language == "python" and any(sign in code for sign in _PYTHON_WRITE_HINTS):
        from guards.shell.inline import python

        python.analyse(shell, code, arguments)
    shell.cwd = cwd


def _module(shell: Shell, module: str, arguments: list[str], stdin: Stream) -> None:
    if module == "guards":
        shell.run_program([module, *arguments], stdin)
        return
    shell.mark_opaque()
    if module == "gzip":
        delegation.run_alias(shell, [module, "-k", *arguments], stdin)
    elif module in ("black", "isort", "ruff", "autopep8", "yapf", "pre_commit", "pytest", "pip"):
        delegation.run_alias(shell, [module.replace("_", "-"), *arguments], stdin)
    elif module in ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx"):
        delegation.run_in_environment(shell, [module, *arguments], stdin)
    else:
        _standard_module(shell, module, arguments)


def _standard_module(shell: Shell, module: str, arguments: list[str]) -> None:
    options = Options(arguments, "--indent")
    match module:
        case "json.tool" if options.operand(1):
            shell.write(options.operand(1), module)
        case "cProfile" | "profile" | "zipapp":
            for target in Options(arguments, "-o --output -s -m", stop_at_operand=module != "zipapp").values(
                "-o --output"
            ):
                shell.write(target, module)
        case "venv" | "virtualenv" if options.operand(0):
            shell.write(f"{options.operands[-1]}/pyvenv.cfg", module)
        case "zipfile" | "tarfile" if options.has("-c --create"):
            shell.write(options.operand(0), module)
        case "zipfile" | "tarfile" if options.has("-e --extract"):
            names = archives.members(shell, options.operand(0))
            archives.extract(shell, names, options.operand(1) or ".", f"{module} -e")
