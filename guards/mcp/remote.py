"""Calls one tool of a `guards mcp --http` server. That server keeps no sessions, so one plain POST does."""

from __future__ import annotations

import http.client
import json
import re
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

from guards.core.errors import USAGE, GuardsError, UsageError
from guards.core.text import decode
from guards.system.invocation import Invocation

TOKEN_VARIABLE = "GUARDS_TOKEN"
ENDPOINT = "/mcp"
EXIT_CODE_KEY = "guards/exit_code"  # in the `_meta` of a tool's error

_PROTOCOL = "2025-06-18"
_READ_TIMEOUT_SECONDS = 90  # seconds; while a tool works, the server sends a sign of life every 15
_MAX_REPLY_BYTES = 256 << 20
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_HTTP_ERRORS = {
    401: f"refused the token. Set {TOKEN_VARIABLE} to the one that the server was started with.",
    404: f"has no MCP server. Guards serves at {ENDPOINT}.",
    413: "refused the request as too large.",
}


def read_token(invocation: Invocation) -> str:
    """Return the shared secret. A token that was pasted or read from a file often ends in a line break."""
    token = invocation.environ.get(TOKEN_VARIABLE, "").strip()
    if not token:
        raise UsageError(f"{TOKEN_VARIABLE} is not set. The server and its callers need the same secret in it.")
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{TOKEN_VARIABLE} may hold only printable ASCII, since it travels in an HTTP header.")
    return token


def call(url: str, invocation: Invocation, tool: str, **arguments: object) -> dict[str, Any]:
    """Call a tool and return its structured result. Raises GuardsError on a refusal or a failure."""
    endpoint = _endpoint(url)
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    headers = {
        "Authorization": f"Bearer {read_token(invocation)}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": _PROTOCOL,
    }
    body = _post(urllib.request.Request(endpoint, json.dumps(message).encode(), headers))
    for reply in _messages(body):
        if isinstance(reply.get("result"), dict):
            return _content(endpoint, reply["result"])
        if "error" in reply:
            raise GuardsError(f"{endpoint} answered with an error: {json.dumps(reply['error'])[:300]}")
    raise GuardsError(
        f"{endpoint} gave no answer that Guards can read. It was stopped meanwhile, or it is no `guards mcp --http`."
    )


def _endpoint(url: str) -> str:
    wanted = f"--remote takes an address such as https://stand.example.com{ENDPOINT}"
    try:
        parts = urllib.parse.urlsplit(url.strip())
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError as error:
        raise UsageError(f"{wanted}: {error}.") from error
    if parts.username is not None:
        raise UsageError(f"{wanted}, without a user or a password. The token belongs in {TOKEN_VARIABLE}.")
    if not is_address:
        raise UsageError(f"{wanted}, not {url!r}.")
    return parts._replace(path=parts.path.rstrip("/") or ENDPOINT, fragment="").geturl()


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Follows no redirect: urllib would carry the token to whichever host the redirect names."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(request: urllib.request.Request) -> str:
    endpoint = request.full_url
    handlers: list[urllib.request.BaseHandler] = [_NoRedirects()]
    if _LOOPBACK.fullmatch(urllib.parse.urlsplit(endpoint).hostname or ""):
        handlers.append(urllib.request.ProxyHandler({}))  # a proxy has a loopback of its own
    try:
        with urllib.request.build_opener(*handlers).open(request, timeout=_READ_TIMEOUT_SECONDS) as response:
            return decode(response.read(_MAX_REPLY_BYTES))
    except urllib.error.HTTPError as error:
        raise GuardsError(f"{endpoint} {_describe_http_error(error)}") from error
    except urllib.error.URLError as error:
        raise GuardsError(f"cannot reach {endpoint}: {error.reason}") from error
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise GuardsError(f"the connection to {endpoint} failed before its answer was whole: {error!r}") from error


def _describe_http_error(error: urllib.error.HTTPError) -> str:
    if target := error.headers.get("Location"):
        return f"redirects to {target}. Give that address if you trust it with the token."
    return _HTTP_ERRORS.get(error.code, f"answered with HTTP {error.code} {error.reason}.")


def _messages(body: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON messages of a body, which is one message or server-sent events with one on each `data:` line."""
    for text in re.findall(r"(?m)^data:(.*)$", body) or [body]:
        try:
            message = json.loads(text)
        except ValueError:
            continue
        if isinstance(message, dict):
            yield message


def _content(endpoint: str, result: dict[str, Any]) -> dict[str, Any]:
    content = result.get("structuredContent")
    if isinstance(content, dict) and not result.get("isError"):
        return content
    cause = " ".join(block.get("text", "") for block in result.get("content", ()))
    if result.get("_meta", {}).get(EXIT_CODE_KEY) == USAGE:
        raise UsageError(cause)
    raise GuardsError(f"{endpoint}: {cause or 'the tool gave no result'}")
