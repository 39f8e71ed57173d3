from typing import Annotated
from uuid import UUID

from fastapi import File, Form, Query, UploadFile

from app.chart.column_choices import CHOICES_DESCRIPTION, choices_in
from app.chart.histology import results
from app.chart.schemas.cases import CaseView
from app.chart.schemas.histology import NewHistology
from app.features.laboratory import importing, resolving, unmatched
from app.features.laboratory.schemas import (
    Dismissal,
    ImportOptions,
    ImportReport,
    Progress,
    Resolution,
    UnmatchedCounts,
    UnmatchedFilter,
    UnmatchedResult,
)
from app.features.laboratory.writing import read_progress
from app.http.body_limit import TAKES_RESULTS
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin, Staff
from app.http.routing import api_router
from app.platform.storage.paging import Page, Paging

router = api_router("Histology")
_Table = Annotated[UploadFile, File(description="CSV or Excel: `diagnosis`, and columns that name the case.")]
_Choices = Annotated[str | None, Form(description=CHOICES_DESCRIPTION)]


@router.post("/cases/{case_id}/histology", status_code=201)
def record_histology(clinic: ThisClinic, actor: Staff, case_id: UUID, new: NewHistology) -> CaseView:
    """Record a specimen's result, or amend or withdraw one that stands. A cancer needs a new plan."""
    return results.record_histology(clinic, actor, case_id=case_id, new=new)


@router.get("/histology")
def list_histology(clinic: ThisClinic, actor: Staff, paging: Annotated[Paging, Query()]) -> Page[CaseView]:
    """Cases with a result, the one last recorded first."""
    return results.list_results(clinic, actor, paging=paging)


@router.post("/histology/import", dependencies=[TAKES_RESULTS])
def import_histology(
    clinic: ThisClinic,
    actor: Staff,
    file: _Table,
    options: Annotated[ImportOptions, Query()],
    columns: _Choices = None,
) -> ImportReport:
    """Known rows are passed over. Without `keep_unmatched`, a 422 lists the problems and none is recorded."""
    data, choices = file.file.read(), choices_in(columns)
    return importing.import_results(clinic, actor, data=data, choices=choices, options=options)


@router.post("/histology/import/preview", dependencies=[TAKES_RESULTS])
def preview_histology_import(
    clinic: ThisClinic,
    actor: Staff,
    file: _Table,
    options: Annotated[ImportOptions, Query()],
    columns: _Choices = None,
) -> ImportReport:
    """How each column would be read and where each row would go, even if some need a person."""
    data, choices = file.file.read(), choices_in(columns)
    return importing.preview_import(clinic, actor, data=data, choices=choices, options=options)


@router.get("/histology/import/progress")
def read_import_progress(clinic: ThisClinic, actor: Staff) -> Progress | None:
    """The rows written so far by the caller's running import. Null if none is writing."""
    return read_progress(clinic, actor)


@router.get("/histology/unmatched")
def list_unmatched_results(
    clinic: ThisClinic, actor: Staff, where: Annotated[UnmatchedFilter, Query()]
) -> Page[UnmatchedResult]:
    """Imported rows that need a person: cancers first, then the longest wait."""
    return unmatched.list_unmatched(clinic, actor, where=where)


@router.get("/histology/unmatched/count")
def count_unmatched_results(clinic: ThisClinic, actor: Staff) -> UnmatchedCounts:
    """How many wait."""
    return unmatched.count_unmatched(clinic, actor)


@router.get("/histology/unmatched/{result_id}")
def read_unmatched_result(clinic: ThisClinic, actor: Staff, result_id: UUID) -> UnmatchedResult:
    """With the whole row, and what has become of it."""
    return unmatched.read_unmatched(clinic, actor, result_id=result_id)


@router.post("/histology/unmatched/{result_id}/resolve")
def resolve_unmatched_result(
    clinic: ThisClinic, actor: Staff, result_id: UUID, new: Resolution
) -> UnmatchedResult:
    """Give it a case, a diagnosis or both. It stays `waiting` until it has both."""
    return resolving.resolve(clinic, actor, result_id=result_id, new=new)


@router.post("/histology/unmatched/{result_id}/dismiss")
def dismiss_unmatched_result(
    clinic: ThisClinic, actor: Staff, result_id: UUID, dismissal: Dismissal
) -> UnmatchedResult:
    """Take it off the list unrecorded, with the reason."""
    resolving.dismiss(clinic, actor, result_ids=[result_id], dismissal=dismissal)
    return unmatched.read_unmatched(clinic, actor, result_id=result_id)


@router.post("/histology/unmatched/{result_id}/restore")
def restore_unmatched_result(clinic: ThisClinic, actor: Staff, result_id: UUID) -> UnmatchedResult:
    """Put it back on the list, after a dismissal or after its result was withdrawn from the wrong case."""
    resolving.restore(clinic, actor, result_id=result_id)
    return unmatched.read_unmatched(clinic, actor, result_id=result_id)


@router.delete("/histology/unmatched/{result_id}/answer", status_code=204)
def forget_wording_answer(clinic: ThisClinic, actor: Staff, result_id: UUID) -> None:
    """Send its wording to a person again from now on. Results already recorded stay."""
    resolving.forget_answer(clinic, actor, result_id=result_id)


@router.get("/histology/missed-cancers")
def list_missed_cancers(
    clinic: ThisClinic, actor: Admin, paging: Annotated[Paging, Query()]
) -> Page[CaseView]:
    """One case for each lesion with cancer that was shown as likely benign, the one last found first."""
    return results.list_missed_cancers(clinic, actor, paging=paging)
