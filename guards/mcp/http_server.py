"""Serves the SDK's streamable HTTP to callers who have the token."""

from __future__ import annotations

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from guards.core.errors import GuardsError
from guards.mcp.remote import ENDPOINT
from guards.system import subprocesses

_MAX_REQUEST_BYTES = 1 << 20
_SHUTDOWN_TIMEOUT_SECONDS = 5


def serve(server: MCPServer, host: str, port: int, token: str, tell: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM. Port 0 takes any free port."""
    with _listener(host, port) as listener:
        address, port = listener.getsockname()[:2]
        origin = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        # A reverse proxy passes on a Host that is unknown here. A web page cannot hide its Origin.
        security = TransportSecuritySettings(validate_host=False, allowed_origins=[origin])
        app = server.streamable_http_app(
            streamable_http_path=ENDPOINT,
            stateless_http=True,
            max_request_body_size=_MAX_REQUEST_BYTES,
            transport_security=security,
        )
        config = uvicorn.Config(
            _TokenMiddleware(app, token),
            log_level="warning",
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        if not ipaddress.ip_address(address).is_loopback:
            tell("This is plain HTTP, in which the token can be read on the way. Put a proxy with TLS in front.")
        tell(f"Serving at {origin}{ENDPOINT}")
        _CancellingServer(config).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise GuardsError(f"cannot listen on {host}:{port}: {error}") from error


class _CancellingServer(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        subprocesses.cancel_all()
        super().handle_exit(sig, frame)


class _TokenMiddleware:
    """Answers 401 before anything of a request's body is read."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._digest = _digest(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._has_token(Headers(scope=scope)):
            await self._app(scope, receive, send)
            return
        refusal = PlainTextResponse("The token is missing or wrong.\n", 401, {"WWW-Authenticate": "Bearer"})
        await refusal(scope, receive, send)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return hmac.compare_digest(_digest(given.strip()), self._digest) and scheme.lower() == "bearer"


def _digest(token: str) -> bytes:
    """Hash a token, so that the time of a comparison does not reveal even its length."""
    return hashlib.sha256(token.encode()).digest()
