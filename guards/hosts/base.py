"""What an adapter provides, and what adapters share."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Protocol

    from guards.session.event import Answer, Event

    class Host(Protocol):
        """A module `guards.hosts.NAME`, run by `guards hook NAME [ARGUMENT...]`."""

        def read(self, payload: dict[str, Any], arguments: list[str], environ: Mapping[str, str]) -> Event | None:
            """The event, or None for one that Guards ignores. Raises if a write cannot be understood."""

        def render(self, event: Event, answer: Answer) -> Reply: ...

        def fail(self, payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
            """The reply when judging failed: block what may write, and nothing else. None: unreadable payload."""


class Reply:
    def __init__(self, code: int = 0, stdout: str = "", stderr: str = "") -> None:
        self.code, self.stdout, self.stderr = code, stdout, stderr


def required_text(arguments: object, *keys: str) -> str:
    """The first of `keys` that holds text. A write with no readable target must not pass as harmless."""
    for key in keys:
        if isinstance(arguments, dict) and isinstance(arguments.get(key), str) and arguments[key]:
            return str(arguments[key])
    raise ValueError(f"the tool's input has no {keys[0]}")


def optional_text(fields: object, *keys: str) -> str:
    try:
        return required_text(fields, *keys)
    except ValueError:
        return ""
