"""The admin's page for SMART clients."""

from uuid import UUID

from fastapi import Request, Response

from app.access.smart import clients
from app.access.smart.schemas import ClientKeys, NewClient
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.http.urls import TOKEN_PATH, public_url
from app.pages.web.forms import FormFields
from app.pages.web.responses import redirect, render

router = page_router()
CLIENTS = "/admin/keys/clients"


@router.get(CLIENTS)
def clients_page(request: Request, clinic: ThisClinic, _actor: Admin) -> Response:
    return render(
        request,
        "smart/clients.html",
        clients=clients.list_clients(clinic),
        token_url=public_url(request, TOKEN_PATH),
        fhir_url=public_url(request, "/fhir"),
    )


@router.post(CLIENTS)
def register_client(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    clients.register_client(clinic, actor, new=form.parse(NewClient, jwks=form.json("jwks")))
    return redirect(request, CLIENTS, flash="Registered. Give the system its client id.")


@router.post(CLIENTS + "/{client_id}/jwks")
def replace_keys(
    request: Request, clinic: ThisClinic, actor: Admin, client_id: UUID, form: FormFields
) -> Response:
    new = form.parse(ClientKeys, jwks=form.json("jwks"))
    clients.replace_keys(clinic, actor, client_id=client_id, new=new)
    return redirect(request, CLIENTS, flash="The keys are replaced.")


@router.post(CLIENTS + "/{client_id}/revoke")
def revoke_client(request: Request, clinic: ThisClinic, actor: Admin, client_id: UUID) -> Response:
    clients.revoke_client(clinic, actor, client_id=client_id)
    return redirect(request, CLIENTS, flash="The client and its tokens are revoked.")
