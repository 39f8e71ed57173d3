"""What FastAPI cannot derive for the OpenAPI description: security, uploads, examples and the overview."""

from copy import deepcopy
from functools import lru_cache
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from pydantic.json_schema import models_json_schema

from app.access.accounts.actor import Role
from app.access.smart.scopes import EVERY_TYPE, actions_held, scope_needed
from app.api.examples import EXAMPLES
from app.http.permissions import PUBLIC, Permission
from app.http.routing import GuardedRoute, api_router
from app.http.urls import OPENAPI_PATH, TOKEN_PATH, public_url

OVERVIEW = """\
Decision support for skin lesions, from dermoscopic images. It is not a cleared medical device.

Start with `POST /api/v1/cases`. To try a call here, log in to Lesionwise, or press **Authorize** and paste a
key from `lesionwise keys create NAME --role clinician`. What you try is stored like any other call.

- **Act on a case's `standing.code`.** It is the conclusion by the best evidence: histology, then a plan or
  verdict, then the model. Only `likely_benign` and `benign_on_histology` reassure. `assessment` is what the
  model said at the time, and may have been overruled. The webhook `case.changed` reports each change.
- **Errors** are RFC 9457 problems with a stable `code`, and `errors` naming each field. Under `/fhir` they
  are OperationOutcomes. An unknown field, finding or filter is an error.
- **Long lists** answer `{"items": [...], "next": cursor}`. Send `next` as `cursor` until it is null.
- **Retries**: a 503 carries `Retry-After`. With an `Idempotency-Key`, sending a case again is safe.
"""
_READ, _WRITE = "system/*.read", "system/*.write"
router = api_router("Description", prefix="")


@router.get(OPENAPI_PATH, dependencies=[PUBLIC], include_in_schema=False)
def read_description(request: Request) -> Response:
    return JSONResponse(describe(request.app, token_url=public_url(request, TOKEN_PATH)))


def describe(app: FastAPI, *, token_url: str) -> dict[str, Any]:
    description = _completed(app)
    schemes = {
        "key": {"type": "http", "scheme": "bearer", "description": "An API key, or a SMART access token."},
        "smart": {
            "type": "oauth2",
            "description": "SMART backend services. This page cannot sign the assertion that it takes.",
            "flows": {
                "clientCredentials": {"tokenUrl": token_url, "scopes": {_READ: "Read", _WRITE: "Write"}}
            },
        },
    }
    return {**description, "components": {**description["components"], "securitySchemes": schemes}}


@lru_cache(maxsize=1)
def _completed(app: FastAPI) -> dict[str, Any]:
    description = deepcopy(app.openapi())
    components = description["components"]
    _, referenced = models_json_schema(
        [(model, "validation") for model in EXAMPLES],
        ref_template="#/components/schemas/{model}",
    )
    schemas = components["schemas"] = referenced["$defs"] | components["schemas"]
    for model, example in EXAMPLES.items():
        schemas[model.__name__]["examples"] = [example]
    for context in iter_route_contexts(app.routes):
        route = context.original_route
        if isinstance(route, GuardedRoute):
            for method, operation in description["paths"].get(context.path_format, {}).items():
                if method.upper() in (route.methods or ()):
                    _say_who_may_call(operation, method.upper(), context.path_format or "", route.permission)
    return description


def _say_who_may_call(operation: dict[str, Any], method: str, path: str, permission: Permission) -> None:
    if permission.role is None:
        operation["security"] = []
        return
    operation["security"] = [{"key": []}]
    if permission.role in (Role.REFERRER, Role.CLINICIAN):  # a SMART client is never more
        needed = scope_needed(method, path, (), only_reads=method == "GET" or permission.only_reads)
        scopes = [scope for scope in (_READ, _WRITE) if needed.actions & actions_held(scope, EVERY_TYPE)]
        operation["security"].append({"smart": scopes})
    operation["description"] = f"{operation.get('description', '')}\n\nLeast role: {permission.role}.".strip()
