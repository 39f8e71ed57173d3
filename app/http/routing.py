"""Routers whose routes check the caller and the size of the body before reading any of it."""

from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from app.http.body_limit import BodyLimit
from app.http.cookies import set_csrf_cookie
from app.http.permissions import Permission
from app.http.problems import PROBLEM_RESPONSES
from app.http.strict_json import StrictJsonRequest

API_PREFIX = "/api/v1"
Declaration = TypeVar("Declaration")


class GuardedRoute(APIRoute):
    """FastAPI reads the body before it runs dependencies, so the guards among them are run here first."""

    @property
    def permission(self) -> Permission:
        permissions = set(_declared(self.dependant, Permission))
        if len(permissions) != 1:
            raise TypeError(f"{self.path} must declare exactly one permission.")
        return permissions.pop()

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        permission = self.permission
        body_limit = next(_declared(self.dependant, BodyLimit), BodyLimit())

        async def guarded(request: Request) -> Response:
            await permission.admit(request)
            limited = StrictJsonRequest(request.scope, body_limit.enforce(request).receive)
            return set_csrf_cookie(request, await handle(limited))

        return guarded


def _declared(dependant: Dependant, kind: type[Declaration]) -> Iterator[Declaration]:
    for dependency in dependant.dependencies:
        if isinstance(dependency.call, kind):
            yield dependency.call
        yield from _declared(dependency, kind)


def api_router(tag: str, *, prefix: str = API_PREFIX) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute, responses=PROBLEM_RESPONSES)


def page_router() -> APIRouter:
    return APIRouter(route_class=GuardedRoute, include_in_schema=False)
