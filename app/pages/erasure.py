"""Confirming an erasure."""

from typing import Literal
from uuid import UUID

from fastapi import Request, Response

from app.features.erasure.erase import case_without_patient, erase, patient, read_extent
from app.features.erasure.schemas import Confirmation
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import page_router
from app.pages.web.forms import FormFields
from app.pages.web.responses import redirect, render

router = page_router()
Kind = Literal["patients", "cases"]
_FINDERS = {"patients": patient, "cases": case_without_patient}


@router.get("/admin/erase/{kind}/{subject_id}")
def erasure_page(
    request: Request, clinic: ThisClinic, actor: Admin, kind: Kind, subject_id: UUID
) -> Response:
    extent = read_extent(clinic, actor, find=_FINDERS[kind], subject_id=subject_id)
    return render(request, "erasure/confirm.html", extent=extent, record=f"/{kind}/{subject_id}")


@router.post("/admin/erase/{kind}/{subject_id}")
def confirm_erasure(
    request: Request, clinic: ThisClinic, actor: Admin, kind: Kind, subject_id: UUID, form: FormFields
) -> Response:
    erased = erase(clinic, actor, find=_FINDERS[kind], subject_id=subject_id, typed=form.parse(Confirmation))
    flash = (
        "Erased. Only the audit trail remains."
        if erased.complete
        else "Erased. Storage is busy, so the server will remove the last files as soon as it can."
    )
    return redirect(request, f"/admin/audit?{kind.removesuffix('s')}_id={subject_id}", flash=flash)
