"""Looks up a host's `Wiring` by name."""

from __future__ import annotations

import importlib

from guards import hosts
from guards.hosts.wiring import Wiring

NAMES = hosts.NAMES


def named(name: str) -> Wiring:
    wiring: Wiring = importlib.import_module(f"guards.hosts.{name}.wiring").wiring
    return wiring
