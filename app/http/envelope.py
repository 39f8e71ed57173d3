"""What surrounds every request: protective headers, one log line, and a last resort for errors."""

import logging
import secrets
import time

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http.failures import FailureHandler, describe_without_data

log = logging.getLogger("lesionwise.access")
# A response that sets one of these itself keeps its own.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Envelope:
    def __init__(self, app: ASGIApp, on_failure: FailureHandler) -> None:
        self.app = app
        self.on_failure = on_failure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, request_id, status = time.perf_counter(), secrets.token_hex(8), 0
        scope.setdefault("state", {})["request_id"] = request_id
        caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in {**_HEADERS, "Cache-Control": caching, "X-Request-Id": request_id}.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:  # not raised on, since the server would log its text
            if status:
                log.error("failed while answering\n%s", describe_without_data(error))
            else:
                await self.on_failure(Request(scope), error)(scope, receive, send_with_headers)
        # The route's pattern, not the address, which may hold a token or a search term.
        route = getattr(scope.get("route"), "path", "-")
        elapsed_ms = (time.perf_counter() - started) * 1000
        log.info("%s %s %d %.0fms request=%s", scope["method"], route, status, elapsed_ms, request_id)
