"""Works out which files' content a command line would print, for `readers`.

It simulates the command a second time, and follows content through pipes, redirections, variables and copies.
So `cat .env | sort` shows the file, while `export $(cat .env | xargs)` and `cat .env | wc -l` do not.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from guards.core.secret_values import is_env_file
from guards.core.shown import Search, Shown
from guards.parsing.options import Options
from guards.shell import expansion
from guards.shell.analysis import Interpreter
from guards.shell.effects import UNKNOWN, Effects
from guards.shell.programs import printed_files
from guards.shell.programs.find_expression import EXEC_ACTIONS
from guards.shell.state import Stream, read
from guards.shell.syntax import CommandKind, ShellNode, assigned_name
from guards.system import files

_MAX_PIPELINE_STAGES = 50
_WHOLE_VARIABLE = re.compile(r"\$(\w+|\{\w+\})")
_TERMINAL = ("/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2", "1", "2")


def is_worth_tracing(command: str, effects: Effects, is_restricted: Callable[[str], bool]) -> bool:
    """Whether the command may print a restricted file. This quick test saves most commands a second simulation."""
    if "$(<" in command or any(printed_files.finds_its_own_files(each.argv) for each in effects.commands):
        return True
    named = (os.path.join(each.cwd or "/", word) for each in effects.commands for word in each.argv[1:])
    return any(map(is_restricted, filter(os.path.lexists, {*named, *effects.reads})))


def find_shown(command: str, cwd: str, environ: Mapping[str, str]) -> list[Shown]:
    """Return the files that a bash or zsh command prints."""
    tracer = _Tracer(cwd, environ)
    tracer.steps_left += len(command)
    tracer.run_script(command)
    return list(dict.fromkeys([*tracer.on_stdout, *tracer.on_terminal]))


class _Tracer(Interpreter):
    """A simulated shell that knows which files' content each stream carries."""

    def __init__(self, cwd: str, environ: Mapping[str, str]) -> None:
        super().__init__(cwd, environ)
        self.on_stdout: list[Shown] = []
        self.on_terminal: list[Shown] = []  # past any pipe, as with `>&2`
        self._on_stdin: list[Shown] | None = None  # None: no pipe or file is connected
        self._in_arguments: list[Shown] = []  # from `$(...)` in the current command
        self._in_files: dict[str, list[Shown]] = {}  # by absolute path: what this command line has put there
        self._in_variables: dict[str, list[Shown]] = {}

    @contextmanager
    def _capturing(self) -> Iterator[list[Shown]]:
        outer = self.on_stdout
        self.on_stdout = []
        yield self.on_stdout
        self.on_stdout = outer

    def _content_of(self, name: str) -> list[Shown]:
        path = self.path(name)
        if path is None:
            return []
        if path in self._in_files:
            return self._in_files[path]
        for copy in filter(self._in_files.__contains__, files.parents(path)):
            return [Shown(each.path + path.removeprefix(copy)) for each in self._in_files[copy]]
        real = self.disk.resolve(path)
        return [Shown(real)] if os.path.exists(real) else []

    def run(self, node: ShellNode, stdin: Stream) -> Stream:
        outer = self._on_stdin, self._in_arguments
        self._in_arguments = []
        destination = None
        for redirect in node.redirects:
            if redirect.operator == "<" and redirect.number in ("", "0"):
                self._on_stdin = self._content_of(expansion.expand_string(self, redirect.target))
            elif ">" in redirect.operator and redirect.number in ("", "1"):
                destination = expansion.expand_string(self, redirect.target)
        with self._capturing() as printed:
            output = super().run(node, stdin)
        self._send(printed, destination)
        self._on_stdin, self._in_arguments = outer
        return output

    def _simple(self, node: ShellNode, stdin: Stream) -> Stream:
        for word in [*node.assignments, *node.words]:
            for name in _WHOLE_VARIABLE.findall(word.source):
                self._in_arguments += self._in_variables.get(name.strip("{}"), [])
        output = super()._simple(node, stdin)
        for name in filter(None, (assigned_name(word.source) for word in [*node.assignments, *node.words])):
            self._in_variables[name] = list(self._in_arguments)
        if node.program == "read":  # the last variable gets the rest of the line; an earlier one may get only a key
            self._in_variables[node.words[-1].source] = self._on_stdin or []
        return output

    def _send(self, content: list[Shown], destination: str | None) -> None:
        if destination is None:
            self.on_stdout += content
        elif destination in _TERMINAL:
            self.on_terminal += content
        elif content and (path := self.path(destination)) and path != os.devnull:
            self._in_files[path] = content

    def _pipe(self, node: ShellNode, stdin: Stream) -> Stream:
        if len(node.children) > _MAX_PIPELINE_STAGES:
            return self.give_up()
        for stage in node.children[:-1]:
            with self._capturing() as piped:
                stdin = self._run_in_subshell(stage, stdin)
            self._on_stdin = piped
        output = self._run_in_subshell(node.children[-1], stdin)
        self.status = None
        return output

    def output_of(self, node: ShellNode) -> str:
        body = node.children[0] if len(node.children) == 1 else node
        with self._capturing() as captured:
            text = super().output_of(node)
        if body.kind is CommandKind.SIMPLE and not body.words and body.redirects:  # `$(<file)`
            captured += self._content_of(expansion.expand_string(self, body.redirects[0].target))
        self._in_arguments += captured
        return text

    def process_file(self, node: ShellNode) -> str:
        known = len(self._in_arguments)
        name = super().process_file(node)
        self._in_files[name] = self._in_arguments[known:]
        del self._in_arguments[known:]
        return name

    def run_program(self, argv: list[str], stdin: Stream = UNKNOWN) -> Stream:
        name = os.path.basename(argv[0]) if argv else ""
        git_runs = len(self.effects.git_runs)
        if name in ("echo", "printf"):
            self.on_stdout += self._in_arguments
        elif name == "find" and printed_files.finds_its_own_files(argv):
            # The analyser skips an action that writes nothing. Behind `env` it follows it.
            argv = [each for word in argv for each in ([word, "env"] if word in EXEC_ACTIONS else [word])]
        elif name == "cp" and len(operands := Options(argv[1:]).operands) == 2:
            source, target = operands
            inside = os.path.join(target, os.path.basename(source)) if self.is_directory(target) else target
            self._send(self._content_of(source), inside)
        elif printing := printed_files.parse(self, name, argv[1:]):
            self.on_stdout += self._printed(printing)
        output = super().run_program(argv, stdin)
        if name == "git" and len(self.effects.git_runs) == git_runs + 1:
            self.on_stdout += printed_files.by_git(self, self.effects.git_runs[-1])
        # The analyser runs `xargs cat` only when its output is read.
        is_lazy = name == "xargs" and printed_files.finds_its_own_files(argv)
        return read(output) if is_lazy else output

    def _printed(self, printing: printed_files.Printing) -> list[Shown]:
        names = printing.files or (["."] if printing.is_recursive and self._on_stdin is None else [])
        if not printing.is_recursive:
            names = [name for name in names if not self.is_directory(name)]
        sources = [each for name in names for each in self._content_of(name)]
        sources = [self._as_printed(each, printing) for each in sources]
        if not printing.files or "-" in printing.files:
            piped = [each for each in self._on_stdin or () if not (printing.only_names and _is_labelled(each))]
            sources += [_filtered(each, printing.search) for each in piped]
        return [each._replace(only_keys=each.only_keys or printing.only_keys) for each in sources]

    def _as_printed(self, source: Shown, printing: printed_files.Printing) -> Shown:
        is_one_of_many = printing.search is not None and len(printing.files) > 1
        is_incidental = self.in_bulk_edit or (is_one_of_many and not is_env_file(os.path.basename(source.path)))
        return source._replace(search=printing.search, is_incidental=is_incidental and not os.path.isdir(source.path))


def _is_labelled(source: Shown) -> bool:
    """Whether each line starts with its file's name, as when grep searches several files."""
    return source.search is not None and (source.is_incidental or os.path.isdir(source.path))


def _filtered(source: Shown, later: Search | None) -> Shown:
    """Apply a later stage of a pipeline to a search's output, as in `grep -r x . | grep -v tests/`."""
    if source.search is None or later is None or not later.is_inverted:
        return source
    return source._replace(search=source.search._replace(omitted=(*source.search.omitted, *later.regexes)))
