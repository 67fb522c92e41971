"""Asks a person at their terminal. Git gives its hooks no input, and the resident server has no terminal."""

from __future__ import annotations

import os
import select
from contextlib import suppress

_TIMEOUT_SECONDS = 15  # seconds; a client gives up on the server after 20


def confirm(device: str, question: str) -> bool:
    """Ask a yes-or-no question. No answer in time counts as no."""
    with suppress(OSError), open(os.open(device, os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as terminal:
        terminal.write(f"{question} [y/N] ".encode(errors="replace"))
        if select.select([terminal], [], [], _TIMEOUT_SECONDS)[0]:
            return terminal.read(100).strip().lower() in (b"y", b"yes")
        terminal.write(b"\n")
    return False
