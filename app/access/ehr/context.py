"""Which visit each user's EHR is on, so that no forgotten tab or phone takes the next patient's photos."""

from uuid import UUID

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from app.access.ehr.models import Launch
from app.platform.errors import Conflict
from app.platform.storage.tables import now


def leave(session: Session, user_id: UUID, *unless: ColumnElement[bool]) -> None:
    """The user's EHR has gone to another patient, or may have."""
    open_ones = update(Launch).where(Launch.user_id == user_id, Launch.left_at.is_(None))
    session.execute(open_ones.where(*(~each for each in unless)).values(left_at=now()))


def last_launch(session: Session, visit_id: UUID) -> Launch | None:
    return session.scalar(
        select(Launch).filter_by(visit_id=visit_id).order_by(Launch.created_at.desc()).limit(1)
    )


def has_moved_on(session: Session, visit_id: UUID) -> bool:
    """Whoever asks, since a launch may also have logged someone else in at that computer."""
    launch = last_launch(session, visit_id)
    return launch is not None and launch.left_at is not None


def refuse_if_moved_on(session: Session, visit_id: UUID) -> None:
    if has_moved_on(session, visit_id):
        message = (
            "The EHR has moved on from this patient. Launch from the right chart, or confirm the patient."
        )
        raise Conflict(message, code="ehr_moved_on")
