"""A batch's progress and results. Reading its files is audited, as reading their cases is."""

import io
from collections import Counter
from typing import Annotated
from uuid import UUID

from pydantic import Field, TypeAdapter
from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import listed_cases, visible_cases, within_reach
from app.chart.models import Case
from app.chart.reading import show_cases
from app.features.batches.models import Batch, BatchFile, FileStatus
from app.features.batches.schemas import BatchDetail, BatchFileView, BatchView, FileFilter
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.inference.file_results import COLUMNS, result_row
from app.platform.spreadsheet import SpreadsheetWriter
from app.platform.storage.paging import Page, Paging, fetch_page
from ml.schemas.assessment import Outcome

_COUNTED = [status for status in FileStatus if status is not FileStatus.NO_IMAGE]
_CASE_COLUMNS = ("case_id", "case_status", "standing", "patient_identifier", "external_id")
_NOT_ASSESSED = {
    FileStatus.WAITING: "Not assessed yet.",
    FileStatus.CANCELLED: "Cancelled, and not assessed.",
}
_MADE_ITS_CASE = BatchFile.status == FileStatus.ASSESSED
_FileNumber = Annotated[int, Field(ge=0, lt=2**31)]


def visible_batches(actor: Actor) -> Select[Batch]:
    return select(Batch).where(*within_reach(actor, Batch.created_by_id, Batch.practice_id))


def find_batch(session: Session, actor: Actor, batch_id: UUID) -> Batch:
    if batch := session.scalar(visible_batches(actor).where(Batch.id == batch_id)):
        return batch
    raise NotFound("There is no such batch.")


def read_batch(clinic: Clinic, actor: Actor, *, batch_id: UUID) -> BatchDetail:
    outcomes = (
        listed_cases(actor).with_only_columns(Case.outcome).join(BatchFile, BatchFile.case_id == Case.id)
    )
    with clinic.db.read() as session:
        view = _view(session, find_batch(session, actor, batch_id))
        counts = Counter(session.scalars(outcomes.where(BatchFile.batch_id == batch_id, _MADE_ITS_CASE)))
    return BatchDetail(**dict(view), outcomes={outcome: counts[outcome] for outcome in Outcome})


def list_batches(clinic: Clinic, actor: Actor, *, where: Paging) -> Page[BatchView]:
    with clinic.db.read() as session:
        batches, cursor = fetch_page(
            session,
            visible_batches(actor),
            where,
            order=(Batch.created_at, Batch.id),
            descending=True,
        )
        return Page[BatchView](items=[_view(session, batch) for batch in batches], next=cursor)


def list_files(clinic: Clinic, actor: Actor, *, batch_id: UUID, where: FileFilter) -> Page[BatchFileView]:
    page = _page_of_files(clinic, actor, batch_id, where)
    with clinic.db.write() as session:
        audit(session, actor, "batch.viewed", subject_id=batch_id)
    return page


def results_csv(clinic: Clinic, actor: Actor, *, batch_id: UUID) -> str:
    """A row for each file, with its case as it is now."""
    text = io.StringIO()
    writer = SpreadsheetWriter(
        text, (COLUMNS[0], "status", "table_row", *_CASE_COLUMNS, *COLUMNS[1:], "standing_code")
    )
    cursor = None
    while True:
        page = _page_of_files(clinic, actor, batch_id, FileFilter(cursor=cursor, limit=200))
        for file in page.items:
            writer.write(_as_row(file))
        if (cursor := page.next) is None:
            break
    with clinic.db.write() as session:
        audit(session, actor, "batch.exported", subject_id=batch_id)
    return text.getvalue()


def _page_of_files(clinic: Clinic, actor: Actor, batch_id: UUID, where: FileFilter) -> Page[BatchFileView]:
    chosen = BatchFile.status == where.status if where.status else BatchFile.status != FileStatus.NO_IMAGE
    query = select(BatchFile).where(BatchFile.batch_id == batch_id, chosen)
    if where.outcome:
        query = query.where(
            exists().where(Case.id == BatchFile.case_id, Case.outcome == where.outcome), _MADE_ITS_CASE
        )
    with clinic.db.read() as session:
        find_batch(session, actor, batch_id)
        files, cursor = fetch_page(
            session, query, where, order=(BatchFile.number,), key_type=TypeAdapter(tuple[_FileNumber])
        )
        case_ids = [file.case_id for file in files if file.case_id]
        cases = session.scalars(visible_cases(actor).where(Case.id.in_(case_ids))).all()
    views = {case.id: case for case in show_cases(clinic, actor, cases)}
    items = [
        BatchFileView.model_validate({**vars(file), "case": file.case_id and views.get(file.case_id)})
        for file in files
    ]
    return Page[BatchFileView](items=items, next=cursor)


def _as_row(file: BatchFileView) -> dict[str, object]:
    case, error = file.case, file.error or _NOT_ASSESSED.get(file.status)
    row = result_row(file.name, case.assessment.model_dump(mode="json") if case else None, error)
    if case:
        values = (
            str(case.id),
            case.status.value,
            case.standing.title,
            case.patient.identifier,
            case.external_id,
        )
        row |= dict(zip(_CASE_COLUMNS, values, strict=True))
        row |= {
            "outcome": case.exported_outcome,
            "summary": case.standing.summary,
            "standing_code": case.standing.code.value,
        }
    return row | {"status": file.status.value, "table_row": file.table_row, "error": error}


def _view(session: Session, batch: Batch) -> BatchView:
    by_status = select(BatchFile.status, func.count()).filter_by(batch_id=batch.id).group_by(BatchFile.status)
    found = dict(session.execute(by_status).all())
    counts = {status.value: found.get(status, 0) for status in _COUNTED}
    return BatchView.model_validate({**vars(batch), **counts, "total": sum(counts.values())})
