"""A pytest plugin that tries many faults in one pytest process. It must run on Python 3.8, without Guards.

Starting pytest and collecting tests costs far more than the few tests that reach one line. So after collection this
forks once for each fault, swaps in the faulty function's code, and runs only the tests that reach the fault.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FrameType, FunctionType
from typing import Any

import pytest

JOB = os.environ.pop("GUARDS_FAULT_JOB", "")  # removed, since a test may start pytest too
PASSED, FAILED, CRASHED, TIMED_OUT = range(4)  # a fork's exit codes
SLOWDOWN = 5  # with a fault, a test may use this many times its processor time,
SPARE_SECONDS = 0.5  # and this much more


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    if not JOB:
        return None
    with open(JOB, encoding="utf-8") as file:
        job = json.load(file)
    session.config.option.tbstyle = "native"  # the other styles parse source files
    trial = ForkedTrial(session, {fault["path"] for fault in job["faults"]}, job["timeout"])
    for number, fault in enumerate(job["faults"]):
        status = trial.status_of(fault, job["sources"][fault["path"]])
        with open(job["results"], "a") as results:
            print(json.dumps([number, status]), file=results)
    return True


class ForkedTrial:
    def __init__(self, session: pytest.Session, paths: set[str], timeout: float) -> None:
        self._session = session
        self._paths = paths
        self._timeout = timeout
        functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        self._functions = [each for each in functions if each.__code__.co_filename in paths]
        self._catchers: set[int] = set()
        gc.freeze()  # or each fork's first collection would copy every page
        with tempfile.TemporaryFile("w+") as file:
            self._in_fork(partial(self._trace, file))
            file.seek(0)
            self._tests_at, self._seconds = json.loads(file.read() or "[{}, []]")

    def status_of(self, fault: dict[str, Any], source: str) -> str | None:
        """Try one fault. None means that only a run of the whole spec can tell."""
        path = fault["path"]
        faulty = source
        for start, end, text in fault["edits"]:
            faulty = faulty[:start] + text + faulty[end:]
        reaching = self._tests_at.get(f"{path}:{fault['line']}") or self._tests_at.get(f"{path}:{fault['function']}")
        tests = sorted(reaching or self._tests_at.get(path, ()), key=lambda test: test not in self._catchers)
        if not tests:
            return None
        plant = partial(self._swap_function, fault, faulty) if reaching else partial(self._reload, path, faulty)
        code, started = self._try(plant, tests)
        if code == PASSED:
            return "survived"
        # They may also fail without the fault: in this order, in a fork, or over an earlier fault's leftovers.
        if self._try(None if reaching else partial(self._reload, path, source), started)[0] != PASSED:
            return None
        self._catchers.update(started[-1:])
        if code == CRASHED:
            return None if reaching or started else "discarded"  # the module no longer loads
        return "caught" if code == FAILED else "timed out"

    def _try(self, prepare: Callable[[], None] | None, tests: list[int]) -> tuple[int, list[int]]:
        """Run tests in a fork, each with a time limit. Return its exit code, and the tests that it started."""

        def on_start(test: int) -> None:
            print(test, file=log, flush=True)
            signal.setitimer(signal.ITIMER_PROF, SLOWDOWN * self._seconds[test] + SPARE_SECONDS)

        def action() -> int:
            if prepare:
                prepare()
            return self._run(tests, on_start)

        with tempfile.TemporaryFile("w+") as log:
            code = self._in_fork(action)
            log.seek(0)
            return code, list(map(int, log))

    def _in_fork(self, action: Callable[[], int]) -> int:
        """Run `action` in a child process and return its exit code."""
        if child := os.fork():
            status = os.waitpid(child, 0)[1]
            if os.WIFSIGNALED(status):
                return TIMED_OUT if os.WTERMSIG(status) in (signal.SIGPROF, signal.SIGALRM) else CRASHED
            return min(os.WEXITSTATUS(status), CRASHED)
        code = CRASHED
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, self._timeout)
            code = action()
        finally:
            os._exit(code)

    def _run(self, tests: list[int], on_start: Callable[[int], object]) -> int:
        """Run tests up to the first failure."""
        items = [self._session.items[test] for test in tests]
        for index, item in enumerate(items):
            on_start(tests[index])
            item.ihook.pytest_runtest_protocol(item=item, nextitem=next(iter(items[index + 1 : index + 2]), None))
            if self._session.testsfailed:
                with suppress(Exception):
                    self._session._setupstate.teardown_exact(None)
                return FAILED
        return PASSED

    def _trace(self, file: Any) -> int:
        """Run every test, and write which tests reach each file, function and line, and each test's processor time."""
        tests_at: dict[str, set[int]] = {}
        starts: list[float] = []

        def trace(frame: FrameType, event: str, _: object) -> Any:
            code = frame.f_code
            if code.co_filename not in self._paths:
                return None
            place = code.co_name if event == "call" else frame.f_lineno
            for key in (code.co_filename, f"{code.co_filename}:{place}"):
                tests_at.setdefault(key, set()).add(len(starts) - 1)
            return trace

        sys.settrace(trace)
        outcome = self._run(list(range(len(self._session.items))), lambda _: starts.append(time.process_time()))
        sys.settrace(None)
        starts.append(time.process_time())
        if outcome == PASSED:
            seconds = [starts[test + 1] - starts[test] for test in range(len(starts) - 1)]
            print(json.dumps([tests_at, seconds], default=sorted), file=file, flush=True)
        return outcome

    def _swap_function(self, fault: dict[str, Any], source: str) -> None:
        """Give the fault's function its code from `source`, and likewise those around it, which make its closures."""
        module = compile(source, fault["path"], "exec", dont_inherit=True)
        chains = [chain for chain in code_chains(module) if chain[-1].co_name == fault["function"]]
        above = [chain for chain in chains if chain[-1].co_firstlineno <= fault["function_line"]]
        changed = {identity(code): code for code in max(above, key=lambda chain: chain[-1].co_firstlineno)}
        for function in self._functions:
            function.__code__ = changed.get(identity(function.__code__), function.__code__)

    def _reload(self, path: str, source: str) -> None:
        """Run the module again in its own namespace, for code that runs only on import."""
        namespace = next(each.__globals__ for each in self._functions if each.__code__.co_filename == path)
        exec(compile(source, path, "exec", dont_inherit=True), namespace)


def code_chains(code: CodeType) -> Iterator[list[CodeType]]:
    """Yield each code object inside `code`, after those that enclose it."""
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield [inner]
            yield from ([inner, *chain] for chain in code_chains(inner))


def identity(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno
