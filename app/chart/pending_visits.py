"""Noting that a visit may need a signature, so that the list of unfinished ones reads few."""

from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.chart.models import Patient, Visit
from app.platform.storage.tables import now


def mark_pending(session: Session, visit_ids: Iterable[UUID | None]) -> None:
    if ids := set(filter(None, visit_ids)):
        session.connection().execute(update(Visit).where(Visit.id.in_(ids)).values(pending_at=now()))


def mark_patient_pending(session: Session, patient: Patient) -> None:
    session.connection().execute(update(Visit).where(Visit.of(patient)).values(pending_at=now()))
