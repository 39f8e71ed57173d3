"""Which visits a caller may reach, and locking one."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import within_reach
from app.chart.changes import Change
from app.chart.locks import lock_lesions
from app.chart.models import Case, Lesion, Visit
from app.chart.registry import MAIN_ID
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound


def visible_visits(actor: Actor) -> Select[Visit]:
    return select(Visit).where(*within_reach(actor, Visit.author_id, Visit.practice_id))


def find_visit(session: Session, actor: Actor, visit_id: UUID, *, patient_id: UUID | None = None) -> Visit:
    """`patient_id` is whose visit the actor takes it to be."""
    found = visible_visits(actor).where(Visit.id == visit_id)
    visit = session.scalar(found.execution_options(populate_existing=True))
    if visit is None:
        raise NotFound("There is no such visit.")
    if patient_id and visit.patient.main.id != session.scalar(select(MAIN_ID).filter_by(id=patient_id)):
        raise moved_meanwhile()
    return visit


def lock_visit(session: Session, actor: Actor, visit_id: UUID, *, patient_id: UUID | None = None) -> Visit:
    """A visit's lock is its patient's."""
    record = find_visit(session, actor, visit_id).patient
    lock_lesions(session, None, [record])
    return find_visit(session, actor, visit_id, patient_id=patient_id or record.id)


@contextmanager
def changing_visit(
    clinic: Clinic, actor: Actor, visit_id: UUID, *, patient_id: UUID | None = None, also: UUID | None = None
) -> Iterator[tuple[Change, Visit]]:
    """A transaction in which to change a visit's cases. `also` is another lesion of the patient's."""
    with clinic.db.write() as session:
        visit = lock_visit(session, actor, visit_id, patient_id=patient_id)
        theirs = (Lesion.patient_id == visit.patient.main.id) & (in_visit(visit_id) | (Lesion.id == also))
        yield Change(session, actor, theirs, [visit.patient]), visit


def in_visit(visit_id: UUID) -> ColumnElement[bool]:
    return Lesion.id.in_(select(Case.lesion_id).where(Case.visit_id == visit_id))


def moved_meanwhile() -> Conflict:
    return Conflict(
        "This visit has been moved to another patient. Check whose it is.", code="patient_changed"
    )
