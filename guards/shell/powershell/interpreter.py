"""Simulates PowerShell's statements and commands. When a condition cannot be predicted, it follows both branches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from guards.shell.effects import UNKNOWN, Command
from guards.shell.powershell import dotnet, values
from guards.shell.powershell.cmdlets import CMDLETS, COMMON_SWITCHES, VALUE_PARAMETERS, Cmdlet, CmdletCall
from guards.shell.powershell.parser import PsKind, PsNode, parse
from guards.shell.powershell.values import MAX_ITEMS, FileInfo, PsValue, path_of, text_of, texts_of, truth
from guards.shell.state import Shell, as_lines, read

MAX_CALL_DEPTH = 10
_CONSTANTS: dict[str, PsValue] = {"true": [True], "false": [False], "null": []}


class PsArgument(NamedTuple):
    name: str  # of a parameter, as typed; "" for a plain value
    value: PsValue | None  # None for a parameter without `:value`


def run(shell: Shell, code: str) -> None:
    shell.effects.hidden_writes = True
    with shell.in_directory(shell.cwd):
        PowerShellInterpreter(shell).evaluate(parse(code)[0])


class PowerShellInterpreter:
    """`evaluate` dispatches each node to the method named after its kind."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._process_cwd = shell.cwd
        self._variables = {**_CONSTANTS, "home": [shell.value("HOME") or UNKNOWN]}
        self._functions: dict[str, PsNode] = {}
        self._before_loop: dict[str, PsValue] | None = None  # the variables outside the outermost loop
        self._pending_jump = ""
        self._depth = 0

    def evaluate(self, node: PsNode, piped: PsValue | None = None) -> PsValue:
        """Run a node. A program's output is left as a function, which `_value` calls if it is needed."""
        self._shell.steps_left -= 1
        if self._shell.steps_left < 0 or self._pending_jump:
            return []
        takes_input = node.kind in (PsKind.COMMAND, PsKind.REDIRECTION)
        method = getattr(self, "_" + node.kind)
        result: PsValue = method(node, piped) if takes_input else method(node)
        return result if len(result) <= MAX_ITEMS else [*result[:MAX_ITEMS], UNKNOWN]

    def _value(self, node: PsNode, piped: PsValue | None = None) -> PsValue:
        found: PsValue = []
        for item in self.evaluate(node, piped):
            found += read(item).splitlines() if callable(item) else [item]
        return found

    def _text(self, node: PsNode) -> PsValue:
        return [node.text]

    def _template(self, node: PsNode) -> PsValue:
        return [text_of([text_of(self._value(piece)) for piece in node.children], "")]

    def _variable(self, node: PsNode) -> PsValue:
        if node.text.lower().startswith("env:"):
            return [self._shell.value(node.text[len("env:") :]) or UNKNOWN]
        if node.text.lower() == "pwd" and self._shell.cwd:
            return [FileInfo(self._shell.cwd)]
        return self._variables.get(node.text.lower().replace("psitem", "_"), [UNKNOWN])

    def _array(self, node: PsNode) -> PsValue:
        return [item for child in node.children for item in self.evaluate(child)]

    def _table(self, node: PsNode) -> PsValue:
        items = [self._value(child) for child in node.children]
        return [{text_of(key): value for key, value in zip(items[::2], items[1::2], strict=True)}]

    def _block(self, node: PsNode) -> PsValue:
        return [node]

    _type = _block

    def _operator(self, node: PsNode) -> PsValue:
        operands = [self._value(child) for child in node.children]
        return values.binary(node.text, *operands) if operands[1:] else values.unary(node.text, *operands)

    def _member(self, node: PsNode) -> PsValue:
        owner = self._value(node.children[0])
        if not node.children[1:]:
            return values.property_of(self._shell, owner, node.text)
        arguments = [text_of(self._value(child)) for child in node.children[1].children]
        self._shell.current_command = None
        with self._shell.in_directory(self._process_cwd):
            if node.children[0].kind is PsKind.TYPE:
                return dotnet.call_static(self._shell, f"{node.children[0].text}.{node.text}", arguments)
            return [item for each in owner for item in dotnet.call_method(self._shell, each, node.text, arguments)]

    def _assignment(self, node: PsNode) -> PsValue:
        target, source = node.children
        value = self._value(source)
        if node.text != "=":
            value = values.binary(node.text[0], self._value(target), value)
        while target.kind is PsKind.OPERATOR and target.text == "-as":  # `[string]$name = ...`
            target = target.children[0]
        if target.kind is not PsKind.VARIABLE:  # a member, an element or several variables
            self._forget(target)
        elif target.text.lower().startswith("env:"):
            self._shell.assign(target.text[len("env:") :], text_of(value))
        elif target.text.lower() not in _CONSTANTS:
            self._variables[target.text.lower()] = value
        return []

    def _forget(self, target: PsNode) -> None:
        if target.kind is PsKind.VARIABLE:
            self._variables.pop(target.text.lower(), None)
        for child in target.children:
            self._forget(child)

    def _pipeline(self, node: PsNode) -> PsValue:
        piped = None
        for stage in node.children[:-1]:
            piped = self._value(stage, piped)
        return self.evaluate(node.children[-1], piped)

    def _redirection(self, node: PsNode, piped: PsValue | None) -> PsValue:
        output = self.evaluate(node.children[0], piped)
        self._shell.current_command = None
        if target := self._value(node.children[1]):
            path = path_of(self._shell, text_of(target))
            self._shell.write(path, "the redirection >", appends=node.text.endswith(">>"))
        return [] if node.text[0] in ">1*" else output

    def _jump(self, node: PsNode) -> PsValue:
        output = self._array(node)
        self._pending_jump = node.text
        return output

    def _function(self, node: PsNode) -> PsValue:
        self._functions[node.text.lower()] = node.children[0]
        return []

    def _if(self, node: PsNode) -> PsValue:
        test, *branches = node.children
        holds = truth(self._value(test))
        if holds is not None:
            return self.evaluate(branches[0 if holds else 1])
        if self._before_loop is not None:  # the test may filter out the owned files
            self._variables = _common_variables(self._variables, self._before_loop)
        start = (self._variables, self._shell.cwd)
        ends = []
        for branch in branches:
            self._variables, self._shell.cwd = dict(start[0]), start[1]
            self.evaluate(branch)
            if not self._pending_jump:
                ends.append((self._variables, self._shell.cwd))
            self._pending_jump = ""
        ends = ends or [start]
        self._variables = _common_variables(ends[0][0], ends[-1][0])
        self._shell.cwd = ends[0][1] if ends[0][1] == ends[-1][1] else None
        return [UNKNOWN]

    def _foreach(self, node: PsNode) -> PsValue:
        items = self._value(node.children[0])
        return [item for _ in self._each(node.text.lower(), items) for item in self.evaluate(node.children[1])]

    def _each(self, variable: str, items: PsValue) -> Iterator[Any]:
        """Yield each item while `variable` holds it, until the loop is left."""
        outer = self._before_loop
        outer_item = self._variables.get("_", [])
        if outer is None and len(items) > 1:
            self._before_loop = dict(self._variables)
        for item in items:
            self._variables[variable] = [item]
            yield item
            jump = self._pending_jump
            if jump in ("break", "continue"):
                self._pending_jump = ""
            if jump not in ("", "continue"):
                break
        self._before_loop = outer
        self._variables["_"] = outer_item

    def _run_block(self, block: PsNode) -> PsValue:
        if self._depth >= MAX_CALL_DEPTH:
            return [UNKNOWN]
        self._depth += 1
        output = self._value(block.children[1])
        self._depth -= 1
        if self._pending_jump == "return":
            self._pending_jump = ""
        return output

    def _call(self, block: PsNode, arguments: list[PsArgument]) -> PsValue:
        """Call a function or a script block, in a scope of its own."""
        outer = self._variables
        self._variables = dict(outer)
        self.evaluate(block.children[0])
        names = [parameter.children[0].text.lower() for parameter in block.children[0].children]
        bound = _bind(arguments, names or ["args"], [], [])
        self._variables |= dict.fromkeys(names, [UNKNOWN]) if bound is None else bound
        output = self._run_block(block)
        self._variables = outer
        return output

    def _command(self, node: PsNode, piped: PsValue | None) -> PsValue:
        first, *arguments = [*self._arguments(node.children)] or [PsArgument("", [])]
        if block := _block_in(first.value):
            return self._call(block, arguments)
        name = text_of(first.value or [UNKNOWN])
        if name.lower() in self._functions:
            return self._call(self._functions[name.lower()], arguments)
        if (output := self._run_on_objects(name.lower(), arguments, piped or [])) is not None:
            return output
        argv = [name, *_words(arguments)]
        if cmdlet := CMDLETS.get(name.lower()):
            switches = f"{cmdlet.switches} {COMMON_SWITCHES}".split()
            parameters = _bind(arguments, cmdlet.positional.split(), switches, VALUE_PARAMETERS.split())
            if parameters is not None and not _is_for_native_program(name, cmdlet, arguments):
                self._shell.current_command = Command(argv, self._shell.cwd, opaque=False, spellings=(tuple(argv),))
                self._shell.effects.commands.append(self._shell.current_command)
                return self._run_cmdlet(cmdlet, CmdletCall(self._shell, name, parameters, piped))
            if cmdlet in (CMDLETS["cd"], CMDLETS["pushd"], CMDLETS["popd"]):
                self._shell.cwd = None
        return self._run_program(argv, piped)

    def _run_program(self, argv: list[str], piped: PsValue | None) -> PsValue:
        program, *words = argv
        had_unknown_files = self._shell.has_unknown_files
        words = [path_of(self._shell, word) if word.startswith(("~", ".\\")) else word for word in words]
        stdin = UNKNOWN if piped is None else as_lines(texts_of(piped))
        output = self._shell.run_program([program.replace("\\", "/").removesuffix(".exe"), *words], stdin)
        if program.lower().startswith(("get-", "write-", "format-", "out-", "convert", "select-", "measure-")):
            self._shell.has_unknown_files = had_unknown_files
        return [] if program.lower() in ("out-null", "write-host") else [lambda: read(output)]

    def _arguments(self, words: Iterable[PsNode]) -> Iterator[PsArgument]:
        for word in words:
            if word.kind is PsKind.PARAMETER:
                yield PsArgument(word.text, self._value(word.children[0]) if word.children else None)
            elif word.kind is not PsKind.SPLAT:
                yield PsArgument("", self._value(word))
            else:
                for item in self._variable(word):
                    entries = item.items() if isinstance(item, dict) else [("", [item])]
                    yield from (PsArgument(*entry) for entry in entries)

    def _run_cmdlet(self, cmdlet: Cmdlet, call: CmdletCall) -> PsValue:
        if truth(call.parameters.get("whatif", [])) is not False:
            return []
        if "filepath" in call.parameters:
            call.parameters["path"] = call.parameters["filepath"]
        blocks = {name: block for name, value in call.parameters.items() if (block := _block_in(value))}
        if not blocks or not call.piped:
            return cmdlet.run(call)
        output = []
        for item in self._each("_", call.piped):  # as in `Rename-Item -NewName { $_.Name + '.bak' }`
            parameters = call.parameters | {name: self._run_block(block) for name, block in blocks.items()}
            output += cmdlet.run(CmdletCall(self._shell, call.name, parameters, [item]))
        return output

    def _run_on_objects(self, name: str, arguments: list[PsArgument], piped: PsValue) -> PsValue | None:
        """Run a cmdlet that takes code or picks among objects. Return None if `name` is not one."""
        blocks = [block for argument in arguments if (block := _block_in(argument.value))]
        words = _words(arguments)
        match name:
            case "foreach-object" | "foreach" | "%" if len(blocks) == 1:
                return [item for _ in self._each("_", piped) for item in self._run_block(blocks[0])]
            case "foreach-object" | "foreach" | "%" if len(words) == 1:
                return values.property_of(self._shell, piped, words[0].lower())
            case "where-object" | "where" | "?":
                results = [(item, self._passes(item, blocks, arguments)) for item in self._each("_", piped)]
                return [item if result else UNKNOWN for item, result in results if result is not False]
            case "select-object" | "select" if len(words) == 2 and "-expandproperty".startswith(words[0].lower()):
                return values.property_of(self._shell, piped, words[1].lower())
            case "select-object" | "select" if len(words) == 2 and words[1].isdecimal() and UNKNOWN not in piped:
                count = int(words[1][:9])
                parts = {"-first": piped[:count], "-last": piped[::-1][:count][::-1], "-skip": piped[count:]}
                return parts.get(words[0].lower())
            case "sort-object":
                return self._sorted(piped, [word.lower() for word in words])
            case "invoke-expression" | "iex":
                code = parse(words[-1] if words else text_of(piped, "\n"))[0]
                return self._run_block(PsNode(PsKind.BLOCK, children=(code, code)))
            case "invoke-command" | "measure-command" if len(blocks) == 1 and len(words) <= 2:
                return self._call(blocks[0], [])
            case "new-object" if words:
                method = words[0].lower().removeprefix("system.") + ".new"
                with self._shell.in_directory(self._process_cwd):
                    return dotnet.call_static(self._shell, method, [word for word in words[1:] if word[:1] != "-"])
        return None

    def _sorted(self, items: PsValue, words: list[str]) -> PsValue | None:
        """Sort items by their text or by one property. Return None if the order is not known."""
        names = [word for word in words if word not in ("-property", "-descending")]
        keys = texts_of(values.property_of(self._shell, items, names[0]) if names else items)
        if len(names) > 1 or len(keys) != len(items) or any(UNKNOWN in key or key.isdecimal() for key in keys):
            return None
        order = sorted(range(len(items)), key=lambda at: keys[at].lower(), reverse="-descending" in words)
        return [items[at] for at in order]

    def _passes(self, item: Any, blocks: list[PsNode], arguments: list[PsArgument]) -> bool | None:
        """Evaluate the test of `Where-Object`: a block, or `Name -like *.md`."""
        if blocks:
            return truth(self._run_block(blocks[0]))
        match arguments:
            case [("", [str(name)]), (sign, None), ("", list(other))]:
                actual = values.property_of(self._shell, [item], name.lower())
                return truth(values.binary("-" + sign.lower(), actual, other))
        return None


def _common_variables(one: dict[str, PsValue], other: dict[str, PsValue]) -> dict[str, PsValue]:
    """Keep the variables that have the same value in both. The others become unknown."""
    return {name: value for name, value in one.items() if other.get(name) == value}


def _block_in(value: PsValue | None) -> PsNode | None:
    return value[0] if value and isinstance(value[0], PsNode) and value[0].kind is PsKind.BLOCK else None


def _words(arguments: list[PsArgument]) -> list[str]:
    """Return the arguments as a native program gets them."""
    words = []
    for name, value in arguments:
        if not name:
            words += texts_of(value or [])
        else:
            words.append(f"-{name}" if value is None else f"-{name}:{text_of(value)}")
    return words


def _is_for_native_program(name: str, cmdlet: Cmdlet, arguments: list[PsArgument]) -> bool:
    """Whether `rm`, `cp` or `mv` has arguments that the cmdlet would reject. Off Windows these are no aliases."""
    operands = [argument for argument in arguments if not argument.name]
    is_short = all(len(argument.name) < 3 for argument in arguments)
    has_more = len(operands) > len(cmdlet.positional.split())
    return name in ("rm", "cp", "mv") and is_short and (has_more or PsArgument("f", None) in arguments)


def _bind(
    arguments: list[PsArgument], positional: list[str], switches: list[str], named: list[str]
) -> dict[str, PsValue] | None:
    """Bind arguments to parameters. The last positional one takes the rest. Return None for an unknown parameter."""
    bound: dict[str, PsValue] = {}
    unnamed = []
    known = [*positional, *named, *switches]
    rest = iter(arguments)
    for given, value in rest:
        if not given:
            unnamed.append(value or [])
            continue
        candidates = [name for name in known if name.startswith(given.lower())]
        if not candidates:
            return None
        name = given.lower() if given.lower() in known else candidates[0]
        if value is None:
            value = [True] if name in switches else next(rest, PsArgument("", [True])).value
        bound[name] = value or []
    free = [name for name in positional if name not in bound and not (name == "path" and "literalpath" in bound)]
    for at, value in enumerate(unnamed if free else []):
        bound.setdefault(free[min(at, len(free) - 1)], []).extend(value)
    return bound
