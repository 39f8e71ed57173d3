from typing import Annotated
from uuid import UUID

from fastapi import File, Query, UploadFile

from app.chart.histology import results
from app.chart.schemas.cases import CaseView
from app.chart.schemas.histology import NewHistology
from app.features.laboratory.importing import ImportOptions, ImportReport, import_results
from app.http.body_limit import TAKES_RESULTS
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, Clinician
from app.http.routing import api_router
from app.platform.storage.paging import Page, Paging

router = api_router("Histology")


@router.post("/cases/{case_id}/histology", status_code=201)
def record_histology(clinic: ThisClinic, actor: Clinician, case_id: UUID, new: NewHistology) -> CaseView:
    """Record a specimen's result, or amend or withdraw one that stands. A cancer needs a new plan."""
    return results.record_histology(clinic, actor, case_id=case_id, new=new)


@router.get("/histology")
def list_histology(
    clinic: ThisClinic, actor: Clinician, paging: Annotated[Paging, Query()]
) -> Page[CaseView]:
    """Cases with a result, the one last recorded first."""
    return results.list_results(clinic, actor, paging=paging)


@router.post("/histology/import", dependencies=[TAKES_RESULTS])
def import_histology(
    clinic: ThisClinic,
    actor: Clinician,
    file: Annotated[
        UploadFile, File(description="CSV or Excel: `diagnosis`, and columns that name the case.")
    ],
    options: Annotated[ImportOptions, Query()],
) -> ImportReport:
    """A 422 lists the problems by row, before any is recorded. Known results are passed over."""
    return import_results(clinic, actor, data=file.file.read(), options=options)


@router.get("/histology/missed-cancers")
def list_missed_cancers(
    clinic: ThisClinic, actor: Admin, paging: Annotated[Paging, Query()]
) -> Page[CaseView]:
    """One case for each lesion with cancer that was shown as likely benign, the one last found first."""
    return results.list_missed_cancers(clinic, actor, paging=paging)
