"""grep, rg and ag. They write nothing, but their output matters in `grep -rl old . | xargs sed -i`."""

from __future__ import annotations

import os
import re

from guards.core.wildcards import wildcard_match
from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.programs.regexes import compile_posix
from guards.shell.state import Shell, Stream, Unordered, read

_VALUE_OPTIONS = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context"
_RIPGREP = " -g --glob -t --type -T -r --replace -E -j --pre"
_SUPPORTED_OPTIONS = (
    "-e -l -L -n -c -H -h -r -R -i -v -F -E -w -s -I -Z -z -0 --null --regexp --include --exclude "
    "--exclude-dir --recursive --files-with-matches --fixed-strings --ignore-case --files -q --quiet"
)


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, _VALUE_OPTIONS + _RIPGREP if name == "rg" else _VALUE_OPTIONS)
    search = _Grep(shell, name, options, stdin)
    if options.has("--pre --hostname-bin --pager"):
        shell.mark_opaque()
    for operand in search.operands:
        shell.record_read(operand)
    if options.has("-q --quiet"):
        shell.status = search.finds()
        return ""
    return search.output


class _Grep:
    def __init__(self, shell: Shell, name: str, options: Options, stdin: Stream) -> None:
        self._shell = shell
        self._cwd = shell.cwd or ""
        self._name = name
        self._options = options
        self._stdin = stdin
        self._patterns = options.values("-e --regexp") or options.operands[:1]
        self._regexes: list[re.Pattern[str]] = []
        self.operands = options.operands if options.has("-e --regexp -f --file --files") else options.operands[1:]

    def finds(self) -> bool | None:
        if not self._patterns:
            return None
        is_word = self._patterns[0].replace(" ", "_").isidentifier()
        if is_word and self._options.has_only("-q --quiet") and len(self.operands) == 1:
            text = self._shell.read_text(self.operands[0])
            return None if UNKNOWN in text else self._patterns[0] in text
        found = self.output()
        return None if UNKNOWN in found else bool(found)

    def output(self) -> str:
        regexes = [self._compiled(pattern) for pattern in self._patterns]
        self._regexes = list(filter(None, regexes))
        if None in regexes or not self._options.has_only(_SUPPORTED_OPTIONS):
            return UNKNOWN
        if not self._cwd or UNKNOWN in "".join(self.operands):
            return UNKNOWN
        if self.operands or self._searches_here():
            return self._search_files()
        text = read(self._stdin)
        return UNKNOWN if UNKNOWN in text else type(text)(self._format_lines("", text))

    def _searches_here(self) -> bool:
        return self._options.has("-r -R --recursive") or (
            self._name in ("rg", "ag") and self._options.has("-l --files")
        )

    def _compiled(self, pattern: str) -> re.Pattern[str] | None:
        is_fixed = self._name == "fgrep" or self._options.has("-F --fixed-strings")
        if is_fixed:
            pattern = re.escape(pattern)
        if self._options.has("-w"):
            pattern = rf"\b{pattern}\b"
        is_extended = is_fixed or self._name != "grep" or self._options.has("-E")
        return compile_posix(pattern, is_extended, self._options.has("-i --ignore-case"))

    def _search_files(self) -> str:
        paths = [path for path in self._files() if self._is_included(path)]
        is_as_given = paths == self.operands
        shows_names = (not is_as_given or len(paths) > 1 or self._options.has("-H")) and not self._options.has("-h")
        output = "".join(self._search_file(path, shows_names) for path in paths)
        return output if is_as_given else Unordered(output)

    def _search_file(self, path: str, shows_name: bool) -> str:
        options = self._options
        full = os.path.normpath(os.path.join(self._cwd, path))
        if options.has("--files") and self._shell.disk.pending_kind(full):  # it is listed whatever it holds
            return path + "\n"
        text = self._shell.disk.read_text(full)
        if UNKNOWN in text:
            return UNKNOWN + "\n"
        if not options.has("-l -L --files-with-matches --files"):
            return self._format_lines(f"{path}:" if shows_name else "", text)
        is_hit = bool(self._selected_lines(text)) if options.has("-v") else self._matches(text)
        return path + "\n" if options.has("--files") or is_hit != options.has("-L") else ""

    def _matches(self, text: str) -> bool:
        return any(regex.search(text) for regex in self._regexes)

    def _selected_lines(self, text: str) -> list[tuple[int, str]]:
        is_wanted = not self._options.has("-v")
        return [(at, line) for at, line in enumerate(text.splitlines(), 1) if self._matches(line[:2000]) == is_wanted]

    def _format_lines(self, prefix: str, text: str) -> str:
        lines = self._selected_lines(text)
        if self._options.has("-c"):
            return f"{prefix}{len(lines)}\n"
        if self._options.has("-n"):
            return "".join(f"{prefix}{at}:{line}\n" for at, line in lines)
        return "".join(f"{prefix}{line}\n" for _, line in lines)

    def _files(self) -> list[str]:
        found = []
        is_grep = self._name.endswith("grep")
        for operand in self.operands or [""]:
            folder = os.path.normpath(os.path.join(self._cwd, operand))
            if not self._shell.disk.is_directory(folder):
                found.append(operand)
            elif not is_grep or self._options.has("-r -R --recursive"):
                below = self._shell.disk.files_below(folder, hidden=is_grep)
                found += [os.path.join(operand, each) for each in below if not os.path.islink(f"{folder}/{each}")]
        return found

    def _is_included(self, path: str) -> bool:
        *folders, name = path.split("/")
        for pattern in self._options.values("--exclude-dir"):
            if any(wildcard_match(pattern.strip("/").removeprefix("./"), folder) for folder in folders):
                return False
        if any(wildcard_match(pattern, name) for pattern in self._options.values("--exclude")):
            return False
        return any(wildcard_match(pattern, name) for pattern in self._options.values("--include") or ["*"])
