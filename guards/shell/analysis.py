"""The entry point of the analyser: simulates scripts, simple commands and functions, and collects their effects."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import replace

from guards.shell import builtins, disk, expansion, redirections, script_files
from guards.shell.control_flow import ControlFlow
from guards.shell.effects import UNKNOWN, Effects
from guards.shell.parser import parse
from guards.shell.programs import dispatch
from guards.shell.state import Stream, read
from guards.shell.syntax import CommandKind, ShellNode, Word, assigned_name

MAX_PROGRAM_DEPTH = 150
MAX_FUNCTION_DEPTH = 20
# A cmdlet's name, a .NET call, an assignment or a here-string. None of them is likely to start a command in bash.
_POWERSHELL_HINT = re.compile(
    r"(?i)\b(?:get|set|add|clear|new|remove|move|copy|rename|push|test|write|out|tee|export|invoke|expand|compress"
    r"|foreach)-(?:content|item|childitem|location|path|object|archive|csv|webrequest|expression|output|host|file)\b"
    r"|\]::|\$[\w:]{1,50} = |(?:^|(?<=\s))@['\"]?\n"
)
_LOCAL_DECLARATIONS = ("declare", "local", "typeset")
_DECLARATIONS = ("export", "readonly", *_LOCAL_DECLARATIONS)


def analyse(
    command: str, cwd: str, environ: Mapping[str, str], sampled: Collection[str] = (), reads_scripts: bool = False
) -> Effects:
    """Predict what a bash or zsh command would do if it ran in `cwd`. PowerShell is recognised by its text.

    The folders in `sampled` seem to hold only `disk.SAMPLE_FILES`. `script_files` explains `reads_scripts`.
    """
    shell = Interpreter(cwd, environ, sampled)
    if reads_scripts:
        shell.reads_scripts = True
        shell.disk.entries_left = script_files.MAX_ENTRIES
    shell.steps_left += len(command)
    shell.run_script(command)
    effects = shell.finish()
    if not _is_powershell(command, effects):
        return effects
    as_powershell = analyse_powershell(command, cwd, environ, sampled)
    # Bash may run it after all. The after-check would find its writes, but not these.
    as_powershell.commands += effects.commands
    as_powershell.tree_removals += effects.tree_removals
    as_powershell.listed_folders |= effects.listed_folders
    as_powershell.evasions = as_powershell.evasions or effects.evasions
    return as_powershell


def analyse_powershell(command: str, cwd: str, environ: Mapping[str, str], sampled: Collection[str] = ()) -> Effects:
    """Predict what a PowerShell command would do if it ran in `cwd`."""
    shell = Interpreter(cwd, environ, sampled)
    shell.effects.is_powershell = True
    shell.run_powershell(command)
    return shell.finish()


def _is_powershell(command: str, as_bash: Effects) -> bool:
    """Whether the text is PowerShell. Codex, Gemini CLI and Cursor do not say which shell runs a command."""
    if not _POWERSHELL_HINT.search(command):
        return False
    from guards.shell.powershell import parser

    programs = [each.argv for each in as_bash.commands if each.cwd]
    if any(argv[0].startswith(("pwsh", "powershell")) for argv in programs):  # the cmdlets are its own
        return False
    is_odd_bash = any(_POWERSHELL_HINT.match(argv[0]) or argv[1:2] in (["="], ["{"]) for argv in programs)
    return (is_odd_bash or not parse(command)[1]) and parser.parse(command)[1]


class Interpreter(ControlFlow):
    """The complete simulated shell."""

    def __init__(self, cwd: str, environ: Mapping[str, str], sampled: Collection[str] = ()) -> None:
        super().__init__(cwd, environ)
        if sampled:
            self.disk = disk.SampleDisk(sampled)
        self.depth = 0
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 6000))  # a hundred levels take a dozen frames each

    def finish(self) -> Effects:
        self.effects.directories = list(dict.fromkeys(self.effects.directories))[:50]
        self.effects.listed_folders = self.disk.listed
        self.effects.background |= self.background_jobs > 0
        return self.effects

    def run_script(self, text: str, stdin: Stream = UNKNOWN, arguments: list[str] | None = None) -> Stream:
        self.steps_left -= len(text) // 20
        if self.steps_left < 0:
            return self.give_up()
        node, is_whole = parse(text.replace(UNKNOWN, "${?}"), self.depth, self.is_zsh)
        saved = self.save()
        caller = self.current_command
        self.current_command = None
        if arguments is not None:
            self.variables |= {"0": "".join(arguments[:1]), "@": arguments[1:]}
        is_new_shell = arguments is not None or self.depth == 0
        self.depth += 1
        output = self._with_traps(node, stdin) if is_new_shell else self.run(node, stdin)
        if not is_whole or UNKNOWN in text:
            self.give_up()
        self.depth -= 1
        self.current_command = caller
        if arguments is not None:
            self._leave_subshell(saved)
        return output

    def run_program(self, argv: list[str], stdin: Stream = UNKNOWN) -> Stream:
        if not argv:
            return ""
        self.steps_left -= 1 + len(argv) // 20
        if self.steps_left < 0 or self.depth > MAX_PROGRAM_DEPTH:
            return self.give_up()
        cwd = self.cwd
        caller = self.current_command
        self.depth += 1
        output = dispatch.run(self, argv, stdin)
        self.depth -= 1
        self.cwd = cwd
        self.current_command = caller
        return output

    def run_powershell(self, code: str) -> None:
        from guards.shell.powershell import interpreter  # costly to import, and few commands need it

        interpreter.run(self, code)

    def run_remote(self, argv: list[str], stdin: Stream) -> None:
        remote = Interpreter("/", {})
        remote.cwd = None
        remote.disk = disk.UnknownDisk()
        remote.has_unknown_files = remote.has_unknown_variables = True
        remote.git_queries_left = 0
        remote.steps_left = self.steps_left
        remote.depth = self.depth
        remote.run_program(argv, stdin)
        self.steps_left = remote.steps_left
        self.effects.commands += [replace(command, cwd=None, opaque=False) for command in remote.effects.commands]

    def output_of(self, node: ShellNode) -> str:
        body = node.children[0] if len(node.children) == 1 else node
        if body.kind is CommandKind.SIMPLE and not body.words and [each.operator for each in body.redirects] == ["<"]:
            return self.read_text(expansion.expand_string(self, body.redirects[0].target))
        return read(self._run_in_subshell(node, UNKNOWN))

    def process_file(self, node: ShellNode) -> str:
        name = f"/dev/fd/{63 + len(self.disk.pending)}"
        text = self.output_of(node) if len(self.disk.pending) < 2000 else read(self.give_up())
        self.disk.pending[name] = disk.PendingEntry(disk.FILE, text)
        return name

    def _simple(self, node: ShellNode, stdin: Stream) -> Stream:
        self.current_command = None
        self.has_failed_glob = False
        argv = self._arguments(node)
        if not self.has_failed_glob:
            return self._run_simple(node, argv, stdin)
        # zsh skips a command whose glob fails. A host may run bash whatever $SHELL says, so it is still listed.
        write_count = len(self.effects.writes)
        loss_count = len(self.effects.losses)
        output = self._run_simple(node, argv, stdin)
        del self.effects.writes[write_count:]
        del self.effects.losses[loss_count:]
        self.effects.needs_after_check = True
        return output

    def _run_simple(self, node: ShellNode, argv: list[str], stdin: Stream) -> Stream:
        stdin, targets = redirections.resolve(self, node, stdin)
        shadowed = {name: self.variables.get(name) for name in map(_variable_name, node.assignments)}
        for word in node.assignments:
            expansion.assign(self, word)
        self.status = None
        output: Stream = ""
        if argv:
            output = self._call(argv, stdin)
            self._restore_variables(shadowed)
        return redirections.write_output(self, output, targets)

    def _arguments(self, node: ShellNode) -> list[str]:
        if node.program in _DECLARATIONS:
            return expansion.expand_words(self, self._declare(node))
        if node.program != "noglob" or "noglob" in self.options:
            return expansion.expand_words(self, node.words)
        self.options.add("noglob")
        argv = expansion.expand_words(self, node.words)
        self.options.discard("noglob")
        return argv

    def _declare(self, node: ShellNode) -> list[Word]:
        """Perform the assignments after `export`, `local` and similar builtins, and return the other words."""
        if node.program in _LOCAL_DECLARATIONS and self.locals:
            for name in map(_variable_name, node.words[1:]):
                self.locals[-1].setdefault(name, self.variables.get(name, UNKNOWN))
        others = []
        for word in node.words:
            if assigned_name(word.source):
                expansion.assign(self, word)
            else:
                others.append(word)
        return others

    def _restore_variables(self, shadowed: Mapping[str, str | list[str] | None]) -> None:
        """Restore the variables that a `NAME=value command` prefix set for that one command."""
        for name, value in shadowed.items():
            if value is None:
                self.variables.pop(name, None)
            else:
                self.variables[name] = value

    def _call(self, argv: list[str], stdin: Stream) -> Stream:
        if argv[0] in self.functions:
            return self._call_function(self.functions[argv[0]], argv[1:], stdin)
        if argv[0].startswith("=") and argv[0][1:].isalnum():  # zsh's `=rm` is the path of rm
            return self.run_program([argv[0][1:], *argv[1:]], stdin)
        return builtins.run(self, argv, stdin)

    def _call_function(self, body: ShellNode, arguments: list[str], stdin: Stream) -> Stream:
        if self.depth > MAX_FUNCTION_DEPTH:
            return self.give_up()
        self.locals.append({"@": self.variables["@"]})
        self.variables["@"] = arguments
        self.depth += 1
        output = self.run(body, stdin)
        self.depth -= 1
        self.variables |= self.locals.pop()
        if self.pending_jump == "return":
            self.pending_jump = ""
        return output


def _variable_name(word: Word) -> str:
    return assigned_name(word.source) or word.source
