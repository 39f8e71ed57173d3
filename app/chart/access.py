"""Which cases and patients a caller may reach. Every query for cases starts here."""

from typing import Any, Protocol
from uuid import UUID

from sqlalchemy import ColumnElement, Select, and_, exists, or_, select, true
from sqlalchemy.orm import QueryableAttribute, Session

from app.access.accounts.actor import Actor
from app.chart.models import Case, Lesion, Patient, PatientStatement
from app.chart.registry import main_ids
from app.chart.terms import CaseStatus
from app.platform.errors import NotFound


class Authored(Protocol):
    @property
    def author_id(self) -> UUID: ...
    @property
    def practice_id(self) -> UUID | None: ...


def within_reach(
    actor: Actor, author_id: QueryableAttribute[Any], practice_id: QueryableAttribute[Any]
) -> list[ColumnElement[bool]]:
    """The conditions on any record that has an author and is `FromPractice`. Most callers have none."""
    own = [author_id == actor.id] if actor.own_cases_only else []
    return [*own, practice_id == actor.practice_id] if actor.practice_id else own


def may_know(actor: Actor, record: Authored) -> bool:
    """`within_reach`, for a record that is already in hand."""
    is_own = not actor.own_cases_only or record.author_id == actor.id
    return is_own and actor.practice_id in (None, record.practice_id)


def visible_cases(actor: Actor) -> Select[Case]:
    return select(Case).where(*within_reach(actor, Case.created_by_id, Case.practice_id))


def listed_cases(actor: Actor) -> Select[Case]:
    """Those that a list may show: a blind reviewer meets others' waiting cases only in the queue."""
    cases = visible_cases(actor)
    if actor.blind:
        return cases.where(or_(Case.status != CaseStatus.AWAITING_REVIEW, Case.created_by_id == actor.id))
    return cases


def is_visible_patient(actor: Actor, patient_id: ColumnElement[UUID]) -> ColumnElement[bool]:
    """A narrowed caller reaches the patients of its cases, and those whom it has registered."""
    if not actor.is_narrowed:
        return true()
    of_cases = visible_cases(actor).join(Lesion).with_only_columns(Lesion.patient_id)
    said = select(PatientStatement.patient_id).where(PatientStatement.case_id.is_(None), _said_by(actor))
    return patient_id.in_(of_cases.union(main_ids(Patient.id.in_(said))))


def sees_whole_record(session: Session, actor: Actor, patient: Patient) -> bool:
    """A practice does, of a patient whom nobody else has seen or described."""
    if actor.own_cases_only or not actor.practice_id:
        return not actor.own_cases_only
    cases = exists().where(
        Lesion.patient_id == patient.id,
        Case.lesion_id == Lesion.id,
        Case.practice_id.is_distinct_from(actor.practice_id),
    )
    records = select(Patient.id).where(or_(Patient.id == patient.id, Patient.main_id == patient.id))
    said = exists().where(PatientStatement.patient_id.in_(records), _said_by(actor).is_not(True))
    return not session.scalar(select(cases | said))


def find_case(session: Session, actor: Actor, case_id: UUID) -> Case:
    """The row alone, without its facts."""
    if case := session.scalar(visible_cases(actor).where(Case.id == case_id)):
        return case
    raise no_such_case()


def no_such_case() -> NotFound:
    return NotFound("There is no such case.")


def _said_by(actor: Actor) -> ColumnElement[bool]:
    return and_(*within_reach(actor, PatientStatement.author_id, PatientStatement.practice_id))
