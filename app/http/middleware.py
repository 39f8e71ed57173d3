"""What every request gets: security headers, a log line, metrics, and an answer to an unhandled error."""

import logging
import secrets
import time

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http.cookies import behind_tls
from app.http.failures import FailureHandler
from app.http.framing import adapt_to_launch
from app.http.upload_limiter import Reservation, UploadLimiter
from app.platform.logs import REQUEST_ID, describe_without_data
from app.platform.metrics import count_request

log = logging.getLogger("lesionwise.access")
# A response that sets one of these itself keeps its own.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HEADERS_BEHIND_TLS = {**_HEADERS, "Strict-Transport-Security": "max-age=31536000"}
_PROBES = ("/health/", "/metrics")


class RequestMiddleware:
    def __init__(self, app: ASGIApp, on_failure: FailureHandler, uploads: UploadLimiter) -> None:
        self.app = app
        self.on_failure = on_failure
        self.uploads = uploads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, request_id, status = time.perf_counter(), secrets.token_hex(8), 0
        request = Request(scope)
        reservation = Reservation(self.uploads)
        scope.setdefault("state", {}).update(request_id=request_id, upload_reservation=reservation)
        REQUEST_ID.set(request_id)
        defaults = {
            **(_HEADERS_BEHIND_TLS if behind_tls(request) else _HEADERS),
            "Cache-Control": "no-cache" if scope["path"].startswith("/static/") else "no-store",
            "X-Request-Id": request_id,
        }

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in defaults.items():
                    headers.setdefault(name, value)
                await adapt_to_launch(request, headers)
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:  # not re-raised: Uvicorn would log its text, which may hold patient data
            if status:
                log.error("failed while answering\n%s", describe_without_data(error))
            else:
                await self.on_failure(request, error)(scope, receive, send_with_headers)
        finally:
            reservation.release()
        _log_and_count(scope, status, time.perf_counter() - started)


def _log_and_count(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern, not the address, which may hold a token or a search term.
    method, route = scope["method"], getattr(scope.get("route"), "path", "-")
    count_request(method, route, status, seconds)
    if status != 200 or not route.startswith(_PROBES):
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        log.info("%s %s %d %.0fms", *fields.values(), extra={"fields": fields})
