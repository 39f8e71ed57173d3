"""How large a request's body may be."""

from dataclasses import dataclass

from fastapi import Depends, HTTPException, Request
from starlette.types import Message

from ml.photos.limits import MAX_BYTES, too_large

_MEGABYTE = 2**20


@dataclass(frozen=True)
class BodyLimit:
    """Starlette's own limit answers in plain text, and before the caller is known."""

    max_bytes: int = _MEGABYTE
    message: str = "The request is larger than 1 MB."

    def enforce(self, request: Request) -> Request:
        """Refuse a declared length at once, and an undeclared one as soon as it is exceeded."""
        self._check(int(request.headers.get("Content-Length", 0)))
        received = 0

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            received += len(message.get("body", b""))
            self._check(received)
            return message

        return Request(request.scope, receive)

    def _check(self, size: int) -> None:
        if size > self.max_bytes:
            raise HTTPException(413, self.message)  # FastAPI turns any other error in a body into a 400

    async def __call__(self) -> None:
        """A route declares its limit as a dependency, and GuardedRoute enforces it."""


TAKES_IMAGE = Depends(BodyLimit(MAX_BYTES + _MEGABYTE, too_large().message))
