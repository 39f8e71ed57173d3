"""Finding a case, reading its result, and adding to it."""

from uuid import UUID

from fastapi import Request, Response

from app.chart import reading
from app.chart.cases import corrections
from app.chart.details import LesionHistory
from app.chart.patients.records import other_visits
from app.chart.schemas.entries import CaseFilter, CaseSearch
from app.chart.terms import CaseStatus, ImageKind, StandingCode
from app.http.body_limit import TAKES_IMAGE
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician, SearchingClinician
from app.http.routing import page_router
from app.pages.stale_form import changes_since_opened
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.errors import Conflict
from ml.schemas.presentation import InputModel, Presentation

router = page_router()
_MOST_MATCHES = 200


class _WrongPhoto(InputModel):
    image_id: UUID


class _OpenedOn(InputModel):
    assessment_id: UUID


@router.get("/cases")
def case_list(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    where = query.parse(CaseFilter)
    page = reading.list_cases(clinic, actor, where=where)
    return render(request, "cases/list.html", page=page, where=where, statuses=CaseStatus, codes=StandingCode)


@router.post("/cases/search")
def search_cases(
    request: Request, clinic: ThisClinic, actor: SearchingClinician, form: FormFields
) -> Response:
    page = reading.list_cases(clinic, actor, where=form.parse(CaseSearch, limit=_MOST_MATCHES))
    return render(request, "cases/matches.html", page=page)


@router.get("/cases/{case_id}")
def case_page(request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID) -> Response:
    case = reading.read_case(clinic, actor, case_id=case_id)
    return render(request, "cases/case.html", case=case, visits=other_visits(clinic, actor, case=case))


@router.get("/cases/{case_id}/findings")
def findings_page(request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID) -> Response:
    case = reading.read_case(clinic, actor, case_id=case_id)
    unused = clinic.model.current().assessor.bundle.unused_fields
    return render(request, "cases/change.html", case=case, unused_fields=unused)


@router.post("/cases/{case_id}/findings")
async def change_findings(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    # The form shows every part, so one that comes back empty has been cleared.
    whole = Presentation(**dict(form.parse(Presentation)))
    seen = form.parse(_OpenedOn).assessment_id

    def reassess() -> Response:
        try:
            corrections.reassess_case(clinic, actor, case_id=case_id, presentation=whole, assessment_id=seen)
        except Conflict as conflict:
            case = reading.read_case(clinic, actor, case_id=case_id)
            missed = changes_since_opened(case, opened_on=seen, entered=whole)
            refusal = render(request, "cases/missed.html", case=case, missed=missed)
            refusal.status_code = conflict.status
            return refusal
        return redirect(request, f"/cases/{case_id}", flash="Assessed again. The earlier result is kept.")

    return await clinic.gate.run(reassess)


@router.post("/cases/{case_id}/lesion-history")
def correct_history(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    corrections.correct_history(clinic, actor, case_id=case_id, history=form.parse(LesionHistory))
    return redirect(request, f"/cases/{case_id}", flash="Saved.")


@router.post("/cases/{case_id}/context", dependencies=[TAKES_IMAGE])
async def add_context_photo(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    upload, kind = form.file("image"), ImageKind.CLOSE_UP if form.text("close_up") else ImageKind.CONTEXT
    await clinic.gate.run(
        lambda: corrections.add_context_image(
            clinic, actor, case_id=case_id, image=upload.file.read(), kind=kind
        )
    )
    return redirect(request, f"/cases/{case_id}", flash="The context photo is stored.")


@router.post("/cases/{case_id}/retake", dependencies=[TAKES_IMAGE])
async def retake_image(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    upload, further_view = form.file("image"), bool(form.text("further_view"))
    await clinic.gate.run(
        lambda: corrections.retake_image(
            clinic, actor, case_id=case_id, image=upload.file.read(), further_view=further_view
        )
    )
    return redirect(request, f"/cases/{case_id}")


@router.post("/cases/{case_id}/withdraw-photo")
async def withdraw_photo(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    image_id = form.parse(_WrongPhoto).image_id
    await clinic.gate.run(
        lambda: corrections.withdraw_image(clinic, actor, case_id=case_id, image_id=image_id)
    )
    return redirect(request, f"/cases/{case_id}", flash="The photo is withdrawn.")
