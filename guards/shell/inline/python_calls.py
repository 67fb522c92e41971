"""What the calls of Python's libraries do to files."""

from __future__ import annotations

from typing import Any

from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import CHANGING_SQL, INLINE_SCRIPT, is_writing_flag, perform
from guards.shell.inline.python_values import External, OpenFile, PathValue, text_of
from guards.shell.state import Shell

_FUNCTIONS = {
    "open": "open io.open io.FileIO codecs.open gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile wave.open",
    "write": "os.truncate os.chmod os.chown os.mkfifo os.mknod logging.FileHandler numpy.save numpy.savetxt "
    "xml.etree.ElementTree.ElementTree().write xml.etree.ElementTree.parse().write",
    "write second": "urllib.request.urlretrieve torch.save joblib.dump",
    "remove": "os.remove os.unlink shutil.rmtree",
    "copy": "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.copymode",
    "move": "os.rename os.replace os.renames shutil.move",
    "link": "os.symlink os.link",
    "cd": "os.chdir contextlib.chdir",
    "run": "os.system os.popen subprocess.run subprocess.call subprocess.check_call subprocess.check_output "
    "subprocess.Popen subprocess.getoutput subprocess.getstatusoutput",
}
_PATH_METHODS = {
    "write": "write_text write_bytes touch chmod symlink_to hardlink_to",
    "remove": "unlink",
    "move": "rename replace",
    "open": "open",
}
ACTIONS, _PATH_ACTIONS = (
    {name: action for action, names in table.items() for name in names.split()} for table in (_FUNCTIONS, _PATH_METHODS)
)
_WRITTEN_KEYWORDS = {"logging.basicConfig": "filename", "py_compile.compile": "cfile"}
_SAVE_METHODS = ("to_csv", "to_json", "to_excel", "to_parquet", "to_pickle", "savefig")
_KEYWORDS = ("file", "path", "filename", "name", "src", "args", "dst", "target", "mode")


def texts_of(values: list[Any], named: dict[str, Any]) -> list[str]:
    return [text_of(each) for each in [*values, *(named[key] for key in _KEYWORDS if key in named)]]


def call_method(shell: Shell, owner: Any, method: str, values: list[Any], named: dict[str, Any]) -> None:
    texts = texts_of(values, named)
    kind = owner.kind if isinstance(owner, OpenFile) else ""
    if isinstance(owner, PathValue) and method in _PATH_ACTIONS:
        perform(shell, _PATH_ACTIONS[method], [owner, *texts])
    elif kind == "archive":
        _unpack(shell, owner.path, method, texts, is_whole="members" not in named and len(values) < 2)
    elif kind == "database":
        _query(shell, owner.path, "".join(texts[:1]))
    elif method in _SAVE_METHODS and texts:
        perform(shell, "write", texts)


def _unpack(shell: Shell, archive: str, method: str, texts: list[str], is_whole: bool) -> None:
    if method == "extractall" and is_whole:
        perform(shell, "extract", [archive, *texts[:1], "."])
    elif method == "extract" and texts and UNKNOWN not in texts[0]:
        member, folder, *_ = [*texts, "."]
        perform(shell, "write", [f"{folder}/{member}"])


def _query(shell: Shell, database: str, sql: str) -> None:
    if sql.lstrip().lower().startswith(CHANGING_SQL) and database != ":memory:" and not database.startswith("file:"):
        perform(shell, "write", [database])


def call_function(shell: Shell, name: str, values: list[Any], named: dict[str, Any]) -> None:
    texts = texts_of(values, named)
    if ACTIONS.get(name) == "run":
        _run(shell, next(iter(values), named.get("args")), named)
    elif name in ACTIONS:
        perform(shell, ACTIONS[name], texts)
    elif name.startswith(("os.execv", "os.execl")) and values[1:]:
        _run(shell, values[1] if name.startswith("os.execv") else values[1:], {})
    elif name == "shutil.unpack_archive":
        perform(shell, "extract", [*texts, "."])
    else:
        for target in _written_by_arguments(name, values, texts) + _written_by_keywords(name, values, named):
            shell.write(target, INLINE_SCRIPT)
        call_method(shell, None, name.rpartition(".")[2], values, named)


def _written_by_arguments(name: str, values: list[Any], texts: list[str]) -> list[str]:
    if name == "shutil.make_archive" and texts[1:]:
        return [f"{texts[0]}.{texts[1].replace('gztar', 'tar.gz')}"]
    if name == "os.open" and values[1:] and isinstance(values[1], External):
        return texts[:1] if any(map(is_writing_flag, values[1].name.split("|"))) else []
    return texts[:1] if name.endswith(".save") else []


def _written_by_keywords(name: str, values: list[Any], named: dict[str, Any]) -> list[str]:
    if name.startswith("fileinput.") and named.get("inplace") in (True, 1):
        files = next(iter(values), named.get("files"))
        return list(map(text_of, files)) if isinstance(files, list) else [text_of(files)]
    if name in _WRITTEN_KEYWORDS and _WRITTEN_KEYWORDS[name] in named:
        return [text_of(named[_WRITTEN_KEYWORDS[name]])]
    if name == "tempfile.mkstemp" and "dir" in named:
        return [f"{text_of(named['dir'])}/{UNKNOWN}"]
    return []


def _run(shell: Shell, command: Any, named: dict[str, Any]) -> None:
    before = shell.cwd
    shell.cwd = shell.path(text_of(named["cwd"])) if "cwd" in named else before
    if isinstance(command, list):
        shell.run_program(list(map(text_of, command)), text_of(named.get("input")))
    else:
        shell.run_script(text_of(command), text_of(named.get("input")), [])
    shell.cwd = before
