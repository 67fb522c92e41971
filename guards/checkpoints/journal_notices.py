"""What the journal has to tell the agent and the person at one event."""

from __future__ import annotations

import os
from contextlib import suppress

from guards.core.errors import describe_error
from guards.core.text import escape_controls
from guards.session.event import (
    AfterCall,
    BeforeCall,
    Event,
    HookAnswer,
    NewPrompt,
    SessionEnd,
)
from guards.session.session import Session
from guards.system import files, state
from guards.tracking.policy_lookup import GuardedRepo

_TROUBLE = "Guards cannot keep its journal whole, so `guards undo` may not bring this turn back. Calls go on."


class Notices:
    def __init__(self, session: Session, event: Event) -> None:
        self._event = event
        self._session = session
        self._lines: list[str] = []
        self._for_the_person: list[str] = []

    def tell_the_person(self, line: str) -> None:
        """At a stop, some hosts send the agent back to work on any text for it."""
        if line:
            self._for_the_person.append(escape_controls(line))

    def add(self, line: str) -> None:
        if line:
            self._lines.append(escape_controls(line))

    def trouble(self, guarded: GuardedRepo, cause: Exception | str) -> None:
        """It is said once in a session. Where this event's answer reaches nobody, it waits for a later one."""
        event = self._event
        if isinstance(event, SessionEnd) or not self._is_first_trouble(guarded):
            return
        line = escape_controls(f"{_TROUBLE} The cause: {cause if isinstance(cause, str) else describe_error(cause)}")
        if isinstance(event, BeforeCall | AfterCall | NewPrompt):
            self.add(line)
            return
        with self._session.memory.changing() as memory:
            memory.held.setdefault(event.origin.conversation, []).append(line)

    def _is_first_trouble(self, guarded: GuardedRepo) -> bool:
        """An empty file remembers it, as that can be made on a full disk."""
        name = "journal-trouble-" + files.digest(os.fsencode(f"{guarded.root}/{self._session.origin.session}"))
        places = [f"{guarded.tree.shared_state}/sessions/{name}", f"{self._session.invocation.temporary_folder}/{name}"]
        if any(map(os.path.lexists, places)):
            return False
        for place in places:
            with suppress(OSError):
                os.close(state.open_shared(place, os.O_RDONLY))
                break
        return True

    def added_to(self, answer: HookAnswer) -> HookAnswer:
        if not (self._lines or self._for_the_person):
            return answer
        return answer._replace(
            context="\n".join(filter(None, [answer.context, *self._lines])),
            for_person="\n".join(filter(None, [answer.for_person, *self._lines, *self._for_the_person])),
        )
