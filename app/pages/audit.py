"""Searching the audit trail."""

import re
from uuid import UUID

from fastapi import Request, Response

from app.features.audit_search.schemas import AuditFilter, AuditSearch
from app.features.audit_search.search import case_beginning, read_facets, search_trail
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, SearchingAdmin
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import render
from app.platform.clinic import Clinic
from app.platform.errors import Invalid

router = page_router()
_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_SHORT_ID = re.compile(r"(?:case +)?([0-9a-f]{8})", re.IGNORECASE)


@router.get("/admin/audit")
def audit_page(request: Request, clinic: ThisClinic, actor: Admin, query: QueryFields) -> Response:
    where = query.parse(AuditFilter)
    page = search_trail(clinic, actor, where=where)
    facets = read_facets(clinic)
    actors = [(account.id, account.label) for account in facets.actors]
    actions = [(each.action, each.description) for each in facets.actions]
    return render(request, "audit/trail.html", page=page, where=where, actors=actors, actions=actions)


@router.post("/admin/audit")
def search_audit(request: Request, clinic: ThisClinic, actor: SearchingAdmin, form: FormFields) -> Response:
    where = form.parse(AuditSearch, case_id=_case_id(clinic, form.text("case_id").strip()))
    return render(request, "audit/events.html", page=search_trail(clinic, actor, where=where), where=where)


def _case_id(clinic: Clinic, pasted: str) -> str | UUID | None:
    if whole := _ID.search(pasted):
        return whole[0]
    if short := _SHORT_ID.fullmatch(pasted):
        return case_beginning(clinic, digits=short[1])
    if pasted:
        raise Invalid(
            "Paste the case's id, its first eight characters, or its page's address.", field="case_id"
        )
    return None
