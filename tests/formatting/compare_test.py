"""Which changes count as formatting."""

import subprocess

import pytest

from guards.core.likeness import is_formatting_only
from guards.formatting.compare import MAX_PARSED_CHARACTERS
from tests.support.formatters import FORMATTERS
from tests.support.repo import DATA, need

FORMATTING = [
    ("a.py", "x = (a,b)\nclass A():\n  u'''Say\n    so. '''\n", 'x = a, b\n\n\nclass A:\n    """Say so."""\n'),
    ("a.py", "import sys, os\nfrom a import c\nfrom a import b\n", "import os\nimport sys\n\nfrom a import b, c\n"),
    ("a.py", 'import os, time\n"""The time."""\nos.time\n', 'import os\n"""The time."""\nos.time\n'),
    ("a.py", "type A=int\nx=( 'a' )\n", 'type A = int\nx = "a"\n'),
    ("a.py", "\ufeffx = 1\r\n", "x = 1\n"),
    ("a.py", "\n", ""),
    ("a.ts", "import type { A, B } from './a'\n", 'import type {\n  B,\n  A,\n} from "./a";\n'),
    ("a.ts", "import { a, b } from 'a'\nb()\n", "import { b } from 'a'\nb()\n"),
    ("a.ts", "import { a } from 'a'\nimport { b } from 'a'\nb(a)\n", "import { a, b } from 'a'\nb(a)\n"),
    ("a.ts", "import a from 'a' // why\nimport b from 'b'\n", "import a from 'a'; // why\nimport b from 'b';\n"),
    ("a.ts", "type A = B | C\n", "type A =\n  | B\n  | C;\n"),
    ("a.js", "count++\nnext()\n", "count++;\nnext();\n"),
    ("a.js", "\n", ""),
    ("a.go", 'import (\n"os"\n"fmt"\n)\nvar a = fmt.A\n', 'import "fmt"\n\nvar a = fmt.A\n'),
    ("a.rs", "use a::{c, b};\nuse a::d::{self};\n", "use a::{\n    b,\n    c,\n    d,\n};\n"),
    ("A.java", "import b.B;\nimport a.A;\nclass A{int a=(1);}", "import a.A;\nimport b.B;\nclass A { int a = 1; }"),
    ("a.md", "Say\n* *one*\n* two\n", "Say\n\n- _one_\n- two\n"),
    ("a.toml", "a=[1,2]\nb='x' #why\n", 'a = [\n  1,\n  2,\n]\nb = "x" # why\n'),
    ("a.vue", "<p a='b'/>\n<script>f('a')</script>", '<p a="b" />\n<script>\nf("a");\n</script>\n'),
    ("a.zig", "fn f(a:u8)u8{return a;}", "fn f(a: u8) u8 {\n    return a;\n}\n"),
    ("a.gd", "if a:\n  b( 1 )\n", "if a:\n\tb(1)\n"),
]
CHANGES = [
    *[(f"a.{each}", "x = a * (b + c);", "x = a * b + c;") for each in "py js ts c rb lua zig".split()],
    ("a.go", "var x = a * (b + c)", "var x = a*b + c"),
    ("a.rs", "fn f() { a - (b - c) }", "fn f() { a - b - c }"),
    ("a.py", "def f():\n  for a in b:\n    return a\n", "def f():\n  for a in b:\n    pass\n  return a\n"),
    ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
    ("a.py", "if a:\n    b()\n    import c\n", "if a:\n    b()\nimport c\n"),
    ("a.py", "import os\nos.sep\n", "os.sep\n"),
    ("a.py", "from a import B\nx: 'B'\n", "x: 'B'\n"),
    ("a.py", "from a import *\n", ""),
    ("a.py", "from __future__ import annotations\n", ""),
    ("a.py", "from a import b\nb()\n", "from c import b\nb()\n"),
    ("a.py", "from a import b as c, c as b\n", "from a import b, c\n"),
    ("__init__.py", "from a import b\n", ""),
    ("a.py", "x = (a,)\n", "x = (a)\n"),
    ("a.py", "x = 'a b'\n", "x = 'a  b'\n"),
    ("a.py", "x = 'a'\n", "x = 'A'\n"),
    ("a.py", "x = 1\n", "x = '1'\n"),
    ("a.py", "x = 1\n", "x = 1.0\n"),
    ("a.py", "x = ['a', 'b']\n", "x = ['a' 'b']\n"),
    ("a.py", "x = 1\n", "x = 1  # noqa\n"),
    ("a.py", "x = 1\n", "# x = 1\n"),
    ("a.py", "x = (1)\n", "x = (1\n"),
    ("a.py", "type A = int\nx = a[1,]\n", "type A = int\nx = a[1]\n"),
    ("a.py", "type A = int\nimport os\nos.a\n", "type A = int\nos.a\n"),
    ("a.ts", "import { A } from './a'\n", "import { B } from './a'\n"),
    ("a.go", "func f() { g(a) }", "func f() { g(a }"),
    ("a.go", "var x = a[1:len(b)]", "var x = a[1:]"),
    ("a.rs", "#[derive(A)]\nstruct B;\nstruct C;\n", "struct B;\n#[derive(A)]\nstruct C;\n"),
    ("a.ts", "import { A } from './a'\nlet a: A\n", "let a: A\n"),
    ("a.ts", "import { A, B } from './a'\n", "import { A B } from './a'\n"),
    ("a.ts", "import './polyfill'\n", ""),
    ("a.ts", "import A from './a'\n", "import { A } from './a'\n"),
    ("a.tsx", "import A from './a'\nf(<A />)\n", "f(<A />)\n"),
    ("a.tsx", "f(<p>a <b /></p>)", "f(<p>a<b /></p>)"),
    ("a.ts", "a = b | c\n", "a = b || c\n"),
    ("a.ts", "count++;\n", "count--;\n"),
    ("a.ts", "a && (b || c)", "a && b || c"),
    ("a.ts", "f(a)", "f(a"),
    ("a.js", "function f() { return a }", "function f() { return\n a }"),
    ("a.js", "if (a) b()", "if (a); b()"),
    ("a.js", "[a, , b] = c", "[a, b] = c"),
    ("a.js", "x = [a, ,]", "x = [a]"),
    ("a.js", "x = `a b`", "x = `a  b`"),
    ("a.js", "x = `a`", "x = `a `"),
    ("a.js", "x = 'a'", "x = a"),
    ("a.js", "x = 010", "x = 10"),
    ("a.js", "x = 1.00000000000000000000000000000001", "x = 1.00000000000000000000000000000002"),
    ("a.js", "x = (a?.b).c", "x = a?.b.c"),
    ("a.js", "// a\nb()\n", "// a b()\n"),
    ("a.go", 'import "gopkg.in/yaml.v3"\nvar a = yaml.A\n', "var a = yaml.A\n"),
    ("a.go", 'import _ "embed"\n', ""),
    ("a.go", "var x = 1.0 / 2", "var x = 1 / 2"),
    ("a.go", "var x = []any{A{1}}", "var x = []any{B{1}}"),
    ("a.go", "func f() { for ; a; {} }", "func f() { for a; ; {} }"),
    ("a.rs", "use std::io::Write;\n", ""),
    ("a.rs", "pub use a::b;\n", "use a::b;\n"),
    ("a.rs", "#[cfg(unix)]\nuse a;\nuse b;\n", "#[cfg(unix)]\nuse b;\nuse a;\n"),
    ("a.rs", "fn f() { a() }", "fn f() { a(); }"),
    ("a.rs", "fn f() { g(|| { a() }) }", "fn f() { g(|| { a(); }) }"),
    ("a.rs", "fn f() { vec![0; 8] }", "fn f() { vec![0, 8] }"),
    ("a.rs", "fn f() { (a,) }", "fn f() { (a) }"),
    ("a.c", "char c = 'a';", 'char c = "a";'),
    ("a.c", "#define A(x) (x)\n", "#define A(x) x\n"),
    ("a.php", "<?php echo '$a';", '<?php echo "$a";'),
    ("a.sh", "rm -r /tmp/a\n", "rm -r / tmp/a\n"),
    ("a.sh", "(cd a)\nb\n", "cd a\nb\n"),
    ("a.sh", "echo 1.50\n", "echo 1.5\n"),
    ("a.css", "a { top: 10px }", "a { top: 20px }"),
    ("a.css", "a .b { top: 0 }", "a.b { top: 0 }"),
    ("a.json", '{"a": "b c"}', '{"a": "bc"}'),
    ("a.json", '{"a": 1}', '{"a": "1"}'),
    ("a.yml", "a:\n  b: 1\n  c: 2\n", "a:\n  b: 1\nc: 2\n"),
    ("a.yml", "a: 1\n", "a: '1'\n"),
    ("a.toml", "a = 1\n[b]\n", "[b]\na = 1\n"),
    ("a.md", "Be kind, and\nuse the gate.\n", "Be kind, and\n"),
    ("a.md", "Run `a > b`.\n", "Run `a < b`.\n"),
    ("a.md", "[a](b)\n", "[a](c)\n"),
    ("a.md", "a\n", "~~a~~\n"),
    ("a.vue", "<script>a * (b + c)</script>", "<script>a * b + c</script>"),
    ("a.zig", "f('a');", 'f("a");'),
    ("a.zig", "// a\nb();\n", "// a b();\n"),
    ("a.gd", "if a:\n\tb()\n\tc()\n", "if a:\n\tb()\nc()\n"),
    (".gitignore", "a\nb\n", "a b\n"),
    (".gitignore", "*.log\n", "* .log\n"),
    ("a.bin", "\0 a", "\0a"),
]


@pytest.mark.parametrize("path, before, after", FORMATTING)
def test_formatting(path, before, after):
    assert is_formatting_only(path, before.encode(), after.encode())


@pytest.mark.parametrize("path, before, after", CHANGES)
def test_a_change_of_meaning(path, before, after):
    assert not is_formatting_only(path, before.encode(), after.encode())
    assert not is_formatting_only(path, after.encode(), before.encode())


def test_bytes_that_are_not_utf8_still_count():
    assert is_formatting_only("a.js", b"x='\xe9'", b'x = "\xe9";')
    assert not is_formatting_only("a.js", b"x = '\xe9'", b"x = '\xe8'")


@pytest.mark.parametrize("code", ["[" * 3000 + "]" * 3000, "'" + "a" * MAX_PARSED_CHARACTERS + "'"], ids=len)
@pytest.mark.parametrize("path", ["a.py", "a.js"])
def test_in_a_file_too_deep_or_too_large_to_parse_only_white_space_may_change(path, code):
    assert is_formatting_only(path, f"x={code}".encode(), f"x = {code}".encode())
    assert not is_formatting_only(path, f"x={code}".encode(), f"y={code}".encode())


@pytest.mark.parametrize("name", FORMATTERS)
def test_what_a_real_formatter_does_is_formatting(name, tmp_path, env):
    program, *options = FORMATTERS[name].command
    samples = {tmp_path / each.stem: each.read_bytes() for each in (DATA / "unformatted").iterdir()}
    samples = {path: code for path, code in samples.items() if path.suffix in FORMATTERS[name].suffixes.split()}
    for path, code in samples.items():
        path.write_bytes(code)
    subprocess.run([need(str(program)), *options, *samples], cwd=tmp_path, env=env, check=True, capture_output=True)
    assert samples
    for path, code in samples.items():
        assert path.read_bytes() != code
        assert is_formatting_only(path.name, code, path.read_bytes()), path.read_text()
