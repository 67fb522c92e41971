"""Compares `guards spec prove --auto` with mutmut (Python) or Stryker (JavaScript) on one module of a library.

python -m benchmarks.faults CLONE src/semver/version.py tests --tools VENV/bin
python -m benchmarks.faults CLONE lib/charset.js test --tools node_modules/.bin

The tools' folder holds pytest and mutmut 3, or mocha and Stryker with its mocha runner, and not the library.
A gap is a fault that survives or that no test reaches, unless it only changes a message.
"""

import argparse
import ast
import ctypes
import json
import os
import re
import resource
import tempfile
from contextlib import suppress
from pathlib import Path

from ast_grep_py import SgRoot

from benchmarks.measure import heading
from tests.support.repo import BIN, Repo, clean_environment

TIMEOUT = 7200
PR_SET_CHILD_SUBREAPER = 36
SPEC = "---\npaths: [/{module}]\nrunner: command\nrun: {command}\n---\n"
MUTMUT = "[mutmut]\nsource_paths={package}\nonly_mutate={module}\npytest_add_cli_args_test_selection={tests}\n"
MUTANT = re.compile(r"(?m)\.(x[_ǁ][^.]+)__mutmut_(\d+): (.+)$")
FUNCTIONS = ("function_definition", "function_declaration", "function_expression", "method_definition")


def clone(options, folder, env):
    """Clone the library. Its own pytest settings may ask for plugins, so they are replaced."""
    Repo(folder.parent, env).git("clone", "-q", options.project.absolute(), folder)
    repo = Repo(folder, env)
    for name in (".pytest.ini", "tox.ini", "pyproject.toml", "setup.cfg", *options.without):
        (folder / name).unlink(missing_ok=True)
    repo.write("pytest.ini", "[pytest]\npythonpath = src . tests\n")
    return repo


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(repo, *argv):
    start = cpu_seconds()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # Stryker leaves its workers behind, and their time counts
    done = repo.run(*argv, timeout=TIMEOUT)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return done, cpu_seconds() - start


def functions_at(repo, module, lines):
    """Name the outermost function around each line, with its class."""
    is_python = module.endswith(".py")
    root = SgRoot(repo.read(module), "python" if is_python else "javascript").root()
    names = {}
    for node in root.find_all(any=[{"kind": kind} for kind in (FUNCTIONS[:1] if is_python else FUNCTIONS[1:])]):
        owners = [each.field("name").text() for each in node.ancestors() if each.kind() == "class_definition"]
        name = node.field("name").text() if node.field("name") else f"line {node.range().start.line + 1}"
        for line in range(node.range().start.line + 1, node.range().end.line + 2):
            names.setdefault(line, ".".join([*owners[:1], name]))
    return sorted({names[line] for line in lines if line in names})


def with_guards(repo, options):
    runner = "python -m pytest -q" if options.module.endswith(".py") else "mocha"
    repo.write("guards.yaml", "version: 1\n")
    repo.write("specs/all.md", SPEC.format(module=options.module, command=f"{runner} {options.tests}"))
    limits = ["--jobs", "1", "--max-faults", "10000", "--max-time", TIMEOUT]
    done, seconds = timed(repo, BIN / "guards", "spec", "prove", "--auto", "--json", *limits)
    (report,) = json.loads(done.stdout)["auto"]
    print(f"Guards: {report['outcome']}, {report['reason']}")
    lines = [each["line"] for each in report["survivors"] + report["unreached"]]
    faults = len(report["survivors"]) + sum(report[key] for key in ("caught", "timed_out", "discarded"))
    return {"faults": faults, "gaps": functions_at(repo, options.module, lines), "seconds": seconds}


def with_mutmut(repo, options):
    settings = MUTMUT.format(package=Path(options.module).parent, module=options.module, tests=options.tests)
    repo.write("setup.cfg", f"{settings}also_copy=pytest.ini\n")
    done, seconds = timed(repo, "mutmut", "run", "--max-children", "1")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    mutants = MUTANT.findall(repo.run("mutmut", "results", "--all", "true").stdout)
    tree = ast.parse(repo.read(f"mutants/{options.module}"))
    code = {node.name: without_messages(node) for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    gaps = {
        name[2:].replace("ǁ", ".")
        for name, number, status in mutants
        if status in ("survived", "no tests") and code[f"{name}__mutmut_{number}"] != code[f"{name}__mutmut_orig"]
    }
    return {"faults": len(mutants), "gaps": sorted(gaps), "seconds": seconds}


def without_messages(function):
    """Dump a function without the arguments of its exceptions, warnings and log calls."""
    for node in ast.walk(function):
        call = node.exc if isinstance(node, ast.Raise) else node
        if isinstance(call, ast.Call) and (call is not node or re.search(r"warn|log|print", ast.unparse(call.func))):
            call.args = call.keywords = []
    return [ast.dump(part) for part in (function.args, *function.body)]


def with_stryker(repo, options):
    (repo.root / "node_modules").symlink_to(options.tools.absolute().parent)
    settings = {"testRunner": "mocha", "mutate": [options.module], "reporters": ["json"], "concurrency": 1}
    settings |= {"mochaOptions": {"spec": [options.tests]}, "timeoutMS": 30_000}
    repo.write("stryker.conf.json", json.dumps(settings))
    done, seconds = timed(repo, "stryker", "run")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    mutants = json.loads(repo.read("reports/mutation/mutation.json"))["files"][options.module]["mutants"]
    source = repo.read(options.module).splitlines()
    lines = []
    for mutant in mutants:
        line = mutant["location"]["start"]["line"]
        is_message = mutant["mutatorName"] == "StringLiteral" and "throw " in source[line - 1]
        if mutant["status"] in ("Survived", "NoCoverage") and not is_message:
            lines.append(line)
    return {"faults": len(mutants), "gaps": functions_at(repo, options.module, lines), "seconds": seconds}


def measure(tool, options):
    with tempfile.TemporaryDirectory() as folder:
        env = clean_environment(Path(folder, "home"))
        env["PATH"] = f"{options.tools.absolute()}:{env['PATH']}"
        env["NODE_PATH"] = str(options.tools.absolute().parent)  # for the library's own dependencies
        return tool(clone(options, Path(folder, "library"), env), options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("module")
    parser.add_argument("tests")
    parser.add_argument("--tools", type=Path, required=True)
    parser.add_argument("--without", nargs="*", default=[], help="test files that neither tool runs")
    parser.add_argument("--saved", type=Path, help="keeps the other tool's result, for the next run")
    options = parser.parse_args()
    heading(f"Generated faults in {options.module}")
    if options.saved and options.saved.exists():
        theirs = json.loads(options.saved.read_text())
    else:
        theirs = measure(with_mutmut if options.module.endswith(".py") else with_stryker, options)
    if options.saved:
        options.saved.write_text(json.dumps(theirs))
    ours = measure(with_guards, options)
    for name, result in (("The other tool", theirs), ("Guards", ours)):
        print(f"{name}: {result['faults']} faults, gaps in {len(result['gaps'])} functions, {result['seconds']:.1f} s")
    missed = sorted(set(theirs["gaps"]) - set(ours["gaps"]))
    print(f"Guards finds {len(theirs['gaps']) - len(missed)} of {len(theirs['gaps'])}, and misses {missed}")
    print(f"Processor time: {ours['seconds'] / theirs['seconds']:.2f} x")


if __name__ == "__main__":
    main()
