"""Searching the audit trail."""

import re

from fastapi import Request, Response

from app.features.audit_search.schemas import AuditFilter, AuditSearch
from app.features.audit_search.search import read_facets, search_trail
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, SearchingAdmin
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import render
from app.platform.errors import Invalid

router = page_router()
_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


@router.get("/admin/audit")
def audit_page(request: Request, clinic: ThisClinic, actor: Admin, query: QueryFields) -> Response:
    where = query.parse(AuditFilter)
    page = search_trail(clinic, actor, where=where)
    facets = read_facets(clinic)
    actors = [(account.id, account.name) for account in facets.actors]
    actions = [(each.action, each.description) for each in facets.actions]
    return render(request, "audit/trail.html", page=page, where=where, actors=actors, actions=actions)


@router.post("/admin/audit")
def search_audit(request: Request, clinic: ThisClinic, actor: SearchingAdmin, form: FormFields) -> Response:
    pasted = form.text("case_id").strip()
    case_id = _ID.search(pasted)
    if pasted and not case_id:
        raise Invalid("Paste the case's whole id, or the address of its page.", field="case_id")
    where = form.parse(AuditSearch, case_id=case_id and case_id[0])
    return render(request, "audit/events.html", page=search_trail(clinic, actor, where=where), where=where)
