"""The cookies of a login, and the address to go to afterwards."""

import re
from dataclasses import asdict, fields
from datetime import timedelta
from secrets import compare_digest
from typing import TYPE_CHECKING, Annotated, TypeVar
from urllib.parse import parse_qsl, urlencode

from fastapi import Depends, Request, Response

from app.access.accounts.credentials import new_token
from app.access.local.throttle import Caller
from app.http.cookies import LOGIN_COOKIE, set_cookie

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Attempt = TypeVar("Attempt", bound="DataclassInstance")
_ATTEMPT_LIFETIME = timedelta(minutes=15)
BROWSER_COOKIE = "lesionwise_browser"
_REMEMBERED_FOR = timedelta(days=365)
# Browsers read // and /\ as the start of another host, and drop tabs and newlines before they look.
_PATH_ON_THIS_SERVER = re.compile(r"/(?![/\\])[!-~]{0,1000}")


async def _caller(request: Request) -> Caller:
    return Caller(
        address=request.client.host if request.client else "",
        browser=request.cookies.get(BROWSER_COOKIE) or new_token(),
        login=request.cookies.get(LOGIN_COOKIE),
    )


ThisCaller = Annotated[Caller, Depends(_caller)]


def set_login_cookies(request: Request, response: Response, caller: Caller, token: str) -> Response:
    set_cookie(request, response, LOGIN_COOKIE, token)
    if caller.browser:
        set_cookie(request, response, BROWSER_COOKIE, caller.browser, lasts=_REMEMBERED_FOR)
    return response


def keep_attempt(request: Request, response: Response, cookie: str, attempt: "DataclassInstance") -> None:
    """Keeps the secrets of a trip to another server's login in this browser alone."""
    set_cookie(request, response, cookie, urlencode(asdict(attempt)), lasts=_ATTEMPT_LIFETIME)


def kept_attempt(request: Request, cookie: str, kind: type[Attempt], state: str) -> Attempt | None:
    """None unless this browser began the trip that has come back with this `state`."""
    kept = dict(parse_qsl(request.cookies.get(cookie, ""), keep_blank_values=True))
    complete = kept.keys() == {field.name for field in fields(kind)}
    return kind(**kept) if complete and compare_digest(state.encode(), kept["state"].encode()) else None


def safe_redirect_path(wanted: str) -> str:
    """`wanted` if it is a path on this server, or else the home page."""
    return wanted if _PATH_ON_THIS_SERVER.fullmatch(wanted) else "/"
