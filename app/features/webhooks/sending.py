"""One attempt to POST to a target."""

import asyncio
import socket
import ssl
import time
from functools import cache

from pydantic import HttpUrl

from app.features.webhooks.schemas import DeliveryAttempt
from app.features.webhooks.targets import RefusedTarget, checked_addresses, host_of, resolve
from app.platform.storage.tables import now

TIMEOUT_SECONDS = 10.0  # for the whole exchange, so that a slow answer cannot hold a worker


def send(url: str, headers: dict[str, str], body: bytes) -> DeliveryAttempt:
    import httpx2

    at, started, status = now(), time.monotonic(), None
    try:
        target = HttpUrl(url)
        exchange = _post(target, checked_addresses(target, resolve), headers, body)
        status = asyncio.run(asyncio.wait_for(exchange, TIMEOUT_SECONDS))
        error = _error_for(status)
    except RefusedTarget as refusal:
        error = str(refusal)
    except (socket.gaierror, UnicodeError, httpx2.InvalidURL):
        error = "The host name was not found."
    except (TimeoutError, httpx2.TimeoutException):
        error = f"No answer within {TIMEOUT_SECONDS:g} seconds."
    except httpx2.ConnectError as failure:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(failure)
        error = "The TLS certificate is not trusted for this name." if untrusted else "Could not connect."
    except (httpx2.TransportError, OSError):
        error = "The connection ended without an HTTP answer."
    milliseconds = round((time.monotonic() - started) * 1000)
    return DeliveryAttempt(at=at, milliseconds=milliseconds, status_code=status, error=error)


def _error_for(status: int) -> str | None:
    if 200 <= status < 300:
        return None
    return f"Answered {status}." + (" Redirects are not followed." if 300 <= status < 400 else "")


async def _post(target: HttpUrl, addresses: list[str], headers: dict[str, str], body: bytes) -> int:
    import httpx2

    url = httpx2.URL(str(target))
    request = httpx2.Request(
        "POST",
        url.copy_with(host=addresses[0]),
        headers={"Host": url.netloc.decode(), **headers},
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
            return await _post(target, addresses[1:], headers, body)
        await response.aclose()  # unread: it could be endless
        return response.status_code


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
