"""JSON for the hook. Importing `json` brings `re`, which costs as much as starting Python."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    text = text.strip("\ufeff \t\r\n")
    try:
        import _json

        value, end = _json.make_scanner(_Options)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # _json is private to CPython; `json` also words the error better
        pass
    import json

    return json.loads(text, strict=False)


def dumps(value: object) -> str:
    try:
        import _json

        encode = _json.make_encoder(None, list, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
        return "".join(encode(value, 0))
    except (ImportError, AttributeError, TypeError):
        import json

        return json.dumps(value, default=list, separators=(",", ":"))
