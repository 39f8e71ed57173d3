"""The background job that sends the letters that are due."""

from uuid import UUID
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, delete, exists, select

from app.access.accounts.actor import Actor
from app.access.ehr.context import last_launch
from app.access.ehr.models import Ehr
from app.chart.schemas.visits import SignatureView, VisitView
from app.chart.visits.reading import audited, unaudited_visit
from app.fhir.write_back.filing import Filing
from app.fhir.write_back.patient import chart_at_ehr, is_anothers
from app.fhir.write_back.resources import Letter
from app.fhir.write_back.server import Server
from app.platform.clinic import Clinic
from app.platform.errors import AppError
from app.platform.jobs.job import Job
from app.platform.outbound.sending import SendingFailed
from app.platform.outbox.models import WriteBack, WriteBackTarget
from app.platform.outbox.retrying import attempt, record_attempt
from app.platform.storage.tables import now


def write_next(clinic: Clinic, ehr_id: UUID) -> bool:
    due = select(WriteBack).where(WriteBackTarget.id == ehr_id, _is_due()).order_by(WriteBack.next_attempt_at)
    with clinic.db.read() as session:
        if (row := session.scalar(due.limit(1))) is None:
            return False
        ehr, launch = session.get_one(Ehr, ehr_id), last_launch(session, row.visit_id)
    if launch and launch.ehr_id != ehr_id and not row.charts:  # it belongs to the EHR that launched it
        with clinic.db.write() as session:
            session.execute(delete(WriteBack).filter_by(id=row.id))
        return True
    made = attempt(lambda: _write(clinic, ehr, row))
    with clinic.db.write() as session:
        current = session.get(WriteBack, row.id, with_for_update=True)
        if current and current.signature_id == row.signature_id:  # unless erased or signed again meanwhile
            record_attempt(current, made)
    return True


def _is_due() -> ColumnElement[bool]:
    return (
        (WriteBack.ehr_id == WriteBackTarget.id)
        & (WriteBack.next_attempt_at <= now())
        & WriteBackTarget.enabled
    )


def _write(clinic: Clinic, ehr: Ehr, row: WriteBack) -> int:
    from app.chart.letters.pdfs import visit_letter  # slow to import

    actor = Actor.model_validate(ehr)
    try:
        visit, signature = _as_signed(clinic, actor, row)
        server = Server.of(ehr)
        filing = Filing(clinic, server, row)
        for patient_id in row.charts:  # first, as the right patient may not be there at all
            if is_anothers(clinic, ehr, server, patient_id, visit):
                filing.withdraw_from(patient_id)
        chart = chart_at_ehr(clinic, ehr, server, visit)
        pdf = visit_letter(clinic, actor, visit_id=visit.id, zone=ZoneInfo(ehr.settings.time_zone))
        _as_signed(clinic, actor, row)  # it may have changed while the letter was drawn
    except AppError as error:  # or this letter would stand in the way of all the others
        raise SendingFailed(f"The letter could not be made ({error.code}).") from None
    filing.file(Letter(visit, signature, pdf, *chart))
    audited(clinic, actor, visit, action="visit.sent_to_ehr")
    return 200


def _as_signed(clinic: Clinic, actor: Actor, row: WriteBack) -> tuple[VisitView, SignatureView]:
    """A letter that histology or an expert has overtaken must not reach the chart as the latest word."""
    visit = unaudited_visit(clinic, actor, visit_id=row.visit_id)
    if visit.signature is None or visit.signature.id != row.signature_id:
        raise SendingFailed("The visit has changed since it was signed. Sign it again to send it.")
    return visit, visit.signature


WRITING_BACK = Job(WriteBackTarget, lambda: exists().where(_is_due()), write_next, workers=2)
