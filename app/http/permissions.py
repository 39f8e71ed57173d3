"""Who may call a route. Every route declares exactly one of these, or it cannot be built."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from app.access.accounts.actor import Actor, Role
from app.access.local.keys import actor_for_key
from app.access.local.logins import actor_for_login
from app.access.smart.schemas import TokenHolder
from app.access.smart.scopes import EVERY_TYPE, actions_held, covers, scope_needed
from app.access.smart.tokens import TOKEN_PREFIX, holder_of_token
from app.http.cookies import LOGIN_COOKIE, check_csrf
from app.http.dependencies import clinic_of
from app.platform.errors import Forbidden, NotSignedIn

_SAFE_METHODS = ("GET", "HEAD")
# A page sends this when it polls, so that an unattended screen still times out.
BACKGROUND_HEADER = "X-Background"


class InsufficientScope(Forbidden):
    code = "insufficient_scope"
    headers: ClassVar[Mapping[str, str]] = {"WWW-Authenticate": 'Bearer error="insufficient_scope"'}


@dataclass(frozen=True)
class Permission:
    role: Role | None  # None admits anyone
    only_reads: bool = False  # for a POST that changes nothing, such as a search
    ignores_cookies: bool = False  # it never acts on a login cookie, so it needs no CSRF check

    async def admit(self, request: Request) -> None:
        """Authenticate and authorise the caller, before the body is read."""
        if self.role is None:
            return
        actor = request.state.actor = await _identify_without_blocking(request)
        if actor is None:
            raise NotSignedIn("Sign in, or send a valid API key as `Authorization: Bearer KEY`.")
        if not actor.has_role(self.role):
            raise Forbidden(f"This needs the {self.role} role.")
        if actor.own_cases_only and self.role is Role.ADMIN:
            raise Forbidden("This key is limited to its own cases.")
        if actor.read_only and not self._reads(request):
            raise Forbidden("This key is read-only.", code="read_only")
        if isinstance(actor, TokenHolder):
            request.state.actor = self._within_scope(request, actor, request.query_params)

    async def __call__(self, request: Request) -> Actor | None:
        """As a dependency, after `admit`: make the checks that need the body, and return the actor."""
        admitted_by_key = self.role is not None and bearer_token(request) is not None
        if request.method not in _SAFE_METHODS and not (admitted_by_key or self.ignores_cookies):
            await check_csrf(request)
        if self.role is None:
            return None
        actor: Actor = request.state.actor
        if isinstance(actor, TokenHolder) and request.scope["path"].endswith("/_search"):
            # A search sent by POST can ask for other types in its body, which is only now read.
            self._within_scope(request, actor, [*request.query_params, *await request.form()])
        return actor

    def _reads(self, request: Request) -> bool:
        return self.only_reads or request.method in _SAFE_METHODS

    def _within_scope(self, request: Request, holder: TokenHolder, parameters: Iterable[str]) -> TokenHolder:
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        needed = scope_needed(request.method, path, parameters, only_reads=self._reads(request))
        if not covers(holder.scope, needed):
            raise InsufficientScope(f"This needs the scope {needed}.")
        if "c" in needed.actions and "r" not in actions_held(holder.scope, EVERY_TYPE):
            # A client that may not read must not learn of others' cases from what it submits.
            return holder.model_copy(update={"own_cases_only": True})
        return holder


async def _identify_without_blocking(request: Request) -> Actor | None:
    # On SQLite, checking a token is a read that waits for nothing, and is quicker than going to a thread.
    if clinic_of(request).db.is_sqlite and bearer_token(request) is not None:
        return identify(request)
    return await run_in_threadpool(identify, request)


def identify(request: Request) -> Actor | None:
    clinic = clinic_of(request)
    if (token := bearer_token(request)) is not None:
        look_up = holder_of_token if token.startswith(TOKEN_PREFIX) else actor_for_key
        return look_up(clinic, token=token)
    if token := request.cookies.get(LOGIN_COOKIE):
        return actor_for_login(clinic, token=token, keep_alive=BACKGROUND_HEADER not in request.headers)
    return None


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


PUBLIC = Depends(Permission(None))
SIGNED_BODY = Depends(Permission(None, ignores_cookies=True))
# Anyone who sees patients, referrers included. `app.chart.access` limits what each of them reaches.
Clinician = Annotated[Actor, Depends(Permission(Role.REFERRER))]
# `Searching` is for a POST that changes nothing, which a read-only key may send.
SearchingClinician = Annotated[Actor, Depends(Permission(Role.REFERRER, only_reads=True))]
Staff = Annotated[Actor, Depends(Permission(Role.CLINICIAN))]  # the clinic's own clinicians
Reviewer = Annotated[Actor, Depends(Permission(Role.REVIEWER))]
Admin = Annotated[Actor, Depends(Permission(Role.ADMIN))]
SearchingAdmin = Annotated[Actor, Depends(Permission(Role.ADMIN, only_reads=True))]
