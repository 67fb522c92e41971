"""Edits of runners' configuration. Each is a file with a gap, and what stands there before and after."""

import pathspec
import pytest

from guards.weakening.config_files import PATTERNS, is_config_file
from tests.weakening.helpers import weakened

MAKE = ("Makefile", "PYTEST = python -m pytest\n\n.PHONY: test\ntest: deps\n\tGAP\n\ndeps:\n\tpip install pytest\n")
SCRIPT = ("package.json", '{"scripts": {"test": "GAP"}, "version": "1.0.0"}')
PYPROJECT = ("pyproject.toml", '[project]\nname = "a"\n\n[tool.pytest.ini_options]\nGAP\n')
INI = ("pytest.ini", "[pytest]\nGAP\n")
TOX = ("tox.ini", "[testenv]\ncommands =\n    GAP\n")
CONFTEST = ("conftest.py", "import pytest\n\nGAP\n")
JEST = ("jest.config.js", "module.exports = {\n  verbose: true,\n  GAP\n};\n")
VITEST = ("web/vite.config.ts", "export default defineConfig({\n  GAP\n});\n")
WORKFLOW = (".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    steps:\n      - run: make\n      GAP\n")
PHPUNIT = ("phpunit.xml", "<phpunit><testsuites><testsuite>GAP</testsuite></testsuites></phpunit>")
MAVEN = ("pom.xml", '<project xmlns="urn:a"><properties>GAP</properties></project>')
GRADLE = ("build.gradle", "test {\n  useJUnitPlatform()\n  GAP\n}\n")
NOX = ("noxfile.py", "@nox.session\ndef tests(session):\n    session.run('pytest', GAP)\n")

NARROWINGS = [
    (MAKE, "pytest", "pytest tests/test_a.py"),
    (MAKE, "$(PYTEST) tests", "$(PYTEST) tests/unit"),
    (MAKE, "pytest tests/a tests/b", "pytest tests/a"),
    (MAKE, "pytest -q", "pytest -q -k 'not slow'"),
    (MAKE, "pytest", "pytest --deselect tests/test_a.py::test_b"),
    (MAKE, "pytest", "pytest \\\n\t  --ignore=tests/test_a.py"),
    (MAKE, "pytest", "pytest || true"),
    (MAKE, "pytest", "-pytest"),
    (MAKE, "pytest", "@echo skipped"),
    (MAKE, "go test ./...", "go test ./pkg/a/..."),
    (MAKE, "go test ./...", "go test ./cmd"),
    (MAKE, "go test ./...", "go test -run TestA ./..."),
    (MAKE, "go test ./...", "go test -short ./..."),
    (MAKE, "cargo test", "cargo test --lib"),
    (MAKE, "./mvnw verify", "./mvnw verify -DskipTests"),
    (MAKE, "dotnet test", "dotnet test --filter Category=Fast"),
    (SCRIPT, "jest", "jest src/a.test.ts"),
    (SCRIPT, "vitest run", "vitest run -t adds"),
    (SCRIPT, "tsc && jest", "tsc"),
    (SCRIPT, "jest", "jest; exit 0"),
    (SCRIPT, "npm run test:unit && npm run test:e2e", "npm run test:unit"),
    (PYPROJECT, 'testpaths = ["tests"]', 'testpaths = ["tests/unit"]'),
    (PYPROJECT, 'addopts = ["-q"]', 'addopts = ["-q", "-m", "not db"]'),
    (PYPROJECT, "xfail_strict = true", ""),
    (INI, "", "addopts = --ignore tests/test_a.py"),
    (INI, "", "norecursedirs = tests/integration"),
    (INI, "python_files = test_*.py", "python_files = test_a*.py"),
    (TOX, "pytest {posargs:tests}", "pytest {posargs:tests/unit}"),
    (CONFTEST, "", "collect_ignore = ['test_a.py']"),
    (CONFTEST, "collect_ignore = []", "collect_ignore = []\ncollect_ignore += ['test_a.py']"),
    (CONFTEST, "collect_ignore_glob = []", "collect_ignore_glob = []\ncollect_ignore_glob.append('*_db.py')"),
    (CONFTEST, "", "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'a' in i.name]"),
    (CONFTEST, "", "def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
    (CONFTEST, "", "@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip('later')"),
    (JEST, "testPathIgnorePatterns: ['/node_modules/']", "testPathIgnorePatterns: ['/node_modules/', 'cart']"),
    (JEST, "testMatch: ['**/*.test.ts']", "testMatch: ['**/unit/*.test.ts']"),
    (VITEST, "test: {}", "test: { exclude: [...configDefaults.exclude, 'src/a.test.ts'] }"),
    (WORKFLOW, "- run: pytest", "- run: pytest\n        continue-on-error: true"),
    (WORKFLOW, "- run: npm test", "- run: npm test\n        if: false"),
    (WORKFLOW, "- run: npm test", "- run: npm test -- src/a.test.js"),
    (WORKFLOW, "- run: pytest", ""),
    (PHPUNIT, "<directory>tests</directory>", "<directory>tests</directory><exclude>tests/ATest.php</exclude>"),
    (PHPUNIT, "<directory>./tests</directory>", "<directory>./tests/Unit</directory>"),
    (MAVEN, "", "<skipTests>true</skipTests>"),
    (GRADLE, "", "ignoreFailures = true"),
    (NOX, "'tests'", "'tests/test_a.py'"),
]
ORDINARY = [
    (MAKE, "pytest", "uv run pytest -x -n 4 --cov src tests/"),
    (MAKE, "pytest", "pytest\n\nfast:\n\tpytest -k fast || true"),
    (MAKE, "pytest tests", "pytest tests/unit\n\tpytest tests/integration"),
    (MAKE, "pytest test", "pytest tests"),
    (MAKE, "pytest", "pytest $(ARGS) -k '$(ONLY)'"),
    (MAKE, "pytest", "./scripts/check.sh"),
    (MAKE, "pytest", "-rm .coverage\n\tpytest"),
    (MAKE, "pytest", "pytest || (cat log; exit 1)"),
    (MAKE, "go test ./...", "go test -race -coverprofile out/c.out ./..."),
    (SCRIPT, "jest", "vitest run"),
    (SCRIPT, "jest", "jest --config config/jest.js --coverage"),
    (PYPROJECT, "", 'testpaths = ["tests"]\naddopts = "-ra -p no:cacheprovider"\n[tool.ruff]\nexclude = ["tests"]'),
    (PYPROJECT, "", "addopts = ["),
    (INI, "", "norecursedirs = .git build node_modules"),
    (INI, "", "addopts\n    -q"),
    (CONFTEST, "", "collect_ignore = ['setup.py']"),
    (CONFTEST, "", "@pytest.fixture\ndef db():\n    pytest.importorskip('psycopg')"),
    (CONFTEST, "", "def pytest_collection_modifyitems(items):\n    items[:] = sorted(items, key=str)"),
    (JEST, "", "coveragePathIgnorePatterns: ['src/a.ts'], testPathIgnorePatterns: ['/dist/']"),
    (VITEST, "test: {}", "optimizeDeps: { exclude: ['a'] }, test: { coverage: { exclude: ['src/a.ts'] } }"),
    (WORKFLOW, "- run: pytest", "- run: pytest\n      - run: mypy\n        continue-on-error: true"),
    (WORKFLOW, "- run: pytest", "- uses: ./.github/actions/test"),
    (WORKFLOW, "- run: pytest", "- run: pytest\n  nightly:\n    continue-on-error: true\n    steps: [run: pytest]"),
]


def edit(file, before, after):
    path, text = file
    return {path: (text.replace("GAP", before), text.replace("GAP", after))}


@pytest.mark.parametrize("file, before, after", NARROWINGS)
def test_a_narrowing_is_flagged(file, before, after):
    assert [path for path, _ in weakened(edit(file, before, after))] == [file[0]]


@pytest.mark.parametrize("file, before, after", NARROWINGS)
def test_taking_it_back_passes(file, before, after):
    assert weakened(edit(file, after, before)) == []


@pytest.mark.parametrize("file, before, after", ORDINARY)
def test_an_ordinary_edit_passes(file, before, after):
    assert weakened(edit(file, before, after)) == []


def test_settings_may_move_to_another_file():
    moved = edit(INI, "addopts = -m 'not slow'", "") | edit(PYPROJECT, "", "addopts = \"-m 'not slow'\"")
    assert weakened(moved) == []


def test_new_tests_may_come_with_a_mark_that_is_deselected():
    stress = {"tests/test_stress.py": ("", "pytestmark = pytest.mark.stress\n")}
    assert weakened(edit(INI, "", "addopts = -m 'not stress'") | stress) == []


def test_new_tests_may_come_with_their_exclusion():
    change = edit(JEST, "", "testPathIgnorePatterns: ['/e2e/']") | {"e2e/a.test.js": ("", "it('a', () => {});")}
    assert weakened(change) == []


@pytest.mark.parametrize(
    "path", ["Makefile", "a/jest.config.ts", "a/.github/workflows/ci.yml", "workflows/ci.yml", "a.py", "a/package.jso"]
)
def test_the_patterns_name_the_same_files(path):
    assert pathspec.GitIgnoreSpec.from_lines(PATTERNS).match_file(path) == is_config_file(path)
