"""Where each signed visit's letter has got to, and requests to send one again."""

from datetime import datetime
from uuid import UUID

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.access.ehr.models import Ehr
from app.access.ehr.registry import find_ehr
from app.chart.visits.access import find_visit
from app.platform.clinic import Clinic
from app.platform.outbox.events import make_due
from app.platform.outbox.models import DeliveryStatus, WriteBack
from app.platform.outbox.retrying import DeliveryAttempt
from app.platform.schemas import View
from app.platform.storage.paging import Page, Paging, fetch_page

_UNDELIVERED = WriteBack.status.in_((DeliveryStatus.PENDING, DeliveryStatus.FAILED))


class WriteBackView(View):
    id: UUID
    created_at: datetime
    ehr_id: UUID
    visit_id: UUID
    signature_id: UUID = Field(description="The visit's latest, which replaces any before it.")
    status: DeliveryStatus
    next_attempt_at: datetime | None
    attempts: list[DeliveryAttempt] = Field(description="Oldest first.")

    @property
    def error(self) -> str | None:
        return self.attempts[-1].error if self.attempts else None


class WriteBackFilter(Paging):
    undelivered: bool = Field(False, description="Only those that are pending or were given up on.")


def list_write_backs(clinic: Clinic, *, ehr_id: UUID, where: WriteBackFilter) -> Page[WriteBackView]:
    with clinic.db.read() as session:
        theirs = select(WriteBack).filter_by(ehr_id=find_ehr(session, ehr_id).id)
        chosen = theirs.where(_UNDELIVERED) if where.undelivered else theirs
        rows, cursor = fetch_page(
            session, chosen, where, order=(WriteBack.created_at, WriteBack.id), descending=True
        )
    return Page[WriteBackView](items=[WriteBackView.model_validate(row) for row in rows], next=cursor)


def count_undelivered(clinic: Clinic) -> dict[UUID, int]:
    with clinic.db.read() as session:
        counts = select(WriteBack.ehr_id, func.count()).where(_UNDELIVERED).group_by(WriteBack.ehr_id)
        return dict(session.execute(counts).all())


def write_backs_of(session: Session, visit_id: UUID) -> list[tuple[str, WriteBackView]]:
    """With the name of each EHR."""
    rows = (
        select(Ehr.name, WriteBack).join(WriteBack, WriteBack.ehr_id == Ehr.id).filter_by(visit_id=visit_id)
    )
    found = session.execute(rows.where(Ehr.disabled_at.is_(None)))
    return [(name, WriteBackView.model_validate(row)) for name, row in found]


def retry_ehr(clinic: Clinic, actor: Actor, *, ehr_id: UUID) -> None:
    with clinic.db.write() as session:
        owed = select(WriteBack).filter_by(ehr_id=find_ehr(session, ehr_id).id).where(_UNDELIVERED)
        for row in session.scalars(owed.with_for_update()):
            make_due(session, row)
        audit(session, actor, "ehr.letters_retried", subject_id=ehr_id)


def retry_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID) -> None:
    """A person who asks for one visit has looked in the EHR, so what was in doubt is sent again too."""
    with clinic.db.write() as session:
        visit = find_visit(session, actor, visit_id)
        for row in session.scalars(
            select(WriteBack).filter_by(visit_id=visit_id).where(_UNDELIVERED).with_for_update()
        ):
            row.in_doubt = None
            make_due(session, row)
        audit(
            session, actor, "visit.letter_retried", subject_id=visit.patient.main.id, visit_id=str(visit_id)
        )
