"""Which cases and patients a caller may reach. Every query for cases starts here."""

from uuid import UUID

from sqlalchemy import ColumnElement, Select, select, true
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.models import Case, Lesion, Patient, PatientStatement
from app.chart.registry import main_ids
from app.platform.errors import NotFound


def visible_cases(actor: Actor) -> Select[Case]:
    cases = select(Case)
    return cases.where(Case.created_by_id == actor.id) if actor.own_cases_only else cases


def may_know(actor: Actor, author_id: UUID) -> bool:
    """`visible_cases`, for a case or statement that is already in hand."""
    return not actor.own_cases_only or author_id == actor.id


def is_visible_patient(actor: Actor, patient_id: ColumnElement[UUID]) -> ColumnElement[bool]:
    """A narrowed caller reaches the patients of its cases, and those whom it has registered."""
    if not actor.own_cases_only:
        return true()
    of_cases = visible_cases(actor).join(Lesion).with_only_columns(Lesion.patient_id)
    said = select(PatientStatement.patient_id).filter_by(author_id=actor.id, case_id=None)
    return patient_id.in_(of_cases.union(main_ids(Patient.id.in_(said))))


def find_case(session: Session, actor: Actor, case_id: UUID) -> Case:
    """The row alone, without its facts."""
    if case := session.scalar(visible_cases(actor).where(Case.id == case_id)):
        return case
    raise no_such_case()


def no_such_case() -> NotFound:
    return NotFound("There is no such case.")
