"""Whether a call that may write anything needs a look first.

It does when it is its turn's first, so that there is a snapshot to compare with. It also does when another agent ran
the last such call, because a file's ctime tells only of its last writer. Agents that work side by side take turns all
the time, so after a while those looks get a small share of the time and no more.
"""

from __future__ import annotations

import json
import time
from dataclasses import dataclass

from guards.system import files, state
from guards.tracking.journal.store import Journal

_FREE_LOOKS = 20
_PAUSE = 20  # times as long as the look took


@dataclass
class Pace:
    session: str = ""
    role: str = ""  # "": no such call has run since the look
    looks: int = 0
    not_before: float = 0.0

    def needs_a_look(self, session: str, role: str) -> bool:
        if self.session == session and self.role in ("", role):
            return False
        return self.looks < _FREE_LOOKS or time.time() > self.not_before

    def after_a_look(self, session: str, role: str, seconds: float) -> Pace:
        return Pace(session, role, self.looks + 1, time.time() + _PAUSE * seconds)


def _path(journal: Journal) -> str:
    return journal.own_folder + "/pace"


def read(journal: Journal) -> Pace:
    try:
        return Pace(**json.loads(files.read(_path(journal)) or b"{}"))
    except state.CORRUPTION_ERRORS:
        return Pace()


def write(journal: Journal, pace: Pace) -> None:
    state.write(_path(journal), json.dumps(vars(pace)).encode())


def forget(journal: Journal) -> None:
    files.remove(_path(journal))
