"""The login cookie, and the defence against cross-site request forgery that it makes necessary."""

from datetime import timedelta
from secrets import compare_digest

from fastapi import Request, Response

from app.access.accounts.credentials import new_token
from app.http.dependencies import clinic_of
from app.platform.errors import Forbidden

LOGIN_COOKIE = "lesionwise_login"
CSRF_COOKIE = "lesionwise_csrf"
CSRF_FIELD = "csrf_token"
CSRF_HEADER = "X-CSRF-Token"


def behind_tls(request: Request) -> bool:
    public_url = clinic_of(request).settings.public_url or ""
    return request.url.scheme == "https" or public_url.startswith("https:")


def set_cookie(
    request: Request, response: Response, name: str, value: str, *, lasts: timedelta | None = None
) -> None:
    """Without `lasts`, it ends when the browser closes."""
    max_age = None if lasts is None else int(lasts.total_seconds())
    response.set_cookie(name, value, max_age, httponly=True, samesite="lax", secure=behind_tls(request))


def csrf_token(request: Request) -> str:
    """The token belongs to the browser, not the login, so a half-filled form outlives an expired login."""
    if token := request.cookies.get(CSRF_COOKIE):
        return token
    fresh: str = request.scope["state"].setdefault("new_csrf_token", new_token())
    return fresh


def set_csrf_cookie(request: Request, response: Response) -> Response:
    """Set the cookie if this response is the first to use a token."""
    if token := request.scope["state"].pop("new_csrf_token", None):
        set_cookie(request, response, CSRF_COOKIE, token)
    return response


async def check_csrf(request: Request) -> None:
    # A sibling subdomain could plant the cookie, but cannot forge this header.
    same_origin = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
    sent = request.headers.get(CSRF_HEADER) or (await request.form()).get(CSRF_FIELD)
    expected = request.cookies.get(CSRF_COOKIE)
    if not (same_origin and expected and compare_digest(str(sent).encode(), expected.encode())):
        raise Forbidden("This form is out of date. Reload the page and try again.", code="csrf_failed")
