from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Response

from app.access.ehr import links, registry
from app.access.ehr.schemas import EhrView, NewEhr, NewLink
from app.chart import own_systems
from app.chart.own_systems import OwnSystems, OwnSystemsView
from app.features.ehr import write_backs
from app.features.ehr.opening import return_to_visit
from app.features.ehr.write_backs import WriteBackFilter, WriteBackView
from app.http.dependencies import ThisClinic
from app.http.permissions import PUBLIC, Admin, Clinician
from app.http.routing import api_router
from app.http.urls import EHR_KEYS_PATH
from app.platform.storage.paging import Page

router = api_router("EHRs")
keys_router = api_router("EHRs", prefix="")


@router.get("/ehrs")
def list_ehrs(clinic: ThisClinic, _actor: Admin) -> list[EhrView]:
    """The EHRs that are connected."""
    return registry.list_ehrs(clinic)


@router.post("/ehrs", status_code=201)
def register_ehr(clinic: ThisClinic, actor: Admin, new: NewEhr) -> EhrView:
    """Let an EHR launch Lesionwise and ask for cards. Nothing is sent to it until it does."""
    return registry.register_ehr(clinic, actor, new=new)


@router.put("/ehrs/{ehr_id}")
def change_ehr(clinic: ThisClinic, actor: Admin, ehr_id: UUID, new: NewEhr) -> EhrView:
    """Replace its settings. Its `fhir_url` cannot change."""
    return registry.change_ehr(clinic, actor, ehr_id=ehr_id, new=new)


@router.delete("/ehrs/{ehr_id}")
def disconnect_ehr(clinic: ThisClinic, actor: Admin, ehr_id: UUID) -> EhrView:
    """Refuse it from now on, and forget its secret, keys and links."""
    return registry.disconnect_ehr(clinic, actor, ehr_id=ehr_id)


@router.post("/ehrs/{ehr_id}/links")
def link_ehr_user(clinic: ThisClinic, actor: Admin, ehr_id: UUID, new: NewLink) -> EhrView:
    """Say which user a person at the EHR is, so that their first launch asks for no password."""
    return links.link_user(clinic, actor, ehr_id=ehr_id, new=new)


@router.delete("/ehrs/{ehr_id}/links/{link_id}")
def unlink_ehr_user(clinic: ThisClinic, actor: Admin, ehr_id: UUID, link_id: UUID) -> EhrView:
    """Remove a link, and end the user's logins."""
    return links.unlink_user(clinic, actor, ehr_id=ehr_id, link_id=link_id)


@router.get("/ehrs/{ehr_id}/write-backs")
def list_write_backs(
    clinic: ThisClinic, _actor: Admin, ehr_id: UUID, where: Annotated[WriteBackFilter, Query()]
) -> Page[WriteBackView]:
    """The signed visits that it has been or will be sent, newest first."""
    return write_backs.list_write_backs(clinic, ehr_id=ehr_id, where=where)


@router.post("/ehrs/{ehr_id}/write-backs/retry", status_code=204)
def retry_write_backs(clinic: ThisClinic, actor: Admin, ehr_id: UUID) -> None:
    """Try now to send every letter that has not arrived."""
    write_backs.retry_ehr(clinic, actor, ehr_id=ehr_id)


@router.post("/visits/{visit_id}/confirm-patient", status_code=204)
def confirm_patient_of_visit(clinic: ThisClinic, actor: Clinician, visit_id: UUID) -> None:
    """Let a visit take photos again after the EHR that launched it has moved on to another patient."""
    return_to_visit(clinic, actor, visit_id=visit_id)


@router.get("/identifier-systems")
def read_identifier_systems(clinic: ThisClinic, actor: Admin) -> OwnSystemsView:
    """The systems of the clinic's own record numbers, and the records to merge because of them."""
    return own_systems.read_own_systems(clinic, actor)


@router.put("/identifier-systems")
def name_identifier_systems(clinic: ThisClinic, actor: Admin, new: OwnSystems) -> OwnSystemsView:
    """A number that comes with one of these is the same as that number typed with no issuer."""
    return own_systems.name_own_systems(clinic, actor, new=new)


@keys_router.get(EHR_KEYS_PATH, dependencies=[PUBLIC])
def read_keys_for_ehr(clinic: ThisClinic, response: Response, ehr_id: UUID) -> dict[str, Any]:
    """The public keys with which Lesionwise signs in at this EHR."""
    response.headers["Cache-Control"] = "max-age=3600"
    return {"keys": registry.public_keys(clinic, ehr_id=ehr_id)}
