"""Faults that show only on a Mac, injected here."""

import os
import runpy
import sysconfig

import psutil
import pytest

from guards.system import ancestry
from tests.support.repo import PROJECT


@pytest.mark.parametrize(
    ("platform", "tag"),
    [
        ("macosx-15.5-arm64", "macosx_15_0_arm64"),
        ("macosx-15-arm64", "macosx_15_0_arm64"),
        ("macosx-10.13-universal2", "macosx_10_13_universal2"),
        ("linux-x86_64", "linux_x86_64"),
    ],
)
def test_the_wheels_tag_is_one_that_installers_accept(monkeypatch, platform, tag):
    pytest.importorskip("hatchling")
    platform_tag = runpy.run_path(str(PROJECT / "hatch_build.py"))["platform_tag"]
    monkeypatch.setattr(sysconfig, "get_platform", lambda: platform)
    assert platform_tag() == tag


def test_a_process_that_psutil_fails_on_counts_as_hidden(monkeypatch):
    def fail(_process):
        raise SystemError("returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, "cmdline", fail)
    monkeypatch.setattr(psutil.Process, "environ", fail)
    assert ancestry.environment(os.getpid()) is None
    assert ancestry.ancestors(os.getpid()) == []
