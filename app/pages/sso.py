"""Single sign-on: the redirect to the provider, and the callback from it."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from app.access.sso.logins import StaleSignOn, max_age, sign_in_as
from app.access.sso.provider import AuthorizationRequest, Provider
from app.http.dependencies import ThisClinic
from app.http.logins import (
    BROWSER_COOKIE,
    ThisCaller,
    keep_attempt,
    kept_attempt,
    safe_redirect_path,
    set_login_cookies,
)
from app.http.permissions import PUBLIC
from app.http.routing import page_router
from app.http.urls import public_url
from app.pages.web.responses import redirect
from app.platform.clinic import Clinic
from app.platform.errors import Forbidden, NotFound

router = page_router()
CALLBACK_PATH = "/login/sso/callback"
_ATTEMPT_COOKIE = "lesionwise_sso_attempt"


@router.get("/login/sso", dependencies=[PUBLIC])
async def start_sign_on(request: Request, clinic: ThisClinic, next: str = "/") -> Response:
    # Clinic computers are shared, so where anyone has logged in before, the provider is to ask who this is.
    prompt = "login" if BROWSER_COOKIE in request.cookies else ""
    return await _to_provider(request, clinic, AuthorizationRequest(safe_redirect_path(next), prompt))


@router.get(CALLBACK_PATH, dependencies=[PUBLIC])
async def finish_sign_on(
    request: Request, clinic: ThisClinic, caller: ThisCaller, state: str = "", code: str = ""
) -> Response:
    provider = _provider(request)
    if not code:
        raise Forbidden("The sign-on was cancelled, or the provider refused it.", code="sso_refused")
    if (attempt := kept_attempt(request, _ATTEMPT_COOKIE, AuthorizationRequest, state)) is None:
        raise Forbidden("This sign-on took too long or began elsewhere. Try again.", code="sso_expired")
    identity = await provider.identify(attempt, callback=public_url(request, CALLBACK_PATH), code=code)
    try:
        token = await run_in_threadpool(sign_in_as, clinic, identity, caller)
    except StaleSignOn:
        if attempt.prompt:
            raise
        return await _to_provider(request, clinic, AuthorizationRequest(attempt.next, "login"))
    response = redirect(request, safe_redirect_path(attempt.next))
    response.delete_cookie(_ATTEMPT_COOKIE)
    return set_login_cookies(request, response, caller, token)


async def _to_provider(request: Request, clinic: Clinic, attempt: AuthorizationRequest) -> Response:
    url = await _provider(request).authorization_url(
        attempt, callback=public_url(request, CALLBACK_PATH), max_age=max_age(clinic)
    )
    response = RedirectResponse(url, 303)
    keep_attempt(request, response, _ATTEMPT_COOKIE, attempt)
    return response


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.sso
    if provider is None:
        raise NotFound("Single sign-on is not set up here.")
    return provider
