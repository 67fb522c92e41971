import os
import signal
import time
from types import SimpleNamespace

import pytest

from guards.system import subprocesses
from tests.specs.support import is_gone, wait_for

ENV = {"PATH": os.defpath}


def test_output_code_and_input(tmp_path):
    finished = subprocesses.run(
        "cat; echo one >/dev/stderr; echo two >/dev/stderr; exit 4", tmp_path, 60, env=ENV, stdin="é\n"
    )
    assert (finished.code, finished.out, finished.err) == (4, "é\n", "one\ntwo\n")
    assert finished.last_line() == "two"


def test_large_input_and_output_do_not_block(tmp_path):
    assert subprocesses.run("cat", tmp_path, 60, env=ENV, stdin="x" * 3_000_000).out == "x" * 3_000_000


@pytest.mark.parametrize("child", ["sleep 600", "setsid sleep 600", "sh -c 'trap \"\" TERM; exec sleep 600'"])
def test_the_time_limit_ends_every_child(tmp_path, monkeypatch, child):
    def since_it_started():
        started = tmp_path / "started"
        return time.time() - started.stat().st_mtime if started.exists() else 0

    monkeypatch.setattr(subprocesses, "time", SimpleNamespace(monotonic=since_it_started, sleep=time.sleep))
    finished = subprocesses.run(f"{child} & echo $!; touch started; wait", tmp_path, 1, env=ENV)
    assert finished.timed_out
    assert is_gone(finished.out)


def test_a_child_that_keeps_the_pipe_open_is_not_waited_for(tmp_path):
    finished = subprocesses.run("sleep 600 & echo $!", tmp_path, 600, env=ENV)
    assert finished.code == 0
    assert is_gone(finished.out)


def test_leaving_the_workers_ends_their_commands_and_drops_the_rest(tmp_path):
    with pytest.raises(KeyboardInterrupt), subprocesses.workers(1) as pool:
        pool.submit(subprocesses.run, "sleep 600 & echo $! > pid; wait", tmp_path, 600, env=ENV)
        pool.submit(subprocesses.run, "touch second", tmp_path, 600, env=ENV)
        pid = wait_for(tmp_path / "pid")
        raise KeyboardInterrupt
    assert is_gone(pid)
    assert not (tmp_path / "second").exists()


def test_a_second_signal_does_not_cut_the_tidying_short():
    with subprocesses.interrupt_on_signals():
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGTERM)
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            pytest.fail("it was interrupted again")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
