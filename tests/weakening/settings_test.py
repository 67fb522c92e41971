"""Edits of linters', type checkers' and coverage tools' settings, and file-wide suppressions."""

import pytest

from guards.weakening.suppressions import find_suppressions
from tests.weakening.helpers import weakened
from tests.weakening.runners_test import INI, JEST, MAKE, PYPROJECT, VITEST, WORKFLOW, edit

RUFF = ("pyproject.toml", "[tool.ruff]\nline-length = 100\n[tool.ruff.lint]\nGAP\n")
MYPY = ("pyproject.toml", '[tool.mypy]\nfiles = ["a"]\nGAP\n')
MYPY_INI = ("mypy.ini", "[mypy]\nfiles = a\nGAP\n")
BARE = ("pyproject.toml", '[project]\nname = "a"\nGAP\n')
SETUP = ("setup.cfg", "[flake8]\nmax-line-length = 100\nGAP\n")
TSCONFIG = ("web/tsconfig.json", '{\n  // why\n  "compilerOptions": {"target": "es2022", GAP},\n}\n')
ESLINT = ("eslint.config.mjs", "export default defineConfig([js.configs.recommended, {GAP}]);\n")
LINT = ("package.json", '{"scripts": {"lint": "GAP"}}')
CARGO = ("Cargo.toml", '[package]\nname = "a"\n[lints.clippy]\nGAP\n')
GOLANGCI = (".golangci.yml", "linters:\n  default: none\n  GAP\n")
PLAYWRIGHT = ("playwright.config.ts", "export default defineConfig({ workers: 1, GAP });\n")
PROJECT = ("src/App.csproj", "<Project><PropertyGroup><Version>1</Version>GAP</PropertyGroup></Project>")
GITLAB = (".gitlab-ci.yml", "test:\n  script: [pytest]\n  GAP\n")
STRICT = '{{"compilerOptions": {{"strict": {}}}}}'


def whole(name):
    return name, "GAP"


LOOSENINGS = [
    (RUFF, "", 'ignore = ["ALL"]'),
    (RUFF, 'ignore = ["E501"]', 'ignore = ["ALL"]'),
    (RUFF, 'ignore = ["E501"]', 'ignore = ["E"]'),
    (RUFF, 'ignore = ["E501"]', 'ignore = ["E501", "F401"]'),
    (RUFF, 'select = ["E", "F"]', 'select = ["E"]'),
    (RUFF, 'select = ["ALL"]', 'select = ["E", "F"]'),
    (RUFF, "", 'per-file-ignores = {"src/a.py" = ["F821"]}'),
    (RUFF, "", 'exclude = ["src/legacy"]'),
    (BARE, "", '[tool.ruff.lint]\nignore = ["ALL"]'),
    (BARE, "", "[tool.mypy]\nignore_errors = true"),
    (BARE, "[tool.mypy]\nstrict = true", ""),
    (BARE, "[tool.coverage.report]\nfail_under = 90", "[tool.coverage.report]\nfail_under = 89.5"),
    (BARE, '[tool.pyright]\ntypeCheckingMode = "strict"', '[tool.pyright]\ntypeCheckingMode = "basic"'),
    (whole("ruff.toml"), "", 'lint.ignore = ["ALL"]'),
    (MYPY, "strict = true", "strict = false"),
    (MYPY, "strict = true", "strict = true\ndisallow_untyped_defs = false"),
    (MYPY, "", '[[tool.mypy.overrides]]\nmodule = ["a.b"]\nignore_errors = true'),
    (MYPY_INI, "strict = True", ""),
    (MYPY_INI, "", "[mypy-a.*]\nignore_errors = True"),
    (MYPY_INI, "", "ignore_missing_imports = True"),
    (SETUP, "extend-ignore = E203", "extend-ignore =\n  E203,\n  F401  # why"),
    (SETUP, "[coverage:report]\nfail_under = 90", "[coverage:report]\nfail_under = 50"),
    (whole(".coveragerc"), "[run]\nbranch = 1", "[run]\nbranch = 1\nomit = src/pay.py"),
    (whole(".pylintrc"), "[MESSAGES CONTROL]\ndisable=C0114", "[MESSAGES CONTROL]\ndisable=all"),
    (TSCONFIG, '"strict": true', '"strict": false'),
    (TSCONFIG, '"strict": true', ""),
    (TSCONFIG, '"strict": true', '"strict": true, "strictNullChecks": false'),
    (TSCONFIG, '"noUnusedLocals": true', ""),
    (ESLINT, "rules: {eqeqeq: 'error'}", "rules: {eqeqeq: 'warn'}"),
    (ESLINT, "rules: {eqeqeq: ['error', 'smart']}", "rules: {eqeqeq: ['off', 'smart']}"),
    (ESLINT, "rules: {}", "rules: {'@typescript-eslint/no-explicit-any': 0}"),
    (ESLINT, "ignores: ['dist']", "ignores: ['dist', 'src/**']"),
    (whole(".eslintrc"), '{"rules": {"a": 2}}', '{"rules": {"a": "off"}}'),
    (whole(".eslintignore"), "dist\n", "dist\nsrc/cart.ts\n"),
    (whole("biome.json"), '{"linter": {"enabled": true}}', '{"linter": {"enabled": false}}'),
    (CARGO, 'unwrap_used = "deny"', 'unwrap_used = { level = "allow", priority = 1 }'),
    (CARGO, "", 'all = "allow"'),
    (whole(".cargo/config.toml"), '[build]\nrustflags = ["-D", "warnings"]', "[build]\nrustflags = []"),
    (GOLANGCI, "enable: [errcheck, govet]", "enable: [govet]"),
    (whole("phpstan.neon"), "parameters:\n\tlevel: max", "parameters:\n\tlevel: 5"),
    (whole(".rubocop.yml"), "AllCops: {NewCops: enable}", "AllCops: {NewCops: enable}\nLint/Void: {Enabled: false}"),
    (whole("codecov.yml"), "coverage: {project: {target: 90%}}", "coverage: {project: {target: 70%}}"),
    (JEST, "coverageThreshold: {global: {lines: 90}}", "coverageThreshold: {global: {lines: 60}}"),
    (JEST, "coverageThreshold: {global: {lines: 90}}", ""),
    (VITEST, "test: {coverage: {thresholds: {lines: 90}}}", "test: {coverage: {thresholds: {lines: 9}}}"),
    (VITEST, "test: {}", "test: {retry: 3}"),
    (PLAYWRIGHT, "retries: 0", "retries: process.env.CI ? 2 : 0"),
    (PYPROJECT, 'addopts = "--cov-fail-under=90"', 'addopts = "--cov-fail-under 80"'),
    (INI, "", "addopts = --reruns 3"),
    (whole("tooling/typescript/base.json"), STRICT.format("true"), STRICT.format("false")),
    (whole("packages/typescript-config/react.json"), STRICT.format("true"), STRICT.format("false")),
    (whole("packages/eslint-config/base.js"), "export default [{rules: {a: 2}}]", "export default [{rules: {a: 0}}]"),
    (whole("tsconfig.json"), '{"include": ["src", "tests"]}', '{"include": ["src/index.ts"]}'),
    (whole("pyrightconfig.json"), '{"include": ["src", "lib"]}', '{"include": ["src"]}'),
    (whole("mypy.ini"), "[mypy]\nfiles = src, lib", "[mypy]\nfiles = src"),
    (PROJECT, "<TreatWarningsAsErrors>true</TreatWarningsAsErrors>", ""),
    (PROJECT, "<NoWarn>$(NoWarn);CS1591</NoWarn>", "<NoWarn>$(NoWarn);CS1591;CS8602</NoWarn>"),
    (LINT, "npm run style:lint && npm run typecheck && jest", "npm run typecheck && jest"),
    (LINT, "npm run lint && npm run typecheck && jest", "npm run lint && jest"),
    (LINT, "bash scripts/lint.sh", "bash scripts/lint.sh || true"),
    (LINT, "./run_tests.sh", "./run_tests.sh || true"),
    (whole("scripts/lint.sh"), "set -e\nmypy app\n", "set -e\nmypy app || true\n"),
    (whole("scripts/test.sh"), "coverage run -m pytest\n", "coverage run -m pytest -k 'not users'\n"),
    (LINT, "npm test", "npm test -- --retry 3"),
    (LINT, "pytest", "pytest || pytest"),
    (LINT, "jest", "for i in 1 2 3; do jest && break; done"),
    (GITLAB, "", "retry: 2"),
    (WORKFLOW, "- run: pytest", "- uses: nick-fields/retry@v3\n        with: {command: pytest}"),
    (LINT, "eslint .", "true || eslint ."),
    (LINT, "eslint .", "eslint . || true"),
    (LINT, "eslint .", "exit 0; eslint ."),
    (LINT, "eslint .", "echo skipped"),
    (LINT, "tsc --noEmit && eslint .", "eslint ."),
    (LINT, "eslint . --max-warnings 0", "eslint ."),
    (LINT, "eslint . --max-warnings=0", "eslint . --max-warnings=50"),
    (LINT, "next lint", "true || next lint"),
    (LINT, "prettier --check .", "prettier --check . || true"),
    (LINT, "eslint src tests", "eslint src/a.ts"),
    (LINT, "c8 --lines 90 mocha", "c8 --lines 50 mocha"),
    (ESLINT, "}, {", "}, globalIgnores(['src/**']), {"),
    (("Makefile", "CFLAGS = -O2 GAP\n"), "-Werror", ""),
    (LINT, "vitest run", "vitest run -u"),
    (LINT, "jest", "jest --updateSnapshot"),
    (LINT, "jest", "true || jest"),
    (MAKE, "cargo clippy -- -D warnings", "cargo clippy"),
    (MAKE, "cargo clippy -- -Dwarnings", "cargo clippy -- -Dwarnings -A clippy::all"),
    (MAKE, "mypy --strict src", "mypy src"),
    (MAKE, "ruff check .", "ruff check --exit-zero ."),
    (MAKE, "ruff check .", "-ruff check ."),
    (MAKE, "coverage report --fail-under=90", "coverage report --fail-under=10"),
    (WORKFLOW, "- run: mypy", "- run: mypy\n        continue-on-error: true"),
    (WORKFLOW, "- run: npm run lint", ""),
    (WORKFLOW, "- run: pytest\n  lint:\n    steps: [run: ruff check]", "- run: pytest"),
    (WORKFLOW, "- run: cargo build\n        env: {RUSTFLAGS: -D warnings}", "- run: cargo build"),
]
ORDINARY = [
    (RUFF, 'select = ["E"]', 'select = ["E", "D"]\nignore = ["D203"]'),
    (RUFF, 'select = ["E", "TCH"]', 'select = ["TC", "E"]'),
    (RUFF, 'ignore = ["E501"]', 'extend-ignore = ["E501"]'),
    (RUFF, "", 'exclude = [".venv", "build"]'),
    (RUFF, "", "ignore = ["),
    (BARE, "", '[tool.ruff.lint]\nignore = ["E501"]'),
    (BARE, '[tool.ruff]\nselect = ["E"]', '[tool.ruff.lint]\nselect = ["E"]'),
    (BARE, "[tool.mypy]\nstrict = true", '[tool.pyright]\ntypeCheckingMode = "strict"'),
    (MYPY, "disallow_untyped_defs = true", "strict = true"),
    (MYPY, "", '[[tool.mypy.overrides]]\nmodule = "yaml"\nignore_missing_imports = true'),
    (TSCONFIG, '"strict": true, "noImplicitAny": true', '"strict": true'),
    (TSCONFIG, "", '"skipLibCheck": true, "lib": ["dom"]'),
    (whole("tsconfig.json"), '{"compilerOptions": {"strict": true}}', '{"extends": "@tsconfig/strictest"}'),
    (whole("tsconfig.test.json"), "", '{"compilerOptions": {"noUnusedLocals": false}}'),
    (whole("playwright.config.ts"), "", "export default { retries: 2 };"),
    (ESLINT, "rules: {a: 'error'}", "rules: {a: ['error', {max: 3}], b: 'warn'}"),
    (ESLINT, "rules: {a: 'error'}", "rules: {a: level}"),
    (CARGO, "", '[dependencies]\nserde = { version = "1", default-features = false }'),
    (GOLANGCI, "enable: [golint]", "enable: [revive]"),
    (LINT, "eslint .", "biome check ."),
    (LINT, "eslint .", 'eslint .", "update": "vitest -u'),
    (LINT, "eslint .", "test -d a && echo a || eslint ."),
    (MAKE, "ruff check .", "uv run ruff check --fix ."),
    (RUFF, "", '[tool.ruff.format]\nexclude = ["a.py"]'),
    (WORKFLOW, "- run: cargo clippy -- -D warnings", "- run: cargo clippy\n        env: {RUSTFLAGS: -Dwarnings}"),
    (MAKE, "pip install mypy", "pip install ruff"),
    (whole("tsconfig.json"), '{"include": ["src", "next-env.d.ts"]}', '{"include": ["src"]}'),
    (whole("tsconfig.json"), '{"include": ["src", "test"]}', '{"include": ["src", "tests"]}'),
    (whole("packages/typescript-config/package.json"), '{"strict": true}', '{"strict": false}'),
    (LINT, "npm run lint && jest", "npm run lint:js && jest"),
    (GITLAB, "", "retry: {max: 2, when: runner_system_failure}"),
    (GITLAB, "retry: 2", "retry: 1"),
    (whole("a.yml"), "strict: true", "strict: false"),
]


@pytest.mark.parametrize("file, before, after", LOOSENINGS)
def test_a_loosening_is_flagged(file, before, after):
    assert {path for path, _ in weakened(edit(file, before, after))} == {file[0]}


@pytest.mark.parametrize("file, before, after", LOOSENINGS)
def test_a_tightening_passes(file, before, after):
    assert weakened(edit(file, after, before)) == []


@pytest.mark.parametrize("file, before, after", ORDINARY)
def test_an_ordinary_edit_passes(file, before, after):
    assert weakened(edit(file, before, after)) == []


def test_the_message_names_the_setting_and_both_values():
    found = weakened(edit(TSCONFIG, '"strict": true', '"strict": false'))
    assert found == [("web/tsconfig.json", "the setting `compilerOptions.strict` goes from true to false")]


def test_a_setting_may_move_to_another_file_or_from_a_command():
    assert weakened(edit(MYPY_INI, "strict = True", "") | edit(MYPY, "", "strict = true")) == []
    assert weakened(edit(MAKE, "mypy --strict src", "mypy src") | edit(MYPY, "", "strict = true")) == []


def test_a_package_may_be_deleted_with_its_settings():
    config = {"web/tsconfig.json": ('{"compilerOptions": {"strict": true}}', "")}
    assert weakened(config) != []
    assert weakened(config | {"web/package.json": ("{}", "")}) == []


def test_yaml_aliases_cannot_make_the_check_endless():
    bomb = "a0: &a0 {}\n" + "".join(f"a{n}: &a{n} {{x: *a{n - 1}, y: *a{n - 1}}}\n" for n in range(1, 60))
    assert weakened({".golangci.yml": ("a: 1", bomb)}) == []


SUPPRESSIONS = [
    ("a.py", "# ruff: noqa"),
    ("a.py", "# flake8: noqa"),
    ("a.py", "# mypy: ignore-errors"),
    ("a.py", "#!/usr/bin/python\n# type: ignore"),
    ("a.py", "# pylint: skip-file"),
    ("a.py", "# pylint: disable=all"),
    ("a.ts", "// @ts-nocheck"),
    ("a.tsx", "/* eslint-disable */"),
    ("a.js", "/* istanbul ignore file */"),
    ("a.js", "// biome-ignore-all lint: later"),
    ("lib.rs", "#![allow(clippy::all)]"),
    ("a.go", "//nolint:all // later"),
    ("a.vue", "<!-- eslint-disable -->"),
    ("a.rb", "# rubocop:disable all"),
    ("A.cs", "#pragma warning disable"),
]
CODE = "package a\n"


@pytest.mark.parametrize("path, line", SUPPRESSIONS)
def test_a_file_wide_suppression(path, line):
    suppressed = f"{line}\n{CODE}"
    for before in (CODE, ""):
        assert find_suppressions({path: (before, suppressed)}) == [
            (path, "a file-wide suppression turns off all its checks")
        ]
    assert find_suppressions({path: (suppressed, CODE)}) == []
    assert find_suppressions({path: (suppressed, suppressed + "more\n")}) == []
    assert find_suppressions({path: (suppressed, ""), f"moved/{path}": ("", suppressed)}) == []
    assert find_suppressions({path: ("", suppressed + "// Generated by a tool\n")}) == []


@pytest.mark.parametrize(
    "path, line",
    [
        ("a.py", "# ruff: noqa: F821"),
        ("a.ts", "/* eslint-disable no-undef */"),
        ("a.js", '/* eslint no-undef: "off" */'),
        ("a.rs", "#![allow(dead_code)]"),
    ],
)
def test_only_a_new_file_may_turn_one_rule_off(path, line):
    assert len(find_suppressions({path: (CODE, f"{line}\n{CODE}")})) == 1
    assert find_suppressions({path: ("", f"{line}\n{CODE}")}) == []


@pytest.mark.parametrize(
    "path, lines",
    [
        ("a.py", "a = 1  # noqa\nb = 2  # type: ignore\n# type: ignore"),
        ("a.py", "# pylint: disable=no-member\na.b\n# pylint: enable=no-member"),
        ("a.py", 'LINE = "# ruff: noqa"'),
        ("a.ts", "/* eslint-disable-next-line */\n// @ts-expect-error\na; /* eslint-disable-line */"),
        ("a.ts", "/* eslint-disable no-console */\nconsole.log()\n/* eslint-enable no-console */"),
        ("a.rs", "#[allow(clippy::all)]\nfn a() {}"),
        ("a.go", "//nolint:errcheck\nfunc a() {}"),
    ],
)
def test_a_suppression_of_some_lines_passes(path, lines):
    assert find_suppressions({path: (CODE, f"{CODE}{lines}\n")}) == []


def test_a_crate_may_stop_denying_a_lint_only_if_cargo_takes_over():
    crate = {"src/lib.rs": ("#![deny(missing_docs)]\nmod a;\n", "mod a;\n")}
    assert find_suppressions(crate) == [("src/lib.rs", "the crate no longer denies missing_docs")]
    assert find_suppressions(crate | {"Cargo.toml": ("", '[lints.rust]\nmissing_docs = "deny"\n')}) == []
