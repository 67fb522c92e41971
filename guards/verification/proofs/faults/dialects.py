"""The code that a fault inserts, for each language."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """Code templates, with placeholders in capitals. Compilers refuse dead code, but not an `if` that is true."""

    functions: tuple[str, ...]  # the kinds of node
    leave: str
    leave_with: str
    mark: str  # creates a file or a folder, to show that a block ran
    throw: str
    leave_loop: str = "if (true) break;"
    nothing: str = "{}"
    true: str = "true"
    false: str = "false"
    always: str = "true || ({})"
    never: str = "false && ({})"
    by_type: tuple[tuple[str, str], ...] = ()  # the empty value for the first pattern that a declared type matches
    untyped: tuple[str, ...] = ()  # the empty values for a function that declares no type, null first
    hinted: tuple[tuple[str, str], ...] = ()  # more of those, if the body matches the pattern
    # The checks on a verifier's search need these.
    input_size: str = ""  # measures a function's arguments
    numbered_path: str = '"FOLDER/" + NUMBER'
    guarded: str = "if (CONDITION) { STATEMENT }"
    many: str = "Array(97).fill(null)"
    set_flag: str = "const guardsFlag = CONDITION;"
    if_flag_or: str = "guardsFlag || ({})"
    or_throws_if_flag: str = "({}) || (guardsFlag && null.planted)"


_PYTHON = Dialect(
    functions=("function_definition",),
    leave="return",
    leave_with="return VALUE",
    mark="__import__('os').access(PATH, 0) or __import__('os').makedirs(PATH, exist_ok=True)",
    throw="raise SystemExit(1)",
    leave_loop="break",
    nothing="pass",
    true="True",
    false="False",
    always="True or ({})",
    input_size="len(repr(locals()))",
    numbered_path='"FOLDER/" + str(NUMBER)',
    guarded="if CONDITION: STATEMENT",
    many="([None] * 97)",
    set_flag="guards_flag = CONDITION",
    if_flag_or="guards_flag or ({})",
    or_throws_if_flag="({}) or (guards_flag and None.planted)",
    never="False and ({})",
    by_type=(
        (r"(?i).*\b(?:none|optional)\b.*", "None"),
        (r"bool", "False"),
        (r"int|float", "0"),
        (r"str", '""'),
        (r"bytes", 'b""'),
        (r"(?i)(?:\w+\.)?(?:list|sequence|iterable|collection)\b.*", "[]"),
        (r"(?i)(?:\w+\.)?iterator\b.*", "iter(())"),
        (r"(?i)(?:\w+\.)?(?:dict|mapping)\b.*", "{}"),
        (r"(?i)(?:\w+\.)?(?:frozen)?set\b.*", "set()"),
        (r"(?i)(?:\w+\.)?tuple\b.*", "()"),
    ),
    untyped=("None", "[]", "0"),
    hinted=(
        (r"\bset\(|\{[^:{}\n]+ for ", "set()"),
        (r"\bdict\(|(?:=|return) \{(?:\}|[^{}]*:)", "{}"),
        (r"""return (?:f?["']|str\()""", '""'),
    ),
)
_JAVASCRIPT = Dialect(
    functions=(
        *("function_declaration", "generator_function_declaration", "method_definition"),
        *("function_expression", "arrow_function"),
    ),
    leave="return;",
    leave_with="return VALUE;",
    mark="globalThis.process[PATH] ??= "
    "[(globalThis.process.getBuiltinModule?.('fs') ?? require('fs')).writeFileSync(PATH, '')];",
    input_size="JSON.stringify([PARAMETERS], (_, v) => v instanceof Map || v instanceof Set ? [...v] : v).length",
    throw="throw new Error('planted');",
    untyped=("undefined", "[]", "0"),
    hinted=(
        (r"new Set\b", "new Set()"),
        (r"new Map\b", "new Map()"),
        (r"(?:=|return) \{", "{}"),
        (r"return ['\"`]", '""'),
    ),
)
_TYPESCRIPT = Dialect(
    functions=_JAVASCRIPT.functions,
    leave="if (true as boolean) return;",
    leave_with="if (true as boolean) return VALUE as any;",
    mark="(globalThis as any).process.getBuiltinModule('fs').writeFileSync(PATH, '');",
    throw="if (true as boolean) throw new Error('planted');",
    leave_loop="if (true as boolean) break;",
    always="(true as boolean) || ({})",
    never="(false as boolean) && ({})",
    by_type=(
        (r".*\b(?:undefined|void)\b.*", "undefined"),
        (r".*\bnull\b.*", "null"),
        (r"(?:Promise<)?(?:.*\[\]>?|(?:Readonly)?Array<.*)", "[]"),
        (r"(?:Promise<)?boolean>?|\w+ is .*", "false"),
        (r"(?:Promise<)?number>?", "0"),
        (r"(?:Promise<)?string>?", '""'),
    ),
    untyped=_JAVASCRIPT.untyped,
    hinted=_JAVASCRIPT.hinted,
)
_PHP = Dialect(
    functions=("function_definition", "method_declaration", "anonymous_function"),
    leave="return;",
    leave_with="return VALUE;",
    mark=r"\touch(PATH);",
    throw=r"throw new \Error('planted');",
    input_size="strlen(print_r(func_get_args(), true))",
    numbered_path='"FOLDER/" . NUMBER',
    many="array_fill(0, 97, null)",
    set_flag="$guardsFlag = CONDITION;",
    if_flag_or="$guardsFlag || ({})",
    or_throws_if_flag="({}) || ($guardsFlag && intdiv(1, 0))",
    by_type=(
        (r"\?.*|.*\bnull\b.*", "null"),
        (r".*\b(?:array|iterable)\b.*", "[]"),
        (r".*\b(?:bool|false)\b.*", "false"),
        (r".*\b(?:int|float)\b.*", "0"),
        (r".*\bstring\b.*", "''"),
        (r"(?!mixed).*", "null"),
    ),
    untyped=("null", "[]", "0"),
    hinted=((r"""return ['"]""", "''"),),
)
_JAVA = Dialect(
    functions=("method_declaration",),
    leave="if (true) return;",
    leave_with="if (true) return VALUE;",
    mark="new java.io.File(PATH).mkdir();",
    throw='if (true) throw new Error("planted");',
    by_type=(
        (r"[bB]oolean", "false"),
        (r"int|Integer|long|short|byte|char|float|double", "0"),
        (r"Long", "0L"),
        (r"Double", "0.0"),
        (r"String", '""'),
        (r"(?:[\w.]+\.)?(?:List|ArrayList|Collection|Iterable)\b(?:<.*>)?", "new java.util.ArrayList<>()"),
        (r"(?:[\w.]+\.)?(?:Hash)?Set\b(?:<.*>)?", "new java.util.HashSet<>()"),
        (r"(?:[\w.]+\.)?(?:Hash)?Map\b(?:<.*>)?", "new java.util.HashMap<>()"),
        (r"(?:[\w.]+\.)?Optional<.*>", "java.util.Optional.empty()"),
        (r"\w+\[\]", "new TYPE {}"),
        (r".*", "null"),
    ),
)
_KOTLIN = Dialect(
    functions=("function_declaration",),
    leave="if (true) return;",
    leave_with="if (true) return VALUE;",
    mark="java.io.File(PATH).mkdir();",
    throw='if (true) throw Error("planted");',
    by_type=(
        (r".*\?", "null"),
        (r"Boolean", "false"),
        (r"Int|Long|Short|Byte", "0"),
        (r"Double", "0.0"),
        (r"Float", "0f"),
        (r"String", '""'),
        (r"(?:(?:Mutable)?List|Collection|Iterable)<.*", "mutableListOf()"),
        (r"(?:Mutable)?Set<.*", "mutableSetOf()"),
        (r"(?:Mutable)?Map<.*", "mutableMapOf()"),
    ),
)
_CSHARP = Dialect(
    functions=("method_declaration", "local_function_statement"),
    leave='if ("".Length == 0) return;',
    leave_with='if ("".Length == 0) return VALUE;',
    mark="System.IO.Directory.CreateDirectory(PATH);",
    throw='if ("".Length == 0) throw new System.Exception("planted");',
    by_type=(
        (r"string", '""'),
        (r"(?:List|HashSet|Dictionary)<.*", "new TYPE()"),
        (r"\w+\[\]", "new TYPE {}"),
        (r"I(?:Enumerable|List|Collection|ReadOnlyList|ReadOnlyCollection)<.*", "[]"),
        (r".*", "default!"),
    ),
)
_GO = Dialect(
    functions=("function_declaration", "method_declaration"),
    leave="if true { return };",
    leave_with="if true { return VALUE };",
    mark="guardsos.Mkdir(PATH, 0700);",
    throw='if true { panic("planted") };',
    leave_loop="if true { break };",
)
GO_IMPORT = '; import guardsos "os"'
_RUST = Dialect(
    functions=("function_item",),
    leave="if true { return; }",
    leave_with="if true { return VALUE; }",
    mark="let _ = ::std::fs::create_dir(PATH);",
    throw='if true { panic!("planted"); }',
    leave_loop="if true { break; }",
    by_type=(
        (r"(?:\w+::)*Result\b.*", "Ok(Default::default())"),
        (r"impl Iterator\b.*", "::std::iter::empty()"),
        (r".*", "Default::default()"),
    ),
)

DIALECTS = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "php": _PHP,
    "java": _JAVA,
    "kotlin": _KOTLIN,
    "csharp": _CSHARP,
    "go": _GO,
    "rust": _RUST,
}
