"""News that a person must hear. It is stored in the same transaction as its cause, and passed on later."""

from enum import StrEnum
from uuid import UUID

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.platform.jobs.job import start_after_commit
from app.platform.storage.tables import Record


class AlertKind(StrEnum):
    CANCER = "cancer"
    UNMATCHED_CANCER = "unmatched_cancer"
    ESCALATED = "escalated"
    URGENT = "urgent"
    OVERDUE = "overdue"
    ASSIGNED = "assigned"
    RETAKE = "retake"
    ANSWER = "answer"
    DAILY = "daily"


class Alert(Record):
    __tablename__ = "alerts"

    kind: Mapped[AlertKind]
    case_id: Mapped[UUID | None] = mapped_column(ForeignKey("cases.id", ondelete="CASCADE"), index=True)
    passed_on: Mapped[bool] = mapped_column(default=False, index=True)


def raise_alert(session: Session, kind: AlertKind, case_id: UUID | None) -> None:
    session.add(Alert(kind=kind, case_id=case_id))
    start_after_commit(session)
