"""Locates the programs and folders that ship with Guards, in a wheel or in a checkout."""

import os

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
LAUNCHER = os.path.join(_PACKAGE, "run.py")
CLIENT = os.path.join(_PACKAGE, "guards-client")


def has_client() -> bool:
    """Whether the compiled client is present. A build without a C compiler has none."""
    return os.access(CLIENT, os.X_OK)


def folder(name: str) -> str:
    packed = os.path.join(_PACKAGE, "_shipped", name)
    return packed if os.path.isdir(packed) else os.path.join(os.path.dirname(_PACKAGE), name)
