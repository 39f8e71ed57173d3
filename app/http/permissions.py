"""Who may call a route. Every route declares exactly one of these, or it cannot be built."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from app.accounts.actor import Actor, Role
from app.accounts.keys import actor_for_key
from app.accounts.logins import actor_for_login
from app.errors import Forbidden, NotSignedIn
from app.http.cookies import LOGIN_COOKIE, check_csrf
from app.http.dependencies import clinic_of

_SAFE_METHODS = ("GET", "HEAD")
# A page sends this when it polls, so that an unattended screen still times out.
BACKGROUND_HEADER = "X-Background"


@dataclass(frozen=True)
class Permission:
    role: Role | None  # None admits anyone
    only_reads: bool = False  # for a POST that changes nothing, such as a search

    async def admit(self, request: Request) -> None:
        """Runs before the body is read."""
        if self.role is None:
            return
        actor = request.state.actor = await run_in_threadpool(identify, request)
        if actor is None:
            raise NotSignedIn("Sign in, or send a valid API key as `Authorization: Bearer KEY`.")
        if not actor.has_role(self.role):
            raise Forbidden(f"This needs the {self.role} role.")
        if actor.own_cases_only and self.role is Role.ADMIN:
            raise Forbidden("This key is limited to its own cases.")
        if actor.read_only and not (self.only_reads or request.method in _SAFE_METHODS):
            raise Forbidden("This key is read-only.", code="read_only")

    async def __call__(self, request: Request) -> Actor | None:
        admitted_by_key = self.role is not None and _bearer_token(request) is not None
        if request.method not in _SAFE_METHODS and not admitted_by_key:
            await check_csrf(request)
        return request.state.actor if self.role else None


def identify(request: Request) -> Actor | None:
    clinic = clinic_of(request)
    if (token := _bearer_token(request)) is not None:
        return actor_for_key(clinic, token=token)
    if token := request.cookies.get(LOGIN_COOKIE):
        return actor_for_login(clinic, token=token, keep_alive=BACKGROUND_HEADER not in request.headers)
    return None


def _bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


PUBLIC = Depends(Permission(None))
Clinician = Annotated[Actor, Depends(Permission(Role.CLINICIAN))]
SearchingClinician = Annotated[Actor, Depends(Permission(Role.CLINICIAN, only_reads=True))]
Reviewer = Annotated[Actor, Depends(Permission(Role.REVIEWER))]
Admin = Annotated[Actor, Depends(Permission(Role.ADMIN))]
