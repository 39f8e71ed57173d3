"""How large a request's body may be, and whether the server has room for it now."""

import asyncio
from dataclasses import dataclass

from fastapi import Depends, HTTPException, Request
from starlette.types import Message

from app.http.upload_limiter import Reservation
from app.platform.errors import Unavailable
from app.platform.inference.archive import MAX_BUNDLE_BYTES, TOO_LARGE
from ml.photos.limits import MAX_BYTES, too_large

_MEGABYTE = 2**20
# A larger body counts as this much: it is a batch, which is streamed to disk and read an image at a time.
_MAX_RESERVED = 64 * _MEGABYTE
_STALL_SECONDS = 60
_BUSY = "The server is busy with other uploads. Try again in a moment."


@dataclass(frozen=True)
class BodyLimit:
    """Used in place of Starlette's limit, which answers in plain text and before the caller is known."""

    max_bytes: int = _MEGABYTE
    message: str = "The request is larger than 1 MB."

    def enforce(self, request: Request) -> Request:
        """Refuse a declared length at once, and an undeclared one as soon as it is exceeded."""
        reservation: Reservation = request.state.upload_reservation
        self._check(int(request.headers.get("Content-Length", 0)), reservation)
        received, more_body = 0, True

        async def receive() -> Message:
            nonlocal received, more_body
            try:
                async with asyncio.timeout(_STALL_SECONDS if more_body else None):
                    message = await request.receive()
            except TimeoutError:  # a client that lost its network must not keep its reservation
                raise HTTPException(408, "The upload stalled. Check the connection and try again.") from None
            received += len(message.get("body", b""))
            more_body = message.get("more_body", False)
            self._check(received, reservation)
            return message

        return Request(request.scope, receive)

    def _check(self, size: int, reservation: Reservation) -> None:
        if size > self.max_bytes:
            raise HTTPException(413, self.message)  # FastAPI turns any other error in a body into a 400
        # Small requests are let through, so that a flood of uploads stops no one from reading or reviewing.
        if self.max_bytes > _MEGABYTE and not reservation.grow_to(min(size, _MAX_RESERVED)):
            raise HTTPException(503, _BUSY, dict(Unavailable.headers))

    async def __call__(self) -> None:
        """A route declares its limit as a dependency, and GuardedRoute enforces it."""


TAKES_IMAGE = Depends(BodyLimit(MAX_BYTES + _MEGABYTE, too_large().message))
TAKES_TWO_IMAGES = Depends(BodyLimit(2 * MAX_BYTES + _MEGABYTE, too_large().message))
TAKES_BUNDLE = Depends(BodyLimit(MAX_BUNDLE_BYTES, TOO_LARGE))
TAKES_RESULTS = Depends(BodyLimit(10 * _MEGABYTE, "The file is larger than 10 MB. Split it."))
