"""Single sign-on: the redirect to the provider, and the callback from it."""

from dataclasses import asdict, fields
from datetime import timedelta
from secrets import compare_digest
from urllib.parse import parse_qsl, urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from app.access.sso.logins import sign_in_as
from app.access.sso.provider import AuthorizationRequest, Provider
from app.http.cookies import set_cookie
from app.http.dependencies import ThisClinic
from app.http.logins import ThisCaller, safe_redirect_path, set_login_cookies
from app.http.permissions import PUBLIC
from app.http.routing import page_router
from app.http.urls import public_url
from app.pages.web.responses import redirect
from app.platform.errors import Forbidden, NotFound

router = page_router()
CALLBACK_PATH = "/login/sso/callback"
_ATTEMPT_COOKIE = "lesionwise_sso_attempt"
_ATTEMPT_LIFETIME = timedelta(minutes=15)
# After a logout or a timeout, the provider's own login must not let the next person at this computer in.
_USED_COOKIE = "lesionwise_sso_used"


@router.get("/login/sso", dependencies=[PUBLIC])
async def start_sign_on(request: Request, next: str = "/") -> Response:
    attempt = AuthorizationRequest(next=safe_redirect_path(next))
    url = await _provider(request).authorization_url(
        attempt, callback=public_url(request, CALLBACK_PATH), ask_again=_USED_COOKIE in request.cookies
    )
    response = RedirectResponse(url, 303)
    set_cookie(request, response, _ATTEMPT_COOKIE, urlencode(asdict(attempt)), lasts=_ATTEMPT_LIFETIME)
    return response


@router.get(CALLBACK_PATH, dependencies=[PUBLIC])
async def finish_sign_on(
    request: Request, clinic: ThisClinic, caller: ThisCaller, state: str = "", code: str = ""
) -> Response:
    provider = _provider(request)
    if not code:
        raise Forbidden("The sign-on was cancelled, or the provider refused it.", code="sso_refused")
    attempt = _attempt_of(request, state)
    identity = await provider.identify(attempt, callback=public_url(request, CALLBACK_PATH), code=code)
    token = await run_in_threadpool(sign_in_as, clinic, identity, caller)
    response = redirect(request, safe_redirect_path(attempt.next))
    response.delete_cookie(_ATTEMPT_COOKIE)
    set_cookie(request, response, _USED_COOKIE, "yes")
    return set_login_cookies(request, response, caller, token)


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.sso
    if provider is None:
        raise NotFound("Single sign-on is not set up here.")
    return provider


def _attempt_of(request: Request, state: str) -> AuthorizationRequest:
    kept = dict(parse_qsl(request.cookies.get(_ATTEMPT_COOKIE, "")))
    complete = kept.keys() == {field.name for field in fields(AuthorizationRequest)}
    if not (complete and compare_digest(state.encode(), kept["state"].encode())):
        raise Forbidden("This sign-on took too long or began elsewhere. Try again.", code="sso_expired")
    return AuthorizationRequest(**kept)
