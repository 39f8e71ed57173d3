from typing import Annotated
from uuid import UUID

from fastapi import Form, Request, Response
from fastapi.responses import JSONResponse

from app.access.smart import clients, tokens
from app.access.smart.schemas import (
    ClientKeys,
    ClientView,
    IssuedToken,
    NewClient,
    SmartConfiguration,
    TokenRefusal,
)
from app.access.smart.signatures import ALGORITHMS, ASSERTION_TYPE, InvalidClient
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC, SIGNED_BODY, Admin
from app.http.routing import api_router
from app.http.urls import TOKEN_PATH, public_url

_GRANT_TYPE = "client_credentials"
_MAX_SCOPE_LENGTH = 2000
router = api_router("SMART backend services")
oauth_router = api_router("SMART backend services", prefix="")


@router.get("/clients")
def list_clients(clinic: ThisClinic, _actor: Admin) -> list[ClientView]:
    """Every SMART client, revoked ones included."""
    return clients.list_clients(clinic)


@router.post("/clients", status_code=201)
def register_client(clinic: ThisClinic, actor: Admin, new: NewClient) -> ClientView:
    """Register a system by its public keys, or their address. The `id` in the answer is its `client_id`."""
    return clients.register_client(clinic, actor, new=new)


@router.patch("/clients/{client_id}")
def replace_client_keys(clinic: ThisClinic, actor: Admin, client_id: UUID, new: ClientKeys) -> ClientView:
    """Replace the client's key set or its address, and end its tokens."""
    return clients.replace_keys(clinic, actor, client_id=client_id, new=new)


@router.delete("/clients/{client_id}")
def revoke_client(clinic: ThisClinic, actor: Admin, client_id: UUID) -> ClientView:
    """Stop the client and its tokens from working, at once and for good."""
    return clients.revoke_client(clinic, actor, client_id=client_id)


@oauth_router.get("/.well-known/smart-configuration", dependencies=[PUBLIC], include_in_schema=False)
@oauth_router.get("/fhir/.well-known/smart-configuration", dependencies=[PUBLIC])
def read_smart_configuration(request: Request) -> SmartConfiguration:
    """Where and how to ask for a token."""
    return SmartConfiguration(
        token_endpoint=public_url(request, TOKEN_PATH),
        grant_types_supported=[_GRANT_TYPE],
        token_endpoint_auth_methods_supported=["private_key_jwt"],
        token_endpoint_auth_signing_alg_values_supported=ALGORITHMS,
        scopes_supported=[f"system/*.{actions}" for actions in ("read", "write", "*", "rs", "cud", "cruds")],
        capabilities=["client-confidential-asymmetric", "permission-v1", "permission-v2"],
        code_challenge_methods_supported=["S256"],  # required of every SMART server
    )


@oauth_router.post(
    TOKEN_PATH,
    dependencies=[SIGNED_BODY],
    response_model=IssuedToken,
    responses={400: {"model": TokenRefusal, "description": "Refused, in OAuth's own form."}},
)
def issue_token(
    request: Request,
    clinic: ThisClinic,
    grant_type: Annotated[str, Form(examples=[_GRANT_TYPE])] = "",
    client_assertion_type: Annotated[str, Form(examples=[ASSERTION_TYPE])] = "",
    client_assertion: Annotated[str, Form(description="A JWT signed with RS384 or ES384.")] = "",
    scope: Annotated[str, Form(description="By default, all that the client is registered for.")] = "",
) -> Response:
    """Trade a signed assertion for a token that lasts five minutes."""
    if grant_type != _GRANT_TYPE:
        error = "unsupported_grant_type" if grant_type else "invalid_request"
        return _refuse(error, f"Send a form whose grant_type is {_GRANT_TYPE}.")
    if client_assertion_type != ASSERTION_TYPE:
        return _refuse("invalid_client", f"client_assertion_type must be {ASSERTION_TYPE}.")
    if len(scope) > _MAX_SCOPE_LENGTH:
        return _refuse("invalid_scope", f"The scope is longer than {_MAX_SCOPE_LENGTH} characters.")
    audience = public_url(request, TOKEN_PATH)
    try:
        issued = tokens.issue_token(clinic, assertion=client_assertion, audience=audience, requested=scope)
    except (InvalidClient, tokens.InvalidScope) as refusal:
        return _refuse(refusal.code, refusal.message)
    return JSONResponse(issued.model_dump(), headers={"Pragma": "no-cache"})


def _refuse(error: str, description: str) -> Response:
    return JSONResponse({"error": error, "error_description": description}, 400)
