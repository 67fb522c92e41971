"""find: its expression runs over the real files. A test that we cannot decide leaves the file to the after-check."""

from __future__ import annotations

import os

from guards.core.wildcards import fits
from guards.shell import builtins, disk
from guards.shell.effects import UNKNOWN
from guards.shell.machine import Unordered, read
from guards.shell.programs import file_tests
from guards.shell.programs.sweepers import ONLY_READ, sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.shell.machine import Machine, Stream

    Term = tuple[Any, ...]  # an operator or a test, and its arguments

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_FILES = ("-fprint", "-fprint0", "-fprintf", "-fls")
_BARE = (
    "-print -print0 -delete -prune -empty -true -false -depth -d -ls -quit -xdev -mount -follow -daystart "
    "-readable -writable -executable -nouser -nogroup -noleaf"
).split()
_ALWAYS = (
    "-true -depth -d -xdev -mount -daystart -noleaf -maxdepth -mindepth -regextype -readable -writable -ls".split()
)


def run(shell: Machine, arguments: list[str]) -> Stream:
    follows, follows_all = bool({"-H", "-L"} & set(arguments[:2])), "-L" in arguments[:2]
    arguments = [word for word in arguments if word not in ("-H", "-L", "-P", "-E")]
    count = next(
        (at for at, word in enumerate(arguments) if word.startswith("-") or word in ("(", "!")), len(arguments)
    )
    starts = [each + "/" * (follows and shell.is_directory(each) and each[-1] != "/") for each in arguments[:count]]
    finder = _Finder(shell, starts or ["."], arguments[count:], follows_all)
    pairs = list(zip(arguments, arguments[1:], strict=False))
    for flag, name in pairs:
        if flag in _FILES:
            shell.write(name, f"find {flag}")
    if UNKNOWN in arguments[count:]:
        shell.hide()
    if "-delete" not in arguments and all(name in ONLY_READ for flag, name in pairs if flag in _RUNS):
        return finder.output
    shell.hide()
    output = finder.output()
    for term, paths in finder.batches.items():
        sweep(shell, [[each for word in term[1:-1] for each in (paths if word == "{}" else [word])]])
    return output


class _Finder:
    def __init__(self, shell: Machine, starts: list[str], words: list[str], follows: bool) -> None:
        self._follows = follows
        self._shell, self._starts, self._words, self._cwd = shell, starts, words, shell.cwd
        self._at, self._printed, self._pruned = 0, list[str](), False
        self.batches: dict[Term, list[str]] = {}
        self._acts = any(word in ("-print", "-print0", "-printf", "-delete", "-ls", *_RUNS, *_FILES) for word in words)

    def output(self) -> str:
        if self._cwd is None or UNKNOWN in "".join(self._starts) or len(self._words) > 200:
            return UNKNOWN
        self._at, self._printed = 0, []
        expression = self._any() if self._acts else ("and", self._any(), ("-print",))
        limits = dict(zip(self._words, self._words[1:], strict=False))
        low, high = (
            int(text[:9]) if (text := limits.get(name, "")).isdecimal() else usual
            for name, usual in (("-mindepth", 0), ("-maxdepth", 99))
        )
        waiting = [(start, 0) for start in reversed(self._starts) if self._shell.disk.exists(self._full(start))]
        while waiting:
            path, depth = waiting.pop()
            is_folder = self._shell.disk.is_directory(self._full(path), follows=self._follows or path.endswith("/"))
            self._pruned = False
            if depth >= low and self._holds(expression, path) is None:
                self._printed.append(UNKNOWN)
            if is_folder and depth < high and not self._pruned and (depth == 0 or not path.endswith("/.git")):
                waiting += [
                    (os.path.join(path, name), depth + 1) for name in reversed(self._shell.disk.names(self._full(path)))
                ]
        cut = [UNKNOWN] * (self._shell.disk.budget <= 0 or self._shell.has_run_unknown)
        return Unordered("".join(path + "\n" for path in dict.fromkeys(self._printed + cut)))

    def _full(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._cwd or "", path))

    def _take(self, *words: str) -> bool:
        found = self._at < len(self._words) and self._words[self._at] in words
        self._at += found
        return found

    def _any(self) -> Term:
        terms = [self._all()]
        while self._take("-o", "-or"):
            terms.append(self._all())
        return ("or", *terms)

    def _all(self) -> Term:
        terms = []
        while self._at < len(self._words) and self._words[self._at] not in ("-o", "-or", ")"):
            terms += [] if self._take("-a", "-and", ",") else [self._one()]
        return ("and", *terms)

    def _one(self) -> Term:
        if self._take("!", "-not"):
            return ("not", self._one())
        if self._take("("):
            inner = self._any()
            self._take(")")
            return inner
        start, words = self._at, self._words
        name = "".join(words[start : start + 1])
        self._at += 1 if name in _BARE else 3 if name == "-fprintf" else 2
        while (
            name in _RUNS
            and self._at <= len(words)
            and words[self._at - 1] != ";"
            and words[self._at - 2 : self._at] != ["{}", "+"]
        ):
            self._at += 1
        return (name, *words[start + 1 : self._at])

    def _holds(self, term: Term, path: str) -> bool | None:
        name, *rest = term
        if name in ("and", "or"):
            for each in rest:
                if (outcome := self._holds(each, path)) is not (name == "and"):
                    return outcome
            return bool(name == "and")
        if name == "not":
            return None if (outcome := self._holds(rest[0], path)) is None else not outcome
        if name in ("-print", "-print0", "-printf", "-prune", "-delete", *_RUNS, *_FILES):
            return self._act(term, path)
        return True if name in _ALWAYS else self._test(name, "".join(rest), path)

    def _test(self, name: str, argument: str, path: str) -> bool | None:
        full, files = self._full(path), self._shell.disk
        if UNKNOWN in argument:
            return None
        if name in ("-iname", "-ipath", "-iwholename"):
            name, argument, path = "-" + name[2:], argument.lower(), path.lower()
        if name in ("-name", "-path", "-wholename"):
            return fits(argument, os.path.basename(path.rstrip("/")) if name == "-name" else path)
        if name == "-type":
            return {disk.FILE: "f", disk.DIRECTORY: "d", disk.LINK: "l"}.get(
                files.kind(full, follows=self._follows), "?"
            ) in argument
        if name == "-empty":
            return (
                not files.names(full)
                if files.is_directory(full)
                else os.path.isfile(full) and not os.path.getsize(full)
            )
        if name == "-executable":
            return os.access(full, os.X_OK)
        if name in ("-regex", "-iregex"):
            from guards.shell.programs.regexes import compiled

            pattern = compiled(argument, "-regextype" in self._words, name == "-iregex")
            return pattern and bool(pattern.fullmatch(path))
        if name in file_tests.NAMES:
            return None if full in files.planned else file_tests.holds(name, argument, full, self._cwd or "")
        return False if name == "-false" else None

    def _act(self, term: Term, path: str) -> bool | None:
        name, shell = term[0], self._shell
        if name.startswith("-print"):
            self._printed.append(_formatted("".join(term[1:]), path) if name == "-printf" else path)
        elif name == "-prune":
            self._pruned = True
        elif name == "-delete":
            shell.remove(self._full(path), "find -delete", recursive=False)
        elif name in _RUNS and len(term) > 2:
            if term[1] == "grep" and term[-1] == ";":
                words = [word.replace("{}", path) for word in term[2:-1] if word not in ("-q", "--quiet")]
                found = read(shell.program(["grep", "-l", *words], "", self._cwd))
                return None if UNKNOWN in found else bool(found)
            if term[1] in ("test", "[") and term[-1] == ";":
                return builtins.test(shell, [word.replace("{}", path) for word in term[2:-1] if word != "]"])
            if term[1] in ONLY_READ:
                return None  # its exit code decides what follows
            if name.endswith("dir"):
                argv = [word.replace("{}", "./" + os.path.basename(path)) for word in term[1:-1]]
                sweep(shell, [argv], os.path.dirname(self._full(path)))
            elif term[-1] == "+":
                self.batches.setdefault(term, []).append(path)
            else:
                sweep(shell, [[word.replace("{}", path) for word in term[1:-1]]])
                return None if term[1] in ("test", "[", "sh", "bash", "cmp") else True
        return True


def _formatted(form: str, path: str) -> str:
    if not form.endswith(("\\n", "\\0")) or form.replace("%p", "").replace("%h", "").replace("%f", "").count("%"):
        return UNKNOWN
    return form[:-2].replace("%h", os.path.dirname(path)).replace("%f", os.path.basename(path)).replace("%p", path)
