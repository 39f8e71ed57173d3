from typing import Annotated

from fastapi import Query

from app.features.audit_search.schemas import AuditFilter, AuditSearch, EventView, Facets
from app.features.audit_search.search import read_facets, search_trail
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, SearchingAdmin
from app.http.routing import api_router
from app.platform.storage.paging import Page

router = api_router("Audit")


@router.get("/audit")
def list_audit_events(
    clinic: ThisClinic, actor: Admin, where: Annotated[AuditFilter, Query()]
) -> Page[EventView]:
    """Who viewed or changed what, newest first."""
    return search_trail(clinic, actor, where=where)


@router.post("/audit/search")
def search_audit_events(clinic: ThisClinic, actor: SearchingAdmin, where: AuditSearch) -> Page[EventView]:
    """The same list, also by a patient's identifier, which must not travel in an address."""
    return search_trail(clinic, actor, where=where)


@router.get("/audit/facets")
def list_audit_facets(clinic: ThisClinic, actor: Admin) -> Facets:
    """Every user and key, and every action that has occurred."""
    return read_facets(clinic)
