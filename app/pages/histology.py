"""Recording results, singly or from a file."""

from uuid import UUID

from fastapi import Request, Response

from app.chart.histology import results
from app.chart.schemas.histology import NewHistology
from app.features.laboratory.importing import ImportOptions, import_results
from app.http.body_limit import TAKES_RESULTS
from app.http.dependencies import ThisClinic
from app.http.permissions import Clinician
from app.http.routing import page_router
from app.pages.web.forms import FormFields, QueryFields
from app.pages.web.responses import redirect, render
from app.platform.storage.paging import Paging

router = page_router()


@router.get("/histology")
def histology_page(request: Request, clinic: ThisClinic, actor: Clinician, query: QueryFields) -> Response:
    page = results.list_results(clinic, actor, paging=query.parse(Paging, limit=20))
    return render(request, "histology/histology.html", page=page)


@router.post("/histology/import", dependencies=[TAKES_RESULTS])
def import_file(request: Request, clinic: ThisClinic, actor: Clinician, form: FormFields) -> Response:
    report = import_results(
        clinic, actor, data=form.file("file").file.read(), options=form.parse(ImportOptions)
    )
    return render(request, "histology/report.html", report=report)


@router.post("/cases/{case_id}/histology")
def record_result(
    request: Request, clinic: ThisClinic, actor: Clinician, case_id: UUID, form: FormFields
) -> Response:
    new = form.parse(NewHistology)
    results.record_histology(clinic, actor, case_id=case_id, new=new)
    return redirect(
        request, f"/cases/{case_id}", flash=f"The result is {'withdrawn' if new.withdrawn else 'recorded'}."
    )
