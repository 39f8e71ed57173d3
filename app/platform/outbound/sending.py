"""One HTTP exchange, bounded in time and size."""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import HttpUrl, ValidationError
from pydantic_core import from_json

from app.platform.outbound.targets import RefusedTarget, checked_addresses, host_of, resolve

if TYPE_CHECKING:
    import httpx2

TIMEOUT_SECONDS = 10.0  # for the whole exchange, so that a slow answer cannot hold a worker


class SendingFailed(Exception):
    """Its text is for an admin, and quotes nothing that was sent or received."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> dict[str, Any]:
        try:
            if isinstance(parsed := from_json(self.body), dict):
                return parsed
        except ValueError:
            pass
        raise SendingFailed("The answer is not a JSON object.", self.status)


def send(method: str, url: str, headers: Mapping[str, str], body: bytes = b"", *, limit: int = 0) -> Answer:
    """Raises SendingFailed unless the answer is a 2xx. Its body is read only if a `limit` in bytes is set."""
    import httpx2

    try:
        target = HttpUrl(url)
        exchange = _exchange(method, target, checked_addresses(target, resolve), headers, body, limit)
        return asyncio.run(asyncio.wait_for(exchange, TIMEOUT_SECONDS))
    except RefusedTarget as refusal:
        error = str(refusal)
    except (socket.gaierror, UnicodeError, httpx2.InvalidURL, ValidationError):
        error = "The host name was not found."
    except (TimeoutError, httpx2.TimeoutException):
        error = f"No answer within {TIMEOUT_SECONDS:g} seconds."
    except httpx2.ConnectError as failure:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(failure)
        error = "The TLS certificate is not trusted for this name." if untrusted else "Could not connect."
    except (httpx2.TransportError, OSError):
        error = "The connection ended without an HTTP answer."
    raise SendingFailed(error)


async def _exchange(
    method: str, target: HttpUrl, addresses: list[str], headers: Mapping[str, str], body: bytes, limit: int
) -> Answer:
    import httpx2

    url = httpx2.URL(str(target))
    request = httpx2.Request(
        method,
        url.copy_with(host=addresses[0]),
        headers={"Host": url.netloc.decode(), "User-Agent": "Lesionwise", "Accept-Encoding": "identity"}
        | dict(headers),
        content=body,
        extensions={
            "sni_hostname": host_of(target),
            "timeout": {"connect": TIMEOUT_SECONDS / len(addresses)},
        },
    )
    # A bare transport follows no redirect, takes no proxy from the environment and logs no address.
    async with httpx2.AsyncHTTPTransport(verify=_tls()) as transport:
        try:
            response = await transport.handle_async_request(request)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            if len(addresses) == 1:
                raise
            return await _exchange(method, target, addresses[1:], headers, body, limit)
        try:
            return await _answer(response, limit)
        finally:
            await response.aclose()


async def _answer(response: "httpx2.Response", limit: int) -> Answer:
    status, body = response.status_code, bytearray()
    if not response.is_success:
        hint = " Redirects are not followed." if response.is_redirect else ""
        raise SendingFailed(f"Answered {status}.{hint}", status)
    if limit:
        async for piece in response.aiter_raw():
            body += piece
            if len(body) > limit:
                raise SendingFailed(f"The answer is longer than {limit:,} bytes.", status)
    return Answer(status, response.headers, bytes(body))


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
