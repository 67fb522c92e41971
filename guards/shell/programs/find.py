"""find: evaluates the expression over the real files. A file whose test is unpredictable is left to the after-check."""

from __future__ import annotations

import os
import re
from itertools import pairwise, takewhile

from guards.core.wildcards import wildcard_match
from guards.parsing.options import word_at
from guards.shell import conditions, disk
from guards.shell.effects import UNKNOWN, Loss
from guards.shell.programs import find_expression, find_tests
from guards.shell.programs.find_expression import EXEC_ACTIONS, FindTerm
from guards.shell.programs.regexes import compile_posix
from guards.shell.programs.xargs import READ_ONLY_PROGRAMS, is_read_only, run_bulk
from guards.shell.state import Shell, Stream, Unordered, as_lines, read

_GLOBAL_OPTIONS = ("-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x")  # the last five are BSD's
_OUTPUT_FILE_ACTIONS = ("-fprint", "-fprint0", "-fprintf", "-fls")
_ACTIONS = ("-print", "-print0", "-printf", "-delete", *EXEC_ACTIONS, *_OUTPUT_FILE_ACTIONS)
_ALWAYS_TRUE = "-true -depth -d -xdev -mount -daystart -noleaf -maxdepth -mindepth -regextype -readable -writable -ls"
_SELECTS_ALL = r"(?:(?:-depth|-d|-xdev|-mount|-print|-type f|-mindepth [01]|-name \*) )*"
_TYPES = {disk.FILE: "f", disk.DIRECTORY: "d", disk.LINK: "l"}


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream:
    global_options = list(takewhile(_GLOBAL_OPTIONS.__contains__, arguments))
    starts = list(takewhile(_is_start, arguments[len(global_options) :]))
    words = arguments[len(global_options) + len(starts) :]
    finder = _Finder(shell, global_options, starts or ["."], words)
    for flag, target in pairwise(words):
        if flag in _OUTPUT_FILE_ACTIONS:
            shell.write(target, f"find {flag}")
    if UNKNOWN in words:
        shell.mark_opaque()
    if _is_read_only(words):
        return finder.output
    shell.mark_opaque()
    _record_unfiltered(shell, starts or ["."], words)
    output = finder.output()
    finder.finish()
    return output


def _record_unfiltered(shell: Shell, starts: list[str], words: list[str]) -> None:
    """Record a find that deletes everything. The walk skips `.git`, so the single deletions would not show that."""
    tests = list(takewhile(lambda word: word not in ("-delete", *EXEC_ACTIONS), words))
    action = words[len(tests) :]
    deletes = action[:1] == ["-delete"] or os.path.basename(word_at(action, 1)) in ("rm", "unlink", "shred")
    if not deletes or not re.fullmatch(_SELECTS_ALL, " ".join([*tests, ""])):
        return
    for start in starts:
        if (folder := shell.path(start)) and shell.disk.is_directory(folder, follow_links=start.endswith("/")):
            shell.record_tree_removal(start, keeps_folder=True)
            for name in shell.disk.listdir(folder):
                shell.record_tree_removal(os.path.join(start, name))


def _is_start(word: str) -> bool:
    return not word.startswith("-") and word not in ("(", "!")


def _is_read_only(words: list[str]) -> bool:
    return "-delete" not in words and all(
        is_read_only(words[at + 1 :]) for at, word in enumerate(words) if word in EXEC_ACTIONS
    )


class _Finder:
    def __init__(self, shell: Shell, global_options: list[str], starts: list[str], words: list[str]) -> None:
        self._shell = shell
        self._cwd = shell.cwd
        self._follows = "-L" in global_options
        self._is_extended = "-E" in global_options or "-regextype" in words
        if self._follows or "-H" in global_options:
            starts = [os.path.join(each, "") if shell.is_directory(each) else each for each in starts]
        self._starts = starts
        self._words = words
        self._printed: list[str] = []
        self._deleted: list[str] = []
        self._batches: dict[FindTerm, list[str]] = {}  # for each `-exec ... {} +`, its files
        self._is_pruned = False

    def output(self) -> str:
        if self._cwd is None or UNKNOWN in "".join(self._starts) or len(self._words) > 200:
            return UNKNOWN
        expression = find_expression.parse(self._words)
        if not any(word in _ACTIONS or word == "-ls" for word in self._words):
            expression = FindTerm("and", terms=(expression, FindTerm("-print")))
        self._printed = []
        self._walk(expression)
        if self._shell.disk.entries_left <= 0 or self._shell.has_unknown_files:
            self._printed.append(UNKNOWN)
        return Unordered(as_lines(dict.fromkeys(self._printed)))

    def finish(self) -> None:
        if self._deleted and self._cwd:
            self._shell.effects.losses.append(Loss(self._cwd, "find -delete", tuple(self._deleted)))
        for term, paths in self._batches.items():
            argv = []
            for word in term.words[:-1]:
                argv += paths if word == "{}" else [word]
            run_bulk(self._shell, [argv], self._cwd)

    def _walk(self, expression: FindTerm) -> None:
        files = self._shell.disk
        min_depth = self._limit("-mindepth", 0)
        max_depth = self._limit("-maxdepth", 99)
        waiting = [(start, 0) for start in reversed(self._starts) if files.exists(self._absolute(start))]
        while waiting:
            path, depth = waiting.pop()
            is_entered = self._is_entered(path, depth) and depth < max_depth
            self._is_pruned = False
            if depth >= min_depth and self._evaluate(expression, path) is None:
                self._printed.append(UNKNOWN)
            if is_entered and not self._is_pruned:
                waiting += [
                    (os.path.join(path, name), depth + 1) for name in reversed(files.listdir(self._absolute(path)))
                ]

    def _is_entered(self, path: str, depth: int) -> bool:
        if depth > 0 and path.endswith("/.git"):
            return False
        return self._shell.disk.is_directory(self._absolute(path), follow_links=self._follows or path.endswith("/"))

    def _limit(self, name: str, default: int) -> int:
        text = dict(pairwise(self._words)).get(name, "")
        return int(text[:9]) if text.isdecimal() else default

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._cwd or "", path))

    def _evaluate(self, term: FindTerm, path: str) -> bool | None:
        if term.name in ("and", "or"):
            goes_on = term.name == "and"
            for each in term.terms:
                outcome = self._evaluate(each, path)
                if outcome is not goes_on:
                    return outcome
            return goes_on
        if term.name == "not":
            return conditions.negated(self._evaluate(term.terms[0], path))
        if term.name in _ACTIONS or term.name == "-prune":
            return self._act(term, path)
        argument = "".join(term.words)
        if term.name in _ALWAYS_TRUE.split():
            return True
        return None if UNKNOWN in argument else self._test_name(term.name, argument, path)

    def _test_name(self, name: str, argument: str, path: str) -> bool | None:
        if name in ("-iname", "-ipath", "-iwholename"):
            return self._test_name(name.replace("-i", "-", 1), argument.lower(), path.lower())
        if name == "-name":
            return wildcard_match(argument, os.path.basename(path.rstrip("/")))
        if name in ("-path", "-wholename"):
            return wildcard_match(argument, path)
        if name in ("-regex", "-iregex"):
            pattern = compile_posix(argument, self._is_extended, ignore_case=name == "-iregex")
            return pattern and bool(pattern.fullmatch(path))
        return self._test_file(name, argument, self._absolute(path))

    def _test_file(self, name: str, argument: str, full: str) -> bool | None:
        files = self._shell.disk
        if name == "-type":
            return _TYPES.get(files.kind(full, follow_links=self._follows), "?") in argument
        if name == "-empty" and files.is_directory(full):
            return not files.listdir(full)
        if name == "-empty":
            return os.path.isfile(full) and not os.path.getsize(full)
        if name == "-executable":
            return os.access(full, os.X_OK)
        if name in find_tests.NAMES and full not in files.pending:
            return find_tests.evaluate(name, argument, full, self._cwd or "")
        return False if name == "-false" else None

    def _act(self, term: FindTerm, path: str) -> bool | None:
        if term.name == "-printf":
            self._printed.append(_formatted("".join(term.words), path))
        elif term.name.startswith("-print"):
            self._printed.append(path)
        elif term.name == "-prune":
            self._is_pruned = True
        elif term.name == "-delete":
            self._delete(self._absolute(path))
        elif term.name in EXEC_ACTIONS and len(term.words) > 1:
            return self._execute(term, path)
        return True

    def _delete(self, full: str) -> None:
        if not self._shell.disk.is_directory(full, follow_links=False) and self._shell.disk.existed_before(full):
            self._deleted.append(full)
        self._shell.remove(full, "find -delete", recursive=False)

    def _execute(self, term: FindTerm, path: str) -> bool | None:
        *template, end = term.words
        argv = [word.replace("{}", path) for word in template]
        if end == ";" and template[0] in ("grep", "test", "["):
            return self._run_test(argv)
        if template[0] in READ_ONLY_PROGRAMS:
            return None  # its exit code decides what follows
        if term.name.endswith("dir"):
            argv = [word.replace("{}", "./" + os.path.basename(path)) for word in template]
            run_bulk(self._shell, [argv], os.path.dirname(self._absolute(path)))
        elif end == "+":
            self._batches.setdefault(term, []).append(path)
        else:
            run_bulk(self._shell, [argv], self._cwd)
            if word_at(argv, 0) in ("sh", "bash", "cmp"):
                return None
        return True

    def _run_test(self, argv: list[str]) -> bool | None:
        if argv[0] != "grep":
            return conditions.evaluate(self._shell, [word for word in argv[1:] if word != "]"])
        words = [word for word in argv[1:] if word not in ("-q", "--quiet")]
        with self._shell.in_directory(self._cwd):
            found = read(self._shell.run_program(["grep", "-l", *words], ""))
        return None if UNKNOWN in found else bool(found)


def _formatted(form: str, path: str) -> str:
    if not form.endswith(("\\n", "\\0")) or form.replace("%p", "").replace("%h", "").replace("%f", "").count("%"):
        return UNKNOWN
    return form[:-2].replace("%h", os.path.dirname(path)).replace("%f", os.path.basename(path)).replace("%p", path)
