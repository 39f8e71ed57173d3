"""The admin's pages for EHRs."""

from uuid import UUID

from fastapi import Request, Response

from app.access.ehr import links, registry
from app.access.ehr.schemas import LAUNCH_SCOPE, NewEhr, NewLink
from app.access.local.users import list_users
from app.chart.own_systems import OwnSystems, name_own_systems, read_own_systems
from app.features.ehr import write_backs
from app.features.ehr.write_backs import WriteBackFilter
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.http.urls import CDS_PATH, EHR_KEYS_PATH, LAUNCH_CALLBACK_PATH, LAUNCH_PATH, public_url
from app.pages.web.forms import Fields, FormFields, QueryFields
from app.pages.web.responses import redirect, render

router = page_router()
EHRS = "/admin/ehrs"


@router.get(EHRS)
def ehrs_page(request: Request, clinic: ThisClinic, actor: Admin) -> Response:
    return render(
        request,
        "ehr/list.html",
        ehrs=registry.list_ehrs(clinic),
        undelivered=write_backs.count_undelivered(clinic),
        own=read_own_systems(clinic, actor),
        addresses=_addresses(request),
        launch_scope=LAUNCH_SCOPE,
    )


@router.post(EHRS)
def register_ehr(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    ehr = registry.register_ehr(clinic, actor, new=_settings(form))
    return redirect(request, f"{EHRS}/{ehr.id}", flash="Connected. Try a launch from a patient's chart.")


@router.post(f"{EHRS}/systems")
def name_systems(request: Request, clinic: ThisClinic, actor: Admin, form: FormFields) -> Response:
    name_own_systems(clinic, actor, new=form.parse(OwnSystems, systems=form.text("systems").split()))
    return redirect(request, EHRS, flash="Saved.")


@router.get(EHRS + "/{ehr_id}")
def ehr_page(
    request: Request, clinic: ThisClinic, _actor: Admin, ehr_id: UUID, query: QueryFields
) -> Response:
    keys = ("Key set (JWKS URL)", public_url(request, EHR_KEYS_PATH.format(ehr_id=ehr_id)))
    return render(
        request,
        "ehr/ehr.html",
        ehr=registry.read_ehr(clinic, ehr_id=ehr_id),
        letters=write_backs.list_write_backs(
            clinic, ehr_id=ehr_id, where=query.parse(WriteBackFilter, undelivered=True)
        ),
        users=[
            (user.id, f"{user.name} ({user.email})") for user in list_users(clinic) if not user.disabled_at
        ],
        addresses=[*_addresses(request), keys],
    )


@router.post(EHRS + "/{ehr_id}")
def change_ehr(
    request: Request, clinic: ThisClinic, actor: Admin, ehr_id: UUID, form: FormFields
) -> Response:
    registry.change_ehr(clinic, actor, ehr_id=ehr_id, new=_settings(form))
    return redirect(request, f"{EHRS}/{ehr_id}", flash="Saved.")


@router.post(EHRS + "/{ehr_id}/disconnect")
def disconnect_ehr(request: Request, clinic: ThisClinic, actor: Admin, ehr_id: UUID) -> Response:
    registry.disconnect_ehr(clinic, actor, ehr_id=ehr_id)
    return redirect(request, EHRS, flash="The EHR is disconnected.")


@router.post(EHRS + "/{ehr_id}/retry")
def retry_letters(request: Request, clinic: ThisClinic, actor: Admin, ehr_id: UUID) -> Response:
    write_backs.retry_ehr(clinic, actor, ehr_id=ehr_id)
    return redirect(request, f"{EHRS}/{ehr_id}", flash="They are being sent again.")


@router.post(EHRS + "/{ehr_id}/links")
def link_user(request: Request, clinic: ThisClinic, actor: Admin, ehr_id: UUID, form: FormFields) -> Response:
    links.link_user(clinic, actor, ehr_id=ehr_id, new=form.parse(NewLink))
    return redirect(request, f"{EHRS}/{ehr_id}", flash="Linked.")


@router.post(EHRS + "/{ehr_id}/links/{link_id}/delete")
def unlink_user(request: Request, clinic: ThisClinic, actor: Admin, ehr_id: UUID, link_id: UUID) -> Response:
    links.unlink_user(clinic, actor, ehr_id=ehr_id, link_id=link_id)
    return redirect(request, f"{EHRS}/{ehr_id}", flash="Unlinked.")


def _settings(form: Fields) -> NewEhr:
    origins = form.text("frame_origins").split()
    return form.parse(NewEhr, frame_origins=origins, cds_jwks=form.json("cds_jwks"))


def _addresses(request: Request) -> list[tuple[str, str]]:
    paths = {"Launch URL": LAUNCH_PATH, "Redirect URL": LAUNCH_CALLBACK_PATH, "CDS Hooks discovery": CDS_PATH}
    return [(name, public_url(request, path)) for name, path in paths.items()]
